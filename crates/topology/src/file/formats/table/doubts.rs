//! Signs that a table whose rows all have two ends is still something other than a list of edges.
//!
//! A doubt only ever refuses a file. The user's `ends` settles them all.

use foldhash::HashSet;

use super::{
    cells::{Cells, Kind, kind, whole_number},
    header::ends_recur,
    reading::Reading,
    rows::Row,
    widths::Widths,
};
use crate::{
    FileSpec, Graph,
    file::{
        draft::Draft,
        formats::{Parsed, flaw_with_hint, recognize::unread, setting},
        unused::suggests_a_value,
        wanted::Wanted,
    },
    parts::Parts,
};

/// The doubts that come first are those that explain why a row does not fit.
pub(super) fn check(reading: &Reading, spec: &FileSpec, wanted: &Wanted) -> Parsed<()> {
    let is_bare = reading.header.is_none();
    if reading.sample.len() < 2 {
        return Ok(());
    }
    nodes_before_edges(reading)?;
    if is_bare && spec.header.is_none() {
        row_of_counts(reading)?;
        unknown_header(reading)?;
    }
    if is_bare {
        broken_matrix(reading)?;
    }
    reading.check_sample()?;
    let heading = reading.header.as_ref().and_then(|header| header.headings.get(reading.ends[1] + 1));
    let next_is_a_value = heading.is_some_and(|heading| suggests_a_value(heading))
        || wanted.columns.iter().any(|&(column, _)| column == reading.ends[1] + 1);
    if next_is_a_value { Ok(()) } else { other_columns(reading) }
}

fn ends_setting([from, to]: [usize; 2]) -> String {
    setting("ends", format!("[{}, {}]", from + 1, to + 1))
}

/// Rows such as `id x y` or `id name`, one for each node, and then edges between just those ids.
fn nodes_before_edges(reading: &Reading) -> Parsed<()> {
    let rows = || reading.edges().map(|row| (row, row.cells(reading.separator)));
    // A row of counts may come first.
    for above in 0..2 {
        let (mut ids, mut last) = (HashSet::default(), None);
        let mut declares = |(_, cells): &(Row, Cells)| {
            let [id, next, more @ ..] = &cells[..] else { return false };
            let number =
                whole_number(id).filter(|&number| last.map_or(number <= 1, |last| number == last + 1));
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
            let line = reading.body.line_of(first);
            return flaw_with_hint(
                reading.sample[above].0.at,
                format!("these rows seem to list {nodes} nodes, and the edges to start on line {line}"),
                format!("set {} to read the edges alone", setting("skip", line - 1)),
            );
        }
    }
    Ok(())
}

/// A first row such as `4 5`, for four nodes and five edges.
fn row_of_counts(reading: &Reading) -> Parsed<()> {
    let ((row, cells), below) = (&reading.sample[0], &reading.sample[1..]);
    let numbers: Option<Vec<u64>> = cells.iter().map(|cell| whole_number(cell)).collect();
    let (nodes, edges) = match numbers.as_deref() {
        Some(&[nodes, again, edges]) if nodes == again => (nodes, edges),
        Some(&[nodes, edges, ..]) => (nodes, edges),
        _ => return Ok(()),
    };
    let rows = || reading.edges().count() as u64 - 1;
    let is_ragged = below.iter().any(|(_, cells)| cells.len() != below[0].1.len());
    let lists = |node: u64, neighbour: u64| {
        let row = (node as usize).checked_sub(1).and_then(|index| below.get(index));
        row.is_some_and(|(_, cells)| cells.iter().any(|cell| whole_number(cell) == Some(neighbour)))
    };
    let is_mutual = |(node, (_, cells)): (u64, &(Row, Cells))| {
        cells
            .first()
            .and_then(|cell| whole_number(cell))
            .is_some_and(|other| other != node && lists(other, node))
    };
    let all_whole = below.iter().flat_map(|(_, cells)| cells).all(|cell| kind(cell) == Kind::Whole);
    let cells_below = below.iter().map(|(_, cells)| cells.len() as u64).sum::<u64>();
    if all_whole
        && (is_ragged || (cells_below == 2 * edges && (1..).zip(below).all(is_mutual)))
        && rows() == nodes
    {
        return unread("a METIS file, or something like it");
    }
    let ids: HashSet<&str> = reading.column(0).skip(1).chain(reading.column(1).skip(1)).collect();
    let holds_ids =
        ids.len() as u64 <= nodes && ids.iter().all(|id| whole_number(id).is_none_or(|id| id <= nodes));
    let is_narrowest = below.len() > 1 && below.iter().all(|(_, other)| other.len() > cells.len());
    if is_narrowest || (holds_ids && (rows() == edges || (edges > 2 && rows() == 2 * edges))) {
        let skip = setting("skip", reading.body.line_of(*row));
        let hint = format!("if so, set {skip}; if it is an edge, set {}", setting("header", false));
        return flaw_with_hint(row.at, "this row may count the nodes and edges", hint);
    }
    Ok(())
}

/// Rows of numbers that are very long, or have zeros down the diagonal.
fn broken_matrix(reading: &Reading) -> Parsed<()> {
    const WIDEST_EDGE: usize = 12;
    let rows = || reading.sample.iter().map(|(_, cells)| cells);
    let width = rows().map(Vec::len).max().unwrap_or(0);
    let is_zero =
        |(index, cells): (usize, &Cells)| cells.get(index).is_none_or(|cell| whole_number(cell) == Some(0));
    let could_be_ids = width < 4 || reading.sample.len() < 3;
    let has_diagonal = (!could_be_ids || kinds(reading, 1)[Kind::Fraction as usize])
        && rows().enumerate().take(width).all(is_zero);
    let is_wide = rows().all(|cells| cells.len() > WIDEST_EDGE);
    if (has_diagonal || is_wide) && rows().flatten().all(|cell| kind(cell) != Kind::Word) {
        let message = format!(
            "this looks like a matrix, but it has {} rows of up to {width} cells",
            reading.edges().count()
        );
        let hint = format!("a matrix is square; if each row is an edge, set {}", ends_setting(reading.ends));
        return flaw_with_hint(reading.sample[0].0.at, message, hint);
    }
    Ok(())
}

/// Whether the first column numbers the rows, and the next two make the better edges.
/// A path or a ring with weights numbers its rows too, but in its second column as well.
pub(super) fn has_row_numbers(reading: &Reading) -> bool {
    let counts = |column| {
        let numbers = reading.column(column).map(whole_number);
        // The last edge of a ring goes back to the start.
        let steps =
            numbers.clone().zip(numbers.skip(1)).take(reading.sample.len().saturating_sub(1 + column).max(1));
        steps
            .into_iter()
            .all(|(above, below)| above.is_some() && above.and_then(|n| n.checked_add(1)) == below)
    };
    let are_ids = !reading.column(2).any(|id| id.is_empty() || kind(id) == Kind::Fraction);
    let next_are_edges = || reading.overlap([1, 2]) > 0.0 && !has_loops(reading, [1, 2]);
    let next_are_better = || match kinds(reading, 0) == kinds(reading, 1) {
        true => has_loops(reading, [0, 1]) || (!counts(1) && next_are_edges()),
        false => next_are_edges() || is_constant(reading, 1) || is_constant(reading, 2),
    };
    let starts_low = reading.column(0).next().and_then(whole_number).is_some_and(|first| first <= 1);
    reading.sample.len() > 1
        && starts_low
        && counts(0)
        && kinds(reading, 1) == kinds(reading, 2)
        && are_ids
        && next_are_better()
}

fn is_constant(reading: &Reading, column: usize) -> bool {
    reading.column(column).all(|id| Some(id) == reading.column(column).next())
}

fn has_loops(reading: &Reading, [from, to]: [usize; 2]) -> bool {
    reading.column(from).zip(reading.column(to)).any(|(from, to)| from == to)
}

/// Whether a column has whole numbers, fractions and words.
fn kinds(reading: &Reading, column: usize) -> [bool; 3] {
    [Kind::Whole, Kind::Fraction, Kind::Word]
        .map(|wanted| reading.column(column).any(|cell| kind(cell) == wanted))
}

/// The two ends of edges are drawn from one set of ids. Another pair of columns may fit that far better.
fn other_columns(reading: &Reading) -> Parsed<()> {
    let [from, to] = reading.ends;
    let (overlap, are_alike) = (reading.overlap(reading.ends), kinds(reading, from) == kinds(reading, to));
    if are_alike && is_constant(reading, from) && reading.is_unique(to) && !has_loops(reading, reading.ends) {
        // A star, whose columns rightly have nothing in common.
        return Ok(());
    }
    // As in `a uses b`, where the middle column is a relation.
    let is_relation = is_constant(reading, to) && kinds(reading, to)[Kind::Word as usize];
    let is_rival = |&other: &[usize; 2]| {
        let theirs = reading.overlap(other);
        let is_better = (theirs >= 0.5 && theirs > 2.0 * overlap)
            || (theirs > 0.0 && overlap == 0.0 && (!are_alike || is_relation));
        is_better && !has_loops(reading, other) && !reading.column(other[1]).any(str::is_empty)
    };
    let numbered = (from == 0 && has_row_numbers(reading)).then_some([1, 2]);
    let further = (overlap == 0.0).then_some([to + 1, to + 2]);
    let Some(rival) =
        numbered.or_else(|| [[to, to + 1], [from, to + 1]].into_iter().chain(further).find(is_rival))
    else {
        return Ok(());
    };
    // Other columns would make a wrong graph of a list of neighbours too.
    let mut widths = Widths::default();
    reading
        .sample
        .iter()
        .filter(|_| reading.header.is_none())
        .try_for_each(|(row, cells)| widths.check(*row, cells))?;
    let [ours, theirs] = [reading.ends, rival].map(|[from, to]| format!("{} and {}", from + 1, to + 1));
    flaw_with_hint(
        reading.sample[0].0.at,
        format!("the ends of the edges may be in columns {theirs}, or in columns {ours}"),
        format!("say which, with {} or {}", ends_setting(rival), ends_setting(reading.ends)),
    )
}

/// A first row of words that no other row has: a header, or an edge apart from the rest.
fn unknown_header(reading: &Reading) -> Parsed<()> {
    let (row, cells) = &reading.sample[0];
    let is_word = |cell: &str| cell.len() > 2 && !cell.contains(|c: char| c.is_numeric());
    if reading.sample.len() > 2
        && cells.len() > 1
        && cells.iter().all(|cell| is_word(cell))
        && reading.check_sample().is_ok()
        && !ends_recur(*row, reading.separator, reading.ends, reading.edges())
    {
        let hint = format!(
            "if so, set {}; if it is an edge, set {}",
            setting("header", true),
            setting("header", false)
        );
        return flaw_with_hint(row.at, "this row may be a header, since no other row has its ends", hint);
    }
    Ok(())
}

/// The wrong two columns, or those of a table of nodes or of samples, have few ids in common and join into no network.
pub(super) fn check_joined(reading: &Reading, draft: &Draft) -> Parsed<()> {
    let [from, to] = reading.ends;
    let (overlap, are_alike) = (reading.overlap(reading.ends), kinds(reading, from) == kinds(reading, to));
    let is_plain =
        are_alike && reading.header.is_none() && reading.sample.iter().all(|(_, cells)| cells.len() == 2);
    let (nodes, edges) = (draft.ids.count, &draft.edges.ends);
    // A large file with more rows than ids is no table of nodes, and is not worth a second search.
    let is_dense = edges.len() > nodes.max(100_000) as usize;
    if is_dense || (is_plain && !kinds(reading, to)[Kind::Fraction as usize]) || overlap > 0.25 {
        return Ok(());
    }
    let members = Parts::of(&Graph::from_edges(nodes, edges.iter().copied())).members;
    let (parts, largest) = (members.len(), members[0].len());
    if parts > 1 && (2 * largest <= nodes as usize || (overlap == 0.0 && !are_alike)) {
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
