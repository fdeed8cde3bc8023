//! The conventions that every setting follows, so that other crates only derive `serde` traits.
//!
//! - A choice is a plain enum. Users write `{kind: NAME, option: ...}` or a bare `NAME`.
//! - A newtype variant renamed to `_scalar`, `_list` or `_map` is the choice's short form: it takes a value of
//!   that shape which names no kind. `_name` takes a word that is not one of the kinds.
//! - Numbers may be quoted, and counts may be typed `1_000` or `1e3`.
//! - Every failure is a [`Problem`] that knows the path to its key.

mod bandwidth;
mod entry;
mod files;
mod formula;
mod problem;
mod read;
pub mod schema;
mod units;
mod write;

pub use bandwidth::Bandwidth;
pub use entry::{Anything, Entry, choose, in_force};
pub use files::{Files, ScriptLimits, decode};
pub use formula::Formula;
pub use problem::{Problem, ProblemKind, Within, nearest};
pub use read::{NoOptions, read, split_choice};
pub use serde_yaml::{Mapping, Value};
pub use units::{Duration, Probability, parse_number, parse_share};
pub use write::{canonical, canonical_except, hashable, inline, inline_pairs, write};
