//! The CSV files of a result. Every record is one line that starts with its trial's id, and ids never fall, so a
//! file can be searched by bisection and cut after any trial.

mod append;
mod checkpoint;
mod encode;
mod read;

pub(crate) use append::{Appender, JOURNAL, journal};
pub(crate) use checkpoint::{Checkpoint, matching_checkpoints};
pub use encode::{Batch, Encoder, push_csv_text};
pub(crate) use read::Rows;

use faultgap_metrics::{FAULTS_MISSED, SETTLED};

use crate::Manifest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Table {
    Episodes,
    Outages,
    Misses,
    Trials,
}

impl Table {
    pub const ALL: [Self; 4] = [Self::Episodes, Self::Outages, Self::Misses, Self::Trials];

    pub fn of(manifest: &Manifest) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|table| table.is_in(manifest))
    }

    fn is_in(self, manifest: &Manifest) -> bool {
        match self {
            Self::Episodes | Self::Trials => true,
            Self::Outages => manifest.window_ms.is_some(),
            // Results that began as format 1 have neither the column nor the table.
            Self::Misses => manifest.standard_index(&FAULTS_MISSED).is_some(),
        }
    }

    pub fn file(self) -> &'static str {
        ["episodes.csv", "outages.csv", "misses.csv", "trials.csv"][self as usize]
    }

    pub fn columns(self, manifest: &Manifest) -> Vec<&str> {
        let mut columns = vec!["trial", "replicate"];
        columns.extend(manifest.axes.iter().map(String::as_str));
        match self {
            Self::Outages => return vec!["trial", "from_ms", "to_ms"],
            Self::Misses => return vec!["trial", "fault", "cause", "optional", "strikes"],
            Self::Episodes => {
                columns.extend(["episode", "fault", "victims"]);
                columns.extend(manifest.episode_metrics.iter().map(|metric| metric.name));
            }
            Self::Trials => {
                for metric in &manifest.metrics {
                    columns.push(metric.name);
                    columns.extend(metric.is(&SETTLED).then_some("outcome"));
                }
                columns.extend((!manifest.invariants.is_empty()).then_some("invariant"));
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
