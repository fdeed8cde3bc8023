//! Nodes that a fault has switched to other options.

use std::sync::Arc;

use faultgap_kernel::fault::Mode;
use faultgap_topology::{Graph, NodeId};

/// A protocol's constants under each of those options. It is empty until a mode changes.
pub struct Modes<P> {
    known: Vec<Known<P>>,
    /// For each node, a place in that list.
    followed: Vec<Option<u32>>,
}

struct Known<P> {
    mode: Mode,
    protocol: P,
    followers: u32,
}

impl<P> Default for Modes<P> {
    fn default() -> Self {
        Self { known: Vec::new(), followed: Vec::new() }
    }
}

impl<P> Modes<P> {
    /// `None` for a node that has the scenario's options.
    #[inline(always)]
    pub fn of(&self, node: NodeId) -> Option<&P> {
        Some(&self.known[(*self.followed.get(node as usize)?)? as usize].protocol)
    }

    /// Each, with the number of nodes that follow it.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (&P, u32)> {
        self.known.iter().map(|known| (&known.protocol, known.followers))
    }

    /// Gives the node the options of `mode`, or else the scenario's. `make` turns new options into constants.
    pub fn switch<O: 'static>(
        &mut self,
        node: NodeId,
        mode: Option<&Mode>,
        graph: &Graph,
        make: impl FnOnce(&O) -> P,
    ) {
        let new = mode.map(|mode| {
            self.known.iter().position(|known| Arc::ptr_eq(&known.mode, mode)).unwrap_or_else(|| {
                let protocol =
                    make(mode.downcast_ref().expect("a mode holds the options of its own protocol"));
                self.known.push(Known { mode: mode.clone(), protocol, followers: 0 });
                self.known.len() - 1
            }) as u32
        });
        self.followed.resize(graph.node_count() as usize, None);
        let old = std::mem::replace(&mut self.followed[node as usize], new);
        old.into_iter().for_each(|old| self.known[old as usize].followers -= 1);
        new.into_iter().for_each(|new| self.known[new as usize].followers += 1);
    }
}
