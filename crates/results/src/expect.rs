//! Bounds that a campaign must keep.

use faultgap_settings::{Problem, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CellSummary, Manifest};

/// What is taken from a cell's trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Stat {
    /// Every trial by itself.
    #[default]
    All,
    Min,
    Max,
    Mean,
    Median,
    P95,
    P99,
}

impl Stat {
    /// As a scenario writes it.
    pub fn name(self) -> &'static str {
        ["all", "min", "max", "mean", "median", "p95", "p99"][self as usize]
    }
}

/// An entry of the scenario's `expect`, with its `where` resolved to cells.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Expectation {
    pub metric: String,
    pub stat: Stat,
    pub at_most: Option<f64>,
    pub at_least: Option<f64>,
    pub equals: Option<f64>,
    pub cells: Vec<usize>,
}

/// How one expectation fared in one cell.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// Its place in the scenario's `expect`.
    pub expectation: usize,
    pub claim: String,
    pub metric: String,
    pub cell: usize,
    pub passed: bool,
    pub status: Status,
    /// The statistic. For `all`, the value that is furthest out of bounds, or else nearest to them.
    pub observed: Option<f64>,
    /// For `all`, the number of trials that are out of bounds.
    pub violations: Option<u64>,
    /// A trial that shows the failure.
    pub trial: Option<u64>,
}

/// Why a [`Verdict`] passed or failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Holds,
    Broken,
    /// The metric is empty in every trial of the cell or, for `all`, in any.
    NoData,
    /// Censoring leaves the statistic unknown.
    Censored,
}

/// The trials of one cell that are known to be out of bounds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Breaches {
    trials: u64,
    /// The greatest value above the bounds, and the first trial that had it.
    highest: Option<(f64, u64)>,
}

impl Breaches {
    /// A value that censoring hides is a lower bound, so it can only be too high.
    #[inline]
    pub fn note(&mut self, bounds: &Expectation, value: f64, is_hidden: bool, trial: u64) {
        let too_high = value > bounds.most();
        self.trials += u64::from(too_high || (!is_hidden && value < bounds.least()));
        if too_high && self.highest.is_none_or(|(highest, _)| value > highest) {
            self.highest = Some((value, trial));
        }
    }
}

impl Expectation {
    /// Refuses an expectation that could not be judged, or never hold.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        manifest.check_metric(&self.metric).within("metric")?;
        if self.at_most.or(self.at_least).or(self.equals).is_none() {
            Err(Problem::new("there is no bound").hint("add `at_most`, `at_least` or `equals`"))
        } else if self.least() > self.most() {
            Err(Problem::new("no value is within all of these bounds"))
        } else if self.cells.is_empty() {
            Err(Problem::at("where", "picks no cell"))
        } else {
            Ok(())
        }
    }

    /// The lowest value that is within bounds.
    pub fn least(&self) -> f64 {
        self.at_least.into_iter().chain(self.equals).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The highest value that is within bounds.
    pub fn most(&self) -> f64 {
        self.at_most.into_iter().chain(self.equals).fold(f64::INFINITY, f64::min)
    }

    fn admits(&self, value: f64) -> bool {
        self.least() <= value && value <= self.most()
    }

    /// Such as `median moves at most 5`.
    pub fn claim(&self) -> String {
        let bounds = [("at least", self.at_least), ("at most", self.at_most), ("equals", self.equals)];
        let bounds: Vec<String> =
            bounds.iter().filter_map(|(words, bound)| Some(format!("{words} {}", (*bound)?))).collect();
        match self.stat {
            Stat::All => format!("{} {} in every trial", self.metric, bounds.join(" and ")),
            stat => format!("{} {} {}", stat.name(), self.metric, bounds.join(" and ")),
        }
    }

    pub(crate) fn judge(&self, index: usize, cell: &CellSummary, breaches: Breaches) -> Verdict {
        let violations = breaches.trials;
        let verdict = |status, observed, trial: Option<u64>| Verdict {
            expectation: index,
            claim: self.claim(),
            metric: self.metric.clone(),
            cell: cell.cell,
            passed: status == Status::Holds,
            status,
            observed,
            violations: (self.stat == Stat::All).then_some(violations),
            trial: trial.filter(|_| status != Status::Holds),
        };
        let Some(stats) = cell.metrics.get(&self.metric) else { return verdict(Status::NoData, None, None) };
        if self.stat == Stat::All && violations == 0 && stats.count < cell.trials {
            return verdict(Status::NoData, None, None);
        }
        let too_low = stats.lowest.is_some_and(|(value, _)| value < self.least());
        let highest = breaches.highest.filter(|_| self.stat == Stat::All).or(stats.highest);
        let extreme = if too_low || self.most().is_infinite() { stats.lowest } else { highest };
        let trial = extreme.map(|(_, trial)| trial);
        let observed = match self.stat {
            Stat::All => extreme.map(|(value, _)| value).filter(|_| violations > 0 || stats.censored == 0),
            stat => stats.get(stat).map(|estimate| estimate.value),
        };
        // Ranking censored trials last overstates a count that they had not reached yet.
        let overstated = stats.least_censored.is_some_and(|reached| reached < self.least());
        match observed {
            Some(value) if !self.admits(value) => verdict(Status::Broken, observed, trial),
            Some(_) if !overstated => verdict(Status::Holds, observed, None),
            _ => verdict(Status::Censored, None, stats.first_hidden),
        }
    }
}
