//! Exact order statistics in bounded memory.
//!
//! A histogram counts each distinct value. When there are too many, it drops their low bits, and so counts narrow
//! ranges. A rank then gives a [`Bracket`], which another pass over the values narrows to the one value.

/// So many values wait unsorted. A cell that has no more needs no second pass.
const MOST_PENDING: usize = 1 << 17;
/// The most ranges that are kept of a cell that has more.
const MOST_BINS: usize = 1 << 14;
/// Whole numbers below this, which most values are, are counted without sorting.
const SMALL: usize = 1 << 12;

#[derive(Debug, Default)]
pub(crate) struct Histogram {
    small: Vec<u64>,
    pending: Vec<u64>,
    /// Sorted keys, less their `dropped_bits`, with their counts.
    counts: Vec<(u64, u64)>,
    dropped_bits: u32,
}

/// The wanted value is the `rank`-th, from 1, of those whose keys are from `first` to `last`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bracket {
    first: u64,
    last: u64,
    pub rank: u64,
}

/// An integer that sorts as `value` does.
fn key_of(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

fn value_of(key: u64) -> f64 {
    f64::from_bits(if key >> 63 == 1 { key & !(1 << 63) } else { !key })
}

impl Histogram {
    #[inline]
    pub fn add(&mut self, value: f64) {
        let whole = value as u32 as usize;
        if whole < SMALL && whole as f64 == value {
            if whole >= self.small.len() {
                self.small.resize(whole + 1, 0);
            }
            self.small[whole] += 1;
        } else {
            self.pending.push(key_of(value));
            if self.pending.len() == MOST_PENDING {
                self.absorb(MOST_BINS);
            }
        }
    }

    /// Counts the pending values, and widens the ranges until there are at most `most_bins`.
    fn absorb(&mut self, most_bins: usize) {
        let dropped_bits = self.dropped_bits;
        self.pending.iter_mut().for_each(|key| *key >>= dropped_bits);
        self.pending.sort_unstable();
        self.counts.extend(self.pending.chunk_by(u64::eq).map(|run| (run[0], run.len() as u64)));
        self.pending.clear();
        // The stable sort merges runs that are sorted already in one sweep.
        self.counts.sort_by_key(|(key, _)| *key);
        loop {
            self.counts.dedup_by(|next, kept| {
                let same = next.0 == kept.0;
                kept.1 += if same { next.1 } else { 0 };
                same
            });
            if self.counts.len() <= most_bins {
                return self.counts.shrink_to_fit();
            }
            self.dropped_bits += 1;
            self.counts.iter_mut().for_each(|(key, _)| *key >>= 1);
        }
    }

    /// Ends the counting, and gives what finds the value of a rank. Ranks past the last value have none.
    pub fn sorted(mut self) -> impl Fn(u64) -> Option<Bracket> {
        let small = self.small.iter().enumerate().filter(|(_, count)| **count > 0);
        self.counts.extend(small.map(|(whole, count)| (key_of(whole as f64) >> self.dropped_bits, *count)));
        self.absorb(usize::MAX);
        let Self { mut counts, dropped_bits, .. } = self;
        (1..counts.len()).for_each(|index| counts[index].1 += counts[index - 1].1);
        move |rank| {
            let index = counts.partition_point(|(_, so_far)| *so_far < rank);
            let first = counts.get(index)?.0 << dropped_bits;
            let before = index.checked_sub(1).map_or(0, |previous| counts[previous].1);
            Some(Bracket { first, last: first | ((1 << dropped_bits) - 1), rank: rank - before })
        }
    }
}

impl Bracket {
    pub fn is_exact(&self) -> bool {
        self.first == self.last
    }

    #[inline]
    pub fn contains(&self, value: f64) -> bool {
        (self.first..=self.last).contains(&key_of(value))
    }

    /// The least value that it could be.
    pub fn floor(&self) -> f64 {
        value_of(self.first)
    }
}
