//! Which metrics a comparison tests.

use faultgap_metrics::{
    AVAILABILITY, CONTAINMENT_TIME, CONTAMINATION_NUMBER, CONTAMINATION_RADIUS, FAULT_GAP, FAULTS_MISSED,
    MOVES, Metric, SENT, SETTLED, STABILIZATION_TIME, VIOLATED,
};

use faultgap_settings::{Problem, Within};

use super::settings::{CompareSettings, MetricGate};
use crate::{Manifest, Summary, TRAFFIC};

static USUAL: [&Metric; 7] = [
    &CONTAMINATION_NUMBER,
    &CONTAMINATION_RADIUS,
    &STABILIZATION_TIME,
    &CONTAINMENT_TIME,
    &FAULT_GAP,
    &MOVES,
    &AVAILABILITY,
];

/// Each name once, with how it is tested. The sides are the old result and the new.
pub(super) fn gates(sides: [(&Manifest, &Summary); 2]) -> Vec<(String, MetricGate)> {
    let named = &sides[1].0.compare.metrics;
    let mut names: Vec<String> = named.keys().cloned().collect();
    if named.is_empty() {
        names.extend(USUAL.map(|metric| metric.name.to_owned()));
        for (manifest, summary) in sides {
            names.extend(summary.leading().iter().map(|metric| metric.name.to_owned()));
            names.extend(manifest.expectations.iter().map(|expectation| expectation.quantity()));
            names.extend(manifest.protocol_metrics.iter().cloned());
        }
    }
    // A result must not come out better because its slow trials never settled or broke an invariant, or because its
    // faults missed.
    names.push(SETTLED.name.to_owned());
    names.extend(sides[1].1.violations().next().map(|_| VIOLATED.name.to_owned()));
    let has_misses =
        sides.iter().any(|(_, summary)| summary.cells.iter().any(|cell| !cell.missed.is_empty()));
    names.extend(has_misses.then(|| FAULTS_MISSED.name.to_owned()));

    let has_heartbeats = sides.iter().any(|(_, summary)| summary.has_heartbeats());
    let mut gates: Vec<(String, MetricGate)> = Vec::new();
    for name in names {
        let gate = named.get(&name).copied().unwrap_or_default();
        let traffic = (has_heartbeats && name == SENT.name).then(|| TRAFFIC.name.to_owned());
        for name in [name].into_iter().chain(traffic) {
            if gates.iter().all(|(earlier, _)| *earlier != name) {
                let gate = named.get(&name).copied().unwrap_or(gate);
                gates.push((name, gate));
            }
        }
    }
    gates
}

impl CompareSettings {
    /// Refuses what cannot be tested in this campaign. Paths start below `compare`.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        if self.alpha.0 <= 0.0 || self.alpha.0 >= 1.0 {
            return Err(Problem::at("alpha", "must be above 0 and below 1").hint("0.05 is usual"));
        }
        self.metrics.iter().try_for_each(|(metric, gate)| {
            manifest
                .quantity(metric)
                .and_then(|quantity| gate.check(&quantity.metric))
                .within(metric)
                .within("metrics")
        })
    }
}
