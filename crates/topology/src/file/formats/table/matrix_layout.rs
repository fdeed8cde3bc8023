//! Whether a table is a square matrix, and where its labels are.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{
    cells::{CellKind, Cells, kind, starts_as_number, whole_number},
    header::named_ends,
    rows::{Row, Rows, TITLE_ROWS},
};
use crate::{Separator, file::meaning::is_missing};

/// How many rows show what a table is.
const SAMPLE_ROWS: usize = 12;

pub(super) struct MatrixLayout<'a> {
    pub separator: Separator,
    /// The row above the entries, and its labels without the corner.
    pub header: Option<(Row<'a>, Cells<'a>)>,
    /// What stands before those labels, such as `RTT (ms)`.
    pub corner: Cow<'a, str>,
    /// Whether each row starts with a label.
    pub labelled: bool,
    pub body: Rows<'a>,
}

/// `is_known` says that the user calls the table a matrix, so that it need not look like one.
pub(super) fn find(rows: Rows<'_>, given: Option<Separator>, is_known: bool) -> Option<MatrixLayout<'_>> {
    let search = |is_known| {
        rows.separators(given).find_map(|separator| find_with(rows.uncommented(), separator, is_known))
    };
    search(false).or_else(|| is_known.then(|| search(true))?)
}

fn find_with(rows: Rows<'_>, separator: Separator, is_known: bool) -> Option<MatrixLayout<'_>> {
    let opening: Vec<(Row, Cells)> =
        rows.take(TITLE_ROWS + SAMPLE_ROWS).map(|row| (row, row.cells(separator))).collect();
    let is_title =
        |cells: &Cells| cells.len() < 2 || (named_ends(cells).is_none() && !mostly_entries(&cells[1..]));
    let titles = opening.iter().take(TITLE_ROWS).take_while(|(_, cells)| is_title(cells)).count();
    // Counting stops once there are too many rows for a square.
    let widest = opening.iter().map(|(_, cells)| cells.len()).max()?;
    let total = rows.take(widest + TITLE_ROWS + SAMPLE_ROWS).count();
    (0..=titles.min(opening.len() - 1)).find_map(|top| {
        let table = Candidate {
            separator,
            rows: &opening[top..],
            height: total - top,
            from: rows.from(opening[top].0),
        };
        table.by_labels().or_else(|| table.by_shape(is_known))
    })
}

/// The first rows of a table, below any titles.
struct Candidate<'t, 'a> {
    separator: Separator,
    rows: &'t [(Row<'a>, Cells<'a>)],
    height: usize,
    from: Rows<'a>,
}

impl<'a> Candidate<'_, 'a> {
    /// Words head the columns, and the same words start the rows. Whether it is square is for the reader to say.
    fn by_labels(&self) -> Option<MatrixLayout<'a>> {
        let ((_, top), below) = self.rows.split_first()?;
        let labels: HashSet<&str> =
            top.iter().filter(|label| kind(label) == CellKind::Word).map(|label| &**label).collect();
        let is_matrix_row = |cells: &Cells| {
            cells.split_first().is_some_and(|(label, entries)| {
                labels.contains(&**label) && (entries.is_empty() || mostly_entries(entries))
            })
        };
        let matching = below.iter().filter(|(_, cells)| is_matrix_row(cells)).count();
        let fits = labels.len() == top.len()
            && top.len() > 1
            && matching > 1
            && 2 * matching > below.len()
            && below.iter().any(|(_, cells)| cells.len() > 2 || (top.len() > 2 && cells.len() > 1));
        let has_corner = !below.iter().any(|(_, cells)| cells.first() == top.first());
        fits.then(|| self.layout(Some(usize::from(has_corner)), true))
    }

    /// As many rows as columns, with or without labels on either side, and a diagonal like that of distances.
    fn by_shape(&self, is_known: bool) -> Option<MatrixLayout<'a>> {
        [(true, true), (false, false), (false, true), (true, false)].into_iter().find_map(
            |(headed, labelled)| {
                let (top, body) = (&self.rows[0].1, &self.rows[usize::from(headed)..]);
                let (size, labels) = (self.height - usize::from(headed), usize::from(labelled));
                let entries: Vec<_> =
                    body.iter().map(|(_, cells)| cells.get(labels..).unwrap_or_default()).collect();
                let is_square = entries.iter().map(|row| row.len()).max() == Some(size)
                    && mostly_entries(entries.iter().copied().flatten());
                let row_labels = || body.iter().map(|(_, cells)| cells.first().map_or("", |label| label));
                // Numbers on one side only are labels if the rest is plainly a matrix, and not one that is cut short.
                let is_plain = || has_diagonal(&entries, size);
                let has_labels = || match (headed, labelled) {
                    (true, true) => self.has_both_labels(size),
                    (false, false) => mostly_entries(top),
                    (false, true) => row_labels().all(is_name) || (are_ids(row_labels()) && is_plain()),
                    (true, false) => {
                        let are_numbers = || are_ids(top.iter().map(|label| &**label)) && is_plain();
                        top.len() == size && (is_name(&top[0]) || counts(top) || are_numbers())
                    }
                };
                let looks_like_one = || size > 2 && named_ends(top).is_none() && is_plain();
                (size > 1 && is_square && has_labels() && (is_known || looks_like_one()))
                    .then(|| self.layout(headed.then(|| top.len() - size), labelled))
            },
        )
    }

    /// Whether the first row and column are labels. If they are numbers, a symmetric matrix with no labels and a blank
    /// diagonal looks just the same, but for the fact that labels count up or stand over a diagonal that is filled in.
    fn has_both_labels(&self, size: usize) -> bool {
        let (top, body) = (&self.rows[0].1, &self.rows[1..]);
        let Some(corner @ 0..=1) = top.len().checked_sub(size) else { return false };
        let labels = &top[corner..];
        let is_same = |((_, cells), label): (&(Row, Cells), &Cow<str>)| {
            whole_number(label).is_some()
                && cells.first().and_then(|own| whole_number(own)) == whole_number(label)
        };
        let (agree, are_names) = (body.iter().zip(labels).all(is_same), is_name(&labels[0]));
        let has_diagonal = body[0].1.get(1).is_some_and(|entry| !is_missing(entry));
        match corner {
            0 => are_names || agree,
            _ => {
                (is_name(&top[0]) || is_missing(&top[0]))
                    && (are_names || counts(labels) || (agree && has_diagonal))
            }
        }
    }

    /// `corner` is how many cells of the header come before its labels, if there is a header.
    fn layout(&self, corner: Option<usize>, labelled: bool) -> MatrixLayout<'a> {
        let (row, top) = &self.rows[0];
        let header = corner.map(|corner| (*row, top[corner..].to_vec()));
        let body = if header.is_some() { self.from.below(*row) } else { self.from };
        let corner = if corner == Some(1) { top[0].clone() } else { "".into() };
        MatrixLayout { separator: self.separator, header, corner, labelled, body }
    }
}

/// A word, or an address such as `10.0.0.1`.
fn is_name(cell: &str) -> bool {
    !is_missing(cell) && (!starts_as_number(cell) || cell.matches(['.', ':']).count() > 1)
}

/// Whether the labels are whole numbers that all differ.
fn are_ids<'c>(mut labels: impl Iterator<Item = &'c str>) -> bool {
    let mut met = HashSet::default();
    labels.all(|label| whole_number(label).is_some_and(|id| met.insert(id)))
}

/// Whether the labels count up from 0 or 1.
fn counts(labels: &[Cow<str>]) -> bool {
    (0..2).any(|first| labels.iter().zip(first..).all(|(label, number)| whole_number(label) == Some(number)))
}

fn mostly_entries<'c>(cells: impl IntoIterator<Item = &'c Cow<'c, str>>) -> bool {
    cells.into_iter().map(|cell| if is_name(cell) { -1 } else { 1 }).sum::<i64>() > 0
}

/// The diagonal is zero or blank, or is the least entry of each row, or the matrix is symmetric about it.
/// Three edges with weights may be one of the last two by chance, so a matrix so small must be both.
fn has_diagonal(entries: &[&[Cow<str>]], size: usize) -> bool {
    let value = |row: usize, column: usize| {
        let number = entries[row].get(column)?.trim_end_matches(char::is_alphabetic).trim().replace(',', ".");
        number.parse::<f64>().ok().filter(|&number| number > 0.0)
    };
    let rows = || 0..entries.len();
    let is_empty =
        |row: usize| value(row, row).is_none() && !entries[row].get(row).is_some_and(|cell| is_name(cell));
    let is_least = |row: usize| {
        let own = value(row, row).unwrap_or(0.0);
        let is_less = |column| column == row || value(row, column).is_none_or(|other| own < other);
        entries[row].len() > row && (own > 0.0 || is_empty(row)) && (0..size).all(is_less)
    };
    let is_symmetric = || {
        rows().all(|row| {
            entries[row].len() == size && rows().all(|column| value(row, column) == value(column, row))
        })
    };
    let signs = usize::from(rows().all(is_least)) + usize::from(is_symmetric());
    rows().all(is_empty) || signs >= if size > 3 { 1 } else { 2 }
}
