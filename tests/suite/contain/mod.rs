//! `contain: true`.

mod changes;
mod links;
mod own;
mod proofs;
mod settings;

use faultgap_kernel::trace::{Trace, TraceEvent};
use faultgap_tests::plan;

const ONE_FAULT: &str = "contain: true\nstart: legitimate\nfaults: [corrupt]\n";

/// The trace of each trial.
fn traces(yaml: &str) -> impl Iterator<Item = Vec<TraceEvent>> {
    let plan = plan(yaml);
    (0..plan.manifest.trials).map(move |trial| {
        let trace = Trace::keeping(usize::MAX);
        plan.run_trial(trial, trace.clone());
        trace.take().into_iter().map(|(_, trace_event)| trace_event).collect()
    })
}
