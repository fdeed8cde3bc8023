//! The networks and identifiers that a check goes through.

use std::{collections::BTreeSet, sync::Arc};

use faultgap_campaign::Cell;
use faultgap_check::graphs;
use faultgap_rules::{IdentifierChoice, Start};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, Shape};

use crate::{
    Family,
    cell::{self, Instance},
};

/// Beyond this many nodes, there are too many numberings or orders of identifiers to try them all.
const MOST_NODES_IN_EVERY_ORDER: u32 = 6;

/// The first trial's network, or else one of each shape in the family.
pub fn networks(cell: &Cell, family: Option<Family>) -> Result<Vec<Instance<'_>>, Problem> {
    let Some(family) = family else { return Ok(vec![Instance::of(cell, 0)]) };
    let (description, most, noun) = (cell.protocol.describe(), family.most_nodes(), family.noun());
    // `contain` is not meant for two nodes, which cannot tell which of them is damaged.
    let least = description.least_nodes.max(if cell.protocol.wrapper().is_some() { 3 } else { 2 });
    if most < least {
        let message = format!("needs at least {least} nodes, and --all-{noun}s has at most {most}");
        return Err(Problem::at("protocol", message));
    } else if cell::corruption(cell).is_some_and(|faults| faults.names_victims()) {
        return Err(Problem::at(
            "faults.0.nodes",
            format!("names nodes, whose place differs from {noun} to {noun}"),
        ));
    }
    let shapes: Vec<Graph> = match (family, description.shape) {
        (Family::Trees(_), Shape::Ring) => {
            return Err(Problem::at("protocol", "runs on rings, so --all-trees has nothing for it"));
        }
        (Family::Trees(_), Shape::Complete) => {
            return Err(Problem::at(
                "protocol",
                "runs on complete graphs, so --all-trees has nothing for it",
            ));
        }
        // Rules on a ring tell left from right by the numbers of the nodes.
        (_, Shape::Ring) => (3..=most)
            .map(|nodes| Graph::from_edges(nodes, (0..nodes).map(|node| (node, (node + 1) % nodes))))
            .collect(),
        (Family::Trees(_), _) | (_, Shape::Tree) => {
            graphs::trees().take(most as usize - 1).flatten().collect()
        }
        (Family::Graphs(_), shape) => {
            graphs::connected().take(most as usize - 1).flatten().filter(|graph| graph.is(shape)).collect()
        }
    };
    let all: Vec<_> =
        shapes.into_iter().filter(|graph| graph.node_count() >= least).map(|graph| on(cell, graph)).collect();
    let setup = cell.setup.with_start(Start::default());
    all.iter().try_for_each(|network| cell.protocol.check(&network.graph, &setup).map(drop)).map(|()| all)
}

fn on(cell: &Cell, graph: Graph) -> Instance<'_> {
    Instance { cell, graph: Arc::new(graph), replicate: 0 }
}

/// Numberings of a network among which each node has each number, and so is the root of rules that have one.
pub fn with_every_root<'a>(network: &Instance<'a>) -> Vec<Instance<'a>> {
    let mut seen = BTreeSet::new();
    let distinct =
        graphs::renumbered(&network.graph).filter(|graph| seen.insert(Vec::from_iter(graph.edges())));
    distinct.map(|graph| on(network.cell, graph)).collect()
}

/// Every network that a trial of the cell can have, if they are few and equally likely.
pub fn of_all_trials(cell: &Cell) -> Option<Vec<Instance<'_>>> {
    let nodes = cell.source.node_count();
    if cell.source.is_fixed() {
        return Some(vec![Instance::of(cell, 0)]);
    }
    let are_few = cell.source.draws_uniform_trees() && nodes <= MOST_NODES_IN_EVERY_ORDER;
    // Groups belong to the graphs that trials draw, and a tree that is made here has none.
    let has_groups = cell.graph(0).groups().iter().next().is_some();
    (are_few && !has_groups).then(|| graphs::labelled_trees(nodes).map(|tree| on(cell, tree)).collect())
}

/// In how many orders a trial can give out identifiers, if there are few.
pub fn orders(instance: &Instance) -> Option<u64> {
    let nodes = instance.graph.node_count();
    let shuffles = instance.machine(&Start::default()).identifiers().is_some();
    let choice =
        instance.cell.setup.identifiers.as_ref().unwrap_or(&IdentifierChoice::Shuffled { range: None });
    let most = (1..=u64::from(MOST_NODES_IN_EVERY_ORDER)).product();
    shuffles.then(|| choice.assignments(nodes)).filter(|&orders| orders <= most)
}

/// For each order of the identifiers but the instance's own, a replicate that has it. `None` if some never come up.
pub fn in_other_orders<'a>(instance: &Instance<'a>, orders: u64) -> Option<Vec<Instance<'a>>> {
    let order = |instance: &Instance| instance.machine(&Start::default()).identifiers().map(<[u32]>::to_vec);
    let mut seen = BTreeSet::from([order(instance)]);
    // A fair shuffle misses an order in this many draws with a chance below e^-50.
    let replicates = (0..50 * orders).map(|replicate| instance.with_replicate(replicate));
    let others: Vec<_> =
        replicates.filter(|other| seen.insert(order(other))).take(orders as usize - 1).collect();
    (others.len() as u64 == orders - 1).then_some(others)
}
