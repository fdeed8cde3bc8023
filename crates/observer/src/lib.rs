//! Measures the true state of a network. Knows nothing of what changes that state.
//!
//! Guarded rules and processes each keep every node's true state, and tell one [`Observer`] of each change. Nodes never see it.
//! After a change, they judge again only the nodes that can see it. Each such node has [`Marks`], such as "wrong" or "leader",
//! whose [`Totals`] decide whether the network is legitimate. Then the [`Invariants`] are asked.
//!
//! The observer passes that judgement on to the kernel's `Timeline`, which times repairs. It measures the spread itself. The
//! trial tells it where faults act, and those nodes become *origins*. A node that then changes by a move of its own is
//! *contaminated*, and the radius is the farthest that one lies from its nearest origin. Episodes can overlap, so each marks
//! its start, and the counts are kept in a form that answers "since this mark" without a pass over the network.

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
pub use observer::{Observer, ObserverSettings};
pub use presence::{Edges, Presence};
