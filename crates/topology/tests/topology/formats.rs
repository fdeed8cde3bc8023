use serde_json::json;

use crate::{LIMITS, describe, edges, links::traits, load};

pub const SAMPLES: [(&str, &str); 5] = [
    ("kite.gml", include_str!("../samples/kite.gml")),
    ("kite.graphml", include_str!("../samples/kite.graphml")),
    ("kite.dot", include_str!("../samples/kite.dot")),
    ("kite.csv", include_str!("../samples/kite.csv")),
    ("kite.json", include_str!("../samples/kite.json")),
];

#[test]
fn every_format_gives_the_same_network_however_it_is_saved() {
    for (name, text) in SAMPLES {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let saved =
            [text.into(), format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.replace('\n', "\r")];
        for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
            for name in [name, "unknown.txt"] {
                let expected = "1>2 5ms, 1>3 20ms 0.5, 2>1 5ms, 2>3 7ms, 3>1 20ms 0.5, 3>2 7ms, 3>10 1ms 0.1, 10>3 1ms 0.1";
                assert_eq!(traits(&load(name, &bytes, "").unwrap()), expected, "{text}");
            }
        }
    }
}

#[test]
fn descriptions_keep_labels_and_coordinates() {
    let places = |index: usize| {
        json!(describe(SAMPLES[index].0, SAMPLES[index].1.as_bytes(), LIMITS).unwrap())["places"].clone()
    };
    assert_eq!(
        places(0)[2],
        json!({"id": 3, "label": "AT&T", "longitude": 90.0, "latitude": 0.0, "x": 1.5, "y": -2.0})
    );
    assert_eq!(places(0)[0]["label"], "R&D");
    assert_eq!(
        places(1),
        json!([{"id": 1, "label": "R&D"}, {"id": 2, "label": "AT&T"}, {"id": 3}, {"id": 10}])
    );
    assert_eq!(places(2)[0], json!({"id": 1, "label": "R&D", "x": 1.5, "y": -2.0}));
}

#[test]
fn a_messy_graph_is_described_but_not_run() {
    let text = "9 9\n1 2\n2 1\n1 2\n5 6\n6 7\n";
    let expected = json!({
        "nodes": 6, "edges": 3, "connected": false, "tree": false, "ring": false,
        "parts": [{"nodes": 3, "lowest_id": 5}, {"nodes": 2, "lowest_id": 1}, {"nodes": 1, "lowest_id": 9}],
        "notes": ["merged 2 parallel edges", "dropped 1 self-loop"],
    });
    assert_eq!(json!(describe("g", text.as_bytes(), LIMITS).unwrap()), expected);
    assert_eq!(
        load("g", text, "").unwrap_err().to_string(),
        "path: `g` is in 3 separate parts: 3 nodes with node 5, 2 nodes with node 1, node 9 alone \
         (add `component: largest` to keep only the largest part)"
    );
    assert_eq!(edges(&load("g", text, "component: largest").unwrap()), "5-6 6-7");
}

#[test]
fn dot_joins_chains_lists_and_subgraphs() {
    for (text, expected) in [
        // In the manner of SASA, and of JBotSim.
        (
            r#"graph ring { graph [k="3"] p1 [algo="p.ml" init="v=1"] p10 [algo="p.ml"] p1 -- p2 -- p10 -- p1 }"#,
            "p1-p2 p1-p10 p2-p10",
        ),
        (
            "digraph{\n 0 [pos = \"1.0,2.0!\", label = \"0\"];\n0 -> 1 [width = \"1\", ];\n1 -> 0 [_draw_=\"c \\\n7\"];\n}",
            "0-1",
        ),
        ("graph { a -- {b c} -- d }", "a-b a-c b-d c-d"),
        ("graph { {a -- b} -- {{c}} }", "a-b a-c b-c"),
        ("graph { a, b -- c }", "a-c b-c"),
        ("graph { subgraph s {a} subgraph s {b} c -- subgraph s {} }", "a-c b-c"),
        ("GRAPH { \"node\" -- \"a-b\" -- Zürich\u{a0}-- \"x\\\\\" }", "Zürich-a-b Zürich-x\\\\ a-b-node"),
        ("graph{-1--2--007}", "2-007 2--1"),
    ] {
        assert_eq!(edges(&load("g", text, "").unwrap()), expected, "{text}");
    }
}

#[test]
fn edge_lists_are_read_as_people_write_them() {
    for text in [
        "1 2\n2 3",
        "  1   2  \n\n2\t3 # last\n",
        "# FromNodeId\tToNodeId\n1\t2\n2\t3\n",
        "% sym\n// more\n1, 2\n2, 3 # last\n,\n",
        "sep=;\n1;2;0,5\n2;3;1,5\n",
        "1 2 0,5\n2 3 1,5\n",
        "1\t\t2\n2\t\t3\n",
        "\"1\",\"2\"\n\"2\",\"3\"\n",
        "u v\n1 2\n2 3\n",
        "1.0 2.000e+00\n2 3.0\n",
        "My network\nExported today, by me\n\nSource,Target\n1,2\nSource,Target\n2,3\n",
        ",weight,Target Node,Source Node\n0,9,1,2\n1,9,2,3\n",
        "1 2 {}\n2 3 {'weight': 1, 'colour': 'red'}\n",
        "1 -- 2\n2 -> 3\n",
    ] {
        assert_eq!(
            edges(&load("g", text, "").unwrap_or_else(|bad| panic!("{text}: {bad}"))),
            "1-2 2-3",
            "{text}"
        );
    }
    for (text, expected) in [
        ("a b\nb c\n", "a-b b-c"),
        ("hub gate\n1 2\n2 hub\n", "1-2 2-hub gate-hub"),
        ("source a\na target\nsource target\n", "a-source a-target source-target"),
        ("node1,node2\nNew York,\"Paris, \"\"TX\"\"\"\n", "New York-Paris, \"TX\""),
        ("here\tthere\tkm\nNew York\tRouter #2\t5\n", "New York-Router #2"),
    ] {
        assert_eq!(edges(&load("g", text, "").unwrap()), expected, "{text}");
    }
}

#[test]
fn a_row_of_units_is_not_an_edge() {
    for (text, expected) in [
        ("source,target,km\nid,id,km\n1,2,5\n2,3,7\n", "1-2 2-3"),
        ("source,target,km\n,,km\n1,2,5\n2,3,7\n", "1-2 2-3"),
        ("km,from,to\n[km],[-],[-]\n5,a,b\n7,b,c\n", "a-b b-c"),
        ("u v w\nstart end km\n1 2 5\n2 3 7\n", "1-2 2-3"),
        ("source,target\nname,name\na,b\nb,c\n", "a-b b-c"),
        // Edges that only look like units.
        ("source,target,km\na,b,unknown\nb,c,7\n", "a-b b-c"),
        ("note,note,from,to\nx,y,a,b\n1,2,b,c\n", "a-b b-c"),
        ("source,target\na,b\n", "a-b"),
    ] {
        let source = load("g", text, "").unwrap_or_else(|bad| panic!("{text}: {bad}"));
        assert_eq!(edges(&source), expected, "{text}");
    }
    let source = load("g", "from to latency loss\n- - (ms) %\n0 1 5 0.5\n", "").unwrap();
    assert_eq!(traits(&source), "0>1 5ms 0.005, 1>0 5ms 0.005");
    assert!(load("g", "from,to,latency_ms\nid,id,ms\n0,1,5\n", "").is_ok());
    for (heading, unit, words) in [("latency_ms", "us", "is in ms"), ("latency", "minutes", "not a unit")] {
        let refusal =
            load("g", format!("from,to,{heading}\nid,id,{unit}\n0,1,5\n"), "").err().unwrap().to_string();
        assert!(refusal.contains("line 2") && refusal.contains(words), "{refusal}");
    }
    assert_eq!(source.notes()[1], "took line 2 as the columns' units");
}

#[test]
fn errors_name_the_file_the_line_and_the_cause() {
    let xml = |body: &str| format!("<graphml>\n<graph>\n{body}\n</graph></graphml>");
    for (text, line, cause) in [
        ("graph [\nnode [ id 0 ]\nedge [ source 0 target 7 ] ]", 3, "ends at `7`, but no node"),
        ("graph [\r\nnode [ id 0 ]\r\nnode [ id 0 ] ]", 3, "a second node has the id `0`"),
        ("graph [\rnode [ label \"x\" ] ]", 2, "no `id`"),
        ("graph [\nnode [ id 0 id 1 ] ]", 2, "`id` is given twice"),
        ("graph [\nedge [ source 0 ] ]", 2, "both a `source` and a `target`"),
        ("graph [\nnode [ id 0\n", 2, "`[` is never closed"),
        ("graph [\nlabel \"x ]", 2, "quotation is never closed"),
        ("graph [ node [ id 0 ] ]\ngraph [ ]", 2, "a second graph"),
        ("graph [ ]\n]", 2, "expected a key, found `]`"),
        (&xml("<node id='a'/><edge source='a' target='b'/>"), 3, "ends at `b`"),
        (&xml("<node/>"), 3, "no `id`"),
        (&xml("<node id=a/>"), 3, "bad attribute"),
        (&xml("<hyperedge/>"), 3, "hyperedge"),
        (&xml("<node id='a'>"), 4, "`</node>`"),
        ("<graphml>\n<graph>\n<node id='a'/>", 2, "never closed"),
        ("\n<svg/>", 2, "expected `<graphml>`"),
        ("<gexf/>", 1, "GEXF"),
        ("graph {\na -- ;\n}", 2, "expected a node or a subgraph, found `;`"),
        ("graph {\nr-1 -- r-2 }", 2, "hyphen"),
        ("graph {\na -- b [loss=0,5] }", 2, "comma"),
        ("graph {\na -- b [loss=5] }", 2, "not a probability"),
        ("graph { a }\ngraph { b }", 2, "its one graph"),
        ("graph {\n/* a }", 2, "comment is never closed"),
        ("from,to,loss\n0,1,#N/A\n", 2, "not a probability"),
        ("from,to,loss,packet_loss\n0,1,0,1\n", 1, "several columns give the loss"),
        ("0 1\n2\n", 2, "`2` does not have two ends"),
        ("0,1\n1 2\n", 2, "two ends"),
        ("0 1 2\n1 2\n", 2, "all its neighbours"),
        ("from,to,latency\n0,1,5\n", 2, "`5` has no unit"),
        ("from,to,loss\n0,1,0,5\n", 2, "4 cells, but the header has 3"),
        ("0 1\n1 Z\u{fffd}rich\n", 2, "not in UTF-8"),
        ("{\"nodes\": []}", 1, "JSON"),
        ("\x1f\x08\0\0", 1, "not a text file"),
    ] {
        let problem = load("g", text, "").unwrap_err().to_string();
        assert!(
            problem.starts_with(&format!("path: `g`, line {line}: ")) && problem.contains(cause),
            "{text}: {problem}"
        );
    }
    assert_eq!(load("g", "", "").unwrap_err().to_string(), "path: `g`: the graph has no nodes");
}

#[test]
fn the_format_can_be_forced() {
    assert!(load("g.dot", "0 1", "").is_err());
    assert_eq!(edges(&load("g.dot", "0 1", "format: edge-list").unwrap()), "0-1");
}
