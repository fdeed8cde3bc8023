//! Taps: faults that see each bit on a channel or a chain.

use faultgap_topology::NodeId;

use crate::{Key, Stream, Time};

/// Where on its way a tap sees a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// As a live station puts it on the line. A station that only listens puts 0 there.
    Transmitter,
    /// As a live station reads it.
    Receiver,
}

/// A tap in force.
pub struct Tap {
    pub(crate) side: Side,
    pub(crate) key: Key,
    pub(crate) rule: Box<dyn FnMut(&Bit) -> bool>,
}

/// One bit at one station.
pub struct Bit {
    pub now: Time,
    pub node: NodeId,
    /// Its level, after any earlier taps.
    pub level: bool,
    pub(crate) channel: u32,
    pub(crate) count: u32,
    pub(crate) key: Key,
}

impl Bit {
    /// The stream for this tap and this bit.
    pub fn draws(&self) -> Stream {
        self.key.at_pair(self.node, self.count).stream()
    }

    /// A stream that is the same at every station of the channel in this slot.
    pub fn slot_draws(&self) -> Stream {
        self.key.at(self.now).at(self.channel.into()).stream()
    }
}
