//! Faults of the bits on a wired-OR channel or a chain.

mod glitch;
mod noise;
mod stuck;

use faultgap_kernel::fault::{Bit, RuleId, Side, Victims, World};
pub use glitch::Glitch;
pub use noise::Noise;
pub use stuck::Stuck;

/// Shows `rule` the bits at the victims. `None` if there are no victims.
fn tap(
    world: &mut World,
    nodes: &Victims,
    side: Side,
    mut rule: impl FnMut(&Bit) -> bool + 'static,
) -> Option<RuleId> {
    let mut victims = world.pick(nodes);
    victims.sort_unstable();
    victims.iter().for_each(|&node| world.blame(node));
    let everyone = victims.len() == world.graph().node_count() as usize;
    (!victims.is_empty()).then(|| {
        world.tap(side, move |bit| {
            if everyone || victims.binary_search(&bit.node).is_ok() { rule(bit) } else { bit.level }
        })
    })
}
