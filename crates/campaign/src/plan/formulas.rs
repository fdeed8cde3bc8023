//! Formulas in the sizes of a trial's network, for bounds and for a protocol's whole-number options.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use faultgap_kernel::{
    Ending, Halt, Record, Stage, Status, Subject, System, Time,
    fault::{Disturbance, Mode},
};
use faultgap_metrics::{DIAMETER, EDGES, MAX_DEGREE, Metric, NODES};
use faultgap_rules::actors::Actors;
use faultgap_rules::{Description, Evaluator, ExecutionSettings, Protocol, Setup, Variable, Wrapper};
use faultgap_settings::{Formula, Problem, Value, Within, inline};
use faultgap_topology::Graph;

use crate::{document::assign, scenario::Expect};

/// What a formula can name.
static SIZES: [&Metric; 4] = [&NODES, &EDGES, &DIAMETER, &MAX_DEGREE];

pub fn size(graph: &Graph, name: &str) -> Option<f64> {
    let size = match name {
        _ if name == NODES.name => graph.node_count(),
        _ if name == EDGES.name => graph.edge_count(),
        _ if name == DIAMETER.name => graph.diameter(u64::MAX)?,
        _ if name == MAX_DEGREE.name => graph.max_degree(),
        _ => return None,
    };
    Some(size.into())
}

/// The formula that `written` is, if it names a size and nothing else.
pub fn formula(written: &Value) -> Option<Formula> {
    let formula: Formula = written.as_str()?.parse().ok()?;
    let is_size = |name: &str| SIZES.iter().any(|size| size.name == name);
    (formula.names().next().is_some() && formula.names().all(is_size)).then_some(formula)
}

/// What is wrong with a value that is neither a number nor a formula, if it looks like the second.
pub fn explain(written: &Value, as_a_number: Problem) -> Problem {
    let names = || SIZES.iter().map(|size| size.name);
    let Some(text) = written.as_str() else { return as_a_number };
    match text.parse::<Formula>() {
        Ok(formula) => formula
            .names()
            .find(|name| names().all(|size| size != *name))
            .map_or(as_a_number, |name| Problem::unknown("size", name, names())),
        Err(problem) if names().any(|size| text.contains(size)) => problem,
        Err(_) => as_a_number,
    }
}

/// The sizes that the bounds of these expectations read, and that not every result has a column for.
pub fn extra_columns(expect: &[Expect]) -> Vec<&'static Metric> {
    let bounds = expect.iter().flat_map(|expect| [&expect.at_most, &expect.at_least, &expect.equals]);
    let formulas: Vec<_> = bounds.flatten().filter_map(formula).collect();
    let is_read = |size: &&Metric| formulas.iter().flat_map(Formula::names).any(|name| name == size.name);
    [&DIAMETER, &MAX_DEGREE].into_iter().filter(is_read).collect()
}

pub fn value_on(formula: &Formula, graph: &Graph) -> Result<f64, Problem> {
    let value = formula.value(|name| size(graph, name));
    value.ok_or_else(|| Problem::new(format!("`{formula}` has no value on {}", describe(graph))))
}

fn describe(graph: &Graph) -> String {
    format!("a network of {} nodes and {} edges", graph.node_count(), graph.edge_count())
}

/// A choice of protocol, some of whose options are formulas.
#[derive(Clone)]
pub struct FormulaOptions {
    choice: Value,
    /// By dotted key.
    formulas: Vec<(String, Formula)>,
}

impl FormulaOptions {
    /// `None` if none is.
    pub fn of(choice: &Value) -> Option<Self> {
        fn find(value: &Value, key: &str, found: &mut Vec<(String, Formula)>) {
            let below = |name| if key.is_empty() { inline(name) } else { format!("{key}.{}", inline(name)) };
            value.as_mapping().into_iter().flatten().for_each(|(name, item)| find(item, &below(name), found));
            found.extend(
                formula(value)
                    .filter(|_| !["", "kind", "path"].contains(&key))
                    .map(|formula| (key.to_owned(), formula)),
            );
        }
        let mut formulas = Vec::new();
        find(choice, "", &mut formulas);
        (!formulas.is_empty()).then(|| Self { choice: choice.clone(), formulas })
    }

    /// The choice with numbers in their place.
    pub fn on(&self, graph: &Graph) -> Result<Value, Problem> {
        let mut choice = self.choice.clone();
        for (key, formula) in &self.formulas {
            let value = value_on(formula, graph).within(key)?;
            if (value - value.round()).abs() > 1e-9 {
                let message =
                    format!("`{formula}` is {value} on {}, which is no whole number", describe(graph));
                return Err(Problem::at(key, message).hint("use `floor` or `ceil`"));
            }
            assign(&mut choice, key, &(value.round() as i64).into())?;
        }
        Ok(choice)
    }

    /// Puts the formulas back into a choice that has numbers.
    pub fn restore(&self, choice: &mut Value) -> Result<(), Problem> {
        self.formulas.iter().try_for_each(|(key, formula)| assign(choice, key, &formula.to_string().into()))
    }
}

pub type Make = dyn Fn(&Value, &Arc<Graph>) -> Result<Arc<dyn Protocol>, Problem> + Send + Sync;

/// A protocol that takes its options from each network that it is put on.
pub struct PerNetwork {
    pub options: FormulaOptions,
    pub make: Box<Make>,
    /// The cell's first network, with the protocol for it. It is every trial's if the topology `is_fixed`.
    pub first: (Arc<Graph>, Arc<dyn Protocol>),
    pub is_fixed: bool,
    pub made: Mutex<HashMap<Value, Arc<dyn Protocol>>>,
}

impl PerNetwork {
    fn on(&self, graph: &Arc<Graph>) -> Result<Arc<dyn Protocol>, Problem> {
        if Arc::ptr_eq(graph, &self.first.0) {
            return Ok(self.first.1.clone());
        }
        let choice = self.options.on(graph).within("protocol")?;
        let mut made = self.made.lock().expect("no thread has panicked");
        if !made.contains_key(&choice) {
            made.insert(choice.clone(), (self.make)(&choice, graph)?);
        }
        Ok(made[&choice].clone())
    }
}

impl Protocol for PerNetwork {
    fn describe(&self) -> Description {
        self.first.1.describe()
    }

    fn check(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Vec<Variable>, Problem> {
        self.on(graph)?.check(graph, setup)
    }

    fn assumptions(&self, graph: &Graph, execution: Option<&ExecutionSettings>) -> Result<(), Problem> {
        self.first.1.assumptions(graph, execution)
    }

    fn least_events(&self, graph: &Graph, horizon: Time) -> u64 {
        self.first.1.least_events(graph, horizon)
    }

    fn mode(&self) -> Option<Mode> {
        self.first.1.mode().filter(|_| self.is_fixed)
    }

    fn wrapper(&self) -> Option<Wrapper> {
        self.first.1.wrapper()
    }

    fn build(&self, stage: &Stage, setup: &Setup) -> Box<dyn System> {
        let fitted = self.on(&stage.graph).and_then(|protocol| match Arc::ptr_eq(&protocol, &self.first.1) {
            true => Ok(protocol),
            false => protocol.check(&stage.graph, setup).map(|_| protocol),
        });
        fitted.map_or_else(
            |problem| Box::new(RefusedOptions(problem.to_string())) as _,
            |protocol| protocol.build(stage, setup),
        )
    }

    fn evaluator(&self, stage: &Stage, setup: &Setup) -> Option<Box<dyn Evaluator>> {
        self.on(&stage.graph).ok()?.evaluator(stage, setup)
    }

    fn actors(&self, stage: &Stage, setup: &Setup) -> Option<Box<dyn Actors>> {
        self.on(&stage.graph).ok()?.actors(stage, setup)
    }
}

/// A trial on whose network the formulas give options that the protocol refuses. It ends at once, with the reason.
struct RefusedOptions(String);

impl Subject for RefusedOptions {
    fn failure(&self) -> Option<String> {
        Some(self.0.clone())
    }
}

impl System for RefusedOptions {
    fn now(&self) -> Time {
        0
    }

    fn status(&self) -> Status {
        Status::Stuck
    }

    fn run(&mut self, _: Time) -> Halt {
        Halt::Limit
    }

    fn disturb(&mut self, _: Disturbance) {}

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn measure(&mut self, _: &Ending, _: &mut Record) {}
}
