//! Runs a stored trial again, and keeps what happened in it.
//!
//! The trial runs twice. The first run finds where and when the faults strike, so that the second can record only
//! what is near them.

mod focus;
mod recorder;

use std::{cell::RefCell, rc::Rc};

use faultgap_kernel::{Time, TrialResult, trace::Trace};
use faultgap_results::{
    Error, Folder, Manifest, Row,
    replay::{About, Replay},
};
use faultgap_rules::Domain;
use faultgap_settings::{Duration, Problem, inline};
use faultgap_topology::NodeName;
use focus::Aim;
use recorder::Recorder;

use crate::{Catalogue, Document, Plan, RESULTS_VERSION, ScenarioError};

/// Which part of a trial to keep.
#[derive(Clone, Debug)]
pub struct ReplayOptions {
    /// By default the start, or the first fault if what comes before it does not fit.
    pub from: Option<Duration>,
    pub until: Option<Duration>,
    /// The middle of the nodes that are shown. By default, the first victims.
    pub around: Option<NodeName>,
    /// How many nodes are shown. By default all of a small network, and a neighbourhood of a large one.
    pub nodes: Option<u32>,
    /// The most that are kept of heartbeats, of messages, and of other events.
    pub events: usize,
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self { from: None, until: None, around: None, nodes: None, events: 100_000 }
    }
}

#[derive(Debug)]
pub enum ReplayError {
    Folder(Error),
    Scenario(Box<ScenarioError>),
    /// The trial did not come out as it is stored. The text says how.
    Differs(String),
}

fn plan_again(folder: &Folder, catalogue: &Catalogue) -> Result<(Document, Plan), ReplayError> {
    let document = Document::from_inputs(folder.inputs()?, &folder.manifest().overrides)
        .map_err(ReplayError::Scenario)?;
    let plan = Plan::new(&document, catalogue).map_err(ReplayError::Scenario)?;
    if (plan.manifest.trials, &plan.manifest.cells) != (folder.manifest().trials, &folder.manifest().cells) {
        return Err(ReplayError::Differs("the copy of its scenario gives other cells or trials".into()));
    }
    Ok((document, plan))
}

/// Runs a stored trial again with no trace, and gives its row if that is the stored one.
pub fn repeat(
    folder: &Folder,
    trial: u64,
    catalogue: &Catalogue,
) -> Result<(Document, Plan, Row), ReplayError> {
    check_repeatable(folder)?;
    let stored = folder.row(trial)?;
    let (document, plan) = plan_again(folder, catalogue)?;
    let (row, ..) = plan.run_trial(trial, Trace::default());
    verify(folder, &stored, &plan.manifest, row.clone()).map(|()| (document, plan, row))
}

pub fn replay(
    folder: &Folder,
    trial: u64,
    catalogue: &Catalogue,
    options: &ReplayOptions,
) -> Result<Replay, ReplayError> {
    check_repeatable(folder)?;
    let stored = folder.row(trial)?;
    let (_, plan) = plan_again(folder, catalogue)?;
    let (cell, replicate) = plan.locate(trial);
    let graph = cell.graph(replicate);
    let around = options.around.as_ref().map(|name| graph.find(name)).transpose();
    let around = around.map_err(|problem| bad_option(problem.within("--around")))?;
    let run = |trace| {
        let result = cell.run(graph.clone(), replicate, trace);
        verify(folder, &stored, &plan.manifest, plan.row(trial, &graph, &result)).map(|()| result)
    };

    let result = run(Trace::default())?;
    let first_fault = strikes(&result).next().map(|(time, _)| time);
    let aim = Aim::new(&result, around, options);
    let faults = cell.trial.faults.iter().map(|fault| fault.name.clone()).collect();
    let recorder = Rc::new(RefCell::new(Recorder::new(aim, faults, first_fault, options)));
    run(Trace::to(recorder.clone()))?;

    let mut replay = recorder.borrow_mut().finish(&result.record.changed);
    if replay.from > replay.about.end {
        let message = format!("the trial is over at {}", Duration(replay.about.end));
        return Err(bad_option(Problem::at("--from", message)));
    }
    let (manifest, protocol) = (folder.manifest(), &cell.resolved["protocol"]);
    let variables = cell.protocol.check(&graph, &cell.setup).unwrap_or_default();
    let pointer = variables.iter().find(|variable| variable.domain == Domain::Pointer);
    replay.about = About {
        name: manifest.name.clone(),
        trial,
        cell: manifest.axes.iter().cloned().zip(manifest.cells[manifest.cell_of(trial)].clone()).collect(),
        protocol: inline(protocol.get("path").or(protocol.get("kind")).unwrap_or(protocol)),
        pointer: pointer.map(|variable| variable.name.to_owned()),
        nodes: graph.node_count(),
        outcome: stored.outcome,
        metrics: manifest
            .metrics
            .iter()
            .cloned()
            .zip(stored.values)
            .filter(|(_, value)| !value.is_nan())
            .collect(),
        ..replay.about
    };
    Ok(replay)
}

/// The time and the victims of each strike, in order.
fn strikes(result: &TrialResult) -> impl Iterator<Item = (Time, &[u32])> + Clone {
    let time = |at_ms: Option<f64>| (at_ms.unwrap_or_default() * 1e6).round() as Time;
    result.episodes.iter().map(move |episode| (time(episode.record.get("at_ms")), &episode.victims[..]))
}

fn check_repeatable(folder: &Folder) -> Result<(), Error> {
    let (manifest, dir) = (folder.manifest(), folder.dir().display());
    if !manifest.reproducible {
        Err(Error::bad_input(format!(
            "`{dir}` is from a live run, and real sockets do not repeat themselves"
        ))
        .hint("simulate the scenario with `faultgap run`, and take a trial of that"))
    } else if manifest.results_version != RESULTS_VERSION {
        Err(Error::bad_input(format!(
            "`{dir}` has results version {} and this faultgap has {RESULTS_VERSION}, so its seed would give another trial",
            manifest.results_version
        ))
        .hint(format!("use faultgap {}, or run the scenario again", manifest.program_version.escape_debug())))
    } else {
        Ok(())
    }
}

/// `row` has the columns of `planned`, which may be more than an earlier release stored.
fn verify(folder: &Folder, stored: &Row, planned: &Manifest, mut row: Row) -> Result<(), ReplayError> {
    let manifest = folder.manifest();
    row.values = pick(&row.values, &planned.metrics, &manifest.metrics);
    for episode in &mut row.episodes {
        episode.values = pick(&episode.values, &planned.episode_metrics, &manifest.episode_metrics);
    }
    if folder.holds(&row)? {
        return Ok(());
    }
    let show = |value: f64| if value.is_nan() { "empty".into() } else { value.to_string() };
    let values = manifest.metrics.iter().zip(row.values.iter().zip(&stored.values));
    let mut values = values.map(|(name, (&now, &then))| (name.as_str(), show(now), show(then)));
    let outcome = ("outcome", row.outcome.name().into(), stored.outcome.name().into());
    let difference =
        values.find(|(_, now, then)| now != then).or(Some(outcome).filter(|(_, now, then)| now != then));
    Err(ReplayError::Differs(match difference {
        Some((name, now, then)) => format!("`{name}` is {now}, and the stored row has {then}"),
        None => "its episodes or outages are not the stored ones".into(),
    }))
}

fn pick(values: &[f64], names: &[String], wanted: &[String]) -> Vec<f64> {
    let value = |wanted| names.iter().position(|name| name == wanted).map_or(f64::NAN, |index| values[index]);
    wanted.iter().map(value).collect()
}

fn bad_option(problem: Problem) -> ReplayError {
    Error {
        hint: problem.hint.clone(),
        ..Error::bad_input(format!("{}: {}", problem.key(), problem.message))
    }
    .into()
}

impl From<Error> for ReplayError {
    fn from(error: Error) -> Self {
        Self::Folder(error)
    }
}
