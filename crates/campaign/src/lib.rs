//! From a scenario file to a result folder. Knows nothing of drawing.
//!
//! A [`Document`] is the YAML with the command line's overrides. A [`Plan`] is its cells, every one checked.
//! [`Plan::run`] spreads their trials over a pool of workers and writes the rows in order. Whatever goes wrong is a
//! [`Failure`].

mod catalogue;
mod document;
mod failure;
mod plan;
mod replay;
mod run;
mod scenario;
mod schema;

pub use catalogue::{Catalogue, without_luau};
pub use document::{Document, assign, lookup};
pub use failure::{Excerpt, Exit, Failure};
pub use plan::{Cell, Plan, value_of};
pub use replay::{Repeated, ReplayOptions, TrialHome, repeat, replay};
pub use run::{
    LivePlan, LiveRun, Progress, RunOptions, TrialCounts, await_answer, network_picture, thread_pool, workers,
};
pub use scenario::Limits;
use scenario::Scenario;

/// Rises whenever a change gives some seed other numbers.
pub const RESULTS_VERSION: u32 = 3;
