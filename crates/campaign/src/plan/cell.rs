//! One cell: a scenario with nothing left to sweep, checked against itself.

use std::{collections::HashMap, sync::Arc};

use faultgap_kernel::{
    Budget, Key, Stop, Trial, TrialResult,
    link::{Links, NetworkSettings},
    trace::Trace,
};
use faultgap_rules::{Description, Execution, ExecutionSettings, Protocol, Setup, Start};
use faultgap_settings::{Duration, Files, Problem, Value, Within, choose, read, split_choice, write};
use faultgap_topology::{Graph, Shape, Source};

use super::{faults, wiring};
use crate::{Catalogue, Scenario, scenario::CheckSettings};

/// Everything needed to run any trial of one cell.
pub struct Cell {
    pub seed: u64,
    pub(crate) first_replicate: u64,
    pub protocol: Arc<dyn Protocol>,
    pub source: Arc<Source>,
    pub setup: Setup,
    pub trial: Trial,
    /// Its settings, with every default filled in.
    pub resolved: Value,
    /// Its settings as the scenario gives them.
    pub(crate) written: Value,
    /// Why the protocol is not meant to work here, if it is not.
    pub(crate) outside: Option<Problem>,
    pub(crate) check: CheckSettings,
}

impl Cell {
    /// The root of a replicate's draws. It is the same in every cell, which is what pairs them.
    pub fn key(&self, replicate: u64) -> Key {
        Key::new(self.seed, self.first_replicate + replicate)
    }

    pub fn graph(&self, replicate: u64) -> Arc<Graph> {
        draw_graph(&self.source, self.key(replicate))
    }

    /// Runs one trial on that replicate's [`graph`](Self::graph).
    pub fn run(&self, graph: Arc<Graph>, replicate: u64, trace: Trace) -> TrialResult {
        self.trial.run(graph, self.key(replicate), trace, |stage| self.protocol.build(stage, &self.setup))
    }
}

fn draw_graph(source: &Source, key: Key) -> Arc<Graph> {
    source.graph(&mut key.named("topology").stream())
}

/// Makes the cells of one campaign.
pub struct CellMaker<'a> {
    pub catalogue: &'a Catalogue,
    pub files: &'a Files,
    /// The settings that hold for the whole campaign.
    pub campaign: &'a Scenario,
    pub lenient: bool,
    /// Each topology met so far, with its first graph, so that cells share them.
    pub topologies: HashMap<Value, (Arc<Source>, Arc<Graph>)>,
    pub warnings: Vec<Problem>,
}

impl CellMaker<'_> {
    /// Checks only that each setting is well formed by itself.
    pub fn parse(&self, tree: &Value) -> Result<(), Problem> {
        let scenario: Scenario = read(tree)?;
        scenario.protocol.iter().try_for_each(|choice| self.protocol(choice).map(drop))?;
        faults::parse(&scenario.faults, self.catalogue, self.files).map(drop)
    }

    fn protocol(&self, choice: &Value) -> Result<(Arc<dyn Protocol>, Value), Problem> {
        choose("protocol", &self.catalogue.protocols, choice, self.files).within("protocol")
    }

    pub fn make(&mut self, tree: &Value) -> Result<Cell, Problem> {
        let missing = |key: &str, hint: &str| Problem::at(key, "is missing").hint(hint);
        let Some(choice) = tree.get("protocol").filter(|choice| !choice.is_null()) else {
            read::<Scenario>(tree)?;
            return Err(missing("protocol", "`faultgap list` shows the choices"));
        };
        let (protocol, choice) = self.protocol(choice)?;
        let (name, description) = (split_choice(&choice)?.0, protocol.describe());
        super::columns::check_names(&description.columns)?;
        let mut scenario: Scenario = read(&wiring::complete(tree, &name, &description)?)?;
        let parsed_faults = faults::parse(&scenario.faults, self.catalogue, self.files)?;
        let horizon = scenario.horizon.positive("horizon")?.0;

        let spec = scenario
            .topology
            .as_ref()
            .ok_or_else(|| missing("topology", "add `topology: {kind: ring, nodes: 16}`, for example"))?;
        let (source, graph) = self.topology(spec, scenario.seed).within("topology")?;
        check_shape(&name, &description, &source)?;
        let outside = settle_execution(&name, &description, &mut scenario)?
            .and(protocol.assumptions(&graph, scenario.execution.as_ref()));
        match (outside.clone(), scenario.watch_failure) {
            (Ok(()), true) => {
                return Err(Problem::unused("watch_failure", "the protocol is within its assumptions"));
            }
            (Err(problem), false) if !self.lenient => {
                let advice = problem.hint.iter().map(|hint| format!("{hint}, or ")).collect::<String>();
                return Err(problem.hint(format!("{advice}set `watch_failure: true` to see it fail")));
            }
            _ => {}
        }
        let links = self.links(&scenario, &source, &graph).within("network")?;
        let prepare = |execution: &mut ExecutionSettings| execution.prepare(&links, &mut self.warnings);
        let execution = scenario.execution.as_mut().map(prepare).transpose().within("execution")?;
        let stop = *scenario
            .stop
            .get_or_insert_with(|| usual_stop(&description, execution.as_ref(), &graph, &links, horizon));
        check_stop(&name, stop, horizon, &description, execution.as_ref()).within("stop")?;

        let start = scenario.start.clone().unwrap_or_default();
        if matches!(start, Start::States { .. }) && !source.is_fixed() {
            return Err(Problem::at("start.states", "needs a topology that is the same in every trial"));
        }
        let setup = Setup { execution, start, window: self.window(horizon)? };
        let variables = protocol.check(&graph, &setup)?;
        let limits = self.campaign.limits;
        if protocol.least_events(&graph, horizon) > limits.events {
            return Err(Problem::at(
                "horizon",
                format!("a trial this long is past the limit of {} events", limits.events),
            )
            .hint("shorten `horizon`, slow the protocol down, or raise `limits.events`"));
        }
        let context = faults::Context {
            maker: self,
            choice: &choice,
            description: &description,
            source: &source,
            graph: &graph,
            links: &links,
            setup: &setup,
            horizon,
        };
        let (faults, resolved_faults) = context.prepare(parsed_faults, &variables)?;

        (scenario.protocol, scenario.faults) = (Some(choice), resolved_faults);
        let (_, mut resolved) = super::sweep::split_off_campaign(&write(&scenario));
        wiring::trim(&mut resolved, &description);
        let budget = Budget { events: limits.events, in_flight: limits.in_flight };
        let trial =
            Trial { links: links.into(), faults, stop, horizon, budget, fault_actions: limits.fault_actions };
        let cell = Cell {
            seed: scenario.seed,
            first_replicate: scenario.first_replicate.unwrap_or(0).into(),
            protocol,
            source,
            setup,
            trial,
            resolved,
            written: tree.clone(),
            outside: outside.err(),
            check: scenario.check.unwrap_or_default(),
        };
        cell.check_domain(graph).map(|()| cell)
    }

    fn topology(
        &mut self,
        spec: &faultgap_topology::Spec,
        seed: u64,
    ) -> Result<(Arc<Source>, Arc<Graph>), Problem> {
        let written = write(spec);
        if !self.topologies.contains_key(&written) {
            let source = spec.prepare(self.files, self.campaign.limits.of_graphs())?;
            self.warnings.extend(source.notes().iter().map(|note| Problem::at("topology", note)));
            let graph = draw_graph(&source, Key::new(seed, 0));
            self.topologies.insert(written.clone(), (source.into(), graph));
        }
        Ok(self.topologies[&written].clone())
    }

    fn links(&self, scenario: &Scenario, source: &Source, graph: &Graph) -> Result<Links, Problem> {
        let Some(network) = &scenario.network else {
            return NetworkSettings::default().prepare(graph, &[], self.files);
        };
        if !network.links.is_empty() && !source.is_fixed() {
            return Err(Problem::at("links", "the topology is random, so a named link may not be an edge")
                .hint("use a topology that is the same in every trial"));
        }
        network.prepare(graph, source.link_traits(), self.files)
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

fn check_shape(name: &str, description: &Description, source: &Source) -> Result<(), Problem> {
    let (shape, hint) = match description.shape {
        Shape::Tree => {
            ("a tree", "use `random-tree`, `path` or `star`, or a file with `overlay: spanning-tree`")
        }
        Shape::Ring => ("a ring", "use `ring`, or a file with `overlay: ring`"),
        Shape::Connected | Shape::Any => ("a connected graph", "add `component: largest`"),
    };
    if !source.guarantees(description.shape) {
        return Err(Problem::at("topology", format!("`{name}` needs {shape}, and this topology is not one"))
            .hint(hint));
    }
    if source.node_count() < description.least_nodes {
        return Err(Problem::at(
            "topology.nodes",
            format!("`{name}` needs at least {} nodes", description.least_nodes),
        )
        .hint("use a larger network"));
    }
    Ok(())
}

/// Fills in `execution`, `network` and `start` where they apply, and refuses them where they do not. The inner
/// result says whether the protocol is meant for that execution.
fn settle_execution(
    name: &str,
    description: &Description,
    scenario: &mut Scenario,
) -> Result<Result<(), Problem>, Problem> {
    let Some(&usual) = description.models.first() else {
        let given = [("execution", scenario.execution.is_some()), ("start", scenario.start.is_some())];
        if let Some((key, _)) = given.into_iter().find(|(_, given)| *given) {
            return Err(Problem::unused(key, format!("`{name}` is a plain process")));
        }
        scenario.network.get_or_insert_default();
        return Ok(Ok(()));
    };
    scenario.start.get_or_insert_default();
    let model = scenario.execution.get_or_insert_with(|| ExecutionSettings::usual(usual)).model();
    if model == faultgap_rules::Model::Transport {
        scenario.network.get_or_insert_default();
    } else if scenario.network.is_some() {
        return Err(Problem::unused("network", "a daemon sends no messages")
            .hint("remove it, or use `execution: atomic`"));
    }
    let names: Vec<&str> = description.models.iter().flat_map(|model| model.names()).copied().collect();
    let outside = Problem::at("execution", format!("`{name}` is not meant to work under this execution"))
        .hint(format!("use {}", names.join(", ")));
    Ok(if description.models.contains(&model) { Ok(()) } else { Err(outside) })
}

fn usual_stop(
    description: &Description,
    execution: Option<&Execution>,
    graph: &Graph,
    links: &Links,
    horizon: u64,
) -> Stop {
    match execution {
        Some(execution) if execution.has_detector() => Stop::Horizon,
        _ if description.silent => Stop::Settled,
        Some(execution) => Stop::Held { span: execution.usual_hold(graph.node_count(), links, horizon) },
        None => Stop::Horizon,
    }
}

fn check_stop(
    name: &str,
    stop: Stop,
    horizon: u64,
    description: &Description,
    execution: Option<&Execution>,
) -> Result<(), Problem> {
    match (stop, execution) {
        (Stop::Settled | Stop::Held { .. }, None) if !description.silent => {
            Err(Problem::new(format!("`{name}` never settles")).hint("use `stop: horizon`"))
        }
        (Stop::Settled, Some(execution)) if !description.silent && !execution.keeps_legitimacy() => {
            Err(Problem::new(format!("over `cached`, `{name}` can leave a legitimate state at any time"))
                .hint("use {kind: held, for: 10s}"))
        }
        (Stop::Held { span }, _) if span.positive("for")?.0 > horizon => {
            Err(Problem::at("for", format!("{span} is longer than the horizon, {}", Duration(horizon)))
                .hint("hold for less, or raise `horizon`"))
        }
        _ => Ok(()),
    }
}
