//! Graphs written as rows of cells: edge lists, adjacency lists, matrices, and tables of nodes.
//!
//! Such a file does not say how it is laid out. A `Reading` is one way to take an edge list. It stands only if it
//! fits the rows and no other does, and if it raises none of the `doubts`. Otherwise the user is asked for a key.

mod cells;
mod doubts;
pub(super) mod edge_list;
mod header;
pub(super) mod matrix;
mod matrix_layout;
mod reading;
mod rows;
mod widths;

use std::{borrow::Cow, mem::take};

pub(in crate::file) use self::matrix::Matrix;
pub(super) use self::{
    cells::whole,
    rows::{Row, Rows},
};
use self::{
    cells::{Kind, kind},
    reading::SAMPLE_ROWS,
    rows::SEPARATORS,
};
use super::{At, Parsed, flaw, flaw_with_hint};
use crate::{
    FileSpec, Separator,
    file::{draft::Draft, ids::Met},
    links::Values,
};

/// The node that a cell names.
#[inline]
fn node_in<'a>(cell: Cow<'a, str>, row: Row, draft: &mut Draft<'a>) -> Parsed<Met> {
    draft.node(if draft.has_dotted_ids { cell } else { whole(cell) }).at(row.at)
}

/// The first separator that splits `row`.
fn separator_of(row: Row) -> Separator {
    SEPARATORS.into_iter().find(|&separator| row.cells(separator).len() > 1).unwrap_or(Separator::Space)
}

pub(super) fn read_adjacency_list<'a>(rows: Rows<'a>, spec: &FileSpec, draft: &mut Draft<'a>) -> Parsed<()> {
    let splits = |separator| rows.uncommented().any(|row| row.cells(separator).len() > 1);
    // Ids may have commas in them, as long as blanks separate them.
    let ends_in_sign = |row: Row| row.first_word().ends_with([',', ';']);
    let by_blanks =
        splits(Separator::Space) && !rows.text.contains('\t') && !rows.uncommented().any(ends_in_sign);
    let found = SEPARATORS.into_iter().find(|&separator| !by_blanks && splits(separator));
    let (separator, mut cells) = (spec.separator.or(found).unwrap_or(Separator::Space), Vec::new());
    let mut sample = rows.uncommented().take(SAMPLE_ROWS).flat_map(|row| row.cells(separator));
    draft.has_dotted_ids = sample.any(|id| kind(&id) == Kind::Fraction);
    for row in rows.uncommented() {
        row.split(separator, &mut cells)?;
        if row.text.contains('{') || cells.first().is_none_or(|id| id.ends_with(':') && !id.ends_with("::")) {
            return flaw(
                row.at,
                "a row of an adjacency list is a node's id and its neighbours' ids, and nothing else",
            );
        }
        let node = node_in(take(&mut cells[0]), row, draft)?;
        for id in cells.drain(1..) {
            let neighbour = node_in(id, row, draft)?;
            draft.edge((node, neighbour), false, Values::default()).at(row.at)?;
        }
    }
    Ok(())
}

/// A header, and a row for each node. The ids are in the column `id`, or else in the first that has a heading.
pub(super) fn read_node_table<'a>(rows: Rows<'a>, draft: &mut Draft<'a>) -> Parsed<()> {
    let mut rows = rows.uncommented();
    let Some(header) = rows.next() else { return flaw(0, "the table is empty") };
    let separator = separator_of(header);
    let headings = header.cells(separator);
    let named = headings.iter().position(|heading| heading.eq_ignore_ascii_case("id"));
    let ids = named.or(headings.iter().position(|heading| !heading.is_empty())).unwrap_or(0);
    let (in_graph, mut cells) = (draft.ids.count, Vec::new());
    let mut listed = foldhash::HashSet::default();
    for row in rows {
        row.split(separator, &mut cells)?;
        header::check_width(row, cells.len(), headings.len())?;
        let node = node_in(cells.get_mut(ids).map(take).unwrap_or_default(), row, draft)?;
        if !listed.insert(node) {
            return flaw(row.at, format!("a second row has the id `{}`", draft.ids.quote(node)));
        }
        let attributes =
            headings.iter().zip(&cells).filter(|(name, value)| !name.is_empty() && !value.is_empty());
        attributes.for_each(|(name, value)| draft.attributes.set(node, name, value));
    }
    match listed.iter().any(|&node| node < in_graph) {
        true => Ok(()),
        false => flaw_with_hint(
            header.at,
            "no row has the id of a node of the graph",
            "give the column of ids the heading `id`",
        ),
    }
}
