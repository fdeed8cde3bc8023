use faultgap_kernel::{
    Time,
    fault::{FaultModel, Recovery, Target, Victims, World},
    link::Delay,
};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::NodeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Churn {
    /// The nodes that may fail. By default, all.
    #[serde(default = "crate::every_node")]
    nodes: Victims,
    /// The mean of a node's exponential time to failure.
    mttf: Duration,
    /// The mean of its exponential time to repair.
    mttr: Duration,
    /// What it remembers after a repair.
    #[serde(default)]
    recover: Recovery,
    /// How long failures go on. Nodes that are down by then are still repaired. By default, for ever.
    #[serde(rename = "for")]
    span: Option<Span>,
}

#[derive(Clone, Copy)]
struct ChurnCycle {
    node: NodeId,
    mttf: Time,
    mttr: Time,
    recovery: Recovery,
    end: Time,
}

impl FaultModel for Churn {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        self.mttf.positive("mttf")?;
        self.mttr.positive("mttr")?;
        target.allow_recovery(self.recover)?;
        span::prepare(&mut self.span, target)?;
        self.nodes.check(target)
    }

    fn is_endless(&self) -> bool {
        self.span.is_none()
    }

    fn strike(&self, world: &mut World) {
        let (nodes, end) = (world.pick(&self.nodes), span::draw_end(&self.span, world));
        for node in nodes {
            world.leave_to_chance();
            schedule_crash(
                world,
                ChurnCycle { node, mttf: self.mttf.0, mttr: self.mttr.0, recovery: self.recover, end },
            );
        }
    }
}

fn schedule_crash(world: &mut World, cycle: ChurnCycle) {
    let [uptime, downtime] =
        [cycle.mttf, cycle.mttr].map(|mean| Delay::exponential(0, mean).sample(&mut world.draws()));
    if world.now() + uptime >= cycle.end {
        return;
    }
    world.new_episode();
    world.after(uptime, move |world| {
        world.crash(cycle.node);
        world.after(downtime, move |world| {
            world.recover(cycle.node, cycle.recovery);
            schedule_crash(world, cycle);
        });
    });
}
