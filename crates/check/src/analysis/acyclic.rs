//! Fills in the records on several threads, for as long as no cycle or deadlock turns up.
//!
//! Each thread searches depth first from starts of its own, and takes over whatever records the others have made. A
//! record follows from those of the successors alone, so it is the same whoever makes it. What is left over is for
//! the search by [components](super::components), which meets the cycles in the same order as it would have anyway.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::{
    components::KEPT,
    records::{Branching, Record, Records},
    rounds::RoundCounter,
    values::Values,
};
use crate::{
    Resources, Unfinished, Watch,
    rows::{Id, NoRoom},
    space::{Cursor, ExpandError, Space, Steps, WORK_BETWEEN_REPORTS},
};

/// A thread takes this many starts at a time.
const STARTS: usize = 1 << 14;

/// Records are [touched](Records::touch) this far beyond the last row, which is more than are added between reports.
const AHEAD: usize = 1 << 15;

/// A path this long is likely to have no end, and threads would only follow it again after each stop.
const DEEPEST: usize = 1 << 14;

/// Why a thread has stopped early.
enum EarlyEnd {
    /// A cycle, a deadlock, a very long path, an error or a limit. The search by components will find it again.
    Obstacle,
    Interrupted,
    /// All threads must stop, so that room can be made. They then begin again, and pass over what is done.
    RowsNeed(NoRoom),
    RecordsNeed(Branching),
    AnotherHasStopped,
}

/// What the threads share between two stops.
struct Pass<'a> {
    records: &'a Records,
    watch: Watch<'a>,
    starts: usize,
    next_start: AtomicUsize,
    done: AtomicU64,
    work: AtomicU64,
    most_work: u64,
    most_states: u64,
    is_over: AtomicBool,
}

struct Walker<'a> {
    pass: &'a Pass<'a>,
    counter: RoundCounter,
    kept: Vec<(Id, Steps)>,
    /// The configurations on the way down, each with the next of its outcomes to look at.
    path: Vec<(Id, usize)>,
    branching: Branching,
    /// Of the records that it was the first to make, with all their rotations.
    done: u64,
    transitions: u64,
    /// As [`Space::spend`] counts it, for those records.
    work: u64,
    /// The same for all that it has expanded since its last report.
    unreported: u64,
}

/// Says whether every start now has its record.
pub fn fill(space: &mut Space, values: &mut Values, resources: Resources) -> Result<bool, Unfinished> {
    loop {
        values.records.grow(space.capacity());
        let shares = (0..space.len() + AHEAD).into_par_iter().step_by(AHEAD).with_min_len(16);
        shares.for_each(|first| values.records.touch(first..first + AHEAD));
        let pass = Pass {
            records: &values.records,
            watch: space.watch,
            starts: space.start_count(),
            next_start: AtomicUsize::new(0),
            done: AtomicU64::new(space.done),
            work: AtomicU64::new(0),
            most_work: space.allowance(),
            most_states: space.limits.states,
            is_over: AtomicBool::new(false),
        };
        let walked = space.with_cursors(resources, pass.starts.div_ceil(STARTS), |cursor| {
            let mut walker = Walker::new(&pass, values.counter.clone());
            let firsts = std::iter::repeat_with(|| pass.next_start.fetch_add(STARTS, Relaxed));
            let walked = firsts.take_while(|&first| first < pass.starts).try_for_each(|first| {
                (first..pass.starts.min(first + STARTS))
                    .try_for_each(|start| walker.walk(cursor, start as Id))
            });
            let stop = walked.and(walker.report(cursor)).err();
            pass.is_over.fetch_or(stop.is_some(), Relaxed);
            (stop, walker.branching, walker.transitions)
        });
        let Pass { done, work, .. } = pass;
        space.done = done.into_inner();
        space.spend(work.into_inner())?;
        let (is_filled, mut has_obstacle) = (walked.iter().all(|(stop, ..)| stop.is_none()), false);
        for (stop, branching, transitions) in walked {
            values.branching = values.branching.or(branching);
            space.transitions += transitions;
            match stop {
                Some(EarlyEnd::Obstacle) => has_obstacle = true,
                Some(EarlyEnd::Interrupted) => return Err(Unfinished::Interrupted),
                Some(EarlyEnd::RowsNeed(need)) => space.make_room(need),
                Some(EarlyEnd::RecordsNeed(branching)) => values.records.allow_for(branching),
                Some(EarlyEnd::AnotherHasStopped) | None => {}
            }
        }
        if is_filled || has_obstacle {
            return Ok(is_filled);
        }
    }
}

impl<'a> Walker<'a> {
    fn new(pass: &'a Pass, counter: RoundCounter) -> Self {
        let (kept, path, branching) =
            (vec![(Id::MAX, Steps::default()); KEPT], Vec::new(), Branching::default());
        Self { pass, counter, kept, path, branching, done: 0, transitions: 0, work: 0, unreported: 0 }
    }

    #[cold]
    fn report(&mut self, cursor: &Cursor) -> Result<(), EarlyEnd> {
        let [done, work, _] = [&mut self.done, &mut self.work, &mut self.unreported].map(std::mem::take);
        let (pass, known) = (self.pass, cursor.known());
        let (done, work) =
            (pass.done.fetch_add(done, Relaxed) + done, pass.work.fetch_add(work, Relaxed) + work);
        pass.records.touch(known as usize..known as usize + AHEAD);
        if !(pass.watch)(done, known) {
            Err(EarlyEnd::Interrupted)
        } else if work > pass.most_work || known > pass.most_states {
            Err(EarlyEnd::Obstacle)
        } else if pass.is_over.load(Relaxed) {
            Err(EarlyEnd::AnotherHasStopped)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn walk(&mut self, cursor: &mut Cursor, start: Id) -> Result<(), EarlyEnd> {
        let records = self.pass.records;
        if records.is_known(start) || !cursor.allows(start) {
            return Ok(());
        }
        self.path.push((start, 0));
        while let Some(&(id, next)) = self.path.last() {
            let depth = self.path.len();
            let (owner, steps) = &mut self.kept[depth % KEPT];
            if std::mem::replace(owner, id) != id {
                let goes_on = cursor.expand_unless_settled(id, steps).map_err(|error| match error {
                    ExpandError::NoRoom(need) => EarlyEnd::RowsNeed(need),
                    ExpandError::Unfinished(_) => EarlyEnd::Obstacle,
                })?;
                if !goes_on {
                    self.done += cursor.copies(id) * u64::from(records.set(id, Record::SETTLED));
                    self.path.pop();
                    continue;
                }
                steps.outcomes.iter().for_each(|outcome| records.prefetch(outcome.to));
                self.unreported += cursor.cost() * (steps.outcomes.len() as u64 + 1);
            }
            match steps.outcomes[next..].iter().position(|outcome| !records.is_known(outcome.to)) {
                None if steps.actions.is_empty() => return Err(EarlyEnd::Obstacle),
                None => {
                    let branching = Branching::of(steps);
                    if !records.allows(branching) {
                        return Err(EarlyEnd::RecordsNeed(branching));
                    } else if records.set(id, records.before(steps, &mut self.counter)) {
                        let (copies, outcomes) = (cursor.copies(id), steps.outcomes.len() as u64);
                        (self.done, self.transitions) =
                            (self.done + copies, self.transitions + copies * outcomes);
                        self.work += cursor.cost() * (outcomes + 1);
                        self.branching = self.branching.or(branching);
                    }
                    self.path.pop();
                }
                Some(skipped) => {
                    let deeper = steps.outcomes[next + skipped].to;
                    // Brent's way to find a cycle: a search that has met one goes round it for ever.
                    if depth == DEEPEST || deeper == self.path[(1 << depth.ilog2()) - 1].0 {
                        return Err(EarlyEnd::Obstacle);
                    }
                    self.path[depth - 1].1 = next + skipped + 1;
                    self.path.push((deeper, 0));
                }
            }
            if self.unreported > WORK_BETWEEN_REPORTS {
                self.report(cursor)?;
            }
        }
        Ok(())
    }
}
