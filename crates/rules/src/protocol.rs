//! A protocol with its types erased, as campaigns see it.

use std::sync::Arc;

use crate::actors::Actors;
use faultgap_kernel::{
    Key, Simulation, Stage, System, Time,
    fault::{Carrier, Mode},
};
use faultgap_metrics::Metric;
use faultgap_settings::{Entry, Problem, Within};
use faultgap_topology::{Graph, Shape, Spec};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Appointment, Execution, ExecutionSettings, IdentifierChoice, Identifiers, Layout, Model, Node, Rules,
    Start, State, Variable,
    contain::{Erased, Wrappable},
    daemon::Stepper,
    observer::RulesObserver,
    rules::rules_with,
    start::given_states,
    transport::Transport,
};

pub type ProtocolEntry = Entry<Arc<dyn Protocol>>;

/// What a protocol needs, and what it offers.
#[derive(Clone, Debug)]
pub struct Description {
    pub shape: Shape,
    pub least_nodes: u32,
    pub wiring: Wiring,
    pub carrier: Carrier,
    /// Where it is meant to work, the usual execution first. Empty for a plain process, which takes none.
    pub models: &'static [Model],
    /// It comes to rest once all is well.
    pub silent: bool,
    /// It does one job and is then over, so a fault that waits for it to settle would find nothing to hit.
    pub runs_once: bool,
    pub has_clocks: bool,
    pub has_leaders: bool,
    /// Its nodes have identifiers, which a scenario may choose.
    pub has_identifiers: bool,
    /// For a process: the host sets up its start, so that it takes the key `start`.
    pub takes_start: bool,
    /// For a process: it says what is legitimate or who leads, and the observer measures it as it does rules.
    pub is_observed: bool,
    /// The names of its invariants and step properties. The host fills these three in.
    pub invariants: Vec<&'static str>,
    /// About how many times longer an event takes than in a built-in protocol. Default budgets allow for it.
    pub slowness: u64,
    /// The columns that it adds to `trials.csv`.
    pub columns: Vec<&'static Metric>,
    /// For guarded rules: every name that a move can have. Each gets a column of its moves.
    pub rules: Vec<&'static str>,
    /// For guarded rules that are a stack of protocols: their names, lowest first. Each gets columns of its own.
    pub layers: Vec<&'static str>,
}

/// What a protocol takes from the scenario's `topology`.
#[derive(Clone, Debug)]
pub enum Wiring {
    /// The graph, which must be given.
    Given,
    /// The graph, which by default is this one.
    Usual(Spec),
    /// Only the number of nodes, by default this many. They stand on a line.
    Line(u32),
    /// Nothing: its options make this graph.
    Own(Spec),
}

impl Default for Description {
    fn default() -> Self {
        Self {
            shape: Shape::Connected,
            least_nodes: 2,
            wiring: Wiring::Given,
            carrier: Carrier::Links,
            models: Model::TAKING_TURNS,
            silent: true,
            runs_once: false,
            has_clocks: true,
            has_leaders: false,
            has_identifiers: false,
            takes_start: false,
            is_observed: false,
            invariants: Vec::new(),
            slowness: 1,
            columns: Vec::new(),
            rules: Vec::new(),
            layers: Vec::new(),
        }
    }
}

impl Description {
    /// Whether the observer knows its legitimate states, and so can tell how far a fault spreads.
    pub fn has_legitimacy(&self) -> bool {
        !self.models.is_empty() || self.is_observed
    }

    /// A protocol that never comes to rest has settled when it is legitimate, or has one leader.
    pub fn can_settle(&self) -> bool {
        self.silent || self.has_legitimacy() || self.has_leaders
    }

    /// Its trial is over when its one job is, since nothing that a fault does later can be heard.
    pub fn ends_by_itself(&self) -> bool {
        self.runs_once && self.carrier != Carrier::Links
    }
}

/// How one cell runs its protocol.
#[derive(Clone, Debug)]
pub struct Setup {
    pub execution: Execution,
    pub start: Start,
    /// The span over which availability is measured.
    pub window: Option<(Time, Time)>,
    pub identifiers: Option<IdentifierChoice>,
    /// For a process. Empty if the links and timers decide what happens when.
    pub timetable: Arc<[Appointment]>,
}

impl Setup {
    pub fn new(execution: Execution, start: Start) -> Self {
        Self { execution, start, window: None, identifiers: None, timetable: Arc::default() }
    }

    /// The identifiers of the trial whose constants `key` draws, if the scenario chooses them.
    pub fn identifiers(&self, graph: &Graph, key: Key) -> Result<Option<Identifiers>, Problem> {
        self.identifiers.as_ref().map(|choice| choice.assign(graph, key)).transpose().within("identifiers")
    }

    /// The same, from another start.
    pub fn with_start(&self, start: Start) -> Self {
        Self { start, ..self.clone() }
    }
}

/// What a protocol adds to another that it wraps. A replay shows these rules and variables apart.
#[derive(Clone, Debug)]
pub struct Wrapper {
    pub name: &'static str,
    pub rules: Vec<&'static str>,
    pub variables: Vec<&'static str>,
}

/// A protocol with its options. Guarded rules get this from [`protocol`]; a plain process implements it.
pub trait Protocol: Send + Sync {
    fn describe(&self) -> Description;

    /// Refuses what cannot run, with keys from the top of the scenario. Returns the variables of node 0.
    fn check(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Vec<Variable>, Problem>;

    /// Says why the protocol would run on `graph` but is not meant to work there.
    fn assumptions(&self, _graph: &Graph, _execution: Option<&ExecutionSettings>) -> Result<(), Problem> {
        Ok(())
    }

    /// The fewest events in which a trial could reach the horizon, if it must.
    fn least_events(&self, _graph: &Graph, _horizon: Time) -> u64 {
        0
    }

    /// Its options, if a running node can switch to them.
    fn mode(&self) -> Option<Mode> {
        None
    }

    /// Its own part, if it wraps another protocol.
    fn wrapper(&self) -> Option<Wrapper> {
        None
    }

    /// Its rules in the form that [`contain`](crate::contain) wraps. A process has none.
    #[doc(hidden)]
    fn wrappable(&self) -> Option<Arc<dyn Wrappable>> {
        None
    }

    fn build(&self, stage: &Stage, setup: &Setup) -> Box<dyn System>;

    /// Its rules, at the configuration from which that trial starts. A plain process has none.
    fn evaluator(&self, _stage: &Stage, _setup: &Setup) -> Option<Box<dyn crate::Evaluator>> {
        None
    }

    /// Its nodes, if it is a process whose handlers a check can call.
    fn actors(&self, _stage: &Stage, _setup: &Setup) -> Option<Box<dyn Actors>> {
        None
    }
}

/// The catalogue line for a protocol of guarded rules.
pub fn entry<R: Rules<Options: DeserializeOwned + Serialize + JsonSchema>>(
    name: &'static str,
    summary: &'static str,
) -> ProtocolEntry {
    Entry::new(name, summary, |options, _| Ok(protocol::<R>(options)))
}

pub fn protocol<R: Rules>(options: R::Options) -> Arc<dyn Protocol> {
    Arc::new(Guarded::<R>(Arc::new(options)))
}

struct Guarded<R: Rules>(Arc<R::Options>);

impl<R: Rules> Protocol for Guarded<R> {
    fn describe(&self) -> Description {
        let invariants = R::invariants(&self.0).iter().map(|invariant| invariant.name).collect();
        Description { invariants, ..R::describe(&self.0).with_tallies() }
    }

    fn check(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Vec<Variable>, Problem> {
        if !R::OVER_LINKS && matches!(setup.execution, Execution::Transport(_)) {
            return Err(Problem::at("execution", "no transport can run this protocol").hint("use a daemon"));
        }
        if let Execution::Daemon(daemon) = &setup.execution {
            daemon.check(graph).within("execution")?;
        }
        self.describe().check_tallies().within("protocol")?;
        R::check(&self.0, graph).within("protocol")?;
        let rules =
            rules_with::<R>(&self.0, graph, Key::new(0, 0), setup.identifiers(graph, Key::new(0, 0))?);
        let layout = Layout::new(graph, 0, rules.variables(Node::of(graph, 0)).into_iter().collect());
        if rules.failure().is_none() {
            layout
                .check()
                .and_then(|()| R::State::check(&layout.variables, layout.node()))
                .within("protocol")?;
        }
        if let Start::States { states } = &setup.start {
            given_states(&rules, graph, states)?;
        }
        rules.failure().map_or(Ok(layout.variables), |reason| Err(Problem::at("protocol", reason)))
    }

    fn assumptions(&self, graph: &Graph, execution: Option<&ExecutionSettings>) -> Result<(), Problem> {
        execution.map_or(Ok(()), |execution| R::assumptions(&self.0, graph, execution))
    }

    fn mode(&self) -> Option<Mode> {
        Some(self.0.clone())
    }

    fn wrappable(&self) -> Option<Arc<dyn Wrappable>> {
        Some(Arc::new(Erased::<R>(self.0.clone())))
    }

    fn evaluator(&self, stage: &Stage, setup: &Setup) -> Option<Box<dyn crate::Evaluator>> {
        let configured = crate::start::configure::<R>(&self.0, stage, setup, self.describe().silent);
        Some(Box::new(crate::evaluator::Typed::new(configured, &self.0, setup)))
    }

    fn build(&self, stage: &Stage, setup: &Setup) -> Box<dyn System> {
        let observer = RulesObserver::<R>::new(&self.0, stage, setup);
        match &setup.execution {
            Execution::Daemon(daemon) => Box::new(Stepper::new(observer, daemon, stage)),
            Execution::Transport(parameters) if R::OVER_LINKS => {
                Box::new(Simulation::new(Transport::new(observer, *parameters, stage, &setup.start), stage))
            }
            _ => unreachable!("the setup was checked"),
        }
    }
}
