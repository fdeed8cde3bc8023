//! The latency, loss, jitter and bandwidth that a file gives its links.

use std::ops::{Index, IndexMut};

use faultgap_settings::{Bandwidth, Duration, Probability};

use crate::LinkId;

/// What a graph file says of one direction of an edge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinkTraits {
    pub link: LinkId,
    pub latency: Option<Duration>,
    pub loss: Option<Probability>,
    pub jitter: Option<Duration>,
    pub bandwidth: Option<Bandwidth>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LinkQuantity {
    Latency,
    Loss,
    Jitter,
    Bandwidth,
}

impl LinkQuantity {
    pub const ALL: [Self; 4] = [Self::Latency, Self::Loss, Self::Jitter, Self::Bandwidth];

    /// Its key in `topology`.
    pub fn key(self) -> &'static str {
        ["latency", "loss", "jitter", "bandwidth"][self as usize]
    }
}

/// Stands for a value that the file does not give.
pub(crate) const MISSING: f64 = f64::NAN;

/// One link's quantities, in nanoseconds, as a probability, and in bits a second.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkValues([f64; 4]);

impl Default for LinkValues {
    fn default() -> Self {
        Self([MISSING; 4])
    }
}

impl Index<LinkQuantity> for LinkValues {
    type Output = f64;

    fn index(&self, quantity: LinkQuantity) -> &f64 {
        &self.0[quantity as usize]
    }
}

impl IndexMut<LinkQuantity> for LinkValues {
    fn index_mut(&mut self, quantity: LinkQuantity) -> &mut f64 {
        &mut self.0[quantity as usize]
    }
}

impl LinkValues {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().all(|value| value.is_nan())
    }

    /// The values of one link followed by another. The latency is missing if either is; of the other quantities,
    /// one that is missing changes nothing.
    pub fn then(self, next: Self) -> Self {
        let both = |quantity, join: fn(f64, f64) -> f64| match (self[quantity], next[quantity]) {
            (missing, only) | (only, missing) if f64::is_nan(missing) => only,
            (first, second) => join(first, second),
        };
        Self([
            self[LinkQuantity::Latency] + next[LinkQuantity::Latency],
            both(LinkQuantity::Loss, |a, b| a + (1.0 - a) * b),
            both(LinkQuantity::Jitter, f64::hypot),
            both(LinkQuantity::Bandwidth, f64::min),
        ])
    }
}

/// Values by link. Each quantity is a column, which takes no memory if the file never gives it.
#[derive(Clone, Debug, Default)]
pub struct LinkTable {
    /// A column may stop short, and its other values are then missing.
    columns: [Vec<f64>; 4],
}

impl LinkTable {
    pub fn is_empty(&self) -> bool {
        self.columns.iter().all(Vec::is_empty)
    }

    pub fn get(&self, link: LinkId) -> LinkTraits {
        let [latency, loss, jitter, bandwidth] =
            self.values(link as usize).0.map(|value| (!value.is_nan()).then_some(value));
        let duration = |nanoseconds: f64| Duration(nanoseconds.round() as u64).min(Duration::MAX);
        let (latency, jitter) = (latency.map(duration), jitter.map(duration));
        let bandwidth = bandwidth.map(|rate| Bandwidth(rate.round() as u64));
        LinkTraits { link, latency, loss: loss.map(Probability), jitter, bandwidth }
    }

    /// The links that have any value, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = LinkTraits> + Clone {
        let links = 0..self.columns.iter().map(Vec::len).max().unwrap_or(0);
        links.filter(|&link| !self.values(link).is_empty()).map(|link| self.get(link as LinkId))
    }

    #[inline]
    pub(crate) fn values(&self, index: usize) -> LinkValues {
        LinkValues(self.columns.each_ref().map(|column| column.get(index).copied().unwrap_or(MISSING)))
    }

    #[inline]
    pub(crate) fn set(&mut self, index: usize, values: LinkValues) {
        for (column, value) in self.columns.iter_mut().zip(values.0) {
            if index < column.len() {
                column[index] = value;
            } else if !value.is_nan() {
                column.resize(index, MISSING);
                column.push(value);
            }
        }
    }

    pub(crate) fn column(&self, quantity: LinkQuantity) -> &[f64] {
        &self.columns[quantity as usize]
    }

    pub(crate) fn set_column(&mut self, quantity: LinkQuantity, column: Vec<f64>) {
        self.columns[quantity as usize] = column;
    }

    /// How many links have this quantity.
    pub(crate) fn count(&self, quantity: LinkQuantity) -> usize {
        self.column(quantity).iter().filter(|value| !value.is_nan()).count()
    }

    /// The table whose rows are those at `indices`.
    pub(crate) fn select(&self, indices: impl Iterator<Item = usize>) -> Self {
        let mut table = Self::default();
        indices.enumerate().for_each(|(row, index)| table.set(row, self.values(index)));
        table
    }
}
