//! `contain: true`: wraps any silent protocol so that one fault changes only its victim.
//!
//! Each node keeps a copy of each neighbour's state, and announces every move of the protocol. So a state that differs
//! from all its copies unannounced is damage, which the node undoes before it lets a neighbour act. The rules are in
//! [`handshake`]. The protocol is behind [`inner::Inner`], so that daemons, transports and the checker are compiled for
//! the wrapper only once.

mod columns;
mod handshake;
mod inner;
mod memo;
mod mirror;
mod names;
mod refusals;
mod rules;
mod state;

use std::sync::Arc;

use faultgap_kernel::{Key, Stage, System, fault::Mode};
use faultgap_settings::{Mapping, Problem, Value, Within};
use faultgap_topology::Graph;
pub use handshake::Safeguard;
pub(crate) use inner::{Erased, Wrappable};
use names::Names;
use rules::{Contained, Options};
use state::InnerState;

use crate::{
    Description, Evaluator, ExecutionSettings, Layout, Node, Protocol, Rules, Setup, Start, Variable,
    Wrapper, protocol, rules::rules_with,
};

/// The protocol with its faults contained, or the reason why they cannot be. `graph` is any that it will run on.
pub fn contain(bare: Arc<dyn Protocol>, graph: &Arc<Graph>) -> Result<Arc<dyn Protocol>, Problem> {
    wrap(bare, graph, None)
}

/// A wrapper that does not contain faults, for testing that the checker finds each safeguard needed.
#[doc(hidden)]
pub fn contain_without(
    safeguard: Safeguard,
    bare: Arc<dyn Protocol>,
    graph: &Arc<Graph>,
) -> Arc<dyn Protocol> {
    wrap(bare, graph, Some(safeguard)).expect("the protocol can be wrapped")
}

fn wrap(
    bare: Arc<dyn Protocol>,
    graph: &Arc<Graph>,
    omitted: Option<Safeguard>,
) -> Result<Arc<dyn Protocol>, Problem> {
    let inner = refusals::by_description(&*bare).within("contain")?;
    inner.check(graph).within("protocol")?;
    let sample = inner.open(graph, Key::new(0, 0));
    refusals::by_rules(&*sample, graph).within("contain")?;
    let names = Names::apart_from(&sample.variables(Node::of(graph, 0)), &bare.describe());
    Ok(Arc::new(Containing { bare, options: Options { inner, names, omitted, legitimate: None } }))
}

struct Containing {
    bare: Arc<dyn Protocol>,
    options: Options,
}

impl Containing {
    fn plain(&self) -> Arc<dyn Protocol> {
        protocol::<Contained>(self.options.clone())
    }

    /// The rules and the setup of a trial that starts where the bare protocol's does, so that the two are paired.
    fn paired(&self, stage: &Stage, setup: &Setup) -> (Arc<dyn Protocol>, Setup) {
        let bare_start = || {
            let evaluator = self.bare.evaluator(stage, setup)?;
            let read = |node| {
                let mut values = vec![0; evaluator.layout(node).width()];
                evaluator.read(node, &mut values);
                values.into_iter().collect()
            };
            Some(stage.graph.nodes().map(read).collect())
        };
        let legitimate = (setup.start == Start::Legitimate).then(bare_start).flatten();
        let setup = self.with_copies(&stage.graph, setup).unwrap_or_else(|_| setup.clone());
        (protocol::<Contained>(Options { legitimate, ..self.options.clone() }), setup)
    }

    /// Fills in the copies that `start.states` leaves out with the truth. Otherwise the start would look like damage.
    fn with_copies(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Setup, Problem> {
        let Start::States { states } = &setup.start else { return Ok(setup.clone()) };
        let key = Key::new(0, 0);
        let rules = rules_with::<Contained>(&self.options, graph, key, setup.identifiers(graph, key)?);
        let split = |written: &Value| match written {
            Value::Mapping(named) => {
                let is_ours = |(name, _): &(Value, Value)| {
                    self.options.names.variables().iter().any(|ours| name == ours)
                };
                let (ours, own): (Mapping, Mapping) = named.clone().into_iter().partition(is_ours);
                (own.into(), ours)
            }
            _ => (written.clone(), Mapping::new()),
        };
        let (own, ours): (Vec<Value>, Vec<Mapping>) = states.iter().map(split).unzip();
        let own: Vec<InnerState> = crate::given_states(graph, |node| rules.inner_variables(node), &own)?;
        let complete = |(node, ours): (_, Mapping)| {
            let layout =
                Layout::new(graph, node, rules.variables(Node::of(graph, node)).into_iter().collect());
            let at_rest = layout.values(&state::WrappedState::at_rest(graph, node, &own));
            let values = layout.overwrite(at_rest, &ours.into()).within(node).within("start.states")?;
            Ok(layout.show(&values))
        };
        let states = graph.nodes().zip(ours).map(complete).collect::<Result<_, Problem>>()?;
        Ok(setup.with_start(Start::States { states }))
    }
}

impl Protocol for Containing {
    fn describe(&self) -> Description {
        self.plain().describe()
    }

    fn check(&self, graph: &Arc<Graph>, setup: &Setup) -> Result<Vec<Variable>, Problem> {
        self.plain().check(graph, &self.with_copies(graph, setup)?)
    }

    fn assumptions(&self, graph: &Graph, execution: Option<&ExecutionSettings>) -> Result<(), Problem> {
        refusals::by_setting(graph, execution).and_then(|()| self.bare.assumptions(graph, execution))
    }

    fn mode(&self) -> Option<Mode> {
        self.plain().mode()
    }

    fn wrapper(&self) -> Option<Wrapper> {
        let names = &self.options.names;
        Some(Wrapper { name: "contain", rules: names.rules().into(), variables: names.variables().into() })
    }

    fn build(&self, stage: &Stage, setup: &Setup) -> Box<dyn System> {
        let (rules, setup) = self.paired(stage, setup);
        rules.build(stage, &setup)
    }

    fn evaluator(&self, stage: &Stage, setup: &Setup) -> Option<Box<dyn Evaluator>> {
        let (rules, setup) = self.paired(stage, setup);
        rules.evaluator(stage, &setup)
    }
}
