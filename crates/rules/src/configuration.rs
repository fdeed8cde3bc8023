//! The true state of every node, with what follows from it kept up to date around each change.

use std::sync::Arc;

use faultgap_kernel::{Key, fault::Mode};
use faultgap_observer::{All, Edges, Presence};
use faultgap_topology::{Graph, LinkId, NodeId, Port};

use crate::{
    Choices, Identifiers, Layout, Marks, Move, Neighbour, Neighbours, Node, Role, Rules, State, Totals,
    observer::Rounds, start::rules_with,
};

const DISABLED: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct NodeStatus {
    marks: Marks,
    digest: u32,
    /// Its place in the list of enabled nodes.
    place: u32,
    up: bool,
    /// It is in the list of nodes to look at again.
    touched: bool,
}

pub struct Configuration<R: Rules> {
    pub graph: Arc<Graph>,
    pub rules: R,
    key: Key,
    /// Those that the scenario chooses.
    pub identifiers: Option<Identifiers>,
    /// The rules under other options, and for each node which it follows. Empty until a mode changes.
    modes: Vec<(Mode, R)>,
    mode_of: Vec<Option<u32>>,
    /// How many nodes follow each of those.
    followers: Vec<u32>,
    states: Vec<R::State>,
    /// For each link, what its source would read from its target.
    seen: Vec<Neighbour<R::View>>,
    /// How many of those are not present.
    absences: u32,
    unlinked: Vec<bool>,
    statuses: Vec<NodeStatus>,
    touched: Vec<NodeId>,
    enabled: Vec<NodeId>,
    /// The nodes that have been enabled or disabled, once a daemon has asked to hear of them.
    pub flips: Option<Vec<NodeId>>,
    pub live_nodes: u32,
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
        let status =
            NodeStatus { marks: Marks::default(), digest: 0, place: DISABLED, up: true, touched: true };
        let mut configuration = Self {
            seen: seen.collect(),
            absences: 0,
            unlinked: vec![false; graph.link_count() as usize],
            statuses: vec![status; states.len()],
            touched: graph.nodes().collect(),
            rounds: Rounds::new(states.len()),
            modes: Vec::new(),
            mode_of: Vec::new(),
            followers: Vec::new(),
            enabled: Vec::new(),
            flips: None,
            live_nodes: graph.node_count(),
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
        match self.mode_of.get(node as usize) {
            Some(&Some(mode)) => &self.modes[mode as usize].1,
            _ => &self.rules,
        }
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
        self.statuses[node as usize].up
    }

    #[inline]
    pub fn is_linked(&self, link: LinkId) -> bool {
        !self.unlinked[link as usize]
    }

    /// Whether the neighbour across `link` is up and linked.
    #[inline]
    pub fn is_present(&self, link: LinkId) -> bool {
        self.absences == 0 || self.seen[link as usize].present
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
            presence: self,
        }
    }

    pub fn edges(&self) -> Edges<'_> {
        Edges { graph: &self.graph, unlinked: &self.unlinked }
    }

    /// Whether `test` holds under the options of every node.
    #[inline]
    fn in_every_mode(&self, test: impl Fn(&R) -> bool) -> bool {
        if self.modes.is_empty() {
            return test(&self.rules);
        }
        let mut followed = self.modes.iter().zip(&self.followers).filter(|(_, nodes)| **nodes > 0);
        let all_switched = self.followers.iter().sum::<u32>() == self.graph.node_count();
        followed.all(|((_, rules), _)| test(rules)) && (all_switched || test(&self.rules))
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
        self.modes.iter().for_each(|(_, rules)| rules.note_change(node));
        std::mem::replace(&mut self.states[node as usize], state)
    }

    pub fn failure(&self) -> Option<&str> {
        self.rules.failure().or_else(|| self.modes.iter().find_map(|(_, rules)| rules.failure()))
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
        let was = std::mem::replace(&mut self.statuses[node as usize].up, up);
        self.live_nodes = self.live_nodes + u32::from(up) - u32::from(was);
        self.touch(node);
        for link in self.graph.links(node) {
            self.update_presence(self.graph.reverse(link));
        }
    }

    pub fn set_linked(&mut self, link: LinkId, linked: bool) {
        for link in [link, self.graph.reverse(link)] {
            self.unlinked[link as usize] = !linked;
            self.update_presence(link);
        }
    }

    /// Gives the nearest state that the node can have under its new options, which it must then take.
    pub fn set_mode(&mut self, node: NodeId, mode: Option<&Mode>) -> R::State {
        let index = mode.map(|mode| {
            self.modes.iter().position(|(known, _)| Arc::ptr_eq(known, mode)).unwrap_or_else(|| {
                let options = mode.downcast_ref().expect("a mode holds the options of its own protocol");
                self.modes.push((
                    mode.clone(),
                    rules_with(options, &self.graph, self.key, self.identifiers.clone()),
                ));
                self.modes.len() - 1
            })
        });
        self.mode_of.resize(self.states.len(), None);
        self.followers.resize(self.modes.len(), 0);
        let old = std::mem::replace(&mut self.mode_of[node as usize], index.map(|index| index as u32));
        old.into_iter().for_each(|old| self.followers[old as usize] -= 1);
        index.into_iter().for_each(|new| self.followers[new] += 1);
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
        let constants = self.node(node);
        for (port, link) in (0..).zip(self.graph.links(node)) {
            let view = self.rules_of(node).view(constants, self.state(node), port);
            let seen = &mut self.seen[self.graph.reverse(link) as usize].view;
            if *seen != view {
                *seen = view;
                self.touch(self.graph.target(link));
            }
        }
    }

    #[inline]
    fn touch(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self.statuses[node as usize].touched, true) {
            self.touched.push(node);
        }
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
            let enabled = if index < read_new_views { self.update_marks(node) } else { None };
            self.update_guard(node, enabled.unwrap_or_else(|| self.could_move(node, self.neighbours(node))));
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

    /// Also gives whether the node is enabled, if the rules have found that on the way.
    #[inline]
    fn update_marks(&mut self, node: NodeId) -> Option<bool> {
        let (new, enabled) = match self.is_up(node) {
            true => {
                self.rules_of(node).judge_with_guard(self.node(node), self.state(node), self.neighbours(node))
            }
            false => (Marks::default(), None),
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

impl<R: Rules> Presence for Configuration<R> {
    fn is_up(&self, node: NodeId) -> bool {
        self.is_up(node)
    }

    fn is_linked(&self, link: LinkId) -> bool {
        self.is_linked(link)
    }
}

#[inline]
fn view_across<R: Rules>(rules: &R, graph: &Graph, states: &[R::State], link: LinkId) -> R::View {
    let neighbour = graph.target(link);
    let port = graph.reverse(link) - graph.links(neighbour).start;
    rules.view(Node::of(graph, neighbour), &states[neighbour as usize], port)
}
