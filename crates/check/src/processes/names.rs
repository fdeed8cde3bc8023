//! The numbers by which rows refer to things. All threads share them.

use std::hash::Hash;

use faultgap_topology::Graph;
use foldhash::fast::FixedState;
use indexmap::IndexSet;

use faultgap_rules::actors::{Event, Local};

pub const TIMERS: u32 = u16::BITS;
/// The events that every node has. A timer's number is its own, and messages come after these.
pub const START: u32 = TIMERS;
pub const CRASH: u32 = TIMERS + 1;
pub const RECOVER: u32 = TIMERS + 2;

/// Things numbered as they are met.
pub struct Numbered<T>(IndexSet<T, FixedState>);

impl<T: Hash + Eq> Numbered<T> {
    fn of(first: impl IntoIterator<Item = T>) -> Self {
        Self(first.into_iter().collect())
    }

    pub fn number(&mut self, thing: T) -> u32 {
        self.0.insert_full(thing).0 as u32
    }

    pub fn get(&self, number: u32) -> &T {
        &self.0[number as usize]
    }
}

pub struct Names {
    /// By node.
    pub locals: Vec<Numbered<Local>>,
    pub events: Vec<Numbered<Event>>,
    /// By link: what it can hold, as events of its target. An empty link is 0.
    pub contents: Vec<Numbered<Vec<u32>>>,
}

impl Names {
    pub fn new(graph: &Graph) -> Self {
        let usual = || (0..TIMERS).map(Event::Timer).chain([Event::Start, Event::Crash, Event::Recover]);
        Self {
            locals: graph.nodes().map(|_| Numbered::of([])).collect(),
            events: graph.nodes().map(|_| Numbered::of(usual())).collect(),
            contents: (0..graph.link_count()).map(|_| Numbered::of([Vec::new()])).collect(),
        }
    }
}
