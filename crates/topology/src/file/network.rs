//! A file's graph with what the file says of its nodes and links.

use faultgap_settings::Problem;

use super::{
    NodeAttributes,
    wording::{counted, excerpt, first_few},
};
use crate::{Graph, LinkTable, NodeId, Overlay, links::LinkQuantity, parts::Parts};

pub(crate) struct LoadedGraph {
    pub graph: Graph,
    pub values: LinkTable,
    pub attributes: NodeAttributes,
    pub notes: Vec<String>,
}

impl LoadedGraph {
    pub(super) fn check_connected(&self, subject: &str) -> Result<(), Problem> {
        let parts = Parts::of(&self.graph).members;
        if parts.len() == 1 {
            return Ok(());
        }
        let describe = |nodes: &Vec<NodeId>| match (excerpt(&self.graph.name(nodes[0]).0), nodes.len()) {
            (id, 1) => format!("node {id} alone"),
            (id, size) => format!("{size} nodes with node {id}"),
        };
        let shown = first_few(parts.iter().map(describe));
        Err(Problem::new(format!("{subject} is in {} separate parts: {shown}", parts.len())))
    }

    pub(super) fn largest_part(mut self) -> Self {
        let parts = Parts::of(&self.graph);
        let (kept, count, nodes) = (&parts.members[0], parts.members.len(), self.graph.node_count());
        if count == 1 {
            return self;
        }
        let graph = parts.graph(0).with_names(self.graph.names().of(kept));
        let values = self.values.select(kept.iter().flat_map(|&node| self.graph.link_indices(node)));
        self.attributes.renumber(|node| Some(kept.binary_search(&node).ok()? as NodeId));
        self.notes.push(format!("kept the largest of {count} parts: {} of {nodes} nodes", kept.len()));
        Self { graph, values, ..self }
    }

    /// Lays the overlay if there is one, and notes which values the links take from the file.
    pub fn finish(mut self, overlay: Option<Overlay>) -> Result<Self, Problem> {
        if let Some(overlay) = overlay {
            overlay.check(self.graph.node_count())?;
            let (graph, values) = overlay.lay(&self.graph, &self.values);
            let routed = graph.edges().filter(|&(a, b)| self.graph.link(a, b).is_none()).count();
            if routed > 0 {
                self.notes.push(format!("the ring has {} that the graph does not", counted(routed, "edge")));
            }
            (self.graph, self.values) = (graph, values);
        }
        for quantity in LinkQuantity::ALL {
            let (count, links, key) = (self.values.count(quantity), self.graph.link_count(), quantity.key());

            if count > 0 {
                self.notes.push(format!(
                    "{count} of {links} links take their {key} from the file, not `network.{key}`"
                ));
            }
        }
        Ok(self)
    }
}
