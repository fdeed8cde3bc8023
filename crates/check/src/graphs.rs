//! Every tree, and every connected graph, of a given size.

use std::collections::BTreeMap;

use faultgap_topology::{Graph, NodeId};
use rayon::prelude::*;

/// For 2, 3, ... nodes in turn, one tree of each shape.
pub fn trees() -> impl Iterator<Item = Vec<Graph>> {
    let grow = |smaller: &Vec<Graph>| {
        let with_a_leaf = smaller.iter().flat_map(|tree| {
            let leaf = tree.node_count();
            tree.nodes().map(move |parent| Graph::from_edges(leaf + 1, tree.edges().chain([(parent, leaf)])))
        });
        let by_shape: BTreeMap<_, _> = with_a_leaf.map(|tree| (shape(&tree), tree)).collect();
        Some(by_shape.into_values().collect())
    };
    std::iter::successors(Some(vec![Graph::from_edges(2, [(0, 1)].into_iter())]), grow)
}

/// For 2, 3, ... nodes in turn, one connected graph of each shape, the sparsest first. Each has a node without which
/// it stays connected, and so grows from a smaller one.
pub fn connected() -> impl Iterator<Item = Vec<Graph>> {
    // Unlike `successors`, this grows no size before it is asked for.
    let mut graphs: Option<Vec<Graph>> = None;
    std::iter::from_fn(move || {
        graphs = graphs.as_ref().map_or_else(|| trees().next(), |smaller| Some(with_one_more_node(smaller)));
        graphs.clone()
    })
}

fn with_one_more_node(smaller: &[Graph]) -> Vec<Graph> {
    let last = smaller[0].node_count();
    let numberings = permutations(last + 1);
    let grown = smaller.par_iter().flat_map_iter(|graph| (1..1 << last).map(move |joined| (graph, joined)));
    let with_shape = |(graph, joined): (&Graph, u32)| {
        let added = graph.nodes().filter(|node| joined >> node & 1 == 1).map(|node| (node, last));
        let edges: Vec<_> = graph.edges().chain(added).collect();
        let code = |numbers: &Vec<NodeId>| {
            let ends = edges.iter().map(|&(a, b)| (numbers[a as usize], numbers[b as usize]));
            ends.map(|(a, b)| 1_u64 << (8 * a.max(b) + a.min(b))).sum::<u64>()
        };
        ((edges.len(), numberings.iter().map(code).min()), edges)
    };
    let mut all: Vec<_> = grown.map(with_shape).collect();
    all.sort_by_key(|(shape, _)| *shape);
    all.dedup_by_key(|(shape, _)| *shape);
    all.into_iter().map(|(_, edges)| Graph::from_edges(last + 1, edges.into_iter())).collect()
}

fn permutations(count: u32) -> Vec<Vec<NodeId>> {
    (0..count).fold(vec![Vec::new()], |shorter, item| {
        let places =
            shorter.iter().flat_map(|order| (0..=order.len()).map(move |place| order.split_at(place)));
        places.map(|(before, after)| [before, &[item], after].concat()).collect()
    })
}

/// Numberings of `graph` among which each node has each number.
pub fn renumbered(graph: &Graph) -> impl Iterator<Item = Graph> {
    let nodes = graph.node_count();
    let shifted = move |by| graph.edges().map(move |(a, b)| ((a + by) % nodes, (b + by) % nodes));
    graph.nodes().map(move |by| Graph::from_edges(nodes, shifted(by).collect::<Vec<_>>().into_iter()))
}

/// Every tree on these nodes in every numbering, from their Prüfer sequences.
pub fn labelled_trees(nodes: u32) -> impl Iterator<Item = Graph> {
    (0..nodes.pow(nodes - 2)).map(move |code| {
        let sequence: Vec<NodeId> = (0..nodes - 2).map(|place| code / nodes.pow(place) % nodes).collect();
        let (mut left, mut edges) = (Vec::from_iter(0..nodes), Vec::new());
        for (place, &parent) in sequence.iter().enumerate() {
            let leaf = left.iter().position(|node| !sequence[place..].contains(node));
            edges.push((left.remove(leaf.expect("a tree has a leaf")), parent));
        }
        edges.push((left[0], left[1]));
        Graph::from_edges(nodes, edges.into_iter())
    })
}

/// The same for two trees exactly if they are isomorphic.
fn shape(tree: &Graph) -> Option<String> {
    fn hanging(tree: &Graph, node: NodeId, parent: NodeId) -> String {
        let children = tree.neighbours(node).iter().filter(|&&child| child != parent);
        let mut below: Vec<String> = children.map(|&child| hanging(tree, child, node)).collect();
        below.sort_unstable();
        format!("({})", below.concat())
    }
    tree.nodes().map(|root| hanging(tree, root, root)).min()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_counts_are_those_of_oeis_a000055() {
        let counts: Vec<usize> = super::trees().take(9).map(|trees| trees.len()).collect();
        assert_eq!(counts, [1, 1, 2, 3, 6, 11, 23, 47, 106]);
    }

    #[test]
    fn the_counts_are_those_of_oeis_a001349() {
        let counts: Vec<usize> = super::connected().take(5).map(|graphs| graphs.len()).collect();
        assert_eq!(counts, [1, 2, 6, 21, 112]);
    }

    #[test]
    fn labelled_trees_are_distinct_trees_and_as_many_as_cayley_says() {
        let is_tree = |tree: &super::Graph| tree.edge_count() == 4 && tree.search_from(&[0]).order.len() == 5;
        let trees = super::labelled_trees(5).filter(is_tree).map(|tree| tree.edges().collect::<Vec<_>>());
        assert_eq!(trees.collect::<std::collections::BTreeSet<_>>().len(), 125);
    }
}
