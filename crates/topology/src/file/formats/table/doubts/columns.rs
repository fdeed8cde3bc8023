//! Doubts that the two columns hold the ends of edges.

use super::ends_setting;
use crate::{
    Graph,
    file::{
        draft::Draft,
        formats::{
            Parsed, flaw_with_hint,
            table::{
                cells::{Kind, whole_number},
                reading::Reading,
                widths::Widths,
            },
        },
    },
    parts::Parts,
};

/// The two ends of edges are drawn from one set of ids. Another pair of columns may fit that far better.
pub(super) fn likelier_ends(reading: &Reading) -> Parsed<()> {
    let [from, to] = reading.ends;
    let (overlap, alike) = (reading.overlap(reading.ends), are_alike(reading, reading.ends));
    let is_star =
        alike && is_constant(reading, from) && reading.is_unique(to) && !has_loops(reading, reading.ends);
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
    let others =
        [[to, to + 1], [from, to + 1]].into_iter().chain((overlap == 0.0).then_some([to + 1, to + 2]));
    let after_row_numbers = (from == 0 && has_row_numbers(reading)).then_some([1, 2]);
    let Some(other) = after_row_numbers.or_else(|| others.filter(|_| !is_star).find(is_likelier)) else {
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

/// Whether the first column numbers the rows, and the next two make the better edges.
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
    let next_are_better = || match are_alike(reading, [0, 1]) {
        true => has_loops(reading, [0, 1]) || (!is_path() && next_are_edges()),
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
