use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::Span;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// The nodes that freeze.
    #[serde(default)]
    nodes: Victims,
    /// For how long.
    #[serde(rename = "for")]
    span: Span,
}

impl FaultModel for Pause {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        self.span.prepare(target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let (nodes, span) = (world.pick(&self.nodes), self.span.draw(world));
        for node in nodes {
            world.pause(node);
            world.after(span, move |world| world.resume(node));
        }
    }
}
