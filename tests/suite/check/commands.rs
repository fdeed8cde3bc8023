//! `faultgap check` as a command: counterexamples, limits and files.

use super::{json, rerun, ring};
use crate::sandbox;

#[test]
fn run_reproduces_each_kind_of_counterexample() {
    let sandbox = sandbox();
    for (scenario, outcome) in [
        (ring("{kind: dijkstra, k: 3}", 5, "central"), "horizon"),
        (ring("{kind: dijkstra, k: 3}", 4, "synchronous"), "horizon"),
        (ring("{kind: dijkstra, k: 3}", 4, "distributed"), "horizon"),
        (ring("huang", 4, "central"), "stuck"),
        (ring("herman", 4, "synchronous"), "horizon"),
        (
            "{protocol: xu-srimani, topology: {kind: random-tree, nodes: 4}, execution: distributed}".into(),
            "horizon",
        ),
    ] {
        sandbox.write("s.yaml", &scenario);
        let verdict = json(&sandbox, 1, "check s.yaml");
        assert_eq!(verdict["worst_steps"], serde_json::Value::Null);
        assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("outcome"), outcome, "{scenario}");
    }
}

#[test]
fn a_broken_bound_comes_with_a_run_that_breaks_it() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra-3", 5, "distributed") + "expect: [{metric: steps, at_most: 21}]");
    let verdict = json(&sandbox, 1, "check s.yaml");
    assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("steps"), "22");
    sandbox.expect(0, "check s.yaml --set expect.0.at_most=22");
}

/// The simulator's observer measures each witness afresh.
#[test]
fn every_containment_figure_is_reached_by_a_run() {
    let sandbox = sandbox();
    let tree = "protocol: xu-srimani\ntopology: {kind: path, nodes: 5}\nexecution: central\n".to_owned();
    for scenario in [tree, ring("ring-contained", 3, "distributed"), ring("dijkstra", 4, "central")] {
        sandbox.write("s.yaml", scenario + "start: legitimate\nfaults: [corrupt]\n");
        let figures = json(&sandbox, 0, "check s.yaml --containment")["containment"].clone();
        for metric in
            ["contamination_number", "contamination_radius_all", "rounds", "moves", "containment_time_ms"]
        {
            let expect = format!("expect=[{{\"metric\":\"{metric}\",\"at_most\":0}}]");
            let verdict = json(&sandbox, 1, &format!("check s.yaml --containment --set {expect}"));
            let measured = rerun(&sandbox, 1, &verdict["counterexample"]["file"])(metric);
            assert_eq!(measured.parse().ok(), figures[metric].as_f64(), "{metric}");
        }
    }
}

#[test]
fn a_space_past_the_limit_is_refused_and_one_that_outgrows_it_claims_nothing() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra", 12, "central"));
    assert!(sandbox.expect(2, "check s.yaml").stderr.contains("8916100448256 configurations"));
    assert!(sandbox.expect(2, "check s.yaml --set topology.nodes=100").stderr.contains("e200"));
    sandbox.write(
        "tree.yaml",
        "{protocol: xu-srimani, topology: {kind: path, nodes: 4}, check: {domain: {x: [0, 0]}}}",
    );
    for arguments in
        ["tree.yaml --set limits.states=40", "s.yaml --set topology.nodes=5 --set limits.transitions=999"]
    {
        let output = sandbox.expect(3, &format!("check {arguments} --json"));
        assert!(output.stdout.is_empty() && output.stderr.contains("limits."), "{output:?}");
    }
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", "protocol: xu-srimani\ntopology: {kind: path, nodes: 3}\n");
    assert!(sandbox.expect(0, "check s.yaml").stdout.contains("in place of the transport"));
    for (arguments, cause) in [
        ("--set execution=cached", "stale"),
        ("--set protocol=self-organizing-groups --set topology.kind=ring", "cannot follow it"),
        ("--set check.domain.y=[0,1]", "unknown variable `y`"),
        ("--set check.domain.x=[2,1]", "[least, most]"),
        ("--set check.domain.P=[0,1]", "names a node"),
        ("--set protocol=dijkstra --set topology.kind=ring --all-trees 4", "rings"),
        ("--containment --set topology.nodes=65", "at most 64"),
    ] {
        let output = sandbox.expect(2, &format!("check s.yaml {arguments}"));
        assert!(output.stderr.contains(cause), "{arguments}: {}", output.stderr);
    }
}

#[test]
fn a_sweep_has_a_verdict_for_each_cell() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra", 4, "central") + "sweep: {protocol.k: [2, 3]}");
    let whole = json(&sandbox, 1, "check s.yaml");
    assert_eq!([&whole["cells"][0]["class"], &whole["cells"][1]["class"]], ["weak", "deterministic"]);
    assert_eq!(whole["cells"][1]["cell"]["protocol.k"], "3");
}

#[test]
fn a_counterexample_brings_its_files_along_and_replaces_nothing() {
    let sandbox = sandbox();
    sandbox.write("in/ring.csv", "a,b\nb,c\nc,d\nd,a\n").write("mine.yaml", "mine");
    sandbox
        .write("in/s.yaml", "{protocol: huang, topology: {kind: file, path: ring.csv}, execution: central}");
    sandbox.write("reports/s-counterexample.yaml", "mine too");
    sandbox.expect(2, "check in/s.yaml --out mine.yaml");
    let file = json(&sandbox, 1, "check in/s.yaml")["counterexample"]["file"].clone();
    assert_eq!(json(&sandbox, 1, "check in/s.yaml")["counterexample"]["file"], file);
    assert_eq!(
        [sandbox.read("mine.yaml"), sandbox.read("reports/s-counterexample.yaml")],
        ["mine", "mine too"]
    );
    sandbox.expect(1, "check in/s.yaml --out mine.yaml --force");
    std::fs::remove_dir_all(sandbox.path("in")).unwrap();
    for file in [file, "mine.yaml".into()] {
        assert_eq!(rerun(&sandbox, 1, &file)("outcome"), "stuck");
    }
}

#[test]
fn corrupt_refuses_values_that_it_cannot_write() {
    let scenario =
        |options| ring("dijkstra", 4, "central") + &format!("faults: [{{kind: corrupt, {options}}}]");
    for (options, cause) in [
        ("values: {y: 1}", "unknown variable"),
        ("values: {}", "no variable"),
        ("values: {x: 1}, variables: [x]", "nothing for"),
    ] {
        assert!(faultgap_tests::refusal(&scenario(options)).contains(cause), "{options}");
    }
}

#[test]
fn a_script_is_checked_as_the_protocol_that_it_copies() {
    let sandbox = sandbox();
    sandbox.write("in/ring.luau", include_str!("../../../plugins/scripts/dijkstra.luau"));
    sandbox.write("in/s.yaml", ring("{kind: script, path: ring.luau}", 5, "central"));
    let verdict = json(&sandbox, 0, "check in/s.yaml");
    assert_eq!([&verdict["legitimate"], &verdict["worst_steps"]], [85, 24]);
    let found = json(&sandbox, 0, "search in/s.yaml --maximize steps");
    assert_eq!(rerun(&sandbox, 0, &found["file"])("steps"), "24");
}

#[test]
fn a_counterexample_may_read_the_bits_of_nodes_that_do_not_move() {
    let sandbox = sandbox();
    let scenario = "{protocol: alvarado-fernandez, topology: {kind: path, nodes: 3}, start: legitimate, faults: [corrupt]}";
    sandbox.write("s.yaml", scenario);
    for daemon in ["central", "distributed"] {
        let verdict = json(&sandbox, 1, &format!("check s.yaml --containment --set execution={daemon}"));
        assert!(verdict["counterexample"]["trace"].to_string().contains("repeat for ever"));
        assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("outcome"), "horizon");
    }
}
