//! One fault at a time, over links that lose, duplicate and reorder.

use faultgap_kernel::trace::TraceEvent;
use faultgap_tests::run;

use super::{ONE_FAULT, traces};

const BAD_LINKS: &str = "execution: atomic\nnetwork: {loss: 40%, duplicate: 20%, reorder: 30%}\n";

/// The wrapped trials, after a look that the bare ones do spread.
#[track_caller]
fn assert_contained(protocol: &str, topology: &str, trials: u32) {
    let yaml =
        format!("protocol: {protocol}\ntopology: {topology}\n{ONE_FAULT}{BAD_LINKS}trials: {trials}\n");
    let [bare, wrapped] = &run(&format!("{yaml}sweep: {{contain: [false, true]}}"))[..] else { panic!() };
    assert!(bare.max("contamination_radius") > 0.0, "{yaml}");
    wrapped.assert_all("settled", 1.0);
    wrapped.assert_all("contamination_radius", 0.0);
    assert!(wrapped.max("contamination_number") == 1.0, "{yaml}");
}

#[test]
fn one_node_changes_on_every_generator() {
    let kinds = "ring path star complete grid torus hypercube k-ary-tree caterpillar random-tree random geometric scale-free";
    for kind in kinds.split(' ') {
        let nodes = if kind == "complete" { 6 } else { 16 };
        // A spanning tree does not spread a fault where every node is next to the root.
        let protocol = match kind {
            "star" => "xu-srimani",
            "complete" => "colouring",
            _ => "spanning-tree",
        };
        assert_contained(protocol, &format!("{{kind: {kind}, nodes: {nodes}}}"), 30);
    }
}

#[test]
fn one_node_changes_on_a_real_network() {
    let surfnet = "{kind: file, path: scenarios/containing/surfnet.csv}";
    assert_contained("spanning-tree", surfnet, 40);
    assert_contained("graph-election", surfnet, 10);
}

#[test]
fn pointers_levels_and_identifiers_are_restored() {
    assert_contained("xu-srimani", "{kind: random-tree, nodes: 12}", 100);
    assert_contained("ring-max", "{kind: ring, nodes: 8}", 50);
}

#[test]
fn two_victims_three_hops_apart_are_both_contained() {
    let yaml = format!(
        "protocol: xu-srimani\ntopology: {{kind: path, nodes: 6}}\nexecution: central\n{ONE_FAULT}trials: 300"
    );
    let two = yaml.replace("[corrupt]", "[{kind: corrupt, nodes: {random: 2, distance: 1}}]");
    let [near, apart] = &run(&format!("{two}\nsweep: {{faults.0.nodes.distance: [2, 3]}}"))[..] else {
        panic!()
    };
    assert!(near.max("contamination_radius") > 0.0);
    apart.assert_all("contamination_radius", 0.0);
}

#[test]
fn under_a_daemon_the_victim_changes_at_most_once() {
    let yaml = format!(
        "protocol: xu-srimani\ntopology: {{kind: random-tree, nodes: 6}}\nexecution: central\n{ONE_FAULT}"
    );
    let changes = |trace: Vec<TraceEvent>| {
        trace.iter().filter(|it| matches!(it, TraceEvent::Move { changed: true, .. })).count()
    };
    assert_eq!(traces(&yaml).map(changes).max(), Some(1));
}

#[test]
fn it_converges_under_every_execution_that_takes_turns() {
    let daemons = "[central, locally-central, round-robin, priority, greedy, atomic, cached]";
    let yaml = format!("topology: {{kind: random-tree, nodes: 8}}\ncontain: true\ntrials: 5\n{BAD_LINKS}")
        .replace("execution: atomic", "");
    for cell in run(&format!("{yaml}sweep: {{protocol: [xu-srimani, colouring], execution: {daemons}}}")) {
        cell.assert_all("settled", 1.0);
        assert_eq!(cell.sum("wrapper_moves") + cell.sum("protocol_moves"), cell.sum("moves"));
        assert!(cell.sum("protocol_moves") > 0.0 && cell.sum("wrapper_moves") > cell.sum("protocol_moves"));
    }
}

#[test]
fn a_fault_takes_events_only_near_its_victim() {
    let yaml = format!("protocol: xu-srimani\ntopology: {{kind: path, nodes: 9}}\n{ONE_FAULT}trials: 3\n");
    let events = |nodes| {
        let sized = yaml.replace("nodes: 9", &format!("nodes: {nodes}"));
        run(&sized.replace("[corrupt]", "[{kind: corrupt, nodes: [4]}]"))[0].max("events")
    };
    assert!(events(5000) < 1000.0 && events(50) < 1000.0);
}

#[test]
fn lists_ports_and_layers_are_wrapped_too() {
    for protocol in ["dfs-paths", "subtree-sizes", "matching", "independent-set"] {
        let yaml =
            format!("protocol: {protocol}\ntopology: {{kind: grid, nodes: 6}}\ncontain: true\ntrials: 3\n");
        let cell = run(&format!("{yaml}{BAD_LINKS}faults: [{{kind: corrupt, count: 3}}]")).remove(0);
        cell.assert_all("settled", 1.0);
        cell.assert_all("contamination_radius", 0.0);
    }
}
