//! The `topology` key of a scenario.

mod file;
mod values;

use faultgap_settings::Probability;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{file::*, values::*};
use crate::NodeName;

/// The network's graph. It is always connected.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Spec {
    /// A cycle, in the order of the ids.
    Ring {
        /// How many nodes; at least 3.
        nodes: u64,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A line, in the order of the ids.
    Path {
        /// How many nodes.
        nodes: u64,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// Node 0, joined to each of the others.
    Star {
        /// How many nodes, the centre included.
        nodes: u64,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// An edge between every two nodes.
    Complete {
        /// How many nodes.
        nodes: u64,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A mesh, numbered row by row. The last row is short if `nodes` does not fill it.
    Grid(Lattice),
    /// A mesh whose rows and columns wrap around; at least 3 of each.
    Torus(Lattice),
    /// Nodes are joined when their ids differ in one bit.
    Hypercube {
        /// How many nodes; a power of two.
        nodes: Option<u64>,
        /// How many bits an id has, in place of `nodes`.
        dimensions: Option<u32>,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A tree that is filled level by level from node 0.
    KAryTree {
        /// How many nodes.
        nodes: u64,
        /// How many children a node has.
        #[serde(default = "two")]
        arity: u32,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A path with leaves hanging from its nodes.
    Caterpillar {
        /// How many nodes, leaves included.
        nodes: u64,
        /// How many leaves hang from a node of the path.
        #[serde(default = "two")]
        legs: u32,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A tree drawn uniformly from all labelled trees.
    RandomTree {
        /// How many nodes.
        nodes: u64,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// Each edge is present with the same chance. Parts left apart are then joined by as few edges as possible.
    Random {
        /// How many nodes.
        nodes: u64,
        /// The mean number of neighbours; 6 unless `probability` is given.
        degree: Option<f64>,
        /// The chance of each edge, in place of `degree`.
        probability: Option<Probability>,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// Points in the unit square, joined when close. Parts left apart are then joined by as few edges as possible.
    Geometric {
        /// How many nodes.
        nodes: u64,
        /// The mean number of neighbours away from the border; 6 unless `radius` is given.
        degree: Option<f64>,
        /// How far a node reaches, in place of `degree`.
        radius: Option<f64>,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// Preferential attachment: each new node picks earlier ones in proportion to their degrees.
    ScaleFree {
        /// How many nodes.
        nodes: u64,
        /// How many edges each new node brings.
        #[serde(default = "two")]
        attach: u32,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A graph written out in the scenario.
    Edges {
        /// Pairs of node ids.
        edges: Vec<(NodeName, NodeName)>,
        /// A tree or ring to run on in place of the whole graph.
        overlay: Option<Overlay>,
    },
    /// A graph file.
    File(Box<FileSpec>),
}

/// The size of a mesh: `nodes` alone, for a shape close to a square, or any two of the keys.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lattice {
    /// How many nodes.
    pub nodes: Option<u64>,
    /// How many rows.
    pub rows: Option<u32>,
    /// How many nodes a row has.
    pub columns: Option<u32>,
    /// A tree or ring to run on in place of the whole graph.
    pub overlay: Option<Overlay>,
}

/// A graph of another shape on the same nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Overlay {
    /// The tree of a breadth-first search from the lowest id, with neighbours in rising order.
    SpanningTree,
    /// The nodes in the order of a depth-first search from the lowest id, with neighbours in rising order.
    Ring,
}

fn two() -> u32 {
    2
}
