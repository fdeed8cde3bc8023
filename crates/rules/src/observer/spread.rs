//! Which nodes have changed since a fault, and how far they are from its victims.

use faultgap_kernel::Record;
use faultgap_metrics as metrics;
use faultgap_topology::{Forest, Graph, NodeId};

use crate::Role;

const UNCHANGED: u32 = u32::MAX;

pub struct Spread {
    /// Each node's place in `changed`.
    place: Vec<u32>,
    /// For each role, the number of the last move that changed a variable of it or of a more important one.
    changed: Vec<(NodeId, [u64; 3])>,
}

impl Spread {
    pub fn new(nodes: u32) -> Self {
        Self { place: vec![UNCHANGED; nodes as usize], changed: Vec::new() }
    }

    /// Notes a change by move number `serial`, or by a fault if that is 0. True for the node's first.
    #[inline]
    pub fn note(&mut self, node: NodeId, role: Role, serial: u64) -> bool {
        let place = &mut self.place[node as usize];
        let first = *place == UNCHANGED;
        if first {
            *place = self.changed.len() as u32;
            self.changed.push((node, [0; 3]));
        }
        for last in &mut self.changed[*place as usize].1[role as usize..] {
            *last = serial.max(*last);
        }
        first
    }

    /// The nodes that a move after number `serial` has changed in a variable of at least this `role`.
    pub fn since(&self, serial: u64, role: Role) -> impl Iterator<Item = NodeId> {
        self.changed.iter().filter(move |(_, last)| last[role as usize] > serial).map(|&(node, _)| node)
    }

    /// `victims` are in rising order.
    pub fn record(&self, serial: u64, victims: &[NodeId], graph: &Graph, record: &mut Record) {
        let mut search = None;
        let mut hops = |node: NodeId| {
            let is_victim = |node: &NodeId| victims.binary_search(node).is_ok();
            // A contained fault on a large network should not pay for a search.
            match &search {
                None if is_victim(&node) => 0,
                None if graph.neighbours(node).iter().any(is_victim) => 1,
                _ => search.get_or_insert_with(|| graph.search_from(victims)).depth[node as usize],
            }
        };
        for (role, number, radius) in [
            (Role::Output, &metrics::CONTAMINATION_NUMBER_OUTPUT, &metrics::CONTAMINATION_RADIUS_OUTPUT),
            (Role::Primary, &metrics::CONTAMINATION_NUMBER, &metrics::CONTAMINATION_RADIUS),
            (Role::Auxiliary, &metrics::CONTAMINATION_NUMBER_ALL, &metrics::CONTAMINATION_RADIUS_ALL),
        ] {
            record.count(number, self.since(serial, role).count() as u64);
            match self.since(serial, role).map(&mut hops).max().unwrap_or(0) {
                Forest::UNREACHED => {}
                farthest => record.count(radius, farthest.into()),
            }
        }
    }
}
