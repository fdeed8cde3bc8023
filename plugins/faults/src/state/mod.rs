//! Faults of memory.

mod bit_flip;
mod corrupt;
mod garbage;
mod wipe;

use std::sync::Arc;

pub use bit_flip::BitFlip;
pub use corrupt::Corrupt;
use faultgap_kernel::fault::{Corruption, Target, Victims, World};
use faultgap_settings::Problem;
pub use garbage::Garbage;
pub use wipe::Wipe;

/// Refuses victims and variables that do not exist.
pub fn check_aim(nodes: &Victims, variables: Option<&[String]>, target: &Target) -> Result<(), Problem> {
    let known = || target.variables.iter().map(|(name, _)| *name);
    if known().next().is_none() {
        return Err(Problem::at("kind", "this protocol declares no variables to corrupt"));
    }
    if variables == Some(&[]) {
        return Err(Problem::at("variables", "the list is empty").hint("leave it out to hit every variable"));
    }
    for (index, name) in variables.unwrap_or_default().iter().enumerate() {
        if known().all(|variable| variable != name) {
            return Err(Problem::unknown("variable", name, known()).within(format!("variables.{index}")));
        }
    }
    nodes.check(target)
}

fn damage(world: &mut World, nodes: &Victims, corruption: Corruption) {
    let corruption = Arc::new(corruption);
    world.pick(nodes).into_iter().for_each(|node| world.corrupt(node, &corruption));
}
