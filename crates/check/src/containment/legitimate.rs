//! Every settled configuration, found without visiting the others.
//!
//! Values are given node by node, and a partial row is dropped as soon as a node whose whole neighbourhood has its
//! values is marked wrong, or is enabled in a silent protocol.

use faultgap_rules::{Combinations, Role};
use faultgap_topology::{Graph, NodeId};
use foldhash::{HashMap, HashSet};

use crate::{
    Limit, Machine, Unfinished,
    machine::Legitimacy,
    space::{RULE_COST, Space},
};

/// The ways to find the settled configurations sooner that the rules allow.
#[derive(Clone, Copy)]
pub struct Shortcuts {
    /// Primary variables alone decide whether a node is wrong, so they can all get their values first.
    pub primaries_first: bool,
    /// Only the differences of levels matter, so one of them can be zero.
    pub one_shift: bool,
}

/// Slots that get their values together, and what can be tested once they have.
#[derive(Default)]
struct Stage {
    slots: Vec<usize>,
    values: Combinations,
    not_wrong: Vec<NodeId>,
    not_enabled: Vec<NodeId>,
}

/// Those whose unbounded variables have start values, and those of `known`.
pub fn settled_rows(
    space: &mut Space,
    known: &[Vec<i64>],
    shortcuts: Shortcuts,
) -> Result<Vec<Vec<i64>>, Unfinished> {
    let machine = &space.machine;
    let graph = machine.graph();
    let order = order(graph);
    let mut stages: Vec<Stage> = (0..2 * order.len()).map(|_| Stage::default()).collect();
    let auxiliary_stages = if shortcuts.primaries_first { order.len() } else { 0 };
    let (mut row, mut has_anchor) = (vec![0; machine.slots.len()], false);
    for (place, &node) in order.iter().enumerate() {
        for index in machine.span(node).filter(|index| !machine.derived.has(*index)) {
            let slot = &machine.slots[index];
            let span = slot.declared.end() - slot.declared.start();
            let range = match slot.is_level() {
                true if !shortcuts.one_shift => {
                    *slot.declared.start().min(slot.starts.start())
                        ..=*slot.declared.end().max(slot.starts.end())
                }
                true if std::mem::replace(&mut has_anchor, true) => -span..=span,
                true => 0..=0,
                false if slot.variable.domain.is_bounded() => slot.declared.clone(),
                false => slot.starts.clone(),
            };
            row[index] = 0.clamp(*range.start(), *range.end());
            let stage =
                &mut stages[place + auxiliary_stages * usize::from(slot.variable.role == Role::Auxiliary)];
            stage.slots.push(index);
            stage.values.extend([(range, slot.part)]);
        }
        let depth = graph.search_from(&[node]).depth;
        let last_within =
            |hops| order.iter().rposition(|&other| depth[other as usize] <= hops).unwrap_or(place);
        stages[last_within(1)].not_wrong.push(node);
        stages[auxiliary_stages + last_within(machine.evaluator.reach())]
            .not_enabled
            .extend(machine.silent.then_some(node));
    }
    stages.truncate(auxiliary_stages + order.len());
    let mut found = Vec::new();
    extend(space, &stages, &mut row, &mut found)?;
    add_known(space.machine, known, shortcuts.one_shift, &mut found);
    space.machine.health().map(|()| found)
}

/// A known row takes the place of one that was found only as a stand-in for its shifts.
fn add_known(machine: &Machine, known: &[Vec<i64>], one_shift: bool, found: &mut Vec<Vec<i64>>) {
    let class = |machine: &Machine, row: &Vec<i64>| {
        let mut row = row.clone();
        machine.levels.normalize(&mut row);
        row
    };
    let mut present: HashSet<Vec<i64>> = found.iter().cloned().collect();
    let mut stand_ins = HashMap::default();
    if one_shift {
        stand_ins.extend(found.iter().enumerate().map(|(place, row)| (class(machine, row), place)));
        present.clear();
    }
    for row in known {
        if present.insert(row.clone()) {
            match stand_ins.remove(&class(machine, row)) {
                Some(place) => found[place].clone_from(row),
                None => found.push(row.clone()),
            }
        }
    }
}

fn extend(
    space: &mut Space,
    stages: &[Stage],
    row: &mut [i64],
    found: &mut Vec<Vec<i64>>,
) -> Result<(), Unfinished> {
    let Some((stage, later)) = stages.split_first() else {
        // A deadlock in a protocol that must not fall silent is kept, for the check to find.
        let Legitimacy { legitimate, settled } = space.machine.legitimacy();
        let is_wanted = settled || (legitimate && !space.machine.silent);
        found.extend((is_wanted && space.machine.allows(row)).then(|| row.to_vec()));
        let held = (found.len() * row.len()) as u64;
        return if held > 4 * space.limits.states { Err(Unfinished::RanOut(Limit::States)) } else { Ok(()) };
    };
    let before: Vec<i64> = stage.slots.iter().map(|&slot| row[slot]).collect();
    let mut values = stage.values.first();
    loop {
        stage.slots.iter().zip(&values).for_each(|(&slot, &value)| row[slot] = value);
        space.machine.derived.fill(row);
        space.machine.load(row);
        space.spend(RULE_COST)?;
        let evaluator = &space.machine.evaluator;
        if stage.not_wrong.iter().all(|&node| !evaluator.marks(node).wrong)
            && stage.not_enabled.iter().all(|&node| !evaluator.is_enabled(node))
        {
            extend(space, later, row, found)?;
        }
        if !stage.values.advance(&mut values) {
            stage.slots.iter().zip(before).for_each(|(&slot, value)| row[slot] = value);
            return Ok(());
        }
    }
}

/// Depth first from a node of least degree, small branches first, so that few nodes wait for a neighbour's values.
fn order(graph: &Graph) -> Vec<NodeId> {
    let root = graph.nodes().min_by_key(|&node| graph.degree(node)).unwrap_or(0);
    let forest = graph.search_from(&[root]);
    let mut below = vec![1_u32; forest.order.len()];
    forest.order[1..]
        .iter()
        .rev()
        .for_each(|&node| below[forest.parent[node as usize] as usize] += below[node as usize]);
    let (mut order, mut stack) = (Vec::new(), vec![root]);
    while let Some(node) = stack.pop() {
        if !order.contains(&node) {
            order.push(node);
            let first = stack.len();
            stack.extend(graph.neighbours(node));
            stack[first..].sort_by_key(|&next| std::cmp::Reverse(below[next as usize]));
        }
    }
    order
}
