use faultgap_metrics::{Conclusion, FAULTS_MISSED};
use faultgap_results::{
    EvidenceGap, Expectation, ExpectationVerdict, Manifest, Miss, MissCause, Outcome, Row, Stat,
};

use crate::support::*;

const CENSORED: f64 = f64::INFINITY;

fn judge(
    metric: &str,
    stat: Stat,
    bounds: (Option<f64>, Option<f64>),
    trials: &[(f64, f64)],
) -> ExpectationVerdict {
    let (at_least, at_most) = bounds;
    let expectation = Expectation {
        metric: metric.into(),
        stat,
        at_least,
        at_most,
        cells: vec![0],
        ..Expectation::default()
    };
    let manifest = Manifest { expectations: vec![expectation], ..manifest(1, trials.len() as u64) };
    let summary = summary(&manifest, |trial| row(trial, trials[trial as usize].0, trials[trial as usize].1));
    assert_eq!(summary.passed(), summary.expectations[0].status == Conclusion::Holds);
    summary.expectations[0].clone()
}

#[test]
fn each_statistic_is_held_to_its_bounds() {
    let trials: Vec<_> = (1..=100).map(|moves| (f64::from(moves), 1.0)).collect();
    for (stat, value) in [
        (Stat::Min, 1.0),
        (Stat::Max, 100.0),
        (Stat::Mean, 50.5),
        (Stat::Median, 50.0),
        (Stat::P95, 95.0),
        (Stat::P99, 99.0),
    ] {
        assert_eq!(judge("moves", stat, (Some(value), Some(value)), &trials).status, Conclusion::Holds);
        assert_eq!(judge("moves", stat, (None, Some(value - 0.1)), &trials).status, Conclusion::Broken);
        assert_eq!(judge("moves", stat, (Some(value + 0.1), None), &trials).status, Conclusion::Broken);
    }
    let high = judge("moves", Stat::All, (Some(1.0), Some(97.0)), &trials);
    assert_eq!(
        (high.status, high.violations, high.observed, high.trial),
        (Conclusion::Broken, 3, Some(100.0), Some(99))
    );
    let low = judge("moves", Stat::All, (Some(2.0), Some(100.0)), &trials);
    assert_eq!(
        (low.status, low.violations, low.observed, low.trial),
        (Conclusion::Broken, 1, Some(1.0), Some(0))
    );
}

#[test]
fn nothing_passes_for_lack_of_data() {
    let (empty, one_censored) = ([(f64::NAN, 1.0); 3], [(9.0, 1.0), (9.0, 2.0), (2.0, CENSORED)]);
    for stat in [Stat::All, Stat::Min, Stat::Max, Stat::Mean, Stat::Median, Stat::P95, Stat::P99] {
        assert_eq!(judge("moves", stat, (None, Some(1e9)), &empty).cause, Some(EvidenceGap::NoValues));
        assert_eq!(
            judge(TIME, stat, (None, Some(1e9)), &[(1.0, CENSORED); 3]).cause,
            Some(EvidenceGap::Censored { count: 3 })
        );
        let known = matches!(stat, Stat::Min | Stat::Median);
        assert_eq!(judge(TIME, stat, (None, Some(1e9)), &one_censored).passed, known, "{stat:?}");
        // The censored trial has made 2 moves or more.
        let shown = !matches!(stat, Stat::All | Stat::Min | Stat::Mean);
        let expected = if shown { Conclusion::Holds } else { Conclusion::NotShown };
        assert_eq!(judge("moves", stat, (Some(7.0), None), &one_censored).status, expected, "{stat:?}");
    }
    assert_eq!(judge("moves", Stat::All, (None, Some(1e9)), &one_censored).trial, Some(2));
}

#[test]
fn a_trial_that_was_meant_to_reach_the_horizon_is_whole() {
    let summary =
        summary(&manifest(1, 2), |trial| Row { outcome: Outcome::Horizon, ..row(trial, 4.0, f64::NAN) });
    let cell = &summary.cells[0];
    assert_eq!((cell.censored, cell.metrics["moves"].max), (0, Some(4.0)));
    assert!(!cell.metrics.contains_key(TIME));
}

#[test]
fn a_censored_count_that_is_already_too_high_is_out_of_bounds() {
    let trials = [(2.0, 1.0), (1.0, CENSORED), (4.0, CENSORED), (3.0, CENSORED)];
    for (trials, violations, worst) in [(&trials[..], 3, 2), (&trials[1..], 2, 1)] {
        let found = judge("moves", Stat::All, (None, Some(1.0)), trials);
        assert_eq!(
            (found.status, found.violations, found.observed, found.trial),
            (Conclusion::Broken, violations, Some(4.0), Some(worst))
        );
    }
}

#[test]
fn a_censored_count_is_higher_than_its_pair_only_once_it_has_passed_it() {
    let cells = [[(5.0, 1.0), (5.0, 1.0), (5.0, CENSORED)], [(1.0, CENSORED), (9.0, CENSORED), (1.0, 1.0)]];
    let summary = summary(&manifest(2, 3), |trial| {
        let (moves, time) = cells.as_flattened()[trial as usize];
        row(trial, moves, time)
    });
    let moves = summary.contrasts.iter().find(|contrast| contrast.metric == "moves").unwrap();
    assert_eq!((moves.pairs, moves.lower, moves.higher), (3, 1, 1));
}

#[test]
fn only_a_statistic_may_leave_out_trials_that_have_no_value() {
    let trials = [(3.0, 1.0), (f64::NAN, 1.0), (5.0, 1.0)];
    let every = judge("moves", Stat::All, (None, Some(9.0)), &trials);
    assert_eq!((every.cause, every.trial), (Some(EvidenceGap::WithoutValue { count: 1 }), Some(1)));
    let mean = judge("moves", Stat::Mean, (None, Some(9.0)), &trials);
    assert_eq!((mean.status, mean.observed, mean.without_value), (Conclusion::Holds, Some(4.0), 1));
    let times = [(1.0, 1.0), (1.0, f64::NAN)];
    assert_eq!(judge(TIME, Stat::Mean, (None, Some(9.0)), &times).status, Conclusion::NotShown);
}

#[test]
fn a_missed_strike_leaves_a_claim_not_shown_unless_it_is_optional_or_broken() {
    let verdict = |at_most: f64, optional: bool| {
        let bound = Expectation {
            metric: "moves".into(),
            at_most: Some(at_most),
            cells: vec![0, 1],
            ..Expectation::default()
        };
        let mut manifest = Manifest { expectations: vec![bound], ..manifest(2, 3) };
        manifest.metrics.push(FAULTS_MISSED);
        let summary = summary(&manifest, |trial| {
            let miss = Miss { fault: "late".into(), cause: MissCause::NeverCame, optional, strikes: trial };
            let mut row =
                Row { misses: Vec::from_iter((trial >= 4).then_some(miss)), ..row(trial, 5.0, 1.0) };
            row.values.push(0.0);
            row
        });
        let missed = &summary.cells[1].missed[0];
        assert_eq!((missed.miss.strikes, missed.trials, missed.first_trial), (9, 2, 4));
        [0, 1].map(|cell| summary.expectations[cell].status)
    };
    assert_eq!(verdict(5.0, false), [Conclusion::Holds, Conclusion::NotShown]);
    assert_eq!(verdict(5.0, true), [Conclusion::Holds; 2]);
    assert_eq!(verdict(4.0, false), [Conclusion::Broken; 2]);
}

#[test]
fn a_trial_that_hit_a_limit_is_censored_even_if_it_is_ongoing() {
    let row = |trial| {
        let outcome = [Outcome::Horizon, Outcome::Limit][trial as usize];
        Row { trial, outcome, values: vec![4.0, f64::NAN, f64::NAN], ..Row::default() }
    };
    let cell = summary(&manifest(1, 2), row).cells.remove(0);
    assert_eq!((cell.censored, cell.first_censored, cell.metrics["moves"].max), (1, Some(1), None));
}
