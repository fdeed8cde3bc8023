use faultgap_kernel::{
    Key,
    fault::{FaultModel, Target, World},
};
use faultgap_settings::{Problem, Within};
use faultgap_topology::{Graph, NodeId, NodeName, Shape};
use rand::{RngExt, seq::IndexedRandom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

/// Every strike of one such fault adds the same edge.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkUp {
    /// The edge's ends. If the topology has this edge, it is missing until then. By default, two random nodes that
    /// are not neighbours.
    between: Option<[NodeName; 2]>,
    /// How long until it goes again. By default, it stays.
    #[serde(rename = "for")]
    span: Option<Span>,
    #[serde(skip)]
    ends: Option<(NodeId, NodeId)>,
}

impl FaultModel for LinkUp {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        let graph = target.graph;
        if let Some([a, b]) = &self.between {
            self.ends = Some((graph.find(a).within("between")?, graph.find(b).within("between")?));
        }
        let is_new = !target.fixed || self.ends.is_none_or(|(a, b)| graph.link(a, b).is_none());
        match self.ends {
            Some((a, b)) if a == b => Err(Problem::at("between", "the two ends are the same node")),
            None if with_non_neighbours(graph).is_empty() => {
                Err(Problem::new("every two nodes are neighbours already")
                    .hint("name an edge with `between`: it is then missing until the fault"))
            }
            _ if is_new && matches!(target.shape, Shape::Tree | Shape::Ring) => {
                Err(Problem::at("kind", "a new edge would break the shape that the protocol needs")
                    .hint("name an edge of the topology with `between`: it is then missing until the fault"))
            }
            _ => span::prepare(&mut self.span, target),
        }
    }

    fn withhold(&self, graph: &Graph, key: Key) -> Result<Vec<(NodeId, NodeId)>, String> {
        let random = || {
            let draws = &mut key.stream();
            let &a = with_non_neighbours(graph).choose(draws)?;
            let mut others = std::iter::repeat_with(|| draws.random_range(graph.nodes()));
            others.find(|&b| b != a && graph.link(a, b).is_none()).map(|b| (a, b))
        };
        Ok(self.ends.or_else(random).into_iter().collect())
    }

    fn strike(&self, world: &mut World) {
        let Some(link) = world.withheld().first().and_then(|&(a, b)| world.graph().link(a, b)) else {
            return;
        };
        if world.strike_number() == 0 || self.span.is_some() {
            world.lend(link);
            let span = span::draw(&self.span, world);
            span::end_after(world, span, move |world| world.take_back(link));
        }
    }
}

/// The nodes that are not next to every other.
fn with_non_neighbours(graph: &Graph) -> Vec<NodeId> {
    graph.nodes().filter(|&node| graph.degree(node) + 1 < graph.node_count()).collect()
}
