//! Bounds that a campaign must keep.

mod evidence;
mod verdict;

pub(crate) use evidence::Evidence;
use faultgap_metrics::{Kind, Metric, Taken};
use faultgap_settings::{Problem, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use verdict::{Gap, Verdict};

use crate::{Manifest, quantity::name_over};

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

    /// The one number that stands for a cell. Times have long tails and get censored, so theirs is the median.
    pub fn usual(metric: &Metric) -> Self {
        if metric.kind == Kind::Time { Self::Median } else { Self::Mean }
    }
}

/// The rows that an expectation bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Over {
    /// Those of `trials.csv`.
    #[default]
    Trials,
    /// Those of `episodes.csv`: one for each strike of a fault.
    Episodes,
}

impl Over {
    /// `trial` or `episode`.
    pub fn noun(self) -> &'static str {
        ["trial", "episode"][self as usize]
    }
}

/// An entry of the scenario's `expect`, with its `where` resolved to cells.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Expectation {
    pub metric: String,
    #[serde(default)]
    pub over: Over,
    pub stat: Stat,
    pub at_most: Option<f64>,
    pub at_least: Option<f64>,
    pub equals: Option<f64>,
    pub cells: Vec<usize>,
}

impl Expectation {
    /// Refuses an expectation that could not be judged, or never hold.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        manifest.column(self.over, &self.metric).within("metric")?;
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

    /// Such as `median moves at most 5`.
    pub fn claim(&self, manifest: &Manifest) -> String {
        let bounds = [("at least", self.at_least), ("at most", self.at_most), ("equals", self.equals)];
        let bounds: Vec<String> =
            bounds.iter().filter_map(|(words, bound)| Some(format!("{words} {}", (*bound)?))).collect();
        let at_the_end =
            manifest.column(self.over, &self.metric).is_ok_and(|metric| metric.taken == Taken::End);
        let (when, comma) = if at_the_end { (" at the end", ",") } else { ("", "") };
        let bound = format!("{} {}{when}", self.metric, bounds.join(" and "));
        match (self.stat, self.over) {
            (Stat::All, over) => format!("{bound}{comma} in every {}", over.noun()),
            (stat, Over::Trials) => format!("{} {bound}", stat.name()),
            (stat, Over::Episodes) => format!("{} {bound}{comma} over episodes", stat.name()),
        }
    }

    /// The name of what it bounds, among a cell's statistics.
    pub(crate) fn quantity(&self) -> String {
        name_over(self.over, &self.metric)
    }
}
