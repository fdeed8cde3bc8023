//! Signs that a table whose rows all have two ends is still something other than a list of edges.
//!
//! A doubt only ever refuses a file. The user's `ends` settles them all.

mod columns;
mod rows;

pub(super) use self::columns::{check_joined, has_row_numbers};
use super::reading::Reading;
use crate::{
    FileSpec,
    file::formats::{Parsed, setting},
};

/// The doubts that come first are those that explain why a row does not fit.
/// `values` are the columns that are known to hold values of links, and so no ends.
pub(super) fn check(reading: &Reading, spec: &FileSpec, values: &[usize]) -> Parsed<()> {
    if reading.sample.len() < 2 {
        return Ok(());
    }
    rows::nodes_before_edges(reading)?;
    if reading.header.is_none() {
        rows::metis(reading)?;
        if spec.header.is_none() {
            rows::counts(reading)?;
            rows::unknown_header(reading)?;
        }
        rows::broken_matrix(reading)?;
    }
    reading.check_sample()?;
    if values.contains(&(reading.ends[1] + 1)) { Ok(()) } else { columns::likelier_ends(reading) }
}

fn ends_setting([from, to]: [usize; 2]) -> String {
    setting("ends", format!("[{}, {}]", from + 1, to + 1))
}
