//! Doubts that the two columns hold the ends of edges.

use foldhash::{HashMap, HashSet};

use super::ends_setting;
use crate::{
    Graph, Separator,
    file::{
        draft::Draft,
        excerpt, first_few,
        formats::{
            Parsed, flaw_with_hint,
            table::{
                cells::{Kind, whole, whole_number},
                reading::Reading,
                widths::Widths,
            },
        },
    },
    parts::Parts,
};

/// Under a header that does not name the ends, a third column that could hold ids is a rival, unless the ends have ids
/// in common and no other two columns have.
pub(super) fn rival_columns(reading: &Reading, values: &[usize]) -> Parsed<()> {
    let Some(header) = reading.header.as_ref().filter(|header| !header.pairs_ends()) else { return Ok(()) };
    let is_end = |column: &usize| reading.ends.contains(column);
    let could_be_end = |&column: &usize| {
        !header.headings[column].is_empty()
            && !values.contains(&column)
            && !reading.has(column, Kind::Fraction)
            && !reading.column(column).any(str::is_empty)
    };
    let columns: Vec<usize> =
        (0..header.headings.len()).filter(|column| is_end(column) || could_be_end(column)).collect();
    let mut homes = HashMap::default();
    let has_own_ids = |column: &usize| {
        let home = (!is_end(column)).then_some(*column);
        reading.column(*column).all(|id| *homes.entry(whole(id.into())).or_insert(home) == home)
    };
    if columns.iter().all(is_end) || (reading.overlap(reading.ends) > 0.0 && columns.iter().all(has_own_ids))
    {
        return Ok(());
    }
    let names =
        columns.iter().map(|&column| format!("{} (`{}`)", column + 1, excerpt(&header.headings[column])));
    flaw_with_hint(
        header.row.at,
        format!("the header does not say which columns hold the ends of the edges: {}", first_few(names)),
        "give the two headings, or the two numbers, in `ends` (`--ends`)",
    )
}

/// The two ends of edges are drawn from one set of ids. Another pair of columns may fit that far better.
pub(super) fn likelier_ends(reading: &Reading) -> Parsed<()> {
    let [from, to] = reading.ends;
    let (overlap, alike) = (reading.overlap(reading.ends), are_alike(reading, reading.ends));
    let is_star = is_constant(reading, from) && reading.is_unique(to);
    // Small weights are often ids too, which says nothing against columns that make a proper graph.
    let is_proper = alike && (overlap > 0.0 || is_star) && is_simple(reading);
    // As in `a uses b`.
    let is_relation = is_constant(reading, to) && reading.has(to, Kind::Word);
    let is_likelier = |&other: &[usize; 2]| {
        let theirs = reading.overlap(other);
        let is_far_better = theirs >= 0.5 && theirs > 2.0 * overlap;
        let is_only_choice = theirs > 0.0 && overlap == 0.0 && (!alike || is_relation);
        (is_far_better || is_only_choice)
            && !has_loops(reading, other)
            && !reading.column(other[1]).any(str::is_empty)
    };
    let others = [
        Some([to, to + 1]),
        (!alike || is_relation).then_some([from, to + 1]),
        (overlap == 0.0).then_some([to + 1, to + 2]),
    ];
    let others = others.into_iter().flatten();
    let after_row_numbers = (from == 0 && has_row_numbers(reading)).then_some([1, 2]);
    let Some(other) = after_row_numbers.or_else(|| others.filter(|_| !is_proper).find(is_likelier)) else {
        return Ok(());
    };
    if reading.header.is_none() {
        // No two columns of a list of neighbours are its edges, so that is the thing to say.
        let mut widths = Widths::default();
        reading.sample.iter().try_for_each(|(row, cells)| widths.check(*row, cells))?;
    }
    let [ours, theirs] = [reading.ends, other].map(|[from, to]| format!("{} and {}", from + 1, to + 1));
    flaw_with_hint(
        reading.sample[0].0.at,
        format!("the ends of the edges may be in columns {theirs}, or in columns {ours}"),
        format!("say which, with {} or {}", ends_setting(other), ends_setting(reading.ends)),
    )
}

/// Whether the first column may number the rows, with the edges in the next two.
pub(in crate::file::formats::table) fn has_row_numbers(reading: &Reading) -> bool {
    let counts_up = |column, rows| {
        let first =
            reading.column(column).next().and_then(whole_number).filter(|&first| first <= 1 + column as u64);
        first.is_some_and(|first| {
            reading
                .column(column)
                .zip(first..)
                .take(rows)
                .all(|(cell, number)| whole_number(cell) == Some(number))
        })
    };
    let rows = reading.sample.len();
    // A path or a ring with weights counts up in both of its columns, but for the ring's last edge.
    let is_path = || counts_up(1, (rows - 1).max(2));
    let next_are_edges = || reading.overlap([1, 2]) > 0.0 && !has_loops(reading, [1, 2]);
    let is_bare =
        |separators: &[Separator]| reading.header.is_none() && separators.contains(&reading.separator);
    let next_are_better = || match are_alike(reading, [0, 1]) {
        // R quotes its row numbers, and pandas counts them from 0.
        _ if reading.header.is_none() && reading.sample[0].0.text.starts_with('"') => true,
        _ if is_bare(&[Separator::Comma, Separator::Semicolon]) && reading.sample[0].1[0] == "0" => true,
        true if has_loops(reading, [0, 1]) => true,
        true => !is_bare(&[Separator::Space]) && !is_path() && next_are_edges(),
        false => next_are_edges() || is_constant(reading, 1) || is_constant(reading, 2),
    };
    let next_are_ids = || {
        are_alike(reading, [1, 2]) && !reading.has(2, Kind::Fraction) && !reading.column(2).any(str::is_empty)
    };
    rows > 1 && counts_up(0, rows) && next_are_ids() && next_are_better()
}

/// The wrong two columns, or those of a table of nodes or of samples, have few ids in common and join into no network.
pub(in crate::file::formats::table) fn check_joined(reading: &Reading, draft: &Draft) -> Parsed<()> {
    let [from, to] = reading.ends;
    let (overlap, alike) = (reading.overlap(reading.ends), are_alike(reading, reading.ends));
    let is_plain =
        alike && reading.header.is_none() && reading.sample.iter().all(|(_, cells)| cells.len() == 2);
    let (nodes, edges) = (draft.ids.count, &draft.edges.ends);
    // A large file with more rows than ids is no table of nodes, and is not worth a second search.
    let is_dense = edges.len() > nodes.max(100_000) as usize;
    if is_dense || (is_plain && !reading.has(to, Kind::Fraction)) || overlap > 0.25 {
        return Ok(());
    }
    let members = Parts::of(&Graph::from_edges(nodes, edges.iter().copied())).members;
    let (parts, largest) = (members.len(), members[0].len());
    if parts > 1 && (2 * largest <= nodes as usize || (overlap == 0.0 && !alike)) {
        return flaw_with_hint(
            reading.sample[0].0.at,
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
fn is_simple(reading: &Reading) -> bool {
    let mut pairs = HashSet::default();
    reading.sampled_ends().all(|[from, to]| from != to && pairs.insert([from, to]))
}

fn is_constant(reading: &Reading, column: usize) -> bool {
    reading.column(column).all(|id| Some(id) == reading.column(column).next())
}

fn has_loops(reading: &Reading, [from, to]: [usize; 2]) -> bool {
    reading.column(from).zip(reading.column(to)).any(|(from, to)| from == to)
}

/// Whether two columns hold the same kinds of cell.
fn are_alike(reading: &Reading, [from, to]: [usize; 2]) -> bool {
    [Kind::Whole, Kind::Fraction, Kind::Word]
        .into_iter()
        .all(|kind| reading.has(from, kind) == reading.has(to, kind))
}
