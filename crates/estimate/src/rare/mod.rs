//! The chance of an event, however rare.

mod event;
mod plain;
mod source;
mod splitting;
mod strategy;
#[cfg(test)]
mod tests;

pub(crate) use event::RareEvent;
use faultgap_campaign::{Cell, Failure, Plan};
use faultgap_kernel::Stop;
use faultgap_metrics::{Conclusion, Kind};
use faultgap_results::{
    Confidence,
    answer::{Chance, Method, Rate, Shortfall, Tail},
};
use faultgap_settings::{Duration, Problem};
pub use source::TrialPath;
pub(crate) use source::{Caveats, CellTrials};
use splitting::Replications;
pub(crate) use strategy::{ChanceEstimate, Goal, SURE, find};

use crate::{Effort, workers::TrialBudget};

const TAIL_POINTS: u32 = 24;

pub struct Question {
    /// Such as `steps > 300`.
    pub event: String,
    /// As a share of the answer.
    pub within: f64,
    /// Also asks how often the event comes in this long. The bounds are then on that number.
    pub per: Option<Duration>,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

/// The answer for each cell, with a trial in which the event happens if one was seen.
pub fn estimate(
    plan: &Plan,
    question: &Question,
    effort: Effort,
) -> Result<Vec<(Chance, Option<TrialPath>)>, Failure> {
    let event = RareEvent::parse(&question.event, plan).map_err(|problem| problem.within("--event"))?;
    let spans = plan.cells.iter().map(|cell| question.per.map(|per| spans_in(per, cell, &event)).transpose());
    let (spans, budget) = (spans.collect::<Result<Vec<_>, _>>()?, TrialBudget::new(effort.most));
    effort.spend(|workers| {
        let answer = |(cell, spans): (usize, Option<f64>)| {
            // Events that come independently at this rate leave a trial alone with the chance e^-rate.
            let as_chance = |bound: f64| spans.map_or(bound, |spans| -(-bound / spans).exp_m1());
            let bounds = (question.at_least.map(as_chance), question.at_most.map(as_chance));
            let goal =
                Goal { within: question.within, bound: bounds.1, is_a_test: false, depth: 0.0, budget };
            let found = find(&CellTrials { plan, cell, event: &event }, workers, goal)?;
            let mut chance = describe(&found, &event, question.within, bounds);
            chance.cell = plan.manifest.values_of(cell);
            chance.rate = question.per.zip(spans).map(|(per, spans)| {
                let [value, low, high] = [chance.probability, chance.low, chance.high]
                    .map(|chance| -(-chance).ln_1p() * spans + 0.0);
                Rate { per, value, low, high }
            });
            Ok((chance, found.example()))
        };
        spans.into_iter().enumerate().map(answer).collect()
    })
}

/// How many times the span of a trial in which the event can happen goes into `per`.
fn spans_in(per: Duration, cell: &Cell, event: &RareEvent) -> Result<f64, Problem> {
    let whole = (cell.trial.stop == Stop::Horizon).then_some((0, cell.trial.horizon));
    let (from, to) = event.window(cell).or(whole).ok_or_else(|| {
        Problem::at("--per", "a rate needs trials of one length").hint("add `stop: horizon` and a `horizon`")
    })?;
    Ok(per.positive("--per")?.0 as f64 / (to - from) as f64)
}

fn describe(
    found: &ChanceEstimate,
    event: &RareEvent,
    within: f64,
    (least, most): (Option<f64>, Option<f64>),
) -> Chance {
    let [sure, possible] = found.chances(Confidence::USUAL);
    let (probability, low, high) = (sure.value, sure.low.unwrap_or(0.0), possible.high.unwrap_or(1.0));
    let is_precise = probability > 0.0
        && (high - probability).max(probability - low) <= within * probability * (1.0 + 1e-9);
    let imprecision = match possible.value {
        _ if is_precise => None,
        0.0 => Some(Shortfall::NeverSeen),
        value if value > sure.value => Some(Shortfall::Censored),
        _ => Some(Shortfall::Budget),
    };
    let (is_gated, least, most) = (least.or(most).is_some(), least.unwrap_or(0.0), most.unwrap_or(1.0));
    let (status, cause) = match found.caveats {
        Caveats { has_violated: true, .. } => (Conclusion::Broken, Some(Shortfall::Violated)),
        _ if low > most || high < least => (Conclusion::Broken, None),
        Caveats { has_missed: true, .. } => (Conclusion::NotShown, Some(Shortfall::MissedStrikes)),
        _ if low < least || high > most => {
            (Conclusion::NotShown, imprecision.or(Some(Shortfall::AcrossBound)))
        }
        _ if is_gated || is_precise => (Conclusion::Holds, None),
        _ => (Conclusion::NotShown, imprecision),
    };
    let method = found.split.as_ref().map_or(Method::Plain, |_| Method::Splitting);
    Chance {
        cell: Vec::new(),
        probability,
        low,
        high,
        rate: None,
        status,
        cause,
        is_precise,
        method,
        trials: found.cost.trials,
        plain_trials: found.plain.cost.trials,
        plain_hits: found.plain.sure,
        plain_high: found.plain.chances(Confidence::USUAL)[1].high.unwrap_or(1.0),
        tail: found
            .split
            .as_ref()
            .map_or_else(|| plain_tail(&found.plain.values, event), |runs| split_tail(runs, event)),
    }
}

/// The share of trials that got as far as each of some values, spread evenly on a log scale.
fn plain_tail(values: &[f64], event: &RareEvent) -> Tail {
    let mut importances: Vec<f64> =
        values.iter().map(|value| event.sign * value).filter(|value| !value.is_nan()).collect();
    importances.sort_unstable_by(|a, b| b.total_cmp(a));
    let rank = |point: u32| {
        (importances.len() as f64).powf(f64::from(point) / f64::from(TAIL_POINTS)).round() as usize
    };
    let mut marks: Vec<f64> = (0..=TAIL_POINTS)
        .rev()
        .filter_map(|point| importances.get(rank(point).max(1) - 1).copied())
        .collect();
    marks.retain(|mark| mark.is_finite());
    marks.dedup();
    let point = |mark: f64| {
        let as_far = importances.partition_point(|importance| *importance >= mark);
        (event.sign * mark + 0.0, Confidence::USUAL.share(as_far as u64, values.len() as u64))
    };
    Tail {
        metric: Some(event.metric),
        is_upper: event.sign > 0.0,
        event_at: Some(event.value),
        points: marks.into_iter().map(point).collect(),
    }
}

/// The chance of each level, against the metric if that is what rose, and else against the score.
fn split_tail(runs: &Replications, event: &RareEvent) -> Tail {
    let mut levels: Vec<_> =
        runs.levels.iter().enumerate().filter(|(_, level)| level.0.is_finite()).collect();
    let longest_tie =
        levels.chunk_by(|a, b| a.1.0 == b.1.0).max_by_key(|tie| tie.len()).unwrap_or_default().to_vec();
    if 2 * longest_tie.len() > levels.len().max(2) || event.metric.kind == Kind::Flag {
        let points = longest_tie.iter().map(|(index, level)| (level.1, runs.chance_of_level(*index)));
        return Tail { metric: None, is_upper: true, event_at: None, points: points.collect() };
    }
    levels.dedup_by_key(|(_, level)| level.0);
    let points = levels.iter().map(|(index, level)| (event.sign * level.0, runs.chance_of_level(*index)));
    Tail {
        metric: Some(event.metric),
        is_upper: event.sign > 0.0,
        event_at: Some(event.value),
        points: points.collect(),
    }
}
