use faultgap_metrics::{OF_TRIALS, RESTORED, STABILIZATION_TIME};
use faultgap_results::{Episode, Estimate, Manifest, Row};
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::*;

#[track_caller]
fn assert_near(estimate: Estimate, low: f64, high: f64) {
    let (found_low, found_high) = estimate.interval().unwrap();
    assert!((found_low - low).abs() < 1e-4 && (found_high - high).abs() < 1e-4, "{estimate:?}");
}

#[test]
fn intervals_match_known_values() {
    let mean = |metric: &str, trials: u64, value: fn(u64) -> f64| {
        let mut manifest = manifest(1, trials);
        manifest.metrics[0] = **OF_TRIALS.iter().find(|known| known.name == metric).unwrap();
        summary(&manifest, |trial| row(trial, value(trial), 0.0)).cells[0].metrics[metric].mean.unwrap()
    };
    assert_near(mean("restored", 263, |trial| (trial < 81).into()), 0.2553, 0.3662);
    assert_near(mean("restored", 20, |_| 0.0), 0.0, 0.1611);
    // The mean is 3 and its error is the root of a half; t for 4 degrees of freedom is 2.7764.
    assert_near(mean("moves", 5, |trial| trial as f64 + 1.0), 1.0368, 4.9632);
    // Of 100 values, the 40th and the 61st enclose the median.
    let summary = summary(&manifest(1, 100), |trial| row(trial, 0.0, (trial * 37 % 100 + 1) as f64));
    let time = &summary.cells[0].metrics[TIME];
    assert_eq!(time.median, Some(Estimate { value: 50.0, low: Some(40.0), high: Some(61.0) }));
    assert_eq!(time.p99.map(|p99| (p99.value, p99.high)), Some((99.0, None)));
}

#[test]
fn intervals_cover_the_truth_95_times_in_100() {
    const CELLS: usize = 1_500;
    // Even cells are exponential with mean 1. Each odd cell is the one before, plus another such draw.
    let mut manifest = manifest(0, 200);
    manifest.axes = vec!["run".into(), "protocol".into()];
    manifest.cells =
        (0..2 * CELLS).map(|cell| vec![(cell / 2).to_string(), format!("p{}", cell % 2)]).collect();
    manifest.metrics[0] = RESTORED;
    let summary = summary(&manifest, |trial| {
        let mut random = Random::seed_from_u64(trial / 400 * 200 + trial % 200);
        let (first, second): (f64, f64) = (random.sample(Exp1), random.sample(Exp1));
        row(trial, f64::from(random.random_bool(0.2)), first + (trial / 200 % 2) as f64 * second)
    });
    let cells = || summary.cells.iter().step_by(2);
    let coverage = |estimates: Vec<Option<Estimate>>, truth: f64| {
        assert_eq!(estimates.len(), CELLS);
        let covers = |(low, high): &(f64, f64)| (*low..=*high).contains(&truth);
        estimates.iter().flatten().filter_map(Estimate::interval).filter(covers).count() as f64 / CELLS as f64
    };
    // Three standard errors are 0.017. Ranks are whole, so intervals on quantiles cover a little more than asked.
    for (name, found, most) in [
        ("mean", coverage(cells().map(|cell| cell.metrics[TIME].mean).collect(), 1.0), 0.967),
        ("share", coverage(cells().map(|cell| cell.metrics["restored"].mean).collect(), 0.2), 0.975),
        ("median", coverage(cells().map(|cell| cell.metrics[TIME].median).collect(), 2f64.ln()), 0.985),
        ("p95", coverage(cells().map(|cell| cell.metrics[TIME].p95).collect(), 20f64.ln()), 0.985),
        ("difference", coverage(summary.contrasts.iter().map(|pair| pair.difference).collect(), 1.0), 0.967),
        ("ratio", coverage(summary.contrasts.iter().map(|pair| pair.ratio).collect(), 2.0), 0.967),
    ] {
        println!("{name}: {found:.3}");
        assert!((0.93..=most).contains(&found), "{name} covers {found}");
    }
}

#[test]
fn quantiles_of_a_vast_cell_are_those_of_a_sorted_list() {
    // More than a histogram keeps exactly.
    const TRIALS: usize = 150_001;
    let mut random = Random::seed_from_u64(1);
    // Wide values, values that differ only in their last bits, and small whole numbers among others.
    let draw = |trial: usize| match (trial / TRIALS, random.random::<f64>()) {
        (0, unit) => (unit * 40.0).exp() - 3.0,
        (1, unit) => {
            if trial.is_multiple_of(3) {
                unit * 1e6
            } else {
                1000.0 + unit * 1e-7
            }
        }
        (_, unit) if unit < 0.02 => f64::INFINITY,
        (_, unit) => {
            if trial.is_multiple_of(2) {
                (unit * 50.0).round()
            } else {
                unit * 50.0
            }
        }
    };
    let times: Vec<f64> = (0..3 * TRIALS).map(draw).collect();
    let summary = summary(&manifest(3, TRIALS as u64), |trial| row(trial, 0.0, times[trial as usize]));
    for (cell, times) in summary.cells.iter().zip(times.chunks(TRIALS)) {
        let mut sorted = times.to_vec();
        sorted.sort_by(f64::total_cmp);
        let at = |share: f64| {
            Some(sorted[(share * TRIALS as f64).ceil() as usize - 1]).filter(|time| time.is_finite())
        };
        let stats = &cell.metrics[TIME];
        let [median, p95, p99] =
            [stats.median, stats.p95, stats.p99].map(|found| found.map(|found| found.value));
        assert_eq!(
            [stats.p5, stats.p25, median, stats.p75, p95, p99, stats.max],
            [0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1.0].map(at)
        );
    }
}

#[test]
fn there_is_no_mean_over_survivors() {
    let time = |trial: u64| if trial.is_multiple_of(10) { f64::INFINITY } else { trial as f64 };
    let summary =
        summary(&manifest(2, 100), |trial| row(trial, 5.0, if trial < 100 { time(trial) } else { 1.0 }));
    let (cell, contrast) =
        (&summary.cells[0], summary.contrasts.iter().find(|contrast| contrast.metric == TIME).unwrap());
    let (time, moves) = (&cell.metrics[TIME], &cell.metrics["moves"]);
    assert_eq!((cell.censored, time.mean, time.p95, time.max, time.min), (10, None, None, None, Some(1.0)));
    assert_eq!(time.median.unwrap().value, 55.0, "the 50th of 100, not the 45th of the 90 that finished");
    assert_eq!((moves.mean, moves.mean_at_least, time.mean_at_least), (None, Some(5.0), None));
    assert_eq!(cell.metrics["settled"].mean.unwrap().value, 0.9);
    assert_eq!((contrast.lower, contrast.higher, contrast.ratio, contrast.difference), (99, 0, None, None));
}

#[test]
fn outages_add_up_to_availability_over_time() {
    let manifest = Manifest { window_ms: Some((100.0, 500.0)), ..manifest(1, 2) };
    let outages = [vec![(100.0, 102.5), (499.0, 500.0)], vec![(101.25, 101.75)]];
    let summary =
        summary(&manifest, |trial| Row { outages: outages[trial as usize].clone(), ..row(trial, 0.0, 0.0) });
    let slices = &summary.cells[0].availability_over_time;
    assert_eq!((&slices[..4], &slices[398..]), (&[0.5, 0.25, 0.75, 1.0][..], &[1.0, 0.5][..]));
}

#[test]
fn episodes_that_repeat_their_trial_narrow_no_interval() {
    let manifest = Manifest {
        episode_metrics: vec![STABILIZATION_TIME],
        ongoing: vec![Some("always".into())],
        ..manifest(1, 40)
    };
    let summary = summary(&manifest, |trial| {
        let time = (trial * trial) as f64;
        Row {
            episodes: vec![Episode { values: vec![time], ..Episode::default() }; 25],
            ..row(trial, 1.0, time)
        }
    });
    let [trials, episodes] =
        [TIME, "episodes.stabilization_time_ms"].map(|name| &summary.cells[0].metrics[name]);
    assert_eq!((episodes.count, episodes.median, episodes.p95), (1000, trials.median, trials.p95));
    // The two variances divide by 39 of 40 and by 999 of 1,000.
    let reach = |mean: Option<Estimate>| mean.map(|mean| mean.high.unwrap() - mean.value).unwrap();
    let expected = reach(trials.mean) * (39.0f64 / 40.0 * 1000.0 / 999.0).sqrt();
    assert!((reach(episodes.mean) - expected).abs() < 1e-9);
}
