//! Figures from an independent implementation of the same rules and transports.

use faultgap_tests::{Trials, assert_near, run};

const ONE_FAULT: &str = "start: legitimate\nfaults: [{kind: corrupt, at: 100ms}]\n";

/// Two median times, the mean frames sent, and the mean of one more `metric`.
#[track_caller]
fn assert_repair(cell: &Trials, metric: &str, [stabilization, gap, frames, mean]: [f64; 4]) {
    assert_near("stabilization", cell.quantile("stabilization_time_ms", 0.5), stabilization, 0.15);
    assert_near("fault gap", cell.quantile("fault_gap_ms", 0.5), gap, 0.15);
    assert_near("frames", cell.mean("sent"), frames, 0.15);
    assert_near(metric, cell.mean(metric), mean, 0.15);
}

#[test]
fn moves_to_converge_under_a_central_daemon() {
    let cells = run("
        trials: 1000
        topology: {kind: random-tree}
        execution: central
        sweep: {protocol: [xu-srimani, tree-contained, {kind: tree-contained, threshold: 0}], topology.nodes: [8, 32]}");
    let expected = [(13.75, 0.03), (117.4, 0.2), (9.85, 0.03), (93.3, 0.2), (9.68, 0.02), (96.4, 0.2)];
    for (cell, (moves, error)) in cells.iter().zip(expected) {
        cell.assert_all("settled", 1.0);
        cell.assert_mean("moves", moves, error);
    }
}

#[test]
fn one_fault_under_a_central_daemon() {
    let cells = run(&format!(
        "{ONE_FAULT}trials: 2000\ntopology: {{kind: random-tree, nodes: 32}}\nexecution: central
sweep: {{protocol: [xu-srimani, tree-contained]}}"
    ));
    cells[0].assert_mean("moves", 26.1, 0.1);
    cells[0].assert_mean("contamination_number", 22.77, 0.09);
    for (metric, value) in
        [("moves", 1.0), ("contamination_number", 1.0), ("restored", 1.0), ("leader_changes", 0.0)]
    {
        cells[1].assert_all(metric, value);
    }
}

#[test]
fn one_fault_on_a_tree_over_atomic() {
    for (protocol, trials, expected) in [
        ("xu-srimani", 150, [[1425.0, 1435.0, 1800.0, 6900.0], [5812.0, 5896.0, 4290.0, 27700.0]]),
        ("tree-contained", 1000, [[65.0, 102.0, 46.0, 1070.0], [256.0, 519.0, 75.0, 3310.0]]),
    ] {
        let cells = run(&format!(
            "{ONE_FAULT}trials: {trials}\nprotocol: {protocol}\ntopology: {{kind: random-tree, nodes: 256}}
sweep: {{network.loss: [0, 0.5]}}"
        ));
        for (cell, expected) in cells.iter().zip(expected) {
            assert_repair(cell, "heartbeats", expected);
        }
    }
}

#[test]
fn one_fault_on_a_ring_over_atomic() {
    let cells = run(&format!(
        "{ONE_FAULT}trials: 2000\ntopology: {{kind: ring, nodes: 16}}
sweep: {{protocol: [ring-max, ring-contained], network.loss: [0, 0.3]}}"
    ));
    let expected = [
        [33.0, 68.0, 56.0, 2.9],
        [72.0, 168.0, 73.0, 2.6],
        [88.0, 182.0, 65.0, 1.0],
        [164.0, 355.0, 88.0, 1.0],
    ];
    for (cell, expected) in cells.iter().zip(expected) {
        assert_repair(cell, "contamination_number", expected);
    }
}

#[test]
fn random_starts_over_both_transports() {
    for (protocol, shape, expected) in [
        ("tree-contained", "random-tree", [830.0, 3000.0, 190.0, 820.0]),
        ("ring-contained", "ring", [2600.0, 8900.0, 1100.0, 4800.0]),
    ] {
        let cells = run(&format!(
            "trials: 200\nprotocol: {protocol}\ntopology: {{kind: {shape}, nodes: 16}}
sweep: {{execution: [atomic, cached], network.loss: [0, 0.5]}}"
        ));
        for (cell, median) in cells.iter().zip(expected) {
            cell.assert_all("settled", 1.0);
            assert_near(protocol, cell.quantile("stabilization_time_ms", 0.5), median, 0.15);
        }
    }
}

#[test]
fn stale_caches_let_a_fault_spread() {
    let cells = run(&format!(
        "{ONE_FAULT}trials: 1500\nprotocol: tree-contained\ntopology: {{kind: random-tree, nodes: 64}}\nexecution: cached
sweep: {{faults.0.scope: [state, node]}}"
    ));
    cells[0].assert_all("contamination_number", 1.0);
    assert_near("share that spread", cells[1].share("contamination_number", |nodes| nodes > 1.0), 0.37, 0.15);
}
