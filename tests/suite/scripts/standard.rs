//! The standard set against its papers. The exact values are in `check/exact.txt`.

use faultgap_tests::{plan, refusal, repository, run};
use serde_json::{Value, json};

use super::*;
use crate::sandbox;

/// The edges of a graph with cycles, on which the two searches differ.
const EDGES: [(usize, usize); 8] = [(0, 2), (0, 5), (1, 2), (1, 4), (1, 5), (2, 3), (3, 4), (4, 5)];

fn neighbours(node: usize) -> Vec<usize> {
    (0..6).filter(|&other| EDGES.contains(&(node.min(other), node.max(other)))).collect()
}

fn worst_moves(scenario: &str) -> u64 {
    let sandbox = sandbox();
    let output = sandbox.write("s.yaml", scenario).expect(0, "check s.yaml --json");
    serde_json::from_str::<Value>(&output.stdout).unwrap()["worst_moves"].as_u64().unwrap()
}

/// From these states, the protocol has nothing to do and is legitimate.
fn assert_final(protocol: &str, states: &[Value]) {
    let (topology, start) =
        (json!({"kind": "edges", "edges": EDGES}), json!({"kind": "states", "states": states}));
    let cell = &run(&format!("{{trials: 1, protocol: {protocol}, topology: {topology}, start: {start}}}"))[0];
    assert_eq!(["settled", "moves"].map(|column| cell.sum(column)), [1.0, 0.0]);
}

/// `.ci/examples` runs them, with their expectations.
#[test]
fn each_has_a_scenario() {
    for script in faultgap_standard::SCRIPTS {
        assert!(
            repository().join(format!("scenarios/standard/{}.yaml", script.name)).exists(),
            "{}",
            script.name
        );
    }
}

#[test]
fn they_are_listed_and_named_like_any_protocol() {
    let listed = sandbox().expect(0, "list asynchronous-unison").stdout;
    assert_says(&listed, &["Boulinier", "on any graph; distributed", "tail: Alpha"]);
    let named = |options: &str| {
        format!("{{protocol: {{kind: itai-rodeh, {options}}}, topology: {{kind: ring, nodes: 3}}}}")
    };
    plan(&named("k: 2"));
    assert_says(&refusal(&named("k: 1")), &["at least 2"]);
    assert_says(&refusal(&named("path: other.luau")), &["unknown option `path`"]);
}

#[test]
fn matching_takes_at_most_2m_plus_n_moves() {
    for (shape, nodes, edges) in [("path", 5, 4), ("star", 5, 4), ("ring", 5, 5), ("grid", 6, 7)] {
        let worst =
            worst_moves(&format!("{{protocol: matching, topology: {{kind: {shape}, nodes: {nodes}}}}}"));
        assert!((nodes..=2 * edges + nodes).contains(&worst), "{shape}: {worst}");
    }
}

#[test]
fn the_independent_set_takes_turaus_moves_at_worst() {
    for (shape, nodes) in [("path", 2), ("path", 4), ("ring", 4), ("complete", 4), ("path", 6), ("path", 7)] {
        let ids = if shape == "path" && nodes < 6 { "shuffled" } else { "ascending" };
        let topology = format!("{{kind: {shape}, nodes: {nodes}}}");
        let worst =
            worst_moves(&format!("{{protocol: independent-set, topology: {topology}, identifiers: {ids}}}"));
        assert_eq!(worst, (3 * nodes - 5).max(2 * nodes), "{topology}");
    }
}

#[test]
fn the_paths_are_those_of_a_depth_first_search() {
    fn visit(node: usize, path: Vec<usize>, paths: &mut [Option<Vec<usize>>]) {
        if paths[node].is_none() {
            paths[node] = Some(path.clone());
            for (port, other) in (1..).zip(neighbours(node)) {
                visit(other, [&path[..], &[port]].concat(), paths);
            }
        }
    }
    let mut paths = vec![None; 6];
    visit(0, vec![0], &mut paths);
    assert_final("dfs-paths", &Vec::from_iter(paths.iter().map(|path| json!({"path": path}))));
}

#[test]
fn the_sizes_are_those_of_the_breadth_first_tree() {
    let tree =
        [(0, None, 6), (2, Some(2), 1), (1, Some(0), 3), (2, Some(2), 1), (2, Some(5), 1), (1, Some(0), 2)];
    assert_final(
        "subtree-sizes",
        &tree.map(|(distance, parent, size)| json!({"distance": distance, "parent": parent, "size": size})),
    );
}

#[test]
fn the_election_ends_with_the_least_real_identifier_within_3n_plus_d_rounds() {
    let script = "local election = require('./election')
        return faultgap.protocol({ api = 1, stacked_on = election, variables = { { name = 'unused', max = 0 } },
            rule = function() end, legitimate = function() return true end, columns = { elected = function(all) return all:read(0, 'idR') end } })";
    let election = faultgap_standard::SCRIPTS.iter().find(|script| script.name == "graph-election").unwrap();
    let inline = format!("(function() {} end)()", election.files[0].1);
    let yaml = "{trials: 30, protocol: {kind: script, path: s.luau}, topology: {kind: ring, nodes: 6},
        identifiers: [9, 7, 12, 5, 8, 11], sweep: {execution: [distributed, synchronous, atomic]}}";
    for cell in run_script(&script.replace("require('./election')", &inline), yaml) {
        cell.assert_all("elected", 5.0);
        cell.assert_all("leaders", 1.0);
    }
    let cell = &run("{trials: 50, protocol: graph-election, topology: {kind: ring, nodes: 6},
        identifiers: {kind: descending, range: 30}, execution: synchronous}")[0];
    assert!((6.0..=3.0 * 6.0 + 3.0).contains(&cell.max("rounds")));
}

/// One tree under a fake identifier takes three waves to clear, and then the least real one starts from its far end.
#[test]
fn the_election_can_take_all_of_3n_plus_d_rounds() {
    let state = |node: u32| json!({"idR": 0, "par": node.checked_sub(1), "level": node, "status": "C"});
    let start = json!({"kind": "states", "states": Vec::from_iter((0..8).map(state))});
    let cell = &run(&format!(
        "{{trials: 1, protocol: graph-election, topology: {{kind: path, nodes: 8}}, execution: synchronous,
        identifiers: [8, 7, 6, 5, 4, 3, 2, 1], start: {start}}}"
    ))[0];
    cell.assert_all("rounds", 31.0);
}

#[test]
fn the_bully_election_takes_a_message_for_each_pair_and_the_highest_live_node_wins() {
    let sizes = [2.0, 3.0, 5.0, 12.0];
    let cells = run(&format!(
        "{{trials: 3, protocol: bully, topology: complete, horizon: 1s, sweep: {{topology.nodes: {:?}}}}}",
        sizes.map(|n| n as u32)
    ));
    cells.iter().zip(sizes).for_each(|(cell, n)| cell.assert_all("election_messages", n * (n - 1.0) / 2.0));

    let watcher = striking(
        "assert(world:leaders()[1] == 4) world:crash(4) world:crash(2)
        world:after(1000, function()
            for _, node in { 0, 1, 3 } do assert(world:read(node, 'coordinator') == 3) end
            world:recover(4, 'reset')
            world:after(1000, function() assert(#world:leaders() == 1 and world:read(3, 'coordinator') == 4) end)
        end)",
    );
    let yaml = "{trials: 5, protocol: bully, topology: {kind: complete, nodes: 5}, horizon: 3s,
        faults: [{kind: script, path: s.luau, at: 500ms}]}";
    run_script(&watcher, yaml)[0].assert_all("leaders", 1.0);
    assert_says(&refusal("{protocol: bully, topology: {kind: ring, nodes: 5}}"), &["needs a complete graph"]);
}
