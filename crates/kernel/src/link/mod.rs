//! What links do to messages: the settings that users write, and the samplers made from them.
//!
//! [`NetworkSettings`] has layers: the network's own settings, a graph file's, a matrix, and the entries of `links`. `stack`
//! lays them over each other for each link, and `review` says which of them show through nowhere. The outcome is [`Links`], from which
//! each trial takes a [`Profile`] for every kind of link. Nothing after that can tell how a link was written.

mod cache;
mod chance;
mod changes;
mod choice;
mod jitter;
mod latency;
mod profile;
mod regions;
mod resolved;
mod review;
mod samples;
mod settings;
mod stack;

pub use cache::LinkCache;
pub use chance::{Chance, Streak};
pub use choice::LinkChoice;
pub use latency::{Delay, Latency};
pub(crate) use profile::{Capacity, Profile, Profiles};
pub use resolved::Links;
pub use review::Review;
pub use settings::NetworkSettings;
