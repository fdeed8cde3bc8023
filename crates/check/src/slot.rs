//! The places in a row, and ranges of their values.

use std::ops::RangeInclusive;

use faultgap_rules::{Domain, Part, Variable};
use faultgap_topology::NodeId;

/// One slot of one node. A row has a value for each.
pub(crate) struct Slot {
    pub node: NodeId,
    pub variable: Variable,
    pub part: Part,
    /// The values that the protocol starts from.
    pub declared: RangeInclusive<i64>,
    /// The values that a check starts from.
    pub starts: RangeInclusive<i64>,
}

impl Slot {
    pub fn is_level(&self) -> bool {
        matches!(self.variable.domain, Domain::Level(_))
    }
}

pub(crate) fn width(values: &RangeInclusive<i64>) -> u64 {
    values.end().abs_diff(*values.start()).saturating_add(1)
}

/// Moves `values` on to their next combination, the first changing fastest. False once all have been seen.
pub(crate) fn count_up(values: &mut [i64], ranges: &[RangeInclusive<i64>]) -> bool {
    values.iter_mut().zip(ranges).any(|(value, range)| {
        let has_more = *value < *range.end();
        *value = if has_more { *value + 1 } else { *range.start() };
        has_more
    })
}

pub(crate) fn firsts(ranges: &[RangeInclusive<i64>]) -> Vec<i64> {
    ranges.iter().map(|range| *range.start()).collect()
}
