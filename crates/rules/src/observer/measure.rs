//! Turns what the observer has seen into the columns of a trial and of its episodes.

use faultgap_kernel::{
    Key, Record, Subject, Time, Timeline,
    fault::{Corruption, Effect, Scope},
};
use faultgap_metrics as metrics;
use faultgap_settings::Value;
use faultgap_topology::NodeId;

use super::RulesObserver;
use crate::{Role, Rules};

impl<R: Rules> RulesObserver<R> {
    fn hits_transport(&self, node: NodeId, corruption: &Corruption) -> bool {
        self.over_links && corruption.scope == Scope::Node && self.truth.is_up(node)
    }

    /// Adds the trial's columns.
    pub fn measure(&mut self, record: &mut Record) {
        record.count(&metrics::MOVES, self.work.moves);
        record.count(&metrics::ROUNDS, self.work.rounds);
        if !self.over_links {
            record.count(&metrics::STEPS, self.work.steps);
        }
        self.rule_counts.iter().for_each(|counts| counts.record(record));
        self.layers.iter().for_each(|layers| layers.record(self.work.rounds, record));
        self.truth.rules.measure(&self.truth.all(&[]), record);
        self.privileges.iter().for_each(|privileges| privileges.record(self.truth.totals.tokens, record));
        self.passage.iter().filter(|_| self.core.follows_spread()).for_each(|passage| passage.record(record));
        self.core.measure(self.truth.edges(), |node, old| self.truth.change(node, old), record);
    }
}

impl<R: Rules> Subject for RulesObserver<R> {
    fn leaders(&self) -> Vec<NodeId> {
        self.truth.graph.nodes().filter(|&node| self.truth.marks(node).leader).collect()
    }

    fn read(&self, node: NodeId, variable: &str) -> Option<i64> {
        let layout = self.truth.layout(node);
        layout.read(&layout.values(self.truth.state(node)), variable)
    }

    fn read_value(&self, node: NodeId, variable: &str) -> Option<Value> {
        let layout = self.truth.layout(node);
        layout.read_value(&layout.values(self.truth.state(node)), variable)
    }

    fn would_change(&mut self, node: NodeId, corruption: &Corruption, key: Key) -> bool {
        self.hits_transport(node, corruption) || !matches!(self.corrupted(node, corruption, key), Ok(None))
    }

    /// A wrapper adds no victims to those of its protocol, unless the fault names its variables.
    fn is_target(&mut self, node: NodeId, corruption: &Corruption, key: Key) -> bool {
        if R::WRAPS && corruption.variables.is_empty() && !self.hits_transport(node, corruption) {
            let layout = self.truth.layout(node);
            let watched = layout.redraw(&layout.values(self.truth.state(node)), corruption).watched;
            let slots: Vec<_> = layout.slots().collect();
            if watched.iter().all(|&at| self.truth.rules.follows_at_rest(&slots[at].variable)) {
                return false;
            }
        }
        self.would_change(node, corruption, key)
    }

    fn score(&mut self, _: Time) -> Option<f64> {
        self.truth.rules.score(&self.truth.all(&[]))
    }

    fn timeline(&mut self) -> Option<&mut Timeline> {
        Some(&mut self.core.timeline)
    }

    fn begin_episode(&mut self, now: Time) {
        self.core.begin_episode(now, self.truth.edges());
        self.earlier_moves.push(self.work.moves);
    }

    fn note_fault(&mut self) {
        if !self.core.timeline.has_seen_fault() {
            self.passage.iter_mut().for_each(|passage| *passage = Default::default());
        }
        self.core.note_fault(self.truth.edges());
    }

    fn note_action(&mut self, effect: Effect, nodes: &[NodeId]) {
        self.core.note_action(effect, nodes, self.truth.edges());
    }

    fn note_settled(&mut self) {
        self.core.note_settled();
    }

    fn end_episode(&mut self, episode: usize, record: &mut Record) {
        record.count(&metrics::MOVES, self.work.moves - self.earlier_moves[episode]);
        self.core.end_episode(episode, self.truth.edges(), record);
        if let Some(passage) = &mut self.passage {
            let role = if R::WRAPS { Role::Primary } else { Role::Auxiliary };
            passage.adjustment = passage.adjustment.max(self.core.changed_since(episode, role));
        }
    }

    fn has_invariants(&self) -> bool {
        !self.invariants.is_empty()
    }

    fn violation(&self) -> Option<&'static str> {
        self.core.violation
    }

    fn failure(&self) -> Option<String> {
        self.truth.failure().or(self.failure.as_deref()).map(str::to_owned)
    }
}
