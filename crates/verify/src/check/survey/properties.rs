//! Judges the protocol's invariants, step properties and recurring steps on one network.

use faultgap_check::{Beginning, Breach, LegitimateStarts, Resources, Unfinished, properties};
use faultgap_metrics::Conclusion;
use faultgap_rules::Start;

use super::Survey;
use crate::{
    cell::{self, Fidelity, Instance},
    check::{counterexample::of_breach, judgement::Judgement},
    coverage::Restriction,
};

impl Survey<'_> {
    pub(super) fn judge_properties(
        &mut self,
        instance: &Instance,
        is_own: bool,
        resources: Resources,
    ) -> Result<(), Unfinished> {
        let (cell, options) = (self.task.cell, self.task.options);
        let is_spelt_out = matches!(cell.setup.start, Start::States { .. });
        // On another network, a start that is spelt out does not fit.
        let Some(so_far) = self.properties.as_ref().filter(|_| is_own || !is_spelt_out) else {
            return Ok(());
        };
        if so_far.conclusion == Conclusion::Broken {
            return Ok(());
        }
        let machine = (resources.machine)();
        let rows = if options.containment_only || cell.setup.start == Start::Legitimate {
            let starts = LegitimateStarts::of((resources.machine)(), resources.watch)?;
            self.restrictions.extend((!starts.are_all).then_some(Restriction::SomeLegitimateStarts));
            Some(starts.rows)
        } else if cell.setup.start.is_given() {
            let given = instance.machine(&cell.setup.start);
            Some(vec![given.health().map(|()| given.row().to_vec())?])
        } else {
            None
        };
        let faults = if options.containment_only { self.faults.clone() } else { cell::lone_corruption(cell) };
        let beginning = match (&rows, &faults) {
            (Some(rows), Some(faults)) => Beginning::Struck(rows, faults),
            (Some(rows), None) => Beginning::At(rows),
            (None, _) => Beginning::Anywhere,
        };
        let only_corrupts = cell::corruptions(cell).count() == cell.trial.faults.len();
        let covers_faults = match beginning {
            _ if cell.trial.faults.is_empty() => true,
            Beginning::Anywhere => only_corrupts && machine.is_bounded(),
            Beginning::At(_) => false,
            Beginning::Struck(..) => cell::lone_corruption(cell).is_some(),
        };
        let found = properties(beginning, resources)?;
        let judgement = match (found.breach, found.only_first) {
            (Some((breach, case)), _) => {
                let found = of_breach(self.task, instance, &breach, &case)?;
                let needs_no_daemon = case.steps.is_empty() && matches!(breach, Breach::Invariant(_));
                if needs_no_daemon || self.fidelity == Fidelity::Same {
                    Judgement::broken(None, found)
                } else {
                    self.doubt(found)
                }
            }
            (None, Some(count)) => Judgement::not_shown(format!(
                "the levels drift for ever, and its invariants and recurring steps were tried on only {count} configurations"
            )),
            _ if !covers_faults => Judgement::not_shown(
                "its invariants and recurring steps hold, but not all of the scenario's faults were tried",
            ),
            _ => Judgement::holds(None),
        };
        self.properties.iter_mut().for_each(|so_far| so_far.add(judgement.clone()));
        Ok(())
    }
}
