//! The published bounds of the standard set, on all graphs of as many nodes as fit. `just exact` adds a node.

use faultgap_tests::Sandbox;
use serde_json::Value;

use super::{json, rerun};
use crate::sandbox;

struct AllGraphs {
    sandbox: Sandbox,
    /// The nodes that are added to each size.
    more: u32,
}

impl AllGraphs {
    fn new() -> Self {
        let (sandbox, more) = crate::optimized().map_or_else(|| (sandbox(), 0), |sandbox| (sandbox, 1));
        Self { sandbox, more }
    }

    /// `settings` are further lines of the scenario.
    #[track_caller]
    fn check(&self, code: i32, protocol: &str, daemon: &str, settings: &str, nodes: u32) -> Value {
        let network = "topology: {kind: path, nodes: 2}";
        self.sandbox
            .write("s.yaml", format!("protocol: {protocol}\n{network}\nexecution: {daemon}\n{settings}"));
        json(&self.sandbox, code, &format!("check s.yaml --all-graphs {nodes} --out found.yaml --force"))
    }
}

fn at_most(metric: &str, bound: &str) -> String {
    format!("expect: [{{metric: {metric}, at_most: '{bound}'}}]")
}

fn by_size<'a>(verdict: &'a Value, key: &str) -> Vec<&'a Value> {
    verdict["by_size"].as_array().unwrap().iter().map(|size| &size[key]).collect()
}

#[test]
fn matching_takes_at_most_2m_plus_n_moves() {
    let all = AllGraphs::new();
    let matching = all.check(0, "matching", "central", &at_most("moves", "2*edges + nodes"), 4 + all.more);
    let worst = &matching["worst_networks"]["worst_moves"];
    assert_eq!(worst["value"], [10, 15][all.more as usize]);
    let topology = format!("{{kind: edges, edges: {}}}", worst["edges"]);
    all.sandbox.write("worst.yaml", format!("protocol: matching\nexecution: central\ntopology: {topology}"));
    assert_eq!(json(&all.sandbox, 0, "check worst.yaml")["worst_moves"], worst["value"]);
    let broken = all.check(1, "matching", "central", &at_most("moves", "edges + nodes - 1"), 4);
    assert_eq!(rerun(&all.sandbox, 1, &broken["counterexample"]["file"])("moves"), "10");
}

#[test]
fn the_independent_set_takes_at_most_turaus_moves() {
    let (all, bound) = (AllGraphs::new(), at_most("moves", "max(3*nodes - 5, 2*nodes)"));
    let verdict = all.check(0, "independent-set", "distributed", &bound, 4 + all.more);
    assert_eq!(verdict["covers"]["identifiers"], "every order");
}

#[test]
fn synchronous_unison_takes_at_most_3d_minus_2_steps_and_needs_its_period() {
    let all = AllGraphs::new();
    let unison = |period| format!("{{kind: synchronous-unison, period: 'max(2, {period})'}}");
    all.check(0, &unison("2*diameter - 1"), "synchronous", &at_most("steps", "3*diameter - 2"), 4 + all.more);
    assert_eq!(all.check(1, &unison("2*diameter - 2"), "synchronous", "", 4)["converges"], false);
}

/// The tail must be at least the longest chordless cycle less 2, so only the largest ring needs all of it.
#[test]
fn asynchronous_unison_needs_its_tail_and_its_period() {
    let all = AllGraphs::new();
    let nodes = 4 + all.more;
    assert_eq!(all.check(0, "asynchronous-unison", "distributed", "", nodes)["class"], "deterministic");
    let short = format!("{{kind: asynchronous-unison, tail: {}}}", nodes - 3);
    let short = all.check(1, &short, "distributed", "", nodes);
    assert_eq!(by_size(&short, "converges"), Vec::from_iter((2..=nodes).map(|size| size < nodes)));
    let worst = &short["worst_networks"]["worst_steps"];
    assert_eq!(worst["edges"].as_array().unwrap().len(), nodes as usize, "{worst}");
    let tight = all.check(1, "{kind: asynchronous-unison, period: 4}", "central", "", 4);
    assert_eq!(by_size(&tight, "deadlock"), [false, false, true]);
}

/// Two nodes get fake identifiers too. Three have too many starts for that.
#[test]
fn the_election_takes_at_most_3n_plus_d_rounds() {
    let (all, bound) = (AllGraphs::new(), at_most("rounds", "3*nodes + diameter"));
    all.check(0, "graph-election", "distributed", &bound, 2 + all.more);
    let with_fakes = format!("identifiers: {{kind: shuffled, range: {}}}\n{bound}", 3 + all.more);
    assert_eq!(all.check(0, "graph-election", "distributed", &with_fakes, 2)["worst_rounds"], 7);
}

#[test]
fn each_tree_converges_to_one_configuration() {
    let all = AllGraphs::new();
    for (protocol, nodes) in [("bfs-tree", 3), ("dfs-paths", 2), ("subtree-sizes", 2)] {
        let verdict = all.check(0, protocol, "distributed", "", nodes + all.more);
        assert_eq!(verdict["class"], "deterministic", "{protocol}");
        assert_eq!(by_size(&verdict, "legitimate"), by_size(&verdict, "networks"), "{protocol}");
    }
}

#[test]
fn contain_is_checked_on_the_graphs_that_it_is_meant_for() {
    let (sandbox, network) = (sandbox(), "topology: {kind: path, nodes: 3}");
    sandbox.write("s.yaml", format!("protocol: bfs-tree\n{network}\nexecution: central\ncontain: true\nstart: legitimate\nfaults: [{{kind: corrupt, variables: [parent]}}]"));
    let verdict = json(&sandbox, 0, "check s.yaml --containment --all-trees 3");
    assert_eq!(by_size(&verdict, "nodes"), [3]);
}
