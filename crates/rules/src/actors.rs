//! A process with its types erased, for the checker, which sets the states of its nodes and delivers events itself.

use faultgap_topology::{NodeId, Port};

/// Why the nodes give no answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Stopped {
    /// The protocol does something that a check cannot follow: these words come after its name.
    Refused(String),
    /// It gave this error.
    Failed(String),
}

/// All that one node holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Local {
    pub values: Vec<i64>,
    /// A bit for each timer that is set.
    pub timers: u16,
    pub is_down: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    Start,
    /// An encoded message comes in at this port.
    Message(Port, Vec<u8>),
    Timer(u32),
    Crash,
    Recover,
}

/// One way in which a node can answer an event.
#[derive(Clone, Debug, Default)]
pub struct Reaction {
    pub local: Local,
    /// Encoded messages, in the order sent.
    pub sends: Vec<(Port, Vec<u8>)>,
    /// The draws that lead to this answer. `None` is one that makes no difference.
    pub draws: Vec<Option<i64>>,
}

impl Reaction {
    /// Whether they differ in nothing but their draws.
    pub fn is_like(&self, other: &Self) -> bool {
        self.local == other.local && self.sends == other.sends
    }
}

/// The nodes of one network. Every answer must follow from the arguments alone, since the checker remembers it.
pub trait Actors {
    /// What the node holds before it starts.
    fn initial(&mut self, node: NodeId) -> Result<Local, Stopped>;

    /// There is at least one. `local` already shows the event: a timer that fires is no longer set, and a node that
    /// crashes is down, with no timers.
    fn reactions(&mut self, node: NodeId, local: &Local, event: &Event) -> Result<Vec<Reaction>, Stopped>;

    /// The invariant that `locals` break, if any. They have come about by a `step`, unless they are the first: an
    /// event at a node, which held something else before.
    fn broken(
        &mut self,
        locals: &[Local],
        step: Option<(NodeId, &Local)>,
    ) -> Result<Option<&'static str>, Stopped>;

    /// A node's values, an encoded message and a timer, as a trace gives them.
    fn show(&self, node: NodeId, values: &[i64]) -> String;
    fn show_message(&self, message: &[u8]) -> String;
    fn timer_name(&self, timer: u32) -> String;
}
