//! Finds the header of an edge list, if it has one.

use std::borrow::Cow;

use faultgap_settings::parse_number;

use super::rows::{Row, Separator, rows};

/// How many rows may stand above a header that names its columns in the usual way.
const TITLE_ROWS: usize = 8;

/// The usual headings of an edge's two ends, without `node` and `id`.
const ENDS: [[&str; 2]; 9] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["src", "target"],
    ["from", "to"],
    ["origin", "destination"],
];

pub(super) struct Header<'a> {
    pub row: Row<'a>,
    pub headings: Vec<Cow<'a, str>>,
    /// The columns of the two ends.
    pub ends: [usize; 2],
    /// Absent if the header is in a comment, which need not be spaced like the rows.
    pub separator: Option<Separator>,
}

pub(super) fn find(text: &str) -> Option<Header<'_>> {
    let uncommented = rows(text).filter(|row| row.comment().is_none());
    fn cells(row: Row<'_>) -> Vec<Cow<'_, str>> {
        cells_of(row, row.separator())
    }
    let may_be_title = |&row: &Row| numbers_among_ends(&cells(row)) < 2;
    let named = |row| named_ends(&cells(row)).map(|ends| (row, ends));
    let shown = uncommented.clone().take(TITLE_ROWS + 1).take_while(may_be_title).find_map(named);
    let shown = shown.filter(|&(row, _)| !ends_are_nodes_above(text, row));
    if let Some((row, ends)) = shown.or_else(|| unusual(uncommented).map(|row| (row, [0, 1]))) {
        return Some(Header { row, headings: cells(row), ends, separator: Some(row.separator()) });
    }
    let (row, ends) =
        rows(text).map_while(Row::comment).filter_map(named).filter(|(_, ends)| *ends == [0, 1]).last()?;
    Some(Header { row, headings: cells(row), ends, separator: None })
}

fn named_ends(headings: &[Cow<str>]) -> Option<[usize; 2]> {
    let plain = |heading: &Cow<str>| {
        heading
            .to_lowercase()
            .replace(|c: char| !c.is_alphanumeric(), "")
            .replace("node", "")
            .replace("id", "")
    };
    let headings: Vec<String> = headings.iter().map(plain).collect();
    let column = |name: &str| headings.iter().position(|heading| heading == name);
    ENDS.iter().find_map(|[from, to]| Some([column(from)?, column(to)?]))
}

/// Nodes may well be called `source` and `target`: then an earlier row has one of them as an end.
fn ends_are_nodes_above(text: &str, row: Row) -> bool {
    let above = rows(&text[..row.at]).filter(|row| row.comment().is_none());
    ends_recur(row, above)
}

/// A first row is also a header if its ends are in no other row, and it has words where the second has numbers.
fn unusual<'a>(mut rows: impl Iterator<Item = Row<'a>> + Clone) -> Option<Row<'a>> {
    let first = rows.next()?;
    let [above, below] = [first, rows.clone().next()?].map(|row| cells_of(row, first.separator()));
    let is_word = |cell: &str| cell.starts_with(char::is_alphabetic);
    let words_over_numbers =
        above.iter().zip(&below).any(|(a, b)| is_word(a) && b.starts_with(char::is_numeric));
    let numbered = |index: usize, endings: [char; 3]| {
        let heading = above[index].to_lowercase();
        heading
            .strip_suffix(endings)
            .is_some_and(|stem| ["node", "id", "vertex"].contains(&stem.trim_end_matches([' ', '_'])))
    };
    let likely = above.len() >= 2
        && numbers_among_ends(&above) == 0
        && (words_over_numbers || (numbered(0, ['1', 'a', 'u']) && numbered(1, ['2', 'b', 'v'])));
    (likely && !ends_recur(first, rows)).then_some(first)
}

fn ends_recur<'a>(row: Row, others: impl Iterator<Item = Row<'a>>) -> bool {
    let separator = row.separator();
    let mut ends = cells_of(row, separator);
    ends.truncate(2);
    ends.retain(|end| !end.is_empty());
    let mut suspects =
        others.filter(|other| other.text != row.text && ends.iter().any(|end| other.text.contains(&**end)));
    suspects.any(|other| {
        let cells = cells_of(other, separator);
        cells.len() >= 2 && cells[..2].iter().any(|cell| ends.contains(cell))
    })
}

fn numbers_among_ends(cells: &[Cow<str>]) -> usize {
    cells.iter().take(2).filter_map(|cell| parse_number(cell)).count()
}

/// A malformed row gives the cells before the flaw, which is reported when the edges are read.
fn cells_of(row: Row<'_>, separator: Separator) -> Vec<Cow<'_, str>> {
    let mut cells = Vec::new();
    row.split(separator, &mut cells).ok();
    cells
}
