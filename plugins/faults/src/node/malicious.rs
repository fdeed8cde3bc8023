use std::sync::Arc;

use faultgap_kernel::{
    Time,
    fault::{Corruption, Effect, FaultModel, Interference, Target, Verdict, Victims, World},
};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::NodeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

/// Over a transport, each message that such a node sends carries a lie of its own.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Malicious {
    /// The nodes that misbehave.
    #[serde(default)]
    nodes: Victims,
    /// For how long.
    #[serde(rename = "for")]
    span: Span,
    /// How often they take a new random state. By default, every 50 ms.
    period: Option<Duration>,
    #[serde(skip)]
    lies: bool,
}

const USUAL_PERIOD: Duration = Duration::from_millis(50);

impl FaultModel for Malicious {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.span.prepare(target)?;
        if let Some(period) = self.period
            && self.span.longest().is_some_and(|longest| longest < period.0)
        {
            return Err(Problem::unused("period", "the fault is over sooner"));
        }
        self.period.unwrap_or(USUAL_PERIOD).positive("period")?;
        self.lies = target.has_messages;
        crate::state::check_victims(&self.nodes, None, target)
    }

    fn strike(&self, world: &mut World) {
        let mut nodes = world.pick_for(&self.nodes, &Corruption::default());
        nodes.sort_unstable();
        let span = self.span.draw(world);
        if self.lies && !nodes.is_empty() {
            let liars = nodes.clone();
            let rule = world.interfere(Interference::everywhere(Effect::Damage), move |passage| {
                if liars.binary_search(&passage.sender()).is_ok() { Verdict::Garble } else { Verdict::Pass }
            });
            span::lift_after(world, Some(span), rule);
        }
        let end = world.now() + span;
        if !nodes.is_empty() {
            misbehave(world, nodes, self.period.unwrap_or(USUAL_PERIOD).0, end);
        }
    }
}

fn misbehave(world: &mut World, nodes: Vec<NodeId>, period: Time, end: Time) {
    nodes.iter().for_each(|&node| world.corrupt(node, &Arc::default()));
    if world.now() + period < end {
        world.after(period, move |world| misbehave(world, nodes, period, end));
    }
}
