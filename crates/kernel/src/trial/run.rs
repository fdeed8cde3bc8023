//! Takes one system through its faults to its stop.

use super::{Course, Settling, Stop, Trial, agenda::Agenda};
use crate::{
    Halt, Outcome, Stage, Status, System, Time, Timeline,
    fault::{Ledger, World},
    trace::TraceEvent,
    whereabouts,
};

/// A fault that strikes whenever the network is settled, and does not unsettle it, would never let time pass.
const MOST_STRIKES_AT_ONCE: u32 = 1000;

pub struct Run<'a> {
    pub(super) trial: &'a Trial,
    pub(super) stage: &'a Stage,
    pub(super) system: Box<dyn System>,
    pub(super) ledger: Ledger,
    pub(super) agenda: Agenda<'a>,
    pub(super) course: Course<'a>,
    actions: u64,
}

impl<'a> Run<'a> {
    pub fn new(
        trial: &'a Trial,
        stage: &'a Stage,
        system: Box<dyn System>,
        ledger: Ledger,
        course: Course<'a>,
    ) -> Self {
        let agenda = Agenda::new(&trial.faults, stage.key, trial.horizon);
        Self { trial, stage, system, ledger, agenda, course, actions: 0 }
    }

    pub(super) fn advance(&mut self) -> Outcome {
        let mut horizon = self.trial.horizon;
        while self.next_action() == Some(0) && self.breakdown().is_none() && self.act(0, false) {}
        self.ledger.adopt_lasting_conditions();
        self.system.start();
        loop {
            if let Some(outcome) = self.breakdown() {
                return outcome;
            }
            let (now, stalls_at) = (self.system.now(), self.stalls_at());
            let status = match self.system.status() {
                Status::Settled if stalls_at.is_some_and(|time| time <= now) => Status::Busy,
                status => status,
            };
            self.note_status(now, status);
            let (trusted_from, is_over) = (self.trusted_from(), self.system.subject().is_over());
            let settled = status == Status::Settled && now >= trusted_from;
            let lingers_until = settled.then(|| self.lingers_until(now)).flatten();
            if settled && lingers_until.is_none() {
                self.close_finished_episodes();
            }
            if !is_over && self.act(now, settled) {
                continue;
            }
            let next_action = self.next_action().filter(|_| !is_over);
            let faults_over = is_over || (next_action.is_none() && self.agenda.is_empty());
            let can_relapse = self.trial.settling.can_relapse || self.ledger.garbling > 0;
            let window_end = if can_relapse { self.trial.window_end } else { 0 };
            let end = match (self.trial.stop, self.ledger.gaps.right_since().filter(|_| faults_over)) {
                (Stop::Horizon, _) => None,
                (Stop::Settled, Some(_)) => Some((Outcome::Settled, trusted_from)),
                (Stop::Held { span }, Some(since)) => {
                    Some((Outcome::Held, trusted_from.max(since.max(self.ledger.last_action) + span.0)))
                }
                _ if status == Status::Stuck && next_action.is_none() => Some((Outcome::Stuck, trusted_from)),
                _ => None,
            };
            let end_time = match end {
                Some((outcome, time)) if time.max(window_end) <= now => return outcome,
                _ if now >= horizon => return Outcome::Horizon,
                Some((_, time)) if time <= now => {
                    // Only the window keeps it going. If it relapses, it gets as long again to settle once more.
                    horizon = horizon.min(window_end.saturating_mul(2));
                    Some(window_end)
                }
                end => end.map(|(_, time)| time),
            };
            let look_again =
                stalls_at.map(|time| if time > now { time } else { now + self.trial.settling.hold });
            let trusted_later = Some(trusted_from).filter(|&time| time > now);
            let pauses = [next_action, end_time, look_again, trusted_later, lingers_until];
            match self.run_until(pauses.into_iter().flatten().fold(horizon, Time::min)) {
                Halt::Reached | Halt::Changed => {}
                Halt::Called(calls) => {
                    calls.into_iter().for_each(|(thread, call)| self.perform(thread, call))
                }
                Halt::Limit => return Outcome::Limit,
            }
        }
    }

    fn breakdown(&mut self) -> Option<Outcome> {
        let failure = self.ledger.failure.clone().or_else(|| self.system.subject().failure());
        let violation = self.system.subject().violation().map(Outcome::Violated);
        let limit = (self.actions > self.trial.fault_actions).then_some(Outcome::Limit);
        failure.map(Outcome::Error).or(violation).or(limit)
    }

    fn note_status(&mut self, now: Time, status: Status) {
        let subject = self.system.subject();
        // A condition becomes a fault when it misleads a node, and only the protocol sees that.
        if subject.timeline().as_deref().is_some_and(Timeline::has_seen_fault) {
            self.ledger.gaps.note_fault();
        }
        self.ledger.gaps.note(now, status == Status::Settled);
        self.stage.trace.note(now, || TraceEvent::Settled(status == Status::Settled));
        if status == Status::Settled {
            subject.note_settled();
        }
        if status == Status::Settled && !self.trial.settling.must_move {
            self.ledger.gaps.note_converged();
            subject.timeline().into_iter().for_each(Timeline::note_converged);
        }
    }

    /// A token that waits behind a block is legitimate, and yet the protocol has stopped. This is when it counts as
    /// having done so, unless a node moves first.
    fn stalls_at(&mut self) -> Option<Time> {
        let Settling { must_move, has_dead_link, hold, .. } = self.trial.settling;
        let may_stall = must_move && (has_dead_link || self.ledger.blocks > 0);
        Some(may_stall.then(|| self.system.subject().timeline())??.last_move() + hold.div_ceil(2))
    }

    /// Calm means nothing while a block has yet to show.
    pub(super) fn trusted_from(&self) -> Time {
        if self.ledger.blocks == 0 { 0 } else { self.ledger.last_block + self.trial.settling.detection }
    }

    /// When the episodes that are over will close if the network stays calm, unless that is now.
    fn lingers_until(&mut self, now: Time) -> Option<Time> {
        let Self { trial, ledger, agenda, .. } = self;
        let calm_since = ledger.gaps.right_since().filter(|_| !ledger.ready_to_close.is_empty())?;
        let until = calm_since.max(ledger.last_action).saturating_add(trial.settling.lingering);
        let mut is_next_due =
            || ledger.next_step() == Some(now) || agenda.due(now, true, &ledger.steps_of).is_some();
        (until > now && !is_next_due()).then_some(until)
    }

    fn next_action(&self) -> Option<Time> {
        self.agenda.next_time().into_iter().chain(self.ledger.next_step()).min()
    }

    /// Does one thing that is due, if there is one: faults end before others begin, and begin in the order listed.
    fn act(&mut self, now: Time, settled: bool) -> bool {
        if now >= self.trial.horizon {
            return false;
        } else if let Some((thread, step)) = self.ledger.take_step(now) {
            self.perform(thread, step);
        } else if let Some(index) = self.agenda.due(now, settled, &self.ledger.steps_of) {
            let (fault, (strike, at_once)) = (&self.trial.faults[index], self.agenda.take(index, now));
            if at_once > MOST_STRIKES_AT_ONCE && fault.schedule.count.is_none() {
                self.actions = self.trial.fault_actions;
            }
            self.ledger.strikes.push(strike);
            let thread = self.ledger.new_thread(self.ledger.strikes.len() - 1);
            self.perform(thread, |world| fault.model.strike(world));
        } else {
            return false;
        }
        self.actions += 1;
        true
    }

    fn perform(&mut self, thread: usize, action: impl FnOnce(&mut World)) {
        whereabouts::set(None, self.system.now());
        let world =
            &mut World { system: &mut *self.system, stage: self.stage, ledger: &mut self.ledger, thread };
        action(world);
        world.ledger.check_if_over(world.thread);
    }
}
