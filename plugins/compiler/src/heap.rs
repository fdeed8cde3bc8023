//! Tables that last from call to call, for a host whose objects remember things.
//!
//! They lie in the same memory as any other, and are reached from the host's roots. A call notes each old word that
//! it overwrites, so that a bail can be undone. When garbage has piled up, what is reachable is copied to the other
//! half of the heap.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use crate::{
    Constant, Program, Runnable, Services, Text,
    runtime::{
        END, FUEL, HOST, JOURNAL, MARK, Memory, NOTED, TOP, WORDS, Words,
        shape::{Held, Kept, ROOT},
        tables::{ROOM, Table},
    },
};

/// Garbage that may always pile up, in words. It is little, so that the heap stays in cache.
const SLACK: usize = 16 << 10;

/// A machine gets the same table if it is made with this room for items and other keys, and then filled in this order.
pub struct Contents {
    pub room: [usize; 2],
    pub entries: Vec<(Constant, Held)>,
    /// Its place among the frozen tables.
    pub metatable: Option<u32>,
}

pub struct Heap {
    pub memory: Memory,
    /// The addresses of the host's own tables, which [`Translator::root`](crate::Translator::root) makes.
    pub roots: Vec<u32>,
    /// The starts of the half in use and of the other, and their size.
    halves: [usize; 2],
    size: usize,
    collect_at: usize,
}

impl Heap {
    /// The host keeps the first `used` of its words.
    pub fn new(program: &Program, used: usize) -> Self {
        let start = HOST + used;
        let size = program.heap_words.min(WORDS.saturating_sub(start) / 2);
        let mut memory = Memory::default();
        program.set_up(memory.words(), start..start + size);
        Self { memory, roots: Vec::new(), halves: [start, start + size], size, collect_at: start + SLACK }
    }

    /// Runs an entry, once `prepare` has been given the host's words and the roots. Gives those words, unless it bailed
    /// out. The tables are then as they were.
    #[inline(always)]
    pub fn run(
        &mut self,
        program: &Program,
        entry: Runnable,
        host: &mut dyn Services,
        prepare: impl FnOnce(&mut [i64], &[u32]) -> Option<()>,
    ) -> Option<&[i64]> {
        if self.memory.words()[TOP] as usize >= self.collect_at {
            self.collect(program);
        }
        let words = self.memory.words();
        (words[MARK], words[NOTED]) = (words[TOP], JOURNAL.start as i64);
        prepare(&mut words[HOST..], &self.roots)?;
        if !program.enter(entry, words, host) {
            undo(words);
            program.set_up(words, words[MARK] as usize..self.halves[0] + self.size);
            return None;
        }
        debug_assert!(
            words[MARK] <= words[TOP]
                && words[TOP] <= words[END]
                && JOURNAL.contains(&(words[NOTED] as usize))
        );
        Some(&words[HOST..])
    }

    /// Frees garbage, which changes the roots.
    #[cold]
    fn collect(&mut self, program: &Program) {
        let (mut top, live) = (self.memory.words()[TOP] as usize, self.copy_reachable(program));
        // A copy may be a little larger than its original. If they do not fit, the next call that needs room bails out.
        self.collect_at = live.map_or(usize::MAX, |live| {
            top = self.halves[0] + live;
            top + (2 * live + SLACK).min((self.size - live).div_ceil(2).max(self.size / 8))
        });
        program.set_up(self.memory.words(), top..self.halves[0] + self.size);
    }

    /// Gives how many words that is.
    fn copy_reachable(&mut self, program: &Program) -> Option<usize> {
        let (words, start, mut roots) = (self.memory.words(), self.halves[1], self.roots.clone());
        (words[TOP], words[END], words[MARK], words[FUEL]) =
            (start as i64, (start + self.size) as i64, 0, i64::MAX);
        let (mut moved, mut pending) = (HashMap::<_, _, FixedState>::default(), Vec::new());
        let mut relocate = |words: &mut Words, pending: &mut Vec<Kept>, table: Kept| {
            if let Some(&address) = moved.get(&table) {
                return Some(address);
            }
            let shape = program.shapes.get(&table.site)?;
            let width = shape.items.as_ref().map_or(0, |items| items.0);
            let address = Table { words, address: table.address, width }.copy_to_top(shape.words)?;
            pending.push(Kept { address, ..table });
            Some(*moved.entry(table).or_insert(address as i64))
        };
        for root in roots.iter_mut().filter(|root| **root != 0) {
            *root = relocate(words, &mut pending, Kept { site: ROOT, address: *root as usize })? as u32;
        }
        while let Some(Kept { site, address }) = pending.pop() {
            for (_, held, place) in program.shapes.get(&site)?.entries(words, address) {
                if let Held::Table(table) = held {
                    words[place % WORDS] = relocate(words, &mut pending, table)?;
                }
            }
        }
        self.roots = roots;
        self.halves.reverse();
        Some(words[TOP] as usize - start)
    }

    pub fn root(&self, root: usize) -> Kept {
        Kept { site: ROOT, address: self.roots[root] as usize }
    }

    /// A field that is nil is among the entries.
    pub fn contents(&mut self, program: &Program, Kept { site, address }: Kept) -> Contents {
        let (words, shape) = (self.memory.words(), &program.shapes[&site]);
        let room = if shape.items.is_some() { words[(address + ROOM) % WORDS].max(0) as usize } else { 0 };
        let (mut entries, mut metatable) = (Vec::new(), None);
        for (key, held, _) in shape.entries(words, address) {
            match (key, held) {
                (Constant::Text(Text::METATABLE), Held::Constant(Constant::Frozen(place))) => {
                    metatable = Some(place)
                }
                (Constant::Text(Text::METATABLE), _) => {}
                entry => entries.push(entry),
            }
        }
        Contents { room: [room >> 32, room as u32 as usize], entries, metatable }
    }
}

/// Puts back the words that the journal has, the latest first.
#[cold]
fn undo(words: &mut Words) {
    for note in (JOURNAL.start..words[NOTED] as usize).step_by(2).rev() {
        words[words[note] as usize % WORDS] = words[note + 1];
    }
}
