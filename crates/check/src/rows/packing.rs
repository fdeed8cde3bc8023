//! A row of integers as bit fields in a few words.

use std::ops::RangeInclusive;

use super::NoRoom;

/// An open column gets up to this many spare bits, as long as they cost no further word.
const MOST_SPARE_BITS: u32 = 16;

/// The values that one place in a row is expected to hold.
#[derive(Clone)]
pub struct Column {
    pub values: RangeInclusive<i64>,
    /// Others are likely to turn up.
    pub is_open: bool,
}

impl Column {
    pub fn include(&mut self, value: i64) {
        self.values = value.min(*self.values.start())..=value.max(*self.values.end());
    }
}

/// A column's value is `least` plus these bits of a word.
#[derive(Clone, Copy, PartialEq)]
struct Field {
    word: u32,
    shift: u32,
    mask: u64,
    least: i64,
}

#[derive(Clone, Default, PartialEq)]
pub struct Packing {
    fields: Vec<Field>,
    /// The words in one row.
    pub words: usize,
}

impl Packing {
    pub fn new(columns: &[Column]) -> Self {
        // One word is worth packing anew more often. A wider row gives each open column a spare bit at least.
        let least = u32::from(Self::with_spare_bits(columns, 0).words > 1);
        let tightest = Self::with_spare_bits(columns, least);
        let wider = (least..=MOST_SPARE_BITS).map(|spare| Self::with_spare_bits(columns, spare));
        wider.take_while(|packing| packing.words == tightest.words).last().unwrap_or(tightest)
    }

    fn with_spare_bits(columns: &[Column], spare: u32) -> Self {
        let (mut word, mut used) = (0, 0);
        let field = |Column { values, is_open }: &Column| {
            let span = values.end().abs_diff(*values.start());
            let bits = (u64::BITS - span.leading_zeros() + spare * u32::from(*is_open)).min(u64::BITS);
            if used + bits > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            let (shift, mask) = (used % u64::BITS, u64::MAX.unbounded_shr(u64::BITS - bits));
            used += bits;
            // A column with negative values may grow either way, and any other only upwards.
            let margin = if *values.start() < 0 { (mask - span) / 2 } else { 0 };
            Field { word, shift, mask, least: values.start().wrapping_sub_unsigned(margin) }
        };
        let fields = columns.iter().map(field).collect();
        Self { fields, words: word as usize + 1 }
    }

    #[inline]
    pub fn get(&self, words: &[u64], column: usize) -> i64 {
        let Field { word, shift, mask, least } = self.fields[column];
        least.wrapping_add_unsigned(words[word as usize] >> shift & mask)
    }

    #[inline]
    pub fn set(&self, words: &mut [u64], column: usize, value: i64) -> Result<(), NoRoom> {
        let Field { word, shift, mask, least } = self.fields[column];
        let (word, bits) = (&mut words[word as usize], value.wrapping_sub(least) as u64);
        if bits > mask {
            return Err(NoRoom::ForValue { column, value });
        }
        *word = *word & !(mask << shift) | bits << shift;
        Ok(())
    }

    #[inline]
    pub fn pack(&self, row: &[i64], words: &mut [u64]) -> Result<(), NoRoom> {
        row.iter().enumerate().try_for_each(|(column, &value)| self.set(words, column, value))
    }

    #[inline]
    pub fn unpack(&self, words: &[u64], row: &mut [i64]) {
        row.iter_mut().enumerate().for_each(|(column, value)| *value = self.get(words, column));
    }

    /// The bits of a column, within its word.
    pub fn mask(&self, column: usize) -> u64 {
        self.fields[column].mask << self.fields[column].shift
    }
}
