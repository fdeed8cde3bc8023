//! Places nodes so that distances follow hop counts: classical scaling for a start, then stress majorization.
//!
//! Both look only at the hops to some far-apart pivots. In a small graph every node is one.

use super::{Point, polar};
use crate::{Graph, NodeId};

/// Pivots times the graph's size: the cost of one sweep.
const SWEEP_WORK: f64 = 1e6;
const SWEEPS: f64 = 100.0;
const LEAST_PIVOTS: usize = 8;
const SCALING_PIVOTS: usize = 40;

struct Pivot {
    node: NodeId,
    hops: Vec<u32>,
}

pub(super) fn layout(graph: &Graph, share: f64) -> Vec<Point> {
    let size = f64::from(graph.node_count() + graph.edge_count());
    let affordable = SWEEP_WORK * share / size;
    let pivots = pivots(graph, (affordable as usize).max(LEAST_PIVOTS).min(graph.node_count() as usize));
    let mut points = scale_classically(&pivots[..pivots.len().min(SCALING_PIVOTS)]);
    let length: f64 = graph.edges().map(|(a, b)| distance(points[a as usize], points[b as usize])).sum();
    let scale = f64::from(graph.edge_count()) / length.max(1e-9);
    for (node, point) in points.iter_mut().enumerate() {
        // Nodes with the same hops to every pivot start at one spot; a nudge by the golden angle parts them.
        let nudge = polar(0.1, node as f64 * 0.381_966_011);
        *point = [0, 1].map(|axis| point[axis] * scale + nudge[axis]);
    }
    for _ in 0..(SWEEPS * (affordable / LEAST_PIVOTS as f64).min(1.0)) as u32 {
        sweep(graph, &pivots, &mut points);
    }
    points
}

/// Each pivot is the node farthest from the earlier ones.
fn pivots(graph: &Graph, count: usize) -> Vec<Pivot> {
    let mut nearest = vec![u32::MAX; graph.node_count() as usize];
    let next = |_| {
        let node = graph.nodes().rev().max_by_key(|&node| nearest[node as usize]).unwrap_or(0);
        let hops = graph.search_from(&[node]).depth;
        nearest.iter_mut().zip(&hops).for_each(|(nearest, &hops)| *nearest = hops.min(*nearest));
        Pivot { node, hops }
    };
    (0..count).map(next).collect()
}

/// The two main axes of the doubly centred squared hops, by power iteration (Brandes and Pich, 2006).
fn scale_classically(pivots: &[Pivot]) -> Vec<Point> {
    let centre = |values: &mut Vec<f64>| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|value| *value -= mean);
    };
    let mut columns: Vec<Vec<f64>> =
        pivots.iter().map(|pivot| pivot.hops.iter().map(|&hops| f64::from(hops).powi(2)).collect()).collect();
    columns.iter_mut().for_each(centre);
    let products: Vec<Vec<f64>> =
        columns.iter().map(|a| columns.iter().map(|b| dot(a, b)).collect()).collect();
    let mut axes = [vec![0.0; pivots.len()], vec![0.0; pivots.len()]];
    for found in 0..2 {
        let mut axis: Vec<f64> =
            (0..pivots.len()).map(|index| ((index * (found + 1)) as f64).cos()).collect();
        for _ in 0..100 {
            axis = products.iter().map(|row| dot(row, &axis)).collect();
            // Centring the axis stands for centring each row of the columns.
            centre(&mut axis);
            let overlap = dot(&axis, &axes[0]);
            axis.iter_mut().zip(&axes[0]).for_each(|(value, first)| *value -= overlap * first);
            let norm = dot(&axis, &axis).sqrt().max(1e-9);
            axis.iter_mut().for_each(|value| *value /= norm);
        }
        axes[found] = axis;
    }
    let project =
        |node: usize, axis: &Vec<f64>| columns.iter().zip(axis).map(|(column, w)| column[node] * w).sum();
    (0..columns[0].len()).map(|node| axes.each_ref().map(|axis| project(node, axis))).collect()
}

/// Moves each node to the weighted mean of where its neighbours and the pivots would have it.
fn sweep(graph: &Graph, pivots: &[Pivot], points: &mut [Point]) {
    let nodes_per_pivot = points.len() as f64 / pivots.len() as f64;
    for node in graph.nodes() {
        let here = points[node as usize];
        let near = graph.neighbours(node).iter().map(|&neighbour| (neighbour, 1));
        let far =
            pivots.iter().map(|pivot| (pivot.node, pivot.hops[node as usize])).filter(|&(_, hops)| hops > 1);
        let (mut sum, mut total) = ([0.0; 2], 0.0);
        for (other, hops) in near.chain(far) {
            let (there, hops) = (points[other as usize], f64::from(hops));
            // A far pivot speaks for the nodes around it too.
            let weight = nodes_per_pivot.min(hops) / (hops * hops);
            let stretch = hops / distance(here, there).max(1e-9);
            sum =
                [0, 1].map(|axis| sum[axis] + weight * (there[axis] + stretch * (here[axis] - there[axis])));
            total += weight;
        }
        points[node as usize] = sum.map(|sum| sum / total);
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}
