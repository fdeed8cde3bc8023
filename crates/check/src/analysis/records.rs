//! What is known of each configuration, kept so that threads can share it.

use std::{
    ops::Range,
    sync::atomic::{
        AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use bytemuck::Zeroable;
use prefetch_index::prefetch_index;

use super::{
    equations::larger,
    rounds::{RoundCounter, Rounds},
};
use crate::space::{Id, Steps};

pub const UNBOUNDED: u32 = u32::MAX - 1;
const RECORDS_IN_A_PAGE: usize = 256;

/// How long one configuration can take to settle.
#[derive(Clone, Copy)]
pub struct Record {
    /// The most steps, moves and rounds.
    pub steps: u32,
    pub moves: u32,
    pub rounds: Rounds,
    /// The expected steps under a uniform daemon, and the most under any.
    pub mean: f64,
    pub expected: f64,
}

impl Record {
    pub const SETTLED: Self = Self { steps: 0, moves: 0, rounds: Rounds::SETTLED, mean: 0.0, expected: 0.0 };
    pub const NEVER: Self = Self {
        steps: UNBOUNDED,
        moves: UNBOUNDED,
        rounds: Rounds::UNBOUNDED,
        mean: f64::INFINITY,
        expected: f64::INFINITY,
    };
}

/// The ways in which some steps are more than one move each, in a single line.
#[derive(Clone, Copy, Default)]
pub struct Branching {
    pub has_coins: bool,
    pub has_choices: bool,
    /// Some step is more or less than one move.
    has_odd_moves: bool,
}

impl Branching {
    #[inline]
    pub fn of(steps: &Steps) -> Self {
        Self {
            has_coins: steps.outcomes.len() > steps.actions.len(),
            has_choices: steps.actions.len() > 1,
            has_odd_moves: steps.outcomes.iter().any(|outcome| outcome.moves != 1),
        }
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self {
            has_coins: self.has_coins | other.has_coins,
            has_choices: self.has_choices | other.has_choices,
            has_odd_moves: self.has_odd_moves | other.has_odd_moves,
        }
    }
}

/// Its new pages are touched only by the threads that fill them.
#[cold]
fn lengthen<T: Zeroable>(list: &mut Vec<T>, len: usize) {
    let mut old = std::mem::replace(list, bytemuck::zeroed_vec(len));
    list[..old.len()].swap_with_slice(&mut old);
}

#[derive(Default)]
pub struct Records {
    /// The rounds above one more than the steps, and then the mean. Zero until they are known.
    main: Vec<[AtomicU64; 2]>,
    /// Empty for as long as each step has been one move.
    moves: Vec<AtomicU32>,
    /// Empty for as long as they are just the most steps.
    expected: Vec<AtomicU64>,
}

impl Records {
    #[inline]
    pub fn grow(&mut self, len: usize) {
        if self.main.len() < len {
            let len = len.max(self.main.len() * 3 / 2);
            let [moves, expected] =
                [self.moves.len(), self.expected.len()].map(|old| if old == 0 { 0 } else { len });
            lengthen(&mut self.main, len);
            lengthen(&mut self.moves, moves);
            lengthen(&mut self.expected, expected);
        }
    }

    /// Writes to the pages of these records, and changes none. A new page that is read first is mapped twice, and
    /// the second time stops every other thread.
    pub fn touch(&self, ids: Range<usize>) {
        let records = self.main.iter().take(ids.end).skip(ids.start).step_by(RECORDS_IN_A_PAGE);
        records.for_each(|record| _ = record[0].compare_exchange(0, 0, Relaxed, Relaxed));
    }

    /// Whether there is room for what sets such steps apart from one move each, with no coin.
    #[inline]
    pub fn allows(&self, branching: Branching) -> bool {
        !(branching.has_odd_moves && self.moves.is_empty() || branching.has_coins && self.expected.is_empty())
    }

    /// Makes that room.
    #[inline]
    pub fn allow_for(&mut self, branching: Branching) {
        let ids = 0..self.main.len() as Id;
        if branching.has_odd_moves && self.moves.is_empty() {
            self.moves = ids.clone().map(|id| self.steps(id).into()).collect();
        }
        if branching.has_coins && self.expected.is_empty() {
            self.expected = ids.map(|id| self.expected(id).to_bits().into()).collect();
        }
    }

    #[inline]
    pub fn prefetch(&self, id: Id) {
        prefetch_index(&self.main, id as usize);
    }

    #[inline]
    pub fn is_known(&self, id: Id) -> bool {
        self.main.get(id as usize).is_some_and(|record| record[0].load(Acquire) != 0)
    }

    #[inline]
    pub fn steps(&self, id: Id) -> u32 {
        (self.main[id as usize][0].load(Relaxed) as u32).saturating_sub(1)
    }

    #[inline]
    pub fn rounds(&self, id: Id) -> Rounds {
        Rounds((self.main[id as usize][0].load(Relaxed) >> 32) as u32)
    }

    #[inline]
    pub fn moves(&self, id: Id) -> u32 {
        self.moves.get(id as usize).map_or_else(|| self.steps(id), |moves| moves.load(Relaxed))
    }

    #[inline]
    pub fn mean(&self, id: Id) -> f64 {
        f64::from_bits(self.main[id as usize][1].load(Relaxed))
    }

    #[inline]
    pub fn expected(&self, id: Id) -> f64 {
        match (self.expected.get(id as usize), self.steps(id)) {
            (Some(expected), _) => f64::from_bits(expected.load(Relaxed)),
            (None, UNBOUNDED) => f64::INFINITY,
            (None, steps) => steps.into(),
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Record {
        let (steps, moves, rounds) = (self.steps(id), self.moves(id), self.rounds(id));
        Record { steps, moves, rounds, mean: self.mean(id), expected: self.expected(id) }
    }

    /// Two threads may set one record at once, since they have worked out the same. True for the first.
    #[inline]
    pub fn set(&self, id: Id, record: Record) -> bool {
        let id = id as usize;
        self.moves.get(id).into_iter().for_each(|moves| moves.store(record.moves, Relaxed));
        self.expected.get(id).into_iter().for_each(|most| most.store(record.expected.to_bits(), Relaxed));
        self.main[id][1].store(record.mean.to_bits(), Relaxed);
        self.main[id][0].swap(u64::from(record.rounds.0) << 32 | u64::from(record.steps + 1), Release) == 0
    }

    /// The record of a configuration whose `steps`, of which it has some, all lead to known ones.
    #[inline]
    pub fn before(&self, steps: &Steps, counter: &mut RoundCounter) -> Record {
        debug_assert!(steps.outcomes.iter().all(|outcome| self.is_known(outcome.to)));
        let (mut most, mut mean, mut total, mut highest) = (0, 0.0, 0.0, Rounds::SETTLED);
        steps.for_each_outcome(|_, action, outcome| {
            (most, highest) = (most.max(self.steps(outcome.to)), highest.max(self.rounds(outcome.to)));
            mean += action.weight * outcome.chance * self.mean(outcome.to);
        });
        steps.actions.iter().for_each(|action| total += action.weight);
        let (rounds, mean) = (counter.before(steps, highest, |id| self.rounds(id)), 1.0 + mean / total);
        let mut record = Record { steps: UNBOUNDED.min(most + 1), rounds, mean, ..Record::SETTLED };
        if !self.moves.is_empty() {
            let moves = steps.outcomes.iter().map(|made| self.moves(made.to).saturating_add(made.moves));
            record.moves = moves.fold(0, u32::max).min(UNBOUNDED);
        }
        if !self.expected.is_empty() {
            let sums =
                steps.each().map(|(_, all)| all.iter().map(|one| one.chance * self.expected(one.to)).sum());
            record.expected = 1.0 + sums.fold(0.0, larger);
        }
        record
    }
}
