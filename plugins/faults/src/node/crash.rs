use faultgap_kernel::fault::{FaultModel, Recovery, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Crash {
    /// The nodes that crash.
    nodes: Victims,
    /// How long they are down. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Span>,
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
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let recovery = self.recover.unwrap_or_default();
        let (nodes, span) = (world.pick(&self.nodes), span::draw(&self.span, world));
        for node in nodes {
            world.crash(node);
            span::end_after(world, span, move |world| world.recover(node, recovery));
        }
    }
}
