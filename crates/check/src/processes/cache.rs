//! What one thread remembers of handlers, links and invariants, so that each is asked only once.

use faultgap_topology::{Graph, LinkId, NodeId};
use foldhash::HashMap;

/// A [reaction](faultgap_rules::actors::Reaction), in numbers.
pub struct Reply {
    pub local: u32,
    /// Each link, with the event that its target will get.
    pub sends: Vec<(LinkId, u32)>,
    pub draws: Vec<Option<i64>>,
}

/// Values by two small numbers, each worked out when it is first needed.
pub struct Grid<T>(Vec<Vec<Option<T>>>);

impl<T> Grid<T> {
    #[inline]
    pub fn at(&mut self, first: u32, second: u32) -> &mut Option<T> {
        slot(slot(&mut self.0, first), second)
    }
}

#[inline]
pub fn slot<T: Default>(list: &mut Vec<T>, index: u32) -> &mut T {
    if list.len() <= index as usize {
        list.resize_with(index as usize + 1, T::default);
    }
    &mut list[index as usize]
}

pub struct Cache {
    /// By node and state: the timers that are set, and whether it is down.
    pub flags: Vec<Vec<Option<(u16, bool)>>>,
    /// By node, state and event: a run of `replies`.
    pub reactions: Vec<Grid<(u32, u32)>>,
    pub replies: Vec<Reply>,
    /// By link and content: a run of `arrivals`.
    pub choices: Vec<Vec<Option<(u32, u32)>>>,
    /// An event that can come next, the link's content after it, and that content if the message stays.
    pub arrivals: Vec<[u32; 3]>,
    /// By link, content and the event that is added.
    pub additions: Vec<HashMap<(u32, u32), u32>>,
    /// A number for the states of all nodes together.
    pub networks: HashMap<Vec<i64>, u32>,
    /// By that number, the node that moves from there, and its state afterwards.
    pub verdicts: HashMap<(u32, NodeId, u32), Option<&'static str>>,
}

impl Cache {
    pub fn new(graph: &Graph) -> Self {
        let (nodes, links) = (graph.node_count() as usize, graph.link_count() as usize);
        Self {
            flags: vec![Vec::new(); nodes],
            reactions: (0..nodes).map(|_| Grid(Vec::new())).collect(),
            replies: Vec::new(),
            choices: vec![Vec::new(); links],
            arrivals: Vec::new(),
            additions: vec![HashMap::default(); links],
            networks: HashMap::default(),
            verdicts: HashMap::default(),
        }
    }
}
