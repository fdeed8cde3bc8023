//! The steps from a configuration, found by running the rules for every choice of the daemon.

use faultgap_topology::NodeId;

use crate::{
    Adversary, Machine, Step, Unfinished,
    adversary::keep_apart,
    choices::Tape,
    levels::Shifts,
    space::steps::{MOST_STEPS, Steps, bit, too_many_steps},
};

/// The row that an outcome leads to, with the movers and draws that make it.
type Named = (Vec<i64>, Step);

/// Every step from `row`.
pub fn named_steps(machine: &mut Machine, row: &[i64]) -> Result<(Steps, Vec<Named>), Unfinished> {
    let (mut steps, mut named) = (Steps::default(), Vec::new());
    machine.load(row);
    run_rules(machine, &mut Vec::new(), &mut steps, |machine, movers, tape| {
        let mut next = machine.next.clone();
        if machine.levels.shifts == Shifts::Merged {
            machine.levels.normalize(&mut next);
        }
        named.push((next, Step { movers: movers.into(), draws: tape.draws.clone() }));
    })?;
    Ok((steps, named))
}

/// Tries every choice of the daemon in the row that the machine holds. The outcomes in `steps` do not say where they
/// lead, but `reach` sees each while the machine has attempted it.
#[inline]
pub fn run_rules(
    machine: &mut Machine,
    enabled: &mut Vec<NodeId>,
    steps: &mut Steps,
    mut reach: impl FnMut(&Machine, &[NodeId], &Tape),
) -> Result<(), Unfinished> {
    enabled.clear();
    enabled.extend(machine.evaluator.enabled());
    enabled.sort_unstable();
    steps.enabled = enabled.iter().map(|&node| bit(node)).sum();
    let adversary = machine.adversary;
    let graph = (adversary == Adversary::LocallyCentral).then(|| machine.graph().clone());
    if adversary.has_order() {
        enabled.clear();
        enabled.extend(machine.next_in_order());
    }
    let mut add = |movers: &[NodeId]| {
        steps.add(machine, movers, |machine, tape| {
            reach(machine, movers, tape);
            0
        })
    };
    match adversary {
        _ if enabled.is_empty() => Ok(()),
        Adversary::Central | Adversary::RoundRobin | Adversary::Priority => {
            enabled.chunks(1).try_for_each(add)
        }
        Adversary::Synchronous => add(enabled),
        _ if enabled.len() > MOST_STEPS.ilog2() as usize => Err(too_many_steps()),
        Adversary::Distributed | Adversary::LocallyCentral => {
            let mut movers = Vec::new();
            (1..1 << enabled.len()).try_for_each(|set: u32| {
                movers.clear();
                movers.extend(
                    (0..).zip(&*enabled).filter(|(bit, _)| set >> bit & 1 == 1).map(|(_, &node)| node),
                );
                graph.iter().for_each(|graph| keep_apart(&mut movers, graph));
                if movers.len() == set.count_ones() as usize { add(&movers) } else { Ok(()) }
            })
        }
    }
}
