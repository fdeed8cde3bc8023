//! Enters each action of a fault in the ledger and the measurements, and hands it to the system.

use faultgap_topology::NodeId;

use super::{
    Disturbance, Effect, Intercept, World,
    ledger::{EpisodeLog, Reach, Strike},
};
use crate::{Episode, Record, Status, timeline::Repairs, trace::TraceEvent};

impl World<'_> {
    /// Does something to `nodes`.
    pub(super) fn disturb(&mut self, effect: Effect, nodes: &[NodeId], disturbance: Disturbance) {
        self.ledger.threads[self.thread].victims.extend(nodes);
        // Nothing that is done to a crashed node shows before it recovers, which is damage in any case.
        let is_unfelt =
            matches!(*nodes, [node] if !self.is_up(node)) && !matches!(disturbance, Disturbance::Crash(_));
        self.enter(if is_unfelt { Effect::Condition } else { effect }, nodes, disturbance);
    }

    /// Begins or ends a rule. It acts on no node, so it goes by those that the thread has blamed.
    pub(super) fn disturb_blamed(&mut self, effect: Effect, disturbance: Disturbance) {
        let blamed = self.ledger.threads[self.thread].victims.clone();
        self.enter(effect, &blamed, disturbance);
    }

    fn enter(&mut self, effect: Effect, nodes: &[NodeId], disturbance: Disturbance) {
        let (now, episode, fault) = (self.now(), self.open_episode(effect), self.strike().fault);
        let restarts = effect == Effect::Damage || (effect == Effect::Block && disturbance.ends_something());
        let subject = self.system.subject();
        // A condition that comes during the start-up is measured as if it had always been there.
        if effect > Effect::Condition || (now > 0 && self.ledger.gaps.right_since().is_some()) {
            self.ledger.gaps.note_fault();
            subject.note_fault();
        }
        subject.note_action(effect, nodes);
        if restarts && self.ledger.restarts.last() != Some(&now) {
            self.ledger.restarts.push(now);
        }
        if restarts {
            self.ledger.gaps.restart(now);
            subject.timeline().into_iter().for_each(|timeline| timeline.restart(now));
        }
        self.ledger.last_action = now;
        let action = disturbance.action();
        self.stage.trace.note(now, || TraceEvent::Fault {
            fault,
            episode,
            action,
            effect,
            nodes: nodes.to_vec(),
        });
        match disturbance {
            Disturbance::Intercept(rule, Some(Intercept { ref interference, .. })) => self
                .stage
                .trace
                .note(now, || TraceEvent::Interference { rule, effect, links: interference.links.clone() }),
            Disturbance::Lift(rule) => self.stage.trace.note(now, || TraceEvent::Lift(rule)),
            _ => {}
        }
        self.system.disturb(disturbance);
    }

    /// Adds to a hold that another strike has on `nodes`, or takes from it. Nothing changes now, but its end may.
    pub(super) fn stack(&mut self, effect: Effect, nodes: &[NodeId]) {
        self.ledger.threads[self.thread].victims.extend(nodes);
        self.open_episode(effect);
    }

    /// The thread's episode, which begins with its first action.
    pub(super) fn open_episode(&mut self, effect: Effect) -> usize {
        let now = self.now();
        self.strike().reach = Reach::Applied;
        let episode = self.ledger.threads[self.thread].episode.unwrap_or_else(|| self.begin_episode());
        let ledger = &mut *self.ledger;
        let entry = &mut ledger.episodes[episode];
        if effect > Effect::Condition && entry.effect == Effect::Condition {
            entry.overlapped |= ledger.harmful_open > 0;
            entry.harmful_alone += 1;
            (ledger.harmful, ledger.harmful_open) = (ledger.harmful + 1, ledger.harmful_open + 1);
        }
        (entry.effect, entry.last_action) = (entry.effect.max(effect), now);
        episode
    }

    fn begin_episode(&mut self) -> usize {
        let (now, fault, episode) = (self.now(), self.strike().fault, self.ledger.episodes.len());
        let drawn = self.strike().drawn.clone();
        let overlapped = self.ledger.harmful_open > 0 || self.system.status() != Status::Settled;
        let subject = self.system.subject();
        subject.begin_episode(now);
        self.ledger.threads[self.thread].episode = Some(episode);
        self.ledger.episodes.push(EpisodeLog {
            row: Episode { fault, drawn, victims: Vec::new(), picked: Vec::new(), record: Record::default() },
            thread: self.thread,
            start: now,
            last_action: now,
            effect: Effect::Condition,
            overlapped,
            harmful_alone: self.ledger.harmful,
            gap_mark: self.ledger.gaps.mark(),
            timeline_mark: subject.timeline().map(|timeline| timeline.repairs().map(Repairs::mark)),
        });
        episode
    }

    /// Counts a block or a condition of `thread` as in force, or as no longer so.
    pub(super) fn set_in_force(&mut self, thread: usize, effect: Effect, in_force: bool) {
        let step = |count: &mut usize| *count = if in_force { *count + 1 } else { count.saturating_sub(1) };
        step(&mut self.ledger.threads[thread].in_force);
        if effect == Effect::Block {
            step(&mut self.ledger.blocks);
            self.ledger.last_block = if in_force { self.now() } else { self.ledger.last_block };
        }
    }

    pub(super) fn strike(&mut self) -> &mut Strike {
        &mut self.ledger.strikes[self.ledger.threads[self.thread].strike]
    }
}
