//! Where a message waits while its event is queued, if it does not fit in the event.

/// Like a `Slab`, whose insertion is not inlined and so copies each message twice.
pub struct MessageStore<M> {
    slots: Vec<Option<M>>,
    free: Vec<u32>,
}

impl<M> MessageStore<M> {
    pub fn new() -> Self {
        Self { slots: Vec::new(), free: Vec::new() }
    }

    #[inline(always)]
    pub fn insert(&mut self, message: impl FnOnce() -> M) -> u32 {
        let place = self.free.pop().unwrap_or_else(|| self.grow());
        // The slot is empty, so there is nothing to drop.
        std::mem::forget(self.slots[place as usize].replace(message()));
        place
    }

    #[inline(always)]
    pub fn remove(&mut self, place: u32) -> M {
        self.free.push(place);
        self.slots[place as usize].take().expect("each event has its own message")
    }

    #[cold]
    fn grow(&mut self) -> u32 {
        self.slots.push(None);
        self.slots.len() as u32 - 1
    }
}
