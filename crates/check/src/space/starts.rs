//! A space that begins with every start.

use super::{Space, dense::Dense, hashed::Hashed, numbering::Numbering};
use crate::{
    Limits, Machine, Resources, Unfinished,
    levels::Shifts,
    rows::{Id, MOST_ROWS},
};

/// So many starts are hashed together.
const BATCH: u64 = 64;

/// Refuses a machine that has too many starts.
pub fn admit(machine: &Machine, limits: Limits) -> Result<(), Unfinished> {
    let starts = machine.starts();
    match starts.count() {
        size if size <= limits.states.min(MOST_ROWS) => Ok(()),
        size if size < 1 << f64::MANTISSA_DIGITS => Err(Unfinished::TooLarge(size.to_string())),
        _ => {
            let digits: f64 = starts.factors().map(|factor| factor.min(f64::MAX).log10()).sum();
            Err(Unfinished::TooLarge(format!("about {:.1}e{}", 10f64.powf(digits.fract()), digits.floor())))
        }
    }
}

impl<'a> Space<'a> {
    /// A space whose first rows are all the starts.
    pub fn of_starts(machine: &'a mut Machine, resources: Resources<'a>) -> Result<Self, Unfinished> {
        admit(machine, resources.limits)?;
        let mut space = Self::empty(machine, resources.limits, resources.watch);
        match Dense::new(space.machine, resources)? {
            Some(dense) => (space.rotations, space.numbering) = (dense.rotations(), Numbering::Dense(dense)),
            None => space.hash_starts()?,
        }
        if space.starts().next().is_none() {
            return Err(Unfinished::Failed(
                "the protocol's model rules out every start within `check.domain`".to_owned(),
            ));
        }
        Ok(space)
    }

    fn hash_starts(&mut self) -> Result<(), Unfinished> {
        let (starts, merges) = (self.machine.starts(), self.machine.levels.shifts == Shifts::Merged);
        // Runs mostly leave the start values, or else the space would be dense.
        let capacity = (2 * starts.count()).min(self.limits.states + 1);
        let hashed = Hashed::new(self.machine, capacity as usize, false);
        (self.scratch.hashed, self.numbering) = (hashed.scratch(self.machine), Numbering::Hashed(hashed));
        let (mut row, mut has_more) = (starts.first(), true);
        while has_more {
            let (Numbering::Hashed(hashed), scratch) = (&mut self.numbering, &mut self.scratch.hashed) else {
                unreachable!("it has just been set")
            };
            let mut tried = 0;
            while has_more && tried < BATCH {
                let is_start = self.machine.allows(&row);
                if is_start && merges {
                    let id = hashed.number(self.machine, scratch, &row) as usize;
                    self.copies.resize(hashed.rows.len(), 0);
                    self.copies[id] += 1;
                } else if is_start {
                    scratch
                        .batch
                        .pack(&hashed.rows.packing, &row)
                        .expect("the columns hold the start values");
                }
                (has_more, tried) = (starts.advance(&mut row), tried + 1);
            }
            hashed.rows.number(&mut scratch.batch, drop).expect("there is room for the starts");
            self.spend(tried)?;
        }
        self.hashed_starts = self.len();
        Ok(())
    }

    /// Each start's number, and how many starts differ from it only by a rotation or a shift of the levels.
    pub fn starts(&self) -> impl Iterator<Item = (Id, u32)> {
        let allowed = (0..self.start_count() as Id).filter(|&id| self.allows(id));
        allowed.map(|id| (id, self.copies.get(id as usize).copied().unwrap_or_else(|| self.rotations(id))))
    }
}
