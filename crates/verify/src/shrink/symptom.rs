//! How a trial fails, so that a smaller one can be held to the same.

use faultgap_campaign::Plan;
use faultgap_kernel::{Outcome, TrialResult};
use faultgap_metrics as metrics;
use faultgap_results::{self as results, Expectation, Over, Row};
use faultgap_settings::{Formula, Value, canonical, write};
use faultgap_topology::Graph;

use crate::{bounded::BoundedRun, standalone::parts::map};

pub enum Symptom {
    /// It broke an invariant, or its script failed. Either ends a trial at once.
    Fatal(Fatality),
    Bound(Box<Expectation>, Side, results::Outcome),
    /// It never settled, and ended in this way.
    Unsettled(results::Outcome),
}

#[derive(PartialEq)]
pub enum Fatality {
    Invariant(&'static str),
    /// By its site, since its words may hold values that differ from trial to trial.
    Error(String),
}

/// How a value misses its bounds, the plainest way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Above,
    Below,
}

fn fatality(result: &TrialResult) -> Option<Fatality> {
    match &result.outcome {
        Outcome::Violated(name) => Some(Fatality::Invariant(name)),
        Outcome::Error(reason) => Some(Fatality::Error(result.error_site.as_ref().unwrap_or(reason).clone())),
        _ => None,
    }
}

fn is_unsettled(result: &TrialResult) -> bool {
    result.record.get(&metrics::SETTLED) == Some(0.0) || result.outcome == Outcome::Limit
}

/// The side on which a known value is out of bounds.
fn side(plan: &Plan, expectation: &Expectation, graph: &Graph, row: &Row) -> Option<Side> {
    let (over, manifest) = (expectation.over, &plan.manifest);
    let expectation = expectation.on(|name| plan.cells[0].size(graph, name))?;
    let columns = if over == Over::Trials { &manifest.metrics } else { &manifest.episode_metrics };
    let metric = manifest.column(over, &expectation.metric).ok()?;
    let place = |wanted| columns.iter().position(|column| column.is(wanted));
    let (column, settled) = (place(metric)?, place(&metrics::SETTLED)?);
    let of_values = |values: &Vec<f64>| match values[column] {
        value if value > expectation.most() => Some(Side::Above),
        _ if metric.is_hidden_by_censoring() && values[settled] == 0.0 => None,
        value => (value < expectation.least()).then_some(Side::Below),
    };
    match over {
        Over::Trials => of_values(&row.values),
        Over::Episodes => row.episodes.iter().filter_map(|episode| of_values(&episode.values)).min(),
    }
}

impl Symptom {
    /// That of the plan's `trial`, if it fails.
    pub fn of(plan: &Plan, trial: u64, BoundedRun { graph, result, .. }: &BoundedRun) -> Option<Self> {
        let row = plan.row(trial, graph, result);
        let bound = || {
            let expectations = crate::cell::expectations_of(plan, plan.manifest.cell_of(trial));
            let is_settling =
                |bound: &&Expectation| (&*bound.metric, bound.over) == (metrics::SETTLED.name, Over::Trials);
            expectations.filter(|expectation| !is_settling(expectation)).find_map(|expectation| {
                let alone = expectation.of_each_trial();
                let side = side(plan, &alone, graph, &row)?;
                Some(Self::Bound(alone.into(), side, row.outcome))
            })
        };
        let unsettled = || is_unsettled(result).then_some(Self::Unsettled(row.outcome));
        fatality(result).map(Self::Fatal).or_else(bound).or_else(unsettled)
    }

    /// Whether a trial of `plan`, which has one cell, fails in this way.
    pub fn shows_in(&self, plan: &Plan, BoundedRun { graph, result, is_cut, .. }: &BoundedRun) -> bool {
        let row = || plan.row(0, graph, result);
        match self {
            _ if *is_cut => false,
            Self::Fatal(wanted) => fatality(result).as_ref() == Some(wanted),
            Self::Bound(expectation, wanted, outcome) => {
                let row = row();
                row.outcome == *outcome && side(plan, expectation, graph, &row) == Some(*wanted)
            }
            Self::Unsettled(outcome) => is_unsettled(result) && row().outcome == *outcome,
        }
    }

    /// The metric whose upper bound it passes.
    pub fn excess(&self) -> Option<&Expectation> {
        if let Self::Bound(expectation, Side::Above, _) = self { Some(expectation) } else { None }
    }

    /// The `expect` under which a trial of `plan` with this symptom fails.
    pub fn expect(&self, plan: &Plan) -> Value {
        match self {
            Self::Bound(expectation, ..) => {
                let Expectation { metric, over, at_most, at_least, equals, formulas, .. } = &**expectation;
                let bound = |bound: &Option<f64>, formula: &Option<Formula>| match formula {
                    Some(formula) => write(formula),
                    None => bound.map_or(Value::Null, |bound| canonical(&bound.into())),
                };
                let over = write(&Some(over).filter(|&&over| over != Over::Trials));
                let bounds = [
                    ("at_most", bound(at_most, &formulas.at_most)),
                    ("at_least", bound(at_least, &formulas.at_least)),
                    ("equals", bound(equals, &formulas.equals)),
                ];
                let [most, least, equals] = bounds;
                vec![map([("metric", metric.as_str().into()), ("over", over), most, least, equals])].into()
            }
            Self::Unsettled(_) if plan.cells[0].trial.ongoing.is_none() => {
                vec![map([("metric", metrics::SETTLED.name.into()), ("equals", 1.into())])].into()
            }
            _ => Value::Null,
        }
    }

    /// What is broken, in words.
    pub fn claim(&self, plan: &Plan, result: &TrialResult) -> String {
        match (self, &result.outcome) {
            (Self::Bound(expectation, ..), _) => expectation.claim(&plan.manifest),
            (_, Outcome::Error(reason)) => format!("the trial ends in an error: {reason}"),
            (_, Outcome::Violated(name)) => format!("the invariant `{name}`"),
            (_, Outcome::Stuck) => "the network never settles, and nothing can move".to_owned(),
            (_, Outcome::Limit) => "the trial runs past its limits".to_owned(),
            _ => "the network has not settled by the horizon".to_owned(),
        }
    }
}
