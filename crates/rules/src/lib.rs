//! Guarded rules, and the ways to run them. Knows nothing of any one protocol.
//!
//! A protocol implements [`Rules`] once. [`entry`] turns it into a catalogue line whose [`Protocol`] runs it under a
//! daemon or over a transport, with an observer that measures it.

pub mod actors;
mod configuration;
mod contain;
mod daemon;
mod evaluator;
mod execution;
mod modes;
mod neighbours;
mod observer;
mod protocol;
mod recurrence;
mod rounds;
mod rules;
mod start;
mod timetable;
mod transport;

pub use contain::{Safeguard, contain, contain_without};
pub use daemon::{Daemon, Order, STEP, Scheduled};
pub use evaluator::Evaluator;
pub use execution::{Execution, ExecutionSettings, Model, usual_hold};
pub use faultgap_observer::{All, Invariant, Invariants, Marks, Presence, Totals};
pub use faultgap_state::*;
pub use modes::Modes;
pub use neighbours::{Neighbour, Neighbours};
pub use observer::columns;
pub use protocol::{Description, Protocol, ProtocolEntry, Setup, Wiring, Wrapper, entry, protocol};
pub use recurrence::Recurrence;
pub use rounds::Rounds;
pub use rules::{AnyChoices, Choices, Input, Move, Rules};
pub use start::{Start, random_rooting};
pub use timetable::Appointment;
