//! A process's view of the world: the clock, its timers and its links.
//!
//! # The order of simultaneous events
//! Faults come first. Then come messages, by sender, then by receiver, then in the order sent. Last come timers,
//! by node and then by number. None of this depends on when an event was scheduled, which is what lets a transport
//! skip idle heartbeats without changing a result.

mod conditions;
mod fate;
mod message_store;
mod rules;
mod sending;
mod timers;
mod transmitter;

use std::sync::Arc;

use faultgap_topology::{Graph, LinkId, NodeId};

pub use self::sending::Copies;
pub(crate) use self::{conditions::Conditions, fate::Traffic};
use self::{fate::LinkLayer, message_store::MessageStore, sending::Outlet, timers::Deadline};
use crate::{Key, Message, Stage, Time, link::Links, queue::Queue, trace::Trace};

/// A message's lane is its link. A timer's lane has this bit, then its node and number.
pub(crate) const TIMER_LANE: u32 = 1 << 31;
const TIMER_BITS: u32 = 4;
/// Flags in an event's target, above the node.
pub(crate) const UNCOUNTED: u32 = 1 << 31;
pub(crate) const GARBLED: u32 = 1 << 30;
/// It was a fault on links that garbled it.
pub(crate) const FORGED: u32 = 1 << 29;
pub(crate) const NODE_MASK: u32 = FORGED - 1;

/// What a handler can do.
pub struct Network<M> {
    pub(crate) now: Time,
    /// Lanes below this have had their turn in the present instant.
    pub(crate) next_lane: u32,
    pub(crate) queue: Queue,
    pub(crate) graph: Arc<Graph>,
    pub(crate) link_layer: LinkLayer,
    message_store: MessageStore<M>,
    pub(crate) outlets: Vec<Outlet>,
    message_key: Key,
    heartbeat_key: Key,
    /// One for each timer of each node: odd while it is set, and different every time.
    pub(crate) stamps: Vec<u32>,
    /// The same. Empty until a running timer is set again.
    deadlines: Vec<Deadline>,
    timers_per_node: u32,
    /// The events of timers that have been cancelled or set again.
    pub(crate) dead_timers: usize,
    pub(crate) last_garbled_was_forged: bool,
}

impl<M: Message> Network<M> {
    /// A [`Simulation`](crate::Simulation) makes its own. This is for tests that call a process's handlers themselves.
    pub fn new(stage: &Stage, timers_per_node: u32) -> Self {
        assert!(timers_per_node <= 1 << TIMER_BITS && stage.graph.node_count() <= TIMER_LANE >> TIMER_BITS);
        Self {
            now: 0,
            next_lane: 0,
            queue: Queue::reused(),
            graph: stage.graph.clone(),
            link_layer: LinkLayer::new(stage),
            message_store: MessageStore::new(),
            outlets: stage.graph.rows().1.iter().copied().map(Outlet::to).collect(),
            message_key: stage.key.named("messages"),
            heartbeat_key: stage.key.named("heartbeats"),
            stamps: vec![0; stage.graph.node_count() as usize * timers_per_node as usize],
            deadlines: Vec::new(),
            timers_per_node,
            dead_timers: 0,
            last_garbled_was_forged: false,
        }
    }

    pub(crate) fn rekey(&mut self, key: Key) {
        (self.message_key, self.heartbeat_key) = (self.message_key.with(key), self.heartbeat_key.with(key));
    }

    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn links(&self) -> &Links {
        &self.link_layer.links
    }

    pub fn trace(&self) -> &Trace {
        &self.link_layer.trace
    }

    /// No link rule, pause or clock drift is in force.
    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.link_layer.conditions.is_ordinary()
    }

    pub fn is_paused(&self, node: NodeId) -> bool {
        self.link_layer.conditions.paused.contains_key(&node)
    }

    /// For measurements: whether a fault has held up, at any time from `since` on, what `link` should have brought.
    pub fn is_hampered(&self, link: LinkId, since: Time) -> bool {
        self.link_layer.conditions.is_hampered(link, since, &self.graph)
    }

    /// For measurements, as a garbled message is delivered: whether a fault on links garbled it.
    pub fn is_forged(&self) -> bool {
        self.last_garbled_was_forged
    }

    #[inline]
    fn has_passed(&self, time: Time, lane: u32) -> bool {
        (time, lane) < (self.now, self.next_lane)
    }
}

impl<M> Drop for Network<M> {
    fn drop(&mut self) {
        std::mem::take(&mut self.queue).recycle();
    }
}
