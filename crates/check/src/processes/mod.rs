//! Tries every order in which the messages of a process can arrive, its timers fire and its nodes crash.
//!
//! Time is left out: any message in flight may arrive next, and any timer that is set may fire. A configuration is
//! then the state of each node, the messages in each link, and how much of each [bound](Bounds) has been used. A
//! message that never arrives is as good as lost, so loss needs no step of its own.
//!
//! The search goes breadth first, so the first broken invariant comes with a shortest run. Two things make it quick:
//! - Each state of a node, each message and each content of a link gets a number, so a configuration is a short row.
//! - A handler runs once for each state and event. From then on a step is a few look-ups.

mod cache;
mod exploration;
mod names;
mod search;
mod stepper;
mod witness;

pub use exploration::{Bounds, Exploration, MOST_PLACES, Unexplored};
pub use search::Explored;
pub use witness::Witness;
