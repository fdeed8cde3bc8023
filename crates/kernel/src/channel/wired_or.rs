//! A line on which every station reads the OR of the signals that have reached it.
//!
//! The slot clock travels with the signals, from the head of the line, and a station samples as its own slot ends.
//! So what comes from the head's side is always in step. What comes from a distance `d` the other way is `2d` late,
//! and once that is more than a slot, it is read in a later slot than it was meant for.

use faultgap_topology::NodeId;

use super::Medium;
use crate::{Time, trace::TraceEvent};

pub struct Channel {
    number: u32,
    /// In rising order. Node `k` is `k * spacing` from the head.
    stations: Vec<NodeId>,
    spacing: Time,
    slot: Time,
    /// The signals that travel towards the head, as the spans `from..to` in which they will pass it, counted from
    /// the start of the present slot. In order, and apart.
    returning: Vec<(Time, Time)>,
    /// What each station drove in the last slot, and then what it read.
    levels: Vec<bool>,
}

impl Channel {
    /// `spacing` is the propagation delay from one node to the next, whether or not they are both on this channel.
    pub fn new(medium: &Medium, stations: Vec<NodeId>, spacing: Time, slot: Time) -> Self {
        debug_assert!(stations.is_sorted() && slot > 0);
        let levels = vec![false; stations.len()];
        Self { number: medium.number_channel(), stations, spacing, slot, returning: Vec::new(), levels }
    }

    pub fn stations(&self) -> &[NodeId] {
        &self.stations
    }

    /// Ends a slot in which the station at each place sent `sends(place)`, or only listened.
    /// A station that is down drives nothing and reads 0. The cost is linear in the stations.
    pub fn end_slot(&mut self, medium: &Medium, sends: impl Fn(usize) -> Option<bool>) {
        let Self { number, spacing, slot, .. } = *self;
        medium.count_events(self.stations.len() as u64);
        let delay = |node: NodeId| 2 * spacing * Time::from(node);
        let mut earlier = std::mem::take(&mut self.returning);
        earlier.retain_mut(|(from, to)| {
            (*from, *to) = (from.saturating_sub(slot), to.saturating_sub(slot));
            *to > slot
        });
        let (mut spans, mut earlier) = (Vec::new(), earlier.into_iter().peekable());
        for (place, &node) in self.stations.iter().enumerate() {
            self.levels[place] =
                medium.is_up(node) && medium.transmit(node, number, sends(place) == Some(true));
            if self.levels[place] {
                while let Some(span) = earlier.next_if(|span| span.0 < delay(node)) {
                    extend(&mut spans, span);
                }
                extend(&mut spans, (delay(node), delay(node) + slot));
            }
        }
        earlier.for_each(|span| extend(&mut spans, span));

        let first_driver =
            self.levels.iter().position(|&level| level).map(|place| delay(self.stations[place]));
        let mut next = 0;
        for (place, &node) in self.stations.iter().enumerate() {
            let (drove, sample) = (self.levels[place], delay(node) + slot);
            let outbound = first_driver.is_some_and(|first| first <= delay(node));
            while spans.get(next).is_some_and(|span| span.1 <= sample) {
                next += 1;
            }
            let level = outbound || spans.get(next).is_some_and(|span| span.0 <= sample);
            let read = medium.is_up(node) && medium.receive(node, number, level);
            self.levels[place] = read;
            if medium.trace().is_on() && medium.is_up(node) {
                let drove = (drove || sends(place).is_some()).then_some(drove);
                medium.trace().note_at(node, medium.now(), || TraceEvent::Bit {
                    node,
                    channel: number,
                    span: slot,
                    drove,
                    read,
                });
            }
        }
        self.returning = spans;
    }

    /// Each station, with what it read in the last slot.
    pub fn reads(&self) -> impl Iterator<Item = (NodeId, bool)> {
        self.stations.iter().copied().zip(self.levels.iter().copied())
    }
}

/// Adds a span that starts no earlier than the last.
#[inline]
fn extend(spans: &mut Vec<(Time, Time)>, (from, to): (Time, Time)) {
    match spans.last_mut() {
        Some(last) if from <= last.1 => last.1 = last.1.max(to),
        _ => spans.push((from, to)),
    }
}
