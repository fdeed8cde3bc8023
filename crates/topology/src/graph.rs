use std::{ops::Range, sync::OnceLock};

use crate::{Groups, Names, NodeId};

/// One direction of an edge. The links that leave a node are consecutive, in the order of its ports.
pub type LinkId = u32;
/// A neighbour's place among a node's neighbours, which are in rising order.
pub type Port = u32;

/// A simple undirected graph in compressed sparse rows.
#[derive(Clone, Debug)]
pub struct Graph {
    first_link: Vec<LinkId>,
    targets: Vec<NodeId>,
    /// Built on first use: processes that never answer a sender do not pay for it.
    reverse: OnceLock<Vec<LinkId>>,
    names: Names,
    pub(crate) groups: Groups,
}

impl Graph {
    /// Builds a graph on nodes `0..nodes`, merging parallel edges and dropping self-loops.
    pub fn from_edges(nodes: u32, edges: impl Iterator<Item = (NodeId, NodeId)> + Clone) -> Self {
        let edges = edges.filter(|(a, b)| a != b);
        let mut first_link = vec![0; nodes as usize + 1];
        for (a, b) in edges.clone() {
            first_link[a as usize] += 1;
            first_link[b as usize] += 1;
        }
        let mut links = 0;
        for end in &mut first_link {
            links += *end;
            *end = links;
        }
        // Filling each row from its end leaves `first_link` at the rows' starts.
        let mut targets = vec![0; links as usize];
        for (from, to) in edges.flat_map(|(a, b)| [(a, b), (b, a)]) {
            first_link[from as usize] -= 1;
            targets[first_link[from as usize] as usize] = to;
        }
        let mut kept = 0;
        for node in 0..nodes as usize {
            let row = first_link[node] as usize..first_link[node + 1] as usize;
            targets[row.clone()].sort_unstable();
            first_link[node] = kept as LinkId;
            let mut previous = None;
            for link in row {
                if previous.replace(targets[link]) != Some(targets[link]) {
                    targets[kept] = targets[link];
                    kept += 1;
                }
            }
        }
        first_link[nodes as usize] = kept as LinkId;
        targets.truncate(kept);
        Self::from_rows(first_link, targets)
    }

    /// Takes the tables of [`Self::rows`]. Each row is in rising order, and each link has its reverse.
    pub(crate) fn from_rows(first_link: Vec<LinkId>, targets: Vec<NodeId>) -> Self {
        Self {
            first_link,
            targets,
            reverse: OnceLock::new(),
            names: Names::Indices,
            groups: Groups::default(),
        }
    }

    /// The same graph, with other ids for users to see.
    pub fn with_names(self, names: Names) -> Self {
        Self { names, ..self }
    }

    /// The same graph, with groups that can be named in place of nodes.
    pub fn with_groups(self, groups: Groups) -> Self {
        Self { groups, ..self }
    }

    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    pub fn names(&self) -> &Names {
        &self.names
    }

    #[inline]
    pub fn node_count(&self) -> u32 {
        self.first_link.len() as u32 - 1
    }

    #[inline]
    pub fn link_count(&self) -> u32 {
        self.targets.len() as u32
    }

    pub fn edge_count(&self) -> u32 {
        self.link_count() / 2
    }

    #[inline]
    pub fn nodes(&self) -> Range<NodeId> {
        0..self.node_count()
    }

    /// Each edge once, with its lower end first.
    pub fn edges(&self) -> impl Iterator<Item = (NodeId, NodeId)> + Clone {
        self.nodes().flat_map(|a| self.neighbours(a).iter().filter(move |&&b| a < b).map(move |&b| (a, b)))
    }

    /// The links that leave `node`.
    #[inline]
    pub fn links(&self, node: NodeId) -> Range<LinkId> {
        let ends = &self.first_link[node as usize..node as usize + 2];
        ends[0]..ends[1]
    }

    /// The tables themselves: each node's first link, and each link's target.
    #[inline]
    pub fn rows(&self) -> (&[LinkId], &[NodeId]) {
        (&self.first_link, &self.targets)
    }

    /// [`Self::links`], for slicing a table that has an entry per link.
    #[inline]
    pub fn link_indices(&self, node: NodeId) -> Range<usize> {
        let links = self.links(node);
        links.start as usize..links.end as usize
    }

    /// By port.
    #[inline]
    pub fn neighbours(&self, node: NodeId) -> &[NodeId] {
        &self.targets[self.link_indices(node)]
    }

    #[inline]
    pub fn degree(&self, node: NodeId) -> u32 {
        let links = self.links(node);
        links.end - links.start
    }

    pub fn max_degree(&self) -> u32 {
        self.nodes().map(|node| self.degree(node)).max().unwrap_or(0)
    }

    #[inline]
    pub fn target(&self, link: LinkId) -> NodeId {
        self.targets[link as usize]
    }

    #[inline]
    pub fn source(&self, link: LinkId) -> NodeId {
        self.target(self.reverse(link))
    }

    /// The same edge in the other direction.
    #[inline]
    pub fn reverse(&self, link: LinkId) -> LinkId {
        self.reverse.get_or_init(|| self.reverse_links())[link as usize]
    }

    /// `None` if the two are not neighbours.
    pub fn link(&self, from: NodeId, to: NodeId) -> Option<LinkId> {
        Some(self.links(from).start + self.port(from, to)?)
    }

    /// The port of `from` that leads to `to`.
    pub fn port(&self, from: NodeId, to: NodeId) -> Option<Port> {
        self.neighbours(from).binary_search(&to).ok().map(|port| port as Port)
    }

    /// Rows are sorted, so links reach each node in the order of its ports.
    fn reverse_links(&self) -> Vec<LinkId> {
        let mut next = self.first_link.clone();
        let take = |&target: &NodeId| {
            next[target as usize] += 1;
            next[target as usize] - 1
        };
        self.targets.iter().map(take).collect()
    }
}
