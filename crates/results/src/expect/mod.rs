//! Bounds that a campaign must keep.

mod check;
mod claim;
mod evidence;
mod precision;
mod range;
mod stat;
mod verdict;

pub use evidence::Evidence;
use faultgap_settings::Formula;
use serde::{Deserialize, Serialize};

pub use precision::{Margin, Precision};
pub use range::StatRange;
pub use stat::Stat;
pub use verdict::{EvidenceGap, ExpectationVerdict};

use crate::Over;

/// An entry of the scenario's `expect`, with its `where` resolved to cells.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Expectation {
    pub metric: String,
    #[serde(default)]
    pub over: Over,
    pub stat: Stat,
    /// A share is of the values above this, or below that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<f64>,
    /// With this, the bounds are on the statistic's whole interval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    pub at_most: Option<f64>,
    pub at_least: Option<f64>,
    pub equals: Option<f64>,
    /// The bounds that are formulas in a network's sizes. The numbers above are then their values on the first network.
    #[serde(default, skip_serializing_if = "Formulas::is_empty")]
    pub formulas: Formulas,
    pub cells: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Formulas {
    pub at_most: Option<Formula>,
    pub at_least: Option<Formula>,
    pub equals: Option<Formula>,
}

impl Formulas {
    pub fn is_empty(&self) -> bool {
        self.at_most.is_none() && self.at_least.is_none() && self.equals.is_none()
    }
}

impl Expectation {
    /// What it asks of a single trial: to be within its bounds, or not to count towards its share.
    pub fn of_each_trial(&self) -> Self {
        let each = Self { stat: Stat::All, above: None, below: None, confidence: None, ..self.clone() };
        match self.stat {
            Stat::Share => Self { at_most: self.above, at_least: self.below, equals: None, ..each },
            _ => each,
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

    /// The same with numbers for bounds, on a network with these sizes. `None` if a formula has no value there.
    pub fn on(&self, size: impl Fn(&str) -> Option<f64>) -> Option<Self> {
        let bound = |number, formula: &Option<Formula>| {
            formula.as_ref().map_or(Some(number), |formula| formula.value(&size).map(Some))
        };
        let Formulas { at_most, at_least, equals } = &self.formulas;
        Some(Self {
            metric: self.metric.clone(),
            at_most: bound(self.at_most, at_most)?,
            at_least: bound(self.at_least, at_least)?,
            equals: bound(self.equals, equals)?,
            formulas: Formulas::default(),
            cells: Vec::new(),
            ..*self
        })
    }

    /// The name of what it bounds, among a cell's statistics.
    pub(crate) fn quantity(&self) -> String {
        self.over.qualify(&self.metric)
    }
}
