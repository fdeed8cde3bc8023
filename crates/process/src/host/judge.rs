//! Keeps the answers of a process's tests up to date around each change.

use faultgap_observer::{Marks, Totals};
use faultgap_state::{Role, State};
use faultgap_topology::NodeId;

use super::nodes::Nodes;
use crate::{Handlers, Tests};

pub struct Judge<H: Handlers> {
    pub tests: Tests<H>,
    /// Each node's state as it was last seen. Empty while nobody needs to know what changes.
    seen: Vec<H::State>,
    /// Some test reads those states.
    is_strict: bool,
    pub marks: Vec<Marks>,
    pub totals: Totals,
    /// The nodes whose marks have changed, for a trace to take.
    pub remarked: Option<Vec<NodeId>>,
    pub legitimate: bool,
    pub output_ok: bool,
}

/// What a look at one node has found.
pub struct Finding<S> {
    /// Its state before, and the most important role that differs.
    pub change: Option<(S, Role)>,
    /// Tests of the whole network may have other answers now.
    pub matters: bool,
}

impl<H: Handlers> Judge<H> {
    pub fn new(tests: Tests<H>, nodes: &mut Nodes<H>) -> Self {
        let (marks, totals) = (vec![Marks::default(); nodes.states.len()], Totals::default());
        let is_strict = tests.read_states();
        let mut judge = Self {
            tests,
            is_strict,
            seen: Vec::new(),
            marks,
            totals,
            remarked: None,
            legitimate: false,
            output_ok: false,
        };
        if is_strict {
            judge.follow_states(nodes);
        }
        nodes.graph.nodes().for_each(|node| _ = judge.mark(node, nodes));
        judge.conclude(nodes, &[]);
        judge
    }

    /// From now on, [`Self::look`] finds what has changed.
    pub fn follow_states(&mut self, nodes: &mut Nodes<H>) {
        if self.seen.is_empty() {
            nodes.graph.nodes().for_each(|node| self.reveal(node, nodes));
            self.seen = nodes.states.clone();
        }
    }

    /// A value outside its declaration is an error only if a test would read it.
    #[inline]
    fn reveal(&self, node: NodeId, nodes: &mut Nodes<H>) {
        match nodes.reveal(node) {
            Err(reason) if self.is_strict => nodes.fail(reason),
            _ => {}
        }
    }

    /// A quick test after a handler, true only if [`Self::look`] would find nothing.
    #[inline(always)]
    pub fn is_unchanged(&self, node: NodeId, nodes: &Nodes<H>) -> bool {
        size_of::<H::Memory>() == 0 && self.seen.get(node as usize) == Some(&nodes.states[node as usize])
    }

    /// Must follow whatever may have changed the node. `presence_changed` says that it, or one of its links, has come or gone.
    #[inline]
    pub fn look(&mut self, node: NodeId, nodes: &mut Nodes<H>, presence_changed: bool) -> Finding<H::State> {
        let change = if self.seen.is_empty() { None } else { self.change(node, nodes) };
        let shows = change.is_some() || presence_changed || H::TESTS_READ_MEMORY;
        // Without a memory, a node's marks follow from the states alone.
        let may_be_remarked = shows || self.seen.is_empty() || size_of::<H::Memory>() > 0;
        let matters = (may_be_remarked && self.mark(node, nodes)) || shows;
        if shows && self.tests.legitimate.is_some() {
            nodes.graph.neighbours(node).iter().for_each(|&neighbour| _ = self.mark(neighbour, nodes));
        }
        if matters {
            self.conclude(nodes, &[node]);
        }
        Finding { change, matters }
    }

    #[inline]
    fn change(&mut self, node: NodeId, nodes: &mut Nodes<H>) -> Option<(H::State, Role)> {
        self.reveal(node, nodes);
        let (seen, state) = (&mut self.seen[node as usize], &nodes.states[node as usize]);
        if seen == state {
            return None;
        }
        let (old, constants) = (std::mem::replace(seen, state.clone()), nodes.node(node));
        let role = old.change(state, nodes.protocol_of(node).variables(constants), constants)?;
        Some((old, role))
    }

    /// True if the node's marks are new.
    fn mark(&mut self, node: NodeId, nodes: &Nodes<H>) -> bool {
        let (protocol, all) = (nodes.protocol_of(node), nodes.all(self.totals, &[]));
        let Tests { is_leader, legitimate, .. } = &self.tests;
        let is_up = nodes.presence.is_up(node);
        let leads = |test: &dyn Fn(&H, _, &_, &_) -> bool| {
            test(protocol, nodes.node(node), all.state(node), all.memory(node))
        };
        let new = Marks {
            leader: is_up && is_leader.as_deref().is_some_and(leads),
            ..Marks::wrong_if(is_up && legitimate.as_ref().is_some_and(|test| !test(protocol, node, &all)))
        };
        let old = std::mem::replace(&mut self.marks[node as usize], new);
        if old != new {
            self.totals.replace(node, old, new);
            self.remarked.iter_mut().for_each(|remarked| remarked.push(node));
        }
        old != new
    }

    fn conclude(&mut self, nodes: &Nodes<H>, moved: &[NodeId]) {
        let (protocol, all, tests) = (&nodes.protocol, &nodes.all(self.totals, moved), &self.tests);
        let output_ok = || tests.output_ok.as_ref().map(|test| test(protocol, all));
        (self.legitimate, self.output_ok) = if nodes.presence.live_count() == 0 {
            // With every node down nothing is wrong, but nothing is being served either.
            (false, false)
        } else if tests.define_legitimacy() {
            let legitimate = self.totals.wrong == 0
                && tests.legitimate_overall.as_ref().is_none_or(|test| test(protocol, all));
            (legitimate, legitimate || output_ok() == Some(true))
        } else {
            let is_right = output_ok().unwrap_or(self.totals.leaders == 1);
            (is_right, is_right)
        };
    }
}
