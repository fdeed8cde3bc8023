//! Answers to a stated precision. Knows nothing of any one protocol, or of drawing.
//!
//! [`run`] gives each cell of a campaign enough trials, [`estimate`] finds the chance of an event however rare, and
//! [`threshold`] finds where expectations stop holding. Every choice of what to run next follows from finished
//! batches of trials, so no answer depends on the number of workers.

mod precision;
mod rare;
mod threshold;
mod workers;

pub use precision::{more_counts, run, top_up};
pub use rare::{Question, TrialPath, estimate};
pub use threshold::{Range, threshold};
pub use workers::Effort;

/// Fails unless about 95% of these intervals, or more, hold `truth`.
#[cfg(test)]
#[track_caller]
fn assert_covers(what: &str, truth: f64, intervals: impl IntoIterator<Item = (f64, f64)>) {
    let holds: Vec<bool> = intervals.into_iter().map(|(low, high)| (low..=high).contains(&truth)).collect();
    let (count, share) =
        (holds.len() as f64, holds.iter().filter(|holds| **holds).count() as f64 / holds.len() as f64);
    println!("{what}: {:.1}% of {count}", 100.0 * share);
    assert!(
        share >= 0.95 - 3.0 * (0.95 * 0.05 / count).sqrt(),
        "{what}: only {share} of {count} hold {truth}"
    );
}

/// How many seeds a test of coverage tries: `usual`, or `many` under `just exact`.
#[cfg(test)]
fn seeds(usual: u64, many: u64) -> std::ops::Range<u64> {
    0..if std::env::var_os("FAULTGAP_EXACT").is_some() { many } else { usual }
}
