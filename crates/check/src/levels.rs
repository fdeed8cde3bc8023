//! Levels: unbounded variables of which only differences are meant to matter.
//!
//! A check follows their true values, since nothing stops a rule from comparing a level with a constant. Only if all
//! levels drift off together does it count as one the rows that differ by a shift, and it then tests that it may.

use std::ops::RangeInclusive;

use crate::slot::Slot;

/// What a check does with rows that differ by a shift of all levels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shifts {
    Apart,
    /// As `Apart`, but the check ends once all levels are above this range, or all are below.
    ApartWithin(RangeInclusive<i64>),
    Merged,
}

pub(crate) struct Levels {
    slots: Vec<usize>,
    pub shifts: Shifts,
}

impl Levels {
    pub fn new(slots: &[Slot]) -> Self {
        Self {
            slots: (0..slots.len()).filter(|&slot| slots[slot].is_level()).collect(),
            shifts: Shifts::Apart,
        }
    }

    pub fn exist(&self) -> bool {
        !self.slots.is_empty()
    }

    pub fn values(&self, row: &[i64]) -> impl Iterator<Item = i64> {
        self.slots.iter().map(|&slot| row[slot])
    }

    pub fn shift(&self, row: &mut [i64], by: i64) {
        self.slots.iter().for_each(|&slot| row[slot] += by);
    }

    /// The shift of `row` whose lowest level is zero.
    pub fn normalize(&self, row: &mut [i64]) {
        self.shift(row, -self.values(row).min().unwrap_or(0));
    }

    #[inline]
    pub fn have_drifted(&self, row: &[i64]) -> bool {
        matches!(&self.shifts, Shifts::ApartWithin(near) if self.are_beyond(row, near))
    }

    #[inline]
    pub fn are_beyond(&self, row: &[i64], near: &RangeInclusive<i64>) -> bool {
        self.values(row).all(|level| level > *near.end())
            || self.values(row).all(|level| level < *near.start())
    }
}
