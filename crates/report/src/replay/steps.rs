//! Cuts a replay's events into steps.

use std::collections::HashMap;

use faultgap_results::replay::{Cause, Event, Replay, What};

/// Something that happens in a step.
#[derive(Clone, Copy)]
pub enum Occurrence<'a> {
    Event(&'a What),
    /// Of the message that this event sent.
    Arrival(&'a What),
}

/// Each step's time, and what happens in it. A step is one instant, or the part of one that a
/// fault begins.
pub fn split(replay: &Replay) -> Vec<(u64, Vec<Occurrence<'_>>)> {
    let mut steps: Vec<(u64, Vec<Occurrence>)> = Vec::new();
    let mut has_fault = false;
    for (time, occurrence) in occurrences(replay) {
        let is_fault = matches!(occurrence, Occurrence::Event(What::Fault { .. }));
        match steps.last_mut() {
            Some((last, occurrences)) if *last == time && (has_fault || !is_fault) => {
                occurrences.push(occurrence)
            }
            _ => {
                steps.push((time, vec![occurrence]));
                has_fault = is_fault;
            }
        }
    }
    steps
}

/// The frames of a transport are no part of the story, but the messages of a process are.
fn occurrences(replay: &Replay) -> Vec<(u64, Occurrence<'_>)> {
    let is_told = |event: &&Event| match event.what {
        What::Send { heartbeat, .. } => replay.about.is_process && !heartbeat,
        What::Drop { heartbeat, .. } => !heartbeat,
        _ => true,
    };
    let events = || replay.events.iter().filter(is_told);
    let mut lost_on_arrival: HashMap<_, u32> = HashMap::new();
    for event in events() {
        if let What::Drop { from, to, cause: Cause::ReceiverCrashed | Cause::LinkAbsent, .. } = event.what {
            *lost_on_arrival.entry((event.time, from, to)).or_default() += 1;
        }
    }
    // What becomes of a message is known only as long as drops are.
    let cuts = [replay.truncated.messages_from_ns, replay.truncated.all_from_ns];
    let known_before = cuts.into_iter().flatten().fold(replay.until.saturating_add(1), u64::min);
    let mut occurrences = Vec::new();
    for (order, Event { time, what }) in (1..).zip(events()) {
        occurrences.push((*time, order, Occurrence::Event(what)));
        if let What::Send { from, to, arrival_ns, .. } = *what {
            match lost_on_arrival.get_mut(&(arrival_ns, from, to)) {
                Some(count @ 1..) => *count -= 1,
                _ if arrival_ns >= known_before => {}
                // An arrival comes before what it causes, and after it was sent.
                _ => occurrences.push((
                    arrival_ns,
                    if arrival_ns == *time { order } else { 0 },
                    Occurrence::Arrival(what),
                )),
            }
        }
    }
    occurrences.sort_by_key(|(time, order, _)| (*time, *order));
    occurrences.into_iter().map(|(time, _, occurrence)| (time, occurrence)).collect()
}
