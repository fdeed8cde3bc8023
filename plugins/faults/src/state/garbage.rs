use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const MOST_MESSAGES: u32 = 1000;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Garbage {
    /// The nodes that will receive it.
    nodes: Victims,
    /// How many messages appear in each link into such a node.
    messages: u32,
}

impl Default for Garbage {
    fn default() -> Self {
        Self { nodes: Victims::default(), messages: 1 }
    }
}

impl FaultModel for Garbage {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        if !(1..=MOST_MESSAGES).contains(&self.messages) {
            return Err(Problem::at("messages", format!("must be from 1 to {MOST_MESSAGES}")));
        }
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let graph = world.graph();
        for link in world.pick(&self.nodes).into_iter().flat_map(|node| graph.links(node)) {
            (0..self.messages).for_each(|_| world.litter(graph.reverse(link)));
        }
    }
}
