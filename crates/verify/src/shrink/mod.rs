//! `faultgap shrink`: tries smaller scenarios, and keeps each that still fails in the same way.

mod pin;
mod smaller;

use std::sync::Arc;

use faultgap_check::{Unfinished, in_parallel};
use faultgap_kernel::TrialResult;
use faultgap_metrics as metrics;
use faultgap_results::{Expectation, Outcome, Over, Row};
use faultgap_settings::{Value, canonical, write};
use faultgap_topology::Graph;
use serde::Serialize;

use super::{Effort, Standalone, map, work_of};
use faultgap_campaign::{Failure, Plan, workers};

const USUAL_BUDGET: u64 = 300_000_000;
/// A changed scenario has other draws, so it gets up to this many replicates in which to fail: few at first, and
/// more once those find nothing.
const TRIES: [u64; 2] = [14, 500];
/// The daemon is steered on at most this many smaller networks.
const STEERED: usize = 12;

/// How large a failing trial is. Sizes compare field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Size {
    pub nodes: u32,
    pub edges: u32,
    /// Strikes.
    pub faults: usize,
    pub victims: usize,
    /// Entries under `faults` and `network`.
    pub settings: usize,
    pub moves: u64,
}

/// The smallest failing scenario that was found.
pub struct Shrunk {
    pub scenario: Standalone,
    /// The expectation that it breaks, in words.
    pub claim: String,
    pub before: Size,
    pub after: Size,
    /// The budget ended before the ideas did.
    pub cut_short: bool,
}

/// How a trial fails an expectation, the plainest way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Symptom {
    Above,
    Below,
    /// The trial was censored before the value was known.
    Unknown,
}

fn symptom(plan: &Plan, expectation: &Expectation, row: &Row) -> Option<(Symptom, Outcome)> {
    let (over, manifest) = (expectation.over, &plan.manifest);
    let columns = if over == Over::Trials { &manifest.metrics } else { &manifest.episode_metrics };
    let metric = manifest.column(over, &expectation.metric).ok()?;
    let place = |wanted| columns.iter().position(|column| column.is(wanted));
    let (column, settled) = (place(metric)?, place(&metrics::SETTLED)?);
    let of_values = |values: &Vec<f64>| match values[column] {
        value if value > expectation.most() => Some(Symptom::Above),
        _ if metric.is_hidden_by_censoring() && values[settled] == 0.0 => Some(Symptom::Unknown),
        value => (value < expectation.least()).then_some(Symptom::Below),
    };
    let symptom = match over {
        Over::Trials => of_values(&row.values),
        Over::Episodes => row.episodes.iter().filter_map(|episode| of_values(&episode.values)).min(),
    };
    Some((symptom?, row.outcome))
}

/// A trial that fails.
struct Specimen {
    /// Without `first_replicate`.
    scenario: Standalone,
    plan: Arc<Plan>,
    replicate: u64,
    graph: Arc<Graph>,
    result: TrialResult,
    size: Size,
}

struct Shrinker<'a> {
    effort: Effort<'a>,
    expectation: Expectation,
    symptom: (Symptom, Outcome),
    budget: u64,
    spent: u64,
}

/// Shrinks the trial that gave `row`, which must break an expectation or fail to settle.
pub fn shrink(plan: &Plan, row: &Row, effort: Effort) -> Result<Shrunk, Failure> {
    let (cell, replicate) = plan.locate(row.trial);
    let settles =
        Expectation { metric: metrics::SETTLED.name.to_owned(), equals: Some(1.0), ..Expectation::default() };
    let broken = crate::expectations_of(plan, plan.manifest.cell_of(row.trial))
        .chain([&settles])
        .find_map(|expectation| Some((expectation, symptom(plan, expectation, row)?)));
    let Some((expectation, symptom)) = broken else {
        let message =
            format!("trial {} is within every expectation, so there is no failure to keep", row.trial);
        return Err(
            Failure::bad_input(message).hint("the report names a trial for each expectation that fails")
        );
    };
    let expectation = Expectation { stat: Default::default(), ..expectation.clone() };
    let budget = effort.budget.unwrap_or(USUAL_BUDGET);
    let mut shrinker = Shrinker { effort, expectation, symptom, budget, spent: 0 };

    let alone = Standalone::new(plan, cell, 0).with("first_replicate", Value::Null);
    let first = shrinker.provoke(alone, cell.first_replicate + replicate, 0, |_| true)?;
    let lost = || Failure::could_not_finish("the trial does not fail when it is run alone");
    let first = first.ok_or_else(lost)?;
    let before = first.size;
    let Specimen { mut scenario, replicate, size: after, .. } = shrinker.shrink(first)?;

    let Expectation { metric, over, at_most, at_least, equals, .. } = &shrinker.expectation;
    let [at_most, at_least, equals] =
        [at_most, at_least, equals].map(|bound| bound.map_or(Value::Null, |bound| canonical(&bound.into())));
    let expect = [
        ("metric", metric.as_str().into()),
        ("over", write(&Some(over).filter(|&&over| over != Over::Trials))),
        ("at_most", at_most),
        ("at_least", at_least),
        ("equals", equals),
    ];
    scenario.set("expect", vec![map(expect)]);
    scenario.set_replicate(replicate);
    let description =
        format!("Written by faultgap shrink, from trial {} of {}.", row.trial, plan.manifest.name);
    let name = format!("{}-shrunk", plan.manifest.name);
    scenario.finish(effort.catalogue, name, description)?;
    let cut_short = shrinker.spent >= budget;
    Ok(Shrunk { scenario, claim: shrinker.expectation.claim(&plan.manifest), before, after, cut_short })
}

impl Shrinker<'_> {
    fn shrink(&mut self, mut best: Specimen) -> Result<Specimen, Failure> {
        for tries in TRIES {
            while let Some(smaller) = self.first_smaller(&best, smaller::scenarios(&best), tries)? {
                best = smaller;
            }
        }
        best = self.steered(&best)?.unwrap_or(best);
        for pin in pin::PINS {
            let Some(pinned) = pin(&best) else { continue };
            let is_no_larger = |size: Size| {
                Size { settings: 0, faults: 0, ..size } <= Size { settings: 0, faults: 0, ..best.size }
            };
            best = self.provoke(pinned, best.replicate, 0, is_no_larger)?.unwrap_or(best);
        }
        while let Some(shorter) = self.first_smaller(&best, pin::shorter(&best), 0)? {
            // Once its list is used up the daemon picks at random, so the list is made whole again.
            let whole = pin::schedule(&shorter)
                .map(|whole| self.provoke(whole, shorter.replicate, 0, |size| size <= shorter.size));
            best = whole.transpose()?.flatten().unwrap_or(shorter);
        }
        Ok(best)
    }

    /// A smaller network may pass a bound only under a rare schedule, which a search can find and chance cannot.
    fn steered(&mut self, best: &Specimen) -> Result<Option<Specimen>, Failure> {
        let is_free = pin::free_daemon(&best.plan.cells[0]).is_some();
        let catalogue = self.effort.catalogue;
        let plans = smaller::networks(best).filter_map(|scenario| scenario.plan(catalogue).ok());
        let share = self.budget / 100;
        for plan in plans.take(if is_free && self.symptom.0 == Symptom::Above { STEERED } else { 0 }) {
            let effort =
                Effort { watch: &|_, _| (self.effort.watch)(self.spent, self.budget), ..self.effort };
            let steered =
                crate::search::steer(&plan, &plan.cells[0], &self.expectation.metric, share, effort);
            let Some((found, _)) = steered.map_err(|why| crate::unfinished(&plan, why))? else { break };
            self.spent += share;
            let replicate = found.tree["first_replicate"].as_u64().unwrap_or(0);
            let found =
                found.with("first_replicate", Value::Null).with("stop", best.scenario.tree["stop"].clone());
            if let Some(smaller) = self.provoke(found, replicate, 0, |size| size < best.size)? {
                return Ok(Some(smaller));
            }
        }
        Ok(None)
    }

    fn first_smaller(
        &mut self,
        best: &Specimen,
        scenarios: impl Iterator<Item = Standalone>,
        tries: u64,
    ) -> Result<Option<Specimen>, Failure> {
        for scenario in scenarios {
            if self.spent >= self.budget {
                break;
            }
            if let Some(smaller) = self.provoke(scenario, best.replicate, tries, |size| size < best.size)? {
                return Ok(Some(smaller));
            }
        }
        Ok(None)
    }

    /// Runs a scenario's `usual` replicate and then up to `tries` others, until one fails and has a `wanted` size.
    fn provoke(
        &mut self,
        scenario: Standalone,
        usual: u64,
        tries: u64,
        wanted: impl Fn(Size) -> bool,
    ) -> Result<Option<Specimen>, Failure> {
        self.spent += 1000;
        let Ok(plan) = scenario.plan(self.effort.catalogue) else { return Ok(None) };
        let settings =
            leaves(&scenario.tree["network"]) + scenario.tree["faults"].as_sequence().map_or(0, Vec::len);
        let (cell, allowance) = (&plan.cells[0], self.spent + self.budget / 32);
        let run = |&replicate: &u64| (replicate, cell.sample(replicate));
        let (mut batch, mut tried) = (vec![usual], 0);
        while !batch.is_empty() {
            let mut failing = Vec::new();
            for (replicate, (graph, result)) in in_parallel(workers(self.effort.jobs), &batch, run) {
                self.spent += work_of(&graph, &result);
                let size = Size {
                    nodes: graph.node_count(),
                    edges: graph.edge_count(),
                    faults: result.episodes.len(),
                    victims: result.episodes.iter().map(|episode| episode.victims.len()).sum(),
                    settings,
                    moves: result.record.get(&metrics::MOVES).unwrap_or(0.0) as u64,
                };
                if wanted(size)
                    && symptom(&plan, &self.expectation, &plan.row(0, &graph, &result)) == Some(self.symptom)
                {
                    failing.push((size, replicate, graph, result));
                }
            }
            if !(self.effort.watch)(self.spent, self.budget) {
                return Err(crate::unfinished(&plan, Unfinished::Interrupted));
            }
            if let Some((size, replicate, graph, result)) =
                failing.into_iter().min_by_key(|failing| failing.0)
            {
                return Ok(Some(Specimen { scenario, plan: plan.into(), replicate, graph, result, size }));
            }
            let end = if self.spent < allowance { tries.min(2 * tried + 2) } else { tried };
            (batch, tried) = ((tried..end).collect(), end);
        }
        Ok(None)
    }
}

fn leaves(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::Sequence(items) => items.iter().map(leaves).sum(),
        Value::Mapping(pairs) => 1 + pairs.values().map(leaves).sum::<usize>(),
        _ => 1,
    }
}
