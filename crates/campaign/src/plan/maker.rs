//! From a tree of settings to a cell, each setting checked against the others.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use faultgap_kernel::{
    Budget, Key, Trial,
    fault::{Carrier, Fault},
    link::{LinkCache, Links, Review},
};
use faultgap_rules::{Description, Execution, ExecutionSettings, Protocol, Setup, Start, contain};
use faultgap_settings::{
    Duration, Files, Problem, ProblemKind, Value, Within, choose, read, split_choice, write,
};
use faultgap_topology::{Graph, GroupSettings, Source, Spec};

use super::{
    Cell,
    cell::draw_graph,
    columns, ending, faults, fit,
    formulas::{self, PerNetwork},
    inert::{CellFacts, Inert},
    shared::ValuePool,
    sweep::split_off_campaign,
    wiring,
};
use crate::{Catalogue, Scenario};

/// Makes the cells of one campaign.
pub struct CellMaker<'a> {
    pub catalogue: &'a Catalogue,
    pub files: &'a Files,
    /// The settings that hold for the whole campaign.
    pub campaign: &'a Scenario,
    /// Protocols may be outside their assumptions without `watch_failure`.
    pub lenient: bool,
    pub shared: CellCache,
    pub warnings: Vec<Problem>,
}

/// What the cells so far have made, for later ones to share.
#[derive(Default)]
pub struct CellCache {
    /// Each topology with its groups, and its first graph.
    topologies: HashMap<[Value; 2], (Arc<Source>, Arc<Graph>)>,
    links: LinkCache,
    settings: ValuePool,
}

impl CellMaker<'_> {
    /// Checks only that each setting is well formed by itself.
    pub fn parse(&self, tree: &Value) -> Result<(), Problem> {
        let scenario: Scenario = read(tree)?;
        let mut plain =
            scenario.protocol.iter().filter(|choice| formulas::FormulaOptions::of(choice).is_none());
        plain.try_for_each(|choice| self.protocol(choice).map(drop))?;
        faults::parse(&scenario.faults, self.catalogue, self.files).map(drop)
    }

    fn protocol(&self, choice: &Value) -> Result<(Arc<dyn Protocol>, Value), Problem> {
        choose("protocol", &self.catalogue.protocols, choice, self.files).within("protocol")
    }

    pub fn make(&mut self, tree: &Value) -> Result<Cell, Problem> {
        let missing =
            |key: &str, hint: &str| Problem::at(key, "is missing").hint(hint).of_kind(ProblemKind::Missing);
        let Some(choice) = tree.get("protocol").filter(|choice| !choice.is_null()) else {
            read::<Scenario>(tree)?;
            return Err(missing("protocol", "`faultgap list` shows the choices"));
        };
        // An option that takes text takes it as it is.
        let (formulas, (protocol, mut choice)) =
            match (self.protocol(choice), formulas::FormulaOptions::of(choice)) {
                (Err(_), Some(formulas)) => {
                    let Scenario { topology, groups, .. } = read(tree)?;
                    let spec = topology
                        .ok_or_else(|| missing("topology", "a formula among the options needs it"))?;
                    let numbers = formulas.on(&self.topology(&spec, &groups)?.1).within("protocol")?;
                    (Some(formulas), self.protocol(&numbers)?)
                }
                (chosen, _) => (None, chosen?),
            };
        let (name, description) = (split_choice(&choice)?.0, protocol.describe());
        columns::check_names(&description)?;
        let mut scenario: Scenario = read(&wiring::complete(tree, &name, &description)?)?;
        let parsed_faults = faults::parse(&scenario.faults, self.catalogue, self.files)?;
        let horizon = scenario.horizon.positive("horizon")?.0;

        let spec = scenario
            .topology
            .as_ref()
            .ok_or_else(|| missing("topology", "add `topology: {kind: ring, nodes: 16}`, for example"))?;
        let (source, graph) = self.topology(spec, &scenario.groups)?;
        fit::check_shape(&name, &description, &source)?;
        scenario.contain.take_if(|is_contained| !*is_contained);
        let is_contained = scenario.contain.is_some();
        let protocol = if is_contained { contain(protocol, &graph)? } else { protocol };
        let (bare_columns, description) = (description.columns, protocol.describe());
        let mut wrapper_columns = description.columns.clone();
        wrapper_columns.retain(|column| !bare_columns.contains(column));
        let meant = fit::settle_execution(&name, &description, &mut scenario)?
            .and(protocol.assumptions(&graph, scenario.execution.as_ref()));
        self.check_assumptions(meant.clone(), scenario.watch_failure)?;
        let (mut links, review) = self.links(&scenario, &description, &source, &graph).within("network")?;
        if let Some(gap) = review.as_ref().and_then(|review| review.gap_in_matrix.clone())
            && tree["network"]["latency"].is_null()
        {
            return Err(gap.within("network"));
        }
        let execution = self.execution(&mut scenario, &links)?;

        let start = scenario.start.clone().unwrap_or(Start::Initial);
        if matches!(start, Start::States { .. }) && !source.is_fixed() {
            return Err(Problem::at("start.states", "needs a topology that is the same in every trial"));
        }
        let identifiers = scenario.identifiers.clone();
        if identifiers.is_some() && !description.has_identifiers {
            return Err(Problem::unused(
                "identifiers",
                format!("`{name}`, as it is set, has none to choose"),
            ));
        }
        if scenario.timetable.is_some() && !description.takes_start {
            return Err(Problem::unused(
                "timetable",
                format!("`{name}` is not written as the handlers of a process"),
            ));
        }
        let timetable = scenario.timetable.clone().unwrap_or_default().into();
        let mut setup =
            Setup { identifiers, timetable, window: self.window(horizon)?, ..Setup::new(execution, start) };
        setup.identifiers(&graph, Key::new(0, 0))?;
        let variables = protocol.check(&graph, &setup)?;
        let limits = self.campaign.limits;
        if protocol.least_events(&graph, horizon) > limits.events {
            return Err(Problem::at(
                "horizon",
                format!("a trial this long is past the limit of {} events", limits.events),
            )
            .hint("shorten `horizon`, slow the protocol down, or raise `limits.events`"));
        }
        let context = faults::FaultContext {
            maker: self,
            choice: &choice,
            is_contained,
            description: &description,
            source: &source,
            graph: &graph,
            links: &links,
            setup: &setup,
            horizon,
        };
        let (faults, resolved_faults) = context.prepare(parsed_faults, &variables)?;
        let edges_appear = faults.iter().any(|fault| adds_edges(fault, &graph, Key::new(scenario.seed, 0)));
        if edges_appear {
            links.admit_new_edges();
            setup.execution = self.execution(&mut scenario, &links)?;
        }

        let nodes = graph.node_count();
        let ending = ending::StopContext {
            name: &name,
            description: &description,
            setup: &setup,
            faults: &faults,
            nodes,
            links: &links,
            horizon,
        };
        let (stop, settling, ongoing) = (ending.stop(scenario.stop)?, ending.settling(), ending.ongoing());
        // An ongoing trial has no repair time, so it is told by its availability.
        setup.window = setup.window.or(ongoing.as_ref().map(|_| (0, horizon)));

        formulas.iter().try_for_each(|formulas| formulas.restore(&mut choice))?;
        let protocol = match formulas {
            Some(options) => {
                let (first, is_fixed) = ((graph.clone(), protocol), source.is_fixed());
                Arc::new(PerNetwork {
                    options,
                    make: self.protocol_maker(is_contained),
                    first,
                    is_fixed,
                    made: Mutex::default(),
                })
            }
            None => protocol,
        };
        (scenario.protocol, scenario.faults, scenario.stop) = (Some(choice), resolved_faults, Some(stop));
        let (_, mut resolved) = split_off_campaign(&write(&scenario));
        wiring::trim(&mut resolved, &description);
        let inert = Inert::of(CellFacts {
            resolved: &resolved,
            graph: &graph,
            setup: &setup,
            links: review,
            edges_appear,
            can_skip_heartbeats: links.independent_within().is_some() && !setup.execution.has_detector(),
        });
        inert.hide_overruled(&mut resolved);
        let splits = scenario.splits.clone().unwrap_or_default();
        if !splits.is_sorted_by_key(|split| split.at) {
            return Err(Problem::at("splits", "must be in order of time"));
        }
        let budget = Budget { events: limits.events, in_flight: limits.in_flight };
        let trial = Trial {
            links: links.into(),
            faults,
            stop,
            horizon,
            window_end: setup.window.map_or(0, |(_, to)| to),
            settling,
            ongoing,
            budget,
            fault_actions: limits.fault_actions,
            splits,
        };
        let cell = Cell {
            seed: scenario.seed,
            first_replicate: scenario.first_replicate.unwrap_or(0).into(),
            protocol,
            source,
            setup,
            trial,
            resolved: self.shared.settings.share(&resolved),
            written: self.shared.settings.share(tree),
            inert,
            wrapper_columns,
            diameter: OnceLock::new(),
            outside: meant.err(),
            check: scenario.check.unwrap_or_default(),
        };
        fit::check_start(&name, &cell, &graph)?;
        cell.check_domain(graph).map(|()| cell)
    }

    /// Makes protocols once the plan is done, from the files that have been read for it.
    fn protocol_maker(&self, is_contained: bool) -> Box<formulas::Make> {
        let (protocols, files) = (self.catalogue.protocols.clone(), Files::from_copies(self.files.copies()));
        files.limit_scripts(self.files.script_limits());
        Box::new(move |choice, graph| {
            let (protocol, _) = choose("protocol", &protocols, choice, &files).within("protocol")?;
            if is_contained { contain(protocol, graph) } else { Ok(protocol) }
        })
    }

    /// `watch_failure` is for a protocol that is not `meant` to work in the cell, and for no other.
    fn check_assumptions(&self, meant: Result<(), Problem>, watch_failure: bool) -> Result<(), Problem> {
        match meant {
            Ok(()) if watch_failure => {
                Err(Problem::unused("watch_failure", "the protocol is within its assumptions"))
            }
            Err(problem) if !watch_failure && !self.lenient => {
                let advice = problem.hint.iter().map(|hint| format!("{hint}, or ")).collect::<String>();
                Err(problem.hint(format!("{advice}set `watch_failure: true` to see it fail")))
            }
            _ => Ok(()),
        }
    }

    fn topology(
        &mut self,
        spec: &Spec,
        groups: &Option<GroupSettings>,
    ) -> Result<(Arc<Source>, Arc<Graph>), Problem> {
        let written = [write(spec), write(groups)];
        if !self.shared.topologies.contains_key(&written) {
            let mut source = spec.prepare(self.files, self.campaign.limits.of_graphs()).within("topology")?;
            self.warnings.extend(source.notes().iter().map(|note| Problem::at("topology", note)));
            // Timers may follow from this graph, so it must not depend on which cell's seed comes first.
            let first_graph = |source: &Source| draw_graph(source, Key::new(Scenario::default().seed, 0));
            if let Some(groups) = groups {
                let groups = groups.prepare(&source, &first_graph(&source)).within("groups")?;
                source = source.with_groups(groups);
            }
            let graph = first_graph(&source);
            self.shared.topologies.insert(written.clone(), (source.into(), graph));
        }
        Ok(self.shared.topologies[&written].clone())
    }

    /// There is a review only if messages cross the links.
    fn links(
        &mut self,
        scenario: &Scenario,
        description: &Description,
        source: &Source,
        graph: &Arc<Graph>,
    ) -> Result<(Links, Option<Review>), Problem> {
        let Some(network) = &scenario.network else { return Ok((Links::usual(graph), None)) };
        let source = (description.carrier == Carrier::Links).then_some(source);
        let (links, review) = network.prepare(graph, source, self.files, &mut self.shared.links)?;
        Ok((links, source.map(|_| review)))
    }

    fn execution(&mut self, scenario: &mut Scenario, links: &Links) -> Result<Execution, Problem> {
        let prepare = |execution: &mut ExecutionSettings| execution.prepare(links, &mut self.warnings);
        scenario.execution.as_mut().map_or(Ok(Execution::Process), prepare).within("execution")
    }

    fn window(&self, horizon: u64) -> Result<Option<(u64, u64)>, Problem> {
        let Some(window) = self.campaign.measure.map(|measure| measure.window) else { return Ok(None) };
        match window.to.0 {
            to if to <= window.from.0 => {
                Err(Problem::at("measure.window.to", format!("is not after `from`, {}", window.from)))
            }
            to if to > horizon => {
                Err(Problem::at("measure.window.to", format!("is past the horizon, {}", Duration(horizon)))
                    .hint("end the window earlier, or raise `horizon`"))
            }
            to => Ok(Some((window.from.0, to))),
        }
    }
}

/// Whether `fault` adds an edge that the topology does not have.
fn adds_edges(fault: &Fault, graph: &Graph, key: Key) -> bool {
    fault.model.withhold(graph, key).is_ok_and(|edges| edges.iter().any(|&(a, b)| graph.link(a, b).is_none()))
}
