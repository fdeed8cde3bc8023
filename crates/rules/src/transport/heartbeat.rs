//! Heartbeats, the failure detector that counts them, and the exact skipping of idle ones.
//!
//! A node whose heartbeats would tell its neighbours nothing sleeps. It is woken before that can change, and the
//! heartbeats that would still be in flight are then sent in the past. Their draws are keyed by their numbers, so
//! they meet the same fates as if they had never been skipped.

use faultgap_kernel::{Time, trace::TraceEvent};
use faultgap_topology::{LinkId, NodeId};

use super::{HEARTBEAT, Net, Occasion, Port, Transport};
use crate::Rules;

impl<R: Rules> Transport<R> {
    pub(super) fn beat(&mut self, node: NodeId, network: &mut Net<R>) {
        let is_idle = |port: &Port<R::View>| {
            let no_tickets = port
                .out
                .as_ref()
                .is_some_and(|out| out.ticket | out.echo | out.survey | out.survey_echo == 0);
            no_tickets && !port.link_state.dirty && port.link_state.stale == 0
        };
        let may_sleep = self.parameters.skip_within.is_some() && network.is_ordinary();
        let memory = &mut self.nodes[node as usize];
        if may_sleep && self.ports[self.graph.link_indices(node)].iter().all(is_idle) {
            (memory.asleep, memory.next_beat) = (true, network.now());
            return;
        }
        let beat = memory.beats;
        memory.beats = beat.wrapping_add(1);
        memory.next_beat = network.set_timer(node, HEARTBEAT, self.parameters.heartbeat);
        if let Some(patience) = self.parameters.patience {
            self.suspect_the_silent(node, patience, network);
        }
        self.step(node, Occasion::Beat(beat), network);
    }

    fn suspect_the_silent(&mut self, node: NodeId, patience: u32, network: &Net<R>) {
        let now = network.now();
        for link in self.graph.links(node) {
            let port = &mut self.ports[link as usize];
            port.silence = port.silence.saturating_add(1);
            if port.silence >= patience && !port.down {
                let (back, is_false) = (port.back, self.observer.truth.is_present(link));
                self.counts.false_suspicions += u64::from(is_false);
                self.clear_port(link, true, now);
                let silent_since =
                    now.saturating_sub(self.parameters.heartbeat.saturating_mul(u64::from(patience) + 1));
                if is_false && network.is_hampered(back, silent_since) {
                    self.ports[link as usize].misled = true;
                    self.observer.note_misled(now, node);
                }
                self.observer.detect(now);
                self.reconsider(node, now);
            }
        }
    }

    #[cold]
    pub(super) fn trace_suspicion(&self, link: LinkId, suspects: bool, now: Time) {
        let (node, neighbour) = (self.graph.source(link), self.graph.target(link));
        self.trace.note_at(node, now, || TraceEvent::Suspicion { node, neighbour, suspects });
    }

    /// With a detector: the most heartbeats for which a node has not heard a neighbour that is there, and that it
    /// does not suspect yet.
    pub(super) fn longest_silence(&self) -> Option<f64> {
        let trusted =
            (0..).zip(&self.ports).filter(|(link, port)| !port.down && self.observer.truth.is_present(*link));
        self.parameters.patience.map(|_| trusted.map(|(_, port)| port.silence).max().unwrap_or(0).into())
    }

    /// The heartbeats that a node has skipped since it fell asleep, on all its links together.
    pub(super) fn skipped_heartbeats(&self, node: NodeId, network: &Net<R>) -> u64 {
        if !self.nodes[node as usize].asleep {
            return 0;
        }
        let links = self.graph.links(node).filter(|&link| self.observer.truth.is_linked(link));
        self.beats_passed(node, network) * links.count() as u64
    }

    /// How many periods lie between the next heartbeat and its first moment that has not passed.
    fn beats_passed(&self, node: NodeId, network: &Net<R>) -> u64 {
        let (next_beat, period) = (self.nodes[node as usize].next_beat, self.parameters.heartbeat);
        let whole = network.now().saturating_sub(next_beat) / period;
        whole + u64::from(network.would_have_fired(node, HEARTBEAT, next_beat + whole * period))
    }

    /// Moves the next heartbeat on to that moment, and says by how many periods.
    fn pass_beats(&mut self, node: NodeId, network: &Net<R>) -> u64 {
        let (passed, memory) = (self.beats_passed(node, network), &mut self.nodes[node as usize]);
        memory.next_beat += passed * self.parameters.heartbeat;
        memory.beats = memory.beats.wrapping_add(passed as u32);
        passed
    }

    #[inline]
    pub(super) fn wake(&mut self, node: NodeId, network: &mut Net<R>) {
        if self.nodes[node as usize].asleep {
            self.catch_up(node, network);
        }
    }

    #[inline(never)]
    fn catch_up(&mut self, node: NodeId, network: &mut Net<R>) {
        let (first_time, first_beat) = (self.nodes[node as usize].next_beat, self.nodes[node as usize].beats);
        let (period, longest) = (self.parameters.heartbeat, self.parameters.skip_within.unwrap_or_default());
        self.counts.heartbeats += self.skipped_heartbeats(node, network);
        let skipped = self.pass_beats(node, network);
        let landed = network.now().saturating_sub(first_time + longest) / period;
        for offset in landed..skipped {
            let (beat, time) = (first_beat.wrapping_add(offset as u32), first_time + offset * period);
            for link in self.graph.links(node) {
                if self.observer.truth.is_linked(link) {
                    self.send_heartbeat(link, beat, time, network);
                }
            }
        }
        self.resume_beating(node, network);
    }

    /// Sets the heartbeat timer again, in its old phase.
    pub(super) fn resume_beating(&mut self, node: NodeId, network: &mut Net<R>) {
        self.pass_beats(node, network);
        self.nodes[node as usize].asleep = false;
        network.set_timer_at(node, HEARTBEAT, self.nodes[node as usize].next_beat);
    }

    pub(super) fn wake_around(&mut self, node: NodeId, network: &mut Net<R>) {
        self.wake(node, network);
        self.graph.links(node).for_each(|link| self.wake(self.graph.target(link), network));
    }

    pub(super) fn wake_all(&mut self, network: &mut Net<R>) {
        self.graph.nodes().for_each(|node| self.wake(node, network));
    }
}
