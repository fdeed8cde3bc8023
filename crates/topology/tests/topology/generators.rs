use std::{collections::BTreeMap, f64::consts::PI, sync::Arc};

use faultgap_settings::{Files, read, write};
use faultgap_topology::{Limits, Shape, Spec};

use crate::{draw, edges, prepare};

const KINDS: [&str; 13] = [
    "ring",
    "path",
    "star",
    "complete",
    "grid",
    "torus",
    "hypercube",
    "k-ary-tree",
    "caterpillar",
    "random-tree",
    "random",
    "geometric",
    "scale-free",
];

#[test]
fn small_graphs_are_as_drawn_on_paper() {
    for (spec, expected) in [
        ("ring, nodes: 4", "0-1 0-3 1-2 2-3"),
        ("path, nodes: 3", "0-1 1-2"),
        ("star, nodes: 4", "0-1 0-2 0-3"),
        ("complete, nodes: 4", "0-1 0-2 0-3 1-2 1-3 2-3"),
        ("grid, rows: 2, columns: 3", "0-1 0-3 1-2 1-4 2-5 3-4 4-5"),
        ("grid, nodes: 5", "0-1 0-3 1-2 1-4 3-4"),
        ("torus, nodes: 9", "0-1 0-2 0-3 0-6 1-2 1-4 1-7 2-5 2-8 3-4 3-5 3-6 4-5 4-7 5-8 6-7 6-8 7-8"),
        ("hypercube, dimensions: 3", "0-1 0-2 0-4 1-3 1-5 2-3 2-6 3-7 4-5 4-6 5-7 6-7"),
        ("k-ary-tree, nodes: 6, arity: 3", "0-1 0-2 0-3 1-4 1-5"),
        ("caterpillar, nodes: 8", "0-1 0-3 0-4 1-2 1-5 1-6 2-7"),
        ("edges, edges: [[10, 2], [2, -1], [2, 10]]", "-1-2 2-10"),
        ("edges, edges: [[p10, p2], [p2, hub]]", "hub-p2 p2-p10"),
    ] {
        assert_eq!(edges(&prepare(&format!("{{kind: {spec}}}")).unwrap()), expected, "{spec}");
    }
}

#[test]
fn every_generator_keeps_its_promises_at_every_size() {
    for kind in KINDS {
        let mut built = 0;
        for nodes in 0..70 {
            let yaml = serde_yaml::from_str(&format!("{{kind: {kind}, nodes: {nodes}}}")).unwrap();
            let spec: Spec = read(&yaml).unwrap();
            assert_eq!(read::<Spec>(&write(&spec)).unwrap(), spec);
            let within = |edges| spec.prepare(&Files::default(), Limits { nodes: 100, edges });
            let Ok(source) = within(10_000) else { continue };
            built += 1;
            let graph = draw(&source, nodes.into());
            assert_eq!((graph.node_count(), source.node_count()), (nodes, nodes), "{spec:?}");
            assert!(graph.is(Shape::Connected), "{spec:?}");
            for shape in [Shape::Tree, Shape::Ring] {
                let (promised, actual) = (source.guarantees(shape), graph.is(shape));
                assert!(if source.is_fixed() { promised == actual } else { !promised || actual }, "{spec:?}");
            }
            assert_eq!(Arc::ptr_eq(&graph, &draw(&source, 1)), source.is_fixed());
            let edges = u64::from(graph.edge_count());
            if (source.is_fixed() || kind == "scale-free") && edges > 0 {
                assert!(within(edges).is_ok() && within(edges - 1).is_err(), "{spec:?}");
            }
        }
        assert!(built >= 7, "{kind}");
    }
}

#[test]
fn random_trees_are_uniform() {
    // Cayley: there are 5^3 labelled trees on 5 nodes.
    let source = prepare("{kind: random-tree, nodes: 5}").unwrap();
    let mut counts = BTreeMap::<Vec<_>, f64>::new();
    for seed in 0..25_000 {
        *counts.entry(draw(&source, seed).edges().collect()).or_default() += 1.0;
    }
    assert_eq!(counts.len(), 125);
    // With 124 degrees of freedom the statistic has mean 124 and deviation 15.7.
    let chi_squared: f64 = counts.values().map(|count| (count - 200.0).powi(2) / 200.0).sum();
    assert!(chi_squared < 190.0, "{chi_squared}");
}

#[test]
fn random_graphs_have_the_expected_number_of_edges() {
    let pairs = 2000.0 * 1999.0 / 2.0;
    // The chance that two points of the unit square lie within r.
    let within = |r: f64| PI * r * r - 8.0 / 3.0 * r.powi(3) + r.powi(4) / 2.0;
    for (spec, expected) in [
        ("random, degree: 10", 10_000.0),
        ("random, probability: 2%", pairs * 0.02),
        ("random, probability: 0", 1999.0),
        ("geometric, radius: 0.07", pairs * within(0.07)),
        ("geometric, degree: 20", pairs * within((20.0 / 1999.0 / PI).sqrt())),
        ("geometric, radius: 1e-9", 1999.0),
    ] {
        let source = prepare(&format!("{{nodes: 2000, kind: {spec}}}")).unwrap();
        let mean = (0..10).map(|seed| f64::from(draw(&source, seed).edge_count())).sum::<f64>() / 10.0;
        assert!((mean / expected - 1.0).abs() < 0.015, "{spec}: {mean} for {expected}");
    }
    assert_eq!(draw(&prepare("{kind: random, nodes: 30, probability: 1}").unwrap(), 0).edge_count(), 435);
}

#[test]
fn scale_free_degrees_follow_the_power_law() {
    let graph = draw(&prepare("{kind: scale-free, nodes: 50_000}").unwrap(), 0);
    for degree in 2..7 {
        let share = graph.nodes().filter(|&node| graph.degree(node) == degree).count() as f64 / 50_000.0;
        // 2m(m + 1) / k(k + 1)(k + 2), with m = 2.
        let expected = 12.0 / f64::from(degree * (degree + 1) * (degree + 2));
        assert!((share - expected).abs() < 0.008, "{degree}: {share}");
    }
}

#[test]
fn impossible_sizes_name_their_key() {
    for (spec, expected) in [
        ("ring, nodes: 2", "nodes: must be at least 3"),
        ("ring, nodes: 1e7", "nodes: 10000000 nodes are past the limit of 1000000"),
        ("complete, nodes: 1e6", "nodes: 499999500000 edges are past"),
        ("random, nodes: 1e6, probability: 0.5", "nodes: 249999750000 edges are past"),
        ("hypercube, dimensions: 4000", "dimensions: "),
        ("hypercube, nodes: 12", "nodes: 12 is not a power of two"),
        ("torus, nodes: 14", "nodes: 14 nodes do not fill a torus"),
        ("torus, nodes: 13, rows: 3", "nodes: 13 nodes do not fill a torus"),
        ("grid, nodes: 9, rows: 4", "rows: 9 nodes do not make 4 rows"),
        ("grid, rows: 4", "the size is missing"),
        ("grid, rows: 4e9, columns: 4e9", "rows: "),
        ("random, nodes: 5, degree: 5", "degree: must be above 0 and at most 4"),
        ("geometric, nodes: 9, degree: 2, radius: 1", "radius: `radius` and `degree`"),
        ("scale-free, nodes: 3, attach: 3", "nodes: must be at least 4"),
        ("edges, edges: []", "edges: the graph has no nodes"),
        ("edges, edges: [[0, 1], [2, 3]]", "edges: the graph is in 2 separate parts"),
    ] {
        let problem = prepare(&format!("{{kind: {spec}}}")).unwrap_err().to_string();
        assert!(problem.starts_with(expected), "{spec}: {problem}");
    }
    for kind in KINDS {
        assert!(prepare(&format!("{{kind: {kind}, nodes: {}}}", u64::MAX)).is_err(), "{kind}");
    }
}
