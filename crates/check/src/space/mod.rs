//! The graph of configurations, with each one numbered and its steps worked out on demand.
//!
//! Where every variable stays within its start values, a configuration's number is its row in mixed radix and the
//! rules are [tables](dense). Otherwise rows are [numbered as they are met](hashed), and the rules run each time.

mod dense;
mod hashed;
mod steps;

use dense::Dense;
use hashed::Hashed;
pub use steps::{Detail, Steps};

use crate::{
    Case, Limits, Machine, Step, Unfinished, Watch,
    machine::{Standing, count_up, firsts, width},
};

pub type Id = u32;

/// A start, and the index of each outcome taken from there.
pub type Path = (Id, Vec<usize>);

const WORK_BETWEEN_REPORTS: u64 = 1 << 18;

/// A step for which the rules run counts as this many from a table.
pub const RULE_COST: u64 = 16;
const MOST_STATES: u64 = Id::MAX as u64 - (1 << 26);

/// Refuses a machine that has too many starts.
pub fn admit(machine: &Machine, limits: Limits) -> Result<(), Unfinished> {
    let widths = || machine.slots.iter().map(|slot| width(&slot.starts));
    match widths().try_fold(1, u64::checked_mul) {
        Some(size) if size <= limits.states.min(MOST_STATES) => Ok(()),
        Some(size) => Err(Unfinished::TooLarge(size.to_string())),
        None => {
            let digits: f64 = widths().map(|width| (width as f64).log10()).sum();
            Err(Unfinished::TooLarge(format!("about {:.1}e{}", 10f64.powf(digits.fract()), digits.floor())))
        }
    }
}

enum Numbering {
    Dense(Dense),
    Hashed(Hashed),
}

pub struct Space<'a> {
    pub machine: &'a mut Machine,
    numbering: Numbering,
    /// For the first rows, how many starts each stands for. Empty if every row is one start.
    copies: Vec<u32>,
    pub limits: Limits,
    work: u64,
    watch: Watch<'a>,
    /// The configurations that are dealt with, for the watch.
    pub done: u64,
    /// The steps from those configurations.
    pub transitions: u64,
}

impl<'a> Space<'a> {
    /// A space that holds nothing yet, and whose steps come with [details](Detail).
    pub fn empty(machine: &'a mut Machine, limits: Limits, watch: Watch<'a>) -> Self {
        let limits = Limits { states: limits.states.min(MOST_STATES), ..limits };
        let numbering = Numbering::Hashed(Hashed::new(true));
        Self { machine, numbering, copies: Vec::new(), limits, work: 0, watch, done: 0, transitions: 0 }
    }

    /// A space whose first rows are all the starts.
    pub fn of_starts(machine: &'a mut Machine, limits: Limits, watch: Watch<'a>) -> Result<Self, Unfinished> {
        let ranges: Vec<_> = machine.slots.iter().map(|slot| slot.starts.clone()).collect();
        admit(machine, limits)?;
        let mut space = Self::empty(machine, limits, watch);
        if let Some(dense) = Dense::new(space.machine, watch)? {
            space.numbering = Numbering::Dense(dense);
            return Ok(space);
        }
        space.numbering = Numbering::Hashed(Hashed::new(false));
        let mut row = firsts(&ranges);
        loop {
            if space.machine.allows(&row) {
                let id = space.number(&row)? as usize;
                space.copies.resize(space.len(), 0);
                space.copies[id] += 1;
            }
            space.spend(1)?;
            if !count_up(&mut row, &ranges) {
                return Ok(space);
            }
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.numbering {
            Numbering::Dense(dense) => dense.len(),
            Numbering::Hashed(hashed) => hashed.len(),
        }
    }

    /// Each start's number, and how many starts differ from it only by a shift of the levels.
    pub fn starts(&self) -> impl Iterator<Item = (Id, u32)> {
        let count = if self.copies.is_empty() { self.len() } else { self.copies.len() };
        let allowed = (0..count as Id).filter(|&id| self.allows(id));
        allowed.map(|id| (id, self.copies.get(id as usize).copied().unwrap_or(1)))
    }

    /// Only a dense space numbers configurations that the protocol's model rules out.
    #[inline]
    pub fn allows(&self, id: Id) -> bool {
        !matches!(&self.numbering, Numbering::Dense(dense) if dense.ruled_out.binary_search(&id).is_ok())
    }

    pub fn number(&mut self, row: &[i64]) -> Result<Id, Unfinished> {
        let Numbering::Hashed(hashed) = &mut self.numbering else {
            unreachable!("a dense space is complete")
        };
        let id = hashed.number(self.machine, row);
        self.spend(0).map(|()| id)
    }

    pub fn row(&self, id: Id) -> Vec<i64> {
        let mut row = vec![0; self.machine.slots.len()];
        match &self.numbering {
            Numbering::Dense(dense) => dense.row(id, &mut row),
            Numbering::Hashed(hashed) => hashed.row(id, &mut row),
        }
        row
    }

    #[inline]
    pub fn standing(&mut self, id: Id) -> Standing {
        match &mut self.numbering {
            Numbering::Dense(dense) => dense.standing(id),
            Numbering::Hashed(hashed) => hashed.standing(self.machine, id),
        }
    }

    /// Every step from a configuration.
    #[inline]
    pub fn expand(&mut self, id: Id, steps: &mut Steps) -> Result<(), Unfinished> {
        steps.clear();
        let cost = match &mut self.numbering {
            Numbering::Dense(dense) => dense.expand(id, steps).map(|()| 1)?,
            Numbering::Hashed(hashed) => hashed.expand(self.machine, id, steps, None).map(|()| RULE_COST)?,
        };
        self.spend(cost * (steps.outcomes.len() as u64 + 1))
    }

    /// Counts work, and stops if a limit or the watch says so.
    #[inline]
    pub fn spend(&mut self, work: u64) -> Result<(), Unfinished> {
        let reports_before = self.work / WORK_BETWEEN_REPORTS;
        self.work += work;
        if self.work > self.limits.transitions {
            Err(Unfinished::RanOut("transitions"))
        } else if self.len() as u64 > self.limits.states {
            Err(Unfinished::RanOut("states"))
        } else if self.work / WORK_BETWEEN_REPORTS > reports_before
            && !(self.watch)(self.done, self.len() as u64)
        {
            Err(Unfinished::Interrupted)
        } else {
            Ok(())
        }
    }

    /// Names the movers and draws along a path.
    pub fn case(&mut self, (start, outcomes): &Path) -> Result<Case, Unfinished> {
        let (mut id, mut taken) = (*start, Vec::new());
        let (mut steps, mut plain) = (Steps::default(), Steps::default());
        for &outcome in outcomes {
            self.expand(id, &mut steps)?;
            let to = steps.outcomes[outcome].to;
            // Tables have forgotten who moved, so the step is found again among those of the rules themselves.
            let (mut hashed, mut named) = (Hashed::new(false), Vec::<Step>::new());
            let [from, wanted] = [id, to].map(|id| hashed.number(self.machine, &self.row(id)));
            plain.clear();
            hashed.expand(self.machine, from, &mut plain, Some(&mut named))?;
            let mut in_turn = [outcome].into_iter().chain(0..named.len());
            let found =
                in_turn.find(|&index| plain.outcomes.get(index).is_some_and(|made| made.to == wanted));
            let disagree =
                || Unfinished::Failed("the rules gave two answers for one configuration".to_owned());
            taken.push(named.swap_remove(found.ok_or_else(disagree)?));
            id = to;
        }
        Ok(Case { start: self.row(*start), steps: taken, ..Case::default() })
    }
}
