//! Checks one cell on each of its networks and identifiers, and gathers the verdict.

use std::collections::BTreeSet;

use faultgap_check::{Answer, Faults, Flaw, Question, Unfinished};
use faultgap_metrics::Conclusion;
use faultgap_results::Expectation;
use faultgap_rules::{Input, Start};
use faultgap_topology::Shape;

use super::{
    Counterexample, Findings, Task, Verdict,
    claims::{Evidence, Judgement},
    counterexample::of_flaw,
    networks,
};
use crate::{
    Coverage,
    cell::{self, Fidelity, Instance},
    check_limits,
    coverage::{Restriction, is_narrowed, stop_of_trials},
    expectations_of, labels,
};

/// The [work](Answer::work) that may go into other orders of identifiers and other draws of the network. That is a
/// second or so, and ten times as much if an expectation hangs on it.
const SPARE_WORK: u64 = 1_000_000;
/// The work of setting up one more instance.
const SETUP_WORK: u64 = 500;
/// The work of finding one legitimate start.
const START_WORK: u64 = 10;
/// The legitimate starts of at least this many replicates are tried, which are those that a search steers.
const LEAST_REPLICATES: u64 = 64;

/// What an instance is checked for.
#[derive(Clone, Copy)]
struct Use {
    /// A trial of the scenario can have its network.
    is_own: bool,
    /// Its worst values are among the findings.
    is_reported: bool,
    /// So are its counts.
    is_counted: bool,
}

pub struct Survey<'a> {
    task: Task<'a>,
    unread: &'a [Input],
    faults: Option<Faults>,
    fidelity: Fidelity,
    spare_work: u64,
    by_size: Vec<Findings>,
    claims: Vec<(&'a Expectation, Judgement)>,
    /// Whether the protocol stabilizes.
    stabilizes: Judgement,
    restrictions: BTreeSet<Restriction>,
    coverage: Option<Coverage>,
}

impl<'a> Survey<'a> {
    /// The rules must do without the `unread` inputs.
    pub(super) fn new(task: Task<'a>, unread: &'a [Input]) -> Self {
        let Task { plan, cell, options, .. } = task;
        let expectations = expectations_of(plan, task.index).filter(|_| !options.no_expect);
        let claims: Vec<_> = expectations.map(|expectation| (expectation, Judgement::holds(None))).collect();
        let fidelity = cell::daemon(cell).expect("the cell was admitted").1;
        Self {
            faults: match options.containment_only {
                true if cell.trial.faults.is_empty() => Some(Faults::at_one_node()),
                true => cell::corruption(cell),
                false => cell::lone_corruption(cell),
            },
            spare_work: SPARE_WORK * if claims.is_empty() { 1 } else { 10 }
                / cell.protocol.describe().slowness,
            by_size: Vec::new(),
            stabilizes: Judgement::holds(None),
            restrictions: (fidelity == Fidelity::StandIn)
                .then_some(Restriction::CentralDaemon)
                .into_iter()
                .collect(),
            coverage: None,
            task,
            unread,
            fidelity,
            claims,
        }
    }

    pub fn of(mut self, instances: &[Instance]) -> Result<Verdict, Unfinished> {
        let Task { cell, options, .. } = self.task;
        if options.containment_only && self.faults.is_none() {
            self.stabilizes = Judgement::not_shown(
                "a check tries one fault that only corrupts, such as `corrupt`, and the scenario has others",
            );
        }
        let (is_own, mut work) = (options.all_trees.is_none(), 0);
        for instance in instances {
            let numberings = match is_own || self.unread.contains(&Input::Index) {
                true => vec![instance.clone()],
                false => networks::with_every_root(instance),
            };
            for instance in &numberings {
                work = self.in_every_order(instance, Use { is_own, is_reported: true, is_counted: true })?;
            }
        }
        if !(is_own && cell.source.is_fixed()) {
            let is_within = |most| cell.source.guarantees(Shape::Tree) && cell.source.node_count() <= most;
            let own =
                options.all_trees.is_none_or(is_within).then(|| networks::of_all_trials(cell)).flatten();
            match own.filter(|own| cell.source.is_fixed() || self.affords(own.len() as u64, work)) {
                Some(own) => {
                    let usage = Use { is_own: true, is_reported: is_own, is_counted: false };
                    own.iter().try_for_each(|instance| self.in_every_order(instance, usage).map(drop))?;
                }
                None => {
                    self.restrictions
                        .insert(options.all_trees.map_or(Restriction::FirstNetwork, Restriction::Trees));
                }
            }
        }
        Ok(self.verdict())
    }

    /// Whether to check this many more instances of about this much `work`. After a flaw, none are needed.
    fn affords(&self, count: u64, work: u64) -> bool {
        self.stabilizes.conclusion.holds() && count.saturating_mul(work) <= self.spare_work
    }

    /// Gives the work that it took.
    fn in_every_order(&mut self, instance: &Instance, usage: Use) -> Result<u64, Unfinished> {
        let replicates = self.replicates(instance, usage);
        let starts = instance.legitimate_starts(replicates);
        let work = self.examine(instance, starts.as_deref(), usage)? + replicates * START_WORK;
        if self.unread.contains(&Input::DrawnConstants) {
            return Ok(work);
        }
        let orders = networks::orders(instance).filter(|&orders| self.affords(orders, work));
        let Some(others) = orders.and_then(|orders| networks::in_other_orders(instance, orders)) else {
            self.restrictions.insert(Restriction::FirstIdentifiers);
            return Ok(work);
        };
        let usage = Use { is_counted: false, ..usage };
        let more = others.iter().map(|other| self.examine(other, starts.as_deref(), usage));
        let more = more.sum::<Result<u64, _>>()?;
        self.spare_work = self.spare_work.saturating_sub(more);
        Ok(work + more)
    }

    /// How many replicates' legitimate starts to look at. An unbounded variable can have other values there than
    /// its start values.
    fn replicates(&self, instance: &Instance, usage: Use) -> u64 {
        let (is_judged, is_bounded) =
            (usage.is_own && !self.claims.is_empty(), instance.machine(&Start::default()).is_bounded());
        match (is_judged, is_bounded) {
            _ if self.faults.is_none() => 0,
            (true, false) => LEAST_REPLICATES.max(self.task.plan.manifest.trials),
            (false, true) => 0,
            _ => LEAST_REPLICATES,
        }
    }

    fn examine(
        &mut self,
        instance: &Instance,
        starts: Option<&[Vec<i64>]>,
        usage: Use,
    ) -> Result<u64, Unfinished> {
        let (task, unread) = (self.task, self.unread);
        let question = Question {
            machine: &|| instance.machine_without(unread, &Start::default()),
            stabilization: !task.options.containment_only,
            faults: self.faults.as_ref(),
            known_legitimate: starts.unwrap_or_default(),
            limits: check_limits(task.plan),
            watch: task.watch,
        };
        let mut answer = question.answer()?;
        let has_given_start =
            matches!(task.cell.setup.start, Start::States { .. }) && task.cell.trial.faults.is_empty();
        let given = || {
            let mut machine = instance.machine_without(unread, &task.cell.setup.start);
            machine.start_only_here();
            machine
        };
        let from_given = (has_given_start && usage.is_own && !self.claims.is_empty())
            .then(|| Question { machine: &given, stabilization: true, faults: None, ..question }.answer());
        let from_given = from_given.transpose()?;

        let merges_shifts =
            answer.merges_shifts || from_given.as_ref().is_some_and(|given| given.merges_shifts);
        self.restrictions.extend(merges_shifts.then_some(Restriction::MergedShifts));
        self.restrictions.extend(is_narrowed(task.cell, &answer.machine).then_some(Restriction::Domain));
        let evidence = Evidence {
            task,
            instance,
            answer: from_given.as_ref().unwrap_or(&answer),
            is_from_given_start: from_given.is_some(),
            finds_starts: starts.is_some(),
        };
        for (expectation, so_far) in &mut self.claims {
            let judgement = evidence.judge(expectation, so_far);
            if usage.is_own || judgement.conclusion == Conclusion::Broken {
                so_far.add(judgement);
            }
        }
        if self.stabilizes.conclusion != Conclusion::Broken {
            let judgement = self.stabilization(instance, &mut answer)?;
            self.stabilizes.add(judgement);
        }
        self.coverage.get_or_insert_with(|| Coverage::new(task.cell, &answer));
        if usage.is_reported {
            let findings = Findings::new(&answer, usage.is_counted);
            let same_size = self.by_size.pop_if(|last| last.nodes == findings.nodes);
            self.by_size.extend(same_size.into_iter().chain([findings]).reduce(Findings::merge));
        }
        Ok(answer.work() + SETUP_WORK)
    }

    fn stabilization(&self, instance: &Instance, answer: &mut Answer) -> Result<Judgement, Unfinished> {
        let of_starts = answer.stabilization.as_ref().and_then(|found| found.flaw.as_ref());
        let of_faults = answer.containment.as_ref().and_then(|found| found.flaw.as_ref());
        let Some((flaw, case)) = of_starts.or(of_faults) else { return Ok(Judgement::holds(None)) };
        // No daemon has a say in a deadlock that is there from the start.
        let needs_no_daemon = *flaw == Flaw::Deadlock
            && case.steps.is_empty()
            && (case.fault.is_some() || answer.machine.starts_from(&case.start));
        let found = of_flaw(self.task, instance, *flaw, case)?;
        let doubt = |found: &Counterexample, what| {
            format!("under the daemon that was checked, {}; {what}", found.reason)
        };
        Ok(match self.fidelity {
            _ if needs_no_daemon => Judgement::broken(None, found),
            Fidelity::Same => Judgement::broken(None, found),
            Fidelity::Superset => {
                Judgement::not_shown(doubt(&found, "the scenario's daemon may never do that"))
            }
            Fidelity::StandIn => Judgement {
                counterexample: Some(found.clone()),
                ..Judgement::not_shown(doubt(&found, "the transport may never do that"))
            },
        })
    }

    fn coverage(&self) -> Coverage {
        let Task { cell, options, .. } = self.task;
        let mut covers = self.coverage.clone().expect("there is a network");
        if let Some(most) = options.all_trees {
            covers.networks = format!("every shape of tree with up to {most} nodes");
            covers.roots = match self.unread.contains(&Input::Index) {
                true => "the rules read no index, so each shape has one numbering",
                false => "every node of a shape gets every index, in one numbering for each",
            }
            .to_owned();
        } else if self.restrictions.contains(&Restriction::FirstNetwork) {
            covers.networks = Restriction::FirstNetwork.words();
        } else if !cell.source.is_fixed() {
            covers.networks = "every tree of the scenario's size".to_owned();
            covers.roots = "every numbering of the nodes".to_owned();
        }
        if self.restrictions.contains(&Restriction::FirstIdentifiers) {
            covers.identifiers = Restriction::FirstIdentifiers.words();
        } else if !self.unread.contains(&Input::DrawnConstants) {
            covers.identifiers = "every order".to_owned();
        }
        if !self.claims.is_empty() {
            covers.stop += &stop_of_trials(cell);
        }
        covers
    }

    fn verdict(mut self) -> Verdict {
        let (Task { plan, cell, options, index, .. }, covers) = (self.task, self.coverage());
        let proved_only_for: Vec<String> = self.restrictions.iter().map(|only| only.words()).collect();
        for (_, judgement) in self.claims.iter_mut().filter(|_| !proved_only_for.is_empty()) {
            judgement.add(Judgement::not_shown(format!("proved only for {}", proved_only_for.join(" and "))));
        }
        let expectations =
            self.claims.iter().map(|(expectation, judgement)| judgement.claim(plan, expectation));
        let expectations: Vec<_> = expectations.collect();
        let mut whole = self.stabilizes;
        for ((_, judgement), claim) in self.claims.into_iter().zip(&expectations) {
            let cause = match judgement.conclusion {
                Conclusion::NotShown => judgement.cause.map(|cause| format!("{}: {cause}", claim.claim)),
                _ => judgement.cause,
            };
            whole.add(Judgement { cause, worst: None, ..judgement });
        }
        let outside = cell
            .outside
            .iter()
            .map(|problem| format!("outside the protocol's assumptions: {}", problem.message));
        Verdict {
            cell: labels(plan, index),
            protocol: cell.written["protocol"].clone(),
            daemon: cell::daemon(cell).expect("the cell was admitted").0,
            passed: whole.conclusion.holds(),
            conclusion: whole.conclusion,
            cause: whole.cause,
            covers,
            proved_only_for,
            findings: self.by_size.iter().cloned().reduce(Findings::merge).expect("there is a network"),
            by_size: if options.all_trees.is_some() { self.by_size } else { Vec::new() },
            expectations,
            notes: outside.chain(whole.counterexample.iter().flat_map(|found| found.note.clone())).collect(),
            counterexample: whole.counterexample,
        }
    }
}
