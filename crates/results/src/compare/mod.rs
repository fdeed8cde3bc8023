//! Two results of one campaign, cell by cell.

mod change;
mod choose;
mod one_sided;
mod paired;
mod settings;

use std::collections::{BTreeMap, HashMap};

pub use change::{Change, Judgement};
use faultgap_metrics::{Conclusion, VIOLATED};
use paired::PairedTest;
use serde::Serialize;
pub use settings::CompareSettings;
use settings::MetricGate;

use crate::{
    CellSummary, Error, Folder, Missed, Row, Violations, quantity::Quantity, summary::summarize_with,
};

/// What [`compare`] found.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub name: String,
    /// Of the claim that the new result is no worse than the old.
    pub status: Conclusion,
    pub passed: bool,
    pub alpha: f64,
    /// The replicates that both results have in each cell.
    pub pairs: u64,
    /// The metrics that were tested in some cell.
    pub tested: Vec<String>,
    /// One of the two is a live run.
    pub live: bool,
    /// Those of the old result and the new. If they differ, so may the trial that a seed gives.
    pub results_versions: [u32; 2],
    /// There are so few trials that some change could not have been told from chance, however large.
    pub too_few_trials: bool,
    /// Cells of the old result that the new one lacks. They fail the comparison.
    pub missing_cells: Vec<BTreeMap<String, String>>,
    pub added_cells: Vec<BTreeMap<String, String>>,
    /// The missed strikes of each cell of the old result, and of the new.
    pub missed: [Vec<Missed>; 2],
    pub changes: Vec<Change>,
}

/// One metric in one cell, as its pairs are read.
struct MetricTest<'a> {
    /// Its place among the changes.
    change: usize,
    gate: &'a MetricGate,
    /// In the old result and the new.
    quantities: [&'a Quantity; 2],
    pairs: PairedTest,
}

/// Tests `new` against `old`, by the `compare` settings of `new`.
pub fn compare(old: &Folder, new: &Folder) -> Result<Comparison, Error> {
    if let Some(shard) = [old, new].into_iter().find(|folder| folder.manifest().shard.is_some()) {
        return Err(
            Error::about(shard.dir(), "is only a shard").hint("join the shards with `faultgap merge` first")
        );
    }
    let (manifests, settings) = ([old.manifest(), new.manifest()], &new.manifest().compare);
    let live = manifests.iter().any(|manifest| !manifest.reproducible);
    let episodes = manifests.iter().any(|manifest| manifest.needs_episodes());
    let (then, now) = (summarize_with(old, episodes)?, summarize_with(new, episodes)?);
    let gates = choose::gates([(manifests[0], &then), (manifests[1], &now)]);
    let with_old_values = |(name, gate): &(String, MetricGate)| {
        Some((manifests[0].quantity(name).ok()?, manifests[1].quantity(name).ok(), *gate))
    };
    let gates: Vec<_> = gates.iter().filter_map(with_old_values).collect();

    let key = |cell: &CellSummary| cell.values.iter().cloned().collect::<BTreeMap<_, _>>();
    let mut unmatched: HashMap<_, _> = now.cells.iter().map(|cell| (key(cell), cell)).collect();
    let pairs = then.trials.min(now.trials);
    let (mut missing_cells, mut changes, mut to_correct) = (Vec::new(), Vec::new(), Vec::new());
    for before in &then.cells {
        let Some(after) = unmatched.remove(&key(before)) else {
            missing_cells.push(key(before));
            continue;
        };
        let mut tests = Vec::new();
        for (was, is, gate) in gates.iter().filter(|(was, ..)| before.stats(&was.metric).is_some()) {
            let change = Change::untested(is.unwrap_or(*was).metric, gate, before, after);
            if let Some(is) = is.as_ref().filter(|is| after.stats(&is.metric).is_some()) {
                let pairs = PairedTest::new(&is.metric, gate, change.stat);
                tests.push(MetricTest { change: changes.len(), gate, quantities: [was, is], pairs });
            } else if live && settings.metrics.is_empty() {
                // A live run cannot measure all that a simulation does.
                continue;
            }
            changes.push(change);
        }
        read_pairs([(old, before.cell), (new, after.cell)], before.trials.min(after.trials), &mut tests)?;
        let was_safe =
            |broken: &Violations| before.violations.iter().all(|old| old.invariant != broken.invariant);
        for test in tests {
            let change = &mut changes[test.change];
            let uncorrected = change.record(test.change, test.gate, test.pairs);
            // One trial that breaks an invariant is a proof, and needs no statistics.
            if change.metric.is(&VIOLATED) && after.violations.iter().any(was_safe) {
                (change.judgement, change.p_value) = (Judgement::Regressed, 0.0);
            } else {
                to_correct.extend(uncorrected);
            }
        }
    }
    let is_tested = |name: &str| changes.iter().any(|change| change.metric.name == name);
    if let Some(name) =
        settings.metrics().find(|name| !is_tested(name) && missing_cells.len() < then.cells.len())
    {
        return Err(Error::about(old.dir(), format!("has no values of `{name}` to compare with"))
            .hint("run the baseline again, or take the metric out of `compare.metrics`"));
    }
    let tested = gates
        .iter()
        .map(|(was, ..)| was.metric.name)
        .filter(|name| is_tested(name))
        .map(str::to_owned)
        .collect();

    change::judge(&mut changes, &to_correct, settings.alpha.0);
    let gap = (!missing_cells.is_empty() || changes.is_empty()).then_some(Conclusion::NotShown);
    let status = Conclusion::of_all(changes.iter().map(|change| change.judgement.conclusion()).chain(gap));
    Ok(Comparison {
        name: now.name.clone(),
        status,
        passed: status.holds(),
        alpha: settings.alpha.0,
        pairs,
        tested,
        live,
        results_versions: manifests.map(|manifest| manifest.results_version),
        too_few_trials: changes.iter().any(|change| change.judgement == Judgement::TooFewTrials),
        missing_cells,
        added_cells: now.cells.iter().map(key).filter(|key| unmatched.contains_key(key)).collect(),
        missed: [&then, &now].map(|side| side.cells.iter().flat_map(|cell| cell.missed.clone()).collect()),
        changes,
    })
}

/// Gives the tests the first `pairs` replicates of a cell of each side.
fn read_pairs(sides: [(&Folder, usize); 2], pairs: u64, tests: &mut [MetricTest]) -> Result<(), Error> {
    let open =
        |side: usize| sides[side].0.rows_for(sides[side].1, tests.iter().map(|test| test.quantities[side]));
    let (mut readers, mut rows) = ([open(0)?, open(1)?], [Row::default(), Row::default()]);
    for replicate in 0..pairs {
        let mut censored = [false; 2];
        for (side, (folder, cell)) in sides.into_iter().enumerate() {
            let trial = cell as u64 * folder.manifest().trials + replicate;
            censored[side] = readers[side].read(trial, &mut rows[side])?;
        }
        for test in tests.iter_mut() {
            test.pairs.add([0, 1].map(|side| test.quantities[side].of_trial(&rows[side], censored[side])));
        }
    }
    Ok(())
}
