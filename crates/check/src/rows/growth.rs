//! Makes room for more rows or for wider values, while no other thread is in the set.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use super::{BLOCK, EMPTY, Id, NoRoom, Packing, Rows, hash};

/// A table that is being remade asks for the place of the row this far ahead.
const LOOK_AHEAD: Id = 16;

impl Rows {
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

    pub(super) fn grow(&mut self, capacity: usize) {
        let (capacity, width) = (capacity.min(Id::MAX as usize - 1), self.packing.words);
        assert!(capacity > self.capacity, "a limit ends the work before the numbers run out");
        (*self.count.0.get_mut(), self.capacity) = (self.len(), capacity);
        self.blocks[0].resize_with(capacity.min(BLOCK) * width, AtomicU64::default);
        self.blocks.resize_with(capacity.div_ceil(BLOCK), || bytemuck::zeroed_vec(BLOCK * width));
        self.remake_table();
    }

    fn remake_table(&mut self) {
        // The old table goes first, so that the two are never in memory together.
        self.table = Vec::new();
        let places = (0..(self.capacity * 4 / 3).min(1 << 32)).into_par_iter().with_min_len(16 * BLOCK);
        // Zeros are written out, since a new page that is read first is mapped twice.
        self.table = places.map(|_| EMPTY.into()).collect();
        self.number_bits = u32::MAX >> (self.capacity as u32 + 1).leading_zeros();
        let hash_of = |id: Id| hash(self.words(id).iter().map(|word| word.load(Relaxed)));
        (0..self.len() as Id).into_par_iter().with_min_len(BLOCK).for_each(|id| {
            prefetch_index(
                &self.table,
                self.home(hash_of(id.saturating_add(LOOK_AHEAD).min(self.capacity as Id - 1))),
            );
            let hash = hash_of(id);
            let (mut place, entry) = (self.home(hash), self.tag(hash) | (id + 1));
            while self.table[place].load(Relaxed) != EMPTY
                || self.table[place].compare_exchange(EMPTY, entry, Relaxed, Relaxed).is_err()
            {
                place = self.after(place);
            }
        });
    }

    /// Packs the rows anew, with fresh spare bits above the values that each column has had.
    fn widen(&mut self, column: usize, value: i64) {
        let (len, mut columns) = (self.len(), std::mem::take(&mut self.columns));
        columns[column].is_open = true;
        columns[column].include(value);
        let (mut words, mut row) = (Vec::new(), vec![0; columns.len()]);
        for id in 0..len as Id {
            self.read(id, &mut words, &mut row);
            columns.iter_mut().zip(&row).for_each(|(column, &value)| column.include(value));
        }
        let old = std::mem::replace(&mut self.packing, Packing::new(&columns));
        let (new, mut packed) = (&self.packing, vec![0; self.packing.words]);
        for (first, block) in (0..).step_by(BLOCK).zip(&mut self.blocks) {
            let wider = bytemuck::zeroed_vec(block.len() / old.words * new.words);
            let narrower = std::mem::replace(block, wider);
            for (from, to) in
                narrower.chunks(old.words).zip(block.chunks(new.words)).take(len.saturating_sub(first))
            {
                words.clear();
                words.extend(from.iter().map(|word| word.load(Relaxed)));
                old.unpack(&words, &mut row);
                new.pack(&row, &mut packed).expect("the columns include every value");
                to.iter().zip(&packed).for_each(|(kept, &word)| kept.store(word, Relaxed));
            }
        }
        (*self.count.0.get_mut(), self.columns) = (len, columns);
        self.remake_table();
    }
}
