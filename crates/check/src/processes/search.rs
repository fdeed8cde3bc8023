//! The search, level by level. Rows are numbered as they are met, so each level is a range of numbers.

use std::{
    ops::Range,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;

use super::{
    cache::Cache,
    exploration::{Exploration, MOST_PLACES, Unexplored},
    names::Names,
    stepper::{StepError, Stepper, columns},
    witness::{Witness, witness},
};
use crate::{
    Limit,
    rows::{Batch, Id, MOST_ROWS, Rows},
};

/// A level of fewer rows is not worth a second thread.
const FEW_ROWS: usize = 2048;
/// A thread takes this many rows at a time, and numbers what they lead to once that is this many words.
const CHUNK: Id = 512;
const BATCH: usize = 256;

/// The same for any number of threads.
#[derive(Clone, Debug, Default)]
pub struct Explored {
    pub states: u64,
    pub transitions: u64,
    /// The most steps that it takes to reach one of the states.
    pub depth: u32,
    /// A shortest run that breaks an invariant. The counts then go no further than its last step but one.
    pub witness: Option<Witness>,
}

/// A search under way.
struct Search<'a> {
    task: &'a Exploration<'a>,
    names: Mutex<Names>,
    rows: Rows,
    done: AtomicU64,
    transitions: AtomicU64,
}

/// What ends the work in the middle of a level.
enum Cause {
    /// A step from this row breaks an invariant.
    Violation(Id),
    Error(StepError),
    Interrupted,
}

impl Exploration<'_> {
    pub fn run(&self) -> Result<Explored, Unexplored> {
        if self.graph.node_count() + self.graph.link_count() > MOST_PLACES {
            return Err(Unexplored::TooLarge);
        }
        // Threads race for what they find first, so one alone finds it again.
        let found = self.run_on(rayon::current_num_threads()).transpose();
        found.or_else(|| self.run_on(1).transpose()).expect("one thread has no race")
    }

    /// `None` if the answer may depend on the threads.
    fn run_on(&self, jobs: usize) -> Result<Option<Explored>, Unexplored> {
        let (names, rows) = (Mutex::new(Names::new(self.graph)), Rows::new(columns(self), 3 << 8));
        let mut search = Search { task: self, names, rows, done: 0.into(), transitions: 0.into() };
        let mut caches: Vec<Cache> = (0..jobs).map(|_| Cache::new(self.graph)).collect();
        if let Some(witness) = search.begin(&mut caches[0])? {
            return Ok(Some(Explored { states: 1, witness: Some(witness), ..Explored::default() }));
        }
        let (mut levels, mut explored, mut has_raced) = (Vec::<Range<Id>>::new(), Explored::default(), false);
        loop {
            let level = explored.states as Id..search.rows.len() as Id;
            (explored.states, explored.transitions) = (level.end.into(), search.transitions.load(Relaxed));
            // The first levels only start the nodes.
            let depth = (levels.len() as u32).checked_sub(self.graph.node_count());
            if search.is_past_limit() {
                return Err(Unexplored::RanOut(Limit::States, depth.unwrap_or(0)));
            } else if explored.transitions > self.limits.transitions {
                return Err(Unexplored::RanOut(Limit::Transitions, depth.unwrap_or(0)));
            } else if level.is_empty() {
                return Ok(Some(explored));
            }
            explored.depth = depth.unwrap_or(0);
            if depth.is_some() && depth == self.bounds.steps {
                return Ok(Some(explored));
            }
            let threads = if level.len() < FEW_ROWS { 1 } else { jobs };
            has_raced |= threads > 1;
            match search.expand(level.clone(), &mut caches[..threads]) {
                Ok(()) => levels.push(level),
                Err(Cause::Interrupted) => return Err(Unexplored::Interrupted),
                Err(_) if has_raced => return Ok(None),
                Err(Cause::Error(error)) => return Err(error.into()),
                Err(Cause::Violation(id)) => {
                    let found = witness(&mut search.stepper(&mut caches[0]), &levels, id)?;
                    return Ok(Some(Explored { witness: Some(found), ..explored }));
                }
            }
        }
    }
}

impl Search<'_> {
    fn stepper<'a>(&'a self, cache: &'a mut Cache) -> Stepper<'a> {
        Stepper::new(self.task, &self.names, &self.rows, cache)
    }

    fn is_past_limit(&self) -> bool {
        self.rows.len() as u64 > self.task.limits.states.min(MOST_ROWS)
    }

    /// Adds the row in which no node has started, and gives a witness if that breaks an invariant already.
    fn begin(&self, cache: &mut Cache) -> Result<Option<Witness>, StepError> {
        let (mut stepper, mut batch) = (self.stepper(cache), Batch::default());
        let first = stepper.first_row()?;
        batch.pack(&self.rows.packing, &first)?;
        self.rows.number(&mut batch, drop)?;
        let start = stepper.locals(&first);
        Ok(stepper.actors.broken(&start, None)?.map(|invariant| Witness {
            invariant,
            start,
            steps: Vec::new(),
        }))
    }

    /// Takes every step from a level, with a thread for each of the `caches`.
    fn expand(&mut self, level: Range<Id>, caches: &mut [Cache]) -> Result<(), Cause> {
        let chunks = level.clone().step_by(CHUNK as usize).map(|first| first..level.end.min(first + CHUNK));
        let left = Mutex::new(Vec::from_iter(chunks.rev()));
        let left = || left.lock().expect("no thread has panicked");
        while !left().is_empty() {
            let is_over = AtomicBool::new(false);
            let work = |cache: &mut Cache| {
                let (mut stepper, mut batch) = (self.stepper(cache), Batch::default());
                let mut chunks = std::iter::from_fn(|| (!is_over.load(Relaxed)).then(|| left().pop())?);
                chunks.find_map(|chunk| {
                    let cause = self.expand_chunk(chunk.clone(), &mut stepper, &mut batch).err()?;
                    is_over.store(true, Relaxed);
                    left().push(chunk);
                    Some(cause)
                })
            };
            for cause in caches.par_iter_mut().with_max_len(1).filter_map(work).collect::<Vec<_>>() {
                let Cause::Error(StepError::NoRoom(need)) = cause else { return Err(cause) };
                self.rows.make_room(need);
            }
        }
        Ok(())
    }

    fn expand_chunk(&self, chunk: Range<Id>, stepper: &mut Stepper, batch: &mut Batch) -> Result<(), Cause> {
        // Past the limit nothing more is kept, but the level is finished, so that what it breaks is found in any order.
        let keeps_rows = !self.is_past_limit();
        let (mut transitions, mut is_broken) = (0, false);
        for id in chunk.clone() {
            let stepped = stepper.steps(id, batch, &mut |taken| {
                transitions += 1;
                is_broken |= taken.broken.is_some();
            });
            stepped.map_err(Cause::Error)?;
            if is_broken {
                return Err(Cause::Violation(id));
            } else if !keeps_rows {
                batch.clear();
            } else if batch.words.len() >= BATCH || id + 1 == chunk.end {
                self.rows.number(batch, drop).map_err(|need| Cause::Error(need.into()))?;
            }
        }
        self.transitions.fetch_add(transitions, Relaxed);
        let done = self.done.fetch_add(chunk.len() as u64, Relaxed) + chunk.len() as u64;
        if (self.task.watch)(done, self.rows.len() as u64) { Ok(()) } else { Err(Cause::Interrupted) }
    }
}
