//! Exhaustive checking and worst-case search. Knows nothing of any one protocol, or of scenarios.
//!
//! A [`Machine`] is a protocol's rules on one network under one kind of daemon. [`stabilization`] follows it from
//! every start, [`containment`] from every fault, and [`search`] from the starts that look worst. Whatever they
//! claim to be possible comes with a [`Case`] that shows it.

mod analysis;
mod case;
mod choices;
mod containment;
mod machine;
mod measure;
pub mod search;
mod space;
mod trees;
mod work;

pub use analysis::{Census, Class, Estimate, Flaw, Stabilization, Tokens, stabilization};
pub use case::{Case, Step};
pub use choices::{Draw, Purpose};
pub use containment::{Containment, Faults, containment};
pub use machine::{Adversary, Machine};
pub use measure::{Measure, Worst};
pub use space::admit;
pub use trees::trees;
pub use work::{Limits, Unfinished, Watch, in_parallel};
