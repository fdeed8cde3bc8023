//! Checks a process: its invariants, in every order of events up to the bounds.

use faultgap_campaign::Failure;
use faultgap_check::{
    Limit, Unfinished,
    processes::{Bounds, Exploration, Explored, MOST_PLACES, Unexplored, Witness},
};
use faultgap_kernel::{Outcome, Time};
use faultgap_metrics as metrics;
use faultgap_rules::actors::{Actors, Event, Stopped};

use faultgap_rules::{Appointment, STEP, Start};
use faultgap_settings::{Duration, Problem, Value, write};
use faultgap_topology::Graph;

use super::{CheckResult, Counterexample, Findings, Task, findings::Orders, judgement::Judgement, networks};
use crate::{
    Coverage, Standalone,
    cell::Instance,
    coverage::Restriction,
    effort::{check_limits, unfinished},
    standalone::parts::{self, map},
};

/// Enough for two rivals, with one crash and one copy among their messages. Each more takes many times the states.
const USUAL_TIMERS: u32 = 2;
const USUAL_DUPLICATES: u32 = 1;
const USUAL_CRASHES: u32 = 1;

impl Task<'_> {
    fn bounds(self) -> Bounds {
        let check = &self.cell.check;
        Bounds {
            timers: check.timers.unwrap_or(USUAL_TIMERS),
            duplicates: check.duplicates.unwrap_or(USUAL_DUPLICATES),
            crashes: check.crashes.unwrap_or(USUAL_CRASHES),
            steps: check.steps,
        }
    }

    /// Refuses what plainly cannot be checked.
    pub(super) fn admit_process(self, instance: &Instance) -> Result<(), Failure> {
        if self.options.containment_only {
            return Err(self
                .plan
                .explain(Problem::at("protocol", "is a process, and --containment is for guarded rules")));
        }
        let Some(mut actors) = instance.actors() else {
            let problem = Problem::at(
                "protocol",
                "is not written as handlers with declared state, so a check cannot follow it",
            );
            return Err(self.plan.explain(problem.hint("use `faultgap run` or `faultgap search`")));
        };
        instance
            .graph
            .nodes()
            .try_for_each(|node| actors.initial(node).map(drop))
            .map_err(|why| self.stopped(Unexplored::Process(why)))
    }

    pub(super) fn check_process(self, shapes: &[Instance]) -> Result<CheckResult, Failure> {
        let numberings = |shape| {
            if self.options.family.is_some() {
                networks::with_every_root(shape)
            } else {
                vec![Instance::clone(shape)]
            }
        };
        let (mut by_size, mut found) = (Vec::<Findings>::new(), None);
        for instance in shapes.iter().flat_map(numberings) {
            let Explored { states, transitions, depth, witness } = self.explore(&instance)?;
            let orders = Orders { explored: states, transitions, depth, bounds: self.bounds() };
            Findings::of_process(instance.graph.node_count(), orders).add_to(&mut by_size);
            if let Some(witness) = witness {
                found = Some(self.counterexample(&instance, &witness)?);
                break;
            }
        }
        Ok(self.verdict_on_process(by_size, found))
    }

    fn explore(self, instance: &Instance) -> Result<Explored, Failure> {
        let in_order = self.cell.trial.links.keep_order(&instance.graph);
        let search = Exploration {
            graph: &instance.graph,
            actors: &|| instance.actors().expect("the process was admitted"),
            keeps_order: &|link| in_order[link as usize],
            bounds: self.bounds(),
            limits: check_limits(self.plan),
            watch: &self.progress.of_part(),
        };
        search.run().map_err(|why| self.stopped(why))
    }

    fn stopped(self, why: Unexplored) -> Failure {
        let ran_out = |limit: &str, most: u64, steps: u32| {
            let message = format!(
                "runs of up to {steps} steps pass the limit of {most} {limit}, so the check shows nothing"
            );
            Failure::could_not_finish(message).hint(format!(
                "lower `check.timers`, `check.duplicates` or `check.crashes`, set `check.steps` below {steps}, use fewer nodes, or raise `limits.{limit}`"
            ))
        };
        match why {
            Unexplored::TooLarge => {
                let message = format!(
                    "a process is checked only where the nodes and twice the edges are at most {MOST_PLACES}"
                );
                self.plan.explain(
                    Problem::at("topology", message).hint("use fewer nodes, or try `faultgap search`"),
                )
            }
            Unexplored::RanOut(Limit::States, steps) => ran_out("states", self.plan.limits.states, steps),
            Unexplored::RanOut(Limit::Transitions, steps) => {
                ran_out("transitions", self.plan.limits.transitions, steps)
            }
            Unexplored::Process(Stopped::Refused(reason)) => self
                .plan
                .explain(Problem::at("protocol", reason).hint("use `faultgap run` or `faultgap search`")),
            Unexplored::Process(Stopped::Failed(reason)) => Failure::could_not_finish(reason).hint(
                "a check tries events in any order, and lets a script change only the variables of its node",
            ),
            Unexplored::Interrupted => unfinished(self.plan, Unfinished::Interrupted),
        }
    }

    /// The scenario is run before it is believed.
    fn counterexample(self, instance: &Instance, witness: &Witness) -> Result<Counterexample, Failure> {
        let (graph, actors) = (&instance.graph, instance.actors().expect("the process was admitted"));
        let (reason, end) =
            (format!("`{}` is broken", witness.invariant), STEP * witness.events().count() as Time);
        let mut scenario = Standalone::on_network(self.plan, instance);
        if !self.cell.setup.start.is_given() {
            scenario.set("start", Value::Null);
        }
        scenario.set("network", Value::Null);
        scenario.set("measure", Value::Null);
        scenario.set(
            "timetable",
            write(&Some(timetable(witness, graph, &*actors)).filter(|all| !all.is_empty())),
        );
        scenario.set("faults", write(&Some(crashes(witness, graph)).filter(|all| !all.is_empty())));
        scenario.set("stop", "horizon");
        scenario.set("horizon", write(&Duration(end + STEP)));
        scenario.set("expect", vec![map([("metric", metrics::VIOLATED.name.into()), ("equals", 0.into())])]);
        let name = format!("{}-counterexample", self.plan.manifest.name);
        let plan = scenario.finish(self.catalogue, name, format!("Written by faultgap check: {reason}."))?;
        let result = plan.cells[0].sample(0).1;
        if result.outcome != Outcome::Violated(witness.invariant) || result.end != end {
            let message = format!(
                "{reason} in a run that a trial does not repeat, so the process depends on more than its declared state"
            );
            return Err(Failure::could_not_finish(message));
        }
        Ok(Counterexample { reason, file: None, trace: witness.trace(graph, &*actors), note: None, scenario })
    }

    fn verdict_on_process(self, by_size: Vec<Findings>, found: Option<Counterexample>) -> CheckResult {
        let (Self { cell, options, .. }, description) = (self, self.cell.protocol.describe());
        let covers = Coverage::of_process(cell, options.family, self.bounds());
        let nodes = cell.source.node_count();
        let restrictions = [
            options
                .family
                .map(Restriction::Family)
                .or((!cell.source.is_fixed()).then_some(Restriction::FirstNetwork)),
            (description.has_identifiers
                && cell.setup.identifiers.as_ref().is_none_or(|choice| choice.assignments(nodes) > 1))
            .then_some(Restriction::FirstIdentifiers),
            matches!(cell.setup.start, Start::Random { .. } | Start::Legitimate)
                .then_some(Restriction::InitialState),
        ];
        let bounded = format!("runs with {}", self.bounds());
        let proved_only_for: Vec<_> =
            [bounded].into_iter().chain(restrictions.into_iter().flatten().map(Restriction::words)).collect();
        let whole = match found {
            Some(found) => Judgement::broken(None, found),
            None if description.invariants.is_empty() => {
                Judgement::not_shown("the process has no invariant to check")
            }
            None => Judgement::holds(None),
        };
        let properties = (!description.invariants.is_empty()).then_some(whole.conclusion);
        let unproved =
            Judgement::not_shown("a bounded check of a process does not cover the scenario's trials");
        let claims = self.expectations().map(|expectation| (expectation, unproved.clone())).collect();
        CheckResult { proved_only_for, properties, ..self.result(whole, claims, by_size, covers) }
    }
}

/// The nodes start at time 0, and each later step takes a millisecond.
fn timetable(witness: &Witness, graph: &Graph, actors: &dyn Actors) -> Vec<Appointment> {
    let starts = witness.steps.iter().filter(|step| step.event == Event::Start && !step.draws.is_empty());
    let timed = starts.map(|step| (0, step)).chain((1..).zip(witness.events()));
    let appointments = timed.map(|(number, step)| Appointment {
        at: Duration(STEP * number),
        node: graph.name(step.node),
        timer: if let Event::Timer(timer) = step.event { Some(actors.timer_name(timer)) } else { None },
        from: step.message.map(|(link, _)| graph.name(graph.source(link))),
        message: step.message.map(|(_, number)| number),
        draws: step.draws.clone(),
    });
    appointments.collect()
}

fn crashes(witness: &Witness, graph: &Graph) -> Vec<Value> {
    let crashes = (1..).zip(witness.events()).filter(|(_, step)| step.event == Event::Crash);
    let crashes = crashes.map(|(number, crash)| {
        let recovery =
            (1..).zip(witness.events().skip(number as usize)).find(|(_, step)| step.node == crash.node);
        map([
            ("kind", "crash".into()),
            ("at", write(&Duration(STEP * number))),
            ("nodes", vec![parts::name(graph, crash.node)].into()),
            ("for", write(&recovery.map(|(steps, _)| Duration(STEP * steps)))),
        ])
    });
    crashes.collect()
}
