//! The true state of every node, with what follows from it kept up to date around each change.

use std::sync::Arc;

use faultgap_kernel::{Key, fault::Mode};
use faultgap_observer::{All, Edges, Presence};
use faultgap_topology::{Graph, LinkId, NodeId, Port};

use crate::{
    Choices, Identifiers, Layout, Marks, Modes, Move, Neighbour, Neighbours, Node, Role, Rules, State,
    Totals, rounds::Rounds, rules::rules_with,
};

const DISABLED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct NodeStatus {
    marks: Marks,
    digest: u32,
    /// Its place in the list of enabled nodes.
    place: u32,
    /// It is in the list of nodes to look at again.
    touched: bool,
}

impl NodeStatus {
    #[inline]
    fn touch(&mut self, node: NodeId, list: &mut Vec<NodeId>) {
        if !std::mem::replace(&mut self.touched, true) {
            list.push(node);
        }
    }
}

pub struct Configuration<R: Rules> {
    pub graph: Arc<Graph>,
    pub rules: R,
    key: Key,
    /// Those that the scenario chooses.
    pub identifiers: Option<Identifiers>,
    modes: Modes<R>,
    states: Vec<R::State>,
    /// For each link, what its source would read from its target.
    seen: Vec<Neighbour<R::View>>,
    /// How many of those are not present.
    absences: u32,
    pub presence: Presence,
    statuses: Vec<NodeStatus>,
    touched: Vec<NodeId>,
    enabled: Vec<NodeId>,
    /// The nodes that have been enabled or disabled, once a daemon has asked to hear of them.
    pub flips: Option<Vec<NodeId>>,
    pub totals: Totals,
    pub rounds: Rounds,
}

impl<R: Rules> Configuration<R> {
    /// `key` and `identifiers` are those that `rules` were made with.
    pub fn new(
        rules: R,
        graph: Arc<Graph>,
        key: Key,
        identifiers: Option<Identifiers>,
        states: Vec<R::State>,
    ) -> Self {
        graph.nodes().for_each(|node| rules.note_change(node));
        let seen =
            (0..graph.link_count()).map(|link| Neighbour::new(view_across(&rules, &graph, &states, link), 0));
        let status = NodeStatus { marks: Marks::default(), digest: 0, place: DISABLED, touched: true };
        let mut configuration = Self {
            seen: seen.collect(),
            absences: 0,
            presence: Presence::new(&graph),
            statuses: vec![status; states.len()],
            touched: graph.nodes().collect(),
            rounds: Rounds::new(states.len()),
            modes: Modes::default(),
            enabled: Vec::new(),
            flips: None,
            totals: Totals::default(),
            graph,
            rules,
            key,
            identifiers,
            states,
        };
        configuration.refresh();
        configuration
    }

    #[inline]
    pub fn node(&self, node: NodeId) -> Node {
        Node::of(&self.graph, node)
    }

    /// The rules that `node` follows.
    #[inline]
    pub fn rules_of(&self, node: NodeId) -> &R {
        self.modes.of(node).unwrap_or(&self.rules)
    }

    pub fn layout(&self, node: NodeId) -> Layout<'_> {
        Layout::new(&self.graph, node, self.rules_of(node).variables(self.node(node)).into_iter().collect())
    }

    /// The most important role among the variables in which `other` differs from the node's state.
    #[inline]
    pub fn change(&self, node: NodeId, other: &R::State) -> Option<Role> {
        self.state(node).change(other, self.rules.variables(self.node(node)), self.node(node))
    }

    #[inline]
    pub fn state(&self, node: NodeId) -> &R::State {
        &self.states[node as usize]
    }

    #[inline]
    pub fn seen(&self) -> &[Neighbour<R::View>] {
        &self.seen
    }

    #[inline]
    pub fn neighbours(&self, node: NodeId) -> Neighbours<'_, R::View> {
        Neighbours(&self.seen[self.graph.link_indices(node)])
    }

    /// The live nodes whose guards hold, in no particular order.
    #[inline]
    pub fn enabled(&self) -> &[NodeId] {
        &self.enabled
    }

    #[inline]
    pub fn is_enabled(&self, node: NodeId) -> bool {
        self.statuses[node as usize].place != DISABLED
    }

    #[inline]
    pub fn is_up(&self, node: NodeId) -> bool {
        self.presence.is_up(node)
    }

    #[inline]
    pub fn is_linked(&self, link: LinkId) -> bool {
        self.presence.is_linked(link)
    }

    /// Whether the neighbour across `link` is up and linked.
    #[inline]
    pub fn is_present(&self, link: LinkId) -> bool {
        self.absences == 0 || self.seen[link as usize].present
    }

    /// Whether some node lacks a neighbour.
    #[inline]
    pub fn has_absences(&self) -> bool {
        self.absences > 0
    }

    pub fn marks(&self, node: NodeId) -> Marks {
        self.statuses[node as usize].marks
    }

    /// `moved` are the nodes that have just changed.
    pub fn all<'a>(&'a self, moved: &'a [NodeId]) -> All<'a, R::State> {
        All {
            graph: &self.graph,
            states: &self.states,
            memories: &[],
            totals: self.totals,
            moved,
            presence: &self.presence,
        }
    }

    pub fn edges(&self) -> Edges<'_> {
        Edges { graph: &self.graph, presence: &self.presence }
    }

    /// Whether `test` holds under the options of every node.
    #[inline]
    fn in_every_mode(&self, test: impl Fn(&R) -> bool) -> bool {
        let mut usual = self.graph.node_count();
        let holds = self.modes.iter().all(|(rules, followers)| {
            usual -= followers;
            followers == 0 || test(rules)
        });
        holds && (usual == 0 || test(&self.rules))
    }

    #[inline]
    pub fn is_legitimate(&self) -> bool {
        self.in_every_mode(|rules| rules.legitimate_in(&self.all(&[])))
    }

    #[inline]
    pub fn output_ok(&self, legitimate: bool) -> bool {
        self.in_every_mode(|rules| rules.output_ok(&self.totals, legitimate))
    }

    /// Whether the protocol's model would allow the node to have `state`.
    pub fn allows(&mut self, node: NodeId, state: &R::State) -> bool {
        let old = self.replace(node, state.clone());
        let is_possible = self.rules.is_possible(&self.states);
        self.replace(node, old);
        is_possible
    }

    #[inline]
    fn replace(&mut self, node: NodeId, state: R::State) -> R::State {
        self.rules.note_change(node);
        self.modes.iter().for_each(|(rules, _)| rules.note_change(node));
        std::mem::replace(&mut self.states[node as usize], state)
    }

    pub fn failure(&self) -> Option<&str> {
        self.rules.failure().or_else(|| self.modes.iter().find_map(|(rules, _)| rules.failure()))
    }

    /// The node's marks, worked out afresh.
    #[inline]
    pub fn judge(&self, node: NodeId) -> Marks {
        self.rules_of(node).judge(self.node(node), self.state(node), self.neighbours(node))
    }

    /// The node's move if it read `neighbours`.
    #[inline]
    pub fn rule(
        &self,
        node: NodeId,
        neighbours: Neighbours<R::View>,
        choices: &mut dyn Choices,
    ) -> Option<Move<R::State>> {
        self.rules_of(node).rule(self.node(node), self.state(node), neighbours, choices)
    }

    /// Whether the node is up, and its guard would hold if it read `neighbours`.
    #[inline(never)]
    pub fn could_move(&self, node: NodeId, neighbours: Neighbours<R::View>) -> bool {
        let (rules, state) = (self.rules_of(node), self.state(node));
        self.is_up(node) && rules.is_enabled(self.node(node), state, neighbours)
    }

    /// The neighbour that a move of `giver` writes, and its new state.
    #[inline]
    pub fn gift(&self, giver: NodeId, port: Option<Port>) -> Option<(NodeId, R::State)> {
        let recipient = self.graph.neighbours(giver)[port? as usize];
        Some((recipient, self.rules_of(recipient).receive(self.node(recipient), self.state(recipient))))
    }

    /// The node's digest if it read `neighbours`.
    #[inline]
    pub fn digest(&self, node: NodeId, neighbours: Neighbours<R::View>) -> u32 {
        self.rules_of(node).digest(self.node(node), self.state(node), neighbours)
    }

    /// What the source of `link` would read across it, even from a crashed node.
    pub fn view_across(&self, link: LinkId) -> R::View {
        view_across(self.rules_of(self.graph.target(link)), &self.graph, &self.states, link)
    }

    /// Replaces a state and returns the old one. Like every change, it needs a [`Self::refresh`] afterwards.
    #[inline]
    pub fn set(&mut self, node: NodeId, state: R::State) -> R::State {
        let old = self.replace(node, state);
        self.publish(node);
        old
    }

    pub fn set_up(&mut self, node: NodeId, up: bool) {
        self.presence.set_up(node, up);
        self.touch(node);
        for link in self.graph.links(node) {
            self.update_presence(self.graph.reverse(link));
        }
    }

    pub fn set_linked(&mut self, link: LinkId, linked: bool) {
        for link in [link, self.graph.reverse(link)] {
            self.presence.set_linked(link, linked);
            self.update_presence(link);
        }
    }

    /// Gives the nearest state that the node can have under its new options, which it must then take.
    pub fn set_mode(&mut self, node: NodeId, mode: Option<&Mode>) -> R::State {
        let make = |options: &_| rules_with(options, &self.graph, self.key, self.identifiers.clone());
        self.modes.switch(node, mode, &self.graph, make);
        let layout = self.layout(node);
        let fitted = layout.state(&layout.clamp(layout.values(self.state(node))));
        if fitted == *self.state(node) {
            self.publish(node);
        }
        fitted
    }

    fn update_presence(&mut self, link: LinkId) {
        let present = self.is_linked(link) && self.is_up(self.graph.target(link));
        let was = std::mem::replace(&mut self.seen[link as usize].present, present);
        self.absences = self.absences + u32::from(was) - u32::from(present);
        self.touch(self.graph.source(link));
    }

    /// Shows the node's state to its neighbours. Only those that can tell the difference are touched.
    #[inline]
    fn publish(&mut self, node: NodeId) {
        self.touch(node);
        let Self { graph, rules, modes, states, seen, statuses, touched, .. } = self;
        let (graph, constants, state) = (&**graph, Node::of(graph, node), &states[node as usize]);
        let rules = modes.of(node).unwrap_or(rules);
        for ((port, link), &neighbour) in (0..).zip(graph.links(node)).zip(graph.neighbours(node)) {
            let (view, seen) =
                (rules.view(constants, state, port), &mut seen[graph.reverse(link) as usize].view);
            if *seen != view {
                *seen = view;
                statuses[neighbour as usize].touch(neighbour, touched);
            }
        }
    }

    #[inline]
    fn touch(&mut self, node: NodeId) {
        self.statuses[node as usize].touch(node, &mut self.touched);
    }

    /// The nodes whose marks the next [`Self::refresh`] may change.
    pub(crate) fn touched(&self) -> &[NodeId] {
        &self.touched
    }

    /// Brings digests, marks and guards up to date around the changes since the last call.
    pub fn refresh(&mut self) {
        let read_new_views = self.touched.len();
        if self.rules.largest_digest().is_some() {
            (0..read_new_views).for_each(|index| self.update_digest(self.touched[index]));
        }
        for index in 0..self.touched.len() {
            let node = self.touched[index];
            self.statuses[node as usize].touched = false;
            let reads_new_view = index < read_new_views;
            let enabled = if reads_new_view {
                self.update_marks(node)
            } else {
                self.could_move(node, self.neighbours(node))
            };
            self.update_guard(node, enabled);
        }
        self.touched.clear();
    }

    #[inline]
    fn update_digest(&mut self, node: NodeId) {
        let digest = self.digest(node, self.neighbours(node));
        if std::mem::replace(&mut self.statuses[node as usize].digest, digest) != digest {
            for link in self.graph.links(node) {
                self.seen[self.graph.reverse(link) as usize].digest = digest;
                self.touch(self.graph.target(link));
            }
        }
    }

    /// Also gives whether the node is enabled.
    #[inline]
    fn update_marks(&mut self, node: NodeId) -> bool {
        let (new, enabled) = match self.is_up(node) {
            true => {
                self.rules_of(node).judge_with_guard(self.node(node), self.state(node), self.neighbours(node))
            }
            false => (Marks::default(), false),
        };
        let old = std::mem::replace(&mut self.statuses[node as usize].marks, new);
        self.totals.replace(node, old, new);
        enabled
    }

    #[inline]
    fn update_guard(&mut self, node: NodeId, enabled: bool) {
        let place = self.statuses[node as usize].place;
        if enabled == (place != DISABLED) {
            return;
        }
        if let Some(flips) = &mut self.flips {
            flips.push(node);
        }
        if enabled {
            self.statuses[node as usize].place = self.enabled.len() as u32;
            self.enabled.push(node);
            self.rounds.enter(node);
        } else {
            let last = self.enabled[self.enabled.len() - 1];
            self.statuses[last as usize].place = place;
            self.statuses[node as usize].place = DISABLED;
            self.enabled.swap_remove(place as usize);
            self.rounds.discharge(node);
        }
    }
}

#[inline]
fn view_across<R: Rules>(rules: &R, graph: &Graph, states: &[R::State], link: LinkId) -> R::View {
    let neighbour = graph.target(link);
    let port = graph.reverse(link) - graph.links(neighbour).start;
    rules.view(Node::of(graph, neighbour), &states[neighbour as usize], port)
}
