//! Running sums, from which means and their intervals follow.

use super::{Confidence, Estimate, confidence::student_quantile};

/// A running mean and variance. Sums are taken from the first value, so that equal values give exactly that value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    count: u64,
    origin: f64,
    sum: f64,
    squares: f64,
}

impl Moments {
    #[inline]
    pub fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.origin = value;
        }
        self.count += 1;
        self.sum += value - self.origin;
        self.squares += (value - self.origin) * (value - self.origin);
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn mean(&self) -> f64 {
        let n = self.count as f64;
        // One division of an exact total, so that the mean of counts can equal a bound such as 0.3.
        if self.sum == 0.0 { self.origin } else { (self.origin * n + self.sum) / n }
    }

    /// The variance of the mean.
    pub fn squared_error(&self) -> f64 {
        let n = self.count as f64;
        (self.squares - self.sum * self.sum / n).max(0.0) / (n - 1.0) / n
    }

    /// The mean, with Student's interval.
    pub fn estimate(&self) -> Option<Estimate> {
        self.estimate_from(self.count)
    }

    /// The same, for values that say no more than so many `independent` ones would.
    pub fn estimate_from(&self, independent: u64) -> Option<Estimate> {
        let squared_error = self.squared_error() * (self.count as f64 / independent as f64);
        let reach = (independent > 1).then(|| student_quantile(independent) * squared_error.sqrt());
        let value = self.mean();
        (self.count > 0).then(|| Estimate {
            value,
            low: reach.map(|r| value - r),
            high: reach.map(|r| value + r),
        })
    }
}

/// Running moments of pairs: a base value, and another from the same replicate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PairedMoments {
    base: Moments,
    other: Moments,
    difference: Moments,
}

impl PairedMoments {
    pub fn add(&mut self, base: f64, other: f64) {
        self.base.add(base);
        self.other.add(other);
        self.difference.add(other - base);
    }

    /// The mean of other minus base.
    pub fn difference(&self) -> Option<Estimate> {
        self.difference.estimate()
    }

    /// The other mean over the base mean, with Fieller's interval, which is open if the base could be zero.
    pub fn ratio(&self) -> Option<Estimate> {
        let (base, other) = (self.base.mean(), self.other.mean());
        if base == 0.0 {
            return None;
        }
        let mut ratio = Estimate::point(other / base);
        if self.base.count > 1 {
            let t2 = student_quantile(self.base.count).powi(2);
            let (base_error, other_error) = (self.base.squared_error(), self.other.squared_error());
            let covariance = (base_error + other_error - self.difference.squared_error()) / 2.0;
            let (a, b) = (base * base - t2 * base_error, base * other - t2 * covariance);
            if a > 0.0 {
                let root = (b * b - a * (other * other - t2 * other_error)).max(0.0).sqrt();
                ratio.low = Some(((b - root) / a).min(ratio.value));
                ratio.high = Some(((b + root) / a).max(ratio.value));
            }
        }
        Some(ratio)
    }
}

/// The first four moments of values that are seen once. Sums are taken from the first value.
#[derive(Clone, Copy, Debug, Default)]
pub struct HigherMoments {
    count: u64,
    origin: f64,
    powers: [f64; 4],
}

impl FromIterator<f64> for HigherMoments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut shape = Self::default();
        values.into_iter().for_each(|value| shape.add(value));
        shape
    }
}

impl HigherMoments {
    pub fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.origin = value;
        }
        self.count += 1;
        (1..).zip(&mut self.powers).for_each(|(power, sum)| *sum += (value - self.origin).powi(power));
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.powers[0] / self.count as f64
    }

    /// The second, third and fourth moments about the mean.
    fn central(&self) -> [f64; 3] {
        let [a, b, c, d] = self.powers.map(|sum| sum / self.count as f64);
        [
            (b - a * a).max(0.0),
            c - 3.0 * a * b + 2.0 * a.powi(3),
            d - 4.0 * a * c + 6.0 * a * a * b - 3.0 * a.powi(4),
        ]
    }

    pub fn deviation(&self) -> f64 {
        (self.central()[0] * self.count as f64 / (self.count as f64 - 1.0)).sqrt()
    }

    /// The skewness and the kurtosis. Equal values get those of a normal curve.
    pub fn skewness_and_kurtosis(&self) -> (f64, f64) {
        match self.central() {
            [0.0, ..] => (0.0, 3.0),
            [second, third, fourth] => (third / second.powf(1.5), fourth / (second * second)),
        }
    }

    /// The mean of values that say no more than so many `independent` ones would. Student's interval falls short on
    /// the side of a long tail, so that side is taken from Hall's transformation (1992), which corrects for skew.
    pub fn estimate(&self, independent: u64, confidence: Confidence) -> Estimate {
        let (value, root) = (self.mean(), (independent as f64).sqrt());
        if independent < 2 {
            return Estimate::point(value);
        }
        let (student, skew) =
            (confidence.reach_from(independent), self.skewness_and_kurtosis().0 / (6.0 * root));
        let reach = |skew: f64| {
            let corrected = (1.0 - (1.0 - 6.0 * skew * (student + skew)).cbrt()) / (2.0 * skew);
            self.deviation() / root * if skew > 1e-6 { corrected.max(student) } else { student }
        };
        Estimate { value, low: Some(value - reach(-skew)), high: Some(value + reach(skew)) }
    }
}
