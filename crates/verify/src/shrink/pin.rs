//! Writes down what a trial drew, so that the scenario shows it, and then cuts the run short.

use faultgap_campaign::Cell;
use faultgap_check::Adversary;
use faultgap_kernel::{
    Time,
    trace::{Trace, TraceEvent},
};
use faultgap_metrics as metrics;
use faultgap_rules::{Daemon, Execution, Start};
use faultgap_settings::Value;

use super::{fewer::stretches, reproduce::FailingTrial};
use crate::{
    Standalone,
    bounded::{self, Cutoff},
    standalone::parts::{self, name},
};

/// A longer trial stays as draws.
pub const MOST_WORK: u64 = 60_000;
/// So does a larger network.
const MOST_LISTED: usize = 256;

/// The cell's daemon, if it may take any steps of its class, so that an edited schedule is still one of its own.
pub fn free_daemon(cell: &Cell) -> Option<Adversary> {
    use Daemon::{Central, Distributed, Schedule, Synchronous};
    let is_free =
        matches!(cell.setup.execution, Execution::Daemon(Central | Distributed | Synchronous | Schedule(_)));
    crate::cell::daemon(cell).map(|(adversary, _)| adversary).filter(|_| is_free)
}

/// What the trial does with its first [`MOST_WORK`].
pub fn first_happenings(best: &FailingTrial) -> Option<Vec<(Time, TraceEvent)>> {
    let (trace, cutoff) = (Trace::keeping(usize::MAX), Cutoff { work: MOST_WORK, ..Cutoff::NONE });
    (best.size.nodes as usize <= MOST_LISTED).then_some(())?;
    bounded::watch(best.cell(), best.replicate, cutoff, trace.clone(), Box::new(|_| {}));
    Some(trace.take())
}

fn trace_events(best: &FailingTrial) -> Option<Vec<(Time, TraceEvent)>> {
    (best.ran.work <= MOST_WORK).then(|| first_happenings(best))?
}

pub fn network(best: &FailingTrial) -> Option<Standalone> {
    let is_drawn = !best.cell().source.is_fixed() && best.size.nodes as usize <= MOST_LISTED;
    is_drawn.then(|| best.scenario.with("topology", parts::edges(best.graph(), best.graph().edges())))
}

pub fn victims(best: &FailingTrial) -> Option<Standalone> {
    let (mut pinned, cell) = (best.scenario.clone(), best.cell());
    for episode in &best.ran.result.episodes {
        let is_once = cell.trial.faults[episode.fault].schedule.count == Some(1);
        if is_once
            && cell.resolved["faults"][episode.fault]["nodes"].is_mapping()
            && episode.victims.len() <= MOST_LISTED
        {
            let nodes = episode.victims.iter().map(|&node| name(best.graph(), node));
            pinned.set(&format!("faults.{}.nodes", episode.fault), nodes.collect::<Value>());
        }
    }
    (pinned.tree != best.scenario.tree).then_some(pinned)
}

/// The start of the trial, or for one with no faults its configuration at a later time.
fn states_at(best: &FailingTrial, trace_events: &[(Time, TraceEvent)], time: Time) -> Value {
    let mut states = vec![Value::Null; best.size.nodes as usize];
    for (at, trace_event) in trace_events {
        match trace_event {
            TraceEvent::State { node, variables } if states[*node as usize].is_null() => {
                states[*node as usize] = variables.clone()
            }
            TraceEvent::Move { node, variables, .. } if *at < time => {
                states[*node as usize] = variables.clone()
            }
            _ => {}
        }
    }
    parts::states(states.into_iter())
}

pub fn start(best: &FailingTrial) -> Option<Standalone> {
    let is_drawn =
        matches!(best.cell().setup.start, Start::Random { .. }) || crate::cell::daemon(best.cell()).is_some();
    Some(best.scenario.with("start", states_at(best, &is_drawn.then(|| trace_events(best))??, 0)))
}

/// The movers of each step, and its time.
fn steps(
    best: &FailingTrial,
    trace_events: &[(Time, TraceEvent)],
    adversary: Adversary,
) -> Vec<(Time, Value)> {
    let moves = trace_events.iter().filter_map(|(at, trace_event)| match trace_event {
        TraceEvent::Move { node, .. } => Some((*at, name(best.graph(), *node))),
        _ => None,
    });
    let step = |moves: &[(Time, Value)]| match adversary {
        // A second node in a central step was only given something.
        Adversary::Central => moves[0].clone(),
        _ => (moves[0].0, moves.iter().map(|(_, node)| node.clone()).collect()),
    };
    // A token goes on round after the steps that count.
    let counted = best.ran.result.record.get(&metrics::STEPS).filter(|_| {
        best.ran.result.episodes.iter().all(|episode| episode.record.get(&metrics::AT) == Some(0.0))
    });
    let counted = counted.map_or(usize::MAX, |steps| steps as usize);
    moves.collect::<Vec<_>>().chunk_by(|a, b| a.0 == b.0).take(counted).map(step).collect()
}

pub fn schedule(best: &FailingTrial) -> Option<Standalone> {
    let adversary = free_daemon(best.cell()).filter(|&adversary| adversary != Adversary::Synchronous)?;
    let steps = steps(best, &trace_events(best)?, adversary).into_iter().map(|(_, step)| step);
    Some(best.scenario.with("execution", parts::schedule(adversary, steps.collect())))
}

/// Scenarios that start later in the same run, or leave out some of its steps.
pub fn shorter(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let cell = best.cell();
    let (trace_events, adversary) =
        trace_events(best).zip(free_daemon(cell)).unwrap_or((Vec::new(), Adversary::Central));
    let steps = steps(best, &trace_events, adversary);
    let count = steps.len();
    let is_early = move |gap: &std::ops::Range<usize>| gap.start == 0 && gap.end < count;
    let later = stretches(count).filter(move |gap| is_early(gap) && cell.trial.faults.is_empty());
    let gaps = stretches(count).filter(move |_| adversary != Adversary::Synchronous).map(|gap| (gap, false));
    later.map(|gap| (gap, true)).chain(gaps).map(move |(gap, starts_later)| {
        let mut scenario = best.scenario.clone();
        if starts_later {
            scenario.set("start", states_at(best, &trace_events, steps[gap.end].0));
        }
        if adversary != Adversary::Synchronous {
            let kept = steps.iter().enumerate().filter(|(index, _)| !gap.contains(index));
            scenario.set(
                "execution",
                parts::schedule(adversary, kept.map(|(_, (_, step))| step.clone()).collect()),
            );
        }
        scenario
    })
}
