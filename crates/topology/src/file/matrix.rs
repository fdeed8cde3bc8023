//! A square matrix that has been read, and the graph that it stands for.

use super::{ids::FileIndex, wording::counted};
use crate::{Graph, LinkTable, NodeId, links::LinkQuantity};

pub struct Matrix {
    pub size: usize,
    /// Row by row. Each is above zero or missing.
    pub entries: Vec<f64>,
    /// Whether the entries are one-way latencies in nanoseconds, rather than only signs of an edge.
    pub are_latencies: bool,
}

impl Matrix {
    pub fn quantity(&self) -> Option<LinkQuantity> {
        self.are_latencies.then_some(LinkQuantity::Latency)
    }

    /// An entry, or else that of the way back.
    #[inline]
    pub fn between(&self, from: usize, to: usize) -> Option<f64> {
        let entry = |from: usize, to: usize| {
            Some(self.entries[from * self.size + to]).filter(|entry| !entry.is_nan())
        };
        (from.max(to) < self.size).then(|| entry(from, to).or_else(|| entry(to, from)))?
    }

    /// The graph whose nodes are the rows in `order`, with an edge for each pair that has an entry either way.
    pub fn links(&self, order: &[FileIndex], notes: &mut Vec<String>) -> (Graph, LinkTable) {
        let (mut first_link, mut targets) = (vec![0], Vec::with_capacity(self.entries.len()));
        let mut latencies = Vec::with_capacity(if self.are_latencies { self.entries.len() } else { 0 });
        for &from in order {
            for (node, &to) in order.iter().enumerate().take_while(|_| (from as usize) < self.size) {
                let Some(entry) = self.between(from as usize, to as usize).filter(|_| from != to) else {
                    continue;
                };
                targets.push(node as NodeId);
                latencies.extend(self.are_latencies.then_some(entry));
            }
            first_link.push(targets.len() as u32);
        }
        match (self.size * (self.size - 1) - targets.len()) / 2 {
            0 => {}
            pairs => notes.push(format!(
                "left {} unjoined, with no entry above zero either way",
                counted(pairs, "pair")
            )),
        }
        let mut values = LinkTable::default();
        values.set_column(LinkQuantity::Latency, latencies);
        (Graph::from_rows(first_link, targets), values)
    }
}
