//! One cell to check, and what is said of it in the end.

use std::num::NonZeroUsize;

use faultgap_campaign::{Catalogue, Cell, Plan};
use faultgap_metrics::Conclusion;
use faultgap_results::Expectation;

use super::{findings::Findings, judgement::Judgement, progress::Progress, result::CheckResult};
use crate::{
    Coverage, Family,
    cell::{self, expectations_of, labels},
};

/// What a check ranges over.
#[derive(Clone, Copy, Debug, Default)]
pub struct CheckOptions {
    /// Check what follows a fault, and not what follows every start.
    pub containment_only: bool,
    /// Check these networks, in place of the scenario's.
    pub family: Option<Family>,
    /// Worker threads. By default, one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Leave the scenario's expectations out.
    pub no_expect: bool,
}

/// One cell to check.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub plan: &'a Plan,
    pub index: usize,
    pub cell: &'a Cell,
    pub catalogue: &'a Catalogue,
    pub options: CheckOptions,
    pub progress: &'a Progress<'a>,
}

impl<'a> Task<'a> {
    /// Those that the check is to judge.
    pub fn expectations(self) -> impl Iterator<Item = &'a Expectation> {
        expectations_of(self.plan, self.index).filter(move |_| !self.options.no_expect)
    }

    /// `protocol` is the judgement on all but the expectations, which are the `claims`.
    pub fn result(
        self,
        protocol: Judgement,
        claims: Vec<(&Expectation, Judgement)>,
        by_size: Vec<Findings>,
        covers: Coverage,
    ) -> CheckResult {
        let (mut whole, mut expectations) = (protocol, Vec::new());
        for (expectation, judgement) in claims {
            let claim = expectations.push_mut(judgement.claim(self.plan, expectation));
            let cause = match judgement.conclusion {
                Conclusion::NotShown => judgement.cause.map(|cause| format!("{}: {cause}", claim.claim)),
                _ => judgement.cause,
            };
            whole.add(Judgement { cause, worst: None, ..judgement });
        }
        let outside = self.cell.outside.iter();
        let outside =
            outside.map(|problem| format!("outside the protocol's assumptions: {}", problem.message));
        let findings = by_size.iter().cloned().reduce(Findings::merge).expect("there is a network");
        let census = findings.stabilization.as_ref().map(|found| found.census);
        let is_vacuous = census.is_some_and(|census| census.legitimate == census.configurations);
        let vacuous = is_vacuous.then(|| "every start is legitimate, so there is nothing to converge from; is the test of legitimacy right?".to_owned());
        let of_counterexample = whole.counterexample.iter().flat_map(|found| found.note.clone());
        CheckResult {
            cell: labels(self.plan, self.index),
            protocol: self.cell.written["protocol"].clone(),
            daemon: cell::daemon(self.cell).map(|(adversary, _)| adversary),
            passed: whole.conclusion.holds(),
            conclusion: whole.conclusion,
            cause: whole.cause,
            covers,
            proved_only_for: Vec::new(),
            findings,
            by_size: if self.options.family.is_some() { by_size } else { Vec::new() },
            properties: None,
            expectations,
            notes: outside.chain(vacuous).chain(of_counterexample).collect(),
            counterexample: whole.counterexample,
        }
    }
}
