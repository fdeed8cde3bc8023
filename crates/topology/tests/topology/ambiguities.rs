//! Tables that have two readings, and the keys that choose between them.

use crate::{
    edges,
    links::traits,
    load,
    tables::{read, refusal},
};

#[test]
fn a_row_of_column_numbers_is_no_edge_until_the_user_says_so() {
    let weighted = "0,1,2\n1,2,15\n2,3,25\n3,1,35\n4,1,45\n";
    for (text, options) in [
        (weighted, ""),
        (weighted, "ends: [1, 2], latency: {kind: column, number: 3, unit: ms}"),
        (&weighted.replace(',', "\t"), ""),
        ("0,1\n1,2\n2,3\n3,1\n", ""),
        ("0;1\n5;6\n6;7\n", ""),
        ("0,1\n1.0,2.0\n2.0,3.0\n", ""),
    ] {
        assert!(refusal("g", text, options).contains("`header: true`"), "{text}");
    }
    assert_eq!(read("g", weighted, "header: true"), "1-2 1-3 1-4 2-3");
    assert_eq!(read("g", weighted, "header: false, ends: [1, 2]"), "0-1 1-2 1-3 1-4 2-3");
    assert_eq!(read("g", &weighted.replace(',', " "), ""), "0-1 1-2 1-3 1-4 2-3");
    assert_eq!(read("g", "0,1\n1,2\n2,3\n", ""), "0-1 1-2 2-3");
    assert_eq!(read("g", "0,1\n1,2\n2,0\n", ""), "0-1 0-2 1-2");
    assert_eq!(read("g", "0,1\noak,ash\nash,fir\n", ""), "ash-fir ash-oak");
}

#[test]
fn a_header_with_a_third_column_of_ids_must_name_the_ends() {
    for (text, expected) in [
        ("day,probe,server,rtt_ms\nmon,p,s,3\nmon,q,s,4\ntue,p,s,5\n", "p-s q-s"),
        ("cloud,probe,server,rtt_ms\nx,p,q,3\nx,q,s,4\n", "p-q q-s"),
        ("zone,probe,peer_zone,server,rtt_ms\neu,p,us,s,3\nus,s,eu,q,4\n", "p-s q-s"),
        ("zone,peer_zone,probe,server,rtt_ms\neu,us,p,s,3\nus,eu,s,q,4\n", "p-s q-s"),
    ] {
        assert!(refusal("g", text, "").contains("does not say which columns"), "{text}");
        assert_eq!(read("g", text, "ends: [probe, server]"), expected);
    }
    let source = load("g", "host,peer,km\na,b,7\nb,c,9\n", "").unwrap();
    assert_eq!(source.notes()[1], "took columns 1 (`host`) and 2 (`peer`) as the ends");
    assert_eq!(read("g", "leaf,spine,rtt\nl,s,7\nm,s,9\n", ""), "l-s m-s");
}

#[test]
fn row_numbers_are_suspected_only_where_writers_put_them() {
    for text in ["0,1,3\n1,3,4\n2,4,5\n3,5,6\n", "0,1,3\n1,2,3\n2,3,4\n", "\"1\" 2 3\n\"2\" 3 4\n"] {
        assert!(refusal("g", text, "").contains("`ends: [2, 3]`"), "{text}");
    }
    assert_eq!(read("g", "1 4 2\n1 5 2\n2 4 1\n3 5 1\n", ""), "1-4 1-5 2-4 3-5");
    assert_eq!(read("g", "1 0 2\n2 0 1\n3 1 2\n4 1 3\n", ""), "0-1 0-2 1-3 1-4");
}

#[test]
fn neighbours_in_rows_of_one_length_are_not_edges() {
    for (nodes, steps) in [(7, &[1, 6][..]), (8, &[1, 4, 7]), (8, &[1, 2, 3]), (1500, &[1, 1499])] {
        let row = |node| {
            steps.iter().fold(format!("{node}"), |row, step| format!("{row} {}", (node + step) % nodes))
        };
        let text: String = (0..nodes).map(|node| row(node) + "\n").collect();
        let problem = refusal("g", &text, "");
        assert!(problem.contains("`format: adjacency-list`") && !problem.contains("ends: ["), "{problem}");
    }
}

#[test]
fn a_small_square_of_ratios_is_not_taken_for_edges() {
    for text in ["1,0.7,0.6\n0.7,1,0.5\n0.6,0.5,1\n", "100 70 60\n75 100 50\n65 55 100\n"] {
        assert!(refusal("g", text, "").contains("`format: matrix`"), "{text}");
        assert_eq!(read("g", text, "format: matrix, latency: ignore"), "0-1 0-2 1-2");
    }
    assert_eq!(read("g", "1 2 3\n2 3 4\n3 4 5\n", "format: edge-list"), "1-2 2-3 3-4");
}

#[test]
fn a_missing_end_is_no_node() {
    for text in ["from,to\n1,2\n2,NA\n", "1.0 2.0\n2.0 nan\n", "\"from\",\"to\"\n\"a\",\"b\"\n\"b\",NA\n"] {
        assert!(refusal("g", text, "").contains("stands for a missing value"), "{text}");
    }
    for text in ["from,to\nEU,NA\n", "\"from\",\"to\"\n\"EU\",\"NA\"\n"] {
        assert_eq!(read("g", text, ""), "EU-NA");
    }
}

#[test]
fn ids_with_points_keep_their_spelling() {
    let expected = "1.0-1.1 1.1-1.10 1.10-2.0";
    assert_eq!(read("g", "from,to\n1.0,1.1\n1.1,1.10\n1.10,2.0\n", ""), expected);
    assert_eq!(edges(&load("g.adjlist", "1.1 1.0 1.10\n2.0 1.10\n", "").unwrap()), expected);
}

#[test]
fn the_file_and_the_scenario_must_agree_on_a_unit() {
    let matrix = "RTT (us),a,b\na,0,300\nb,300,0\n";
    for (text, options) in [
        ("from,to,latency_us\na,b,1\n", "latency: {kind: attribute, unit: ms}"),
        ("from,to,delay_usec\na,b,1\n", "latency: {kind: attribute, name: delay_usec, unit: ms}"),
        ("from,to,delay_us_mean\na,b,1\n", "latency: {kind: column, number: 3, unit: ms}"),
        ("from,to,delay\nid,id,us\na,b,1\nb,c,1\n", "latency: {kind: column, number: 3, unit: ms}"),
        ("graph { a -- b [delayUs=1] }", "latency: {kind: attribute, name: delayUs, unit: ms}"),
        ("from,to,bw_MBps\na,b,1\n", "bandwidth: {kind: attribute, name: bw_MBps, unit: Mbit/s}"),
        (matrix, "latency: {kind: matrix, unit: ms, round_trip: true}"),
    ] {
        assert!(refusal("g", text, options).contains("give one unit: correct"), "{text}");
    }
    let source = load("g", matrix, "latency: {kind: matrix, round_trip: true}").unwrap();
    assert_eq!(traits(&source), "a>b 150us, b>a 150us");
}

#[test]
fn a_capital_b_is_a_byte() {
    for (heading, unit, bits) in [
        ("bw_MBps", "", 16_000_000),
        ("bw_Mbps", "", 2_000_000),
        ("bw_mbps", "", 2_000_000),
        ("bwGbps", "", 2_000_000_000),
        ("Bandwidth (kB/s)", "", 16_000),
        ("Bandwidth [MiB/s]", "", 16 << 20),
        ("bw", "unit: MB/s", 16_000_000),
    ] {
        let options = format!("bandwidth: {{kind: column, number: 3, {unit}}}");
        let source = load("g", format!("from,to,{heading}\na,b,2\n"), &options).unwrap();
        assert_eq!(source.link_traits().get(0).bandwidth.unwrap().0, bits, "{heading}");
    }
}

#[test]
fn a_round_trip_is_not_taken_for_one_way_unasked() {
    let text = "from,to,rtt_ms\na,b,8\n";
    for place in ["attribute, name: rtt_ms", "attribute, name: rtt", "column, number: 3"] {
        assert!(refusal("g", text, &format!("latency: {{kind: {place}}}")).contains("`round_trip: true`"));
        let whole = load("g", text, &format!("latency: {{kind: {place}, round_trip: false}}")).unwrap();
        assert_eq!(traits(&whole), "a>b 8ms, b>a 8ms");
    }
}
