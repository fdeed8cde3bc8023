//! A group's name stands for its nodes.

use faultgap_tests::{plan, refusal, run};
use faultgap_topology::NodeName;

use super::{file, rows};

const SIX: &str = "trials: 3\nprotocol: spanning-tree\ntopology: {kind: complete, nodes: 6}\n";
const REGIONS: &str = "groups: {ap: rest, eu: [0, 1], us: {from: 2, to: 3}, west: [eu, us, 0], one: [3]}\n";

#[test]
fn a_group_has_the_nodes_that_it_is_given() {
    let plan = plan(&format!("{SIX}{REGIONS}network: {{links: [{{between: [eu, us], loss: 1%}}]}}"));
    let nodes = |name: &str| plan.cells[0].graph(0).find_all(&NodeName(name.into())).unwrap().to_vec();
    assert_eq!(["ap", "us", "west", "5"].map(nodes), [&[4, 5][..], &[2, 3], &[0, 1, 2, 3], &[5]]);
}

#[test]
fn links_between_groups_are_the_links_between_their_nodes() {
    let by_groups = "{between: [eu, us], latency: 40ms}, {between: [ap, ap], latency: 1ms}, {from: ap, to: one, loss: 50%}";
    let pairs = [[0, 2], [0, 3], [1, 2], [1, 3]]
        .map(|pair| format!("{{between: {pair:?}, latency: 40ms}},"))
        .concat();
    let by_nodes = format!(
        "{pairs} {{between: [4, 5], latency: 1ms}}, {{from: 4, to: 3, loss: 50%}}, {{from: 5, to: 3, loss: 50%}}"
    );
    let cells = run(&format!(
        "{SIX}{REGIONS}cases: {{a: {{network.links: [{by_groups}]}}, b: {{network.links: [{by_nodes}]}}, c: {{}}}}"
    ));
    assert_eq!(rows(&cells[0]), rows(&cells[1]));
    assert_ne!(rows(&cells[0]), rows(&cells[2]));
}

#[test]
fn a_group_stands_in_a_daemons_order() {
    let cells = run(&format!(
        "{SIX}{REGIONS}execution: priority\nsweep: {{execution.order: [[ap, 1, west], [4, 5, 1, 0, 2, 3], rising]}}"
    ));
    assert_eq!(rows(&cells[0]), rows(&cells[1]));
    assert_ne!(rows(&cells[0]), rows(&cells[2]));
}

#[test]
fn groups_reach_edges_that_are_drawn_or_added_later() {
    let gossip =
        "trials: 20\nprotocol: max-gossip\nhorizon: 100ms\ngroups: {left: {from: 0, to: 3}, right: rest}\n";
    let cut_off = "network: {links: [{between: [left, right], loss: 1}]}\n";
    let random = plan(&format!("{gossip}{cut_off}topology: {{kind: random-tree, nodes: 8}}"));
    let dropped = faultgap_tests::run_plan(&random)[0].column("dropped");
    for (replicate, dropped) in (0..).zip(dropped) {
        let crossing = random.cells[0].graph(replicate).edges().filter(|&(a, b)| a < 4 && b >= 4).count();
        assert_eq!(dropped, 2.0 * 10.0 * crossing as f64);
    }
    let ring_closes = "topology: {kind: path, nodes: 8}\nfaults: [{kind: link-up, at: 0s, between: [0, 7]}]";
    run(&format!("{gossip}{cut_off}{ring_closes}"))[0].assert_all("dropped", 2.0 * 10.0 * 2.0);
}

#[test]
fn a_random_topology_heeds_what_any_of_its_graphs_could() {
    let with = |last: &str| {
        format!(
            "protocol: xu-srimani\ntopology: {{kind: random-tree, nodes: 40}}\ngroups: {{two: [0, 1], others: rest}}
network: {{loss: 1%, links: [{{between: [others, others], loss: 0}}, {{between: [two, others], loss: 0}}, {last}]}}"
        )
    };
    plan(&with(""));
    assert!(refusal(&with("{between: [two, two], loss: 0}")).contains("network.loss: has no effect"));
    assert!(refusal(&with("{between: [0, 1], loss: 0}")).contains("the topology is random"));
}

#[test]
fn a_wrong_group_is_refused_by_name() {
    for (groups, words) in [
        ("{eu: [0, 9]}", "groups.eu.1: there is no node `9`"),
        ("{eu: [0, 0]}", "groups.eu.1: node 0 is listed twice"),
        ("{eu: []}", "groups.eu: has no nodes"),
        ("{eu: {from: 3, to: 1}}", "groups.eu: has no nodes"),
        ("{eu: {from: 0, to: 5}, us: rest}", "groups.us: has no nodes"),
        ("{eu: rest, us: rest}", "groups.us: `eu` is the rest already"),
        ("{eu: [us], us: [eu]}", "in a circle"),
        ("{leader: [0]}", "already chooses nodes"),
        ("{7: [0]}", "does not begin with a letter"),
        ("{eur: [0], us: [1]}", "did you mean the group `eur`?"),
        ("{eu: [0], us: [0]}", "network.links.0.loss: has no effect, because no edge joins"),
    ] {
        let error =
            refusal(&format!("{SIX}groups: {groups}\nnetwork: {{links: [{{between: [eu, us], loss: 1%}}]}}"));
        assert!(error.contains(words), "{groups}: {error}");
    }
    let root = |name: &str| format!("{SIX}{REGIONS}sweep: {{protocol.root: [{name}]}}");
    assert!(refusal(&root("eu")).contains("one node is needed here, and the group `eu` has 2"));
    assert_eq!(rows(&run(&root("one"))[0]), rows(&run(&root("3").replace(REGIONS, ""))[0]));
}

const MATRIX: &str = ",eu,us,ap,unused\neu,0,80,240,1\nus,90,0,160,1\nap,240,160,4,1\nunused,1,1,1,0\n";

#[test]
fn a_matrix_of_regions_gives_the_links_of_fifty_nodes() {
    let sandbox = crate::sandbox();
    let matrix = format!("{{path: {}, unit: ms, round_trip: true}}", file(&sandbox, "regions.csv", MATRIX));
    let scenario = |topology: &str, network: &str| {
        format!(
            "trials: 2\nprotocol: spanning-tree\ntopology: {{kind: {topology}, nodes: 50}}
groups: {{eu: {{from: 0, to: 19}}, us: {{from: 20, to: 39}}, ap: rest}}\nnetwork: {{{network}}}"
        )
    };
    let written_out = "latency: 1ms, jitter: 300us, links: [{from: eu, to: us, latency: 40ms}, {from: us, to: eu, latency: 45ms},
        {between: [eu, ap], latency: 120ms}, {between: [us, ap], latency: 80ms}, {between: [ap, ap], latency: 2ms}]";
    for topology in ["complete", "random"] {
        let from_matrix = run(&scenario(topology, &format!("latency: 1ms, jitter: 300us, matrix: {matrix}")));
        assert_eq!(rows(&from_matrix[0]), rows(&run(&scenario(topology, written_out))[0]));
    }
    let alone = scenario("complete", &format!("matrix: {matrix}"));
    assert!(refusal(&alone).contains("network.matrix: gives no latency within `eu`"));
    assert!(refusal(&alone.replace("us:", "usa:")).contains("node 20 is in no row"));
    assert!(
        refusal(&alone.replace("from: 20", "from: 19")).contains("node 19 is in two rows, `eu` and `us`")
    );
}

#[test]
fn groups_come_from_an_attribute_of_the_nodes() {
    let sandbox = crate::sandbox();
    let nodes = "a [site=north, rack=1]; b [site=south, rack=1]; c [site=north, rack=2]";
    let path = file(&sandbox, "sites.dot", &format!("graph {{ {nodes}; a -- b -- c -- a }}"));
    let scenario = |groups: &str, name: &str| {
        format!(
            "protocol: spanning-tree\ntopology: {{kind: file, path: {path}}}\ngroups: {{kind: attribute, {groups}}}
network: {{links: [{{between: [{name}, {name}], loss: 1%}}]}}"
        )
    };
    for (groups, name, nodes) in
        [("name: site", "north", [0, 2]), ("name: rack, prefix: rack-", "rack-1", [0, 1])]
    {
        let graph = plan(&scenario(groups, name)).cells[0].graph(0);
        assert_eq!(graph.groups().get(name).unwrap()[..], nodes);
    }
    assert!(refusal(&scenario("name: rack", "1")).contains("add `prefix"));
    assert!(refusal(&scenario("name: sites", "north")).contains("groups.name: "));
}
