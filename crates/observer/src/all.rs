//! The whole network, as a protocol's tests see it.

use faultgap_topology::{Graph, LinkId, NodeId, Port};

use crate::{Presence, Totals};

/// The true state of every node. A crashed node has the state that it crashed in.
pub struct All<'a, S, M = ()> {
    pub graph: &'a Graph,
    pub states: &'a [S],
    /// The undeclared memory of each node of a process. Rules have none, and nor has the past.
    pub memories: &'a [M],
    pub totals: Totals,
    /// The nodes that have just changed, so that a test need not look at them all.
    pub moved: &'a [NodeId],
    pub presence: &'a Presence,
}

impl<'a, S, M> All<'a, S, M> {
    #[inline]
    pub fn state(&self, node: NodeId) -> &'a S {
        &self.states[node as usize]
    }

    #[inline]
    pub fn memory(&self, node: NodeId) -> &'a M {
        &self.memories[node as usize]
    }

    #[inline]
    pub fn is_up(&self, node: NodeId) -> bool {
        self.presence.is_up(node)
    }

    #[inline]
    pub fn is_linked(&self, link: LinkId) -> bool {
        self.presence.is_linked(link)
    }

    /// The nodes that are up.
    pub fn live(&self) -> impl Iterator<Item = NodeId> + Clone {
        self.graph.nodes().filter(|&node| self.is_up(node))
    }

    /// The node's neighbours that are up and linked to it, each with its port.
    pub fn neighbours(&self, node: NodeId) -> impl Iterator<Item = (Port, NodeId)> + Clone {
        let linked = (0..).zip(self.graph.links(node)).filter(|&(_, link)| self.is_linked(link));
        linked.map(|(port, link)| (port, self.graph.target(link))).filter(|&(_, other)| self.is_up(other))
    }
}
