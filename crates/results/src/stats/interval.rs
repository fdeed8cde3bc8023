use std::cell::Cell;

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The chance that the truth lies beyond one end of an interval.
const TAIL: f64 = 0.025;
const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// A statistic and its 95% confidence interval. An end is absent if the trials do not bound it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub value: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    pub(crate) fn point(value: f64) -> Self {
        Self { value, low: None, high: None }
    }

    /// Both ends, if the trials bound both.
    pub fn interval(&self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    pub(crate) fn clamped(self, least: f64, most: f64) -> Self {
        Self { low: self.low.map(|low| low.max(least)), high: self.high.map(|high| high.min(most)), ..self }
    }
}

/// `hits` out of `count`, with Wilson's score interval, which stays honest at 0% and 100%.
pub(crate) fn share(hits: u64, count: u64) -> Estimate {
    let (n, z2) = (count as f64, NORMAL_QUANTILE * NORMAL_QUANTILE);
    let value = hits as f64 / n;
    let centre = (hits as f64 + z2 / 2.0) / (n + z2);
    let reach = NORMAL_QUANTILE * (n * value * (1.0 - value) + z2 / 4.0).sqrt() / (n + z2);
    let low = if hits == 0 { 0.0 } else { centre - reach };
    let high = if hits == count { 1.0 } else { centre + reach };
    Estimate { value, low: Some(low), high: Some(high) }
}

/// How many standard errors a 95% interval on the mean of `count` values reaches to each side.
pub(super) fn student_quantile(count: u64) -> f64 {
    thread_local! {
        // Nearly every mean of a campaign has the same count, and the inversion takes microseconds.
        static LAST: Cell<(u64, f64)> = const { Cell::new((0, f64::NAN)) };
    }
    let (freedom, z) = ((count - 1) as f64, NORMAL_QUANTILE);
    if freedom > 1e4 {
        return z + (z.powi(3) + z) / (4.0 * freedom);
    }
    if LAST.get().0 != count {
        let student = StudentsT::new(0.0, 1.0, freedom).expect("there are at least two values");
        LAST.set((count, student.inverse_cdf(1.0 - TAIL)));
    }
    LAST.get().1
}

/// Which of `count` sorted values, counted from 1, are a percentile and the ends of its interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct QuantileRanks {
    pub value: u64,
    pub low: Option<u64>,
    pub high: Option<u64>,
}

impl QuantileRanks {
    /// The least value with `percent` of all values at or below it.
    pub fn rank(count: u64, percent: u64) -> u64 {
        (count * percent).div_ceil(100).max(1)
    }

    /// The number of values below the true percentile is binomial, whatever their distribution.
    pub fn new(count: u64, percent: u64) -> Self {
        let (n, p) = (count as f64, percent as f64 / 100.0);
        let reach = 7.0 * (n * p * (1.0 - p)).sqrt() + 10.0;
        let (first, last) = ((n * p - reach) as u64, ((n * p + reach) as u64).min(count));
        let mut weights = vec![1.0];
        for k in first..last {
            weights.push(weights[weights.len() - 1] * (count - k) as f64 / (k + 1) as f64 * p / (1.0 - p));
        }
        let tail = TAIL * weights.iter().sum::<f64>();
        let within_tail = |weights: &mut dyn Iterator<Item = &f64>| {
            let sums = weights.scan(0.0, |sum, weight| {
                *sum += weight;
                Some(*sum)
            });
            sums.take_while(|sum| *sum <= tail).count() as u64
        };
        let low = first + within_tail(&mut weights.iter());
        let high = last + 1 - within_tail(&mut weights.iter().rev());
        Self {
            value: Self::rank(count, percent),
            low: (low > 0).then_some(low),
            high: (high <= count).then_some(high),
        }
    }

    /// The same, for `count` values that say no more than so many `independent` ones would.
    pub fn among(count: u64, independent: u64, percent: u64) -> Self {
        let Self { low, high, .. } = Self::new(independent, percent);
        let scaled = |rank: u64| (u128::from(rank) * u128::from(count)).div_ceil(independent.into()) as u64;
        Self {
            value: Self::rank(count, percent),
            low: low.map(|low| scaled(low - 1) + 1),
            high: high.map(scaled),
        }
    }
}
