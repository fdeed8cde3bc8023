//! Rows numbered in mixed radix, a digit for each node. Each node's rule runs once for each state of the nodes that
//! it can read, and from then on a move is an amount to add to the number.

mod rotations;

use std::ops::RangeInclusive;

use faultgap_rules::{Marks, Totals};
use faultgap_topology::NodeId;
use foldhash::HashMap;
pub use rotations::Rotations;

use super::{
    Id, Steps,
    steps::{MOST_STEPS, Outcome, too_many_steps},
};
use crate::{
    Adversary, Machine, Purpose, Unfinished, Watch,
    machine::{Standing, count_up, firsts, width},
};

/// All tables together may have this many entries.
const MOST_ENTRIES: u64 = 1 << 26;

/// What a node can do in some states of its neighbourhood. An outcome's `to` is the amount to add.
struct Menu {
    steps: Steps,
    marks: Marks,
}

struct Table {
    /// The nodes that it reads, each with the weight of its digit.
    reads: Vec<(usize, u32)>,
    menus: Vec<u32>,
}

impl Table {
    #[inline]
    fn menu(&self, digits: &[u32]) -> usize {
        self.menus[self.reads.iter().map(|&(node, weight)| digits[node] * weight).sum::<u32>() as usize]
            as usize
    }
}

pub struct Dense {
    adversary: Adversary,
    ranges: Vec<RangeInclusive<i64>>,
    /// Each node's number of states.
    radices: Vec<u32>,
    tables: Vec<Table>,
    menus: Vec<Menu>,
    /// Two bits for each configuration.
    standings: Vec<u8>,
    /// The configurations that the protocol's model does not allow, in rising order.
    ruled_out: Vec<Id>,
    len: usize,
    digits: Vec<u32>,
    scratch: Steps,
}

impl Dense {
    /// `None` if the rules leave the start values, are too wide to tabulate, or cannot move apart from each other.
    pub fn new(machine: &mut Machine, watch: Watch) -> Result<Option<Self>, Unfinished> {
        let graph = machine.graph().clone();
        let ranges: Vec<_> = machine.slots.iter().map(|slot| slot.starts.clone()).collect();
        let states = |node| ranges[machine.span(node)].iter().map(width).product::<u64>() as u32;
        let radices: Vec<u32> = graph.nodes().map(states).collect();
        let within_reach = |node| {
            let forest = graph.search_from(&[node]);
            graph.nodes().filter(|&other| forest.depth[other as usize] <= machine.window.reach()).collect()
        };
        let reads: Vec<Vec<NodeId>> = graph.nodes().map(within_reach).collect();
        let entries = |nodes: &Vec<NodeId>| {
            nodes.iter().map(|&node| u64::from(radices[node as usize])).product::<u64>()
        };
        if machine.slots.iter().any(|slot| slot.is_level())
            || reads.iter().map(entries).sum::<u64>() > MOST_ENTRIES
        {
            return Ok(None);
        }
        let mut dense = Self {
            adversary: machine.adversary,
            len: radices.iter().product::<u32>() as usize,
            digits: vec![0; radices.len()],
            ranges,
            radices,
            tables: Vec::new(),
            menus: Vec::new(),
            standings: Vec::new(),
            ruled_out: Vec::new(),
            scratch: Steps::default(),
        };
        for (node, reads) in graph.nodes().zip(&reads) {
            let Some(table) = dense.tabulate(machine, node, reads, watch)? else { return Ok(None) };
            dense.tables.push(table);
        }
        dense.judge_all(machine, watch)?;
        Ok(Some(dense))
    }

    fn tabulate(
        &mut self,
        machine: &mut Machine,
        node: NodeId,
        reads: &[NodeId],
        watch: Watch,
    ) -> Result<Option<Table>, Unfinished> {
        let held = |(slot, range): (&crate::machine::Slot, &RangeInclusive<i64>)| {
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
                    let apart = machine.written.len() == 1 || self.adversary == Adversary::Central;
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
    fn judge_all(&mut self, machine: &mut Machine, watch: Watch) -> Result<(), Unfinished> {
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
                totals.wrong += u32::from(marks.wrong);
                totals.wrong_output += u32::from(marks.wrong_output);
                totals.leaders += u32::from(marks.leader);
                totals.leader_sum += u64::from(marks.leader) * node as u64;
                totals.flagged += u32::from(marks.flagged);
                totals.tokens += u32::from(marks.tokens);
                sums[place] = (totals, enabled + steps.actions.len());
            }
            if !machine.window.is_possible() {
                self.ruled_out.push(id as Id);
            } else if machine.window.accepts(&sums[0].0) {
                let settled = !machine.silent || sums[0].1 == 0;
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

    fn number(&self, row: &[i64]) -> Option<Id> {
        row.iter().zip(&self.ranges).rev().try_fold(0, |high, (value, range)| {
            range.contains(value).then(|| high * width(range) as Id + (value - range.start()) as Id)
        })
    }

    pub fn row(&self, mut id: Id, row: &mut [i64]) {
        for (value, range) in row.iter_mut().zip(&self.ranges) {
            *value = range.start() + i64::from(id % width(range) as Id);
            id /= width(range) as Id;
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
    pub fn standing(&self, id: Id) -> Standing {
        let bits = self.standings[id as usize / 4] >> (id % 4 * 2);
        Standing { legitimate: bits & 1 != 0, settled: bits & 2 != 0 }
    }

    #[inline]
    pub fn expand(&mut self, id: Id, steps: &mut Steps) -> Result<(), Unfinished> {
        let mut rest = id;
        for (digit, radix) in self.digits.iter_mut().zip(&self.radices) {
            (*digit, rest) = (rest % radix, rest / radix);
        }
        let menus = self.tables.iter().map(|table| &self.menus[table.menu(&self.digits)].steps);
        let stay = [Outcome { to: id, moves: 0, chance: 1.0 }];
        for menu in menus.filter(|menu| !menu.actions.is_empty()) {
            if self.adversary == Adversary::Central {
                for (weight, outcomes) in menu.each() {
                    steps.outcomes.extend(
                        outcomes.iter().map(|made| Outcome { to: id.wrapping_add(made.to), ..*made }),
                    );
                    steps.close(weight);
                }
                continue;
            }
            if (steps.outcomes.len() + 1) * menu.outcomes.len() > MOST_STEPS {
                return Err(too_many_steps());
            }
            std::mem::swap(steps, &mut self.scratch);
            steps.clear();
            if self.adversary == Adversary::Distributed {
                steps.actions.extend(&self.scratch.actions);
                steps.outcomes.extend(&self.scratch.outcomes);
            }
            if self.adversary == Adversary::Distributed || self.scratch.actions.is_empty() {
                join(1.0, &stay, menu, steps);
            }
            self.scratch.each().for_each(|(weight, outcomes)| join(weight, outcomes, menu, steps));
        }
        Ok(())
    }
}

/// Adds the actions in which one more node moves along with those of a given action.
#[inline]
fn join(weight: f64, outcomes: &[Outcome], menu: &Steps, steps: &mut Steps) {
    for (its_weight, its_outcomes) in menu.each() {
        for its in its_outcomes {
            steps.outcomes.extend(outcomes.iter().map(|made| Outcome {
                to: made.to.wrapping_add(its.to),
                moves: made.moves + its.moves,
                chance: made.chance * its.chance,
            }));
        }
        steps.close(weight * its_weight);
    }
}
