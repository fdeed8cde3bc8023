//! The faults that a check or a search may choose from.

use faultgap_kernel::{
    Key, Stream,
    fault::{Among, Corruption, Damage, Victims},
};
use faultgap_rules::{Combinations, Domain, Redraw, Variable};
use faultgap_topology::{Graph, NodeId};
use rand::{RngExt, seq::IndexedRandom};

use crate::{Machine, Unfinished};

/// A draw that has to change something gives up after this many tries, since `check.domain` may leave it no way to.
const MOST_TRIES: usize = 64;

/// Corruption of some nodes' variables.
#[derive(Clone, Debug)]
pub struct Faults {
    victims: Victims,
    corruption: Corruption,
    /// Unlike a trial's corruption, it may leave the primary variables as they are.
    may_spare_primaries: bool,
}

/// The states in which a fault can leave one victim.
pub(crate) enum Outcomes {
    /// Any of `values` in which one of the `watched` slots, if there are any, is not as in `old`.
    Drawn {
        old: Vec<i64>,
        values: Combinations,
        watched: Vec<usize>,
    },
    Listed(Vec<Vec<i64>>),
}

impl Outcomes {
    /// At least as many as there are.
    pub fn most(&self) -> u64 {
        match self {
            Self::Drawn { values, .. } => values.count(),
            Self::Listed(states) => states.len() as u64,
        }
    }

    pub fn contains(&self, state: &[i64]) -> bool {
        match self {
            Self::Drawn { old, values, watched } => {
                values.contains(state)
                    && (watched.is_empty() || watched.iter().any(|&slot| state[slot] != old[slot]))
            }
            Self::Listed(states) => states.iter().any(|listed| listed == state),
        }
    }

    pub fn all(self) -> Vec<Vec<i64>> {
        match &self {
            Self::Drawn { values, .. } => values.all().filter(|state| self.contains(state)).collect(),
            Self::Listed(states) => states.clone(),
        }
    }

    pub fn draw(&self, draws: &mut Stream) -> Option<Vec<i64>> {
        match self {
            Self::Drawn { values, .. } => {
                (0..MOST_TRIES).map(|_| values.draw(draws)).find(|state| self.contains(state))
            }
            Self::Listed(states) => states.choose(draws).cloned(),
        }
    }
}

impl Faults {
    /// Just what a trial's fault can do.
    pub fn new(victims: Victims, corruption: Corruption) -> Self {
        Self { victims, corruption, may_spare_primaries: false }
    }

    /// Any change to any one node.
    pub fn at_one_node() -> Self {
        Self { may_spare_primaries: true, ..Self::new(Victims::default(), Corruption::default()) }
    }

    /// Whether the victims are given by the names of nodes or groups.
    pub fn names_victims(&self) -> bool {
        matches!(
            self.victims,
            Victims::Listed(_) | Victims::Group(_) | Victims::Random { among: Among::Group(_), .. }
        )
    }

    /// Whether the network has as many nodes as a strike asks for, where it asks for them.
    pub fn has_victims(&self, graph: &Graph) -> bool {
        self.victims.pick(graph, &|_| true, Key::new(0, 0)).is_ok()
    }

    /// Whether it can write a value, not drawn at random, that is outside the start values.
    pub fn writes_outside(&self, machine: &Machine) -> bool {
        let is_outside = |node| {
            let slots = &machine.slots[machine.span(node)];
            let fits = |state: &Vec<i64>| {
                let mut values = slots.iter().zip(state);
                values.all(|(slot, value)| slot.declared.contains(value) || slot.starts.contains(value))
            };
            let outcomes = self.outcomes(machine, &machine.row, node);
            matches!(outcomes, Ok(Outcomes::Listed(states)) if !states.iter().all(fits))
        };
        machine.graph().nodes().any(is_outside)
    }

    /// Whether it draws this variable from the values that a check starts from.
    pub fn draws(&self, variable: &Variable) -> bool {
        let Corruption { damage, variables, .. } = &self.corruption;
        matches!(damage, Damage::Redraw | Damage::Shift(..))
            && !matches!(variable.domain, Domain::Level(_))
            && (variables.is_empty() || variables.iter().any(|name| name == variable.name))
    }

    pub(crate) fn outcomes(
        &self,
        machine: &Machine,
        before: &[i64],
        victim: NodeId,
    ) -> Result<Outcomes, Unfinished> {
        let (layout, old) = (machine.evaluator.layout(victim), before[machine.span(victim)].to_vec());
        Ok(match self.corruption.damage {
            Damage::Redraw | Damage::Shift(..) => {
                let Redraw { ranges, watched } = layout.redraw(&old, &self.corruption);
                let slots = ranges.into_iter().zip(&machine.slots[machine.span(victim)]);
                let values = slots.map(|(range, slot)| {
                    (if self.draws(&slot.variable) { slot.starts.clone() } else { range }, slot.part)
                });
                let watched = if self.may_spare_primaries { (0..old.len()).collect() } else { watched };
                Outcomes::Drawn { old, values: values.collect(), watched }
            }
            Damage::FlipBit(bit) => {
                let flipped: Vec<_> = layout
                    .flips(&old, &self.corruption, bit)
                    .into_iter()
                    .map(|flip| layout.flipped(&old, flip))
                    .collect();
                Outcomes::Listed(if flipped.is_empty() { vec![old] } else { flipped })
            }
            Damage::Wipe | Damage::Write(_) | Damage::Set(_) => {
                let written = layout.damage(&old, &self.corruption, &mut Key::new(0, 0).stream());
                let name = machine.graph().name(victim);
                let failure =
                    |problem| Unfinished::Failed(format!("a fault wrote to node {name}: {problem}"));
                Outcomes::Listed(vec![written.map_err(failure)?])
            }
        })
    }

    /// Random values are not aimed at a node that can have no others.
    fn can_aim_at(&self, machine: &Machine, before: &[i64], node: NodeId) -> bool {
        !matches!(self.corruption.damage, Damage::Redraw | Damage::Shift(..))
            || !machine
                .evaluator
                .layout(node)
                .redraw(&before[machine.span(node)], &self.corruption)
                .watched
                .is_empty()
    }

    /// Victims as a trial would draw them.
    pub(crate) fn draw_victims(&self, machine: &Machine, before: &[i64], draws: &mut Stream) -> Vec<NodeId> {
        let is_fit = &|node| self.can_aim_at(machine, before, node);
        self.victims.pick(machine.graph(), is_fit, Key::new(draws.random(), 0)).unwrap_or_default()
    }

    /// The victims, if the machine's configuration leaves no choice of them.
    pub(crate) fn named(&self, machine: &Machine) -> Option<Vec<NodeId>> {
        let graph = machine.graph();
        match &self.victims {
            Victims::Leader => {
                Some(graph.nodes().filter(|&node| machine.evaluator.marks(node).leader).collect())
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
        if !self.has_victims(&graph) {
            return Box::new(std::iter::empty());
        }
        let is_among = among.test(machine.graph()).expect("the victims were checked");
        let is_eligible = |&node: &NodeId| is_among(node);
        let is_fit = |&node: &NodeId| self.can_aim_at(machine, &machine.row, node);
        let eligible: Vec<NodeId> = graph.nodes().filter(is_eligible).filter(is_fit).collect();
        let count = eligible.len();
        let wanted = if distance.is_some() { random as usize } else { count.min(random as usize) };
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
