//! What a check says of one cell. These are the keys of `faultgap check --json`.

use std::path::PathBuf;

use faultgap_check::{Adversary, Answer, Census, Estimate};
use faultgap_metrics::Conclusion;
use faultgap_settings::{Mapping, Value};
use faultgap_topology::NodeName;
use serde::{Serialize, Serializer};

use crate::{Coverage, Standalone};

/// What was proved or refuted in one cell.
#[derive(Clone, Serialize)]
pub struct Verdict {
    /// Its value on each axis of a sweep.
    #[serde(skip_serializing_if = "Mapping::is_empty")]
    pub cell: Mapping,
    pub protocol: Value,
    pub daemon: Adversary,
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
    /// When all trees are checked, the findings for each number of nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub by_size: Vec<Findings>,
    pub expectations: Vec<Claim>,
    pub counterexample: Option<Counterexample>,
    pub notes: Vec<String>,
}

/// For one network, or the worst of several.
#[derive(Clone, Serialize)]
pub struct Findings {
    pub nodes: u32,
    pub networks: u32,
    #[serde(flatten)]
    pub stabilization: Option<Stabilization>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub containment: Option<Containment>,
}

/// What follows every start.
#[derive(Clone, Serialize)]
pub struct Stabilization {
    #[serde(flatten)]
    pub census: Census,
    pub worst_steps: Option<u64>,
    pub worst_moves: Option<u64>,
    pub max_expected_steps: Option<f64>,
    pub max_expected_steps_error: Option<f64>,
    pub mean_steps: Option<f64>,
    pub mean_steps_error: Option<f64>,
    pub starving: Option<Vec<NodeName>>,
    pub legitimate_connected: Option<bool>,
}

/// What follows every fault.
#[derive(Clone, Serialize)]
pub struct Containment {
    pub legitimate: u64,
    pub cases: u64,
    pub recovers: bool,
    /// By column. `None` is no bound.
    #[serde(flatten, serialize_with = "as_map")]
    pub worst: Vec<(&'static str, Option<u64>)>,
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

fn as_map<S: Serializer>(pairs: &[(&str, Option<u64>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

/// The larger of two values, where `None` is above all.
fn worse<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.zip(b).map(|(a, b)| if a < b { b } else { a })
}

impl Findings {
    pub(crate) fn new(answer: &Answer) -> Self {
        let graph = answer.machine.graph();
        let (value, error) = (|of: Estimate| of.value, |of: Estimate| of.error);
        let stabilization = answer.stabilization.as_ref().map(|found| Stabilization {
            census: found.census,
            worst_steps: found.worst_steps.value,
            worst_moves: found.worst_moves.value,
            max_expected_steps: found.max_expected_steps.map(value),
            max_expected_steps_error: found.max_expected_steps.map(error),
            mean_steps: found.mean_steps.map(value),
            mean_steps_error: found.mean_steps.map(error),
            starving: found
                .tokens
                .as_ref()
                .map(|tokens| tokens.starving.iter().map(|&node| graph.name(node)).collect()),
            legitimate_connected: found.tokens.as_ref().and_then(|tokens| tokens.connected),
        });
        let containment = answer.containment.as_ref().map(|found| Containment {
            legitimate: found.legitimate,
            cases: found.cases,
            recovers: found.flaw.is_none(),
            worst: found.worst.iter().map(|(column, worst)| (column.name, worst.value)).collect(),
        });
        Self { nodes: graph.node_count(), networks: 1, stabilization, containment }
    }

    /// Its verdicts, worst values and mean alone.
    pub(crate) fn uncounted(mut self) -> Self {
        self.stabilization.iter_mut().for_each(|found| found.census = found.census.uncounted());
        self.containment.iter_mut().for_each(|found| (found.legitimate, found.cases) = (0, 0));
        Self { networks: 0, ..self }
    }

    /// The mean steps, and their error.
    pub(crate) fn mean(&self) -> Option<(f64, f64)> {
        self.stabilization.as_ref().and_then(|found| found.mean_steps.zip(found.mean_steps_error))
    }

    pub(crate) fn with_mean(mut self, mean: Option<(f64, f64)>) -> Self {
        self.stabilization
            .iter_mut()
            .for_each(|found| (found.mean_steps, found.mean_steps_error) = mean.unzip());
        self
    }

    /// Adds the verdicts and worst values of `draws`, and takes their mean. A trial has each with the same chance.
    pub(crate) fn over(self, draws: Vec<Self>) -> Self {
        let count = draws.len() as f64;
        let add = |(value, error), draw: &Self| draw.mean().map(|mean| (value + mean.0, error + mean.1));
        let mean =
            draws.iter().try_fold((0.0, 0.0), add).map(|(value, error)| (value / count, error / count));
        draws.into_iter().map(Self::uncounted).fold(self, Self::merge).with_mean(mean)
    }

    /// Counts are summed, and everything else is the worse of the two.
    pub(crate) fn merge(self, other: Self) -> Self {
        let stabilization = self.stabilization.zip(other.stabilization).map(|(a, b)| {
            let census = a.census.merge(b.census);
            let expected =
                |a: Option<f64>, b: Option<f64>| worse(a, b).or(a).or(b).filter(|_| census.converges);
            Stabilization {
                census,
                worst_steps: worse(a.worst_steps, b.worst_steps),
                worst_moves: worse(a.worst_moves, b.worst_moves),
                max_expected_steps: expected(a.max_expected_steps, b.max_expected_steps),
                max_expected_steps_error: expected(a.max_expected_steps_error, b.max_expected_steps_error),
                mean_steps: worse(a.mean_steps, b.mean_steps),
                mean_steps_error: worse(a.mean_steps_error, b.mean_steps_error),
                starving: [a.starving, b.starving].into_iter().flatten().max_by_key(Vec::len),
                legitimate_connected: a.legitimate_connected.into_iter().chain(b.legitimate_connected).min(),
            }
        });
        let containment = self.containment.zip(other.containment).map(|(a, b)| Containment {
            legitimate: a.legitimate + b.legitimate,
            cases: a.cases + b.cases,
            recovers: a.recovers && b.recovers,
            worst: a.worst.iter().zip(b.worst).map(|(&(column, a), (_, b))| (column, worse(a, b))).collect(),
        });
        Self {
            nodes: self.nodes.max(other.nodes),
            networks: self.networks + other.networks,
            stabilization,
            containment,
        }
    }
}
