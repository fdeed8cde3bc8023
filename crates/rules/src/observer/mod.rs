//! Shows the true configuration to the observer, and counts the work of rules. Every change goes through here, under
//! any execution.

pub mod columns;
mod measure;
mod tallies;

use columns::{Passage, Privileges};
use faultgap_kernel::{
    Key, Stage, Status, Subject, Time,
    fault::{Corruption, Disturbance},
    trace::TraceEvent,
    whereabouts,
};
use faultgap_metrics::Metric;
use faultgap_observer::{Invariants, Observer, ObserverSettings};
use faultgap_settings::{Problem, Value};
use faultgap_topology::NodeId;
use tallies::{Layers, RuleCounts};

use crate::{Execution, Marks, Move, Role, Rules, Setup, configuration::Configuration, start::configure};

/// Counts of work. For a protocol that never falls silent, they stand still while it is legitimate.
#[derive(Clone, Copy, Default)]
struct Work {
    moves: u64,
    steps: u64,
    rounds: u64,
}

pub struct RulesObserver<R: Rules> {
    pub truth: Configuration<R>,
    /// What it shares with processes.
    core: Observer<R::State>,
    over_links: bool,
    invariants: Invariants<R, R::State>,
    /// The nodes that have changed since the invariants were asked, if there are any.
    moved: Vec<NodeId>,
    privileges: Option<Privileges>,
    passage: Option<Passage>,
    rule_counts: Option<RuleCounts>,
    layers: Option<Layers>,
    work: Work,
    counting: bool,
    /// The moves that had been made when each episode began.
    earlier_moves: Vec<u64>,
    pub failure: Option<String>,
}

impl<R: Rules> RulesObserver<R> {
    pub fn new(options: &R::Options, stage: &Stage, setup: &Setup) -> Self {
        let description = R::describe(options);
        let (truth, failure) = configure(options, stage, setup, description.silent);
        let wants = |wanted: &[&Metric]| wanted.iter().all(|metric| description.columns.contains(metric));
        let watched = ObserverSettings {
            silent: description.silent,
            has_leaders: description.has_leaders,
            window: setup.window,
        };
        let mut core = Observer::new(watched, stage);
        let mut observer = Self {
            rule_counts: RuleCounts::new(&description.rules),
            layers: Layers::new(&description.layers, &truth, &mut core.timeline),
            invariants: Invariants::new(R::invariants(options), truth.all(&[]).states),
            moved: Vec::new(),
            truth,
            core,
            over_links: matches!(setup.execution, Execution::Transport(_)),
            privileges: wants(&columns::PRIVILEGES).then(|| Privileges::new(stage.graph.node_count())),
            passage: wants(&columns::PASSAGE).then(Passage::default),
            work: Work::default(),
            counting: true,
            earlier_moves: Vec::new(),
            failure,
        };
        if observer.core.trace.is_on() {
            stage.graph.nodes().for_each(|node| observer.trace_state(0, node));
            observer.trace_marks(0, stage.graph.nodes());
        }
        observer.look(0, false);
        observer
    }

    /// `quiet` says that nothing can move. `trusted` says that no move which a fault has spoiled is still to come.
    #[inline]
    pub fn status(&self, quiet: bool, trusted: bool) -> Status {
        let failed =
            self.failure.is_some() || self.core.violation.is_some() || self.truth.rules.failure().is_some();
        match (self.core.is_legitimate(), quiet) {
            _ if failed => Status::Stuck,
            (true, true) if self.core.silent => Status::Settled,
            // A protocol that must not fall silent is deadlocked when it does, legitimate or not.
            (_, true) => Status::Stuck,
            (true, false) if !self.core.silent && trusted => Status::Settled,
            _ => Status::Busy,
        }
    }

    /// Makes moves that were all chosen on the present configuration.
    #[inline]
    pub fn step(&mut self, now: Time, moves: impl IntoIterator<Item = (NodeId, Move<R::State>)>) {
        whereabouts::set_time(now);
        let rounds = self.truth.rounds.begun;
        self.truth.rounds.step(self.truth.enabled().len());
        self.work.rounds += u64::from(self.counting) * (self.truth.rounds.begun - rounds);
        self.work.steps += u64::from(self.counting);
        let mut gifts = Vec::new();
        for (node, made) in moves {
            if self.truth.is_enabled(node) {
                self.truth.rounds.discharge(node);
            }
            if let Some(privileges) = &mut self.privileges
                && self.core.is_legitimate()
                && self.truth.marks(node).tokens > 0
            {
                privileges.grant(node);
            }
            gifts.extend(made.recipient.map(|port| (node, port, made.rule)));
            let moved = self.apply(now, node, made.rule, made.state);
            self.count_move(made.rule, moved && self.counting);
        }
        for (giver, port, rule) in gifts {
            if let Some((recipient, state)) = self.truth.gift(giver, Some(port)) {
                self.apply(now, recipient, rule, state);
            }
        }
        self.look(now, true);
    }

    #[inline]
    fn count_move(&mut self, rule: &'static str, counts: bool) {
        if counts {
            self.truth.rules.note_move(rule);
        }
        self.work.moves += u64::from(counts);
        if let Some(Err(reason)) = self.rule_counts.as_mut().map(|rules| rules.add(rule, counts.into())) {
            self.failure = Some(reason);
        }
    }

    /// Writes what a rule decided, and says whether that changed anything.
    #[inline]
    fn apply(&mut self, now: Time, node: NodeId, rule: &'static str, state: R::State) -> bool {
        // Only faults, traces and invariants care what has changed.
        if !self.core.follows_spread() && !self.core.trace.is_on() && self.invariants.is_empty() {
            let moved = *self.truth.state(node) != state;
            if moved {
                self.truth.set(node, state);
            }
            return moved;
        }
        let Some(role) = self.truth.change(node, &state) else {
            return false;
        };
        // A token on its usual way round is not a fault that spreads.
        let routine = !self.core.silent && self.core.is_legitimate();
        self.write(node, state, (!routine).then_some(role));
        let changed = role != Role::Auxiliary;
        if let Some(passage) = self.passage.as_mut().filter(|_| R::WRAPS) {
            passage.is_changed |= changed;
        }
        self.core.trace.note_at(node, now, || TraceEvent::Move {
            node,
            rule,
            variables: self.show(node),
            changed,
        });
        true
    }

    /// `spreads` is the most important role that has changed, if the change counts as contamination.
    #[inline]
    fn write(&mut self, node: NodeId, state: R::State, spreads: Option<Role>) {
        let old = self.truth.set(node, state);
        self.core.note_change(node, old, spreads);
        if !self.invariants.is_empty() {
            self.moved.push(node);
        }
    }

    #[inline]
    fn look(&mut self, now: Time, by_move: bool) {
        if let Some(layers) = &mut self.layers {
            layers.judge(&self.truth, self.truth.touched().iter().copied());
        }
        if self.core.trace.is_on() {
            self.refresh_and_trace(now);
        }
        self.truth.refresh();
        // With every node down nothing is wrong, but nothing is being served either.
        let alive = self.truth.presence.live_count() > 0;
        let legitimate = alive && self.truth.is_legitimate();
        let output_ok = alive && self.truth.output_ok(legitimate);
        self.core.note_health(now, legitimate, output_ok, &self.truth.totals, by_move);
        if let Some(layers) = &mut self.layers {
            layers.note(now, self.work.rounds, &self.truth, &mut self.core.timeline);
        }
        if !self.invariants.is_empty() {
            self.ask_invariants(now, by_move);
        }
        if let Some(privileges) = &mut self.privileges {
            privileges.note(legitimate, self.truth.totals.tokens);
        }
        if let Some(passage) = self.passage.as_mut().filter(|_| self.core.follows_spread()) {
            let is_new = !R::WRAPS || std::mem::take(&mut passage.is_changed) || !by_move;
            passage.violations += u64::from(is_new && !self.truth.rules.passage_holds(&self.truth.totals));
        }
        self.counting = self.core.silent || (!legitimate && (self.counting || !by_move));
    }

    #[inline(never)]
    fn ask_invariants(&mut self, now: Time, by_move: bool) {
        let broken = self.invariants.broken(&self.truth.rules, &self.truth.all(&self.moved), by_move);
        self.core.note_violation(now, broken.filter(|_| self.failure().is_none()));
        self.moved.clear();
    }

    /// Applies a fault to the true configuration. What it does to a transport is the transport's business.
    pub fn disturb(&mut self, now: Time, disturbance: &Disturbance) {
        match *disturbance {
            Disturbance::Corrupt { node, ref corruption, key } => self.corrupt(now, node, corruption, key),
            Disturbance::Crash(node) => self.truth.set_up(node, false),
            Disturbance::Recover { node, recovery, key } => {
                self.truth.set_up(node, true);
                let lost = self.truth.layout(node).recovery(recovery);
                lost.iter().for_each(|lost| self.corrupt(now, node, lost, key));
            }
            Disturbance::Unlink(link) => self.truth.set_linked(link, false),
            Disturbance::Relink(link) => {
                self.truth.set_linked(link, true);
                let ends = [self.truth.graph.source(link), self.truth.graph.target(link)];
                for [node, neighbour] in [ends, [ends[1], ends[0]]] {
                    let (rules, state) = (self.truth.rules_of(node), self.truth.state(node));
                    let interrupt = rules.on_link_up(self.truth.node(node), state, neighbour);
                    if let Some(made) = interrupt.filter(|_| self.truth.is_up(node)) {
                        let moved = self.apply(now, node, made.rule, made.state);
                        self.count_move(made.rule, moved);
                    }
                }
            }
            Disturbance::Reconfigure { node, ref mode } => {
                let fitted = self.truth.set_mode(node, mode.as_ref());
                if fitted != *self.truth.state(node) {
                    self.write(node, fitted, None);
                    self.trace_state(now, node);
                }
            }
            _ => return,
        }
        self.truth.rounds.interrupt();
        self.look(now, false);
    }

    fn corrupt(&mut self, now: Time, node: NodeId, corruption: &Corruption, key: Key) {
        match self.corrupted(node, corruption, key) {
            Ok(state) => state.into_iter().for_each(|state| self.write(node, state, None)),
            Err(problem) => {
                self.failure =
                    Some(format!("a fault wrote to node {}: {problem}", self.truth.graph.name(node)))
            }
        }
        self.trace_state(now, node);
    }

    /// The state that a corruption gives, if it is another one and the protocol's model allows it.
    fn corrupted(
        &mut self,
        node: NodeId,
        corruption: &Corruption,
        key: Key,
    ) -> Result<Option<R::State>, Problem> {
        let layout = self.truth.layout(node);
        let state = layout.state(&layout.damage(
            &layout.values(self.truth.state(node)),
            corruption,
            &mut key.stream(),
        )?);
        Ok(Some(state).filter(|state| state != self.truth.state(node) && self.truth.allows(node, state)))
    }

    #[cold]
    pub fn note_misled(&mut self, now: Time, node: NodeId) {
        self.note_fault();
        self.core.note_misled(now, node, self.truth.edges());
    }

    #[inline]
    pub fn detect(&mut self, now: Time) {
        self.core.detect(now);
    }

    fn show(&self, node: NodeId) -> Value {
        let layout = self.truth.layout(node);
        layout.show(&layout.values(self.truth.state(node)))
    }

    fn trace_state(&self, now: Time, node: NodeId) {
        self.core.trace.note_at(node, now, || TraceEvent::State { node, variables: self.show(node) });
    }

    #[cold]
    fn refresh_and_trace(&mut self, now: Time) {
        let touched = self.truth.touched().to_vec();
        self.truth.refresh();
        self.trace_marks(now, touched);
        self.core.trace.note(now, || TraceEvent::Legitimate(self.truth.is_legitimate()));
    }

    fn trace_marks(&self, now: Time, nodes: impl IntoIterator<Item = NodeId>) {
        for node in nodes {
            let Marks { wrong, leader, tokens, .. } = self.truth.marks(node);
            self.core.trace.note_at(node, now, || TraceEvent::Marks { node, wrong, leader, tokens });
        }
    }
}
