//! What the protocol last said at each node. Most moves are the wrapper's, and change nothing that it reads.

use faultgap_topology::Graph;

use super::{
    inner::Reading,
    state::{InnerState, View},
};
use crate::{Marks, Neighbours, Node};

#[derive(Clone, Copy, Default)]
pub struct Answers {
    pub is_enabled: Option<bool>,
    pub marks: Option<Marks>,
    pub wrong_layers: Option<u32>,
}

pub struct Memo {
    /// Each node's state, and what was said of it.
    nodes: Vec<(InnerState, Answers)>,
    /// By link, the neighbour's state at the time.
    around: Vec<InnerState>,
}

impl Memo {
    pub fn new(graph: &Graph) -> Self {
        let nodes = vec![Default::default(); graph.node_count() as usize];
        Self { nodes, around: vec![InnerState::default(); graph.link_count() as usize] }
    }

    /// The answers that still stand for a node that reads these states.
    #[inline]
    pub fn at(
        &mut self,
        graph: &Graph,
        node: Node,
        own: &InnerState,
        neighbours: Neighbours<View>,
    ) -> (&mut Answers, Reading<'_>) {
        let ((kept, answers), absent) = (&mut self.nodes[node.index as usize], InnerState::default());
        let mut update = |kept: &mut InnerState, state: &InnerState| {
            if kept != state {
                (*kept, *answers) = (state.clone(), Answers::default());
            }
        };
        update(kept, own);
        let around = &mut self.around[graph.link_indices(node.index)];
        for (kept, neighbour) in around.iter_mut().zip(neighbours.0) {
            update(kept, if neighbour.present { &neighbour.view.state } else { &absent });
        }
        (answers, Reading { node, own: kept, around })
    }
}
