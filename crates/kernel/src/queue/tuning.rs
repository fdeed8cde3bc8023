//! Chooses the wheel's geometry from the load that it has seen.

use super::{FEW_EVENTS, Packed};

/// A packed event holds 32 bits of its time.
const WIDEST_SHIFT: u32 = 32;
const MOST_BUCKETS: usize = 1 << 16;
const SHORTEST_REVIEW: usize = 512;
/// So few events are best kept in one sorted bucket.
const A_HANDFUL: usize = 16;
/// Reviews without a change, after which the load may have moved on from what set the bounds.
const MEMORY: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    /// A bucket is `1 << shift` ticks wide.
    pub shift: u32,
    pub buckets: usize,
}

impl Default for Geometry {
    fn default() -> Self {
        Self { shift: 19, buckets: 1024 }
    }
}

/// Counts since the last review.
#[derive(Default)]
pub struct Load {
    pub events: usize,
    /// Sorted into the open bucket. `events` leaves these out until the review.
    pub inserted: usize,
    pub late: usize,
    pub distant: usize,
    buckets: usize,
    /// Events in buckets that narrowing could split. It cannot split a tie.
    separable: usize,
}

impl Load {
    #[inline]
    pub(super) fn count_bucket(&mut self, sorted: &[Packed]) {
        self.events += sorted.len();
        self.buckets += 1;
        if sorted[0].order >> 32 != sorted[sorted.len() - 1].order >> 32 {
            self.separable += sorted.len();
        }
    }
}

#[derive(Default)]
pub struct Tuner {
    pub load: Load,
    /// The event count at which to review next.
    due: usize,
    /// Reshaping moves every pending event, so each recent one doubles the wait for the next.
    recent_changes: u32,
    calm_reviews: u32,
    /// Narrower buckets than this left too many events beyond the ring.
    floor: u32,
    /// Wider buckets than this took too many pushes after they were opened.
    ceiling: Option<u32>,
}

impl Tuner {
    /// A better geometry, if it is time to look and there is one.
    #[inline]
    pub fn review(&mut self, current: Geometry, pending: usize) -> Option<Geometry> {
        if self.load.events + self.load.inserted < self.due.max(SHORTEST_REVIEW).max(pending / 32) {
            return None;
        }
        self.reconsider(current, pending)
    }

    #[cold]
    fn reconsider(&mut self, current: Geometry, pending: usize) -> Option<Geometry> {
        let mut load = std::mem::take(&mut self.load);
        load.events += load.inserted;
        // Under a heavy load, narrower buckets would have taken those more cheaply.
        load.late += if pending < FEW_EVENTS { 0 } else { load.inserted };
        let best = self.best(&load, current, pending);
        if best == current {
            self.recent_changes = self.recent_changes.saturating_sub(1);
            self.calm_reviews += 1;
        } else {
            self.recent_changes = (self.recent_changes + 1).min(8);
        }
        if self.calm_reviews == MEMORY {
            (self.calm_reviews, self.floor, self.ceiling) = (0, 0, None);
        }
        self.due = (pending / 32) << self.recent_changes;
        (best != current).then_some(best)
    }

    fn best(&mut self, load: &Load, current: Geometry, pending: usize) -> Geometry {
        let Geometry { shift, buckets } = current;
        let often = |count: usize| count > load.events / 16;
        if often(load.distant) && buckets < MOST_BUCKETS {
            return Geometry { shift, buckets: buckets * 8 };
        }
        if often(load.distant) {
            self.floor = (shift + 2).min(WIDEST_SHIFT);
        } else if often(load.late) {
            self.ceiling = Some(shift.saturating_sub(if load.late > load.events / 2 { 2 } else { 1 }));
        }

        // Large buckets spread their fixed cost, but must stay in the cache while they are sorted.
        let wanted = (pending as f64).powf(0.7).clamp(32.0, 4096.0);
        let doublings = |events: usize| (wanted * load.buckets.max(1) as f64 / events.max(1) as f64).log2();
        let change = match (doublings(load.separable), doublings(load.events)) {
            _ if pending <= A_HANDFUL => 1.0,
            (crowded @ ..-1.5, _) => crowded.round(),
            (_, sparse @ 1.2..) => sparse.round(),
            _ => 0.0,
        };
        let shift = shift.saturating_add_signed(change as i32);
        Geometry { shift: shift.min(self.ceiling.unwrap_or(WIDEST_SHIFT)).max(self.floor), buckets }
    }
}
