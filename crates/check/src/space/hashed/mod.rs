//! Rows numbered as they are met. This works for all rules, whatever values their variables take.

mod cache;
mod run;

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use cache::Cache;
use faultgap_topology::NodeId;
pub use run::named_steps;
use run::run_rules;

use super::steps::{Detail, Steps, bit};
use crate::{
    Machine, Unfinished,
    levels::Shifts,
    machine::Legitimacy,
    rows::{Batch, Column, Id, NoRoom, Rows},
    slot::Slot,
};

/// Why a row was not expanded.
pub enum ExpandError {
    NoRoom(NoRoom),
    Unfinished(Unfinished),
}

/// What threads share.
pub struct Hashed {
    pub rows: Rows,
    /// For each row, zero or else one more than the [bits](Legitimacy::bits) of what is known.
    legitimacy: Vec<AtomicU8>,
    /// Whether steps come with [details](Detail).
    detailed: bool,
}

/// One thread's room to work in. It suits only the packing that the rows had when it was made.
#[derive(Default)]
pub struct Scratch {
    /// The row that was last visited, packed and unpacked, and whether the cache holds it in place of the machine.
    words: Vec<u64>,
    row: Vec<i64>,
    is_cached: bool,
    cache: Cache,
    pub batch: Batch,
    shifted: Vec<i64>,
    enabled: Vec<NodeId>,
}

fn column(slot: &Slot) -> Column {
    let mut column = Column { values: slot.declared.clone(), is_open: !slot.variable.domain.is_bounded() };
    column.include(*slot.starts.start());
    column.include(*slot.starts.end());
    if column.is_open {
        column.include(-1);
    }
    column
}

impl Hashed {
    pub fn new(machine: &Machine, capacity: usize, detailed: bool) -> Self {
        let rows = Rows::new(machine.slots.iter().map(column).collect(), capacity);
        Self { legitimacy: bytemuck::zeroed_vec(rows.capacity()), rows, detailed }
    }

    pub fn scratch(&self, machine: &Machine) -> Scratch {
        let is_plain = self.detailed || machine.levels.shifts == Shifts::Merged;
        let cache = if is_plain { Cache::default() } else { Cache::new(machine, &self.rows.packing) };
        Scratch { row: vec![0; machine.slots.len()], cache, ..Scratch::default() }
    }

    /// Keeps `scratch` fit for use.
    #[cold]
    pub fn make_room(&mut self, need: NoRoom, machine: &Machine, scratch: &mut Scratch) {
        self.rows.make_room(need);
        self.legitimacy.resize_with(self.rows.capacity(), AtomicU8::default);
        scratch.batch.clear();
        if matches!(need, NoRoom::ForValue { .. }) {
            *scratch = self.scratch(machine);
        }
    }

    /// Adds a row to the batch of `scratch`.
    #[inline]
    fn stage(&self, machine: &Machine, scratch: &mut Scratch, row: &[i64]) -> Result<(), NoRoom> {
        if machine.levels.shifts != Shifts::Merged {
            return scratch.batch.pack(&self.rows.packing, row);
        }
        row.clone_into(&mut scratch.shifted);
        machine.levels.normalize(&mut scratch.shifted);
        scratch.batch.pack(&self.rows.packing, &scratch.shifted)
    }

    pub fn number(&mut self, machine: &Machine, scratch: &mut Scratch, row: &[i64]) -> Id {
        let mut number = 0;
        scratch.batch.clear();
        while let Err(need) = self
            .stage(machine, scratch, row)
            .and_then(|()| self.rows.number(&mut scratch.batch, |id| number = id))
        {
            self.make_room(need, machine, scratch);
        }
        number
    }

    #[inline]
    fn visit(&self, machine: &mut Machine, scratch: &mut Scratch, id: Id) {
        let Scratch { words, row, is_cached, cache, .. } = scratch;
        self.rows.read(id, words, row);
        *is_cached = cache.look_up(machine, &self.rows.packing, words[0], row);
        if !*is_cached {
            machine.load(row);
        }
    }

    #[inline]
    fn known(&self, id: Id) -> Option<Legitimacy> {
        self.legitimacy[id as usize].load(Relaxed).checked_sub(1).map(Legitimacy::from_bits)
    }

    #[inline]
    pub fn legitimacy(&self, machine: &mut Machine, scratch: &mut Scratch, id: Id) -> Legitimacy {
        self.known(id).unwrap_or_else(|| {
            self.visit(machine, scratch, id);
            self.judge(machine, scratch, id)
        })
    }

    /// `id` has just been visited.
    #[inline]
    fn judge(&self, machine: &mut Machine, scratch: &mut Scratch, id: Id) -> Legitimacy {
        let found = if scratch.is_cached {
            scratch.cache.legitimacy(machine, &scratch.row)
        } else {
            machine.legitimacy()
        };
        // What failed rules say is of no use to another thread.
        self.legitimacy[id as usize].store((found.bits() + 1) * u8::from(machine.health().is_ok()), Relaxed);
        found
    }

    /// Gives the steps from a row. They are of no use if this says false: the row is settled, and runs do not go on
    /// `past_settled`.
    #[inline]
    pub fn expand(
        &self,
        machine: &mut Machine,
        scratch: &mut Scratch,
        id: Id,
        past_settled: bool,
        steps: &mut Steps,
    ) -> Result<bool, ExpandError> {
        steps.clear();
        scratch.batch.clear();
        self.visit(machine, scratch, id);
        if scratch.is_cached {
            // These come first, so that the table's memory is on its way while the row is judged.
            scratch
                .cache
                .expand(machine, scratch.words[0], steps, &mut scratch.batch)
                .map_err(ExpandError::Unfinished)?;
            self.rows.prefetch(&mut scratch.batch);
        }
        let is_end =
            !past_settled && self.known(id).unwrap_or_else(|| self.judge(machine, scratch, id)).settled;
        machine.health().map_err(ExpandError::Unfinished)?;
        if is_end {
            return Ok(false);
        } else if machine.levels.have_drifted(&scratch.row) {
            return Err(ExpandError::Unfinished(Unfinished::LevelsDrift));
        } else if !scratch.is_cached {
            self.stage_by_rules(machine, scratch, steps)?;
        }
        let mut outcomes = steps.outcomes.iter_mut();
        let give = |id| outcomes.next().expect("each outcome was staged").to = id;
        self.rows.number(&mut scratch.batch, give).map(|()| true).map_err(ExpandError::NoRoom)
    }

    /// Gives the steps from the row that the machine holds, and stages the row that each outcome leads to.
    fn stage_by_rules(
        &self,
        machine: &mut Machine,
        scratch: &mut Scratch,
        steps: &mut Steps,
    ) -> Result<(), ExpandError> {
        let (mut enabled, mut details) =
            (std::mem::take(&mut scratch.enabled), std::mem::take(&mut steps.details));
        let mut staged = Ok(());
        let ran = run_rules(machine, &mut enabled, steps, |machine, _, _| {
            details.extend(self.detailed.then(|| detail(machine)));
            staged = staged.and_then(|()| match machine.levels.shifts {
                Shifts::Merged => self.stage(machine, scratch, &machine.next),
                _ => machine.pack_attempt(&self.rows.packing, scratch.batch.push(&scratch.words)),
            });
        });
        (scratch.enabled, steps.details) = (enabled, details);
        ran.map_err(ExpandError::Unfinished).and(staged.map_err(ExpandError::NoRoom))
    }
}

fn detail(machine: &Machine) -> Detail {
    let mut detail = Detail::default();
    for (node, role) in machine.changes() {
        detail.changed[role as usize..].iter_mut().for_each(|nodes| *nodes |= bit(node));
    }
    detail
}
