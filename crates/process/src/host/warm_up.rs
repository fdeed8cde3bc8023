//! `start: legitimate`. A process is more than its variables, so it is run before the trial, with no faults and no loss,
//! and the trial begins at a moment of that run: with its states, its running timers and its messages in flight.

use std::collections::BTreeMap;

use faultgap_kernel::{
    Key, Message, Network, Stage, Time, Timer,
    trace::{TimerEvent, Trace},
    whereabouts,
};
use faultgap_topology::{LinkId, NodeId};
use rand::RngExt;

use super::{
    Net,
    judge::Judge,
    nodes::{Event, Nodes},
    outbox::{Backend, trace_timer},
};
use crate::Handlers;

/// An event's time, and then its place among all that were scheduled.
type AgendaKey = (Time, u64);

/// Links that keep their latency, and deliver every message in order.
struct WarmUp<'a, M> {
    network: &'a Network<M>,
    is_linked: Vec<bool>,
    key: Key,
    now: Time,
    scheduled: u64,
    agenda: BTreeMap<AgendaKey, (NodeId, Event<M>)>,
    timers: BTreeMap<(NodeId, Timer), AgendaKey>,
    /// By link.
    last_arrivals: Vec<Time>,
}

impl<M> WarmUp<'_, M> {
    fn schedule(&mut self, time: Time, node: NodeId, event: Event<M>) -> AgendaKey {
        self.scheduled += 1;
        self.agenda.insert((time, self.scheduled), (node, event));
        (time, self.scheduled)
    }
}

impl<M: Message> Backend<M> for WarmUp<'_, M> {
    fn now(&self) -> Time {
        self.now
    }

    fn moment(&self) -> Time {
        whereabouts::BEFORE_THE_START
    }

    fn send(&mut self, link: LinkId, message: &M) {
        if !self.is_linked[link as usize] {
            return;
        }
        let delay = self.network.latency(link, &mut self.key.at(self.scheduled).stream());
        let arrival = self.last_arrivals[link as usize].max(self.now.saturating_add(delay));
        self.last_arrivals[link as usize] = arrival;
        self.schedule(arrival, self.network.graph().target(link), Event::Message(link, message.clone()));
    }

    fn set_timer(&mut self, node: NodeId, timer: Timer, delay: Time) -> Time {
        self.cancel_timer(node, timer);
        let place = self.schedule(self.now.saturating_add(delay.max(1)), node, Event::Timer(timer));
        self.timers.insert((node, timer), place);
        place.0
    }

    fn cancel_timer(&mut self, node: NodeId, timer: Timer) {
        self.timers.remove(&(node, timer)).and_then(|place| self.agenda.remove(&place));
    }

    fn tracing(&self) -> Option<&Trace> {
        None
    }
}

pub fn run<H: Handlers>(
    nodes: &mut Nodes<H>,
    judge: &mut Judge<H>,
    silent: bool,
    stage: &Stage,
    network: &mut Net<H>,
) {
    let (graph, key) = (&stage.graph, stage.key.named("warm-up"));
    let mut warm_up = WarmUp {
        network,
        is_linked: (0..graph.link_count()).map(|link| nodes.presence.is_linked(link)).collect(),
        key,
        now: 0,
        scheduled: 0,
        agenda: BTreeMap::new(),
        timers: BTreeMap::new(),
        last_arrivals: vec![0; graph.link_count() as usize],
    };
    for link in stage.absent_links() {
        let node = graph.source(link);
        warm_up.schedule(0, node, Event::Link(link - graph.links(node).start, false));
    }
    graph.nodes().for_each(|node| _ = warm_up.schedule(0, node, Event::Start));
    let Some(end) = play(&mut warm_up, nodes, judge, silent, stage) else {
        let cause = if stage.absent.is_empty() { "" } else { ", without the edges that a fault adds later" };
        return nodes.fail(format!(
            "start: with no faults and no loss, the process reached no legitimate state to start from{cause}"
        ));
    };
    nodes.context.clocks.epoch = end;
    whereabouts::set(None, 0);
    for ((time, _), (node, event)) in warm_up.agenda {
        match event {
            Event::Message(link, message) => network.plant_at(link, &message, time - end),
            Event::Timer(timer) => {
                network.set_timer_at(node, timer, time - end);
                trace_timer(&stage.trace, 0, &nodes.protocol, node, timer, TimerEvent::Set(time - end));
            }
            Event::Start | Event::Link(..) => unreachable!("those come at time 0, which is over"),
        }
    }
}

/// The moment at which the trial begins. A silent process must have come to rest. Any other goes on for two to three
/// times as long as it took to become legitimate, so that stragglers catch up and its timers are at no special phase.
fn play<H: Handlers>(
    warm_up: &mut WarmUp<H::Message>,
    nodes: &mut Nodes<H>,
    judge: &mut Judge<H>,
    silent: bool,
    stage: &Stage,
) -> Option<Time> {
    let stretch = warm_up.key.named("length").stream().random_range(2.0..3.0);
    let most_events =
        stage.budget.events.min(1_000_000 + u64::from(stage.graph.node_count()).saturating_pow(3));
    let mut end = None;
    for _ in 0..most_events {
        let Some(((time, _), _)) = warm_up.agenda.first_key_value().filter(|_| !nodes.has_failed()) else {
            return (judge.legitimate || !judge.tests.judge())
                .then_some(warm_up.now)
                .filter(|_| !nodes.has_failed());
        };
        if !silent && judge.legitimate && *time > warm_up.now {
            let took = warm_up.now.max(stage.links.unit().saturating_mul(10));
            let end = *end.get_or_insert((took as f64 * stretch) as Time);
            if *time > end {
                return Some(end.max(warm_up.now));
            }
        }
        let ((time, _), (node, event)) = warm_up.agenda.pop_first()?;
        warm_up.now = time;
        nodes.handle(node, event, warm_up);
        judge.look(node, nodes, false);
        if warm_up.agenda.len() as u64 > stage.budget.in_flight + warm_up.timers.len() as u64 {
            break;
        }
    }
    None
}
