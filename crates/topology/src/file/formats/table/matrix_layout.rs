//! Whether a table is a square matrix, and where its labels are.

use foldhash::HashSet;

use super::{
    cells::{Cells, Kind, kind, starts_as_number, whole_number},
    header::{TITLE_ROWS, named_ends},
    rows::{Row, Rows, SEPARATORS},
};
use crate::{Separator, file::meaning::is_missing};

/// How many rows show what a table is.
const SAMPLE_ROWS: usize = 12;

pub(super) struct Layout<'a> {
    pub separator: Separator,
    /// The row above the entries, and its labels without the corner.
    pub header: Option<(Row<'a>, Cells<'a>)>,
    /// Whether each row starts with a label.
    pub labelled: bool,
    pub body: Rows<'a>,
}

/// `is_known` says that the user calls the table a matrix, so that it need not look like one.
pub(super) fn find(rows: Rows<'_>, given: Option<Separator>, is_known: bool) -> Option<Layout<'_>> {
    let rows = rows.uncommented();
    let separators =
        || SEPARATORS.into_iter().filter(move |&separator| given.is_none_or(|given| given == separator));
    let search = |is_known| {
        separators().find_map(|separator| {
            let opening: Vec<(Row, Cells)> =
                rows.take(TITLE_ROWS + SAMPLE_ROWS).map(|row| (row, row.cells(separator))).collect();
            let is_title = |cells: &Cells| {
                named_ends(cells).is_none()
                    && (cells.len() < 2
                        || !cells[1..].iter().any(|cell| kind(cell) != Kind::Word)
                        || !mostly_entries(cells))
            };
            let titles = opening.iter().take(TITLE_ROWS).take_while(|(_, cells)| is_title(cells)).count();
            // Counting stops once there are too many rows for a square.
            let widest = opening.iter().map(|(_, cells)| cells.len()).max()?;
            let total = rows.take(widest + TITLE_ROWS + 2).count();
            (0..=titles.min(opening.len() - 1)).find_map(|top| {
                let table = Table {
                    separator,
                    rows: &opening[top..],
                    height: total - top,
                    from: rows.from(opening[top].0),
                };
                table.by_labels().or_else(|| table.by_shape(is_known))
            })
        })
    };
    search(false).or_else(|| is_known.then(|| search(true))?)
}

fn mostly_entries(cells: &[std::borrow::Cow<str>]) -> bool {
    2 * cells.iter().filter(|cell| starts_as_number(cell) || is_missing(cell)).count() > cells.len()
}

/// The first rows of a table, below any titles.
struct Table<'t, 'a> {
    separator: Separator,
    rows: &'t [(Row<'a>, Cells<'a>)],
    height: usize,
    from: Rows<'a>,
}

impl<'a> Table<'_, 'a> {
    /// Words head the columns, and the same words start the rows. Whether it is square is for the reader to say.
    fn by_labels(&self) -> Option<Layout<'a>> {
        let ((_, top), below) = self.rows.split_first()?;
        let labels: HashSet<&str> =
            top.iter().filter(|label| kind(label) == Kind::Word).map(|label| &**label).collect();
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
    fn by_shape(&self, is_known: bool) -> Option<Layout<'a>> {
        [(false, false), (false, true), (true, true), (true, false)].into_iter().find_map(
            |(headed, labelled)| {
                let (top, body) = (&self.rows[0].1, &self.rows[usize::from(headed)..]);
                let (size, labels) = (self.height - usize::from(headed), usize::from(labelled));
                let entries: Vec<_> =
                    body.iter().map(|(_, cells)| cells.get(labels..).unwrap_or_default()).collect();
                let is_square = entries.iter().map(|row| row.len()).max() == Some(size)
                    && mostly_entries(&entries.concat());
                let is_word = |cell: Option<&std::borrow::Cow<str>>| {
                    cell.is_some_and(|cell| !starts_as_number(cell) || is_address(cell))
                };
                let counts = || top.iter().map(|cell| whole_number(cell)).eq((0..size as u64).map(Some));
                let has_labels = match (headed, labelled) {
                    (false, false) => {
                        !entries[0].iter().any(|cell| !starts_as_number(cell) && !is_missing(cell))
                            || entries[0].len() > 3 && !top[0].is_empty()
                    }
                    (false, true) => body.iter().all(|(_, cells)| is_word(cells.first())),
                    (true, true) => top.len() == size || (top.len() == size + 1 && is_word(top.first())),
                    (true, false) => top.len() == size && (is_word(top.first()) || counts()),
                };
                let looks_like_one = || size > 2 && named_ends(top).is_none() && has_diagonal(&entries, size);
                (is_square && has_labels && (is_known || looks_like_one()))
                    .then(|| self.layout(headed.then(|| top.len() - size), labelled))
            },
        )
    }

    /// `corner` is how many cells of the header come before its labels, if there is a header.
    fn layout(&self, corner: Option<usize>, labelled: bool) -> Layout<'a> {
        let (row, top) = &self.rows[0];
        let header = corner.map(|corner| (*row, top[corner..].to_vec()));
        let body = if header.is_some() { self.from.below(*row) } else { self.from };
        Layout { separator: self.separator, header, labelled, body }
    }
}

/// Such as `10.0.0.1` or `10.0.0.1:80`, which starts like a number.
fn is_address(cell: &str) -> bool {
    cell.matches(['.', ':']).count() > 1
}

/// The diagonal is zero or blank, or is the least entry of each row. Three edges with weights may be that by chance,
/// so a matrix so small must also be symmetric.
fn has_diagonal(entries: &[&[std::borrow::Cow<str>]], size: usize) -> bool {
    let value = |row: usize, column: usize| {
        let number = entries[row].get(column)?.trim_end_matches(char::is_alphabetic).trim().replace(',', ".");
        number.parse::<f64>().ok().filter(|&number| number > 0.0)
    };
    let rows = || 0..entries.len();
    let is_least = |row| {
        (0..size).all(|column| {
            column == row || value(row, column).is_none_or(|other| value(row, row) < Some(other))
        })
    };
    let is_symmetric = || rows().all(|row| rows().all(|column| value(row, column) == value(column, row)));
    rows().all(|row| value(row, row).is_none()) || (rows().all(is_least) && (size > 3 || is_symmetric()))
}
