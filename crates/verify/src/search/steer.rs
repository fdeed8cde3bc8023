//! Plays the daemon and the fault, where the cell leaves nothing else to chance.

use faultgap_campaign::{Cell, Plan};
use faultgap_check::{
    Beginning, Breach, LegitimateStarts, Limits, Measure, Properties, Question, Resources, Unfinished, Worst,
    properties,
    search::{GuidedSearch, Origin},
};
use faultgap_kernel::Record;
use faultgap_metrics::{self as metrics, Metric};
use faultgap_rules::{Input, STEP, Start};
use faultgap_settings::{Duration, Value, write};

use crate::{
    Coverage, Effort, Standalone,
    cell::{self, Fidelity, Instance},
    coverage::{Restriction, is_narrowed},
    effort::check_limits,
    standalone::parts::{self, leaves_bits_to_chance},
};

/// A longer schedule would not fit in a scenario file.
const MOST_STEPS: u64 = 500_000;

/// What an exact worst case is the worst of.
#[derive(Clone)]
pub struct Exact {
    pub covers: Coverage,
    /// Where the scenario's trials range over more.
    pub only_for: Option<Restriction>,
}

/// The worst scenario found, with what it is the exact worst of if it is. `None` if the cell cannot be steered.
pub fn steer(
    plan: &Plan,
    cell: &Cell,
    metric: &str,
    budget: u64,
    effort: Effort,
) -> Result<Option<(Standalone, Option<Exact>)>, Unfinished> {
    let origin = match (cell::lone_corruption(cell), &cell.setup.start) {
        // Until a later strike, a protocol that never falls silent takes steps that count for nothing.
        (Some(faults), _) if !cell::moves_before_the_strike(cell) => Origin::Fault(faults),
        _ if !cell.trial.faults.is_empty() => return Ok(None),
        (_, Start::Random { .. }) => Origin::Anywhere,
        _ => Origin::Given,
    };
    let metric = metrics::OF_TRIALS.iter().find(|standard| standard.name == metric);
    let (Some((metric, measure)), Some((_, Fidelity::Same))) =
        (metric.and_then(|&metric| Some((metric, Measure::of(metric)?))), cell::daemon(cell))
    else {
        return Ok(None);
    };
    // Also says whether a run of the scenario has the value.
    let scenario = |replicate, worst: &Worst| {
        let instance = Instance::of(cell, replicate);
        let machine = instance.machine(&Start::default());
        let mut alone = Standalone::of_case(plan, &instance, &machine, &worst.case);
        if worst.case.loops_from.is_some() {
            alone.set("horizon", write(&Duration(parts::ample_time(&worst.case).min(cell.trial.horizon))));
            alone.set("measure", Value::Null);
        }
        let may_redraw = leaves_bits_to_chance(&worst.case, machine.adversary);
        let reaches = |record: &Record| match worst.value {
            Some(value) => record.get(metric) == Some(value as f64),
            None => record.get(&metrics::SETTLED) == Some(0.0),
        };
        // A run that never ends is costly, and a schedule alone is sure to make it.
        let is_reached = (worst.value.is_none() && !may_redraw)
            || alone
                .plan(effort.catalogue)
                .is_ok_and(|plan| alone.draw_until(&plan, may_redraw, reaches).is_some());
        (alone, is_reached)
    };

    let exhaustive = match exhaust(plan, cell, &origin, metric, budget, effort) {
        Err(Unfinished::Interrupted) => return Err(Unfinished::Interrupted),
        found => found.ok().flatten(),
    };
    if let Some((worst, Some(covers))) = &exhaustive
        && let (scenario, true) = scenario(0, worst)
    {
        return Ok(Some((scenario, Some(covers.clone()))));
    }
    let guided = GuidedSearch {
        machine: &|replicate| Instance::of(cell, replicate).machine(&cell.setup.start),
        most_steps: MOST_STEPS.min(cell.trial.horizon / STEP),
        key: cell.key(0).named("search"),

        origin,
        measure,
        budget,
    };
    let searched = guided.run(effort.watch)?;
    let is_worse = |worst: &Worst| searched.1.value.is_some_and(|value| worst.value > Some(value));
    let checked = exhaustive.map(|(worst, _)| worst).filter(is_worse);
    let (replicate, worst) = checked.map_or(searched, |worst| (0, worst));
    Ok(Some((scenario(replicate, &worst).0, None)))
}

/// A shortest run that breaks an invariant on the first trial's network, if all runs fit in the budget.
pub fn shortest_violation(
    plan: &Plan,
    cell: &Cell,
    budget: u64,
    effort: Effort,
) -> Result<Option<Standalone>, Unfinished> {
    let (instance, faults) = (Instance::of(cell, 0), cell::lone_corruption(cell));
    if !matches!(cell::daemon(cell), Some((_, Fidelity::Same))) {
        return Ok(None);
    }
    let limits = check_limits(plan);
    let limits =
        Limits { states: limits.states.min(budget / 16), transitions: limits.transitions.min(budget) };
    let resources =
        Resources { machine: &|| instance.machine(&Start::default()), limits, watch: effort.watch };
    let first = [instance.machine(&cell.setup.start).row().to_vec()];
    let beginning = match (&cell.setup.start, &faults) {
        (Start::Random { .. }, _) => Beginning::Anywhere,
        (_, Some(faults)) => Beginning::Struck(&first, faults),
        (_, None) => Beginning::At(&first),
    };
    match properties(beginning, resources) {
        Ok(Properties { breach: Some((Breach::Invariant(_), case)), .. }) => {
            let alone = Standalone::of_case(plan, &instance, &(resources.machine)(), &case);
            let horizon = Duration(STEP * (case.steps.len() as u64 + 1));
            Ok(Some(
                alone.with("stop", "horizon").with("horizon", write(&horizon)).with("measure", Value::Null),
            ))
        }
        Err(Unfinished::Interrupted) => Err(Unfinished::Interrupted),
        _ => Ok(None),
    }
}

/// The worst case on the first trial's network, with its coverage if no trial can have a worse one.
fn exhaust(
    plan: &Plan,
    cell: &Cell,
    origin: &Origin,
    metric: &Metric,
    budget: u64,
    effort: Effort,
) -> Result<Option<(Worst, Option<Exact>)>, Unfinished> {
    let (instance, measure) = (Instance::of(cell, 0), Measure::of(metric));
    let faults = match (origin, measure) {
        (Origin::Fault(faults), _) => Some(faults),
        (Origin::Anywhere, Some(Measure::Steps | Measure::Moves | Measure::Rounds)) => None,
        _ => return Ok(None),
    };
    // The number of starts rules a hopeless check out at once. One of faults must run out, so it gets less.
    let mut limits = check_limits(plan);
    limits.states = limits.states.min(budget / 2);
    limits.transitions = limits.transitions.min(budget.saturating_mul(if faults.is_some() { 1 } else { 8 }));
    let machine = instance.machine(&Start::default());
    match faults {
        Some(_) if instance.graph.node_count() > faultgap_check::MOST_NODES => return Ok(None),
        Some(_) => {}
        None => faultgap_check::admit(&machine, limits)?,
    }
    instance.with_fewest_inputs(&[Input::DrawnConstants], |unread| {
        let starts = (faults.is_some() && !machine.is_bounded())
            .then(|| LegitimateStarts::of(instance.machine_without(unread, &Start::default()), effort.watch));
        let starts = starts.transpose()?;
        let question = Question {
            resources: Resources {
                machine: &|| instance.machine_without(unread, &Start::default()),
                limits,

                watch: effort.watch,
            },
            stabilization: faults.is_none(),
            known_legitimate: starts.as_ref().map_or(&[], |starts| &starts.rows),
            within: None,
            faults,
        };
        let answer = question.answer()?;
        let (worst, flaw) = match (&answer.stabilization, &answer.containment) {
            (_, Some(found)) if found.cases == 0 => return Ok(None),
            (Some(found), _) if measure == Some(Measure::Moves) => (&found.worst_moves, &found.flaw),
            (Some(found), _) if measure == Some(Measure::Rounds) => (&found.worst_rounds, &found.flaw),
            (Some(found), _) => (&found.worst_steps, &found.flaw),
            (_, Some(found)) => {
                let column = found.worst.iter().find(|(column, _)| column.is(metric));
                (&column.expect("it is measured").1, &found.flaw)
            }
            _ => unreachable!("one was asked for"),
        };
        let trials_are_alike =
            cell.source.is_fixed() && !unread.is_empty() && starts.iter().all(|starts| starts.are_all);
        // A strike that is partly undone, or a relapse, can make a trial worse than any run that was checked.
        let has_other_runs = answer.containment.as_ref().is_some_and(|found| found.may_miss)
            || (flaw.is_some() && measure.is_some_and(Measure::is_time) && !cell.protocol.describe().silent);
        let is_exact =
            worst.value.is_none() || (trials_are_alike && !answer.merges_shifts && !has_other_runs);
        // A run into a deadlock has no bound on its time, but may not be the longest.
        let is_longest =
            worst.value.is_some() || (worst.case.loops_from.is_some() && measure != Some(Measure::Rounds));
        let only_for = is_narrowed(cell, &machine).then_some(Restriction::Domain);
        let exact = is_exact.then(|| Exact { covers: Coverage::new(cell, &answer), only_for });
        Ok(is_longest.then(|| (worst.clone(), exact)))
    })
}
