//! What a trial measures.

use std::sync::Arc;

use faultgap_metrics::Metric;
pub use faultgap_metrics::MissCause;
use faultgap_settings::Duration;
use faultgap_topology::NodeId;

use crate::{Time, fault::Fault};

/// The values of metrics. A value that does not apply, or is not known, is left out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub values: Vec<(&'static Metric, f64)>,
    /// The spans of the measuring window in which the output was wrong.
    pub outages: Vec<(Time, Time)>,
    /// The nodes that the contamination number counts.
    pub changed: Vec<NodeId>,
}

impl Record {
    pub fn set(&mut self, metric: &'static Metric, value: f64) {
        self.values.push((metric, value));
    }

    /// The same for a metric that may have a value already.
    pub fn replace(&mut self, metric: &'static Metric, value: f64) {
        self.values.retain(|(other, _)| !other.is(metric));
        self.set(metric, value);
    }

    pub fn count(&mut self, metric: &'static Metric, count: u64) {
        self.set(metric, count as f64);
    }

    pub fn time(&mut self, metric: &'static Metric, span: Time) {
        self.set(metric, Duration(span).as_millis());
    }

    pub fn get(&self, metric: &Metric) -> Option<f64> {
        self.named(metric.name)
    }

    /// The value of the metric that a user has named.
    pub fn named(&self, name: &str) -> Option<f64> {
        self.values.iter().find(|(metric, _)| metric.name == name).map(|(_, value)| *value)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Settled,
    Held,
    Horizon,
    Stuck,
    Limit,
    /// The invariant with this name did not hold. The trial ended at that moment.
    Violated(&'static str),
    Error(String),
}

/// How a trial ended.
pub struct Ending<'a> {
    pub now: Time,
    /// The network had settled, so times are known.
    pub recovered: bool,
    /// The state at the end is the state for good, or at least up to the horizon.
    pub complete: bool,
    /// Where a trial with no window is measured up to: its end, or the horizon if it is stuck or its one job is over.
    pub(crate) lasts_until: Time,
    pub(crate) restarts: &'a [Time],
}

impl Ending<'_> {
    /// The repair time of a protocol that was at work from time 0 until `end`: since the last damage, or end of a
    /// block, before then.
    pub fn repair_until(&self, end: Time) -> Time {
        end - self.restarts.iter().rev().find(|&&restart| restart <= end).unwrap_or(&0)
    }
}

/// Strikes of one fault that were due, and did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Miss {
    /// The fault's place in the scenario's list.
    pub fault: usize,
    pub cause: MissCause,
    pub strikes: u64,
}

/// One strike of a fault, or one crash or cut of a fault that makes many, and what followed until the network had
/// settled.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    /// The fault's place in the scenario's list.
    pub fault: usize,
    /// The name of the fault that it drew, if it is made of others.
    pub drawn: Option<Arc<str>>,
    pub victims: Vec<NodeId>,
    /// The nodes that it chose. Those of a fault on links are fewer than its victims, which are all the links' ends.
    pub picked: Vec<NodeId>,
    pub record: Record,
}

impl Episode {
    /// Such as `crash`, or `nemesis/crash`.
    pub fn name(&self, faults: &[Fault]) -> String {
        let name = &faults[self.fault].name;
        self.drawn.as_ref().map_or_else(|| name.clone(), |drawn| format!("{name}/{drawn}"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TrialResult {
    pub outcome: Outcome,
    /// The file and line of an error, if it has them. Unlike its message, they say nothing of one trial.
    pub error_site: Option<String>,
    /// When the trial ended.
    pub end: Time,
    pub record: Record,
    pub episodes: Vec<Episode>,
    /// By fault, then by cause.
    pub misses: Vec<Miss>,
}

impl TrialResult {
    /// Every node that a fault hit, in rising order.
    pub fn victims(&self) -> Vec<NodeId> {
        distinct(self.episodes.iter().flat_map(|episode| &episode.victims).copied().collect())
    }
}

/// Once each, and in rising order.
pub(crate) fn distinct(mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}
