//! The protocols that cannot be wrapped, and the settings in which the wrapper promises nothing.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_settings::Problem;
use faultgap_topology::Graph;

use super::{
    inner::{Inner, Reading, Wrappable},
    state::InnerState,
};
use crate::{ExecutionSettings, Layout, Model, Node, Protocol, rules::SampledChoices};

pub const WRITES_NEIGHBOURS: &str = "writes to a neighbour, which the wrapper would take for a fault there";
/// The random neighbourhoods in which a rule is tried, to see whether it writes to a neighbour.
const PROBES: u32 = 64;

fn refusal(reason: &str) -> Problem {
    Problem::new(format!("this protocol {reason}"))
        .hint("remove `contain`, or under `cases` give it only to other protocols")
}

pub fn by_description(bare: &dyn Protocol) -> Result<Arc<dyn Wrappable>, Problem> {
    let description = bare.describe();
    match bare.wrappable() {
        None => Err(refusal("is a process of messages and timers, and only guarded rules can be wrapped")),
        Some(inner) if !description.silent || inner.has_recurrences() => {
            Err(refusal("never falls silent, so it has no state at rest for a victim to go back to"))
        }
        Some(_) if description.models.iter().all(|&model| model == Model::Synchronous) => {
            Err(refusal("needs all nodes to move in lockstep, and under the wrapper they take turns"))
        }
        Some(inner) => Ok(inner),
    }
}

pub fn by_rules(inner: &dyn Inner, graph: &Graph) -> Result<(), Problem> {
    if inner.reads_two_hops() {
        return Err(refusal("reads two hops, and the wrapper shields a node only from damage next to it"));
    }
    let gives = |probe: u32| {
        let (index, key) = (probe % graph.node_count(), Key::new(0, probe.into()));
        let draws = &mut key.stream();
        let mut random = |node| {
            let layout = Layout::new(graph, node, inner.variables(Node::of(graph, node)));
            layout.check().is_ok().then(|| InnerState::of(&layout.random(draws)))
        };
        let around: Vec<_> =
            graph.neighbours(index).iter().map(|&node| random(node)).collect::<Option<_>>()?;
        let reading = Reading { node: Node::of(graph, index), own: &random(index)?, around: &around };
        inner.rule(reading, &mut SampledChoices::new(key))?.recipient
    };
    // Rules that cannot run at all are refused later, for that reason.
    let is_giving = inner.is_sound(Node::of(graph, 0)) && (0..PROBES).any(|probe| gives(probe).is_some());
    if is_giving { Err(refusal(WRITES_NEIGHBOURS)) } else { Ok(()) }
}

pub fn by_setting(graph: &Graph, execution: Option<&ExecutionSettings>) -> Result<(), Problem> {
    if execution.is_some_and(|execution| !Model::TAKING_TURNS.contains(&execution.model())) {
        let message = "this daemon moves neighbours together, and `contain` needs them to take turns";
        Err(Problem::at("execution", message).hint("use `atomic` or `central`"))
    } else if graph.node_count() < 3 {
        let message = "`contain` needs 3 nodes or more, since two cannot tell which of them is damaged";
        Err(Problem::at("topology", message).hint("use a larger network"))
    } else {
        Ok(())
    }
}
