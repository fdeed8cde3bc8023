//! Checks one cell on each of its networks and identifiers, and gathers the verdict.

mod instance;
mod properties;

use std::collections::BTreeSet;

use faultgap_check::{Faults, Unfinished};

use faultgap_results::Expectation;
use faultgap_rules::{Input, Start};

use super::{CheckResult, Findings, Task, judgement::Judgement, networks};
use crate::{
    Coverage,
    cell::{self, Fidelity, Instance},
    coverage::{EVERY_ROOT, Restriction, stop_of_trials},
    effort::in_parallel,
};

/// The [work](faultgap_check::Answer::work) that may go into other orders of identifiers and other draws of the network. That is a
/// few seconds, and five times as much if an expectation hangs on it.
const SPARE_WORK: u64 = 2_000_000;

/// So many instances are checked at once. Each knows what the earlier batches have shown, whatever the threads.
const BATCH: usize = 32;

#[derive(Clone)]
pub struct Survey<'a> {
    task: Task<'a>,
    unread: &'a [Input],
    faults: Option<Faults>,
    fidelity: Fidelity,
    spare_work: u64,
    /// The work that has been done.
    work: u64,
    by_size: Vec<Findings>,
    claims: Vec<(&'a Expectation, Judgement)>,
    /// Whether the protocol stabilizes.
    stabilizes: Judgement,
    /// Whether its invariants, step properties and recurring steps hold, if it has any.
    properties: Option<Judgement>,
    /// It is one of several that work at once, and starts no more.
    is_fork: bool,
    restrictions: BTreeSet<Restriction>,
    coverage: Option<Coverage>,
    /// Runs were also followed from a start of the scenario that is outside the start values.
    has_other_starts: bool,
}

impl<'a> Survey<'a> {
    /// The rules must do without the `unread` inputs.
    pub(super) fn new(task: Task<'a>, unread: &'a [Input]) -> Self {
        let Task { cell, options, .. } = task;
        let claims: Vec<_> =
            task.expectations().map(|expectation| (expectation, Judgement::holds(None))).collect();
        let fidelity = cell::daemon(cell).expect("the cell was admitted").1;
        let machine = Instance::of(cell, 0).machine(&Start::default());
        Self {
            faults: match options.containment_only {
                true if cell.trial.faults.is_empty() => Some(Faults::at_one_node()),
                true => cell::corruption(cell),
                // No fault takes bounded variables to where no start is.
                false => cell::lone_corruption(cell)
                    .or_else(|| cell::corruption(cell).filter(|_| !machine.is_bounded())),
            },
            spare_work: SPARE_WORK * if claims.is_empty() { 1 } else { 5 }
                / cell.protocol.describe().slowness,
            work: 0,
            by_size: Vec::new(),
            stabilizes: Judgement::holds(None),
            restrictions: BTreeSet::new(),
            properties: machine.has_properties().then(|| Judgement::holds(None)),
            is_fork: false,
            coverage: None,
            has_other_starts: false,
            task,
            unread,
            fidelity,
            claims,
        }
    }

    pub fn of(mut self, instances: &[Instance<'a>]) -> Result<CheckResult, Unfinished> {
        let Task { cell, options, .. } = self.task;
        if options.containment_only && self.faults.is_none() {
            self.stabilizes = Judgement::not_shown(
                "a check tries one fault that only corrupts, such as `corrupt`, and the scenario has others",
            );
        }
        let is_own = options.family.is_none();
        let numberings = |instance: &Instance<'a>| match is_own || self.unread.contains(&Input::Index) {
            true => vec![instance.clone()],
            false => networks::with_every_root(instance),
        };
        let instances: Vec<_> = instances.iter().flat_map(numberings).collect();
        for findings in self.each(&instances, |survey, instance| survey.in_every_order(instance, is_own))? {
            findings.add_to(&mut self.by_size);
        }
        if !(is_own && cell.source.is_fixed()) {
            let own = self.on_own_networks()?;
            if is_own {
                let first = self.by_size.pop().expect("there is a network");
                self.by_size.push(match own {
                    Some(own) => Findings { networks: own.len() as u32, ..first.over(&own) },
                    None => first.with_means_of(&[]),
                });
            }
        }
        let cases = self.by_size.iter().flat_map(|found| &found.containment).map(|found| found.cases);
        if options.containment_only && cases.max() == Some(0) {
            self.stabilizes.add(Judgement::not_shown("no strike changes any legitimate configuration"));
        }
        Ok(self.verdict())
    }

    /// Checks the instances, on several threads if there are several.
    fn each(
        &mut self,
        instances: &[Instance],
        check: impl Fn(&mut Self, &Instance) -> Result<Findings, Unfinished> + Sync,
    ) -> Result<Vec<Findings>, Unfinished> {
        if self.is_fork || instances.len() == 1 {
            return instances.iter().map(|instance| check(self, instance)).collect();
        }
        let mut all = Vec::new();
        for batch in instances.chunks(BATCH) {
            let check = |instance: &Instance| {
                let mut fork = Self { is_fork: true, work: 0, ..self.clone() };
                check(&mut fork, instance).map(|findings| (findings, fork))
            };
            for checked in in_parallel(batch, check) {
                let (findings, fork) = checked?;
                all.push(findings);
                self.join(fork);
            }
        }
        Ok(all)
    }

    fn join(&mut self, fork: Self) {
        self.work += fork.work;
        self.stabilizes.add(fork.stabilizes);
        self.properties.iter_mut().zip(fork.properties).for_each(|(own, its)| own.add(its));
        self.claims.iter_mut().zip(fork.claims).for_each(|((_, own), (_, its))| own.add(its));
        self.restrictions.extend(fork.restrictions);
        self.coverage = self.coverage.take().or(fork.coverage);
        self.has_other_starts |= fork.has_other_starts;
    }

    /// The findings on each network that a trial can have, if they can all be checked.
    fn on_own_networks(&mut self) -> Result<Option<Vec<Findings>>, Unfinished> {
        let Task { cell, options, .. } = self.task;
        let own = options
            .family
            .is_none_or(|family| family.includes(cell))
            .then(|| networks::of_all_trials(cell))
            .flatten();
        let each_work = if options.family.is_some() { 0 } else { self.work };
        let Some(own) = own.filter(|own| cell.source.is_fixed() || self.affords(own.len() as u64, each_work))
        else {
            self.restrictions.insert(options.family.map_or(Restriction::FirstNetwork, Restriction::Family));
            return Ok(None);
        };
        self.each(&own, |survey, instance| survey.in_every_order(instance, true)).map(Some)
    }

    /// Whether to check this many more instances of about this much `work`. After a flaw, none are needed.
    fn affords(&self, count: u64, work: u64) -> bool {
        self.stabilizes.conclusion.holds() && count.saturating_mul(work) <= self.spare_work
    }

    /// The network `is_own` if a trial of the scenario can have it.
    fn in_every_order(&mut self, instance: &Instance, is_own: bool) -> Result<Findings, Unfinished> {
        let is_judged = is_own && !self.claims.is_empty() && self.task.cell.setup.start == Start::Legitimate;
        let (finds_starts, before) = (!is_judged || instance.finds_starts(), self.work);
        let first = self.examine(instance, is_own, finds_starts)?;
        if self.unread.contains(&Input::DrawnConstants) {
            return Ok(first);
        }
        // Whoever asks for all networks has asked for all the work.
        let each_work = if self.task.options.family.is_some() { 0 } else { self.work - before };
        let orders = networks::orders(instance).filter(|&orders| self.affords(orders, each_work));
        let Some(others) = orders.and_then(|orders| networks::in_other_orders(instance, orders)) else {
            self.restrictions.insert(Restriction::FirstIdentifiers);
            return Ok(first.with_means_of(&[]));
        };
        let mut all = self.each(&others, |survey, other| survey.examine(other, is_own, finds_starts))?;
        all.push(first.clone());
        self.spare_work = self.spare_work.saturating_sub(self.work - before);
        Ok(first.over(&all))
    }

    fn coverage(&self) -> Coverage {
        let Task { cell, options, .. } = self.task;
        let mut covers = self.coverage.clone().expect("there is a network");
        if let Some(family) = options.family {
            covers.networks = family.words();
            covers.roots = match self.unread.contains(&Input::Index) {
                true => "the rules read no index, so each shape has one numbering",
                false => EVERY_ROOT,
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
        } else if cell.setup.identifiers.is_some() {
            covers.identifiers = "all that the scenario can give out".to_owned();
        } else if !self.unread.contains(&Input::DrawnConstants) {
            covers.identifiers = "every order".to_owned();
        }
        if self.has_other_starts {
            covers.start_values += "; the scenario's own start";
        }
        if !self.claims.is_empty() {
            covers.stop += &stop_of_trials(cell);
        }
        covers
    }

    fn verdict(mut self) -> CheckResult {
        let (Task { cell, options, .. }, covers) = (self.task, self.coverage());
        let proved_only_for: Vec<String> = self.restrictions.iter().map(|only| only.words()).collect();
        let is_beyond = options.family.is_some_and(|family| !family.includes(cell));
        let hint = if is_beyond { "; give the scenario a `topology` that is among them" } else { "" };
        for (_, judgement) in self.claims.iter_mut().filter(|_| !proved_only_for.is_empty()) {
            judgement.add(Judgement::not_shown(format!(
                "proved only for {}{hint}",
                proved_only_for.join(" and ")
            )));
        }
        // A trial that breaks an invariant ends there, with no values.
        let may_be_violated =
            self.properties.as_ref().filter(|_| !cell.protocol.describe().invariants.is_empty());
        for (_, judgement) in
            self.claims.iter_mut().filter(|_| may_be_violated.is_some_and(|found| !found.conclusion.holds()))
        {
            judgement.add(Judgement::not_shown("a trial may break an invariant"));
        }
        let properties = self.properties.as_ref().map(|judgement| judgement.conclusion);
        let mut whole = self.properties.unwrap_or_else(|| Judgement::holds(None));
        whole.add(self.stabilizes);
        for findings in &mut self.by_size {
            findings.worst_networks.retain(|_| options.family.is_some());
            if self.unread.contains(&Input::DrawnConstants) {
                findings.worst_networks.iter_mut().for_each(|network| network.identifiers = None);
            }
        }
        CheckResult {
            proved_only_for,
            properties,
            ..self.task.result(whole, self.claims, self.by_size, covers)
        }
    }
}
