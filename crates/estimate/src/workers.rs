//! The workers, and what they may spend.

use std::{
    num::NonZeroUsize,
    ops::AddAssign,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
};

use faultgap_campaign::{Exit, Failure, await_answer, thread_pool};
use faultgap_kernel::TrialResult;
use faultgap_metrics::{EVENTS, MOVES};
use faultgap_topology::Graph;
use rayon::prelude::*;

/// How an estimate or a search for a threshold may work.
pub struct Effort<'a> {
    /// The most trials for one answer, continuations included. By default, a few minutes' worth.
    pub most: Option<u64>,
    /// Worker threads. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Is told how many trials are done and how many are expected, and says whether to go on.
    pub watch: &'a mut dyn FnMut(u64, u64) -> bool,
}

/// Runs batches on the threads of the pool that it is used in.
#[derive(Default)]
pub struct Workers {
    done: AtomicU64,
    expected: AtomicU64,
    is_stopped: AtomicBool,
}

impl Effort<'_> {
    /// Does `work` on a pool of workers, while this thread reports on it.
    pub(crate) fn spend<T: Send>(
        self,
        work: impl FnOnce(&Workers) -> Result<T, Failure> + Send,
    ) -> Result<T, Failure> {
        let (threads, workers) = (thread_pool(faultgap_campaign::workers(self.jobs))?, &Workers::default());
        let (sender, answer) = crossbeam_channel::bounded(1);
        thread::scope(|scope| {
            let worker = scope.spawn(move || drop(sender.send(threads.install(|| work(workers)))));
            let answer = await_answer(&answer, || {
                let done = workers.done.load(Relaxed);
                workers
                    .is_stopped
                    .fetch_or(!(self.watch)(done, workers.expected.load(Relaxed).max(done)), Relaxed);
                Ok(())
            });
            // Joining keeps a panic, which is a failure by now, from spreading to this thread.
            drop(worker.join());
            answer?
        })
    }
}

impl Workers {
    /// Does `count` jobs side by side. Their results are in order, and so is the choice among their failures.
    pub fn each<T: Send>(
        &self,
        count: u64,
        job: impl Fn(u64) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let first_failed = AtomicU64::new(u64::MAX);
        let unless_stopped = |index: usize| match self.is_stopped.load(Relaxed) {
            false if index as u64 <= first_failed.load(Relaxed) => {
                job(index as u64).inspect_err(|_| _ = first_failed.fetch_min(index as u64, Relaxed))
            }
            _ => Err(Failure::new(Exit::Interrupted, "interrupted, with nothing to show")),
        };
        (0..count as usize).into_par_iter().map(unless_stopped).collect::<Vec<_>>().into_iter().collect()
    }

    /// The same, for jobs that are one trial each.
    pub fn trials<T: Send>(
        &self,
        count: u64,
        trial: impl Fn(u64) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        self.expected.fetch_max(self.done.load(Relaxed) + count, Relaxed);
        self.each(count, |index| trial(index).inspect(|_| _ = self.done.fetch_add(1, Relaxed)))
    }

    /// About so many more trials are to come.
    pub fn expect(&self, trials: u64) {
        self.expected.store(self.done.load(Relaxed).saturating_add(trials), Relaxed);
    }
}

/// Trials, and their events or moves. A budget counts these and never time, so it ends alike on every machine.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub trials: u64,
    pub work: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        (self.trials, self.work) = (self.trials + other.trials, self.work + other.work);
    }
}

impl Cost {
    pub fn of(graph: &Graph, result: &TrialResult) -> Self {
        let steps = result.record.get(&EVENTS).or(result.record.get(&MOVES)).unwrap_or(0.0);
        Self { trials: 1, work: steps as u64 + u64::from(graph.node_count() + graph.edge_count()) }
    }

    /// What is left of this budget after `spent`.
    pub fn less(self, spent: Self) -> Self {
        Self { trials: self.trials.saturating_sub(spent.trials), work: self.work.saturating_sub(spent.work) }
    }

    /// How many more trials it pays for, if they are like those of `sample`.
    pub fn pays_for(self, sample: Self) -> u64 {
        self.trials.min(self.work / (sample.work / sample.trials.max(1)).max(1))
    }
}

#[derive(Clone, Copy)]
pub struct TrialBudget {
    pub whole: Cost,
    /// The part that may be spent before it is known that the precision can be reached.
    pub speculative: Cost,
}

impl TrialBudget {
    pub fn new(most: Option<u64>) -> Self {
        match most.map(|trials| Cost { trials, work: u64::MAX }) {
            Some(given) => Self { whole: given, speculative: given },
            None => Self {
                whole: Cost { trials: 20_000_000, work: 10_000_000_000 },
                speculative: Cost { trials: 1_000_000, work: 500_000_000 },
            },
        }
    }
}
