//! One pass over a folder's rows, a cell at a time.

use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hasher},
};

use faultgap_metrics::{Metric, VIOLATED_AT};
use foldhash::quality::FixedState;
use serde::Serialize;

use super::{
    Stats,
    availability::Downtime,
    column::{self, Column, NamedQuantile, RankCache},
    leading::may_lead,
};
use crate::{
    Error, Estimate, Folder, Miss, Outcome, Row,
    manifest::as_map,
    quantity::Quantity,
    stats::share,
    table::{Rows, Table},
};

/// Past this many cells no chart could show each one, so their curves are not kept.
const MOST_CELLS_WITH_CURVES: usize = 2_000;

/// The statistics of one cell.
#[derive(Clone, Debug, Serialize)]
pub struct CellSummary {
    pub cell: usize,
    /// Each swept key with its value here.
    #[serde(serialize_with = "as_map")]
    pub values: Vec<(String, String)>,
    pub trials: u64,
    /// Why its trials never come to an end, if they do not.
    pub ongoing: Option<String>,
    pub censored: u64,
    pub censored_share: Option<Estimate>,
    pub first_censored: Option<u64>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// The outcomes of the censored trials alone.
    #[serde(skip)]
    pub censored_by: BTreeMap<Outcome, u64>,
    /// In the order of the faults' names.
    pub missed: Vec<Missed>,
    /// In the order of the invariants' names.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub violations: Vec<Violations>,
    /// The first cell that has the very same rows, if that is an earlier one.
    pub same_rows_as: Option<usize>,
    /// Only those that apply to the cell.
    pub metrics: BTreeMap<String, Stats>,
    /// The share of time with a correct output, in equal slices of the measured window.
    #[serde(skip)]
    pub availability_over_time: Vec<f64>,
}

/// The strikes that one fault missed for one cause, over all the trials of a cell.
#[derive(Clone, Debug, Serialize)]
pub struct Missed {
    #[serde(flatten)]
    pub miss: Miss,
    pub trials: u64,
    pub first_trial: u64,
}

/// The trials of a cell that broke one invariant.
#[derive(Clone, Debug, Serialize)]
pub struct Violations {
    pub invariant: String,
    pub trials: u64,
    pub first_trial: u64,
    /// When that trial broke it.
    pub at_ms: f64,
}

impl CellSummary {
    /// Nothing, if the metric does not apply to the cell.
    pub fn stats(&self, metric: &Metric) -> Option<&Stats> {
        self.metrics.get(metric.name)
    }

    /// Whether the two have identical rows in every replicate.
    pub fn has_rows_of(&self, other: &Self) -> bool {
        self.same_rows_as.unwrap_or(self.cell) == other.same_rows_as.unwrap_or(other.cell)
    }
}

pub(super) struct CellReader<'a> {
    folder: &'a Folder,
    quantities: &'a [Quantity],
    /// For each quantity, whether a chart may show its distribution.
    has_curve: Vec<bool>,
    /// For each quantity, the quantiles that the scenario names.
    asked: Vec<Vec<NamedQuantile>>,
    rows: Rows,
    ranks: RankCache,
    /// The first cell with each hash of all its rows.
    first_with_rows: BTreeMap<u64, usize>,
}

impl<'a> CellReader<'a> {
    pub fn open(folder: &'a Folder, quantities: &'a [Quantity]) -> Result<Self, Error> {
        let manifest = folder.manifest();
        let mut tables = vec![Table::Outages, Table::Misses];
        tables.extend(quantities.iter().any(Quantity::is_of_episodes).then_some(Table::Episodes));
        let has_curve = |Quantity { metric, .. }: &Quantity| {
            let is_drawn =
                may_lead(manifest, metric) || manifest.report.metrics().any(|name| name == metric.name);
            is_drawn && manifest.cells.len() <= MOST_CELLS_WITH_CURVES
        };
        Ok(Self {
            folder,
            quantities,
            has_curve: quantities.iter().map(has_curve).collect(),
            asked: quantities.iter().map(|quantity| manifest.quantiles_of(quantity.metric.name)).collect(),
            rows: folder.rows_from(0, &tables, (0..manifest.metrics.len()).collect())?,
            ranks: RankCache::default(),
            first_with_rows: BTreeMap::new(),
        })
    }

    /// Summarizes the next cell. `visit` sees each row, and whether it is censored.
    pub fn read(
        &mut self,
        cell: usize,
        mut visit: impl FnMut(&Row, bool) -> Result<(), Error>,
    ) -> Result<CellSummary, Error> {
        let manifest = self.folder.manifest();
        let mut columns: Vec<Column> = self.quantities.iter().map(Column::new).collect();
        let mut downtime = Downtime::new(manifest).filter(|_| manifest.cells.len() <= MOST_CELLS_WITH_CURVES);
        let (mut trials, mut censored_trials, mut first_censored) = (0, 0, None);
        let mut outcomes = [0; Outcome::ALL.len()];
        let (mut censored_by, mut missed) = (BTreeMap::new(), BTreeMap::new());
        let (mut violations, violated_at) = (BTreeMap::new(), manifest.standard_index(&VIOLATED_AT));
        let (mut row, mut hash) = (Row::default(), FixedState::default().build_hasher());
        // A shard has other replicates in each cell.
        let compares_rows = manifest.cells.len() > 1 && manifest.shard.is_none();
        for trial in manifest.trial_ids_in(cell) {
            let censored = self.rows.read(trial, &mut row)?;
            trials += 1;
            outcomes[row.outcome as usize] += 1;
            if censored {
                censored_trials += 1;
                *censored_by.entry(row.outcome).or_default() += 1;
                first_censored.get_or_insert(trial);
            }
            for miss in &row.misses {
                let none_yet =
                    || Missed { miss: Miss { strikes: 0, ..miss.clone() }, trials: 0, first_trial: trial };
                let so_far = missed.entry((miss.fault.clone(), miss.cause)).or_insert_with(none_yet);
                so_far.miss.strikes = so_far.miss.strikes.saturating_add(miss.strikes);
                so_far.trials += 1;
            }
            if let Some(invariant) = &row.invariant {
                let at_ms = violated_at.map_or(f64::NAN, |place| row.values[place]);
                let first = Violations { invariant: invariant.clone(), trials: 0, first_trial: trial, at_ms };
                violations.entry(invariant.clone()).or_insert(first).trials += 1;
            }
            if compares_rows {
                hash.write_u64(row.outcome as u64);
                row.values.iter().for_each(|value| hash.write_u64(value.to_bits()));
            }
            columns.iter_mut().for_each(|column| column.add(&row, censored));
            downtime.iter_mut().for_each(|downtime| downtime.add(&row));
            visit(&row, censored)?;
        }
        let columns = columns.into_iter().zip(&self.has_curve).zip(&self.asked);
        let mut columns: Vec<_> = columns
            .filter_map(|((column, curve), asked)| column.close(*curve, &mut self.ranks, asked))
            .collect();
        column::narrow(&mut columns, self.folder, cell)?;
        let first_alike = *self.first_with_rows.entry(hash.finish()).or_insert(cell);
        Ok(CellSummary {
            cell,
            values: manifest.values_of(cell),
            trials,
            ongoing: manifest.ongoing(cell).map(str::to_owned),
            censored: censored_trials,
            censored_share: (trials > 0).then(|| share(censored_trials, trials)),
            first_censored,
            censored_by,
            outcomes: Outcome::ALL.into_iter().zip(outcomes).filter(|(_, count)| *count > 0).collect(),
            missed: missed.into_values().collect(),
            violations: violations.into_values().collect(),
            same_rows_as: (compares_rows && first_alike != cell).then_some(first_alike),
            metrics: columns
                .into_iter()
                .map(|column| (column.quantity.metric.name.to_owned(), column.finish()))
                .collect(),
            availability_over_time: downtime.map(Downtime::availability).unwrap_or_default(),
        })
    }

    pub fn expect_end(mut self) -> Result<(), Error> {
        self.rows.expect_end()
    }
}
