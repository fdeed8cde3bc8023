//! Fits a cell's topology, execution, start and stop to its protocol.

use faultgap_kernel::{Outcome, Stop, link::Links};
use faultgap_rules::{Description, Execution, ExecutionSettings, Model, Start};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::{Graph, Shape, Source};

use super::Cell;
use crate::Scenario;

pub fn check_shape(name: &str, description: &Description, source: &Source) -> Result<(), Problem> {
    let (shape, hint) = match description.shape {
        Shape::Tree => {
            ("a tree", "use `random-tree`, `path` or `star`, or a file with `overlay: spanning-tree`")
        }
        Shape::Ring => ("a ring", "use `ring`, or a file with `overlay: ring`"),
        Shape::Connected | Shape::Any => ("a connected graph", "add `component: largest`"),
    };
    if !source.guarantees(description.shape) {
        return Err(Problem::at("topology", format!("`{name}` needs {shape}, and this topology is not one"))
            .hint(hint));
    }
    if source.node_count() < description.least_nodes {
        return Err(Problem::at(
            "topology.nodes",
            format!("`{name}` needs at least {} nodes", description.least_nodes),
        )
        .hint("use a larger network"));
    }
    Ok(())
}

/// Fills in `execution`, `network` and `start` where they apply, and refuses them where they do not. The inner
/// result says whether the protocol is meant for that execution.
pub fn settle_execution(
    name: &str,
    description: &Description,
    scenario: &mut Scenario,
) -> Result<Result<(), Problem>, Problem> {
    let Some(&usual) = description.models.first() else {
        let given = [("execution", scenario.execution.is_some()), ("start", scenario.start.is_some())];
        if let Some((key, _)) = given.into_iter().find(|(_, given)| *given) {
            return Err(Problem::unused(key, format!("`{name}` is a plain process")));
        }
        scenario.network.get_or_insert_default();
        return Ok(Ok(()));
    };
    scenario.start.get_or_insert_default();
    let model = scenario.execution.get_or_insert_with(|| ExecutionSettings::usual(usual)).model();
    if model == Model::Transport {
        scenario.network.get_or_insert_default();
    } else if scenario.network.is_some() {
        return Err(Problem::unused("network", "a daemon sends no messages")
            .hint("remove it, or use `execution: atomic`"));
    }
    let names: Vec<&str> = description.models.iter().flat_map(|model| model.names()).copied().collect();
    let outside = Problem::at("execution", format!("`{name}` is not meant to work under this execution"))
        .hint(format!("use {}", names.join(", ")));
    Ok(if description.models.contains(&model) { Ok(()) } else { Err(outside) })
}

pub fn usual_stop(
    description: &Description,
    execution: Option<&Execution>,
    graph: &Graph,
    links: &Links,
    horizon: u64,
) -> Stop {
    match execution {
        Some(execution) if execution.has_detector() => Stop::Horizon,
        _ if description.silent => Stop::Settled,
        Some(execution) => Stop::Held { span: execution.usual_hold(graph.node_count(), links, horizon) },
        None => Stop::Horizon,
    }
}

pub fn check_stop(
    name: &str,
    stop: Stop,
    horizon: u64,
    description: &Description,
    execution: Option<&Execution>,
) -> Result<(), Problem> {
    match (stop, execution) {
        (Stop::Settled | Stop::Held { .. }, None) if !description.silent => {
            Err(Problem::new(format!("`{name}` never settles")).hint("use `stop: horizon`"))
        }
        (Stop::Settled, Some(execution)) if !description.silent && !execution.keeps_legitimacy() => {
            Err(Problem::new(format!("over `cached`, `{name}` can leave a legitimate state at any time"))
                .hint("use {kind: held, for: 10s}"))
        }
        (Stop::Held { span }, _) if span.positive("for")?.0 > horizon => {
            Err(Problem::at("for", format!("{span} is longer than the horizon, {}", Duration(horizon)))
                .hint("hold for less, or raise `horizon`"))
        }
        _ => Ok(()),
    }
}

/// Refuses `start: legitimate` where the edges that faults hold back leave no such configuration. Only the protocol's
/// rules can tell, so this begins the first trial.
pub fn check_start(name: &str, cell: &mut Cell, graph: &Graph) -> Result<(), Problem> {
    let mut faults = cell.trial.faults.iter().filter(|_| cell.setup.start == Start::Legitimate);
    let withholding =
        faults.find(|fault| fault.model.withhold(graph, cell.key(0)).is_ok_and(|edges| !edges.is_empty()));
    let Some(fault) = withholding.map(|fault| fault.name.clone()) else { return Ok(()) };
    let horizon = std::mem::take(&mut cell.trial.horizon);
    let (_, opening) = cell.sample(0);
    cell.trial.horizon = horizon;
    match opening.outcome {
        Outcome::Error(reason) if reason.starts_with("start:") => {
            let message =
                format!("`{name}` reaches no legitimate configuration until `{fault}` adds its edges");
            Err(Problem::at("start", message)
                .hint("use `start: random`, and give the fault a time with `at`"))
        }
        _ => Ok(()),
    }
}
