//! A matrix of latencies by itself, such as one between regions, whose rows stand for groups of nodes.

use faultgap_settings::{Duration, Files, Problem, Within, decode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{formats, matrix::Matrix, wanted};
use crate::TimeUnit;

/// A file that holds a square table of latencies.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MatrixSpec {
    /// Where the file is, relative to the scenario.
    pub path: String,
    /// The unit of entries that have none.
    pub unit: Option<TimeUnit>,
    /// Whether the entries are round trips, of which a link takes half.
    pub round_trip: bool,
}

/// One-way latencies between labelled places.
pub struct LatencyMatrix {
    /// In the file's order. A matrix without labels has 0, 1, 2 and so on.
    pub labels: Vec<String>,
    matrix: Matrix,
}

impl MatrixSpec {
    /// Problems are relative to this setting's key.
    pub fn read(&self, files: &Files) -> Result<LatencyMatrix, Problem> {
        let bytes = files.read(&self.path).within("path")?;
        let meaning = wanted::latency(self.unit, Some(self.round_trip));
        let (labels, matrix) =
            formats::read_latencies(&self.path, &decode(&bytes), meaning).within("path")?;
        Ok(LatencyMatrix { labels, matrix })
    }
}

impl LatencyMatrix {
    /// Between two places in `labels`, which may be the same. An entry that is missing or zero is taken from the
    /// way back, if that has one.
    pub fn latency(&self, from: usize, to: usize) -> Option<Duration> {
        self.matrix.between(from, to).map(|nanoseconds| Duration(nanoseconds.round() as u64))
    }
}
