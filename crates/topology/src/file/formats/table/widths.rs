//! Tells an edge list with a value missing here and there from a list of neighbours.

use super::{
    cells::{Cells, kind},
    rows::Row,
};
use crate::file::{
    error::{Parsed, refuse_with_hint, setting},
    wording::counted,
};

/// Rows that differ in length and have more than two ids list neighbours, or hold ids with blanks in them.
#[derive(Default)]
pub(super) struct Widths {
    first: usize,
    /// Where the first row of another length is, and that length.
    other: Option<(usize, usize)>,
    any_third_id: bool,
}

impl Widths {
    #[inline]
    pub fn check(&mut self, row: Row, cells: &Cells) -> Parsed<()> {
        if self.first == 0 {
            self.first = cells.len();
        } else if cells.len() != self.first {
            self.other.get_or_insert((row.at, cells.len()));
        }
        self.any_third_id = self.any_third_id || (cells.len() > 2 && kind(&cells[2]) == kind(&cells[1]));
        let Some((at, width)) = self.other.filter(|_| self.any_third_id) else { return Ok(()) };
        refuse_with_hint(
            at,
            format!("this row has {}, but the first has {}", counted(width, "cell"), self.first),
            format!(
                "an edge list has the same columns in each row, and quotes around ids with blanks; \
                 if each row is a node and all its neighbours, set {}",
                setting("format", "adjacency-list")
            ),
        )
    }
}
