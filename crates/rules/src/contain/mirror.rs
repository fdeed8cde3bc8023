//! Every node's state in the protocol's own type, decoded only when it changes.

use faultgap_topology::{Graph, NodeId};

use super::state::{InnerState, WrappedState};
use crate::{Node, Rules, State, Variable};

pub struct Mirror<S> {
    pub states: Vec<S>,
    sources: Sources,
}

/// The part that is the same for every protocol.
struct Sources {
    /// What each state was decoded from.
    encoded: Vec<InnerState>,
    /// The address of the configuration that the states are those of, but at the `unsure` nodes.
    mirrored: Option<*const WrappedState>,
    unsure: Vec<NodeId>,
    variables: Vec<Variable>,
}

impl Sources {
    #[inline]
    fn note_change(&mut self, node: NodeId) {
        if self.unsure.len() < self.encoded.len() { self.unsure.push(node) } else { self.mirrored = None }
    }
}

impl<S: State> Mirror<S> {
    pub fn new(graph: &Graph) -> Self {
        let nodes = graph.node_count() as usize;
        let encoded = vec![InnerState::default(); nodes];
        Self {
            states: vec![S::default(); nodes],
            sources: Sources { encoded, mirrored: None, unsure: Vec::new(), variables: Vec::new() },
        }
    }

    /// The node's state in the configuration may no longer be the one here.
    #[inline]
    pub fn note_change(&mut self, node: NodeId) {
        self.sources.note_change(node);
    }

    #[inline]
    pub fn decode(&mut self, rules: &impl Rules<State = S>, node: Node, source: &InnerState) -> &S {
        if self.sources.encoded[node.index as usize] != *source {
            self.replace(rules, node, source);
        }
        &self.states[node.index as usize]
    }

    #[inline(never)]
    fn replace(&mut self, rules: &impl Rules<State = S>, node: Node, source: &InnerState) {
        self.states[node.index as usize] = S::load(source.slots(), self.variables(rules, node), node);
        self.sources.encoded[node.index as usize] = source.clone();
        self.note_change(node.index);
    }

    pub fn encode(&mut self, rules: &impl Rules<State = S>, node: Node, state: &S) -> InnerState {
        let variables = self.variables(rules, node);
        let mut slots: crate::Slots = std::iter::repeat_n(0, crate::width(variables, node)).collect();
        state.store(&mut slots, variables, node);
        slots.into()
    }

    #[inline(never)]
    fn variables(&mut self, rules: &impl Rules, node: Node) -> &[Variable] {
        self.sources.variables.clear();
        self.sources.variables.extend(rules.variables(node));
        &self.sources.variables
    }

    /// Those of a configuration whose every change has been [noted](Self::note_change).
    pub fn follow(&mut self, rules: &impl Rules<State = S>, graph: &Graph, kept: &[WrappedState]) -> &[S] {
        if self.sources.mirrored != Some(kept.as_ptr()) {
            self.copy(rules, graph, kept);
        }
        while let Some(node) = self.sources.unsure.pop() {
            self.decode(rules, Node::of(graph, node), &kept[node as usize].own);
        }
        self.sources.mirrored = Some(kept.as_ptr());
        &self.states
    }

    /// Those of any configuration.
    #[inline(never)]
    pub fn copy(&mut self, rules: &impl Rules<State = S>, graph: &Graph, kept: &[WrappedState]) -> &[S] {
        for (node, kept) in graph.nodes().zip(kept) {
            self.decode(rules, Node::of(graph, node), &kept.own);
        }
        self.sources.mirrored = None;
        self.sources.unsure.clear();
        &self.states
    }
}
