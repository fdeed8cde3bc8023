//! The CSV files of a result. Every record is one line that starts with its trial's id, and ids never fall, so a
//! file can be searched by bisection and cut after any trial.

mod encode;
mod read;

pub use encode::{Batch, Encoder};
pub(crate) use read::{Rows, Trials, offset_of};

use crate::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    Episodes,
    Outages,
    Trials,
}

impl Table {
    /// In the order of writing. A trial's own line comes last, so that it vouches for the others.
    pub const ALL: [Self; 3] = [Self::Episodes, Self::Outages, Self::Trials];

    pub fn of(manifest: &Manifest) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|table| *table != Self::Outages || manifest.window_ms.is_some())
    }

    pub fn file(self) -> &'static str {
        ["episodes.csv", "outages.csv", "trials.csv"][self as usize]
    }

    pub fn columns(self, manifest: &Manifest) -> Vec<&str> {
        let mut columns = vec!["trial", "replicate"];
        columns.extend(manifest.axes.iter().map(String::as_str));
        match self {
            Self::Outages => return vec!["trial", "from_ms", "to_ms"],
            Self::Episodes => {
                columns.extend(["episode", "fault", "victims"]);
                columns.extend(manifest.episode_metrics.iter().map(String::as_str));
            }
            Self::Trials => {
                for metric in &manifest.metrics {
                    columns.push(metric);
                    columns.extend((metric == "settled").then_some("outcome"));
                }
            }
        }
        columns
    }
}

/// Whether text needs an apostrophe in front, so that no spreadsheet takes it for a formula. Text that starts
/// with an apostrophe gets one too, so that a reader can always take one off.
fn needs_apostrophe(text: &str) -> bool {
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    let negative_number = text.starts_with('-') && text.parse().is_ok_and(f64::is_finite);
    text.starts_with('\'') || (start.starts_with(['=', '+', '-', '@']) && !negative_number)
}
