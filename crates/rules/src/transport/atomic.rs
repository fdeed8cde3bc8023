//! Tickets and echoes, by which `atomic` makes every move on true states.
//!
//! A node that wants to move draws a ticket, and moves once every neighbour has echoed it with its view. A node
//! takes up an echo only while it has no attempt of its own. So whoever has echoed needs a fresh ticket to move, that
//! ticket needs the first node's echo, and the first node gives it only once its own attempt has ended.
//!
//! A rule that reads digests reaches two hops. Each neighbour then relays the ticket as a survey, and echoes only
//! once its other neighbours have echoed that.

use faultgap_kernel::Time;
use faultgap_topology::{LinkId, NodeId};
use rand::RngExt;

use super::{
    Frame, NodeMemory, Occasion, Ticket, Transport,
    settings::{STALL, STALL_DOUBLINGS},
};
use crate::{Neighbour, Neighbours, Rules};

impl<R: Rules> Transport<R> {
    pub(super) fn begin_attempt(&mut self, node: NodeId) {
        debug_assert!(self.nodes[node as usize].ticket == 0, "a node makes one attempt at a time");
        self.nodes[node as usize].stall = 0;
        self.snapshots[self.graph.link_indices(node)]
            .iter_mut()
            .for_each(|snapshot| snapshot.present = false);
        let ticket = self.next_key(node).stream().random::<Ticket>().max(1);
        self.set_ticket(node, ticket, false);
        self.counts.attempts += 1;
    }

    /// The snapshots and the stall count stay, but nothing reads them without a ticket.
    #[inline]
    pub(super) fn end_attempt(&mut self, node: NodeId) {
        self.set_ticket(node, 0, false);
    }

    /// Drops an attempt that has waited too long. The limit varies by ticket, so that slow links get through.
    pub(super) fn note_stall(&mut self, node: NodeId) {
        let memory = &mut self.nodes[node as usize];
        if memory.ticket != 0 {
            memory.stall += 1;
            if memory.stall >= STALL << memory.ticket.trailing_zeros().min(STALL_DOUBLINGS) {
                self.end_attempt(node);
            }
        }
    }

    /// Gives way to a higher ticket, or keeps a view that comes with an echo. True if the port has learnt anything.
    #[inline]
    pub(super) fn receive_tickets(&mut self, node: NodeId, port: LinkId, frame: &Frame<R::View>) -> bool {
        let (heard, own) = (&frame.content, self.nodes[node as usize].ticket);
        let state = &mut self.ports[port as usize];
        let new_ticket = state.heard_ticket != heard.ticket;
        let mut is_news = new_ticket | (state.survey_ticket != heard.survey);
        (state.heard_ticket, state.survey_ticket) = (heard.ticket, heard.survey);
        let outranks =
            |ticket: Ticket, echoed_ticket: Ticket| (own != 0) & (ticket >= own) & (ticket != echoed_ticket);
        let snapshot = || Neighbour::new(heard.view.clone(), heard.digest);
        if outranks(heard.ticket, state.echoed_ticket) | outranks(heard.survey, state.echoed_survey) {
            self.end_attempt(node);
        } else if (own != 0) & (heard.echo == own) & !self.snapshots[port as usize].present {
            (self.snapshots[port as usize], is_news) = (snapshot(), true);
            self.nodes[node as usize].stall = 0;
            self.counts.forged_echoes += u64::from(frame.garbled);
        }
        if self.surveys() {
            let NodeMemory { survey, source, changed, .. } = self.nodes[node as usize];
            if changed || (new_ticket && (port == source || heard.ticket >= survey)) {
                self.resurvey(node);
            }
            let survey = self.nodes[node as usize].survey;
            if survey != 0 && heard.survey_echo == survey && !self.survey_snapshots[port as usize].present {
                (self.survey_snapshots[port as usize], is_news) = (snapshot(), true);
                self.nodes[node as usize].changed |= self.can_vouch(node);
                self.counts.forged_echoes += u64::from(frame.garbled);
            }
        }
        is_news
    }

    /// Follows the highest ticket next door. Views gathered for another ticket must not vouch for this one.
    #[inline]
    fn resurvey(&mut self, node: NodeId) {
        let links = self.graph.links(node);
        let mut highest = (0, links.start);
        for (link, port) in links.zip(&self.ports[self.graph.link_indices(node)]) {
            if port.heard_ticket > highest.0 && !port.down {
                highest = (port.heard_ticket, link);
            }
        }
        let memory = &mut self.nodes[node as usize];
        if (memory.survey, memory.source) != highest {
            ((memory.survey, memory.source), memory.changed) = (highest, true);
            self.survey_snapshots[self.graph.link_indices(node)]
                .iter_mut()
                .for_each(|snapshot| snapshot.present = false);
        }
    }

    /// Commits an attempt that has all its echoes.
    #[inline(always)]
    pub(super) fn advance_attempt(&mut self, node: NodeId, occasion: Occasion, now: Time) {
        if self.surveys() && self.nodes[node as usize].changed {
            self.resurvey(node);
        }
        let memory = &self.nodes[node as usize];
        let has_echoed = |link: usize| self.snapshots[link].present | self.ports[link].down;
        let may_be_ready = || {
            memory.changed || matches!(occasion, Occasion::Frame { port, .. } if has_echoed(port as usize))
        };
        if memory.ticket != 0 && may_be_ready() && self.graph.link_indices(node).all(has_echoed) {
            self.make_move(node, now);
            self.end_attempt(node);
        }
    }

    /// Whether the node has yielded to its survey, and every neighbour but the source has too.
    #[inline]
    pub(super) fn can_vouch(&self, node: NodeId) -> bool {
        let NodeMemory { survey, source, .. } = self.nodes[node as usize];
        let answered = |link: usize| {
            link == source as usize || self.survey_snapshots[link].present || self.ports[link].down
        };
        survey != 0
            && self.ports[source as usize].echoed_ticket == survey
            && self.graph.link_indices(node).all(answered)
    }

    /// The digest that goes with the echo to the survey's source.
    #[inline]
    pub(super) fn vouched_digest(&mut self, node: NodeId) -> u32 {
        let source = self.nodes[node as usize].source as usize;
        self.survey_snapshots[source] = self.caches[source].clone();
        self.observer.truth.digest(node, Neighbours(&self.survey_snapshots[self.graph.link_indices(node)]))
    }
}
