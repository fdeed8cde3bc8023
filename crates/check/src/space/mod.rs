//! The graph of configurations, with each one numbered and its steps worked out on demand.
//!
//! Where every variable stays within its start values, a configuration's number is its row in mixed radix and the
//! rules become [tables](dense) beforehand. Otherwise rows are [numbered as they are met](hashed), and the rules run as
//! the search goes. The two give the same steps, and the analyses cannot tell them apart.
//!
//! A dense space whose nodes are all alike is *folded*: one number then stands for every rotation of a row.

mod case;
mod cursor;
mod dense;
mod hashed;
mod node_steps;
mod numbering;
mod starts;
mod steps;

pub use cursor::Cursor;
use dense::Rotations;
pub use hashed::ExpandError;
use hashed::Hashed;
pub use numbering::RULE_COST;
use numbering::{Numbering, Scratch};
use rayon::prelude::*;
pub use starts::admit;
pub use steps::{Detail, Nodes, Outcome, Steps, bit, members};

pub use crate::rows::Id;
use crate::{
    Limit, Limits, Machine, Resources, Unfinished, Watch,
    levels::Shifts,
    machine::Legitimacy,
    probe::shifts,
    rows::{MOST_ROWS, NoRoom},
};

/// A start, and the index of each outcome taken from there.
pub type Path = (Id, Vec<usize>);

pub const WORK_BETWEEN_REPORTS: u64 = 1 << 18;

/// Where levels are merged, a small space is tested at enough shifts to make this many tests.
const SHIFT_TESTS: usize = 1 << 15;

pub struct Space<'a> {
    pub machine: &'a mut Machine,
    numbering: Numbering,
    rotations: Option<Rotations>,
    /// The first hashed rows are the starts.
    hashed_starts: usize,
    /// Where shifts of the levels are merged, how many starts each of those stands for.
    copies: Vec<u32>,
    pub limits: Limits,
    work: u64,
    pub watch: Watch<'a>,
    scratch: Scratch,
    /// The configurations that are dealt with, for the watch.
    pub done: u64,
    /// The steps from those configurations.
    pub transitions: u64,
}

impl<'a> Space<'a> {
    /// A space that holds nothing yet, and whose steps come with [details](Detail).
    pub fn empty(machine: &'a mut Machine, limits: Limits, watch: Watch<'a>) -> Self {
        let limits = Limits { states: limits.states.min(MOST_ROWS), ..limits };
        let hashed = Hashed::new(machine, 0, true);
        Self {
            scratch: Scratch { hashed: hashed.scratch(machine), ..Scratch::default() },
            machine,
            numbering: Numbering::Hashed(hashed),
            hashed_starts: 0,
            rotations: None,
            copies: Vec::new(),
            limits,
            work: 0,
            watch,
            done: 0,
            transitions: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rotations.as_ref().map_or_else(|| self.numbering.len(), |rotations| rotations.firsts.len())
    }

    /// The first numbers are those of the starts.
    pub fn start_count(&self) -> usize {
        if self.is_dense() { self.len() } else { self.hashed_starts }
    }

    /// No number is as high as this until [room is made](Self::make_room).
    pub fn capacity(&self) -> usize {
        if let Numbering::Hashed(hashed) = &self.numbering { hashed.rows.capacity() } else { self.len() }
    }

    pub fn is_dense(&self) -> bool {
        matches!(self.numbering, Numbering::Dense(_))
    }

    pub fn make_room(&mut self, need: NoRoom) {
        let Numbering::Hashed(hashed) = &mut self.numbering else {
            unreachable!("a dense space is complete")
        };
        hashed.make_room(need, self.machine, &mut self.scratch.hashed);
    }

    /// Does `work` on at most so many threads at once, and gives what each makes of it.
    pub fn with_cursors<T: Send>(
        &mut self,
        resources: Resources,
        most: usize,
        work: impl Fn(&mut Cursor) -> T + Sync,
    ) -> Vec<T> {
        let (numbering, rotations) = (&self.numbering, self.rotations.as_ref());
        let (threads, shifts) = (most.min(rayon::current_num_threads()), &self.machine.levels.shifts);
        if threads <= 1 {
            let (machine, scratch) = (Some(&mut *self.machine), &mut self.scratch);
            return vec![work(&mut Cursor { numbering, rotations, machine, scratch })];
        }
        let on_a_thread = |_| {
            let (mut machine, scratch) = (None, &mut Scratch::default());
            if let Numbering::Hashed(hashed) = numbering {
                let machine = machine.insert((resources.machine)());
                machine.levels.shifts = shifts.clone();
                scratch.hashed = hashed.scratch(machine);
            }
            work(&mut Cursor { numbering, rotations, machine: machine.as_mut(), scratch })
        };
        (0..threads).into_par_iter().with_max_len(1).map(on_a_thread).collect()
    }

    #[inline]
    pub fn folded(&self, id: Id) -> Id {
        self.rotations.as_ref().map_or(id, |rotations| rotations.class_of[id as usize])
    }

    /// The first of the rotations that `id` stands for.
    #[inline]
    pub fn unfolded(&self, id: Id) -> Id {
        Rotations::unfold(self.rotations.as_ref(), id)
    }

    /// Which nodes these are in the unfolded `id`, if they are numbered as in the row that stands for it.
    pub fn unfold_nodes(&self, id: Id, nodes: Nodes) -> Nodes {
        self.rotations
            .as_ref()
            .map_or(nodes, |all| steps::rotate(nodes, all.turns[id as usize], all.ring_size))
    }

    /// The work that is left.
    pub fn allowance(&self) -> u64 {
        self.limits.transitions - self.work
    }

    /// How many rotations `id` stands for.
    #[inline]
    pub fn rotations(&self, id: Id) -> u32 {
        self.rotations.as_ref().map_or(1, |rotations| rotations.sizes[id as usize])
    }

    /// Gives every rotation a number of its own from now on. `ids` rise, and so do the numbers that they become.
    pub fn unfold(&mut self, ids: Vec<Id>) -> Vec<Id> {
        let Some(Rotations { class_of, .. }) = self.rotations.take() else { return ids };
        let is_wanted = |&id: &Id| ids.binary_search(&class_of[id as usize]).is_ok();
        (0..class_of.len() as Id).filter(is_wanted).collect()
    }

    #[inline]
    pub fn allows(&self, id: Id) -> bool {
        self.numbering.allows(self.unfolded(id))
    }

    pub fn number(&mut self, row: &[i64]) -> Result<Id, Unfinished> {
        let Numbering::Hashed(hashed) = &mut self.numbering else {
            unreachable!("a dense space is complete")
        };
        let id = hashed.number(self.machine, &mut self.scratch.hashed, row);
        self.spend(0).map(|()| id)
    }

    pub fn row(&self, id: Id) -> Vec<i64> {
        self.unfolded_row(self.unfolded(id))
    }

    fn unfolded_row(&self, id: Id) -> Vec<i64> {
        let mut row = vec![0; self.machine.slots.len()];
        match &self.numbering {
            Numbering::Dense(dense) => dense.row(id, &mut row),
            Numbering::Hashed(hashed) => hashed.rows.read(id, &mut Vec::new(), &mut row),
        }
        row
    }

    #[inline]
    pub fn legitimacy(&mut self, id: Id) -> Legitimacy {
        let id = self.unfolded(id);
        match &mut self.numbering {
            Numbering::Dense(dense) => dense.legitimacy(id),
            Numbering::Hashed(hashed) => hashed.legitimacy(self.machine, &mut self.scratch.hashed, id),
        }
    }

    /// Every step from a configuration.
    #[inline]
    pub fn expand(&mut self, id: Id, steps: &mut Steps) -> Result<(), Unfinished> {
        self.expand_unfolded(self.unfolded(id), steps)?;
        self.rotations.iter().for_each(|rotations| rotations.fold(steps));
        Ok(())
    }

    #[inline]
    pub fn expand_unfolded(&mut self, id: Id, steps: &mut Steps) -> Result<(), Unfinished> {
        let cost = loop {
            match &self.numbering {
                Numbering::Dense(dense) => {
                    break dense.expand(id, steps, &mut self.scratch.dense).map(|()| 1)?;
                }
                Numbering::Hashed(hashed) => {
                    match hashed.expand(self.machine, &mut self.scratch.hashed, id, true, steps) {
                        Ok(_) => break RULE_COST,
                        Err(ExpandError::NoRoom(need)) => self.make_room(need),
                        Err(ExpandError::Unfinished(why)) => return Err(why),
                    }
                }
            }
        };
        self.spend(cost * (steps.outcomes.len() as u64 + 1))
    }

    /// Expands a configuration, and gives an outcome that is not legitimate if it has one.
    pub fn way_out(&mut self, id: Id, steps: &mut Steps) -> Result<Option<(Id, usize)>, Unfinished> {
        self.expand(id, steps)?;
        let outcome = steps.outcomes.iter().position(|outcome| !self.legitimacy(outcome.to).legitimate);
        // False copies can lead a wrapper to undo a state that was right, so closure is asked only of true ones.
        let counts =
            |_: &usize| !self.machine.derived.exist() || self.machine.derived.are_true_copies(&self.row(id));
        Ok(outcome.filter(counts).map(|outcome| (id, outcome)))
    }

    /// If rows that differ by a shift of the levels were counted as one, tests on each row that the rules allow it.
    pub fn test_merged_shifts(&mut self) -> Result<(), Unfinished> {
        if self.machine.levels.shifts != Shifts::Merged {
            return Ok(());
        }
        let count = (SHIFT_TESTS / self.len()).max(4);
        for id in 0..self.len() as Id {
            if self.machine.feels_shifts(&self.row(id), shifts().take(count)) {
                return Err(Unfinished::LevelsMatter);
            }
            self.spend(RULE_COST * count as u64)?;
        }
        Ok(())
    }

    /// Counts the steps from a configuration that is dealt with.
    #[inline]
    pub fn count_steps(&mut self, id: Id, steps: &Steps) {
        self.transitions += u64::from(self.rotations(id)) * steps.outcomes.len() as u64;
    }

    /// Until a configuration is dealt with, those that are being listed stand in.
    #[cold]
    fn report(&self) -> bool {
        let listed = if self.done == 0 { self.work / RULE_COST } else { 0 };
        (self.watch)(self.done + listed, self.numbering.len() as u64 + listed)
    }

    /// Counts work, and stops if a limit or the watch says so.
    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<(), Unfinished> {
        let reports_before = self.work / WORK_BETWEEN_REPORTS;
        self.work += work;
        if self.work > self.limits.transitions {
            Err(Unfinished::RanOut(Limit::Transitions))
        } else if self.numbering.len() as u64 > self.limits.states {
            Err(Unfinished::RanOut(Limit::States))
        } else if self.work / WORK_BETWEEN_REPORTS > reports_before && !self.report() {
            Err(Unfinished::Interrupted)
        } else {
            Ok(())
        }
    }
}
