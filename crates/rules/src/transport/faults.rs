//! What faults do to the transport's own variables.

use faultgap_kernel::{
    Stream, Time,
    fault::{Corruption, Damage, Disturbance, Recovery, Scope},
};
use faultgap_topology::{LinkId, NodeId};
use rand::RngExt;

use super::{BACKOFF, Content, Frame, Net, RETRY, Ticket, Transport, settings::STALL};
use crate::{Neighbour, Rules, random_state};

/// Draws garbage. After a fault it is near the present states; in a random start it is unrelated to them.
struct Garbage {
    draws: Stream,
    from_scratch: bool,
}

impl<R: Rules> Transport<R> {
    pub(super) fn apply_fault(&mut self, disturbance: &Disturbance, network: &mut Net<R>) {
        let ends = |link| vec![self.graph.source(link), self.graph.target(link)];
        let nodes = match *disturbance {
            Disturbance::Corrupt { node, .. }
            | Disturbance::Crash(node)
            | Disturbance::Recover { node, .. }
            | Disturbance::Reconfigure { node, .. } => vec![node],
            Disturbance::Unlink(link) | Disturbance::Relink(link) => ends(link),
            Disturbance::Litter { link, key } => {
                return self.plant_garbage(
                    link,
                    &mut Garbage { draws: key.stream(), from_scratch: false },
                    network,
                );
            }
            // Skipped heartbeats can be made up for only on an ordinary network, so none sleeps on any other.
            Disturbance::Pause(_)
            | Disturbance::Drift { .. }
            | Disturbance::Tap(..)
            | Disturbance::Intercept(..)
                if network.is_ordinary() =>
            {
                return self.wake_all(network);
            }
            Disturbance::Resume(node) => return self.restart(node, network),
            _ => return,
        };
        nodes.iter().for_each(|&node| self.wake_around(node, network));
        self.observer.disturb(network.now(), disturbance);
        match *disturbance {
            Disturbance::Corrupt { node, ref corruption, key } if corruption.scope == Scope::Node => {
                match corruption.damage {
                    _ if !self.observer.truth.is_up(node) => {}
                    Damage::Wipe => self.forget(node, network),
                    _ => self.scramble(
                        node,
                        &mut Garbage { draws: key.with(self.key).stream(), from_scratch: false },
                        network,
                    ),
                }
            }
            Disturbance::Crash(node) => self.forget(node, network),
            Disturbance::Recover { node, recovery, key } => {
                self.resume_beating(node, network);
                if recovery == Recovery::Arbitrary {
                    self.scramble(
                        node,
                        &mut Garbage { draws: key.with(self.key).stream(), from_scratch: false },
                        network,
                    );
                }
            }
            Disturbance::Unlink(link) | Disturbance::Relink(link) => {
                for link in [link, self.graph.reverse(link)] {
                    self.clear_port(link, !self.observer.truth.is_linked(link), network.now());
                    self.set_out(link, None);
                    self.end_attempt(self.graph.source(link));
                }
            }
            _ => {}
        }
        let harmless = match *disturbance {
            Disturbance::Crash(_) => true,
            Disturbance::Recover { node, recovery, .. } => {
                self.observer.truth.layout(node).recovery(recovery).is_none()
            }
            _ => false,
        };
        for node in nodes {
            if !harmless {
                self.taint(node);
            }
            self.restart(node, network);
        }
    }

    /// Takes stock after a fault. The victim acts at once, unless it has crashed or is paused.
    fn restart(&mut self, node: NodeId, network: &mut Net<R>) {
        self.nodes[node as usize].changed = true;
        self.compare_ends_around(node);
        self.reconsider(node, network.now());
        self.step_if_able(node, network);
    }

    /// Before the start, the step waits for the faults of time 0.
    pub(super) fn step_if_able(&mut self, node: NodeId, network: &mut Net<R>) {
        if let Some(starters) = &mut self.starters {
            starters.push(node);
        } else if self.observer.truth.is_up(node) && !network.is_paused(node) {
            self.step_unprompted(node, network);
        }
    }

    pub(super) fn start_from_garbage(&mut self, network: &mut Net<R>) {
        self.wake_all(network);
        for node in self.graph.nodes() {
            let garbage = &mut Garbage { draws: self.key.at(node.into()).stream(), from_scratch: true };
            self.scramble(node, garbage, network);
            for link in self.graph.links(node) {
                (0..garbage.draws.random_range(0..=2))
                    .for_each(|_| self.plant_garbage(link, garbage, network));
            }
        }
        self.graph.nodes().for_each(|node| self.restart(node, network));
    }

    /// Marks the attempts within the rule's radius of `node` as no longer sure to be atomic.
    fn taint(&mut self, node: NodeId) {
        let mut near = vec![node];
        for _ in 0..=u8::from(self.has_digests()) {
            near = near.iter().flat_map(|&node| self.graph.neighbours(node)).chain(&near).copied().collect();
        }
        near.into_iter().for_each(|node| self.set_ticket(node, self.nodes[node as usize].ticket, true));
    }

    /// Empties what a port has heard.
    pub(super) fn clear_port(&mut self, link: LinkId, down: bool, now: Time) {
        let node = self.graph.source(link);
        self.trace_suspicion(link, down && self.observer.truth.is_linked(link), now);
        let (port, cache) = (&mut self.ports[link as usize], &mut self.caches[link as usize]);
        let unheard = &mut self.nodes[node as usize].unheard;
        *unheard = *unheard + u32::from(!down) - u32::from(!cache.present && !port.down);
        (port.heard_ticket, port.survey_ticket, port.echoed_ticket, port.echoed_survey, port.silence) =
            (0, 0, 0, 0, 0);
        (port.down, port.misled, cache.present) = (down, false, false);
        self.nodes[node as usize].changed = true;
        for snapshots in [&mut self.snapshots, &mut self.survey_snapshots] {
            snapshots.get_mut(link as usize).into_iter().for_each(|snapshot| snapshot.present = false);
        }
        self.compare_ends(self.graph.reverse(link));
    }

    fn forget(&mut self, node: NodeId, network: &mut Net<R>) {
        self.end_attempt(node);
        self.nodes[node as usize].survey = 0;
        for link in self.graph.links(node) {
            self.clear_port(link, !self.observer.truth.is_linked(link), network.now());
            self.set_out(link, None);
        }
        network.cancel_timer(node, BACKOFF);
        network.cancel_timer(node, RETRY);
    }

    /// Fills the node's transport variables with garbage. Its heartbeat keeps its phase.
    fn scramble(&mut self, node: NodeId, garbage: &mut Garbage, network: &mut Net<R>) {
        self.forget(node, network);
        let links = self.graph.links(node);
        for link in links.clone() {
            if !self.observer.truth.is_linked(link) {
                continue;
            }
            let out = self.garbage_content(link, garbage);
            self.set_out(link, Some(out));
            let back = self.graph.reverse(link);
            let Content { view, digest, ticket, survey, echo, survey_echo } =
                self.garbage_content(back, garbage);
            self.caches[link as usize] = Neighbour::new(view, digest);
            let port = &mut self.ports[link as usize];
            (port.heard_ticket, port.survey_ticket, port.echoed_ticket, port.echoed_survey) =
                (ticket, survey, echo, survey_echo);
            port.silence =
                self.parameters.patience.map_or(0, |patience| garbage.draws.random_range(0..patience));
            let mut snapshot = || {
                let Content { view, digest, .. } = self.garbage_content(back, garbage);
                Neighbour { view, digest, present: garbage.draws.random() }
            };
            let snapshots = [self.parameters.atomic.then(&mut snapshot), self.surveys().then(&mut snapshot)];
            for (kept, snapshot) in
                [&mut self.snapshots, &mut self.survey_snapshots].into_iter().zip(snapshots)
            {
                snapshot.into_iter().for_each(|snapshot| kept[link as usize] = snapshot);
            }
        }
        self.set_ticket(node, garbage.ticket(self.parameters.atomic), true);
        let survey = garbage.ticket(self.surveys());
        let memory = &mut self.nodes[node as usize];
        (memory.unheard, memory.survey, memory.stall) = (0, survey, garbage.draws.random_range(0..STALL));
        memory.source = links.start + garbage.draws.random_range(0..links.len().max(1) as u32);
        for (timer, period) in [(BACKOFF, self.parameters.backoff), (RETRY, self.parameters.retry)] {
            if period > 0 && garbage.draws.random() {
                network.set_timer(node, timer, garbage.draws.random_range(1..=period));
            }
        }
    }

    fn plant_garbage(&mut self, link: LinkId, garbage: &mut Garbage, network: &mut Net<R>) {
        self.wake(self.graph.source(link), network);
        let (content, poll) =
            (self.garbage_content(link, garbage), self.parameters.atomic && garbage.draws.random());
        let epoch = self.ports[link as usize].link_state.epoch.wrapping_sub(1);
        network.plant(link, &Frame { content, poll, epoch, garbled: false }, &mut garbage.draws);
        self.add_stale(link, 1);
    }

    /// Replaces the view and digest, and leaves the tickets: the worst case, since an echo then vouches for a lie.
    pub(super) fn damage_frame(&mut self, link: LinkId, frame: &mut Frame<R::View>, draws: &mut Stream) {
        let garbage = &mut Garbage { draws: draws.clone(), from_scratch: false };
        let Content { view, digest, .. } = self.garbage_content(link, garbage);
        (frame.content.view, frame.content.digest, frame.garbled) = (view, digest, true);
        self.taint(self.graph.target(link));
    }

    /// Something that could have been sent on `link`.
    fn garbage_content(&self, link: LinkId, garbage: &mut Garbage) -> Content<R::View> {
        let (truth, sender) = (&self.observer.truth, self.graph.source(link));
        let (rules, constants, draws) = (truth.rules_of(sender), truth.node(sender), &mut garbage.draws);
        let state = if garbage.from_scratch {
            random_state(rules.variables(constants), constants, draws)
        } else {
            let layout = truth.layout(sender);
            let values = layout.damage(&layout.values(truth.state(sender)), &Corruption::default(), draws);
            layout.state(&values.expect("only writing given values can fail"))
        };
        Content {
            view: rules.view(constants, &state, link - self.graph.links(sender).start),
            digest: rules.largest_digest().map_or(0, |largest| draws.random_range(0..=largest)),
            ticket: garbage.ticket(self.parameters.atomic),
            echo: garbage.ticket(self.parameters.atomic),
            survey: garbage.ticket(self.surveys()),
            survey_echo: garbage.ticket(self.surveys()),
        }
    }
}

impl Garbage {
    /// Zero or random with equal odds, if the field is in use.
    fn ticket(&mut self, in_use: bool) -> Ticket {
        if in_use && self.draws.random() { self.draws.random() } else { 0 }
    }
}
