//! The containment techniques, which run on any connected graph.

use faultgap_tests::{refusal, run};

use super::{cell, configurations};

#[test]
fn one_flip_of_the_persistent_bit() {
    // The median moves, the share of trials in which a neighbour flips, and the same for a node further away.
    for (topology, m, median, near, far) in [
        ("ring", 1, 3.0, 0.36, 0.11),
        ("ring", 16, 3.0, 0.35, 0.0),
        ("torus", 4, 5.0, 0.42, 0.065),
        ("torus", 16, 5.0, 0.44, 0.0),
    ] {
        let trials = cell(&format!(
            "trials: 1000\nprotocol: {{kind: persistent-bit, m: {m}}}\ntopology: {{kind: {topology}, nodes: 64}}
execution: central\nstart: legitimate\nfaults: [{{kind: corrupt, variables: [v]}}]\nhorizon: 2s"
        ));
        let reaching = |hops: f64| trials.share("contamination_radius", |radius| radius >= hops);
        assert!((trials.quantile("moves", 0.5) - median).abs() <= 1.0, "{topology}, m = {m}");
        for (found, share) in [(reaching(1.0), near), (reaching(2.0), far)] {
            let error = (share * (1.0 - share) * (1.0 / 1000.0 + 1.0 / 4000.0_f64)).sqrt();
            assert!((found - share).abs() <= 0.005 + 4.0 * error, "{topology}, m = {m}: {found}");
        }
        assert_eq!(trials.column("restored"), trials.column("settled"));
    }
}

#[test]
fn many_faults_pin_the_persistent_bit() {
    let trials = cell(
        "trials: 50\nprotocol: persistent-bit\ntopology: {kind: ring, nodes: 16}\nexecution: central\nhorizon: 10s",
    );
    assert!((0.05..0.4).contains(&trials.mean("settled")), "about 38 in 200 settle");
}

const TREES: &str = "protocol: [spanning-tree, spanning-tree-priority, spanning-tree-contained]";

#[test]
fn the_spanning_trees_converge_to_spanning_trees() {
    let yaml = format!(
        "trials: 10\ntopology: {{kind: random, nodes: 20, degree: 4}}
faults: [{{kind: link-down, for: 100ms}}, {{kind: crash, for: 100ms, recover: arbitrary}}]
sweep: {{{TREES}, execution: [central, greedy, priority, atomic]}}"
    );
    run(&yaml).iter().for_each(|trials| trials.assert_all("settled", 1.0));

    for protocol in ["spanning-tree", "spanning-tree-priority", "spanning-tree-contained"] {
        let yaml = format!(
            "protocol: {{kind: {protocol}, root: 4}}\ntopology: {{kind: grid, nodes: 9}}\nexecution: central"
        );
        let last = configurations(&yaml, "P").pop().unwrap();
        let parents: Vec<usize> = last.bytes().map(|digit| usize::from(digit - b'0')).collect();
        assert!((0..9).all(|node| (0..9).fold(node, |node, _| parents[node]) == 4), "{parents:?}");
    }
}

#[test]
fn the_longest_runs_on_a_triangle_and_a_path() {
    for protocol in ["spanning-tree", "spanning-tree-priority"] {
        let cells = run(&format!(
            "trials: 1000\nprotocol: {{kind: {protocol}, parent: any}}\ntopology: {{nodes: 3}}\nexecution: central
sweep: {{topology.kind: [path, star, ring]}}"
        ));
        assert_eq!(cells.iter().map(|trials| trials.max("moves")).fold(0.0, f64::max), 5.0, "{protocol}");
    }
}

#[test]
fn priority_and_asking_repair_one_fault_with_one_change() {
    for (execution, trials) in [("central", 500), ("atomic", 60)] {
        let cells = run(&format!(
            "trials: {trials}\ntopology: {{kind: random, nodes: 30, degree: 4}}\nexecution: {execution}
start: legitimate\nfaults: [{{kind: corrupt, scope: state}}]\nsweep: {{{TREES}}}"
        ));
        assert!(cells[0].share("contamination_number", |nodes| nodes > 1.0) > 0.1);
        assert_eq!(cells[1].max("moves"), 1.0);
        for contained in &cells[1..] {
            contained.assert_all("settled", 1.0);
            assert_eq!(contained.max("contamination_number"), 1.0);
            assert!(contained.max("contamination_radius") <= 1.0);
            assert!(contained.max("contamination_radius_all") <= 2.0);
        }
    }
}

fn adaptive(protocol: &str, shape: &str, victims: &str) -> String {
    format!(
        "trials: 6\nprotocol: {protocol}\ntopology: {{kind: {shape}, nodes: 41}}\nstart: legitimate
faults: [{{kind: corrupt, nodes: {victims}}}]"
    )
}

#[test]
fn the_adaptive_bit_recovers_in_time_that_follows_the_faults() {
    for (shape, diameter) in [("path", 40.0), ("ring", 20.0)] {
        for faults in [1, 4, 20] {
            let trials = cell(&adaptive("adaptive-bit", shape, &format!("{:?}", Vec::from_iter(0..faults))));
            trials.assert_all("restored", 1.0);
            assert!(trials.max("containment_time_ms") <= 5.0 * f64::from(faults), "{shape}, {faults}");
            assert!(trials.max("rounds") <= 10.0 * diameter, "{shape}, {faults}");
        }
    }
    cell("trials: 40\nprotocol: adaptive-bit\ntopology: {kind: random, nodes: 10, degree: 3}")
        .assert_all("settled", 1.0);
}

/// The end of a path claims that every source is next to it, with the wrong bit.
#[test]
fn offers_adopted_at_once_let_one_forgery_run() {
    const NODES: usize = 41;
    let state = |node: usize| {
        let entry = |source: usize| if node == 0 { 1 } else { 2 * node.abs_diff(source) };
        let table = Vec::from_iter((0..NODES).map(entry));
        format!("{{output: {}, est: {table:?}, prev: {table:?}}}", u8::from(node == 0))
    };
    let rounds = |protocol: &str| {
        let states = Vec::from_iter((0..NODES).map(state)).join(", ");
        cell(&format!(
            "trials: 1\ntopology: {{kind: path, nodes: {NODES}}}\nstart: {{kind: states, states: [{states}]}}\nprotocol: {protocol}"
        ))
        .max("containment_time_ms")
    };
    assert!(rounds("adaptive-bit") <= 4.0);
    let unconfirmed = rounds("{kind: adaptive-bit, confirm: false}\nwatch_failure: true");
    assert!(unconfirmed > 2.0 * 4.0, "{unconfirmed}");
}

#[test]
fn only_the_superstabilizing_colouring_keeps_its_passage_predicate() {
    for execution in ["central", "atomic"] {
        let yaml = |fault: &str| {
            format!(
                "trials: 150\ntopology: {{kind: random, nodes: 12, degree: 3}}\nexecution: {execution}\nstart: legitimate
faults: [{fault}]\nsweep: {{protocol: [colouring, colouring-superstabilizing]}}"
            )
        };
        let cells = run(&yaml("link-up"));
        assert!(cells[0].share("passage_violations", |states| states > 0.0) > 0.15);
        assert!(cells[0].max("adjustment") > 2.0);
        for (metric, value) in
            [("passage_violations", 0.0), ("adjustment", 1.0), ("rounds", 1.0), ("settled", 1.0)]
        {
            cells[1].assert_all(metric, value);
        }
        run(&yaml("link-down")).iter().for_each(|trials| trials.assert_all("adjustment", 0.0));
    }
}

#[test]
fn colourings_converge_with_more_colours_than_a_word_has_bits() {
    let cells = run("trials: 3\ntopology: {kind: complete, nodes: 70}\nexecution: central
sweep: {protocol: [colouring, colouring-superstabilizing]}");
    cells.iter().for_each(|trials| trials.assert_all("settled", 1.0));
    assert!(cells[1].max("moves") <= 70.0);
}

#[test]
fn techniques_outside_their_assumptions_are_refused() {
    for (protocol, nodes, execution, reason) in [
        ("adaptive-bit", 5, "central", "use synchronous"),
        ("adaptive-bit", 5, "atomic\nwatch_failure: true", "no transport can run"),
        ("adaptive-bit", 1025, "synchronous", "at most 1024 nodes"),
        ("{kind: adaptive-bit, confirm: false}", 5, "synchronous", "outruns its erasure"),
        ("persistent-bit", 5, "priority", "picks at random"),
        ("{kind: persistent-bit, m: 0}", 5, "central", "at least 1"),
        ("{kind: spanning-tree-contained, root: 5}", 5, "central", "there is no node `5`"),
    ] {
        let error = refusal(&format!(
            "protocol: {protocol}\ntopology: {{kind: ring, nodes: {nodes}}}\nexecution: {execution}"
        ));
        assert!(error.contains(reason), "{error}");
    }
}
