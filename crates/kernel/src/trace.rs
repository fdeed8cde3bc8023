//! A log of everything that happens in one trial. It costs one branch when it is off.

use std::{any::Any, cell::RefCell, rc::Rc};

use faultgap_metrics::FaultAction;
use faultgap_settings::Value;
use faultgap_topology::{LinkId, NodeId};

use crate::{Stage, Time, fault::Effect};

#[derive(Clone, Debug, PartialEq)]
pub enum TraceEvent {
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
    /// How a node stands with its neighbours. This may repeat what was last said.
    Marks {
        node: NodeId,
        wrong: bool,
        leader: bool,
        tokens: u8,
    },
    /// Whether the whole configuration is legitimate. This may repeat too.
    Legitimate(bool),
    /// Whether the network is settled, at each change of that and after each step of a fault.
    Settled(bool),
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
    /// One station's part in a slot of a channel or chain. The slot lasted `span`, and has just ended. `drove` is
    /// `None` for a station that only listened.
    Bit {
        node: NodeId,
        channel: u32,
        span: Time,
        drove: Option<bool>,
        read: bool,
    },
    /// A fault has done `action` to `nodes`, as part of that episode. `fault` is its place in the scenario's list.
    Fault {
        fault: usize,
        episode: usize,
        action: FaultAction,
        effect: Effect,
        nodes: Vec<NodeId>,
    },
    /// The link rule with this number has begun, on `links` or else on all.
    Interference {
        rule: u64,
        effect: Effect,
        links: Option<Vec<LinkId>>,
    },
    /// The rule with this number, on links or on a channel, has ended.
    Lift(u64),
    /// Because of a fault on links, the node has changed its mind about whether a neighbour lives, or has accepted
    /// a garbled message.
    Misled(NodeId),
    /// The node's failure detector has given up on a neighbour, or no longer does. This may repeat.
    Suspicion {
        node: NodeId,
        neighbour: NodeId,
        suspects: bool,
    },
    /// A crash cancels a node's timers without this.
    Timer {
        node: NodeId,
        name: &'static str,
        event: TimerEvent,
    },
    /// What a script printed, and at which node if it ran for one.
    Print {
        node: Option<NodeId>,
        text: String,
    },
    /// The last change has broken this invariant.
    Violation {
        invariant: String,
    },
    /// The trial is over.
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimerEvent {
    /// For this moment, in place of any earlier setting.
    Set(Time),
    Cancelled,
    Fired,
}

/// Why a message did not arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Loss,
    QueueFull,
    /// A link rule of this episode.
    Fault(usize),
    SenderCrashed,
    ReceiverCrashed,
    LinkAbsent,
}

/// Takes the trace events of one trial as they come. Heartbeats that were skipped come late, with past times.
pub trait Recorder: Any {
    /// Comes before any trace event. Links are numbered as in the stage's graph.
    fn begin(&mut self, _stage: &Stage) {}

    /// False spares the work of describing what happens at `node`.
    fn watches(&self, _node: NodeId) -> bool {
        true
    }

    fn record(&mut self, time: Time, trace_event: TraceEvent);
}

/// A handle to the recorder. The default is off.
#[derive(Clone, Default)]
pub struct Trace(Option<Rc<RefCell<dyn Recorder>>>);

struct Log {
    entries: Vec<(Time, TraceEvent)>,
    most: usize,
}

impl Recorder for Log {
    fn record(&mut self, time: Time, trace_event: TraceEvent) {
        if self.entries.len() < self.most {
            self.entries.push((time, trace_event));
        }
    }
}

impl Trace {
    pub fn to(recorder: Rc<RefCell<dyn Recorder>>) -> Self {
        Self(Some(recorder))
    }

    /// A trace that keeps the first `most` trace events, for [`Self::take`].
    pub fn keeping(most: usize) -> Self {
        Self::to(Rc::new(RefCell::new(Log { entries: Vec::new(), most })))
    }

    #[inline]
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn begin(&self, stage: &Stage) {
        self.0.iter().for_each(|recorder| recorder.borrow_mut().begin(stage));
    }

    #[inline]
    pub fn note(&self, time: Time, trace_event: impl FnOnce() -> TraceEvent) {
        if let Some(recorder) = &self.0 {
            recorder.borrow_mut().record(time, trace_event());
        }
    }

    /// [`Self::note`], unless nobody watches `node`.
    #[inline]
    pub fn note_at(&self, node: NodeId, time: Time, trace_event: impl FnOnce() -> TraceEvent) {
        if self.0.as_ref().is_some_and(|recorder| recorder.borrow().watches(node)) {
            self.note(time, trace_event);
        }
    }

    /// What a trace made by [`Self::keeping`] has kept.
    pub fn take(&self) -> Vec<(Time, TraceEvent)> {
        let entries = |recorder: &Rc<RefCell<dyn Recorder>>| {
            let recorder: &mut dyn Any = &mut *recorder.borrow_mut();
            Some(std::mem::take(&mut recorder.downcast_mut::<Log>()?.entries))
        };
        self.0.as_ref().and_then(entries).unwrap_or_default()
    }
}
