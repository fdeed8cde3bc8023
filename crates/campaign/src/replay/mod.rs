//! Runs a stored trial again, and keeps what happened in it.
//!
//! The trial runs twice. The first run finds where and when the faults strike, so that the second can record only
//! what is near them.

mod focus;
mod options;
mod recorder;
mod repeat;

use std::{cell::RefCell, path::Path, rc::Rc};

use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_metrics::{AT, DURATION};
use faultgap_results::replay::{NemesisStrike, Replay, TrialInfo};
use faultgap_rules::{Domain, Execution};
use faultgap_settings::{Duration, Problem, Within, inline};
use focus::{FocusChoice, strikes, time};
pub use options::ReplayOptions;
use recorder::Recorder;
pub use repeat::{Repeated, TrialHome, repeat};

use crate::{Failure, plan::list_victims};

/// Runs the trial once more, and gives the part that `options` picks.
pub fn replay(repeated: &Repeated, options: &ReplayOptions) -> Result<Replay, Failure> {
    let Repeated { plan, row: stored, result, graph, .. } = repeated;
    let (trial, manifest) = (stored.trial, &plan.manifest);
    let (cell, replicate) = plan.locate(trial);
    let around = options.around.as_ref().map(|name| graph.find(name)).transpose().within("--around")?;
    let failure = match &result.outcome {
        Outcome::Violated(invariant) => Some(invariant.to_string()),
        Outcome::Error(message) => Some(message.clone()),
        _ => None,
    };
    let first_fault = strikes(result).next().map(|(time, _)| time);
    let faults = result.episodes.iter().map(|episode| episode.name(&cell.trial.faults)).collect();
    let choice = FocusChoice::new(result, around, options);
    let recorder =
        Recorder::new(choice, faults, cell.protocol.wrapper(), first_fault, failure.is_some(), options);
    let recorder = Rc::new(RefCell::new(recorder));
    repeated.check(&plan.row(
        trial,
        graph,
        &cell.run(graph.clone(), replicate, Trace::to(recorder.clone())),
    ))?;

    let mut replay = recorder.borrow_mut().finish(&result.record.changed);
    if replay.from > replay.about.end {
        let message = format!("the trial is over at {}", Duration(replay.about.end));
        return Err(Problem::at("--from", message).into());
    }
    let protocol = &cell.resolved["protocol"];
    let script = protocol["path"].as_str().and_then(|path| Path::new(path).file_name()?.to_str());
    let variables = cell.protocol.check(graph, &cell.setup).unwrap_or_default();
    let pointer = variables.iter().find(|variable| {
        variable.domain == Domain::Pointer && variable.is_scalar() && variable.copy.is_none()
    });
    let drawn = result.episodes.iter().zip(&stored.episodes).filter(|(episode, _)| episode.drawn.is_some());
    let drawn = drawn.map(|(episode, row)| NemesisStrike {
        fault: row.fault.clone(),
        victims: match &episode.picked[..] {
            [] => row.victims.clone(),
            picked => list_victims(picked, graph),
        },
        at: time(episode, &AT),
        duration: time(episode, &DURATION),
    });
    replay.about = TrialInfo {
        name: manifest.name.clone(),
        trial,
        cell: manifest.values_of(manifest.cell_of(trial)),
        protocol: script.map_or_else(|| inline(protocol.get("kind").unwrap_or(protocol)), str::to_owned),
        pointer: pointer.map(|variable| variable.name.to_owned()),
        wrapper_variables: cell.protocol.wrapper().map(|wrapper| wrapper.variables).unwrap_or_default(),
        nodes: graph.node_count(),
        is_process: matches!(cell.setup.execution, Execution::Process),
        faults: result.episodes.len(),
        outcome: stored.outcome,
        failure,
        metrics: manifest
            .metrics
            .iter()
            .map(|metric| metric.name.to_owned())
            .zip(stored.values.iter().copied())
            .filter(|(_, value)| !value.is_nan())
            .collect(),
        drawn: drawn.collect(),
        ..replay.about
    };
    Ok(replay)
}
