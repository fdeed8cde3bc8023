//! Graphs written as rows of cells: edge lists, adjacency lists, matrices, and tables of nodes.
//!
//! Such a file does not say how it is laid out, and a wrong guess would give a wrong graph without a word. So an edge
//! list is read in three steps:
//!
//! 1. `dialect` tries each separator, with the header that `header` finds under it, on the first rows. Exactly one
//!    must fit.
//! 2. `ambiguity` looks for signs that those rows are something else, such as a matrix or a table of nodes.
//! 3. `edge_list` reads every row.
//!
//! Where a step cannot decide, it refuses the file and names the key that would settle it.

mod ambiguity;
mod cells;
mod dialect;
pub(super) mod edge_list;
mod header;
pub(super) mod matrix;
mod matrix_layout;
mod rows;
mod widths;

use std::{borrow::Cow, mem::take};

pub(super) use self::{
    cells::whole,
    rows::{Row, Rows},
};
use self::{
    cells::{CellKind, kind},
    dialect::SAMPLE_ROWS,
    rows::SEPARATORS,
};
use crate::{
    FileSpec, Separator,
    file::{
        builder::GraphBuilder,
        error::{At, Parsed, refuse, refuse_with_hint},
        ids::FileIndex,
    },
    links::LinkValues,
};

/// The node that a cell names.
#[inline]
fn node_in<'a>(cell: Cow<'a, str>, row: Row, builder: &mut GraphBuilder<'a>) -> Parsed<FileIndex> {
    builder.node(if builder.has_dotted_ids { cell } else { whole(cell) }).at(row.at)
}

/// The first separator that splits `row`.
fn separator_of(row: Row) -> Separator {
    SEPARATORS.into_iter().find(|&separator| row.cells(separator).len() > 1).unwrap_or(Separator::Space)
}

pub(super) fn read_adjacency_list<'a>(
    rows: Rows<'a>,
    spec: &FileSpec,
    builder: &mut GraphBuilder<'a>,
) -> Parsed<()> {
    let splits = |separator| rows.uncommented().any(|row| row.cells(separator).len() > 1);
    // Ids may have commas in them, as long as blanks separate them.
    let ends_in_sign = |row: Row| row.first_word().ends_with([',', ';']);
    let by_blanks =
        splits(Separator::Space) && !rows.text.contains('\t') && !rows.uncommented().any(ends_in_sign);
    let found = SEPARATORS.into_iter().find(|&separator| !by_blanks && splits(separator));
    let (separator, mut cells) = (spec.separator.or(found).unwrap_or(Separator::Space), Vec::new());
    let mut sample = rows.uncommented().take(SAMPLE_ROWS).flat_map(|row| row.cells(separator));
    builder.has_dotted_ids = sample.any(|id| kind(&id) == CellKind::Fraction);
    for row in rows.uncommented() {
        row.split(separator, &mut cells)?;
        if row.text.contains('{') || cells.first().is_none_or(|id| id.ends_with(':') && !id.ends_with("::")) {
            return refuse(
                row.at,
                "a row of an adjacency list is a node's id and its neighbours' ids, and nothing else",
            );
        }
        let node = node_in(take(&mut cells[0]), row, builder)?;
        for id in cells.drain(1..) {
            let neighbour = node_in(id, row, builder)?;
            builder.edge((node, neighbour), false, LinkValues::default()).at(row.at)?;
        }
    }
    Ok(())
}

/// A header, and a row for each node. The ids are in the column `id`, or else in the first that has a heading.
pub(super) fn read_node_table<'a>(rows: Rows<'a>, builder: &mut GraphBuilder<'a>) -> Parsed<()> {
    let mut rows = rows.uncommented();
    let Some(header) = rows.next() else { return refuse(0, "the table is empty") };
    let separator = separator_of(header);
    let headings = header.cells(separator);
    let named = headings.iter().position(|heading| heading.eq_ignore_ascii_case("id"));
    let ids = named.or(headings.iter().position(|heading| !heading.is_empty())).unwrap_or(0);
    let (in_graph, mut cells) = (builder.ids.count, Vec::new());
    let mut listed = foldhash::HashSet::default();
    for row in rows {
        row.split(separator, &mut cells)?;
        header::check_width(row, cells.len(), headings.len())?;
        let node = node_in(cells.get_mut(ids).map(take).unwrap_or_default(), row, builder)?;
        if !listed.insert(node) {
            return refuse(row.at, format!("a second row has the id `{}`", builder.ids.quote(node)));
        }
        let attributes =
            headings.iter().zip(&cells).filter(|(name, value)| !name.is_empty() && !value.is_empty());
        attributes.for_each(|(name, value)| builder.attributes.set(node, name, value));
    }
    match listed.iter().any(|&node| node < in_graph) {
        true => Ok(()),
        false => refuse_with_hint(
            header.at,
            "no row has the id of a node of the graph",
            "give the column of ids the heading `id`",
        ),
    }
}
