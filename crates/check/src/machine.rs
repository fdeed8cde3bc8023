//! A protocol's rules over rows of integers.

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use faultgap_rules::{Domain, Node, Role, Variable, Window};
use faultgap_settings::{Problem, Value};
use faultgap_topology::{Graph, NodeId};
use serde::Serialize;

use crate::{Unfinished, choices::Tape};

/// Which sets of enabled nodes a daemon may move in one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Adversary {
    Central,
    Distributed,
    Synchronous,
}

/// One variable of one node. A row has a value for each slot.
pub(crate) struct Slot {
    pub node: NodeId,
    pub variable: Variable,
    /// The values that the protocol starts from.
    pub declared: RangeInclusive<i64>,
    /// The values that a check starts from.
    pub starts: RangeInclusive<i64>,
}

impl Slot {
    pub fn is_level(&self) -> bool {
        matches!(self.variable.domain, Domain::Level(_))
    }
}

/// How a configuration stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Standing {
    pub legitimate: bool,
    /// Legitimate, and at rest if the protocol is meant to fall silent. Runs are measured up to here.
    pub settled: bool,
}

pub struct Machine {
    pub(crate) window: Box<dyn Window>,
    pub adversary: Adversary,
    pub(crate) silent: bool,
    pub(crate) slots: Vec<Slot>,
    first_slots: Vec<usize>,
    /// The slots that are levels.
    levels: Vec<usize>,
    /// The window's configuration.
    pub(crate) row: Vec<i64>,
    /// What the last attempt would make of it.
    pub(crate) next: Vec<i64>,
    /// The nodes that the attempt wrote, each with the rule that did.
    pub(crate) written: Vec<(NodeId, &'static str)>,
    gifts: Vec<(NodeId, &'static str)>,
}

impl Machine {
    pub fn new(window: Box<dyn Window>, adversary: Adversary, silent: bool) -> Self {
        let graph = window.graph().clone();
        let (mut slots, mut first_slots, mut row) = (Vec::new(), vec![0], Vec::new());
        for node in graph.nodes() {
            let first = slots.len();
            slots.extend(window.layout(node).variables.into_iter().map(|variable| {
                let declared = variable.domain.starts(Node::of(&graph, node));
                Slot { node, variable, starts: declared.clone(), declared }
            }));
            first_slots.push(slots.len());
            row.resize(slots.len(), 0);
            window.read(node, &mut row[first..]);
        }
        let levels = (0..slots.len()).filter(|&slot| slots[slot].is_level()).collect();
        let (written, gifts) = (Vec::new(), Vec::new());
        Self { window, adversary, silent, slots, first_slots, levels, next: row.clone(), row, written, gifts }
    }

    /// Gives the named variables other values to start from. Problems are under the variable's name.
    pub fn bound(&mut self, domain: &BTreeMap<String, [i64; 2]>) -> Result<(), Problem> {
        let starts = self.window.start_values(domain)?;
        self.slots.iter_mut().zip(starts).for_each(|(slot, starts)| slot.starts = starts);
        Ok(())
    }

    pub fn graph(&self) -> &Arc<Graph> {
        self.window.graph()
    }

    /// A node's variables in `row`, as a scenario writes them.
    pub fn show(&self, row: &[i64], node: NodeId) -> Value {
        self.window.layout(node).show(&row[self.span(node)])
    }

    #[inline]
    pub(crate) fn span(&self, node: NodeId) -> Range<usize> {
        self.first_slots[node as usize]..self.first_slots[node as usize + 1]
    }

    pub(crate) fn load(&mut self, row: &[i64]) {
        self.forget_attempt();
        for node in self.graph().nodes() {
            let span = self.span(node);
            if differ(&self.row[span.clone()], &row[span.clone()]) {
                self.window.write(node, &row[span]);
            }
        }
        self.row.copy_from_slice(row);
        self.next.copy_from_slice(row);
        self.window.refresh();
    }

    pub(crate) fn standing(&self) -> Standing {
        let legitimate = self.window.verdicts().0;
        Standing { legitimate, settled: legitimate && (!self.silent || self.window.enabled().is_empty()) }
    }

    /// Whether the protocol's model allows `row`. This is much quicker than loading it.
    pub(crate) fn allows(&mut self, row: &[i64]) -> bool {
        for node in self.graph().nodes() {
            let span = self.span(node);
            self.window.suppose(node, &row[span]);
        }
        self.window.is_possible()
    }

    pub(crate) fn health(&self) -> Result<(), Unfinished> {
        self.window.failure().map_or(Ok(()), |reason| Err(Unfinished::Failed(reason.to_owned())))
    }

    fn forget_attempt(&mut self) {
        while let Some((node, _)) = self.written.pop() {
            let span = self.span(node);
            self.next[span.clone()].copy_from_slice(&self.row[span]);
        }
    }

    /// Works out the step in which `movers` move, without taking it. Gives the number that change their state.
    pub(crate) fn attempt(&mut self, movers: &[NodeId], tape: &mut Tape) -> u32 {
        self.forget_attempt();
        tape.rewind();
        let mut moves = 0;
        for &node in movers {
            let span = self.span(node);
            tape.mover = node;
            if let Some((rule, recipient)) = self.window.rule(node, tape, &mut self.next[span.clone()]) {
                moves += u32::from(differ(&self.next[span.clone()], &self.row[span]));
                self.written.push((node, rule));
                self.gifts.extend(recipient.map(|recipient| (recipient, rule)));
            }
        }
        while let Some((node, rule)) = self.gifts.pop() {
            let span = self.span(node);
            self.window.receive(node, &mut self.next[span]);
            self.written.push((node, rule));
        }
        moves
    }

    /// The most important role among the node's variables that the attempt changes.
    pub(crate) fn change(&self, node: NodeId) -> Option<Role> {
        let changed = self.span(node).filter(|&slot| self.row[slot] != self.next[slot]);
        changed.map(|slot| self.slots[slot].variable.role).min()
    }

    /// Takes the attempted step.
    pub(crate) fn commit(&mut self) {
        while let Some((node, _)) = self.written.pop() {
            let span = self.span(node);
            self.window.write(node, &self.next[span.clone()]);
            self.row[span.clone()].copy_from_slice(&self.next[span]);
        }
        self.window.refresh();
    }

    /// How many nodes the attempted step would leave enabled.
    pub(crate) fn enabled_after(&mut self) -> usize {
        let [after, _] = [&self.next, &self.row].map(|row| {
            for &(node, _) in &self.written {
                let slots = &self.first_slots[node as usize..];
                self.window.write(node, &row[slots[0]..slots[1]]);
            }
            self.window.refresh();
            self.window.enabled().len()
        });
        after
    }

    /// Shifts all levels together so that the lowest is zero. Only their differences matter.
    pub(crate) fn normalize(&self, row: &mut [i64]) {
        let lowest = self.levels.iter().map(|&slot| row[slot]).min().unwrap_or(0);
        self.levels.iter().for_each(|&slot| row[slot] -= lowest);
    }
}

/// States are a few values long, so a loop beats the call that `!=` makes.
#[inline]
fn differ(a: &[i64], b: &[i64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a != b)
}

pub(crate) fn width(values: &RangeInclusive<i64>) -> u64 {
    values.end().abs_diff(*values.start()).saturating_add(1)
}

/// Moves `values` on to their next combination, the first changing fastest. False once all have been seen.
pub(crate) fn count_up(values: &mut [i64], ranges: &[RangeInclusive<i64>]) -> bool {
    values.iter_mut().zip(ranges).any(|(value, range)| {
        let has_more = *value < *range.end();
        *value = if has_more { *value + 1 } else { *range.start() };
        has_more
    })
}

pub(crate) fn firsts(ranges: &[RangeInclusive<i64>]) -> Vec<i64> {
    ranges.iter().map(|range| *range.start()).collect()
}
