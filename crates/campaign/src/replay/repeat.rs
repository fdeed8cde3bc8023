//! Plans a result folder's campaign again, and holds a trial to its stored row.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use faultgap_kernel::{Outcome, TrialResult, trace::Trace};
use faultgap_results::{Folder, Manifest, Row, failed_run};
use faultgap_topology::Graph;

use crate::{Catalogue, Exit, Failure, Plan, RESULTS_VERSION};

/// A trial that has run again, and done as it did before.
pub struct Repeated {
    pub plan: Plan,
    pub row: Row,
    pub home: TrialHome,
    pub(super) result: TrialResult,
    pub(super) graph: Arc<Graph>,
}

pub enum TrialHome {
    /// A result, which has the trial's row.
    Result(Box<Folder>),
    /// Where the run worked that this trial stopped with an error. Such a trial has no stored row.
    FailedRun(PathBuf),
}

/// Runs a trial of the campaign in `dir` again, with no trace. A trial that ends in an error is that of the run which
/// it stopped, even if an earlier result is still there.
pub fn repeat(dir: &Path, trial: u64, catalogue: &Catalogue) -> Result<Repeated, Failure> {
    let run = |plan: Plan, home| {
        let (row, result, graph) = plan.run_trial(trial, Trace::default());
        Repeated { plan, row, home, result, graph }
    };
    if let Some((place, manifest, inputs)) = failed_run(dir)?
        && manifest.reproducible
        && manifest.cell_of(trial) < manifest.cells.len()
    {
        let again =
            run(Plan::from_inputs(inputs, &manifest.overrides, catalogue)?, TrialHome::FailedRun(place));
        if matches!(again.result.outcome, Outcome::Error(_)) {
            return Ok(again);
        }
    }
    let folder = Folder::open(dir)?;
    let again = run(plan_again(&folder, trial, catalogue)?, TrialHome::Result(folder.into()));
    again.check(&again.row).map(|()| again)
}

impl Repeated {
    /// Holds a run of the trial to the stored row, if there is one.
    pub(super) fn check(&self, row: &Row) -> Result<(), Failure> {
        match &self.home {
            TrialHome::Result(folder) if !folder.holds(row)? => {
                Err(difference(folder, &folder.row(row.trial)?, row))
            }
            _ => Ok(()),
        }
    }
}

/// The folder's plan, if it has that trial.
fn plan_again(folder: &Folder, trial: u64, catalogue: &Catalogue) -> Result<Plan, Failure> {
    check_repeatable(folder)?;
    folder.row(trial)?;
    let then = folder.manifest();
    let plan = Plan::from_inputs(folder.inputs()?, &then.overrides, catalogue)?;
    let now = &plan.manifest;
    let columns = |manifest: &Manifest| -> Vec<&str> {
        manifest.metrics.iter().chain(&manifest.episode_metrics).map(|metric| metric.name).collect()
    };
    if (now.trials, &now.cells, columns(now)) != (then.trials, &then.cells, columns(then)) {
        return Err(differs(trial, "the copy of its scenario gives other cells, trials or columns"));
    }
    Ok(plan)
}

fn check_repeatable(folder: &Folder) -> Result<(), Failure> {
    let (manifest, dir) = (folder.manifest(), folder.dir().display());
    if !manifest.reproducible {
        Err(Failure::bad_input(format!(
            "`{dir}` is from a live run, and real sockets do not repeat themselves"
        ))
        .hint("simulate the scenario with `faultgap run`, and take a trial of that"))
    } else if manifest.results_version != RESULTS_VERSION {
        Err(Failure::bad_input(format!(
            "`{dir}` has results version {} and this faultgap has {RESULTS_VERSION}, so its seed would give another trial",
            manifest.results_version
        ))
        .hint(format!("use faultgap {}, or run the scenario again", manifest.program_version.escape_debug())))
    } else {
        Ok(())
    }
}

fn difference(folder: &Folder, stored: &Row, row: &Row) -> Failure {
    let show = |value: f64| if value.is_nan() { "empty".into() } else { value.to_string() };
    let values = folder.manifest().metrics.iter().zip(row.values.iter().zip(&stored.values));
    let mut values = values.map(|(metric, (&now, &then))| (metric.name, show(now), show(then)));
    let outcome = ("outcome", row.outcome.name().into(), stored.outcome.name().into());
    let difference =
        values.find(|(_, now, then)| now != then).or(Some(outcome).filter(|(_, now, then)| now != then));
    let how = match difference {
        Some((name, now, then)) => format!("`{name}` is {now}, and the stored row has {then}"),
        None => "its episodes, outages or missed strikes are not the stored ones".into(),
    };
    differs(row.trial, &how)
}

fn differs(trial: u64, how: &str) -> Failure {
    Failure::new(Exit::Failed, format!("trial {trial} did not repeat: {how}"))
        .hint("the folder was edited, or it was made on another platform or with other protocols")
}
