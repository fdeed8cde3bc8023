//! `faultgap shrink`: tries smaller scenarios, and keeps each that still fails in the same way.

mod cycle;
mod fewer;
mod networks;
mod pin;
mod reproduce;
mod size;
mod stages;
mod strikes;
mod symptom;
mod times;

use faultgap_campaign::{Failure, Plan};

use faultgap_settings::Value;
use reproduce::{FailingTrial, Reproducer};
pub use size::Size;
pub use stages::Keep;
use stages::Shrinker;
use symptom::Symptom;

use crate::{
    Effort, Standalone,
    bounded::{self, Cutoff},
    effort::on_workers,
};

/// The smallest failing scenario that was found.
pub struct Shrunk {
    pub scenario: Standalone,
    /// How it fails, in words.
    pub claim: String,
    /// The steps that it repeats for ever, in words, if it does.
    pub cycle: Vec<String>,
    pub before: Size,
    pub after: Size,
    /// The budget ended before the ideas did.
    pub cut_short: bool,
}

/// Shrinks a trial that breaks an invariant or an expectation, ends in an error, or never settles.
pub fn shrink(plan: &Plan, trial: u64, keep: Keep, effort: Effort) -> Result<Shrunk, Failure> {
    let (cell, replicate) = plan.locate(trial);
    let scenario = Standalone::new(plan, cell, 0).with("first_replicate", Value::Null);
    let (alone, replicate) = (scenario.plan(effort.catalogue)?, cell.first_replicate + replicate);
    let ran = bounded::run(&alone.cells[0], replicate, Cutoff::NONE);
    let Some(symptom) = Symptom::of(plan, trial, &ran) else {
        let message = format!("trial {trial} is within every expectation, so there is no failure to keep");
        return Err(
            Failure::bad_input(message).hint("the report names a trial for each expectation that fails")
        );
    };
    let reproducer = Reproducer {
        family: networks::family(&ran.graph, cell.protocol.describe().shape),
        is_outside: cell.outside.is_some(),
        budget: effort.budget_for(cell),
        spent: 0,
        ceiling: 0,
        cut_short: false,
        effort,
        symptom,
    };
    let best = FailingTrial::new(scenario, alone.into(), replicate, ran);
    let before = best.size;
    let mut shrinker = Shrinker { reproducer, best, keep, cycle: Vec::new() };
    on_workers(effort.jobs, || shrinker.shrink())?;

    let Shrinker { reproducer, best, cycle, .. } = shrinker;
    let mut scenario = best.scenario.with("expect", reproducer.symptom.expect(&best.plan));
    scenario.set_replicate(best.replicate);
    let description = format!("Written by faultgap shrink, from trial {trial} of {}.", plan.manifest.name);
    scenario.finish(effort.catalogue, format!("{}-shrunk", plan.manifest.name), description)?;
    let claim = reproducer.symptom.claim(plan, &best.ran.result);
    Ok(Shrunk { scenario, claim, cycle, before, after: best.size, cut_short: reproducer.cut_short })
}
