//! Runs the real handlers of one node from any state, and says what they make of it.

use std::sync::Arc;

use faultgap_kernel::{Budget, Key, Network, Process, Stage, link::Links, trace::Trace};
use faultgap_topology::{Graph, LinkId, NodeId};
use rand::RngExt;

use super::{
    super::{AtomicSettings, BACKOFF, Content, Frame, HEARTBEAT, Net, NodeMemory, RETRY, Ticket, Transport},
    probe::{Probe, Reading},
};
use crate::{Execution, Neighbour, Setup, Start, observer::RulesObserver};

/// What a link carries: the fields of a [`Content`].
pub type Said = (LinkId, [u64; 6]);

/// All that one node holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Local {
    pub moves: u32,
    pub read: i64,
    /// The transport's variables, the ticket first.
    pub values: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Event {
    Start,
    /// The back-off ends, and any ticket that is drawn has this place among all of the run.
    BackOff(u64),
    /// Any timer but a back-off that begins an attempt.
    Timers,
    Frame(Said),
}

pub struct Harness {
    transport: Transport<Probe>,
    network: Net<Probe>,
    /// The planted flaw: a node takes up echoes even while it has an attempt.
    echoes_while_busy: bool,
}

/// Hands each value that a node's handlers read to `field`, which may change it. The rest is for the observer.
fn visit(transport: &mut Transport<Probe>, node: NodeId, mut field: impl FnMut(u64) -> u64) {
    macro_rules! pass {
        ($($number:expr),*; $($flag:expr),*) => {{
            $($number = field($number.into()).try_into().unwrap();)*
            $($flag = field($flag.into()) == 1;)*
        }};
    }
    let NodeMemory {
        ticket,
        survey,
        source,
        unheard,
        awaited,
        digest_of_caches,
        changed,
        enabled,
        stall: _,
        draws: _,
        next_beat: _,
        beats: _,
        asleep: _,
        tainted: _,
    } = &mut transport.nodes[node as usize];
    pass!(*ticket, *survey, *source, *unheard, *awaited, *digest_of_caches; *changed, *enabled);
    for link in transport.graph.link_indices(node) {
        let port = &mut transport.ports[link];
        pass!(port.heard_ticket, port.survey_ticket, port.echoed_ticket, port.echoed_survey; port.awaited);
        let Content { view, digest, ticket, echo, survey, survey_echo } =
            port.out.as_mut().expect("it is built");
        pass!(*view, *digest, *ticket, *echo, *survey, *survey_echo;);
        for kept in [&mut transport.caches, &mut transport.snapshots, &mut transport.survey_snapshots] {
            if let Some(neighbour) = kept.get_mut(link) {
                *neighbour = if neighbour.present { neighbour.clone() } else { Neighbour::default() };
                pass!(neighbour.view, neighbour.digest; neighbour.present);
            }
        }
    }
}

impl Harness {
    pub fn new(graph: Arc<Graph>, radius: u32, echoes_while_busy: bool) -> Self {
        let (links, budget) =
            (Arc::new(Links::usual(&graph)), Budget { events: u64::MAX, in_flight: u64::MAX });
        let parameters =
            AtomicSettings::default().prepare(&links, &mut Vec::new()).unwrap().with_every_heartbeat();
        let stage =
            Stage { graph, links, absent: Vec::new(), key: Key::new(1, 0), budget, trace: Trace::default() };
        let setup = Setup::new(Execution::Transport(parameters), Start::Initial);
        let mut transport =
            Transport::new(RulesObserver::new(&radius, &stage, &setup), parameters, &stage, &setup.start);
        let mut network = Network::new(&stage, <Transport<Probe>>::TIMERS);
        transport.wake_all(&mut network);
        stage.graph.nodes().for_each(|node| _ = transport.observer.truth.set(node, Reading::default()));
        Self { transport, network, echoes_while_busy }
    }

    pub fn local(&mut self, node: NodeId) -> Local {
        let (Reading { moves, read }, mut values) = (*self.transport.observer.truth.state(node), Vec::new());
        visit(&mut self.transport, node, |value| *values.push_mut(value));
        Local { moves, read, values }
    }

    /// Each state that the event can lead to, with all that the node's ports have said on the way.
    pub fn reactions(&mut self, node: NodeId, local: &Local, event: Event) -> Vec<(Local, Vec<Said>)> {
        match event {
            Event::Start => vec![self.react(node, local, |transport, network| {
                transport.reconsider(node, 0);
                transport.step_unprompted(node, network);
            })],
            Event::BackOff(rank) => vec![self.react(node, local, |transport, network| {
                let ticket =
                    |draws: u32| transport.node_key.at_pair(node, draws + 1).stream().random::<Ticket>();
                transport.nodes[node as usize].draws =
                    (0..).find(|&draws| ticket(draws) >> 61 == rank).unwrap();
                transport.on_timer(node, BACKOFF, network);
                assert_eq!(transport.nodes[node as usize].ticket >> 61, rank);
            })],
            Event::Timers => {
                let idle_back_off = (local.values[0] != 0).then_some((BACKOFF, 0));
                let timers =
                    [(HEARTBEAT, 0), (RETRY, 0), (RETRY, u32::MAX - 1)].into_iter().chain(idle_back_off);
                let fire = |(timer, stall)| {
                    self.react(node, local, |transport, network| {
                        transport.nodes[node as usize].stall = stall;
                        transport.on_timer(node, timer, network);
                    })
                };
                timers.map(fire).collect()
            }
            Event::Frame((link, [view, digest, ticket, echo, survey, survey_echo])) => {
                Vec::from([false, true].map(|poll| {
                    let content = Content {
                        view: view as u32,
                        digest: digest as u32,
                        ticket,
                        echo,
                        survey,
                        survey_echo,
                    };
                    let frame = Frame { content, poll, epoch: 0, garbled: false };
                    self.react(node, local, |transport, network| {
                        transport.on_message(node, link, frame, network)
                    })
                }))
            }
        }
    }

    fn react(
        &mut self,
        node: NodeId,
        local: &Local,
        handle: impl FnOnce(&mut Transport<Probe>, &mut Net<Probe>),
    ) -> (Local, Vec<Said>) {
        let (Self { transport, network, echoes_while_busy }, mut values) = (&mut *self, local.values.iter());
        transport.observer.truth.set(node, Reading { moves: local.moves, read: local.read });
        visit(transport, node, |_| *values.next().unwrap());
        // The observer's counts of what is under way mean nothing here, and must only not fall below zero.
        transport.pending.causes = 1 << 20;
        transport.ports.iter_mut().for_each(|port| (port.link_state.current, port.link_state.stale) = (1, 1));
        let links = transport.graph.links(node);
        let mut said = Vec::new();
        let mut listen = |transport: &Transport<Probe>| {
            for link in links.clone() {
                let Content { view, digest, ticket, echo, survey, survey_echo } =
                    *transport.ports[link as usize].content();
                said.push((link, [view.into(), digest.into(), ticket, echo, survey, survey_echo]));
            }
        };
        listen(transport);
        handle(transport, network);
        listen(transport);
        if *echoes_while_busy {
            for port in &mut transport.ports[links.start as usize..links.end as usize] {
                (port.echoed_ticket, port.echoed_survey) = (port.heard_ticket, port.survey_ticket);
            }
            transport.nodes[node as usize].changed = true;
            transport.step_unprompted(node, network);
            listen(transport);
        }
        (self.local(node), said)
    }
}
