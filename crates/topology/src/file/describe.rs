//! A graph file as it is, whether or not a scenario could use it.

use faultgap_settings::{Problem, decode};
use serde::Serialize;

use super::{LoadedGraph, builder::GraphBuilder, formats, places::NodeLocation, wanted::Wanted};
use crate::{FileSpec, Graph, Limits, NodeName, Shape, parts::Parts};

/// A file's simple undirected graph.
#[derive(Clone, Debug, Serialize)]
pub struct FileSummary {
    pub nodes: u32,
    pub edges: u32,
    pub connected: bool,
    pub tree: bool,
    pub ring: bool,
    /// Largest first.
    pub parts: Vec<Part>,
    /// What was merged, dropped or passed over.
    pub notes: Vec<String>,
    /// One for each node in order, or none if the file has no labels or coordinates.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    places: Vec<NodeLocation>,
    #[serde(skip)]
    pub graph: Graph,
}

/// A connected part of a graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    pub nodes: u32,
    pub lowest_id: NodeName,
}

/// Reads `bytes` as the file that `spec` names. Only the keys that say how to read it count, not those for links' values.
pub fn describe(spec: &FileSpec, bytes: &[u8], limits: Limits) -> Result<FileSummary, Problem> {
    let text = decode(bytes);
    let mut builder = GraphBuilder::new(Wanted::default(), limits, text.len());
    let read = formats::read(spec, &text, &mut builder).and_then(|()| builder.finish_file(spec));
    // There is no scenario for a key to point into.
    let network = read.map_err(|problem| Problem { path: Vec::new(), ..problem })?;
    let places = network.places();
    let LoadedGraph { graph, notes, .. } = network;
    let part = |nodes: &Vec<_>| Part { nodes: nodes.len() as u32, lowest_id: graph.name(nodes[0]) };
    let parts: Vec<Part> = Parts::of(&graph).members.iter().map(part).collect();
    Ok(FileSummary {
        nodes: graph.node_count(),
        edges: graph.edge_count(),
        connected: parts.len() == 1,
        tree: graph.is(Shape::Tree),
        ring: graph.is(Shape::Ring),
        parts,
        notes,
        places,
        graph,
    })
}
