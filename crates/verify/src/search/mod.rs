//! `faultgap search`: the best means that each cell allows.

mod steer;

use faultgap_campaign::{Failure, Plan};
use faultgap_check::Unfinished;
use faultgap_kernel::{Outcome, TrialResult};
use faultgap_metrics as metrics;
use faultgap_settings::{Mapping, Problem, Value, canonical};
use faultgap_topology::Graph;
use serde::Serialize;
pub(crate) use steer::steer;

use crate::{
    Coverage, Effort, Standalone,
    bounded::{self, BoundedRun, Cutoff},
    effort::{in_parallel, on_workers, unfinished},
    standalone::parts::map,
};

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
    /// The invariant that that run breaks, which is worse than any value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub violated: Option<&'static str>,
    pub method: Method,
    /// What an exhaustive search ranged over.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covers: Option<Coverage>,
    /// What it was restricted to, where the scenario's trials range over more.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proved_only_for: Vec<String>,
    #[serde(skip)]
    pub scenario: Standalone,
    /// Orders the finds of several cells.
    #[serde(skip)]
    pub rank: f64,
}

/// A result's value, where a violation or a time that censoring hides is above all, and one that does not apply below.
/// `trial` is any of its cell's.
fn rank(plan: &Plan, trial: u64, metric: &str, graph: &Graph, result: &TrialResult) -> f64 {
    if matches!(result.outcome, Outcome::Violated(_)) {
        return f64::INFINITY;
    }
    let value = plan.manifest.metric_index(metric).map(|index| plan.row(trial, graph, result).values[index]);
    let is_hidden = plan.manifest.metric(metric).is_some_and(|metric| metric.kind == metrics::Kind::Time)
        && result.record.get(&metrics::SETTLED) == Some(0.0);
    value.filter(|value| !value.is_nan()).unwrap_or(if is_hidden { f64::INFINITY } else { f64::NEG_INFINITY })
}

/// The trial with the largest `metric` in each cell that has one. The cells share the budget.
pub fn search(plan: &Plan, metric: &str, effort: Effort) -> Result<Vec<Found>, Failure> {
    on_workers(effort.jobs, || search_cells(plan, metric, effort))
}

fn search_cells(plan: &Plan, metric: &str, effort: Effort) -> Result<Vec<Found>, Failure> {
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
        let budget = effort.budget_for(cell) / plan.cells.len() as u64;
        let trial = index as u64 * plan.manifest.trials;
        let BoundedRun { graph, result: first, .. } =
            bounded::run(cell, 0, Cutoff { work: budget / 8, ..Cutoff::NONE });
        let is_settled = first.record.get(&metrics::SETTLED) == Some(1.0);
        if is_settled
            && cell.trial.faults.len() == first.episodes.len()
            && rank(plan, trial, metric, &graph, &first) == f64::NEG_INFINITY
        {
            continue;
        }
        let budget = if cell.protocol.describe().invariants.is_empty() { budget } else { budget / 2 };
        let (method, exact, mut scenario) = match breaking(plan, trial, metric, budget, effort)? {
            Some((method, scenario)) => (method, None, scenario),
            None => match steer(plan, cell, metric, budget, effort).map_err(|why| unfinished(plan, why))? {
                Some((scenario, None)) => (Method::Guided, None, scenario),
                Some((scenario, exact)) => (Method::Exhaustive, exact, scenario),
                None => (Method::Sampled, None, sample(plan, trial, metric, budget, effort)?),
            },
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
            cell: crate::cell::labels(plan, index),
            best,
            censored,
            violated: if let Outcome::Violated(name) = result.outcome { Some(name) } else { None },
            method,
            proved_only_for: exact.iter().flat_map(|exact| exact.only_for).map(|only| only.words()).collect(),
            covers: exact.map(|exact| exact.covers),
            scenario,
            rank,
        }));
    }
    let empty = Problem::new(format!("`{metric}` is empty in this scenario's trials"))
        .hint("`steps` needs a daemon, and contamination needs a fault");
    if found.is_empty() { Err(empty.into()) } else { Ok(found) }
}

/// A scenario that breaks an invariant, if there is one within the budget. Such a run need not be a long one, and may
/// have settled long before.
fn breaking(
    plan: &Plan,
    trial: u64,
    metric: &str,
    budget: u64,
    effort: Effort,
) -> Result<Option<(Method, Standalone)>, Failure> {
    let (cell, _) = plan.locate(trial);
    if cell.protocol.describe().invariants.is_empty() {
        return Ok(None);
    } else if let Some(scenario) =
        steer::shortest_violation(plan, cell, budget / 2, effort).map_err(|why| unfinished(plan, why))?
    {
        return Ok(Some((Method::Exhaustive, scenario)));
    }
    let sampled = sample(plan, trial, metric, budget / 2, effort)?;
    let breaks = matches!(sampled.plan(effort.catalogue)?.cells[0].sample(0).1.outcome, Outcome::Violated(_));
    Ok(breaks.then_some((Method::Sampled, sampled)))
}

/// The most that one trial may take of a budget. If the worst needs more, its scenario ends it there, as censored.
fn most_work(budget: u64) -> u64 {
    budget / 4
}

/// Runs trials in batches whose sizes depend only on the work done, and keeps the worst. `trial` names the cell.
fn sample(plan: &Plan, trial: u64, metric: &str, budget: u64, effort: Effort) -> Result<Standalone, Failure> {
    let (cell, _) = plan.locate(trial);
    // Each trial of a batch may take this many times the longest so far. One that needs more is run again alone.
    const SLACK: u64 = 4;
    let (mut best, mut spent, mut longest, mut next) = (None::<(f64, u64, bool)>, 0, 0, 0_u64);
    let run = |replicate: u64, work: u64| {
        let BoundedRun { graph, result, work, is_cut } =
            bounded::run(cell, replicate, Cutoff { work, ..Cutoff::NONE });
        match &result.outcome {
            Outcome::Error(reason) => {
                Err(Failure::could_not_finish(format!("replicate {replicate} failed: {reason}")))
            }
            _ => Ok((rank(plan, trial, metric, &graph, &result), work, is_cut)),
        }
    };
    while best.is_none_or(|(rank, _, is_cut)| rank < f64::INFINITY && !is_cut) && next < u32::MAX.into() {
        let share = if next == 0 { most_work(budget) } else { most_work(budget).min(SLACK * longest) };
        let count = (budget.saturating_sub(spent) / share.max(longest).max(1)).min(next).min(4096);
        let batch: Vec<u64> = (next..if next == 0 { 1 } else { next + count }).collect();
        if batch.is_empty() {
            break;
        }
        next += batch.len() as u64;
        let runs = in_parallel(&batch, |&replicate| run(replicate, share));
        let runs: Vec<_> = runs.into_iter().collect::<Result<_, _>>()?;
        spent += runs.iter().map(|(_, work, _)| work).sum::<u64>();
        for (replicate, (mut rank, mut work, mut is_cut)) in batch.into_iter().zip(runs) {
            if is_cut && share < most_work(budget) {
                if spent + most_work(budget) > budget {
                    continue;
                }
                (rank, work, is_cut) = run(replicate, most_work(budget))?;
                spent += work;
            }
            longest = longest.max(work);
            best = best.filter(|&(best, ..)| best >= rank).or(Some((rank, replicate, is_cut)));
        }
        if !(effort.watch)(spent, budget) {
            return Err(unfinished(plan, Unfinished::Interrupted));
        }
    }
    let (_, replicate, is_cut) = best.expect("the first trial counts");
    let worst = Standalone::new(plan, cell, replicate);
    Ok(if is_cut { worst.with("limits.events", (most_work(budget) / bounded::EVENT).max(1)) } else { worst })
}
