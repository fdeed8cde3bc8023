use faultgap_kernel::fault::{FaultModel, Recovery, Target, Victims, World};
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Crash {
    /// The nodes that crash.
    nodes: Victims,
    /// How long they are down. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Duration>,
    /// What they remember afterwards. By default, `stable`.
    recover: Option<Recovery>,
}

impl FaultModel for Crash {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        if self.recover.is_some() && self.span.is_none() {
            return Err(Problem::unused("recover", "a crash without `for` never ends")
                .hint("add `for: 500ms`, for example"));
        }
        target.allow_recovery(self.recover.unwrap_or_default())?;
        crate::check_span(self.span)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let recovery = self.recover.unwrap_or_default();
        for node in world.pick(&self.nodes) {
            world.crash(node);
            crate::end_after(world, self.span, move |world| world.recover(node, recovery));
        }
    }
}
