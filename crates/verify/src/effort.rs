//! The threads, budgets and limits that work may use, and what the user is told when they do not suffice.

use std::num::NonZeroUsize;

use faultgap_campaign::{Catalogue, Cell, Exit, Failure, Plan, thread_pool, workers};
use faultgap_check::{Limit, Limits, Unfinished, Watch};
use faultgap_settings::Problem;
use rayon::prelude::*;

/// How a search or a shrinking may work.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    pub catalogue: &'a Catalogue,
    /// In moves and events. By default, about ten seconds' worth.
    pub budget: Option<u64>,
    /// Worker threads. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Hears of progress, and says whether to go on.
    pub watch: Watch<'a>,
}

impl Effort<'_> {
    pub(crate) fn budget_for(&self, cell: &Cell) -> u64 {
        /// About ten seconds on two cores.
        const USUAL: u64 = 120_000_000;
        self.budget.unwrap_or(USUAL / cell.protocol.describe().slowness)
    }
}

/// Does `work` in a pool of so many threads, which all that it does in parallel then shares.
pub(crate) fn on_workers<T: Send>(
    jobs: Option<NonZeroUsize>,
    work: impl FnOnce() -> Result<T, Failure> + Send,
) -> Result<T, Failure> {
    thread_pool(workers(jobs))?.install(work)
}

/// Maps the items in parallel, each as a task of its own, since they can differ greatly in cost.
pub(crate) fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    items.par_iter().with_max_len(1).map(work).collect()
}

pub(crate) fn check_limits(plan: &Plan) -> Limits {
    Limits { states: plan.limits.states, transitions: plan.limits.transitions }
}

pub(crate) fn unfinished(plan: &Plan, why: Unfinished) -> Failure {
    let limits = check_limits(plan);
    match why {
        Unfinished::TooLarge(size) => {
            let message = format!("{size} configurations are past the limit of {}", limits.states);
            let hint =
                "use fewer nodes, narrow `check.domain`, raise `limits.states`, or try `faultgap search`";
            plan.explain(Problem::at("topology", message).hint(hint))
        }
        Unfinished::TooManyNodes(most) => {
            let message = format!("containment, fairness and invariants are checked on at most {most} nodes");
            plan.explain(Problem::at("topology", message).hint("try `faultgap search`"))
        }
        Unfinished::RanOut(limit) => {
            let (most, limit) = match limit {
                Limit::States => (limits.states, "states"),
                Limit::Transitions => (limits.transitions, "transitions"),
            };
            let message = format!("the check ran past the limit of {most} {limit}, so it shows nothing");
            let hint = format!("use fewer nodes, or raise `limits.{limit}`");
            Failure::could_not_finish(message).hint(hint)
        }
        Unfinished::Failed(reason) | Unfinished::RulesFailed(reason) => Failure::could_not_finish(reason),
        Unfinished::LevelsDrift | Unfinished::LevelsMatter => unreachable!("a question deals with levels"),
        Unfinished::Interrupted => Failure::new(Exit::Interrupted, "interrupted, with nothing to show"),
    }
}
