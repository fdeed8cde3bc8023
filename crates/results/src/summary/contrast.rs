//! Paired comparisons between the contenders of one campaign.

use std::{cmp::Ordering, collections::HashMap};

use serde::Serialize;

use crate::{
    CellSummary, Error, Folder, Manifest, MetricKind, Row,
    metric::HEADLINE_METRICS,
    stats::{Estimate, PairedMoments},
    table::Trials,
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
pub(super) struct Pairing {
    baseline: Trials,
    next_trial: u64,
    metrics: Vec<Pairs>,
}

struct Pairs {
    name: &'static str,
    metric: usize,
    kind: MetricKind,
    moments: PairedMoments,
    /// The cell was lower, the same, higher.
    order: [u64; 3],
    censored: bool,
}

impl Pairing {
    pub fn open(folder: &Folder, baseline: usize) -> Result<Self, Error> {
        let pairs = |name: &'static str| {
            let metric = folder.manifest().metric_index(name)?;
            let (kind, moments) = (MetricKind::of(name), PairedMoments::default());
            Some(Pairs { name, metric, kind, moments, order: [0; 3], censored: false })
        };
        Ok(Self {
            baseline: folder.trials_of(baseline)?,
            next_trial: baseline as u64 * folder.manifest().trials,
            metrics: HEADLINE_METRICS.into_iter().filter_map(pairs).collect(),
        })
    }

    pub fn add(&mut self, row: &Row, censored: bool) -> Result<(), Error> {
        let baseline_censored = self.baseline.advance(self.next_trial)?;
        self.next_trial += 1;
        for pairs in &mut self.metrics {
            let stored = [self.baseline.value(pairs.metric)?, row.values[pairs.metric]];
            let [base, other] =
                pairs.kind.ranked_pair([(stored[0], baseline_censored), (stored[1], censored)]);
            pairs.censored |= pairs.kind == MetricKind::Time && base.is_nan();
            let Some(mut order) = other.partial_cmp(&base) else { continue };
            if pairs.kind == MetricKind::Count && stored[1].partial_cmp(&stored[0]) != Some(order) {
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
        let applies =
            move |pairs: &Pairs| [baseline, cell].iter().all(|side| side.metrics.contains_key(pairs.name));
        self.metrics.into_iter().filter(move |pairs| applies(pairs) && pairs.order != [0; 3]).map(|pairs| {
            Contrast {
                metric: pairs.name.to_owned(),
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
