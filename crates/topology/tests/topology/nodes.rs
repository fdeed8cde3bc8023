//! Nodes' ids and attributes, and the notes on what is not used.

use faultgap_settings::Files;
use faultgap_topology::Source;

use crate::{draw, edges, load, prepare_in};

fn groups(source: &Source, attribute: &str) -> String {
    let graph = draw(source, 0);
    let shown = source.nodes_by(attribute).unwrap().into_iter().map(|(value, nodes)| {
        nodes.into_iter().fold(format!("{value}:"), |all, node| format!("{all} {}", graph.name(node)))
    });
    shown.collect::<Vec<_>>().join(", ")
}

#[test]
fn attributes_sort_nodes_into_groups() {
    for text in [
        "graph { x [zone=eu] node [zone=us] d -- c  subgraph { node [zone=eu] b } a [zone=\"\"] a -- b -- c }",
        "<graphml><key id='k' for='node' attr.name='Zone'><default>us</default></key><graph><node id='x'/>
         <node id='d'/><node id='c'/><node id='b'><data key='k'>eu</data></node><node id='a'><data key='k'> </data></node>
         <edge source='a' target='b'/><edge source='b' target='c'/><edge source='c' target='d'/></graph></graphml>",
        r#"{"nodes": [{"id": "x", "zone": "eu"}, {"id": "d", "zone": "us"}, {"id": "c", "zone": "us"},
            {"id": "b", "zone": "eu"}, {"id": "a"}], "edges": [{"source": "a", "target": "b"},
            {"source": "b", "target": "c"}, {"source": "c", "target": "d"}]}"#,
    ] {
        let source = load("g", text, "component: largest, overlay: ring").unwrap();
        assert_eq!(groups(&source, "zone"), "eu: b, us: c d", "{text}");
        assert!(source.nodes_by("zones").unwrap_err().hint.unwrap().to_lowercase().contains("`zone`"));
    }
}

#[test]
fn a_table_of_nodes_gives_an_edge_list_attributes() {
    let with = |table: &str| {
        let copies =
            [("g", "1 2\n2 3\n"), ("n", table)].map(|(name, text)| (name.to_owned(), text.as_bytes().into()));
        prepare_in(&Files::from_copies(copies.into()), "{kind: file, path: g, node_table: n}")
    };
    assert_eq!(groups(&with("rack,Id\nr10,3\nr2,1\nr10,2\n").unwrap(), "rack"), "r2: 1, r10: 2 3");
    assert!(
        with("id,rack\n1,a\n1,b\n")
            .unwrap_err()
            .to_string()
            .starts_with("node_table: `n`, line 3: a second row")
    );
    assert!(with("rack,node\na,1\n").unwrap_err().message.contains("no row has the id"));
}

#[test]
fn labels_that_are_other_nodes_ids_are_noted_and_can_be_the_ids() {
    let text = "graph { 0 [label=1] 1 [label=2] 2 [label=3] 0 -- 1 -- 2 }";
    assert!(load("g", text, "").unwrap().notes()[0].contains("node 1 is the one labelled 2"));
    assert!(load("g", text, "").unwrap().notes()[0].contains("each label is the id +1"));
    let relabelled = load("g", text, "ids: label").unwrap();
    assert_eq!((edges(&relabelled).as_str(), relabelled.notes().len()), ("1-2 2-3", 0));
    assert!(
        load("g", text.replace("=3", "=1"), "ids: label")
            .unwrap_err()
            .message
            .contains("0 and 2 are both `1`")
    );
    assert!(load("g", "graph { 0 [label=Oslo] 1 [label=1] 0 -- 1 }", "").unwrap().notes().is_empty());
}

#[test]
fn node_link_ids_are_those_of_python() {
    let tuples =
        r#"{"nodes": [{"id": [0, "a"]}, {"id": [1]}], "links": [{"source": [1], "target": [0, "a"]}]}"#;
    assert_eq!(edges(&load("g", tuples, "").unwrap()), "(0, 'a')-(1,)");
    let by_place = r#"{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0.0, "target": 1}]}"#;
    assert_eq!(edges(&load("g", by_place, "ids: name").unwrap()), "a-b");
    for (text, cause) in [
        (
            "{\"nodes\": [{\"id\": 1},\n{\"id\": \"1\"}], \"edges\": []}",
            "line 2: a second node has the id `1`",
        ),
        (r#"{"nodes": [{"id": 1}], "edges": [{"source": 1, "target": 2}]}"#, "ends at `2`"),
        (r#"{"edges": [{"source": 1, "target": 2, "loss": 7}]}"#, "from 1 to 2, `7` is not a probability"),
        ("{\"edges\": [\n{\"source\" 1}]}", "line 2: bad JSON"),
    ] {
        let problem = load("g", text, "").unwrap_err().to_string();
        assert!(problem.contains(cause), "{problem}");
    }
}

#[test]
fn what_looks_like_a_setting_and_is_not_used_is_named() {
    let notes = |text: &str, options: &str| load("g", text, options).unwrap().notes().join("\n");
    for (text, named) in [
        ("graph { root [algo=x init=\"v=0\" color=red] root -- p1 }", "nodes' `algo`, `init` as"),
        ("graph { root -- p1 }", "the id `root`"),
        ("graph { root=b  a -- b }", "graph's `root`"),
        ("digraph { 0 -> 1 }", "direction"),
        ("graph { 0 -- 1 [delay=3, color=red] }", "edges' `delay`; `topology.latency`"),
        ("graph { 0 -- 1 [jitter=3] }", "edges' `jitter`"),
        (
            "graph [ node [ id 0 ] node [ id 1 ] edge [ source 0 target 1 LinkSpeed 10 ] ]",
            "`LinkSpeed`; `topology.bandwidth`",
        ),
        ("from,to,pdr,max_queue\n0,1,0.9,5\n", "`pdr`; `topology.loss`"),
        ("from,to,pdr,max_queue\n0,1,0.9,5\n", "`max_queue`"),
        ("0 1 2.5\n", "columns beside the ends"),
    ] {
        assert!(notes(text, "").contains(named), "{text}: {}", notes(text, ""));
    }
    assert_eq!(
        notes(
            "graph { 0 -- 1 [delay=3, jitter=2, bw=1] }",
            "latency: ignore, jitter: ignore, bandwidth: ignore"
        ),
        ""
    );
}
