//! What shrinking makes small.

use faultgap_kernel::Time;
use faultgap_metrics as metrics;
use faultgap_settings::{Duration, Value};
use serde::{Serialize, Serializer};

use crate::{Standalone, bounded::BoundedRun};

/// How large a failing trial is. Sizes compare field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Size {
    pub nodes: u32,
    pub edges: u32,
    /// Strikes, and single crashes or cuts of a fault that makes many.
    pub faults: usize,
    pub victims: usize,
    /// Entries under `faults` and `network`.
    pub settings: usize,
    pub moves: u64,
    /// When the trial ends.
    #[serde(rename = "time_ms", serialize_with = "as_millis")]
    pub time: Time,
}

fn as_millis<S: Serializer>(time: &Time, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(Duration(*time).as_millis())
}

pub fn size_of(scenario: &Standalone, BoundedRun { graph, result, .. }: &BoundedRun) -> Size {
    Size {
        nodes: graph.node_count(),
        edges: graph.edge_count(),
        faults: result.episodes.len(),
        victims: result.episodes.iter().map(|episode| episode.victims.len()).sum(),
        settings: leaves(&scenario.tree["network"]) + scenario.faults().len(),
        moves: result.record.get(&metrics::MOVES).unwrap_or(0.0) as u64,
        time: result.end,
    }
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Sequence(items) => items.iter().map(leaves).sum(),
        Value::Mapping(pairs) => 1 + pairs.values().map(leaves).sum::<usize>(),
        _ => 1,
    }
}
