//! From what a search has found to its answer.

use faultgap_metrics::Conclusion;
use faultgap_results::{
    Confidence, Manifest, Stat,
    answer::{Crossing, Curve, Shortfall, Threshold},
};

use super::{
    axis::{KeyAxis, tidy},
    probe::{Prober, TestedValue},
    search::Crossings,
};

/// `gates` are the stretches over which the expectations must hold.
pub fn describe(
    found: &Crossings,
    prober: &Prober,
    axis: &KeyAxis,
    manifest: &Manifest,
    gates: &[(f64, f64)],
) -> Threshold {
    let only = found.crossings.first().filter(|_| found.crossings.len() == 1);
    let at = |value: f64| prober.points.iter().find(|point| point.value == value);
    let failing = found.crossings.first().and_then(|first| at(failing_end(first))).or(prober.points.last());
    let is_censored = only.and(failing).is_some_and(TestedValue::fails_only_by_censoring);
    let undecided = found.undecided();
    let lack = match found.crossings.len() {
        0 if undecided.is_empty() => Some(Shortfall::NoCrossing),
        2.. => Some(Shortfall::SeveralCrossings),
        _ if is_censored => Some(Shortfall::Censored),
        _ => (!found.is_precise).then_some(Shortfall::Budget),
    };
    let (status, cause) = match Conclusion::of_all(gates.iter().map(|&gate| judge(found, gate))) {
        _ if prober.caveats.has_violated && !manifest.expectations.is_empty() => {
            (Conclusion::Broken, Some(Shortfall::Violated))
        }
        Conclusion::Broken if !is_censored => (Conclusion::Broken, None),
        _ if prober.caveats.has_missed => (Conclusion::NotShown, Some(Shortfall::MissedStrikes)),
        Conclusion::Holds if lack.is_none() || !gates.is_empty() => (Conclusion::Holds, None),
        _ => (Conclusion::NotShown, lack.or(Some(Shortfall::AcrossBound))),
    };
    let middle =
        |only: &Crossing| axis.step.map_or(tidy(only.low.midpoint(only.high)), |_| failing_end(only));
    Threshold {
        cell: manifest.values_of(prober.cell),
        value: only.map(middle),
        low: only.map(|only| only.low),
        high: only.map(|only| only.high),
        unit: axis.scale.clone(),
        status,
        cause,
        is_precise: found.is_precise,
        holds_throughout: found.sure().next().map(|(_, holds)| holds).filter(|_| found.crossings.is_empty()),
        undecided,
        trials: prober.spent.trials,
        range: (axis.from, axis.to),
        is_log: axis.is_log(),
        is_stepped: axis.step.is_some(),
        curve: failing.map(|point| curve(&prober.points, point, manifest)),
        crossings: found.crossings.clone(),
    }
}

fn failing_end(crossing: &Crossing) -> f64 {
    if crossing.holds_below { crossing.high } else { crossing.low }
}

/// Whether the expectations hold over a stretch that reaches one end of the range.
fn judge(found: &Crossings, (from, to): (f64, f64)) -> Conclusion {
    let failing = found.sure().filter(|(_, holds)| !holds).map(|(value, _)| value);
    let is_inside = |value: f64| (from..=to).contains(&value);
    let overlaps = |crossing: &Crossing| crossing.low < to && crossing.high > from;
    if failing.chain(found.crossings.iter().map(failing_end)).any(is_inside) {
        Conclusion::Broken
    } else if found.undecided().into_iter().any(is_inside)
        || found.crossings.iter().any(overlaps)
        || !found.sure().any(|(value, _)| is_inside(value))
    {
        Conclusion::NotShown
    } else {
        Conclusion::Holds
    }
}

/// At every value that was tested, the statistic of the claim that fails at `sample`.
fn curve(points: &[TestedValue], sample: &TestedValue, manifest: &Manifest) -> Curve {
    let claim =
        sample.claims.iter().position(|claim| claim.holds(Confidence::USUAL) == Some(false)).unwrap_or(0);
    let expectation = &sample.claims[claim].expectation;
    let estimate = |point: &TestedValue| point.claims.get(claim)?.range(Confidence::USUAL)?.estimate();
    Curve {
        metric: *manifest.column(expectation.over, &expectation.metric).expect("it was checked"),
        share: (expectation.stat == Stat::Share).then_some((expectation.below, expectation.above)),
        over: expectation.over,
        bounds: [expectation.least(), expectation.most()]
            .into_iter()
            .filter(|bound| bound.is_finite())
            .collect(),
        points: points.iter().filter_map(|point| Some((point.value, estimate(point)?))).collect(),
    }
}
