//! The networks of `--all-trees` and `--all-graphs`.

use faultgap_campaign::Cell;
use faultgap_topology::Shape;

/// All networks of a kind, with up to so many nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Trees(u32),
    /// The connected ones that the protocol runs on.
    Graphs(u32),
}

impl Family {
    pub fn most_nodes(self) -> u32 {
        let (Self::Trees(most) | Self::Graphs(most)) = self;
        most
    }

    pub fn noun(self) -> &'static str {
        if matches!(self, Self::Trees(_)) { "tree" } else { "graph" }
    }

    pub(crate) fn words(self) -> String {
        format!("every shape of {} with up to {} nodes", self.noun(), self.most_nodes())
    }

    /// Whether it has the shape of each network that the cell's trials can have.
    pub(crate) fn includes(self, cell: &Cell) -> bool {
        let shape = if matches!(self, Self::Trees(_)) { Shape::Tree } else { Shape::Connected };
        cell.source.guarantees(shape) && cell.source.node_count() <= self.most_nodes()
    }
}
