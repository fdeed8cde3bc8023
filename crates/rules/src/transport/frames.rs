//! Hearing frames, and building and sending them.
//!
//! Most events leave all of a node's frames as they were, or all but one. Whatever can change the others sets
//! [`NodeMemory::changed`], so that a hub does not pay for its degree on every frame.

use faultgap_kernel::Time;
use faultgap_topology::{LinkId, NodeId};

use super::{Content, Frame, Net, NodeMemory, Transport};
use crate::{Neighbour, Rules};

/// Why a node is taking a step. No port gets more than one frame for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Other,
    /// A frame came in at this port. A poll needs a reply.
    Frame {
        port: LinkId,
        poll: bool,
    },
    /// Every port that is awaited gets a poll.
    Retry,
    /// Every port gets this heartbeat.
    Beat(u32),
}

impl<R: Rules> Transport<R> {
    /// Updates a cache, and says whether that changed it.
    #[inline]
    pub(super) fn hear(&mut self, node: NodeId, port: LinkId, content: &Content<R::View>, now: Time) -> bool {
        let (state, cache) = (&mut self.ports[port as usize], &mut self.caches[port as usize]);
        state.silence = 0;
        if cache.present & (cache.digest == content.digest) & (cache.view == content.view) {
            return false;
        }
        let memory = &mut self.nodes[node as usize];
        memory.unheard -= u32::from(!cache.present && !state.down);
        memory.changed |= !cache.present;
        let (is_new_view, was_down) = (cache.view != content.view, std::mem::take(&mut state.down));
        *cache = Neighbour::new(content.view.clone(), content.digest);
        if std::mem::take(&mut state.misled) {
            self.observer.note_misled(now, node);
        }
        if was_down {
            self.trace_suspicion(port, false, now);
        }
        if is_new_view && self.has_digests() && !self.nodes[node as usize].changed {
            self.nodes[node as usize].changed =
                self.digest_of_caches(node) != self.nodes[node as usize].digest_of_caches;
        }
        self.reconsider(node, now);
        true
    }

    fn digest_of_caches(&self, node: NodeId) -> u32 {
        let all_heard = self.nodes[node as usize].unheard == 0;
        if all_heard { self.observer.truth.digest(node, self.caches(node)) } else { 0 }
    }

    /// Sends the frames that have changed, and those that the occasion calls for.
    #[inline(always)]
    pub(super) fn send_frames(&mut self, node: NodeId, occasion: Occasion, network: &mut Net<R>) {
        match occasion {
            _ if self.nodes[node as usize].changed => self.rebuild_all(node, occasion, network),
            Occasion::Frame { port, .. } => {
                let is_new = self.rebuild(node, port, None, network);
                self.send(port, is_new, occasion, network);
            }
            Occasion::Retry | Occasion::Beat(_) => {
                for link in self.graph.links(node) {
                    self.send(link, false, occasion, network);
                }
            }
            Occasion::Other => {}
        }
    }

    #[inline(never)]
    fn rebuild_all(&mut self, node: NodeId, occasion: Occasion, network: &mut Net<R>) {
        self.nodes[node as usize].changed = false;
        if self.has_digests() {
            self.nodes[node as usize].digest_of_caches = self.digest_of_caches(node);
        }
        let constants = self.observer.truth.node(node);
        for (port, link) in (0..).zip(self.graph.links(node)) {
            let truth = &self.observer.truth;
            let view = truth.rules_of(node).view(constants, truth.state(node), port);
            let is_new = self.rebuild(node, link, Some(view), network);
            self.send(link, is_new, occasion, network);
        }
    }

    /// Sends the port's frame if it `is_new`, or if the occasion calls for it.
    #[inline(always)]
    fn send(&mut self, link: LinkId, is_new: bool, occasion: Occasion, network: &mut Net<R>) {
        let port = &self.ports[link as usize];
        let poll = port.awaited & (occasion == Occasion::Retry);
        if (is_new & !port.down) | poll | (occasion == Occasion::Frame { port: link, poll: true }) {
            self.send_frame(link, poll, network);
        } else if let Occasion::Beat(beat) = occasion
            && self.observer.truth.is_linked(link)
        {
            self.counts.heartbeats += 1;
            self.send_heartbeat(link, beat, network.now(), network);
        }
    }

    #[inline(never)]
    fn send_frame(&mut self, link: LinkId, poll: bool, network: &mut Net<R>) {
        let copies = network.send_with(link, || self.frame(link, poll));
        self.count_sent(link, copies);
    }

    #[inline(never)]
    pub(super) fn send_heartbeat(&mut self, link: LinkId, beat: u32, time: Time, network: &mut Net<R>) {
        let copies = network.send_heartbeat(link, beat, time, || self.frame(link, false));
        self.count_sent(link, copies);
    }

    #[inline(always)]
    fn frame(&self, link: LinkId, poll: bool) -> Frame<R::View> {
        let port = &self.ports[link as usize];
        Frame { content: port.content().clone(), poll, epoch: port.link_state.epoch, garbled: false }
    }

    /// Works out what the port should say and whether it is awaited. True if that content is new. Without a
    /// `view`, nothing has changed but this port's echoes.
    #[inline(always)]
    fn rebuild(&mut self, node: NodeId, link: LinkId, view: Option<R::View>, network: &mut Net<R>) -> bool {
        let NodeMemory { ticket, survey, source, digest_of_caches, .. } = self.nodes[node as usize];
        if ticket == 0 {
            let port = &mut self.ports[link as usize];
            (port.echoed_ticket, port.echoed_survey) = (port.heard_ticket, port.survey_ticket);
        }
        let port = &self.ports[link as usize];
        let (mut digest, mut relayed, mut echoes) = (digest_of_caches, 0, (port.echoed_ticket, 0));
        let mut awaited = port.heard_ticket != 0;
        if self.parameters.atomic {
            awaited |= (ticket != 0) & !self.snapshots[link as usize].present;
        }
        if self.surveys() {
            echoes = (0, port.echoed_survey);
            if link != source {
                relayed = survey;
                awaited |= (survey != 0) & !self.survey_snapshots[link as usize].present;
            } else if self.can_vouch(node) {
                (echoes.0, digest) = (survey, self.vouched_digest(node));
            }
        }
        let (memory, port) = (&mut self.nodes[node as usize], &mut self.ports[link as usize]);
        awaited &= !port.down;
        memory.awaited = memory.awaited + u32::from(awaited) - u32::from(port.awaited);
        port.awaited = awaited;

        let view = view.unwrap_or_else(|| port.content().view.clone());
        let content =
            Content { view, digest, ticket, echo: echoes.0, survey: relayed, survey_echo: echoes.1 };
        let (same_news, same_echoes) = port.out.as_ref().map_or((false, false), |out| out.compare(&content));
        if same_news & same_echoes {
            return false;
        }
        self.wake(node, network);
        self.ports[link as usize].out = Some(content);
        self.outdate(link);
        if !same_news {
            self.note_new_content(link);
        }
        true
    }
}
