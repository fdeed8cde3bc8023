//! Hearing frames, and building and sending them.
//!
//! Most events leave all of a node's frames as they were, or all but one. Whatever can change the others sets
//! [`Station::changed`], so that a hub does not pay for its degree on every frame.

use std::ops::Range;

use faultgap_kernel::Time;
use faultgap_topology::{LinkId, NodeId};

use super::{Content, Frame, Net, Station, Transport};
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
    #[inline]
    pub(super) fn hear(&mut self, node: NodeId, port: LinkId, content: &Content<R::View>, now: Time) {
        let (state, cache) = (&mut self.ports[port as usize], &mut self.caches[port as usize]);
        state.silence = 0;
        if cache.present && cache.digest == content.digest && cache.view == content.view {
            return;
        }
        let station = &mut self.stations[node as usize];
        station.unheard -= u32::from(!cache.present && !state.down);
        let digests_differ =
            self.observer.truth.rules.largest_digest().is_some() && cache.view != content.view;
        station.changed |= digests_differ || !cache.present;
        state.down = false;
        *cache = Neighbour::new(content.view.clone(), content.digest);
        self.reconsider(node, now);
    }

    /// The ports whose frames may have changed.
    #[inline]
    pub(super) fn ports_in_doubt(&self, node: NodeId, occasion: Occasion) -> Range<LinkId> {
        match occasion {
            _ if self.stations[node as usize].changed => self.graph.links(node),
            Occasion::Frame { port, .. } => port..port + 1,
            _ => 0..0,
        }
    }

    /// Sends the frames that have changed, and those that the occasion calls for.
    #[inline]
    pub(super) fn send_frames(&mut self, node: NodeId, occasion: Occasion, network: &mut Net<R>) {
        let doubted = self.ports_in_doubt(node, occasion);
        if std::mem::take(&mut self.stations[node as usize].changed) && self.has_digests() {
            let all_heard = self.stations[node as usize].unheard == 0;
            self.stations[node as usize].hint =
                if all_heard { self.observer.truth.digest(node, self.caches(node)) } else { 0 };
        }
        let everywhere = matches!(occasion, Occasion::Retry | Occasion::Beat(_));
        for link in if everywhere { self.graph.links(node) } else { doubted.clone() } {
            let changed = doubted.contains(&link) && self.rebuild(node, link, network);
            let port = &self.ports[link as usize];
            let poll = port.awaited && occasion == Occasion::Retry;
            let copies = match occasion {
                _ if (changed && !port.down)
                    || poll
                    || occasion == (Occasion::Frame { port: link, poll: true }) =>
                {
                    network.send(link, &self.frame(link, poll))
                }
                Occasion::Beat(beat) if self.observer.truth.is_linked(link) => {
                    self.counts.heartbeats += 1;
                    network.send_heartbeat(link, &self.frame(link, false), beat, network.now())
                }
                _ => continue,
            };
            self.ports[link as usize].flight.current += copies.intact;
            self.add_stale(link, copies.garbled);
        }
    }

    #[inline]
    pub(super) fn frame(&self, link: LinkId, poll: bool) -> Frame<R::View> {
        let port = &self.ports[link as usize];
        let content = port.out.clone().expect("a node builds its frames before it sends any");
        Frame { content, poll, epoch: port.flight.epoch, garbled: false }
    }

    /// Works out what the port should say and whether it is awaited. True if that content is new.
    #[inline]
    fn rebuild(&mut self, node: NodeId, link: LinkId, network: &mut Net<R>) -> bool {
        let Station { ticket, survey, source, hint, .. } = self.stations[node as usize];
        let (truth, port) = (&self.observer.truth, &self.ports[link as usize]);
        let view = truth.rules_of(node).view(
            truth.node(node),
            truth.state(node),
            link - self.graph.links(node).start,
        );
        let mut content = Content { view, digest: hint, ticket, echo: port.yielded, survey: 0, echo2: 0 };
        let mut awaited = port.asked != 0 || (ticket != 0 && !self.snaps[link as usize].present);
        if self.surveys() {
            (content.echo, content.echo2) = (0, port.yielded2);
            if link != source {
                content.survey = survey;
                awaited |= survey != 0 && !self.snaps2[link as usize].present;
            } else if self.can_vouch(node) {
                (content.echo, content.digest) = (survey, self.vouched_digest(node));
            }
        }
        let (station, port) = (&mut self.stations[node as usize], &mut self.ports[link as usize]);
        awaited &= !port.down;
        station.awaited = station.awaited + u32::from(awaited) - u32::from(port.awaited);
        port.awaited = awaited;
        let changed = port.out.as_ref() != Some(&content);
        if changed {
            self.wake(node, network);
            self.set_out(link, Some(content));
        }
        changed
    }
}
