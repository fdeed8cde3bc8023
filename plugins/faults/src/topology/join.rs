use faultgap_kernel::{
    Key,
    fault::{FaultModel, Target, Victims, World},
};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Join {
    /// The nodes that join. Until then they run without their edges.
    nodes: Victims,
}

impl FaultModel for Join {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        if self.nodes == Victims::Leader {
            return Err(Problem::at("nodes", "the nodes that join are chosen before there is a leader"));
        }
        self.nodes.check(target)
    }

    fn withhold(&self, graph: &Graph, key: Key) -> Result<Vec<(NodeId, NodeId)>, String> {
        let nodes = self.nodes.pick(graph, &|_| true, key).unwrap_or_default();
        let edges = |node: NodeId| graph.neighbours(node).iter().map(move |&other| (node, other));
        Ok(nodes.into_iter().flat_map(edges).collect())
    }

    fn strike(&self, world: &mut World) {
        let graph = world.graph();
        if world.strike_number() == 0 {
            let links: Vec<_> = world.withheld().iter().filter_map(|&(a, b)| graph.link(a, b)).collect();
            links.into_iter().for_each(|link| world.relink(link));
        }
    }
}
