//! Every node's state and memory, and the calls of its handlers.

use std::sync::Arc;

use faultgap_kernel::{Key, Stage, Time, Timer, fault::Mode, whereabouts};
use faultgap_observer::{All, Edges, Presence, Totals};
use faultgap_rules::{Modes, Setup};
use faultgap_state::{Identifiers, Layout, Node, initial_states};
use faultgap_topology::{Graph, LinkId, NodeId, Port};

use super::{
    clocks::Clocks,
    outbox::{Backend, NodeOutbox},
};
use crate::{Draws, Handlers, Kinds, Me, tests::AllOf};

/// What makes a handler run.
#[derive(Clone)]
pub enum Event<M> {
    Start,
    /// It has crossed this link.
    Message(LinkId, M),
    Timer(Timer),
    Link(Port, bool),
}

pub struct Nodes<H: Handlers> {
    pub graph: Arc<Graph>,
    /// The constants under the scenario's options.
    pub protocol: H,
    pub modes: Modes<H>,
    pub states: Vec<H::State>,
    pub memories: Vec<H::Memory>,
    pub presence: Presence,
    pub context: Context,
    /// For each link, the port at which it arrives.
    ports: Vec<Port>,
    key: Key,
    identifiers: Option<Identifiers>,
}

/// What handlers reach through their outbox, but for the links.
pub struct Context {
    pub draws_key: Key,
    pub draw_counts: Vec<u32>,
    pub clocks: Clocks,
    pub failure: Option<String>,
}

impl Context {
    #[inline]
    pub fn draws(&mut self, node: NodeId) -> Draws<'_> {
        Draws { key: &self.draws_key, node, draw_counts: &mut self.draw_counts }
    }
}

/// A node's ports are in the order of its neighbours, which is the order in which their links come.
fn arrival_ports(graph: &Graph) -> Vec<Port> {
    let mut taken = vec![0; graph.node_count() as usize];
    let next_port = |&target: &NodeId| {
        taken[target as usize] += 1;
        taken[target as usize] - 1
    };
    graph.rows().1.iter().map(next_port).collect()
}

/// The constants with any identifiers that the scenario chooses.
pub fn identified<H: Handlers>(mut protocol: H, identifiers: &Option<Identifiers>) -> H {
    identifiers.iter().for_each(|chosen| protocol.set_identifiers(chosen.clone()));
    protocol
}

impl<H: Handlers> Nodes<H> {
    /// Each node is as `init` leaves it.
    pub fn new(options: &H::Options, stage: &Stage, setup: &Setup) -> Self {
        let identifiers = setup.identifiers(&stage.graph, stage.key.named("constants"));
        let failure = identifiers.as_ref().err().map(ToString::to_string);
        let identifiers = identifiers.unwrap_or_default();
        let usual = identified(H::new(options, &stage.graph, stage.key), &identifiers);
        let (graph, count) = (stage.graph.clone(), stage.graph.node_count());
        let mut context = Context {
            draws_key: stage.key.named("constants").named("draws"),
            draw_counts: vec![0; count as usize],
            clocks: Clocks::default(),
            failure,
        };
        let mut states: Vec<H::State> = initial_states(&graph, |node| usual.variables(node));
        let init = |(node, state)| usual.init(Node::of(&graph, node), state, &mut context.draws(node));
        let memories = graph.nodes().zip(&mut states).map(init).collect();
        let mut presence = Presence::new(&graph);
        stage.absent_links().for_each(|link| presence.set_linked(link, false));
        Self {
            ports: arrival_ports(&graph),
            graph,
            protocol: usual,
            modes: Modes::default(),
            states,
            memories,
            presence,
            context,
            key: stage.key,
            identifiers,
        }
    }

    /// The constants under the node's options.
    #[inline(always)]
    pub fn protocol_of(&self, node: NodeId) -> &H {
        self.modes.of(node).unwrap_or(&self.protocol)
    }

    /// The port at which a link arrives. It cannot panic, so it costs nothing unless it is used.
    #[inline(always)]
    pub fn port(&self, link: LinkId) -> Port {
        self.ports.get(link as usize).copied().unwrap_or_default()
    }

    /// Runs one of the node's handlers. A handler that has no other call on that kind of backend is inlined.
    #[inline(always)]
    pub fn call<B: Backend<H::Message> + ?Sized>(
        &mut self,
        index: NodeId,
        backend: &mut B,
        handler: impl FnOnce(&H, &mut Me<H>, &mut NodeOutbox<H, B>),
    ) {
        let Self { graph, protocol, modes, states, memories, context, .. } = self;
        if H::PRINTS {
            whereabouts::set(Some(index), backend.moment());
        }
        let links = match graph.rows().0.get(index as usize..index as usize + 2) {
            Some(&[first, end]) => first..end,
            _ => 0..0,
        };
        let protocol = modes.of(index).unwrap_or(protocol);
        let (state, memory) = (&mut states[index as usize], &mut memories[index as usize]);
        let me = &mut Me { index, degree: links.end - links.start, state, memory };
        handler(protocol, me, &mut NodeOutbox { protocol, node: index, links, backend, context });
    }

    /// The same for any event, compiled once for all the backends on which speed matters less.
    #[inline(never)]
    pub fn handle(&mut self, node: NodeId, event: Event<H::Message>, backend: &mut dyn Backend<H::Message>) {
        let from = if let Event::Message(link, _) = event { self.port(link) } else { 0 };
        self.call(node, backend, |protocol, me, out| match event {
            Event::Start => protocol.start(me, out),
            Event::Message(_, message) => protocol.on_message(me, from, message, out),
            Event::Timer(timer) => protocol.on_timer(me, timer, out),
            Event::Link(port, up) => protocol.on_link(me, port, up, out),
        });
    }

    /// What a trace calls the event.
    pub fn name(&self, event: &Event<H::Message>) -> &'static str {
        match event {
            Event::Start => "start",
            Event::Message(_, message) => message.kind(),
            Event::Timer(timer) => self.protocol.timer_name(*timer),
            Event::Link(..) => "link",
        }
    }

    #[inline]
    pub fn node(&self, node: NodeId) -> Node {
        Node::of(&self.graph, node)
    }

    pub fn layout(&self, node: NodeId) -> Layout<'_> {
        Layout::new(
            &self.graph,
            node,
            self.protocol_of(node).variables(self.node(node)).into_iter().collect(),
        )
    }

    #[inline]
    pub fn all<'a>(&'a self, totals: Totals, moved: &'a [NodeId]) -> AllOf<'a, H> {
        let Self { graph, states, memories, presence, .. } = self;
        All { graph, states, memories, totals, moved, presence }
    }

    pub fn edges(&self) -> Edges<'_> {
        Edges { graph: &self.graph, presence: &self.presence }
    }

    /// Brings the node's state up to date with its memory.
    #[inline]
    pub fn reveal(&mut self, node: NodeId) -> Result<(), String> {
        let (constants, place) = (self.node(node), node as usize);
        let protocol = self.modes.of(node).unwrap_or(&self.protocol);
        let revealed = protocol.reveal(constants, &mut self.states[place], &self.memories[place]);
        revealed.map_err(|reason| {
            whereabouts::set_node(Some(node));
            whereabouts::locate(reason)
        })
    }

    pub fn write(&mut self, node: NodeId, state: H::State) {
        let protocol = self.modes.of(node).unwrap_or(&self.protocol);
        protocol.impose(self.node(node), &state, &mut self.memories[node as usize]);
        self.states[node as usize] = state;
    }

    /// Gives the node the options of `mode`, or else the scenario's.
    pub fn switch(&mut self, node: NodeId, mode: Option<&Mode>) {
        let in_mode = |options: &_| self.protocol.in_mode(options, &self.graph, self.key);
        self.modes.switch(node, mode, &self.graph, |options| identified(in_mode(options), &self.identifiers));
    }

    pub fn fail(&mut self, reason: String) {
        self.context.failure.get_or_insert(reason);
    }

    pub fn failure(&self) -> Option<&str> {
        let of_modes = || self.modes.iter().find_map(|(protocol, _)| protocol.failure());
        self.protocol.failure().or_else(of_modes).or(self.context.failure.as_deref())
    }

    #[inline(always)]
    pub fn has_failed(&self) -> bool {
        self.context.failure.is_some() || self.protocol.failure().is_some()
    }

    pub fn drift(&mut self, node: NodeId, now: Time, rate: f64) {
        self.context.clocks.set_rate(node, now, rate);
    }
}
