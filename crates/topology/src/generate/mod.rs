//! Graphs made to order. Each generator knows its size before it builds anything.

mod fixed;
mod random;

use faultgap_settings::Problem;
pub(crate) use fixed::Fixed;
pub(crate) use random::Random;

fn at_least(key: &str, value: impl Into<u64>, least: u64) -> Result<u64, Problem> {
    match value.into() {
        value if value < least => Err(Problem::at(key, format!("must be at least {least}, but is {value}"))),
        value => Ok(value),
    }
}

fn both_given(key: &str, other: &str) -> Problem {
    Problem::at(key, format!("`{key}` and `{other}` set the same thing")).hint("keep one of them")
}

fn pairs_among(nodes: u64) -> u64 {
    nodes.saturating_mul(nodes - 1) / 2
}
