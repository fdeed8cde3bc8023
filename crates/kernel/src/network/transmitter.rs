//! The sending end of a link that has a bandwidth: it sends one message at a time, and the others wait in order.

use std::collections::VecDeque;

use faultgap_settings::Duration;

use crate::{Time, link::Capacity};

const TICKS_PER_SECOND: u128 = 1_000_000_000;

#[derive(Clone, Default)]
pub struct Transmitter {
    /// When it will be idle, in ticks times the bandwidth. That is a whole number, so no rounding adds up.
    busy_until: u128,
    /// When each message that it holds will have left. Kept only if the queue has a limit.
    departures: VecDeque<Time>,
}

impl Transmitter {
    /// When the message's last bit leaves, or `None` if the queue is full.
    pub fn admit(&mut self, now: Time, bytes: u64, capacity: Capacity) -> Option<Time> {
        while self.departures.pop_front_if(|departure| *departure <= now).is_some() {}
        // The first of them is being sent, and does not wait.
        if capacity.queue.is_some_and(|most| self.departures.len() > most as usize) {
            return None;
        }
        let rate = u128::from(capacity.bandwidth.0);
        self.busy_until =
            self.busy_until.max(u128::from(now) * rate) + u128::from(bytes) * 8 * TICKS_PER_SECOND;
        let departure = self.busy_until.div_ceil(rate).min((now + Duration::MAX.0).into()) as Time;
        if capacity.queue.is_some() {
            self.departures.push_back(departure);
        }
        Some(departure)
    }
}
