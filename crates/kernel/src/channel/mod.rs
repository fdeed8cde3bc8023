//! Protocols that work bit by bit, on wired-OR channels and chains, instead of sending messages.
//!
//! Such a protocol is an `async` function of a [`Medium`], in which `await` lets simulated time pass. [`Job`] makes
//! a [`System`](crate::System) of it. Every bit goes through the medium, which is where faults get at it.

mod clock;
mod job;
mod medium;
#[cfg(test)]
mod tests;
mod wired_or;

pub use job::Job;
pub use medium::Medium;
pub use wired_or::Channel;
