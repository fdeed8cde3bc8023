//! Tells the observer and the trace what becomes of a process's nodes.

use faultgap_kernel::{Stage, Time, trace::TraceEvent};
use faultgap_observer::{Invariants, Marks, Observer, ObserverSettings};
use faultgap_settings::Value;
use faultgap_state::Role;
use faultgap_topology::NodeId;

use super::{
    judge::{Finding, Judge},
    nodes::Nodes,
};
use crate::Handlers;

/// Why a node may have changed. A name is that of the event, for traces.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    /// It has handled a message or a timer.
    Handler(&'static str),
    /// It has started, or been told of a link.
    Reaction(&'static str),
    /// It has come back from a crash and started, all at once.
    Recovery,
    Fault,
}

pub struct ProcessObserver<H: Handlers> {
    pub observer: Observer<H::State>,
    pub judge: Judge<H>,
    pub invariants: Invariants<H, H::State, H::Memory>,
    /// The network has been illegitimate since the latest fault.
    pub has_been_illegitimate: bool,
}

impl<H: Handlers> ProcessObserver<H> {
    pub fn new(mut judge: Judge<H>, nodes: &mut Nodes<H>, watched: ObserverSettings, stage: &Stage) -> Self {
        let invariants = Invariants::new(std::mem::take(&mut judge.tests.invariants), &nodes.states);
        let mut watch =
            Self { observer: Observer::new(watched, stage), judge, invariants, has_been_illegitimate: false };
        if stage.trace.is_on() {
            watch.judge.follow_states(nodes);
            watch.judge.remarked = Some(nodes.graph.nodes().filter(|_| watch.judge.tests.judge()).collect());
            nodes
                .graph
                .nodes()
                .for_each(|node| watch.trace_change(0, node, Trigger::Fault, Role::Primary, nodes));
        }
        watch.report(0, &[], Trigger::Fault, nodes);
        watch
    }

    /// Must follow whatever may have changed the node.
    #[inline]
    pub fn note(&mut self, now: Time, node: NodeId, trigger: Trigger, nodes: &mut Nodes<H>) {
        let was_legitimate = self.judge.legitimate;
        let Finding { change, matters } =
            self.judge.look(node, nodes, !matches!(trigger, Trigger::Handler(_)));
        if !matters {
            return;
        }
        let is_calm = was_legitimate && self.judge.legitimate;
        self.has_been_illegitimate |= !is_calm;
        let has_changed = change.is_some();
        if let Some((old, role)) = change {
            let spreads = trigger != Trigger::Fault && !(is_calm && self.has_routine());
            self.observer.note_change(node, old, spreads.then_some(role));
            if spreads {
                self.observer.detect(now);
            }
            self.trace_change(now, node, trigger, role, nodes);
        }
        self.report(now, (has_changed || H::TESTS_READ_MEMORY).then_some(node).as_slice(), trigger, nodes);
    }

    /// Whether changes within a legitimate network are its usual work, such as heartbeats or a token on its way round.
    /// An election that does not say what is legitimate is over for the winner before the others have heard of it.
    fn has_routine(&self) -> bool {
        let tests = &self.judge.tests;
        let may_be_catching_up =
            self.has_been_illegitimate && tests.is_leader.is_some() && !tests.define_legitimacy();
        !self.observer.silent && !may_be_catching_up
    }

    fn report(&mut self, now: Time, moved: &[NodeId], trigger: Trigger, nodes: &Nodes<H>) {
        let Judge { legitimate, output_ok, totals, .. } = self.judge;
        self.observer.note_health(
            now,
            legitimate,
            output_ok,
            &totals,
            matches!(trigger, Trigger::Handler(_)),
        );
        if self.observer.trace.is_on() && self.judge.tests.judge() {
            self.trace_marks(now);
        }
        if !self.invariants.is_empty() && !nodes.has_failed() {
            let is_step = matches!(trigger, Trigger::Handler(_) | Trigger::Reaction(_));
            let broken = self.invariants.broken(&nodes.protocol, &nodes.all(totals, moved), is_step);
            self.observer.note_violation(now, broken.filter(|_| !nodes.has_failed()));
        }
    }

    fn trace_change(&self, now: Time, node: NodeId, trigger: Trigger, role: Role, nodes: &Nodes<H>) {
        self.observer.trace.note_at(node, now, || {
            let (variables, changed) = (show(node, nodes), role != Role::Auxiliary);
            match trigger {
                Trigger::Handler(rule) | Trigger::Reaction(rule) => {
                    TraceEvent::Move { node, rule, variables, changed }
                }
                Trigger::Recovery => TraceEvent::Move { node, rule: "start", variables, changed },
                Trigger::Fault => TraceEvent::State { node, variables },
            }
        });
    }

    #[cold]
    fn trace_marks(&mut self, now: Time) {
        let trace = &self.observer.trace;
        for node in self.judge.remarked.replace(Vec::new()).unwrap_or_default() {
            let Marks { wrong, leader, tokens, .. } = self.judge.marks[node as usize];
            trace.note_at(node, now, || TraceEvent::Marks { node, wrong, leader, tokens });
        }
        trace.note(now, || TraceEvent::Legitimate(self.judge.legitimate));
    }
}

fn show<H: Handlers>(node: NodeId, nodes: &Nodes<H>) -> Value {
    let layout = nodes.layout(node);
    layout.show(&layout.values(&nodes.states[node as usize]))
}
