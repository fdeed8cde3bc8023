//! What the checker shows of a scenario. Knows nothing of any one protocol or fault model.
//!
//! [`check`] proves or refutes, [`search`] looks for a bad trial, and [`shrink`] makes one small. Each learns what a
//! cell means from the traits of its protocol and faults, and writes what it finds as a [`Standalone`] scenario.

mod bounded;
mod cell;
mod check;
mod coverage;
mod effort;
mod family;
mod search;
mod shrink;
mod standalone;

pub use check::{CheckOptions, CheckResult, Claim, Counterexample, Findings, check};
pub use coverage::Coverage;
pub use effort::Effort;
pub use family::Family;
pub use faultgap_check::Watch;
pub use search::{Found, Method, search};
pub use shrink::{Keep, Shrunk, Size, shrink};
pub use standalone::Standalone;
