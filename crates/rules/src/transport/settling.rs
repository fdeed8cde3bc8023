//! Counts everything that could still make a node move, so that settling is one comparison with zero.

use faultgap_kernel::Copies;
use faultgap_topology::{LinkId, NodeId};

use super::{Content, Frame, Port, Ticket, Transport};
use crate::Rules;

#[derive(Default)]
pub struct PendingWork {
    /// Enabled nodes, attempts, dirty links and stale frames.
    pub causes: u64,
    pub tainted_attempts: u64,
}

impl PendingWork {
    #[inline]
    pub fn count(&mut self, was: bool, is: bool) {
        self.causes = self.causes + u64::from(is) - u64::from(was);
    }
}

/// What the observer knows of one link.
#[derive(Clone, Default)]
pub struct LinkState {
    /// Rises whenever the sender's content changes.
    pub epoch: u32,
    /// Frames in flight with the present content, and with any other.
    pub current: u32,
    pub stale: u32,
    /// The receiver holds something other than the present content.
    pub dirty: bool,
}

impl<R: Rules> Transport<R> {
    /// What [`PendingWork::causes`] must be.
    pub(super) fn recount_causes(&self) -> u64 {
        let of_nodes = self.nodes.iter().map(|node| u64::from(node.enabled) + u64::from(node.ticket != 0));
        let of_links =
            self.ports.iter().map(|port| u64::from(port.link_state.dirty) + u64::from(port.link_state.stale));
        of_nodes.chain(of_links).sum()
    }

    #[inline]
    pub(super) fn set_ticket(&mut self, node: NodeId, ticket: Ticket, tainted: bool) {
        let memory = &mut self.nodes[node as usize];
        let tainted = tainted && ticket != 0;
        self.pending.count(memory.ticket != 0, ticket != 0);
        self.pending.tainted_attempts =
            self.pending.tainted_attempts + u64::from(tainted) - u64::from(memory.tainted);
        memory.changed |= memory.ticket != ticket;
        (memory.ticket, memory.tainted) = (ticket, tainted);
    }

    pub(super) fn set_out(&mut self, link: LinkId, out: Option<Content<R::View>>) {
        self.ports[link as usize].out = out;
        self.outdate(link);
        self.compare_ends(link);
    }

    /// The port's content has changed, so the frames in flight are stale.
    #[inline]
    pub(super) fn outdate(&mut self, link: LinkId) {
        let link_state = &mut self.ports[link as usize].link_state;
        let outdated = std::mem::take(&mut link_state.current);
        link_state.epoch = link_state.epoch.wrapping_add(1);
        self.add_stale(link, outdated);
    }

    #[inline]
    pub(super) fn add_stale(&mut self, link: LinkId, frames: u32) {
        self.ports[link as usize].link_state.stale += frames;
        self.pending.causes += u64::from(frames);
    }

    #[inline]
    pub(super) fn count_sent(&mut self, link: LinkId, copies: Copies) {
        self.ports[link as usize].link_state.current += copies.intact;
        self.add_stale(link, copies.garbled);
    }

    /// A frame is no longer in flight. True if it has the sender's present content.
    #[inline]
    pub(super) fn count_arrived(&mut self, link: LinkId, frame: &Frame<R::View>) -> bool {
        let link_state = &mut self.ports[link as usize].link_state;
        let stale = (frame.epoch != link_state.epoch) | frame.garbled;
        link_state.current -= u32::from(!stale);
        link_state.stale -= u32::from(stale);
        self.pending.causes -= u64::from(stale);
        !stale
    }

    /// The sender has news. If the receiver held its last content, there is no need to compare them.
    #[inline]
    pub(super) fn note_new_content(&mut self, link: LinkId) {
        let (Port { back, link_state, .. }, truth) = (&self.ports[link as usize], &self.observer.truth);
        if !link_state.dirty && truth.is_present(link) && truth.is_present(*back) {
            self.set_dirty(link, true);
        } else {
            self.compare_ends(link);
        }
    }

    /// Compares the two ends of `link`.
    #[inline(never)]
    pub(super) fn compare_ends(&mut self, link: LinkId) {
        let back = self.ports[link as usize].back;
        let (receiver, cache) = (&self.ports[back as usize], &self.caches[back as usize]);
        let truth = &self.observer.truth;
        let dirty = match (truth.is_present(back), truth.is_present(link)) {
            (true, true) => !self.ports[link as usize].out.as_ref().is_some_and(|out| {
                let same_tickets =
                    (out.ticket == receiver.heard_ticket) & (out.survey == receiver.survey_ticket);
                same_tickets & cache.present & (cache.digest == out.digest) & (cache.view == out.view)
            }),
            // The sender has crashed, which a detector has yet to find out.
            (false, true) => self.parameters.patience.is_some() && !receiver.down,
            (_, false) => false,
        };
        self.set_dirty(link, dirty);
    }

    #[inline]
    pub(super) fn set_dirty(&mut self, link: LinkId, dirty: bool) {
        self.pending.count(std::mem::replace(&mut self.ports[link as usize].link_state.dirty, dirty), dirty);
    }

    pub(super) fn compare_ends_around(&mut self, node: NodeId) {
        for link in self.graph.links(node) {
            self.compare_ends(link);
            self.compare_ends(self.ports[link as usize].back);
        }
    }
}
