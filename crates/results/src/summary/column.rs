//! The statistics of one metric in one cell.

use std::collections::BTreeMap;

use faultgap_metrics::Kind;
use serde::Serialize;

use crate::{
    Error, Folder, Row, Stat,
    quantity::{Quantity, Sample},
    stats::{Bracket, Confidence, Estimate, Histogram, Level, Moments, QuantileRanks, share},
};

/// The most points on a distribution's curve.
const CURVE_POINTS: u64 = 200;

/// One metric in one cell. A statistic is absent if censoring leaves it unknown. Censored trials rank above all others.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    /// The trials that the metric applies to.
    pub count: u64,
    /// Those of them in which censoring hides its value, or that lack a time which others have.
    pub censored: u64,
    pub mean: Option<Estimate>,
    /// Where censoring hides the mean of a count: the mean of what was counted up to then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_at_least: Option<f64>,
    pub min: Option<f64>,
    pub p5: Option<f64>,
    pub p25: Option<f64>,
    pub median: Option<Estimate>,
    pub p75: Option<f64>,
    pub p95: Option<Estimate>,
    pub p99: Option<Estimate>,
    pub max: Option<f64>,
    /// The first trial that was not censored, and still has no value for itself or for one of its episodes.
    #[serde(skip)]
    pub first_without_value: Option<u64>,
    /// The other quantiles that the scenario names, such as `p99.9`.
    #[serde(flatten)]
    pub named: BTreeMap<&'static str, Option<Estimate>>,
    /// Each quantile that the scenario names, at each confidence that it gives it.
    #[serde(skip)]
    pub(crate) asked: Vec<(NamedQuantile, Option<Estimate>)>,
    /// The least known value, and the first trial that had it.
    #[serde(skip)]
    pub lowest: Option<(f64, u64)>,
    /// The greatest known value, and the first trial that had it.
    #[serde(skip)]
    pub highest: Option<(f64, u64)>,
    /// Values, each with the share of trials at or below it. Kept only for metrics that may be drawn.
    #[serde(skip)]
    pub curve: Vec<(f64, f64)>,
}

impl Stats {
    /// A quantile that the scenario names.
    pub(crate) fn quantile(&self, level: Level, confidence: Confidence) -> Option<Estimate> {
        self.asked.iter().find(|(asked, _)| *asked == (level, confidence))?.1
    }

    /// Nothing for `all` and `share`, or where censoring hides it.
    pub fn get(&self, stat: Stat) -> Option<Estimate> {
        match stat {
            Stat::All | Stat::Share => None,
            Stat::Quantile(level) => self.quantile(level, Confidence::USUAL),
            Stat::Min => self.min.map(Estimate::point),
            Stat::Max => self.max.map(Estimate::point),
            Stat::Mean => self.mean,
            Stat::Median => self.median,
            Stat::P95 => self.p95,
            Stat::P99 => self.p99,
        }
    }
}

/// A quantile, and the confidence of its interval.
pub(crate) type NamedQuantile = (Level, Confidence);

/// The ranks of the median, p95 and p99 by the numbers of values and of trials, which most columns share.
#[derive(Default)]
pub(super) struct RankCache(BTreeMap<(u64, u64), [QuantileRanks; 3]>);

/// Takes in a metric's values.
pub(super) struct Column<'a> {
    quantity: &'a Quantity,
    /// The trials or episodes so far.
    samples: u64,
    /// The trials that gave any.
    trials: u64,
    known: Moments,
    histogram: Histogram,
    hidden: u64,
    first_without_value: Option<u64>,
    /// The counts that censored trials had reached.
    reached: Moments,
    least_reached: f64,
    lowest: (f64, u64),
    highest: (f64, u64),
}

impl<'a> Column<'a> {
    pub fn new(quantity: &'a Quantity) -> Self {
        Self {
            quantity,
            samples: 0,
            trials: 0,
            known: Moments::default(),
            histogram: Histogram::default(),
            hidden: 0,
            first_without_value: None,
            reached: Moments::default(),
            least_reached: f64::INFINITY,
            lowest: (f64::INFINITY, 0),
            highest: (f64::NEG_INFINITY, 0),
        }
    }

    #[inline]
    pub fn add(&mut self, row: &Row, censored: bool) {
        let (quantity, before, known) = (self.quantity, self.samples, self.known.count());
        quantity.samples(row, censored, |sample| self.add_sample(sample, row.trial));
        self.trials += u64::from(self.samples > before);
        if self.known.count() - known < self.samples - before && !censored {
            self.first_without_value.get_or_insert(row.trial);
        }
    }

    #[inline]
    fn add_sample(&mut self, sample: Sample, trial: u64) {
        let (metric, value) = (&self.quantity.metric, sample.value);
        self.samples += 1;
        if sample.is_hidden(metric) {
            self.hidden += 1;
            if metric.kind != Kind::Time {
                // An empty value, such as the availability of a trial that was cut short, could be anything.
                self.least_reached = self.least_reached.min(if value.is_nan() { 0.0 } else { value });
                if !value.is_nan() {
                    self.reached.add(value);
                }
            }
        } else if !value.is_nan() {
            self.known.add(value);
            self.histogram.add(value);
            if value < self.lowest.0 {
                self.lowest = (value, trial);
            }
            if value > self.highest.0 {
                self.highest = (value, trial);
            }
        }
    }

    /// Nothing, if the metric does not apply to this cell.
    pub fn close(
        mut self,
        with_curve: bool,
        ranks: &mut RankCache,
        asked: &[NamedQuantile],
    ) -> Option<RoughStats<'a>> {
        let (kind, samples) = (self.quantity.metric.kind, self.samples);
        // A time that some trials have and others lack never came in those, even if they ran to their stop.
        if kind == Kind::Time && self.known.count() > 0 {
            self.hidden = samples - self.known.count();
        }
        let (known, count) = (self.known.count(), self.known.count() + self.hidden);
        let might_apply = kind == Kind::Time && self.hidden == samples && samples > 0;
        if known == 0 && self.reached.count() == 0 && !might_apply {
            return None;
        }
        // The episodes of one trial share its network, so an interval counts only on the trials being independent.
        let independent = count.min(self.trials);
        let total = self.known.mean() * known as f64;
        let least = if self.lowest.0 >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
        let is_within_one = self.lowest.0 >= 0.0 && self.highest.0 <= 1.0;
        let mean =
            self.known.estimate_from(independent).filter(|_| self.hidden == 0).map(|mean| match kind {
                Kind::Flag if is_within_one => {
                    let hits = (total * (independent as f64 / known as f64)).round() as u64;
                    Estimate { value: total.round() / known as f64, ..share(hits, independent) }
                }
                Kind::Share if is_within_one => mean.clamped(0.0, 1.0),
                _ => mean.clamped(least, f64::INFINITY),
            });
        let total_reached = total + self.reached.mean() * self.reached.count() as f64;
        let mut stats = Stats {
            count,
            censored: self.hidden,
            mean,
            first_without_value: self.first_without_value,
            mean_at_least: (self.reached.count() > 0).then(|| total_reached / count as f64),
            min: (known > 0 && self.lowest.0 <= self.least_reached).then_some(self.lowest.0),
            max: (self.hidden == 0).then_some(self.highest.0),
            lowest: (known > 0).then_some(self.lowest),
            highest: (known > 0).then_some(self.highest),
            ..Stats::default()
        };
        let find = self.histogram.sorted();
        let points = if with_curve { known.min(CURVE_POINTS) } else { 0 };
        for rank in (1..=points).map(|point| (point * known).div_ceil(points)) {
            let bracket = find(rank).filter(|_| rank < known);
            let value = bracket.map_or(self.highest.0, |bracket| bracket.floor().max(self.lowest.0));
            stats.curve.pop_if(|(last, _)| *last == value);
            stats.curve.push((value, rank as f64 / count as f64));
        }
        let among = |&(level, confidence): &NamedQuantile| {
            QuantileRanks::among(count, independent, level, confidence)
        };
        let quantiles = *ranks
            .0
            .entry((count, independent))
            .or_insert_with(|| [50.0, 95.0, 99.0].map(|p| among(&(Level::of_percent(p), Confidence::USUAL))));
        let asked: Vec<_> = asked.iter().map(|asked| (*asked, among(asked))).collect();
        let wanted = quantiles.iter().chain(asked.iter().map(|(_, ranks)| ranks));
        let wanted = wanted.flat_map(|ranks| [Some(ranks.value), ranks.low, ranks.high]).flatten();
        let wanted = wanted.chain([5, 25, 75].map(|percent| QuantileRanks::rank(count, percent)));
        let brackets = wanted.filter_map(|rank| Some((rank, find(rank)?))).collect();
        Some(RoughStats { quantity: self.quantity, stats, quantiles, asked, brackets })
    }
}

/// Statistics whose quantiles may be known only roughly yet.
pub(super) struct RoughStats<'a> {
    pub quantity: &'a Quantity,
    stats: Stats,
    quantiles: [QuantileRanks; 3],
    asked: Vec<(NamedQuantile, QuantileRanks)>,
    /// By rank. A rank that falls on a censored trial has none.
    brackets: Vec<(u64, Bracket)>,
}

impl RoughStats<'_> {
    pub fn finish(self) -> Stats {
        let at = |rank: u64| {
            self.brackets.iter().find(|(own, _)| *own == rank).map(|(_, bracket)| bracket.floor())
        };
        let estimate = |ranks: QuantileRanks| {
            Some(Estimate {
                value: at(ranks.value)?,
                low: ranks.low.and_then(at),
                high: ranks.high.and_then(at),
            })
        };
        let [median, p95, p99] = self.quantiles.map(estimate);
        let asked: Vec<_> = self.asked.iter().map(|&(asked, ranks)| (asked, estimate(ranks))).collect();
        let usual = asked.iter().filter(|((_, confidence), _)| *confidence == Confidence::USUAL);
        let named = usual.map(|&((level, _), found)| (Stat::Quantile(level).name(), found));
        let named =
            named.filter(|(name, _)| !["p5", "p25", "p50", "p75", "p95", "p99"].contains(name)).collect();
        let [p5, p25, p75] = [5, 25, 75].map(|percent| at(QuantileRanks::rank(self.stats.count, percent)));
        Stats { p5, p25, median, p75, p95, p99, named, asked, ..self.stats }
    }
}

/// Reads the cell again until every quantile is exact. Only a vast cell needs that, and nearly always just once.
pub(super) fn narrow(columns: &mut [RoughStats], folder: &Folder, cell: usize) -> Result<(), Error> {
    loop {
        let mut searches = Vec::new();
        for column in columns.iter_mut() {
            let rough =
                column.brackets.iter_mut().map(|(_, bracket)| bracket).filter(|bracket| !bracket.is_exact());
            let histograms: Vec<_> = rough.map(|bracket| (bracket, Histogram::default())).collect();
            if !histograms.is_empty() {
                searches.push((column.quantity, histograms));
            }
        }
        if searches.is_empty() {
            return Ok(());
        }
        let mut rows = folder.rows_for(cell, searches.iter().map(|(quantity, _)| *quantity))?;
        let mut row = Row::default();
        for trial in folder.manifest().trial_ids_in(cell) {
            let censored = rows.read(trial, &mut row)?;
            for (quantity, histograms) in &mut searches {
                quantity.samples(&row, censored, |sample| {
                    let value = sample.ranked(&quantity.metric);
                    let inside = histograms.iter_mut().filter(|(bracket, _)| bracket.contains(value));
                    inside.for_each(|(_, histogram)| histogram.add(value));
                });
            }
        }
        for (bracket, histogram) in searches.into_iter().flat_map(|(_, histograms)| histograms) {
            *bracket = histogram.sorted()(bracket.rank)
                .ok_or_else(|| Error::reading(folder.dir(), "it changed while it was being read"))?;
        }
    }
}
