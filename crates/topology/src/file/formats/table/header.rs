//! Finds the header of an edge list, if it has one, and a row of units below it.

use super::{
    cells::{CellKind, Cells, kind, numbers_columns, starts_as_number},
    rows::{Row, Rows, SEPARATORS, TITLE_ROWS},
};
use crate::{
    FileSpec, Separator,
    file::error::{Parsed, refuse_with_hint},
};

/// The usual headings of an edge's two ends, without `node` and `id`.
const ENDS: [[&str; 2]; 11] = [
    ["source", "target"],
    ["source", "destination"],
    ["source", "dest"],
    ["src", "dst"],
    ["src", "dest"],
    ["src", "tgt"],
    ["src", "target"],
    ["from", "to"],
    ["origin", "destination"],
    ["sender", "receiver"],
    ["tail", "head"],
];

/// How two headings side by side end when they are a pair, as `u` and `v` or `router_a` and `router_b` are.
const PAIRS: [[char; 2]; 4] = [['1', '2'], ['a', 'b'], ['u', 'v'], ['i', 'j']];

#[derive(Clone)]
pub(super) struct Header<'a> {
    pub row: Row<'a>,
    pub headings: Cells<'a>,
    /// The columns of the two ends.
    pub ends: [usize; 2],
    /// Whether the headings leave no doubt of the ends.
    pub names_ends: bool,
    pub units: Option<Row<'a>>,
}

impl Header<'_> {
    /// Whether the ends' headings are a pair, and no others are.
    pub fn pairs_ends(&self) -> bool {
        let pairs = (0..self.headings.len()).filter(|&column| stem_of_pair(&self.headings, column).is_some());
        pairs.eq([self.ends[0]])
    }
}

/// `columns` are those of the ends, if the user gives them by number.
pub(super) fn find<'a>(
    rows: Rows<'a>,
    separator: Separator,
    spec: &FileSpec,
    columns: Option<[usize; 2]>,
) -> Option<Header<'a>> {
    let rows = rows.uncommented();
    let may_be_title = |(_, cells): &(Row, Cells)| {
        cells.iter().take(2).filter(|cell| kind(cell) != CellKind::Word).count() < 2
    };
    let opening = rows.take(TITLE_ROWS + 1).map(|row| (row, row.cells(separator)));
    let chosen = spec.ends.as_ref().filter(|_| columns.is_none());
    let named = opening.clone().take_while(may_be_title).find_map(|(row, headings)| {
        let ends = chosen
            .map_or_else(|| named_ends(&headings), |names| columns_of(&headings, [&names[0], &names[1]]))?;
        // Nodes may well be called `source` and `target`: then an earlier row has one of them as an end.
        let is_edge = ends_recur(row, separator, [0, 1], rows.take_while(|above| above.at < row.at));
        (!is_edge).then_some(Header { row, headings, ends, names_ends: true, units: None })
    });
    let mut header = named.or_else(|| {
        let (row, headings) =
            opening.clone().find(|(_, cells)| cells.len() > 1).filter(|_| chosen.is_none())?;
        let ends = columns.unwrap_or_else(|| likely_ends(&headings));
        let is_header =
            spec.header == Some(true) || is_unusual_header(row, &headings, ends, rows.below(row), separator);
        is_header.then_some(Header { row, headings, ends, names_ends: false, units: None })
    })?;
    header.ends = columns.unwrap_or(header.ends);
    header.units = units(rows.below(header.row), separator, header.ends);
    Some(header)
}

/// The headings in the last comment above the edges that starts with the usual names of the ends.
pub(super) fn in_comment(rows: Rows<'_>) -> Option<(Row<'_>, Cells<'_>)> {
    let dialects =
        rows.map_while(Row::comment).flat_map(|row| SEPARATORS.map(|separator| (row, row.cells(separator))));
    let starts_with_ends = |headings: &Cells| {
        named_ends(headings) == Some([0, 1]) || headings.starts_with(&["u".into(), "v".into()])
    };
    dialects
        .filter(|(_, headings)| starts_with_ends(headings))
        .min_by_key(|(row, _)| std::cmp::Reverse(row.at))
}

pub(super) fn check_width(row: Row, cells: usize, headings: usize) -> Parsed<()> {
    if cells <= headings {
        return Ok(());
    }
    let hint = "give each column a heading, write decimals with a point, and quote cells that have a separator in them";
    refuse_with_hint(row.at, format!("this row has {cells} cells, but the header has {headings}"), hint)
}

fn plain(heading: &str) -> String {
    let letters = heading.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    ["node", "vertex", "id"].iter().fold(letters, |heading, word| heading.replace(word, ""))
}

pub(super) fn named_ends(headings: &Cells) -> Option<[usize; 2]> {
    let headings: Cells = headings.iter().map(|heading| plain(heading).into()).collect();
    ENDS.iter().find_map(|&names| columns_of(&headings, names))
}

fn columns_of(headings: &Cells, [from, to]: [&str; 2]) -> Option<[usize; 2]> {
    let column = |name: &str| headings.iter().position(|heading| heading.eq_ignore_ascii_case(name));
    Some([column(from)?, column(to)?])
}

/// What the headings at `column` and after it have in common, if they are a pair.
fn stem_of_pair(headings: &Cells, column: usize) -> Option<String> {
    let first = headings.get(column).filter(|heading| kind(heading) == CellKind::Word)?;
    let (first, second) = (plain(first), plain(headings.get(column + 1)?));
    let stem =
        |&[a, b]: &[char; 2]| first.strip_suffix(a).filter(|&stem| second.strip_suffix(b) == Some(stem));
    PAIRS.iter().find_map(stem).map(str::to_owned)
}

/// The first two columns, but for one of row numbers, which R and pandas leave without a heading.
fn likely_ends(headings: &Cells) -> [usize; 2] {
    let is_pair =
        |&column: &usize| stem_of_pair(headings, column).is_some_and(|stem| column < 2 || stem.is_empty());
    let first = match has_blank_corner(headings) {
        true => 1,
        false => (0..headings.len()).find(is_pair).unwrap_or(0),
    };
    [first, first + 1]
}

fn has_blank_corner(headings: &Cells) -> bool {
    matches!(&headings[..], [corner, next, ..] if corner.is_empty() && !next.is_empty())
}

/// A first row is a header if its ends are in no other row, and it has words above numbers or reads like `node1,node2`,
/// or like `0,1` above words. So no edge of a connected graph is ever taken for one.
fn is_unusual_header(
    row: Row,
    headings: &Cells,
    ends: [usize; 2],
    below: Rows,
    separator: Separator,
) -> bool {
    let words_over_numbers = below.take(2).any(|row| {
        let mut pairs = headings.iter().zip(row.cells(separator));
        pairs.any(|(above, below)| above.starts_with(char::is_alphabetic) && starts_as_number(&below))
    });
    let are_words =
        ends.iter().all(|&end| headings.get(end).is_some_and(|heading| kind(heading) == CellKind::Word));
    let reads_like_one = || {
        let first = &headings[ends[0]];
        first == "V1" || (first != "a" && stem_of_pair(headings, ends[0]).is_some_and(|stem| stem.is_empty()))
    };
    let likely = are_words && below.take(1).count() == 1 && (words_over_numbers || reads_like_one());
    let heads_row_numbers =
        has_blank_corner(headings) && below.take(1).any(|row| !row.first_cell(separator).is_empty());
    let numbers_over_words = numbers_columns(headings, separator)
        && below.take(1).any(|row| matches!(&row.cells(separator)[..], [from, to, ..] if kind(from) == CellKind::Word && kind(to) == CellKind::Word));
    heads_row_numbers || ((likely || numbers_over_words) && !ends_recur(row, separator, ends, below))
}

/// The first of `rows` gives units if it has no number, its ends are in no other row, and either they are the same
/// or it has text above a number.
fn units(mut rows: Rows<'_>, separator: Separator, ends: [usize; 2]) -> Option<Row<'_>> {
    let first = rows.next()?;
    let [above, below] = [first, { rows }.next()?].map(|row| row.cells(separator));
    let text_over_numbers = above.iter().zip(&below).any(|(a, b)| !a.is_empty() && starts_as_number(b));
    let likely = !above.iter().any(|cell| starts_as_number(cell))
        && (text_over_numbers || above.get(ends[0]) == above.get(ends[1]));
    (likely && !ends_recur(first, separator, ends, rows)).then_some(first)
}

pub(super) fn ends_recur<'a>(
    row: Row,
    separator: Separator,
    columns: [usize; 2],
    others: impl Iterator<Item = Row<'a>>,
) -> bool {
    let cells = row.cells(separator);
    let ends: Vec<&str> =
        columns.iter().filter_map(|&at| Some(&**cells.get(at)?)).filter(|end| !end.is_empty()).collect();
    let mut suspects =
        others.filter(|other| other.text != row.text && ends.iter().any(|end| other.text.contains(end)));
    suspects.any(|other| {
        let cells = other.cells(separator);
        columns.iter().all(|&at| at < cells.len()) && columns.iter().any(|&at| ends.contains(&&*cells[at]))
    })
}
