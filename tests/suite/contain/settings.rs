//! What is refused, and how a wrapped trial starts.

use faultgap_kernel::trace::TraceEvent;
use faultgap_settings::Value;
use faultgap_tests::{plan, refusal, run};

use super::{ONE_FAULT, traces};
use crate::sandbox;

#[test]
fn what_cannot_be_contained_is_refused_with_the_reason() {
    for (protocol, topology, execution, reason) in [
        ("dijkstra", "ring, nodes: 5", "central", "contain: this protocol never falls silent"),
        ("tree-contained", "path, nodes: 5", "central", "contain: this protocol reads two hops"),
        ("adaptive-bit", "path, nodes: 5", "synchronous", "in lockstep"),
        ("raft", "complete, nodes: 5", "null", "is a process"),
        ("ring-max", "ring, nodes: 5", "synchronous", "moves neighbours together"),
        ("ring-max", "ring, nodes: 5", "distributed", "moves neighbours together"),
        ("colouring", "path, nodes: 2", "central", "3 nodes or more"),
    ] {
        let yaml = format!(
            "protocol: {protocol}\ntopology: {{kind: {topology}}}\nexecution: {execution}\ncontain: true"
        );
        assert!(refusal(&yaml).contains(reason), "{}", refusal(&yaml));
    }
}

/// The protocol's own variables in each state that a trial starts from or a fault writes.
fn states(yaml: &str) -> Vec<Vec<Value>> {
    let own = |trace_event| match trace_event {
        TraceEvent::State { variables: Value::Mapping(mut variables), .. } => {
            variables.retain(|name, _| !name.as_str().unwrap().starts_with("contain_"));
            Some(variables.into())
        }
        _ => None,
    };
    traces(yaml).map(|trace| trace.into_iter().filter_map(own).collect()).collect()
}

#[test]
fn a_wrapped_trial_is_paired_with_the_bare_one() {
    for start in ["random", "legitimate", "initial", "{kind: states, states: [1, 0, 2, 2, 1]}"] {
        let yaml = format!(
            "protocol: colouring\ntopology: {{kind: ring, nodes: 5}}\nexecution: central\ntrials: 5\nstart: {start}\n"
        );
        assert_eq!(states(&yaml), states(&format!("{yaml}contain: true")), "{start}");
    }
}

#[test]
fn a_wrapped_trial_has_the_victims_of_the_bare_one() {
    // The root of a spanning tree has only constants.
    let yaml = format!(
        "protocol: spanning-tree\ntopology: {{kind: path, nodes: 3}}\nexecution: central\n{ONE_FAULT}"
    );
    let cells = run(&format!("{yaml}sweep: {{contain: [false, true]}}"));
    let victims =
        |cell: usize| cells[cell].rows.iter().map(|row| row.episodes[0].victims.clone()).collect::<Vec<_>>();
    assert_eq!(victims(0), victims(1));
}

#[test]
fn an_adjustment_leaves_out_the_wrappers_variables() {
    let yaml =
        format!("protocol: colouring\ntopology: {{kind: path, nodes: 5}}\nexecution: central\n{ONE_FAULT}");
    assert_eq!(run(&yaml)[0].max("adjustment"), 1.0);
}

#[test]
fn a_given_start_is_not_taken_for_damage() {
    let moves = |states: &str| {
        let start = format!("start: {{kind: states, states: {states}}}\nexecution: central\ntrials: 1");
        run(&format!("protocol: colouring\ntopology: {{kind: path, nodes: 3}}\ncontain: true\n{start}"))[0]
            .sum("moves")
    };
    let bare = states("protocol: colouring\ntopology: {kind: path, nodes: 3}\nstart: legitimate\ntrials: 1")
        .remove(0);
    let mut written = Value::from(bare);
    assert_eq!(moves(&faultgap_settings::inline(&written)), 0.0);
    // The neighbour grants, the node stops asking, and the neighbour takes its grant back.
    written[0]["contain_ask"] = "yes".into();
    assert_eq!(moves(&faultgap_settings::inline(&written)), 3.0);
}

#[test]
fn a_corruption_hits_the_wrappers_variables_unless_it_names_others() {
    let yaml = "protocol: xu-srimani\ntopology: {kind: ring, nodes: 6, overlay: spanning-tree}\nexecution: central
contain: true\nstart: legitimate\ntrials: 30\nfaults: [{kind: corrupt, nodes: {random: 1, among: internal}}]\n";
    let [all, own, copies] = &run(&format!(
        "{yaml}cases: {{all: {{}}, own: {{faults.0.variables: [x]}}, copies: {{faults.0.variables: [contain_copy]}}}}"
    ))[..] else {
        panic!()
    };
    assert!(own.share("moves", |moves| moves == 1.0) > 0.0);
    assert!(all.mean("moves") > own.mean("moves") + 3.0 && copies.mean("moves") > 3.0);
    copies.assert_all("contamination_number", 0.0);
    all.assert_all("restored", 1.0);
}

#[test]
fn the_usual_daemon_is_one_that_takes_turns() {
    let cell =
        plan("protocol: graph-election\ntopology: {kind: ring, nodes: 4}\ncontain: true").cells.remove(0);
    assert_eq!(
        cell.resolved["execution"]["kind"].as_str().or(cell.resolved["execution"].as_str()),
        Some("central")
    );
}

#[test]
fn the_memory_is_a_copy_and_a_grant_for_each_neighbour() {
    // On a ring there are three colours and the blank, which take 2 bits.
    let cell =
        run("protocol: colouring\ntopology: {kind: ring, nodes: 9}\ncontain: true\ntrials: 1").remove(0);
    assert_eq!([cell.sum("protocol_bits"), cell.sum("wrapper_bits")], [2.0, 2.0 + 2.0 * (2.0 + 2.0)]);
}

#[test]
fn the_commands_take_a_wrapped_protocol() {
    let sandbox = sandbox();
    let scenario = "{protocol: xu-srimani, contain: true, topology: {kind: random-tree, nodes: 9}, start: legitimate,
        trials: 10, faults: [{kind: corrupt, nodes: {random: 3}}], expect: [{metric: contamination_radius, at_most: 0}]}";
    sandbox.write("s.yaml", scenario).expect(1, "run s.yaml --out result");
    let summary: serde_json::Value = serde_json::from_str(&sandbox.read("result/summary.json")).unwrap();
    let trial = &summary["expectations"][0]["trial"];
    // One victim is never enough.
    let shrunk =
        sandbox.expect(0, &format!("shrink result --trial {trial} --budget 1e6 --out small.yaml")).stdout;
    assert!(shrunk.contains("victims 2") && sandbox.read("small.yaml").contains("contain: true"), "{shrunk}");
    sandbox.expect(1, "run small.yaml --out again");

    let one = "--set faults.0.nodes.random=1";
    let found = sandbox.expect(
        0,
        &format!(
            "search s.yaml {one} --set execution=central --maximize contamination_number --budget 5e4 --json"
        ),
    );
    assert!(found.stdout.contains("\"best\": 1,"), "{}", found.stdout);
    sandbox.expect(0, &format!("live s.yaml {one} --trials 2 --set network.latency=1ms --out live"));
}
