//! A replay in words.

use faultgap_metrics::{CONTAMINATION_NUMBER, CONTAMINATION_RADIUS, STABILIZATION_TIME};
use faultgap_results::{
    Outcome,
    replay::{NemesisStrike, Replay},
};
use faultgap_settings::Duration;
use serde_json::Value;

use crate::words::{self, Unit, counted};

const LONGEST_ERROR: usize = 600;
const LISTED_DRAWS: usize = 100;

/// A moment, with enough digits to tell it from those near it.
pub fn moment(time: u64) -> String {
    let millis = Duration(time).as_millis();
    let (scale, suffix) = Unit::Time.scale(millis);
    words::digits(millis / scale, 4 + (millis / 100.0).log10().clamp(0.0, 6.0) as i32) + suffix
}

/// An id or a variable, as text.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn node(replay: &Replay, node: u32) -> String {
    words::label(&plain(&replay.nodes[node as usize].id))
}

pub fn headline(replay: &Replay) -> String {
    let about = &replay.about;
    let (protocol, nodes) = (words::label(&about.protocol), counted(about.nodes, "node"));
    let faults = counted(about.faults, "fault");
    match (about.outcome, &about.failure) {
        (Outcome::Violated, Some(name)) => {
            return format!("{protocol} violates invariant “{}” on {nodes}", words::label(name));
        }
        (Outcome::Error, _) => return format!("{protocol} ends in an error on {nodes}"),
        _ => {}
    }
    let reach = match about.metric(CONTAMINATION_RADIUS.name) {
        Some(hops @ 1.0..) => format!(", up to {} away", counted(hops as u64, "hop")),
        _ => String::new(),
    };
    match about.metric(CONTAMINATION_NUMBER.name).filter(|_| about.faults > 0) {
        Some(changed) => format!("{protocol}: {faults} changed {} of {nodes}{reach}", words::number(changed)),
        None if about.faults > 0 => format!("{protocol} on {nodes}, with {faults}"),
        None => format!("{protocol} on {nodes}"),
    }
}

pub fn origin(replay: &Replay) -> String {
    let about = &replay.about;
    let cell =
        if about.cell.is_empty() { String::new() } else { format!(" ({})", words::name_of(&about.cell)) };
    format!("Trial {} of {}{cell}.", about.trial, words::label(&about.name))
}

pub fn ending(replay: &Replay) -> String {
    let (about, end) = (&replay.about, moment(replay.about.end));
    let after_faults = about.faults > 0;
    match (about.metric(STABILIZATION_TIME.name), about.outcome) {
        (_, Outcome::Violated) => format!("That is at {end}, after {}.", counted(about.faults, "fault")),
        (_, Outcome::Error) => format!("At {end}: {}.", error(replay).trim_end_matches('.')),
        (Some(0.0), _) if after_faults => "The faults left nothing to repair.".into(),
        (Some(time), _) if after_faults => {
            format!("The longest repair took {}.", Unit::Time.show(time))
        }
        (Some(time), _) => format!("The network stabilized in {}.", Unit::Time.show(time)),
        (None, Outcome::Settled | Outcome::Held) => format!("The trial was over at {end}."),
        (None, Outcome::Horizon) => format!("The trial ran to its horizon, {end}."),
        (None, Outcome::Stuck) => format!("The network was stuck at {end}."),
        (None, Outcome::Limit) => format!("The trial was cut short at {end}."),
    }
}

pub fn error(replay: &Replay) -> String {
    words::clean(replay.about.failure.as_deref().unwrap_or_default(), LONGEST_ERROR)
}

/// A line for each fault that a nemesis drew, up to the most that anyone would read.
pub fn drawn(replay: &Replay) -> Vec<String> {
    let describe = |NemesisStrike { fault, victims, at, duration }: &NemesisStrike| {
        let span = if *duration > 0 { format!(" for {}", moment(*duration)) } else { String::new() };
        let nodes = if victims.contains(' ') { "nodes" } else { "node" };
        format!("At {}, {}{span}: {nodes} {}.", moment(*at), words::label(fault), words::label(victims))
    };
    let all = &replay.about.drawn;
    let more =
        (all.len() > LISTED_DRAWS).then(|| format!("episodes.csv has {} more.", all.len() - LISTED_DRAWS));
    all.iter().take(LISTED_DRAWS).map(describe).chain(more).collect()
}

/// A sentence for each way in which the replay is less than the trial.
pub fn omissions(replay: &Replay) -> Vec<String> {
    let (about, cuts) = (&replay.about, replay.truncated);
    let unseen = match about.changed_unseen {
        0 => String::new(),
        count => format!(", which leaves out {} that changed", words::number(count.into())),
    };
    let part = format!(
        "Only a neighbourhood of {} is shown{unseen}. --nodes and --around choose another.",
        counted(replay.nodes.len(), "node")
    );
    let truncated = |what: &str, time: Option<u64>| {
        time.map(|time| {
            format!(
                "The trace is truncated: it has no {what} {}. Raise --events, or set --from.",
                moment(time)
            )
        })
    };
    let asked_for = (replay.from > 0 && cuts.before_ns.is_none())
        || (replay.until < about.end && cuts.all_from_ns.is_none());
    let sentences = [
        (replay.nodes.len() < about.nodes as usize).then_some(part),
        asked_for
            .then(|| format!("The trace covers only {} to {}.", moment(replay.from), moment(replay.until))),
        truncated("events before", cuts.before_ns),
        truncated("heartbeats from", cuts.heartbeats_from_ns),
        truncated("messages from", cuts.messages_from_ns),
        truncated("events from", cuts.all_from_ns),
    ];
    sentences.into_iter().flatten().collect()
}
