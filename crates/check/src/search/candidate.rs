//! A guess at a bad run, and the small changes that make other guesses of it.

use faultgap_kernel::Stream;
use faultgap_rules::{Combinations, Part};
use faultgap_topology::NodeId;
use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};

use crate::{Faults, Machine, slot::Slot};

/// Where runs start.
#[derive(Clone, Debug)]
pub enum Origin {
    Anywhere,
    /// Where the machine is.
    Given,
    /// A fault away from where the machine is.
    Fault(Faults),
}

/// How the daemon picks once its list of picks has run out. Ties go by rank.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// The enabled node of least rank.
    Priority,
    /// The next enabled node in the order of ranks, round and round.
    Rotation,
    /// The node whose move leaves the most nodes enabled.
    Greedy,
    Chance,
}

const POLICIES: [Policy; 4] = [Policy::Priority, Policy::Rotation, Policy::Greedy, Policy::Chance];

/// One step. It is passed over if its node is not enabled, so a list of them survives edits.
#[derive(Clone, Copy)]
pub struct Pick {
    pub node: NodeId,
    /// Under the distributed daemon, the chance in quarters that each other enabled node moves too.
    pub join_chance: u8,
    /// Decides who those are, and what the rules draw.
    pub seed: u32,
}

#[derive(Clone)]
pub struct Candidate {
    pub start: Vec<i64>,
    pub victims: Vec<NodeId>,
    pub picks: Vec<Pick>,
    /// Where the best pick is known from earlier runs, it comes before the policy.
    pub follows_best_picks: bool,
    pub policy: Policy,
    pub ranks: Vec<u32>,
    pub join_chance: u8,
    pub seed: u64,
}

/// Makes candidates, and varies them.
pub struct Generator<'a> {
    pub origin: &'a Origin,
    pub starts: Combinations,
    /// The row from which the scenario starts, and any victims that it names.
    pub given: Vec<i64>,
    pub named: Option<Vec<NodeId>>,
}

impl Generator<'_> {
    pub fn fresh(&self, machine: &Machine, draws: &mut Stream) -> Candidate {
        let mut candidate = Candidate {
            start: self.given.clone(),
            victims: Vec::new(),
            picks: Vec::new(),
            follows_best_picks: false,
            policy: POLICIES[draws.random_range(0..POLICIES.len())],
            ranks: ranks(machine, draws),
            join_chance: draws.random_range(0..8_u8).saturating_sub(3),
            seed: draws.random(),
        };
        self.restart(&mut candidate, machine, draws);
        candidate
    }

    fn restart(&self, candidate: &mut Candidate, machine: &Machine, draws: &mut Stream) {
        match self.origin {
            Origin::Given => {}
            Origin::Anywhere => candidate.start = self.starts.draw(draws),
            Origin::Fault(faults) => {
                candidate.victims =
                    self.named.clone().unwrap_or_else(|| faults.draw_victims(machine, &self.given, draws));
                candidate.start.clone_from(&self.given);
                for &victim in &candidate.victims {
                    let outcomes = faults.outcomes(machine, &self.given, victim);
                    if let Some(state) = outcomes.ok().and_then(|outcomes| outcomes.draw(draws)) {
                        candidate.start[machine.span(victim)].copy_from_slice(&state);
                    }
                }
                let span = |victim: &NodeId| machine.span(*victim);
                candidate.victims.retain(|victim| candidate.start[span(victim)] != self.given[span(victim)]);
            }
        }
    }

    fn change_start(&self, candidate: &mut Candidate, machine: &Machine, draws: &mut Stream) {
        let (start, nodes) = (&mut candidate.start, machine.graph().nodes());
        match self.origin {
            Origin::Given => {}
            Origin::Fault(faults) => {
                let Some(&victim) = candidate.victims.choose(draws).filter(|_| draws.random()) else {
                    return self.restart(candidate, machine, draws);
                };
                // One variable takes its value from another outcome.
                let Ok(outcomes) = faults.outcomes(machine, &self.given, victim) else { return };
                let Some(other) = outcomes.draw(draws) else { return };
                let (state, slot) = (&mut start[machine.span(victim)], draws.random_range(0..other.len()));
                state[slot] = other[slot];
                if !outcomes.contains(state) {
                    state.copy_from_slice(&other);
                }
            }
            // Besides fresh values, those near a neighbour's, since rules mostly compare.
            Origin::Anywhere => {
                let node = draws.random_range(nodes);
                let model = machine.graph().neighbours(node).choose(draws).map(|&other| machine.span(other));
                let (whole_node, copies) = (draws.random_ratio(1, 3), draws.random_ratio(1, 3));
                let only = draws.random_range(0..machine.span(node).len().max(1));
                for (index, slot) in
                    machine.span(node).enumerate().filter(|(index, _)| whole_node || *index == only)
                {
                    let values = machine.slots[slot].starts.clone();
                    let near = model
                        .clone()
                        .and_then(|mut span| span.nth(index))
                        .map(|other| start[other] + draws.random_range(-1..=1));
                    start[slot] = near
                        .filter(|near| copies && values.contains(near))
                        .unwrap_or_else(|| draws.random_range(values));
                }
                // A list that has grown needs items, and one that has shrunk needs blanks.
                for slot in
                    machine.span(node).filter(|&slot| matches!(machine.slots[slot].part, Part::Item { .. }))
                {
                    let Slot { part, starts, .. } = &machine.slots[slot];
                    start[slot] =
                        part.unused(start, slot).unwrap_or(start[slot].clamp(*starts.start(), *starts.end()));
                }
            }
        }
    }

    /// `candidate.picks` must be those of its last run.
    pub fn vary(&self, candidate: &mut Candidate, machine: &Machine, draws: &mut Stream) {
        let nodes = machine.graph().node_count();
        let [at, other] = [(); 2].map(|()| draws.random_range(0..candidate.picks.len().max(1)));
        let new = Pick {
            node: draws.random_range(0..nodes),
            join_chance: draws.random_range(0..=4),
            seed: draws.random(),
        };
        candidate.follows_best_picks = draws.random();
        match draws.random_range(0..18) {
            kind @ 0..7 if !matches!(self.origin, Origin::Given) => {
                self.change_start(candidate, machine, draws);
                while draws.random_ratio(1, 3) {
                    self.change_start(candidate, machine, draws);
                }
                if kind > 1 {
                    candidate.picks.clear();
                }
            }
            7 => {
                candidate.ranks.swap(new.node as usize, draws.random_range(0..nodes) as usize);
                candidate.picks.truncate(if draws.random() { at } else { 0 });
            }
            8 | 9 => {
                let Candidate { policy, ranks, join_chance, seed, .. } = self.fresh(machine, draws);
                (candidate.policy, candidate.ranks, candidate.join_chance, candidate.seed) =
                    (policy, ranks, join_chance, seed);
                candidate.picks.truncate(if draws.random_ratio(3, 4) { at } else { 0 });
            }
            _ if candidate.picks.is_empty() => candidate.picks.push(new),
            10 | 16 | 17 => {
                candidate.picks.truncate(at);
                candidate.picks.push(new);
            }
            11 | 12 => candidate.picks.insert(at, Pick { join_chance: candidate.join_chance, ..new }),
            13 => candidate.picks[at] = Pick { node: candidate.picks[at].node, ..new },
            _ => {
                let moved = candidate.picks.remove(at);
                candidate
                    .picks
                    .insert(other.clamp(at.saturating_sub(nodes as usize), at + nodes as usize), moved);
            }
        }
    }
}

/// By id, by distance from some node, or shuffled; forwards or backwards.
fn ranks(machine: &Machine, draws: &mut Stream) -> Vec<u32> {
    let graph = machine.graph();
    let mut order: Vec<NodeId> = graph.nodes().collect();
    match draws.random_range(0..4) {
        0 => order.shuffle(draws),
        1 => order = graph.search_from(&[draws.random_range(graph.nodes())]).order,
        _ => order.rotate_left(draws.random_range(0..2)),
    }
    if draws.random() {
        order.reverse();
    }
    let mut ranks = vec![0; graph.node_count() as usize];
    (0..).zip(order).for_each(|(rank, node)| ranks[node as usize] = rank);
    ranks
}
