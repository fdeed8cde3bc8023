//! The event queue: a timing wheel that adjusts itself to the load.
//!
//! Events leave in order of time, then lane, then insertion. The wheel's geometry never changes that order.

mod buckets;
mod heap;
mod inbox;
mod sort;
#[cfg(test)]
mod tests;
mod tuning;

use std::cell::Cell;

use buckets::Buckets;
use heap::Heap;
use inbox::Inbox;
use sort::Sorter;
use tuning::{Geometry, Tuner};

use crate::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub time: Time,
    pub lane: u32,
    pub target: u32,
    pub payload: u32,
}

/// An event in 16 bytes. Its bucket knows the high half of its time.
#[derive(Clone, Copy, Default)]
struct Packed {
    /// The low half of the time, then the lane.
    order: u64,
    target: u32,
    payload: u32,
}

const LOW_HALF: Time = u32::MAX as Time;
/// While the open bucket has fewer left, an event that falls in it is sorted into it. Buckets can then be wide, even if
/// a few nodes answer each other at once and are then quiet for long.
const FEW_EVENTS: usize = 48;
const SPARE_SLOTS: usize = 8;

impl Packed {
    #[inline]
    fn new(event: Event) -> Self {
        Self { order: event.time << 32 | u64::from(event.lane), target: event.target, payload: event.payload }
    }

    #[inline]
    fn unpack(self, high_half: Time) -> Event {
        let Self { order, target, payload } = self;
        Event { time: high_half | order >> 32, lane: order as u32, target, payload }
    }
}

/// The default has no buffers, and only fills the place of one that is recycled.
#[derive(Default)]
pub struct Queue {
    geometry: Geometry,
    buckets: Buckets,
    /// The number of the first bucket that has not been opened, counted from time zero.
    next_bucket: u64,
    inbox: Inbox,
    /// The open bucket is `open[cursor..]`, sorted. There is a spare slot before it.
    open: Vec<Packed>,
    cursor: usize,
    open_high_half: Time,
    /// The batch is its first `batch_left` events, as far as their order is below `batch_bound`.
    batch_left: usize,
    batch_bound: u64,
    batch_high_half: Time,
    /// Events pushed behind `next_bucket`.
    late: Heap,
    /// Events beyond the ring of buckets.
    distant: Heap,
    sorter: Sorter,
    tuner: Tuner,
}

thread_local! {
    static SPARE: Cell<Option<Queue>> = const { Cell::new(None) };
}

impl Queue {
    /// An empty queue, with the buffers and geometry of the last one that this thread recycled.
    pub fn reused() -> Self {
        SPARE.take().unwrap_or_else(|| {
            let buckets = Buckets::new(Geometry::default().buckets);
            Self { buckets, inbox: Inbox::new(), ..Self::default() }
        })
    }

    pub fn recycle(mut self) {
        self.buckets.clear();
        self.open.clear();
        self.inbox.take();
        self.late.clear();
        self.distant.clear();
        (self.next_bucket, self.cursor, self.batch_left) = (0, 0, 0);
        SPARE.set(Some(self));
    }

    #[inline]
    pub fn len(&self) -> usize {
        let heaped = self.late.len() + self.distant.len();
        self.inbox.len() + self.buckets.len() + heaped + (self.open.len() - self.cursor)
    }

    #[inline(always)]
    pub fn push(&mut self, event: Event) {
        let bucket = event.time >> self.geometry.shift;
        if bucket.wrapping_sub(self.next_bucket) >= self.buckets.ring_len() || !self.inbox.push(bucket, event)
        {
            std::hint::cold_path();
            self.place_outside_inbox(event.time, event.lane, event.target, event.payload);
        }
    }

    #[inline(never)]
    fn file_inbox(&mut self) {
        self.buckets.push_all(self.inbox.take());
    }

    /// Takes the fields apart so that callers keep them in registers.
    #[inline(never)]
    fn place_outside_inbox(&mut self, time: Time, lane: u32, target: u32, payload: u32) {
        let event = Event { time, lane, target, payload };
        let is_open =
            time >> self.geometry.shift < self.next_bucket && time & !LOW_HALF == self.open_high_half;
        if is_open && self.open.len() - self.cursor < FEW_EVENTS && self.late.len() == 0 && self.cursor > 1 {
            self.insert_in_open_bucket(Packed::new(event));
        } else {
            self.place_elsewhere(time, lane, target, payload, is_open);
        }
    }

    #[inline(never)]
    fn place_elsewhere(&mut self, time: Time, lane: u32, target: u32, payload: u32, is_open: bool) {
        let event = Event { time, lane, target, payload };
        let bucket = time >> self.geometry.shift;
        if bucket.wrapping_sub(self.next_bucket) < self.buckets.ring_len() {
            self.file_inbox();
            self.buckets.push(bucket, Packed::new(event));
        } else if bucket >= self.next_bucket {
            self.distant.push(event);
            self.tuner.load.distant += 1;
        } else if is_open && self.open.len() - self.cursor < FEW_EVENTS && self.late.len() == 0 {
            self.open.splice(..0, [Packed::default(); SPARE_SLOTS]);
            self.cursor += SPARE_SLOTS;
            self.insert_in_open_bucket(Packed::new(event));
        } else {
            self.late.push(event);
            self.tuner.load.late += 1;
            self.end_batch();
        }
    }

    /// Most such events are due soon, so it is the earlier ones that make way.
    #[inline(always)]
    fn insert_in_open_bucket(&mut self, event: Packed) {
        self.cursor -= 1;
        let rest = &mut self.open[self.cursor..];
        let mut place = 0;
        while let Some(&earlier) = rest.get(place + 1).filter(|next| next.order <= event.order) {
            rest[place] = earlier;
            place += 1;
        }
        rest[place] = event;
        self.tuner.load.inserted += 1;
    }

    /// The next event of the batch.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Event> {
        let event = *self.open.get(self.cursor).filter(|next| next.order < self.batch_bound)?;
        self.batch_left = self.batch_left.checked_sub(1)?;
        self.cursor += 1;
        Some(event.unpack(self.batch_high_half))
    }

    #[inline]
    pub fn end_batch(&mut self) {
        self.batch_left = 0;
    }

    /// A near and a far event that will probably come, without their times.
    #[inline(always)]
    pub fn ahead(&self) -> Option<[Event; 2]> {
        let far = self.open.get(self.cursor + 16)?;
        Some([self.open[self.cursor + 8].unpack(0), far.unpack(0)])
    }

    /// Readies from one to `most` events that come before `until`, or says that there are none. The caller must
    /// pop the first of them before it pushes.
    pub fn next_batch(&mut self, until: Time, most: usize) -> bool {
        self.end_batch();
        if let Some(geometry) = self.tuner.review(self.geometry, self.len()) {
            self.reshape(geometry);
        }
        let mut bound = u128::from(until) << 32;
        if let Some(late) = self.late.peek() {
            let open = self.next_open();
            if open.is_none_or(|open| (late.time, late.lane) < (open.time, open.lane)) {
                if late.time < until {
                    self.late.pop();
                    self.tuner.load.events += 1;
                    self.cut_in(late);
                }
                return late.time < until;
            }
            bound = bound.min((u128::from(late.time) << 32) + u128::from(late.lane) + 1);
        } else if self.cursor >= self.open.len() && !self.open_bucket(until) {
            return false;
        }
        let bound =
            bound.saturating_sub(u128::from(self.open_high_half) << 32).try_into().unwrap_or(u64::MAX);
        (self.batch_left, self.batch_bound, self.batch_high_half) = (most, bound, self.open_high_half);
        self.open[self.cursor].order < bound
    }

    /// Makes a batch of `event` alone, ahead of all that is queued. Some event must have been popped before.
    pub fn cut_in(&mut self, event: Event) {
        self.cursor -= 1;
        self.open[self.cursor] = Packed::new(event);
        (self.batch_left, self.batch_bound, self.batch_high_half) = (1, u64::MAX, event.time & !LOW_HALF);
    }

    /// A time before which there is no event. Ask just after [`Self::next_batch`] has found none: the inbox is
    /// then empty, or later than the open bucket.
    pub fn earliest(&self) -> Option<Time> {
        let open = self.next_open();
        let near = open.into_iter().chain(self.late.peek()).map(|event| event.time).min();
        near.or_else(|| Some(self.buckets.first_occupied(self.next_bucket)? << self.geometry.shift))
            .or_else(|| Some(self.distant.peek()?.time))
    }

    /// The time of the first event. It may be left out if it is not before `until`.
    pub fn next_time(&mut self, until: Time) -> Option<Time> {
        self.end_batch();
        if self.late.peek().is_none() && self.cursor >= self.open.len() {
            self.open_bucket(until);
        }
        self.next_open().into_iter().chain(self.late.peek()).map(|event| event.time).min()
    }

    #[inline]
    fn next_open(&self) -> Option<Event> {
        self.open.get(self.cursor).map(|packed| packed.unpack(self.open_high_half))
    }

    /// Sorts the next bucket that holds anything, if it starts before `until`.
    fn open_bucket(&mut self, until: Time) -> bool {
        self.file_inbox();
        let shift = self.geometry.shift;
        let occupied = self.buckets.first_occupied(self.next_bucket);
        let bucket = occupied.or_else(|| self.distant.peek().map(|event| event.time >> shift));
        let Some(bucket) = bucket.filter(|bucket| bucket << shift < until) else { return false };
        if occupied.is_none() {
            self.turn_to(bucket);
        }
        self.sorter.sort(self.buckets.drain(bucket), &mut self.open, shift);
        (self.cursor, self.open_high_half) = (1, (bucket << shift) & !LOW_HALF);
        self.tuner.load.count_bucket(&self.open[1..]);
        self.turn_to(bucket + 1);
        true
    }

    /// Moves the ring on, and brings in the distant events that it now covers.
    #[inline]
    fn turn_to(&mut self, bucket: u64) {
        self.next_bucket = bucket;
        let end = bucket + self.buckets.ring_len();
        while let Some(event) = self.distant.peek().filter(|event| event.time >> self.geometry.shift < end) {
            self.distant.pop();
            self.buckets.push(event.time >> self.geometry.shift, Packed::new(event));
        }
    }

    /// Puts every event in its place for a new geometry. Events that tie keep their order.
    #[cold]
    fn reshape(&mut self, geometry: Geometry) {
        self.file_inbox();
        let mut near: Vec<Event> =
            self.open.iter().skip(self.cursor).map(|packed| packed.unpack(self.open_high_half)).collect();
        near.extend(std::iter::from_fn(|| self.late.pop()));
        let (old_shift, old_next) = (self.geometry.shift, self.next_bucket);
        let earliest = near.iter().map(|event| event.time).min().unwrap_or(old_next << old_shift);
        let old_ring = self.buckets.replace_ring(geometry.buckets);
        let mut distant = std::mem::take(&mut self.distant);
        (self.geometry, self.next_bucket) = (geometry, earliest >> geometry.shift);
        self.cursor = self.open.len();

        near.into_iter().for_each(|event| self.push(event));
        for (bucket, chain) in old_ring.chains(old_next) {
            let moving = self.buckets.release(chain).to_vec();
            moving.iter().for_each(|packed| self.push(packed.unpack((bucket << old_shift) & !LOW_HALF)));
        }
        std::iter::from_fn(|| distant.pop()).for_each(|event| self.push(event));
        self.tuner.load = Default::default();
    }

    /// Visits the lane and target of every pending event, in no particular order.
    pub fn for_each(&self, mut visit: impl FnMut(u32, u32)) {
        let open = self.open.iter().skip(self.cursor);
        let packed = open.chain(self.buckets.events()).chain(self.inbox.events());
        packed.for_each(|packed| visit(packed.order as u32, packed.target));
        self.late.iter().chain(self.distant.iter()).for_each(|event| visit(event.lane, event.target));
    }
}
