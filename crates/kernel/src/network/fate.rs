//! What becomes of a message between its sender and the queue.

use std::sync::Arc;

use faultgap_metrics as metrics;
use faultgap_settings::Value;
use faultgap_topology::{Graph, LinkId};

use super::{Conditions, GARBLED, UNCOUNTED, rules::Ruling, transmitter::Transmitter};
use crate::{
    Key, Record, Stage, Time,
    link::{Capacity, Links, Profile, Profiles, Streak},
    trace::{Cause, Trace, TraceEvent},
};

#[derive(Clone, Copy)]
pub struct Sending {
    pub link: LinkId,
    pub key: Key,
    pub time: Time,
    pub flags: u32,
}

impl Sending {
    #[inline(always)]
    pub fn key_of_copy(&self, copy: u64) -> Key {
        if copy == 0 { self.key } else { self.key.at(copy) }
    }
}

/// Message counts, without heartbeats.
#[derive(Default)]
pub struct Traffic {
    pub sent: u64,
    pub duplicated: u64,
    pub delivered: u64,
    pub dropped: u64,
}

#[derive(Clone, Copy, Default)]
struct LinkMemory {
    loss: Streak,
    duplicate: Streak,
    reorder: Streak,
    corrupt: Streak,
    last_arrival: Time,
}

pub struct LinkLayer {
    pub links: Arc<Links>,
    pub profiles: Profiles,
    /// Empty unless some link has memory.
    memory: Vec<LinkMemory>,
    /// Empty unless some link has a bandwidth.
    transmitters: Vec<Transmitter>,
    /// The parts of [`Traffic::dropped`] that are not from `loss`.
    dropped_by_queue: u64,
    dropped_by_faults: u64,
    pub conditions: Conditions,
    pub traffic: Traffic,
    pub trace: Trace,
    pub spare_copies: Vec<(Time, u32)>,
}

impl LinkLayer {
    pub fn new(stage: &Stage) -> Self {
        let profiles = stage.links.profiles(&stage.graph);
        let each_if = |needed: bool| if needed { stage.graph.link_count() as usize } else { 0 };
        Self {
            links: stage.links.clone(),
            memory: vec![LinkMemory::default(); each_if(profiles.any(Profile::has_memory))],
            transmitters: vec![Transmitter::default(); each_if(profiles.any(|link| link.capacity.is_some()))],
            profiles,
            dropped_by_queue: 0,
            dropped_by_faults: 0,
            conditions: Conditions::new(stage),
            traffic: Traffic::default(),
            trace: stage.trace.clone(),
            spare_copies: Vec::new(),
        }
    }

    /// [`Self::full_fate`] with no ruling, on a link that has only latency and independent loss: the arrival time,
    /// if any. `None` on any other link.
    #[inline(always)]
    pub fn simple_fate(&mut self, sending: Sending) -> Option<Option<Time>> {
        let profile = self.profiles.of(sending.link);
        let mut draws = sending.key.stream();
        if profile.only_loss?.hits(&mut draws) {
            self.traffic.dropped += u64::from(sending.flags & UNCOUNTED == 0);
            return Some(None);
        }
        Some(Some(sending.time + self.profiles.delay(sending.link, profile, &mut draws)))
    }

    /// What the faults in force do to a message, and to its first copy.
    #[inline(always)]
    pub fn rule_on(&mut self, sending: Sending, graph: &Graph, message: &dyn Fn() -> Value) -> [Ruling; 2] {
        let [whole, first] = self.conditions.rule_on(sending, 0, graph, message);
        [Ruling { cut: self.conditions.obstacle(sending.link, graph).or(whole.cut), ..whole }, first]
    }

    /// The arrival time and flags of each copy that survives. `size` gives the message's encoded bytes.
    pub fn full_fate(
        &mut self,
        sending: Sending,
        [ruling, first]: [Ruling; 2],
        graph: &Graph,
        message: &dyn Fn() -> Value,
        size: &dyn Fn() -> u64,
    ) -> Vec<(Time, u32)> {
        let Sending { link, key, time, flags } = sending;
        let (heartbeat, flags, mut copies) =
            (flags & UNCOUNTED != 0, flags | ruling.flags, 1 + ruling.duplicates);
        let mut arrivals = std::mem::take(&mut self.spare_copies);
        arrivals.clear();
        // A message takes its turn at the transmitter even if it is then lost, by chance or to a fault.
        let departure = match self.profiles.of(link).capacity {
            Some(capacity) if !matches!(ruling.cut, Some(Cause::LinkAbsent | Cause::SenderCrashed)) => {
                self.depart(link, time, capacity, size)
            }
            _ => Some(time),
        };
        let Some(departure) = departure else {
            self.drop_copy(link, time, heartbeat, Cause::QueueFull);
            return arrivals;
        };
        if let Some(cause) = ruling.cut {
            self.drop_copy(link, time, heartbeat, cause);
            return arrivals;
        }

        // The extras have a stream of their own, so that turning one on leaves loss and latency as they were.
        let mut extras = key.at(0).stream();
        let mut memory = self.memory.get(link as usize).copied().unwrap_or_default();
        copies += u64::from(self.profiles.of(link).duplicate.hits(&mut memory.duplicate, &mut extras));
        self.traffic.duplicated += if heartbeat { 0 } else { copies - 1 };
        for copy in 0..copies {
            let own =
                if copy == 0 { first } else { self.conditions.rule_on(sending, copy, graph, message)[1] };
            let profile = self.profiles.of(link);
            let mut draws = sending.key_of_copy(copy).stream();
            if let Some(cause) =
                profile.loss.hits(&mut memory.loss, &mut draws).then_some(Cause::Loss).or(own.cut)
            {
                self.drop_copy(link, time, heartbeat, cause);
                continue;
            }
            let mut arrival =
                departure + ruling.held + own.held + self.profiles.delay(link, profile, &mut draws);
            let garbled = if profile.corrupt.hits(&mut memory.corrupt, &mut extras) { GARBLED } else { 0 };
            if profile.reorder.hits(&mut memory.reorder, &mut extras) {
                arrival += self.links.reorder_delay.sample(&mut extras);
            }
            if profile.fifo {
                arrival = arrival.max(memory.last_arrival);
                memory.last_arrival = arrival;
            }
            let sent = || TraceEvent::Send { link, arrival, heartbeat, message: message() };
            self.trace.note_at(graph.target(link), time, sent);
            arrivals.push((arrival, flags | own.flags | garbled));
        }
        if let Some(kept) = self.memory.get_mut(link as usize) {
            *kept = memory;
        }
        arrivals
    }

    #[inline(never)]
    fn depart(
        &mut self,
        link: LinkId,
        now: Time,
        capacity: Capacity,
        size: &dyn Fn() -> u64,
    ) -> Option<Time> {
        self.transmitters[link as usize].admit(
            now,
            capacity.message_size.map_or_else(size, u64::from),
            capacity,
        )
    }

    pub fn drop_copy(&mut self, link: LinkId, time: Time, heartbeat: bool, cause: Cause) {
        self.traffic.dropped += u64::from(!heartbeat);
        match cause {
            Cause::Loss => {}
            Cause::QueueFull => self.dropped_by_queue += u64::from(!heartbeat),
            Cause::Fault(_) | Cause::SenderCrashed | Cause::ReceiverCrashed | Cause::LinkAbsent => {
                self.dropped_by_faults += u64::from(!heartbeat)
            }
        }
        self.trace.note(time, || TraceEvent::Drop { link, heartbeat, cause });
    }

    /// Adds the columns of [`Links::columns`].
    pub fn measure(&self, record: &mut Record) {
        if self.links.has_bandwidth {
            let by_loss = self.traffic.dropped - self.dropped_by_queue - self.dropped_by_faults;
            record.count(&metrics::DROPPED_BY_QUEUE, self.dropped_by_queue);
            record.count(&metrics::DROPPED_BY_LOSS, by_loss);
            record.count(&metrics::DROPPED_BY_FAULTS, self.dropped_by_faults);
        }
    }
}
