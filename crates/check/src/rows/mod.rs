//! A set of rows that several threads add to at once. Each row is kept once, [packed](packing), and is numbered as it
//! is met. Rows are compared whole, never by their hashes alone.
//!
//! Threads never move or resize anything. One that finds [no room](NoRoom) stops, and once all have, the owner of the
//! set [makes room](Rows::make_room) and the work is tried again.
//!
//! A large table misses the cache at every look-up, and so does the row that it leads to. So rows are numbered a
//! [batch](Batch) at a time, which lets those misses overlap.

mod packing;

use std::{
    hash::{BuildHasher, Hasher},
    sync::atomic::{
        AtomicU64, AtomicUsize,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use foldhash::quality::FixedState;
pub use packing::{Column, Packing};
use prefetch_index::prefetch_index;
use rayon::prelude::*;

/// The number of a row.
pub type Id = u32;

/// A limit on the rows is at most this, which leaves numbers for those that are added before it is noticed.
pub const MOST_ROWS: u64 = Id::MAX as u64 - (1 << 26);
/// Rows lie in blocks of this many, so that none is copied when the set grows.
const BLOCK: usize = 1 << 14;

/// An entry of the table has the row's hash in its high half. The low half is one more than its number, or one of these.
const EMPTY: u64 = 0;
const BEING_WRITTEN: Id = Id::MAX;

#[derive(Clone, Copy, Debug)]
pub enum NoRoom {
    ForRow,
    ForValue { column: usize, value: i64 },
}

/// Packed rows, end to end, that wait for their numbers.
#[derive(Default)]
pub struct Batch {
    pub words: Vec<u64>,
    hashes: Vec<u32>,
}

impl Batch {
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
    /// At most three quarters full, and probed linearly.
    table: Vec<AtomicU64>,
    /// It passes `capacity` only by rows that found no room.
    count: Box<Count>,
    capacity: usize,
}

impl Rows {
    pub fn new(columns: Vec<Column>, capacity: usize) -> Self {
        let (packing, blocks, table) = (Packing::new(&columns), vec![Vec::new()], Vec::new());
        let mut rows = Self { columns, packing, blocks, table, count: Box::default(), capacity: 0 };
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

    /// Where the search for a hash begins. It rises with the hash, so a table is copied to a larger one in order.
    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.table.len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, place: usize) -> usize {
        if place + 1 == self.table.len() { 0 } else { place + 1 }
    }

    /// Gives each row of the batch its number, in order, and empties the batch.
    #[inline]
    pub fn number(
        &self,
        Batch { words, hashes }: &mut Batch,
        mut give: impl FnMut(Id),
    ) -> Result<(), NoRoom> {
        let (width, mut rest) = (self.packing.words, &words[..]);
        hashes.clear();
        while let Some(row) = rest.split_off(..width) {
            let mut hasher = FixedState::default().build_hasher();
            row.iter().for_each(|&word| hasher.write_u64(word));
            let hash = (hasher.finish() >> 32) as u32;
            prefetch_index(&self.table, self.home(hash));
            hashes.push(hash);
        }
        for &hash in &*hashes {
            let entry = self.table[self.home(hash)].load(Relaxed);
            let id = if (entry >> 32) as u32 == hash { (entry as Id).wrapping_sub(1) as usize } else { 0 };
            self.blocks
                .get(id / BLOCK)
                .into_iter()
                .for_each(|block| prefetch_index(block, id % BLOCK * width));
        }
        let numbered = hashes.iter().enumerate().try_for_each(|(index, &hash)| {
            self.find_or_add(hash, &words[index * width..][..width]).map(&mut give).ok_or(NoRoom::ForRow)
        });
        words.clear();
        numbered
    }

    #[inline]
    fn find_or_add(&self, hash: u32, row: &[u64]) -> Option<Id> {
        let (mut place, tag) = (self.home(hash), u64::from(hash) << 32);
        loop {
            let entry = self.table[place].load(Acquire);
            if entry == EMPTY {
                let claim = tag | u64::from(BEING_WRITTEN);
                if self.table[place].compare_exchange(EMPTY, claim, Relaxed, Relaxed).is_ok() {
                    return self.add(place, tag, row);
                }
            } else if (entry >> 32) as u32 != hash {
                place = self.after(place);
            } else if entry as Id == BEING_WRITTEN {
                std::thread::yield_now();
            } else if self
                .words(entry as Id - 1)
                .iter()
                .zip(row)
                .all(|(kept, &word)| kept.load(Relaxed) == word)
            {
                return Some(entry as Id - 1);
            } else {
                place = self.after(place);
            }
        }
    }

    /// This thread has claimed `place` in the table.
    #[inline]
    fn add(&self, place: usize, tag: u64, row: &[u64]) -> Option<Id> {
        let id = self.count.0.fetch_add(1, Relaxed);
        if id >= self.capacity {
            // The gap may hide a later entry, but that row cannot be added twice: nothing can, until the table is remade.
            self.table[place].store(EMPTY, Relaxed);
            return None;
        }
        self.words(id as Id).iter().zip(row).for_each(|(kept, &word)| kept.store(word, Relaxed));
        self.table[place].store(tag | (id as u64 + 1), Release);
        Some(id as Id)
    }

    /// Does nothing if an earlier call has made that room. Rows keep their numbers, but may be packed in another way.
    #[cold]
    pub fn make_room(&mut self, need: NoRoom) {
        match need {
            NoRoom::ForRow if self.len() < self.capacity => {}
            NoRoom::ForRow => self.grow(2 * self.capacity),
            NoRoom::ForValue { column, value } => {
                if self.packing.set(&mut vec![0; self.packing.words], column, value).is_err() {
                    self.widen(column, value);
                }
            }
        }
    }

    fn grow(&mut self, capacity: usize) {
        let (capacity, width) = (capacity.min(BEING_WRITTEN as usize - 1), self.packing.words);
        assert!(capacity > self.capacity, "a limit ends the work before the numbers run out");
        (*self.count.0.get_mut(), self.capacity) = (self.len(), capacity);
        self.blocks[0].resize_with(capacity.min(BLOCK) * width, AtomicU64::default);
        self.blocks.resize_with(capacity.div_ceil(BLOCK), || bytemuck::zeroed_vec(BLOCK * width));
        let old = std::mem::replace(&mut self.table, bytemuck::zeroed_vec((capacity * 4 / 3).min(1 << 32)));
        old.par_chunks(1 << 16).for_each(|entries| {
            for entry in entries.iter().map(|entry| entry.load(Relaxed)).filter(|&entry| entry != EMPTY) {
                let mut place = self.home((entry >> 32) as u32);
                while self.table[place].compare_exchange(EMPTY, entry, Relaxed, Relaxed).is_err() {
                    place = self.after(place);
                }
            }
        });
    }

    /// Where one open column has gone, the others are likely to follow. So they are all widened at once.
    fn widen(&mut self, column: usize, value: i64) {
        let (mut columns, mut words) = (self.columns.clone(), Vec::new());
        let (mut row, mut batch) = (vec![0; columns.len()], Batch::default());
        columns[column].is_open = true;
        columns.iter_mut().filter(|column| column.is_open).for_each(|column| column.include(value));
        for id in 0..self.len() as Id {
            self.read(id, &mut words, &mut row);
            columns.iter_mut().zip(&row).for_each(|(column, &value)| column.include(value));
        }
        let wider = Self::new(columns, self.capacity);
        for id in 0..self.len() as Id {
            self.read(id, &mut words, &mut row);
            batch.pack(&wider.packing, &row).expect("the columns include every value");
            if id % 64 == 63 || id as usize + 1 == self.len() {
                wider.number(&mut batch, drop).expect("it has the same capacity");
            }
        }
        assert_eq!(wider.len(), self.len(), "rows that differ stay apart");
        *self = wider;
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
