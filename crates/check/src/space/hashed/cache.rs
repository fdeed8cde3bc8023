//! Remembers what each node did in the states of its neighbourhood that have been met, so that its rule need not run
//! again. This works where a row is one word: a neighbourhood is then some of its bits, and a move an amount to add.
//!
//! The cache never shows. It gives the steps that the rules would, in the same order, or else it stands aside.

use faultgap_rules::{Marks, Totals};
use faultgap_topology::NodeId;
use foldhash::HashMap;

use crate::{
    Adversary, Machine, Unfinished,
    machine::Legitimacy,
    rows::{Batch, Packing},
    space::{
        node_steps::{DistinctSteps, NodeSteps, combine},
        steps::{Nodes, Outcome, Steps},
    },
};

/// All is forgotten once there are this many entries.
const MOST_ENTRIES: usize = 1 << 18;

#[derive(Default)]
struct NodeCache {
    /// The bits that its rule can read.
    mask: u64,
    /// By those bits, a place among the distinct steps. `None` if they cannot be combined with other nodes'.
    places: HashMap<u64, Option<u32>>,
    distinct: DistinctSteps<u64>,
    /// The place for the row that was last looked up.
    current: u32,
}

impl NodeCache {
    #[inline]
    fn current(&self) -> &NodeSteps<u64> {
        &self.distinct.all[self.current as usize]
    }
}

#[derive(Default)]
pub struct Cache {
    /// Empty if the cache is of no use.
    nodes: Vec<NodeCache>,
    /// Since all was last forgotten: the entries, the rows that were looked up, and those for which a rule ran.
    entries: usize,
    rows: usize,
    misses: usize,
    steps: Steps<u64>,
    scratch: Steps<u64>,
}

impl Cache {
    pub fn new(machine: &Machine, packing: &Packing) -> Self {
        let graph = machine.graph();
        if packing.words > 1 || machine.adversary.has_order() || graph.node_count() > Nodes::BITS {
            return Self::default();
        }
        let of_node = |node| {
            let slots = machine.within_reach(node).flat_map(|other| machine.span(other));
            NodeCache { mask: slots.map(|slot| packing.mask(slot)).sum(), ..NodeCache::default() }
        };
        // A node that reads the whole row is never in the same neighbourhood twice.
        let reads_all = |node| machine.within_reach(node).count() == graph.nodes().len();
        if machine.adversary == Adversary::Central && graph.nodes().any(reads_all) {
            return Self::default();
        }
        Self { nodes: graph.nodes().map(of_node).collect(), ..Self::default() }
    }

    /// Says whether the cache can speak for this row, which is given both packed and unpacked.
    #[inline]
    pub fn look_up(&mut self, machine: &mut Machine, packing: &Packing, word: u64, row: &[i64]) -> bool {
        if self.entries >= MOST_ENTRIES {
            self.forget(machine, packing);
        }
        self.rows += 1;
        let mut is_loaded = false;
        for (node, cache) in (0..).zip(&mut self.nodes) {
            let place = cache.places.get(&(word & cache.mask)).copied().unwrap_or_else(|| {
                if !std::mem::replace(&mut is_loaded, true) {
                    machine.load(row);
                    self.misses += 1;
                }
                self.entries += 1;
                let place = learn(machine, packing, node, word, &mut self.scratch)
                    .map(|marks| cache.distinct.add(&self.scratch, marks));
                *cache.places.entry(word & cache.mask).or_insert(place)
            });
            let Some(place) = place else { return false };
            cache.current = place;
        }
        !self.nodes.is_empty()
    }

    /// Under a central daemon the cache gains only by its hits, so it is dropped if they are few.
    #[cold]
    fn forget(&mut self, machine: &Machine, packing: &Packing) {
        let is_useless = machine.adversary == Adversary::Central && 2 * self.misses > self.rows;
        *self = if is_useless { Self::default() } else { Self::new(machine, packing) };
    }

    /// Of the row that was last looked up.
    #[inline]
    pub fn legitimacy(&self, machine: &mut Machine, row: &[i64]) -> Legitimacy {
        let (mut totals, mut is_quiet) = (Totals::default(), true);
        for (node, cache) in (0..).zip(&self.nodes) {
            let NodeSteps { steps, marks } = cache.current();
            totals.replace(node, Marks::default(), *marks);
            is_quiet &= steps.outcomes.is_empty();
        }
        machine.suppose(row, self.nodes.len());
        machine.legitimacy_of(machine.evaluator.accepts(&totals), is_quiet)
    }

    /// Gives the steps from the row that was last looked up, and adds to `batch` the row that each outcome leads to.
    #[inline]
    pub fn expand(
        &mut self,
        machine: &Machine,
        word: u64,
        steps: &mut Steps,
        batch: &mut Batch,
    ) -> Result<(), Unfinished> {
        let of_node = |node: NodeId| &self.nodes[node as usize].current().steps;
        combine((machine.adversary, &machine.graph, &[]), word, of_node, &mut self.steps, &mut self.scratch)?;
        let outcomes = self.steps.outcomes.iter();
        batch.words.extend(outcomes.clone().map(|outcome| outcome.to));
        steps.outcomes.extend(outcomes.map(|&Outcome { moves, chance, .. }| Outcome {
            to: 0,
            moves,
            chance,
        }));
        std::mem::swap(&mut steps.actions, &mut self.steps.actions);
        steps.enabled = self.steps.enabled;
        Ok(())
    }
}

/// Puts in `steps` those of `node` from the row that the machine holds, and gives its marks. `None` leaves that row to
/// the rules themselves, which will meet any error again.
#[cold]
fn learn(
    machine: &mut Machine,
    packing: &Packing,
    node: NodeId,
    word: u64,
    steps: &mut Steps<u64>,
) -> Option<Marks> {
    let (mut fits, mut writes_a_neighbour) = (true, false);
    steps.clear();
    if machine.evaluator.is_enabled(node) {
        let amount = |machine: &Machine, _: &_| {
            let mut next = [word];
            fits &= machine.pack_attempt(packing, &mut next).is_ok();
            writes_a_neighbour |= machine.written.len() > 1;
            next[0].wrapping_sub(word)
        };
        steps.add(machine, &[node], amount).ok()?;
    }
    // Among nodes that move together, the rules list the choices in another order, and neighbours share some of them.
    let combines =
        machine.adversary == Adversary::Central || (steps.outcomes.len() <= 1 && !writes_a_neighbour);
    (fits && combines).then(|| machine.evaluator.marks(node))
}
