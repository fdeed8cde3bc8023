//! How many trials a cell needs, from a pilot.
//!
//! To stop as soon as an interval looks narrow is to pick the samples that happen to have missed the tail. So the
//! number of trials is fixed ahead, from what the pilot says that the spread may be at worst. The interval is then
//! nearly always narrow enough when it is first looked at, and that look selects nothing. A mean also gets enough
//! trials for its skew not to matter, which is Cochran's rule with room to spare.

use faultgap_metrics::Kind;
use faultgap_results::{
    Confidence, Estimate, Evidence, HigherMoments, Level, Manifest, Margin, Precision, QuantileRanks, Row,
    Stat,
};

pub const FIRST: u64 = 200;
/// How many standard errors the pilot is taken to have erred by.
const CAUTION: f64 = 2.5;
/// Trials for each unit of squared skewness.
const FOR_SKEW: f64 = 100.0;
/// With so many, values that are all equal, or too often hidden by censoring, are believed to be so.
const CONVINCING: u64 = 3_200;

pub enum Next {
    /// The pilot is to grow to so many trials.
    Pilot(u64),
    /// The cell gets so many, the pilot's among them.
    Enough(u64),
}

pub struct Pilot<'a> {
    manifest: &'a Manifest,
    precision: &'a Precision,
    kind: Kind,
    evidence: Evidence,
    values: Vec<f64>,
    pub trials: u64,
}

/// What the pilot says so far.
struct Forecast {
    /// How many times too wide its own interval is.
    excess: f64,
    /// The standard error of the logarithm of that excess squared.
    error: f64,
    /// The trials that it takes for an interval to be trusted at all.
    least: f64,
}

impl<'a> Pilot<'a> {
    pub fn new(manifest: &'a Manifest, precision: &'a Precision) -> Self {
        let kind = manifest.column(precision.of.over, &precision.of.metric).expect("it was checked").kind;
        Self {
            manifest,
            precision,
            kind,
            evidence: Evidence::on(&precision.of, manifest),
            values: Vec::new(),
            trials: 0,
        }
    }

    pub fn add(&mut self, row: &Row) {
        self.trials += 1;
        self.evidence.take(row, self.manifest, |value| match self.kind {
            _ if !value.is_nan() => self.values.push(value),
            Kind::Time => self.values.push(f64::INFINITY),
            _ => {}
        });
    }

    pub fn next(&mut self) -> Next {
        let (trials, most) = (self.trials, self.manifest.trials);
        let grow = Next::Pilot((2 * trials).max(FIRST).min(most));
        if trials == most {
            return Next::Enough(most);
        } else if trials == 0 {
            return grow;
        } else if self.evidence.is_blocked_by_censoring(self.precision) {
            let is_for_good = self.precision.of.stat == Stat::Mean && self.values.contains(&f64::INFINITY);
            return if is_for_good || trials >= CONVINCING { Next::Enough(trials) } else { grow };
        }
        let Forecast { excess, error, least } = match self.precision.of.stat.level() {
            Some(level) => self.of_quantile(level),
            None => self.of_mean(),
        };
        let margin = (CAUTION * error).exp();
        let needed = if excess == 0.0 { 0.0 } else { trials as f64 * excess * excess * margin };
        // A pilot goes on only while that is likely to save more trials than each shard spends on repeating it.
        let is_known = margin <= 1.3 || needed <= 3.0 * trials as f64 || 16 * trials >= most;
        match trials as f64 >= least && is_known {
            true => Next::Enough((needed.min(most as f64).ceil() as u64).max(trials)),
            false => grow,
        }
    }

    /// A share is the mean of zeros and ones, and its interval needs no help with skew.
    fn of_mean(&self) -> Forecast {
        let estimate = self.evidence.range(Some(Confidence::USUAL)).and_then(|range| range.estimate());
        let Some(estimate) = estimate else {
            return Forecast { excess: f64::INFINITY, error: f64::INFINITY, least: 0.0 };
        };
        let (excess, trials) = (self.precision.excess(estimate), self.trials as f64);
        if self.precision.of.stat == Stat::Share || self.kind == Kind::Flag {
            let rarer = estimate.value.min(1.0 - estimate.value) * trials;
            return Forecast { excess, error: rarer.max(1.0).sqrt().recip(), least: 0.0 };
        }
        let moments: HigherMoments = self.values.iter().copied().filter(|value| value.is_finite()).collect();
        let (skewness, kurtosis) = moments.skewness_and_kurtosis();
        // A margin that is a share of the mean is as uncertain as the mean. Values rarer than it may go unseen.
        let (of_mean, for_unseen) = match self.precision.within {
            Margin::Share(share) => (share * excess, 4.0 / share),
            Margin::Ms(_) => (0.0, 0.0),
        };
        let for_skew =
            if moments.deviation() == 0.0 { CONVINCING as f64 } else { FOR_SKEW * skewness * skewness };
        let error = ((kurtosis - 1.0).max(0.0) / trials).sqrt().hypot(of_mean);
        Forecast { excess, error, least: for_skew.max(for_unseen.min(CONVINCING as f64)) }
    }

    fn of_quantile(&mut self, level: Level) -> Forecast {
        self.values.sort_unstable_by(f64::total_cmp);
        let (count, trials) = (self.values.len() as u64, self.trials);
        let excess_at = |confidence| {
            let ranks = QuantileRanks::among(count, count.min(trials), level, confidence);
            let at = |rank: u64| Some(self.values[rank as usize - 1]).filter(|value| value.is_finite());
            let (low, high) = (ranks.low.and_then(at), ranks.high.and_then(at));
            at(ranks.value)
                .map_or(f64::INFINITY, |value| self.precision.excess(Estimate { value, low, high }))
        };
        let (excess, (below, above)) = (excess_at(Confidence::USUAL), level.shares());
        // Each end lies so many values away, and the gaps between them are about exponential.
        let gaps = 2.0 * (trials as f64 * below * above).sqrt();
        // Among whole numbers an interval does not narrow until it shrinks to a point, which it can also do by luck.
        let ranks = QuantileRanks::among(count, count.min(trials), level, Confidence::USUAL);
        let inside =
            ranks.low.zip(ranks.high).map(|(low, high)| &self.values[low as usize - 1..high as usize]);
        let is_coarse =
            inside.is_some_and(|values| values.len() > 4 && values.chunk_by(f64::eq).count() <= 2);
        let must_wait = is_coarse && excess_at(Confidence(0.999)) > 1.0;
        Forecast { excess, error: 1.2 / gaps.sqrt(), least: if must_wait { f64::INFINITY } else { 0.0 } }
    }
}

/// The trials for a cell whose `interval` is too wide after `count` of them.
pub fn topped_up(count: u64, precision: &Precision, interval: Option<Estimate>) -> u64 {
    let excess = interval.map_or(f64::INFINITY, |interval| precision.excess(interval));
    (count as f64 * (1.3 * excess * excess).min(8.0)).ceil() as u64
}

#[cfg(test)]
mod tests {
    use faultgap_kernel::{Key, Stream};
    use faultgap_metrics::{Metric, SETTLED};
    use faultgap_results::Expectation;
    use rand::RngExt;

    use super::*;
    use crate::{assert_covers, seeds};

    type Draw = fn(&mut Stream) -> f64;

    fn exponential(draws: &mut Stream) -> f64 {
        -(1.0 - draws.random::<f64>()).ln()
    }

    /// The interval that a cell ends with, and its trials.
    fn run(manifest: &Manifest, precision: &Precision, draw: Draw, seed: u64) -> (Estimate, u64) {
        let (mut pilot, draws) = (Pilot::new(manifest, precision), &mut Key::new(seed, 0).stream());
        let mut fill = |pilot: &mut Pilot, count: u64| {
            let mut row = Row { values: vec![1.0, 0.0], ..Row::default() };
            while pilot.trials < count {
                row.values[1] = draw(draws);
                pilot.add(&row);
            }
        };
        let mut count = loop {
            match pilot.next() {
                Next::Pilot(count) => fill(&mut pilot, count),
                Next::Enough(count) => break count,
            }
        };
        loop {
            fill(&mut pilot, count);
            let interval = precision.of.stat.level().map_or_else(
                || pilot.evidence.range(Some(Confidence::USUAL)).unwrap().estimate().unwrap(),
                |level| {
                    let (ranks, mut values) =
                        (QuantileRanks::new(count, level, Confidence::USUAL), pilot.values.clone());
                    let mut at =
                        |rank: u64| *values.select_nth_unstable_by(rank as usize - 1, f64::total_cmp).1;
                    Estimate {
                        value: at(ranks.value),
                        low: ranks.low.map(&mut at),
                        high: ranks.high.map(&mut at),
                    }
                },
            );
            if precision.excess(interval) <= 1.0 {
                return (interval, count);
            }
            count = topped_up(count, precision, Some(interval));
        }
    }

    #[test]
    fn intervals_hold_the_truth_and_cost_little_more_than_they_must() {
        let manifest = Manifest {
            trials: 1 << 24,
            metrics: vec![SETTLED, Metric::number("x", "x")],
            ..Manifest::default()
        };
        // Each with its true value, and the trials that would do if its spread were known.
        let cases: [(&str, Draw, &str, f64, f64, f64); 6] = [
            ("exponential", exponential, "mean", 0.05, 1.0, 1537.0),
            (
                "rare outages",
                |draws| if draws.random_bool(0.02) { 0.5 } else { 1.0 },
                "mean",
                0.05,
                0.99,
                4700.0,
            ),
            (
                "mostly zero",
                |draws| f64::from(draws.random_bool(0.1)) * exponential(draws),
                "mean",
                0.2,
                0.1,
                4800.0,
            ),
            ("a share near 0", exponential, "share", 0.3, (-4.0_f64).exp(), 2900.0),
            ("a quantile", exponential, "p90", 0.1, 10.0_f64.ln(), 650.0),
            ("a quantile of counts", |draws| (3.0 * exponential(draws)).ceil(), "p88", 0.05, 7.0, 5800.0),
        ];
        for (what, draw, stat, within, truth, ideal) in cases {
            let stat: Stat = stat.parse().unwrap();
            let of = Expectation {
                metric: "x".into(),
                stat,
                above: (stat == Stat::Share).then_some(4.0),
                ..Expectation::default()
            };
            let precision = Precision { of, within: Margin::Share(within) };
            let found: Vec<_> = seeds(20, 300).map(|seed| run(&manifest, &precision, draw, seed)).collect();
            let trials = found.iter().map(|(_, trials)| *trials as f64).sum::<f64>() / found.len() as f64;
            assert_covers(
                &format!("{what}, {trials} trials"),
                truth,
                found.iter().flat_map(|(found, _)| found.interval()),
            );
            assert!(trials < 4.0 * ideal, "{what} takes {trials} trials");
        }
    }
}
