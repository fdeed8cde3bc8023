//! What each number means. Nothing here knows how one is measured, stored or drawn.
//!
//! Whoever produces a column declares it as a [`Metric`]. A result's manifest stores the declarations, so statistics,
//! verdicts and charts never have to guess from a name. The columns of every result are the statics of this crate.

mod action;
mod conclusion;
mod effect;
mod intern;
mod metric;
mod miss;
mod standard;

pub use action::FaultAction;
pub use conclusion::Conclusion;
pub use effect::Effect;
pub use intern::{intern, intern_all};
pub use metric::{Better, Kind, Metric, Taken};
pub use miss::MissCause;
pub use standard::*;
