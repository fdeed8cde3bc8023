//! The worst that can follow any fault in any legitimate configuration.

mod aftermath;
mod faults;
mod legitimate;

use std::collections::BTreeMap;

use aftermath::Aftermath;
use faultgap_topology::NodeId;
pub use faults::Faults;

use crate::{
    Case, Limits, Machine, Measure, Unfinished, Watch, Worst,
    analysis::{Components, Values},
    machine::{count_up, firsts, width},
    measure::COLUMNS,
    space::{Id, Path, Space, Steps},
};

#[derive(Clone, Debug)]
pub struct Containment {
    /// Settled configurations, counting once those that differ by a shift of the levels.
    pub legitimate: u64,
    /// Pairs of one of those and a fault.
    pub cases: u64,
    /// A run after a fault that a daemon can keep from settling, whatever the coins.
    pub never_recovers: Option<Case>,
    /// For each column of `trials.csv` that a daemon decides.
    pub worst: Vec<(&'static str, Worst)>,
}

/// The configurations that faults at one set of victims lead to, each with the settled row that it came from.
type Struck = Vec<(Id, u32)>;

fn members(mut nodes: u64) -> impl Iterator<Item = NodeId> {
    std::iter::from_fn(move || {
        let node = (nodes != 0).then(|| nodes.trailing_zeros())?;
        nodes &= nodes - 1;
        Some(node)
    })
}

pub fn containment(
    machine: &mut Machine,
    faults: &Faults,
    limits: Limits,
    watch: Watch,
) -> Result<Containment, Unfinished> {
    let graph = machine.graph().clone();
    if graph.node_count() > u64::BITS {
        return Err(Unfinished::TooManyNodes(u64::BITS));
    }
    let space = &mut Space::empty(machine, limits, watch);
    let settled = legitimate::settled_rows(space)?;
    let struck = strike(space, faults, &settled)?;
    if struck.is_empty() {
        let missing =
            if settled.is_empty() { "legitimate configuration" } else { "fault that changes anything" };
        return Err(Unfinished::Failed(format!("there is no {missing} to start from")));
    }
    let (values, aftermath) = explore(space)?;

    let cases = || {
        struck.iter().flat_map(|(&victims, cases)| cases.iter().map(move |&(id, from)| (victims, id, from)))
    };
    // The space holds rows with their levels shifted, so the settled row is shifted to match.
    let with_fault = |space: &Space, (victims, _, from): (u64, Id, u32), case: Case| {
        let (machine, mut before) = (&space.machine, settled[from as usize].clone());
        let healthy = machine.slots.iter().position(|slot| slot.is_level() && victims >> slot.node & 1 == 0);
        let shift = healthy.map_or(0, |slot| case.start[slot] - before[slot]);
        machine
            .slots
            .iter()
            .zip(&mut before)
            .filter(|(slot, _)| slot.is_level())
            .for_each(|(_, x)| *x += shift);
        Case { fault: Some((before, members(victims).collect())), ..case }
    };
    let longest = |space: &mut Space, of_moves| {
        let length = |&(_, id, _): &_| {
            (values.most(id, of_moves).unwrap_or(u64::MAX), values.expected(id).is_infinite())
        };
        let start = cases().max_by_key(length).expect("there is a fault");
        let Worst { value, case } = values.longest(space, start.1, of_moves)?;
        Ok::<_, Unfinished>(Worst { value, case: with_fault(space, start, case) })
    };
    let most_steps = longest(space, false)?;
    let mut worst = Vec::new();
    for (column, measure) in COLUMNS {
        let found = match measure {
            Measure::Moves => longest(space, true)?,
            Measure::Steps => most_steps.clone(),
            _ if most_steps.value.is_none() && !measure.is_spread() => most_steps.clone(),
            _ => {
                let mut best: Option<(u64, Path, u64)> = None;
                for (&victims, cases) in &struck {
                    let hops = graph.search_from(&members(victims).collect::<Vec<_>>()).depth;
                    let starts: Vec<Id> = cases.iter().map(|&(id, _)| id).collect();
                    let (value, path) = aftermath.largest(space, measure, &starts, &hops)?;
                    best = best.filter(|best| best.0 >= value).or(Some((value, path, victims)));
                }
                let (value, path, victims) = best.expect("there is a fault");
                let start = cases()
                    .find(|case| (case.0, case.1) == (victims, path.0))
                    .expect("the path starts at one");
                let case = space.case(&path, None)?;
                Worst { value: Some(value), case: with_fault(space, start, case) }
            }
        };
        worst.push((column, found));
    }
    // The longest run may go round a cycle only by the luck of its coins, which shows no flaw.
    let trapped = values.cycle_after(space, cases().map(|(_, id, _)| id).collect())?.map(|(first, case)| {
        with_fault(space, cases().find(|&(_, id, _)| id == first).expect("the run starts at one"), case)
    });
    Ok(Containment {
        legitimate: settled.len() as u64,
        cases: cases().count() as u64,
        never_recovers: cases()
            .any(|(_, id, _)| values.expected(id).is_infinite())
            .then(|| trapped.unwrap_or(most_steps.case)),
        worst,
    })
}

fn strike(
    space: &mut Space,
    faults: &Faults,
    settled: &[Vec<i64>],
) -> Result<BTreeMap<u64, Struck>, Unfinished> {
    let (mut struck, mut total) = (BTreeMap::<u64, Struck>::new(), 0_u64);
    for (from, before) in (0..).zip(settled) {
        space.machine.load(before);
        for victims in faults.victim_sets(space.machine) {
            let damage = members(victims).flat_map(|victim| faults.damage(space.machine, before, victim));
            let (slots, ranges): (Vec<_>, Vec<_>) = damage.unzip();
            total = total.saturating_add(ranges.iter().map(width).fold(1, u64::saturating_mul));
            if total > space.limits.states {
                return Err(Unfinished::TooLarge(format!("at least {total}")));
            }
            let (mut values, mut row) = (firsts(&ranges), before.clone());
            loop {
                slots.iter().zip(&values).for_each(|(&slot, &value)| row[slot] = value);
                if row != *before && space.machine.allows(&row) {
                    struck.entry(victims).or_default().push((space.number(&row)?, from));
                }
                space.spend(1)?;
                if !count_up(&mut values, &ranges) {
                    break;
                }
            }
        }
    }
    Ok(struck)
}

fn explore(space: &mut Space) -> Result<(Values, Aftermath), Unfinished> {
    let (mut values, mut aftermath, mut components) =
        (Values::default(), Aftermath::default(), Components::new(false));
    let mut steps = Steps::default();
    for id in 0..space.len() as Id {
        components.walk(space, id, |space, component| {
            values.visit(space, component)?;
            component.members.iter().try_for_each(|&member| match component.acyclic {
                Some(steps) => aftermath.keep(space, member, steps),
                None => space.expand(member, &mut steps).and_then(|()| aftermath.keep(space, member, &steps)),
            })
        })?;
    }
    space.machine.health().map(|()| (values, aftermath))
}
