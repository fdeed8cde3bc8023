//! The daemons that go by a fixed order of the nodes: round-robin and priority.

use std::collections::BTreeSet;

use faultgap_kernel::Key;
use faultgap_settings::{Problem, Within};
use faultgap_topology::{Graph, NodeId, NodeName};
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choice::EnabledSet;

/// An order of the nodes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// The lowest id first.
    #[default]
    Rising,
    /// The highest id first.
    Falling,
    /// Shuffled for each replicate.
    Random,
    /// These first, and then any others from the lowest id.
    #[serde(rename = "_list")]
    Listed(Vec<NodeName>),
}

pub struct Ranking {
    by_rank: Vec<NodeId>,
    ranks: Vec<u32>,
    /// The ranks of the enabled nodes.
    waiting: BTreeSet<u32>,
    flips: Vec<NodeId>,
    /// Where the next search begins. It stays at 0 unless the daemon `rotates`.
    from: u32,
    rotates: bool,
}

impl Order {
    /// The nodes in this order. `key` is the trial's.
    pub fn nodes(&self, graph: &Graph, key: Key) -> Result<Vec<NodeId>, Problem> {
        Ranking::new(self, false, graph, key).map(|ranking| ranking.by_rank)
    }
}

impl Ranking {
    pub fn new(order: &Order, rotates: bool, graph: &Graph, key: Key) -> Result<Self, Problem> {
        let mut by_rank: Vec<NodeId> = graph.nodes().collect();
        let mut ranks = vec![u32::MAX; by_rank.len()];
        match order {
            Order::Rising => {}
            Order::Falling => by_rank.reverse(),
            Order::Random => by_rank.shuffle(&mut key.named("order").stream()),
            Order::Listed(names) => {
                let first = graph.find_each(names).within("order")?;
                (0..).zip(first).for_each(|(rank, node)| ranks[node as usize] = rank);
                by_rank.sort_by_key(|&node| ranks[node as usize]);
            }
        }
        (0..).zip(&by_rank).for_each(|(rank, &node)| ranks[node as usize] = rank);
        Ok(Self { by_rank, ranks, waiting: BTreeSet::new(), flips: Vec::new(), from: 0, rotates })
    }

    pub fn next(&mut self, nodes: &mut dyn EnabledSet) -> Option<NodeId> {
        nodes.take_flips(&mut self.flips);
        for node in self.flips.drain(..) {
            let rank = self.ranks[node as usize];
            if nodes.is_enabled(node) {
                self.waiting.insert(rank);
            } else {
                self.waiting.remove(&rank);
            }
        }
        let &rank = self.waiting.range(self.from..).next().or_else(|| self.waiting.first())?;
        if self.rotates {
            self.from = rank + 1;
        }
        Some(self.by_rank[rank as usize])
    }
}
