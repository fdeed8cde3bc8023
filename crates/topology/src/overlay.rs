//! Trees and rings laid over a connected graph.

use faultgap_settings::Problem;

use crate::{Graph, LinkTable, NodeId, Overlay, Shape, links::LinkValues};

impl Overlay {
    pub(crate) fn shape(self) -> Shape {
        match self {
            Self::SpanningTree => Shape::Tree,
            Self::Ring => Shape::Ring,
        }
    }

    pub(crate) fn check(self, nodes: u32) -> Result<(), Problem> {
        match self {
            Self::Ring if nodes < 3 => {
                Err(Problem::at("overlay", format!("a ring needs 3 nodes, and the graph has {nodes}")))
            }
            _ => Ok(()),
        }
    }

    /// The overlay of a graph that passed [`Self::check`], and the values of its links.
    pub(crate) fn lay(self, under: &Graph, values: &LinkTable) -> (Graph, LinkTable) {
        let (mut edges, mut edge_values) = (Vec::new(), Vec::new());
        let add = |route: &[NodeId]| {
            edges.push((route[0], route[route.len() - 1]));
            edge_values.extend((!values.is_empty()).then(|| there_and_back(under, values, route)));
        };
        match self {
            Self::SpanningTree => spanning_tree(under, add),
            Self::Ring => ring(under, add),
        }
        let graph = Graph::from_edges(under.node_count(), edges.iter().copied());
        let mut table = LinkTable::default();
        for ((a, b), [there, back]) in edges.into_iter().zip(edge_values) {
            let link = graph.link(a, b).expect("the overlay was built from these edges");
            table.set(link as usize, there);
            table.set(graph.reverse(link) as usize, back);
        }
        (graph.with_names(under.names().clone()), table)
    }
}

fn spanning_tree(graph: &Graph, mut add_route: impl FnMut(&[NodeId])) {
    let forest = graph.search_from(&[0]);
    forest.order[1..].iter().for_each(|&node| add_route(&[forest.parent[node as usize], node]));
}

/// Walks depth first. The steps between one new node and the next are the route of an edge.
fn ring(graph: &Graph, mut add_route: impl FnMut(&[NodeId])) {
    let mut seen = vec![false; graph.node_count() as usize];
    seen[0] = true;
    let mut trail = vec![(0, graph.neighbours(0).iter())];
    let mut route = vec![0];
    while let Some((_, neighbours)) = trail.last_mut() {
        if let Some(&next) = neighbours.find(|&&next| !seen[next as usize]) {
            seen[next as usize] = true;
            trail.push((next, graph.neighbours(next).iter()));
            route.push(next);
            add_route(&route);
            route.drain(..route.len() - 1);
        } else {
            trail.pop();
            route.extend(trail.last().map(|&(node, _)| node));
        }
    }
    add_route(&route);
}

/// The values between the ends of `route`: those of their own edge if they have one, and else along the route.
fn there_and_back(graph: &Graph, values: &LinkTable, route: &[NodeId]) -> [LinkValues; 2] {
    let ends = [route[0], route[route.len() - 1]];
    let route = if graph.link(ends[0], ends[1]).is_some() { &ends } else { route };
    [(0, 1), (1, 0)].map(|(from, to)| {
        let links = route.windows(2).filter_map(|step| graph.link(step[from], step[to]));
        links.map(|link| values.values(link as usize)).reduce(LinkValues::then).unwrap_or_default()
    })
}
