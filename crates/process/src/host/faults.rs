//! What faults do to the nodes of a process.

use faultgap_kernel::{
    Key,
    fault::{Corruption, Disturbance, Mode, Recovery, Scope},
};
use faultgap_state::Variable;
use faultgap_topology::{LinkId, NodeId};

use super::{Event, Host, Net, Trigger, nodes::Nodes};
use crate::{Handlers, Kinds};

impl<H: Handlers> Host<H> {
    pub(super) fn disturb(&mut self, disturbance: &Disturbance, network: &mut Net<H>) {
        match *disturbance {
            Disturbance::Corrupt { node, ref corruption, key } => {
                self.nodes.corrupt(node, Some(corruption), key, loses_all(corruption));
                self.observe(node, Trigger::Fault, network);
            }
            Disturbance::Crash(node) => {
                self.nodes.presence.set_up(node, false);
                self.observe(node, Trigger::Fault, network);
            }
            Disturbance::Recover { node, recovery, key } => self.recover(node, recovery, key, network),
            Disturbance::Resume(node) => self.react(node, false, network),
            Disturbance::Drift { node, rate } => self.nodes.drift(node, network.now(), rate),
            Disturbance::Unlink(link) => self.set_linked(link, false, network),
            Disturbance::Relink(link) => self.set_linked(link, true, network),
            Disturbance::Litter { link, key } => self.plant_garbage(link, key, network),
            Disturbance::Reconfigure { node, ref mode } => {
                self.nodes.reconfigure(node, mode.as_ref());
                self.observe(node, Trigger::Fault, network);
            }
            _ => {}
        }
    }

    /// The node is judged only once it has started again, so a leader that `start` deposes is never seen to return.
    fn recover(&mut self, node: NodeId, recovery: Recovery, key: Key, network: &mut Net<H>) {
        if self.nodes.lose(node, recovery, key) {
            self.observe(node, Trigger::Fault, network);
            let absent = self.nodes.graph.links(node).filter(|&link| !self.nodes.presence.is_linked(link));
            self.untold.extend(absent.map(|link| (link, false)));
        }
        self.nodes.presence.set_up(node, true);
        self.catch_up(node, true, network);
        self.observe(node, Trigger::Recovery, network);
    }

    fn set_linked(&mut self, link: LinkId, up: bool, network: &mut Net<H>) {
        let links = [link, network.graph().reverse(link)];
        links.iter().for_each(|&link| self.nodes.presence.set_linked(link, up));
        for link in links {
            let node = network.graph().source(link);
            self.untold.insert(link, up);
            let acted = self.catch_up(node, false, network);
            self.observe(node, acted.map_or(Trigger::Fault, Trigger::Reaction), network);
        }
    }

    pub(super) fn react(&mut self, node: NodeId, start: bool, network: &mut Net<H>) {
        if let Some(name) = self.catch_up(node, start, network) {
            self.observe(node, Trigger::Reaction(name), network);
        }
    }

    /// Tells the node what has become of its links, and starts it if that is due, unless it cannot act. Names the last
    /// handler that ran.
    fn catch_up(&mut self, node: NodeId, start: bool, network: &mut Net<H>) -> Option<&'static str> {
        if !self.started || !self.nodes.presence.is_up(node) || network.is_paused(node) {
            self.unstarted.extend(start.then_some(node));
            return None;
        }
        let links = network.graph().links(node);
        let mut events: Vec<_> = self
            .untold
            .extract_if(links.clone(), |_, _| true)
            .map(|(link, up)| Event::Link(link - links.start, up))
            .collect();
        let start = (self.unstarted.remove(&node) || start).then_some(Event::Start);
        let name = start.as_ref().or(events.last()).map(|event| self.nodes.name(event));
        events.drain(..).chain(start).for_each(|event| self.handle(node, event, network));
        name
    }

    pub(super) fn plant_garbage(&self, link: LinkId, key: Key, network: &mut Net<H>) {
        let (graph, draws) = (&self.nodes.graph, &mut key.stream());
        network.plant(link, &Kinds::garbage(None, &self.fields, graph, graph.target(link), draws), draws);
    }

    /// A message is about to arrive, and it may be the one that was garbled.
    pub(super) fn note_garbled(&mut self, node: NodeId, link: LinkId, network: &Net<H>) {
        let is_forged = self.garbled.take() == Some(link) && network.is_forged();
        if let Some((watch, nodes)) = self.judged().filter(|_| is_forged) {
            watch.judge.follow_states(nodes);
            watch.observer.note_misled(network.now(), node, nodes.edges());
        }
    }
}

/// Whether the node loses even what it has not declared.
pub fn loses_all(corruption: &Corruption) -> bool {
    corruption.wipes() && corruption.scope == Scope::Node && corruption.variables.is_empty()
}

impl<H: Handlers> Nodes<H> {
    /// Takes from a node what a crash does. False if that is nothing.
    pub fn lose(&mut self, node: NodeId, recovery: Recovery, key: Key) -> bool {
        let layout = self.layout(node);
        let loses = recovery != Recovery::Stable || layout.variables.iter().any(|variable| variable.durable);
        if loses {
            self.corrupt(node, layout.recovery(recovery).as_ref(), key, true);
        }
        loses
    }

    /// A node that has `lost_memory` goes through `init` again.
    fn corrupt(&mut self, node: NodeId, corruption: Option<&Corruption>, key: Key, lost_memory: bool) {
        match self.corrupted(node, corruption, key, lost_memory) {
            Ok((state, memory)) => {
                memory.filter(|_| lost_memory).into_iter().for_each(|new| self.memories[node as usize] = new);
                self.write(node, state);
            }
            Err(reason) => self.fail(reason),
        }
    }

    /// A corruption that fails is let through, to fail with its cause.
    pub fn would_change(&mut self, node: NodeId, corruption: &Corruption, key: Key) -> bool {
        let draw_counts = self.context.draw_counts[node as usize];
        let corrupted = self.corrupted(node, Some(corruption), key, false);
        self.context.draw_counts[node as usize] = draw_counts;
        let loses_memory = loses_all(corruption) && size_of::<H::Memory>() > 0;
        loses_memory || !corrupted.is_ok_and(|(state, _)| state == self.states[node as usize])
    }

    /// The node's state after a corruption, and a new memory if it went through `init`, which is what gives wiped
    /// variables their values.
    fn corrupted(
        &mut self,
        node: NodeId,
        corruption: Option<&Corruption>,
        key: Key,
        lost_memory: bool,
    ) -> Result<(H::State, Option<H::Memory>), String> {
        self.reveal(node)?;
        let wipe = corruption.filter(|corruption| corruption.wipes());
        let newborn = (lost_memory || wipe.is_some()).then(|| self.newborn(node)).transpose()?;
        let layout = self.layout(node);
        let mut values = layout.values(&self.states[node as usize]);
        if let Some((wipe, (state, _))) = wipe.zip(newborn.as_ref()) {
            let (initial, named) = (layout.values(state), &wipe.variables);
            let is_wiped =
                |variable: &Variable| named.is_empty() || named.iter().any(|name| name == variable.name);
            for (_, run) in layout.runs().filter(|(variable, _)| is_wiped(variable)) {
                values[run.clone()].copy_from_slice(&initial[run]);
            }
        } else if let Some(corruption) = corruption {
            let refused = |problem| format!("a fault wrote to node {}: {problem}", self.graph.name(node));
            values = layout.damage(&values, corruption, &mut key.stream()).map_err(refused)?;
        }
        Ok((layout.state(&values), newborn.map(|(_, memory)| memory)))
    }

    fn newborn(&mut self, node: NodeId) -> Result<(H::State, H::Memory), String> {
        let layout = self.layout(node);
        let (protocol, constants, mut state) =
            (self.modes.of(node).unwrap_or(&self.protocol), layout.node(), layout.state(&layout.initial()));
        let memory = protocol.init(constants, &mut state, &mut self.context.draws(node));
        protocol.reveal(constants, &mut state, &memory).map(|()| (state, memory))
    }

    /// The node takes the nearest state that it can have under its new options.
    fn reconfigure(&mut self, node: NodeId, mode: Option<&Mode>) {
        let revealed = self.reveal(node);
        let before = self.layout(node);
        let (values, variables) = (before.values(&self.states[node as usize]), before.variables);
        self.switch(node, mode);
        let layout = self.layout(node);
        let is_alike = variables.len() == layout.variables.len()
            && variables.iter().zip(&layout.variables).all(|(old, new)| old.has_slots_of(new));
        if !is_alike {
            self.fail("a change of mode cannot give variables other lengths".into());
        } else if variables == layout.variables {
            self.write(node, self.states[node as usize].clone());
        } else {
            let fitted = layout.state(&layout.clamp(values));
            revealed.err().into_iter().for_each(|reason| self.fail(reason));
            self.write(node, fitted);
        }
    }
}
