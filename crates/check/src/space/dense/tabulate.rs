//! Runs the rules ahead of the search: once for each state of a neighbourhood, and once to judge each configuration.

use std::{ops::Range, sync::atomic::AtomicBool, sync::atomic::Ordering::Relaxed};

use faultgap_rules::{Marks, Totals};
use faultgap_topology::NodeId;

use super::{
    Dense,
    table::{Read, Table, spell},
};
use crate::{
    Machine, Purpose, Unfinished,
    rows::Id,
    slot::{count_up, firsts},
    space::{
        node_steps::{DistinctSteps, NodeSteps},
        steps::Steps,
    },
};

/// Is told that so many more entries or configurations are done, and says whether to go on.
pub type Report<'a> = &'a (dyn Fn(u64) -> bool + Sync);

const BETWEEN_REPORTS: usize = 1 << 10;

/// Why there is no table.
pub enum NoTable {
    /// Some move cannot be written as an amount to add.
    Move,
    /// A move writes a neighbour, whose whole state then matters.
    Gift,
    Unfinished(Unfinished),
}

impl Dense {
    /// What `node` reads. If it goes `by_views`, the states of a neighbour that look the same to it are one class.
    pub(super) fn reads(&self, machine: &Machine, node: NodeId, by_views: bool) -> Vec<Read> {
        let read = |other: NodeId| {
            let digits = 0..self.radices[other as usize];
            let mut states = digits.clone().map(|digit| {
                let mut state = vec![0; machine.span(other).len()];
                spell(digit, &self.ranges[machine.span(other)], &mut state);
                state
            });
            let link = self.graph.link(node, other).filter(|_| by_views && machine.evaluator.reach() == 1);
            let classes = link.and_then(|link| machine.evaluator.views(link, &mut states));
            let (classes, mut examples) = (classes.unwrap_or_else(|| digits.clone().collect()), Vec::new());
            for (digit, &class) in digits.zip(&classes) {
                examples.extend((class as usize == examples.len()).then_some(digit));
            }
            Read { node: other as usize, classes, examples, weight: 0 }
        };
        machine.within_reach(node).map(read).collect()
    }

    /// The table of what `node` can do. The work is in vain, and ends, once `is_hopeless` is set.
    pub(super) fn tabulate(
        &self,
        machine: &mut Machine,
        node: NodeId,
        reads: &[Read],
        is_hopeless: &AtomicBool,
        report: Report,
    ) -> Result<Table, NoTable> {
        let mut table = Table { reads: reads.to_vec(), entries: Vec::new(), distinct: Vec::new() };
        table.reads.iter_mut().fold(1, |weight, read| {
            read.weight = weight;
            weight * read.examples.len() as u32
        });
        let merges_states = reads.iter().any(|read| read.examples.len() < read.classes.len());
        let ranges: Vec<_> = reads.iter().map(|read| 0..=read.examples.len() as i64 - 1).collect();
        let (mut classes, mut row, mut steps) = (firsts(&ranges), firsts(&self.ranges), Steps::default());
        let mut distinct = DistinctSteps::default();
        loop {
            for (read, &class) in reads.iter().zip(&classes) {
                let span = machine.span(read.node as NodeId);
                spell(read.examples[class as usize], &self.ranges[span.clone()], &mut row[span]);
            }
            machine.write(&row);
            let marks = machine.evaluator.judge(node);
            let (here, mut no_table) = (self.number(&row).expect("the row is within its ranges"), None);
            steps.clear();
            let added = steps.add(machine, &[node], |machine, tape| {
                let (there, gives) = (self.number(&machine.next), machine.written.len() > 1);
                let reads_bits = tape.draws.iter().any(|draw| draw.purpose == Purpose::StepBit);
                if there.is_none() || reads_bits || (gives && !self.adversary.moves_one_node()) {
                    no_table = Some(NoTable::Move);
                } else if gives && merges_states {
                    no_table.get_or_insert(NoTable::Gift);
                }
                there.unwrap_or(here).wrapping_sub(here)
            });
            added.map_err(NoTable::Unfinished)?;
            if machine.written.is_empty() {
                steps.clear();
            } else if let Some(no_table) = no_table {
                return Err(no_table);
            }
            table.entries.push(distinct.add(&steps, marks));
            if table.entries.len().is_multiple_of(BETWEEN_REPORTS) {
                if !report(BETWEEN_REPORTS as u64) {
                    return Err(NoTable::Unfinished(Unfinished::Interrupted));
                } else if is_hopeless.load(Relaxed) {
                    return Err(NoTable::Move);
                }
            }
            if !count_up(&mut classes, &ranges) {
                return Ok(Table { distinct: distinct.all, ..table });
            }
        }
    }

    /// The legitimacy of these configurations, two bits each, and those that the protocol's model rules out. From one number
    /// to the next, few nodes need another look.
    pub(super) fn judge(
        &self,
        machine: &mut Machine,
        ids: Range<Id>,
        report: Report,
    ) -> Result<(Vec<u8>, Vec<Id>), Unfinished> {
        let nodes = self.radices.len();
        let lowest_read = |node: &usize| self.tables[*node].reads[0].node;
        let mut in_order: Vec<usize> = (0..nodes).collect();
        in_order.sort_by_key(lowest_read);
        let affected: Vec<usize> =
            (0..nodes).map(|top| in_order.partition_point(|node| lowest_read(node) <= top)).collect();
        // The sums over `in_order` from each place on, of the marks and of the enabled nodes.
        let mut sums = vec![(Totals::default(), 0); nodes + 1];
        let (mut row, mut digits, mut top) = (firsts(&self.ranges), Vec::new(), nodes - 1);
        self.row(ids.start, &mut row);
        self.digits(ids.start, &mut digits);
        let (mut legitimacy, mut ruled_out) = (vec![0; ids.len().div_ceil(4)], Vec::new());
        for (index, id) in ids.enumerate() {
            machine.suppose(&row, top + 1);
            for place in (0..affected[top]).rev() {
                let node = in_order[place];
                let NodeSteps { steps, marks } = self.tables[node].look_up(&digits);
                let (mut totals, enabled) = sums[place + 1];
                totals.replace(node as NodeId, Marks::default(), *marks);
                sums[place] = (totals, enabled + steps.actions.len());
            }
            if !machine.evaluator.is_possible() {
                ruled_out.push(id);
            } else if machine.evaluator.accepts(&sums[0].0) {
                legitimacy[index / 4] |=
                    machine.legitimacy_of(true, sums[0].1 == 0).bits() << (index % 4 * 2);
            }
            count_up(&mut row, &self.ranges);
            let carry = |(digit, radix): (&mut u32, &u32)| {
                *digit = if *digit + 1 == *radix { 0 } else { *digit + 1 };
                *digit != 0
            };
            top = digits.iter_mut().zip(&self.radices).position(carry).unwrap_or(0);
            if (index + 1).is_multiple_of(16 * BETWEEN_REPORTS) && !report(16 * BETWEEN_REPORTS as u64) {
                return Err(Unfinished::Interrupted);
            }
        }
        machine.health().map(|()| (legitimacy, ruled_out))
    }
}
