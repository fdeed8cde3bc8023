//! Corrupts every node within some hops of a centre.

use std::sync::Arc;

use faultgap::{
    kernel::fault::{FaultModel, Target, Victims, World},
    settings::Problem,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Blast {
    /// The centres.
    #[serde(default)]
    nodes: Victims,
    /// How many hops it reaches.
    radius: u32,
}

impl FaultModel for Blast {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        if self.radius >= target.graph.node_count() {
            return Err(Problem::at("radius", "is longer than any path in the network"));
        }
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let hops = world.graph().search_from(&world.pick(&self.nodes)).depth;
        for node in world.graph().nodes().filter(|&node| hops[node as usize] <= self.radius) {
            world.corrupt(node, &Arc::default());
        }
    }
}
