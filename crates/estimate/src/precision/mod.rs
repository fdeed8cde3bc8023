//! A campaign whose cells each run until they reach a precision.
//!
//! A [pilot](pilot) settles how many trials each cell gets. From there on it is a campaign like any other, so it can
//! be resumed and cut into shards: each shard runs the same pilot, and comes to the same numbers. In the few cells
//! whose interval still turns out too wide, the whole result is topped up.

mod pilot;

use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
};

use faultgap_campaign::{Failure, Plan, Progress, RunOptions, TrialCounts};
use faultgap_kernel::trace::Trace;
use faultgap_results::{
    Error, EvidenceGap, Folder, Manifest, Mode, Outcome, Precision, Summary, earlier_counts,
};
use pilot::{Next, Pilot};

use crate::{Effort, workers::Workers};

/// The pilot's rows beyond these are simulated again, so that its memory is bounded.
const MOST_KEPT_ROWS: usize = 100_000;
const LARGEST_BATCH: u64 = 1 << 14;

/// Runs a campaign into `out`, whether it gives a number of trials or a precision. `render` finishes the result.
pub fn run(
    plan: &Arc<Plan>,
    out: &Path,
    options: &RunOptions,
    mut report: impl FnMut(Progress),
    render: impl Fn(&Folder) -> Result<Summary, Error>,
) -> Result<Summary, Failure> {
    let manifest = Manifest { shard: options.shard, ..plan.manifest.clone() };
    let trials = match &manifest.precision {
        None => TrialCounts::default(),
        Some(precision) => match earlier_counts(out, &manifest, &plan.inputs, options.mode.resume) {
            Some(counts) => TrialCounts { counts, ..TrialCounts::default() },
            None => {
                report(Progress { done: 0, total: pilot::FIRST });
                let watch = &mut |done, total| {
                    report(Progress { done, total });
                    !options.interrupt.load(Ordering::Relaxed)
                };
                Effort { most: None, jobs: options.jobs, watch }
                    .spend(|workers| count_trials(plan, precision, workers))?
            }
        },
    };
    let summary = plan.run_sized(out, options, trials, &mut report)?.finish(&render)?;
    top_up(plan, out, summary, options, report, render)
}

/// Adds trials to the whole result in `out`, until each cell has reached its precision or can have no more.
pub fn top_up(
    plan: &Arc<Plan>,
    out: &Path,
    mut summary: Summary,
    options: &RunOptions,
    mut report: impl FnMut(Progress),
    render: impl Fn(&Folder) -> Result<Summary, Error>,
) -> Result<Summary, Failure> {
    let options = RunOptions { mode: Mode { resume: true, force: false }, ..options.clone() };
    while let Some(counts) = more_counts(&plan.manifest, &summary) {
        let trials = TrialCounts { counts, ..TrialCounts::default() };
        summary = plan.run_sized(out, &options, trials, &mut report)?.finish(&render)?;
    }
    Ok(summary)
}

/// How many trials each cell of a whole result is to have. Nothing if none needs more and may have them.
pub fn more_counts(manifest: &Manifest, summary: &Summary) -> Option<Vec<u64>> {
    let precision = manifest.precision.as_ref()?;
    let mut counts: Vec<u64> = summary.cells.iter().map(|cell| cell.trials).collect();
    let before = counts.clone();
    for verdict in
        summary.expectations.iter().filter(|verdict| verdict.expectation == manifest.expectations.len())
    {
        if verdict.cause == Some(EvidenceGap::TooFewTrials) {
            counts[verdict.cell] =
                pilot::topped_up(counts[verdict.cell], precision, verdict.interval).min(manifest.trials);
        }
    }
    (counts != before).then_some(counts)
}

/// Runs the pilot of each cell.
fn count_trials(plan: &Plan, precision: &Precision, workers: &Workers) -> Result<TrialCounts, Failure> {
    let (manifest, mut trials) = (&plan.manifest, TrialCounts::default());
    for cell in 0..plan.cells.len() as u64 {
        let (mut pilot, mut has_failed) = (Pilot::new(manifest, precision), false);
        let count = loop {
            let wanted = match pilot.next() {
                Next::Enough(count) => break count,
                // The run itself comes to the trial that failed, and reports it.
                Next::Pilot(_) if has_failed => break pilot.trials,
                Next::Pilot(wanted) => wanted,
            };
            while pilot.trials < wanted {
                let (first, batch) =
                    (cell * manifest.trials + pilot.trials, (wanted - pilot.trials).min(LARGEST_BATCH));
                for row in
                    workers.trials(batch, |index| Ok(plan.run_trial(first + index, Trace::default()).0))?
                {
                    pilot.add(&row);
                    has_failed |= row.outcome == Outcome::Error;
                    if !has_failed && trials.rows.len() < MOST_KEPT_ROWS {
                        trials.rows.insert(row.trial, row);
                    }
                }
            }
        };
        trials.counts.push(count);
    }
    Ok(trials)
}
