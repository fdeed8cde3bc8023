use faultgap_kernel::fault::{FaultModel, Mode, Target, Victims, World};
use faultgap_settings::{Anything, Duration, Problem, Value, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModeChange {
    /// The protocol options that change.
    #[schemars(with = "Anything")]
    options: Value,
    /// The nodes that switch, in this order. By default, all.
    #[serde(default = "crate::every_node")]
    nodes: Victims,
    /// The time from one node's switch to the next one's.
    #[serde(default)]
    stagger: Duration,
    /// How long after its switch each node switches back. By default, never.
    #[serde(rename = "for")]
    span: Option<Duration>,
    #[serde(skip)]
    mode: Option<Mode>,
}

impl FaultModel for ModeChange {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.mode = Some((target.mode)(&self.options).within("options")?);
        crate::check_span(self.span)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        for (place, node) in (0..).zip(world.pick(&self.nodes)) {
            let (mode, span) = (self.mode.clone(), self.span);
            world.after(self.stagger.0.saturating_mul(place), move |world| {
                world.reconfigure(node, mode);
                crate::end_after(world, span, move |world| world.reconfigure(node, None));
            });
        }
    }
}
