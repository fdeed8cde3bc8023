//! What one node can do, by the digits of the nodes that it reads.

use std::ops::RangeInclusive;

use crate::{rows::Id, slot::width, space::node_steps::NodeSteps};

/// A node that a table depends on.
#[derive(Clone)]
pub struct Read {
    pub node: usize,
    /// For each of its digits, a class. The table cannot tell apart two digits of one class.
    pub classes: Vec<u32>,
    /// For each class, its first digit.
    pub examples: Vec<u32>,
    pub weight: u32,
}

pub struct Table {
    pub reads: Vec<Read>,
    /// By the classes of what it reads, a place among the `distinct` steps.
    pub entries: Vec<u32>,
    pub distinct: Vec<NodeSteps<Id>>,
}

impl Table {
    #[inline]
    pub fn place(&self, digits: &[u32]) -> u32 {
        let entry: u32 =
            self.reads.iter().map(|read| read.classes[digits[read.node] as usize] * read.weight).sum();
        self.entries[entry as usize]
    }

    #[inline]
    pub fn look_up(&self, digits: &[u32]) -> &NodeSteps<Id> {
        &self.distinct[self.place(digits) as usize]
    }
}

/// Writes a number in the mixed radix of these ranges, the lowest digit first.
pub fn spell(mut number: u32, ranges: &[RangeInclusive<i64>], values: &mut [i64]) {
    for (value, range) in values.iter_mut().zip(ranges) {
        *value = range.start() + i64::from(number % width(range) as u32);
        number /= width(range) as u32;
    }
}
