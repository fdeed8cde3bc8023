//! From a folder's rows to the statistics of its cells.

mod availability;
mod column;
mod contrast;

use std::collections::BTreeMap;

use availability::Downtime;
pub use column::Stats;
use column::{Column, Ranks};
pub use contrast::Contrast;
use contrast::Pairing;
use serde::{Serialize, Serializer};

use crate::{
    Error, Estimate, Expectation, Folder, Manifest, MetricKind, Outcome, Row, Shard, Verdict,
    expect::Breaches, manifest::FORMAT, metric::HEADLINE_METRICS, stats::share, table::Rows,
};

/// Past this many cells no chart could show each one, so their curves are not kept.
const MOST_CELLS_WITH_CURVES: usize = 2_000;

/// All that a report says, and the contents of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub name: String,
    pub description: String,
    pub seed: u64,
    /// In each cell of the whole campaign.
    pub trials: u64,
    pub reproducible: bool,
    pub shard: Option<Shard>,
    pub axes: Vec<String>,
    /// The numeric columns, in order.
    pub metrics: Vec<String>,
    passed: bool,
    /// Empty for a shard: only the merged result can be judged.
    pub expectations: Vec<Verdict>,
    pub cells: Vec<CellSummary>,
    pub contrasts: Vec<Contrast>,
    /// For a live run, the same cells as simulated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub simulation: Vec<CellSummary>,
    /// The columns that protocols added.
    #[serde(skip)]
    pub protocol_metrics: Vec<String>,
    /// See [`Manifest::contender_axis`].
    #[serde(skip)]
    pub contender_axis: Option<usize>,
}

/// The statistics of one cell.
#[derive(Clone, Debug, Serialize)]
pub struct CellSummary {
    pub cell: usize,
    /// Each swept key with its value here.
    #[serde(serialize_with = "as_map")]
    pub values: Vec<(String, String)>,
    pub trials: u64,
    pub censored: u64,
    pub censored_share: Option<Estimate>,
    pub first_censored: Option<u64>,
    pub outcomes: BTreeMap<Outcome, u64>,
    /// The outcomes of the censored trials alone.
    #[serde(skip)]
    pub censored_by: BTreeMap<Outcome, u64>,
    /// Only those that apply to the cell.
    pub metrics: BTreeMap<String, Stats>,
    /// The share of time with a correct output, in equal slices of the measured window.
    #[serde(skip)]
    pub availability_over_time: Vec<f64>,
}

pub(crate) fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}

impl Summary {
    /// Whether every expectation holds.
    pub fn passed(&self) -> bool {
        self.passed
    }
}

/// Reads every row, and judges the expectations.
pub fn summarize(folder: &Folder) -> Result<Summary, Error> {
    let manifest = folder.manifest();
    let mut expected = vec![Vec::new(); manifest.cells.len()];
    for (index, expectation) in manifest.expectations.iter().enumerate().filter(|_| manifest.shard.is_none())
    {
        let metric = manifest.metric_index(&expectation.metric).expect("the manifest is sound");
        for cell in &expectation.cells {
            expected[*cell].push(Watch { index, expectation, metric, breaches: Breaches::default() });
        }
    }
    let mut reading = Reading { folder, rows: folder.rows()?.without_episodes(), ranks: Ranks::default() };
    let (mut cells, mut verdicts, mut contrasts) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, (mut watches, baseline)) in expected.into_iter().zip(contrast::baselines(manifest)).enumerate()
    {
        let mut pairing = baseline.map(|baseline| Pairing::open(folder, baseline)).transpose()?;
        let summary = reading.cell(cell, &mut watches, pairing.as_mut())?;
        verdicts.extend(
            watches.iter().map(|watch| watch.expectation.judge(watch.index, &summary, watch.breaches)),
        );
        if let Some((pairing, baseline)) = pairing.zip(baseline) {
            contrasts.extend(pairing.contrasts(&cells[baseline], &summary));
        }
        cells.push(summary);
    }
    reading.rows.expect_end()?;
    verdicts.sort_by_key(|verdict| verdict.expectation);
    Ok(Summary {
        format: FORMAT,
        name: manifest.name.clone(),
        description: manifest.description.clone(),
        seed: manifest.seed,
        trials: manifest.trials,
        reproducible: manifest.reproducible,
        shard: manifest.shard,
        axes: manifest.axes.clone(),
        metrics: manifest.metrics.clone(),
        passed: verdicts.iter().all(|verdict| verdict.passed),
        expectations: verdicts,
        cells,
        contrasts,
        simulation: folder
            .simulation()?
            .as_ref()
            .map(summarize)
            .transpose()?
            .map_or(Vec::new(), |of| of.cells),
        protocol_metrics: manifest.protocol_metrics().to_vec(),
        contender_axis: manifest.contender_axis(),
    })
}

/// An expectation in one cell, with the trials that were out of its bounds so far.
#[derive(Clone)]
struct Watch<'a> {
    index: usize,
    expectation: &'a Expectation,
    metric: usize,
    breaches: Breaches,
}

/// One pass over a folder, a cell at a time.
struct Reading<'a> {
    folder: &'a Folder,
    rows: Rows,
    ranks: Ranks,
}

impl Reading<'_> {
    fn cell(
        &mut self,
        cell: usize,
        watches: &mut [Watch],
        mut pairing: Option<&mut Pairing>,
    ) -> Result<CellSummary, Error> {
        let manifest = self.folder.manifest();
        let kinds: Vec<MetricKind> = manifest.metrics.iter().map(|metric| MetricKind::of(metric)).collect();
        let mut columns: Vec<Column> = kinds.iter().map(|kind| Column::new(*kind)).collect();
        let curves = manifest.cells.len() <= MOST_CELLS_WITH_CURVES;
        let mut downtime = Downtime::new(manifest).filter(|_| curves);
        let (mut trials, mut censored_trials, mut first_censored) = (0, 0, None);
        let mut outcomes = [0; Outcome::ALL.len()];
        let mut censored_by = BTreeMap::new();
        let mut row = Row::default();
        for trial in manifest.trial_ids_in(cell) {
            let censored = self.rows.read(trial, &mut row)?;
            trials += 1;
            outcomes[row.outcome as usize] += 1;
            if censored {
                censored_trials += 1;
                *censored_by.entry(row.outcome).or_default() += 1;
                first_censored.get_or_insert(trial);
            }
            columns
                .iter_mut()
                .zip(&row.values)
                .for_each(|(column, value)| column.add(*value, censored, trial));
            for watch in watches.iter_mut() {
                let value = row.values[watch.metric];
                let is_hidden = kinds[watch.metric].ranked(value, censored).is_infinite();
                watch.breaches.note(watch.expectation, value, is_hidden, trial);
            }
            downtime.iter_mut().for_each(|downtime| downtime.add(&row));
            pairing.iter_mut().try_for_each(|pairing| pairing.add(&row, censored))?;
        }
        let mut drafts: Vec<_> = (columns.into_iter().enumerate())
            .filter_map(|(metric, column)| {
                let curve = curves && has_curve(manifest, &manifest.metrics[metric]);
                column.draft(metric, trials, curve, &mut self.ranks)
            })
            .collect();
        column::narrow(&mut drafts, self.folder, cell)?;
        Ok(CellSummary {
            cell,
            values: manifest.axes.iter().cloned().zip(manifest.cells[cell].iter().cloned()).collect(),
            trials,
            censored: censored_trials,
            censored_share: (trials > 0).then(|| share(censored_trials, trials)),
            first_censored,
            censored_by,
            outcomes: Outcome::ALL.into_iter().zip(outcomes).filter(|(_, count)| *count > 0).collect(),
            metrics: drafts
                .into_iter()
                .map(|draft| (manifest.metrics[draft.metric].clone(), draft.finish()))
                .collect(),
            availability_over_time: downtime.map(Downtime::availability).unwrap_or_default(),
        })
    }
}

fn has_curve(manifest: &Manifest, metric: &str) -> bool {
    HEADLINE_METRICS.contains(&metric)
        || manifest.protocol_metrics().iter().any(|own| own == metric)
        || manifest.report.charts.iter().flatten().any(|chart| chart.y.as_deref() == Some(metric))
}
