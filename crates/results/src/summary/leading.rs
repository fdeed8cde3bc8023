//! The few metrics that answer a campaign's question. Its report leads with them, and `compare` tests them.

use faultgap_metrics::{
    AVAILABILITY, Better, CONTAMINATION_NUMBER, DELIVERED, DROPPED, FAULTS_APPLIED, HEARTBEATS, MOVES,
    Metric, SENT, STABILIZATION_TIME, STEPS,
};

use super::Summary;
use crate::{Manifest, Over, TRAFFIC};

const MOST_OWN_METRICS: usize = 3;

/// Whether a metric may lead, and so needs paired contrasts and a distribution. This is known before any row is read.
pub(super) fn may_lead(manifest: &Manifest, metric: &Metric) -> bool {
    let standard =
        [&CONTAMINATION_NUMBER, &STABILIZATION_TIME, &MOVES, &AVAILABILITY, &SENT, &TRAFFIC, &DELIVERED];
    standard.iter().any(|standard| standard.is(metric))
        || metric.name == repair_by_episode()
        || manifest.precision.as_ref().is_some_and(|precision| precision.of.quantity() == metric.name)
        || manifest
            .protocol_metrics
            .iter()
            .chain(manifest.report.columns.iter().flatten())
            .any(|own| own == metric.name)
}

fn repair_by_episode() -> String {
    Over::Episodes.qualify(STABILIZATION_TIME.name)
}

impl Summary {
    /// Whether some cell has values of it.
    pub fn has(&self, metric: &Metric) -> bool {
        self.cells.iter().any(|cell| cell.stats(metric).is_some())
    }

    /// Whether some trial has a value other than 0, or may have.
    fn is_ever_nonzero(&self, metric: &Metric) -> bool {
        self.cells.iter().filter_map(|cell| cell.stats(metric)).any(|stats| {
            stats.censored > 0
                || [stats.lowest, stats.highest].iter().flatten().any(|(value, _)| *value != 0.0)
        })
    }

    /// Whether a fault struck in some trial.
    pub fn has_faults(&self) -> bool {
        self.is_ever_nonzero(&FAULTS_APPLIED)
    }

    /// Whether `sent` and `delivered` are only a part of the traffic.
    pub fn has_heartbeats(&self) -> bool {
        self.has(&TRAFFIC) && self.is_ever_nonzero(&HEARTBEATS)
    }

    /// The protocols' own columns, but for those that are always 0. Where more is better, 0 is news, so those stay.
    pub fn notable_own_metrics(&self) -> impl Iterator<Item = &Metric> {
        let own = self.protocol_metrics.iter().filter_map(|name| self.metric(name));
        own.filter(|metric| {
            self.is_ever_nonzero(metric) || (metric.better == Better::Higher && self.has(metric))
        })
    }

    /// The metrics to lead with, most important first.
    pub fn leading(&self) -> Vec<&Metric> {
        let mut metrics: Vec<&Metric> = Vec::new();
        metrics.extend(self.has(&AVAILABILITY).then_some(&AVAILABILITY));
        let is_ongoing = self.cells.iter().any(|cell| cell.ongoing.is_some());
        metrics.extend(self.metric(&repair_by_episode()).filter(|repair| is_ongoing && self.has(repair)));
        metrics
            .extend((self.has_faults() && self.has(&CONTAMINATION_NUMBER)).then_some(&CONTAMINATION_NUMBER));
        // A daemon's clock only counts its steps, so its runs are measured in moves.
        let effort =
            if self.has(&STEPS) || !self.has(&STABILIZATION_TIME) { &MOVES } else { &STABILIZATION_TIME };
        metrics.extend(self.is_ever_nonzero(effort).then_some(effort));
        let is_users = |metric: &&Metric| self.wrapper_metrics.iter().all(|name| name != metric.name);
        metrics.extend(self.notable_own_metrics().filter(is_users).take(MOST_OWN_METRICS));
        // The work of a protocol that makes no moves is in its messages.
        let counts_messages = self.cells.iter().any(|cell| cell.trials > 0 && cell.stats(&MOVES).is_none());
        let traffic: &[&Metric] = match (metrics.is_empty(), self.has_heartbeats()) {
            (false, _) if !counts_messages => &[],
            (_, true) => &[&TRAFFIC],
            (false, false) => &[&SENT],
            (true, false) => &[&SENT, &DELIVERED, &DROPPED],
        };
        metrics.extend(traffic.iter().filter(|metric| self.is_ever_nonzero(metric)));
        if let Some(asked) =
            self.to_precision.as_ref().and_then(|name| self.metric(name)).filter(|asked| self.has(asked))
        {
            metrics.retain(|metric| !metric.is(asked));
            metrics.insert(0, asked);
        }
        metrics
    }
}
