//! Worker threads, and a queue of jobs for them whose results come back in order.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, bounded};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Exit, Failure};

/// How far the workers may run ahead of a slow job, each.
const JOBS_PER_WORKER: usize = 32;
const INTERRUPT_POLL: Duration = Duration::from_millis(100);

/// In trials.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

impl Progress {
    pub(super) fn interrupted(self) -> Failure {
        Failure::new(Exit::Interrupted, format!("interrupted after {} of {} trials", self.done, self.total))
            .hint("run the same command to go on")
    }
}

/// As many as are asked for, or else one for each core.
pub fn workers(jobs: Option<NonZeroUsize>) -> usize {
    jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
}

/// A job that is spawned on these threads and panics ends only itself, so whoever awaits it must notice.
pub fn thread_pool(workers: usize) -> Result<ThreadPool, Failure> {
    ThreadPoolBuilder::new().num_threads(workers).panic_handler(drop).build().map_err(|error| {
        Failure::could_not_finish(format!("cannot start {workers} workers: {error}")).hint("lower --jobs")
    })
}

/// Waits for a job's answer. `go_on` is asked now and then, and may end the wait with a failure.
pub fn await_answer<T>(
    answer: &Receiver<T>,
    mut go_on: impl FnMut() -> Result<(), Failure>,
) -> Result<T, Failure> {
    loop {
        match answer.recv_timeout(INTERRUPT_POLL) {
            Ok(answer) => return Ok(answer),
            Err(RecvTimeoutError::Timeout) => go_on()?,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::could_not_finish("a protocol or fault model panicked"));
            }
        }
    }
}

/// Dropping it abandons the jobs under way, since one trial can take too long to wait for, and skips the others.
pub struct Pool<Job, Done> {
    threads: ThreadPool,
    work: Arc<dyn Fn(Job) -> Done + Send + Sync>,
    /// Jobs hold it weakly, to see whether the pool is still there.
    alive: Arc<()>,
    answers: VecDeque<Receiver<Done>>,
}

impl<Job: Send + 'static, Done: Send + 'static> Pool<Job, Done> {
    pub fn new(workers: usize, work: impl Fn(Job) -> Done + Send + Sync + 'static) -> Result<Self, Failure> {
        Ok(Self {
            threads: thread_pool(workers)?,
            work: Arc::new(work),
            alive: Arc::new(()),
            answers: VecDeque::new(),
        })
    }

    /// Tops the queue up from `more`, then waits for the oldest job, if there is one. An interruption names `progress`.
    pub fn next(
        &mut self,
        more: impl FnMut() -> Option<Job>,
        interrupted: &AtomicBool,
        progress: Progress,
    ) -> Result<Option<Done>, Failure> {
        let room = self.threads.current_num_threads() * JOBS_PER_WORKER - self.answers.len();
        for job in std::iter::from_fn(more).take(room) {
            let ((sender, answer), work, alive) =
                (bounded(1), self.work.clone(), Arc::downgrade(&self.alive));
            self.threads.spawn(move || {
                if alive.strong_count() > 0 {
                    let _ = sender.send(work(job));
                }
            });
            self.answers.push_back(answer);
        }
        let go_on = || if interrupted.load(Ordering::Relaxed) { Err(progress.interrupted()) } else { Ok(()) };
        self.answers.pop_front().map(|oldest| go_on().and_then(|()| await_answer(&oldest, go_on))).transpose()
    }
}
