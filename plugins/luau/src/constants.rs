//! What a node knows about itself from the start, and no fault changes.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{Description, Identifiers};
use faultgap_topology::{Graph, NodeId, Shape};
use serde::Deserialize;

use crate::vm::Plain;

/// The `shape` of a declaration.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeclaredShape {
    Any,
    #[default]
    Connected,
    Tree,
    Ring,
    Complete,
}

impl DeclaredShape {
    /// The shape that has both, if there is one.
    pub fn and(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Any, other) | (other, Self::Any) => Some(other),
            (Self::Connected, other) | (other, Self::Connected) => Some(other),
            _ => (self == other).then_some(self),
        }
    }

    pub fn describe(self, least_nodes: Option<u32>) -> Description {
        let (shape, fewest) = match self {
            Self::Any => (Shape::Any, 2),
            Self::Connected => (Shape::Connected, 2),
            Self::Tree => (Shape::Tree, 2),
            Self::Ring => (Shape::Ring, 3),
            Self::Complete => (Shape::Complete, 2),
        };
        Description {
            shape,
            least_nodes: least_nodes.unwrap_or(fewest),
            slowness: 10,
            has_identifiers: true,
            ..Description::default()
        }
    }
}

pub struct Constants {
    pub graph: Arc<Graph>,
    pub ids: Identifiers,
    /// Whether the script has `is_leader`, without which `all.leaders` has no meaning.
    pub has_leaders: bool,
    /// Empty unless the protocol is for rings.
    left: Vec<u8>,
}

impl Constants {
    /// In the order of [`Self::of`].
    pub const NAMES: [&str; 5] = ["index", "id", "degree", "left", "right"];

    pub fn new(graph: &Arc<Graph>, shape: Shape, has_leaders: bool, key: Key) -> Self {
        let ids = Identifiers::shuffled(graph, key);
        let left = if shape == Shape::Ring { graph.left_ports() } else { Vec::new() };
        Self { graph: graph.clone(), ids, has_leaders, left }
    }

    #[inline]
    pub fn id(&self, node: NodeId) -> u32 {
        self.ids.of(node)
    }

    /// On a ring, the node's left and right ports, from 1.
    #[inline]
    pub fn sides(&self, node: NodeId) -> Option<[u32; 2]> {
        self.left.get(node as usize).map(|&left| [1 + u32::from(left), 2 - u32::from(left)])
    }

    /// Off a ring, `left` and `right` are false, so that using one as a port is an error.
    #[inline]
    pub fn of(&self, node: NodeId) -> [Plain; 5] {
        let [left, right] = self.sides(node).map_or([Plain::Flag(false); 2], |ports| ports.map(Plain::from));
        [node.into(), self.id(node).into(), self.graph.degree(node).into(), left, right]
    }
}
