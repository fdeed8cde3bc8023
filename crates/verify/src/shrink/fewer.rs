//! Scenarios with fewer faults or plainer links, the boldest first.

use std::ops::Range;

use faultgap_campaign::lookup;
use faultgap_settings::{Value, inline, read};

use super::reproduce::FailingTrial;
use crate::Standalone;

pub fn scenarios(best: &FailingTrial) -> impl Iterator<Item = Standalone> {
    let scenario = &best.scenario;
    let count = |key: &str| lookup(&scenario.tree, key).and_then(Value::as_sequence).map_or(0, Vec::len);
    let (mut lowered, mut dropped) = (Vec::new(), vec!["network".to_owned()]);
    for fault in (0..count("faults")).rev() {
        lowered.extend(["count", "nodes.random"].map(|key| format!("faults.{fault}.{key}")));
        for list in ["nodes", "mix"].map(|list| format!("faults.{fault}.{list}")) {
            dropped.extend(
                (0..count(&list)).filter(|_| count(&list) > 1).map(|entry| format!("{list}.{entry}")),
            );
        }
    }
    let network = scenario.tree["network"].as_mapping().into_iter().flatten();
    dropped.extend(network.map(|(key, _)| format!("network.{}", inline(key))));
    dropped.extend((0..count("network.links")).map(|link| format!("network.links.{link}")));

    let dropped = dropped.into_iter().filter(|key| lookup(&scenario.tree, key).is_some());
    stretches(count("faults"))
        .map(|gone| without_faults(best, gone))
        .chain(dropped.map(|key| scenario.with(&key, Value::Null)))
        .chain(lowered.into_iter().flat_map(|key| lower(best, key)))
}

/// The whole of a list, then its halves, its quarters and so on, down to each entry.
pub fn stretches(count: usize) -> impl Iterator<Item = Range<usize>> {
    let lengths =
        std::iter::successors(Some(count), |length| Some(length / 2)).take_while(|&length| length > 0);
    lengths
        .flat_map(move |length| (0..count).step_by(length).map(move |first| first..count.min(first + length)))
}

/// A fault's draws follow its name, so a later one keeps the numbered name that it would otherwise lose.
fn without_faults(best: &FailingTrial, gone: Range<usize>) -> Standalone {
    let (mut scenario, cell) = (best.scenario.clone(), best.cell());
    let kind = |fault: usize| &cell.resolved["faults"][fault]["kind"];
    for (later, fault) in cell.trial.faults.iter().enumerate().skip(gone.end) {
        if gone.clone().any(|gone| kind(gone) == kind(later)) {
            scenario.set(&format!("faults.{later}.name"), fault.name.as_str());
        }
    }
    let mut faults = scenario.faults().to_vec();
    faults.drain(gone);
    scenario.with_faults(faults)
}

/// From 1 to just below `value`, in growing strides.
pub fn below(value: u64) -> impl Iterator<Item = u64> {
    let next = move |&last: &u64| (last + 1 < value).then(|| (last + 1 + last / 8 * 4).min(value - 1));
    std::iter::successors((value > 1).then_some(1), next)
}

fn lower(best: &FailingTrial, key: String) -> impl Iterator<Item = Standalone> {
    let (scenario, counted) = (&best.scenario, key.strip_suffix("count").map(str::to_owned));
    let written = lookup(&scenario.tree, &key).and_then(|value| read(value).ok());
    // A fault that repeats up to the horizon has no count yet.
    let repeats = counted.as_ref().and_then(|fault| lookup(&scenario.tree, &format!("{fault}every")));
    let value = written.or(repeats.map(|_| best.size.faults as u64)).unwrap_or(0);
    below(value).map(move |lower| match &counted {
        Some(fault) if lower == 1 => {
            scenario.with(&key, Value::Null).with(&format!("{fault}every"), Value::Null)
        }
        _ => scenario.with(&key, lower),
    })
}

/// Without the names that only kept the draws as they were.
pub fn nameless(best: &FailingTrial) -> Option<Standalone> {
    let mut scenario = best.scenario.clone();
    for fault in (0..best.scenario.faults().len()).filter(|&fault| best.scenario.faults()[fault].is_mapping())
    {
        scenario.set(&format!("faults.{fault}.name"), Value::Null);
    }
    (scenario.tree != best.scenario.tree).then_some(scenario)
}
