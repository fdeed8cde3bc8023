//! A protocol's rules on one network with their types erased, for tools that set states and try moves themselves.

use std::sync::Arc;

use faultgap_topology::{Graph, NodeId};

use crate::{Choices, Layout, Marks, Rules, State, Totals, configuration::Configuration, states::build};

/// A configuration that can be rewritten at will. A state is its variables' values, in order.
pub trait Window {
    fn graph(&self) -> &Arc<Graph>;

    fn layout(&self, node: NodeId) -> Layout<'_>;

    /// How many hops away a rule can read.
    fn reach(&self) -> u32;

    fn read(&self, node: NodeId, values: &mut [i64]);

    /// Replaces a state. Everything below is stale until [`Self::refresh`].
    fn write(&mut self, node: NodeId, values: &[i64]);

    fn refresh(&mut self);

    /// In no particular order.
    fn enabled(&self) -> &[NodeId];

    fn is_enabled(&self, node: NodeId) -> bool;

    fn marks(&self, node: NodeId) -> Marks;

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

    fn failure(&self) -> Option<&str>;
}

pub(crate) struct Opened<R: Rules> {
    truth: Configuration<R>,
    supposed: Vec<R::State>,
    failure: Option<String>,
}

impl<R: Rules> Opened<R> {
    pub fn new((truth, failure): (Configuration<R>, Option<String>)) -> Self {
        Self { supposed: vec![R::State::default(); truth.graph.node_count() as usize], truth, failure }
    }
}

fn copy_out(state: &impl State, values: &mut [i64]) {
    values.iter_mut().enumerate().for_each(|(slot, value)| *value = state.get(slot));
}

impl<R: Rules> Window for Opened<R> {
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
        copy_out(self.truth.state(node), values);
    }

    fn write(&mut self, node: NodeId, values: &[i64]) {
        self.truth.set(node, build(values.iter().copied()));
    }

    fn refresh(&mut self) {
        self.truth.refresh();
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
        copy_out(&made.state, values);
        Some((made.rule, made.recipient.map(|port| self.truth.graph.neighbours(node)[port as usize])))
    }

    fn receive(&self, node: NodeId, values: &mut [i64]) {
        copy_out(&self.truth.rules.receive(self.truth.node(node), &build(values.iter().copied())), values);
    }

    fn suppose(&mut self, node: NodeId, values: &[i64]) {
        self.supposed[node as usize] = build(values.iter().copied());
    }

    fn is_possible(&self) -> bool {
        self.truth.rules.is_possible(&self.supposed)
    }

    fn accepts(&self, totals: &Totals) -> bool {
        self.truth.rules.legitimate(totals, &self.supposed)
    }

    fn failure(&self) -> Option<&str> {
        self.truth.failure().or(self.failure.as_deref())
    }
}
