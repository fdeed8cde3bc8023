use faultgap_kernel::fault::{FaultModel, Mode, Target, Victims, World};
use faultgap_settings::{Anything, Duration, Problem, Value, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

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
    span: Option<Span>,
    #[serde(skip)]
    mode: Option<Mode>,
}

impl FaultModel for ModeChange {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.mode = Some((target.mode)(&self.options).within("options")?);
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)?;
        let one = self
            .nodes
            .fixed(target.graph)
            .map_or(matches!(self.nodes, Victims::Random { random: 1, .. }), |nodes| nodes.len() == 1);
        if one && self.stagger.0 > 0 {
            Err(Problem::unused("stagger", "only one node switches"))
        } else {
            Ok(())
        }
    }

    fn strike(&self, world: &mut World) {
        let (nodes, span) = (world.pick(&self.nodes), span::draw(&self.span, world));
        for (place, node) in (0..).zip(nodes) {
            let mode = self.mode.clone();
            world.after(self.stagger.0.saturating_mul(place), move |world| {
                world.reconfigure(node, mode);
                span::end_after(world, span, move |world| world.reconfigure(node, None));
            });
        }
    }
}
