//! The wrapper and its protocol together, as guarded rules like any other.

use std::{
    cell::{Cell, OnceCell, RefCell},
    sync::Arc,
};

use faultgap_kernel::{Key, Record};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId, Port};

use super::{
    columns,
    handshake::{Guard, Safeguard, Situation, Step},
    inner::{Inner, Reading, Wrappable},
    memo::{Answers, Memo},
    names::Names,
    refusals::WRITES_NEIGHBOURS,
    state::{Ask, Grant, InnerState, View, WrappedState},
};
use crate::{
    All, Choices, Description, Domain, Identifiers, Input, Invariant, Layout, Marks,
    Model::{Central, Distributed, Synchronous, Transport},
    Move, Neighbours, Node, Rules, Slots, Totals, Variable,
};

#[derive(Clone)]
pub struct Options {
    pub inner: Arc<dyn Wrappable>,
    pub names: Names,
    pub omitted: Option<Safeguard>,
    /// The states that the bare protocol starts from in this trial, under `start: legitimate`.
    pub legitimate: Option<Arc<[Slots]>>,
}

pub struct Contained {
    inner: Box<dyn Inner>,
    options: Options,
    graph: Arc<Graph>,
    memo: RefCell<Memo>,
    /// The moves of the wrapper, and of the protocol.
    moves: [Cell<u64>; 2],
    failure: OnceCell<String>,
}

/// The protocol at one node.
struct Here<'a> {
    rules: &'a Contained,
    node: Node,
    me: &'a WrappedState,
    neighbours: Neighbours<'a, View>,
}

impl Here<'_> {
    /// Asks the protocol, unless it has answered since the states that it reads here last changed.
    #[inline]
    fn recall<T: Copy>(
        &self,
        answer: fn(&mut Answers) -> &mut Option<T>,
        ask: impl FnOnce(&dyn Inner, Reading) -> T,
    ) -> T {
        let mut memo = self.rules.memo.borrow_mut();
        let (answers, reading) = memo.at(&self.rules.graph, self.node, &self.me.own, self.neighbours);
        *answer(answers).get_or_insert_with(|| ask(&*self.rules.inner, reading))
    }

    #[inline]
    fn situation(&self) -> Situation<'_> {
        Situation::new(self.node, self.me, self.neighbours, self.rules.options.omitted, self)
    }

    fn protocols_move(&self, choices: &mut dyn Choices) -> Option<Move<InnerState>> {
        let (rules, is_enabled) = (self.rules, self.is_enabled());
        let mut memo = rules.memo.borrow_mut();
        let (_, reading) = memo.at(&rules.graph, self.node, &self.me.own, self.neighbours);
        let made = is_enabled.then(|| rules.inner.rule(reading, choices))??;
        if made.recipient.is_some() {
            rules.failure.get_or_init(|| format!("contain: the rule `{}` {WRITES_NEIGHBOURS}", made.rule));
        }
        Some(made)
    }
}

impl Guard for Here<'_> {
    #[inline]
    fn is_enabled(&self) -> bool {
        self.recall(|answers| &mut answers.is_enabled, |inner, reading| inner.is_enabled(reading))
    }

    #[cold]
    fn admits(&self, state: &InnerState) -> bool {
        let layout = Layout::new(&self.rules.graph, self.node.index, self.rules.inner.variables(self.node));
        layout.clamp(state.slots().to_vec()) == state.slots()
    }
}

impl Contained {
    pub fn inner_variables(&self, node: Node) -> Vec<Variable> {
        self.inner.variables(node)
    }

    fn all_variables(&self, node: Node) -> Vec<Variable> {
        let (Names { ask, grant, copy, .. }, mut variables) =
            (self.options.names, self.inner.variables(node));
        let asks = if node.degree > 1 { Ask::DOMAIN } else { Domain::Named(&["no", "yes"]) };
        variables
            .extend([Variable::auxiliary(ask, asks), Variable::auxiliary(grant, Grant::DOMAIN).per_port()]);
        for &neighbour in self.graph.neighbours(node.index) {
            let neighbour = Node::of(&self.graph, neighbour);
            variables
                .extend(self.inner.variables(neighbour).into_iter().map(|own| own.copy_of(copy, neighbour)));
        }
        variables
    }

    #[inline]
    fn here<'a>(&'a self, node: Node, me: &'a WrappedState, neighbours: Neighbours<'a, View>) -> Here<'a> {
        Here { rules: self, node, me, neighbours }
    }
}

/// Whether a move of the protocol led from one configuration to the other. Going back to the copies is none.
fn is_protocols_step(before: &All<WrappedState>, after: &All<WrappedState>) -> bool {
    after.moved.iter().any(|&node| {
        let (graph, new) = (after.graph, &after.state(node).own);
        let copies = before.neighbours(node).map(|(_, other)| {
            &before.state(other).ports[graph.port(other, node).expect("they are neighbours") as usize].copy
        });
        let is_back = copies.clone().next().is_some() && copies.into_iter().all(|copy| copy == new);
        *new != before.state(node).own && !is_back
    })
}

impl Rules for Contained {
    type Options = Options;
    type State = WrappedState;
    type View = View;
    const WRAPS: bool = true;

    fn describe(options: &Options) -> Description {
        let mut description = options.inner.describe();
        // The usual execution comes first, and must be one in which nodes take turns.
        description.models = match description.models {
            [Transport | Central, ..] => description.models,
            models if models.contains(&Transport) => &[Central, Transport, Distributed, Synchronous],
            _ => &[Central, Distributed, Synchronous],
        };
        description.columns.extend(columns::ALL);
        if !description.rules.is_empty() {
            description.rules.extend(options.names.rules());
        }
        description
    }

    fn new(options: &Options, graph: &Arc<Graph>, key: Key) -> Self {
        Self {
            inner: options.inner.open(graph, key),
            options: options.clone(),
            graph: graph.clone(),
            memo: Memo::new(graph).into(),
            moves: Default::default(),
            failure: OnceCell::new(),
        }
    }

    /// They are listed only when read, since most who ask need none of them.
    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        std::iter::once(node).flat_map(|node| self.all_variables(node))
    }

    fn follows_at_rest(&self, variable: &Variable) -> bool {
        self.options.names.variables().contains(&variable.label())
    }

    #[inline]
    fn view(&self, node: Node, me: &WrappedState, port: Port) -> View {
        let ask = if node.degree == 1 && me.ask == Ask::Yes { Ask::Alone } else { me.ask };
        let slot = &me.ports[port as usize];
        View { state: me.own.clone(), ask, copy: slot.copy.clone(), grant: slot.grant }
    }

    fn rule(
        &self,
        node: Node,
        me: &WrappedState,
        neighbours: Neighbours<View>,
        choices: &mut dyn Choices,
    ) -> Option<Move<WrappedState>> {
        let (here, names) = (self.here(node, me, neighbours), &self.options.names);
        let situation = here.situation();
        let (step, mut next) = (situation.step(&here)?, me.clone());
        let restore = |copy: &InnerState| Move::new(names.restore, copy.clone());
        let Move { rule, state: own, .. } = match step {
            Step::Restore(copy) => restore(copy),
            Step::Answer => {
                situation.answer(&mut next.ports, &here);
                return Some(Move::new(names.answer, next));
            }
            Step::Ask(ask) => return Some(Move::new(names.ask, WrappedState { ask, ..next })),
            Step::Act => {
                next.ask = Ask::No;
                let made = situation.retreat(&here).map(restore).or_else(|| here.protocols_move(choices));
                made.unwrap_or_else(|| Move::new(names.release, me.own.clone()))
            }
        };
        Some(Move::new(rule, WrappedState { own, ..next }))
    }

    #[inline]
    fn is_enabled(&self, node: Node, me: &WrappedState, neighbours: Neighbours<View>) -> bool {
        let here = self.here(node, me, neighbours);
        here.situation().step(&here).is_some()
    }

    #[inline]
    fn judge(&self, node: Node, me: &WrappedState, neighbours: Neighbours<View>) -> Marks {
        self.here(node, me, neighbours)
            .recall(|answers| &mut answers.marks, |inner, reading| inner.judge(reading))
    }

    fn wrong_layers(&self, node: Node, me: &WrappedState, neighbours: Neighbours<View>) -> u32 {
        let here = self.here(node, me, neighbours);
        here.recall(|answers| &mut answers.wrong_layers, |inner, reading| inner.wrong_layers(reading))
    }

    fn on_link_up(&self, node: Node, me: &WrappedState, neighbour: NodeId) -> Option<Move<WrappedState>> {
        let made = self.inner.on_link_up(node, &me.own, neighbour)?;
        Some(Move::new(made.rule, WrappedState { own: made.state, ..me.clone() }))
    }

    fn note_change(&self, node: NodeId) {
        self.inner.note_change(node);
    }

    fn note_move(&self, rule: &'static str) {
        let is_ours = self.options.names.rules().iter().any(|&ours| std::ptr::eq(ours, rule));
        self.moves[usize::from(!is_ours)].update(|moves| moves + 1);
    }

    fn legitimate_in(&self, all: &All<WrappedState>) -> bool {
        self.inner.legitimate_in(all)
    }

    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool {
        self.inner.output_ok(totals, legitimate)
    }

    fn invariants(options: &Options) -> Vec<Invariant<Self, WrappedState>> {
        let wrapped = |(index, (name, is_step))| match is_step {
            true => Invariant::step(name, move |rules: &Self, before, after| {
                !is_protocols_step(before, after) || rules.inner.holds(index, Some(before), after)
            }),
            false => Invariant::new(name, move |rules: &Self, all| rules.inner.holds(index, None, all)),
        };
        options.inner.invariants().into_iter().enumerate().map(wrapped).collect()
    }

    fn layer_is_legitimate(&self, layer: usize, all: &All<WrappedState>) -> bool {
        self.inner.layer_is_legitimate(layer, all)
    }

    fn measure(&self, all: &All<WrappedState>, record: &mut Record) {
        self.inner.measure(all, record);
        columns::record(self.moves.each_ref().map(Cell::get), &self.graph, &*self.inner, record);
    }

    fn score(&self, all: &All<WrappedState>) -> Option<f64> {
        self.inner.score(all)
    }

    fn passage_holds(&self, totals: &Totals) -> bool {
        self.inner.passage_holds(totals)
    }

    fn is_possible(&self, states: &[WrappedState]) -> bool {
        self.inner.is_possible(states)
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<WrappedState>> {
        let given = self
            .options
            .legitimate
            .as_ref()
            .map(|states| states.iter().cloned().map(InnerState::from).collect());
        let states = given.unwrap_or_else(|| self.inner.first_guess(key));
        Some(graph.nodes().map(|node| WrappedState::at_rest(graph, node, &states)).collect())
    }

    fn check(options: &Options, graph: &Graph) -> Result<(), Problem> {
        options.inner.check(graph)
    }

    fn set_identifiers(&mut self, identifiers: Identifiers) {
        self.inner.set_identifiers(identifiers);
    }

    fn identifiers(&self) -> Option<&[u32]> {
        self.inner.identifiers()
    }

    fn do_without(&mut self, input: Input) -> bool {
        self.memo = Memo::new(&self.graph).into();
        self.inner.do_without(input)
    }

    #[inline]
    fn failure(&self) -> Option<&str> {
        self.inner.failure().or(self.failure.get().map(String::as_str))
    }
}
