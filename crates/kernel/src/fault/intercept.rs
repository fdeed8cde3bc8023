//! Link rules: faults that see each message as it is sent.

use std::{cell::Cell, rc::Rc};

use faultgap_settings::Value;
use faultgap_topology::{Graph, LinkId, NodeId};

use super::{Action, Effect, World};
use crate::{Key, Stream, Time};

/// A link rule's answer. The answers of overlapping rules add up, and a drop wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Delay(Time),
    Drop,
    Duplicate,
    Garble,
}

/// What a link rule says of itself.
#[derive(Clone, Debug)]
pub struct Interference {
    pub effect: Effect,
    /// The links whose messages it sees, each once. `None` is all of them.
    pub links: Option<Vec<LinkId>>,
    /// It may garble a message, so that a settled network is not safe from it.
    pub garbles: bool,
    /// It is asked anew about each copy of a duplicated message, as the network's own loss is.
    pub each_copy: bool,
}

impl Interference {
    /// For a rule that may do anything to any message.
    pub fn everywhere(effect: Effect) -> Self {
        Self { effect, links: None, garbles: true, each_copy: false }
    }
}

/// What the network and the ledger both know of a link rule.
#[derive(Default)]
pub(crate) struct RuleState {
    /// It has done something to a message for a live node.
    pub has_acted: Cell<bool>,
    /// It is a condition that lasts from time 0 for ever, and so is as good as a setting of the network.
    pub is_adopted: Cell<bool>,
}

/// A link rule in force.
pub struct Intercept {
    pub(crate) state: Rc<RuleState>,
    pub(crate) interference: Interference,
    pub(crate) thread: usize,
    pub(crate) episode: usize,
    pub(crate) key: Key,
    pub(crate) rule: Box<dyn FnMut(&mut Passage) -> Verdict>,
}

impl Intercept {
    pub fn interference(&self) -> &Interference {
        &self.interference
    }
}

/// A message that is being sent.
pub struct Passage<'a> {
    pub now: Time,
    pub link: LinkId,
    pub heartbeat: bool,
    pub graph: &'a Graph,
    /// The message's key and the rule's.
    pub(crate) keys: [Key; 2],
    pub(crate) message: &'a dyn Fn() -> Value,
    pub(crate) thread: usize,
    pub(crate) calls: &'a mut Vec<(usize, Action)>,
}

impl Passage<'_> {
    #[inline]
    pub fn sender(&self) -> NodeId {
        self.graph.source(self.link)
    }

    #[inline]
    pub fn receiver(&self) -> NodeId {
        self.graph.target(self.link)
    }

    /// The stream for this rule and this message.
    #[inline]
    pub fn draws(&self) -> Stream {
        self.keys[0].with(self.keys[1]).stream()
    }

    pub fn contents(&self) -> Value {
        (self.message)()
    }

    /// Does `action` as soon as the sender's handler has returned.
    pub fn then(&mut self, action: impl FnOnce(&mut World) + 'static) {
        self.calls.push((self.thread, Box::new(action)));
    }
}
