//! Who moves next.

use faultgap_kernel::Stream;
use faultgap_topology::NodeId;
use rand::{RngExt, seq::IndexedRandom};

#[derive(Clone, Debug)]
pub enum Daemon {
    Central,
    Distributed,
    Synchronous,
}

impl Daemon {
    /// Puts at least one of the `enabled` nodes in `chosen`.
    #[inline]
    pub(super) fn choose(&mut self, enabled: &[NodeId], draws: &mut Stream, chosen: &mut Vec<NodeId>) {
        match self {
            Self::Central => chosen.extend(enabled.choose(draws)),
            Self::Distributed => {
                while chosen.is_empty() {
                    chosen.extend(enabled.iter().filter(|_| draws.random()));
                }
            }
            Self::Synchronous => chosen.extend(enabled),
        }
    }
}
