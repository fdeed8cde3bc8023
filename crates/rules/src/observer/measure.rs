//! Turns what the observer has seen into the columns of a trial and of its episodes.

use faultgap_kernel::{Ending, Record, Subject, Time};
use faultgap_metrics as metrics;
use faultgap_topology::NodeId;

use super::{EpisodeStart, Observer};
use crate::{Role, Rules, states::change};

impl<R: Rules> Observer<R> {
    /// Adds the trial's columns. Only a daemon has `steps`.
    pub fn measure(&mut self, ending: &Ending, has_steps: bool, record: &mut Record) {
        record.count(&metrics::MOVES, self.work.moves);
        record.count(&metrics::ROUNDS, self.work.rounds);
        if has_steps {
            record.count(&metrics::STEPS, self.work.steps);
        }
        if ending.recovered {
            self.timeline.record_times(ending.last_disturbance, record);
        }
        record.count(&metrics::RELAPSES, self.timeline.relapses);
        self.timeline.record_availability(ending, record);
        if self.has_leaders {
            record.count(&metrics::LEADER_CHANGES, self.timeline.leader_changes);
            record.count(&metrics::LEADERS, self.truth.totals.leaders.into());
        }
        self.privileges.iter().for_each(|privileges| privileges.record(self.truth.totals.tokens, record));
        if let Some(last) = self.episodes.last() {
            self.passage.iter().for_each(|passage| passage.record(record));
            last.record_detection(record);
            self.spread.record(0, &ending.victims, &self.truth.graph, record);
            record.changed = self.spread.since(0, Role::Primary).collect();
            let is_back = |(node, old): &(NodeId, R::State)| {
                let change = change(&self.truth.rules, self.truth.node(*node), old, self.truth.state(*node));
                change.is_none_or(|role| role == Role::Auxiliary)
            };
            if self.silent {
                record.count(&metrics::RESTORED, self.before.iter().all(is_back).into());
            }
        }
    }
}

impl EpisodeStart {
    fn record_detection(&self, record: &mut Record) {
        if let Some(detected) = self.detected {
            record.time(&metrics::DETECTION_TIME, detected - self.time);
        }
    }
}

impl<R: Rules> Subject for Observer<R> {
    fn leaders(&self) -> Vec<NodeId> {
        self.truth.graph.nodes().filter(|&node| self.truth.marks(node).leader).collect()
    }

    fn read(&self, node: NodeId, variable: &str) -> Option<i64> {
        let layout = self.truth.layout(node);
        layout.read(&layout.values(self.truth.state(node)), variable)
    }

    fn begin_episode(&mut self, now: Time) {
        self.episodes.push(EpisodeStart {
            time: now,
            serial: self.serial,
            moves: self.work.moves,
            detected: None,
        });
    }

    fn retract_episode(&mut self) {
        self.episodes.pop();
        self.undetected = self.undetected.min(self.episodes.len());
    }

    fn end_episode(&mut self, episode: usize, victims: &[NodeId], recovered: bool, record: &mut Record) {
        let start = &self.episodes[episode];
        if recovered {
            self.timeline.record_times(start.time, record);
        }
        start.record_detection(record);
        record.count(&metrics::MOVES, self.work.moves - start.moves);
        self.spread.record(start.serial, victims, &self.truth.graph, record);
        if let Some(passage) = &mut self.passage {
            let changed = self.spread.since(start.serial, Role::Auxiliary).count();
            passage.adjustment = passage.adjustment.max(changed as u64);
        }
        if self.undetected == episode {
            self.undetected += 1;
        }
    }

    fn failure(&self) -> Option<String> {
        self.truth.failure().or(self.failure.as_deref()).map(str::to_owned)
    }
}
