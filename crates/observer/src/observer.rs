//! Turns the changes of a network into the columns of a trial and of its episodes.

use faultgap_kernel::{
    Health, Record, Stage, Time, Timeline,
    fault::Effect,
    trace::{Trace, TraceEvent},
};
use faultgap_metrics as metrics;
use faultgap_state::Role;
use faultgap_topology::NodeId;

use crate::{
    Edges, Totals,
    spread::{Mark, Spread},
};

/// What the observer needs to know of a protocol.
#[derive(Clone, Copy)]
pub struct ObserverSettings {
    pub silent: bool,
    pub has_leaders: bool,
    /// The span over which availability is measured.
    pub window: Option<(Time, Time)>,
}

struct EpisodeStart {
    time: Time,
    mark: Mark,
    detected: Option<Time>,
}

/// Watches a network whose nodes have states of type `S`.
pub struct Observer<S> {
    pub timeline: Timeline,
    pub silent: bool,
    spread: Spread,
    /// The states before the first fault, of the nodes that have changed since.
    before: Vec<(NodeId, S)>,
    episodes: Vec<EpisodeStart>,
    /// Episodes from this one on have not been detected.
    undetected: usize,
    /// The first invariant that was broken.
    pub violation: Option<&'static str>,
    pub trace: Trace,
}

impl<S> Observer<S> {
    pub fn new(watched: ObserverSettings, stage: &Stage) -> Self {
        Self {
            timeline: Timeline::new(watched.window, watched.has_leaders),
            silent: watched.silent,
            spread: Spread::new(stage.graph.node_count()),
            before: Vec::new(),
            episodes: Vec::new(),
            undetected: 0,
            violation: None,
            trace: stage.trace.clone(),
        }
    }

    #[inline]
    pub fn is_legitimate(&self) -> bool {
        self.timeline.is_legitimate()
    }

    /// Whether a fault has come, before which nobody needs to say which variables change.
    #[inline]
    pub fn follows_spread(&self) -> bool {
        self.spread.is_watching()
    }

    /// The node's state was `old`. `spreads` is the most important role that has changed, if the change counts as
    /// contamination.
    #[inline]
    pub fn note_change(&mut self, node: NodeId, old: S, spreads: Option<Role>) {
        if self.spread.is_watching() && self.spread.note(node, spreads) {
            self.before.push((node, old));
        }
    }

    /// Must be called at time 0, and after each change. `by_move` says that no fault made the change.
    #[inline]
    pub fn note_health(
        &mut self,
        now: Time,
        legitimate: bool,
        output_ok: bool,
        totals: &Totals,
        by_move: bool,
    ) {
        let Totals { leaders, leader_sum, .. } = *totals;
        self.timeline.note(now, Health { legitimate, output_ok, leaders, leader_sum }, by_move);
    }

    /// Takes what [`Invariants::broken`](crate::Invariants::broken) says.
    pub fn note_violation(&mut self, now: Time, broken: Option<&'static str>) {
        if let Some(name) = broken.filter(|_| self.violation.is_none()) {
            self.violation = Some(name);
            self.trace.note(now, || TraceEvent::Violation { invariant: name.into() });
        }
    }

    /// Some node has noticed that something is wrong.
    #[inline]
    pub fn detect(&mut self, now: Time) {
        self.episodes[self.undetected..].iter_mut().for_each(|episode| episode.detected = Some(now));
        self.undetected = self.episodes.len();
    }

    /// A fault on links has made the node believe what is false, or has stopped doing so. That makes it an origin.
    #[cold]
    pub fn note_misled(&mut self, now: Time, node: NodeId, edges: Edges) {
        self.note_fault(edges);
        self.note_action(Effect::Damage, &[node], edges);
        self.trace.note(now, || TraceEvent::Misled(node));
    }

    pub fn begin_episode(&mut self, now: Time, edges: Edges) {
        self.episodes.push(EpisodeStart { time: now, mark: self.spread.mark(edges), detected: None });
    }

    /// From the first of these on, what goes wrong is put down to faults rather than to the start.
    pub fn note_fault(&mut self, edges: Edges) {
        if !self.timeline.has_seen_fault() {
            self.timeline.note_fault();
            self.spread.start_afresh(edges);
            self.before.clear();
        }
    }

    /// A fault is about to act on `nodes`, or on the edges between them.
    pub fn note_action(&mut self, effect: Effect, nodes: &[NodeId], edges: Edges) {
        self.spread.note_action(effect, nodes, edges);
    }

    pub fn note_settled(&mut self) {
        self.spread.note_settled();
    }

    /// Adds the episode's columns.
    pub fn end_episode(&mut self, episode: usize, edges: Edges, record: &mut Record) {
        let EpisodeStart { time, mark, detected } = self.episodes[episode];
        detected.into_iter().for_each(|detected| record.time(&metrics::DETECTION_TIME, detected - time));
        self.spread.record(Some(mark), edges, record);
    }

    /// The nodes of which a move has changed a variable of `role`, or a more important one, since the episode began.
    pub fn changed_since(&self, episode: usize, role: Role) -> u64 {
        self.spread.count_since(self.episodes[episode].mark, role)
    }

    /// Adds the trial's columns. `change` gives the most important role in which a node differs from an older state.
    pub fn measure(
        &mut self,
        edges: Edges,
        change: impl Fn(NodeId, &S) -> Option<Role>,
        record: &mut Record,
    ) {
        if !self.spread.is_watching() {
            return;
        }
        self.spread.record(None, edges, record);
        record.changed = self.spread.contaminated();
        if self.silent {
            let is_back =
                |(node, old): &(NodeId, S)| change(*node, old).is_none_or(|role| role == Role::Auxiliary);
            record.count(&metrics::RESTORED, self.before.iter().all(is_back).into());
        }
    }
}
