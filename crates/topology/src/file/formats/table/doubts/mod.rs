//! Signs that a table whose rows all have two ends is still something other than a list of edges.
//!
//! A doubt only ever refuses a file. The user's `ends` settles all but that of a numbered header.

mod columns;
mod rows;

pub(super) use self::{
    columns::{check_joined, has_row_numbers},
    rows::{numbered_columns, stray_first_edge},
};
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
        rows::neighbours(reading)?;
        if spec.header.is_none() {
            rows::numbered_columns(reading, spec)?;
            rows::counts(reading)?;
            rows::unknown_header(reading)?;
        }
        rows::broken_matrix(reading)?;
        if spec.format.is_none() && values.is_empty() {
            rows::square(reading)?;
        }
    }
    reading.check_sample()?;
    columns::rival_columns(reading, values)?;
    if values.contains(&(reading.ends[1] + 1)) { Ok(()) } else { columns::likelier_ends(reading) }
}

/// For a table that is probably no edge list, where to offer columns would be to offer a wrong graph.
const OR_ENDS: &str = "if each row is one edge, name the columns of its ends in `ends` (`--ends`)";

fn ends_setting([from, to]: [usize; 2]) -> String {
    setting("ends", format!("[{}, {}]", from + 1, to + 1))
}
