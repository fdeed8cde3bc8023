//! From a graph file to the network that trials run on.
//!
//! A reader in `formats` fills a `Draft`, which becomes a `Network`; that is then cut down or overlaid.

mod attributes;
mod describe;
mod draft;
mod formats;
mod ids;
mod latency_matrix;
mod listed;
mod meaning;
mod network;
mod places;
mod unused;
mod wanted;

use faultgap_settings::{Files, Problem, Within, decode};

pub(crate) use self::{attributes::NodeAttributes, network::Network};
pub use self::{
    describe::{Description, Part, describe},
    latency_matrix::{LatencyMatrix, MatrixSpec},
};
use self::{draft::Draft, wanted::Wanted};
use crate::{Component, FileSpec, LatencyFrom, Limits, NodeName};

pub(crate) fn load(spec: &FileSpec, files: &Files, limits: Limits) -> Result<Network, Problem> {
    let bytes = files.read(&spec.path).within("path")?;
    let node_table =
        spec.node_table.as_ref().map(|path| files.read(path)).transpose().within("node_table")?;
    let (text, node_table) = (decode(&bytes), node_table.as_deref().map(decode));
    let mut draft = Draft::new(Wanted::new(spec)?, limits, text.len());
    formats::read(spec, &text, &mut draft)?;
    if let Some((name, text)) = spec.node_table.as_ref().zip(node_table.as_ref()) {
        formats::read_node_table(name, text, &mut draft).within("node_table")?;
    }
    draft.check_values(spec)?;
    let mut network = draft.finish_file(spec)?;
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
pub(crate) fn from_pairs(pairs: &[(NodeName, NodeName)], limits: Limits) -> Result<Network, Problem> {
    let mut draft = Draft::new(Wanted::default(), limits, 2 * pairs.len());
    for (from, to) in pairs {
        let ends = (draft.node(from.0.as_str().into())?, draft.node(to.0.as_str().into())?);
        draft.edge(ends, false, Default::default())?;
    }
    let network = draft.finish()?;
    network.check_connected("the graph").map_err(|problem| problem.hint("add edges that join the parts"))?;
    Ok(network)
}

/// `1 edge`, `2 edges`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A piece of a file that is short and plain enough to quote in a message.
fn excerpt(text: &str) -> String {
    let start = text.chars().take(40).map(|c| if c.is_control() { ' ' } else { c });
    start.chain(text.chars().nth(40).map(|_| '…')).collect()
}

/// The first few of `items`, with commas between them.
fn first_few(items: impl ExactSizeIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    items.take(SHOWN).chain(more).collect::<Vec<_>>().join(", ")
}
