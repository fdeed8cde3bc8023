//! The memory that compiled code works in, and the services that it can ask for. All of this is safe Rust.

mod functions;
pub mod order;
pub mod shape;
pub mod tables;

use std::{
    cell::RefCell,
    ops::{Deref, DerefMut, Range},
};

pub use functions::FUNCTIONS;

use crate::{Constant, Kind, Snapshot, Text};

/// The size of the memory. It is a power of two, so that a mask keeps any address inside.
pub const WORDS: usize = 1 << 22;
pub type Words = [i64; WORDS];

/// The steps that the call may still take.
pub const FUEL: usize = 0;
/// The first free word of the heap, and its end. The heap follows the host's words, and lasts for one call.
pub const TOP: usize = 1;
pub const END: usize = 2;
/// How many more calls may be nested.
pub const DEPTH: usize = 3;
/// The number that goes with the tag that a service returned.
pub const NUMBER: usize = 4;
/// For a [`Heap`](crate::Heap): what lies below this is older than the call. And the end of the notes in the journal.
pub const MARK: usize = 5;
pub const NOTED: usize = 6;
/// The arguments or results of a function that is not inlined.
pub const PASSED: Range<usize> = 8..512;
/// Tables that are made at most once in a call, and so need no allocation.
pub const FIXED: Range<usize> = PASSED.end..8192;
/// Pairs of an address and what was there before the call.
pub const JOURNAL: Range<usize> = FIXED.end..1 << 18;
/// Enough for all the notes of code that runs once, which therefore need not check for room.
pub const SPARE_NOTES: usize = 1 << 15;
pub const HOST: usize = JOURNAL.end;
/// How many words a host has for what it gives and gets.
pub const HOST_WORDS: usize = WORDS - HOST;

/// What a service returns to bail out: the bits of a NaN that arithmetic never makes.
pub const FAILED: i64 = 0x7ff4_0bad_0bad_0bad;

/// The numbers of the services. Each takes three words and gives one.
pub mod service {
    /// These take a table, a key's bits, and the width of an item. See [`super::tables`].
    pub const FIND: u32 = 0;
    pub const PLACE: u32 = 1;
    pub const REMOVE: u32 = 2;
    pub const LENGTH: u32 = 3;
    pub const KEYS: u32 = 4;
    pub const CLEAR: u32 = 5;
    /// These take a frozen table's tag, and a key's tag and bits, or a position. They give a tag.
    pub const FROZEN_VALUE: u32 = 6;
    pub const FROZEN_KEY_AT: u32 = 7;
    pub const FROZEN_VALUE_AT: u32 = 8;
    /// Takes a string's tag and a place from 0.
    pub const BYTE: u32 = 9;
    /// Takes a table, the words of its header and fields, and the width of an item.
    pub const COPY: u32 = 10;
    pub const FIRST_FUNCTION: u32 = 16;
    pub const FIRST_OF_HOST: u32 = 256;
}

/// Answers [`Translator::ask`](crate::Translator::ask), or refuses, and then the call bails out.
pub trait Services {
    /// `words` are the host's.
    fn serve(&mut self, service: u32, arguments: [i64; 3], words: &mut [i64]) -> Option<i64>;
}

impl Services for () {
    fn serve(&mut self, _: u32, _: [i64; 3], _: &mut [i64]) -> Option<i64> {
        None
    }
}

/// As a slice, it is the host's words. A new one holds whatever its last user left.
pub struct Memory(Option<Box<Words>>);

thread_local! {
    /// A short trial takes less time than the system does to map and clear fresh pages.
    static SPARE: RefCell<Vec<Box<Words>>> = RefCell::default();
}

impl Default for Memory {
    fn default() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).or_else(|| vec![0; WORDS].try_into().ok()))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = SPARE.try_with(|spare| spare.borrow_mut().extend(self.0.take()));
    }
}

impl Memory {
    #[inline]
    pub(crate) fn words(&mut self) -> &mut Words {
        self.0.as_mut().expect("only dropping takes the words")
    }
}

impl Deref for Memory {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        &self.0.as_ref().expect("only dropping takes the words")[HOST..]
    }
}

impl DerefMut for Memory {
    #[inline]
    fn deref_mut(&mut self) -> &mut [i64] {
        &mut self.words()[HOST..]
    }
}

/// What one call can ask for.
pub struct Runtime<'a> {
    pub snapshot: &'a Snapshot,
    pub host: &'a mut dyn Services,
}

impl Runtime<'_> {
    #[inline(always)]
    pub fn serve(&mut self, words: &mut Words, service: u32, arguments: [i64; 3]) -> Option<i64> {
        match service.checked_sub(service::FIRST_OF_HOST) {
            Some(service) => self.host.serve(service, arguments, &mut words[HOST..]),
            None => self.serve_itself(words, service, arguments),
        }
    }

    #[inline(never)]
    fn serve_itself(
        &mut self,
        words: &mut Words,
        service: u32,
        arguments @ [a, b, c]: [i64; 3],
    ) -> Option<i64> {
        use service::*;
        let float = |bits: i64| f64::from_bits(bits as u64);
        let mut table = tables::Table { words, address: a as usize, width: c as usize };
        match service {
            FIRST_FUNCTION.. => {
                let (_, _, function) = FUNCTIONS.get((service - FIRST_FUNCTION) as usize)?;
                Some(function(arguments.map(float))?.to_bits() as i64)
            }
            FIND => Some(table.find(float(b)).unwrap_or(0) as i64),
            PLACE => table.place(float(b)).and_then(|address| table.pay(0).map(|()| address as i64)),
            REMOVE => table.remove(float(b)).and_then(|()| table.pay(0)).map(|()| 0),
            CLEAR => table.clear().map(|()| 0),
            LENGTH => Some(table.length()? as i64),
            KEYS => Some(table.list_keys(b)? as i64),
            COPY => Some(table.copy_to_top(b as usize)? as i64),
            BYTE => Some((*self.snapshot.bytes(Text(Kind::id(a))).get(b as usize)?).into()),
            _ => {
                let table = self.snapshot.table(Kind::id(a))?;
                let found = match service {
                    FROZEN_VALUE => table.get(Kind::constant(b, c as u64)?).unwrap_or(Constant::Nil),
                    FROZEN_KEY_AT => table.entries.get(b as usize)?.0,
                    _ => table.entries.get(b as usize)?.1,
                };
                let [tag, bits] = found.encoded();
                words[NUMBER] = bits;
                Some(tag)
            }
        }
    }
}
