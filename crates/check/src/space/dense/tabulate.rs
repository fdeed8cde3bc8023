//! Runs the rules ahead of the search: once for each state of a neighbourhood, and once to judge each configuration.

use std::ops::RangeInclusive;

use faultgap_rules::{Marks, Totals};
use faultgap_topology::NodeId;
use foldhash::HashMap;

use super::{Dense, Menu, Table};
use crate::{
    Machine, Purpose, Unfinished, Watch,
    machine::{Slot, count_up, firsts},
    space::{Id, Steps},
};

impl Dense {
    /// The table of what `node` can do. `None` if its moves cannot be written as amounts to add.
    pub(super) fn tabulate(
        &mut self,
        machine: &mut Machine,
        node: NodeId,
        reads: &[NodeId],
        watch: Watch,
    ) -> Result<Option<Table>, Unfinished> {
        let held = |(slot, range): (&Slot, &RangeInclusive<i64>)| {
            if reads.contains(&slot.node) { range.clone() } else { *range.start()..=*range.start() }
        };
        let ranges: Vec<_> = machine.slots.iter().zip(&self.ranges).map(held).collect();
        let (mut row, mut menus, mut steps) = (firsts(&ranges), Vec::new(), Steps::default());
        let (mut known, mut key) = (HashMap::<Vec<u64>, u32>::default(), Vec::new());
        loop {
            machine.load(&row);
            steps.clear();
            let mut fits = true;
            if machine.window.is_enabled(node) {
                let here = self.number(&row).expect("the row is within its ranges");
                steps.add(machine, &[node], |machine, tape| {
                    let there = self.number(&machine.next);
                    let apart = machine.written.len() == 1 || self.adversary.moves_one_node();
                    fits &= there.is_some()
                        && apart
                        && tape.draws.iter().all(|draw| draw.purpose != Purpose::StepBit);
                    there.unwrap_or(here).wrapping_sub(here)
                })?;
            }
            if !fits {
                return Ok(None);
            }
            let marks = machine.window.marks(node);
            key.clear();
            key.extend([
                marks.wrong.into(),
                marks.wrong_output.into(),
                marks.leader.into(),
                marks.flagged.into(),
                u64::from(marks.tokens),
            ]);
            key.extend(steps.actions.iter().flat_map(|action| [action.end.into(), action.weight.to_bits()]));
            key.push(u64::MAX);
            key.extend(
                steps
                    .outcomes
                    .iter()
                    .flat_map(|made| [made.to.into(), made.moves.into(), made.chance.to_bits()]),
            );
            menus.push(known.get(&key).copied().unwrap_or_else(|| {
                self.menus.push(Menu { steps: steps.clone(), marks });
                *known.entry(key.clone()).or_insert(self.menus.len() as u32 - 1)
            }));
            if menus.len() % (1 << 16) == 0 && !watch(0, self.len as u64) {
                return Err(Unfinished::Interrupted);
            }
            if !count_up(&mut row, &ranges) {
                break;
            }
        }
        let mut weight = 1;
        let weigh = |&node: &NodeId| {
            weight *= self.radices[node as usize];
            (node as usize, weight / self.radices[node as usize])
        };
        machine.health().map(|()| Some(Table { reads: reads.iter().map(weigh).collect(), menus }))
    }

    /// Finds how each configuration stands. From one number to the next, few nodes need another look.
    pub(super) fn judge_all(&mut self, machine: &mut Machine, watch: Watch) -> Result<(), Unfinished> {
        let nodes = self.radices.len();
        let lowest_read = |node: &usize| self.tables[*node].reads[0].0;
        let mut in_order: Vec<usize> = (0..nodes).collect();
        in_order.sort_by_key(lowest_read);
        let affected: Vec<usize> =
            (0..nodes).map(|top| in_order.partition_point(|node| lowest_read(node) <= top)).collect();
        // The sums over `in_order` from each place on, of the marks and of the enabled nodes.
        let mut sums = vec![(Totals::default(), 0); nodes + 1];
        let (mut row, mut digits, mut top) = (firsts(&self.ranges), vec![0; nodes], nodes - 1);
        self.standings = vec![0; self.len.div_ceil(4)];
        for id in 0..self.len {
            for node in 0..=top as NodeId {
                let span = machine.span(node);
                machine.window.suppose(node, &row[span]);
            }
            for place in (0..affected[top]).rev() {
                let node = in_order[place];
                let Menu { steps, marks } = &self.menus[self.tables[node].menu(&digits)];
                let (mut totals, enabled) = sums[place + 1];
                totals.replace(node as NodeId, Marks::default(), *marks);
                sums[place] = (totals, enabled + steps.actions.len());
            }
            if !machine.window.is_possible() {
                self.ruled_out.push(id as Id);
            } else if machine.window.accepts(&sums[0].0) {
                let settled = machine.silent == (sums[0].1 == 0);
                self.standings[id / 4] |= (1 + 2 * u8::from(settled)) << (id % 4 * 2);
            }
            count_up(&mut row, &self.ranges);
            let carry = |(digit, radix): (&mut u32, &u32)| {
                *digit = if *digit + 1 == *radix { 0 } else { *digit + 1 };
                *digit != 0
            };
            top = digits.iter_mut().zip(&self.radices).position(carry).unwrap_or(0);
            if id % (1 << 20) == 0 && !watch(0, self.len as u64) {
                return Err(Unfinished::Interrupted);
            }
        }
        machine.health()
    }
}
