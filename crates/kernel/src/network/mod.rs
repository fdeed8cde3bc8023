//! A process's view of the world: the clock, its timers and its links.
//!
//! # The order of simultaneous events
//! Faults come first. Then come messages, by sender, then by receiver, then in the order sent. Last come timers,
//! by node and then by number. None of this depends on when an event was scheduled, which is what lets a transport
//! skip idle heartbeats without changing a result.

mod conditions;
mod fate;

use std::sync::Arc;

use faultgap_topology::{Graph, LinkId, NodeId};
use slab::Slab;

use self::fate::{Ruling, Sending, Wires};
pub(crate) use self::{conditions::Conditions, fate::Traffic};
use crate::{
    Key, Message, Stage, Stream, Time, Timer,
    link::Links,
    queue::{Event, Queue},
    trace::Trace,
};

/// A message's lane is its link. A timer's lane has this bit, then its node and number.
pub(crate) const TIMER_LANE: u32 = 1 << 31;
pub(crate) const TIMER_BITS: u32 = 4;
/// Flags in an event's target, above the node.
pub(crate) const UNCOUNTED: u32 = 1 << 31;
pub(crate) const GARBLED: u32 = 1 << 30;
pub(crate) const NODE_MASK: u32 = GARBLED - 1;

/// The copies of a message that are on their way. This is for measurements: a real sender would not know.
#[derive(Clone, Copy, Default)]
pub struct Copies {
    pub intact: u32,
    pub garbled: u32,
}

/// What a send needs to know of its link, in one place.
#[derive(Clone, Copy)]
pub(crate) struct Outlet {
    target: NodeId,
    /// How many messages it has taken, which keys the next one's draws.
    sent: u32,
}

pub struct Network<M> {
    pub(crate) now: Time,
    /// Lanes below this have had their turn in the present instant.
    pub(crate) next_lane: u32,
    pub(crate) queue: Queue,
    pub(crate) graph: Arc<Graph>,
    pub(crate) wires: Wires,
    /// Messages that do not fit in their events.
    parcels: Slab<M>,
    pub(crate) outlets: Vec<Outlet>,
    message_key: Key,
    heartbeat_key: Key,
    /// One for each timer of each node: odd while it is set, and different every time.
    pub(crate) stamps: Vec<u32>,
    timers_per_node: u32,
}

impl<M: Message> Network<M> {
    pub(crate) fn new(stage: &Stage, timers_per_node: u32) -> Self {
        assert!(timers_per_node <= 1 << TIMER_BITS && stage.graph.node_count() <= TIMER_LANE >> TIMER_BITS);
        Self {
            now: 0,
            next_lane: 0,
            queue: Queue::reused(),
            graph: stage.graph.clone(),
            wires: Wires::new(stage),
            parcels: Slab::new(),
            outlets: stage.graph.rows().1.iter().map(|&target| Outlet { target, sent: 0 }).collect(),
            message_key: stage.key.named("messages"),
            heartbeat_key: stage.key.named("heartbeats"),
            stamps: vec![0; stage.graph.node_count() as usize * timers_per_node as usize],
            timers_per_node,
        }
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
        &self.wires.links
    }

    pub fn trace(&self) -> &Trace {
        &self.wires.trace
    }

    /// No link rule, pause or clock drift is in force.
    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.wires.conditions.is_ordinary()
    }

    pub fn is_paused(&self, node: NodeId) -> bool {
        self.wires.conditions.paused.contains_key(&node)
    }

    #[inline(always)]
    pub fn send(&mut self, link: LinkId, message: &M) -> Copies {
        self.send_with(link, || message.clone())
    }

    /// Sends a message that is made once for each copy, and so not at all if it is lost.
    #[inline(always)]
    pub fn send_with(&mut self, link: LinkId, message: impl Fn() -> M) -> Copies {
        let count = &mut self.outlets[link as usize].sent;
        let key = self.message_key.at_pair(link, *count);
        *count = count.wrapping_add(1);
        self.wires.traffic.sent += 1;
        self.transmit(Sending { link, key, time: self.now, flags: 0 }, message)
    }

    /// Sends a message to every neighbour.
    #[inline(always)]
    pub fn broadcast(&mut self, node: NodeId, message: &M) {
        for link in self.graph.links(node) {
            self.send(link, message);
        }
    }

    /// Sends heartbeat number `beat`, which the message counts leave out. If `time` is past, only the copies that
    /// would still be in flight are queued.
    #[inline(always)]
    pub fn send_heartbeat(&mut self, link: LinkId, beat: u32, time: Time, message: impl Fn() -> M) -> Copies {
        let key = self.heartbeat_key.at_pair(link, beat);
        self.transmit(Sending { link, key, time, flags: UNCOUNTED }, message)
    }

    /// Puts a message in a link as though it had been there all along. The message counts leave it out.
    pub fn plant(&mut self, link: LinkId, message: &M, draws: &mut Stream) {
        let arrival = self.now + self.wires.profile(link).latency.sample(draws);
        self.enqueue(link, arrival, UNCOUNTED, || message.clone());
    }

    #[inline(always)]
    fn transmit(&mut self, sending: Sending, message: impl Fn() -> M) -> Copies {
        let simple =
            if self.wires.conditions.affect_sending { None } else { self.transmit_simply(sending, &message) };
        simple.unwrap_or_else(|| {
            self.transmit_copies(sending.link, sending.key, sending.time, sending.flags, &message())
        })
    }

    #[inline(always)]
    fn transmit_simply(&mut self, sending: Sending, message: impl Fn() -> M) -> Option<Copies> {
        Some(match self.wires.simple_fate(sending)? {
            Some(arrival) => self.enqueue(sending.link, arrival, sending.flags, message),
            None => Copies::default(),
        })
    }

    /// Takes the fields apart so that callers keep them in registers.
    #[inline(never)]
    fn transmit_copies(&mut self, link: LinkId, key: Key, time: Time, flags: u32, message: &M) -> Copies {
        let (sending, describe) = (Sending { link, key, time, flags }, || faultgap_settings::write(message));
        let ruling = self.wires.rule_on(sending, &self.graph, &describe);
        if !self.wires.conditions.calls.is_empty() {
            self.queue.end_batch();
        }
        if ruling == Ruling::default()
            && !self.wires.trace.is_on()
            && let Some(copies) = self.transmit_simply(sending, || message.clone())
        {
            return copies;
        }
        let copies = self.wires.full_fate(sending, ruling, &self.graph, &describe);
        let mut queued = Copies::default();
        for &(arrival, flags) in &copies {
            let copy = self.enqueue(link, arrival, flags, || message.clone());
            queued = Copies { intact: queued.intact + copy.intact, garbled: queued.garbled + copy.garbled };
        }
        self.wires.spare_copies = copies;
        queued
    }

    #[inline(always)]
    fn enqueue(&mut self, link: LinkId, arrival: Time, flags: u32, message: impl Fn() -> M) -> Copies {
        if flags & UNCOUNTED != 0 && self.has_passed(arrival, link) {
            return Copies::default();
        }
        let payload = self.pack(message());
        self.queue.push(Event {
            time: arrival,
            lane: link,
            target: self.outlets[link as usize].target | flags,
            payload,
        });
        Copies { intact: u32::from(flags & GARBLED == 0), garbled: u32::from(flags & GARBLED != 0) }
    }

    #[inline(always)]
    pub(crate) fn pack(&mut self, message: M) -> u32 {
        match M::INLINE {
            Some((pack, _)) => pack(&message),
            None => self.parcels.insert(message) as u32,
        }
    }

    #[inline(always)]
    pub(crate) fn unpack(&mut self, payload: u32) -> M {
        match M::INLINE {
            Some((_, unpack)) => unpack(payload),
            None => self.parcels.remove(payload as usize),
        }
    }

    /// Sets a timer to fire after `delay` on the node's own clock, in place of any earlier setting.
    #[inline(always)]
    pub fn set_timer(&mut self, node: NodeId, timer: Timer, delay: Time) -> Time {
        let time = self.now + self.wires.conditions.true_delay(node, delay).max(1);
        self.set_timer_at(node, timer, time);
        time
    }

    /// Sets a timer for a moment that has not passed.
    #[inline(always)]
    pub fn set_timer_at(&mut self, node: NodeId, timer: Timer, time: Time) {
        let stamp = self.stamp(node, timer);
        *stamp = stamp.wrapping_add(2) | 1;
        let event = Event { time, lane: timer_lane(node, timer), target: node, payload: *stamp };
        self.queue.push(event);
    }

    /// Sets a timer if it is `wanted` and not set, and cancels it if it is not wanted.
    #[inline(always)]
    pub fn keep_timer(&mut self, node: NodeId, timer: Timer, wanted: bool, delay: Time) {
        let stamp = self.stamp(node, timer);
        *stamp &= !u32::from(!wanted);
        if wanted & (*stamp & 1 == 0) {
            self.set_timer(node, timer, delay);
        }
    }

    #[inline]
    pub fn cancel_timer(&mut self, node: NodeId, timer: Timer) {
        *self.stamp(node, timer) &= !1;
    }

    #[inline]
    pub fn timer_is_set(&self, node: NodeId, timer: Timer) -> bool {
        self.stamps[self.stamp_index(node, timer)] & 1 == 1
    }

    /// Whether a timer set for `time` would have fired by now.
    #[inline]
    pub fn would_have_fired(&self, node: NodeId, timer: Timer, time: Time) -> bool {
        self.has_passed(time, timer_lane(node, timer))
    }

    #[inline]
    fn has_passed(&self, time: Time, lane: u32) -> bool {
        (time, lane) < (self.now, self.next_lane)
    }

    #[inline(always)]
    pub(crate) fn stamp_index(&self, node: NodeId, timer: Timer) -> usize {
        debug_assert!(timer < self.timers_per_node);
        node as usize * self.timers_per_node as usize + timer as usize
    }

    #[inline(always)]
    pub(crate) fn stamp(&mut self, node: NodeId, timer: Timer) -> &mut u32 {
        let index = self.stamp_index(node, timer);
        &mut self.stamps[index]
    }
}

#[inline(always)]
fn timer_lane(node: NodeId, timer: Timer) -> u32 {
    TIMER_LANE | node << TIMER_BITS | timer
}

impl<M> Drop for Network<M> {
    fn drop(&mut self) {
        std::mem::take(&mut self.queue).recycle();
    }
}
