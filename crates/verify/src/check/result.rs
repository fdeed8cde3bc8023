//! What a check says of one cell. These are the keys of `faultgap check --json`.

use std::path::PathBuf;

use faultgap_check::Adversary;
use faultgap_metrics::Conclusion;
use faultgap_settings::{Mapping, Value};
use serde::Serialize;

use super::findings::Findings;
use crate::{Coverage, Standalone};

/// What was proved or refuted in one cell.
#[derive(Clone, Serialize)]
pub struct CheckResult {
    /// Its value on each axis of a sweep.
    #[serde(skip_serializing_if = "Mapping::is_empty")]
    pub cell: Mapping,
    pub protocol: Value,
    /// A process has none.
    pub daemon: Option<Adversary>,
    /// The protocol stabilizes in all that the check `covers`, and every expectation holds.
    pub passed: bool,
    pub conclusion: Conclusion,
    /// Why it has not passed.
    pub cause: Option<String>,
    pub covers: Coverage,
    /// What the findings are restricted to, where the scenario's trials range over more.
    pub proved_only_for: Vec<String>,
    #[serde(flatten)]
    pub findings: Findings,
    /// When all trees or graphs are checked, the findings for each number of nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_size: Vec<Findings>,
    /// How the protocol's invariants, step properties and recurring steps stand, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub properties: Option<Conclusion>,
    pub expectations: Vec<Claim>,
    pub counterexample: Option<Counterexample>,
    pub notes: Vec<String>,
}

/// An expectation of the scenario, judged on the worst case.
#[derive(Clone, Serialize)]
pub struct Claim {
    pub claim: String,
    pub conclusion: Conclusion,
    pub holds: bool,
    /// Why it does not hold.
    pub cause: Option<String>,
    /// `None` if there is no bound, or if only a ceiling is known.
    pub worst: Option<u64>,
}

/// A run that goes wrong, in words and as a scenario.
#[derive(Clone, Serialize)]
pub struct Counterexample {
    pub reason: String,
    /// Where the scenario has been written.
    pub file: Option<PathBuf>,
    pub trace: Vec<String>,
    /// Why `run` may not follow the trace.
    #[serde(skip)]
    pub(crate) note: Option<String>,
    #[serde(skip)]
    pub scenario: Standalone,
}
