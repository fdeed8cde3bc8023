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
        upright(stress::layout(graph, share))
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

/// Turns the points so that they fit the smallest square.
fn upright(points: Vec<Point>) -> Vec<Point> {
    let turned =
        |&[sin, cos]: &Point| points.iter().map(move |[x, y]| [x * cos - y * sin, x * sin + y * cos]);
    let turns = (0..30).map(|step| polar(1.0, f64::from(step) / 120.0));
    let sized = turns.map(|turn| (frame(turned(&turn)).1, turn));
    turned(&sized.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1).collect()
}

/// Centres the points in the unit square, as large as fits without stretching.
fn fit(points: Vec<Point>) -> Vec<Point> {
    let (centre, side) = frame(points.iter().copied());
    let place = |point: Point| [0, 1].map(|axis| (0.5 + (point[axis] - centre[axis]) / side).clamp(0.0, 1.0));
    points.into_iter().map(place).collect()
}

/// The centre and side of the smallest square around the points.
fn frame(points: impl Iterator<Item = Point> + Clone) -> (Point, f64) {
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let bounds = [0, 1].map(|axis| points.clone().map(|point| point[axis]).fold((f64::MAX, f64::MIN), widen));
    let side = bounds.iter().map(|(low, high)| high - low).fold(f64::MIN_POSITIVE, f64::max);
    (bounds.map(|(low, high)| (low + high) / 2.0), side)
}
