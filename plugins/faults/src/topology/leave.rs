use faultgap_kernel::fault::{FaultModel, Recovery, Target, Victims, World};
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Leave {
    /// The nodes that leave.
    nodes: Victims,
    /// How long until they return, with their initial values. By default, they never do.
    #[serde(rename = "for")]
    span: Option<Duration>,
}

impl FaultModel for Leave {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_links()?;
        crate::check_span(self.span)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        for node in world.pick(&self.nodes) {
            let links = world.graph().links(node);
            world.crash(node);
            links.clone().for_each(|link| world.unlink(link));
            crate::end_after(world, self.span, move |world| {
                world.recover(node, Recovery::Reset);
                links.for_each(|link| world.relink(link));
            });
        }
    }
}
