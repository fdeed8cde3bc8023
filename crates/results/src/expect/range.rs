//! Where a mean or a share may lie, given both chance and what censoring hides.

use faultgap_metrics::Kind;

use super::{Evidence, Stat};
use crate::{Confidence, Estimate};

/// A statistic with every hidden value as low as it can be, and as high.
#[derive(Clone, Copy, Debug)]
pub struct StatRange {
    pub least: f64,
    pub most: f64,
    /// The interval around each.
    pub around_least: (f64, f64),
    pub around_most: (f64, f64),
}

impl StatRange {
    pub fn new(least: Estimate, most: Estimate) -> Self {
        let ends = |estimate: Estimate| estimate.interval().unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        Self { least: least.value, most: most.value, around_least: ends(least), around_most: ends(most) }
    }

    /// Whether it is within these bounds, whatever the hidden values are.
    pub fn is_within(&self, least: f64, most: f64) -> bool {
        self.around_least.0 >= least && self.around_most.1 <= most
    }

    /// Whether it is outside them, whatever the hidden values are.
    pub fn is_beyond(&self, least: f64, most: f64) -> bool {
        self.around_least.0 > most || self.around_most.1 < least
    }

    /// Whether it is outside them for some hidden values, so that no more trials would show it within.
    pub fn may_be_beyond(&self, least: f64, most: f64) -> bool {
        self.around_most.0 > most || self.around_least.1 < least
    }

    /// The least that it can be, in an interval that allows for all.
    pub fn estimate(&self) -> Option<Estimate> {
        let [low, high] = [self.around_least.0, self.around_most.1].map(|end| end.is_finite().then_some(end));
        self.least.is_finite().then_some(Estimate { value: self.least, low, high })
    }
}

fn exactly(value: f64) -> Estimate {
    Estimate { value, low: Some(value), high: Some(value) }
}

impl Evidence {
    /// Nothing unless it has values, and is of a mean or a share. With no confidence, it speaks of these trials alone.
    pub fn range(&self, confidence: Option<Confidence>) -> Option<StatRange> {
        let count = Some(self.count()).filter(|&count| count > 0)?;
        match self.expectation.stat {
            Stat::Share => {
                let at_most = (2 * count - self.not_above - self.not_below).min(count);
                let [least, most] =
                    [self.above + self.below, at_most].map(|hits| self.share(hits, confidence));
                Some(StatRange::new(least, most))
            }
            Stat::Mean if self.known == count => {
                let mean =
                    confidence.map_or(exactly(self.least_mean(count)), |confidence| self.mean(confidence));
                Some(StatRange::new(mean, mean))
            }
            Stat::Mean => {
                let least = self.least_mean(count);
                let reach = confidence.and_then(|confidence| {
                    let of_floors = self.moments?.estimate(count.min(self.trials), confidence);
                    Some(of_floors.low.map_or(f64::INFINITY, |low| of_floors.value - low))
                });
                let low = Some(least - reach.unwrap_or(0.0));
                Some(StatRange::new(Estimate { low, ..exactly(least) }, exactly(f64::INFINITY)))
            }
            _ => None,
        }
    }

    /// The episodes of one trial share its network, so an interval counts only on the trials being independent.
    fn share(&self, hits: u64, confidence: Option<Confidence>) -> Estimate {
        let (value, independent) = (hits as f64 / self.count() as f64, self.count().min(self.trials));
        let Some(confidence) = confidence else { return exactly(value) };
        let scaled = u128::from(hits) * u128::from(independent);
        let [fewer, more] = [scaled / u128::from(self.count()), scaled.div_ceil(self.count().into())];
        let around_fewer = confidence.share(fewer as u64, independent);
        let high =
            if more == fewer { around_fewer.high } else { confidence.share(more as u64, independent).high };
        Estimate { value, low: around_fewer.low, high }
    }

    fn mean(&self, confidence: Confidence) -> Estimate {
        let (moments, independent) = (self.moments.expect("a mean has one"), self.count().min(self.trials));
        let (mean, kind) = (self.least_mean(self.count()), self.quantity.metric.kind);
        if kind == Kind::Flag {
            return self
                .share(((mean * self.count() as f64).round() as u64).min(self.count()), Some(confidence));
        }
        let Estimate { low, high, .. } = moments.estimate(independent, confidence);
        // Equal values show only that others are rare: these may be a count that is one off, or any share at all.
        let unseen = if low == high { confidence.share(0, independent).high.unwrap_or(1.0) } else { 0.0 };
        let (down, up, range) = match kind {
            Kind::Share => (mean, 1.0 - mean, (0.0, 1.0)),
            Kind::Count => (1.0, 1.0, (0.0, f64::INFINITY)),
            _ => (0.0, 0.0, (f64::NEG_INFINITY, f64::INFINITY)),
        };
        let (low, high) = (low.map(|low| low - unseen * down), high.map(|high| high + unseen * up));
        Estimate { value: mean, low, high }.clamped(range.0, range.1)
    }
}
