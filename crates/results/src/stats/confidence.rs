//! Intervals at any confidence, for claims that must be right about all trials and not only those that were run.

use std::cell::Cell;

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Estimate;

const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// With more hits and misses than this, a binomial is too near a normal curve for the difference to matter.
const MOST_SUMMED: u64 = 300;

/// The share of intervals that hold the truth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Confidence(pub f64);

impl Confidence {
    pub const USUAL: Self = Self(0.95);

    /// The chance that the truth lies beyond one end.
    pub fn tail(self) -> f64 {
        (1.0 - self.0) / 2.0
    }

    /// How many standard errors an interval reaches to each side, if the standard error is known.
    pub fn reach(self) -> f64 {
        -Normal::standard().inverse_cdf(self.tail())
    }

    /// The same, if it is estimated from `count` values.
    pub fn reach_from(self, count: u64) -> f64 {
        let (freedom, z) = ((count - 1) as f64, self.reach());
        if freedom > 1e4 {
            return z + (z.powi(3) + z) / (4.0 * freedom);
        }
        StudentsT::new(0.0, 1.0, freedom)
            .expect("there are at least two values")
            .inverse_cdf(1.0 - self.tail())
    }

    /// `hits` out of `count`, with the interval of Clopper and Pearson: every share under which so few hits, or so
    /// many, would not be too unlikely. It keeps its confidence however near to 0 or 1 the share is.
    pub fn share(self, hits: u64, count: u64) -> Estimate {
        let high = |hits: u64| match hits.min(count - hits) {
            _ if hits == count => 1.0,
            MOST_SUMMED.. => wilson(hits as f64 + 0.5, count, self.reach()).1,
            fewer if fewer == hits => share_at_which(self.tail(), hits, count),
            misses => 1.0 - share_at_which(1.0 - self.tail(), misses - 1, count),
        };
        Estimate {
            value: hits as f64 / count as f64,
            low: Some(1.0 - high(count - hits)),
            high: Some(high(hits)),
        }
    }
}

/// The share under which at most `hits` out of `count` have this `chance`.
fn share_at_which(chance: f64, hits: u64, count: u64) -> f64 {
    let at_most = |share: f64| {
        let (odds, none) = (share.ln() - (-share).ln_1p(), count as f64 * (-share).ln_1p());
        let next = |log: f64, seen: u64| log + odds + ((count - seen) as f64 / (seen + 1) as f64).ln();
        (0..hits)
            .fold((none, none.exp()), |(log, sum), seen| (next(log, seen), sum + next(log, seen).exp()))
            .1
    };
    let (mut low, mut high) = (1e-30_f64, 1.0);
    for _ in 0..48 {
        let middle = (low * high).sqrt();
        *if at_most(middle) > chance { &mut low } else { &mut high } = middle;
    }
    high
}

/// `hits` out of `count`, with Wilson's score interval, which stays honest at 0% and 100%.
pub(crate) fn share(hits: u64, count: u64) -> Estimate {
    let (low, high) = wilson(hits as f64, count, NORMAL_QUANTILE);
    let (low, high) = (if hits == 0 { 0.0 } else { low }, if hits == count { 1.0 } else { high });
    Estimate { value: hits as f64 / count as f64, low: Some(low), high: Some(high) }
}

/// The shares from which `hits` lies `z` standard errors away.
fn wilson(hits: f64, count: u64, z: f64) -> (f64, f64) {
    let (n, z2) = (count as f64, z * z);
    let (value, centre) = (hits / n, (hits + z2 / 2.0) / (n + z2));
    let reach = z * (n * value * (1.0 - value) + z2 / 4.0).sqrt() / (n + z2);
    (centre - reach, centre + reach)
}

/// How many standard errors a 95% interval on the mean of `count` values reaches to each side.
pub(super) fn student_quantile(count: u64) -> f64 {
    thread_local! {
        // Nearly every mean of a campaign has the same count, and the inversion takes microseconds.
        static LAST: Cell<(u64, f64)> = const { Cell::new((0, f64::NAN)) };
    }
    if LAST.get().0 != count {
        LAST.set((count, Confidence::USUAL.reach_from(count)));
    }
    LAST.get().1
}
