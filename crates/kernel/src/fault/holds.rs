//! The faults in force on nodes and edges. Overlapping faults stack here: the end of one never lifts another.

use std::collections::BTreeMap;

use faultgap_topology::{LinkId, NodeId};

use super::{Mode, Recovery};

/// How many faults hold each node or edge. An edge goes by the lower of its two links.
#[derive(Default)]
pub struct Counts(BTreeMap<u32, u32>);

impl Counts {
    pub fn of(&self, held: u32) -> u32 {
        self.0.get(&held).copied().unwrap_or(0)
    }

    /// Adds a hold, and says whether it is the first.
    pub fn hold(&mut self, on: u32) -> bool {
        *self.0.entry(on).and_modify(|count| *count += 1).or_insert(1) == 1
    }

    /// Takes a hold away, and says whether it was the last. `None` if there was none.
    pub fn release(&mut self, on: u32) -> Option<bool> {
        let count = self.0.get_mut(&on)?;
        *count -= 1;
        Some(*count == 0 && self.0.remove(&on).is_some())
    }
}

/// For each node, what each strike has set. The latest comes last.
pub struct Stacks<T>(BTreeMap<NodeId, Vec<(usize, T)>>);

impl<T> Default for Stacks<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Stacks<T> {
    /// Replaces what `strike` has set for the node, and returns all that is set.
    pub fn replace(&mut self, node: NodeId, strike: usize, value: Option<T>) -> &[(usize, T)] {
        let stack = self.0.entry(node).or_default();
        stack.retain(|(owner, _)| *owner != strike);
        stack.extend(value.map(|value| (strike, value)));
        stack
    }
}

#[derive(Default)]
pub struct Holds {
    pub crashed: Counts,
    /// The worst recovery among the crashes of a node that have ended while others go on.
    pub recoveries: BTreeMap<NodeId, Recovery>,
    pub paused: Counts,
    /// Being withheld is a hold too.
    pub unlinked: Counts,
    pub withheld: Counts,
    /// The withheld edges that are there for now, whoever withheld them.
    pub lent: Counts,
    pub clock_rates: Stacks<f64>,
    pub modes: Stacks<Mode>,
}

impl Holds {
    pub fn is_linked(&self, edge: LinkId) -> bool {
        let waived = if self.lent.of(edge) > 0 { self.withheld.of(edge) } else { 0 };
        self.unlinked.of(edge) <= waived
    }
}
