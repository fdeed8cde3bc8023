//! Which of some sorted values a quantile is, and which are the ends of its interval.

use super::Confidence;

/// Which quantile is meant, in billionths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(u32);

impl Level {
    const WHOLE: u32 = 1_000_000_000;

    pub fn of_percent(percent: f64) -> Self {
        Self((percent * 1e7).round() as u32)
    }

    pub fn percent(self) -> f64 {
        f64::from(self.0) / 1e7
    }

    /// The shares of values at or below it, and above it.
    pub fn shares(self) -> (f64, f64) {
        (f64::from(self.0) / 1e9, f64::from(Self::WHOLE - self.0) / 1e9)
    }

    /// Which of `count` sorted values it is: the least with this share of them at or below it.
    pub fn rank(self, count: u64) -> u64 {
        (u128::from(count) * u128::from(self.0)).div_ceil(Self::WHOLE.into()).max(1) as u64
    }
}

/// Which of `count` sorted values, counted from 1, are a percentile and the ends of its interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QuantileRanks {
    pub value: u64,
    pub low: Option<u64>,
    pub high: Option<u64>,
}

impl QuantileRanks {
    /// The least value with `percent` of all values at or below it.
    pub(crate) fn rank(count: u64, percent: u64) -> u64 {
        Level::of_percent(percent as f64).rank(count)
    }

    /// The number of values below the true percentile is binomial, whatever their distribution.
    pub fn new(count: u64, level: Level, confidence: Confidence) -> Self {
        let (n, p) = (count as f64, level.shares().0);
        let reach = 7.0 * (n * p * (1.0 - p)).sqrt() + 10.0;
        let (first, last) = ((n * p - reach) as u64, ((n * p + reach) as u64).min(count));
        let mut weights = vec![1.0];
        for k in first..last {
            weights.push(weights[weights.len() - 1] * (count - k) as f64 / (k + 1) as f64 * p / (1.0 - p));
        }
        let tail = confidence.tail() * weights.iter().sum::<f64>();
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
            value: level.rank(count),
            low: (low > 0).then_some(low),
            high: (high <= count).then_some(high),
        }
    }

    /// The same, for `count` values that say no more than so many `independent` ones would.
    pub fn among(count: u64, independent: u64, level: Level, confidence: Confidence) -> Self {
        let Self { low, high, .. } = Self::new(independent, level, confidence);
        let scaled = |rank: u64| (u128::from(rank) * u128::from(count)).div_ceil(independent.into()) as u64;
        Self { value: level.rank(count), low: low.map(|low| scaled(low - 1) + 1), high: high.map(scaled) }
    }
}
