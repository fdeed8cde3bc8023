//! Which fault strikes next.

use std::collections::BTreeSet;

use crate::{
    Key, Time,
    fault::{At, Every, Fault, Reach, Strike},
};

/// Where one fault is in its schedule.
struct Progress {
    key: Key,
    struck: u64,
    /// It has no more strikes to come.
    done: bool,
    /// When it last struck, and how many times it did in that instant.
    burst: (Time, u32),
}

pub struct Agenda<'a> {
    faults: &'a [Fault],
    horizon: Time,
    progress: Vec<Progress>,
    /// Next strikes that have a time, each with its fault.
    timed: BTreeSet<(Time, usize)>,
    /// The faults that strike again once their last strike is over and the network has settled.
    repeating: BTreeSet<usize>,
    /// The faults before this one are over.
    first_unfinished: usize,
    /// How many faults are not done.
    left: usize,
}

impl<'a> Agenda<'a> {
    /// `key` is the trial's.
    pub fn new(faults: &'a [Fault], key: Key, horizon: Time) -> Self {
        let own = |fault: &Fault| Progress { key: fault.key(key), struck: 0, done: false, burst: (0, 0) };
        let progress = faults.iter().map(own).collect();
        let first_strike = |(index, fault): (usize, &Fault)| match &fault.schedule.at {
            At::Time(time) => Some((time.0, index)),
            At::Drawn(delay) => Some((delay.sample(&mut fault.key(key).named("at").stream()), index)),
            At::Settled => None,
        };
        let timed = faults.iter().enumerate().filter_map(first_strike).collect();
        Self {
            faults,
            horizon,
            progress,
            timed,
            repeating: BTreeSet::new(),
            first_unfinished: 0,
            left: faults.len(),
        }
    }

    /// Gives the strikes that are yet to come other draws.
    pub fn rekey(&mut self, key: Key) {
        self.progress.iter_mut().for_each(|own| own.key = own.key.with(key));
    }

    pub fn is_empty(&self) -> bool {
        self.left == 0
    }

    pub fn next_time(&self) -> Option<Time> {
        self.timed.first().map(|&(time, _)| time)
    }

    /// The first fault in the list that is due. `steps_of` says how many later steps each has yet to take.
    pub fn due(&mut self, now: Time, settled: bool, steps_of: &[usize]) -> Option<usize> {
        let timed = self.timed.first().filter(|&&(time, _)| time <= now).map(|&(_, fault)| fault);
        if !settled {
            return timed;
        }
        let is_over =
            |fault: usize| self.progress.get(fault).is_some_and(|own| own.done && steps_of[fault] == 0);
        let next = (self.first_unfinished..).find(|&fault| !is_over(fault))?;
        self.first_unfinished = next;
        let waits = self.faults.get(next).is_some_and(|fault| fault.schedule.at == At::Settled);
        let first_time = (waits && self.progress[next].struck == 0).then_some(next);
        let again = self.repeating.iter().copied().find(|&fault| steps_of[fault] == 0);
        [timed, first_time, again].into_iter().flatten().min()
    }

    /// Moves on a fault that is due. Gives its strike, and how many it has had in this instant.
    pub fn take(&mut self, fault: usize, now: Time) -> (Strike, u32) {
        let (schedule, own) = (&self.faults[fault].schedule, &mut self.progress[fault]);
        let (number, key) = (own.struck, own.key.at(own.struck));
        own.struck += 1;
        own.burst = (now, if own.burst.0 == now { own.burst.1 + 1 } else { 1 });
        if self.timed.first().is_some_and(|&(_, first)| first == fault) {
            self.timed.pop_first();
        }
        match &schedule.every {
            _ if schedule.count == Some(own.struck) => own.done = true,
            Every::Settled => _ = self.repeating.insert(fault),
            Every::Gap(gap) => {
                let time = now + gap.sample(&mut key.named("gap").stream());
                // Past the horizon, only a strike that was sure to come is missed.
                let is_sure = schedule.count.is_some() && gap.longest == Some(gap.mean);
                own.done = time >= self.horizon && !is_sure;
                self.timed.extend((!own.done).then_some((time, fault)));
            }
        }
        if own.done {
            self.repeating.remove(&fault);
            self.left -= 1;
        }
        (Strike { fault, number, key, draws: 0, reach: Reach::HitNothing, drawn: None }, own.burst.1)
    }

    /// Each fault with strikes that are yet to come, and how many. Of an endless schedule, only the first counts.
    pub fn outstanding(&self) -> impl Iterator<Item = (usize, u64)> {
        let unfinished = self.progress.iter().enumerate().filter(|(_, own)| !own.done);
        let owed = |fault: usize| self.faults[fault].schedule.count.unwrap_or(1);
        unfinished.map(move |(fault, own)| (fault, owed(fault).saturating_sub(own.struck)))
    }
}
