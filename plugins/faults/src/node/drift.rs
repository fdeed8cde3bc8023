use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::{Probability, Problem};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drift {
    /// The nodes whose clocks drift.
    #[serde(default)]
    nodes: Victims,
    /// The speed of those clocks: with 2, timers take half their time. By default, 1.
    rate: Option<f64>,
    /// Each node's speed is drawn evenly from this share below `rate` to this share above.
    spread: Option<Probability>,
    /// How long it lasts. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Span>,
}

impl FaultModel for Drift {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        if !target.has_clocks {
            return Err(Problem::at("kind", "this fault acts on clocks, and this protocol sets no timers"));
        }
        match (self.rate, self.spread) {
            (None, None) => {
                return Err(Problem::new("this fault does nothing").hint("add `rate` or `spread`"));
            }
            (Some(rate), _) if !(0.001..=1000.0).contains(&rate) => {
                return Err(Problem::at("rate", "must be from 0.001 to 1000"));
            }
            (_, Some(Probability(1.0))) => {
                return Err(Problem::at("spread", "must be below 100%, or a clock could stop"));
            }
            _ => {}
        }
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let spread = self.spread.unwrap_or_default().0;
        let (nodes, span) = (world.pick(&self.nodes), span::draw(&self.span, world));
        for node in nodes {
            let rate = self.rate.unwrap_or(1.0) * (1.0 + spread * world.draws().random_range(-1.0..=1.0));
            world.drift(node, Some(rate));
            span::end_after(world, span, move |world| world.drift(node, None));
        }
    }
}
