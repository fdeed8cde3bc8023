use faultgap_kernel::fault::{FaultModel, Recovery, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Leave {
    /// The nodes that leave.
    nodes: Victims,
    /// How long until they return, with their initial values. By default, they never do.
    #[serde(rename = "for")]
    span: Option<Span>,
}

impl FaultModel for Leave {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let (nodes, span) = (world.pick(&self.nodes), span::draw(&self.span, world));
        for node in nodes {
            let links = world.graph().links(node);
            world.crash(node);
            links.clone().for_each(|link| world.unlink(link));
            span::end_after(world, span, move |world| {
                world.recover(node, Recovery::Reset);
                links.for_each(|link| world.relink(link));
            });
        }
    }
}
