//! Election and mutual exclusion on oriented rings, one protocol to a file.

mod orientation;
mod ring_contained;
mod ring_max;

use faultgap_rules::{ProtocolEntry, entry};

pub fn protocols() -> Vec<ProtocolEntry> {
    vec![
        entry::<ring_max::RingMax>(
            "ring-max",
            "Election of the largest identifier on a ring, after Ghosh and Gupta",
        ),
        entry::<ring_contained::RingContained>(
            "ring-contained",
            "Ring election in which only a fault's victim changes its output, after Ghosh and Gupta",
        ),
    ]
}
