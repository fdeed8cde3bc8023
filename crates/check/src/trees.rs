//! Every tree of a given size.

use std::collections::BTreeMap;

use faultgap_topology::{Graph, NodeId};

/// For 2, 3, ... nodes in turn, one tree of each shape.
pub fn shapes() -> impl Iterator<Item = Vec<Graph>> {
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

/// Numberings of `tree` among which each node has each number.
pub fn renumbered(tree: &Graph) -> impl Iterator<Item = Graph> {
    let nodes = tree.node_count();
    let shifted = move |by| tree.edges().map(move |(a, b)| ((a + by) % nodes, (b + by) % nodes));
    tree.nodes().map(move |by| Graph::from_edges(nodes, shifted(by).collect::<Vec<_>>().into_iter()))
}

/// Every tree on these nodes in every numbering, from their Prüfer sequences.
pub fn labelled(nodes: u32) -> impl Iterator<Item = Graph> {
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
        let counts: Vec<usize> = super::shapes().take(9).map(|trees| trees.len()).collect();
        assert_eq!(counts, [1, 1, 2, 3, 6, 11, 23, 47, 106]);
    }

    #[test]
    fn labelled_trees_are_distinct_trees_and_as_many_as_cayley_says() {
        let is_tree = |tree: &super::Graph| tree.edge_count() == 4 && tree.search_from(&[0]).order.len() == 5;
        let trees = super::labelled(5).filter(is_tree).map(|tree| tree.edges().collect::<Vec<_>>());
        assert_eq!(trees.collect::<std::collections::BTreeSet<_>>().len(), 125);
    }
}
