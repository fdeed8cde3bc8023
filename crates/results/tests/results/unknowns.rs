//! Verdicts on censored values, against trying out what those values could be.

use faultgap_metrics::{Conclusion, DURATION, OBSERVED, SETTLED, STABILIZATION_TIME};
use faultgap_results::{
    Episode, EvidenceGap, Expectation, ExpectationVerdict, Manifest, Outcome, Over, Row, Stat,
};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

const STATS: [&str; 9] = ["all", "min", "max", "mean", "median", "p95", "p99", "p30", "share"];

fn keeps(expectation: &Expectation, values: &[f64]) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let within = |value: f64| expectation.least() <= value && value <= expectation.most();
    let quantile = |percent: usize| sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1];
    match expectation.stat {
        Stat::All => values.iter().all(|value| within(*value)),
        Stat::Min => within(quantile(0)),
        Stat::Max => within(quantile(100)),
        Stat::Mean => within(values.iter().sum::<f64>() / values.len() as f64),
        Stat::Median => within(quantile(50)),
        Stat::P95 => within(quantile(95)),
        Stat::P99 => within(quantile(99)),
        Stat::Quantile(_) => within(quantile(30)),
        Stat::Share => {
            within(values.iter().filter(|value| **value > 3.0).count() as f64 / values.len() as f64)
        }
    }
}

/// Every way to raise the censored counts, by enough steps to reach and to pass any bound of the test.
fn completions(trials: &[(f64, bool)]) -> Vec<Vec<f64>> {
    trials.iter().fold(vec![Vec::new()], |so_far, &(moves, censored)| {
        let rises = (0..if censored { 32 } else { 1 }).map(f64::from);
        rises
            .flat_map(|rise| so_far.iter().map(move |start| [start.as_slice(), &[moves + rise]].concat()))
            .collect()
    })
}

#[test]
fn a_verdict_is_sure_only_where_every_completion_agrees() {
    let (mut random, mut seen) = (Random::seed_from_u64(1), [0; 3]);
    for _ in 0..60 {
        let (count, censored) = (random.random_range(1..=5), random.random_range(0..=2));
        let trials: Vec<_> =
            (0..count).map(|place| (f64::from(random.random_range(0..6)), place < censored)).collect();
        let mut expectations = Vec::new();
        for (stat, least) in STATS
            .into_iter()
            .flat_map(|stat| (0..5).map(move |least| (stat.parse().unwrap(), f64::from(least))))
        {
            let least = if stat == Stat::Share { least / 5.0 } else { least };
            let bounds = [(Some(least), None), (None, Some(least)), (Some(least), Some(least + 1.0))];
            expectations.extend(bounds.map(|(at_least, at_most)| Expectation {
                metric: "moves".into(),
                stat,
                above: (stat == Stat::Share).then_some(3.0),
                at_least,
                at_most,
                cells: vec![0],
                ..Expectation::default()
            }));
        }
        let manifest = Manifest { expectations, ..manifest(1, count as u64) };
        let found = summary(&manifest, |trial| {
            let (moves, censored) = trials[trial as usize];
            row(trial, moves, if censored { f64::INFINITY } else { 1.0 })
        });
        let completions = completions(&trials);
        for (expectation, verdict) in manifest.expectations.iter().zip(&found.expectations) {
            let expected = match completions.iter().filter(|values| keeps(expectation, values)).count() {
                0 => Conclusion::Broken,
                all if all == completions.len() => Conclusion::Holds,
                _ => Conclusion::NotShown,
            };
            assert_eq!(verdict.status, expected, "{} of {trials:?}", verdict.claim);
            seen[expected as usize] += 1;
        }
    }
    assert!(seen.iter().all(|count| *count > 500), "{seen:?}");
}

/// One trial's episodes. Each is its repair time so far, and if it is still open, the time since its fault ended.
fn over_episodes(is_ongoing: bool, stat: Stat, episodes: &[(f64, Option<f64>)]) -> ExpectationVerdict {
    let (metric, at_most) = (TIME.into(), Some(100.0));
    let manifest = Manifest {
        episode_metrics: vec![DURATION, OBSERVED, SETTLED, STABILIZATION_TIME],
        expectations: vec![Expectation {
            metric,
            over: Over::Episodes,
            stat,
            at_most,
            cells: vec![0],
            ..Expectation::default()
        }],
        ..manifest(1, 1)
    };
    let episode = |&(repair, open_for): &(f64, Option<f64>)| Episode {
        values: vec![500.0, 500.0 + open_for.unwrap_or(repair), open_for.is_none().into(), repair],
        ..Episode::default()
    };
    let row = |trial| Row {
        trial,
        outcome: Outcome::Horizon,
        values: vec![1.0, if is_ongoing { f64::NAN } else { 0.0 }, f64::NAN],
        episodes: episodes.iter().map(episode).collect(),
        ..Row::default()
    };
    summary(&manifest, row).expectations.remove(0)
}

#[test]
fn the_horizon_of_an_ongoing_trial_excuses_only_an_episode_that_was_within_the_bound() {
    let (quick, slow) = ((40.0, None), (140.0, None));
    let status = |episodes: &[_]| over_episodes(true, Stat::All, episodes).status;
    let excused = over_episodes(true, Stat::All, &[quick, quick, (20.0, Some(20.0))]);
    assert_eq!((excused.status, excused.judged, excused.cut_short), (Conclusion::Holds, 2, 1));
    assert_eq!(status(&[quick, slow]), Conclusion::Broken);
    assert_eq!(status(&[quick, quick, (101.0, Some(101.0))]), Conclusion::Broken);
    // It looks repaired, but has not settled for longer than the bound.
    assert_eq!(status(&[quick, quick, (20.0, Some(900.0))]), Conclusion::NotShown);
    assert_eq!(status(&[quick, (0.0, Some(0.0)), (0.0, Some(0.0))]), Conclusion::NotShown);
    assert_eq!(over_episodes(true, Stat::All, &[]).cause, Some(EvidenceGap::NoValues));
    assert_eq!(over_episodes(true, Stat::Median, &[quick, quick, slow]).observed, Some(40.0));
    assert_eq!(over_episodes(true, Stat::Mean, &[quick, slow, (20.0, Some(20.0))]).observed, Some(90.0));
}

#[test]
fn an_open_episode_of_a_censored_trial_is_never_excused() {
    let found = over_episodes(false, Stat::All, &[(40.0, None), (40.0, None), (20.0, Some(20.0))]);
    assert_eq!(found.cause, Some(EvidenceGap::Censored { count: 1 }));
}

#[test]
fn a_share_is_of_all_trials_and_one_with_no_value_may_or_may_not_count() {
    let share = |(above, below, at_least, at_most)| Expectation {
        metric: "moves".into(),
        stat: Stat::Share,
        above,
        below,
        at_least,
        at_most,
        cells: vec![0],
        ..Expectation::default()
    };
    let claims = [
        (Some(0.0), None, Some(0.9), None),
        (Some(0.0), None, Some(0.5), None),
        (None, Some(1.0), None, Some(0.5)),
    ];
    let manifest = Manifest { expectations: claims.map(share).into(), ..manifest(1, 10) };
    let found = summary(&manifest, |trial| row(trial, if trial < 5 { 1.0 } else { f64::NAN }, 1.0));
    let causes: Vec<_> = found.expectations.iter().map(|verdict| verdict.cause.clone()).collect();
    assert_eq!(causes, [Some(EvidenceGap::WithoutValue { count: 5 }), None, None]);
    assert!(found.expectations[1..].iter().all(|verdict| verdict.passed && verdict.judged == 10));
}
