//! Events that have been pushed but are not yet in a bucket. An event's time comes at the end of a long chain of
//! arithmetic, and a store to an address that depends on it would hold up the next event's loads.

use super::{Event, Packed};

const CAPACITY: usize = 256;

#[derive(Default)]
pub struct Inbox {
    len: usize,
    slots: Box<[(u64, Packed)]>,
}

impl Inbox {
    pub fn new() -> Self {
        Self { len: 0, slots: vec![Default::default(); CAPACITY].into() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// False if the inbox is full.
    #[inline(always)]
    pub fn push(&mut self, bucket: u64, event: Event) -> bool {
        let Some(slot) = self.slots.get_mut(self.len) else { return false };
        *slot = (bucket, Packed::new(event));
        self.len += 1;
        true
    }

    pub fn events(&self) -> impl Iterator<Item = &Packed> {
        self.slots[..self.len].iter().map(|(_, event)| event)
    }

    /// Empties the inbox, and lends out what it held: each event with its bucket.
    #[inline]
    pub fn take(&mut self) -> &mut [(u64, Packed)] {
        &mut self.slots[..std::mem::take(&mut self.len)]
    }
}
