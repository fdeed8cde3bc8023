//! What a handler can do.

use std::ops::RangeInclusive;

use faultgap_kernel::{Key, Stream, Time, Timer};
use faultgap_topology::{NodeId, Port};

/// One node's way to the world. A port or a timer that does not exist ends the trial, with the caller's file and line.
pub trait Outbox<M> {
    #[track_caller]
    fn send(&mut self, port: Port, message: M);

    /// Sends on every port.
    fn broadcast(&mut self, message: M);

    /// Sets a timer to run out after `delay` on the node's own clock, in place of any earlier setting.
    #[track_caller]
    fn set_timer(&mut self, timer: Timer, delay: Time);

    /// The same with a delay that is drawn uniformly.
    #[track_caller]
    fn set_timer_within(&mut self, timer: Timer, delays: RangeInclusive<Time>);

    #[track_caller]
    fn cancel_timer(&mut self, timer: Timer);

    /// A fair draw. A check tries each value.
    fn draw(&mut self, values: RangeInclusive<i64>) -> i64;

    /// A new stream of the node's own, for any other draw. A check refuses it.
    fn draws(&mut self) -> Stream;

    /// The node's own clock, which a fault can make drift.
    fn clock(&self) -> Time;

    /// The true time, which a real node would not know. A check refuses it.
    fn now(&self) -> Time;

    /// The same for a column or a score. Nothing that a node does may depend on it, so a check allows it.
    fn timestamp(&self) -> Time;

    /// Ends the trial with an error.
    #[track_caller]
    fn fail(&mut self, reason: String);
}

/// One node's draws. They depend on the seed, the node and how often it has drawn, and on nothing that others do.
pub struct Draws<'a> {
    pub(crate) key: &'a Key,
    pub(crate) node: NodeId,
    pub(crate) draw_counts: &'a mut [u32],
}

impl Draws<'_> {
    /// A new stream.
    #[inline]
    pub fn stream(&mut self) -> Stream {
        let count = &mut self.draw_counts[self.node as usize];
        *count = count.wrapping_add(1);
        self.key.at_pair(self.node, *count).stream()
    }
}
