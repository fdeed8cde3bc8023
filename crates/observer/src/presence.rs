//! What faults have left of a network.

use faultgap_topology::{Graph, LinkId, NodeId};

/// Which nodes are up, and which edges exist.
pub struct Presence {
    down: Vec<bool>,
    unlinked: Vec<bool>,
    live: u32,
}

/// The edges that exist now.
#[derive(Clone, Copy)]
pub struct Edges<'a> {
    pub graph: &'a Graph,
    pub presence: &'a Presence,
}

impl Presence {
    /// Everything is there.
    pub fn new(graph: &Graph) -> Self {
        let live = graph.node_count();
        Self { down: vec![false; live as usize], unlinked: vec![false; graph.link_count() as usize], live }
    }

    #[inline]
    pub fn is_up(&self, node: NodeId) -> bool {
        !self.down[node as usize]
    }

    #[inline]
    pub fn is_linked(&self, link: LinkId) -> bool {
        !self.unlinked[link as usize]
    }

    /// How many nodes are up.
    #[inline]
    pub fn live_count(&self) -> u32 {
        self.live
    }

    pub fn set_up(&mut self, node: NodeId, up: bool) {
        let was_down = std::mem::replace(&mut self.down[node as usize], !up);
        self.live = self.live + u32::from(was_down) - u32::from(!up);
    }

    /// For one direction of an edge.
    pub fn set_linked(&mut self, link: LinkId, linked: bool) {
        self.unlinked[link as usize] = !linked;
    }
}
