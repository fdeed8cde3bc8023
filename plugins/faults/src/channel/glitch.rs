use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

use faultgap_kernel::fault::{Effect, FaultModel, RuleId, Side, Target, Victims, World};
use faultgap_settings::Problem;
use faultgap_topology::NodeId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Glitch {
    /// The stations that misread their next bit. With `all`, the whole channel does.
    nodes: Victims,
}

/// What is left of this fault's strikes. One tap serves them all, so that a bit's cost does not grow with their number.
#[derive(Default)]
struct Pending {
    flips: BTreeSet<NodeId>,
    tap: Option<RuleId>,
}

impl FaultModel for Glitch {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_channel()?;
        self.nodes.check(target)
    }

    fn strike(&self, world: &mut World) {
        let victims = world.pick(&self.nodes);
        if victims.is_empty() {
            return;
        }
        let pending: Rc<RefCell<Pending>> = world.memory(RefCell::default);
        for node in victims {
            world.blame(node);
            pending.borrow_mut().flips.insert(node);
        }
        let shared = pending.clone();
        let tap = world.tap(Effect::Damage, Side::Receiver, move |bit| {
            bit.level ^ shared.borrow_mut().flips.remove(&bit.node)
        });
        if let Some(earlier) = pending.borrow_mut().tap.replace(tap) {
            world.lift(earlier);
        }
    }
}
