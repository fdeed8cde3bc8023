//! What links do to messages: the settings that users write, and the samplers made from them.

mod chance;
mod latency;
mod profile;

pub use chance::{Chance, Streak};
pub use latency::{Delay, Latency};
pub(crate) use profile::Profile;
pub use profile::{LinkChoice, Links, NetworkSettings};
