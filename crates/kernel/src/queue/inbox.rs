//! Events that have been pushed but are not yet in a bucket. An event's time comes at the end of a long chain of
//! arithmetic, and a store to an address that depends on it would hold up the next event's loads.

use super::{Event, Packed};

const CAPACITY: usize = 256;

pub struct Inbox {
    len: usize,
    slots: Box<([u64; CAPACITY], [Packed; CAPACITY])>,
}

impl Default for Inbox {
    fn default() -> Self {
        Self { len: 0, slots: Box::new(([0; CAPACITY], [Packed::default(); CAPACITY])) }
    }
}

impl Inbox {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Says whether the inbox is now full.
    #[inline(always)]
    pub fn push(&mut self, bucket: u64, event: Event) -> bool {
        let (buckets, events) = &mut *self.slots;
        (buckets[self.len % CAPACITY], events[self.len % CAPACITY]) = (bucket, Packed::new(event));
        self.len += 1;
        self.len == CAPACITY
    }

    pub fn events(&self) -> &[Packed] {
        &self.slots.1[..self.len]
    }

    /// Empties the inbox, and lends out what it held: the buckets, and the events.
    #[inline]
    pub fn take(&mut self) -> (&mut [u64], &[Packed]) {
        let (len, (buckets, events)) = (std::mem::take(&mut self.len), &mut *self.slots);
        (&mut buckets[..len], &events[..len])
    }
}
