//! The built-in protocols and daemons, against published values, closed forms and an independent implementation.

mod daemons;
mod raft;
mod rings;
mod shortcuts;
mod techniques;
mod trees;

use faultgap_kernel::trace::TraceEvent;
use faultgap_results::Outcome;
use faultgap_settings::{Value, inline};
use faultgap_tests::{Trials, run};

struct Moved {
    step: u64,
    node: u32,
    rule: &'static str,
    variables: Value,
}

/// The states and moves of the first trial. A state that no move made has an empty rule.
fn history(yaml: &str) -> Vec<Moved> {
    let entry = |(time, trace_event)| match trace_event {
        TraceEvent::State { node, variables } => Some((time, node, "", variables)),
        TraceEvent::Move { node, rule, variables, .. } => Some((time, node, rule, variables)),
        _ => None,
    };
    let entries = crate::faults::trace(yaml).into_iter().filter_map(entry);
    entries
        .map(|(time, node, rule, variables)| Moved { step: time / 1_000_000, node, rule, variables })
        .collect()
}

/// For each step of the first trial, its moves as `0 copy, 2 advance`.
fn steps(yaml: &str) -> Vec<String> {
    let mut moves = history(yaml);
    moves.retain(|moved| !moved.rule.is_empty());
    moves.sort_by_key(|moved| (moved.step, moved.node));
    let show = |moved: &Moved| format!("{} {}", moved.node, moved.rule);
    moves
        .chunk_by(|a, b| a.step == b.step)
        .map(|step| step.iter().map(show).collect::<Vec<_>>().join(", "))
        .collect()
}

/// One variable of all nodes, written together, at the start and after each step that changes anything.
fn configurations(yaml: &str, variable: &str) -> Vec<String> {
    let mut values = std::collections::BTreeMap::new();
    let after = |step: &[Moved]| {
        values.extend(step.iter().map(|moved| (moved.node, inline(&moved.variables[variable]))));
        values.values().cloned().collect()
    };
    history(yaml).chunk_by(|a, b| a.step == b.step).map(after).collect()
}

/// The trials of a scenario with one cell.
fn cell(yaml: &str) -> Trials {
    run(yaml).remove(0)
}

#[track_caller]
fn assert_outcome(trials: &Trials, outcome: Outcome) {
    let other = trials.rows.iter().find(|row| row.outcome != outcome);
    assert!(other.is_none(), "not {outcome:?}: {other:?}\n{}", trials.manifest.scenario);
}
