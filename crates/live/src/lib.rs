//! Runs a trial in real time, with a tokio task and a UDP socket on loopback for each node.
//!
//! [`Sockets::carry`] wraps any system that has a [`Relay`](faultgap_kernel::Relay). The result is a system too, so
//! faults and measurements cannot tell it from a simulation. Nothing here knows any one protocol.

mod capacity;
mod driver;
mod gate;
mod sockets;
mod tally;
mod wire;

pub use capacity::{Demand, MOST_NODES, Room};
pub use gate::Gate;
pub use sockets::Sockets;
pub use tally::Tally;
