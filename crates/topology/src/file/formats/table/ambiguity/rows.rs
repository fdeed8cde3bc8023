//! Signs that some rows, or all, are not edges.

use foldhash::{HashMap, HashSet};

use super::OR_ENDS;
use crate::{
    FileSpec,
    file::{
        builder::GraphBuilder,
        error::{Parsed, refuse_with_hint, setting},
        formats::{
            recognize::unsupported_format,
            table::{
                cells::{CellKind, Cells, kind, numbers_columns, whole_number},
                dialect::{Dialect, SAMPLE_ROWS},
                header::ends_recur,
                rows::Row,
            },
        },
    },
};

/// Rows such as `id x y` or `id name`, one for each node, and then edges between just those ids.
pub(super) fn nodes_before_edges(dialect: &Dialect) -> Parsed<()> {
    let rows = || dialect.edges().map(|row| (row, row.cells(dialect.separator)));
    // A row of counts may come first.
    for above in 0..2 {
        let (mut ids, mut last) = (HashSet::default(), None);
        let mut declares = |(_, cells): &(Row, Cells)| {
            let [id, next, more @ ..] = &cells[..] else { return false };
            let number =
                whole_number(id).filter(|&number| last.map_or(number <= 1, |last: u64| number == last + 1));
            last = number;
            (kind(id) != kind(next) || (number.is_some() && !more.is_empty())) && ids.insert(id.to_string())
        };
        let nodes = rows().skip(above).take_while(|row| declares(row)).count();
        let is_edge =
            |(_, cells): &(Row, Cells)| cells.len() > 1 && cells[..2].iter().all(|id| ids.contains(&**id));
        let edges_among_nodes = rows().skip(above).take(nodes).filter(is_edge).count();
        if let Some((first, _)) =
            rows().nth(above + nodes).filter(|_| nodes > 2 && 2 * edges_among_nodes < nodes)
            && rows().skip(above + nodes).all(|row| is_edge(&row))
        {
            let line = dialect.body.line_of(first);
            return refuse_with_hint(
                dialect.sample[above].0.at,
                format!("these rows seem to list {nodes} nodes, and the edges to start on line {line}"),
                format!("set {} to read the edges alone", setting("skip", line - 1)),
            );
        }
    }
    Ok(())
}

/// The numbers of nodes and of edges, if the first row could give them: `4 5`, or `4 4 5` as for a matrix.
fn announced(dialect: &Dialect) -> Option<(u64, u64)> {
    let numbers: Option<Vec<u64>> = dialect.sample[0].1.iter().map(|cell| whole_number(cell)).collect();
    match numbers?[..] {
        [nodes, again, edges] if nodes == again => Some((nodes, edges)),
        [nodes, edges, ..] => Some((nodes, edges)),
        _ => None,
    }
}

fn rows_below_the_first(dialect: &Dialect) -> u64 {
    dialect.edges().count() as u64 - 1
}

/// The counts, and then the neighbours of node 1, of node 2, and so on.
pub(super) fn metis(dialect: &Dialect) -> Parsed<()> {
    let numbers = |(_, cells): &(Row, Cells)| cells.iter().map(|cell| whole_number(cell)).collect();
    let lists: Option<Vec<Vec<u64>>> = dialect.sample[1..].iter().map(numbers).collect();
    let Some(((nodes, edges), lists)) = announced(dialect).zip(lists) else { return Ok(()) };
    let list_of = |node: u64| lists.get((node as usize).checked_sub(1)?);
    let is_mutual = |(node, list): (u64, &Vec<u64>)| {
        list.iter().all(|&other| other != node && list_of(other).is_some_and(|back| back.contains(&node)))
    };
    let is_ragged = lists.iter().any(|list| list.len() != lists[0].len());
    let is_regular = || lists.concat().len() as u64 / 2 == edges && (1..).zip(&lists).all(is_mutual);
    match (is_ragged || is_regular()) && rows_below_the_first(dialect) == nodes {
        true => unsupported_format("a METIS file, or something like it"),
        false => Ok(()),
    }
}

/// A first row that is shorter than the rest, or that rightly counts them. Edges may be listed both ways.
pub(super) fn counts(dialect: &Dialect) -> Parsed<()> {
    let Some((nodes, edges)) = announced(dialect) else { return Ok(()) };
    let ((row, cells), below) = (&dialect.sample[0], &dialect.sample[1..]);
    let is_shortest = below.len() > 1 && below.iter().all(|(_, other)| other.len() > cells.len());
    let ids: HashSet<&str> = dialect.column(0).skip(1).chain(dialect.column(1).skip(1)).collect();
    let counts_nodes =
        ids.len() as u64 <= nodes && ids.iter().all(|id| whole_number(id).is_none_or(|id| id <= nodes));
    let counts_edges = |rows| rows == edges || (edges > 2 && rows == edges.saturating_mul(2));
    if is_shortest || (counts_nodes && counts_edges(rows_below_the_first(dialect))) {
        let skip = setting("skip", dialect.body.line_of(*row));
        let hint = format!("if so, set {skip}; if it is an edge, set {}", setting("header", false));
        return refuse_with_hint(row.at, "this row may count the nodes and edges", hint);
    }
    Ok(())
}

/// A first row of words that no other row has: a header, or an edge apart from the rest.
pub(super) fn unknown_header(dialect: &Dialect) -> Parsed<()> {
    let (row, cells) = &dialect.sample[0];
    let is_word = |cell: &str| cell.len() > 2 && !cell.contains(|c: char| c.is_numeric());
    if dialect.sample.len() > 2
        && cells.len() > 1
        && cells.iter().all(|cell| is_word(cell))
        && dialect.check_sample().is_ok()
        && !ends_recur(*row, dialect.separator, dialect.ends, dialect.edges())
    {
        return may_be_header(*row, "no other row has its ends");
    }
    Ok(())
}

/// The first row, if it is what pandas writes above columns that have no names.
fn column_numbers<'a>(dialect: &Dialect<'a>, spec: &FileSpec) -> Option<Row<'a>> {
    let [(row, top), below @ ..] = &dialect.sample[..] else { return None };
    let could_head = dialect.header.is_none()
        && spec.header.is_none()
        && numbers_columns(top, dialect.separator)
        && !below.is_empty()
        && !row.text.contains('{')
        && below.iter().all(|(_, cells)| cells.len() <= top.len());
    could_head.then_some(*row)
}

const NUMBERED: &str = "pandas numbers columns that have no names";

/// A first row of `0,1,2`, or of `0,1` above numbers that are written in another way.
pub(in crate::file::formats::table) fn numbered_columns(dialect: &Dialect, spec: &FileSpec) -> Parsed<()> {
    let Some(row) = column_numbers(dialect, spec) else { return Ok(()) };
    match dialect.sample[0].1.len() > 2 || dialect.column(0).skip(1).all(|id| id.ends_with(".0")) {
        true => may_be_header(row, NUMBERED),
        false => Ok(()),
    }
}

/// Many lists start with the edge `0,1`. It is in doubt if node 0 has no other, unless it is a leaf of a tree.
pub(in crate::file::formats::table) fn stray_first_edge(
    dialect: &Dialect,
    spec: &FileSpec,
    builder: &GraphBuilder,
) -> Parsed<()> {
    let Some(row) = column_numbers(dialect, spec) else { return Ok(()) };
    let edges = &builder.edges.ends;
    let ((zero, one), has_cycle) = (edges[0], edges.len() >= builder.ids.count as usize);
    let recurs = |node| edges[1..].iter().any(|&(from, to)| from == node || to == node);
    if recurs(zero) || (recurs(one) && !has_cycle) { Ok(()) } else { may_be_header(row, NUMBERED) }
}

fn may_be_header(row: Row, reason: &str) -> Parsed<()> {
    let [yes, no] = [true, false].map(|is_header| setting("header", is_header));
    let hint = format!("if so, set {yes}; if it is an edge, set {no}");
    refuse_with_hint(row.at, format!("this row may be a header, since {reason}"), hint)
}

/// A row for each node, with nothing in it but other nodes. Two of those could be an end and a weight, unless they
/// list the node in turn.
pub(super) fn neighbours(dialect: &Dialect) -> Parsed<()> {
    let rows = || dialect.sample.iter().map(|(_, cells)| cells);
    let is_list =
        |cells: &Cells| cells.len() > 2 && cells.iter().collect::<HashSet<_>>().len() == cells.len();
    if !rows().all(is_list) || !dialect.is_unique(0) {
        return Ok(());
    }
    let lists: HashMap<_, HashSet<_>> =
        rows().map(|cells| (&cells[0], cells[1..].iter().collect())).collect();
    // For each neighbour that has a row, whether that lists the node.
    let answers: Vec<Option<bool>> = lists
        .iter()
        .flat_map(|(node, list)| list.iter().map(|other| Some(lists.get(other)?.contains(node))))
        .collect();
    let all_have_rows = !answers.contains(&None);
    let is_mutual = answers.contains(&Some(true)) && !answers.contains(&Some(false));
    if (is_mutual && (all_have_rows || lists.len() == SAMPLE_ROWS))
        || (all_have_rows && rows().all(|cells| cells.len() > 3))
    {
        let hint = format!("if so, set {}; {OR_ENDS}", setting("format", "adjacency-list"));
        return refuse_with_hint(
            dialect.sample[0].0.at,
            "each row seems to be a node and its neighbours",
            hint,
        );
    }
    Ok(())
}

/// A square of numbers whose diagonal is not that of distances, but which is symmetric or has one value all down it.
pub(super) fn square(dialect: &Dialect) -> Parsed<()> {
    let (size, cell) = (dialect.sample.len(), |row: usize, column: usize| &dialect.sample[row].1[column]);
    let is_row = |cells: &Cells| cells.len() == size && cells.iter().all(|cell| kind(cell) != CellKind::Word);
    let is_symmetric = || (0..size).all(|row| (0..row).all(|column| cell(row, column) == cell(column, row)));
    if size > 2
        && dialect.sample.iter().all(|(_, cells)| is_row(cells))
        && (is_symmetric() || (0..size).all(|row| cell(row, row) == cell(0, 0)))
    {
        let [matrix, edges] = ["matrix", "edge-list"].map(|format| setting("format", format));
        let hint = format!("if so, set {matrix}; if each row is one edge, set {edges}");
        return refuse_with_hint(
            dialect.sample[0].0.at,
            format!("this may be a {size} by {size} matrix"),
            hint,
        );
    }
    Ok(())
}

/// Rows of numbers that are very long, or have zeros down the diagonal.
pub(super) fn broken_matrix(dialect: &Dialect) -> Parsed<()> {
    const WIDEST_EDGE: usize = 12;
    let rows = || dialect.sample.iter().map(|(_, cells)| cells);
    let width = rows().map(Vec::len).max().unwrap_or(0);
    let is_zero =
        |(index, cells): (usize, &Cells)| cells.get(index).is_none_or(|cell| whole_number(cell) == Some(0));
    // A few short rows of whole numbers may have such zeros by chance.
    let is_telling = (width > 3 && dialect.sample.len() > 2) || dialect.has(1, CellKind::Fraction);
    let has_diagonal = is_telling && rows().enumerate().take(width).all(is_zero);
    let is_wide = rows().all(|cells| cells.len() > WIDEST_EDGE);
    if (has_diagonal || is_wide) && rows().flatten().all(|cell| kind(cell) != CellKind::Word) {
        let message = format!(
            "this looks like a matrix, but it has {} rows of up to {width} cells",
            dialect.edges().count()
        );
        let hint = format!("a matrix has a row and a column for each node; {OR_ENDS}");
        return refuse_with_hint(dialect.sample[0].0.at, message, hint);
    }
    Ok(())
}
