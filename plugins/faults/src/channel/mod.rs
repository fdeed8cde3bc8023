//! Faults of the bits on a wired-OR channel or a chain.

mod glitch;
mod noise;
mod stuck;

use faultgap_kernel::fault::{Bit, Effect, Side, Victims, World};
pub use glitch::Glitch;
pub use noise::Noise;
pub use stuck::Stuck;

use crate::span::{self, Span};

/// Shows `rule` the bits at the victims, for `span`.
fn tap(
    world: &mut World,
    nodes: &Victims,
    span: &Option<Span>,
    (effect, side): (Effect, Side),
    mut rule: impl FnMut(&Bit) -> bool + 'static,
) {
    let mut victims = world.pick(nodes);
    if victims.is_empty() {
        return;
    }
    victims.sort_unstable();
    victims.iter().for_each(|&node| world.blame(node));
    let everyone = victims.len() == world.graph().node_count() as usize;
    let tap = world.tap(effect, side, move |bit| {
        if everyone || victims.binary_search(&bit.node).is_ok() { rule(bit) } else { bit.level }
    });
    let span = span::draw(span, world);
    span::lift_after(world, span, tap);
}
