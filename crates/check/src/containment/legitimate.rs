//! Every settled configuration, found without visiting the others.
//!
//! Values are given node by node, and a partial row is dropped as soon as a node whose whole neighbourhood has its
//! values is marked wrong, or is enabled in a silent protocol. Primary variables go first, since they alone decide
//! what is wrong.

use std::ops::RangeInclusive;

use faultgap_rules::Role;
use faultgap_topology::{Graph, NodeId};

use crate::{
    Unfinished,
    machine::{count_up, firsts},
    space::{RULE_COST, Space},
};

/// Slots that get their values together, and what can be tested once they have.
#[derive(Default)]
struct Stage {
    slots: Vec<usize>,
    ranges: Vec<RangeInclusive<i64>>,
    not_wrong: Vec<NodeId>,
    not_enabled: Vec<NodeId>,
}

/// Rows that differ by a shift of the levels count once.
pub fn settled_rows(space: &mut Space) -> Result<Vec<Vec<i64>>, Unfinished> {
    let machine = &space.machine;
    let graph = machine.graph();
    let order = order(graph);
    let mut stages: Vec<Stage> = (0..2 * order.len()).map(|_| Stage::default()).collect();
    let (mut row, mut has_anchor) = (vec![0; machine.slots.len()], false);
    for (place, &node) in order.iter().enumerate() {
        for index in machine.span(node) {
            let slot = &machine.slots[index];
            let span = slot.declared.end() - slot.declared.start();
            let range = match slot.is_level() {
                true if std::mem::replace(&mut has_anchor, true) => -span..=span,
                true => 0..=0,
                false if slot.variable.domain.is_bounded() => slot.declared.clone(),
                false => slot.starts.clone(),
            };
            row[index] = 0.clamp(*range.start(), *range.end());
            let stage = &mut stages[place + order.len() * usize::from(slot.variable.role == Role::Auxiliary)];
            stage.slots.push(index);
            stage.ranges.push(range);
        }
        let depth = graph.search_from(&[node]).depth;
        let last_within =
            |hops| order.iter().rposition(|&other| depth[other as usize] <= hops).unwrap_or(place);
        stages[last_within(1)].not_wrong.push(node);
        stages[order.len() + last_within(machine.window.reach())]
            .not_enabled
            .extend(machine.silent.then_some(node));
    }
    let mut found = Vec::new();
    extend(space, &stages, &mut row, &mut found)?;
    space.machine.health().map(|()| found)
}

fn extend(
    space: &mut Space,
    stages: &[Stage],
    row: &mut [i64],
    found: &mut Vec<Vec<i64>>,
) -> Result<(), Unfinished> {
    let Some((stage, later)) = stages.split_first() else {
        found.extend((space.machine.standing().settled && space.machine.allows(row)).then(|| row.to_vec()));
        let held = (found.len() * row.len()) as u64;
        return if held > 4 * space.limits.states { Err(Unfinished::RanOut("states")) } else { Ok(()) };
    };
    let before: Vec<i64> = stage.slots.iter().map(|&slot| row[slot]).collect();
    let mut values = firsts(&stage.ranges);
    loop {
        stage.slots.iter().zip(&values).for_each(|(&slot, &value)| row[slot] = value);
        space.machine.load(row);
        space.spend(RULE_COST)?;
        let window = &space.machine.window;
        if stage.not_wrong.iter().all(|&node| !window.marks(node).wrong)
            && stage.not_enabled.iter().all(|&node| !window.is_enabled(node))
        {
            extend(space, later, row, found)?;
        }
        if !count_up(&mut values, &stage.ranges) {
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
