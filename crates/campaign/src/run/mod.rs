//! Runs a plan's trials into a result folder.

mod live;
mod pictures;
mod pool;

use std::{
    collections::BTreeMap,
    num::NonZeroUsize,
    path::Path,
    sync::{Arc, atomic::AtomicBool},
    time::{Duration, Instant},
};

use faultgap_kernel::{Outcome, trace::Trace, whereabouts};
use faultgap_results::{Batch, Encoder, Manifest, Mode, NetworkPicture, Row, Shard, Writer};
pub use live::{LivePlan, LiveRun};
pub use pictures::network_picture;
use pool::Pool;
pub use pool::{Progress, await_answer, thread_pool, workers};

use crate::{Failure, Plan};

/// Short trials go to workers in batches of about this long. Batching never shows in the results.
const BATCH_TIME: Duration = Duration::from_millis(10);
const LARGEST_BATCH: usize = 1024;

/// How to run a plan. None of it changes a row.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// Worker threads. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Only this part of the trials.
    pub shard: Option<Shard>,
    /// What to do with a folder that is not empty.
    pub mode: Mode,
    /// Set this, from any thread, to stop the run.
    pub interrupt: Arc<AtomicBool>,
}

/// How many trials each cell gets, and the rows that were made in finding that out.
#[derive(Default)]
pub struct TrialCounts {
    pub counts: Vec<u64>,
    pub rows: BTreeMap<u64, Row>,
}

struct FinishedBatch {
    cell: usize,
    batch: Batch,
    elapsed: Duration,
    pictures: Vec<(u64, NetworkPicture)>,
    /// The trial that failed, which ends the batch, and why.
    failure: Option<(u64, String)>,
}

impl Plan {
    /// Runs every trial that `out` does not have yet. The result takes the place of any earlier one when the writer is finished.
    pub fn run(
        self: &Arc<Self>,
        out: &Path,
        options: &RunOptions,
        report: impl FnMut(Progress),
    ) -> Result<Writer, Failure> {
        self.run_sized(out, options, TrialCounts::default(), report)
    }

    /// The same, for a campaign whose cells each have their own number of trials.
    pub fn run_sized(
        self: &Arc<Self>,
        out: &Path,
        options: &RunOptions,
        TrialCounts { counts, rows }: TrialCounts,
        mut report: impl FnMut(Progress),
    ) -> Result<Writer, Failure> {
        let manifest = Manifest { shard: options.shard, counts, ..self.manifest.clone() };
        let total = manifest.trial_count();
        let simulate = |trial| self.run_trial(trial, Trace::default()).0;
        let mut writer = Writer::create_checked(out, manifest, &self.inputs, options.mode, &simulate)?;
        let mut ids = writer.missing().peekable();
        let jobs = workers(options.jobs).min((total - writer.done()) as usize).max(1);
        tracing::info!(jobs, total, done = writer.done(), "running into {}", out.display());

        let (plan, encoder, pictured) = (self.clone(), writer.encoder(), pictures::pictured_trials(self));
        let to_picture = pictured.clone();
        let mut pool =
            Pool::new(jobs, move |trials: Vec<u64>| plan.run_batch(&trials, &encoder, &to_picture, &rows))?;
        let mut pictures = BTreeMap::new();
        // A cell's trials cost about the same, and the next cell's may not.
        let mut batch_size = (usize::MAX, 1);
        loop {
            let progress = Progress { done: writer.done(), total };
            report(progress);
            let next_batch = || {
                let cell = self.manifest.cell_of(*ids.peek()?);
                let same_cell = std::iter::from_fn(|| ids.next_if(|&id| self.manifest.cell_of(id) == cell));
                Some(same_cell.take(if batch_size.0 == cell { batch_size.1 } else { 1 }).collect())
            };
            let Some(finished) = pool.next(next_batch, &options.interrupt, progress)? else { break };
            writer.append(&finished.batch)?;
            tracing::debug!(cell = finished.cell, trials = finished.batch.len(), elapsed = ?finished.elapsed, "wrote a batch");
            if let Some((trial, reason)) = finished.failure {
                let kept = format!(
                    "the trials before it, {} in all, are kept in {}. `faultgap replay` and `faultgap shrink` take that folder, with --trial {trial}",
                    writer.done(),
                    writer.stage().display()
                );
                let message = format!("trial {trial} failed: {reason}");
                writer.fail(&message);
                return Err(Failure::could_not_finish(message).hint(kept));
            }
            let fitting = BATCH_TIME.div_duration_f64(finished.elapsed) * finished.batch.len() as f64;
            batch_size =
                (finished.cell, (fitting as usize).clamp(1, LARGEST_BATCH.min(8 * finished.batch.len())));
            pictures.extend(finished.pictures);
        }
        let picture = |trial| pictures.remove(&trial).unwrap_or_else(|| pictures::picture_again(self, trial));
        writer.store_pictures(&pictured.into_iter().map(picture).collect::<Vec<_>>())?;
        Ok(writer)
    }

    fn run_batch(
        &self,
        trials: &[u64],
        encoder: &Encoder,
        pictured: &[u64],
        known: &BTreeMap<u64, Row>,
    ) -> FinishedBatch {
        let started = Instant::now();
        let (mut batch, mut pictures, mut failure) = (Batch::default(), Vec::new(), None);
        for &trial in trials {
            if let Some(row) = known.get(&trial) {
                encoder.push(&mut batch, row);
                continue;
            }
            let (row, result, graph) = self.run_trial(trial, Trace::default());
            if let Outcome::Error(reason) = result.outcome {
                let again = whereabouts::in_detail(|| self.run_trial(trial, Trace::default()).1);
                failure = match again
                    .filter(|again| again.error_site == result.error_site)
                    .map(|again| again.outcome)
                {
                    Some(Outcome::Error(detailed)) => Some((trial, detailed)),
                    _ => Some((trial, reason)),
                };
                break;
            }
            encoder.push(&mut batch, &row);
            if pictured.contains(&trial) {
                pictures.push((trial, pictures::picture(self, trial, &graph, &result)));
            }
        }
        FinishedBatch {
            cell: self.manifest.cell_of(trials[0]),
            batch,
            elapsed: started.elapsed(),
            pictures,
            failure,
        }
    }
}
