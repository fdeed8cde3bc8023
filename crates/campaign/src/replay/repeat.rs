//! Plans a result folder's campaign again, and holds a trial to its stored row.

use faultgap_kernel::trace::Trace;
use faultgap_results::{Folder, Manifest, Row};

use crate::{Catalogue, Exit, Failure, Plan, RESULTS_VERSION};

/// Runs a stored trial again with no trace, and gives its plan, and its row if that is the stored one.
pub fn repeat(folder: &Folder, trial: u64, catalogue: &Catalogue) -> Result<(Plan, Row), Failure> {
    let (plan, stored) = plan_again(folder, trial, catalogue)?;
    let (row, ..) = plan.run_trial(trial, Trace::default());
    check_same(folder, &stored, &row).map(|()| (plan, row))
}

/// The folder's plan, and the stored row of `trial`.
pub fn plan_again(folder: &Folder, trial: u64, catalogue: &Catalogue) -> Result<(Plan, Row), Failure> {
    check_repeatable(folder)?;
    let (stored, then) = (folder.row(trial)?, folder.manifest());
    let plan = Plan::from_inputs(folder.inputs()?, &then.overrides, catalogue)?;
    let now = &plan.manifest;
    let columns = |manifest: &Manifest| -> Vec<&str> {
        manifest.metrics.iter().chain(&manifest.episode_metrics).map(|metric| metric.name).collect()
    };
    if (now.trials, &now.cells, columns(now)) != (then.trials, &then.cells, columns(then)) {
        return Err(differs(trial, "the copy of its scenario gives other cells, trials or columns"));
    }
    Ok((plan, stored))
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

pub fn check_same(folder: &Folder, stored: &Row, row: &Row) -> Result<(), Failure> {
    if folder.holds(row)? {
        return Ok(());
    }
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
    Err(differs(row.trial, &how))
}

fn differs(trial: u64, how: &str) -> Failure {
    Failure::new(Exit::Failed, format!("trial {trial} did not repeat: {how}"))
        .hint("the folder was edited, or it was made on another platform or with other protocols")
}
