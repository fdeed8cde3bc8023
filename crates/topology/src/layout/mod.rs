//! Where to draw each node.

mod stress;

use std::f64::consts::TAU;

use crate::{Graph, NodeId, Shape, parts::Parts};

type Point = [f64; 2];

/// A place in the unit square for each node: on a circle for a ring, radial for a tree, and otherwise such that
/// distances follow hop counts. Separate parts lie side by side. Draws nothing at random, and takes linear time.
pub fn layout(graph: &Graph) -> Vec<(f32, f32)> {
    const GAP: f64 = 0.7;
    let parts = Parts::of(graph);
    let side = |nodes: &Vec<NodeId>| (nodes.len() as f64).sqrt();
    let shelf_width = parts.members.iter().map(|nodes| (side(nodes) + GAP).powi(2)).sum::<f64>().sqrt();
    let mut points = vec![[0.0; 2]; graph.node_count() as usize];
    let (mut left, mut top, mut bottom) = (0.0, 0.0, 0.0f64);
    for (part, nodes) in parts.members.iter().enumerate() {
        if left + side(nodes) / 2.0 > shelf_width {
            (left, top) = (0.0, bottom);
        }
        let share = nodes.len() as f64 / points.len() as f64;
        for (&node, [x, y]) in nodes.iter().zip(fit(connected(&parts.graph(part), share))) {
            points[node as usize] = [left + x * side(nodes), top + y * side(nodes)];
        }
        left += side(nodes) + GAP;
        bottom = bottom.max(top + side(nodes) + GAP);
    }
    fit(points).into_iter().map(|[x, y]| (x as f32, y as f32)).collect()
}

/// `share` is the graph's part of the whole drawing, and so of the work allowed.
fn connected(graph: &Graph, share: f64) -> Vec<Point> {
    if graph.is(Shape::Tree) {
        radial(graph)
    } else if graph.is(Shape::Ring) {
        circle(graph)
    } else {
        stress::layout(graph, share)
    }
}

fn circle(ring: &Graph) -> Vec<Point> {
    let mut points = vec![[0.0; 2]; ring.node_count() as usize];
    for (place, node) in ring.ring_order().enumerate() {
        points[node as usize] = polar(1.0, place as f64 / f64::from(ring.node_count()));
    }
    points
}

/// Seen from the centre, each subtree has a wedge as wide as its share of the leaves, and each edge points along the middle
/// of its subtree's wedge. Wedges never overlap, so edges never cross.
fn radial(tree: &Graph) -> Vec<Point> {
    let forest = tree.search_from(&[centre(tree)]);
    let mut leaves = vec![0.0f64; forest.order.len()];
    for &node in forest.order[1..].iter().rev() {
        leaves[node as usize] = leaves[node as usize].max(1.0);
        leaves[forest.parent[node as usize] as usize] += leaves[node as usize];
    }
    let all_leaves = leaves[forest.order[0] as usize];
    let mut wedge_used = vec![0.0; leaves.len()];
    let mut points = vec![[0.0; 2]; leaves.len()];
    for &node in &forest.order[1..] {
        let (node, parent) = (node as usize, forest.parent[node as usize] as usize);
        wedge_used[node] = wedge_used[parent];
        wedge_used[parent] += leaves[node];
        let [x, y] = polar(1.0, (wedge_used[node] + leaves[node] / 2.0) / all_leaves);
        points[node] = [points[parent][0] + x, points[parent][1] + y];
    }
    points
}

/// The middle of a longest path.
fn centre(tree: &Graph) -> NodeId {
    let last = tree.node_count() as usize - 1;
    let forest = tree.search_from(&[tree.search_from(&[0]).order[last]]);
    let far_end = forest.order[last];
    (0..forest.depth[far_end as usize] / 2).fold(far_end, |node, _| forest.parent[node as usize])
}

/// Clockwise from the top, where y grows downwards.
fn polar(radius: f64, turns: f64) -> Point {
    let (sin, cos) = (turns * TAU).sin_cos();
    [radius * sin, -radius * cos]
}

/// Centres the points in the unit square, as large as fits without stretching.
fn fit(mut points: Vec<Point>) -> Vec<Point> {
    let bounds = [0, 1].map(|axis| {
        points
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point[axis]), high.max(point[axis])))
    });
    let extent = bounds.iter().map(|(low, high)| high - low).fold(f64::MIN_POSITIVE, f64::max);
    for point in &mut points {
        for (coordinate, (low, high)) in point.iter_mut().zip(bounds) {
            *coordinate = (0.5 + (*coordinate - (low + high) / 2.0) / extent).clamp(0.0, 1.0);
        }
    }
    points
}
