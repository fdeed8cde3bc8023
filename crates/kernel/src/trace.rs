//! A log of everything that happens in one trial. It costs one branch when it is off.

use std::{cell::RefCell, rc::Rc};

use faultgap_settings::Value;
use faultgap_topology::{LinkId, NodeId};

use crate::Time;

#[derive(Clone, Debug, PartialEq)]
pub enum Happening {
    /// A node's variables at the start, or after a fault.
    State {
        node: NodeId,
        variables: Value,
    },
    /// `changed` says that a primary variable did.
    Move {
        node: NodeId,
        rule: &'static str,
        variables: Value,
        changed: bool,
    },
    /// One copy of a message has set out.
    Send {
        link: LinkId,
        arrival: Time,
        heartbeat: bool,
        message: Value,
    },
    Drop {
        link: LinkId,
        heartbeat: bool,
        cause: Cause,
    },
    /// A fault has done `what` to `nodes`, as part of that episode.
    Fault {
        episode: usize,
        what: &'static str,
        nodes: Vec<NodeId>,
    },
}

/// Why a message did not arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Loss,
    /// A link rule of this episode.
    Fault(usize),
    ReceiverCrashed,
    LinkAbsent,
}

/// A handle to the log. The default is off.
#[derive(Clone, Default)]
pub struct Trace(Option<Rc<Log>>);

struct Log {
    entries: RefCell<Vec<(Time, Happening)>>,
    most: usize,
}

impl Trace {
    /// A trace that keeps the first `most` happenings.
    pub fn keeping(most: usize) -> Self {
        Self(Some(Rc::new(Log { entries: RefCell::default(), most })))
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn note(&self, time: Time, happening: impl FnOnce() -> Happening) {
        if let Some(log) = self.0.as_ref().filter(|log| log.entries.borrow().len() < log.most) {
            log.entries.borrow_mut().push((time, happening()));
        }
    }

    pub fn take(&self) -> Vec<(Time, Happening)> {
        self.0.as_ref().map(|log| log.entries.take()).unwrap_or_default()
    }
}
