//! The faults that a check or a search may choose from.

use std::ops::RangeInclusive;

use faultgap_kernel::fault::Victims;
use faultgap_topology::NodeId;

use crate::Machine;

/// Corruption of some nodes' variables. The default is any values at any one node.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    pub victims: Victims,
    /// Empty means all.
    pub variables: Vec<String>,
    /// What may be added to a level. By default, up to the number of nodes either way.
    pub offset: Option<(i64, i64)>,
}

impl Faults {
    /// The slots that a fault at `victim` can write, each with its values.
    pub(crate) fn damage(
        &self,
        machine: &Machine,
        before: &[i64],
        victim: NodeId,
    ) -> Vec<(usize, RangeInclusive<i64>)> {
        let nodes = i64::from(machine.graph().node_count());
        let (least, most) = self.offset.unwrap_or((-nodes, nodes));
        let is_hit = |name: &str| self.variables.is_empty() || self.variables.iter().any(|hit| hit == name);
        let values = |index: usize| {
            let slot = &machine.slots[index];
            let values = if slot.is_level() {
                before[index] + least..=before[index] + most
            } else {
                slot.starts.clone()
            };
            is_hit(slot.variable.name).then_some((index, values))
        };
        machine.span(victim).filter_map(values).collect()
    }

    /// The victims, if the machine's configuration leaves no choice of them.
    pub(crate) fn named(&self, machine: &Machine) -> Option<Vec<NodeId>> {
        let graph = machine.graph();
        match &self.victims {
            Victims::Leader => {
                Some(graph.nodes().filter(|&node| machine.window.marks(node).leader).collect())
            }
            victims => victims.fixed(graph),
        }
    }

    /// Every set of victims in the machine's configuration, as bits. They come one by one, since there may be many.
    pub(crate) fn victim_sets(&self, machine: &Machine) -> Box<dyn Iterator<Item = u64>> {
        let &Victims::Random { random, ref among, distance } = &self.victims else {
            return Box::new(
                self.named(machine).map(|nodes| nodes.iter().map(|node| 1 << node).sum()).into_iter(),
            );
        };
        let graph = machine.graph().clone();
        let is_among = among.test(machine.graph()).expect("the victims were checked");
        let is_eligible = |&node: &NodeId| is_among(node);
        let eligible: Vec<NodeId> = graph.nodes().filter(is_eligible).collect();
        let (wanted, count) = (random as usize, eligible.len());
        let next = move |places: &Vec<usize>| {
            let grows = (0..wanted).rfind(|&index| places[index] < count - wanted + index)?;
            Some(places[..grows].iter().copied().chain(places[grows] + 1..).take(wanted).collect())
        };
        let sets = std::iter::successors((wanted <= count).then(|| (0..wanted).collect()), next);
        Box::new(sets.filter_map(move |places| {
            let nodes = || places.iter().map(|&place| eligible[place]);
            let is_centre = |first, hops| {
                let depth = graph.search_from(&[first]).depth;
                nodes().all(|node| node == first || depth[node as usize] == hops)
            };
            let fits = distance.is_none_or(|hops| nodes().any(|first| is_centre(first, hops)));
            fits.then(|| nodes().map(|node| 1 << node).sum())
        }))
    }
}
