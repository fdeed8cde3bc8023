//! Runs a scenario's replicates until one fails as the first trial did, and keeps count of the work.

use std::sync::Arc;

use faultgap_campaign::{Cell, Failure, Plan};
use faultgap_check::Unfinished;
use faultgap_kernel::Time;

use faultgap_topology::{Graph, Shape};

use super::{
    size::{Size, size_of},
    symptom::Symptom,
};
use crate::{
    Effort, Standalone,
    bounded::{self, BoundedRun, Cutoff},
    effort::{in_parallel, unfinished},
};

/// The most trials that are run side by side.
const BATCH: u64 = 1024;
/// A trial may take this many times the work of the best so far, or more if the budget has room.
const SLACK: u64 = 8;

/// A trial that fails.
#[derive(Clone)]
pub struct FailingTrial {
    /// Without `first_replicate`.
    pub scenario: Standalone,
    pub plan: Arc<Plan>,
    pub replicate: u64,
    pub ran: BoundedRun,
    pub size: Size,
}

impl FailingTrial {
    pub fn new(scenario: Standalone, plan: Arc<Plan>, replicate: u64, ran: BoundedRun) -> Self {
        Self { size: size_of(&scenario, &ran), scenario, plan, replicate, ran }
    }

    pub fn cell(&self) -> &Cell {
        &self.plan.cells[0]
    }

    pub fn graph(&self) -> &Graph {
        &self.ran.graph
    }
}

/// A changed scenario has other draws, so it gets further replicates in which to fail.
#[derive(Clone, Copy)]
pub struct Retries {
    /// This many, if they take a small part of the budget.
    pub tries: u64,
    /// And as many as this work pays for.
    pub work: u64,
    /// Each is given up at this simulated time.
    pub until: Time,
}

impl Retries {
    pub const NONE: Self = Self::tries(0);

    pub const fn tries(tries: u64) -> Self {
        Self { tries, work: 0, until: Time::MAX }
    }
}

pub struct Reproducer<'a> {
    pub effort: Effort<'a>,
    pub symptom: Symptom,
    /// What every network must be.
    pub family: Shape,
    /// The first trial had its protocol outside its assumptions, so others may.
    pub is_outside: bool,
    pub budget: u64,
    pub spent: u64,
    /// How much may have been spent by the end of the stage under way.
    pub ceiling: u64,
    /// Some stage has reached its ceiling with ideas left.
    pub cut_short: bool,
}

impl Reproducer<'_> {
    /// Whether `work` can be paid for. If so, it is.
    pub fn afford(&mut self, work: u64) -> bool {
        let can = self.spent + work <= self.ceiling;
        self.spent += if can { work } else { 0 };
        self.cut_short |= !can;
        can
    }

    /// The plan of a scenario, if it is one that the protocol is meant for.
    pub fn plan(&mut self, scenario: &Standalone) -> Option<Result<Plan, Failure>> {
        let is_paid = self.afford(2000 + 200 * scenario.faults().len() as u64);
        let is_meant = |plan: &Plan| self.is_outside || plan.cells[0].outside.is_none();
        is_paid
            .then(|| scenario.plan(self.effort.catalogue))
            .filter(|plan| plan.as_ref().ok().is_none_or(is_meant))
    }

    /// The smallest failing trial of a `wanted` size in the first batch that has one. The replicate of `best` is
    /// tried first, and then those after it.
    pub fn reproduce(
        &mut self,
        scenario: Standalone,
        best: &FailingTrial,
        retries: Retries,
        wanted: impl Fn(Size) -> bool + Sync,
    ) -> Result<Option<FailingTrial>, Failure> {
        let Some(Ok(plan)) = self.plan(&scenario) else { return Ok(None) };
        self.reproduce_planned(scenario, plan.into(), best, retries, wanted)
    }

    pub fn reproduce_planned(
        &mut self,
        scenario: Standalone,
        plan: Arc<Plan>,
        best: &FailingTrial,
        retries: Retries,
        wanted: impl Fn(Size) -> bool + Sync,
    ) -> Result<Option<FailingTrial>, Failure> {
        let (cell, began, mut tried) = (&plan.cells[0], self.spent, 0);
        let graph = cell.graph(best.replicate);
        let setting_up = bounded::setting_up(&graph);
        let usual_work = (SLACK * best.ran.work).max(self.budget / 1024).max(retries.work / 16);
        let allowance = (self.budget / 64).max(SLACK * best.ran.work).min(self.budget / 8);
        while graph.is(self.family) {
            let (used, left) = (self.spent - began, self.ceiling.saturating_sub(self.spent));
            let paid_for = |work: u64| work.saturating_sub(used) / (used / tried.max(1)).max(1);
            let wished = (retries.tries + 1).saturating_sub(tried).min(paid_for(allowance));
            let wished = if tried == 0 { 1 } else { wished.max(paid_for(retries.work)).min(tried + 1) };
            self.cut_short |= wished > 0 && left <= setting_up;
            if wished == 0 || left <= setting_up {
                break;
            }
            let cutoff = Cutoff { work: usual_work.min(left - setting_up), time: retries.until };
            let count = wished.min(BATCH).min(left / (setting_up + cutoff.work));
            let batch: Vec<u64> =
                (tried..tried + count).map(|next| (best.replicate + next) % (1 << 32)).collect();
            let run = |&replicate: &u64| {
                let ran = bounded::run(cell, replicate, cutoff);
                let size = size_of(&scenario, &ran);
                let fails = wanted(size) && self.symptom.shows_in(&plan, &ran) && ran.graph.is(self.family);
                (ran.work, fails.then_some((size, replicate, ran)))
            };
            let runs = in_parallel(&batch, run);
            (self.spent, tried) =
                (self.spent + runs.iter().map(|(work, _)| work).sum::<u64>(), tried + count);
            if !(self.effort.watch)(self.spent, self.budget) {
                return Err(unfinished(&plan, Unfinished::Interrupted));
            }
            if let Some((_, replicate, ran)) =
                runs.into_iter().filter_map(|run| run.1).min_by_key(|run| run.0)
            {
                return Ok(Some(FailingTrial::new(scenario, plan, replicate, ran)));
            }
        }
        Ok(None)
    }
}
