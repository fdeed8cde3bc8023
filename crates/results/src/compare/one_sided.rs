//! The rank, sign and t tests for a change to one side.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

use crate::stats::Moments;

/// Up to this many differing pairs, the rank test is exact.
const EXACT_RANKS: usize = 40;

/// What speaks for a change to one side.
#[derive(Default)]
pub(super) struct OneSided {
    /// 1 for new values that are higher, -1 for lower.
    pub side: f64,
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

impl OneSided {
    pub fn new(side: f64, share_below: Option<f64>) -> Self {
        Self { side, share_below, ..Self::default() }
    }

    pub fn add_pairs(&mut self, pairs: &[(f64, f64)]) {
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
    pub fn rank_test(&self) -> f64 {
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
    pub fn mean_test(&self) -> f64 {
        let Ok(student) = StudentsT::new(0.0, 1.0, (self.differences.count() as f64 - 1.0).min(1e4)) else {
            return 1.0;
        };
        let t = self.differences.mean() / self.differences.squared_error().sqrt();
        let p_value = if t.is_nan() { 1.0 } else { student.sf(t.clamp(-1e9, 1e9)) };
        p_value.max(0.5f64.powf((self.signs[0] + self.signs[1]) as f64))
    }

    /// McNemar's exact test on which trials lie beyond the quantile.
    pub fn crossing_test(&self) -> f64 {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_test_gives_students_figure_for_his_sleep_data() {
        let first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0];
        let second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4];
        let mut evidence = OneSided::new(1.0, None);
        evidence.add_pairs(&first.into_iter().zip(second).collect::<Vec<_>>());
        let t = evidence.differences.mean() / evidence.differences.squared_error().sqrt();
        assert!((t - 4.0621).abs() < 1e-4, "{t}");
        // The t test alone gives 0.0014, which is surer than nine pairs can make anyone.
        assert_eq!(evidence.mean_test(), 1.0 / 512.0);
    }
}
