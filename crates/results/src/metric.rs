//! What a column's name says about its values.

use crate::Stat;

/// The columns that answer "how far" and "how long", and so get distributions and paired contrasts.
pub(crate) const HEADLINE_METRICS: [&str; 7] = [
    "contamination_number",
    "stabilization_time_ms",
    "completion_time_ms",
    "moves",
    "availability",
    "sent",
    "delivered",
];

/// Whether more of this is better.
pub fn is_success(metric: &str) -> bool {
    matches!(
        metric,
        "settled" | "restored" | "availability" | "correct" | "finished" | "uses" | "fewest_uses"
    )
}

/// What censoring does to a column, and what range its values have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MetricKind {
    /// Milliseconds. Unknown in a censored trial.
    Time,
    /// Grows as a trial goes on, so a censored trial gives only a lower bound.
    Count,
    /// Describes the trial as it stood at its end, censored or not.
    Fact,
    /// A fact that is 0 or 1.
    Flag,
    /// A fact from 0 to 1.
    Share,
}

impl MetricKind {
    /// A column of an unknown name is a count.
    pub fn of(metric: &str) -> Self {
        match metric {
            "settled" | "restored" => Self::Flag,
            "correct" | "finished" | "no_winner" | "two_winners" | "wrong_winner" | "deceived"
            | "undecided" => Self::Flag,
            "winner" | "result" | "members" | "ones" => Self::Fact,
            "availability" => Self::Share,
            "nodes" | "edges" | "leaders" | "faults_applied" | "in_flight" => Self::Fact,
            _ if metric.ends_with("_ms") => Self::Time,
            _ => Self::Count,
        }
    }

    /// The one number that stands for a cell. Times have long tails and get censored, so theirs is the median.
    pub fn usual_stat(self) -> Stat {
        if self == Self::Time { Stat::Median } else { Stat::Mean }
    }

    /// A stored value as statistics see it: infinite where censoring hides it, which ranks it above all others.
    pub(crate) fn ranked(self, value: f64, censored: bool) -> f64 {
        let hidden = censored && (matches!(self, Self::Time | Self::Count) || value.is_nan());
        if hidden { f64::INFINITY } else { value }
    }

    /// [`Self::ranked`] for the two sides of a pair. A time that only one side has never came in the other.
    pub(crate) fn ranked_pair(self, pair: [(f64, bool); 2]) -> [f64; 2] {
        let one_has_it = self == Self::Time && pair.iter().any(|(value, _)| !value.is_nan());
        pair.map(|(value, censored)| self.ranked(value, censored || (one_has_it && value.is_nan())))
    }
}
