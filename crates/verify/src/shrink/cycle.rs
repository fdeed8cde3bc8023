//! Finds the cycle in a trial that never settles.

use std::collections::HashMap;

use faultgap_check::{Case, Machine};
use faultgap_kernel::{Key, trace::TraceEvent};
use faultgap_rules::{STEP, Start};
use faultgap_settings::{Duration, Value, write};
use faultgap_topology::NodeId;

use super::{pin, reproduce::FailingTrial};
use crate::{Standalone, cell::Instance};

/// The written scenario goes round its cycle this many times.
const LAPS: u64 = 10;

/// A scenario that only goes round the trial's shortest cycle, and the cycle in words.
pub fn of(best: &FailingTrial) -> Option<(Standalone, Vec<String>)> {
    let instance = Instance::of(best.cell(), best.replicate);
    let mut machine = instance.try_machine(None, &Start::default()).ok()?;
    let case = shortest(best, &mut machine)?;
    let mut scenario = Standalone::of_case(&best.plan, &instance, &machine, &case);
    let horizon = (STEP * LAPS * case.steps.len() as u64).min(best.cell().trial.horizon);
    scenario.set("horizon", write(&Duration(horizon)));
    scenario.set("measure", Value::Null);
    Some((scenario.with("first_replicate", Value::Null), case.trace(&mut machine)))
}

fn shortest(best: &FailingTrial, machine: &mut Machine) -> Option<Case> {
    let (mut row, mut writes) = (machine.row().to_vec(), Vec::new());
    for (time, trace_event) in pin::first_happenings(best)? {
        match trace_event {
            // Only what follows the last fault can repeat.
            TraceEvent::State { node, variables } => {
                writes
                    .drain(..)
                    .for_each(|(_, node, values): (_, _, Vec<i64>)| machine.put(&mut row, node, &values));
                machine.put(&mut row, node, &machine.parse(node, &variables)?);
            }
            TraceEvent::Move { node, variables, .. } => {
                writes.push((time, node, machine.parse(node, &variables)?))
            }
            _ => {}
        }
    }
    let steps: Vec<_> = writes.chunk_by(|a, b| a.0 == b.0).collect();
    let take = |machine: &Machine, row: &mut [i64], step: &[(_, NodeId, Vec<i64>)]| {
        step.iter().for_each(|(_, node, values)| machine.put(row, *node, values));
    };

    // Configurations go by a hash. The steps of the cycle are made again below, which tells a collision.
    let (mut seen, mut now, mut laps) = (HashMap::new(), row.clone(), Vec::new());
    let hash = |row: &[i64]| row.iter().fold(Key::new(0, 0), |key, &value| key.at(value as u64));
    for (index, step) in steps.iter().enumerate() {
        laps.extend(seen.insert(hash(&now), index).map(|earlier| earlier..index));
        take(machine, &mut now, step);
    }
    // A daemon with an order of its own keeps only to a lap that it goes on to repeat.
    let repeats = |lap: &std::ops::Range<usize>| {
        let movers = |step: &&[(_, NodeId, _)]| step.iter().map(|write| write.1).collect::<Vec<_>>();
        steps[lap.clone()].iter().map(movers).eq(steps[lap.end..].iter().take(lap.len()).map(movers))
    };
    let is_free = pin::free_daemon(best.cell()).is_some()
        || best.ran.result.record.get(&faultgap_metrics::STEPS).is_none();
    laps.sort_by_key(|lap| (lap.len(), std::cmp::Reverse(lap.start)));
    let lap =
        laps.into_iter().filter(|lap| lap.end >= steps.len() / 2).find(|lap| is_free || repeats(lap))?;

    steps[..lap.start].iter().for_each(|step| take(machine, &mut row, step));
    let mut case = Case { start: row.clone(), loops_from: Some(0), ..Case::default() };
    for step in &steps[lap] {
        let before = row.clone();
        take(machine, &mut row, step);
        case.steps.push(machine.step_between(&before, &row, step.iter().map(|write| write.1).collect())?);
    }
    (row == case.start).then_some(case)
}
