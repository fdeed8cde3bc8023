//! Hearing frames, and building and sending them.

use faultgap_kernel::Time;
use faultgap_topology::{LinkId, NodeId};

use super::{Content, Frame, Net, Station, Transport};
use crate::{Neighbour, Rules};

/// What an event must send besides the frames that changed. No port gets more than one frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Also {
    Nothing,
    Reply(LinkId),
    /// A poll on every port that is awaited.
    Retry,
    /// This heartbeat on every port.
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
        self.stations[node as usize].unheard -= u32::from(!cache.present && !state.down);
        state.down = false;
        *cache = Neighbour::new(content.view.clone(), content.digest);
        self.reconsider(node, now);
    }

    /// Builds each port's frame and sends those that are due. Says whether any port is awaited.
    #[inline]
    pub(super) fn send_frames(&mut self, node: NodeId, also: Also, network: &mut Net<R>) -> bool {
        let Station { ticket, survey, source, unheard, .. } = self.stations[node as usize];
        let surveys = self.surveys();
        let vouched = if surveys { self.vouched_digest(node) } else { None };
        let hint = if self.has_digests() && unheard == 0 {
            self.observer.truth.digest(node, self.caches(node))
        } else {
            0
        };
        let constants = self.observer.truth.node(node);
        let mut awaiting = false;
        for (number, link) in (0..).zip(self.graph.links(node)) {
            let (truth, port) = (&self.observer.truth, &self.ports[link as usize]);
            let view = truth.rules_of(node).view(constants, truth.state(node), number);
            let mut content = Content { view, digest: hint, ticket, echo: port.yielded, survey: 0, echo2: 0 };
            let mut awaited = port.asked != 0 || (ticket != 0 && !self.snaps[link as usize].present);
            if surveys {
                (content.echo, content.echo2) = (0, port.yielded2);
                if link != source {
                    content.survey = survey;
                    awaited |= survey != 0 && !self.snaps2[link as usize].present;
                } else if let Some(digest) = vouched {
                    (content.echo, content.digest) = (survey, digest);
                }
            }
            let (down, changed) = (port.down, port.out.as_ref() != Some(&content));
            let poll = awaited && !down && also == Also::Retry;
            awaiting |= awaited && !down;
            if changed {
                self.wake(node, network);
                self.set_out(link, Some(content.clone()));
            }
            let frame =
                Frame { content, poll, epoch: self.ports[link as usize].flight.epoch, garbled: false };
            let copies = match also {
                _ if (changed && !down) || poll || also == Also::Reply(link) => network.send(link, &frame),
                Also::Beat(beat) if self.observer.truth.is_linked(link) => {
                    self.counts.heartbeats += 1;
                    network.send_heartbeat(link, &frame, beat, network.now())
                }
                _ => continue,
            };
            self.ports[link as usize].flight.current += copies.intact;
            self.add_stale(link, copies.garbled);
        }
        awaiting
    }
}
