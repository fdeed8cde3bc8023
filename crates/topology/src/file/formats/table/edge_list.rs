//! Edge lists: a row for each edge, with its two ends and perhaps more columns.

use std::mem::take;

use faultgap_settings::Problem;

use super::{
    cells::{Cells, python_pairs, whole, with_decimal_point},
    doubts, header,
    reading::Reading,
    rows::{Row, Rows},
    widths::Widths,
};
use crate::{
    FileSpec,
    file::{
        draft::Draft,
        excerpt,
        formats::{At, Parsed, flaw, flaw_with_hint},
        meaning::Meaning,
        unused::suggests_a_value,
        wanted::Entries,
    },
    links::Values,
};

pub(in crate::file) fn read<'a>(rows: Rows<'a>, spec: &FileSpec, draft: &mut Draft<'a>) -> Parsed<()> {
    let reading = Reading::choose(rows, spec)?;
    let shown = reading.header.as_ref().map(|header| (header.row, header.headings.clone()));
    let headings = shown.or_else(|| header::in_comment(rows));
    let ends_are_known = spec.ends.is_some() || reading.names_ends();
    if !ends_are_known {
        let suggestive = headings
            .iter()
            .flat_map(|(_, headings)| headings.iter().zip(0..))
            .filter(|(heading, _)| suggests_a_value(heading));
        let chosen = draft.wanted.columns.iter().map(|&(column, _)| column);
        doubts::check(
            &reading,
            spec,
            &suggestive.map(|(_, column)| column).chain(chosen).collect::<Vec<_>>(),
        )?;
    }
    reading.check_sample()?;
    let columns = value_columns(&reading, headings, draft)?;
    if let Some(header) = &reading.header {
        draft.notes.push(format!(
            "took line {} as the header, and the edges from below it",
            rows.line_of(header.row)
        ));
        draft
            .notes
            .extend(header.units.map(|row| format!("took line {} as the columns' units", rows.line_of(row))));
    }
    if let [from @ (1..), to] = reading.ends {
        draft.notes.push(format!("took columns {} and {} as the ends", from + 1, to + 1));
    }
    let columns_are_known = reading.header.is_some() || spec.ends.is_some() || !columns.is_empty();
    let (mut cells, mut widths) = (Vec::new(), Widths::default());
    for row in reading.edges() {
        let attributes = row.split(reading.separator, &mut cells)?;
        reading.check(row, &cells)?;
        if !columns_are_known {
            widths.check(row, &cells)?;
        }
        let mut values = Values::default();
        for &(column, meaning) in &columns {
            let text = with_decimal_point(cells.get(column).map_or("", |cell| cell), reading.separator);
            values[meaning.quantity] = draft.wanted.parse(meaning, &text).at(row.at)?;
        }
        for (name, value) in attributes.into_iter().flat_map(python_pairs) {
            draft.edge_attribute(name, value, &mut values).at(row.at)?;
        }
        let mut end = |column: usize| draft.node(whole(take(&mut cells[column]))).at(row.at);
        let ends = (end(reading.ends[0])?, end(reading.ends[1])?);
        draft.edge(ends, false, values).at(row.at)?;
    }
    draft.edges.are_rows = true;
    if ends_are_known || reading.sample.is_empty() { Ok(()) } else { doubts::check_joined(&reading, draft) }
}

/// The columns that the scenario or the header gives a meaning.
fn value_columns(
    reading: &Reading,
    headings: Option<(Row, Cells)>,
    draft: &mut Draft,
) -> Parsed<Vec<(usize, Meaning)>> {
    let mut columns = draft.wanted.columns.clone();
    let Some((row, headings)) = headings else {
        let has_third = reading.sample.first().is_some_and(|(_, cells)| cells.len() > 2);
        if has_third && columns.is_empty() && matches!(draft.wanted.entries, Entries::Unstated) {
            let example = (0..3).find(|column| !reading.ends.contains(column)).unwrap_or(2) + 1;
            draft.notes.push(format!(
                "ignored the columns beside the ends; `latency: {{kind: column, number: {example}, unit: ms}}` would use one"
            ));
        }
        return check_apart(columns, reading.ends);
    };
    let units_row = reading.header.as_ref().and_then(|header| header.units);
    let units = units_row.map(|row| row.cells(reading.separator)).unwrap_or_default();
    for (column, heading) in headings.iter().enumerate() {
        let is_taken =
            reading.ends.contains(&column) || draft.wanted.columns.iter().any(|&(taken, _)| taken == column);
        let Some(named) = (!is_taken).then(|| draft.wanted.named(heading)).flatten() else { continue };
        if columns.iter().any(|(_, other)| other.quantity == named.quantity) {
            let message = format!("several columns give the {}", named.quantity.key());
            return flaw_with_hint(row.at, message, "pick one with {kind: column, number: N}");
        }
        let unit = units.get(column).map_or("", |unit| unit);
        columns.push((column, in_unit(named, heading, unit).at(units_row.unwrap_or(row).at)?));
    }
    check_apart(columns, reading.ends)
}

fn check_apart(columns: Vec<(usize, Meaning)>, ends: [usize; 2]) -> Parsed<Vec<(usize, Meaning)>> {
    match columns.iter().find(|(column, _)| ends.contains(column)) {
        Some((column, meaning)) => flaw(
            0,
            format!("column {} holds an end of each edge, not a {}", column + 1, meaning.quantity.key()),
        ),
        None => Ok(columns),
    }
}

/// The meaning of a column, in the unit that stands below its heading.
fn in_unit(named: Meaning, heading: &str, unit: &str) -> Result<Meaning, Problem> {
    let refusal = match named.in_unit(unit) {
        Some(given) if ["", given.unit].contains(&named.unit) => return Ok(given),
        Some(given) => {
            format!("`{}` is in {}, but this row says {}", excerpt(heading), named.unit, given.unit)
        }
        None => format!("`{}` is not a unit for `{}`", excerpt(unit), excerpt(heading)),
    };
    Err(Problem::new(refusal)
        .hint("give one unit: ns, us, ms or s for a time, % or none for a loss, Mbit/s for a rate"))
}
