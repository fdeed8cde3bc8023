//! Edge lists as tools write them, and tables that only look like edge lists.

use crate::{draw, edges, links::traits, load, prepare};

pub fn read(name: &str, text: &str, options: &str) -> String {
    edges(&load(name, text, options).unwrap_or_else(|bad| panic!("{text}: {bad}")))
}

pub fn refusal(name: &str, text: &str, options: &str) -> String {
    load(name, text, options).err().unwrap_or_else(|| panic!("{text} was read")).to_string()
}

#[test]
fn row_numbers_are_not_nodes() {
    for text in [
        // R's `write.csv`, `write.csv2` and `write.table`.
        "\"\",\"V1\",\"V2\"\n\"1\",5,7\n\"2\",5,6\n\"3\",6,7\n",
        "\"\";\"from\";\"to\";\"km\"\n\"1\";5;7;0,5\n\"2\";5;6;1,5\n\"3\";6;7;2\n",
        "\"V1\" \"V2\"\n\"1\" 5 7\n\"2\" 5 6\n\"3\" 6 7\n",
        "\"from\" \"to\"\n\"4\" 5 7\n\"8\" 5 6\n\"9\" 6 7\n",
        // pandas, with and without names for the columns.
        ",u,v\n0,5,7\n1,5,6\n2,6,7\n",
        ",0,1\n0,5,7\n1,5,6\n2,6,7\n",
        "\trouter\tpeer\tkm\n0\t5\t7\t1\n1\t5\t6\t1\n2\t6\t7\t1\n",
        "id,u,v\n0,5,7\n1,5,6\n2,6,7\n",
        "link,router_a,router_b\n7,5,7\n8,5,6\n9,6,7\n",
    ] {
        assert_eq!(read("g", text, ""), "5-6 5-7 6-7", "{text}");
    }
}

#[test]
fn the_separator_is_the_one_that_fits_every_row() {
    for (name, text, expected) in [
        ("g", "Oak,+N1 Ash,+N2 3\nAsh,+N2 Fir,+S1 9\n", "Ash,+N2-Fir,+S1 Ash,+N2-Oak,+N1"),
        ("g", "Oak,+N1 Ash,+N2 3\nAsh,+N2 Fir 9\n", "Ash,+N2-Fir Ash,+N2-Oak,+N1"),
        ("g", "Old Oak,Big Ash\nBig Ash,Red Fir\n", "Big Ash-Old Oak Big Ash-Red Fir"),
        ("g.csv", "Old Oak,Big Ash\nOld Oak,Red Fir\n", "Big Ash-Old Oak Old Oak-Red Fir"),
        ("g", "# provider|customer|kind\n1|2|-1\n2|3|0\n", "1-2 2-3"),
        ("g", "| from | to |\n|---|---|\n| 1 | 2 |\n| 2 | 3 |\n", "1-2 2-3"),
        ("g", "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", "(0, 0)-(0, 1) (0, 1)-(1, 1)"),
        ("g", "99999,1e+05\n100000,3\n", "3-100000 99999-100000"),
        ("g", "1.1 1.2\n1.2 1.10\n", "1.1-1.2 1.2-1.10"),
        ("g", "a {b}\n{b} c\n", "a-{b} c-{b}"),
        ("g.adjlist", "a b c\nb c\nc\n", "a-b a-c b-c"),
    ] {
        assert_eq!(read(name, text, ""), expected, "{text}");
    }
}

#[test]
fn the_first_setting_in_a_hint_gives_the_right_graph() {
    for (text, cause, expected) in [
        ("Old Oak,Big Ash\nOld Oak,Red Fir\n", "two separators fit", "Big Ash-Old Oak Old Oak-Red Fir"),
        ("0,5,7\n1,5,6\n2,6,7\n", "columns 2 and 3", "5-6 5-7 6-7"),
        ("20 5 7\n20 6 5\n40 7 6\n", "columns 2 and 3", "5-6 5-7 6-7"),
        ("a uses b\nb uses c\n", "columns 1 and 3", "a-b b-c"),
        ("3 2\n0 1\n1 2\n", "count the nodes", "0-1 1-2"),
        ("3 9\n0 1 0.5\n1 2 0.5\n", "count the nodes", "0-1 1-2"),
        ("3\n0 1\n1 2\n", "two ends", "0-1 1-2"),
        ("3 2\n0 15 80\n1 42 17\n2 77 30\n0 1 9\n1 2 9\n", "list 3 nodes", "0-1 1-2"),
        ("a 1.5 2\nb 3.5 4\nc 5.5 6\n\na b\nb c\n", "list 3 nodes", "a-b b-c"),
        ("leaf,spine\nl1,s1\nl2,s1\n", "may be a header", "l1-s1 l2-s1"),
        ("a b c\nb c\n", "3", "a-b a-c b-c"),
        ("#adjacency.py\n# GMT Fri\n# \n0 1 2\n1 2\n2\n", "adjacency list", "0-1 0-2 1-2"),
    ] {
        let problem = load("g", text, "").err().unwrap_or_else(|| panic!("{text} was read"));
        assert!(problem.message.contains(cause), "{text}: {problem}");
        let setting =
            problem.hint.as_deref().and_then(|hint| hint.split('`').find(|part| part.contains(": ")));
        assert_eq!(read("g", text, setting.unwrap()), expected, "{text}: {problem}");
    }
}

#[test]
fn other_formats_are_refused_by_name() {
    for (text, name) in [
        ("c a path\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", "Pajek"),
        ("1 left\n2 right\n#\n1 2\n", "Trivial Graph Format"),
        ("3 2\n2\n1 3\n2\n", "METIS"),
        ("4 4\n2 4\n1 3\n2 4\n1 3\n", "METIS"),
        ("NODES 2\nlabel x y\na 0 0\nb 1 1\n\nEDGES 1\nlabel src dest\ne 0 1\n", "sections"),
        ("Topology: ( 2 Nodes, 1 Edges )\n", "BRITE"),
        ("1 @Town + bb (1) -> <2> =a.example r0\n", "Rocketfuel"),
        ("% bip unweighted\n1 1\n1 2\n", "bipartite"),
        ("id,name\n0,oak\n1,ash\n2,fir\n", "table of nodes"),
        ("seq,rtt\n1,20.5\n2,20.5\n3,20.5\n4,21\n", "table of nodes or of values"),
        ("Old Oak Big Ash\nBig Ash Red Fir\n", "ids with blanks"),
        ("from,to\n1,2\n#N/A,2\n", "`#N/A` does not look like an id"),
        ("0 2\n1 {}\n2 {'weight': 3}\n", "does not have two ends"),
        ("0: 1 2\n1: 0 2\n2: 0 1\n", "does not look like an id"),
        ("0 3 4 5\n3 0 6 7\n4 6 0 8\n", "looks like a matrix"),
    ] {
        let problem = refusal("g", text, "component: largest");
        assert!(problem.contains(name), "{text}: {problem}");
    }
}

#[test]
fn keys_settle_a_table_or_are_refused() {
    let text = "saved 4 5\nwhen here there\n7 a b\n8 b c\n";
    assert_eq!(read("g", text, "skip: 1, ends: [here, there]"), "a-b b-c");
    assert_eq!(read("g", text, "skip: 1, ends: [2, 3]"), "a-b b-c");
    assert_eq!(read("g", "from to\nto x\n", "header: false"), "from-to to-x");
    assert_eq!(read("g", "0,1\n5,6\n", "header: true"), "5-6");
    for (text, options, expected) in [
        (text, "skip: 1, ends: [here, where]", "no header has the columns"),
        (text, "ends: [0, 1]", "count from 1"),
        (text, "ends: [2, 2]", "twice"),
        ("graph { a -- b }", "separator: comma", "separator: has no effect"),
        ("0 1\n", "repeats: mean", "repeats: has no effect"),
    ] {
        assert!(refusal("g", text, options).contains(expected), "{options}");
    }
}

/// A doubt must not turn away the lists that people usually have, however their rows are ordered.
#[test]
fn plain_lists_of_any_graph_are_read() {
    for seed in 0..300 {
        let kind = ["ring", "path", "star", "grid", "random-tree", "scale-free"][seed % 6];
        let nodes = if seed < 6 { 20_000 } else { 5 + seed % 40 };
        let source = prepare(&format!("{{kind: {kind}, nodes: {nodes}}}")).unwrap();
        let graph = draw(&source, seed as u64);
        let mut pairs: Vec<_> = graph.edges().collect();
        let expected: Vec<_> = pairs.iter().map(|(a, b)| format!("{a}-{b}")).collect();
        pairs.sort_by_key(|&(a, b)| {
            (a * 31 + b).wrapping_mul(2_654_435_761).wrapping_mul(seed as u32 / 3 % 2)
        });
        let list = |row: fn(u32, u32) -> String| pairs.iter().map(|&(a, b)| row(a, b)).collect::<String>();
        for (text, options) in [
            (list(|a, b| format!("{a} {b} {}\n", 1 + (a * 5 + b) % 7)), ""),
            (list(|a, b| format!("{a} {b} {}.5\n", a % 7)), ""),
            (
                list(|a, b| format!("{a} {b} {}\n", 1 + (a + b) % 7)),
                "latency: {kind: column, number: 3, unit: ms}",
            ),
            ("here,there,cost\n".to_owned() + &list(|a, b| format!("{a},{b},{}\n", 1 + b % 7)), ""),
        ] {
            assert!(read("g", &text, options) == expected.join(" "), "{kind} of {nodes}");
        }
    }
}

#[test]
fn python_values_are_read_and_missing_ones_left_out() {
    let text =
        "0 1 {'latency_ms': np.float64(2.5), 'old': {'a': 1, 'latency_ms': 9}}\n1 2 {'latency_ms': nan}\n";
    assert_eq!(traits(&load("g", text, "").unwrap()), "0>1 2.5ms, 1>0 2.5ms");
    assert_eq!(
        traits(&load("g", "from;to;latency_ms\n0;1;2,5\n1;2;NA\n", "").unwrap()),
        "0>1 2.5ms, 1>0 2.5ms"
    );
}
