//! Paired comparisons between the contenders of one campaign.

use std::{cmp::Ordering, collections::HashMap, ops::Range};

use faultgap_metrics::Kind;
use serde::Serialize;

use crate::{
    CellSummary, Error, Folder, Manifest, Row,
    quantity::{Quantity, ranked_pair},
    stats::{Estimate, PairedMoments},
    table::Rows,
};

/// One metric in a cell against the same in its baseline: the cell that differs only in having the first contender.
#[derive(Clone, Debug, Serialize)]
pub struct Contrast {
    pub metric: String,
    pub cell: usize,
    pub baseline: usize,
    /// The replicates in which both have the metric.
    pub pairs: u64,
    /// The pairs in which the cell is lower than its baseline. A censored time is higher than any other, and a
    /// censored count only once it has passed its pair.
    pub lower: u64,
    pub higher: u64,
    /// The mean of cell minus baseline. Absent if a trial is censored.
    pub difference: Option<Estimate>,
    /// The cell's mean over the baseline's. Absent if a trial is censored, or the baseline's mean is 0.
    pub ratio: Option<Estimate>,
}

/// The baseline of each cell. Shards have none, since a replicate's trials lie in different ones.
pub(super) fn baselines(manifest: &Manifest) -> Vec<Option<usize>> {
    let Some(axis) = manifest.contender_axis().filter(|_| manifest.shard.is_none()) else {
        return vec![None; manifest.cells.len()];
    };
    let mut firsts = HashMap::new();
    let baselines = manifest.cells.iter().enumerate().map(|(cell, values)| {
        let first = *firsts.entry((&values[..axis], &values[axis + 1..])).or_insert(cell);
        (first != cell).then_some(first)
    });
    baselines.collect()
}

/// Reads a baseline cell in step with the cell that is being summarized.
pub(super) struct Pairing<'a> {
    baseline: Rows,
    row: Row,
    /// The baseline's trials that are yet to be read. A cell may have more than its baseline.
    trials: Range<u64>,
    metrics: Vec<MetricPairs<'a>>,
}

struct MetricPairs<'a> {
    quantity: &'a Quantity,
    moments: PairedMoments,
    /// The cell was lower, the same, higher.
    order: [u64; 3],
    censored: bool,
}

impl<'a> Pairing<'a> {
    pub fn open(folder: &Folder, baseline: usize, quantities: &[&'a Quantity]) -> Result<Self, Error> {
        let pairs = |&quantity| MetricPairs {
            quantity,
            moments: PairedMoments::default(),
            order: [0; 3],
            censored: false,
        };
        Ok(Self {
            baseline: folder.rows_for(baseline, quantities.iter().copied())?,
            row: Row::default(),
            trials: folder.manifest().whole_cell(baseline),
            metrics: quantities.iter().map(pairs).collect(),
        })
    }

    pub fn add(&mut self, row: &Row, censored: bool) -> Result<(), Error> {
        let Some(trial) = self.trials.next() else { return Ok(()) };
        let baseline_censored = self.baseline.read(trial, &mut self.row)?;
        for pairs in &mut self.metrics {
            let (quantity, metric) = (pairs.quantity, &pairs.quantity.metric);
            let stored = [quantity.of_trial(&self.row, baseline_censored), quantity.of_trial(row, censored)];
            let is_time = metric.kind == Kind::Time;
            let [base, other] = if is_time {
                ranked_pair(metric, stored)
            } else {
                stored.map(|sample| sample.ranked(metric))
            };
            // A time that neither has leaves the means unknown, unless it is that of a trial with no episodes.
            pairs.censored |= is_time && base.is_nan() && !quantity.is_of_episodes();
            let Some(mut order) = other.partial_cmp(&base) else { continue };
            if !is_time && stored[1].value.partial_cmp(&stored[0].value) != Some(order) {
                order = Ordering::Equal;
            }
            pairs.order[(order as i8 - Ordering::Less as i8) as usize] += 1;
            if base.is_finite() && other.is_finite() {
                pairs.moments.add(base, other);
            } else {
                pairs.censored = true;
            }
        }
        Ok(())
    }

    pub fn contrasts(self, baseline: &CellSummary, cell: &CellSummary) -> impl Iterator<Item = Contrast> {
        let applies = move |pairs: &MetricPairs| {
            [baseline, cell].iter().all(|side| side.stats(&pairs.quantity.metric).is_some())
        };
        self.metrics.into_iter().filter(move |pairs| applies(pairs) && pairs.order != [0; 3]).map(|pairs| {
            Contrast {
                metric: pairs.quantity.metric.name.to_owned(),
                cell: cell.cell,
                baseline: baseline.cell,
                pairs: pairs.order.iter().sum(),
                lower: pairs.order[0],
                higher: pairs.order[2],
                difference: pairs.moments.difference().filter(|_| !pairs.censored),
                ratio: pairs.moments.ratio().filter(|_| !pairs.censored),
            }
        })
    }
}
