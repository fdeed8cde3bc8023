//! Latency, loss and overlays.

use faultgap_topology::{Shape, Source};

use crate::{draw, edges, formats::SAMPLES, load, prepare};

/// The links that have values, as `a>b latency loss`.
pub fn traits(source: &Source) -> String {
    let graph = draw(source, 0);
    let shown = source.link_traits().iter().map(|traits| {
        let ends =
            format!("{}>{}", graph.name(graph.source(traits.link)), graph.name(graph.target(traits.link)));
        let values =
            [traits.latency.map(|latency| latency.to_string()), traits.loss.map(|loss| loss.0.to_string())];
        values.into_iter().flatten().fold(ends, |all, value| format!("{all} {value}"))
    });
    shown.collect::<Vec<_>>().join(", ")
}

#[test]
fn values_follow_the_direction_of_their_edge() {
    let expected = "0>1 3ms, 1>0 9ms, 1>2 4ms, 2>1 4ms";
    for text in [
        "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] edge [ source 0 target 1 latency \"3 ms\" ]
         edge [ source 1 target 0 latency \"9 ms\" ] edge [ source 1 target 2 latency \"4 ms\" ] directed 1 ]",
        "<graphml><key id='latency'/><graph edgedefault='directed'><node id='0'/><node id='1'/><node id='2'/>
         <edge source='0' target='1'><data key='latency'>3ms</data></edge>
         <edge source='1' target='0'><data key='latency'>9ms</data></edge>
         <edge source='1' target='2'><data key='latency'>4ms</data></edge></graph></graphml>",
        "digraph { 0 -> 1 [latency=3ms] 1 -> 0 [latency=9ms] 1 -> 2 [latency=4ms] }",
        "# source target latency\n0 1 3ms\n1 0 9ms\n1 2 4ms",
        "0 1 {'latency': '3 ms'}\n1 0 {'a': 1, 'latency': '9 ms'}\n1 2 {'latency': '4 ms'}",
    ] {
        assert_eq!(traits(&load("g", text, "").unwrap()), expected, "{text}");
    }
}

#[test]
fn the_scenario_chooses_where_values_come_from() {
    for (text, options, expected) in [
        ("0 1 5 2", "", ""),
        ("0 1 5 2", "latency: {kind: column, number: 3, unit: us}", "0>1 5us, 1>0 5us"),
        ("0 1 5 2", "loss: {kind: column, number: 4, percent: true}", "0>1 0.02, 1>0 0.02"),
        ("from;to;Latency (ms);Loss %\n0;1;5;2", "", "0>1 5ms 0.02, 1>0 5ms 0.02"),
        ("from;to;Latency (ms);Loss %\n0;1;5;2", "latency: ignore, loss: ignore", ""),
        (
            "graph { 0 -- 1 [rtt=2, latency=x] }",
            "latency: {kind: attribute, name: rtt, unit: s, round_trip: false}",
            "0>1 2s, 1>0 2s",
        ),
        ("graph { 0 -- 1 [latency=9ms] 1 -- 0 [latency=2ms, loss=1] 1 -- 2 }", "", "0>1 2ms 1, 1>0 2ms 1"),
        (
            "graph { 0 -- 1 [loss=1] 2 -- 3 -- 4 [loss=0] }",
            "component: largest",
            "2>3 0, 3>2 0, 3>4 0, 4>3 0",
        ),
    ] {
        assert_eq!(traits(&load("g", text, options).unwrap()), expected, "{text} with {options}");
    }
    for (options, expected) in [
        ("latency: attribute", "latency: no edge of `g` has a latency"),
        ("loss: {kind: column, number: 9}", "loss: no edge of `g` has a loss"),
        ("loss: {kind: column, number: 0}", "loss.number: columns count from 1"),
        ("loss: {kind: column, number: 2}", "path: `g`, line 1: column 2 holds an end"),
        ("latency: coordinates", "latency: no edge has a latitude"),
        ("latency: {kind: coordinates, floor: 0}", "latency.floor: must be longer than zero"),
        ("overlay: ring", "overlay: a ring needs 3 nodes"),
    ] {
        let problem = load("g", "0 1 5", options).unwrap_err().to_string();
        assert!(problem.starts_with(expected), "{problem}");
    }
}

#[test]
fn coordinates_give_latency_only_when_asked() {
    // London to Paris is 344 km along the great circle.
    let text = "graph { 0 [lat=51.5074, lon=-0.1278] 1 [lat=48.8566, lon=2.3522] 0 -- 1 }";
    assert!(load("g", text, "").unwrap().link_traits().is_empty());
    let latency = load("g", text, "latency: coordinates").unwrap().link_traits().get(0).latency.unwrap();
    assert!((latency.as_millis() / 0.005 - 344.0).abs() < 1.0, "{latency}");
    assert!(
        load("g", text.replace("51.5", "151.5"), "latency: coordinates")
            .unwrap_err()
            .message
            .contains("node 0")
    );

    // Node 1 is a quarter of the equator from 2 and 3, which share a place. Node 10 has none.
    let options = "latency: {kind: coordinates, per_km: 1ns, floor: 7ns}, loss: ignore";
    let source = load("g", SAMPLES[0].1, options).unwrap();
    let expected = "1>2 Q, 1>3 Q, 2>1 Q, 2>3 7ns, 3>1 Q, 3>2 7ns, 3>10 Q, 10>3 Q";
    assert_eq!(traits(&source), expected.replace('Q', "10.008us"));
    assert_eq!(source.notes()[0], "gave the median latency, 10.008us, to 1 edge with coordinates missing");
}

#[test]
fn overlays_keep_edges_and_route_the_rest() {
    let overlay = |kind: &str| load("g", SAMPLES[0].1, &format!("overlay: {kind}")).unwrap();
    assert_eq!(edges(&overlay("spanning-tree")), "1-2 1-3 3-10");
    assert!(traits(&overlay("spanning-tree")).starts_with("1>2 5ms, 1>3 20ms 0.5, "));
    // The walk goes 1, 2, 3, 10, and comes home through 3 and 2.
    assert_eq!(edges(&overlay("ring")), "1-2 1-10 2-3 3-10");
    assert!(traits(&overlay("ring")).starts_with("1>2 5ms, 1>10 13ms 0.1, "), "{}", traits(&overlay("ring")));

    let star = "digraph { edge [loss=0.5] 0 -> 1 [latency=1ms] 1 -> 0 [latency=2ms] 0 -> 2 [latency=4ms] 2 -> 0 [latency=8ms] }";
    assert_eq!(
        traits(&load("g", star, "overlay: ring").unwrap()),
        "0>1 1ms 0.5, 0>2 4ms 0.5, 1>0 2ms 0.5, 1>2 6ms 0.75, 2>0 8ms 0.5, 2>1 9ms 0.75"
    );
    assert_eq!(edges(&load("g", "0 2\n2 4\n4 1\n1 3\n3 0", "overlay: ring").unwrap()), "0-2 0-3 1-3 1-4 2-4");
}

#[test]
fn overlays_have_their_shape_on_any_connected_graph() {
    for seed in 0..200 {
        let graph =
            draw(&prepare(&format!("{{kind: random, nodes: {}, degree: 2}}", 3 + seed % 40)).unwrap(), seed);
        let text: String = graph.edges().map(|(a, b)| format!("{a} {b}\n")).collect();
        assert!(load("g", &text, "overlay: ring").unwrap().guarantees(Shape::Ring));
        let tree = draw(&load("g", &text, "overlay: spanning-tree").unwrap(), 0);
        assert!(tree.is(Shape::Tree) && tree.edges().all(|(a, b)| graph.link(a, b).is_some()));
        assert_eq!(tree.search_from(&[0]).depth, graph.search_from(&[0]).depth);
    }
}

#[test]
fn overlays_lie_on_generated_graphs_too() {
    assert_eq!(edges(&prepare("{kind: grid, nodes: 4, overlay: spanning-tree}").unwrap()), "0-1 0-2 1-3");
    assert_eq!(
        edges(&prepare("{kind: edges, edges: [[a, b], [b, c]], overlay: ring}").unwrap()),
        "a-b a-c b-c"
    );
    assert!(!prepare("{kind: star, nodes: 5, overlay: ring}").unwrap().guarantees(Shape::Tree));
    assert!(prepare("{kind: path, nodes: 2, overlay: ring}").unwrap_err().message.contains("3 nodes"));
    let [whole, tree] = ["", "overlay: spanning-tree"]
        .map(|key| prepare(&format!("{{kind: random, nodes: 30, {key}}}")).unwrap());
    assert!(tree.guarantees(Shape::Tree));
    for seed in 0..20 {
        let (whole, tree) = (draw(&whole, seed), draw(&tree, seed));
        assert!(tree.is(Shape::Tree) && tree.edges().all(|(a, b)| whole.link(a, b).is_some()));
    }
}

#[test]
fn repeated_rows_are_averaged_and_parallel_edges_are_not() {
    let rows = "when,src,dst,latency_ms,loss\n1,a,b,2,0\n2,a,b,,0.25\n3,a,b,6,0.5\n4,b,a,9,1\n";
    let parallel = "graph { a -- b [latency=2ms] a -- b [latency=6ms] }";
    for (text, options, expected) in [
        (rows, "", "a>b 4ms 0.25, b>a 9ms 1"),
        (rows, "repeats: best", "a>b 2ms 0, b>a 9ms 1"),
        (parallel, "", "a>b 2ms, b>a 2ms"),
        (parallel, "repeats: mean", "a>b 4ms, b>a 4ms"),
    ] {
        assert_eq!(traits(&load("g", text, options).unwrap()), expected, "{options}");
    }
}

#[test]
fn round_trips_are_halved_and_delivery_ratios_turned_into_loss() {
    let text = "src,dst,rtt_ms,pdr\na,b,30,0.9\n";
    let options = "latency: {kind: attribute, name: rtt_ms, round_trip: true}, loss: {kind: attribute, name: pdr, delivered: true}";
    assert_eq!(traits(&load("g", text, options).unwrap()), "a>b 15ms 0.1, b>a 15ms 0.1");
    let unsaid = load("g", text, "loss: {kind: attribute, name: pdr}").unwrap_err();
    assert!(unsaid.hint.unwrap().contains("`delivered: true`"));
}

#[test]
fn jitter_and_bandwidth_reach_links_and_routes() {
    let text = "src,dst,jitter_ms,capacity\n0,1,3,10\n1,2,4,2 Gbps\n";
    assert_eq!(load("g", text, "").unwrap().link_traits().get(0).bandwidth, None);
    let source =
        load("g", text, "bandwidth: {kind: attribute, name: capacity, unit: Mbit/s}, overlay: ring").unwrap();
    let of = |a, b| {
        let traits = source.link_traits().get(draw(&source, 0).link(a, b).unwrap());
        (traits.jitter.unwrap().as_millis(), traits.bandwidth.unwrap().0)
    };
    assert_eq!([of(1, 0), of(1, 2), of(0, 2)], [(3.0, 10_000_000), (4.0, 2_000_000_000), (5.0, 10_000_000)]);
}

/// The expected values are those that Graphviz's `gvpr` prints.
#[test]
fn dot_values_are_those_of_graphviz() {
    for (text, expected) in [
        ("graph { edge [latency=9ms] a -- b [latency=\"\"] }", ""),
        ("graph { edge [latency=9ms] edge [latency=\"\"] a -- b }", ""),
        ("strict graph { a -- b [latency=1ms] b -- a [latency=5ms] }", "a>b 5ms, b>a 5ms"),
        ("strict graph { a -- b [latency=1ms] a -- b [loss=1] }", "a>b 1ms 1, b>a 1ms 1"),
        ("strict graph { a -- b  edge [latency=9ms] a -- b }", ""),
        ("strict digraph { a -> b [latency=1ms] b -> a [latency=5ms] }", "a>b 1ms, b>a 5ms"),
        ("graph { a -- b [key=k, latency=1ms] a -- b [key=k, latency=5ms] }", "a>b 5ms, b>a 5ms"),
        ("graph { subgraph s {} edge [latency=2ms] subgraph s { a -- b } }", "a>b 2ms, b>a 2ms"),
    ] {
        assert_eq!(traits(&load("g", text, "").unwrap()), expected, "{text}");
    }
}
