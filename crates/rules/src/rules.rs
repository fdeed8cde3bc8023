//! The trait that a protocol of guarded rules implements.

use std::sync::Arc;

use faultgap_kernel::{Key, Record, Stream};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId, Port};
use rand::RngExt;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    All, Description, ExecutionSettings, Identifiers, Invariant, Marks, Neighbours, Node, Recurrence, State,
    Totals, Variable,
};

/// A protocol in which a node reads its neighbours and writes itself. The first six methods are all that most
/// protocols need. Each of the others declares a capability.
pub trait Rules: Sized + 'static {
    type Options: Send + Sync + 'static;
    type State: State;
    /// What a neighbour may read.
    type View: Clone + Default + PartialEq + Serialize + DeserializeOwned + 'static;

    /// False for a protocol that no transport can run, so that none is compiled for it.
    const OVER_LINKS: bool = true;

    /// True for a wrapper, whose own variables and moves are no part of the protocol inside it.
    #[doc(hidden)]
    const WRAPS: bool = false;

    fn describe(options: &Self::Options) -> Description;

    /// The constants of one trial, such as identifiers.
    fn new(options: &Self::Options, graph: &Arc<Graph>, key: Key) -> Self;

    /// The node's variables, in the order of the state's fields.
    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable>;

    fn view(&self, node: Node, state: &Self::State, port: Port) -> Self::View;

    /// The node's move, or `None` if it is disabled. Which of the two must not depend on `choices`.
    fn rule(
        &self,
        node: Node,
        state: &Self::State,
        neighbours: Neighbours<Self::View>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Self::State>>;

    /// Whether [`Self::rule`] gives a move, for rules that can tell without making one.
    #[inline]
    fn is_enabled(&self, node: Node, state: &Self::State, neighbours: Neighbours<Self::View>) -> bool {
        self.rule(node, state, neighbours, &mut AnyChoices).is_some()
    }

    /// What this node adds to the totals from which legitimacy is judged.
    fn judge(&self, node: Node, state: &Self::State, neighbours: Neighbours<Self::View>) -> Marks;

    /// [`Self::judge`] and [`Self::is_enabled`], for rules that find both sooner than each alone.
    #[doc(hidden)]
    #[inline]
    fn judge_with_guard(
        &self,
        node: Node,
        state: &Self::State,
        neighbours: Neighbours<Self::View>,
    ) -> (Marks, bool) {
        (self.judge(node, state, neighbours), self.is_enabled(node, state, neighbours))
    }

    /// Whether the primary variables are legitimate. Asked after every move, so look at `states` only if the
    /// totals cannot decide.
    fn legitimate(&self, totals: &Totals, _states: &[Self::State]) -> bool {
        totals.wrong == 0
    }

    /// The same, for rules that must also know who is up.
    #[inline]
    fn legitimate_in(&self, all: &All<Self::State>) -> bool {
        self.legitimate(&all.totals, all.states)
    }

    /// Whether the outputs are right. A legitimate configuration's always are.
    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool {
        legitimate || totals.wrong_output == 0
    }

    /// Named tests that must always hold. A trial that breaks one ends as `violated`.
    fn invariants(_options: &Self::Options) -> Vec<Invariant<Self, Self::State>> {
        Vec::new()
    }

    /// The kinds of step that every node must have again and again.
    fn recurring(_options: &Self::Options) -> Vec<Recurrence<Self>> {
        Vec::new()
    }

    /// What a superstabilizing protocol keeps true while it adjusts to a change of topology.
    fn passage_holds(&self, _totals: &Totals) -> bool {
        true
    }

    /// For a [stack](Description::layers): a bit for each layer that is wrong at this node, the lowest layer's first.
    fn wrong_layers(&self, _node: Node, _state: &Self::State, _neighbours: Neighbours<Self::View>) -> u32 {
        0
    }

    /// Asked once no node is wrong in that layer or in any below it.
    fn layer_is_legitimate(&self, _layer: usize, _all: &All<Self::State>) -> bool {
        true
    }

    /// Gives the protocol's own [columns](Description::columns) their values, when the trial ends.
    fn measure(&self, _all: &All<Self::State>, _record: &mut Record) {}

    /// How near the network is to a rare event. `faultgap estimate` continues the trials in which it gets high.
    fn score(&self, _all: &All<Self::State>) -> Option<f64> {
        None
    }

    /// False for a configuration that the protocol's model rules out. No start or fault leads to one.
    fn is_possible(&self, _states: &[Self::State]) -> bool {
        true
    }

    /// A legitimate configuration. By default, a central daemon finds one.
    fn legitimate_start(&self, _graph: &Graph, _key: Key) -> Option<Vec<Self::State>> {
        None
    }

    /// Refuses options that do not fit the network.
    fn check(_options: &Self::Options, _graph: &Graph) -> Result<(), Problem> {
        Ok(())
    }

    /// Says why the protocol would run here but is not meant to work.
    fn assumptions(_options: &Self::Options, _graph: &Graph, _: &ExecutionSettings) -> Result<(), Problem> {
        Ok(())
    }

    /// For a rule that reads its neighbours' digests, and so reaches two hops: the largest digest.
    #[inline]
    fn largest_digest(&self) -> Option<u32> {
        None
    }

    /// What the node tells its neighbours about its own neighbourhood. It must not read their digests.
    fn digest(&self, _node: Node, _state: &Self::State, _neighbours: Neighbours<Self::View>) -> u32 {
        0
    }

    /// The new state of a node to which a neighbour's move [gave](Move::giving) something.
    fn receive(&self, _node: Node, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// A change that comes at once, with no guard, when a link to `neighbour` appears.
    fn on_link_up(&self, _node: Node, _state: &Self::State, _neighbour: NodeId) -> Option<Move<Self::State>> {
        None
    }

    /// For a protocol that [has identifiers](Description::has_identifiers): replaces those that [`Self::new`] gave out
    /// with the scenario's. It is called before anything else, and only if the scenario chooses them.
    fn set_identifiers(&mut self, _identifiers: Identifiers) {
        unimplemented!("a protocol that has identifiers needs `set_identifiers`")
    }

    /// Each node's identifier, if each trial shuffles 0 to n - 1 among the nodes and draws no other constant.
    fn identifiers(&self) -> Option<&[u32]> {
        None
    }

    /// Whether the rules do without an input, which lets a check cover more, or cover it sooner. Rules that cannot
    /// tell, such as a script's, may say that they do, and then [fail](Self::failure) if they turn out to need it.
    fn do_without(&mut self, input: Input) -> bool {
        input == Input::DrawnConstants && self.identifiers().is_none()
    }

    /// For a wrapper: in every silent configuration this variable has its initial value, or is a true copy.
    #[doc(hidden)]
    fn follows_at_rest(&self, _variable: &Variable) -> bool {
        false
    }

    /// For a wrapper: the node's state has changed, in some list of all states that it may be shown.
    #[doc(hidden)]
    #[inline]
    fn note_change(&self, _node: NodeId) {}

    /// For a wrapper: a trial has made a move by this rule.
    #[doc(hidden)]
    #[inline]
    fn note_move(&self, _rule: &'static str) {}

    /// Why the rules cannot go on, for rules that can fail, such as a script's.
    #[inline]
    fn failure(&self) -> Option<&str> {
        None
    }
}

/// The rules of one trial, with any identifiers that the scenario chooses.
pub(crate) fn rules_with<R: Rules>(
    options: &R::Options,
    graph: &Arc<Graph>,
    key: Key,
    identifiers: Option<Identifiers>,
) -> R {
    let mut rules = R::new(options, graph, key);
    identifiers.into_iter().for_each(|identifiers| rules.set_identifiers(identifiers));
    rules
}

/// Something that rules may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Whatever [`Rules::new`] draws from its key, such as identifiers.
    DrawnConstants,
    /// [`Node::index`], by which a root is known.
    Index,
    /// Auxiliary variables, in [`Rules::judge`].
    AuxiliaryInJudge,
    /// The values of levels, beyond their differences.
    AbsoluteLevels,
}

/// What an enabled node does.
#[derive(Clone, Debug, PartialEq)]
pub struct Move<S> {
    /// The rule's name, for traces.
    pub rule: &'static str,
    pub state: S,
    /// The neighbour that is also written, through [`Rules::receive`].
    pub recipient: Option<Port>,
}

impl<S> Move<S> {
    #[inline]
    pub fn new(rule: &'static str, state: S) -> Self {
        Self { rule, state, recipient: None }
    }

    pub fn giving(self, port: Port) -> Self {
        Self { recipient: Some(port), ..self }
    }
}

/// Where a rule gets whatever its state does not decide. A simulation samples these; a checker tries them all.
pub trait Choices {
    /// The daemon's pick among `count` privileges that the node holds.
    fn privilege(&mut self, count: u32) -> u32;

    /// A fair draw from 0 to `count - 1`.
    fn uniform(&mut self, count: u32) -> u32;

    /// The fair bit that `node` draws for this step. Its neighbours see the same one.
    fn step_bit(&mut self, node: NodeId) -> bool;

    fn coin(&mut self) -> bool {
        self.uniform(2) == 1
    }
}

/// For asking only whether a node is enabled.
#[doc(hidden)]
pub struct AnyChoices;

impl Choices for AnyChoices {
    fn privilege(&mut self, _: u32) -> u32 {
        0
    }

    fn uniform(&mut self, _: u32) -> u32 {
        0
    }

    fn step_bit(&mut self, _: NodeId) -> bool {
        false
    }
}

/// The choices of one step.
pub(crate) struct SampledChoices {
    step: Key,
    draws: Stream,
}

impl SampledChoices {
    #[inline]
    pub fn new(step: Key) -> Self {
        Self { step, draws: step.stream() }
    }
}

impl Choices for SampledChoices {
    fn privilege(&mut self, count: u32) -> u32 {
        self.uniform(count)
    }

    fn uniform(&mut self, count: u32) -> u32 {
        self.draws.random_range(0..count)
    }

    fn step_bit(&mut self, node: NodeId) -> bool {
        self.step.at(node.into()).stream().random()
    }
}
