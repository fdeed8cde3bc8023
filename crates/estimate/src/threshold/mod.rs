//! Where a scenario's expectations stop holding, as one key varies.

mod axis;
mod claims;
mod probe;
mod search;
mod verdict;

use axis::KeyAxis;
pub use axis::Range;
use faultgap_campaign::{Catalogue, Document, Failure, Plan};
use faultgap_results::answer::{KeyUnit, Threshold};
use faultgap_settings::Problem;
use probe::Prober;

use crate::{Effort, workers::TrialBudget};

/// The range is first cut into so many parts, or into fewer if each value needs splitting.
const PARTS: u32 = 16;

/// The plan at the start of the range, and the answer for each of its cells that has an expectation.
pub fn threshold(
    document: &Document,
    catalogue: &Catalogue,
    range: &Range,
    effort: Effort,
) -> Result<(Plan, Vec<Threshold>), Failure> {
    let plan_with = |value: &str| {
        let plan = Plan::new(&document.clone().vary(&range.key, value)?, catalogue)?;
        match plan.manifest.expectations.iter().position(|expectation| !expectation.formulas.is_empty()) {
            Some(index) => Err(plan.explain(Problem::at(
                &format!("expect.{index}"),
                "a threshold needs bounds that are numbers",
            ))),
            None => Ok(plan),
        }
    };
    let mut axis = KeyAxis::new(range)?;
    let gates = axis.gates(range)?;
    let (first, last) = (plan_with(&axis.write(axis.from))?, plan_with(&axis.write(axis.to))?);
    if first.cells[0].resolved.to_value() == last.cells[0].resolved.to_value() {
        return Err(Problem::at("--vary", format!("`{}` has no effect on a trial", range.key)).into());
    }
    let is_whole = axis.scale == KeyUnit::Plain && axis.from.fract() == 0.0 && axis.to.fract() == 0.0;
    if axis.step.is_none() && is_whole && plan_with(&axis.write(axis.from + 0.5)).is_err() {
        axis.step = Some(1.0);
    }
    let cells: Vec<usize> =
        (0..first.cells.len()).filter(|&cell| !claims::of_cell(&first, cell).is_empty()).collect();
    if cells.is_empty() {
        let hint = "add one, such as `expect: [{metric: availability, stat: mean, at_least: 99%}]`";
        return Err(Failure::bad_input("the scenario has no expectation that could stop holding").hint(hint));
    }
    let (budget, plan_at) = (TrialBudget::new(effort.most), &|value| plan_with(&axis.write(value)));
    let answers = effort.spend(|workers| {
        let answer = |&cell: &usize| {
            let is_rare =
                claims::of_cell(&first, cell).iter().any(|claim| claims::rare_event(claim, &first).is_some());
            let parts = if is_rare { PARTS / 4 } else { PARTS };
            let mut prober = Prober::new(plan_at, cell, workers, budget);
            let found = search::search(&mut prober, &axis, parts, range.within)?;
            Ok(verdict::describe(&found, &prober, &axis, &first.manifest, &gates))
        };
        cells.iter().map(answer).collect()
    })?;
    Ok((first, answers))
}
