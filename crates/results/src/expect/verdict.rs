use faultgap_metrics::Conclusion;
use serde::Serialize;

use super::Stat;
use crate::{Estimate, Over};

/// How one expectation fared in one cell.
#[derive(Clone, Debug, Serialize)]
pub struct ExpectationVerdict {
    /// Its place in the scenario's `expect`. The precision that `trials` asks for comes after them all.
    pub expectation: usize,
    pub claim: String,
    pub metric: String,
    pub over: Over,
    pub stat: Stat,
    pub cell: usize,
    pub passed: bool,
    pub status: Conclusion,
    /// Why it is not shown, if it is not.
    pub cause: Option<EvidenceGap>,
    /// The statistic, if it is known. For `all`, the value that is furthest out of bounds, or else nearest to them.
    pub observed: Option<f64>,
    /// Censoring makes `observed` only a lower bound.
    pub observed_at_least: bool,
    /// The statistic with its interval, for a claim with a confidence and for a precision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interval: Option<Estimate>,
    /// The trials or episodes that were judged.
    pub judged: u64,
    /// Those of them that are known to be out of bounds.
    pub violations: u64,
    /// Those that a statistic leaves out because they have no value.
    pub without_value: u64,
    /// The episodes that are left out because the horizon cut them short within the bound.
    pub cut_short: u64,
    /// A trial that shows the failure.
    pub trial: Option<u64>,
}

/// What is missing from the evidence for a claim that is not shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum EvidenceGap {
    /// No trial or episode has a value.
    NoValues,
    /// So many trials or episodes had not settled.
    Censored { count: u64 },
    /// So many ended without a value.
    WithoutValue { count: u64 },
    /// The interval is too wide: it lies across a bound, or falls short of the precision.
    TooFewTrials,
    /// These faults missed strikes, and are not optional.
    MissedStrikes { faults: Vec<String> },
}
