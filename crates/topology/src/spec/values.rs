//! The keys that say where in a graph file the values of links are.

use faultgap_settings::Duration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        /// Whether the values are round trips, of which a link takes half.
        round_trip: Option<bool>,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1. The two ends usually come first, so this is 3 or more.
        number: u32,
        /// The unit of values that have none.
        unit: Option<TimeUnit>,
        /// Whether the values are round trips, of which a link takes half.
        round_trip: Option<bool>,
    },
    /// The entries of a matrix.
    Matrix {
        /// The unit of entries that have none.
        unit: Option<TimeUnit>,
        /// Whether the entries are round trips, of which a link takes half.
        round_trip: bool,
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
        /// Whether the values are delivery ratios, so that 0.9 is a loss of 10%.
        delivered: Option<bool>,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1. The two ends usually come first, so this is 3 or more.
        number: u32,
        /// Whether bare numbers are percentages.
        #[serde(default)]
        percent: bool,
        /// Whether the values are delivery ratios, so that 0.9 is a loss of 10%.
        delivered: Option<bool>,
    },
    /// Nowhere: `network.loss` applies to every link.
    Ignore,
}

/// Where in a graph file the jitter of links is.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum JitterFrom {
    /// An attribute of the edges, or the column of an edge list with that heading.
    Attribute {
        /// What the file calls it; `jitter` by default.
        name: Option<String>,
        /// The unit of values that have none.
        unit: Option<TimeUnit>,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1.
        number: u32,
        /// The unit of values that have none.
        unit: Option<TimeUnit>,
    },
    /// Nowhere: `network.jitter` applies to every link.
    Ignore,
}

/// Where in a graph file the bandwidth of links is.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum BandwidthFrom {
    /// An attribute of the edges, or the column of an edge list with that heading.
    Attribute {
        /// What the file calls it; `bandwidth` by default.
        name: Option<String>,
        /// The unit of values that have none.
        unit: Option<RateUnit>,
    },
    /// A column of an edge list.
    Column {
        /// Its place, from 1.
        number: u32,
        /// The unit of values that have none.
        unit: Option<RateUnit>,
    },
    /// Nowhere: `network.bandwidth` applies to every link.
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

/// A unit of bandwidth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub enum RateUnit {
    /// Bits a second.
    #[serde(rename = "bit/s")]
    Bits,
    /// Thousands of bits a second.
    #[serde(rename = "kbit/s")]
    Kilobits,
    /// Millions of bits a second.
    #[serde(rename = "Mbit/s")]
    Megabits,
    /// Billions of bits a second.
    #[serde(rename = "Gbit/s")]
    Gigabits,
    /// Bytes a second.
    #[serde(rename = "B/s")]
    Bytes,
    /// Thousands of bytes a second.
    #[serde(rename = "kB/s")]
    Kilobytes,
    /// Millions of bytes a second.
    #[serde(rename = "MB/s")]
    Megabytes,
    /// Billions of bytes a second.
    #[serde(rename = "GB/s")]
    Gigabytes,
}

fn fibre() -> Duration {
    Duration(5_000)
}

fn floor() -> Duration {
    Duration(100_000)
}
