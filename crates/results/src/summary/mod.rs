//! From a folder's rows to the statistics of its cells.

mod availability;
mod cell;
mod column;
mod contrast;
mod growth;
mod leading;

use cell::CellReader;
pub use cell::{CellSummary, Missed, Violations};
use column::NamedQuantile;
pub use column::Stats;
pub use contrast::Contrast;
use contrast::Pairing;
use faultgap_metrics::{Conclusion, DELIVERED, Metric, SENT};
pub use growth::Growth;
use serde::Serialize;

use crate::{
    Confidence, Error, Expectation, ExpectationVerdict, Folder, Manifest, NetworkMeasures, ReportSettings,
    Shard, TRAFFIC, expect::Evidence, manifest::FORMAT, quantity::Quantity,
};

/// All that a report says, and the contents of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub format: u32,
    pub name: String,
    pub description: String,
    pub seed: u64,
    /// In each cell of the whole campaign, or in the largest if they ran to a precision.
    pub trials: u64,
    pub reproducible: bool,
    pub shard: Option<Shard>,
    pub axes: Vec<String>,
    /// The numeric columns of `trials.csv`, in order.
    pub metrics: Vec<String>,
    /// What each of those means, and each other name under which a cell has statistics.
    pub declarations: Vec<Metric>,
    /// What planning found that a reader should know.
    pub notes: Vec<String>,
    /// The names of the protocols' invariants and step properties.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<String>,
    /// Of all the expectations and invariants together. A shard has neither: only the merged result can be judged.
    pub status: Option<Conclusion>,
    passed: Option<bool>,
    pub expectations: Vec<ExpectationVerdict>,
    pub cells: Vec<CellSummary>,
    pub contrasts: Vec<Contrast>,
    /// For each line of each chart that has `fit`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub growth: Vec<Growth>,
    /// For a live run, the same cells as simulated.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub simulation: Vec<CellSummary>,
    /// The columns that protocols added.
    #[serde(skip)]
    pub protocol_metrics: Vec<String>,
    #[serde(skip)]
    wrapper_metrics: Vec<String>,
    /// What the scenario asks of the report.
    #[serde(skip)]
    pub report: ReportSettings,
    #[serde(skip)]
    networks: Vec<NetworkMeasures>,
    #[serde(skip)]
    of_episodes: Vec<Metric>,
    /// The metric whose precision set the number of trials.
    #[serde(skip)]
    to_precision: Option<String>,
    /// See [`Manifest::contender_axis`].
    #[serde(skip)]
    pub contender_axis: Option<usize>,
}

impl Summary {
    /// Whether every expectation and invariant holds. That is never so of a shard.
    pub fn passed(&self) -> bool {
        self.passed == Some(true)
    }

    /// The invariants that trials broke, cell by cell.
    pub fn violations(&self) -> impl Iterator<Item = (&CellSummary, &Violations)> {
        self.cells.iter().flat_map(|cell| cell.violations.iter().map(move |broken| (cell, broken)))
    }

    /// Whether some cell reached its precision in fewer trials than another.
    pub fn has_uneven_cells(&self) -> bool {
        self.shard.is_none() && self.cells.iter().any(|cell| cell.trials < self.trials)
    }

    /// Whether its statistics are of episodes, and not of trials.
    pub fn is_of_episodes(&self, metric: &Metric) -> bool {
        self.of_episodes.iter().any(|own| own.is(metric))
    }

    /// The declaration of a metric that cells may have statistics of.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.declarations.iter().find(|metric| metric.name == name)
    }
}

impl Manifest {
    /// What the expectations bound, and then what must reach a precision.
    fn statistics(&self) -> impl Iterator<Item = &Expectation> {
        self.expectations.iter().chain(self.precision.iter().map(|precision| &precision.of))
    }

    /// The quantiles of a quantity that expectations, the precision and charts name.
    fn quantiles_of(&self, name: &str) -> Vec<NamedQuantile> {
        let bounded = self.statistics().filter(|bound| bound.quantity() == name);
        let drawn = self.report.charts.iter().flatten().filter(|chart| chart.y.as_deref() == Some(name));
        let named = bounded.map(|bound| (bound.stat, bound.confidence));
        let named = named.chain(drawn.filter_map(|chart| Some((chart.stat?, None))));
        let both =
            named.flat_map(|(stat, given)| [(stat, given.map(Confidence)), (stat, Some(Confidence::USUAL))]);
        both.filter_map(|(stat, confidence)| stat.level().zip(confidence)).collect()
    }

    /// Whether a report needs the statistics of episodes, which take longer to read than trials do.
    pub(crate) fn needs_episodes(&self) -> bool {
        let named = self.report.metrics().chain(self.compare.metrics()).map(str::to_owned);
        let named: Vec<String> = named.chain(self.statistics().map(|bound| bound.quantity())).collect();
        let is_named = |quantity: &Quantity| named.iter().any(|name| name == quantity.metric.name);
        self.ongoing.iter().any(Option::is_some)
            || self.quantities().iter().any(|quantity| quantity.is_of_episodes() && is_named(quantity))
    }
}

/// Reads every row, and judges the expectations.
pub fn summarize(folder: &Folder) -> Result<Summary, Error> {
    summarize_with(folder, folder.manifest().needs_episodes())
}

pub(crate) fn summarize_with(folder: &Folder, episodes: bool) -> Result<Summary, Error> {
    let manifest = folder.manifest();
    let mut quantities = manifest.quantities();
    quantities.retain(|quantity| episodes || !quantity.is_of_episodes());
    let paired: Vec<_> =
        quantities.iter().filter(|quantity| leading::may_lead(manifest, &quantity.metric)).collect();
    let expected = evidence_by_cell(manifest, &quantities);

    let mut reader = CellReader::open(folder, &quantities)?;
    let (mut cells, mut verdicts, mut contrasts) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, (mut evidence, baseline)) in
        expected.into_iter().zip(contrast::baselines(manifest)).enumerate()
    {
        let mut pairing = baseline.map(|baseline| Pairing::open(folder, baseline, &paired)).transpose()?;
        let summary = reader.read(cell, |row, censored| {
            evidence.iter_mut().for_each(|evidence| evidence.add(row, censored));
            pairing.iter_mut().try_for_each(|pairing| pairing.add(row, censored))
        })?;
        verdicts.extend(evidence.into_iter().map(|evidence| evidence.verdict(manifest, &summary)));
        if let Some((pairing, baseline)) = pairing.zip(baseline) {
            contrasts.extend(pairing.contrasts(&cells[baseline], &summary));
        }
        cells.push(summary);
    }
    reader.expect_end()?;
    verdicts.sort_by_key(|verdict| verdict.expectation);
    let violated = cells.iter().any(|cell| !cell.violations.is_empty()).then_some(Conclusion::Broken);
    let conclusions = verdicts.iter().map(|verdict| verdict.status).chain(violated);
    let status = manifest.shard.is_none().then(|| Conclusion::of_all(conclusions));
    let simulation = folder.simulation()?.as_ref().map(summarize).transpose()?;
    let mut summary = Summary {
        format: FORMAT,
        name: manifest.name.clone(),
        description: manifest.description.clone(),
        seed: manifest.seed,
        trials: manifest.counts.iter().copied().max().unwrap_or(manifest.trials),
        reproducible: manifest.reproducible,
        shard: manifest.shard,
        axes: manifest.axes.clone(),
        metrics: manifest.metrics.iter().map(|metric| metric.name.to_owned()).collect(),
        declarations: quantities.iter().map(|quantity| quantity.metric).collect(),
        notes: manifest.notes.clone(),
        invariants: manifest.invariants.clone(),
        status,
        passed: status.map(Conclusion::holds),
        expectations: verdicts,
        growth: growth::fits(manifest, &cells),
        cells,
        contrasts,
        report: manifest.report.clone(),
        networks: manifest.networks.clone(),
        simulation: simulation.map_or(Vec::new(), |simulation| simulation.cells),
        protocol_metrics: manifest.protocol_metrics.clone(),
        wrapper_metrics: manifest.wrapper_metrics.clone(),
        of_episodes: quantities
            .iter()
            .filter(|quantity| quantity.is_of_episodes())
            .map(|quantity| quantity.metric)
            .collect(),
        to_precision: manifest.precision.as_ref().map(|precision| precision.of.quantity()),
        contender_axis: manifest.contender_axis(),
    };
    // Traffic is compared once, and in full.
    let left_out: &[&Metric] = if summary.has_heartbeats() { &[&SENT, &DELIVERED] } else { &[&TRAFFIC] };
    summary.contrasts.retain(|Contrast { metric, .. }| {
        left_out.iter().all(|other| other.name != metric)
            || manifest.report.columns.iter().flatten().any(|own| own == metric)
    });
    Ok(summary)
}

/// A blank record for each expectation in each of its cells. A shard has none.
fn evidence_by_cell(manifest: &Manifest, quantities: &[Quantity]) -> Vec<Vec<Evidence>> {
    let mut by_cell: Vec<_> = manifest.cells.iter().map(|_| Vec::new()).collect();
    for (index, expectation) in manifest.statistics().enumerate().filter(|_| manifest.shard.is_none()) {
        let name = expectation.quantity();
        let quantity =
            quantities.iter().find(|quantity| quantity.metric.name == name).expect("the manifest is sound");
        let blank = Evidence::new(manifest, index, expectation, *quantity);
        for cell in &expectation.cells {
            by_cell[*cell].push(blank.clone());
        }
    }
    by_cell
}
