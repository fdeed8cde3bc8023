//! Protocols for graphs of any shape, one to a file.

mod max_gossip;

use faultgap_rules::ProtocolEntry;

pub fn protocols() -> Vec<ProtocolEntry> {
    vec![max_gossip::entry()]
}
