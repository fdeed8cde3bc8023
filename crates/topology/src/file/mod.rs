//! From a graph file to the network that trials run on.
//!
//! A reader in `formats` fills a `GraphBuilder`, which becomes a `LoadedGraph`; that is then cut down or overlaid.

mod attributes;
mod builder;
mod describe;
mod error;
mod formats;
mod ids;
mod latency_matrix;
mod listed;
mod matrix;
mod meaning;
mod network;
mod places;
mod unused;
mod wanted;
mod wording;

use faultgap_settings::{Files, Problem, Within, decode};

pub(crate) use self::{attributes::NodeAttributes, network::LoadedGraph};
use self::{builder::GraphBuilder, wanted::Wanted};
pub use self::{
    describe::{FileSummary, Part, describe},
    latency_matrix::{LatencyMatrix, MatrixSpec},
};
use crate::{Component, FileSpec, LatencyFrom, Limits, NodeName};

pub(crate) fn load(spec: &FileSpec, files: &Files, limits: Limits) -> Result<LoadedGraph, Problem> {
    let bytes = files.read(&spec.path).within("path")?;
    let node_table =
        spec.node_table.as_ref().map(|path| files.read(path)).transpose().within("node_table")?;
    let (text, node_table) = (decode(&bytes), node_table.as_deref().map(decode));
    let mut builder = GraphBuilder::new(Wanted::new(spec)?, limits, text.len());
    formats::read(spec, &text, &mut builder)?;
    if let Some((name, text)) = spec.node_table.as_ref().zip(node_table.as_ref()) {
        formats::read_node_table(name, text, &mut builder).within("node_table")?;
    }
    builder.check_values(spec)?;
    let mut network = builder.finish_file(spec)?;
    match spec.component {
        Some(Component::Largest) => network = network.largest_part(),
        None => network.check_connected(&format!("`{}`", spec.path)).map_err(|problem| {
            problem.hint("add `component: largest` to keep only the largest part").within("path")
        })?,
    }
    if let Some(LatencyFrom::Coordinates { per_km, floor }) = spec.latency {
        network.measure_distances(per_km, floor).within("latency")?;
    }
    network.note_unused_node_attributes();
    Ok(network)
}

/// The graph whose edges a scenario lists.
pub(crate) fn from_pairs(pairs: &[(NodeName, NodeName)], limits: Limits) -> Result<LoadedGraph, Problem> {
    let mut builder = GraphBuilder::new(Wanted::default(), limits, 2 * pairs.len());
    for (from, to) in pairs {
        let ends = (builder.node(from.0.as_str().into())?, builder.node(to.0.as_str().into())?);
        builder.edge(ends, false, Default::default())?;
    }
    let network = builder.finish()?;
    network.check_connected("the graph").map_err(|problem| problem.hint("add edges that join the parts"))?;
    Ok(network)
}
