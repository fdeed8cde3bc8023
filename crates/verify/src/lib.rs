//! Hands cells to the checker, and turns what it finds back into scenarios.

mod check;
mod claims;
mod search;
mod shrink;
mod standalone;
mod verdict;

use std::{num::NonZeroUsize, sync::Arc};

pub use check::{CheckOptions, check};
pub use faultgap_check::Watch;
use faultgap_check::{Adversary, Faults, Machine, Unfinished};
use faultgap_kernel::{TrialResult, fault::At};
use faultgap_metrics as metrics;
use faultgap_results::Expectation;
use faultgap_rules::{ExecutionSettings, Model, Start, Window};
use faultgap_settings::{Mapping, Problem, Value, Within, decode, inline, read};
use faultgap_topology::Graph;
pub use search::{Found, Method, search};
pub use shrink::{Shrunk, Size, shrink};
pub use standalone::Standalone;
pub use verdict::{Counterexample, Findings, Verdict};

use faultgap_campaign::{Catalogue, Cell, Exit, Failure, Plan};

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

fn check_limits(plan: &Plan) -> faultgap_check::Limits {
    faultgap_check::Limits { states: plan.limits.states, transitions: plan.limits.transitions }
}

fn unfinished(plan: &Plan, why: Unfinished) -> Failure {
    let limits = crate::check_limits(plan);
    match why {
        Unfinished::TooLarge(size) => {
            let message = format!("{size} configurations are past the limit of {}", limits.states);
            let hint =
                "use fewer nodes, narrow `check.domain`, raise `limits.states`, or try `faultgap search`";
            plan.explain(Problem::at("topology", message).hint(hint))
        }
        Unfinished::TooManyNodes(most) => {
            let message = format!("containment is checked on at most {most} nodes");
            plan.explain(Problem::at("topology", message).hint("try `faultgap search`"))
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
fn draws_ids(plan: &Plan, cell: &Cell) -> bool {
    let protocol = &cell.resolved["protocol"];
    let script = plan.inputs.files.get(&inline(&protocol["path"])).filter(|_| protocol["kind"] == "script");
    let names_id =
        |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "id");
    protocol["ids"] == "random" || script.is_some_and(|bytes| names_id(&decode(bytes)))
}

fn expectations_of(plan: &Plan, cell: usize) -> impl Iterator<Item = &Expectation> {
    plan.manifest.expectations.iter().filter(move |expectation| expectation.cells.contains(&cell))
}

/// The cell's value on each axis.
fn labels(plan: &Plan, cell: usize) -> Mapping {
    let pairs = plan.manifest.axes.iter().zip(&plan.manifest.cells[cell]);
    pairs.map(|(axis, label)| (axis.as_str().into(), label.as_str().into())).collect()
}

fn execution(cell: &Cell) -> Option<ExecutionSettings> {
    read(cell.resolved.get("execution")?).ok()
}

/// The kind of daemon that the cell names. `None` for a transport or a plain process.
fn adversary(cell: &Cell) -> Option<Adversary> {
    match crate::execution(cell)?.model() {
        Model::Transport => None,
        Model::Central => Some(Adversary::Central),
        Model::Distributed => Some(Adversary::Distributed),
        Model::Synchronous => Some(Adversary::Synchronous),
    }
}

/// The rules with a replicate's constants, at its `start`.
fn window(cell: &Cell, graph: Arc<Graph>, replicate: u64, start: &Start) -> Result<Box<dyn Window>, Problem> {
    let plain =
        || Problem::at("protocol", "a plain process has no rules to check").hint("use `faultgap run`");
    cell.protocol.window(&cell.stage(graph, replicate), start).ok_or_else(plain)
}

/// A transport stands for the central daemon.
fn machine(cell: &Cell, graph: Arc<Graph>, replicate: u64, start: &Start) -> Result<Machine, Problem> {
    let window = crate::window(cell, graph, replicate, start)?;
    let adversary = crate::adversary(cell).unwrap_or(Adversary::Central);
    let mut machine = Machine::new(window, adversary, cell.protocol.describe().silent);
    machine.bound(&cell.check.domain).within("check.domain").map(|()| machine)
}

/// The choices of the cell's fault, if all that happens is one random corruption of a legitimate start.
fn lone_corruption(cell: &Cell) -> Option<Faults> {
    let ([fault], written) = (&cell.trial.faults[..], &cell.resolved["faults"][0]) else { return None };
    let is_once = fault.schedule.count == Some(1) && cell.setup.start == Start::Legitimate;
    // Until a later strike, a protocol that never falls silent takes steps that count for nothing.
    let is_at_rest = fault.schedule.at == At::Settled || cell.protocol.describe().silent;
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
