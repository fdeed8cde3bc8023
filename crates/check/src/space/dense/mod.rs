//! Rows numbered in mixed radix, a digit for each node. Each node's rule runs once for each thing that it can see,
//! and from then on a move is an amount to add to the number.

mod rotations;
mod table;
mod tabulate;

use std::{
    ops::RangeInclusive,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use faultgap_topology::{Graph, NodeId};
pub use rotations::Rotations;
use table::{Read, Table, spell};
use tabulate::NoTable;

use super::{
    node_steps::combine,
    steps::{Nodes, Steps},
};
use crate::{Adversary, Machine, Resources, Unfinished, machine::Legitimacy, rows::Id, slot::width};

/// All tables together may have this many entries.
const MOST_ENTRIES: u64 = 1 << 26;
/// A thread judges this many configurations at a time.
const JUDGED_AT_ONCE: Id = 1 << 16;

/// One thread's room to work in.
#[derive(Default)]
pub struct Scratch {
    digits: Vec<u32>,
    /// For each node, a place among its distinct steps.
    places: Vec<u32>,
    steps: Steps,
}

pub struct Dense {
    adversary: Adversary,
    graph: Arc<Graph>,
    order: Vec<NodeId>,
    ranges: Vec<RangeInclusive<i64>>,
    /// Each node's number of states.
    radices: Vec<u32>,
    tables: Vec<Table>,
    /// Two bits for each configuration.
    legitimacy: Vec<u8>,
    /// The configurations that the protocol's model does not allow, in rising order.
    ruled_out: Vec<Id>,
    len: usize,
    /// 2^64 / `len`, rounded up.
    reciprocal: u64,
}

impl Dense {
    /// `None` if the rules leave the start values, are too wide to tabulate, or cannot move apart from each other, or
    /// if the daemon has a state of its own, or if there are lists, whose slots are not independent digits.
    pub fn new(machine: &mut Machine, resources: Resources) -> Result<Option<Self>, Unfinished> {
        let graph = machine.graph().clone();
        if machine.starts().has_lists()
            || machine.adversary == Adversary::RoundRobin
            || (machine.adversary == Adversary::LocallyCentral && graph.node_count() > Nodes::BITS)
        {
            return Ok(None);
        }
        let ranges: Vec<_> = machine.slots.iter().map(|slot| slot.starts.clone()).collect();
        let states = |node| ranges[machine.span(node)].iter().map(width).product::<u64>() as u32;
        let radices: Vec<u32> = graph.nodes().map(states).collect();
        let len: u32 = radices.iter().product();
        let mut dense = Self {
            adversary: machine.adversary,
            order: machine.order.clone(),
            len: len as usize,
            reciprocal: (u64::MAX / u64::from(len)).wrapping_add(1),
            graph,
            ranges,
            radices,
            tables: Vec::new(),
            legitimacy: Vec::new(),
            ruled_out: Vec::new(),
        };
        let filled = match dense.fill(machine, true, resources) {
            Err(NoTable::Gift) => dense.fill(machine, false, resources),
            filled => filled,
        };
        match filled {
            Ok(()) => Ok(Some(dense)),
            Err(NoTable::Move | NoTable::Gift) => Ok(None),
            Err(NoTable::Unfinished(why)) => Err(why),
        }
    }

    fn fill(&mut self, machine: &mut Machine, by_views: bool, resources: Resources) -> Result<(), NoTable> {
        let reads: Vec<_> =
            self.graph.nodes().map(|node| (node, self.reads(machine, node, by_views))).collect();
        let size = |reads: &[Read]| reads.iter().map(|read| read.examples.len() as u64).product::<u64>();
        let entries: u64 = reads.iter().map(|(_, reads)| size(reads)).sum();
        if entries > MOST_ENTRIES {
            return Err(NoTable::Move);
        }
        let (done, total, is_hopeless) =
            (AtomicU64::new(0), entries + self.len as u64, AtomicBool::new(false));
        let report = &|more| (resources.watch)(done.fetch_add(more, Relaxed) + more, total);
        let tables = resources.share(machine, entries > 1 << 12, &reads, |machine, (node, reads)| {
            let table = self.tabulate(machine, *node, reads, &is_hopeless, report);
            table.inspect_err(|no_table| _ = is_hopeless.fetch_or(matches!(no_table, NoTable::Move), Relaxed))
        });
        // With one such move, whatever else a thread has met is for the search without tables to find.
        if is_hopeless.into_inner() {
            return Err(NoTable::Move);
        }
        self.tables = tables.into_iter().collect::<Result<_, _>>()?;
        let firsts: Vec<Id> = (0..self.len as Id).step_by(JUDGED_AT_ONCE as usize).collect();
        let judged = resources.share(machine, firsts.len() > 1, &firsts, |machine, &first| {
            self.judge(machine, first..(first + JUDGED_AT_ONCE).min(self.len as Id), report)
        });
        for part in judged {
            let (legitimacy, ruled_out) = part.map_err(NoTable::Unfinished)?;
            self.legitimacy.extend(legitimacy);
            self.ruled_out.extend(ruled_out);
        }
        Ok(())
    }

    fn number(&self, row: &[i64]) -> Option<Id> {
        row.iter().zip(&self.ranges).rev().try_fold(0, |high, (value, range)| {
            range.contains(value).then(|| high * width(range) as Id + (value - range.start()) as Id)
        })
    }

    pub fn row(&self, id: Id, row: &mut [i64]) {
        spell(id, &self.ranges, row);
    }

    /// A chain of divisions would be slow. So `id` becomes a fraction of all numbers, of which each multiplication gives
    /// the next digit from the top. That is exact, since the fraction has 64 bits and the numbers have 32.
    #[inline]
    fn digits(&self, id: Id, digits: &mut Vec<u32>) {
        let mut fraction = self.reciprocal.wrapping_mul(id.into());
        digits.resize(self.radices.len(), 0);
        for (digit, &radix) in digits.iter_mut().zip(&self.radices).rev() {
            let product = u128::from(fraction) * u128::from(radix);
            (*digit, fraction) = ((product >> 64) as u32, product as u64);
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn allows(&self, id: Id) -> bool {
        self.ruled_out.binary_search(&id).is_err()
    }

    #[inline]
    pub fn legitimacy(&self, id: Id) -> Legitimacy {
        Legitimacy::from_bits(self.legitimacy[id as usize / 4] >> (id % 4 * 2))
    }

    #[inline]
    pub fn expand(&self, id: Id, steps: &mut Steps, scratch: &mut Scratch) -> Result<(), Unfinished> {
        let Scratch { digits, places, steps: earlier } = scratch;
        self.digits(id, digits);
        // All are looked up before any is used, so that no look-up waits for a branch.
        places.clear();
        places.extend(self.tables.iter().map(|table| table.place(digits)));
        let of_node =
            |node: NodeId| &self.tables[node as usize].distinct[places[node as usize] as usize].steps;
        combine((self.adversary, &self.graph, &self.order), id, of_node, steps, earlier)
    }
}
