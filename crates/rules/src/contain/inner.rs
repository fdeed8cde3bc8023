//! The wrapped protocol, with its types erased. This is all that is compiled again for each protocol.

use std::{
    cell::{OnceCell, RefCell},
    sync::Arc,
};

use faultgap_kernel::{Key, Record};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId};

use super::{
    mirror::Mirror,
    state::{InnerState, WrappedState},
};
use crate::{
    All, Choices, Description, Identifiers, Input, Invariant, Marks, Move, Neighbour, Neighbours, Node,
    Rules, State, Totals, Variable,
};

/// Guarded rules with their options.
pub trait Wrappable: Send + Sync {
    fn describe(&self) -> Description;

    fn check(&self, graph: &Graph) -> Result<(), Problem>;

    /// Whether it has steps that must come again and again.
    fn has_recurrences(&self) -> bool;

    /// Each one's name, and whether it is a step property.
    fn invariants(&self) -> Vec<(&'static str, bool)>;

    fn open(&self, graph: &Arc<Graph>, key: Key) -> Box<dyn Inner>;
}

/// The states that a node reads. There is none at a port whose neighbour is not there.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub node: Node,
    pub own: &'a InnerState,
    pub around: &'a [InnerState],
}

/// The rules of one trial. Most methods are those of [`Rules`].
pub trait Inner {
    fn variables(&self, node: Node) -> Vec<Variable>;
    /// Whether the rules have not failed, and their state can hold their variables.
    fn is_sound(&self, node: Node) -> bool;
    fn reads_two_hops(&self) -> bool;
    fn rule(&self, reading: Reading, choices: &mut dyn Choices) -> Option<Move<InnerState>>;
    fn is_enabled(&self, reading: Reading) -> bool;
    fn judge(&self, reading: Reading) -> Marks;
    fn wrong_layers(&self, reading: Reading) -> u32;
    fn on_link_up(&self, node: Node, own: &InnerState, neighbour: NodeId) -> Option<Move<InnerState>>;
    fn note_change(&self, node: NodeId);
    fn legitimate_in(&self, all: &All<WrappedState>) -> bool;
    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool;
    fn passage_holds(&self, totals: &Totals) -> bool;
    fn is_possible(&self, kept: &[WrappedState]) -> bool;
    fn layer_is_legitimate(&self, layer: usize, all: &All<WrappedState>) -> bool;
    /// Whether the invariant at this place in the list holds.
    fn holds(&self, invariant: usize, before: Option<&All<WrappedState>>, all: &All<WrappedState>) -> bool;
    fn measure(&self, all: &All<WrappedState>, record: &mut Record);
    fn score(&self, all: &All<WrappedState>) -> Option<f64>;
    fn first_guess(&self, key: Key) -> Vec<InnerState>;
    fn set_identifiers(&mut self, identifiers: Identifiers);
    fn identifiers(&self) -> Option<&[u32]>;
    fn do_without(&mut self, input: Input) -> bool;
    fn failure(&self) -> Option<&str>;
}

pub struct Erased<R: Rules>(pub Arc<R::Options>);

impl<R: Rules> Wrappable for Erased<R> {
    fn describe(&self) -> Description {
        R::describe(&self.0)
    }

    fn check(&self, graph: &Graph) -> Result<(), Problem> {
        R::check(&self.0, graph)
    }

    fn has_recurrences(&self) -> bool {
        !R::recurring(&self.0).is_empty()
    }

    fn invariants(&self) -> Vec<(&'static str, bool)> {
        R::invariants(&self.0)
            .iter()
            .map(|invariant| (invariant.name, invariant.is_step_property()))
            .collect()
    }

    fn open(&self, graph: &Arc<Graph>, key: Key) -> Box<dyn Inner> {
        Box::new(Typed {
            rules: R::new(&self.0, graph, key),
            graph: graph.clone(),
            invariants: R::invariants(&self.0),
            mirror: Mirror::new(graph).into(),
            past: OnceCell::new(),
            views: RefCell::default(),
        })
    }
}

struct Typed<R: Rules> {
    rules: R,
    graph: Arc<Graph>,
    invariants: Vec<Invariant<R, R::State>>,
    mirror: RefCell<Mirror<R::State>>,
    /// For step properties.
    past: OnceCell<RefCell<Mirror<R::State>>>,
    views: RefCell<Vec<Neighbour<R::View>>>,
}

fn with_states<'a, S>(all: &All<'a, WrappedState>, states: &'a [S]) -> All<'a, S> {
    let &All { graph, memories, totals, moved, presence, .. } = all;
    All { graph, states, memories, totals, moved, presence }
}

impl<R: Rules> Typed<R> {
    /// Asks a question of the node's state, and of the views that its neighbours' states give it.
    #[inline]
    fn ask<T>(&self, reading: Reading, question: impl FnOnce(&R::State, Neighbours<R::View>) -> T) -> T {
        self.look(reading);
        question(&self.mirror.borrow().states[reading.node.index as usize], Neighbours(&self.views.borrow()))
    }

    #[inline(never)]
    fn look(&self, Reading { node, own, around }: Reading) {
        let (graph, mut mirror, mut views) =
            (&*self.graph, self.mirror.borrow_mut(), self.views.borrow_mut());
        mirror.decode(&self.rules, node, own);
        views.clear();
        for (link, state) in graph.links(node.index).zip(around) {
            let other = Node::of(graph, graph.target(link));
            let port = graph.reverse(link) - graph.links(other.index).start;
            views.push(match state.is_some() {
                true => {
                    Neighbour::new(self.rules.view(other, mirror.decode(&self.rules, other, state), port), 0)
                }
                false => Neighbour::default(),
            });
        }
    }

    #[inline]
    fn of_all<T>(&self, all: &All<WrappedState>, question: impl FnOnce(&All<R::State>) -> T) -> T {
        question(&with_states(all, self.mirror.borrow_mut().follow(&self.rules, &self.graph, all.states)))
    }

    fn encoded(&self, node: Node, Move { rule, state, recipient }: Move<R::State>) -> Move<InnerState> {
        Move { rule, state: self.mirror.borrow_mut().encode(&self.rules, node, &state), recipient }
    }
}

impl<R: Rules> Inner for Typed<R> {
    fn variables(&self, node: Node) -> Vec<Variable> {
        self.rules.variables(node).into_iter().collect()
    }

    fn is_sound(&self, node: Node) -> bool {
        R::State::check(&self.variables(node), node).is_ok() && self.failure().is_none()
    }

    fn reads_two_hops(&self) -> bool {
        self.rules.largest_digest().is_some()
    }

    fn rule(&self, reading: Reading, choices: &mut dyn Choices) -> Option<Move<InnerState>> {
        let made = self.ask(reading, |state, views| self.rules.rule(reading.node, state, views, choices));
        Some(self.encoded(reading.node, made?))
    }

    fn is_enabled(&self, reading: Reading) -> bool {
        self.ask(reading, |state, views| self.rules.is_enabled(reading.node, state, views))
    }

    fn judge(&self, reading: Reading) -> Marks {
        self.ask(reading, |state, views| self.rules.judge(reading.node, state, views))
    }

    fn wrong_layers(&self, reading: Reading) -> u32 {
        self.ask(reading, |state, views| self.rules.wrong_layers(reading.node, state, views))
    }

    fn on_link_up(&self, node: Node, own: &InnerState, neighbour: NodeId) -> Option<Move<InnerState>> {
        let made =
            self.rules.on_link_up(node, self.mirror.borrow_mut().decode(&self.rules, node, own), neighbour);
        Some(self.encoded(node, made?))
    }

    fn note_change(&self, node: NodeId) {
        self.mirror.borrow_mut().note_change(node);
    }

    fn legitimate_in(&self, all: &All<WrappedState>) -> bool {
        self.of_all(all, |all| self.rules.legitimate_in(all))
    }

    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool {
        self.rules.output_ok(totals, legitimate)
    }

    fn passage_holds(&self, totals: &Totals) -> bool {
        self.rules.passage_holds(totals)
    }

    fn is_possible(&self, kept: &[WrappedState]) -> bool {
        self.rules.is_possible(self.mirror.borrow_mut().follow(&self.rules, &self.graph, kept))
    }

    fn layer_is_legitimate(&self, layer: usize, all: &All<WrappedState>) -> bool {
        self.of_all(all, |all| self.rules.layer_is_legitimate(layer, all))
    }

    fn holds(&self, invariant: usize, before: Option<&All<WrappedState>>, all: &All<WrappedState>) -> bool {
        let mut past = before.map(|_| self.past.get_or_init(|| Mirror::new(&self.graph).into()).borrow_mut());
        let before = before.zip(past.as_mut());
        let before = before
            .map(|(before, past)| with_states(before, past.copy(&self.rules, &self.graph, before.states)));
        self.of_all(all, |all| self.invariants[invariant].holds(&self.rules, before.as_ref(), all))
    }

    fn measure(&self, all: &All<WrappedState>, record: &mut Record) {
        self.of_all(all, |all| self.rules.measure(all, record));
    }

    fn score(&self, all: &All<WrappedState>) -> Option<f64> {
        self.of_all(all, |all| self.rules.score(all))
    }

    fn first_guess(&self, key: Key) -> Vec<InnerState> {
        let (states, mut mirror) =
            (crate::start::first_guess(&self.rules, &self.graph, key), self.mirror.borrow_mut());
        (0..)
            .zip(&states)
            .map(|(node, state)| mirror.encode(&self.rules, Node::of(&self.graph, node), state))
            .collect()
    }

    fn set_identifiers(&mut self, identifiers: Identifiers) {
        self.rules.set_identifiers(identifiers);
    }

    fn identifiers(&self) -> Option<&[u32]> {
        self.rules.identifiers()
    }

    fn do_without(&mut self, input: Input) -> bool {
        self.rules.do_without(input)
    }

    fn failure(&self) -> Option<&str> {
        self.rules.failure()
    }
}
