//! The fast coordination protocols, each against a model that shares no code with it.

mod chains;
mod elections;
mod groups;
mod refusals;
mod resources;

use faultgap_kernel::{Time, trace::TraceEvent};
use faultgap_settings::Value;
use faultgap_tests::{Trials, run};

/// The trials of a scenario of one cell.
#[track_caller]
fn cell(trials: u32, yaml: &str) -> Trials {
    run(&format!("trials: {trials}\n{yaml}")).remove(0)
}

/// A column of the only trial.
fn only(trials: &Trials, metric: &str) -> u64 {
    let value = trials.column(metric)[0];
    assert!(!value.is_nan(), "{metric} is empty\n{}", trials.manifest.scenario);
    (if metric.ends_with("_ms") { value * 1e6 } else { value }).round() as u64
}

/// The states that nodes took in the first trial.
fn states(yaml: &str) -> Vec<(Time, usize, Value)> {
    let state = |(time, trace_event)| match trace_event {
        TraceEvent::State { node, variables } => Some((time, node as usize, variables)),
        _ => None,
    };
    crate::faults::trace(yaml).into_iter().filter_map(state).collect()
}
