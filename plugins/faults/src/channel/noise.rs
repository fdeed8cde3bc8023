use faultgap_kernel::fault::{Effect, FaultModel, Side, Target, Victims, World};
use faultgap_settings::{Probability, Problem};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    /// The chance that a bit is flipped.
    rate: Probability,
    /// Whether each receiver errs by itself, or all of them together.
    #[serde(default)]
    scope: Scope,
    /// The stations that it reaches. By default, all.
    #[serde(default = "crate::every_node")]
    nodes: Victims,
    /// How long it lasts. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Span>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Scope {
    /// Each station misreads bits of its own.
    #[default]
    Receiver,
    /// The stations of a channel misread the same slots.
    Channel,
}

impl FaultModel for Noise {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_channel()?;
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let Self { rate, scope, .. } = *self;
        super::tap(world, &self.nodes, &self.span, (Effect::Condition, Side::Receiver), move |bit| {
            let mut draws = match scope {
                Scope::Receiver => bit.draws(),
                Scope::Channel => bit.slot_draws(),
            };
            bit.level ^ draws.random_bool(rate.0)
        });
    }
}
