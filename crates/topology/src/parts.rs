//! The connected parts of a graph.

use std::cmp::Reverse;

use crate::{Graph, NodeId};

pub(crate) struct Parts<'g> {
    whole: &'g Graph,
    /// Each part's nodes in rising order. The largest part is first; of equal ones, that with the lowest node.
    pub members: Vec<Vec<NodeId>>,
    /// Each node's place in its part.
    rank: Vec<NodeId>,
}

impl<'g> Parts<'g> {
    pub fn of(whole: &'g Graph) -> Self {
        let mut part_of = vec![None; whole.node_count() as usize];
        let (mut members, mut pending) = (Vec::<Vec<NodeId>>::new(), Vec::new());
        let enrol = |node: NodeId| {
            let part = part_of[node as usize].unwrap_or_else(|| {
                let part = members.len() as u32;
                members.push(Vec::new());
                pending.push(node);
                let mut next = 0;
                while let Some(&reached) = pending.get(next) {
                    next += 1;
                    let is_new = |&&neighbour: &&NodeId| part_of[neighbour as usize].replace(part).is_none();
                    pending.extend(whole.neighbours(reached).iter().filter(is_new));
                }
                pending.clear();
                part
            });
            members[part as usize].push(node);
            members[part as usize].len() as NodeId - 1
        };
        let rank = whole.nodes().map(enrol).collect();
        members.sort_by_key(|nodes| Reverse(nodes.len()));
        Self { whole, members, rank }
    }

    /// One part by itself, without names. Its nodes and links keep their order.
    pub fn graph(&self, part: usize) -> Graph {
        let members = &self.members[part];
        let edges = members.iter().flat_map(|&a| {
            let higher = self.whole.neighbours(a).iter().filter(move |&&b| a < b);
            higher.map(move |&b| (self.rank[a as usize], self.rank[b as usize]))
        });
        Graph::from_edges(members.len() as u32, edges)
    }
}
