//! Rows numbered as they are met. This is the plain meaning of the rules, and works for all of them.

use std::hash::BuildHasher;

use faultgap_topology::NodeId;
use foldhash::fast::FixedState;
use hashbrown::{HashTable, hash_table::Entry};

use super::{
    Detail, Id, Steps,
    steps::{MOST_STEPS, too_many_steps},
};
use crate::{
    Adversary, Machine, Step, Unfinished, adversary::keep_apart, choices::Tape, levels::Shifts,
    machine::Standing,
};

#[derive(Default)]
pub struct Hashed {
    /// The rows end to end. A value is its sign and size in groups of seven bits, so most take a byte.
    bytes: Vec<u8>,
    /// Where each row begins, and where the last ends.
    bounds: Vec<usize>,
    ids: HashTable<Id>,
    standings: Vec<Option<Standing>>,
    detailed: bool,
    /// The row that the machine holds, as far as this space knows.
    loaded: Vec<i64>,
    shifted: Vec<i64>,
    enabled: Vec<NodeId>,
}

impl Hashed {
    pub fn new(detailed: bool) -> Self {
        Self { bounds: vec![0], detailed, ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.standings.len()
    }

    pub fn number(&mut self, machine: &Machine, row: &[i64]) -> Id {
        self.shifted.clear();
        self.shifted.extend(row);
        if machine.levels.shifts == Shifts::Merged {
            machine.levels.normalize(&mut self.shifted);
        }
        let first = self.bytes.len();
        let folded = self.shifted.iter().map(|&value| ((value << 1) ^ (value >> 63)) as u64);
        if folded.clone().fold(0, |all, bits| all | bits) < 0x80 {
            self.bytes.extend(folded.map(|bits| bits as u8));
        } else {
            for mut rest in folded {
                while rest >= 0x80 {
                    self.bytes.push(rest as u8 | 0x80);
                    rest >>= 7;
                }
                self.bytes.push(rest as u8);
            }
        }
        let (new, hasher) = (&self.bytes[first..], FixedState::default());
        let stored = |&id: &Id| &self.bytes[self.bounds[id as usize]..self.bounds[id as usize + 1]];
        match self.ids.entry(hasher.hash_one(new), |id| stored(id) == new, |id| hasher.hash_one(stored(id))) {
            Entry::Occupied(known) => {
                self.bytes.truncate(first);
                *known.get()
            }
            Entry::Vacant(place) => {
                let id = *place.insert(self.standings.len() as Id).get();
                self.bounds.push(self.bytes.len());
                self.standings.push(None);
                id
            }
        }
    }

    pub fn row(&self, id: Id, row: &mut [i64]) {
        let values = self.bytes[self.bounds[id as usize]..].split_inclusive(|byte| *byte < 0x80);
        for (value, bytes) in row.iter_mut().zip(values) {
            let folded = bytes.iter().rev().fold(0, |high, byte| high << 7 | u64::from(byte & 0x7f));
            *value = (folded >> 1) as i64 ^ -((folded & 1) as i64);
        }
    }

    fn load(&mut self, machine: &mut Machine, id: Id) {
        let mut row = std::mem::take(&mut self.loaded);
        row.resize(machine.slots.len(), 0);
        self.row(id, &mut row);
        machine.load(&row);
        self.loaded = row;
    }

    pub fn standing(&mut self, machine: &mut Machine, id: Id) -> Standing {
        self.standings[id as usize].unwrap_or_else(|| {
            self.load(machine, id);
            *self.standings[id as usize].insert(machine.standing())
        })
    }

    /// If `named` is given, it gets the step behind each outcome.
    pub fn expand(
        &mut self,
        machine: &mut Machine,
        id: Id,
        steps: &mut Steps,
        mut named: Option<&mut Vec<Step>>,
    ) -> Result<(), Unfinished> {
        self.load(machine, id);
        machine.health()?;
        if machine.levels.have_drifted(&machine.row) {
            return Err(Unfinished::LevelsDrift);
        }
        let mut enabled = std::mem::take(&mut self.enabled);
        enabled.clear();
        enabled.extend(machine.window.enabled());
        enabled.sort_unstable();
        let (adversary, mut details) = (machine.adversary, std::mem::take(&mut steps.details));
        let graph = (adversary == Adversary::LocallyCentral).then(|| machine.graph().clone());
        if adversary.has_order() {
            enabled.clear();
            enabled.extend(machine.next_in_order());
        }
        let mut add = |movers: &[NodeId]| {
            steps.add(machine, movers, |machine: &Machine, tape: &Tape| {
                named
                    .iter_mut()
                    .for_each(|named| named.push(Step { movers: movers.into(), draws: tape.draws.clone() }));
                details.extend(self.detailed.then(|| detail(machine, movers)));
                self.number(machine, &machine.next)
            })
        };
        match adversary {
            _ if enabled.is_empty() => {}
            Adversary::Central | Adversary::RoundRobin | Adversary::Priority => {
                enabled.chunks(1).try_for_each(add)?
            }
            Adversary::Synchronous => add(&enabled)?,
            _ if enabled.len() > MOST_STEPS.ilog2() as usize => {
                return Err(too_many_steps());
            }
            Adversary::Distributed | Adversary::LocallyCentral => {
                let mut movers = Vec::new();
                for set in 1..1 << enabled.len() {
                    movers.clear();
                    movers.extend(
                        (0..).zip(&enabled).filter(|(bit, _)| set >> bit & 1 == 1).map(|(_, &node)| node),
                    );
                    graph.iter().for_each(|graph| keep_apart(&mut movers, graph));
                    if movers.len() == u32::count_ones(set) as usize {
                        add(&movers)?;
                    }
                }
            }
        }
        (self.enabled, steps.details) = (enabled, details);
        Ok(())
    }
}

fn detail(machine: &Machine, movers: &[NodeId]) -> Detail {
    let mut detail = Detail { movers: movers.iter().map(|node| 1 << node).sum(), ..Detail::default() };
    for &(node, _) in &machine.written {
        if let Some(role) = machine.change(node) {
            detail.changed[role as usize..].iter_mut().for_each(|nodes| *nodes |= 1 << node);
        }
    }
    detail
}
