use faultgap_metrics::{Conclusion, Metric, SETTLED, STABILIZATION_TIME};
use faultgap_results::{Comparison, Judgement, Manifest, Row, compare};
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

/// Times with a spread like that of repair times (their deviation is 45% of their mean), and skewed counts.
fn trial(seed: u64, id: u64, slowness: f64, horizon: f64) -> Row {
    let mut random = Random::seed_from_u64(seed << 32 | id);
    let time = slowness * (0..5).map(|_| random.sample::<f64, _>(Exp1)).sum::<f64>();
    let moves = if random.random_bool(0.9) { 1.0 } else { (random.sample::<f64, _>(Exp1) * 100.0).ceil() };
    row(id, moves, if time > horizon { f64::INFINITY } else { time })
}

fn gated(cells: usize, trials: u64, yaml: &str) -> Manifest {
    let compare = faultgap_settings::read(&serde_yaml::from_str(yaml).unwrap()).unwrap();
    Manifest { compare, ..manifest(cells, trials) }
}

fn between(manifest: &Manifest, old: impl FnMut(u64) -> Row, new: impl FnMut(u64) -> Row) -> Comparison {
    compare(&stored(manifest, old).1, &stored(manifest, new).1).unwrap()
}

/// The share of `runs` comparisons between different seeds that fail.
fn failures(manifest: &Manifest, runs: u64, slowness: f64, horizon: f64) -> f64 {
    let fails = |run: &u64| {
        !between(
            manifest,
            |id| trial(2 * run, id, 1.0, horizon),
            |id| trial(2 * run + 1, id, slowness, horizon),
        )
        .passed
    };
    let share = (0..runs).filter(fails).count() as f64 / runs as f64;
    println!("{share} of {runs} fail at slowness {slowness} with {:?}", manifest.compare);
    share
}

// An alpha of 20% makes a few hundred runs enough to tell a sound test from a lax one. Each bound is alpha plus
// three standard errors.
#[test]
fn false_alarms_stay_below_alpha_by_default() {
    assert!(failures(&gated(4, 50, "alpha: 20%"), 400, 1.0, 9.0) <= 0.26);
}

#[test]
fn false_alarms_stay_below_alpha_for_each_statistic() {
    for stat in ["mean", "median", "p95"] {
        let yaml = format!("{{alpha: 20%, metrics: {{moves: {{stat: {stat}}}, {TIME}: {{stat: {stat}}}}}}}");
        assert!(failures(&gated(1, 200, &yaml), 200, 1.0, f64::INFINITY) <= 0.285, "{stat}");
    }
}

#[test]
fn a_slow_down_of_a_fifth_is_caught_at_200_trials_even_with_other_seeds() {
    assert!(failures(&manifest(1, 200), 100, 1.2, f64::INFINITY) >= 0.9);
    assert_eq!(failures(&manifest(8, 200), 30, 1.2, f64::INFINITY), 1.0);
}

#[test]
fn tolerance_and_direction_decide_what_is_worse() {
    for stat in ["", "stat: mean,", "stat: median,", "stat: p95,"] {
        for (options, slowness, expected) in [
            ("", 1.0, Judgement::Identical),
            ("", 1.2, Judgement::Regressed),
            ("", 0.8, Judgement::Improved),
            ("tolerance: 25%", 1.2, Judgement::NoClearChange),
            ("tolerance: 25%", 1.6, Judgement::Regressed),
            ("worse: lower", 1.2, Judgement::Improved),
            ("worse: lower, tolerance: 5%", 0.8, Judgement::Regressed),
        ] {
            let manifest = gated(1, 400, &format!("metrics: {{{TIME}: {{{stat} {options}}}}}"));
            let found = between(&manifest, |id| trial(1, id, 1.0, 1e9), |id| trial(1, id, slowness, 1e9));
            assert_eq!(found.changes[0].judgement, expected, "{stat} {options} at {slowness}");
            assert_eq!(found.passed, expected != Judgement::Regressed);
        }
    }
}

#[test]
fn censoring_the_slow_trials_is_a_regression_and_not_a_gain() {
    for yaml in ["{}".to_owned(), format!("metrics: {{{TIME}: {{stat: mean}}}}")] {
        let found = between(&gated(1, 200, &yaml), |id| trial(1, id, 1.0, 1e9), |id| trial(1, id, 1.0, 8.0));
        assert!(
            found.changes.len() >= 2
                && found.changes.iter().all(|change| change.judgement == Judgement::Regressed)
        );
    }
}

#[test]
fn a_rare_spread_is_caught_although_the_median_stands() {
    let found = between(
        &manifest(1, 200),
        |id| row(id, 1.0, 1.0),
        |id| row(id, if id % 25 == 0 { 200.0 } else { 1.0 }, 1.0),
    );
    assert!(!found.passed && !found.too_few_trials);
    let few = between(&manifest(1, 3), |id| row(id, 1.0, 1.0), |id| row(id, 200.0, 1.0));
    assert!(few.too_few_trials && few.status == Conclusion::NotShown && !few.passed);
    assert!(between(&manifest(1, 3), |id| row(id, 1.0, 1.0), |id| row(id, 1.0, 1.0)).passed);
}

#[test]
fn cells_are_matched_by_value_and_none_may_go_missing() {
    let by_name = |manifest: &Manifest| {
        stored(manifest, |id| {
            row(
                id,
                manifest.cells[manifest.cell_of(id)][0][1..].parse().unwrap(),
                (id % manifest.trials) as f64,
            )
        })
    };
    let (old, mut reversed) = (by_name(&manifest(3, 20)), manifest(4, 30));
    reversed.cells.reverse();
    let found = compare(&old.1, &by_name(&reversed).1).unwrap();
    assert!(found.passed && found.changes.iter().all(|change| change.judgement == Judgement::Identical));
    assert_eq!((found.pairs, found.added_cells.len()), (20, 1));
    let fewer = compare(&old.1, &by_name(&manifest(2, 20)).1).unwrap();
    assert_eq!((fewer.passed, fewer.missing_cells[0]["protocol"].as_str()), (false, "p2"));
    let emptied = stored(&gated(3, 20, "metrics: {moves: }"), |id| row(id, f64::NAN, 1.0));
    assert!(!compare(&old.1, &emptied.1).unwrap().passed);
    assert_refused(compare(&emptied.1, &emptied.1), "no values of `moves`");
    assert_refused(
        compare(&old.1, &by_name(&Manifest { shard: "0/2".parse().ok(), ..manifest(3, 20) }).1),
        "only a shard",
    );
}

/// The column that is usually `moves` is a protocol's own.
fn with_own(metric: Metric, trials: u64, yaml: &str) -> Manifest {
    let metrics = vec![metric, SETTLED, STABILIZATION_TIME];
    Manifest { metrics, protocol_metrics: vec![metric.name.into()], ..gated(1, trials, yaml) }
}

#[test]
fn a_protocols_own_column_is_tested_the_way_that_it_declares() {
    let plain = Metric::undeclared("score");
    for (metric, rise, fall) in [
        (plain, Judgement::Changed, Judgement::Changed),
        (plain.lower_is_better(), Judgement::Regressed, Judgement::Improved),
        (plain.higher_is_better(), Judgement::Improved, Judgement::Regressed),
    ] {
        for (to, expected) in [(-4.0, rise), (-6.0, fall)] {
            let found = between(&with_own(metric, 30, "{}"), |id| row(id, -5.0, 1.0), |id| row(id, to, 1.0));
            let change = found.changes.iter().find(|change| change.metric.name == "score").unwrap();
            assert_eq!((change.judgement, found.passed), (expected, expected == Judgement::Improved));
        }
    }
}

#[test]
fn false_alarms_stay_below_alpha_when_either_way_fails() {
    let manifest = with_own(Metric::undeclared("score"), 200, "{alpha: 20%, metrics: {score: {}}}");
    assert!(failures(&manifest, 200, 1.0, f64::INFINITY) <= 0.285);
}

#[test]
fn losing_values_is_no_way_to_pass() {
    let manifest = with_own(Metric::undeclared("score").higher_is_better(), 40, "{}");
    let found =
        between(&manifest, |id| row(id, 5.0, 1.0), |id| row(id, if id < 4 { 5.0 } else { f64::NAN }, 1.0));
    assert_eq!(found.status, Conclusion::Broken);
}

#[test]
fn trials_that_are_censored_on_both_sides_show_nothing() {
    let censored = |moves: f64| move |id| row(id, moves, f64::INFINITY);
    assert_eq!(between(&manifest(1, 40), censored(5.0), censored(500.0)).status, Conclusion::NotShown);
    assert_eq!(between(&manifest(1, 40), censored(5.0), censored(5.0)).status, Conclusion::Holds);
}

#[test]
fn a_change_in_most_of_a_few_pairs_is_not_passed_for_its_ties() {
    // Ten pairs that all moved could fail one of 20 tests, since 20 / 2^10 < 5%. Eight cannot.
    let spread = |moved: u64| move |id| row(id, if id % 10 < moved { 46.0 } else { 1.0 }, 1.0);
    let status = |moved| between(&manifest(20, 10), spread(0), spread(moved)).status;
    assert_eq!([10, 8, 1].map(status), [Conclusion::Broken, Conclusion::NotShown, Conclusion::Holds]);
}

#[test]
fn a_few_trials_that_are_far_slower_outweigh_many_that_are_a_little_faster() {
    let usual = |id: u64| row(id, 1.0, 100.0 + id as f64 / 10.0);
    let tailed =
        |id: u64| row(id, 1.0, (100.0 + id as f64 / 10.0) * if id.is_multiple_of(5) { 100.0 } else { 0.99 });
    let worse = between(&manifest(1, 100), usual, tailed);
    let change = worse.changes.iter().find(|change| change.metric == STABILIZATION_TIME).unwrap();
    assert!(change.judgement == Judgement::Regressed && change.ratio() > Some(20.0), "{change:?}");
    assert!(between(&manifest(1, 100), tailed, usual).passed);
}
