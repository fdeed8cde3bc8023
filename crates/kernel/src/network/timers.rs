//! Timers. Cancelling one leaves its event in the queue, with a stamp that no longer matches. Such
//! events are counted, so that they keep no trial busy.

use faultgap_topology::NodeId;

use super::{Network, TIMER_BITS, TIMER_LANE};
use crate::{Message, Time, Timer, queue::Event};

/// The time of a timer's event, or 0 if that is not known, and the time at which the timer is due. A timer that is put off
/// keeps its event, which goes back into the queue if it comes early. An array of zeros takes no memory until it is written.
pub(crate) type Deadline = [Time; 2];

impl<M: Message> Network<M> {
    /// Sets a timer to fire after `delay` on the node's own clock, in place of any earlier setting. Gives the true time.
    #[inline(always)]
    pub fn set_timer(&mut self, node: NodeId, timer: Timer, delay: Time) -> Time {
        let time = self.now + self.link_layer.conditions.true_delay(node, delay).max(1);
        self.set_timer_at(node, timer, time);
        time
    }

    /// Sets a timer for a moment that has not passed.
    #[inline(always)]
    pub fn set_timer_at(&mut self, node: NodeId, timer: Timer, time: Time) {
        let index = self.stamp_index(node, timer);
        let old = self.stamps[index];
        let is_set = old & 1 == 1;
        if is_set && self.deadlines.is_empty() {
            std::hint::cold_path();
            self.deadlines = vec![[0; 2]; self.stamps.len()];
        }
        if let Some([queued, due]) = self.deadlines.get_mut(index) {
            *due = time;
            if is_set && (1..=time).contains(queued) {
                return;
            }
            *queued = time;
        }
        let stamp = old.wrapping_add(2) | 1;
        self.stamps[index] = stamp;
        self.dead_timers += usize::from(is_set);
        self.queue.push(Event { time, lane: timer_lane(node, timer), target: node, payload: stamp });
    }

    /// Queues the event of the timer at `index` again, if that has been put off.
    #[inline(always)]
    pub(crate) fn defer(&mut self, index: usize, event: Event) -> bool {
        let Some([queued, due]) = self.deadlines.get_mut(index).filter(|[_, due]| *due > event.time) else {
            return false;
        };
        *queued = *due;
        self.queue.push(Event { time: *due, ..event });
        true
    }

    /// Sets a timer if it is `wanted` and not set, and cancels it if it is not wanted.
    #[inline(always)]
    pub fn keep_timer(&mut self, node: NodeId, timer: Timer, wanted: bool, delay: Time) {
        let stamp = self.stamp(node, timer);
        let (was_set, cancel) = (*stamp & 1, u32::from(!wanted));
        *stamp &= !cancel;
        self.dead_timers += (was_set & cancel) as usize;
        if wanted & (was_set == 0) {
            self.set_timer(node, timer, delay);
        }
    }

    #[inline]
    pub fn cancel_timer(&mut self, node: NodeId, timer: Timer) {
        self.keep_timer(node, timer, false, 0);
    }

    pub(crate) fn cancel_timers(&mut self, node: NodeId) {
        (0..self.timers_per_node).for_each(|timer| self.cancel_timer(node, timer));
    }

    #[inline]
    pub fn timer_is_set(&self, node: NodeId, timer: Timer) -> bool {
        self.stamps[self.stamp_index(node, timer)] & 1 == 1
    }

    /// Whether a timer set for `time` would have fired by now.
    #[inline]
    pub fn would_have_fired(&self, node: NodeId, timer: Timer, time: Time) -> bool {
        self.has_passed(time, timer_lane(node, timer))
    }

    #[inline(always)]
    fn stamp_index(&self, node: NodeId, timer: Timer) -> usize {
        debug_assert!(timer < self.timers_per_node);
        node as usize * self.timers_per_node as usize + timer as usize
    }

    #[inline(always)]
    fn stamp(&mut self, node: NodeId, timer: Timer) -> &mut u32 {
        let index = self.stamp_index(node, timer);
        &mut self.stamps[index]
    }
}

#[inline(always)]
fn timer_lane(node: NodeId, timer: Timer) -> u32 {
    TIMER_LANE | node << TIMER_BITS | timer
}
