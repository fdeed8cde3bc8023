//! The observer keeps counters up to date around each move. This works every metric out again the slow way, from the
//! states in a trace.

use std::collections::BTreeSet;

use faultgap_kernel::trace::{Happening, Trace};
use faultgap_settings::Value;
use faultgap_tests::plan;
use faultgap_topology::Graph;
use proptest::prelude::*;

const WINDOW: (u64, u64) = (20_000_000, 900_000_000);

/// Each node's level and parent.
#[derive(Clone, PartialEq)]
struct Tree(Vec<(i64, u32)>);

impl Tree {
    /// The node to which every pointer leads, if there is one.
    fn leader(&self) -> Option<u32> {
        let end = |node: u32| (0..self.0.len()).fold(node, |node, _| self.0[node as usize].1);
        let leader = end(0);
        (self.0[leader as usize].1 == leader && (0..self.0.len() as u32).all(|node| end(node) == leader))
            .then_some(leader)
    }

    fn is_legitimate(&self, graph: &Graph) -> bool {
        self.leader().is_some_and(|leader| {
            let depths = graph.search_from(&[leader]).depth;
            self.0
                .iter()
                .zip(depths)
                .all(|((x, _), depth)| *x == self.0[leader as usize].0 - i64::from(depth))
        })
    }

    fn enabled(&self, graph: &Graph) -> BTreeSet<u32> {
        let would_move = |&node: &u32| {
            let x = |node: u32| self.0[node as usize].0;
            let high: Vec<u32> =
                graph.neighbours(node).iter().copied().filter(|&other| x(other) >= x(node)).collect();
            match high[..] {
                [] => self.0[node as usize].1 != node,
                [only] => self.0[node as usize] != (x(only) - 1, only),
                _ => true,
            }
        };
        graph.nodes().filter(would_move).collect()
    }

    fn set(&mut self, node: u32, variables: &Value) {
        self.0[node as usize] = (variables["x"].as_i64().unwrap(), variables["P"].as_u64().unwrap() as u32);
    }
}

fn recount(graph: &Graph, happenings: &[(u64, Happening)]) -> Vec<(&'static str, f64)> {
    let nodes = graph.node_count() as usize;
    let mut tree = Tree(vec![(0, 0); nodes]);
    let mut history: Vec<(u64, Tree, Option<u32>)> = Vec::new();
    let (mut victims, mut first_fault, mut last_fault) = (Vec::new(), None, 0);
    let mut writes = 0;
    for (time, happening) in happenings {
        match happening {
            Happening::State { node, variables } | Happening::Move { node, variables, .. } => {
                tree.set(*node, variables);
                writes += 1;
                if writes >= nodes {
                    history.push((
                        *time,
                        tree.clone(),
                        matches!(happening, Happening::Move { .. }).then_some(*node),
                    ));
                }
            }
            Happening::Fault { nodes, .. } => {
                victims.extend(nodes);
                (first_fault, last_fault) = (first_fault.or(Some(history.len())), *time);
            }
            _ => {}
        }
    }
    let right_since = |is_right: &dyn Fn(&Tree) -> bool| {
        let last_wrong = history.iter().rposition(|(_, tree, _)| !is_right(tree));
        last_wrong.map_or(0, |index| history[index + 1].0).saturating_sub(last_fault) as f64 / 1e6
    };
    let first_fault = first_fault.unwrap();
    let changed: BTreeSet<u32> = history[first_fault..].iter().filter_map(|step| step.2).collect();
    let hops = graph.search_from(&victims).depth;
    let leaders: Vec<u32> = history.iter().filter_map(|(_, tree, _)| tree.leader()).collect();
    let ends = history.iter().skip(1).map(|step| step.0).chain([u64::MAX]);
    let clip = |time: u64| time.clamp(WINDOW.0, WINDOW.1);
    let available: u64 = history
        .iter()
        .zip(ends)
        .filter(|(step, _)| step.1.leader().is_some())
        .map(|(step, end)| clip(end) - clip(step.0))
        .sum();
    let (mut rounds, mut owed) = (0, BTreeSet::new());
    for pair in history.windows(2) {
        let Some(mover) = pair[1].2 else {
            owed.clear();
            continue;
        };
        if owed.is_empty() {
            (rounds, owed) = (rounds + 1, pair[0].1.enabled(graph));
        }
        owed = owed.intersection(&pair[1].1.enabled(graph)).copied().filter(|&node| node != mover).collect();
    }
    let relapses = history.windows(2).filter(|pair| {
        pair[1].2.is_some() && pair[0].1.is_legitimate(graph) && !pair[1].1.is_legitimate(graph)
    });
    vec![
        ("moves", history.iter().filter(|step| step.2.is_some()).count() as f64),
        ("rounds", rounds.into()),
        ("stabilization_time_ms", right_since(&|tree| tree.is_legitimate(graph))),
        ("containment_time_ms", right_since(&|tree| tree.leader().is_some())),
        ("contamination_number", changed.len() as f64),
        ("contamination_radius", changed.iter().map(|&node| hops[node as usize]).max().unwrap_or(0).into()),
        ("leader_changes", leaders.windows(2).filter(|pair| pair[0] != pair[1]).count() as f64),
        ("relapses", relapses.count() as f64),
        ("availability", available as f64 / (WINDOW.1 - WINDOW.0) as f64),
        ("restored", f64::from(history[first_fault - 1].1 == tree)),
        ("leaders", 1.0),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn the_observer_equals_a_full_recount(
        seed: u32,
        nodes in 2..14u32,
        execution in prop::sample::select(&["central", "atomic", "cached", "cached\nnetwork: {loss: 30%, reorder: 30%}"][..]),
        start in prop::sample::select(&["legitimate", "random"][..]),
        (at, every, count) in (0..300u32, 1..300u32, 2..4u32),
    ) {
        let plan = plan(&format!(
            "seed: {seed}\nprotocol: xu-srimani\ntopology: {{kind: random-tree, nodes: {nodes}}}\nexecution: {execution}\nstart: {start}
faults: [{{kind: corrupt, offset: 2, at: {at}ms, every: {every}ms, count: {count}}}]\nmeasure: {{window: {{from: 20ms, to: 900ms}}}}"
        ));
        let trace = Trace::keeping(usize::MAX);
        let (_, result, graph) = plan.run_trial(0, trace.clone());
        for (metric, expected) in recount(&graph, &trace.take()) {
            prop_assert_eq!(result.record.named(metric), Some(expected), "{}", metric);
        }
    }
}
