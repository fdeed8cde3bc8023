//! What happens in each step, in sentences.

use std::collections::BTreeSet;

use faultgap_results::replay::{Cause, Effect, FaultAction, Json, Replay, Scene, TimerAction, What};
use serde::Serialize;
use serde_json::Value;

use super::{
    captions::{self, plain},
    steps::Occurrence,
    variables::{fields, show},
};
use crate::words::{self, abridged};

const LISTED_NODES: usize = 6;
const LONGEST_LINE: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Fault,
    Move,
    /// A move of a wrapper around the protocol.
    Wrapper,
    /// Any other change at a node, or what it prints.
    Change,
    /// What a node sends and receives, and its timers.
    Traffic,
    Drop,
    /// Of the whole network.
    Network,
    Failure,
}

pub struct Line {
    pub topic: Topic,
    /// Those that it is about. A drop has its sender and its receiver.
    pub nodes: Vec<u32>,
    /// Where the topic is one of a single node, this follows that node's name.
    pub text: String,
}

/// Tells the occurrences of one step.
pub struct Narrator<'a> {
    replay: &'a Replay,
    /// Nodes contend for a channel, and lead until they drop out.
    is_contest: bool,
    lines: Vec<Line>,
    /// The message that is being sent, with the place of its line and its receivers so far.
    sending: Option<(usize, &'a Json, Vec<u32>)>,
}

impl<'a> Narrator<'a> {
    pub fn new(replay: &'a Replay, is_contest: bool) -> Self {
        Self { replay, is_contest, lines: Vec::new(), sending: None }
    }

    pub fn finish(mut self) -> Vec<Line> {
        self.end_sending();
        self.lines
    }

    /// `before` is how things stood just before the occurrence.
    pub fn tell(&mut self, occurrence: Occurrence<'a>, before: &Scene) {
        match occurrence {
            Occurrence::Arrival(What::Send { from, to, message, .. }) => {
                let verb =
                    if before.nodes[*to as usize].paused { "is paused, and holds back" } else { "receives" };
                let text = format!("{verb} {} from {}", message_words(message), self.name(*from));
                self.add(Topic::Traffic, &[*to], text);
            }
            Occurrence::Event(what) => self.event(what, before),
            Occurrence::Arrival(_) => {}
        }
    }

    pub fn add(&mut self, topic: Topic, nodes: &[u32], text: String) {
        self.lines.push(Line { topic, nodes: nodes.to_vec(), text: words::clean(&text, LONGEST_LINE) });
    }

    fn event(&mut self, what: &'a What, before: &Scene) {
        let changes = |node: u32, now: &Json| changes(before.nodes[node as usize].variables.as_ref(), now);
        match *what {
            What::Fault { ref fault, action, effect, ref nodes, .. } => {
                let nodes = &Vec::from_iter(BTreeSet::from_iter(nodes.iter().copied()));
                let whom = match nodes.len() {
                    0 => "nodes that are not shown".into(),
                    count => format!("node{} {}", if count == 1 { "" } else { "s" }, self.names(nodes)),
                };
                self.add(
                    Topic::Fault,
                    nodes,
                    format!("Fault “{}” {} {whom}", words::label(fault), verb(action, effect)),
                );
            }
            What::State { node, ref variables } => {
                if let Some(changes) = changes(node, variables) {
                    self.add(Topic::Change, &[node], format!("now has {changes}"));
                }
            }
            What::Move { node, ref rule, ref variables, wrapper, .. } => {
                let (topic, how) = match wrapper {
                    Some(_) => (Topic::Wrapper, "by its wrapper’s rule"),
                    None => (Topic::Move, if self.replay.about.is_process { "on" } else { "by rule" }),
                };
                let changes = changes(node, variables).unwrap_or("no change".into());
                self.add(topic, &[node], format!("moves {how} {}: {changes}", words::label(rule)));
            }
            What::Marks { node, marks } if marks.leader != before.nodes[node as usize].marks.leader => {
                let text = match (marks.leader, self.is_contest) {
                    (true, true) => "enters the contest",
                    (false, true) => "drops out",
                    (true, false) => "takes itself for leader",
                    (false, false) => "no longer takes itself for leader",
                };
                self.add(Topic::Change, &[node], text.into());
            }
            What::Legitimacy { legitimate } => {
                let text = format!("The network is {}legitimate", if legitimate { "" } else { "not " });
                self.add(Topic::Network, &[], text);
            }
            What::Send { from, to, ref message, .. } => self.send(from, to, message),
            What::Drop { from, to, ref cause, .. } => {
                let text = format!("A message from {} to {} {}", self.name(from), self.name(to), fate(cause));
                self.add(Topic::Drop, &[from, to], text);
            }
            What::Bit { node, drove: Some(drove), read, .. } => {
                self.add(
                    Topic::Traffic,
                    &[node],
                    format!("sends {} and reads {}", u8::from(drove), u8::from(read)),
                );
            }
            What::Suspicion { node, neighbour, suspects } => {
                let text =
                    format!("{}suspects {}", if suspects { "" } else { "no longer " }, self.name(neighbour));
                self.add(Topic::Change, &[node], text);
            }
            What::Timer { node, timer, action: TimerAction::Fire } => {
                self.add(Topic::Traffic, &[node], format!("wakes on timer {}", words::label(timer)));
            }
            What::Print { node: Some(node), ref text } => {
                self.add(Topic::Change, &[node], format!("prints “{text}”"))
            }
            What::Print { node: None, ref text } => {
                self.add(Topic::Network, &[], format!("A script prints “{text}”"))
            }
            What::Violation { ref invariant } => {
                self.add(Topic::Failure, &[], format!("Invariant “{}” is violated", words::label(invariant)));
            }
            _ => {}
        }
    }

    /// One message to several nodes is one line.
    fn send(&mut self, from: u32, to: u32, message: &'a Json) {
        match &mut self.sending {
            Some((line, same, receivers)) if *same == message && self.lines[*line].nodes == [from] => {
                receivers.push(to)
            }
            _ => {
                self.end_sending();
                self.sending = Some((self.lines.len(), message, vec![to]));
                self.add(Topic::Traffic, &[from], String::new());
            }
        }
    }

    fn end_sending(&mut self) {
        if let Some((line, message, receivers)) = self.sending.take() {
            self.lines[line].text = format!("sends {} to {}", message_words(message), self.names(&receivers));
        }
    }

    fn name(&self, node: u32) -> String {
        captions::node(self.replay, node)
    }

    fn names(&self, nodes: &[u32]) -> String {
        abridged(&nodes.iter().map(|node| self.name(*node)).collect::<Vec<_>>(), LISTED_NODES)
    }
}

/// Such as `role follower → candidate, term 1 → 2`. Nothing if nothing has changed.
fn changes(before: Option<&Json>, after: &Json) -> Option<String> {
    let before = before.map(|before| fields(before.value())).unwrap_or_default();
    let mut changes = Vec::new();
    for (name, value) in fields(after.value()) {
        match before.get(&name) {
            Some(old) => compare(&name, old, &value, &mut changes),
            None => changes.push(format!("{name} = {}", show(&value))),
        }
    }
    (!changes.is_empty()).then(|| changes.join(", "))
}

/// Of a variable with an entry for each neighbour, only the entries that differ are told.
fn compare(name: &str, old: &Value, new: &Value, changes: &mut Vec<String>) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(old), Value::Object(new)) if old.keys().eq(new.keys()) => {
            new.iter().for_each(|(key, value)| compare(&format!("{name}[{key}]"), &old[key], value, changes))
        }
        _ => changes.push(format!("{name} {} → {}", show(old), show(new))),
    }
}

/// Such as `vote (term 3, granted true)`.
fn message_words(message: &Json) -> String {
    let Value::Object(mut fields) = message.value() else { return show(&message.value()) };
    // A message names its kind in a field, or as the one key around its fields, as an enum in Rust does.
    let kind = match (fields.shift_remove("kind"), fields.iter().next()) {
        (Some(kind), _) => plain(&kind),
        (None, Some((kind, Value::Object(inner)))) if fields.len() == 1 => {
            let kind = kind.clone();
            fields = inner.clone();
            kind
        }
        _ => "a message".into(),
    };
    let fields: Vec<String> = fields.iter().map(|(name, value)| format!("{name} {}", show(value))).collect();
    words::clean(
        &if fields.is_empty() { kind } else { format!("{kind} ({})", fields.join(", ")) },
        LONGEST_LINE,
    )
}

fn fate(cause: &Cause) -> String {
    match cause {
        Cause::Loss => "is lost".into(),
        Cause::QueueFull => "finds its link's queue full".into(),
        Cause::Fault { fault, .. } => format!("is dropped by fault “{}”", words::label(fault)),
        Cause::SenderCrashed => "never leaves its crashed sender".into(),
        Cause::ReceiverCrashed => "finds its receiver crashed".into(),
        Cause::LinkAbsent => "finds its link gone".into(),
    }
}

fn verb(action: FaultAction, effect: Effect) -> &'static str {
    match action {
        FaultAction::Corrupt => "corrupts",
        FaultAction::Crash => "crashes",
        FaultAction::Recover => "brings back",
        FaultAction::Pause => "pauses",
        FaultAction::Resume => "resumes",
        FaultAction::Drift => "sets the clock rate of",
        FaultAction::Reconfigure => "changes the options of",
        FaultAction::Unlink => "removes an edge at",
        FaultAction::Relink => "adds an edge at",
        FaultAction::Litter => "puts garbage in a link to",
        FaultAction::Intercept if effect == Effect::Block => "cuts links at",
        FaultAction::Intercept => "disturbs links at",
        FaultAction::Tap => "disturbs the channel at",
        FaultAction::Lift => "ends at",
    }
}
