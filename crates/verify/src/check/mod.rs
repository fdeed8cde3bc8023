//! `faultgap check`, cell by cell.

mod claims;
mod counterexample;
mod findings;
mod judgement;
mod networks;
mod process;
mod progress;
mod result;
mod survey;
mod task;

use faultgap_campaign::{Catalogue, Exit, Failure, Plan};
use faultgap_check::{MOST_NODES, Unfinished, Watch};
use faultgap_rules::{Input, Start};
use faultgap_settings::Problem;

pub use findings::Findings;
use networks::networks;
use progress::Progress;
pub use result::{CheckResult, Claim, Counterexample};
use survey::Survey;
pub use task::CheckOptions;
use task::Task;

use crate::{
    cell::{self, Instance},
    effort::{check_limits, on_workers, unfinished},
};

/// A verdict for each cell. Whatever is plainly too large is refused before any is checked.
pub fn check(
    plan: &Plan,
    catalogue: &Catalogue,
    options: CheckOptions,
    watch: Watch,
) -> Result<Vec<CheckResult>, Failure> {
    let progress = &Progress::new(watch);
    let task = |(index, cell)| Task { plan, index, cell, catalogue, options, progress };
    let tasks: Vec<Task> = plan.cells.iter().enumerate().map(task).collect();
    let admitted = tasks.iter().map(Task::admit).collect::<Result<Vec<_>, _>>()?;
    let hoped = &[Input::DrawnConstants, Input::Index][..1 + usize::from(options.family.is_some())];
    let check = |(task, instances): (Task, Vec<Instance>)| {
        if task.cell.setup.execution.is_process() {
            return task.check_process(&instances);
        }
        let largest = instances.last().expect("there is a network");
        let verdict = largest.with_fewest_inputs(hoped, |unread| Survey::new(task, unread).of(&instances));
        verdict.map_err(|why| unfinished(plan, why))
    };
    on_workers(options.jobs, || tasks.into_iter().zip(admitted).map(check).collect())
}

impl<'a> Task<'a> {
    /// The networks on which to check the cell.
    fn admit(&self) -> Result<Vec<Instance<'a>>, Failure> {
        let Self { plan, cell, options, .. } = *self;
        if !cell.setup.execution.is_process() && !cell.setup.execution.keeps_legitimacy() {
            let problem =
                Problem::at("execution", "over `cached`, nodes move on stale copies, as under no daemon");
            return Err(plan.explain(problem.hint("check a daemon or `atomic`, or try `faultgap search`")));
        }
        let instances = networks(cell, options.family).map_err(|problem| plan.explain(problem))?;
        if cell.setup.execution.is_process() {
            return instances
                .iter()
                .try_for_each(|instance| self.admit_process(instance))
                .map(|()| instances);
        } else if cell.check.within.is_some() && options.containment_only {
            return Err(plan.explain(Problem::at(
                "check.within",
                "is about all starts, which --containment leaves out",
            )));
        } else if cell.is_fair() && instances.iter().any(|instance| instance.graph.node_count() > MOST_NODES)
        {
            return Err(unfinished(plan, Unfinished::TooManyNodes(MOST_NODES)));
        }
        for instance in &instances {
            let machine =
                instance.try_machine(None, &Start::default()).map_err(|problem| plan.explain(problem))?;
            if !options.containment_only {
                faultgap_check::admit(&machine, check_limits(plan)).map_err(|why| self.too_large(why))?;
            }
        }
        Ok(instances)
    }

    fn too_large(&self, why: Unfinished) -> Failure {
        let mut failure = unfinished(self.plan, why);
        if failure.exit == Exit::BadInput && cell::corruption(self.cell).is_some() {
            failure.hint.get_or_insert_default().insert_str(0, "check only the faults with --containment, ");
        }
        failure
    }
}
