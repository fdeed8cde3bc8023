//! The chance of an event from plain trials.
//!
//! The hits are binomial, and the interval is Clopper and Pearson's, which is exact. How narrow it is, as a share
//! of the chance, follows from the number of hits and not from an estimated spread. So to go on until it is narrow
//! is to wait for a number of hits that was as good as fixed, which favours no outcome.

use faultgap_results::{Confidence, Estimate};

use super::{
    event::Hit,
    source::{Caveats, Trajectory, TrialPath},
};
use crate::workers::Cost;

/// The values that are kept for a chart of the tail.
const MOST_VALUES: usize = 1 << 20;

/// What the trials that began afresh have shown. Those from which splitting starts are among them.
#[derive(Default)]
pub struct PlainTrials {
    pub cost: Cost,
    pub sure: u64,
    /// With those in which censoring hides it.
    pub possible: u64,
    pub example: Option<TrialPath>,
    pub values: Vec<f64>,
    pub caveats: Caveats,
}

impl PlainTrials {
    pub fn of<'a>(trials: impl IntoIterator<Item = &'a Trajectory>) -> Self {
        let mut plain = Self::default();
        for trial in trials {
            plain.cost += trial.cost;
            plain.sure += u64::from(trial.hit == Hit::Yes);
            plain.possible += u64::from(trial.hit != Hit::No);
            plain.example = plain.example.or_else(|| (trial.hit == Hit::Yes).then(|| trial.path.clone()));
            plain.values.push(trial.value);
            plain.caveats.add(trial.caveats);
        }
        plain
    }

    pub fn add(&mut self, later: Self) {
        self.cost += later.cost;
        (self.sure, self.possible) = (self.sure + later.sure, self.possible + later.possible);
        self.example = self.example.take().or(later.example);
        self.values.extend(later.values.into_iter().take(MOST_VALUES.saturating_sub(self.values.len())));
        self.caveats.add(later.caveats);
    }

    /// The chance that the event is sure, and that it is possible.
    pub fn chances(&self, confidence: Confidence) -> [Estimate; 2] {
        [self.sure, self.possible].map(|hits| confidence.share(hits, self.cost.trials))
    }
}
