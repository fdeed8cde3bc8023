//! `faultgap search`: the best means that each cell allows.

use faultgap_check::{
    Measure, Unfinished, Worst, in_parallel,
    search::{Hunt, Origin},
};
use faultgap_kernel::{Outcome, Record, TrialResult};
use faultgap_metrics as metrics;
use faultgap_rules::Start;
use faultgap_settings::{Duration, Mapping, Problem, Value, canonical};
use faultgap_topology::Graph;
use serde::Serialize;

use super::{Effort, Standalone, map, standalone::parts::leaves_bits_to_chance, work_of};
use faultgap_campaign::{Cell, Failure, Plan, workers};

/// About ten seconds on two cores.
const USUAL_BUDGET: u64 = 120_000_000;
/// A script's rules take about this many times longer.
const SCRIPT_COST: u64 = 10;
/// A longer schedule would not fit in a scenario file.
const MOST_STEPS: u64 = 500_000;

/// How a search went about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Every start or fault and every schedule, so there is nothing worse.
    Exhaustive,
    /// Annealing over starts, victims, values and schedules.
    Guided,
    /// The scenario's own trials, many more of them.
    Sampled,
}

/// The worst trial found in one cell.
#[derive(Clone, Serialize)]
pub struct Found {
    #[serde(skip_serializing_if = "Mapping::is_empty")]
    pub cell: Mapping,
    /// The metric in a run of `scenario`. Null for a time in a run that does not settle.
    pub best: Value,
    /// That run does not settle, so a count is a lower bound.
    pub censored: bool,
    pub method: Method,
    #[serde(skip)]
    pub scenario: Standalone,
    /// Orders the finds of several cells.
    #[serde(skip)]
    pub rank: f64,
}

/// A result's value, where a time that censoring hides is above all, and one that does not apply below.
/// `trial` is any of its cell's.
fn rank(plan: &Plan, trial: u64, metric: &str, graph: &Graph, result: &TrialResult) -> f64 {
    let value = plan.manifest.metric_index(metric).map(|index| plan.row(trial, graph, result).values[index]);
    let is_hidden = plan.manifest.metric(metric).is_some_and(|metric| metric.kind == metrics::Kind::Time)
        && result.record.get(&metrics::SETTLED) == Some(0.0);
    value.filter(|value| !value.is_nan()).unwrap_or(if is_hidden { f64::INFINITY } else { f64::NEG_INFINITY })
}

/// The trial with the largest `metric` in each cell that has one. The cells share the budget.
pub fn search(plan: &Plan, metric: &str, effort: Effort) -> Result<Vec<Found>, Failure> {
    if plan.manifest.metric_index(metric).is_none() {
        return Err(Problem::unknown(
            "metric",
            metric,
            plan.manifest.metrics.iter().map(|metric| metric.name),
        )
        .into());
    }
    let mut found = Vec::new();
    for (index, cell) in plan.cells.iter().enumerate() {
        let usual =
            USUAL_BUDGET / if cell.resolved["protocol"]["kind"] == "script" { SCRIPT_COST } else { 1 };
        let budget = effort.budget.unwrap_or(usual) / plan.cells.len() as u64;
        let trial = index as u64 * plan.manifest.trials;
        let (graph, first) = cell.sample(0);
        let is_settled = first.record.get(&metrics::SETTLED) == Some(1.0);
        if is_settled
            && cell.trial.faults.len() == first.episodes.len()
            && rank(plan, trial, metric, &graph, &first) == f64::NEG_INFINITY
        {
            continue;
        }
        let (method, mut scenario) = match crate::search::steer(plan, cell, metric, budget, effort) {
            Ok(Some(steered)) => steered,
            Ok(None) => (Method::Sampled, sample(plan, trial, metric, budget, effort)?),
            Err(why) => return Err(crate::unfinished(plan, why)),
        };
        let name = format!("{}-worst-{metric}", plan.manifest.name);
        let description = format!("Written by faultgap search: the largest {metric} that it found.");
        let alone = scenario.finish(effort.catalogue, name, description)?;
        let (graph, result) = alone.cells[0].sample(0);
        let (rank, censored) =
            (rank(&alone, 0, metric, &graph, &result), result.record.get(&metrics::SETTLED) == Some(0.0));
        let best = if rank.is_finite() { canonical(&rank.into()) } else { Value::Null };
        if !censored && rank.is_finite() {
            scenario.set("expect", vec![map([("metric", metric.into()), ("at_least", best.clone())])]);
        }
        let is_found = rank > f64::NEG_INFINITY;
        found.extend(is_found.then(|| Found {
            cell: crate::labels(plan, index),
            best,
            censored,
            method,
            scenario,
            rank,
        }));
    }
    let empty = Problem::new(format!("`{metric}` is empty in this scenario's trials"))
        .hint("`steps` needs a daemon, and contamination needs a fault");
    if found.is_empty() { Err(empty.into()) } else { Ok(found) }
}

/// Plays the daemon and the fault, where the cell leaves nothing else to chance.
pub(crate) fn steer(
    plan: &Plan,
    cell: &Cell,
    metric: &str,
    budget: u64,
    effort: Effort,
) -> Result<Option<(Method, Standalone)>, Unfinished> {
    let origin = match (crate::lone_corruption(cell), &cell.setup.start) {
        (Some(faults), _) => Origin::Fault(faults),
        _ if !cell.trial.faults.is_empty() => return Ok(None),
        (None, Start::Random { .. }) => Origin::Anywhere,
        (None, _) => Origin::Given,
    };
    let Some(measure) = Measure::of_column(metric).filter(|_| crate::adversary(cell).is_some()) else {
        return Ok(None);
    };
    let machine = |replicate| {
        crate::machine(cell, cell.graph(replicate), replicate, &cell.setup.start)
            .expect("the plan has checked the cell")
    };
    // Also says whether a run of the scenario has the value.
    let scenario = |replicate, worst: &Worst| {
        let machine = machine(replicate);
        let mut alone = Standalone::of_case(plan, cell, replicate, &machine, &worst.case);
        let reaches = |record: &Record| match worst.value {
            Some(value) => record.named(metric) >= Some(value as f64),
            None => record.get(&metrics::SETTLED) == Some(0.0),
        };
        let is_reached = !leaves_bits_to_chance(&worst.case, machine.adversary)
            || alone.plan(effort.catalogue).is_ok_and(|plan| alone.draw_until(&plan, reaches));
        (alone, is_reached)
    };

    // The number of starts rules a hopeless check out at once. One of faults must run out, so it gets less.
    let generosity = if matches!(origin, Origin::Fault(_)) { 1 } else { 8 };
    let mut limits = crate::check_limits(plan);
    limits.states = limits.states.min(budget / 2);
    limits.transitions = limits.transitions.min(budget.saturating_mul(generosity));
    let exhaustive = match (&origin, measure) {
        (Origin::Fault(faults), _) => {
            faultgap_check::containment(&mut machine(0), faults, limits, effort.watch).map(|found| {
                found.worst.into_iter().find(|(column, _)| *column == metric).map(|(_, worst)| worst)
            })
        }
        (Origin::Anywhere, Measure::Steps | Measure::Moves) => {
            faultgap_check::stabilization(&mut machine(0), limits, effort.watch).map(|found| {
                Some(if measure == Measure::Moves { found.worst_moves } else { found.worst_steps })
            })
        }
        _ => Ok(None),
    };
    // A run into a deadlock has no bound on its time, but may not be the longest.
    let exhaustive = match exhaustive {
        Err(Unfinished::Interrupted) => return Err(Unfinished::Interrupted),
        found => {
            found.ok().flatten().filter(|worst| worst.value.is_some() || worst.case.loops_from.is_some())
        }
    };
    let trials_are_alike = cell.source.is_fixed() && !crate::draws_ids(plan, cell);
    if let Some(worst) = exhaustive.as_ref().filter(|worst| trials_are_alike || worst.value.is_none())
        && let (scenario, true) = scenario(0, worst)
    {
        return Ok(Some((Method::Exhaustive, scenario)));
    }
    let most_steps = MOST_STEPS.min(cell.trial.horizon / Duration::from_millis(1).0);
    let key = cell.key(0).named("search");
    let hunt =
        Hunt { machine: &machine, origin, measure, most_steps, budget, key, jobs: workers(effort.jobs) };
    let hunted = hunt.run(effort.watch)?;
    let is_worse = |worst: &Worst| hunted.1.value.is_some_and(|value| worst.value > Some(value));
    let (replicate, worst) = exhaustive.filter(is_worse).map_or(hunted, |worst| (0, worst));
    Ok(Some((Method::Guided, scenario(replicate, &worst).0)))
}

/// Runs trials in batches whose sizes depend only on the work done, and keeps the worst. `trial` names the cell.
fn sample(plan: &Plan, trial: u64, metric: &str, budget: u64, effort: Effort) -> Result<Standalone, Failure> {
    let (cell, _) = plan.locate(trial);
    let (mut best, mut spent, mut batch) = ((f64::NEG_INFINITY, 0), 0, 0..2_u64);
    while !batch.is_empty() && best.0 < f64::INFINITY {
        let run = |&replicate: &u64| {
            let (graph, result) = cell.sample(replicate);
            match &result.outcome {
                Outcome::Error(reason) => {
                    Err(Failure::could_not_finish(format!("replicate {replicate} failed: {reason}")))
                }
                _ => Ok((rank(plan, trial, metric, &graph, &result), work_of(&graph, &result))),
            }
        };
        for (replicate, ran) in
            batch.clone().zip(in_parallel(workers(effort.jobs), &batch.clone().collect::<Vec<_>>(), run))
        {
            let (rank, work) = ran?;
            best = if rank > best.0 { (rank, replicate) } else { best };
            spent += work;
        }
        if !(effort.watch)(spent, budget) {
            return Err(crate::unfinished(plan, Unfinished::Interrupted));
        }
        let affordable = budget.saturating_sub(spent).min(budget / 16) / spent.div_ceil(batch.end);
        let affordable = if spent < budget { affordable.max(2) } else { 0 };
        batch = batch.end..(batch.end + affordable.min(batch.end).min(4096)).min(u32::MAX.into());
    }
    Ok(Standalone::new(plan, cell, best.1))
}
