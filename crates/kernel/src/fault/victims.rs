//! Which nodes a fault hits.

use std::collections::BTreeSet;

use faultgap_settings::{Problem, Within};
use faultgap_topology::{Graph, NodeId, NodeName};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Target;
use crate::{Key, Stream};

/// The nodes to hit.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Victims {
    /// These nodes, and those of any groups among them.
    #[serde(rename = "_list")]
    Listed(Vec<NodeName>),
    /// The nodes of this group.
    #[serde(rename = "_name")]
    Group(NodeName),
    /// Every live node that takes itself for leader.
    Leader,
    /// Every node.
    All,
    /// Live nodes, drawn afresh for each strike.
    #[serde(rename = "_map")]
    Random {
        /// How many.
        random: u32,
        /// The nodes to draw from.
        #[serde(default)]
        among: Among,
        /// The number of hops from the first victim to each of the others.
        distance: Option<u32>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Among {
    /// Any node.
    #[default]
    All,
    /// Nodes with one neighbour.
    Leaves,
    /// Nodes with more than one.
    Internal,
    /// The nodes of this group.
    #[serde(rename = "_name")]
    Group(NodeName),
}

impl Among {
    /// The test of whether a node is one of them.
    pub fn test<'a>(&'a self, graph: &'a Graph) -> Result<impl Fn(NodeId) -> bool + 'a, Problem> {
        let members =
            if let Self::Group(name) = self { graph.find_all(name).within("among")? } else { [].into() };
        Ok(move |node| match self {
            Self::All => true,
            Self::Leaves => graph.degree(node) == 1,
            Self::Internal => graph.degree(node) > 1,
            Self::Group(_) => members.binary_search(&node).is_ok(),
        })
    }
}

impl Default for Victims {
    fn default() -> Self {
        Self::Random { random: 1, among: Among::All, distance: None }
    }
}

impl Victims {
    /// Refuses victims that do not exist. Problems are under the key `nodes`.
    pub fn check(&self, target: &Target) -> Result<(), Problem> {
        self.check_here(target).within("nodes")
    }

    /// The same, for victims that are written under another key.
    pub fn check_here(&self, target: &Target) -> Result<(), Problem> {
        match *self {
            Self::Listed(ref names) if names.is_empty() => {
                Err(Problem::new("the list is empty").hint("name at least one node"))
            }
            Self::Leader if !target.has_leaders => {
                Err(Problem::new("this protocol has no leader").hint("list the nodes, or write {random: 1}"))
            }
            Self::Leader | Self::All => Ok(()),
            Self::Random { random: 0, .. } => Err(Problem::at("random", "must be at least 1")),
            Self::Random { random: 1, distance: Some(_), .. } => {
                Err(Problem::unused("distance", "it is measured from the first victim to the others"))
            }
            Self::Random { distance: Some(0), .. } => Err(Problem::at("distance", "must be at least 1")),
            _ => self.pick(target.graph, &|_| true, Key::new(0, 0)).map(drop),
        }
    }

    /// The nodes, if every strike has the same ones. They must have been checked.
    pub fn fixed(&self, graph: &Graph) -> Option<Vec<NodeId>> {
        let is_fixed = !matches!(self, Self::Leader | Self::Random { .. });
        is_fixed.then(|| self.pick(graph, &|_| true, Key::new(0, 0)).expect("the victims were checked"))
    }

    /// Any victims but the leaders, whom only the running system knows. Those for K are the first of those for K + 1.
    pub fn pick(
        &self,
        graph: &Graph,
        is_up: &dyn Fn(NodeId) -> bool,
        key: Key,
    ) -> Result<Vec<NodeId>, Problem> {
        let (wanted, among, distance) = match *self {
            Self::Listed(ref names) => return graph.find_each(names),
            Self::Group(ref name) => return graph.find_all(name).map(|nodes| nodes.to_vec()),
            Self::Leader => return Ok(Vec::new()),
            Self::All => return Ok(graph.nodes().collect()),
            Self::Random { random, ref among, distance } => (random as usize, among, distance),
        };
        let fits = among.test(graph)?;
        let eligible = |node: NodeId| fits(node) && is_up(node);
        let mut draws = key.stream();
        let Some(distance) = distance else {
            let victims: Vec<NodeId> = shuffled(graph, &eligible, &mut draws).take(wanted).collect();
            // With some nodes crashed, the rest are hit. Only too few in the whole network is a mistake.
            let exist = if victims.len() < wanted {
                graph.nodes().filter(|&node| fits(node)).count()
            } else {
                wanted
            };
            if exist < wanted {
                return Err(Problem::at(
                    "random",
                    format!("asks for {wanted} nodes, but only {exist} qualify"),
                )
                .hint("ask for fewer, or use a larger network"));
            }
            return Ok(victims);
        };
        let around = |first: NodeId| {
            let depth = graph.search_from(&[first]).depth;
            let at_distance = |node: NodeId| depth[node as usize] == distance && eligible(node);
            let mut draws = key.at(first.into()).stream();
            let others = shuffled(graph, &at_distance, &mut draws).take(wanted - 1);
            Some([first].into_iter().chain(others).collect::<Vec<_>>())
                .filter(|victims| victims.len() == wanted)
        };
        // Each try searches the whole graph, so a large one gets a bounded number of them.
        let tries = (100_000_000 / (graph.node_count() + graph.link_count()) as usize).max(16);
        shuffled(graph, &eligible, &mut draws).take(tries).find_map(around).ok_or_else(|| {
            Problem::at("distance", format!("found no node with {} more at {distance} hops", wanted - 1))
                .hint("lower `distance` or `random`, or use a larger network")
        })
    }
}

/// The eligible nodes in random order. The first few cost nothing like a pass over the graph.
fn shuffled(
    graph: &Graph,
    eligible: &dyn Fn(NodeId) -> bool,
    draws: &mut Stream,
) -> impl Iterator<Item = NodeId> {
    let mut taken = BTreeSet::new();
    let mut rest: Option<Vec<NodeId>> = None;
    std::iter::from_fn(move || {
        if rest.is_none() {
            let mut guesses = (0..32).map(|_| draws.random_range(graph.nodes()));
            if let Some(node) = guesses.find(|&node| eligible(node) && taken.insert(node)) {
                return Some(node);
            }
        }
        let left = || graph.nodes().filter(|node| eligible(*node) && !taken.contains(node)).collect();
        let rest = rest.get_or_insert_with(left);
        (!rest.is_empty()).then(|| rest.swap_remove(draws.random_range(0..rest.len())))
    })
}
