//! Runs rules with no messages: at each step a daemon picks enabled nodes, and they read their neighbours directly.

mod choice;
mod ranking;
mod schedule;

use std::cmp::Reverse;

pub use choice::Daemon;
use choice::{Chooser, Disorder, EnabledSet};
use faultgap_kernel::{
    Ending, Halt, Key, Record, Stage, Status, Stream, Subject, System, Time, fault::Disturbance,
};
use faultgap_settings::Duration;
use faultgap_topology::{Graph, NodeId};
pub use ranking::Order;
pub use schedule::{MISSES, ScheduleSettings, Scheduled};

use crate::{
    Move, Rules, configuration::Configuration, level_distance, observer::RulesObserver, rules::SampledChoices,
};

/// The simulated time that one step takes.
pub const STEP: Time = Duration::from_millis(1).0;

pub struct Stepper<R: Rules> {
    observer: RulesObserver<R>,
    chooser: Chooser,
    draws: Stream,
    choices: Key,
    now: Time,
    /// When the step under way began.
    step_start: Time,
    steps: u64,
    /// How many more nodes may be chosen.
    budget: u64,
    chosen: Vec<NodeId>,
    moves: Vec<(NodeId, Move<R::State>)>,
}

impl<R: Rules> Stepper<R> {
    pub fn new(mut observer: RulesObserver<R>, daemon: &Daemon, stage: &Stage) -> Self {
        let chooser = Chooser::new(daemon, &stage.graph, stage.key).unwrap_or_else(|problem| {
            observer.failure = Some(problem.within("execution").to_string());
            Chooser::Central
        });
        Self {
            observer,
            chooser,
            draws: stage.key.named("daemon").stream(),
            choices: stage.key.named("choices"),
            now: 0,
            step_start: 0,
            steps: 0,
            budget: stage.budget.events,
            chosen: Vec::new(),
            moves: Vec::new(),
        }
    }

    fn step(&mut self) {
        let truth = &mut self.observer.truth;
        self.chosen.clear();
        self.chooser.choose(truth, &mut self.draws, &mut self.chosen);
        let sampled = &mut SampledChoices::new(self.choices.at(self.steps));
        for &node in &self.chosen {
            let made = match &mut self.chooser {
                Chooser::Schedule(list) => {
                    truth.rule(node, truth.neighbours(node), &mut list.choices(node, sampled))
                }
                _ => truth.rule(node, truth.neighbours(node), sampled),
            };
            self.moves.extend(made.map(|made| (node, made)));
        }
        self.steps += 1;
        self.budget = self.budget.saturating_sub(self.chosen.len() as u64);
        self.step_start += STEP;
        self.now = self.step_start;
        self.observer.step(self.now, self.moves.drain(..));
    }
}

impl<R: Rules> System for Stepper<R> {
    fn now(&self) -> Time {
        self.now
    }

    #[inline]
    fn status(&self) -> Status {
        self.observer.status(self.observer.truth.enabled().is_empty(), true)
    }

    fn run(&mut self, until: Time) -> Halt {
        let status = self.status();
        while !self.observer.truth.enabled().is_empty() && self.step_start + STEP <= until {
            if self.budget == 0 {
                return Halt::Limit;
            }
            self.step();
            if self.status() != status {
                return Halt::Changed;
            }
        }
        self.now = until;
        if self.observer.truth.enabled().is_empty() {
            self.step_start = until;
        }
        Halt::Reached
    }

    fn disturb(&mut self, disturbance: Disturbance) {
        self.observer.disturb(self.now, &disturbance);
        if !self.observer.truth.enabled().is_empty() {
            self.observer.detect(self.now);
        }
    }

    fn rekey(&mut self, key: Key) {
        (self.draws, self.choices) = (key.named("daemon").stream(), key.named("choices"));
    }

    fn next_event(&mut self, until: Time) -> Time {
        if self.observer.truth.enabled().is_empty() { until } else { self.step_start + STEP }
    }

    fn subject(&mut self) -> &mut dyn Subject {
        &mut self.observer
    }

    fn measure(&mut self, _: &Ending, record: &mut Record) {
        self.observer.measure(record);
        if let Chooser::Schedule(list) = &self.chooser {
            record.count(&MISSES, list.misses);
        }
    }
}

impl<R: Rules> EnabledSet for Configuration<R> {
    fn graph(&self) -> &Graph {
        &self.graph
    }

    fn enabled(&self) -> &[NodeId] {
        self.enabled()
    }

    fn is_enabled(&self, node: NodeId) -> bool {
        self.is_enabled(node)
    }

    fn take_flips(&mut self, flips: &mut Vec<NodeId>) {
        match &mut self.flips {
            Some(logged) => flips.append(logged),
            None => flips.extend(Configuration::enabled(self)),
        }
        self.flips.get_or_insert_default();
    }

    /// Makes the move, looks, and takes it back.
    fn disorder_after(&mut self, node: NodeId, coins: Key, to_match: Option<&Disorder>) -> Option<Disorder> {
        let made = self.rule(node, self.neighbours(node), &mut SampledChoices::new(coins))?;
        let shift = level_distance(
            [self.state(node), &made.state],
            self.rules.variables(self.node(node)),
            self.node(node),
        );
        if to_match.is_some_and(|other| other.illegitimate && shift > other.level_shift.0) {
            return None;
        }
        self.rounds.paused = true;
        let gift = self.gift(node, made.recipient);
        let old = [Some((node, made.state)), gift]
            .map(|write| write.map(|(node, new)| (node, self.set(node, new))));
        self.refresh();
        let unrest =
            u64::from(self.totals.wrong + self.totals.tokens) + Configuration::enabled(self).len() as u64;
        let disorder = Disorder { illegitimate: !self.is_legitimate(), level_shift: Reverse(shift), unrest };
        for (node, state) in old.into_iter().flatten() {
            self.set(node, state);
        }
        self.refresh();
        self.rounds.paused = false;
        Some(disorder).filter(|disorder| Some(disorder) >= to_match)
    }
}
