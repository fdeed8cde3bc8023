//! From a send to the events that will deliver it.

use faultgap_topology::{LinkId, NodeId};

use super::{GARBLED, Network, UNCOUNTED, fate::Sending, rules::Ruling};
use crate::{
    Key, Message, Stream, Time,
    queue::Event,
    trace::{Cause, TraceEvent},
};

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

impl Outlet {
    pub fn to(target: NodeId) -> Self {
        Self { target, sent: 0 }
    }
}

impl<M: Message> Network<M> {
    #[inline(always)]
    pub fn send(&mut self, link: LinkId, message: &M) -> Copies {
        self.send_with(link, || message.clone())
    }

    /// Sends a message that is made only when it is needed. On an ordinary link, a lost one never is.
    #[inline(always)]
    pub fn send_with(&mut self, link: LinkId, message: impl Fn() -> M) -> Copies {
        let count = &mut self.outlets[link as usize].sent;
        let key = self.message_key.at_pair(link, *count);
        *count = count.wrapping_add(1);
        self.link_layer.traffic.sent += 1;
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

    /// Sends a message of which a copy arrives at each of these later moments, whatever its link is like.
    pub fn send_at(&mut self, link: LinkId, message: &M, arrivals: &[Time]) {
        self.link_layer.traffic.sent += 1;
        self.link_layer.traffic.duplicated += arrivals.len().saturating_sub(1) as u64;
        if arrivals.is_empty() {
            self.link_layer.drop_copy(link, self.now, false, Cause::Loss);
        }
        for &arrival in arrivals {
            let sent = || TraceEvent::Send {
                link,
                arrival,
                heartbeat: false,
                message: faultgap_settings::write(message),
            };
            self.link_layer.trace.note_at(self.graph.target(link), self.now, sent);
            self.enqueue(link, arrival, 0, || message.clone());
        }
    }

    /// Puts a message in a link as though it had been there all along. The message counts leave it out.
    pub fn plant(&mut self, link: LinkId, message: &M, draws: &mut Stream) {
        self.plant_at(link, message, self.now + self.latency(link, draws));
    }

    /// The same for one that arrives at a moment which has not passed.
    pub fn plant_at(&mut self, link: LinkId, message: &M, arrival: Time) {
        self.enqueue(link, arrival, UNCOUNTED, || message.clone());
    }

    /// A draw of the time that a message takes on the link.
    pub fn latency(&self, link: LinkId, draws: &mut Stream) -> Time {
        let profiles = &self.link_layer.profiles;
        profiles.delay(link, profiles.of(link), draws)
    }

    #[inline(always)]
    fn transmit(&mut self, sending: Sending, message: impl Fn() -> M) -> Copies {
        let simple = if self.link_layer.conditions.affect_sending {
            None
        } else {
            self.transmit_simply(sending, &message)
        };
        simple.unwrap_or_else(|| {
            self.transmit_copies(sending.link, sending.key, sending.time, sending.flags, &message())
        })
    }

    #[inline(always)]
    fn transmit_simply(&mut self, sending: Sending, message: impl Fn() -> M) -> Option<Copies> {
        Some(match self.link_layer.simple_fate(sending)? {
            Some(arrival) => self.enqueue(sending.link, arrival, sending.flags, message),
            None => Copies::default(),
        })
    }

    /// Takes the fields apart so that callers keep them in registers.
    #[inline(never)]
    fn transmit_copies(&mut self, link: LinkId, key: Key, time: Time, flags: u32, message: &M) -> Copies {
        let (sending, describe) = (Sending { link, key, time, flags }, || faultgap_settings::write(message));
        let mut ruling = [Ruling::default(); 2];
        if self.link_layer.conditions.affect_sending {
            ruling = self.link_layer.rule_on(sending, &self.graph, &describe);
            if !self.link_layer.conditions.rules.calls.is_empty() {
                self.queue.end_batch();
            }
            let held = Sending { time: time + ruling[0].held + ruling[1].held, ..sending };
            if ruling.iter().all(Ruling::only_delays)
                && !self.link_layer.trace.is_on()
                && let Some(copies) = self.transmit_simply(held, || message.clone())
            {
                return copies;
            }
        }
        let copies = self.link_layer.full_fate(sending, ruling, &self.graph, &describe, &|| message.size());
        let mut queued = Copies::default();
        for &(arrival, flags) in &copies {
            let copy = self.enqueue(link, arrival, flags, || message.clone());
            queued = Copies { intact: queued.intact + copy.intact, garbled: queued.garbled + copy.garbled };
        }
        self.link_layer.spare_copies = copies;
        queued
    }

    #[inline(always)]
    fn enqueue(&mut self, link: LinkId, arrival: Time, flags: u32, message: impl Fn() -> M) -> Copies {
        if flags & UNCOUNTED != 0 && self.has_passed(arrival, link) {
            return Copies::default();
        }
        let payload = self.pack(message);
        self.queue.push(Event {
            time: arrival,
            lane: link,
            target: self.outlets[link as usize].target | flags,
            payload,
        });
        Copies { intact: u32::from(flags & GARBLED == 0), garbled: u32::from(flags & GARBLED != 0) }
    }

    #[inline(always)]
    pub(crate) fn pack(&mut self, message: impl FnOnce() -> M) -> u32 {
        match M::INLINE {
            Some((pack, _)) => pack(&message()),
            None => self.message_store.insert(message),
        }
    }

    #[inline(always)]
    pub(crate) fn unpack(&mut self, payload: u32) -> M {
        match M::INLINE {
            Some((_, unpack)) => unpack(payload),
            None => self.message_store.remove(payload),
        }
    }
}
