//! Finds the header of an edge list, if it has one, and a row of units below it.

use std::borrow::Cow;

use faultgap_settings::{Problem, parse_number};

use super::rows::{Row, Separator, rows};
use crate::file::{
    excerpt,
    formats::{At, Parsed},
    values::{Meaning, Wanted},
};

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
    pub units: Option<Row<'a>>,
}

impl Header<'_> {
    /// The columns that hold a latency or a loss, in the units that stand below their headings.
    pub fn meanings(&self, wanted: &Wanted) -> Parsed<Vec<(usize, Meaning)>> {
        let units = self.units.map(|row| cells_of(row, self.row.separator())).unwrap_or_default();
        let in_its_unit = |(column, named): (usize, Meaning)| {
            let (heading, unit) =
                (excerpt(&self.headings[column]), units.get(column).map_or("", |unit| unit));
            let refusal = match named.in_unit(unit) {
                Some(given) if ["", given.unit()].contains(&named.unit()) => return Ok((column, given)),
                Some(given) => {
                    format!("`{heading}` is in {}, but this row says {}", named.unit(), given.unit())
                }
                None => format!("`{}` is not a unit for `{heading}`", excerpt(unit)),
            };
            let hint = "give one unit: ns, us, ms or s for a latency, and % or none for a loss";
            Err(Problem::new(refusal).hint(hint)).at(self.units.unwrap_or(self.row).at)
        };
        let named = self
            .headings
            .iter()
            .enumerate()
            .filter_map(|(column, heading)| Some((column, wanted.named(heading)?)));
        named.map(in_its_unit).collect()
    }

    /// Whether `row` is a title, or the header or its units, which come again in files that were joined.
    pub fn covers(&self, row: Row) -> bool {
        row.at <= self.row.at
            || row.text == self.row.text
            || self.units.is_some_and(|units| row.text == units.text)
    }
}

pub(super) fn find(text: &str) -> Option<Header<'_>> {
    let uncommented = rows(text).filter(|row| row.comment().is_none());
    fn cells(row: Row<'_>) -> Vec<Cow<'_, str>> {
        cells_of(row, row.separator())
    }
    let may_be_title = |&row: &Row| numbers_among_ends(&cells(row)) < 2;
    let named = |row| named_ends(&cells(row)).map(|ends| (row, ends));
    let shown = uncommented.clone().take(TITLE_ROWS + 1).take_while(may_be_title).find_map(named);
    // Nodes may well be called `source` and `target`: then an earlier row has one of them as an end.
    let shown = shown.filter(|&(row, _)| {
        !ends_recur(row, row.separator(), [0, 1], uncommented.clone().take_while(|above| above.at < row.at))
    });
    if let Some((row, ends)) = shown.or_else(|| unusual(uncommented.clone()).map(|row| (row, [0, 1]))) {
        let units = units(uncommented.filter(|below| below.at > row.at), row.separator(), ends);
        return Some(Header { row, headings: cells(row), ends, separator: Some(row.separator()), units });
    }
    let (row, ends) =
        rows(text).map_while(Row::comment).filter_map(named).filter(|(_, ends)| *ends == [0, 1]).last()?;
    Some(Header { row, headings: cells(row), ends, separator: None, units: None })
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

/// A first row is also a header if its ends are in no other row, and it has words where the next have numbers.
fn unusual<'a>(mut rows: impl Iterator<Item = Row<'a>> + Clone) -> Option<Row<'a>> {
    let first = rows.next()?;
    let above = cells_of(first, first.separator());
    let words_over_numbers = rows.clone().take(2).any(|row| {
        let mut pairs = above.iter().zip(cells_of(row, first.separator()));
        pairs.any(|(a, b)| a.starts_with(char::is_alphabetic) && b.starts_with(char::is_numeric))
    });
    let numbered = |index: usize, endings: [char; 3]| {
        let heading = above[index].to_lowercase();
        heading
            .strip_suffix(endings)
            .is_some_and(|stem| ["node", "id", "vertex"].contains(&stem.trim_end_matches([' ', '_'])))
    };
    let likely = above.len() >= 2
        && rows.clone().next().is_some()
        && numbers_among_ends(&above) == 0
        && (words_over_numbers || (numbered(0, ['1', 'a', 'u']) && numbered(1, ['2', 'b', 'v'])));
    (likely && !ends_recur(first, first.separator(), [0, 1], rows)).then_some(first)
}

/// The first of `rows` gives units if it has no number, its ends are in no other row, and either they are the same
/// or it has text above a number. So no edge of a connected graph is ever taken for units.
fn units<'a>(
    mut rows: impl Iterator<Item = Row<'a>> + Clone,
    separator: Separator,
    ends: [usize; 2],
) -> Option<Row<'a>> {
    let first = rows.next()?;
    let [above, below] = [first, rows.clone().next()?].map(|row| cells_of(row, separator));
    let is_number = |cell: &Cow<str>| cell.trim_start_matches(['-', '+', '.']).starts_with(char::is_numeric);
    let text_over_numbers = above.iter().zip(&below).any(|(a, b)| !a.is_empty() && is_number(b));
    let likely =
        !above.iter().any(is_number) && (text_over_numbers || above.get(ends[0]) == above.get(ends[1]));
    (likely && !ends_recur(first, separator, ends, rows)).then_some(first)
}

fn ends_recur<'a>(
    row: Row,
    separator: Separator,
    columns: [usize; 2],
    others: impl Iterator<Item = Row<'a>>,
) -> bool {
    let cells = cells_of(row, separator);
    let ends: Vec<&str> =
        columns.iter().filter_map(|&at| Some(&**cells.get(at)?)).filter(|end| !end.is_empty()).collect();
    let mut suspects =
        others.filter(|other| other.text != row.text && ends.iter().any(|end| other.text.contains(end)));
    suspects.any(|other| {
        let cells = cells_of(other, separator);
        columns.iter().all(|&at| at < cells.len()) && columns.iter().any(|&at| ends.contains(&&*cells[at]))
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
