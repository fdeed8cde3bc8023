//! The `topology` key of a scenario.

use faultgap_settings::{Duration, Probability};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::NodeName;

/// The network's graph. It is always connected.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Spec {
    /// A cycle, in the order of the ids.
    Ring {
        /// How many nodes; at least 3.
        nodes: u64,
    },
    /// A line, in the order of the ids.
    Path {
        /// How many nodes.
        nodes: u64,
    },
    /// Node 0, joined to each of the others.
    Star {
        /// How many nodes, the centre included.
        nodes: u64,
    },
    /// An edge between every two nodes.
    Complete {
        /// How many nodes.
        nodes: u64,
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
    },
    /// A tree that is filled level by level from node 0.
    KAryTree {
        /// How many nodes.
        nodes: u64,
        /// How many children a node has.
        #[serde(default = "two")]
        arity: u32,
    },
    /// A path with leaves hanging from its nodes.
    Caterpillar {
        /// How many nodes, leaves included.
        nodes: u64,
        /// How many leaves hang from a node of the path.
        #[serde(default = "two")]
        legs: u32,
    },
    /// A tree drawn uniformly from all labelled trees.
    RandomTree {
        /// How many nodes.
        nodes: u64,
    },
    /// Each edge is present with the same chance. Parts left apart are then joined by as few edges as possible.
    Random {
        /// How many nodes.
        nodes: u64,
        /// The mean number of neighbours; 6 unless `probability` is given.
        degree: Option<f64>,
        /// The chance of each edge, in place of `degree`.
        probability: Option<Probability>,
    },
    /// Points in the unit square, joined when close. Parts left apart are then joined by as few edges as possible.
    Geometric {
        /// How many nodes.
        nodes: u64,
        /// The mean number of neighbours away from the border; 6 unless `radius` is given.
        degree: Option<f64>,
        /// How far a node reaches, in place of `degree`.
        radius: Option<f64>,
    },
    /// Preferential attachment: each new node picks earlier ones in proportion to their degrees.
    ScaleFree {
        /// How many nodes.
        nodes: u64,
        /// How many edges each new node brings.
        #[serde(default = "two")]
        attach: u32,
    },
    /// A graph written out in the scenario.
    Edges {
        /// Pairs of node ids.
        edges: Vec<(NodeName, NodeName)>,
    },
    /// A graph file.
    File(FileSpec),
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
}

/// A graph file, and what to take from it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    /// Where the file is, relative to the scenario.
    pub path: String,
    /// The file's format, where its name and first words would mislead.
    pub format: Option<Format>,
    /// Which part of a disconnected graph to keep.
    pub component: Option<Component>,
    /// A tree or ring to run on in place of the whole graph.
    pub overlay: Option<Overlay>,
    /// Where links get their latency. By default, from a `latency` attribute on the edges that have one.
    pub latency: Option<LatencyFrom>,
    /// Where links get their loss. By default, from a `packet_loss` or `loss` attribute on the edges that have one.
    pub loss: Option<LossFrom>,
}

/// A format of graph files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Format {
    /// The Graph Modelling Language.
    Gml,
    /// GraphML.
    Graphml,
    /// The language of Graphviz.
    Dot,
    /// A row for each edge.
    EdgeList,
}

/// A part of a disconnected graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Component {
    /// The part with the most nodes; of equal ones, that with the lowest id.
    Largest,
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

/// Where in a graph file the latency of links is.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum LatencyFrom {
    /// An attribute of the edges, or the column of an edge list with that heading.
    Attribute {
        /// What the file calls it; `latency` by default.
        name: Option<String>,
        /// The unit of values that have none.
        unit: Option<TimeUnit>,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1. The two ends usually come first, so this is 3 or more.
        number: u32,
        /// The unit of values that have none.
        unit: Option<TimeUnit>,
    },
    /// The great-circle distance between the ends. An edge with an end that has no place takes the median.
    Coordinates {
        /// The delay of a kilometre; by default that of light in fibre.
        #[serde(default = "fibre")]
        per_km: Duration,
        /// The least latency of an edge.
        #[serde(default = "floor")]
        floor: Duration,
    },
    /// Nowhere: `network.latency` applies to every link.
    Ignore,
}

/// Where in a graph file the loss of links is.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum LossFrom {
    /// An attribute of the edges, or the column of an edge list with that heading.
    Attribute {
        /// What the file calls it; `packet_loss` or `loss` by default.
        name: Option<String>,
        /// Whether bare numbers are percentages.
        #[serde(default)]
        percent: bool,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1. The two ends usually come first, so this is 3 or more.
        number: u32,
        /// Whether bare numbers are percentages.
        #[serde(default)]
        percent: bool,
    },
    /// Nowhere: `network.loss` applies to every link.
    Ignore,
}

/// A unit of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum TimeUnit {
    /// Nanoseconds.
    Ns,
    /// Microseconds.
    Us,
    /// Milliseconds.
    Ms,
    /// Seconds.
    S,
}

fn two() -> u32 {
    2
}

fn fibre() -> Duration {
    Duration(5_000)
}

fn floor() -> Duration {
    Duration(100_000)
}
