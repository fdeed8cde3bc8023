//! Edge lists: a row for each edge, with its two ends and perhaps more columns.

use std::mem::take;

use faultgap_settings::Problem;

use super::{
    ambiguity,
    cells::{CellKind, Cells, python_pairs, with_decimal_point},
    dialect::Dialect,
    header, node_in,
    rows::{Row, Rows},
    widths::Widths,
};
use crate::{
    FileSpec,
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse, refuse_with_hint},
        meaning::{Meaning, is_missing},
        unused::suggests_a_value,
        wanted::Entries,
        wording::excerpt,
    },
    links::LinkValues,
};

pub(in crate::file) fn read<'a>(
    rows: Rows<'a>,
    spec: &FileSpec,
    builder: &mut GraphBuilder<'a>,
) -> Parsed<()> {
    let dialect = Dialect::choose(rows, spec)?;
    let shown = dialect.header.as_ref().map(|header| (header.row, header.headings.clone()));
    let headings = shown.or_else(|| header::in_comment(rows));
    let ends_are_known = spec.ends.is_some() || dialect.names_ends();
    if !ends_are_known {
        let suggestive = headings
            .iter()
            .flat_map(|(_, headings)| headings.iter().zip(0..))
            .filter(|(heading, _)| suggests_a_value(heading));
        let chosen = builder.wanted.columns.iter().map(|&(column, _)| column);
        ambiguity::check(
            &dialect,
            spec,
            &suggestive.map(|(_, column)| column).chain(chosen).collect::<Vec<_>>(),
        )?;
    } else {
        ambiguity::numbered_columns(&dialect, spec)?;
    }
    dialect.check_sample()?;
    let columns = value_columns(&dialect, headings, builder)?;
    if let Some(header) = &dialect.header {
        builder.notes.push(format!(
            "took line {} as the header, and the edges from below it",
            rows.line_of(header.row)
        ));
        builder
            .notes
            .extend(header.units.map(|row| format!("took line {} as the columns' units", rows.line_of(row))));
    }
    if dialect.header.is_some() || dialect.sample.iter().any(|(_, cells)| cells.len() > 2) {
        let [from, to] = dialect.ends.map(|end| {
            let heading = dialect.header.as_ref().and_then(|header| header.headings.get(end));
            format!("{}{}", end + 1, heading.map_or(String::new(), |name| format!(" (`{}`)", excerpt(name))))
        });
        builder.notes.push(format!("took columns {from} and {to} as the ends"));
    }
    builder.has_dotted_ids = dialect.ends.iter().any(|&end| dialect.has(end, CellKind::Fraction));
    let columns_are_known = dialect.header.is_some() || spec.ends.is_some() || !columns.is_empty();
    let (mut cells, mut widths) = (Vec::new(), Widths::default());
    for row in dialect.edges() {
        let attributes = row.split(dialect.separator, &mut cells)?;
        dialect.check(row, &cells)?;
        if !columns_are_known {
            widths.check(row, &cells)?;
        }
        let mut values = LinkValues::default();
        for &(column, meaning) in &columns {
            let text = with_decimal_point(cells.get(column).map_or("", |cell| cell), dialect.separator);
            values[meaning.quantity] = builder.wanted.parse(meaning, &text).at(row.at)?;
        }
        for (name, value) in attributes.into_iter().flat_map(python_pairs) {
            builder.edge_attribute(name, value, &mut values).at(row.at)?;
        }
        let mut end = |column: usize| node_in(take(&mut cells[column]), row, builder);
        let ends = (end(dialect.ends[0])?, end(dialect.ends[1])?);
        builder.edge(ends, false, values).at(row.at)?;
    }
    builder.edges.are_rows = true;
    check_no_end_is_missing(&dialect, builder)?;
    ambiguity::stray_first_edge(&dialect, spec, builder)?;
    if ends_are_known || dialect.sample.is_empty() {
        Ok(())
    } else {
        ambiguity::check_joined(&dialect, builder)
    }
}

/// `NA` may be North America, but not among numbers, nor bare where R has quoted every name.
fn check_no_end_is_missing(dialect: &Dialect, builder: &GraphBuilder) -> Parsed<()> {
    if !builder.ids.words().any(is_missing) {
        return Ok(());
    }
    let among_numbers = builder.ids.words().all(is_missing);
    let is_quoted = dialect.header.as_ref().is_some_and(|header| header.row.text.starts_with('"'));
    for row in dialect.edges() {
        let cells = row.cells(dialect.separator);
        let is_bare = |id: &str| is_quoted && !row.text.contains(&format!("\"{id}\""));
        let mut ends = dialect.ends.iter().map(|&end| &cells[end]);
        if let Some(id) = ends.find(|id| is_missing(id) && (among_numbers || is_bare(id))) {
            let hint = "delete the rows that lack an end, or fill it in";
            return refuse_with_hint(row.at, format!("`{id}` stands for a missing value, not a node"), hint);
        }
    }
    Ok(())
}

/// The columns that the scenario or the header gives a meaning.
fn value_columns(
    dialect: &Dialect,
    headings: Option<(Row, Cells)>,
    builder: &mut GraphBuilder,
) -> Parsed<Vec<(usize, Meaning)>> {
    let mut columns = builder.wanted.columns.clone();
    let Some((row, headings)) = headings else {
        let has_third = dialect.sample.first().is_some_and(|(_, cells)| cells.len() > 2);
        if has_third && columns.is_empty() && matches!(builder.wanted.entries, Entries::Unstated) {
            let example = (0..3).find(|column| !dialect.ends.contains(column)).unwrap_or(2) + 1;
            builder.notes.push(format!(
                "ignored the columns beside the ends; `latency: {{kind: column, number: {example}, unit: ms}}` would use one"
            ));
        }
        return check_apart(columns, dialect.ends);
    };
    let units_row = dialect.header.as_ref().and_then(|header| header.units);
    let units = units_row.map(|row| row.cells(dialect.separator)).unwrap_or_default();
    for (column, heading) in headings.iter().enumerate() {
        let is_taken = dialect.ends.contains(&column)
            || builder.wanted.columns.iter().any(|&(taken, _)| taken == column);
        if is_taken {
            continue;
        }
        let Some(named) = builder.wanted.named(heading).at(row.at)? else { continue };
        if columns.iter().any(|(_, other)| other.quantity == named.quantity) {
            let message = format!("several columns give the {}", named.quantity.key());
            return refuse_with_hint(row.at, message, "pick one with {kind: column, number: N}");
        }
        columns.push((column, named));
    }
    let mut columns = check_apart(columns, dialect.ends)?;
    for (column, meaning) in &mut columns {
        let [heading, unit] = [&headings, &units].map(|cells| cells.get(*column).map_or("", |cell| cell));
        let headed = meaning.under(heading).at(row.at)?;
        *meaning = in_unit(headed, heading, unit).at(units_row.unwrap_or(row).at)?;
    }
    Ok(columns)
}

fn check_apart(columns: Vec<(usize, Meaning)>, ends: [usize; 2]) -> Parsed<Vec<(usize, Meaning)>> {
    match columns.iter().find(|(column, _)| ends.contains(column)) {
        Some((column, meaning)) => refuse(
            0,
            format!("column {} holds an end of each edge, not a {}", column + 1, meaning.quantity.key()),
        ),
        None => Ok(columns),
    }
}

/// The meaning of a column, in the unit that stands below its heading.
fn in_unit(named: Meaning, heading: &str, unit: &str) -> Result<Meaning, Problem> {
    let Some(spelled) = named.unit_spelled(unit) else {
        return Err(Problem::new(format!("`{}` is not a unit for `{}`", excerpt(unit), excerpt(heading)))
            .hint("give one unit: ns, us, ms or s for a time, % or none for a loss, Mbit/s for a rate"));
    };
    named.in_unit(spelled, unit)
}
