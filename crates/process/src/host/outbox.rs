//! The outbox that handlers get, and the links and timers behind it.

use std::{
    ops::{Range, RangeInclusive},
    panic::Location,
};

use faultgap_kernel::{
    Message, Network, Stream, Time, Timer,
    trace::{TimerEvent, Trace, TraceEvent},
    whereabouts,
};
use faultgap_settings::Duration;
use faultgap_topology::{LinkId, NodeId, Port};

use rand::RngExt;

use super::nodes::Context;
use crate::{Handlers, Outbox};

/// The kernel's network, or that of a warm-up, a timetable or a check.
pub trait Backend<M> {
    fn now(&self) -> Time;

    /// The time as prints and errors tell it.
    #[inline(always)]
    fn moment(&self) -> Time {
        self.now()
    }

    fn send(&mut self, link: LinkId, message: &M);

    /// Gives the true time at which it will run out.
    fn set_timer(&mut self, node: NodeId, timer: Timer, delay: Time) -> Time;

    fn cancel_timer(&mut self, node: NodeId, timer: Timer);

    /// `None` if nothing is traced.
    fn tracing(&self) -> Option<&Trace>;

    /// The value of a draw, unless it is left to chance.
    #[inline(always)]
    fn draw(&mut self, _node: NodeId, _values: &RangeInclusive<i64>) -> Option<i64> {
        None
    }

    /// False if a delay makes no difference.
    #[inline(always)]
    fn keeps_time(&self) -> bool {
        true
    }

    /// A node reads its clock.
    #[inline(always)]
    fn note_clock(&self) {}

    /// A node reads the true time, and may act on it.
    #[inline(always)]
    fn note_time(&self) {}
}

impl<M: Message> Backend<M> for Network<M> {
    #[inline(always)]
    fn now(&self) -> Time {
        self.now()
    }

    #[inline(always)]
    fn send(&mut self, link: LinkId, message: &M) {
        self.send(link, message);
    }

    #[inline(always)]
    fn set_timer(&mut self, node: NodeId, timer: Timer, delay: Time) -> Time {
        self.set_timer(node, timer, delay)
    }

    #[inline(always)]
    fn cancel_timer(&mut self, node: NodeId, timer: Timer) {
        self.cancel_timer(node, timer);
    }

    #[inline(always)]
    fn tracing(&self) -> Option<&Trace> {
        Some(self.trace()).filter(|trace| trace.is_on())
    }
}

pub struct NodeOutbox<'a, H, N: ?Sized> {
    pub protocol: &'a H,
    pub node: NodeId,
    pub links: Range<LinkId>,
    pub backend: &'a mut N,
    pub context: &'a mut Context,
}

impl<H: Handlers, N: Backend<H::Message> + ?Sized> NodeOutbox<'_, H, N> {
    #[track_caller]
    #[inline(always)]
    fn has(&mut self, what: &str, place: u32, count: usize) -> bool {
        let has = (place as usize) < count;
        if !has {
            whereabouts::set(Some(self.node), self.backend.moment());
            refuse(self.context, what, place, count);
        }
        has
    }

    #[inline(always)]
    fn trace_timer(&self, timer: Timer, event: TimerEvent) {
        if let Some(trace) = self.backend.tracing() {
            trace_timer(trace, self.backend.now(), self.protocol, self.node, timer, event);
        }
    }
}

#[cold]
pub fn trace_timer(
    trace: &Trace,
    now: Time,
    protocol: &impl Handlers,
    node: NodeId,
    timer: Timer,
    event: TimerEvent,
) {
    trace.note_at(node, now, || TraceEvent::Timer { node, name: protocol.timer_name(timer), event });
}

#[cold]
#[track_caller]
fn refuse(context: &mut Context, what: &str, place: u32, count: usize) {
    fail(context, format!("there is no {what} {place}: the node has {count}, counted from 0"));
}

#[cold]
#[track_caller]
fn fail(context: &mut Context, reason: String) {
    let site = format!("{}:{}", Location::caller().file(), Location::caller().line());
    context.failure.get_or_insert_with(|| whereabouts::blame(site, reason));
}

impl<H: Handlers, N: Backend<H::Message> + ?Sized> Outbox<H::Message> for NodeOutbox<'_, H, N> {
    #[inline(always)]
    fn send(&mut self, port: Port, message: H::Message) {
        if self.has("port", port, self.links.len()) {
            self.backend.send(self.links.start + port, &message);
        }
    }

    #[inline(always)]
    fn broadcast(&mut self, message: H::Message) {
        for link in self.links.clone() {
            self.backend.send(link, &message);
        }
    }

    #[inline(always)]
    fn set_timer(&mut self, timer: Timer, delay: Time) {
        if self.has("timer", timer, H::TIMERS.len()) {
            let due = self.backend.set_timer(self.node, timer, delay.min(Duration::MAX.0));
            self.trace_timer(timer, TimerEvent::Set(due));
        }
    }

    #[inline(always)]
    fn cancel_timer(&mut self, timer: Timer) {
        if self.has("timer", timer, H::TIMERS.len()) {
            self.backend.cancel_timer(self.node, timer);
            self.trace_timer(timer, TimerEvent::Cancelled);
        }
    }

    #[inline(always)]
    fn set_timer_within(&mut self, timer: Timer, delays: RangeInclusive<Time>) {
        let delay = if self.backend.keeps_time() { self.draws().random_range(delays) } else { 0 };
        self.set_timer(timer, delay);
    }

    #[inline]
    fn draw(&mut self, values: RangeInclusive<i64>) -> i64 {
        self.backend.draw(self.node, &values).unwrap_or_else(|| self.draws().random_range(values))
    }

    #[inline]
    fn draws(&mut self) -> Stream {
        self.context.draws(self.node).stream()
    }

    fn clock(&self) -> Time {
        self.backend.note_clock();
        self.context.clocks.read(self.node, self.backend.now())
    }

    #[inline]
    fn now(&self) -> Time {
        self.backend.note_time();
        self.timestamp()
    }

    #[inline]
    fn timestamp(&self) -> Time {
        self.context.clocks.epoch + self.backend.now()
    }

    fn fail(&mut self, reason: String) {
        whereabouts::set(Some(self.node), self.backend.moment());
        fail(self.context, reason);
    }
}
