//! Hands cells to the checker, and turns what it finds back into scenarios.

mod check;
mod claims;
mod search;
mod shrink;
mod standalone;
mod verdict;

use std::{num::NonZeroUsize, sync::Arc};

pub use check::CheckOptions;
pub use faultgap_check::Watch;
use faultgap_check::{Adversary, Faults, Machine, Unfinished};
use faultgap_kernel::{TrialResult, fault::At};
use faultgap_metrics as metrics;
use faultgap_results::Expectation;
use faultgap_rules::{ExecutionSettings, Model, Start, Window};
use faultgap_settings::{Mapping, Problem, Value, Within, decode, inline, read};
use faultgap_topology::Graph;
pub use search::{Found, Method};
pub use shrink::{Shrunk, Size};
pub use standalone::Standalone;
pub use verdict::{Counterexample, Findings, Verdict};

use crate::{Catalogue, Cell, Exit, Failure, Plan};

/// How a search or a shrinking may work.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub catalogue: &'a Catalogue,
    /// In moves and events. By default, about ten seconds' worth.
    pub budget: Option<u64>,
    /// Worker threads. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Hears of progress, and says whether to go on.
    pub watch: Watch<'a>,
}

impl Plan {
    fn check_limits(&self) -> faultgap_check::Limits {
        faultgap_check::Limits { states: self.limits.states, transitions: self.limits.transitions }
    }

    fn unfinished(&self, why: Unfinished) -> Failure {
        let limits = self.check_limits();
        match why {
            Unfinished::TooLarge(size) => {
                let message = format!("{size} configurations are past the limit of {}", limits.states);
                let hint =
                    "use fewer nodes, narrow `check.domain`, raise `limits.states`, or try `faultgap search`";
                self.explain(Problem::at("topology", message).hint(hint))
            }
            Unfinished::TooManyNodes(most) => {
                let message = format!("containment is checked on at most {most} nodes");
                self.explain(Problem::at("topology", message).hint("try `faultgap search`"))
            }
            Unfinished::RanOut(limit) => {
                let most = if limit == "states" { limits.states } else { limits.transitions };
                let message = format!("the check ran past the limit of {most} {limit}, so it shows nothing");
                let hint = format!("use fewer nodes, or raise `limits.{limit}`");
                Failure::could_not_finish(message).hint(hint)
            }
            Unfinished::Failed(reason) => Failure::could_not_finish(reason),
            Unfinished::Interrupted => Failure::new(Exit::Interrupted, "interrupted, with nothing to show"),
        }
    }

    /// Whether each trial draws identifiers that the rules can read. A script's are always drawn.
    fn draws_ids(&self, cell: &Cell) -> bool {
        let protocol = &cell.resolved["protocol"];
        let script =
            self.inputs.files.get(&inline(&protocol["path"])).filter(|_| protocol["kind"] == "script");
        let names_id =
            |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "id");
        protocol["ids"] == "random" || script.is_some_and(|bytes| names_id(&decode(bytes)))
    }

    fn expectations_of(&self, cell: usize) -> impl Iterator<Item = &Expectation> {
        self.manifest.expectations.iter().filter(move |expectation| expectation.cells.contains(&cell))
    }

    /// The cell's value on each axis.
    fn labels(&self, cell: usize) -> Mapping {
        let pairs = self.manifest.axes.iter().zip(&self.manifest.cells[cell]);
        pairs.map(|(axis, label)| (axis.as_str().into(), label.as_str().into())).collect()
    }
}

impl Cell {
    fn execution(&self) -> Option<ExecutionSettings> {
        read(self.resolved.get("execution")?).ok()
    }

    /// The kind of daemon that the cell names. `None` for a transport or a plain process.
    fn adversary(&self) -> Option<Adversary> {
        match self.execution()?.model() {
            Model::Transport => None,
            Model::Central => Some(Adversary::Central),
            Model::Distributed => Some(Adversary::Distributed),
            Model::Synchronous => Some(Adversary::Synchronous),
        }
    }

    /// The rules with a replicate's constants, at its `start`.
    fn window(&self, graph: Arc<Graph>, replicate: u64, start: &Start) -> Result<Box<dyn Window>, Problem> {
        let plain =
            || Problem::at("protocol", "a plain process has no rules to check").hint("use `faultgap run`");
        self.protocol.window(&self.stage(graph, replicate), start).ok_or_else(plain)
    }

    /// A transport stands for the central daemon.
    fn machine(&self, graph: Arc<Graph>, replicate: u64, start: &Start) -> Result<Machine, Problem> {
        let window = self.window(graph, replicate, start)?;
        let adversary = self.adversary().unwrap_or(Adversary::Central);
        let mut machine = Machine::new(window, adversary, self.protocol.describe().silent);
        machine.bound(&self.check.domain).within("check.domain").map(|()| machine)
    }

    pub(crate) fn check_domain(&self, graph: Arc<Graph>) -> Result<(), Problem> {
        match self.setup.execution {
            _ if self.check.domain.is_empty() => Ok(()),
            None => Err(Problem::unused("check", "a plain process has no rules to check")),
            Some(_) => self.machine(graph, 0, &Start::default()).map(drop),
        }
    }

    /// The choices of the cell's fault, if all that happens is one random corruption of a legitimate start.
    fn lone_corruption(&self) -> Option<Faults> {
        let ([fault], written) = (&self.trial.faults[..], &self.resolved["faults"][0]) else { return None };
        let is_once = fault.schedule.count == Some(1) && self.setup.start == Start::Legitimate;
        // Until a later strike, a protocol that never falls silent takes steps that count for nothing.
        let is_at_rest = fault.schedule.at == At::Settled || self.protocol.describe().silent;
        if !(is_once && is_at_rest && written["kind"] == "corrupt" && written["values"].is_null()) {
            return None;
        }
        let offset = &written["offset"];
        let either_way = read(offset).map(|most: i64| (-most, most));
        Some(Faults {
            victims: read(&written["nodes"]).ok()?,
            variables: read(&written["variables"]).unwrap_or_default(),
            offset: either_way.or_else(|_| read(offset).map(|[least, most]: [i64; 2]| (least, most))).ok(),
        })
    }
}

/// What a trial took of a budget.
fn work_of(graph: &Graph, result: &TrialResult) -> u64 {
    let counted =
        [&metrics::EVENTS, &metrics::MOVES].into_iter().filter_map(|column| result.record.get(column));
    100 + 4 * u64::from(graph.node_count() + graph.edge_count()) + 2 * counted.sum::<f64>() as u64
}

/// A map of the pairs that have a value.
fn map<const N: usize>(pairs: [(&str, Value); N]) -> Value {
    pairs
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.into(), value))
        .collect::<Mapping>()
        .into()
}
