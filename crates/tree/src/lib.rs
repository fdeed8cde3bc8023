//! Leader election on anonymous trees, one protocol to a file.

mod levels;
mod tree_contained;
mod xu_srimani;

use faultgap_rules::{ProtocolEntry, entry};

pub fn protocols() -> Vec<ProtocolEntry> {
    vec![
        entry::<xu_srimani::XuSrimani>("xu-srimani", "Leader election on a tree, after Xu and Srimani"),
        entry::<tree_contained::TreeContained>(
            "tree-contained",
            "Tree election that repairs one fault in one move, after Rodríguez Altamirano",
        ),
    ]
}
