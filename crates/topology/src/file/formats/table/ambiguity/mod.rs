//! Signs that a table whose rows all have two ends is still something other than a list of edges.
//!
//! These checks can only refuse a file: they never change how it is read. With `ends`, the user turns off all of them
//! but the one for a numbered header.

mod columns;
mod rows;

pub(super) use self::{
    columns::{check_joined, has_row_numbers},
    rows::{numbered_columns, stray_first_edge},
};
use super::dialect::Dialect;
use crate::{
    FileSpec,
    file::error::{Parsed, setting},
};

/// The checks that come first are those that explain why a row does not fit.
/// `values` are the columns that are known to hold values of links, and so no ends.
pub(super) fn check(dialect: &Dialect, spec: &FileSpec, values: &[usize]) -> Parsed<()> {
    if dialect.sample.len() < 2 {
        return Ok(());
    }
    rows::nodes_before_edges(dialect)?;
    if dialect.header.is_none() {
        rows::metis(dialect)?;
        rows::neighbours(dialect)?;
        if spec.header.is_none() {
            rows::numbered_columns(dialect, spec)?;
            rows::counts(dialect)?;
            rows::unknown_header(dialect)?;
        }
        rows::broken_matrix(dialect)?;
        if spec.format.is_none() && values.is_empty() {
            rows::square(dialect)?;
        }
    }
    dialect.check_sample()?;
    columns::rival_columns(dialect, values)?;
    if values.contains(&(dialect.ends[1] + 1)) { Ok(()) } else { columns::likelier_ends(dialect) }
}

/// For a table that is probably no edge list, where to offer columns would be to offer a wrong graph.
const OR_ENDS: &str = "if each row is one edge, name the columns of its ends in `ends` (`--ends`)";

fn ends_setting([from, to]: [usize; 2]) -> String {
    setting("ends", format!("[{}, {}]", from + 1, to + 1))
}
