//! Two results of one campaign, cell by cell.

mod paired;
mod settings;

use std::collections::{BTreeMap, HashMap};

use paired::{PairedTest, holm};
use serde::Serialize;
pub use settings::CompareSettings;
use settings::MetricGate;

use crate::{CellSummary, Error, Estimate, Folder, MetricKind, Stat, summarize, summary::as_map};

/// What [`compare`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub name: String,
    pub passed: bool,
    pub alpha: f64,
    /// The replicates that both results have in each cell.
    pub pairs: u64,
    /// One of the two is a live run.
    pub live: bool,
    /// There are so few trials that some change could not have been told from chance, however large.
    pub too_few_trials: bool,
    /// Cells of the old result that the new one lacks. They fail the comparison.
    pub missing_cells: Vec<BTreeMap<String, String>>,
    pub added_cells: Vec<BTreeMap<String, String>>,
    pub changes: Vec<Change>,
}

/// One metric in one cell.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    #[serde(serialize_with = "as_map")]
    pub cell: Vec<(String, String)>,
    pub metric: String,
    /// What `old` and `new` are.
    pub stat: Stat,
    /// Absent if censoring hides it, or there are no values.
    pub old: Option<Estimate>,
    pub new: Option<Estimate>,
    pub worse_pairs: u64,
    pub better_pairs: u64,
    /// The evidence for a regression, or for the improvement if it is one, corrected for the number of tests.
    pub p_value: f64,
    pub judgement: Judgement,
}

/// What a [`Change`] amounts to, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Judgement {
    Regressed,
    /// The new result has no values for a metric that should be tested.
    Missing,
    Improved,
    /// The trials differ, but by no more than chance or the tolerance allows.
    NoClearChange,
    Identical,
}

impl Judgement {
    /// Whether it fails the comparison.
    pub fn fails(self) -> bool {
        matches!(self, Self::Regressed | Self::Missing)
    }
}

/// Tests `new` against `old`, by the `compare` settings of `new`.
pub fn compare(old: &Folder, new: &Folder) -> Result<Comparison, Error> {
    if let Some(shard) = [old, new].into_iter().find(|folder| folder.manifest().shard.is_some()) {
        return Err(
            Error::about(shard.dir(), "is only a shard").hint("join the shards with `faultgap merge` first")
        );
    }
    let settings = &new.manifest().compare;
    let live = !old.manifest().reproducible || !new.manifest().reproducible;
    let gates = settings.gates();

    let (old_cells, new_cells) = (summarize(old)?.cells, summarize(new)?.cells);
    let key = |cell: &CellSummary| cell.values.iter().cloned().collect::<BTreeMap<_, _>>();
    let mut unmatched: HashMap<_, _> = new_cells.iter().map(|cell| (key(cell), cell)).collect();
    let pairs = old.manifest().trials.min(new.manifest().trials);
    let (mut missing_cells, mut changes, mut evidence) = (Vec::new(), Vec::new(), Vec::new());
    for before in &old_cells {
        let Some(after) = unmatched.remove(&key(before)) else {
            missing_cells.push(key(before));
            continue;
        };
        let mut tests = Vec::new();
        for (metric, gate) in gates.iter().filter(|(metric, _)| before.metrics.contains_key(*metric)) {
            let change = Change::untested(metric, gate, before, after);
            if after.metrics.contains_key(*metric) {
                tests.push((changes.len(), *gate, PairedTest::new(metric, gate, change.stat)));
            } else if live && settings.metrics.is_empty() {
                // A live run cannot measure all that a simulation does.
                continue;
            }
            changes.push(change);
        }
        read_pairs([(old, before.cell), (new, after.cell)], pairs, &changes, &mut tests)?;
        for (index, gate, test) in tests {
            evidence.push((index, changes[index].record(&gate, test)));
        }
    }
    for metric in settings.metrics.keys().filter(|_| missing_cells.len() < old_cells.len()) {
        if !changes.iter().any(|change| change.metric == *metric) {
            return Err(Error::about(old.dir(), format!("has no values of `{metric}` to compare with"))
                .hint("run the baseline again, or take the metric out of `compare.metrics`"));
        }
    }

    let alpha = settings.alpha.0;
    let too_few_trials = judge(&mut changes, evidence, alpha, pairs);
    Ok(Comparison {
        name: new.manifest().name.clone(),
        passed: missing_cells.is_empty() && !changes.iter().any(|change| change.judgement.fails()),
        alpha,
        pairs,
        live,
        too_few_trials,
        missing_cells,
        added_cells: new_cells.iter().map(key).filter(|key| unmatched.contains_key(key)).collect(),
        changes,
    })
}

/// Turns each change's p-values into a judgement, and says whether `pairs` are too few for some test ever to fail.
fn judge(changes: &mut [Change], mut evidence: Vec<(usize, [f64; 2])>, alpha: f64, pairs: u64) -> bool {
    // Whether a test has anything to tell does not depend on which result is the old one, so leaving out those
    // that do not keeps the chance of a false alarm below alpha.
    evidence.retain(|(index, _)| changes[*index].judgement == Judgement::NoClearChange);
    for (side, judgement) in [Judgement::Regressed, Judgement::Improved].into_iter().enumerate() {
        let corrected = holm(&evidence.iter().map(|(_, p_values)| p_values[side]).collect::<Vec<_>>());
        for ((index, _), p_value) in evidence.iter().zip(corrected) {
            let change = &mut changes[*index];
            if p_value <= alpha && change.judgement == Judgement::NoClearChange {
                (change.judgement, change.p_value) = (judgement, p_value);
            } else if judgement == Judgement::Regressed {
                change.p_value = p_value;
            }
        }
    }
    let telling_pairs = |change: &Change| match change.stat {
        Stat::P95 => pairs as f64 * 0.1,
        Stat::P99 => pairs as f64 * 0.02,
        _ => pairs as f64,
    };
    let powerless = |change: &Change| 0.5f64.powf(telling_pairs(change)) * evidence.len() as f64 > alpha;
    evidence.iter().any(|(index, _)| powerless(&changes[*index]))
}

fn read_pairs(
    sides: [(&Folder, usize); 2],
    pairs: u64,
    changes: &[Change],
    tests: &mut [(usize, MetricGate, PairedTest)],
) -> Result<(), Error> {
    let [(old, old_cell), (new, new_cell)] = sides;
    let column = |folder: &Folder, index: usize| {
        folder.manifest().metric_index(&changes[index].metric).expect("it was summarized")
    };
    let columns: Vec<_> =
        tests.iter().map(|(index, ..)| (column(old, *index), column(new, *index))).collect();
    let (mut before, mut after) = (old.trials_of(old_cell)?, new.trials_of(new_cell)?);
    let ids = old.manifest().trial_ids_in(old_cell).zip(new.manifest().trial_ids_in(new_cell));
    for (old_trial, new_trial) in ids.take(pairs as usize) {
        let censored = (before.advance(old_trial)?, after.advance(new_trial)?);
        for ((_, _, test), (old_column, new_column)) in tests.iter_mut().zip(&columns) {
            test.add((before.value(*old_column)?, censored.0), (after.value(*new_column)?, censored.1));
        }
    }
    Ok(())
}

impl Change {
    /// New over old, if both are known and that is a number. From 0 to 0 is no change.
    pub fn ratio(&self) -> Option<f64> {
        let (old, new) = (self.old?.value, self.new?.value);
        (old != 0.0).then(|| new / old).or((new == 0.0).then_some(1.0))
    }

    fn untested(metric: &str, gate: &MetricGate, before: &CellSummary, after: &CellSummary) -> Self {
        let stat = gate.stat.unwrap_or(MetricKind::of(metric).usual_stat());
        let estimate = |cell: &CellSummary| cell.metrics.get(metric)?.get(stat);
        Self {
            cell: after.values.clone(),
            metric: metric.to_owned(),
            stat,
            old: estimate(before),
            new: estimate(after),
            worse_pairs: 0,
            better_pairs: 0,
            p_value: 1.0,
            judgement: Judgement::Missing,
        }
    }

    /// Gives the uncorrected p-values for a regression and for an improvement.
    fn record(&mut self, gate: &MetricGate, test: PairedTest) -> [f64; 2] {
        let (compared, worse, better) = test.counts();
        (self.worse_pairs, self.better_pairs) = (worse, better);
        self.judgement = match (compared, worse + better) {
            (0, _) => Judgement::Missing,
            (_, 0) => Judgement::Identical,
            _ => Judgement::NoClearChange,
        };
        let mut p_values = test.p_values();
        // Where the user asked about one statistic, that statistic itself must have moved.
        if let Some((old, new)) =
            self.old.zip(self.new).filter(|_| gate.stat.is_some() || gate.tolerance.0 > 0.0)
        {
            let (worsening, allowed) =
                (gate.sign(&self.metric) * (new.value - old.value), gate.tolerance.0 * old.value.abs());
            for (p_value, moved) in p_values.iter_mut().zip([worsening > allowed, -worsening > allowed]) {
                *p_value = if moved { *p_value } else { 1.0 };
            }
        }
        p_values
    }
}
