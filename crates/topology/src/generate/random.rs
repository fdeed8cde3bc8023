//! Generators that draw a connected graph in time linear in its size.

use std::f64::consts::PI;

use faultgap_settings::{Probability, Problem};
use rand::{Rng, RngExt, seq::SliceRandom};

use super::{at_least, both_given, pairs_among};
use crate::{Graph, NodeId};

const USUAL_DEGREE: f64 = 6.0;

type Edges = Vec<(NodeId, NodeId)>;

#[derive(Clone, Copy)]
pub(crate) struct Random {
    nodes: u64,
    model: Model,
}

#[derive(Clone, Copy)]
enum Model {
    Tree,
    Uniform { chance: f64 },
    Geometric { radius: f64 },
    ScaleFree { attach: u32 },
}

impl Random {
    fn new(nodes: u64, model: Model) -> Result<Self, Problem> {
        Ok(Self { nodes: at_least("nodes", nodes, 1)?, model })
    }

    pub fn tree(nodes: u64) -> Result<Self, Problem> {
        Self::new(nodes, Model::Tree)
    }

    pub fn uniform(nodes: u64, degree: Option<f64>, chance: Option<Probability>) -> Result<Self, Problem> {
        let chance = match (degree, chance) {
            (Some(_), Some(_)) => return Err(both_given("probability", "degree")),
            (None, Some(chance)) => chance.0,
            (degree, None) => share_of_others(nodes, degree)?.min(1.0),
        };
        Self::new(nodes, Model::Uniform { chance })
    }

    pub fn geometric(nodes: u64, degree: Option<f64>, radius: Option<f64>) -> Result<Self, Problem> {
        let radius = match (degree, radius) {
            (Some(_), Some(_)) => return Err(both_given("radius", "degree")),
            (None, Some(radius)) if radius > 0.0 => radius,
            (None, Some(_)) => return Err(Problem::at("radius", "must be above zero")),
            (degree, None) => (share_of_others(nodes, degree)? / PI).sqrt(),
        };
        Self::new(nodes, Model::Geometric { radius })
    }

    pub fn scale_free(nodes: u64, attach: u32) -> Result<Self, Problem> {
        at_least("nodes", nodes, at_least("attach", attach, 1)? + 1)?;
        Self::new(nodes, Model::ScaleFree { attach })
    }

    pub fn nodes(self) -> u64 {
        self.nodes
    }

    pub fn expected_edges(self) -> u64 {
        let share = |share: f64| (pairs_among(self.nodes) as f64 * share.min(1.0)) as u64;
        let drawn = match self.model {
            Model::Tree => 0,
            Model::Uniform { chance } => share(chance),
            Model::Geometric { radius } => share(PI * radius * radius),
            Model::ScaleFree { attach } => {
                self.nodes.saturating_mul(attach.into()) - pairs_among(u64::from(attach) + 1)
            }
        };
        drawn.max(self.nodes - 1)
    }

    pub fn is_uniform_tree(self) -> bool {
        self.nodes <= 2 || matches!(self.model, Model::Tree)
    }

    pub fn is_tree(self) -> bool {
        self.nodes <= 2 || matches!(self.model, Model::Tree | Model::ScaleFree { attach: 1 })
    }

    pub fn draw(self, rng: &mut dyn Rng) -> Graph {
        let nodes = self.nodes as u32;
        let edges = match self.model {
            _ if nodes == 1 => Vec::new(),
            Model::Tree => tree(nodes, rng),
            Model::Uniform { chance } => uniform(nodes, chance, rng),
            Model::Geometric { radius } => geometric(nodes, radius, rng),
            Model::ScaleFree { attach } => scale_free(nodes, attach, rng),
        };
        Graph::from_edges(nodes, edges.iter().copied())
    }
}

/// A mean degree as a share of the other nodes.
fn share_of_others(nodes: u64, degree: Option<f64>) -> Result<f64, Problem> {
    let others = (at_least("nodes", nodes, 1)? - 1) as f64;
    match degree {
        Some(degree) if degree <= 0.0 || degree > others => {
            Err(Problem::at("degree", format!("must be above 0 and at most {others} on {nodes} nodes")))
        }
        _ => Ok(degree.unwrap_or(USUAL_DEGREE) / others.max(1.0)),
    }
}

/// Decodes a random Prüfer sequence.
fn tree(nodes: u32, rng: &mut dyn Rng) -> Edges {
    let sequence: Vec<NodeId> = (2..nodes).map(|_| rng.random_range(0..nodes)).collect();
    let mut children = vec![0u32; nodes as usize];
    for &parent in &sequence {
        children[parent as usize] += 1;
    }
    // Leaves below `scanned` are used up, but for one that the last step may have just bared.
    let (mut scanned, mut bared) = (0, None);
    let hang_lowest_leaf = |parent: NodeId| {
        let leaf = bared.unwrap_or_else(|| {
            while children[scanned as usize] != 0 {
                scanned += 1;
            }
            scanned += 1;
            scanned - 1
        });
        children[parent as usize] = children[parent as usize].saturating_sub(1);
        bared = (children[parent as usize] == 0 && parent < scanned).then_some(parent);
        (leaf, parent)
    };
    sequence.into_iter().chain([nodes - 1]).map(hang_lowest_leaf).collect()
}

/// Jumps over the absent pairs, whose runs are geometric (Batagelj and Brandes, 2005).
fn uniform(nodes: u32, chance: f64, rng: &mut dyn Rng) -> Edges {
    let mut edges = Vec::new();
    let (mut low, mut high) = (0u64, 1u64);
    while chance > 0.0 && high < nodes.into() {
        low = low.saturating_add(((-rng.random::<f64>()).ln_1p() / (-chance).ln_1p()) as u64);
        while low >= high && high < nodes.into() {
            low -= high;
            high += 1;
        }
        if high < nodes.into() {
            edges.push((low as NodeId, high as NodeId));
            low += 1;
        }
    }
    let mut order: Vec<NodeId> = (0..nodes).collect();
    order.shuffle(rng);
    join_parts(edges, &order)
}

/// Sorts the points into cells no narrower than `radius`, and compares those of touching cells.
fn geometric(nodes: u32, radius: f64, rng: &mut dyn Rng) -> Edges {
    let points: Vec<(f64, f64)> = (0..nodes).map(|_| (rng.random(), rng.random())).collect();
    let side = ((1.0 / radius) as usize).clamp(1, nodes.isqrt() as usize);
    let band = |coordinate: f64| ((coordinate * side as f64) as usize).min(side - 1);
    // Rows run in turn to the right and to the left, so that consecutive cells touch.
    let cell = |column: usize, row: usize| {
        row * side + if row.is_multiple_of(2) { column } else { side - 1 - column }
    };
    let mut cells = vec![Vec::new(); side * side];
    for (node, &(x, y)) in (0..nodes).zip(&points) {
        cells[cell(band(x), band(y))].push(node);
    }
    let around = |coordinate| band(coordinate).saturating_sub(1)..(band(coordinate) + 2).min(side);
    let mut edges = Vec::new();
    for (node, &(x, y)) in (0..nodes).zip(&points) {
        let close = |&&other: &&NodeId| {
            let (across, up) = (points[other as usize].0 - x, points[other as usize].1 - y);
            other < node && across * across + up * up <= radius * radius
        };
        for (column, row) in around(y).flat_map(|row| around(x).map(move |column| (column, row))) {
            edges.extend(cells[cell(column, row)].iter().filter(close).map(|&other| (other, node)));
        }
    }
    join_parts(edges, &cells.concat())
}

/// Grows from a complete graph. An end of a random edge is a node picked in proportion to its degree.
fn scale_free(nodes: u32, attach: u32, rng: &mut dyn Rng) -> Edges {
    let mut edges: Edges = (0..=attach).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    let mut picked_by = vec![0; nodes as usize];
    for node in attach + 1..nodes {
        let earlier = edges.len() as u32;
        while edges.len() < (earlier + attach) as usize {
            let end = rng.random_range(0..2 * earlier) as usize;
            let target = <[NodeId; 2]>::from(edges[end / 2])[end % 2];
            if std::mem::replace(&mut picked_by[target as usize], node) != node {
                edges.push((target, node));
            }
        }
    }
    edges
}

/// Adds an edge between consecutive nodes of `order` wherever no path joins them yet.
fn join_parts(mut edges: Edges, order: &[NodeId]) -> Edges {
    let mut leader: Vec<NodeId> = (0..order.len() as NodeId).collect();
    let mut unite = |&(a, b): &(NodeId, NodeId)| {
        let [a, b] = [a, b].map(|mut node| {
            while leader[node as usize] != node {
                leader[node as usize] = leader[leader[node as usize] as usize];
                node = leader[node as usize];
            }
            node
        });
        leader[a.max(b) as usize] = a.min(b);
        a != b
    };
    for edge in &edges {
        unite(edge);
    }
    edges.extend(order.windows(2).map(|pair| (pair[0], pair[1])).filter(unite));
    edges
}
