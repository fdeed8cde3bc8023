use faultgap_results::Outcome;
use faultgap_tests::run;

use super::{assert_outcome, cell, configurations, steps};

const ONE_FAULT: &str = "start: legitimate\nfaults: [corrupt]";

#[test]
fn moves_to_converge_on_random_trees() {
    for (protocol, daemon, metric, expected) in [
        ("tree-contained-local", "central", "moves", [(43.3, 0.1), (400.3, 0.7), (3234.0, 4.0)]),
        ("antonoiu-srimani", "central", "moves", [(11.94, 0.03), (74.5, 0.1), (394.3, 0.5)]),
        ("alvarado-fernandez", "synchronous", "rounds", [(7.61, 0.03), (24.52, 0.06), (59.7, 0.1)]),
    ] {
        for ((nodes, trials), (mean, error)) in [(8, 1500), (32, 300), (128, 30)].into_iter().zip(expected) {
            let trials = cell(&format!(
                "trials: {trials}\nprotocol: {protocol}\ntopology: {{kind: random-tree, nodes: {nodes}}}\nexecution: {daemon}"
            ));
            trials.assert_all("leaders", 1.0);
            trials.assert_mean(metric, mean, error);
        }
    }
}

/// On three nodes, a random start is uniform over the states for which exact values are known.
#[test]
fn exact_expected_moves_on_the_smallest_trees() {
    for (protocol, shape, nodes, worst, mean) in [
        ("xu-srimani", "path", 3, 6.0, 2.619342),
        ("tree-contained", "path", 3, 3.0, 2.336420),
        ("antonoiu-srimani", "path", 3, 5.0, 2.645833),
        ("antonoiu-srimani", "path", 5, 22.0, 6.350426),
        ("antonoiu-srimani", "star", 5, 9.0, 4.912532),
    ] {
        let trials = cell(&format!(
            "trials: 3000\nprotocol: {protocol}\ntopology: {{kind: {shape}, nodes: {nodes}}}\nexecution: central"
        ));
        trials.assert_mean("moves", mean, 0.0);
        assert!(trials.max("moves") <= worst, "{protocol}");
    }
}

/// Leader 0 has children 1 and 2. Node 1 has one leaf and node 2 has two.
fn figure(protocol: &str, x: i64, pointer: u32, execution: &str) -> String {
    let rest = "{x: 9, P: 0}, {x: 9, P: 0}, {x: 8, P: 1}, {x: 8, P: 2}, {x: 8, P: 2}";
    format!(
        "trials: 1\nprotocol: {protocol}\ntopology: {{kind: edges, edges: [[0, 1], [0, 2], [1, 3], [2, 4], [2, 5]]}}
start: {{kind: states, states: [{{x: {x}, P: {pointer}}}, {rest}]}}\nexecution: {execution}"
    )
}

/// `tree-contained-local` publishes the inconsistency as `q`, with a node's first move.
#[test]
fn the_inconsistencies_of_the_thesis_are_7_4_and_3() {
    for (x, pointer, expected) in [
        (11, 0, "743"),
        (11, 1, "743"),
        (10, 1, "000"),
        (9, 0, "743"),
        (9, 2, "743"),
        (8, 0, "743"),
        (8, 1, "703"),
        (8, 2, "740"),
    ] {
        let published = figure("tree-contained-local", x, pointer, "synchronous\nwatch_failure: true");
        assert_eq!(configurations(&published, "q")[1][..3], *expected, "x = {x}, P = {pointer}");
        assert_eq!(steps(&figure("tree-contained", x, pointer, "synchronous\nwatch_failure: true")), ["0 F"]);
    }
}

#[test]
fn the_handshake_contains_one_fault() {
    let yaml = format!(
        "trials: 1500\nprotocol: tree-contained-local\ntopology: {{kind: random-tree, nodes: 16}}\n{ONE_FAULT}"
    );
    let central = cell(&format!("{yaml}\nexecution: central"));
    central.assert_mean("moves", 6.23, 0.03);
    let few = yaml.replace("1500", "200");
    let at_once = cell(&format!("{few}\nexecution: distributed\nwatch_failure: true"));
    for trials in [central, at_once, cell(&format!("{few}\nnetwork: {{loss: 0.3, reorder: 0.2}}"))] {
        for (metric, value) in
            [("contamination_number", 1.0), ("contamination_radius", 0.0), ("restored", 1.0)]
        {
            trials.assert_all(metric, value);
        }
    }
    let hub = cell(
        "trials: 500\nprotocol: tree-contained-local\ntopology: {kind: star, nodes: 4}\nexecution: central
start: legitimate\nfaults: [{kind: corrupt, nodes: [0]}]",
    );
    assert_eq!(hub.max("moves"), 4.0 * 3.0 + 3.0);
}

#[test]
fn without_containment_most_faults_replace_the_leader() {
    let trials = cell(&format!(
        "trials: 2000\nprotocol: xu-srimani\ntopology: {{kind: random-tree, nodes: 16}}\nexecution: central\n{ONE_FAULT}"
    ));
    trials.assert_mean("contamination_number", 10.60, 0.04);
    assert!((trials.share("leader_changes", |changes| changes > 0.0) - 0.704).abs() < 0.04);
}

#[test]
fn lockstep_keeps_a_mirrored_path_mirrored() {
    let mirrored = "trials: 20\ntopology: {kind: path, nodes: 4}\nexecution: synchronous\nhorizon: 200ms
start: {kind: states, states: [{x: 0, P: 1}, {x: 1, P: 1}, {x: 1, P: 2}, {x: 0, P: 2}]}";
    let deterministic = "sweep: {protocol: [xu-srimani, tree-contained, tree-contained-local]}";
    for trials in run(&format!("{mirrored}\nwatch_failure: true\n{deterministic}")) {
        assert_outcome(&trials, Outcome::Horizon);
    }
    assert_outcome(&cell(&format!("{mirrored}\nprotocol: alvarado-fernandez")), Outcome::Settled);
}

#[test]
fn of_two_equal_nodes_the_one_with_the_bit_moves() {
    let yaml = "protocol: alvarado-fernandez\ntopology: {kind: path, nodes: 2}
start: {kind: states, states: [{x: 0}, {x: 0}]}
execution:
  kind: schedule
  daemon: synchronous
  steps: [[{node: 0, bit: 1}, {node: 1, bit: 1}], [{node: 0, bit: 0}, {node: 1, bit: 1}]]";
    assert_eq!(steps(yaml), ["1 R2"]);
    cell(yaml).assert_all("steps", 2.0);
}

#[test]
fn each_part_of_a_broken_tree_elects_its_own_leader() {
    for (protocol, execution) in [
        ("tree-contained-local", "central"),
        ("tree-contained-local", "atomic"),
        ("antonoiu-srimani", "locally-central"),
        ("antonoiu-srimani", "atomic"),
        ("alvarado-fernandez", "synchronous"),
    ] {
        let trials = cell(&format!(
            "trials: 40\nprotocol: {protocol}\ntopology: {{kind: random-tree, nodes: 9}}\nexecution: {execution}
faults: [{{kind: corrupt, nodes: all}}, link-down]"
        ));
        trials.assert_all("settled", 1.0);
        trials.assert_all("leaders", 2.0);
    }
}
