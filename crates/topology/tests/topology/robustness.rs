//! No file makes a reader panic, overflow its stack or outgrow the limits.

use faultgap_topology::{Limits, Shape};
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

use crate::{LIMITS, describe, draw, formats::SAMPLES, load};

const PIECES: [&str; 28] = [
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "/>",
    "</",
    "\"",
    "'",
    "\\",
    "&",
    "#",
    "/*",
    "--",
    "-",
    ",",
    ";",
    "=",
    "\t",
    "\n",
    "\r",
    "é",
    "\u{a0}",
    "\u{feff}",
    "1e999",
    "9223372036854775807",
    "subgraph ",
];

const TABLES: [(&str, &str); 4] = [
    ("regions.csv", include_str!("../samples/regions.csv")),
    ("bare.txt", include_str!("../samples/bare.txt")),
    ("kite.mtx", include_str!("../samples/kite.mtx")),
    ("kite.adjlist", include_str!("../samples/kite.adjlist")),
];

const OPTIONS: [&str; 7] = [
    "latency: {kind: matrix, unit: ms, round_trip: true}",
    "latency: ignore, component: largest",
    "skip: 1, ends: [2, 3], repeats: best",
    "",
    "component: largest, overlay: ring",
    "component: largest, overlay: spanning-tree, latency: coordinates",
    "latency: {kind: column, number: 3, unit: s}",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn damaged_files_are_read_or_refused(
        (name, text) in select([&SAMPLES[..], &TABLES[..]].concat()),
        options in select(&OPTIONS),
        edits in prop::collection::vec((any::<Index>(), 0..12usize, prop::option::of(select(&PIECES))), 1..4),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (at, removed, piece) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + removed), piece.unwrap_or_default().bytes());
        }
        match load(name, &bytes, options) {
            Ok(source) => prop_assert!(draw(&source, 0).is(Shape::Connected)),
            Err(problem) => prop_assert!(!problem.path.is_empty() && problem.message.len() < 500),
        }
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = |open: &str, close: &str| open.repeat(100_000) + &close.repeat(100_000);
    let nodes = |text: String| describe("g", text.as_bytes(), LIMITS).map(|description| description.nodes);
    assert_eq!(nodes(format!("graph [ node [ id 0 {} ] ]", nested("a [ ", "] "))), Ok(1));
    assert_eq!(
        nodes(format!("<graphml><graph><node id='0'/>{}</graph></graphml>", nested("<a>", "</a>"))),
        Ok(1)
    );
    assert_eq!(nodes(format!("graph {{ a [label={}] }}", nested("<", ">"))), Ok(1));
    assert!(nodes(format!("graph {}", nested("{", "}"))).unwrap_err().message.contains("nest more than 64"));
}

#[test]
fn files_past_the_limits_are_refused() {
    let refusal = |text: &str, nodes, edges| {
        describe("g", text.as_bytes(), Limits { nodes, edges }).err().map(|p| p.message)
    };
    let triangle = "0 1\n1 0\n1 2\n2 1\n2 0\n0 2\n";
    assert_eq!(refusal(triangle, 3, 3), None);
    assert_eq!(refusal(triangle, 2, 3).unwrap(), "`g`, line 3: 3 or more nodes are past the limit of 2");
    assert_eq!(refusal("0 1\n1 2\n2 0\n", 3, 2).unwrap(), "`g`: 3 edges are past the limit of 2");
    let many: String = (0..20_000).map(|node| format!("{node} ")).collect();
    let product = format!("graph {{ {{{many}}} -- {{{many}}} }}");
    assert!(refusal(&product, 1 << 20, 1 << 20).unwrap().contains("200000000 or more edges"));
}
