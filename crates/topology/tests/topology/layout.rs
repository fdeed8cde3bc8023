use faultgap_topology::{Graph, layout};

use crate::{draw, prepare};

fn distance(a: (f32, f32), b: (f32, f32)) -> f32 {
    (a.0 - b.0).hypot(a.1 - b.1)
}

fn drawn(spec: &str) -> (std::sync::Arc<Graph>, Vec<(f32, f32)>) {
    let graph = draw(&prepare(spec).unwrap(), 0);
    let points = layout(&graph);
    (graph, points)
}

#[test]
fn nodes_lie_apart_in_the_unit_square() {
    let kinds =
        ["ring", "path", "star", "complete", "torus", "hypercube", "random-tree", "random", "scale-free"];
    let generated = kinds.map(|kind| Graph::clone(&drawn(&format!("{{kind: {kind}, nodes: 32}}")).0));
    let in_parts = Graph::from_edges(12, [(0, 1), (1, 2), (2, 0), (2, 3), (4, 5)].into_iter());
    for graph in generated.into_iter().chain([in_parts, Graph::from_edges(1, [].into_iter())]) {
        let points = layout(&graph);
        assert_eq!((points.len(), &points), (graph.node_count() as usize, &layout(&graph)));
        for (node, &point) in points.iter().enumerate() {
            assert!((0.0..=1.0).contains(&point.0) && (0.0..=1.0).contains(&point.1), "{graph:?}");
            assert!(points[..node].iter().all(|&other| distance(point, other) > 0.01), "{graph:?}");
        }
    }
}

#[test]
fn a_ring_is_a_regular_polygon() {
    let (graph, points) = drawn("{kind: edges, edges: [[0, 2], [2, 4], [4, 1], [1, 3], [3, 5], [5, 0]]}");
    assert!(
        graph.edges().all(|(a, b)| (distance(points[a as usize], points[b as usize]) - 0.5).abs() < 1e-5)
    );
}

#[test]
fn the_edges_of_a_tree_do_not_cross() {
    let (graph, points) = drawn("{kind: random-tree, nodes: 200}");
    let side = |a: u32, b: u32, c: u32| {
        let [a, b, c] = [a, b, c].map(|node| points[node as usize]);
        (b.0 - a.0) * (c.1 - a.1) - (b.1 - a.1) * (c.0 - a.0)
    };
    let straddles = |(a, b), (c, d)| side(a, b, c) * side(a, b, d) < -1e-12;
    assert!(
        graph.edges().all(|one| graph.edges().all(|other| !(straddles(one, other) && straddles(other, one))))
    );
}

#[test]
fn a_grid_unfolds_whether_small_or_large() {
    for side in [6, 50] {
        let (graph, points) = drawn(&format!("{{kind: grid, rows: {side}, columns: {side}}}"));
        let diagonal = distance(points[0], points[side * side - 1]);
        let step = diagonal / 2f32.sqrt() / (side - 1) as f32;
        for (a, b) in graph.edges() {
            let length = distance(points[a as usize], points[b as usize]) / step;
            assert!((0.6..1.4).contains(&length), "{side}: {length}");
        }
    }
}
