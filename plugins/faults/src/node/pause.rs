use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// The nodes that freeze.
    #[serde(default)]
    nodes: Victims,
    /// For how long.
    #[serde(rename = "for")]
    span: Duration,
}

impl FaultModel for Pause {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        self.span.positive("for")?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        for node in world.pick(&self.nodes) {
            world.pause(node);
            world.after(self.span.0, move |world| world.resume(node));
        }
    }
}
