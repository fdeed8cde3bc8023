//! Matrices of latencies, and Matrix Market.

use faultgap_settings::{Duration, Files};
use faultgap_topology::{Limits, MatrixSpec, TimeUnit};

use crate::{LIMITS, describe, edges, links::traits, load};

const ONE_WAY: &str = "latency: {kind: matrix, unit: ms, round_trip: false}";
const REGIONS: &str = include_str!("../samples/regions.csv");

#[test]
fn a_matrix_is_recognized_however_it_is_labelled() {
    for (text, [a, b, c]) in [
        ("0 3 4\n5 0 6\n4 6 0\n", ["0", "1", "2"]),
        ("3\n0.0e+00\t3\t4\n5\t0\t6\n4\t6\t0\n", ["0", "1", "2"]),
        (",3,4\n5,,6\n4,6,\n", ["0", "1", "2"]),
        ("0 3 -1\n5 0 6\n4 nan 0\n", ["0", "1", "2"]),
        (",0,1,2\n0,0,3,4\n1,5,0,6\n2,4,6,0\n", ["0", "1", "2"]),
        ("0,1,2\n0,3,4\n5,0,6\n4,6,0\n", ["0", "1", "2"]),
        (",64,65,70\n64,0,3,4\n65,5,0,6\n70,4,6,0\n", ["64", "65", "70"]),
        ("64,65,70\n0,3,4\n5,0,6\n4,6,0\n", ["64", "65", "70"]),
        ("3,1,2\n0,4,6\n4,0,3\n6,5,0\n", ["1", "2", "3"]),
        ("64,0,3,4\n65,5,0,6\n70,4,6,0\n", ["64", "65", "70"]),
        ("Pings, last week\n\nms,a,b,c\na,9,3,4\nb,5,9,6\nc,4,6,9\n", ["a", "b", "c"]),
        (";c;a;b\nb;6;5,0;\nc;;4;6\na;4;;3\n", ["a", "b", "c"]),
        ("\"a\" \"b\" \"c\"\n\"a\" NA 3 4\n\"b\" 5 NA 6\n\"c\" 4 6 NA\n", ["a", "b", "c"]),
        ("to, a, b, c\na, 0, 3, 4\nb, 5, 0, 6\nc, 4, 6, 0\n", ["a", "b", "c"]),
        ("# In ms.\n , a, b, c\na,10, 3, 4\nb, 5,10, 6\nc, 4, 6,10\n", ["a", "b", "c"]),
        ("a,b,c\n0,3,4\n5,0,6\n4,6,0\n", ["a", "b", "c"]),
        ("a 0 3 4\nb 5 0 6\nc 4 6 0\n", ["a", "b", "c"]),
        ("to\ta\tb\tc\na\t-\t3ms\t4 ms\nb\t5000us\t-\t6ms\nc\t4ms\t6ms\t-\n", ["a", "b", "c"]),
    ] {
        let described = describe("g", text.as_bytes(), LIMITS).unwrap_or_else(|bad| panic!("{text}: {bad}"));
        assert_eq!((described.nodes, described.edges), (3, 3), "{text}");
        let expected =
            format!("{a}>{b} 3ms, {a}>{c} 4ms, {b}>{a} 5ms, {b}>{c} 6ms, {c}>{a} 4ms, {c}>{b} 6ms");
        assert_eq!(traits(&load("g", text, ONE_WAY).unwrap()), expected, "{text}");
    }
}

#[test]
fn entries_count_only_once_the_scenario_says_what_they_are() {
    let text = include_str!("../samples/bare.txt");
    assert!(load("g", text, "").unwrap_err().message.contains("does not say its unit"));
    let ignored = load("g", text, "latency: ignore").unwrap();
    assert_eq!((edges(&ignored).as_str(), traits(&ignored).as_str()), ("0-1 0-2 0-3 1-2 2-3", ""));
    let halved = load("g", text, "latency: {kind: matrix, unit: s, round_trip: true}").unwrap();
    assert!(traits(&halved).starts_with("0>1 1.5s, 0>2 2s, "));
    assert_eq!(edges(&load("g", "0 1 0\n1 0 1\n0 1 0\n", "").unwrap()), "0-1 1-2");
    assert_eq!(edges(&load("g", "NaN .1 .2\n.1 0 .3\n.2 .3 0\n", ONE_WAY).unwrap()), "0-1 0-2 1-2");
    assert_eq!(traits(&load("g", "0 7\n7 0\n", ONE_WAY).unwrap()), "0>1 7ms, 1>0 7ms");
}

#[test]
fn a_flawed_matrix_is_refused() {
    let banner = "%%MatrixMarket matrix coordinate real general\n";
    for (text, cause) in [
        (",a,b,c\na,0,1,2\nb,1,0,3\n", "2 rows and 3 columns"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nd,2,3,0\n", "line 4: this row is labelled `d`"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0,5\n", "line 4: this row has 5 cells"),
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,slow,0\n", "line 4: the entry `slow`"),
        ("0 1 2 3\n1 0 5\n2 4 0 6\n3 5 6 0\n", "line 2: this row has 3 cells"),
        (",a,b,All\na,,2,2\nb,4,,4\nAll,4,2,3\n", "line 4: `All` seems to sum up"),
        ("0,3,4,5\n3,0,6,7\n4,6,0,8\n", "not a square matrix"),
        ("0 1 5\n1 2 7\n", "not a square matrix"),
        (&format!("{banner}2 3 1\n1 2 5\n"), "2 by 3"),
        (&format!("{banner}2 2 2\n1 2 5\n"), "announces 2 entries, but 1 follow"),
        (&format!("{banner}2 2 1\n0 1 5\n"), "line 3: `0 1 5` does not start with two ids from 1 to 2"),
        (&format!("{banner}999999999 999999999 0\n"), "past the limit"),
    ] {
        let problem = load("g", text, ONE_WAY).err().unwrap_or_else(|| panic!("{text} was read")).to_string();
        assert!(problem.contains(cause), "{text}: {problem}");
    }
    let past = describe("g", REGIONS.as_bytes(), Limits { nodes: 3, edges: 2 });
    assert!(past.unwrap_err().message.contains("3 edges are past the limit"));
}

#[test]
fn matrix_market_keeps_lone_nodes_and_gives_values_when_asked() {
    let text = include_str!("../samples/kite.mtx");
    assert_eq!(edges(&load("g", text, "").unwrap()), "1-2 1-3 2-3 3-4");
    assert!(traits(&load("g", text, ONE_WAY).unwrap()).starts_with("1>2 5ms, 1>3 20ms, 2>1 5ms"));
    assert_eq!(describe("g", text.replace("4 4 4", "5 5 4").as_bytes(), LIMITS).unwrap().nodes, 5);
}

#[test]
fn a_matrix_of_regions_keeps_its_diagonal() {
    let files = Files::from_copies([("m".to_owned(), REGIONS.as_bytes().into())].into());
    let matrix =
        MatrixSpec { path: "m".to_owned(), unit: Some(TimeUnit::Ms), round_trip: true }.read(&files).unwrap();
    assert_eq!(matrix.labels, ["north", "south", "east"]);
    let micros = [(0, 0), (0, 1), (1, 0), (1, 2)].map(|(from, to)| matrix.latency(from, to));
    assert_eq!(micros, [200, 15_000, 16_000, 29_000].map(|micros| Some(Duration(micros * 1000))));
}
