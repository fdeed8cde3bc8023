//! The nodes from which the radius is measured.

use faultgap_topology::NodeId;

use crate::Edges;

/// The distance of a node that no path joins to an origin.
pub const UNREACHED: u32 = u32::MAX;

#[derive(Default)]
pub struct Origins {
    /// Damaged nodes, and those that a fault on links has misled.
    origins: NodeSet,
    /// The network has settled since the last of those, so they explain no later change. They go when others come.
    repaired: bool,
    /// The ends of faulted links, which serve while there is no origin.
    ends: NodeSet,
    search: Search,
}

impl Origins {
    pub fn add(&mut self, nodes: &[NodeId], are_origins: bool) {
        if are_origins && !nodes.is_empty() && std::mem::take(&mut self.repaired) {
            self.origins.clear();
        }
        let set = if are_origins { &mut self.origins } else { &mut self.ends };
        nodes.iter().for_each(|&node| set.insert(node));
    }

    pub fn note_repaired(&mut self) {
        self.repaired = true;
    }

    /// From each of `nodes` to its nearest origin. The search starts from whichever side is smaller, and stops as
    /// soon as it can, so a contained fault on a large network costs little.
    pub fn distances(&mut self, nodes: &[NodeId], edges: Edges) -> Vec<u32> {
        let origins = if self.origins.list.is_empty() { &self.ends } else { &self.origins };
        let search = &mut self.search;
        if nodes.len() < origins.list.len() {
            let nearest = |&node: &NodeId| search.run(&[node], edges, |reached| origins.has(reached));
            return nodes.iter().map(nearest).collect();
        }
        let (mut sought, mut left) = (nodes.to_vec(), nodes.len());
        sought.sort_unstable();
        search.run(&origins.list, edges, |reached| {
            left -= usize::from(sought.binary_search(&reached).is_ok());
            left == 0
        });
        nodes.iter().map(|&node| search.hops(node)).collect()
    }
}

#[derive(Default)]
struct NodeSet {
    list: Vec<NodeId>,
    members: Vec<bool>,
}

impl NodeSet {
    fn has(&self, node: NodeId) -> bool {
        self.members.get(node as usize) == Some(&true)
    }

    fn insert(&mut self, node: NodeId) {
        self.members.resize(self.members.len().max(node as usize + 1), false);
        if !std::mem::replace(&mut self.members[node as usize], true) {
            self.list.push(node);
        }
    }

    fn clear(&mut self) {
        self.list.drain(..).for_each(|node| self.members[node as usize] = false);
    }
}

/// A breadth-first search whose cost is that of the nodes it reaches.
#[derive(Default)]
struct Search {
    /// One more than each node's depth, or zero.
    levels: Vec<u32>,
    reached: Vec<NodeId>,
}

impl Search {
    /// The depth of the first node at which `is_enough`.
    fn run(&mut self, roots: &[NodeId], edges: Edges, mut is_enough: impl FnMut(NodeId) -> bool) -> u32 {
        if self.levels.is_empty() {
            self.levels = vec![0; edges.graph.node_count() as usize];
        }
        self.reached.drain(..).for_each(|node| self.levels[node as usize] = 0);
        if roots.iter().any(|&root| self.visit(root, 0) && is_enough(root)) {
            return 0;
        }
        let mut next = 0;
        while let Some(&node) = self.reached.get(next) {
            let depth = self.hops(node) + 1;
            let links = edges.graph.links(node).filter(|&link| edges.presence.is_linked(link));
            if links.map(|link| edges.graph.target(link)).any(|to| self.visit(to, depth) && is_enough(to)) {
                return depth;
            }
            next += 1;
        }
        UNREACHED
    }

    /// True if the node is new.
    fn visit(&mut self, node: NodeId, depth: u32) -> bool {
        let is_new = self.levels[node as usize] == 0;
        if is_new {
            self.levels[node as usize] = depth + 1;
            self.reached.push(node);
        }
        is_new
    }

    fn hops(&self, node: NodeId) -> u32 {
        self.levels[node as usize].checked_sub(1).unwrap_or(UNREACHED)
    }
}
