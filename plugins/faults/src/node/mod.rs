//! Faults of nodes, of which their neighbours are told nothing.

mod churn;
mod crash;
mod drift;
mod malicious;
mod mode_change;
mod pause;

pub use churn::Churn;
pub use crash::Crash;
pub use drift::Drift;
pub use malicious::Malicious;
pub use mode_change::ModeChange;
pub use pause::Pause;
