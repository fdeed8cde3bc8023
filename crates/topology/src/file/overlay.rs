//! Trees and rings laid over a connected network.

use faultgap_settings::Problem;

use super::{counted, network::Network, values::Values};
use crate::{Graph, NodeId, Overlay};

/// An edge of an overlay, with its values there and back.
type Hop = (NodeId, NodeId, [Values; 2]);

impl Network {
    pub fn overlay(mut self, overlay: Overlay) -> Result<Self, Problem> {
        let nodes = self.graph.node_count();
        let hops = match overlay {
            Overlay::SpanningTree => self.spanning_tree(),
            Overlay::Ring if nodes >= 3 => self.ring(),
            Overlay::Ring => {
                return Err(Problem::new(format!("a ring needs 3 nodes, and the graph has {nodes}")));
            }
        };
        let routed = hops.iter().filter(|&&(a, b, _)| self.graph.link(a, b).is_none()).count();
        if routed > 0 {
            self.notes.push(format!("the ring has {} that the file does not", counted(routed, "edge")));
        }
        let graph = Graph::from_edges(nodes, hops.iter().map(|&(a, b, _)| (a, b)));
        if !self.values.is_empty() {
            self.values = vec![Values::default(); graph.link_count() as usize];
            for (a, b, [there, back]) in hops {
                let link = graph.link(a, b).expect("every hop is an edge of the overlay");
                self.values[link as usize] = there;
                self.values[graph.reverse(link) as usize] = back;
            }
        }
        Ok(Self { graph: graph.with_names(self.graph.names().clone()), ..self })
    }

    fn spanning_tree(&self) -> Vec<Hop> {
        let forest = self.graph.search_from(&[0]);
        forest.order[1..].iter().map(|&node| self.hop(&[forest.parent[node as usize], node])).collect()
    }

    /// Walks depth first. The steps between one new node and the next are the route of a hop.
    fn ring(&self) -> Vec<Hop> {
        let graph = &self.graph;
        let mut seen = vec![false; graph.node_count() as usize];
        seen[0] = true;
        let mut trail = vec![(0, graph.neighbours(0).iter())];
        let (mut hops, mut route) = (Vec::new(), vec![0]);
        while let Some((_, neighbours)) = trail.last_mut() {
            if let Some(&next) = neighbours.find(|&&next| !seen[next as usize]) {
                seen[next as usize] = true;
                trail.push((next, graph.neighbours(next).iter()));
                route.push(next);
                hops.push(self.hop(&route));
                route.drain(..route.len() - 1);
            } else {
                trail.pop();
                route.extend(trail.last().map(|&(node, _)| node));
            }
        }
        hops.push(self.hop(&route));
        hops
    }

    /// Joins the ends of `route` by their own edge if they have one, and else along the route.
    fn hop(&self, route: &[NodeId]) -> Hop {
        let ends = [route[0], route[route.len() - 1]];
        let route = if self.graph.link(ends[0], ends[1]).is_some() { &ends } else { route };
        let of = |a, b| self.graph.link(a, b).and_then(|link| self.values.get(link as usize).copied());
        let along = |from: usize, to: usize| {
            route.windows(2).map(|step| of(step[from], step[to]).unwrap_or_default()).reduce(Values::then)
        };
        (ends[0], ends[1], [along(0, 1), along(1, 0)].map(Option::unwrap_or_default))
    }
}
