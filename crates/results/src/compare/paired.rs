//! One-sided tests on pairs of trials.
//!
//! If nothing changed, the two trials of a pair could as well be swapped, whether or not their seeds were the same.
//! The rank and sign tests assume no more than that.

use faultgap_metrics::{Better, Metric};
use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

use super::settings::MetricGate;
use crate::{
    Stat,
    quantity::{Sample, ranked_pair},
    stats::Moments,
};

/// Pairs are ranked within blocks of this many, which bounds memory.
const BLOCK: usize = 1 << 16;
/// Up to this many differing pairs, the rank test is exact.
const EXACT_RANKS: usize = 40;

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
    sides: [Evidence; 2],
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
        let evidence = |side: f64| Evidence { side, share_below, ..Evidence::default() };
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
            self.weigh_block();
        }
    }

    fn weigh_block(&mut self) {
        for evidence in &mut self.sides {
            let side = evidence.side;
            let allowed =
                |old: f64| if old.is_finite() { old + side * self.tolerance * old.abs() } else { old };
            let pairs: Vec<_> = self.block.iter().map(|(old, new)| (allowed(*old), *new)).collect();
            evidence.weigh(&pairs);
        }
        self.block.clear();
    }

    /// The least p-value that so many pairs could give, however large the change.
    pub fn least_p_value(&self) -> f64 {
        // A high quantile is tested on the pairs that cross it, which are at most twice its tail.
        let (telling, tries) = match self.stat {
            Some(Stat::P95) => (0.1, 1.0),
            Some(Stat::P99) => (0.02, 1.0),
            Some(Stat::Median) => (1.0, 2.0),
            _ => (1.0, 1.0),
        };
        let PairCounts { compared, worse, better, hidden, .. } = self.counts;
        // Ties tell a test nothing. Where most pairs moved, all of them the same way, the ties are no sign of health.
        let (known, moved) = (compared - hidden, worse + better);
        let is_one_sided = 2 * moved > known && (better == 0 || (worse == 0 && self.is_two_sided));
        tries * 0.5f64.powf(telling * if is_one_sided { moved } else { known } as f64)
    }

    /// For a regression, and for an improvement.
    pub fn p_values(mut self) -> [f64; 2] {
        self.weigh_block();
        self.sides.map(|evidence| match self.stat {
            Some(Stat::Mean) if !self.censored => evidence.mean_test(),
            Some(Stat::P95 | Stat::P99) => evidence.crossing_test(),
            // Ranks have more power against a plain shift, but miss a median that rose while other trials fell.
            Some(Stat::Median) => (2.0 * evidence.rank_test().min(evidence.crossing_test())).min(1.0),
            _ => evidence.rank_test(),
        })
    }
}

/// What speaks for a change to one side.
#[derive(Default)]
struct Evidence {
    /// 1 for new values that are higher, -1 for lower.
    side: f64,
    /// The quantile in question, if any.
    share_below: Option<f64>,
    differences: Moments,
    /// Pairs that moved to this side, and to the other.
    signs: [u64; 2],
    /// Some differences are larger than others, so ranks say more than signs.
    graded: bool,
    /// The sum of the signed ranks, each doubled so that the mean rank of a tie is whole.
    rank_sum: i64,
    rank_squares: f64,
    first_ranks: Vec<usize>,
    /// The quantile of old and new values together.
    threshold: Option<f64>,
    /// Pairs that crossed the threshold to this side, and to the other.
    crossings: [u64; 2],
}

impl Evidence {
    fn weigh(&mut self, pairs: &[(f64, f64)]) {
        for (old, new) in pairs.iter().filter(|(old, new)| old.is_finite() && new.is_finite()) {
            self.differences.add(self.side * (new - old));
        }
        self.rank(pairs);
        if let Some(share) = self.share_below.filter(|_| !pairs.is_empty()) {
            let threshold = *self.threshold.get_or_insert_with(|| pooled_threshold(pairs, share));
            for (_, new) in pairs.iter().filter(|(old, new)| (*old > threshold) != (*new > threshold)) {
                self.crossings[usize::from((*new > threshold) != (self.side > 0.0))] += 1;
            }
        }
    }

    /// Differences are relative, since a slow-down scales long and short trials alike.
    fn rank(&mut self, pairs: &[(f64, f64)]) {
        let size = |old: f64, new: f64| match (new - old).abs() {
            f64::INFINITY => f64::INFINITY,
            difference => difference / (old.abs() + new.abs()),
        };
        let differing = pairs.iter().filter(|(old, new)| old != new);
        let mut moves: Vec<(f64, bool)> =
            differing.map(|(old, new)| (size(*old, *new), (new > old) == (self.side > 0.0))).collect();
        moves.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0;
        for tie in moves.chunk_by(|a, b| a.0 == b.0) {
            let rank = 2 * below + tie.len() + 1;
            self.graded |= below > 0;
            below += tie.len();
            for (_, to_this_side) in tie {
                self.signs[usize::from(!to_this_side)] += 1;
                self.rank_sum += if *to_this_side { rank as i64 } else { -(rank as i64) };
                self.rank_squares += (rank * rank) as f64;
                if self.first_ranks.len() <= EXACT_RANKS {
                    self.first_ranks.push(rank);
                }
            }
        }
    }

    /// Wilcoxon's signed-rank test.
    fn rank_test(&self) -> f64 {
        if !self.graded {
            return sign_test(self.signs);
        }
        if self.first_ranks.len() > EXACT_RANKS {
            return Normal::standard().sf((self.rank_sum - 1) as f64 / self.rank_squares.sqrt());
        }
        let total: usize = self.first_ranks.iter().sum();
        let mut ways = vec![0.0; total + 1];
        ways[0] = 1.0;
        for rank in &self.first_ranks {
            (*rank..=total).rev().for_each(|sum| ways[sum] += ways[sum - rank]);
        }
        let positive = (total as i64 + self.rank_sum) as usize / 2;
        ways[positive..].iter().sum::<f64>() / 2f64.powi(self.first_ranks.len() as i32)
    }

    /// The paired t test, which is never surer than if every differing pair had moved the same way.
    fn mean_test(&self) -> f64 {
        let Ok(student) = StudentsT::new(0.0, 1.0, (self.differences.count() as f64 - 1.0).min(1e4)) else {
            return 1.0;
        };
        let t = self.differences.mean() / self.differences.squared_error().sqrt();
        let p_value = if t.is_nan() { 1.0 } else { student.sf(t.clamp(-1e9, 1e9)) };
        p_value.max(0.5f64.powf((self.signs[0] + self.signs[1]) as f64))
    }

    /// McNemar's exact test on which trials lie beyond the quantile.
    fn crossing_test(&self) -> f64 {
        sign_test(self.crossings)
    }
}

/// The chance of `toward` or more heads in `toward + away` tosses.
fn sign_test([toward, away]: [u64; 2]) -> f64 {
    match toward + away {
        _ if toward == 0 => 1.0,
        tosses @ ..=10_000 => Binomial::new(0.5, tosses).expect("a half is a probability").sf(toward - 1),
        tosses => Normal::standard().sf((toward as f64 - away as f64 - 1.0) / (tosses as f64).sqrt()),
    }
}

/// The value that has as near to `share` of all values at or below it as ties allow, and leaves some above.
fn pooled_threshold(pairs: &[(f64, f64)], share: f64) -> f64 {
    let mut values: Vec<f64> = pairs.iter().flat_map(|(old, new)| [*old, *new]).collect();
    values.sort_unstable_by(f64::total_cmp);
    let cuts = (1..values.len()).filter(|cut| values[cut - 1] < values[*cut]);
    let wanted = (share * values.len() as f64).round() as usize;
    cuts.min_by_key(|cut| cut.abs_diff(wanted)).map_or(f64::INFINITY, |cut| values[cut - 1])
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
        assert_eq!(p_value(None, pairs), 5.0 / 1024.0);
    }

    #[test]
    fn the_mean_test_gives_students_figure_for_his_sleep_data() {
        let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        let mut evidence = Evidence { side: 1.0, ..Evidence::default() };
        evidence.weigh(&first.into_iter().zip(second).collect::<Vec<_>>());
        let t = evidence.differences.mean() / evidence.differences.squared_error().sqrt();
        assert!((t - 4.0621).abs() < 1e-4, "{t}");
        // The t test alone gives 0.0014, which is surer than nine pairs can make anyone.
        assert_eq!(evidence.mean_test(), 1.0 / 512.0);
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
        assert!((p_value(None, pairs(0)) - 0.5).abs() < 0.01);
        assert!(p_value(None, pairs(4_000)) < 1e-6);
    }

    #[test]
    fn holm_steps_down() {
        assert_eq!(holm(&[0.5, 0.125, 0.0625, 0.15625]), [0.5, 0.375, 0.25, 0.375]);
    }
}
