//! All that a loaded script's functions can reach, copied out of its machine. Compiled code never changes it.

use std::{collections::HashMap, sync::Arc};

use foldhash::fast::FixedState;
use indexmap::IndexSet;

use crate::{
    Constant, Key, Text,
    bytecode::{self, Prototype},
    sort_for_loop,
};

/// Parts of Luau's library, written in Luau so that they are compiled with the function that calls them.
pub const LIBRARY: &str = include_str!("library.luau");

/// In place of the globals of [`LIBRARY`].
pub(crate) const NO_GLOBALS: u32 = u32::MAX;

pub enum Frozen {
    Table(Table),
    Closure(Closure),
    /// Anything else. Code that uses it is not compiled.
    Unknown,
}

pub struct Table {
    /// In the order of a loop over it.
    pub entries: Vec<(Constant, Constant)>,
    places: HashMap<Constant, usize, FixedState>,
    /// As `#` gives it.
    pub(crate) length: usize,
    /// The table that its metatable has as `__index`.
    pub fallback: Option<u32>,
    /// Its entries may differ from one snapshot to the next, so they are looked up and never written into the code.
    pub varies: bool,
    /// Its metatable has something else, so only its own entries can be relied on.
    pub is_exotic: bool,
}

pub struct Closure {
    pub prototype: usize,
    pub upvalues: Vec<Constant>,
    /// The frozen table of its global variables.
    pub globals: u32,
}

#[derive(Default)]
pub struct Snapshot {
    pub frozen: Vec<Frozen>,
    pub(crate) prototypes: Vec<Arc<Prototype>>,
    /// The functions of [`LIBRARY`], by the names that they stand in for.
    pub(crate) library: HashMap<Text, u32>,
    /// By chunk. The library has none.
    pub(crate) files: Vec<Option<String>>,
    texts: IndexSet<Box<[u8]>, FixedState>,
}

impl Table {
    pub fn new(entries: Vec<(Constant, Constant)>, length: usize) -> Self {
        let places = entries.iter().enumerate().map(|(place, (key, _))| (key.as_key(), place)).collect();
        Self { entries, places, length, fallback: None, varies: false, is_exotic: false }
    }

    #[inline(always)]
    pub fn get(&self, key: Constant) -> Option<Constant> {
        // The items of a list come first, so most numbers need no hashing.
        let item = if let Constant::Number(bits) = key { f64::from_bits(bits) as i32 as usize } else { 0 };
        match self.entries.get(item.wrapping_sub(1)) {
            Some(&(found, value)) if found == key => Some(value),
            None if self.entries.is_empty() => None,
            _ => self.look_up(key),
        }
    }

    #[inline(never)]
    fn look_up(&self, key: Constant) -> Option<Constant> {
        self.places.get(&key.as_key()).map(|&place| self.entries[place].1)
    }
}

impl Snapshot {
    pub fn intern(&mut self, text: &[u8]) -> Text {
        let known = self.texts.get_index_of(text);
        Text(known.unwrap_or_else(|| self.texts.insert_full(text.into()).0) as u32)
    }

    #[inline]
    pub fn bytes(&self, text: Text) -> &[u8] {
        self.texts.get_index(text.0 as usize).map_or(&[], |bytes| bytes)
    }

    pub fn spelling(&self, text: Text) -> String {
        String::from_utf8_lossy(self.bytes(text)).into_owned()
    }

    /// Puts the entries of a table in the order of a loop.
    pub fn sort(&self, entries: &mut [(Constant, Constant)]) {
        sort_for_loop(entries, |&(key, _)| match key {
            Constant::Number(bits) => Key::Number(f64::from_bits(bits)),
            Constant::Text(text) => Key::Text(self.bytes(text)),
            Constant::Flag(flag) => Key::Flag(flag),
            _ => Key::Other,
        });
    }

    /// Wherever a table or a closure holds `old`, it now holds `new`.
    pub fn replace(&mut self, old: Constant, new: Constant) {
        let replace = |held: &mut Constant| *held = if *held == old { new } else { *held };
        for frozen in &mut self.frozen {
            match frozen {
                Frozen::Table(table) => {
                    table.entries.iter_mut().map(|(_, value)| value).for_each(replace);
                    // What it would inherit from `old` is no longer known.
                    table.is_exotic |=
                        table.fallback.take_if(|fallback| Constant::Frozen(*fallback) == old).is_some();
                }
                Frozen::Closure(closure) => closure.upvalues.iter_mut().for_each(replace),
                Frozen::Unknown => {}
            }
        }
    }

    pub fn add(&mut self, frozen: Frozen) -> u32 {
        self.frozen.push(frozen);
        self.frozen.len() as u32 - 1
    }

    /// Gives the number of the chunk's first function. The others follow by their ids in the bytecode.
    pub fn add_chunk(&mut self, file: Option<&str>, bytecode: &[u8]) -> Option<usize> {
        let first = self.prototypes.len();
        let prototypes = bytecode::read(bytecode, self.files.len(), first, |text| self.intern(text))?;
        self.prototypes.extend(prototypes.into_iter().map(Arc::new));
        self.files.push(file.map(str::to_owned));
        Some(first)
    }

    /// `bytecode` is that of [`LIBRARY`]. Its globals are all builtins, by their names.
    pub fn add_library(&mut self, bytecode: &[u8]) -> Option<()> {
        for prototype in self.add_chunk(None, bytecode)?..self.prototypes.len() {
            let Some(name) = self.prototypes[prototype].name else { continue };
            let name = self.spelling(name).replacen('_', ".", 1);
            let name = self.intern(name.as_bytes());
            self.library.insert(name, self.frozen.len() as u32);
            self.frozen.push(Frozen::Closure(Closure {
                prototype,
                upvalues: Vec::new(),
                globals: NO_GLOBALS,
            }));
        }
        Some(())
    }

    #[inline]
    pub fn table(&self, place: u32) -> Option<&Table> {
        if let Frozen::Table(table) = self.frozen.get(place as usize)? { Some(table) } else { None }
    }
}
