//! Checks one network with one order of identifiers, and adds what it shows to the survey.

use faultgap_check::{Answer, Flaw, LegitimateStarts, Question, Resources, Unfinished};
use faultgap_metrics::Conclusion;
use faultgap_rules::Start;

use super::Survey;
use crate::{
    Coverage,
    cell::{self, Fidelity, Instance},
    check::{
        Counterexample, Findings, Task,
        claims::{Evidence, NO_START},
        counterexample::of_flaw,
        judgement::Judgement,
    },
    coverage::{Restriction, is_narrowed},
    effort::check_limits,
};

/// The work of setting up one more instance, for rules that are not slow.
const SETUP_WORK: u64 = 500;

impl Survey<'_> {
    pub(super) fn examine(
        &mut self,
        instance: &Instance,
        is_own: bool,
        finds_starts: bool,
    ) -> Result<Findings, Unfinished> {
        let (task, unread, faults) = (self.task, self.unread, self.faults.clone());
        let (cell, is_judged) = (task.cell, is_own && !self.claims.is_empty());
        let machine = &|| instance.machine_without(unread, &Start::default());
        let watch = &task.progress.of_part();
        let resources = Resources { machine, limits: check_limits(task.plan), watch };
        let (plain, starts_legitimate) = (machine(), cell.setup.start == Start::Legitimate);
        // Where every configuration is within the start values, only an expectation needs the trials' own.
        let needs_starts = match plain.is_bounded() {
            true => starts_legitimate && is_judged,
            false => starts_legitimate || faults.is_some(),
        };
        let starts = needs_starts.then(|| LegitimateStarts::of(machine(), watch)).transpose()?;
        let starts = starts.unwrap_or_default();
        let question = Question {
            resources,
            stabilization: !task.options.containment_only,
            faults: faults.as_ref(),
            known_legitimate: &starts.rows,
            within: cell.check.within,
        };
        let answer = question.answer()?;
        self.judge_properties(instance, is_own, resources)?;
        self.work += starts.work + SETUP_WORK.div_ceil(cell.protocol.describe().slowness);
        if starts_legitimate && !plain.is_bounded() && !starts.are_all {
            self.restrictions.insert(Restriction::SomeLegitimateStarts);
        }
        self.restrictions.extend(is_narrowed(cell, &plain).then_some(Restriction::Domain));
        let stands_in =
            self.fidelity == Fidelity::StandIn && !cell::is_atomic_as_checked(cell, &instance.graph);
        self.restrictions.extend(stands_in.then_some(Restriction::CentralDaemon));
        self.coverage.get_or_insert_with(|| Coverage::new(cell, &answer));
        self.take_in(instance, &answer)?;
        let mut findings = Findings::new(&answer);

        let from = |row: &[i64]| {
            let machine = &|| {
                let mut machine = machine();
                machine.start_only_at(row);
                machine
            };
            Question {
                resources: Resources { machine, ..resources },
                stabilization: true,
                faults: None,
                ..question
            }
            .answer()
        };
        let given = (cell.setup.start == Start::Initial || (is_own && cell.setup.start.is_given()))
            .then(|| instance.machine(&cell.setup.start));
        let given = given.map(|given| given.health().map(|()| given.row().to_vec())).transpose()?;
        // A silent protocol does nothing from a legitimate start.
        let lively = starts.rows.iter().filter(|_| starts_legitimate && !cell.protocol.describe().silent);
        let mut flawed = None;
        for row in given.iter().chain(lively).filter(|row| question.stabilization && !plain.starts_from(row))
        {
            let answer = from(row)?;
            self.take_in(instance, &answer)?;
            let more = Findings { containment: findings.containment.clone(), ..Findings::new(&answer) };
            findings = findings.clone().merge(more.uncounted()).with_means_of(&[findings]);
            self.has_other_starts = true;
            flawed =
                flawed.or(answer.stabilization.iter().any(|found| found.flaw.is_some()).then_some(answer));
        }
        if is_own {
            self.doubt_faults(instance, &answer, starts_legitimate && starts.may_fail);
        }

        let from_given = given.filter(|_| !self.claims.is_empty() && cell.trial.faults.is_empty());
        let from_given = from_given.map(|row| from(&row)).transpose()?;
        let from_given = from_given.or(flawed.filter(|_| cell.trial.faults.is_empty()));
        let answer = from_given.as_ref().unwrap_or(&answer);
        self.restrictions.extend(answer.merges_shifts.then_some(Restriction::MergedShifts));
        let evidence = Evidence { task, instance, answer, finds_starts: finds_starts && !starts.may_fail };
        // Another network may not fit the start, or may lack the victims of the fault.
        let has_victims = faults.iter().all(|faults| faults.has_victims(&instance.graph));
        if is_own || (has_victims && !matches!(cell.setup.start, Start::States { .. })) {
            for (expectation, so_far) in &mut self.claims {
                so_far.add(evidence.judge(expectation, so_far));
            }
        }
        Ok(findings)
    }

    /// Notes what an answer says of stabilization.
    fn take_in(&mut self, instance: &Instance, answer: &Answer) -> Result<(), Unfinished> {
        self.work += answer.work();
        self.restrictions.extend(answer.merges_shifts.then_some(Restriction::MergedShifts));
        if self.stabilizes.conclusion != Conclusion::Broken {
            let judgement = self.stabilization(instance, answer)?;
            self.stabilizes.add(judgement);
        }
        Ok(())
    }

    /// Notes how a trial on this network can fail, or get to where the `answer` has not been.
    fn doubt_faults(&mut self, instance: &Instance, answer: &Answer, may_find_no_start: bool) {
        let Task { cell, options, .. } = self.task;
        let can_leave =
            !options.containment_only && !answer.machine.is_bounded() && !cell.trial.faults.is_empty();
        let is_lone = cell::lone_corruption(cell).is_some();
        if can_leave && (!is_lone || cell::moves_before_the_strike(cell)) {
            self.restrictions.insert(Restriction::StartValues);
        }
        let writes_outside = || {
            let machine = instance.machine(&Start::default());
            cell::corruptions(cell).any(|faults| faults.writes_outside(&machine))
        };
        let doubt = if may_find_no_start {
            NO_START
        } else if !cell::corruptions(cell).all(|faults| faults.has_victims(&instance.graph)) {
            "some of the scenario's networks lack the victims that a fault asks for"
        } else if can_leave && !is_lone && writes_outside() {
            "a fault writes a value outside the start values, and is not one strike on a legitimate start"
        } else {
            return;
        };
        self.stabilizes.add(Judgement::not_shown(doubt));
    }

    fn stabilization(&self, instance: &Instance, answer: &Answer) -> Result<Judgement, Unfinished> {
        let of_starts = answer.stabilization.as_ref().and_then(|found| found.flaw.as_ref());
        let of_faults = answer.containment.as_ref().and_then(|found| found.flaw.as_ref());
        let Some((flaw, case)) = of_starts.or(of_faults) else { return Ok(Judgement::holds(None)) };
        // No daemon has a say in a deadlock that is there from the start.
        let needs_no_daemon = *flaw == Flaw::Deadlock
            && case.steps.is_empty()
            && (case.fault.is_some() || answer.machine.starts_from(&case.start));
        let found = of_flaw(self.task, instance, *flaw, case)?;
        Ok(if needs_no_daemon || self.fidelity == Fidelity::Same {
            Judgement::broken(None, found)
        } else {
            self.doubt(found)
        })
    }

    /// For a run of the daemon that was checked, which is not the scenario's own.
    pub(super) fn doubt(&self, found: Counterexample) -> Judgement {
        let is_transport = self.fidelity == Fidelity::StandIn;
        let what = if is_transport { "the transport" } else { "the scenario's daemon" };
        let cause = format!("under the daemon that was checked, {}; {what} may never do that", found.reason);
        Judgement { counterexample: is_transport.then_some(found), ..Judgement::not_shown(cause) }
    }
}
