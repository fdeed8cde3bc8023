//! Runs a trial in real time, with a tokio task and a UDP socket on loopback for each node.
//!
//! [`Sockets::carry`] wraps any system that has a [`Relay`](faultgap_kernel::Relay). The result is a system too, so
//! faults and measurements cannot tell it from a simulation. Nothing here knows any one protocol.

mod capacity;
mod counters;
mod driver;
mod gate;
mod in_flight;
mod sockets;

pub use capacity::{Capacity, Demand, MOST_NODES};
pub use counters::LiveCounters;
pub use gate::Gate;
pub use sockets::Sockets;
