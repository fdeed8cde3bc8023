//! From a graph file to the network that trials run on.
//!
//! A reader in `formats` fills a `Draft`, which becomes a `Network`; that is then cut down or overlaid.

mod describe;
mod draft;
mod formats;
mod network;
mod overlay;
mod values;

use faultgap_settings::{Files, Problem, Within, decode};

pub use self::describe::{Description, Part, describe};
use self::{draft::Draft, values::Wanted};
use crate::{Component, FileSpec, LatencyFrom, Limits, NodeName, Source};

pub(crate) fn load(spec: &FileSpec, files: &Files, limits: Limits) -> Result<Source, Problem> {
    let bytes = files.read(&spec.path).within("path")?;
    let text = decode(&bytes);
    let draft = Draft::new(Wanted::new(spec)?, limits, text.len());
    let mut network = formats::read(&spec.path, &text, spec.format, draft).within("path")?;
    network.check_values(spec)?;
    match spec.component {
        Some(Component::Largest) => network = network.largest_part(),
        None => network.check_connected(&format!("`{}`", spec.path)).map_err(|problem| {
            problem.hint("add `component: largest` to keep only the largest part").within("path")
        })?,
    }
    if let Some(LatencyFrom::Coordinates { per_km, floor }) = spec.latency {
        network.measure_distances(per_km, floor).within("latency")?;
    }
    if let Some(overlay) = spec.overlay {
        network = network.overlay(overlay).within("overlay")?;
    }
    Ok(network.into_source())
}

/// The graph whose edges a scenario lists.
pub(crate) fn from_pairs(pairs: &[(NodeName, NodeName)], limits: Limits) -> Result<Source, Problem> {
    let mut draft = Draft::new(Wanted::default(), limits, 2 * pairs.len());
    for (from, to) in pairs {
        let ends = (draft.node(from.0.as_str().into())?, draft.node(to.0.as_str().into())?);
        draft.edge(ends, false, Default::default())?;
    }
    let network = draft.finish()?;
    network.check_connected("the graph").map_err(|problem| problem.hint("add edges that join the parts"))?;
    Ok(network.into_source())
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
