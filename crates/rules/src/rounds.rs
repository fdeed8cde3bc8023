use faultgap_topology::NodeId;

/// Counts rounds in constant time per change. A round ends once every node that was enabled at its start has moved
/// or been disabled. One that has begun counts.
pub struct Rounds {
    pub begun: u64,
    /// Changes are only being tried out.
    pub paused: bool,
    /// The nodes that the present round still waits for.
    owed: usize,
    /// The round in which each node last moved or became enabled. It is owed to later ones.
    since: Vec<u64>,
}

impl Rounds {
    pub fn new(nodes: usize) -> Self {
        Self { begun: 0, paused: false, owed: 0, since: vec![0; nodes] }
    }

    /// A step is about to be taken, with this many nodes enabled.
    #[inline]
    pub fn step(&mut self, enabled: usize) {
        if self.owed == 0 {
            (self.begun, self.owed) = (self.begun + 1, enabled);
        }
    }

    #[inline]
    pub fn enter(&mut self, node: NodeId) {
        if !self.paused {
            self.since[node as usize] = self.begun;
        }
    }

    /// An enabled node has moved or been disabled.
    #[inline]
    pub fn discharge(&mut self, node: NodeId) {
        if !self.paused && std::mem::replace(&mut self.since[node as usize], self.begun) < self.begun {
            self.owed = self.owed.saturating_sub(1);
        }
    }

    /// After a fault, the next step begins a new round.
    pub fn interrupt(&mut self) {
        self.owed = 0;
    }
}
