//! The methods on made-up trials, whose chances are known.

use std::ops::Range;

use faultgap_campaign::Failure;
use faultgap_kernel::{Key, Stream};
use faultgap_results::Confidence;
use rand::RngExt;

use super::{
    event::Hit,
    source::{Importance, ImportanceKind, Recording, Trajectory, TrialPath, TrialSource, note},
    strategy::{ChanceEstimate, Goal, find},
};
use crate::{
    assert_covers, seeds,
    workers::{Cost, TrialBudget, Workers},
};

/// A trial takes each step with a chance that it draws at its start, and the event is that it takes `steps` of them.
struct Ladder {
    seed: u64,
    steps: u64,
    chance: fn(&mut Stream) -> f64,
}

impl TrialSource for Ladder {
    fn run(&self, path: TrialPath, recording: Option<Recording>) -> Result<Trajectory, Failure> {
        let root = Key::new(self.seed, path.replicate);
        let (chance, mut records) = ((self.chance)(&mut root.stream()), Vec::new());
        // A continuation's past is its parent's, in which every step was taken.
        let (mut step, key) = path.splits.last().map_or((0, 0), |last| (last.at.0, last.key + 1));
        let draws = &mut root.at(key).stream();
        loop {
            recording
                .into_iter()
                .for_each(|recording| _ = note(&mut records, recording, step, Importance(step as f64, 0.0)));
            if step == self.steps || draws.random::<f64>() >= chance {
                let (hit, cost) =
                    (if step == self.steps { Hit::Yes } else { Hit::No }, Cost { trials: 1, work: 1 });
                return Ok(Trajectory {
                    path,
                    records,
                    hit,
                    value: step as f64,
                    cost,
                    caveats: Default::default(),
                });
            }
            step += 1;
        }
    }

    fn importance_kinds(&self) -> Result<Vec<ImportanceKind>, Failure> {
        Ok(vec![ImportanceKind::Metric])
    }
}

fn findings(
    seeds: Range<u64>,
    steps: u64,
    chance: fn(&mut Stream) -> f64,
    within: f64,
    most: u64,
) -> Vec<ChanceEstimate> {
    let goal =
        Goal { within, bound: None, is_a_test: false, depth: 0.0, budget: TrialBudget::new(Some(most)) };
    seeds.map(|seed| find(&Ladder { seed, steps, chance }, &Workers::default(), goal).unwrap()).collect()
}

#[track_caller]
fn assert_honest(what: &str, truth: f64, found: &[ChanceEstimate]) {
    let split = found.iter().filter(|found| found.split.is_some()).count();
    let trials = found.iter().map(|found| found.cost.trials).sum::<u64>() / found.len() as u64;
    let intervals = found.iter().flat_map(|found| found.chances(Confidence::USUAL)[0].interval());
    assert_covers(&format!("{what}, {split} split, {trials} trials"), truth, intervals);
}

#[test]
fn a_common_event_takes_plain_trials() {
    let found = findings(seeds(40, 1000), 2, |_| 0.3, 0.2, 1 << 20);
    assert!(
        found
            .iter()
            .all(|found| found.split.is_none() && found.excess(0.2) <= 1.0 && found.cost.trials < 2_500)
    );
    assert_honest("common", 0.09, &found);
}

#[test]
fn splitting_reaches_one_in_a_billion_through_ties() {
    let found = findings(seeds(2, 60), 30, |_| 0.5, 0.25, 1 << 20);
    assert!(found.iter().all(|found| found.has_split_all_the_way() && found.excess(0.25) <= 1.0));
    assert_honest("halves", 0.5_f64.powi(30), &found);
}

#[test]
fn steep_levels_get_a_wider_population() {
    let found = findings(seeds(1, 4), 4, |_| 0.03, 0.25, 1 << 24);
    assert!(found.iter().all(|found| found.has_split_all_the_way() && found.excess(0.25) <= 1.0));
    assert_honest("steep", 8.1e-7, &found);
}

#[test]
fn chance_that_is_spent_in_one_draw_gets_an_upper_bound() {
    let found = findings(seeds(1, 2), 3, |draws| f64::from(draws.random_bool(1e-9)), 0.1, 50_000);
    for found in found {
        assert!(found.split.is_none() && found.cost.trials == 50_000);
        let high = found.chances(Confidence::USUAL)[0].high.unwrap();
        assert!((3.6 / 50_000.0..1e-4).contains(&high), "{high}");
    }
}

/// The steps so far say little of a trial's prospects, which its start has settled.
#[test]
fn a_poor_score_gives_no_narrow_wrong_interval() {
    let one_slow_start = |draws: &mut Stream| if draws.random_bool(2e-4) { 0.8 } else { 0.4 };
    let truth = 2e-4 * 0.8_f64.powi(20) + 0.4_f64.powi(20);
    assert_honest("a rare start", truth, &findings(seeds(1, 8), 20, one_slow_start, 0.25, 200_000));
    // The mean of x^n, for x of density 4(1 - x)^3, is 4! n! / (n + 4)!.
    let smooth = |draws: &mut Stream| 1.0 - draws.random::<f64>().powf(0.25);
    assert_honest(
        "all kinds of start",
        24.0 / (101.0 * 102.0 * 103.0 * 104.0),
        &findings(seeds(1, 8), 100, smooth, 0.25, 200_000),
    );
}
