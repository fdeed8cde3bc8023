//! One metric in one cell, and what its change amounts to.

use faultgap_metrics::{Better, Conclusion, Metric};
use serde::{Serialize, Serializer};

use super::{
    paired::{PairedTest, holm},
    settings::MetricGate,
};
use crate::{CellSummary, Estimate, Stat, manifest::as_map};

/// One metric in one cell.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    #[serde(serialize_with = "as_map")]
    pub cell: Vec<(String, String)>,
    #[serde(serialize_with = "by_name")]
    pub metric: Metric,
    /// What `old` and `new` are.
    pub stat: Stat,
    /// Absent if censoring hides it, or there are no values.
    pub old: Option<Estimate>,
    pub new: Option<Estimate>,
    /// Where the better way is unknown, higher counts as worse here.
    pub worse_pairs: u64,
    pub better_pairs: u64,
    /// The evidence for a failure, or for the improvement if it is one, corrected for the number of tests.
    pub p_value: f64,
    pub judgement: Judgement,
    /// Of the old result and the new.
    #[serde(skip)]
    means: [Option<Estimate>; 2],
}

fn by_name<S: Serializer>(metric: &Metric, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(metric.name)
}

/// What a [`Change`] amounts to, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    Regressed,
    /// A clear change in a metric whose better way is unknown.
    Changed,
    /// The new result has no values for a metric that should be tested.
    Missing,
    /// The pairs differ, but are too few for the test ever to fail.
    TooFewTrials,
    /// The pairs differ, but censoring hides both values of every one.
    Censored,
    Improved,
    /// The trials differ, but by no more than chance or the tolerance allows.
    NoClearChange,
    Identical,
}

impl Judgement {
    /// What it says of the claim that nothing got worse.
    pub fn conclusion(self) -> Conclusion {
        match self {
            Self::Regressed | Self::Changed => Conclusion::Broken,
            Self::Missing | Self::TooFewTrials | Self::Censored => Conclusion::NotShown,
            Self::Improved | Self::NoClearChange | Self::Identical => Conclusion::Holds,
        }
    }
}

/// A test in which some pairs differ, before the correction for the number of tests.
pub(super) struct Uncorrected {
    /// Its place among the changes.
    change: usize,
    /// What a clear failure is called.
    failure: Judgement,
    /// For a failure, and for an improvement.
    p_values: [f64; 2],
    least_p_value: f64,
}

impl Change {
    /// New over old, if both are known and that is a number. From 0 to 0 is no change.
    pub fn ratio(&self) -> Option<f64> {
        let (old, new) = (self.old?.value, self.new?.value);
        (old > 0.0 && new >= 0.0).then(|| new / old).or((new == old).then_some(1.0))
    }

    pub(super) fn untested(
        metric: Metric,
        gate: &MetricGate,
        before: &CellSummary,
        after: &CellSummary,
    ) -> Self {
        let stat = gate.stat.unwrap_or(Stat::usual(&metric));
        let estimate = |cell: &CellSummary| cell.stats(&metric)?.get(stat);
        Self {
            cell: after.values.clone(),
            metric,
            stat,
            old: estimate(before),
            new: estimate(after),
            worse_pairs: 0,
            better_pairs: 0,
            p_value: 1.0,
            judgement: Judgement::Missing,
            means: [before, after].map(|cell| cell.stats(&metric)?.get(Stat::Mean)),
        }
    }

    /// Takes in a finished test. `place` is this change's among all. Gives nothing if the test has nothing to tell.
    pub(super) fn record(
        &mut self,
        place: usize,
        gate: &MetricGate,
        test: PairedTest,
    ) -> Option<Uncorrected> {
        let (counts, least_p_value) = (test.counts, test.least_p_value());
        (self.worse_pairs, self.better_pairs) = (counts.worse, counts.better);
        self.judgement = match (counts.compared, counts.worse + counts.better) {
            (0, _) => Judgement::Missing,
            (_, 1..) => Judgement::NoClearChange,
            (_, 0) if !counts.hidden_differ => Judgement::Identical,
            (all, 0) if all == counts.hidden => Judgement::Censored,
            (_, 0) => Judgement::NoClearChange,
        };
        // Whether a test has anything to tell does not depend on which result is the old one, so leaving out those
        // that do not keeps the chance of a false alarm below alpha.
        if self.judgement != Judgement::NoClearChange {
            return None;
        }
        let mut p_values = test.p_values();
        let is_any_shift = gate.stat.is_none() && gate.tolerance.0 == 0.0;
        // Whether a statistic is worse, and whether it is better, by more than the tolerance.
        let moved = |old: Option<Estimate>, new: Option<Estimate>| {
            let (old, new) = (old?.value, new?.value);
            let (worsening, allowed) = (gate.sign(&self.metric) * (new - old), gate.tolerance.0 * old.abs());
            Some([worsening > allowed, -worsening > allowed])
        };
        let (shown, mean) = (moved(self.old, self.new), moved(self.means[0], self.means[1]));
        for side in [0, 1] {
            // The statistic that the user asked about must itself have moved. Without one, not all may say otherwise.
            let is_contradicted = match is_any_shift {
                true => [shown, mean].iter().all(|moved| moved.is_some_and(|moved| moved[1 - side])),
                false => shown.is_some_and(|moved| !moved[side]),
            };
            p_values[side] = if is_contradicted { 1.0 } else { p_values[side] };
        }
        // Where most pairs go one way and the mean goes the other, the mean is what tells of the change.
        let most_pairs = usize::from(counts.better > counts.worse);
        let pairs_tell = most_pairs == 0 && p_values[0] < 1.0;
        if is_any_shift && !pairs_tell && mean.is_some_and(|moved| moved[1 - most_pairs]) {
            (self.stat, [self.old, self.new]) = (Stat::Mean, self.means);
        }
        Some(match gate.better(&self.metric) {
            // Either way fails, so the test is two-sided.
            Better::Unknown => Uncorrected {
                change: place,
                failure: Judgement::Changed,
                p_values: [2.0 * p_values[0].min(p_values[1]), 1.0],
                least_p_value: 2.0 * least_p_value,
            },
            _ => Uncorrected { change: place, failure: Judgement::Regressed, p_values, least_p_value },
        })
    }
}

/// Turns the p-values of the tests into judgements of their changes.
pub(super) fn judge(changes: &mut [Change], tests: &[Uncorrected], alpha: f64) {
    let [failures, improvements] =
        [0, 1].map(|side| holm(&tests.iter().map(|test| test.p_values[side]).collect::<Vec<_>>()));
    for ((test, failure), improvement) in tests.iter().zip(failures).zip(improvements) {
        let change = &mut changes[test.change];
        (change.judgement, change.p_value) = if failure <= alpha {
            (test.failure, failure)
        } else if improvement <= alpha {
            (Judgement::Improved, improvement)
        } else if test.least_p_value * tests.len() as f64 > alpha {
            (Judgement::TooFewTrials, failure)
        } else {
            (Judgement::NoClearChange, failure)
        };
    }
}
