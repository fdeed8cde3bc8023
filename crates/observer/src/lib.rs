//! Measures the true state of a network. Knows nothing of what changes that state: guarded rules and processes both
//! tell an [`Observer`] of each change, and have their [`Invariants`] asked after it.

mod all;
mod invariants;
mod marks;
mod observer;
mod origins;
mod presence;
mod spread;

pub use all::All;
pub use invariants::{Invariant, Invariants};
pub use marks::{Marks, Totals};
pub use observer::{Observer, Watched};
pub use presence::{Edges, Presence};
