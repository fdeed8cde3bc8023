//! The built-in fault models, one to a file. They use only the kernel's public [`FaultModel`] interface.
//!
//! [`FaultModel`]: faultgap_kernel::fault::FaultModel

mod channel;
mod link;
mod nemesis;
mod node;
mod span;
mod state;
mod topology;

use faultgap_kernel::fault::{FaultEntry, Victims, entry};

pub fn faults() -> Vec<FaultEntry> {
    vec![
        entry::<state::Corrupt>("corrupt", "Gives variables random values"),
        entry::<state::BitFlip>("bit-flip", "Flips one bit of one variable"),
        entry::<state::Wipe>("wipe", "Returns variables to their initial values"),
        entry::<state::Garbage>("garbage", "Puts garbage messages in the links into some nodes"),
        entry::<link::Cut>("cut", "Drops everything sent on some links, in one direction or both"),
        entry::<link::Partition>("partition", "Drops everything sent between groups of nodes"),
        entry::<link::Flap>("flap", "Cuts and mends links, over and over"),
        entry::<link::Spike>("spike", "Adds to the latency of links"),
        entry::<link::Degrade>("degrade", "Makes links lose, duplicate, reorder or corrupt messages"),
        entry::<node::Crash>("crash", "Stops nodes, for a time or for ever"),
        entry::<node::Pause>("pause", "Freezes nodes, while their messages and timers wait"),
        entry::<node::Churn>("churn", "Crashes and repairs nodes at random times"),
        entry::<node::Drift>("drift", "Makes clocks run fast or slow"),
        entry::<node::Malicious>("malicious", "Makes nodes change state at will and lie to their neighbours"),
        entry::<node::ModeChange>("mode-change", "Switches nodes to other protocol options, one by one"),
        entry::<topology::LinkDown>("link-down", "Removes edges, and their ends know"),
        entry::<topology::LinkUp>("link-up", "Adds an edge that was missing from the start"),
        entry::<topology::Leave>("leave", "Removes nodes with their edges, and their neighbours know"),
        entry::<topology::Join>("join", "Links nodes that were on their own from the start"),
        entry::<channel::Noise>("noise", "Flips bits on a channel at random"),
        entry::<channel::Glitch>("glitch", "Flips the next bit that some stations read"),
        entry::<channel::Stuck>("stuck", "Holds transmitters on a channel at 1, or at 0"),
        entry::<nemesis::Nemesis>("nemesis", "Draws one of several faults for each strike"),
    ]
}

fn every_node() -> Victims {
    Victims::All
}
