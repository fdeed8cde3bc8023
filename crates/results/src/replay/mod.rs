//! What happened in one trial, event by event. Times are in ns, and nodes are places in [`Replay::nodes`].

mod lines;
mod scene;

pub use faultgap_metrics::{Effect, FaultAction};
pub use scene::{NodeState, Scene};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::Outcome;

/// A trial, or the part of it that fits: some of its nodes, over some of its time.
#[derive(Clone, Debug, Default)]
pub struct Replay {
    pub about: TrialInfo,
    /// In the order of their ids.
    pub nodes: Vec<ShownNode>,
    /// Those between shown nodes, lower end first.
    pub edges: Vec<(u32, u32)>,
    /// The span that the events cover.
    pub from: u64,
    pub until: u64,
    /// Where a picture should begin: at the time asked for, or else at the first fault.
    pub spotlight: u64,
    /// How things stood at `from`, before the events.
    pub opening: Scene,
    /// In order of time.
    pub events: Vec<Event>,
    pub truncated: Truncation,
}

/// The trial as a whole.
#[derive(Clone, Debug, Default)]
pub struct TrialInfo {
    /// The campaign's.
    pub name: String,
    pub trial: u64,
    /// Each swept key with its value.
    pub cell: Vec<(String, String)>,
    pub protocol: String,
    /// The variable, if any, that holds a neighbour's id.
    pub pointer: Option<String>,
    /// The variables that belong to a wrapper around the protocol.
    pub wrapper_variables: Vec<&'static str>,
    pub nodes: u32,
    /// It is made of handlers, whose messages are the story, and not of guarded rules.
    pub is_process: bool,
    /// Its episodes: each crash of a churn is one.
    pub faults: usize,
    pub outcome: Outcome,
    /// The invariant that it violated, or the error that ended it.
    pub failure: Option<String>,
    pub end: u64,
    /// The values of its row that are not empty.
    pub metrics: Vec<(String, f64)>,
    /// How many of the nodes that the contamination number counts are not shown.
    pub changed_unseen: u32,
    /// In order of time.
    pub drawn: Vec<NemesisStrike>,
}

/// A fault that a nemesis has drawn.
#[derive(Clone, Debug)]
pub struct NemesisStrike {
    pub fault: String,
    /// The nodes that it chose, or else those that it hit.
    pub victims: String,
    pub at: u64,
    pub duration: u64,
}

impl TrialInfo {
    /// The row's value, unless it is empty.
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.metrics.iter().find(|(known, _)| known == name).map(|(_, value)| *value)
    }
}

/// A node that the replay follows.
#[derive(Clone, Debug, Default)]
pub struct ShownNode {
    /// The user's id: a number or text.
    pub id: Value,
    /// To the nearest victim of any fault.
    pub hops: Option<u32>,
    pub unseen_neighbours: u32,
    /// In the unit square, with y pointing down.
    pub position: (f64, f64),
}

/// The times from which events are missing because there were too many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Truncation {
    /// Those before the first fault, or long before a failure.
    pub before_ns: Option<u64>,
    pub heartbeats_from_ns: Option<u64>,
    pub messages_from_ns: Option<u64>,
    pub all_from_ns: Option<u64>,
}

/// Something that happened, and when.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Event {
    #[serde(rename = "time_ns")]
    pub time: u64,
    #[serde(flatten)]
    pub what: What,
}

/// The kinds of event, each a `type` of line in the trace.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum What {
    /// One strike of the named fault has done something, such as `corrupt` or `recover`.
    Fault {
        fault: String,
        strike: usize,
        action: FaultAction,
        effect: Effect,
        nodes: Vec<u32>,
    },
    /// A node's variables have changed, but not by a move: by a fault, as a rule.
    State {
        node: u32,
        variables: Json,
    },
    /// `primary` says that a variable changed which is not auxiliary.
    Move {
        node: u32,
        rule: String,
        variables: Json,
        primary: bool,
        /// The protocol around the user's own, if the rule is one of its.
        #[serde(skip_serializing_if = "Option::is_none")]
        wrapper: Option<&'static str>,
    },
    Marks {
        node: u32,
        #[serde(flatten)]
        marks: Marks,
    },
    Legitimacy {
        legitimate: bool,
    },
    Send {
        from: u32,
        to: u32,
        arrival_ns: u64,
        heartbeat: bool,
        message: Json,
    },
    Drop {
        from: u32,
        to: u32,
        heartbeat: bool,
        #[serde(flatten)]
        cause: Cause,
    },
    /// A station's part in a slot that has just ended. `drove` is `None` if it only listened.
    Bit {
        node: u32,
        channel: u32,
        span_ns: u64,
        drove: Option<bool>,
        read: bool,
    },
    Suspicion {
        node: u32,
        neighbour: u32,
        suspects: bool,
    },
    Timer {
        node: u32,
        timer: &'static str,
        #[serde(flatten)]
        action: TimerAction,
    },
    /// A rule of a fault has begun to cut or disturb these links, each from one node to another.
    Interference {
        rule: u64,
        effect: Effect,
        links: Vec<(u32, u32)>,
    },
    Lift {
        rule: u64,
    },
    /// What a script printed.
    Print {
        node: Option<u32>,
        text: String,
    },
    Violation {
        invariant: String,
    },
}

/// What became of a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum TimerAction {
    Set { due_ns: u64 },
    Cancel,
    Fire,
}

/// How a node stands with its neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Marks {
    pub inconsistent: bool,
    pub leader: bool,
    pub tokens: u8,
}

/// Why a message was dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Cause {
    Loss,
    /// The link's queue had no room.
    QueueFull,
    Fault {
        fault: String,
        strike: usize,
    },
    SenderCrashed,
    ReceiverCrashed,
    LinkAbsent,
}

/// A value kept as its JSON text, which takes a tenth of the memory of a tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Json(Box<str>);

impl Json {
    /// Null for a value that JSON cannot hold, such as a map whose keys are lists.
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).map_or("null".into(), |text| text.as_str().into()))
    }

    /// Parses the text again.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.0).unwrap_or_default()
    }

    /// The length of the text.
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value().serialize(serializer)
    }
}
