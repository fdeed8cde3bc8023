//! Events that have been pushed but are not yet in a bucket. An event's time comes at the end of a long chain of
//! arithmetic, and a store to an address that depends on it would hold up the next event's loads.

use super::{Event, Packed};
use crate::Time;

const CAPACITY: usize = 256;

pub struct Inbox {
    len: usize,
    slots: Box<([Time; CAPACITY], [Packed; CAPACITY])>,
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
    pub fn push(&mut self, event: Event) -> bool {
        let (times, events) = &mut *self.slots;
        (times[self.len % CAPACITY], events[self.len % CAPACITY]) = (event.time, Packed::new(event));
        self.len += 1;
        self.len == CAPACITY
    }

    pub fn events(&self) -> &[Packed] {
        &self.slots.1[..self.len]
    }

    /// Empties the inbox, and lends out what it held: the whole times, and the events.
    #[inline]
    pub fn take(&mut self) -> (&mut [Time], &[Packed]) {
        let (len, (times, events)) = (std::mem::take(&mut self.len), &mut *self.slots);
        (&mut times[..len], &events[..len])
    }
}
