//! Edge lists: a row for each edge, with its two ends and perhaps more columns.

mod header;
mod rows;

use std::{borrow::Cow, mem::take};

use faultgap_settings::Problem;

use self::{
    header::Header,
    rows::{Row, rows},
};
use super::{At, Parsed, flaw, line_at};
use crate::file::{
    counted,
    draft::Draft,
    excerpt,
    values::{Meaning, Values, Wanted},
};

pub(super) fn read<'a>(text: &'a str, draft: &mut Draft<'a>) -> Parsed<()> {
    let header = header::find(text);
    let ends = header.as_ref().map_or([0, 1], |header| header.ends);
    let columns = value_columns(&draft.wanted, header.as_ref(), ends)?;
    // A header in a comment names the columns, but says nothing of how the rows are written.
    let header = header.filter(|header| header.separator.is_some());
    let mut separator = header.as_ref().and_then(|header| header.separator);
    if let Some(Header { row, units, .. }) = &header {
        let line = |row: &Row| line_at(text, row.at);
        draft.notes.push(format!("took line {} as the header, and the edges from below it", line(row)));
        draft.notes.extend(units.iter().map(|row| format!("took line {} as the columns' units", line(row))));
    }
    let is_edge =
        |row: &Row| row.comment().is_none() && !header.as_ref().is_some_and(|header| header.covers(*row));
    let (mut cells, mut width, mut count) = (Vec::new(), None, 0);
    for row in rows(text).filter(is_edge) {
        let attributes = row.split(*separator.get_or_insert_with(|| row.separator()), &mut cells)?;
        match header.as_ref().map(|header| header.headings.len()) {
            Some(headings) if cells.len() > headings => {
                let message = format!("this row has {} cells, but the header has {headings}", cells.len());
                return Err(Problem::new(message)
                    .hint("write decimals with a point, and quote cells that have a separator in them"))
                .at(row.at);
            }
            None if columns.is_empty() => check_width(&cells, *width.get_or_insert(cells.len())).at(row.at)?,
            _ => {}
        }
        let mut values = Values::default();
        for &(column, meaning) in &columns {
            meaning.store(cells.get(column).map_or("", |cell| cell), &mut values).at(row.at)?;
        }
        for (name, value) in attributes.into_iter().flat_map(python_pairs) {
            draft.wanted.named(name).map_or(Ok(()), |meaning| meaning.store(value, &mut values)).at(row.at)?;
        }
        let mut end = |column: usize| match cells.get_mut(column).map(take) {
            Some(id) if !id.is_empty() => draft.node(whole(id)).at(row.at),
            _ => Err(Problem::new(format!("`{}` does not have two ends", excerpt(row.text.trim())))
                .hint("an edge list has two node ids in each row, with the same separator throughout"))
            .at(row.at),
        };
        let ends = (end(ends[0])?, end(ends[1])?);
        draft.edge(ends, false, values).at(row.at)?;
        count += 1;
    }
    if count > 2 && width == Some(count) && draft.node_count() <= 2 {
        return flaw(0, "this looks like an adjacency matrix; write a row for each edge instead");
    }
    draft.direct_values();
    Ok(())
}

/// The columns that the scenario or the header names as a latency or a loss.
fn value_columns(
    wanted: &Wanted,
    header: Option<&Header>,
    ends: [usize; 2],
) -> Parsed<Vec<(usize, Meaning)>> {
    let mut columns = wanted.columns.clone();
    columns.extend(header.map_or(Ok(Vec::new()), |header| header.meanings(wanted))?);
    let latencies = columns.iter().filter(|(_, meaning)| matches!(meaning, Meaning::Latency(_))).count();
    if let Some(header) = header.filter(|_| latencies > 1 || columns.len() - latencies > 1) {
        let message = format!("several columns give the {}", if latencies > 1 { "latency" } else { "loss" });
        return Err(Problem::new(message).hint("pick one with {kind: column, number: N}")).at(header.row.at);
    }
    match columns.iter().find(|(column, _)| ends.contains(column)) {
        Some((column, _)) => {
            flaw(0, format!("column {} holds an end of each edge, not a latency or a loss", column + 1))
        }
        None => Ok(columns),
    }
}

/// Tools that hold a table as floats write node 7 as `7.0` or `7.000e+00`.
fn whole(id: Cow<'_, str>) -> Cow<'_, str> {
    let is_float = id.bytes().any(|byte| byte == b'.');
    match is_float.then(|| id.parse::<f64>()) {
        Some(Ok(number)) if number.fract() == 0.0 && number.abs() < 1e15 => {
            (number as i64).to_string().into()
        }
        _ => id,
    }
}

/// Rows of whole numbers that differ in length list neighbours, and all but the first would be lost.
fn check_width(cells: &[Cow<str>], first_width: usize) -> Result<(), Problem> {
    if cells.len() == first_width || cells.len() < 2 || cells.iter().any(|cell| cell.parse::<u64>().is_err())
    {
        return Ok(());
    }
    Err(Problem::new(format!(
        "this row has {}, but the first has {first_width}",
        counted(cells.len(), "cell")
    ))
    .hint("an edge list has a row for each edge, not for each node; comment out a row of counts with `#`"))
}

/// The entries of a flat dictionary as networkx writes it: `'latency': '5 ms', 'loss': 0.1`.
fn python_pairs(entries: &str) -> impl Iterator<Item = (&str, &str)> {
    fn bare(text: &str) -> &str {
        text.trim_matches([' ', '\'', '"'])
    }
    entries
        .split(", ")
        .filter_map(|entry| entry.split_once(':'))
        .map(|(name, value)| (bare(name), bare(value)))
}
