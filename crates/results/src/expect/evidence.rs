//! Judges an expectation from the values of one cell.
//!
//! A value that censoring hides could be anything from its lower bound up. A claim holds only if it would hold
//! whatever such values are, and is broken only if it would be broken whatever they are.

use faultgap_metrics::{Conclusion, Kind};

use super::{Expectation, Gap, Stat, Verdict};
use crate::{
    CellSummary, Manifest, Row,
    quantity::{Quantity, Sample},
    stats::{Moments, QuantileRanks},
};

/// What the trials or episodes of one cell have shown so far.
pub(crate) struct Evidence<'a> {
    index: usize,
    expectation: &'a Expectation,
    quantity: &'a Quantity,
    least: f64,
    most: f64,
    /// The known values, and the lower bounds of hidden ones.
    floors: Moments,
    known: u64,
    hidden: Occurrences,
    lacking: Occurrences,
    censored: Occurrences,
    cut_short: u64,
    /// How many values are surely above the bounds, and surely below them.
    above: u64,
    below: u64,
    /// How many surely are not.
    not_above: u64,
    not_below: u64,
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

impl<'a> Evidence<'a> {
    pub fn new(index: usize, expectation: &'a Expectation, quantity: &'a Quantity) -> Self {
        Self {
            index,
            expectation,
            quantity,
            least: expectation.least(),
            most: expectation.most(),
            floors: Moments::default(),
            known: 0,
            hidden: Occurrences::default(),
            lacking: Occurrences::default(),
            censored: Occurrences::default(),
            cut_short: 0,
            above: 0,
            below: 0,
            not_above: 0,
            not_below: 0,
            lowest: None,
            highest: None,
        }
    }

    #[inline]
    pub fn add(&mut self, row: &Row, censored: bool) {
        let quantity = self.quantity;
        quantity.samples(row, censored, |sample| self.add_sample(sample, row.trial));
    }

    fn add_sample(&mut self, sample: Sample, trial: u64) {
        let metric = &self.quantity.metric;
        if sample.censored {
            self.censored.add(trial);
        }
        if !sample.is_hidden(metric) {
            return if sample.value.is_nan() {
                self.lacking.add(trial)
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
        self.above += u64::from(floor > self.most);
        self.not_below += u64::from(floor >= self.least);
        if self.highest.is_none_or(|(highest, ..)| floor > highest) {
            self.highest = Some((floor, trial, is_hidden));
        }
    }

    /// The least that the mean of `count` values can be.
    fn least_mean(&self, count: u64) -> f64 {
        match self.floors.count() {
            all if all == count => self.floors.mean(),
            _ if self.quantity.metric.kind == Kind::Number => f64::NEG_INFINITY,
            some => self.floors.mean() * some as f64 / count as f64,
        }
    }

    /// Whether the bounds are surely kept, and whether they are surely broken, by `count` values.
    fn weigh(&self, count: u64) -> (bool, bool) {
        let rank = match self.expectation.stat {
            Stat::All => return (self.not_above.min(self.not_below) == count, self.above + self.below > 0),
            Stat::Mean => {
                let least = self.least_mean(count);
                let most = if self.known == count { least } else { f64::INFINITY };
                return (least >= self.least && most <= self.most, least > self.most || most < self.least);
            }
            Stat::Min => 1,
            Stat::Max => count,
            Stat::Median => QuantileRanks::rank(count, 50),
            Stat::P95 => QuantileRanks::rank(count, 95),
            Stat::P99 => QuantileRanks::rank(count, 99),
        };
        let is_kept = self.not_above >= rank && count - self.not_below < rank;
        (is_kept, count - self.above < rank || self.below >= rank)
    }

    /// Why bounds that are not broken are not shown either, and a trial to look at. Nothing if they hold.
    fn gap(&self, is_kept: bool, cell: &CellSummary) -> Option<(Gap, Option<u64>)> {
        let censored = |of: Occurrences| Some((Gap::Censored { count: of.count }, of.first_trial));
        let missed = || cell.missed.iter().filter(|missed| !missed.miss.optional);
        if let Some(first) = missed().next() {
            let mut faults: Vec<String> = missed().map(|missed| missed.miss.fault.clone()).collect();
            faults.dedup();
            Some((Gap::MissedStrikes { faults }, Some(first.first_trial)))
        } else if is_kept {
            // Nothing says that a plain number would not have gone on changing.
            censored(self.censored)
                .filter(|_| self.censored.count > 0 && self.quantity.metric.kind == Kind::Number)
        } else if self.hidden.count > 0 {
            censored(self.hidden)
        } else if self.known > 0 && self.lacking.count > 0 {
            Some((Gap::WithoutValue { count: self.lacking.count }, self.lacking.first_trial))
        } else if self.cut_short > 0 {
            censored(self.censored)
        } else {
            Some((Gap::NoValues, None))
        }
    }

    pub fn verdict(mut self, manifest: &Manifest, cell: &CellSummary) -> Verdict {
        let (expectation, stat) = (self.expectation, self.expectation.stat);
        // A time that some trials have and others lack never came in those. Any other statistic leaves them out.
        let must_have = stat == Stat::All || self.quantity.metric.kind == Kind::Time;
        let lacking = if must_have { self.lacking.count } else { 0 };
        if stat != Stat::All && self.least == f64::NEG_INFINITY {
            self.not_below += lacking;
        }
        let count = self.known + self.hidden.count + lacking;
        let (is_kept, is_broken) = if self.floors.count() == 0 { (false, false) } else { self.weigh(count) };
        // The episodes that closed say little if they are the fewer.
        let is_kept = is_kept && self.cut_short <= count;
        let gap = if is_broken { None } else { self.gap(is_kept, cell) };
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
            _ if !is_kept && !is_broken => None,
            Stat::All => extreme.map(|(value, _, is_floor)| (value, is_floor)),
            Stat::Max => self.highest.map(|(value, ..)| (value, !is_exact)),
            Stat::Mean => Some((self.least_mean(count), !is_exact)),
            // The cell's own quantiles rank every unsettled trial or episode last.
            _ if self.cut_short > 0 || (!is_exact && is_broken) => None,
            _ => cell.stats(&self.quantity.metric).and_then(|stats| Some((stats.get(stat)?.value, false))),
        };
        let (cause, gap_trial) = gap.unzip();
        Verdict {
            expectation: self.index,
            claim: expectation.claim(manifest),
            metric: expectation.metric.clone(),
            over: expectation.over,
            stat,
            cell: cell.cell,
            passed: status.holds(),
            status,
            cause,
            observed: observed.map(|(value, _)| value),
            observed_at_least: observed.is_some_and(|(_, is_floor)| is_floor),
            judged: count,
            violations: self.above + self.below,
            without_value: self.lacking.count - lacking,
            cut_short: self.cut_short,
            trial: if is_broken { extreme.map(|(_, trial, _)| trial) } else { gap_trial.flatten() },
        }
    }
}
