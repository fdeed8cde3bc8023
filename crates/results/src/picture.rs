use serde::{Deserialize, Serialize};

/// A network laid out for drawing, with the nodes that a fault changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkPicture {
    /// What is shown, such as the cell and the trial.
    pub title: String,
    /// One for each node, at any scale, with y pointing up.
    pub positions: Vec<(f64, f64)>,
    /// Pairs of indices into `positions`.
    pub edges: Vec<(u32, u32)>,
    /// One for each node, or none at all.
    pub labels: Vec<String>,
    /// For each node, 1 if it changed and 0 if not. Empty for a plain drawing.
    pub changed: Vec<f64>,
    /// The nodes that a fault struck.
    pub victims: Vec<u32>,
}

impl NetworkPicture {
    /// Whether every list fits the number of nodes.
    pub fn is_consistent(&self) -> bool {
        let nodes = self.positions.len();
        let mut named = self.edges.iter().flat_map(|(a, b)| [a, b]).chain(&self.victims);
        named.all(|node| (*node as usize) < nodes)
            && [self.labels.len(), self.changed.len()].iter().all(|length| [0, nodes].contains(length))
    }
}
