//! The `faults` list: each entry's schedule, and its model's options.

use std::sync::Arc;

use faultgap_kernel::{
    Time,
    fault::{At, Carrier, DefaultNames, Every, Fault, FaultModel, Mode, Schedule, Target, Timing},
    link::Links,
};
use faultgap_rules::{Description, Domain, Execution, Setup, Variable, contain};
use faultgap_settings::{
    Files, Mapping, Problem, ProblemKind, Value, Within, choose, inline, nearest, read, split_choice,
};
use faultgap_topology::{Graph, Source};

use super::maker::CellMaker;
use crate::Catalogue;

pub struct ParsedFault {
    timing: Timing,
    model: Box<dyn FaultModel>,
    /// The model's kind and options.
    resolved: Value,
}

pub fn parse(faults: &[Value], catalogue: &Catalogue, files: &Files) -> Result<Vec<ParsedFault>, Problem> {
    let parse_one = |written: &Value| {
        let mut choice = written.clone();
        let take = |key: &str| Some((key.into(), choice.as_mapping_mut()?.shift_remove(key)?));
        let timing = read(&Timing::KEYS.into_iter().filter_map(take).collect::<Mapping>().into())?;
        let (model, resolved) =
            choose("fault", &catalogue.faults, &choice, files).map_err(offer_timing_keys)?;
        Ok(ParsedFault { timing, model, resolved })
    };
    faults
        .iter()
        .enumerate()
        .map(|(index, written)| parse_one(written).within(format!("faults.{index}")))
        .collect()
}

/// A model knows only its own keys, but a misspelt one may be meant as one that every fault has.
fn offer_timing_keys(problem: Problem) -> Problem {
    match (&problem.path[..], problem.hint.as_deref()) {
        ([key], Some(hint)) if problem.kind == (ProblemKind::UnknownKey { misspelt: false }) => {
            let hint = nearest(key, Timing::KEYS).map_or_else(
                || format!("{hint}; every fault has {}", Timing::KEYS.join(", ")),
                |key| format!("did you mean `{key}`?"),
            );
            problem.hint(hint)
        }
        _ => problem,
    }
}

/// The rest of the cell, against which its faults are checked.
pub struct FaultContext<'a> {
    pub maker: &'a CellMaker<'a>,
    /// The protocol and its options.
    pub choice: &'a Value,
    pub is_contained: bool,
    pub description: &'a Description,
    pub source: &'a Source,
    pub graph: &'a Arc<Graph>,
    pub links: &'a Links,
    pub setup: &'a Setup,
    pub horizon: Time,
}

impl FaultContext<'_> {
    /// The faults, and each one's settings with its defaults filled in.
    pub fn prepare(
        &self,
        parsed: Vec<ParsedFault>,
        declared: &[Variable],
    ) -> Result<(Vec<Fault>, Vec<Value>), Problem> {
        let mut variables: Vec<_> = declared
            .iter()
            .map(|variable| (variable.label(), matches!(variable.domain, Domain::Level(_))))
            .collect();
        variables.dedup();
        let target = Target {
            files: self.maker.files,
            graph: self.graph,
            fixed: self.source.is_fixed(),
            shape: self.description.shape,
            carrier: self.description.carrier,
            has_clocks: self.description.has_clocks,
            has_messages: self.description.carrier == Carrier::Links
                && !matches!(self.setup.execution, Execution::Daemon(_)),
            has_leaders: self.description.has_leaders,
            variables: &variables,
            unit: self.links.unit(),
            mode: &|options| self.mode(options, declared),
            fault: &|choice, target| {
                let (mut model, _) = choose("fault", &self.maker.catalogue.faults, choice, self.maker.files)?;
                model.prepare(target).map(|()| model)
            },
        };
        let mut names =
            DefaultNames::beside(parsed.iter().map(|fault| fault.timing.name.as_deref())).within("faults")?;
        let (mut faults, mut resolved, mut after_endless) = (Vec::<Fault>::new(), Vec::new(), false);
        for (index, mut fault) in parsed.into_iter().enumerate() {
            let key = format!("faults.{index}");
            let schedule = fault.timing.prepare(self.horizon, self.maker.files).within(&key)?;
            self.check_schedule(&schedule, after_endless).within(&key)?;
            fault.model.prepare(&target).within(&key)?;
            let (kind, options) = split_choice(&fault.resolved)?;
            resolved.push(joined(&kind, [&fault.timing.resolved(&schedule), &options]));
            let name = fault.timing.name.unwrap_or_else(|| names.next(&kind));
            let fault = Fault { name, optional: fault.timing.optional, schedule, model: fault.model };
            after_endless |= fault.is_endless();
            faults.push(fault);
        }
        Ok((faults, resolved))
    }

    fn check_schedule(&self, schedule: &Schedule, after_endless: bool) -> Result<(), Problem> {
        let strikes = match (&schedule.every, schedule.count) {
            (_, Some(count)) => count,
            (Every::Gap(gap), None) => self.horizon / gap.mean,
            (Every::Settled, None) => 0,
        };
        let most = self.maker.campaign.limits.fault_actions;
        if schedule.waits_for_settling() && !self.description.can_settle() {
            Err(Problem::at("at", "this protocol never settles, so the fault would never strike")
                .hint("give durations for `at`, and for `every` if it repeats"))
        } else if schedule.waits_for_settling() && self.description.runs_once {
            let key = if schedule.at == At::Settled { "at" } else { "every" };
            Err(Problem::at(
                key,
                "this protocol runs once, so a fault that waits for it to settle would hit nothing",
            )
            .hint(format!("give `{key}` a duration; `at: 0s` strikes before it starts")))
        } else if schedule.at == At::Settled && after_endless {
            Err(Problem::at("at", "an earlier fault goes on to the horizon, so this one would never strike")
                .hint("give this one a time, or that one a `count` or a `for`"))
        } else if strikes > most {
            Err(Problem::at(
                if schedule.count.is_some() { "count" } else { "every" },
                format!("{strikes} strikes are past the limit of {most}"),
            )
            .hint("strike less often, or raise `limits.fault_actions`"))
        } else {
            Ok(())
        }
    }

    /// The protocol with some of its options replaced.
    fn mode(&self, changes: &Value, variables: &[Variable]) -> Result<Mode, Problem> {
        let changes: Mapping = read(changes)?;
        if let Some(key) = ["kind", "path"].into_iter().find(|key| changes.contains_key(key)) {
            return Err(Problem::at(key, "a running node can change its options, but not its protocol"));
        }
        let (kind, options) = split_choice(self.choice)?;
        let choice = joined(&kind, [&options, &changes.into()]);
        let (protocol, resolved) =
            choose("protocol", &self.maker.catalogue.protocols, &choice, self.maker.files)?;
        if resolved == *self.choice {
            return Err(Problem::new(format!("the protocol is already {}", inline(&resolved)))
                .hint("name an option with a new value"));
        }
        let wrap = |protocol| {
            contain(protocol, self.graph).map_err(|problem| Problem { path: Vec::new(), ..problem })
        };
        let protocol = if self.is_contained { wrap(protocol)? } else { protocol };
        let own = protocol
            .check(self.graph, self.setup)
            .map_err(|problem| Problem { path: problem.path.into_iter().skip(1).collect(), ..problem })?;
        let same_variables =
            own.len() == variables.len() && own.iter().zip(variables).all(|(a, b)| a.has_slots_of(b));
        if !same_variables || protocol.describe().silent != self.description.silent {
            return Err(Problem::new(format!(
                "these options give `{kind}` other variables, so they cannot change while it runs"
            )));
        }
        protocol
            .mode()
            .ok_or_else(|| Problem::new(format!("`{kind}` cannot change its options while it runs")))
    }
}

/// A choice with the options of both maps. The second's win.
fn joined(kind: &str, options: [&Value; 2]) -> Value {
    let options = options
        .into_iter()
        .filter_map(Value::as_mapping)
        .flatten()
        .map(|(key, value)| (key.clone(), value.clone()));
    [("kind".into(), kind.into())].into_iter().chain(options).collect::<Mapping>().into()
}
