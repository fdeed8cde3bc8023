//! Estimates with 95% confidence intervals, from values that are seen once and not kept.

mod confidence;
mod estimate;
mod histogram;
mod line;
mod moments;
mod quantile;

pub use confidence::Confidence;
pub(crate) use confidence::share;
pub use estimate::Estimate;
pub(crate) use histogram::{Bracket, Histogram};
pub(crate) use line::fit_line;
pub use moments::HigherMoments;
pub(crate) use moments::{Moments, PairedMoments};
pub use quantile::{Level, QuantileRanks};
