//! What the faults of one trial have done. Overlapping faults stack here: the end of one never lifts another.

use std::{any::Any, collections::BTreeMap, rc::Rc};

use faultgap_topology::{Graph, LinkId, NodeId};

use super::{Action, Mode, Recovery};
use crate::{Key, Record, Time};

/// One strike of a fault, while the trial runs.
pub struct Strike {
    pub fault: usize,
    /// How many times this fault had struck before.
    pub number: u64,
    pub start: Time,
    pub last_action: Time,
    pub key: Key,
    /// How many keys it has used.
    pub draws: u64,
    pub victims: Vec<NodeId>,
    pub alarms: usize,
    pub overlapped: bool,
    /// It found something to hit. A strike at the leader, when there is none, does not.
    pub happened: bool,
    pub record: Record,
}

/// The faults of one trial: what they have done, and what they have yet to do.
#[derive(Default)]
pub struct Ledger {
    pub strikes: Vec<Strike>,
    /// By time, then in the order set, each with its episode.
    pub alarms: BTreeMap<(Time, u64), (usize, Action)>,
    pub last_disturbance: Time,
    pub failure: Option<String>,
    /// For each fault, the edges that it withheld.
    pub withheld: Vec<Vec<(NodeId, NodeId)>>,
    pub(super) serial: u64,
    /// How many faults hold each node down, and the worst recovery among those that have let go.
    pub(super) crashed: BTreeMap<NodeId, (u32, Recovery)>,
    pub(super) paused: BTreeMap<NodeId, u32>,
    /// By the lower of the edge's two links.
    pub(super) unlinked: BTreeMap<LinkId, u32>,
    pub(super) clock_rates: BTreeMap<NodeId, Vec<(usize, f64)>>,
    pub(super) modes: BTreeMap<NodeId, Vec<(usize, Mode)>>,
    pub(super) memories: BTreeMap<usize, Rc<dyn Any>>,
}

impl Ledger {
    pub fn new(withheld: Vec<Vec<(NodeId, NodeId)>>, graph: &Graph) -> Self {
        let mut unlinked = BTreeMap::new();
        for link in withheld.iter().flatten().filter_map(|&(a, b)| graph.link(a.min(b), a.max(b))) {
            hold(&mut unlinked, link);
        }
        Self { withheld, unlinked, ..Self::default() }
    }
}

/// Adds a hold, and says whether it is the first.
pub fn hold(holds: &mut BTreeMap<u32, u32>, on: u32) -> bool {
    *holds.entry(on).and_modify(|count| *count += 1).or_insert(1) == 1
}

/// Takes a hold away, and says whether it was the last.
pub fn release(holds: &mut BTreeMap<u32, u32>, on: u32) -> bool {
    let Some(count) = holds.get_mut(&on) else { return false };
    *count -= 1;
    *count == 0 && holds.remove(&on).is_some()
}

/// Replaces what `episode` has put on the node's stack, and returns the stack.
pub fn restack<T>(
    stacks: &mut BTreeMap<NodeId, Vec<(usize, T)>>,
    node: NodeId,
    episode: usize,
    value: Option<T>,
) -> &[(usize, T)] {
    let stack = stacks.entry(node).or_default();
    stack.retain(|(owner, _)| *owner != episode);
    stack.extend(value.map(|value| (episode, value)));
    stack
}
