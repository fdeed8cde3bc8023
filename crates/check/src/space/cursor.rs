//! One thread's way through a space, while other threads are in it too.

use super::{
    dense::Rotations,
    hashed::ExpandError,
    numbering::{Numbering, RULE_COST, Scratch},
    steps::Steps,
};
use crate::{Machine, rows::Id};

pub struct Cursor<'a> {
    pub(super) numbering: &'a Numbering,
    pub(super) rotations: Option<&'a Rotations>,
    /// Tables need none.
    pub(super) machine: Option<&'a mut Machine>,
    pub(super) scratch: &'a mut Scratch,
}

impl Cursor<'_> {
    /// How many rotations `id` stands for.
    #[inline]
    pub fn copies(&self, id: Id) -> u64 {
        self.rotations.map_or(1, |rotations| rotations.sizes[id as usize].into())
    }

    #[inline]
    pub fn allows(&self, id: Id) -> bool {
        self.numbering.allows(Rotations::unfold(self.rotations, id))
    }

    /// The configurations that have been numbered, with all their rotations.
    pub fn known(&self) -> u64 {
        self.numbering.len() as u64
    }

    /// The work of one step.
    #[inline]
    pub fn cost(&self) -> u64 {
        if matches!(self.numbering, Numbering::Dense(_)) { 1 } else { RULE_COST }
    }

    /// Gives the steps from a configuration that is not settled, and says whether it did.
    #[inline]
    pub fn expand_unless_settled(&mut self, id: Id, steps: &mut Steps) -> Result<bool, ExpandError> {
        match self.numbering {
            Numbering::Hashed(hashed) => {
                let machine = self.machine.as_mut().expect("hashed rows come with a machine");
                hashed.expand(machine, &mut self.scratch.hashed, id, false, steps)
            }
            Numbering::Dense(dense) => {
                let id = Rotations::unfold(self.rotations, id);
                if dense.legitimacy(id).settled {
                    return Ok(false);
                }
                dense.expand(id, steps, &mut self.scratch.dense).map_err(ExpandError::Unfinished)?;
                self.rotations.into_iter().for_each(|rotations| rotations.fold(steps));
                Ok(true)
            }
        }
    }
}
