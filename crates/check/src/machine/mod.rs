//! A protocol's rules on one network under one daemon, over rows of integers.

mod attempt;

use std::{
    collections::BTreeMap,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use faultgap_rules::{Combinations, Domain, Evaluator, Input, Part, Role, Variable};
use faultgap_settings::{Problem, Value};
use faultgap_topology::{Graph, NodeId};

use crate::{Adversary, Fairness, Unfinished, derived::DerivedSlots, levels::Levels, slot::Slot};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Legitimacy {
    pub legitimate: bool,
    /// Legitimate, and at rest exactly if the protocol is meant to fall silent. Runs are measured up to here.
    pub settled: bool,
}

impl Legitimacy {
    #[inline]
    pub fn bits(self) -> u8 {
        u8::from(self.legitimate) | u8::from(self.settled) << 1
    }

    #[inline]
    pub fn from_bits(bits: u8) -> Self {
        Self { legitimate: bits & 1 != 0, settled: bits & 2 != 0 }
    }
}

pub struct Machine {
    pub(crate) graph: Arc<Graph>,
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub adversary: Adversary,
    pub fairness: Fairness,
    pub(crate) silent: bool,
    pub(crate) slots: Vec<Slot>,
    first_slots: Vec<usize>,
    pub(crate) levels: Levels,
    pub(crate) derived: DerivedSlots,
    /// The nodes in the order of an adversary that has one.
    pub(crate) order: Vec<NodeId>,
    /// For round-robin, the last slot. It holds the place in `order` from which the daemon looks for a mover.
    turn: Option<usize>,
    /// How many rows have been loaded, as a measure of work.
    pub(crate) loads: u64,
    /// The evaluator's configuration.
    pub(crate) row: Vec<i64>,
    /// What the last attempt would make of it.
    pub(crate) next: Vec<i64>,
    /// The row that was last [supposed](Self::suppose).
    supposed: Vec<i64>,
    /// The nodes that the attempt wrote, each with the rule that did.
    pub(crate) written: Vec<(NodeId, &'static str)>,
    gifts: Vec<(NodeId, &'static str)>,
    /// What the attempt had changed at a node by the time of each gift to it, which may change it back.
    before_gifts: Vec<(NodeId, Role)>,
}

impl Machine {
    /// `order` matters only to an adversary that has one.
    pub fn new(
        evaluator: Box<dyn Evaluator>,
        adversary: Adversary,
        order: Vec<NodeId>,
        silent: bool,
    ) -> Self {
        let graph = evaluator.graph().clone();
        let (mut slots, mut first_slots, mut row) = (Vec::new(), vec![0], Vec::new());
        for node in graph.nodes() {
            let first = slots.len();
            slots.extend(evaluator.layout(node).slots().map(|slot| Slot {
                node,
                variable: slot.variable,
                part: slot.part,
                starts: slot.starts.clone(),
                declared: slot.starts,
            }));
            first_slots.push(slots.len());
            row.resize(slots.len(), 0);
            evaluator.read(node, &mut row[first..]);
        }
        let turn = (adversary == Adversary::RoundRobin).then_some(slots.len());
        if turn.is_some() {
            let variable = Variable::auxiliary("", Domain::below(graph.node_count()));
            slots.push(Slot {
                node: NodeId::MAX,
                variable,
                part: Part::Value,
                declared: 0..=i64::from(graph.node_count()) - 1,
                starts: 0..=0,
            });
            row.push(0);
        }
        Self {
            levels: Levels::new(&slots),
            derived: DerivedSlots::of(&*evaluator, &first_slots),
            next: row.clone(),
            supposed: row.clone(),
            graph,
            fairness: Fairness::None,
            loads: 0,
            written: Vec::new(),
            gifts: Vec::new(),
            before_gifts: Vec::new(),
            evaluator,
            adversary,
            silent,
            slots,
            first_slots,
            order,
            turn,
            row,
        }
    }

    /// Gives the named variables other values to start from. Problems are under the variable's name.
    pub fn bound(&mut self, domain: &BTreeMap<String, [i64; 2]>) -> Result<(), Problem> {
        let starts = self.evaluator.start_values(domain)?;
        self.slots.iter_mut().zip(starts).for_each(|(slot, starts)| slot.starts = starts);
        Ok(())
    }

    /// Makes `row` the only start.
    pub fn start_only_at(&mut self, row: &[i64]) {
        self.slots.iter_mut().zip(row).for_each(|(slot, &value)| slot.starts = value..=value);
    }

    /// Puts a round-robin daemon back at the beginning of its order.
    pub(crate) fn forget_turn(&self, row: &mut [i64]) {
        self.turn.iter().for_each(|&slot| row[slot] = 0);
    }

    /// Whether the rules do without an input. If they turn out to need it after all, they fail.
    pub fn do_without(&mut self, input: Input) -> bool {
        self.evaluator.do_without(input)
    }

    /// Each node's identifier, if each trial shuffles them.
    pub fn identifiers(&self) -> Option<&[u32]> {
        self.evaluator.identifiers()
    }

    /// Whether the protocol has invariants, step properties or recurring steps.
    pub fn has_properties(&self) -> bool {
        self.evaluator.has_invariants() || !self.evaluator.recurring().is_empty()
    }

    /// The configuration that it holds.
    pub fn row(&self) -> &[i64] {
        &self.row
    }

    /// Whether every variable has a fixed set of values.
    pub fn is_bounded(&self) -> bool {
        self.slots.iter().all(|slot| slot.variable.domain.is_bounded())
    }

    /// The variables that a check starts from fewer values of than a random start draws from.
    pub fn narrowed(&self) -> impl Iterator<Item = &Variable> {
        let is_narrowed = |slot: &&Slot| {
            slot.starts.start() > slot.declared.start() || slot.starts.end() < slot.declared.end()
        };
        self.slots[..self.turn.unwrap_or(self.slots.len())]
            .iter()
            .filter(is_narrowed)
            .map(|slot| &slot.variable)
    }

    /// Whether a check starts from `row`.
    pub fn starts_from(&self, row: &[i64]) -> bool {
        self.starts().contains(row)
    }

    /// The rows that a check starts from.
    pub(crate) fn starts(&self) -> Combinations {
        self.slots.iter().map(|slot| (slot.starts.clone(), slot.part)).collect()
    }

    /// The levels of the starts and of some `known` rows, and a margin within which most runs that end do so.
    pub(crate) fn usual_levels(&self, known: &[Vec<i64>]) -> RangeInclusive<i64> {
        let declared = self.slots.iter().filter(|slot| slot.is_level());
        let declared = declared.flat_map(|slot| [*slot.starts.start(), *slot.starts.end()]);
        let known = known.iter().flat_map(|row| self.levels.values(row));
        let furthest = declared.chain(known).map(i64::abs).max().unwrap_or(0);
        let reach = 2 * (furthest + i64::from(self.graph().node_count()));
        -reach..=reach
    }

    /// The mover of an adversary that has an order.
    pub(crate) fn next_in_order(&self) -> Option<NodeId> {
        let (passed, coming) = self.order.split_at(self.turn.map_or(0, |slot| self.row[slot] as usize));
        coming.iter().chain(passed).copied().find(|&node| self.evaluator.is_enabled(node))
    }

    #[inline]
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// The nodes whose states the rule of `node` can read, itself among them.
    pub(crate) fn within_reach(&self, node: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let (depth, reach) = (self.graph.search_from(&[node]).depth, self.evaluator.reach());
        self.graph.nodes().filter(move |&other| depth[other as usize] <= reach)
    }

    /// A node's variables in `row`, as a scenario writes them.
    pub fn show(&self, row: &[i64], node: NodeId) -> Value {
        self.evaluator.layout(node).show(&row[self.span(node)])
    }

    #[inline]
    pub(crate) fn span(&self, node: NodeId) -> Range<usize> {
        self.first_slots[node as usize]..self.first_slots[node as usize + 1]
    }

    pub(crate) fn load(&mut self, row: &[i64]) {
        self.loads += 1;
        self.write(row);
        self.evaluator.refresh();
    }

    /// Loads a row, but leaves the guards and marks stale.
    pub(crate) fn write(&mut self, row: &[i64]) {
        debug_assert_eq!(row.len(), self.slots.len());
        self.written.clear();
        for (node, ends) in (0..).zip(self.first_slots.windows(2)) {
            if differ(&self.row[ends[0]..ends[1]], &row[ends[0]..ends[1]]) {
                self.evaluator.write(node, &row[ends[0]..ends[1]]);
            }
        }
        self.row.copy_from_slice(row);
        self.next.copy_from_slice(row);
    }

    pub(crate) fn legitimacy(&self) -> Legitimacy {
        self.legitimacy_of(self.evaluator.verdicts().0, self.evaluator.enabled().is_empty())
    }

    /// Of a configuration in which, if it `is_quiet`, no node is enabled.
    #[inline]
    pub(crate) fn legitimacy_of(&self, legitimate: bool, is_quiet: bool) -> Legitimacy {
        Legitimacy { legitimate, settled: legitimate && self.silent == is_quiet }
    }

    /// Copies the first `nodes` of `row` to a second configuration. That is much quicker than loading it, since it has
    /// no guards or marks to keep up.
    #[inline]
    pub(crate) fn suppose(&mut self, row: &[i64], nodes: usize) {
        for (node, ends) in (0..).zip(self.first_slots[..=nodes].windows(2)) {
            let (old, new) = (&mut self.supposed[ends[0]..ends[1]], &row[ends[0]..ends[1]]);
            if replace(old, new) {
                self.evaluator.suppose(node, new);
            }
        }
    }

    /// Whether the protocol's model allows `row`.
    #[inline]
    pub(crate) fn allows(&mut self, row: &[i64]) -> bool {
        self.suppose(row, self.first_slots.len() - 1);
        self.evaluator.is_possible()
    }

    #[inline]
    pub fn health(&self) -> Result<(), Unfinished> {
        self.evaluator.failure().map_or(Ok(()), |reason| Err(Unfinished::RulesFailed(reason.to_owned())))
    }
}

/// States are a few values long, so a loop beats the call that `!=` makes.
#[inline]
fn differ(a: &[i64], b: &[i64]) -> bool {
    a.iter().zip(b).any(|(a, b)| a != b)
}

/// Copies a state, and says whether that changed anything.
#[inline]
fn replace(old: &mut [i64], new: &[i64]) -> bool {
    let mut has_changed = false;
    for (old, new) in old.iter_mut().zip(new).filter(|(old, new)| **old != **new) {
        (*old, has_changed) = (*new, true);
    }
    has_changed
}
