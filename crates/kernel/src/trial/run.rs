//! Takes one system through its faults to its stop.

use super::{Stop, Trial};
use crate::{
    Ending, Episode, Halt, Key, Outcome, Record, Stage, Status, System, Time, TrialResult,
    fault::{At, Every, Fault, Ledger, Strike, World},
    record::distinct,
    trace::Happening,
};
use faultgap_metrics as metrics;

/// A fault that strikes whenever the network is settled, and does not unsettle it, would never let time pass.
const MOST_STRIKES_AT_ONCE: u32 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    At(Time),
    WhenSettled,
    Never,
}

/// Where one fault is in its schedule.
struct Turn {
    next: Next,
    key: Key,
    struck: u64,
    /// When it last struck, and how many times it did in that instant.
    run: (Time, u32),
    /// Actions that its strikes have yet to do.
    alarms: usize,
}

pub struct Run<'a> {
    trial: &'a Trial,
    stage: &'a Stage,
    system: Box<dyn System>,
    ledger: Ledger,
    turns: Vec<Turn>,
    /// The episodes from which the network has not yet recovered.
    open: Vec<usize>,
    settled_since: Option<Time>,
    actions: u64,
}

impl<'a> Run<'a> {
    /// `keys` has one for each fault.
    pub fn new(
        trial: &'a Trial,
        stage: &'a Stage,
        system: Box<dyn System>,
        ledger: Ledger,
        keys: Vec<Key>,
    ) -> Self {
        let turn = |(fault, key): (&Fault, Key)| {
            let next = match fault.schedule.at {
                At::Time(time) => Next::At(time.0),
                At::Settled => Next::WhenSettled,
            };
            Turn { next, key, struck: 0, run: (0, 0), alarms: 0 }
        };
        let turns = trial.faults.iter().zip(keys).map(turn).collect();
        Self { trial, stage, system, ledger, turns, open: Vec::new(), settled_since: None, actions: 0 }
    }

    fn advance(&mut self) -> Outcome {
        loop {
            if let Some(reason) = self.ledger.failure.take().or_else(|| self.system.subject().failure()) {
                return Outcome::Error(reason);
            }
            if self.actions > self.trial.fault_actions {
                return Outcome::Limit;
            }
            let (now, status) = (self.system.now(), self.system.status());
            self.settled_since = (status == Status::Settled).then(|| self.settled_since.unwrap_or(now));
            if status == Status::Settled {
                self.close_episodes(true);
            }
            let next_action = self.next_timed_action();
            if now < self.trial.horizon && self.act(now, status) {
                continue;
            }

            let mut until = next_action.unwrap_or(Time::MAX).min(self.trial.horizon);
            match (self.trial.stop, self.calm_since()) {
                (Stop::Settled, Some(_)) => return Outcome::Settled,
                (Stop::Held { span }, Some(since)) if now >= since + span.0 => return Outcome::Held,
                (Stop::Held { span }, Some(since)) => until = until.min(since + span.0),
                (Stop::Horizon, _) => {}
                _ if status == Status::Stuck && next_action.is_none() => return Outcome::Stuck,
                _ => {}
            }
            if now >= self.trial.horizon {
                return Outcome::Horizon;
            }
            match self.system.run(until) {
                Halt::Reached | Halt::Changed => {}
                Halt::Called(calls) => {
                    calls.into_iter().for_each(|(episode, call)| self.perform(episode, call))
                }
                Halt::Limit => return Outcome::Limit,
            }
        }
    }

    /// Since when the network has been settled with every fault over.
    fn calm_since(&self) -> Option<Time> {
        let over = self.ledger.alarms.is_empty() && self.turns.iter().all(|turn| turn.next == Next::Never);
        self.settled_since.filter(|_| over).map(|since| since.max(self.ledger.last_disturbance))
    }

    fn next_timed_action(&self) -> Option<Time> {
        let strikes = self
            .turns
            .iter()
            .filter_map(|turn| if let Next::At(time) = turn.next { Some(time) } else { None });
        strikes.chain(self.ledger.alarms.keys().next().map(|&(time, _)| time)).min()
    }

    /// Does one thing that is due, if there is one: faults end before others begin, and begin in the order listed.
    fn act(&mut self, now: Time, status: Status) -> bool {
        if let Some(alarm) = self.ledger.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
            let (episode, action) = alarm.remove();
            let strike = &mut self.ledger.strikes[episode];
            (strike.alarms, strike.last_action) = (strike.alarms - 1, now);
            self.turns[strike.fault].alarms -= 1;
            self.actions += 1;
            self.perform(episode, action);
            return true;
        }
        let is_over = |turn: &Turn| turn.next == Next::Never && turn.alarms == 0;
        let is_due = |&fault: &usize| match self.turns[fault] {
            Turn { next: Next::At(time), .. } => time <= now,
            Turn { next: Next::WhenSettled, struck, alarms, .. } => {
                status == Status::Settled
                    && alarms == 0
                    && (struck > 0 || self.turns[..fault].iter().all(is_over))
            }
            Turn { next: Next::Never, .. } => false,
        };
        (0..self.turns.len()).find(is_due).map(|fault| self.strike(fault, now, status)).is_some()
    }

    fn strike(&mut self, index: usize, now: Time, status: Status) {
        let (fault, turn) = (&self.trial.faults[index], &mut self.turns[index]);
        let (number, key) = (turn.struck, turn.key.at(turn.struck));
        turn.struck += 1;
        turn.run = (now, if turn.run.0 == now { turn.run.1 + 1 } else { 1 });
        if turn.run.1 > MOST_STRIKES_AT_ONCE && fault.schedule.count.is_none() {
            self.actions = self.trial.fault_actions;
        }
        turn.next = match (&fault.schedule.every, fault.schedule.count) {
            (_, Some(count)) if turn.struck == count => Next::Never,
            (Every::Settled, _) => Next::WhenSettled,
            (Every::Gap(gap), count) => match now + gap.sample(&mut key.named("gap").stream()) {
                time if time >= self.trial.horizon && count.is_none() => Next::Never,
                time => Next::At(time),
            },
        };
        let overlapped = !self.open.is_empty() || status != Status::Settled;
        let episode = self.ledger.strikes.len();
        self.ledger.strikes.push(Strike {
            fault: index,
            number,
            start: now,
            last_action: now,
            key,
            draws: 0,
            victims: Vec::new(),
            alarms: 0,
            overlapped,
            happened: false,
            record: Record::default(),
        });
        self.actions += 1;
        self.system.subject().begin_episode(now);
        self.perform(episode, |world| fault.model.strike(world));
        if self.ledger.strikes.pop_if(|strike| !strike.happened && strike.alarms == 0).is_some() {
            return self.system.subject().retract_episode();
        }
        // Open episodes before the latest were marked when it began.
        if let Some(&latest) = self.open.last() {
            self.ledger.strikes[latest].overlapped = true;
        }
        self.open.push(episode);
    }

    fn perform(&mut self, episode: usize, action: impl FnOnce(&mut World)) {
        let alarms = self.ledger.alarms.len();
        action(&mut World {
            system: &mut *self.system,
            stage: self.stage,
            ledger: &mut self.ledger,
            episode,
        });
        self.turns[self.ledger.strikes[episode].fault].alarms += self.ledger.alarms.len() - alarms;
    }

    /// Closes the episodes whose faults are over, or, at the end of a trial that did not recover, all of them.
    fn close_episodes(&mut self, recovered: bool) {
        let now = self.system.now();
        self.open.retain(|&episode| {
            let strike = &mut self.ledger.strikes[episode];
            if recovered && strike.alarms > 0 {
                return true;
            }
            strike.victims.sort_unstable();
            strike.victims.dedup();
            strike.record.count(&metrics::SETTLED, recovered.into());
            if recovered {
                strike.record.time(&metrics::DURATION, strike.last_action - strike.start);
                strike.record.time(&metrics::FAULT_GAP, now - strike.start);
            }
            self.system.subject().end_episode(episode, &strike.victims, recovered, &mut strike.record);
            false
        });
    }

    pub fn finish(mut self) -> TrialResult {
        let outcome = self.advance();
        self.stage.trace.note(self.system.now(), || Happening::End);
        let complete = !matches!(outcome, Outcome::Limit | Outcome::Error(_));
        let reached = match outcome {
            Outcome::Horizon => self.trial.stop == Stop::Horizon,
            _ => matches!(outcome, Outcome::Settled | Outcome::Held),
        };
        let calm_since = self.calm_since().filter(|_| reached);
        self.close_episodes(false);

        let victims = distinct(self.ledger.strikes.iter().map(|strike| &strike.victims));
        let last_disturbance = self.ledger.last_disturbance;
        let ending = Ending {
            now: self.system.now(),
            last_disturbance,
            recovered: calm_since.is_some(),
            complete,
            victims,
        };
        let mut record = Record { values: Vec::with_capacity(32), ..Record::default() };
        record.count(&metrics::SETTLED, reached.into());
        record.count(
            &metrics::FAULTS_APPLIED,
            self.ledger.strikes.iter().filter(|strike| strike.happened).count() as u64,
        );
        if let Some(since) = calm_since {
            record.time(&metrics::FAULT_GAP, since - last_disturbance);
        }
        self.system.measure(&ending, &mut record);
        // Measuring can fail too, where it runs a script.
        let outcome = match outcome {
            Outcome::Error(_) => outcome,
            _ => self.system.subject().failure().map_or(outcome, Outcome::Error),
        };

        let episode = |mut strike: Strike| {
            strike.record.time(&metrics::AT, strike.start);
            strike.record.count(&metrics::OVERLAPPED, strike.overlapped.into());
            Episode { fault: strike.fault, victims: strike.victims, record: strike.record }
        };
        let happened = self.ledger.strikes.into_iter().filter(|strike| strike.happened);
        TrialResult { outcome, end: ending.now, record, episodes: happened.map(episode).collect() }
    }
}
