//! Runs rules with no messages: at each step a daemon picks enabled nodes, and they read their neighbours directly.

mod choice;

pub use choice::Daemon;
use faultgap_kernel::{
    Ending, Halt, Key, Record, Stage, Status, Stream, Subject, System, Time, fault::Disturbance,
};
use faultgap_settings::Duration;
use faultgap_topology::NodeId;

use crate::{Move, Rules, observer::Observer, rules::SampledChoices};

/// The simulated time that one step takes.
pub const STEP: Time = Duration::from_millis(1).0;

pub struct Stepper<R: Rules> {
    observer: Observer<R>,
    daemon: Daemon,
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
    pub fn new(observer: Observer<R>, daemon: Daemon, stage: &Stage) -> Self {
        Self {
            observer,
            daemon,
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
        let truth = &self.observer.truth;
        self.chosen.clear();
        self.daemon.choose(truth.enabled(), &mut self.draws, &mut self.chosen);
        let choices = &mut SampledChoices::new(self.choices.at(self.steps));
        let made = |&node: &NodeId| Some((node, truth.rule(node, truth.neighbours(node), choices)?));
        self.moves.extend(self.chosen.iter().filter_map(made));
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

    fn subject(&mut self) -> &mut dyn Subject {
        &mut self.observer
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        self.observer.measure(ending, true, record);
    }
}
