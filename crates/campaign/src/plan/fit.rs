//! Fits a cell's topology, execution and start to its protocol.

use std::sync::Arc;

use faultgap_kernel::trace::Trace;
use faultgap_rules::{Description, ExecutionSettings, Model, Start};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, Shape, Source};

use super::Cell;
use crate::Scenario;

pub fn check_shape(name: &str, description: &Description, source: &Source) -> Result<(), Problem> {
    let (shape, hint) = match description.shape {
        Shape::Tree => {
            ("a tree", "use `random-tree`, `path` or `star`, or a file with `overlay: spanning-tree`")
        }
        Shape::Ring => ("a ring", "use `ring`, or a file with `overlay: ring`"),
        Shape::Complete => ("a complete graph", "use `complete`"),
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
        let given = [
            ("execution", scenario.execution.is_some()),
            ("start", scenario.start.is_some() && !description.takes_start),
        ];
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

/// Refuses `start: legitimate` where the edges that faults hold back leave no such configuration in the first trial.
pub fn check_start(name: &str, cell: &Cell, graph: &Arc<Graph>) -> Result<(), Problem> {
    if cell.setup.start != Start::Legitimate || cell.trial.faults.is_empty() {
        return Ok(());
    }
    let (stage, withheld) = cell.trial.stage(graph.clone(), cell.key(0), Trace::default());
    let mut faults = cell.trial.faults.iter().zip(withheld);
    let Some((fault, _)) = faults.find(|(_, edges)| edges.as_ref().is_ok_and(|edges| !edges.is_empty()))
    else {
        return Ok(());
    };
    if cell.protocol.evaluator(&stage, &cell.setup).is_none_or(|evaluator| evaluator.verdicts().0) {
        return Ok(());
    }
    let message =
        format!("`{name}` reaches no legitimate configuration until `{}` adds its edges", fault.name);
    Err(Problem::at("start", message).hint("use `start: random`, and give the fault a time with `at`"))
}
