use faultgap_kernel::fault::{Effect, FaultModel, Side, Target, Victims, World};
use faultgap_settings::Problem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Stuck {
    /// The stations whose transmitters stick.
    nodes: Victims,
    /// What they send: 1, which drowns the others, or 0.
    level: u8,
    /// How long it lasts. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Span>,
}

impl Default for Stuck {
    fn default() -> Self {
        Self { nodes: Victims::default(), level: 1, span: None }
    }
}

impl FaultModel for Stuck {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_channel()?;
        if self.level > 1 {
            return Err(Problem::at("level", "must be 0 or 1"));
        }
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let level = self.level == 1;
        super::tap(world, &self.nodes, &self.span, (Effect::Block, Side::Transmitter), move |_| level);
    }
}
