//! Every tree of a given size, once each.

use std::collections::BTreeMap;

use faultgap_topology::{Graph, NodeId};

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
}
