//! A run that goes wrong, as a scenario. One that breaks an expectation is run before it is believed.

use faultgap_check::{Breach, Case, Flaw, Unfinished, Worst};
use faultgap_kernel::{Record, Time};
use faultgap_metrics::{self as metrics, Kind, Metric};
use faultgap_rules::{STEP, Start};
use faultgap_settings::{Duration, Value, write};

use super::{result::Counterexample, task::Task};
use crate::{
    Standalone,
    cell::{self, Instance},
    standalone::parts::{ample_time, leaves_bits_to_chance, map},
};

/// How a scenario's run is to fail.
struct Failing<'a> {
    reason: String,
    case: &'a Case,
    expect: Value,
    stop: Value,
    horizon: Time,
    fails: &'a dyn Fn(&Record) -> bool,
}

fn is_unsettled(record: &Record) -> bool {
    record.get(&metrics::SETTLED) == Some(0.0)
}

fn expect(metric: &Metric, bound: &str, value: impl Into<Value>) -> Value {
    map([("metric", metric.name.into()), (bound, value.into())])
}

/// What the horizon leaves of a trial once the runs that are checked begin.
fn time_left(task: Task) -> Time {
    task.cell.trial.horizon - cell::beginning(task.cell)
}

pub(super) fn of_flaw(
    task: Task,
    instance: &Instance,
    flaw: Flaw,
    case: &Case,
) -> Result<Counterexample, Unfinished> {
    let reason = match flaw {
        Flaw::Deadlock if task.cell.protocol.describe().silent => {
            "a configuration that is not legitimate has no enabled node"
        }
        Flaw::Deadlock => "a configuration has no enabled node, and the protocol must not fall silent",
        Flaw::Cycle => "the daemon can keep the network from settling for ever",
        Flaw::Closure => "a step leaves the legitimate configurations",
    };
    let reason = format!("{}{reason}", if case.fault.is_some() { "after a fault, " } else { "" });
    let (expect, stop) = match flaw {
        Flaw::Closure => (expect(&metrics::RELAPSES, "equals", 0), "horizon"),
        _ => (expect(&metrics::SETTLED, "equals", 1), "settled"),
    };
    let fails = &|record: &Record| is_unsettled(record) || record.get(&metrics::RELAPSES) > Some(0.0);
    let failing = Failing { reason, case, expect, stop: stop.into(), horizon: ample_time(case), fails };
    failing.write(task, instance, false).map(|(found, _)| found)
}

pub(super) fn of_breach(
    task: Task,
    instance: &Instance,
    breach: &Breach,
    case: &Case,
) -> Result<Counterexample, Unfinished> {
    let steps = case.steps.len() as u64;
    let (reason, expect, horizon) = match *breach {
        Breach::Invariant(name) => {
            (format!("`{name}` is broken"), expect(&metrics::VIOLATED, "equals", 0), STEP * (steps + 1))
        }
        Breach::Recurrence(name, node) => (
            format!("node {} can go for ever without `{name}`", instance.graph.name(node)),
            Value::Null,
            ample_time(case),
        ),
    };
    let reason = format!("{}{reason}", if case.fault.is_some() { "after a fault, " } else { "" });
    let is_finite = !expect.is_null();
    let fails = &|record: &Record| !is_finite || record.get(&metrics::VIOLATED) == Some(1.0);
    let (mut found, _) = Failing { reason, case, expect, stop: "horizon".into(), horizon, fails }
        .write(task, instance, false)?;
    if !is_finite {
        found.note = Some(
            "no finite run breaks a recurrence, so `run` and `replay` follow the trace and pass".to_owned(),
        );
    } else if let Some(ending) = found.trace.last_mut() {
        *ending = format!("       {}", found.reason);
    }
    Ok(found)
}

/// The longest run, if the scenario's horizon or limits censor it, as `why` says that they may.
pub(super) fn of_censoring(
    task: Task,
    instance: &Instance,
    case: &Case,
    why: &str,
) -> Option<Counterexample> {
    let failing = Failing {
        reason: format!("{why}, and does so in a run of {} steps", case.steps.len()),
        case,
        expect: expect(&metrics::SETTLED, "equals", 1),
        stop: write(&task.cell.trial.stop),
        horizon: time_left(task),
        fails: &is_unsettled,
    };
    failing.confirmed(task, instance)
}

/// The `worst` run, if a trial that follows it passes the bound.
pub(super) fn of_bound(
    task: Task,
    instance: &Instance,
    metric: &Metric,
    most: f64,
    worst: &Worst,
) -> Option<Counterexample> {
    let is_endless = worst.value.is_none();
    let needed = ample_time(&worst.case).max(STEP.saturating_mul(2 * most.min(u32::MAX.into()) as u64));
    let horizon = needed.min(time_left(task));
    let outlasts_the_bound = is_endless && metric.kind == Kind::Time && horizon as f64 > most * STEP as f64;
    let failing = Failing {
        reason: format!("{} can pass {most}, which is the most that is expected", metric.name),
        case: &worst.case,
        expect: expect(metric, "at_most", most),
        stop: "settled".into(),
        horizon,
        fails: &|record| record.get(metric) > Some(most) || (outlasts_the_bound && is_unsettled(record)),
    };
    let (mut found, record) = failing.write(task, instance, true).ok()?;
    let measured = record?.get(metric).filter(|_| !is_endless);
    let reached = measured.map_or("has no bound".to_owned(), |value| format!("can reach {value}"));
    found.reason = format!("{} {reached}, and at most {most} is expected", metric.name);
    Some(found)
}

impl Failing<'_> {
    fn confirmed(self, task: Task, instance: &Instance) -> Option<Counterexample> {
        self.write(task, instance, true).ok().and_then(|(found, record)| record.map(|_| found))
    }

    /// Also gives the record of the scenario's run, if that is asked for or is left to chance, and it fails.
    fn write(
        self,
        task: Task,
        instance: &Instance,
        runs: bool,
    ) -> Result<(Counterexample, Option<Record>), Unfinished> {
        let Self { reason, case, .. } = self;
        let machine = &mut instance.machine(&Start::default());
        let mut scenario = Standalone::of_case(task.plan, instance, machine, case);
        scenario.set("stop", self.stop);
        scenario.set("horizon", write(&Duration(self.horizon)));
        scenario.set("measure", Value::Null);
        scenario.set("expect", if self.expect.is_null() { Value::Null } else { vec![self.expect].into() });
        let name = format!("{}-counterexample", task.plan.manifest.name);
        let plan = scenario.finish(task.catalogue, name, format!("Written by faultgap check: {reason}."));
        let plan = plan.map_err(|failure| Unfinished::Failed(failure.to_string()))?;
        let is_by_chance = leaves_bits_to_chance(case, machine.adversary);
        let record =
            (runs || is_by_chance).then(|| scenario.draw_until(&plan, is_by_chance, self.fails)).flatten();
        let note = (is_by_chance && record.is_none()).then(|| {
            "a schedule cannot fix the bit of a node that does not move, so `run` may stray from the trace".to_owned()
        });
        Ok((Counterexample { reason, file: None, trace: case.trace(machine), note, scenario }, record))
    }
}
