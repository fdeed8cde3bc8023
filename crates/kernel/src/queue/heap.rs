//! Events that no bucket can take, in the queue's order.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::Event;
use crate::Time;

#[derive(Default)]
pub struct Heap {
    events: BinaryHeap<Reverse<(u128, u64, u32, u32)>>,
    inserted: u64,
}

impl Heap {
    #[inline]
    pub fn len(&self) -> usize {
        self.events.len()
    }

    pub fn clear(&mut self) {
        self.events.clear();
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = Event> {
        self.events.iter().map(Self::unpack)
    }

    pub fn push(&mut self, event: Event) {
        self.inserted += 1;
        let order = u128::from(event.time) << 32 | u128::from(event.lane);
        self.events.push(Reverse((order, self.inserted, event.target, event.payload)));
    }

    fn unpack(&Reverse((order, _, target, payload)): &Reverse<(u128, u64, u32, u32)>) -> Event {
        Event { time: (order >> 32) as Time, lane: order as u32, target, payload }
    }

    #[inline]
    pub fn peek(&self) -> Option<Event> {
        self.events.peek().map(Self::unpack)
    }

    pub fn pop(&mut self) -> Option<Event> {
        self.events.pop().as_ref().map(Self::unpack)
    }
}
