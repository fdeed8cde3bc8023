//! What one node can do in one state of its neighbourhood, and the steps of the whole network that follow from that.
//!
//! Here a configuration is a number, and a move is an amount to add to it. Nodes that move together write different
//! digits of that number, so their amounts add up.

use std::{num::Wrapping, ops::Add};

use faultgap_rules::Marks;
use faultgap_topology::{Graph, NodeId};
use foldhash::HashMap;

use super::steps::{Action, MOST_STEPS, Nodes, Outcome, Steps, bit, too_many_steps};
use crate::{Adversary, Unfinished};

pub struct NodeSteps<N> {
    /// Each outcome's `to` is the amount to add.
    pub steps: Steps<N>,
    pub marks: Marks,
}

/// Many neighbourhoods have the same steps. Keeping those once keeps them in the processor's cache.
#[derive(Default)]
pub struct DistinctSteps<N> {
    pub all: Vec<NodeSteps<N>>,
    places: HashMap<Vec<u64>, u32>,
    key: Vec<u64>,
}

impl<N: Copy + Into<u64>> DistinctSteps<N> {
    /// Their place among `all`.
    pub fn add(&mut self, steps: &Steps<N>, marks: Marks) -> u32 {
        let (Self { all, places, key }, Marks { wrong, wrong_output, leader, tokens, flagged }) =
            (self, marks);
        key.clear();
        key.extend([wrong, wrong_output, leader, flagged].map(u64::from));
        key.extend([u64::from(tokens), steps.actions.len() as u64]);
        key.extend(steps.actions.iter().flat_map(|action| [action.end.into(), action.weight.to_bits()]));
        key.extend(
            steps.outcomes.iter().flat_map(|made| [made.to.into(), made.moves.into(), made.chance.to_bits()]),
        );
        places.get(key).copied().unwrap_or_else(|| {
            all.push(NodeSteps { steps: steps.clone(), marks });
            *places.entry(key.clone()).or_insert(all.len() as u32 - 1)
        })
    }
}

/// The action in which nobody moves.
const STAY: Action = Action { end: 1, movers: 0, weight: 1.0 };

/// Puts in `steps` those from `here`, given what each node can do there. `order` matters only to a priority daemon.
#[inline]
pub fn combine<'a, N: Copy + 'a>(
    (adversary, graph, order): (Adversary, &Graph, &[NodeId]),
    here: N,
    of_node: impl Fn(NodeId) -> &'a Steps<N>,
    steps: &mut Steps<N>,
    scratch: &mut Steps<N>,
) -> Result<(), Unfinished>
where
    Wrapping<N>: Add<Output = Wrapping<N>>,
{
    debug_assert_ne!(adversary, Adversary::RoundRobin, "its turn belongs to no node");
    steps.clear();
    let (stay, mut enabled) = ([Outcome { to: here, moves: 0, chance: 1.0 }], 0);
    for node in graph.nodes() {
        let own = of_node(node);
        if own.outcomes.is_empty() {
            continue;
        }
        enabled |= bit(node);
        match (adversary, &own.outcomes[..]) {
            (Adversary::Central, &[only]) => {
                steps.outcomes.push(Outcome { to: (Wrapping(here) + Wrapping(only.to)).0, ..only });
                steps.close(bit(node), 1.0);
            }
            (Adversary::Central, _) => join(&STAY, &stay, own, steps),
            (Adversary::Priority, _) => {}
            _ if (steps.outcomes.len() + 1) * own.outcomes.len() > MOST_STEPS => return Err(too_many_steps()),
            (Adversary::Synchronous, _) => {
                std::mem::swap(steps, scratch);
                steps.clear();
                if scratch.actions.is_empty() {
                    join(&STAY, &stay, own, steps);
                }
                scratch.each().for_each(|(action, outcomes)| join(action, outcomes, own, steps));
            }
            _ => {
                let neighbours = graph.neighbours(node).iter().map(|&other| bit(other));
                let rivals: Nodes = if adversary == Adversary::LocallyCentral { neighbours.sum() } else { 0 };
                scratch.actions.clone_from(&steps.actions);
                scratch.outcomes.clone_from(&steps.outcomes);
                join(&STAY, &stay, own, steps);
                for (action, outcomes) in scratch.each().filter(|(action, _)| action.movers & rivals == 0) {
                    join(action, outcomes, own, steps);
                }
            }
        }
    }
    if adversary == Adversary::Priority {
        let first = order.iter().map(|&node| of_node(node)).find(|own| !own.outcomes.is_empty());
        first.into_iter().for_each(|own| join(&STAY, &stay, own, steps));
    }
    steps.enabled = enabled;
    Ok(())
}

/// Adds the actions in which one more node moves along with those of a given action.
#[inline]
fn join<N: Copy>(action: &Action, outcomes: &[Outcome<N>], own: &Steps<N>, steps: &mut Steps<N>)
where
    Wrapping<N>: Add<Output = Wrapping<N>>,
{
    for (its_action, its_outcomes) in own.each() {
        for its in its_outcomes {
            steps.outcomes.extend(outcomes.iter().map(|made| Outcome {
                to: (Wrapping(made.to) + Wrapping(its.to)).0,
                moves: made.moves + its.moves,
                chance: made.chance * its.chance,
            }));
        }
        steps.close(action.movers | its_action.movers, action.weight * its_action.weight);
    }
}
