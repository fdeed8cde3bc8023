//! Signs that the two chosen columns do not hold the ends of edges.

use foldhash::{HashMap, HashSet};

use super::ends_setting;
use crate::{
    Graph, Separator,
    file::{
        builder::GraphBuilder,
        error::{Parsed, refuse_with_hint},
        formats::table::{
            cells::{CellKind, whole, whole_number},
            dialect::Dialect,
            widths::Widths,
        },
        wording::{excerpt, first_few},
    },
    parts::Parts,
};

/// Under a header that does not name the ends, a third column that could hold ids is a rival, unless the ends have ids
/// in common and no other two columns have.
pub(super) fn rival_columns(dialect: &Dialect, values: &[usize]) -> Parsed<()> {
    let Some(header) = dialect.header.as_ref().filter(|header| !header.pairs_ends()) else { return Ok(()) };
    let is_end = |column: &usize| dialect.ends.contains(column);
    let could_be_end = |&column: &usize| {
        !header.headings[column].is_empty()
            && !values.contains(&column)
            && !dialect.has(column, CellKind::Fraction)
            && !dialect.column(column).any(str::is_empty)
    };
    let columns: Vec<usize> =
        (0..header.headings.len()).filter(|column| is_end(column) || could_be_end(column)).collect();
    let mut homes = HashMap::default();
    let has_own_ids = |column: &usize| {
        let home = (!is_end(column)).then_some(*column);
        dialect.column(*column).all(|id| *homes.entry(whole(id.into())).or_insert(home) == home)
    };
    if columns.iter().all(is_end) || (dialect.overlap(dialect.ends) > 0.0 && columns.iter().all(has_own_ids))
    {
        return Ok(());
    }
    let names =
        columns.iter().map(|&column| format!("{} (`{}`)", column + 1, excerpt(&header.headings[column])));
    refuse_with_hint(
        header.row.at,
        format!("the header does not say which columns hold the ends of the edges: {}", first_few(names)),
        "give the two headings, or the two numbers, in `ends` (`--ends`)",
    )
}

/// The two ends of edges are drawn from one set of ids. Another pair of columns may fit that far better.
pub(super) fn likelier_ends(dialect: &Dialect) -> Parsed<()> {
    let [from, to] = dialect.ends;
    let (overlap, alike) = (dialect.overlap(dialect.ends), are_alike(dialect, dialect.ends));
    let is_star = is_constant(dialect, from) && dialect.is_unique(to);
    // Small weights are often ids too, which says nothing against columns that make a proper graph.
    let is_proper = alike && (overlap > 0.0 || is_star) && is_simple(dialect);
    // As in `a uses b`.
    let is_relation = is_constant(dialect, to) && dialect.has(to, CellKind::Word);
    let is_likelier = |&other: &[usize; 2]| {
        let theirs = dialect.overlap(other);
        let is_far_better = theirs >= 0.5 && theirs > 2.0 * overlap;
        let is_only_choice = theirs > 0.0 && overlap == 0.0 && (!alike || is_relation);
        (is_far_better || is_only_choice)
            && !has_loops(dialect, other)
            && !dialect.column(other[1]).any(str::is_empty)
    };
    let others = [
        Some([to, to + 1]),
        (!alike || is_relation).then_some([from, to + 1]),
        (overlap == 0.0).then_some([to + 1, to + 2]),
    ];
    let others = others.into_iter().flatten();
    let after_row_numbers = (from == 0 && has_row_numbers(dialect)).then_some([1, 2]);
    let Some(other) = after_row_numbers.or_else(|| others.filter(|_| !is_proper).find(is_likelier)) else {
        return Ok(());
    };
    if dialect.header.is_none() {
        // No two columns of a list of neighbours are its edges, so that is the thing to say.
        let mut widths = Widths::default();
        dialect.sample.iter().try_for_each(|(row, cells)| widths.check(*row, cells))?;
    }
    let [ours, theirs] = [dialect.ends, other].map(|[from, to]| format!("{} and {}", from + 1, to + 1));
    refuse_with_hint(
        dialect.sample[0].0.at,
        format!("the ends of the edges may be in columns {theirs}, or in columns {ours}"),
        format!("say which, with {} or {}", ends_setting(other), ends_setting(dialect.ends)),
    )
}

/// Whether the first column may number the rows, with the edges in the next two.
pub(in crate::file::formats::table) fn has_row_numbers(dialect: &Dialect) -> bool {
    let counts_up = |column, rows| {
        let first =
            dialect.column(column).next().and_then(whole_number).filter(|&first| first <= 1 + column as u64);
        first.is_some_and(|first| {
            dialect
                .column(column)
                .zip(first..)
                .take(rows)
                .all(|(cell, number)| whole_number(cell) == Some(number))
        })
    };
    let rows = dialect.sample.len();
    // A path or a ring with weights counts up in both of its columns, but for the ring's last edge.
    let is_path = || counts_up(1, (rows - 1).max(2));
    let next_are_edges = || dialect.overlap([1, 2]) > 0.0 && !has_loops(dialect, [1, 2]);
    let is_bare =
        |separators: &[Separator]| dialect.header.is_none() && separators.contains(&dialect.separator);
    let next_are_better = || match are_alike(dialect, [0, 1]) {
        // R quotes its row numbers, and pandas counts them from 0.
        _ if dialect.header.is_none() && dialect.sample[0].0.text.starts_with('"') => true,
        _ if is_bare(&[Separator::Comma, Separator::Semicolon]) && dialect.sample[0].1[0] == "0" => true,
        true if has_loops(dialect, [0, 1]) => true,
        true => !is_bare(&[Separator::Space]) && !is_path() && next_are_edges(),
        false => next_are_edges() || is_constant(dialect, 1) || is_constant(dialect, 2),
    };
    let next_are_ids = || {
        are_alike(dialect, [1, 2])
            && !dialect.has(2, CellKind::Fraction)
            && !dialect.column(2).any(str::is_empty)
    };
    rows > 1 && counts_up(0, rows) && next_are_ids() && next_are_better()
}

/// The wrong two columns, or those of a table of nodes or of samples, have few ids in common and join into no network.
pub(in crate::file::formats::table) fn check_joined(dialect: &Dialect, builder: &GraphBuilder) -> Parsed<()> {
    let [from, to] = dialect.ends;
    let (overlap, alike) = (dialect.overlap(dialect.ends), are_alike(dialect, dialect.ends));
    let is_plain =
        alike && dialect.header.is_none() && dialect.sample.iter().all(|(_, cells)| cells.len() == 2);
    let (nodes, edges) = (builder.ids.count, &builder.edges.ends);
    // A large file with more rows than ids is no table of nodes, and is not worth a second search.
    let is_dense = edges.len() > nodes.max(100_000) as usize;
    if is_dense || (is_plain && !dialect.has(to, CellKind::Fraction)) || overlap > 0.25 {
        return Ok(());
    }
    let members = Parts::of(&Graph::from_edges(nodes, edges.iter().copied())).members;
    let (parts, largest) = (members.len(), members[0].len());
    if parts > 1 && (2 * largest <= nodes as usize || (overlap == 0.0 && !alike)) {
        return refuse_with_hint(
            dialect.sample[0].0.at,
            format!(
                "columns {} and {} do not look like the ends of edges: they make {parts} separate parts",
                from + 1,
                to + 1
            ),
            "this may be a table of nodes or of values, or have ids with blanks and no quotes; \
             if it lists edges, name the columns of their ends in `ends` (`--ends`)",
        );
    }
    Ok(())
}

/// No row joins a node to itself, or repeats another.
fn is_simple(dialect: &Dialect) -> bool {
    let mut pairs = HashSet::default();
    dialect.sampled_ends().all(|[from, to]| from != to && pairs.insert([from, to]))
}

fn is_constant(dialect: &Dialect, column: usize) -> bool {
    dialect.column(column).all(|id| Some(id) == dialect.column(column).next())
}

fn has_loops(dialect: &Dialect, [from, to]: [usize; 2]) -> bool {
    dialect.column(from).zip(dialect.column(to)).any(|(from, to)| from == to)
}

/// Whether two columns hold the same kinds of cell.
fn are_alike(dialect: &Dialect, [from, to]: [usize; 2]) -> bool {
    [CellKind::Whole, CellKind::Fraction, CellKind::Word]
        .into_iter()
        .all(|kind| dialect.has(from, kind) == dialect.has(to, kind))
}
