//! A packet that passes bit by bit through nodes, each of which may change a bit as it crosses.

mod operands;
mod serial;

use std::cell::RefCell;

use faultgap_kernel::{Time, channel::Medium, trace::TraceEvent};
use faultgap_settings::{Duration, Problem};
use faultgap_topology::NodeId;
pub use operands::{Operands, check_fit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use serial::{Operation, Serial};

use crate::mechanism::check_delay;

/// What a node's switch does to the bit that crosses it.
#[derive(Clone, Copy)]
pub enum Setting {
    Pass,
    Invert,
    Force(bool),
}

/// A node's part in one pass. It must set its switch before it sees the bit.
pub trait Relay {
    fn setting(&self) -> Setting;

    fn observe(&mut self, bit: bool);
}

/// The timing of chains.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Chain {
    /// The time of one bit.
    pub bit: Duration,
    /// The propagation delay from one node to the next along the line. 5ns is about a metre of cable.
    pub spacing: Duration,
    /// The time that a bit takes to cross a node's switch. It is 0 for an optical one.
    switch_delay: Duration,
    /// When a node sends a bit on.
    forwarding: Forwarding,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Forwarding {
    /// As it arrives.
    InFlight,
    /// Once the node has the whole packet. This is the baseline.
    StoreAndForward,
}

impl Default for Chain {
    fn default() -> Self {
        Self {
            bit: Duration(10),
            spacing: Duration(5),
            switch_delay: Duration(1),
            forwarding: Forwarding::InFlight,
        }
    }
}

impl Chain {
    pub fn check(&self) -> Result<(), Problem> {
        check_delay("chain.bit", self.bit.positive("chain.bit")?)?;
        check_delay("chain.spacing", self.spacing)?;
        check_delay("chain.switch_delay", self.switch_delay)
    }

    /// Refuses the settings that matter only to a packet that passes through nodes.
    pub fn refuse_relaying(&self, reason: &str) -> Result<(), Problem> {
        match Self::default() {
            usual if self.switch_delay != usual.switch_delay => {
                Err(Problem::unused("chain.switch_delay", reason))
            }
            usual if self.forwarding != usual.forwarding => Err(Problem::unused("chain.forwarding", reason)),
            _ => Ok(()),
        }
    }

    /// Sends `packet` through `route`, whose nodes are `relays`, and gives what comes out. The switch of a node that
    /// is down rests at `Pass`.
    pub async fn pass(
        &self,
        medium: &Medium,
        route: &[NodeId],
        relays: &mut [impl Relay],
        packet: &[bool],
    ) -> Vec<bool> {
        let stored = match self.forwarding {
            Forwarding::InFlight => 0,
            Forwarding::StoreAndForward => self.bit.0 * packet.len() as Time,
        };
        let (channel, relays) = (medium.number_channel(), RefCell::new(relays));
        let travel = async |(index, &sent): (Time, &bool)| {
            let mut level = sent;
            medium.wait((index + 1) * self.bit.0).await;
            for (place, &node) in route.iter().enumerate() {
                if medium.is_up(node) {
                    level = self.cross(medium, node, channel, &mut relays.borrow_mut()[place], level);
                }
                medium.count_events(1);
                let onward = route.get(place + 1).map_or(0, |&next| self.distance(node, next));
                medium.wait(stored + self.switch_delay.0 + onward).await;
            }
            level
        };
        medium.together((0..).zip(packet).map(&travel)).await
    }

    /// A pass that then returns to the first node of the route. Gives what that node reads.
    pub async fn lap(
        &self,
        medium: &Medium,
        route: &[NodeId],
        relays: &mut [impl Relay],
        packet: &[bool],
    ) -> Vec<bool> {
        let packet = self.pass(medium, route, relays, packet).await;
        medium.wait(self.distance(route[route.len() - 1], route[0])).await;
        medium.count_events(packet.len() as u64);
        // These bits are read at one moment, so only a number for each keeps them from counting as one slot.
        let read =
            |level: bool| medium.is_up(route[0]) && medium.receive(route[0], medium.number_channel(), level);
        packet.into_iter().map(read).collect()
    }

    #[inline]
    fn cross(&self, medium: &Medium, node: NodeId, channel: u32, relay: &mut impl Relay, bit: bool) -> bool {
        let setting = relay.setting();
        let read = medium.receive(node, channel, bit);
        relay.observe(read);
        let switched = match setting {
            Setting::Pass => read,
            Setting::Invert => !read,
            Setting::Force(level) => level,
        };
        let sent = medium.transmit(node, channel, switched);
        medium.trace().note_at(node, medium.now(), || TraceEvent::Bit {
            node,
            channel,
            span: self.bit.0,
            drove: Some(sent),
            read,
        });
        sent
    }

    fn distance(&self, from: NodeId, to: NodeId) -> Time {
        self.spacing.0 * Time::from(from.abs_diff(to))
    }
}
