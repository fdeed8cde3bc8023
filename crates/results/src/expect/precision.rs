//! A precision that each cell's trials must reach.

use serde::{Deserialize, Serialize};

use super::Expectation;
use crate::Estimate;

/// The scenario's `trials`, where that is no number.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Precision {
    /// The statistic, with no bounds.
    pub of: Expectation,
    pub within: Margin,
}

/// How far an interval may reach to either side of its value.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Margin {
    /// This share of the value.
    Share(f64),
    Ms(f64),
}

impl Margin {
    /// How many times too far `estimate` reaches. No share of 0 is a margin.
    pub fn excess(self, estimate: Estimate) -> f64 {
        let allowed = match self {
            Self::Share(share) => share * estimate.value.abs(),
            Self::Ms(ms) => ms,
        };
        match estimate.interval() {
            Some((low, high)) if allowed > 0.0 => (high - estimate.value).max(estimate.value - low) / allowed,
            _ => f64::INFINITY,
        }
    }
}

impl Precision {
    /// How many times too far `estimate` reaches. Ranks can show that a quantile is exactly 0, as nothing can of a mean.
    pub fn excess(&self, estimate: Estimate) -> f64 {
        let is_exact =
            self.of.stat.level().is_some() && estimate.interval().is_some_and(|(low, high)| low == high);
        if is_exact { 0.0 } else { self.within.excess(estimate) }
    }
}
