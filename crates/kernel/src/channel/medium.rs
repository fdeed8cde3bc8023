//! What the stations of a bit-level protocol share: the clock, and the faults that bits meet on their way.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use faultgap_topology::{Graph, NodeId};
use rand::Rng;

use super::clock::Clock;
use crate::{
    Health, Key, Stage, Stream, Time, Timeline,
    fault::{Bit, Disturbance, Side, Tap},
    link::{Chance, Streak},
    trace::{Trace, TraceEvent},
};

pub struct Medium {
    pub(super) clock: Clock,
    stage: Stage,
    up: Vec<Cell<bool>>,
    leading: Vec<Cell<bool>>,
    /// How many of those are up, and the sum of their indices.
    leaders: Cell<(u32, u64)>,
    /// Kept for the columns about leaders alone.
    pub(super) timeline: RefCell<Option<Timeline>>,
    /// No tap or error rate is in force.
    clean: Cell<bool>,
    errors: RefCell<Errors>,
    /// The key of the last split.
    split: Cell<Option<Key>>,
    channels: Cell<u32>,
    pub(super) events: Cell<u64>,
}

struct Errors {
    loss: Chance,
    corrupt: Chance,
    key: Key,
    /// By number, and so in the order installed.
    taps: BTreeMap<u64, Tap>,
    /// Empty until a bit can go wrong.
    stations: Vec<StationMemory>,
}

#[derive(Clone, Copy, Default)]
struct StationMemory {
    /// How many bits it has sent and received, which keys the next one's draws.
    bits: u32,
    loss: Streak,
    corrupt: Streak,
}

impl Errors {
    fn are_none(&self) -> bool {
        self.taps.is_empty() && self.loss.rate() == 0.0 && self.corrupt.rate() == 0.0
    }
}

impl Medium {
    pub(super) fn new(stage: &Stage) -> Self {
        let (nodes, profile) = (stage.graph.node_count() as usize, stage.links.default_profile());
        let errors = Errors {
            loss: profile.loss,
            corrupt: profile.corrupt,
            key: stage.key.named("bits"),
            taps: BTreeMap::new(),
            stations: Vec::new(),
        };
        Self {
            clock: Clock::default(),
            stage: stage.clone(),
            up: vec![Cell::new(true); nodes],
            leading: vec![Cell::new(false); nodes],
            leaders: Cell::default(),
            timeline: RefCell::default(),
            clean: errors.are_none().into(),
            errors: errors.into(),
            split: Cell::default(),
            channels: Cell::default(),
            events: Cell::default(),
        }
    }

    pub fn graph(&self) -> &Graph {
        &self.stage.graph
    }

    /// The root of the trial's draws.
    pub fn key(&self) -> Key {
        self.stage.key
    }

    #[inline]
    pub fn trace(&self) -> &Trace {
        &self.stage.trace
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.clock.now.get()
    }

    /// Lets `span` pass. Faults that are due by its end strike first.
    #[inline]
    pub fn wait(&self, span: Time) -> impl Future<Output = ()> {
        self.clock.until(self.now().saturating_add(span))
    }

    /// Runs the tasks side by side until all are done.
    pub async fn together<F: Future>(&self, tasks: impl IntoIterator<Item = F>) -> Vec<F::Output> {
        self.clock.together(tasks).await
    }

    #[inline]
    pub fn is_up(&self, node: NodeId) -> bool {
        self.up[node as usize].get()
    }

    /// Says whether the node takes itself for leader, for faults and measurements.
    #[inline]
    pub fn set_leading(&self, node: NodeId, leading: bool) {
        if self.leading[node as usize].replace(leading) != leading && self.is_up(node) {
            self.note_leading(node, leading);
        }
    }

    fn note_leading(&self, node: NodeId, leader: bool) {
        let ((count, sum), index) = (self.leaders.get(), u64::from(node));
        let (leaders, leader_sum) = if leader { (count + 1, sum + index) } else { (count - 1, sum - index) };
        self.leaders.set((leaders, leader_sum));
        let health = Health { legitimate: leaders == 1, output_ok: leaders == 1, leaders, leader_sum };
        self.timeline.borrow_mut().iter_mut().for_each(|timeline| timeline.note(self.now(), health, true));
        self.trace().note_at(node, self.now(), || TraceEvent::Marks {
            node,
            wrong: false,
            leader,
            tokens: 0,
        });
    }

    fn set_up(&self, node: NodeId, up: bool) {
        if self.up[node as usize].replace(up) != up && self.leading[node as usize].get() {
            self.note_leading(node, up);
        }
    }

    /// The live nodes that take themselves for leader.
    pub fn leaders(&self) -> Vec<NodeId> {
        self.graph().nodes().filter(|&node| self.leading[node as usize].get() && self.is_up(node)).collect()
    }

    /// Counts work against `limits.events`. Each bit that a station reads is an event.
    #[inline]
    pub fn count_events(&self, events: u64) {
        self.events.set(self.events.get() + events);
        if self.events.get() > self.stage.budget.events {
            self.reach_limit();
        }
    }

    /// Ends the trial with the outcome `limit`, at the next wait.
    pub fn reach_limit(&self) {
        self.clock.stopped.set(true);
    }

    pub fn is_past_limit(&self) -> bool {
        self.clock.stopped.get()
    }

    /// A number for a new channel or chain, which tells it apart in the trace.
    pub fn number_channel(&self) -> u32 {
        self.channels.replace(self.channels.get().wrapping_add(1))
    }

    /// What a live node's transmitter puts on `channel` when it is told to send `level`.
    #[inline]
    pub fn transmit(&self, node: NodeId, channel: u32, level: bool) -> bool {
        if self.clean.get() { level } else { self.distort(Side::Transmitter, node, channel, level) }
    }

    /// What a live node's receiver makes of `level`.
    #[inline]
    pub fn receive(&self, node: NodeId, channel: u32, level: bool) -> bool {
        if self.clean.get() { level } else { self.distort(Side::Receiver, node, channel, level) }
    }

    #[inline(never)]
    fn distort(&self, side: Side, node: NodeId, channel: u32, mut level: bool) -> bool {
        let Errors { loss, corrupt, key, taps, stations } = &mut *self.errors.borrow_mut();
        stations.resize(self.up.len(), StationMemory::default());
        let station = &mut stations[node as usize];
        station.bits = station.bits.wrapping_add(1);
        if side == Side::Receiver {
            let draws = &mut key.at_pair(node, station.bits).stream();
            level &= !loss.hits(&mut station.loss, draws);
            level ^= corrupt.hits(&mut station.corrupt, draws);
        }
        for tap in taps.values_mut().filter(|tap| tap.side == side) {
            level =
                (tap.rule)(&Bit { now: self.now(), node, level, channel, count: station.bits, key: tap.key });
        }
        level
    }

    pub(super) fn rekey(&self, key: Key) {
        let errors = &mut *self.errors.borrow_mut();
        errors.key = errors.key.with(key);
        errors.taps.values_mut().for_each(|tap| tap.key = tap.key.with(key));
        self.split.set(Some(key));
    }

    /// A stream for the next draw from `stream`, which is kept from one draw to the next. It follows any split.
    pub fn draws<'a>(&self, stream: &'a mut Stream) -> &'a mut Stream {
        if let Some(split) = self.split.get() {
            *stream = split.at(stream.next_u64()).stream();
        }
        stream
    }

    /// False if the disturbance means nothing here.
    pub(super) fn apply(&self, disturbance: Disturbance) -> bool {
        let mut errors = self.errors.borrow_mut();
        match disturbance {
            Disturbance::Crash(node) => self.set_up(node, false),
            Disturbance::Recover { node, .. } => self.set_up(node, true),
            Disturbance::Tap(number, tap) => drop(errors.taps.insert(number, tap)),
            Disturbance::Lift(number) => drop(errors.taps.remove(&number)),
            _ => return false,
        }
        self.clean.set(errors.are_none());
        true
    }
}
