use faultgap_settings::Duration;
use faultgap_topology::NodeName;

/// Which part of a trial to keep.
#[derive(Clone, Debug)]
pub struct ReplayOptions {
    /// By default the start, or the first fault if what comes before it does not fit. A trial that
    /// fails keeps its end instead.
    pub from: Option<Duration>,
    /// By default the end.
    pub until: Option<Duration>,
    /// The middle of the nodes that are shown. By default, the first victims.
    pub around: Option<NodeName>,
    /// How many nodes are shown. By default all of a small network, and a neighbourhood of a large one.
    pub nodes: Option<u32>,
    /// The most that are kept of heartbeats, of messages, and of other events.
    pub events: usize,
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self { from: None, until: None, around: None, nodes: None, events: 100_000 }
    }
}
