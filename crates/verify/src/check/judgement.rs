//! Whether a claim holds, is broken or is not shown, on the networks that have been checked so far.

use faultgap_campaign::Plan;
use faultgap_metrics::Conclusion;
use faultgap_results::Expectation;

use super::result::{Claim, Counterexample};

#[derive(Clone)]
pub struct Judgement {
    pub conclusion: Conclusion,
    pub cause: Option<String>,
    /// The worst value, if it is known exactly.
    pub worst: Option<u64>,
    pub counterexample: Option<Counterexample>,
}

impl Judgement {
    pub fn holds(worst: Option<u64>) -> Self {
        Self { conclusion: Conclusion::Holds, cause: None, worst, counterexample: None }
    }

    pub fn not_shown(cause: impl Into<String>) -> Self {
        Self { conclusion: Conclusion::NotShown, cause: Some(cause.into()), ..Self::holds(None) }
    }

    pub fn broken(worst: Option<u64>, found: Counterexample) -> Self {
        Self {
            conclusion: Conclusion::Broken,
            cause: Some(found.reason.clone()),
            worst,
            counterexample: Some(found),
        }
    }

    /// Where a claim is broken, a worst value that has no bound is the most severe.
    pub fn severity(conclusion: Conclusion, worst: Option<u64>) -> impl Ord {
        (conclusion, conclusion == Conclusion::Broken && worst.is_none(), worst)
    }

    /// Keeps the more severe of the two.
    pub fn add(&mut self, other: Self) {
        if Self::severity(other.conclusion, other.worst) > Self::severity(self.conclusion, self.worst) {
            *self = other;
        }
    }

    pub fn claim(&self, plan: &Plan, expectation: &Expectation) -> Claim {
        let Self { conclusion, worst, .. } = *self;
        Claim {
            claim: expectation.claim(&plan.manifest),
            conclusion,
            holds: conclusion.holds(),
            cause: self.cause.clone(),
            worst,
        }
    }
}
