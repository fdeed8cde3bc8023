//! `network.matrix`: latencies between places, each of which is a group or a node.

use faultgap_settings::{Files, Problem};
use faultgap_topology::{Graph, LatencyMatrix, MatrixSpec, NodeId, NodeName};

use crate::Time;

pub(super) struct Regions {
    matrix: LatencyMatrix,
    /// Each node's row of the matrix.
    rows: Vec<usize>,
    pub longest: Time,
}

impl Regions {
    /// Every node must have exactly one row. Rows that no node has are left alone.
    pub fn new(spec: &MatrixSpec, graph: &Graph, files: &Files) -> Result<Self, Problem> {
        let matrix = spec.read(files)?;
        let mut rows = vec![None; graph.node_count() as usize];
        for (row, label) in matrix.labels.iter().enumerate() {
            for &node in graph.find_all(&NodeName(label.clone())).unwrap_or_default().iter() {
                if let Some(earlier) = rows[node as usize].replace(row) {
                    let (node, earlier) = (graph.name(node), &matrix.labels[earlier]);
                    return Err(Problem::new(format!(
                        "node {node} is in two rows, `{earlier}` and `{label}`"
                    )));
                }
            }
        }
        let left_out = |node| {
            Problem::new(format!("node {} is in no row of `{}`", graph.name(node), spec.path)).hint(format!(
                "put it in a group that is named as a row is: {:.200}",
                matrix.labels.join(", ")
            ))
        };
        let rows =
            (0..).zip(rows).map(|(node, row)| row.ok_or_else(|| left_out(node))).collect::<Result<_, _>>()?;
        let all = 0..matrix.labels.len();
        let entries = all.clone().flat_map(|from| all.clone().map(move |to| (from, to)));
        let longest = entries.filter_map(|(from, to)| matrix.latency(from, to)).max().unwrap_or_default().0;
        Ok(Self { matrix, rows, longest })
    }

    pub fn row(&self, node: NodeId) -> usize {
        self.rows[node as usize]
    }

    pub fn label(&self, node: NodeId) -> &str {
        &self.matrix.labels[self.row(node)]
    }

    /// A zero, as on most diagonals, stands for no measurement.
    pub fn latency(&self, from: NodeId, to: NodeId) -> Option<Time> {
        self.matrix
            .latency(self.row(from), self.row(to))
            .map(|latency| latency.0)
            .filter(|&latency| latency > 0)
    }
}
