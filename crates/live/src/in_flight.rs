//! The datagrams that are on their way. A datagram is a serial number, then the message.

use std::{collections::BTreeMap, net::SocketAddr};

use faultgap_kernel::Time;
use faultgap_topology::NodeId;

use crate::sockets::Received;

/// Loopback takes microseconds, so a datagram that is this old has been dropped.
const TIMEOUT: Time = 200_000_000;
/// Unless the process was not running: the sockets must also have been read this many times since.
const LEAST_READINGS: u64 = 16;

pub struct SentDatagram<T> {
    pub payload: T,
    pub from: SocketAddr,
    pub node: NodeId,
    pub sent: Time,
}

pub struct InFlight<T> {
    /// By serial number, each with its bytes and the readings before it left.
    awaited: BTreeMap<u64, (SentDatagram<T>, Vec<u8>, u64)>,
    serial: u64,
    readings: u64,
}

impl<T> InFlight<T> {
    pub fn new() -> Self {
        Self { awaited: BTreeMap::new(), serial: 0, readings: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Makes the datagram to send.
    pub fn wrap(&mut self, message: &[u8], awaited: SentDatagram<T>) -> &[u8] {
        self.serial += 1;
        let datagram = [&self.serial.to_le_bytes(), message].concat();
        &self.awaited.entry(self.serial).or_insert((awaited, datagram, self.readings)).1
    }

    /// Accepts only the very bytes that were sent, from their sender, at their receiver, once. Handlers trust their
    /// messages, so it is not enough that bytes decode.
    pub fn unwrap<'a>(&mut self, received: &'a Received) -> Option<(T, &'a [u8])> {
        let (serial, message) = received.bytes.split_first_chunk()?;
        let serial = u64::from_le_bytes(*serial);
        let (awaited, datagram, _) = self.awaited.get(&serial)?;
        if (awaited.from, awaited.node, datagram) != (received.from, received.node, &received.bytes) {
            return None;
        }
        Some((self.awaited.remove(&serial)?.0.payload, message))
    }

    pub fn note_reading(&mut self) {
        self.readings += 1;
    }

    /// Gives up on the oldest datagram, if it is time to.
    pub fn expire(&mut self, now: Time) -> Option<T> {
        let oldest = self.awaited.first_entry()?;
        let (awaited, _, readings) = oldest.get();
        (now >= awaited.sent + TIMEOUT && self.readings >= readings + LEAST_READINGS)
            .then(|| oldest.remove().0.payload)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn port(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    fn with_one_sent() -> (InFlight<char>, Vec<u8>) {
        let mut in_flight = InFlight::new();
        let datagram =
            in_flight.wrap(b"hello", SentDatagram { payload: 'a', from: port(1), node: 7, sent: 5 }).to_vec();
        (in_flight, datagram)
    }

    #[test]
    fn only_what_was_sent_is_accepted_and_only_once() {
        let (mut in_flight, sent) = with_one_sent();
        let received = |node, from, bytes: &[u8]| Received { node, from: port(from), bytes: bytes.to_vec() };
        let mut wrong = vec![received(8, 1, &sent), received(7, 2, &sent), received(7, 1, &sent.repeat(2))];
        for place in 0..sent.len() {
            let mut flipped = sent.clone();
            flipped[place] ^= 1;
            wrong.extend([received(7, 1, &flipped), received(7, 1, &sent[..place])]);
        }
        assert!(wrong.iter().all(|received| in_flight.unwrap(received).is_none()));
        let right = received(7, 1, &sent);
        assert_eq!(in_flight.unwrap(&right), Some(('a', &b"hello"[..])));
        assert_eq!(in_flight.unwrap(&right), None);
    }

    #[test]
    fn a_datagram_is_given_up_only_after_both_time_and_reading() {
        let (mut in_flight, _) = with_one_sent();
        assert_eq!(in_flight.expire(100 * TIMEOUT), None);
        (0..LEAST_READINGS).for_each(|_| in_flight.note_reading());
        assert_eq!(in_flight.expire(TIMEOUT), None);
        assert_eq!(in_flight.expire(TIMEOUT + 5), Some('a'));
        assert!(in_flight.is_empty());
    }
}
