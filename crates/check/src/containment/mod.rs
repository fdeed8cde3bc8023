//! The worst that can follow any fault in any legitimate configuration.

mod faults;
mod legitimate;
mod repair_graph;
mod strikes;

use faultgap_metrics::Metric;
use repair_graph::RepairGraph;

pub use faults::Faults;
pub use legitimate::Shortcuts;
pub use strikes::strike;

use crate::{
    Case, Fairness, Flaw, Limits, Machine, Measure, Unfinished, Watch, Worst,
    analysis::{Components, Values},
    measure::COLUMNS,
    space::{Id, Path, Space, Steps, members},
};

/// A set of nodes is the bits of a word.
pub const MOST_NODES: u32 = u64::BITS;

#[derive(Clone, Debug)]
pub struct Containment {
    /// The settled configurations in which faults struck.
    pub legitimate: u64,
    /// Of those that differ by a shift of the levels, which the rules do not feel, only some were tried.
    pub one_shift: bool,
    /// Pairs of one of those and a fault.
    pub cases: u64,
    /// Some strike finds no victim, or leaves one as it was.
    pub may_miss: bool,
    /// A run that a daemon can keep from settling whatever the coins, or that does not stay settled.
    pub flaw: Option<(Flaw, Case)>,
    /// From any configuration after a fault, under any daemon, or a trial's where it must be fair.
    pub most_expected_steps: f64,
    /// For each column of `trials.csv` that a daemon decides.
    pub worst: Vec<(&'static Metric, Worst)>,
}

pub fn containment(
    machine: &mut Machine,
    faults: &Faults,
    known_legitimate: &[Vec<i64>],
    shortcuts: Shortcuts,
    limits: Limits,
    watch: Watch,
) -> Result<Containment, Unfinished> {
    let graph = machine.graph().clone();
    if graph.node_count() > MOST_NODES {
        return Err(Unfinished::TooManyNodes(MOST_NODES));
    }
    let space = &mut Space::empty(machine, limits, watch);
    let settled = legitimate::settled_rows(space, known_legitimate, shortcuts)?;
    let (struck, may_miss) = strike(space, faults, &settled)?;
    let (legitimate, one_shift) = (settled.len() as u64, shortcuts.one_shift);
    if struck.is_empty() {
        let worst =
            COLUMNS.map(|(column, _)| (column, Worst { value: Some(0), case: Case::default() })).into();
        return Ok(Containment {
            legitimate,
            one_shift,
            cases: 0,
            may_miss: true,
            flaw: None,
            most_expected_steps: 0.0,
            worst,
        });
    }
    // A protocol that never falls silent must also go on, and stay legitimate, once it has recovered.
    if !space.machine.silent {
        settled.iter().try_for_each(|row| space.number(row).map(drop))?;
    }
    let (mut values, repairs, escape) = explore(space)?;
    space.test_merged_shifts()?;

    let cases = || {
        struck.iter().flat_map(|(&victims, cases)| cases.iter().map(move |&(id, from)| (victims, id, from)))
    };
    // The space may hold rows with their levels shifted, and the settled row is then shifted to match.
    let with_fault = |space: &Space, (victims, _, from): (u64, Id, u32), case: Case| {
        let (machine, mut before) = (&space.machine, settled[from as usize].clone());
        let healthy = machine.slots.iter().position(|slot| slot.is_level() && victims >> slot.node & 1 == 0);
        let shift = healthy.map_or(0, |slot| case.start[slot] - before[slot]);
        machine.levels.shift(&mut before, shift);
        Case { fault: Some((before, members(victims).collect())), ..case }
    };
    let start = cases()
        .max_by_key(|&(_, id, _)| values.most_rounds(id).unwrap_or(u64::MAX))
        .expect("there is a fault");
    let Worst { value, case } = values.longest_in_rounds(space, start.1)?;
    let most_rounds = Worst { value, case: with_fault(space, start, case) };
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
            Measure::Rounds => most_rounds.clone(),
            Measure::Steps => most_steps.clone(),
            _ if most_steps.value.is_none() && !measure.is_spread() => most_steps.clone(),
            _ => {
                let mut best: Option<(u64, Path, Id, u64)> = None;
                for (&victims, cases) in &struck {
                    let hops = graph.search_from(&members(victims).collect::<Vec<_>>()).depth;
                    let starts: Vec<Id> = cases.iter().map(|&(id, _)| id).collect();
                    let (value, path, end) = repairs.largest(space, measure, &starts, &hops)?;
                    best = best.filter(|best| best.0 >= value).or(Some((value, path, end, victims)));
                }
                let (value, path, end, victims) = best.expect("there is a fault");
                let start = cases()
                    .find(|case| (case.0, case.1) == (victims, path.0))
                    .expect("the path starts at one");
                let case = values.finish(space, path, end, false)?;
                Worst { value: Some(value), case: with_fault(space, start, case) }
            }
        };
        worst.push((column, found));
    }
    // The longest run may go round a cycle only by the luck of its coins, which shows no flaw.
    let trapped = values.cycle_after(space, cases().map(|(_, id, _)| id).collect())?.map(|(first, case)| {
        with_fault(space, cases().find(|&(_, id, _)| id == first).expect("the run starts at one"), case)
    });
    // A fair daemon may take any time, so only what even a uniform one can run into counts against it.
    let is_fair = space.machine.fairness == Fairness::Weak;
    let expected = |id| if is_fair { values.records.mean(id) } else { values.expected(id) };
    let never_recovers = cases().any(|(_, id, _)| expected(id).is_infinite());
    let flaw = match (trapped, values.deadlock, escape) {
        (Some(case), ..) => Some((Flaw::Cycle, case)),
        _ if never_recovers && most_steps.case.loops_from.is_none() => {
            Some((Flaw::Deadlock, most_steps.case))
        }
        (_, Some(id), _) if never_recovers || space.legitimacy(id).legitimate => {
            Some((Flaw::Deadlock, space.case(&(id, Vec::new()), None)?))
        }
        (.., Some((id, outcome))) => Some((Flaw::Closure, space.case(&(id, vec![outcome]), None)?)),
        _ => None,
    };
    let cases = cases().count() as u64;
    let most_expected_steps = (0..space.len() as Id).map(|id| values.expected(id)).fold(0.0, f64::max);
    let most_expected_steps = if is_fair { values.most_mean(space) } else { most_expected_steps };
    Ok(Containment { most_expected_steps, legitimate, one_shift, cases, may_miss, flaw, worst })
}

/// The values and steps of all that can follow, and a step out of the legitimate configurations from a settled one.
type Explored = (Values, RepairGraph, Option<(Id, usize)>);

fn explore(space: &mut Space) -> Result<Explored, Unfinished> {
    let (mut values, mut repairs, mut components) =
        (Values::default(), RepairGraph::default(), Components::new(false));
    let (mut steps, mut escape, mut id) = (Steps::default(), None, 0);
    while (id as usize) < space.len() {
        components.walk(space, id, |space, component| {
            values.visit(space, component)?;
            component.members.iter().try_for_each(|&member| match component.acyclic {
                Some(steps) => repairs.keep(space, member, steps),
                None => space.expand(member, &mut steps).and_then(|()| repairs.keep(space, member, &steps)),
            })
        })?;
        if !space.machine.silent && space.legitimacy(id).settled {
            escape = escape.or(space.way_out(id, &mut steps)?);
        }
        id += 1;
    }
    space.machine.health().map(|()| (values, repairs, escape))
}
