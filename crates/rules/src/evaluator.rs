//! A protocol's rules on one network with their types erased, for tools that set states and try moves themselves.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
    sync::Arc,
};

use faultgap_kernel::Key;
use faultgap_settings::{Problem, Within};
use faultgap_topology::{Graph, LinkId, NodeId};

use crate::{
    All, Choices, IdentifierChoice, Input, Invariant, Layout, Marks, Part, Recurrence, Rounds, Rules, Setup,
    Slot, State, Totals, Variable, configuration::Configuration, start::first_guess,
};

/// Comparing views takes time in the square of their number.
const MOST_VIEWS: usize = 256;

/// A configuration that can be rewritten at will. A state is its variables' values, in order.
pub trait Evaluator {
    fn graph(&self) -> &Arc<Graph>;

    fn layout(&self, node: NodeId) -> Layout<'_>;

    /// How many hops away a rule can read.
    fn reach(&self) -> u32;

    fn read(&self, node: NodeId, values: &mut [i64]);

    /// Replaces a state. Everything below is stale until [`Self::refresh`].
    fn write(&mut self, node: NodeId, values: &[i64]);

    fn refresh(&mut self);

    /// Brings what one node reads up to date, so that its [rule](Self::rule) can run, and gives its marks.
    fn judge(&mut self, node: NodeId) -> Marks;

    /// For each of these states of a link's target, a number for what its source then sees. The numbers rise from 0 as
    /// they are first used. `None` if there are many.
    fn views(&self, link: LinkId, states: &mut dyn Iterator<Item = Vec<i64>>) -> Option<Vec<u32>>;

    /// In no particular order.
    fn enabled(&self) -> &[NodeId];

    fn is_enabled(&self, node: NodeId) -> bool;

    fn marks(&self, node: NodeId) -> Marks;

    /// The count of rounds, which hears of each node that a refresh enables or disables.
    fn rounds(&mut self) -> &mut Rounds;

    /// Whether the configuration is legitimate, and whether its outputs are right.
    fn verdicts(&self) -> (bool, bool);

    /// Puts in `values` the state that the node would move to. Gives the rule's name and any neighbour written.
    fn rule(
        &self,
        node: NodeId,
        choices: &mut dyn Choices,
        values: &mut [i64],
    ) -> Option<(&'static str, Option<NodeId>)>;

    /// Turns `values` into the state of a node that has been given something.
    fn receive(&self, node: NodeId, values: &mut [i64]);

    /// Replaces a state in a second configuration, which has no guards or marks to keep up.
    fn suppose(&mut self, node: NodeId, values: &[i64]);

    /// False if the protocol's model rules that second configuration out.
    fn is_possible(&self) -> bool;

    /// Whether it is legitimate, if these are its totals.
    fn accepts(&self, totals: &Totals) -> bool;

    /// Takes the configuration as the one before any step that is asked about from now on.
    fn remember(&mut self);

    fn has_invariants(&self) -> bool;

    fn has_step_properties(&self) -> bool;

    /// The first invariant that does not hold. After a step in which some nodes have `moved`, step properties count too.
    fn broken_invariant(&self, moved: Option<&[NodeId]>) -> Option<&'static str>;

    /// The names of the [recurrences](Rules::recurring).
    fn recurring(&self) -> Vec<&'static str>;

    /// Whether the step counts for `node`, under the recurrence at this place.
    fn recurs(&self, place: usize, node: NodeId, moved: &[NodeId]) -> bool;

    fn failure(&self) -> Option<&str>;

    /// The values of all nodes, end to end, from which a trial with this key seeks its legitimate start.
    fn first_guess(&self, key: Key) -> Vec<i64>;

    /// Whether, in every silent configuration, the variable has its initial value or is a true copy.
    fn follows_at_rest(&self, variable: &Variable) -> bool;

    /// See [`Rules::identifiers`].
    fn identifiers(&self) -> Option<&[u32]>;

    /// See [`Rules::do_without`].
    fn do_without(&mut self, input: Input) -> bool;

    /// For each slot of each node, the values that it starts from: those in `domain` if it is named there, and
    /// otherwise those of a random start. Problems are under the variable's name.
    fn start_values(&self, domain: &BTreeMap<String, [i64; 2]>) -> Result<Vec<RangeInclusive<i64>>, Problem> {
        let (mut known, mut values) = (BTreeSet::new(), Vec::new());
        for node in self.graph().nodes() {
            for slot in self.layout(node).slots() {
                let name = slot.variable.name;
                known.insert(name);
                values.push(match domain.get(name) {
                    Some(&given) => given_values(slot, given).within(name)?,
                    None => slot.starts,
                });
            }
        }
        match domain.keys().find(|name| !known.contains(name.as_str())) {
            Some(name) => Err(Problem::unknown_key("variable", name, known).within(name)),
            None => Ok(values),
        }
    }
}

/// The range applies to the items of an array, a list or a set.
fn given_values(slot: Slot, [least, most]: [i64; 2]) -> Result<RangeInclusive<i64>, Problem> {
    let Slot { variable, starts, part } = slot;
    let (name, (first, last)) = (variable.name, starts.into_inner());
    if least > most || least.unsigned_abs().max(most.unsigned_abs()) > 1 << 40 {
        Err(Problem::new("expected [least, most], both within 2^40 of zero"))
    } else if part == Part::Length {
        Ok(first..=last)
    } else if let Part::Member(member) = part {
        Ok(0..=(least..=most).contains(&member).into())
    } else if variable.domain.names_a_node() {
        Err(Problem::new("names a node, so it has no range"))
    } else if !variable.domain.is_bounded() {
        Ok(least..=most)
    } else if most < first || last < least {
        Err(Problem::new(format!("leaves no value: `{name}` is from {first} to {last}")))
    } else {
        Ok(least.max(first)..=most.min(last))
    }
}

pub(crate) struct Typed<R: Rules> {
    truth: Configuration<R>,
    /// Each node's declarations.
    variables: Vec<Vec<Variable>>,
    supposed: Vec<R::State>,
    invariants: Vec<Invariant<R, R::State>>,
    recurring: Vec<Recurrence<R>>,
    remembered: (Vec<R::State>, Totals),
    everyone: Vec<NodeId>,
    /// The scenario chooses identifiers, and they differ between replicates.
    draws_identifiers: bool,
    failure: Option<String>,
}

impl<R: Rules> Typed<R> {
    pub fn new(
        (truth, failure): (Configuration<R>, Option<String>),
        options: &R::Options,
        setup: &Setup,
    ) -> Self {
        let variables = truth.graph.nodes().map(|node| truth.layout(node).variables).collect();
        let supposed = truth.graph.nodes().map(|node| truth.state(node).clone()).collect();
        let is_drawn = |choice: &IdentifierChoice| choice.assignments(truth.graph.node_count()) > 1;
        let draws_identifiers = failure.is_none() && setup.identifiers.as_ref().is_some_and(is_drawn);
        Self {
            invariants: R::invariants(options),
            recurring: R::recurring(options),
            remembered: Default::default(),
            everyone: truth.graph.nodes().collect(),
            truth,
            variables,
            supposed,
            draws_identifiers,
            failure,
        }
    }

    fn before<'a>(&'a self, moved: &'a [NodeId]) -> All<'a, R::State> {
        All { states: &self.remembered.0, totals: self.remembered.1, ..self.truth.all(moved) }
    }

    #[inline]
    fn load(&self, node: NodeId, values: &[i64]) -> R::State {
        R::State::load(values, &self.variables[node as usize], self.truth.node(node))
    }

    #[inline]
    fn store(&self, node: NodeId, state: &R::State, values: &mut [i64]) {
        state.store(values, &self.variables[node as usize], self.truth.node(node));
    }
}

impl<R: Rules> Evaluator for Typed<R> {
    fn graph(&self) -> &Arc<Graph> {
        &self.truth.graph
    }

    fn layout(&self, node: NodeId) -> Layout<'_> {
        self.truth.layout(node)
    }

    fn reach(&self) -> u32 {
        1 + u32::from(self.truth.rules.largest_digest().is_some())
    }

    fn read(&self, node: NodeId, values: &mut [i64]) {
        self.store(node, self.truth.state(node), values);
    }

    fn write(&mut self, node: NodeId, values: &[i64]) {
        self.truth.set(node, self.load(node, values));
    }

    fn first_guess(&self, key: Key) -> Vec<i64> {
        let states = first_guess(&self.truth.rules, self.graph(), key);
        (0..).zip(&states).flat_map(|(node, state)| self.layout(node).values(state)).collect()
    }

    fn refresh(&mut self) {
        self.truth.refresh();
    }

    fn judge(&mut self, node: NodeId) -> Marks {
        if self.reach() > 1 {
            self.truth.refresh();
        }
        self.truth.judge(node)
    }

    fn views(&self, link: LinkId, states: &mut dyn Iterator<Item = Vec<i64>>) -> Option<Vec<u32>> {
        let (graph, mut views) = (self.graph(), Vec::new());
        let target = graph.target(link);
        let port = graph.reverse(link) - graph.links(target).start;
        let number = |values: Vec<i64>| {
            let view = self.truth.rules.view(self.truth.node(target), &self.load(target, &values), port);
            let number = views.iter().position(|known| *known == view).unwrap_or(views.len());
            views.extend((number == views.len()).then_some(view));
            (number < MOST_VIEWS).then_some(number as u32)
        };
        states.map(number).collect()
    }

    fn remember(&mut self) {
        self.truth.all(&[]).states.clone_into(&mut self.remembered.0);
        self.remembered.1 = self.truth.totals;
    }

    fn has_invariants(&self) -> bool {
        !self.invariants.is_empty()
    }

    fn has_step_properties(&self) -> bool {
        self.invariants.iter().any(Invariant::is_step_property)
    }

    fn broken_invariant(&self, moved: Option<&[NodeId]>) -> Option<&'static str> {
        let (before, all) =
            (moved.map(|moved| self.before(moved)), self.truth.all(moved.unwrap_or(&self.everyone)));
        let mut invariants = self.invariants.iter();
        invariants
            .find(|invariant| !invariant.holds(&self.truth.rules, before.as_ref(), &all))
            .map(|broken| broken.name)
    }

    fn recurring(&self) -> Vec<&'static str> {
        self.recurring.iter().map(|recurrence| recurrence.name).collect()
    }

    fn recurs(&self, place: usize, node: NodeId, moved: &[NodeId]) -> bool {
        (self.recurring[place].test)(&self.truth.rules, &self.before(moved), &self.truth.all(moved), node)
    }

    fn enabled(&self) -> &[NodeId] {
        self.truth.enabled()
    }

    fn is_enabled(&self, node: NodeId) -> bool {
        self.truth.is_enabled(node)
    }

    fn marks(&self, node: NodeId) -> Marks {
        self.truth.marks(node)
    }

    fn rounds(&mut self) -> &mut Rounds {
        &mut self.truth.rounds
    }

    fn verdicts(&self) -> (bool, bool) {
        let legitimate = self.truth.is_legitimate();
        (legitimate, self.truth.rules.output_ok(&self.truth.totals, legitimate))
    }

    fn rule(
        &self,
        node: NodeId,
        choices: &mut dyn Choices,
        values: &mut [i64],
    ) -> Option<(&'static str, Option<NodeId>)> {
        let made = self.truth.rule(node, self.truth.neighbours(node), choices)?;
        self.store(node, &made.state, values);
        Some((made.rule, made.recipient.map(|port| self.truth.graph.neighbours(node)[port as usize])))
    }

    fn receive(&self, node: NodeId, values: &mut [i64]) {
        self.store(node, &self.truth.rules.receive(self.truth.node(node), &self.load(node, values)), values);
    }

    fn suppose(&mut self, node: NodeId, values: &[i64]) {
        self.truth.rules.note_change(node);
        self.supposed[node as usize] = self.load(node, values);
    }

    fn is_possible(&self) -> bool {
        self.truth.rules.is_possible(&self.supposed)
    }

    fn accepts(&self, totals: &Totals) -> bool {
        self.truth.rules.legitimate_in(&All {
            totals: *totals,
            states: &self.supposed,
            ..self.truth.all(&[])
        })
    }

    fn failure(&self) -> Option<&str> {
        self.truth.failure().or(self.failure.as_deref())
    }

    fn follows_at_rest(&self, variable: &Variable) -> bool {
        self.truth.rules.follows_at_rest(variable)
    }

    fn identifiers(&self) -> Option<&[u32]> {
        match &self.truth.identifiers {
            Some(chosen) => self.draws_identifiers.then(|| chosen.all()),
            None => self.truth.rules.identifiers(),
        }
    }

    fn do_without(&mut self, input: Input) -> bool {
        let only_shuffles = self.truth.rules.identifiers().is_some();
        match input {
            _ if self.truth.identifiers.is_none() => {}
            // The scenario gives them out by index.
            Input::Index => return false,
            Input::DrawnConstants if only_shuffles && !self.draws_identifiers => return true,
            Input::DrawnConstants if !only_shuffles && self.draws_identifiers => return false,
            _ => {}
        }
        let is_done = self.truth.rules.do_without(input);
        // No answer that was given with the input may stand.
        for node in self.truth.graph.nodes() {
            self.truth.set(node, self.truth.state(node).clone());
        }
        self.truth.refresh();
        is_done
    }
}
