//! One-sided tests on pairs of trials.
//!
//! If nothing changed, the two trials of a pair could as well be swapped, whether or not their seeds were the same.
//! The rank and sign tests assume no more than that.

use faultgap_metrics::{Better, Metric};

use super::{one_sided::OneSided, settings::MetricGate};
use crate::{
    Stat,
    quantity::{Sample, ranked_pair},
};

/// Pairs are ranked within blocks of this many, which bounds memory.
const BLOCK: usize = 1 << 16;

/// The share of alpha that a test with no `stat` spends on ranks. They miss a few trials that have become far worse,
/// so the rest goes to the mean.
const RANKS_SHARE: f64 = 0.8;

pub(super) struct PairedTest {
    metric: Metric,
    /// The statistic to test. Without one, any shift counts.
    stat: Option<Stat>,
    /// Turns values so that higher is worse.
    sign: f64,
    is_two_sided: bool,
    tolerance: f64,
    block: Vec<(f64, f64)>,
    pub counts: PairCounts,
    censored: bool,
    /// For a regression, and for an improvement.
    sides: [OneSided; 2],
}

#[derive(Clone, Copy, Default)]
pub(super) struct PairCounts {
    pub compared: u64,
    pub worse: u64,
    pub better: u64,
    /// The pairs in which censoring hides both values, and whether what they had reached ever differs.
    pub hidden: u64,
    pub hidden_differ: bool,
}

impl PairedTest {
    /// `shown` is the statistic that a tolerance applies to.
    pub fn new(metric: &Metric, gate: &MetricGate, shown: Stat) -> Self {
        let sign = gate.sign(metric);
        let stat = gate.stat.or((gate.tolerance.0 > 0.0).then_some(shown));
        let share_below = match stat {
            Some(Stat::Median) => Some(0.5),
            Some(Stat::P95) => Some(0.5 + sign * 0.45),
            Some(Stat::P99) => Some(0.5 + sign * 0.49),
            _ => None,
        };
        let evidence = |side: f64| OneSided::new(side, share_below);
        Self {
            metric: *metric,
            stat,
            sign,
            is_two_sided: gate.better(metric) == Better::Unknown,
            tolerance: gate.tolerance.0,
            block: Vec::new(),
            counts: PairCounts::default(),
            censored: false,
            sides: [evidence(1.0), evidence(-1.0)],
        }
    }

    /// Takes the old sample and the new.
    pub fn add(&mut self, pair: [Sample; 2]) {
        let [old, new] = ranked_pair(&self.metric, pair).map(|value| match value {
            f64::INFINITY => f64::INFINITY,
            value => self.sign * value,
        });
        if old.is_nan() || new.is_nan() {
            return;
        }
        if old.is_infinite() && new.is_infinite() {
            self.counts.hidden += 1;
            self.counts.hidden_differ |= pair[0].value.total_cmp(&pair[1].value).is_ne();
        }
        self.counts.compared += 1;
        self.counts.worse += u64::from(new > old);
        self.counts.better += u64::from(new < old);
        self.censored |= old.is_infinite() || new.is_infinite();
        self.block.push((old, new));
        if self.block.len() == BLOCK {
            self.test_block();
        }
    }

    fn test_block(&mut self) {
        for evidence in &mut self.sides {
            let side = evidence.side;
            let allowed =
                |old: f64| if old.is_finite() { old + side * self.tolerance * old.abs() } else { old };
            let pairs: Vec<_> = self.block.iter().map(|(old, new)| (allowed(*old), *new)).collect();
            evidence.add_pairs(&pairs);
        }
        self.block.clear();
    }

    /// The least p-value that so many pairs could give, however large the change.
    pub fn least_p_value(&self) -> f64 {
        // A high quantile is tested on the pairs that cross it, which are at most twice its tail.
        let (informative, tries) = match self.stat {
            Some(Stat::P95) => (0.1, 1.0),
            Some(Stat::P99) => (0.02, 1.0),
            Some(Stat::Median) => (1.0, 2.0),
            None => (1.0, 1.0 / RANKS_SHARE),
            _ => (1.0, 1.0),
        };
        let PairCounts { compared, worse, better, hidden, .. } = self.counts;
        // Ties tell a test nothing. Where most pairs moved, all of them the same way, the ties are no sign of health.
        let (known, moved) = (compared - hidden, worse + better);
        let is_one_sided = 2 * moved > known && (better == 0 || (worse == 0 && self.is_two_sided));
        tries * 0.5f64.powf(informative * if is_one_sided { moved } else { known } as f64)
    }

    /// For a regression, and for an improvement.
    pub fn p_values(mut self) -> [f64; 2] {
        self.test_block();
        self.sides.map(|evidence| match self.stat {
            Some(Stat::Mean) if !self.censored => evidence.mean_test(),
            Some(Stat::P95 | Stat::P99) => evidence.crossing_test(),
            // Ranks have more power against a plain shift, but miss a median that rose while other trials fell.
            Some(Stat::Median) => (2.0 * evidence.rank_test().min(evidence.crossing_test())).min(1.0),
            None => {
                let by_mean = if self.censored { 1.0 } else { evidence.mean_test() / (1.0 - RANKS_SHARE) };
                (evidence.rank_test() / RANKS_SHARE).min(by_mean).min(1.0)
            }
            _ => evidence.rank_test(),
        })
    }
}

/// Holm's correction: taking every corrected value at or below alpha errs with a chance of at most alpha.
pub(super) fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|a, b| p_values[*a].total_cmp(&p_values[*b]));
    let (mut corrected, mut so_far) = (vec![1.0; p_values.len()], 0.0f64);
    for (place, index) in order.into_iter().enumerate() {
        so_far = so_far.max(p_values[index] * (p_values.len() - place) as f64);
        corrected[index] = so_far.min(1.0);
    }
    corrected
}

#[cfg(test)]
mod tests {
    use super::*;

    fn p_value(stat: Option<Stat>, pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
        let mut test = PairedTest::new(
            &faultgap_metrics::MOVES,
            &MetricGate { stat, ..MetricGate::default() },
            Stat::Mean,
        );
        pairs.into_iter().for_each(|(old, new)| {
            test.add([old, new].map(|value| Sample { value, censored: false, cut_after: None }))
        });
        test.p_values()[0]
    }

    #[test]
    fn the_rank_test_counts_sign_patterns() {
        // Ranks 1 to 10 with only rank 3 falling: {}, {1}, {2}, {3} and {1, 2} are as extreme, of 1,024 patterns.
        let pairs = (1..=10).map(|rank| (100.0, 100.0 + f64::from(rank))).enumerate();
        let pairs = pairs.map(|(index, (a, b))| if index == 2 { (b, a) } else { (a, b) });
        assert_eq!(p_value(None, pairs), 5.0 / 1024.0 / RANKS_SHARE);
    }

    #[test]
    fn blocks_add_up() {
        let pairs = |tilt: usize| {
            (0..3 * BLOCK).map(move |n| (50.0, 60.0 + (n / 2 % 7) as f64)).enumerate().map(
                move |(n, (a, b))| {
                    if n % 2 == 0 || (n > BLOCK && n < BLOCK + tilt) { (a, b) } else { (b, a) }
                },
            )
        };
        assert!((p_value(None, pairs(0)) * RANKS_SHARE - 0.5).abs() < 0.01);
        assert!(p_value(None, pairs(4_000)) < 1e-6);
    }

    #[test]
    fn holm_steps_down() {
        assert_eq!(holm(&[0.5, 0.125, 0.0625, 0.15625]), [0.5, 0.375, 0.25, 0.375]);
    }
}
