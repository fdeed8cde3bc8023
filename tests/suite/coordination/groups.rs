use proptest::prelude::*;

use super::{cell, only, states};
use crate::seeded;

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn groups_are_the_components_of_the_conflicts_and_each_chain_is_sorted(
        (seed, nodes, percent, polls) in (0..1000, 4..40usize, 5..70, any::<bool>())
    ) {
        let roll_call = if polls { "polling" } else { "arbitration" };
        let yaml = format!(
            "seed: {seed}\ntopology: {{kind: grid, nodes: {nodes}}}\n\
             protocol: {{kind: self-organizing-groups, conflicts: {percent}%, roll_call: {roll_call}, federate: true}}"
        );
        let states = states(&yaml);
        let (before, after) = states.split_at(nodes);
        let rank = |node: usize| (before[node].2["priority"].as_u64().unwrap(), node);
        let conflicts = |node: usize| before[node].2["conflicts"].as_sequence().unwrap().iter().map(|other| other.as_u64().unwrap() as usize);
        // Each node takes the best that a neighbour knows, until the best of its component has reached it.
        let mut best: Vec<usize> = (0..nodes).collect();
        for node in (0..nodes).cycle().take(nodes * nodes) {
            best[node] = conflicts(node).chain([node]).map(|other| best[other]).max_by_key(|&other| rank(other)).unwrap();
        }
        let blocked: Vec<usize> = (0..nodes).filter(|&node| conflicts(node).count() > 0).collect();
        let ahead = |node: usize| (0..nodes).filter(|&other| best[other] == best[node] && rank(other) > rank(node)).count();
        let expected: Vec<_> = blocked.iter().map(|&node| (node, best[node] as u64, ahead(node) as u64)).collect();
        let mut found: Vec<_> =
            after.iter().map(|(_, node, state)| (*node, state["leader"].as_u64().unwrap(), state["priority"].as_u64().unwrap())).collect();
        found.sort_unstable();
        prop_assert_eq!(found, expected);

        let trial = cell(1, &yaml);
        prop_assert_eq!(only(&trial, "correct"), 1);
        prop_assert!(blocked.is_empty() || only(&trial, "federated") == blocked.len() as u64);
    }

    #[test]
    fn with_no_long_links_it_is_the_plain_automaton(
        (seed, rows, columns, percent, steps) in (0..1000, 1..5usize, 1..5usize, 30..70, 1..8)
    ) {
        let (rows, columns) = (2 * rows + 1, 2 * columns + 1);
        let yaml = format!(
            "seed: {seed}\ntopology: {{kind: torus, rows: {rows}, columns: {columns}}}\nprotocol: {{kind: long-link-automaton, \
             task: {{kind: density, ones: {percent}%}}, reads: {{kind: long-links, each: 0}}, steps: {steps}}}"
        );
        let states = states(&yaml);
        let mut model: Vec<bool> = states[..rows * columns].iter().map(|(_, _, state)| state["on"] == true).collect();
        let mut found = model.clone();
        states.iter().for_each(|(_, node, state)| found[*node] = state["on"] == true);
        for _ in 0..steps {
            let at = |row: usize, column: usize| usize::from(model[row % rows * columns + column % columns]);
            let around = |r, c| at(r, c) + at(r + 1, c) + at(r + rows - 1, c) + at(r, c + 1) + at(r, c + columns - 1);
            model = (0..rows * columns).map(|cell| around(cell / columns, cell % columns) >= 3).collect();
        }
        prop_assert_eq!(found, model);
    }
}

#[test]
fn noise_and_crashes_spoil_groups_but_never_hang_them() {
    for errors in [
        "network: {corrupt: 30%}",
        "faults: [{kind: stuck, at: 3us}]",
        "faults: [{kind: crash, at: 10us, nodes: {random: 8}}]",
    ] {
        for roll_call in ["arbitration", "polling"] {
            let protocol = format!(
                "{{kind: self-organizing-groups, conflicts: 90%, federate: true, roll_call: {roll_call}}}"
            );
            let trials = cell(30, &format!("protocol: {protocol}\n{errors}"));
            trials.assert_all("settled", 1.0);
            assert!(trials.mean("correct") < 0.9, "{errors}");
        }
    }
}

#[test]
fn with_every_node_down_no_result_is_right() {
    for protocol in ["long-link-automaton", "self-organizing-groups", "distributed-switch"] {
        cell(1, &format!("protocol: {protocol}\nfaults: [{{kind: crash, at: 0s, nodes: all}}]"))
            .assert_all("correct", 0.0);
    }
}

#[test]
fn a_wave_takes_the_diameter_of_a_grid_and_long_links_shorten_it() {
    let steps = |reads: &str| {
        let grid = "topology: {kind: grid, rows: 12, columns: 20}";
        let trials = cell(5, &format!("protocol: {{kind: long-link-automaton, reads: {reads}}}\n{grid}"));
        trials.assert_all("ones", 240.0);
        trials.max("steps")
    };
    assert_eq!([steps("neighbours"), steps("chain")], [30.0, 1.0]);
    assert!(steps("long-links") < 10.0);
}

#[test]
fn a_count_along_the_chain_finds_a_majority_of_one() {
    for (percent, ones) in [(49, 0.0), (51, 49.0)] {
        let protocol =
            format!("kind: long-link-automaton, reads: chain, task: {{kind: density, ones: {percent}%}}");
        let trials = cell(5, &format!("protocol: {{{protocol}}}\ntopology: {{nodes: 49}}"));
        trials.assert_all("ones", ones);
        trials.assert_all("correct", 1.0);
    }
}
