//! Faults of memory.

mod bit_flip;
mod corrupt;
mod garbage;
mod wipe;

use std::sync::Arc;

pub use bit_flip::BitFlip;
pub use corrupt::Corrupt;
use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::{Problem, Within};
pub use garbage::Garbage;
pub use wipe::Wipe;

/// Refuses victims and variables that do not exist.
pub fn check_victims(nodes: &Victims, variables: Option<&[String]>, target: &Target) -> Result<(), Problem> {
    if target.variables.is_empty() {
        return Err(Problem::at("kind", "this protocol declares no variables to corrupt"));
    }
    if variables == Some(&[]) {
        return Err(Problem::at("variables", "the list is empty").hint("leave it out to hit every variable"));
    }
    for (index, name) in variables.unwrap_or_default().iter().enumerate() {
        check_variable(name, target).within(format!("variables.{index}"))?;
    }
    nodes.check(target)
}

fn check_variable(name: &str, target: &Target) -> Result<(), Problem> {
    let known = || target.variables.iter().map(|(name, _)| *name);
    if known().any(|known| known == name) { Ok(()) } else { Err(Problem::unknown("variable", name, known())) }
}

fn hit(world: &mut World, model: &impl FaultModel) {
    let (nodes, corruption) = model.corruption().expect("the model corrupts");
    let corruption = Arc::new(corruption);
    world.pick_for(nodes, &corruption).into_iter().for_each(|node| world.corrupt(node, &corruption));
}
