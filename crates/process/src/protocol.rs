//! A process with its types erased, as campaigns see it.

use std::sync::Arc;

use faultgap_kernel::{Key, Simulation, Stage, System, Time, fault::Mode};
use faultgap_rules::actors::Actors;
use faultgap_rules::{Description, Protocol, ProtocolEntry, Setup, Start};
use faultgap_settings::{Entry, Problem, Within};
use faultgap_state::{Layout, Node, State, Variable, given_states, initial_states};
use faultgap_topology::Graph;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Draws, Handlers, Kinds,
    host::{Checked, Host, Timetable, identified},
};

/// The catalogue line for a process.
pub fn entry<H: Handlers<Options: DeserializeOwned + Serialize + JsonSchema>>(
    name: &'static str,
    summary: &'static str,
) -> ProtocolEntry {
    Entry::new(name, summary, |options, _| Ok(protocol::<H>(options)))
}

pub fn protocol<H: Handlers>(options: H::Options) -> Arc<dyn Protocol> {
    const { assert!(H::TIMERS.len() <= 16, "a node has at most 16 timers") };
    Arc::new(Hosted::<H>(Arc::new(options)))
}

struct Hosted<H: Handlers>(Arc<H::Options>);

impl<H: Handlers> Protocol for Hosted<H> {
    fn describe(&self) -> Description {
        let tests = H::tests(&self.0);
        Description {
            models: &[],
            has_leaders: tests.is_leader.is_some(),
            takes_start: true,
            is_observed: tests.judge(),
            invariants: tests.invariants.iter().map(|invariant| invariant.name).collect(),
            ..H::describe(&self.0)
        }
    }

    fn check(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Vec<Variable>, Problem> {
        H::check(&self.0, graph).within("protocol")?;
        if setup.start == Start::Legitimate && !self.describe().can_settle() {
            return Err(Problem::at(
                "start",
                "the process never rests, and says neither what is legitimate nor who leads",
            )
            .hint("use `initial`, `random` or `states`"));
        }
        if setup.start == Start::Legitimate && self.describe().runs_once {
            return Err(Problem::at(
                "start",
                "the protocol runs once, so its job would be over before the trial",
            ));
        }
        let key = Key::new(0, 0);
        let protocol = identified(H::new(&self.0, graph, key), &setup.identifiers(graph, key)?);
        let layout = Layout::new(graph, 0, protocol.variables(Node::of(graph, 0)).into_iter().collect());
        let fits = || {
            layout.check()?;
            H::State::check(&layout.variables, layout.node())?;
            H::Message::check(&protocol.fields(), graph)?;
            try_init(&protocol, graph, key)
        };
        protocol.failure().map_or_else(fits, |reason| Err(Problem::new(reason))).within("protocol")?;
        Timetable::new(&protocol, &setup.timetable, graph)?;
        match &setup.start {
            Start::Legitimate if !setup.timetable.is_empty() => {
                return Err(Problem::at("timetable", "cannot name what a legitimate start has in flight"));
            }
            Start::States { states } => {
                drop(given_states::<H::State, _>(graph, |node| protocol.variables(node), states)?)
            }
            Start::Random { .. } if layout.variables.is_empty() => {
                return Err(Problem::unused("start", "the process declares no variables to draw"));
            }
            _ => {}
        }
        Ok(layout.variables)
    }

    fn least_events(&self, graph: &Graph, horizon: Time) -> u64 {
        H::least_events(&self.0, graph, horizon)
    }

    /// The options of a job describe the whole job, and not one node's part in it.
    fn mode(&self) -> Option<Mode> {
        (!H::describe(&self.0).runs_once).then(|| self.0.clone() as Mode)
    }

    fn actors(&self, stage: &Stage, setup: &Setup) -> Option<Box<dyn Actors>> {
        Some(Box::new(Checked::<H>::new(&self.0, stage, setup)))
    }

    fn build(&self, stage: &Stage, setup: &Setup) -> Box<dyn System> {
        Box::new(Simulation::new(Host::<H>::new(&self.0, stage, setup), stage))
    }
}

/// An `init` that fails is then refused before any trial runs.
fn try_init<H: Handlers>(protocol: &H, graph: &Graph, key: Key) -> Result<(), Problem> {
    if size_of::<H::Memory>() == 0 {
        return Ok(());
    }
    let mut draw_counts = vec![0; graph.node_count() as usize];
    for (node, mut state) in graph.nodes().zip(initial_states(graph, |node| protocol.variables(node))) {
        protocol.init(
            Node::of(graph, node),
            &mut state,
            &mut Draws { key: &key, node, draw_counts: &mut draw_counts },
        );
    }
    protocol.failure().map_or(Ok(()), |reason| Err(Problem::new(reason)))
}
