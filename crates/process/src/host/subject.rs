//! A process as faults and the trial see it.

use faultgap_kernel::{
    Key, Record, Subject, Time, Timeline,
    fault::{Corruption, Effect},
};
use faultgap_settings::Value;
use faultgap_topology::NodeId;

use super::{Host, nodes::Nodes, watch::ProcessObserver};
use crate::Handlers;

impl<H: Handlers> Host<H> {
    fn values_for_a_fault(&self, node: NodeId) -> Vec<i64> {
        let (Nodes { states, memories, .. }, layout) = (&self.nodes, self.nodes.layout(node));
        let mut state = states[node as usize].clone();
        // The nearest value serves a fault that only looks.
        _ = self.nodes.protocol_of(node).reveal(layout.node(), &mut state, &memories[node as usize]);
        layout.values(&state)
    }

    /// `None` for a process of which nobody can say whether it is legitimate.
    pub(super) fn judged(&mut self) -> Option<(&mut ProcessObserver<H>, &mut Nodes<H>)> {
        Some((self.watch.as_deref_mut().filter(|watch| watch.judge.tests.judge())?, &mut self.nodes))
    }
}

impl<H: Handlers> Subject for Host<H> {
    fn leaders(&self) -> Vec<NodeId> {
        let marks = self.watch.iter().flat_map(|watch| &watch.judge.marks);
        (0..).zip(marks).filter(|(_, marks)| marks.leader).map(|(node, _)| node).collect()
    }

    fn read(&self, node: NodeId, variable: &str) -> Option<i64> {
        self.nodes.layout(node).read(&self.values_for_a_fault(node), variable)
    }

    fn read_value(&self, node: NodeId, variable: &str) -> Option<Value> {
        self.nodes.layout(node).read_value(&self.values_for_a_fault(node), variable)
    }

    fn would_change(&mut self, node: NodeId, corruption: &Corruption, key: Key) -> bool {
        self.nodes.would_change(node, corruption, key)
    }

    fn timeline(&mut self) -> Option<&mut Timeline> {
        self.judged().map(|(watch, _)| &mut watch.observer.timeline)
    }

    fn begin_episode(&mut self, now: Time) {
        if let Some((watch, nodes)) = self.judged() {
            watch.judge.follow_states(nodes);
            watch.has_been_illegitimate = !watch.judge.legitimate;
            watch.observer.begin_episode(now, nodes.edges());
        }
    }

    fn note_fault(&mut self) {
        self.judged().into_iter().for_each(|(watch, nodes)| watch.observer.note_fault(nodes.edges()));
    }

    fn note_action(&mut self, effect: Effect, victims: &[NodeId]) {
        self.judged()
            .into_iter()
            .for_each(|(watch, nodes)| watch.observer.note_action(effect, victims, nodes.edges()));
    }

    fn note_settled(&mut self) {
        self.judged().into_iter().for_each(|(watch, _)| watch.observer.note_settled());
    }

    fn end_episode(&mut self, episode: usize, record: &mut Record) {
        self.judged()
            .into_iter()
            .for_each(|(watch, nodes)| watch.observer.end_episode(episode, nodes.edges(), record));
    }

    fn score(&mut self, now: Time) -> Option<f64> {
        let (judge, nodes) = (&self.watch.as_ref()?.judge, &self.nodes);
        let now = nodes.context.clocks.epoch + now;
        judge.tests.score.as_ref().map(|score| score(&nodes.protocol, &nodes.all(judge.totals, &[]), now))
    }

    fn has_invariants(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| !watch.invariants.is_empty())
    }

    fn violation(&self) -> Option<&'static str> {
        self.watch.as_ref()?.observer.violation
    }

    fn failure(&self) -> Option<String> {
        self.nodes.failure().map(str::to_owned)
    }
}
