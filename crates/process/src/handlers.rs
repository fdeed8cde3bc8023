//! The trait that a process implements.

use std::sync::Arc;

use faultgap_kernel::{Key, Record, Time, Timer};
use faultgap_observer::All;
use faultgap_rules::Description;
use faultgap_settings::Problem;
use faultgap_state::{Identifiers, Node, State, Variable};
use faultgap_topology::{Graph, NodeId, Port};

use crate::{Draws, Kinds, Outbox, Tests};

/// The node whose handler runs.
pub struct Me<'a, H: Handlers> {
    pub index: NodeId,
    /// Its number of ports, whether or not their neighbours are there.
    pub degree: u32,
    pub state: &'a mut H::State,
    pub memory: &'a mut H::Memory,
}

/// What one node does. The value itself holds the constants of a trial. A handler changes nothing but [`Me`], and acts
/// only through its [`Outbox`]. The methods up to `on_timer` are all that most protocols need.
pub trait Handlers: Sized + 'static {
    type Options: Send + Sync + 'static;
    /// The declared variables, which starts, faults, traces and the observer can reach.
    type State: State;
    /// Anything else that a node keeps, or `()`. It outlives a `stable` crash unless some variable is durable.
    type Memory: 'static;
    type Message: Kinds;

    /// The names of a node's timers, at most 16. A [`Timer`] is a place in this list.
    const TIMERS: &'static [&'static str] = &[];
    /// Whether tests of the whole network must be asked again after a handler that changed no declared variable.
    const TESTS_READ_MEMORY: bool = size_of::<Self::Memory>() > 0;
    /// Whether its handlers print or blame through the kernel's `whereabouts`, as a script's do.
    const PRINTS: bool = false;

    /// The shape that it needs, whether it falls silent, and its columns. The rest follows from [`Self::tests`].
    fn describe(options: &Self::Options) -> Description;

    /// The constants of one trial. Draw each from a child of `key` with a name of its own.
    fn new(options: &Self::Options, graph: &Arc<Graph>, key: Key) -> Self;

    /// The node's variables, in the order of the state's fields.
    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable>;

    /// What the fields of messages can hold, from which garbage is drawn.
    fn fields(&self) -> <Self::Message as Kinds>::Fields;

    /// Sets up a node at time 0, and when it has lost its memory. `state` comes with its initial values.
    fn init(&self, node: Node, state: &mut Self::State, draws: &mut Draws) -> Self::Memory;

    /// Runs at time 0, after the faults of that instant, and after each recovery. A crash cancels the node's timers.
    fn start(&self, me: &mut Me<Self>, out: &mut impl Outbox<Self::Message>);

    fn on_message(
        &self,
        me: &mut Me<Self>,
        port: Port,
        message: Self::Message,
        out: &mut impl Outbox<Self::Message>,
    );

    fn on_timer(&self, _me: &mut Me<Self>, _timer: Timer, _out: &mut impl Outbox<Self::Message>) {}

    /// The edge at `port` has come or gone. A node that cannot act is told later, before anything else.
    fn on_link(&self, _me: &mut Me<Self>, _port: Port, _up: bool, _out: &mut impl Outbox<Self::Message>) {}

    /// Who leads, what is legitimate, and what must always hold. With none, nothing is observed.
    fn tests(_options: &Self::Options) -> Tests<Self> {
        Tests::default()
    }

    /// Adds the protocol's own columns at the end of the trial.
    fn measure(&self, _all: &All<Self::State, Self::Memory>, _record: &mut Record) {}

    /// Refuses options that are wrong, or that do not fit the network.
    fn check(_options: &Self::Options, _graph: &Graph) -> Result<(), Problem> {
        Ok(())
    }

    /// The fewest events in which a trial could reach the horizon, if it must.
    fn least_events(_options: &Self::Options, _graph: &Graph, _horizon: Time) -> u64 {
        0
    }

    /// For a protocol that [has identifiers](Description::has_identifiers): takes those that the scenario chooses.
    fn set_identifiers(&mut self, _identifiers: Identifiers) {
        unimplemented!("a protocol that has identifiers needs `set_identifiers`")
    }

    /// The constants of the nodes that switch to other options.
    fn in_mode(&self, options: &Self::Options, graph: &Arc<Graph>, key: Key) -> Self {
        Self::new(options, graph, key)
    }

    /// For variables that live in the memory, as those of an outside library do: copies them into `state`. The host
    /// asks only when it needs them. An error says that some value is outside its declaration.
    #[inline]
    fn reveal(&self, _node: Node, _state: &mut Self::State, _memory: &Self::Memory) -> Result<(), String> {
        Ok(())
    }

    /// The inverse of [`Self::reveal`], after a start, a fault or a change of mode has written `state`.
    fn impose(&self, _node: Node, _state: &Self::State, _memory: &mut Self::Memory) {}

    /// What a node keeps in `memory` beside its declared variables, in words. A check refuses such a protocol.
    fn undeclared(&self, _node: Node, _memory: &Self::Memory) -> Option<String> {
        (size_of::<Self::Memory>() > 0).then(|| "a `Memory`".to_owned())
    }

    /// The options for a check, if it needs others: under them, a script can hide nothing from it.
    fn for_check(_options: &Self::Options) -> Option<Self::Options> {
        None
    }

    /// For a protocol whose timers get their names at run time.
    fn timer_name(&self, timer: Timer) -> &'static str {
        Self::TIMERS[timer as usize]
    }

    /// Why the protocol cannot go on, for one that can fail outside its handlers, such as a script.
    #[inline]
    fn failure(&self) -> Option<&str> {
        None
    }
}
