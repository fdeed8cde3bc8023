//! Estimates with 95% confidence intervals, from values that are seen once and not kept.

mod interval;
mod moments;
mod tally;

pub(crate) use interval::QuantileRanks;
pub use interval::{Estimate, share};
pub use moments::{Moments, PairedMoments};
pub(crate) use tally::{Bracket, Tally};
