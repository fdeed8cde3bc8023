//! Runs jobs on worker threads and hands their results back in order.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::Progress;
use crate::Failure;

/// How far the workers may run ahead of a slow job, each.
const JOBS_PER_WORKER: usize = 32;
const INTERRUPT_POLL: Duration = Duration::from_millis(100);

/// Dropping it abandons the jobs under way: one trial can take too long to wait for.
pub struct Pool<Job, Done> {
    jobs: Sender<(Job, Sender<Done>)>,
    waiting: Receiver<(Job, Sender<Done>)>,
    replies: VecDeque<Receiver<Done>>,
}

impl<Job: Send + 'static, Done: Send + 'static> Pool<Job, Done> {
    pub fn new(workers: usize, work: impl Fn(Job) -> Done + Send + Sync + 'static) -> Result<Self, Failure> {
        let (jobs, waiting) = bounded::<(Job, Sender<Done>)>(workers * JOBS_PER_WORKER);
        let work = Arc::new(work);
        for _ in 0..workers {
            let (waiting, work) = (waiting.clone(), work.clone());
            // A reply that nobody awaits any more is simply dropped.
            thread::Builder::new()
                .spawn(move || waiting.iter().for_each(|(job, reply)| drop(reply.send(work(job)))))
                .map_err(|error| {
                    Failure::could_not_finish(format!("cannot start {workers} workers: {error}"))
                        .hint("lower --jobs")
                })?;
        }
        Ok(Self { jobs, waiting, replies: VecDeque::new() })
    }

    /// Tops the queue up from `more`, then waits for the oldest job, if there is one. An interruption names `progress`.
    pub fn next(
        &mut self,
        mut more: impl FnMut() -> Option<Job>,
        interrupted: &AtomicBool,
        progress: Progress,
    ) -> Result<Option<Done>, Failure> {
        while Some(self.replies.len()) < self.jobs.capacity()
            && let Some(job) = more()
        {
            let (reply, receiver) = bounded(1);
            self.jobs.send((job, reply)).expect("the pool holds a receiver");
            self.replies.push_back(receiver);
        }
        let Some(oldest) = self.replies.pop_front() else { return Ok(None) };
        while !interrupted.load(Ordering::Relaxed) {
            match oldest.recv_timeout(INTERRUPT_POLL) {
                Ok(done) => return Ok(Some(done)),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Failure::could_not_finish("a protocol or fault model panicked"));
                }
            }
        }
        Err(progress.interrupted())
    }
}

impl<Job, Done> Drop for Pool<Job, Done> {
    fn drop(&mut self) {
        self.waiting.try_iter().for_each(drop);
    }
}
