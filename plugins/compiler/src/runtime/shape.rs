//! How the tables that outlive a call lie in the memory, for the Rust that collects and reads them.

use super::{WORDS, Words, tables::Table};
use crate::{Constant, Kind, Text, constant::Site};

/// The site of the tables from which all lasting ones are reached.
pub const ROOT: Site = 0;

/// A word of a value: the same in all values of its type, or at an offset.
#[derive(Clone, Copy)]
pub enum Part {
    Fixed(i64),
    At(usize),
}

/// How the values of one type lie in the memory: the tag, and for each kind its word.
#[derive(Clone)]
pub struct Format {
    pub tag: Part,
    pub kinds: Vec<(Kind, Part)>,
}

/// How the tables from one constructor do.
#[derive(Clone, Default)]
pub struct Shape {
    pub words: usize,
    pub fields: Vec<(Text, usize, Format)>,
    /// With their width.
    pub items: Option<(usize, Format)>,
}

/// One lasting table. It is valid until the next call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kept {
    pub(crate) site: Site,
    pub(crate) address: usize,
}

pub enum Held {
    Constant(Constant),
    Table(Kept),
}

impl Format {
    /// The value at `address`. With a table comes the address of the word that points at it.
    fn read(&self, words: &Words, address: usize) -> Option<(Held, usize)> {
        let read = |part| match part {
            Part::Fixed(word) => (word, 0),
            Part::At(offset) => (words[(address + offset) % WORDS], address + offset),
        };
        let tag = read(self.tag).0;
        let &(kind, part) = self.kinds.iter().find(|(kind, _)| kind.tag() == tag)?;
        let (word, place) = read(part);
        Some(match kind {
            Kind::Table(site) => (Held::Table(Kept { site, address: word as usize }), place),
            _ => (Held::Constant(Kind::constant(tag, word as u64)?), 0),
        })
    }
}

impl Shape {
    fn table<'a>(&self, words: &'a mut Words, address: usize) -> Option<Table<'a>> {
        self.items.as_ref().map(|&(width, _)| Table { words, address, width })
    }

    /// With a table comes the address of the word that points at it.
    pub fn entries(&self, words: &mut Words, address: usize) -> Vec<(Constant, Held, usize)> {
        let numbered = self.table(words, address).map(|table| table.entries()).unwrap_or_default();
        let items = self.items.iter().flat_map(|(_, format)| {
            numbered.iter().map(move |&(key, at)| (Constant::number(key), at, format))
        });
        let fields = self
            .fields
            .iter()
            .map(|(name, offset, format)| (Constant::Text(*name), address + offset, format));
        let read = |(key, at, format): (_, _, &Format)| {
            format.read(words, at).map(|(held, place)| (key, held, place))
        };
        items.chain(fields).filter_map(read).collect()
    }
}
