//! The event loop.

use std::hint::select_unpredictable;

use faultgap_metrics as metrics;
use faultgap_topology::NodeId;
use prefetch_index::prefetch_index;
use slab::Slab;

use crate::{
    Budget, Ending, Halt, Key, Network, Process, Record, Relay, Stage, Status, Subject, System, Time,
    fault::Disturbance,
    network::{FORGED, GARBLED, NODE_MASK, TIMER_LANE, Traffic, UNCOUNTED},
    queue::Event,
    trace::Cause,
};

/// The budget is checked at multiples of this many events, so that a limit falls on the same event in every run.
const CHECKPOINT: u64 = 1024;
/// From about this size, the nodes' tables do not fit in the nearer caches.
const PREFETCH_FROM_NODES: u32 = 16_384;

/// A process on a network.
pub struct Simulation<P: Process> {
    pub(crate) process: P,
    pub(crate) network: Network<P::Message>,
    budget: Budget,
    events: u64,
    started: bool,
    garble_key: Key,
    /// The messages that a [`Relay`] has handed out.
    pub(crate) away: Slab<Event>,
}

impl<P: Process> Simulation<P> {
    pub fn new(mut process: P, stage: &Stage) -> Self {
        let mut network = Network::new(stage, P::TIMERS);
        process.prepare(&mut network);
        let garble_key = stage.key.named("garble");
        Self {
            process,
            network,
            budget: stage.budget,
            events: 0,
            started: false,
            garble_key,
            away: Slab::new(),
        }
    }

    pub fn process(&self) -> &P {
        &self.process
    }

    /// How many events may run before the budget is checked again. Zero once it is spent.
    pub(crate) fn allowance(&self) -> u64 {
        let pending = self.network.queue.len().saturating_sub(2 * self.network.stamps.len()) as u64;
        if self.events.is_multiple_of(CHECKPOINT) && pending > self.budget.in_flight {
            return 0;
        }
        (self.budget.events - self.events).min(CHECKPOINT - self.events % CHECKPOINT)
    }

    /// Asks for what coming events will need: first their nodes, and then the links that a timer's node may send on.
    #[inline(always)]
    fn prefetch(&self) {
        let Network { graph, queue, outlets, stamps, .. } = &self.network;
        let Some([near, far]) = queue.ahead() else { return };
        // A message asks for node 0, since a branch here would be mispredicted.
        let timed = |event: Event| select_unpredictable(event.lane & TIMER_LANE == 0, 0, event.target);
        self.process.prefetch(far.target & NODE_MASK);
        prefetch_index(stamps, timed(far) as usize * P::TIMERS as usize);
        let first_links = graph.rows().0;
        prefetch_index(first_links, timed(far) as usize);
        prefetch_index(outlets, first_links[timed(near) as usize] as usize);
    }

    /// Runs the batch, and says whether the status may no longer be `status`.
    #[inline(never)]
    pub(crate) fn run_batch(&mut self, status: Status) -> bool {
        let is_large = self.network.graph.node_count() >= PREFETCH_FROM_NODES;
        while let Some(event) = self.network.queue.pop() {
            if is_large {
                self.prefetch();
            }
            let Event { time, lane, target, payload } = event;
            let is_ordinary = !self.network.link_layer.conditions.affect_delivery && target & GARBLED == 0;
            match if is_ordinary { Some(payload) } else { self.divert(time, lane, target, payload) } {
                Some(payload) if lane & TIMER_LANE == 0 => self.deliver(Event { payload, ..event }),
                Some(_) => self.fire(event),
                None => {}
            }
            if self.process.status(false) != status {
                return true;
            }
        }
        // Only dead timers, which leave the clock alone, can have followed the event that drained the queue.
        self.network.queue.len() <= self.network.dead_timers
    }

    #[inline(always)]
    fn enter(&mut self, event: Event) {
        debug_assert!(event.time >= self.network.now, "time never runs backwards");
        (self.network.now, self.network.next_lane) = (event.time, event.lane + 1);
    }

    #[inline(always)]
    fn deliver(&mut self, event: Event) {
        let message = self.network.unpack(event.payload);
        self.enter(event);
        self.events += 1;
        self.network.link_layer.traffic.delivered += u64::from(event.target & UNCOUNTED == 0);
        self.process.on_message(event.target & NODE_MASK, event.lane, message, &mut self.network);
    }

    #[inline(always)]
    fn fire(&mut self, event: Event) {
        let timer = event.lane & (P::TIMERS.next_power_of_two() - 1);
        let index = event.target as usize * P::TIMERS as usize + timer as usize;
        if self.network.stamps[index] != event.payload {
            self.network.dead_timers -= 1;
        } else if !self.network.defer(index, event) {
            self.network.stamps[index] &= !1;
            self.enter(event);
            self.events += 1;
            self.process.on_timer(event.target, timer, &mut self.network);
        }
    }

    /// Deals with an event that a fault has a hand in. Gives its payload, unless it is held or dropped. Takes the
    /// fields apart so that the caller keeps them in registers.
    #[cold]
    fn divert(&mut self, time: Time, lane: u32, target: u32, payload: u32) -> Option<u32> {
        let event = Event { time, lane, target, payload };
        let (node, link): (NodeId, _) = (event.target & NODE_MASK, event.lane);
        let is_message = event.lane & TIMER_LANE == 0;
        let conditions = &mut self.network.link_layer.conditions;
        let lost = match is_message {
            true if conditions.is_crashed(node) => Some(Cause::ReceiverCrashed),
            true if conditions.is_absent(link) => Some(Cause::LinkAbsent),
            _ => None,
        };
        if let Some(cause) = lost {
            self.enter(event);
            self.network.link_layer.drop_copy(link, event.time, event.target & UNCOUNTED != 0, cause);
            let message = self.open(event);
            self.process.on_discard(link, message);
            None
        } else if let Some(waiting) = conditions.paused.get_mut(&node) {
            waiting.push(event);
            None
        } else if event.target & GARBLED != 0 {
            self.network.last_garbled_was_forged = event.target & FORGED != 0;
            let message = self.open(event);
            Some(self.network.pack(|| message))
        } else {
            Some(payload)
        }
    }

    /// The event's message, as the link has left it.
    pub(crate) fn open(&mut self, event: Event) -> P::Message {
        let mut message = self.network.unpack(event.payload);
        if event.target & GARBLED != 0 {
            let draws = &mut self.garble_key.at(event.lane.into()).at(event.time).stream();
            self.process.garble(event.lane, &mut message, draws);
        }
        message
    }

    /// What waited for a paused node goes ahead of whatever reaches it by the same link in this very instant.
    pub(crate) fn requeue_released(&mut self) {
        let Network { link_layer, queue, now, .. } = &mut self.network;
        let mut due = std::mem::take(&mut link_layer.conditions.released);
        while !due.is_empty() && queue.next_batch(*now + 1, usize::MAX) {
            due.extend(std::iter::from_fn(|| queue.pop()));
        }
        due.into_iter().for_each(|event| queue.push(Event { time: *now, ..event }));
    }

    fn in_flight(&self) -> u64 {
        let mut count = 0;
        let mut visit =
            |lane: u32, target: u32| count += u64::from(lane & TIMER_LANE == 0 && target & UNCOUNTED == 0);
        self.network.queue.for_each(&mut visit);
        self.network.link_layer.conditions.waiting_events().for_each(|event| visit(event.lane, event.target));
        self.away.iter().for_each(|(_, event)| visit(event.lane, event.target));
        count
    }
}

impl<P: Process> System for Simulation<P> {
    fn now(&self) -> Time {
        self.network.now
    }

    fn status(&self) -> Status {
        let Network { queue, link_layer, dead_timers, .. } = &self.network;
        let events = queue.len() + link_layer.conditions.waiting_count() + self.away.len();
        self.process.status(self.started && events == *dead_timers)
    }

    fn start(&mut self) {
        self.started = true;
        self.network.link_layer.conditions.set_starting(true);
        self.process.start(&mut self.network);
        self.network.link_layer.conditions.set_starting(false);
        for node in self.network.link_layer.conditions.crashed_nodes() {
            self.network.cancel_timers(node);
        }
    }

    fn run(&mut self, until: Time) -> Halt {
        self.requeue_released();
        let status = self.status();
        // Once the status flickers, only the rest of that instant runs before it is looked at again.
        let mut stop = until;
        loop {
            if !self.network.link_layer.conditions.rules.calls.is_empty() {
                return Halt::Called(std::mem::take(&mut self.network.link_layer.conditions.rules.calls));
            }
            let allowance = self.allowance();
            if allowance == 0 {
                return Halt::Limit;
            }
            if self.network.queue.next_batch(stop, allowance as usize) {
                if self.run_batch(status) {
                    stop = stop.min(self.network.now + 1);
                }
            } else if self.status() != status {
                self.network.next_lane = u32::MAX;
                return Halt::Changed;
            } else if stop < until {
                stop = until;
            } else {
                if until > self.network.now {
                    (self.network.now, self.network.next_lane) = (until, 0);
                }
                return Halt::Reached;
            }
        }
    }

    fn disturb(&mut self, mut disturbance: Disturbance) {
        let ends = disturbance.ends_something();
        if !ends {
            self.process.on_disturbance(&disturbance, &mut self.network);
        }
        self.network.link_layer.conditions.apply(&mut disturbance, self.network.now, &self.network.graph);
        if ends {
            self.process.on_disturbance(&disturbance, &mut self.network);
        }
        if let Disturbance::Crash(node) = disturbance {
            self.network.cancel_timers(node);
        }
    }

    fn rekey(&mut self, key: Key) {
        self.process.rekey(key, &mut self.network);
        self.network.rekey(key);
        self.garble_key = key.named("garble");
    }

    fn score(&mut self) -> Option<f64> {
        self.process.score(self.network.now)
    }

    fn next_event(&mut self, until: Time) -> Time {
        self.requeue_released();
        self.network.queue.next_time(until).unwrap_or(until)
    }

    fn subject(&mut self) -> &mut dyn Subject {
        self.process.subject()
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        let Traffic { sent, duplicated, delivered, dropped } = self.network.link_layer.traffic;
        record.count(&metrics::SENT, sent);
        record.count(&metrics::DUPLICATED, duplicated);
        record.count(&metrics::DELIVERED, delivered);
        record.count(&metrics::DROPPED, dropped);
        self.network.link_layer.measure(record);
        record.count(&metrics::IN_FLIGHT, self.in_flight());
        record.count(&metrics::EVENTS, self.events);
        self.process.measure(ending, record, &self.network);
    }

    fn relay(&mut self) -> Option<&mut dyn Relay> {
        Some(self)
    }
}
