//! Square matrices of latencies, or of zeros and ones.

use std::borrow::Cow;

use faultgap_settings::{Duration, Problem};
use foldhash::HashMap;

use super::{
    cells::{CellKind, Cells, kind, starts_as_number, whole, with_decimal_point},
    header::check_width,
    matrix_layout,
    matrix_layout::MatrixLayout,
    rows::Rows,
};
use crate::{
    FileSpec, Limits, Separator,
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse, refuse_with_hint, setting},
        matrix::Matrix,
        meaning::{Meaning, is_missing},
        wanted::Entries,
        wording::{counted, excerpt},
    },
    links::MISSING,
};

/// For a matrix that is no graph, and so has no limits from the scenario.
const LIMITS_ALONE: Limits = Limits { nodes: 5_000, edges: u64::MAX };

const MARGINS: [&str; 11] =
    ["all", "(all)", "total", "totals", "grand total", "sum", "overall", "average", "avg", "mean", "median"];

pub(in crate::file) fn recognize(rows: Rows, separator: Option<Separator>) -> bool {
    matrix_layout::find(rows, separator, false).is_some()
}

pub(in crate::file) fn read<'a>(
    rows: Rows<'a>,
    spec: &FileSpec,
    builder: &mut GraphBuilder<'a>,
) -> Parsed<()> {
    let (labels, matrix) = parse(rows, spec.separator, builder.wanted.entries, builder.limits)?;
    labels.into_iter().try_for_each(|label| builder.node(label).map(drop)).at(0)?;
    builder.notes.push(format!("took the file as a {0} by {0} matrix", matrix.size));
    builder.matrix = Some(matrix);
    Ok(())
}

pub(in crate::file) fn read_latencies(rows: Rows, meaning: Meaning) -> Parsed<(Vec<String>, Matrix)> {
    let (labels, matrix) = parse(rows, None, Entries::Latencies(meaning), LIMITS_ALONE)?;
    Ok((labels.into_iter().map(Cow::into_owned).collect(), matrix))
}

fn parse(
    rows: Rows<'_>,
    separator: Option<Separator>,
    wanted: Entries,
    limits: Limits,
) -> Parsed<(Cells<'_>, Matrix)> {
    let Some(layout) = matrix_layout::find(rows, separator, true) else {
        let hint = "a matrix has a row and a column for each node; labels, if any, come first";
        return refuse_with_hint(0, "this is not a square matrix", hint);
    };
    let size = layout.body.count();
    limits.check(size as u64, size as u64 * (size as u64).saturating_sub(1) / 2).at(0)?;
    let (labels, places) = labels(&layout, size)?;
    check_no_margin(&layout, &labels, &places)?;
    let wanted = match (wanted, &layout.header) {
        (Entries::Latencies(meaning), Some((row, _))) => {
            Entries::Latencies(meaning.under(&layout.corner).at(row.at)?)
        }
        _ => wanted,
    };
    let (reader, first) = (EntryReader::new(wanted, layout.separator), usize::from(layout.labelled));
    let (mut entries, mut cells) = (vec![MISSING; size * size], Vec::new());
    for (row, place) in layout.body.zip(places) {
        row.split(layout.separator, &mut cells)?;
        check_width(row, cells.len(), first + size)?;
        // Blanks cannot mark an empty cell, so only a row that stops at the diagonal may be short.
        let by_blanks = layout.separator == Separator::Space
            || (layout.separator == Separator::Tab && !row.text.contains('\t'));
        if by_blanks && ![size, place, place + 1].contains(&(cells.len().saturating_sub(first))) {
            return refuse(
                row.at,
                format!("this row has {}, not {}", counted(cells.len(), "cell"), first + size),
            );
        }
        for (entry, cell) in entries[place * size..].iter_mut().zip(cells.iter().skip(first)) {
            *entry = reader.read(cell).at(row.at)?;
        }
    }
    Ok((labels, Matrix { size, entries, are_latencies: matches!(wanted, Entries::Latencies(_)) }))
}

/// Pivot tables add a row and a column of totals or means. A node of such a name has a zero on the diagonal.
fn check_no_margin(layout: &MatrixLayout, labels: &Cells, places: &[usize]) -> Parsed<()> {
    for (row, &place) in layout.body.zip(places) {
        let label = &labels[place];
        let own_entry =
            || row.cells(layout.separator).get(usize::from(layout.labelled) + place)?.parse().ok();
        if MARGINS.iter().any(|margin| margin.eq_ignore_ascii_case(label)) && own_entry() != Some(0.0) {
            let hint = "delete that row and its column; if it is a node, put 0 where they cross";
            return refuse_with_hint(row.at, format!("`{label}` seems to sum up the other rows"), hint);
        }
    }
    Ok(())
}

/// The nodes' ids in the order of the columns, and the place of each row among them.
fn labels<'a>(layout: &MatrixLayout<'a>, size: usize) -> Parsed<(Cells<'a>, Vec<usize>)> {
    let of_rows: Cells = match layout.labelled {
        true => layout.body.map(|row| whole(row.first_cell(layout.separator))).collect(),
        false => (0..size).map(|id| id.to_string().into()).collect(),
    };
    let (at, labels) = match &layout.header {
        Some((row, labels)) => (row.at, labels.iter().cloned().map(whole).collect()),
        None => (0, of_rows.clone()),
    };
    let mut columns = HashMap::default();
    if let Some((twice, _)) =
        labels.iter().zip(0..).find(|&(label, column)| columns.insert(&**label, column).is_some())
    {
        return refuse(at, format!("the label `{}` comes twice", excerpt(twice)));
    }
    if labels.len() != size {
        let message =
            format!("the matrix has {} and {}", counted(size, "row"), counted(labels.len(), "column"));
        return refuse_with_hint(at, message, "give each node a row and a column");
    }
    // R calls columns `V1` and `V2`, and pandas numbers rows. Such labels go by their place.
    if !layout.labelled || !of_rows.iter().any(|label| columns.contains_key(&**label)) {
        let rows_are_named = of_rows.iter().all(|label| kind(label) == CellKind::Word);
        let are_distinct = of_rows.iter().collect::<foldhash::HashSet<_>>().len() == size;
        return Ok((if rows_are_named && are_distinct { of_rows } else { labels }, (0..size).collect()));
    }
    let place = |(row, label): (super::Row, &Cow<str>)| match columns.remove(&**label) {
        Some(column) => Ok(column),
        None => refuse(
            row.at,
            format!("this row is labelled `{}`, and no column is, or an earlier row is too", excerpt(label)),
        ),
    };
    let places = layout.body.zip(&of_rows).map(place).collect::<Parsed<_>>()?;
    Ok((labels, places))
}

struct EntryReader {
    wanted: Entries,
    separator: Separator,
    /// What a bare 1 stands for, if that is known.
    scale: Option<f64>,
}

impl EntryReader {
    fn new(wanted: Entries, separator: Separator) -> Self {
        let scale = match wanted {
            Entries::Ignored => Some(1.0),
            Entries::Unstated => None,
            Entries::Latencies(meaning) => meaning.parse("1").ok(),
        };
        Self { wanted, separator, scale }
    }

    /// Data sets mark a pair that was not measured with a zero, a negative number, a blank or a word.
    #[inline]
    fn read(&self, cell: &str) -> Result<f64, Problem> {
        match (cell.parse::<f64>(), self.scale) {
            (Ok(number), _) if number <= 0.0 || !number.is_finite() => Ok(MISSING),
            (Ok(number), Some(scale)) if number * scale <= Duration::MAX.0 as f64 => Ok(number * scale),
            (number, _) => self.read_unusual(cell, number.ok()),
        }
    }

    fn read_unusual(&self, cell: &str, number: Option<f64>) -> Result<f64, Problem> {
        let pointed = with_decimal_point(cell, self.separator);
        let example = "`latency: {kind: matrix, unit: ms, round_trip: true}`";
        match self.wanted {
            _ if is_missing(cell) => Ok(MISSING),
            _ if pointed != cell => self.read(&pointed),
            _ if !starts_as_number(cell) => {
                Err(Problem::new(format!("the entry `{}` is not a number", excerpt(cell))).hint(format!(
                    "leave it blank if there is no link; if each row is an edge, set {}",
                    setting("format", "edge-list")
                )))
            }
            Entries::Ignored => Ok(1.0),
            Entries::Unstated if number == Some(1.0) => Ok(1.0),
            Entries::Unstated => {
                Err(Problem::new("a matrix does not say its unit, or whether it holds round trips")
                    .hint(format!("in `topology`, say both, as in {example}, or set `latency: ignore`")))
            }
            Entries::Latencies(_) if number.is_some() && self.scale.is_none() => {
                Err(Problem::new(format!("the entry `{}` has no unit", excerpt(cell)))
                    .hint("add `unit: ms`, for example"))
            }
            Entries::Latencies(meaning) => {
                meaning.parse(cell).map(|ticks| if ticks > 0.0 { ticks } else { MISSING })
            }
        }
    }
}
