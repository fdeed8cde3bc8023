//! Judges an expectation from the values of one cell.
//!
//! A value that censoring hides could be anything from its lower bound up. A claim holds only if it would hold
//! whatever such values are, and is broken only if it would be broken whatever they are.

use std::sync::Arc;

use faultgap_metrics::{Conclusion, Kind, SETTLED};

use super::{EvidenceGap, Expectation, ExpectationVerdict, Precision, Stat};
use crate::{
    CellSummary, Confidence, Estimate, HigherMoments, Manifest, Row,
    quantity::{Quantity, Sample},
    stats::{Moments, QuantileRanks},
};

/// What the trials or episodes of one cell have shown so far.
#[derive(Clone)]
pub struct Evidence {
    index: usize,
    pub(super) expectation: Arc<Expectation>,
    pub(super) quantity: Quantity,
    /// The bounds on one value. Those of a share are the values that it counts from.
    least: f64,
    most: f64,
    /// Where those are formulas: the columns that they read, and their means so far, which bound a mean.
    formulas: Option<(Vec<&'static str>, [Moments; 2])>,
    /// The trials that gave any value.
    pub(super) trials: u64,
    /// Of the same values as `floors`, where a mean needs an interval.
    pub(super) moments: Option<HigherMoments>,
    /// The known values, and the lower bounds of hidden ones.
    floors: Moments,
    pub(super) known: u64,
    hidden: Occurrences,
    lacking: Occurrences,
    censored: Occurrences,
    cut_short: u64,
    /// A formula has no value on some trial's network.
    has_no_bound: bool,
    /// How many values are surely above the bounds, and surely below them.
    pub(super) above: u64,
    pub(super) below: u64,
    /// How many surely are not.
    pub(super) not_above: u64,
    pub(super) not_below: u64,
    /// The least known value, and the first trial that had it.
    lowest: Option<(f64, u64)>,
    /// The greatest of `floors`, the first trial that had it, and whether it is only a lower bound.
    highest: Option<(f64, u64, bool)>,
}

#[derive(Clone, Copy, Default)]
struct Occurrences {
    count: u64,
    first_trial: Option<u64>,
}

impl Occurrences {
    fn add(&mut self, trial: u64) {
        self.count += 1;
        self.first_trial.get_or_insert(trial);
    }
}

impl Evidence {
    /// Blank evidence on one of the statistics that `manifest` has.
    pub fn on(expectation: &Expectation, manifest: &Manifest) -> Self {
        Self::new(
            manifest,
            0,
            expectation,
            manifest.quantity(&expectation.quantity()).expect("the expectation was checked"),
        )
    }

    pub(crate) fn new(
        manifest: &Manifest,
        index: usize,
        expectation: &Expectation,
        quantity: Quantity,
    ) -> Self {
        let each = expectation.of_each_trial();
        Self {
            index,
            expectation: expectation.clone().into(),
            quantity,
            least: each.least(),
            most: each.most(),
            formulas: (!expectation.formulas.is_empty())
                .then(|| (manifest.metrics.iter().map(|metric| metric.name).collect(), Default::default())),
            trials: 0,
            moments: (expectation.stat == Stat::Mean).then(HigherMoments::default),
            floors: Moments::default(),
            known: 0,
            hidden: Occurrences::default(),
            lacking: Occurrences::default(),
            censored: Occurrences::default(),
            cut_short: 0,
            has_no_bound: false,
            above: 0,
            below: 0,
            not_above: 0,
            not_below: 0,
            lowest: None,
            highest: None,
        }
    }

    /// Takes in a trial that is not in a folder, and shows `visit` its values. A hidden one is infinite.
    pub fn take(&mut self, row: &Row, manifest: &Manifest, mut visit: impl FnMut(f64)) {
        let censored = row.is_censored(manifest.standard_index(&SETTLED).expect("the manifest is sound"));
        self.add(row, censored);
        self.quantity.samples(row, censored, |sample| visit(sample.ranked(&self.quantity.metric)));
    }

    #[inline]
    pub(crate) fn add(&mut self, row: &Row, censored: bool) {
        let (quantity, before) = (self.quantity, self.count());
        if self.formulas.is_some() {
            self.take_bounds(row);
        }
        quantity.samples(row, censored, |sample| self.add_sample(sample, row.trial));
        for (mean, bound) in
            self.formulas.iter_mut().flat_map(|(_, means)| means).zip([self.least, self.most])
        {
            (before..self.known + self.hidden.count)
                .filter(|_| bound.is_finite())
                .for_each(|_| mean.add(bound));
        }
        self.trials += u64::from(self.count() > before);
    }

    /// No value is within a formula that has none, or outside it.
    fn take_bounds(&mut self, row: &Row) {
        let size = |name: &str| {
            Some(row.values[self.formulas.as_ref()?.0.iter().position(|column| *column == name)?])
        };
        let own = self.expectation.on(size);
        self.has_no_bound |= own.is_none();
        (self.least, self.most) = own.map_or((f64::NAN, f64::NAN), |own| (own.least(), own.most()));
    }

    fn add_sample(&mut self, sample: Sample, trial: u64) {
        let metric = &{ self.quantity.metric };
        if sample.censored {
            self.censored.add(trial);
        }
        if !sample.is_hidden(metric) {
            return if sample.value.is_nan() {
                self.add_lacking(trial)
            } else {
                self.add_known(sample.value, trial)
            };
        }
        let floor = if metric.grows() { sample.value } else { f64::NAN };
        // An ongoing trial speaks only of the time up to its horizon, which nearly always cuts an episode short.
        match sample.cut_after {
            Some(_) if floor > self.most => self.add_known(floor, trial),
            Some(waited) if metric.kind != Kind::Time || waited <= self.most => self.cut_short += 1,
            _ => self.add_hidden(floor, trial),
        }
    }

    /// A time that some trials have and others lack never came in those, and a share is of all trials. Any other
    /// statistic leaves them out.
    fn must_have(&self) -> bool {
        matches!(self.expectation.stat, Stat::All | Stat::Share) || self.quantity.metric.kind == Kind::Time
    }

    /// The trials or episodes that are judged.
    pub(super) fn count(&self) -> u64 {
        self.known + self.hidden.count + if self.must_have() { self.lacking.count } else { 0 }
    }

    fn add_lacking(&mut self, trial: u64) {
        self.lacking.add(trial);
        let is_ranked_last = self.must_have() && self.expectation.stat != Stat::All;
        self.not_below += u64::from(is_ranked_last && self.least == f64::NEG_INFINITY);
        self.not_above += u64::from(self.expectation.stat == Stat::Share && self.most == f64::INFINITY);
    }

    fn add_known(&mut self, value: f64, trial: u64) {
        self.known += 1;
        self.below += u64::from(value < self.least);
        self.not_above += u64::from(value <= self.most);
        if self.lowest.is_none_or(|(lowest, _)| value < lowest) {
            self.lowest = Some((value, trial));
        }
        self.add_floor(value, trial, false);
    }

    fn add_hidden(&mut self, floor: f64, trial: u64) {
        self.hidden.add(trial);
        self.not_above += u64::from(self.most == f64::INFINITY);
        match floor.is_nan() {
            true => self.not_below += u64::from(self.least == f64::NEG_INFINITY),
            false => self.add_floor(floor, trial, true),
        }
    }

    fn add_floor(&mut self, floor: f64, trial: u64, is_hidden: bool) {
        self.floors.add(floor);
        self.moments.iter_mut().for_each(|moments| moments.add(floor));
        self.above += u64::from(floor > self.most);
        self.not_below += u64::from(floor >= self.least);
        if self.highest.is_none_or(|(highest, ..)| floor > highest) {
            self.highest = Some((floor, trial, is_hidden));
        }
    }

    /// The least that the mean of `count` values can be.
    pub(super) fn least_mean(&self, count: u64) -> f64 {
        match self.floors.count() {
            all if all == count => self.floors.mean(),
            _ if self.quantity.metric.kind == Kind::Number => f64::NEG_INFINITY,
            some => self.floors.mean() * some as f64 / count as f64,
        }
    }

    /// Whether the bounds are surely kept, and whether they are surely broken, by `count` values.
    fn test_bounds(&self, count: u64, confidence: Option<Confidence>) -> (bool, bool) {
        let (stat, least, most) = (self.expectation.stat, self.expectation.least(), self.expectation.most());
        let mean = |side: usize, usual| {
            self.formulas
                .as_ref()
                .map(|(_, means)| &means[side])
                .filter(|mean| mean.count() > 0)
                .map_or(usual, Moments::mean)
        };
        let (least, most) = (mean(0, least), mean(1, most));
        if self.has_no_bound && stat != Stat::All {
            return (false, false);
        } else if let Some(range) = self.range(confidence) {
            return (range.is_within(least, most), range.is_beyond(least, most));
        }
        let [low, high] = match (stat.level(), confidence) {
            _ if stat == Stat::All => {
                return (self.not_above.min(self.not_below) == count, self.above + self.below > 0);
            }
            (Some(level), Some(confidence)) => {
                let ranks = QuantileRanks::among(count, count.min(self.trials), level, confidence);
                [ranks.low.unwrap_or(0), ranks.high.unwrap_or(count + 1)]
            }
            (Some(level), None) => [level.rank(count); 2],
            (None, _) => [if stat == Stat::Min { 1 } else { count }; 2],
        };
        let is_kept = (most == f64::INFINITY || self.not_above >= high)
            && (least == f64::NEG_INFINITY || count - self.not_below < low);
        (is_kept, count - self.above < low || self.below >= high)
    }

    /// The statistic, if it is known, with its interval.
    fn interval(&self, cell: &CellSummary, confidence: Confidence) -> Option<Estimate> {
        match self.expectation.stat.level() {
            Some(level) => cell.stats(&self.quantity.metric)?.quantile(level, confidence),
            None => self.range(Some(confidence))?.estimate(),
        }
    }

    /// Whether more trials are no cure for falling short of `precision`, because of what censoring hides.
    pub fn is_blocked_by_censoring(&self, precision: &Precision) -> bool {
        let unknown = (self.count() - self.known) as f64 / self.count() as f64;
        match (self.expectation.stat.level(), self.range(None)) {
            _ if self.floors.count() == 0 => true,
            (Some(level), _) => unknown >= level.shares().1,
            (None, range) => range.is_none_or(|range| {
                range.most > range.least
                    && range.estimate().is_none_or(|known| precision.excess(known) >= 1.0)
            }),
        }
    }

    /// Why bounds that are not broken are not shown either, and a trial to look at. Nothing if they hold.
    fn gap(
        &self,
        is_kept: bool,
        is_too_wide: bool,
        cell: &CellSummary,
    ) -> Option<(EvidenceGap, Option<u64>)> {
        let censored = |of: Occurrences| Some((EvidenceGap::Censored { count: of.count }, of.first_trial));
        let missed = || cell.missed.iter().filter(|missed| !missed.miss.optional);
        if let Some(first) = missed().next() {
            let mut faults: Vec<String> = missed().map(|missed| missed.miss.fault.clone()).collect();
            faults.dedup();
            Some((EvidenceGap::MissedStrikes { faults }, Some(first.first_trial)))
        } else if is_kept {
            // Nothing says that a plain number would not have gone on changing.
            censored(self.censored)
                .filter(|_| self.censored.count > 0 && self.quantity.metric.kind == Kind::Number)
        } else if is_too_wide {
            Some((EvidenceGap::TooFewTrials, None))
        } else if self.hidden.count > 0 {
            censored(self.hidden)
        } else if self.known > 0 && self.lacking.count > 0 {
            Some((EvidenceGap::WithoutValue { count: self.lacking.count }, self.lacking.first_trial))
        } else if self.cut_short > 0 {
            censored(self.censored)
        } else {
            Some((EvidenceGap::NoValues, None))
        }
    }

    pub(crate) fn verdict(self, manifest: &Manifest, cell: &CellSummary) -> ExpectationVerdict {
        let (expectation, stat, count) = (&*self.expectation, self.expectation.stat, self.count());
        let precision = manifest.precision.as_ref().filter(|_| self.index == manifest.expectations.len());
        let confidence = expectation.confidence.map(Confidence).or(precision.map(|_| Confidence::USUAL));
        let has_values = self.floors.count() > 0;
        let interval =
            confidence.filter(|_| has_values).and_then(|confidence| self.interval(cell, confidence));
        let test_bounds =
            |confidence| if has_values { self.test_bounds(count, confidence) } else { (false, false) };
        let ((is_kept, is_broken), is_too_wide) = match precision {
            Some(precision) => {
                let is_narrow = interval.is_some_and(|interval| precision.excess(interval) <= 1.0);
                ((is_narrow, false), !self.is_blocked_by_censoring(precision))
            }
            None => (test_bounds(confidence), confidence.is_some() && test_bounds(None) != (false, false)),
        };
        // The episodes that closed say little if they are the fewer.
        let (is_kept, is_too_wide) =
            (is_kept && self.cut_short <= count, is_too_wide && self.cut_short <= count);
        let gap = if is_broken { None } else { self.gap(is_kept, is_too_wide, cell) };
        let status = match (is_broken, &gap) {
            (true, _) => Conclusion::Broken,
            (false, Some(_)) => Conclusion::NotShown,
            (false, None) => Conclusion::Holds,
        };

        let looks_low = if stat == Stat::All { self.below > 0 } else { self.below > self.above };
        let lowest = self.lowest.map(|(value, trial)| (value, trial, false));
        let extreme =
            if looks_low || self.most.is_infinite() { lowest.or(self.highest) } else { self.highest };
        let is_exact = self.known == count;
        let observed = match stat {
            _ if !is_kept && !is_broken && !is_too_wide => None,
            Stat::Share => self.range(None).map(|range| (range.least, range.most > range.least)),
            Stat::All => extreme.map(|(value, _, is_floor)| (value, is_floor)),
            Stat::Max => self.highest.map(|(value, ..)| (value, !is_exact)),
            Stat::Mean => Some((self.least_mean(count), !is_exact)),
            // The cell's own quantiles rank every unsettled trial or episode last.
            _ if self.cut_short > 0 || (!is_exact && is_broken) => None,
            _ => cell.stats(&self.quantity.metric).and_then(|stats| Some((stats.get(stat)?.value, false))),
        };
        let (cause, gap_trial) = gap.unzip();
        ExpectationVerdict {
            expectation: self.index,
            claim: precision
                .map_or_else(|| expectation.claim(manifest), |precision| precision.claim(manifest)),
            metric: expectation.metric.clone(),
            over: expectation.over,
            stat,
            cell: cell.cell,
            passed: status.holds(),
            status,
            cause,
            observed: observed.map(|(value, _)| value),
            observed_at_least: observed.is_some_and(|(_, is_floor)| is_floor),
            interval,
            judged: count,
            violations: self.above + self.below,
            without_value: if self.must_have() { 0 } else { self.lacking.count },
            cut_short: self.cut_short,
            trial: if is_broken { extreme.map(|(_, trial, _)| trial) } else { gap_trial.flatten() },
        }
    }
}
