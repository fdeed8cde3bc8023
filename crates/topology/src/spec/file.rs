//! The keys that say how a graph file is read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BandwidthFrom, JitterFrom, LatencyFrom, LossFrom, Overlay};

/// A graph file, and what to take from it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileSpec {
    /// Where the file is, relative to the scenario.
    pub path: String,
    /// The file's format, where its name and first words would mislead.
    pub format: Option<Format>,
    /// What stands between the cells of a table, where several readings fit.
    pub separator: Option<Separator>,
    /// How many lines at the top of a table are not part of it.
    pub skip: Option<u32>,
    /// Whether the first row of an edge list names its columns.
    pub header: Option<bool>,
    /// The two columns of an edge list that hold the ends: their headings, or their places from 1.
    pub ends: Option<[String; 2]>,
    /// A table with a row for each node, whose columns become the nodes' attributes.
    pub node_table: Option<String>,
    /// The node attribute, such as `label`, that names the nodes in place of the file's ids.
    pub ids: Option<String>,
    /// Which part of a disconnected graph to keep.
    pub component: Option<Component>,
    /// A tree or ring to run on in place of the whole graph.
    pub overlay: Option<Overlay>,
    /// Where links get their latency. By default, from a `latency` attribute on the edges that have one.
    pub latency: Option<LatencyFrom>,
    /// Where links get their loss. By default, from a `packet_loss` or `loss` attribute on the edges that have one.
    pub loss: Option<LossFrom>,
    /// Where links get their jitter. By default, from a `jitter` attribute that has a unit.
    pub jitter: Option<JitterFrom>,
    /// Where links get their bandwidth. By default, not from the file.
    pub bandwidth: Option<BandwidthFrom>,
    /// The values of a link that is listed several times. By default `mean` in a table, and `best` in other formats.
    pub repeats: Option<Repeats>,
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
    /// A row for each node: its id, and then its neighbours.
    AdjacencyList,
    /// A square table with a row and a column for each node.
    Matrix,
    /// The Matrix Market exchange format.
    MatrixMarket,
    /// JSON with lists of `nodes` and of `edges` or `links`, as networkx and D3 have it.
    NodeLink,
}

/// What stands between the cells of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Separator {
    /// A tab.
    Tab,
    /// `;`
    Semicolon,
    /// `,`
    Comma,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Space,
}

/// What becomes of the values of a link that is listed several times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Repeats {
    /// They are measurements of one link, which takes their mean.
    Mean,
    /// They are parallel links, of which the quickest counts, and then the least lossy.
    Best,
}

/// A part of a disconnected graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Component {
    /// The part with the most nodes; of equal ones, that with the lowest id.
    Largest,
}
