//! A set of rows that several threads add to at once. Each row is kept once, [packed](packing), and is numbered as it
//! is met. Rows are compared whole, never by their hashes alone.
//!
//! Threads never move or resize anything. One that finds [no room](NoRoom) stops, and once all have, the owner of the
//! set [makes room](Rows::make_room) and the work is tried again.
//!
//! A large table misses the cache at every look-up, and so does the row that it leads to. So rows are numbered a
//! [batch](Batch) at a time, which lets those misses overlap with each other.

mod growth;
mod packing;

use std::{
    hash::{BuildHasher, Hasher},
    hint::select_unpredictable,
    sync::atomic::{
        AtomicU32, AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use foldhash::quality::FixedState;
pub use packing::{Column, Packing};
use prefetch_index::prefetch_index;

/// The number of a row.
pub type Id = u32;

/// A limit on the rows is at most this, which leaves numbers for those that are added before it is noticed.
pub const MOST_ROWS: u64 = Id::MAX as u64 - (1 << 26);
/// Rows lie in blocks of this many, so that none is copied when the set grows.
const BLOCK: usize = 1 << 14;

const EMPTY: u32 = 0;

#[derive(Clone, Copy, Debug)]
pub enum NoRoom {
    ForRow,
    ForValue { column: usize, value: i64 },
}

/// Packed rows, end to end, that wait for their numbers.
#[derive(Default)]
pub struct Batch {
    pub words: Vec<u64>,
    /// Of the first rows, for which the table has been [asked](Rows::prefetch).
    hashes: Vec<u64>,
    /// For so many of those, the kept row has been asked for too.
    fetched: usize,
}

impl Batch {
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.hashes.clear();
        self.fetched = 0;
    }

    /// Adds a copy of a row, which may then be edited.
    #[inline]
    pub fn push(&mut self, row: &[u64]) -> &mut [u64] {
        let first = self.words.len();
        // For a word or two, this beats the call that `extend` makes.
        row.iter().for_each(|&word| self.words.push(word));
        &mut self.words[first..]
    }

    #[inline]
    pub fn pack(&mut self, packing: &Packing, row: &[i64]) -> Result<(), NoRoom> {
        let first = self.words.len();
        self.words.resize(first + packing.words, 0);
        packing.pack(row, &mut self.words[first..])
    }
}

/// Threads write this often, so it shares no cache line with what they only read.
#[derive(Default)]
#[repr(align(128))]
struct Count(AtomicUsize);

pub struct Rows {
    columns: Vec<Column>,
    pub packing: Packing,
    blocks: Vec<Vec<AtomicU64>>,
    /// At most three quarters full, and probed linearly. The `number_bits` of an entry are one more than the number of
    /// its row, or are all set while that is being written. Its other bits are a *tag* from the row's hash.
    table: Vec<AtomicU32>,
    number_bits: u32,
    /// It passes `capacity` only by rows that found no room.
    count: Box<Count>,
    capacity: usize,
}

#[inline]
fn hash(words: impl Iterator<Item = u64>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    words.for_each(|word| hasher.write_u64(word));
    hasher.finish()
}

impl Rows {
    pub fn new(columns: Vec<Column>, capacity: usize) -> Self {
        let (packing, blocks, table) = (Packing::new(&columns), vec![Vec::new()], Vec::new());
        let mut rows =
            Self { columns, packing, blocks, table, number_bits: 0, count: Box::default(), capacity: 0 };
        rows.grow(capacity.max(16));
        rows
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.count.0.load(Relaxed).min(self.capacity)
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    fn words(&self, id: Id) -> &[AtomicU64] {
        &self.blocks[id as usize / BLOCK][id as usize % BLOCK * self.packing.words..][..self.packing.words]
    }

    /// Gives a row both packed and unpacked.
    #[inline]
    pub fn read(&self, id: Id, words: &mut Vec<u64>, row: &mut [i64]) {
        words.clear();
        self.words(id).iter().for_each(|word| words.push(word.load(Relaxed)));
        self.packing.unpack(words, row);
    }

    /// Where the search for a hash begins.
    #[inline]
    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.table.len() as u64) >> 32) as usize
    }

    #[inline]
    fn tag(&self, bits: u64) -> u32 {
        bits as u32 & !self.number_bits
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.table.len() { 0 } else { place + 1 }
    }

    /// Asks for the memory that [`Self::number`] will need: the table for the batch's new rows, and the kept rows to
    /// which it leads for those of the last call. Other work can go on while that comes.
    #[inline]
    pub fn prefetch(&self, Batch { words, hashes, fetched }: &mut Batch) {
        let width = self.packing.words;
        for &hash in &hashes[std::mem::replace(fetched, hashes.len())..] {
            // Most rows are at home or in the next place. No branch asks which, since it would often be guessed wrong.
            let home = self.home(hash);
            let [first, second] =
                [home, self.after(home)].map(|place| self.table[place].load(Relaxed) ^ self.tag(hash));
            let id = first.min(second).wrapping_sub(1) as usize;
            let id = select_unpredictable(id < self.capacity, id, 0);
            prefetch_index(&self.blocks[id / BLOCK], id % BLOCK * width);
        }
        let mut rest = &words[hashes.len() * width..];
        while let Some(row) = rest.split_off(..width) {
            prefetch_index(&self.table, self.home(*hashes.push_mut(hash(row.iter().copied()))));
        }
    }

    /// Gives each row of the batch its number, in order, and empties the batch.
    #[inline]
    pub fn number(&self, batch: &mut Batch, mut give: impl FnMut(Id)) -> Result<(), NoRoom> {
        let width = self.packing.words;
        while batch.fetched * width < batch.words.len() {
            self.prefetch(batch);
        }
        let numbered = batch.hashes.iter().enumerate().try_for_each(|(index, &hash)| {
            self.find_or_add(hash, &batch.words[index * width..][..width])
                .map(&mut give)
                .ok_or(NoRoom::ForRow)
        });
        batch.clear();
        numbered
    }

    #[inline(always)]
    fn find_or_add(&self, hash: u64, row: &[u64]) -> Option<Id> {
        let (mut place, tag) = (self.home(hash), self.tag(hash));
        let is_it = |id| self.words(id).iter().zip(row).all(|(kept, &word)| kept.load(Relaxed) == word);
        loop {
            let entry = self.table[place].load(Acquire);
            let number = entry ^ tag;
            if entry == EMPTY {
                if self.table[place].compare_exchange(EMPTY, tag | self.number_bits, Relaxed, Relaxed).is_ok()
                {
                    return self.add(place, tag, row);
                }
            } else if number == self.number_bits {
                std::thread::yield_now();
            } else if number < self.number_bits && is_it(number - 1) {
                return Some(number - 1);
            } else {
                place = self.after(place);
            }
        }
    }

    /// This thread has claimed `place` in the table.
    #[inline]
    fn add(&self, place: usize, tag: u32, row: &[u64]) -> Option<Id> {
        let id = self.count.0.fetch_add(1, Relaxed);
        if id >= self.capacity {
            // The gap may hide a later entry, but that row cannot be added twice: nothing can, until the table is remade.
            self.table[place].store(EMPTY, Relaxed);
            return None;
        }
        self.words(id as Id).iter().zip(row).for_each(|(kept, &word)| kept.store(word, Relaxed));
        self.table[place].store(tag | (id as Id + 1), Release);
        Some(id as Id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(rows: &Rows, row: &[i64]) -> Result<Id, NoRoom> {
        let (mut batch, mut number) = (Batch::default(), 0);
        batch.pack(&rows.packing, row)?;
        rows.number(&mut batch, |id| number = id).map(|()| number)
    }

    fn three_columns() -> Rows {
        Rows::new([true, false, false].map(|is_open| Column { values: 0..=0, is_open }).into(), 0)
    }

    fn row(rows: &Rows, id: Id) -> [i64; 3] {
        let mut row = [0; 3];
        rows.read(id, &mut Vec::new(), &mut row);
        row
    }

    #[test]
    fn rows_keep_their_numbers_as_the_values_widen() {
        let edges = (0..63).flat_map(|bit| [(1_i64 << bit) - 1, -(1 << bit)]).chain([i64::MAX, i64::MIN]);
        let (all, mut rows) = (Vec::from_iter(edges.map(|value| [value, 1, !value])), three_columns());
        for (id, values) in (0..).zip(&all).chain((0..).zip(&all)) {
            while let Err(need) = number(&rows, values) {
                rows.make_room(need);
            }
            assert_eq!(number(&rows, values).unwrap(), id);
        }
        assert!((0..rows.len() as Id).map(|id| row(&rows, id)).eq(all));
    }

    #[test]
    fn threads_that_race_to_add_the_same_rows_add_each_once() {
        let (all, mut rows) = (Vec::from_iter((0..40_000).map(|n| [n, n % 7, -n])), three_columns());
        let add_all = |rows: &Rows| {
            all.iter()
                .try_for_each(|values| number(rows, values).map(|id| assert_eq!(row(rows, id), *values)))
        };
        loop {
            let needs = std::thread::scope(|scope| {
                [(); 3].map(|()| scope.spawn(|| add_all(&rows))).map(|thread| thread.join().unwrap().err())
            });
            needs.iter().flatten().for_each(|&need| rows.make_room(need));
            if needs.iter().all(Option::is_none) {
                break assert_eq!(rows.len(), all.len());
            }
        }
    }
}
