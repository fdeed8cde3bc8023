//! From the kernel's trace events to a replay's events, in bounded memory.

use faultgap_kernel::{
    Stage, Time,
    trace::{self, TimerEvent, TraceEvent},
};
use faultgap_results::replay::{
    Cause, Event, FaultAction, Json, Marks, NodeState, Replay, Scene, TimerAction, Truncation, What,
};
use faultgap_rules::Wrapper;
use faultgap_topology::NodeId;

use super::{
    ReplayOptions,
    focus::{Focus, FocusChoice},
};

/// An event counts once more for each time that its values have this many bytes.
const BYTES_PER_EVENT: usize = 512;

/// Each has its own allowance, so that a flood of heartbeats costs no messages, and neither costs any moves.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Heartbeat,
    Message,
    Other,
}

pub struct Recorder {
    choice: FocusChoice,
    /// Known once the trial begins.
    focus: Option<Focus>,
    /// By episode.
    fault_names: Vec<String>,
    wrapper: Option<Wrapper>,
    /// The last action of a fault that was kept, with its time and strike.
    last_action: Option<(Time, usize, FaultAction)>,
    /// The time to begin again from, if the events before it do not fit.
    fallback: Option<Time>,
    /// The trial ends in a failure, so the events that do not fit are the earliest.
    keeps_end: bool,
    allowance: usize,
    used: [usize; 3],
    /// A move or a fault has been kept, so that states are no longer part of the opening.
    under_way: bool,
    over: bool,
    scene: Scene,
    replay: Replay,
}

impl Recorder {
    pub fn new(
        choice: FocusChoice,
        fault_names: Vec<String>,
        wrapper: Option<Wrapper>,
        first_fault: Option<Time>,
        fails: bool,
        options: &ReplayOptions,
    ) -> Self {
        let (from, until) =
            (options.from.map(|from| from.0), options.until.map_or(Time::MAX, |until| until.0));
        let first_fault = first_fault.filter(|&time| time <= until);
        let spotlight = from.or(first_fault).unwrap_or(0);
        Self {
            choice,
            focus: None,
            fault_names,
            wrapper,
            last_action: None,
            fallback: first_fault.filter(|_| from.is_none()),
            keeps_end: fails && from.is_none() && options.until.is_none(),
            allowance: options.events,
            used: [0; 3],
            under_way: false,
            over: false,
            scene: Scene::default(),
            replay: Replay { from: from.unwrap_or(0), until, spotlight, ..Replay::default() },
        }
    }

    /// `changed` are the nodes that the contamination number counts.
    pub fn finish(&mut self, changed: &[NodeId]) -> Replay {
        let mut replay = std::mem::take(&mut self.replay);
        replay.until =
            replay.until.min(replay.about.end).min(replay.truncated.all_from_ns.unwrap_or(Time::MAX));
        // An instant is kept whole or not at all.
        let mut cuts = replay.truncated;
        replay.events.retain(|event| {
            let from = [*cut(&mut cuts, weigh(&event.what).0), cuts.all_from_ns];
            from.into_iter().flatten().all(|from| event.time < from)
        });
        replay.events.sort_by_key(|event| event.time);
        replay.about.changed_unseen = changed.iter().filter(|&&node| !self.shows(node)).count() as u32;
        replay
    }

    fn shows(&self, node: NodeId) -> bool {
        self.focus.as_ref().is_some_and(|focus| focus.place(node).is_some())
    }

    /// `None` for what is out of sight.
    fn translate(&mut self, time: Time, trace_event: TraceEvent) -> Option<What> {
        let focus = self.focus.as_ref()?;
        Some(match trace_event {
            TraceEvent::State { node, variables } => {
                What::State { node: focus.place(node)?, variables: Json::of(&variables) }
            }
            TraceEvent::Move { node, rule, variables, changed } => What::Move {
                node: focus.place(node)?,
                rule: rule.into(),
                variables: Json::of(&variables),
                primary: changed,
                wrapper: self.wrapper.as_ref().filter(|it| it.rules.contains(&rule)).map(|it| it.name),
            },
            TraceEvent::Marks { node, wrong, leader, tokens } => {
                What::Marks { node: focus.place(node)?, marks: Marks { inconsistent: wrong, leader, tokens } }
            }
            TraceEvent::Legitimate(legitimate) => What::Legitimacy { legitimate },
            TraceEvent::Send { link, arrival, heartbeat, message } => {
                let (from, to) = focus.ends(link)?;
                What::Send { from, to, arrival_ns: arrival, heartbeat, message: Json::of(&message) }
            }
            TraceEvent::Drop { link, heartbeat, cause } => {
                let (from, to) = focus.ends(link)?;
                What::Drop { from, to, heartbeat, cause: self.cause(cause) }
            }
            TraceEvent::Bit { node, channel, span, drove, read } => {
                What::Bit { node: focus.place(node)?, channel, span_ns: span, drove, read }
            }
            TraceEvent::Fault { episode, action, effect, nodes, .. } => {
                let nodes: Vec<u32> = nodes.into_iter().filter_map(|node| focus.place(node)).collect();
                // A strike out of sight is told once, however many nodes it hits.
                if self.last_action.replace((time, episode, action)) == Some((time, episode, action))
                    && nodes.is_empty()
                {
                    return None;
                }
                What::Fault {
                    fault: self.fault_names[episode].clone(),
                    strike: episode,
                    action,
                    effect,
                    nodes,
                }
            }
            TraceEvent::Suspicion { node, neighbour, suspects } => {
                What::Suspicion { node: focus.place(node)?, neighbour: focus.place(neighbour)?, suspects }
            }
            TraceEvent::Timer { node, name, event } => {
                let action = match event {
                    TimerEvent::Set(due_ns) => TimerAction::Set { due_ns },
                    TimerEvent::Cancelled => TimerAction::Cancel,
                    TimerEvent::Fired => TimerAction::Fire,
                };
                What::Timer { node: focus.place(node)?, timer: name, action }
            }
            TraceEvent::Interference { rule, effect, links } => {
                let links = match links {
                    Some(links) => links.into_iter().filter_map(|link| focus.ends(link)).collect(),
                    None => self.replay.edges.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect(),
                };
                What::Interference { rule, effect, links }
            }
            TraceEvent::Lift(rule) => What::Lift { rule },
            TraceEvent::Print { node: None, text } => What::Print { node: None, text },
            TraceEvent::Print { node: Some(node), text } => {
                What::Print { node: Some(focus.place(node)?), text }
            }
            TraceEvent::Violation { invariant } => What::Violation { invariant },
            TraceEvent::Settled(_) | TraceEvent::Misled(_) => return None,
            TraceEvent::End => {
                self.replay.about.end = time;
                return None;
            }
        })
    }

    fn cause(&self, cause: trace::Cause) -> Cause {
        match cause {
            trace::Cause::Loss => Cause::Loss,
            trace::Cause::QueueFull => Cause::QueueFull,
            trace::Cause::Fault(strike) => Cause::Fault { fault: self.fault_names[strike].clone(), strike },
            trace::Cause::SenderCrashed => Cause::SenderCrashed,
            trace::Cause::ReceiverCrashed => Cause::ReceiverCrashed,
            trace::Cause::LinkAbsent => Cause::LinkAbsent,
        }
    }

    /// Moves the opening on, by whole instants, to make room in `class`. What has come at `now` stays.
    fn forget_older_half(&mut self, now: Time, class: Class) {
        let Replay { events, opening, truncated, from, spotlight, .. } = &mut self.replay;
        if *from == now {
            return;
        }
        let own = events.iter().filter(|event| weigh(&event.what).0 == class);
        let middle = own.clone().nth(own.count() / 2).map_or(now, |event| now.min(event.time + 1));
        for Event { what, .. } in events.extract_if(.., |event| event.time < middle) {
            let (class, weight) = weigh(&what);
            self.used[class as usize] -= weight;
            opening.apply(&what);
        }
        (*from, *spotlight, truncated.before_ns) = (middle, middle.max(*spotlight), Some(middle));
    }

    fn keep(&mut self, time: Time, what: What) {
        let (class, weight) = weigh(&what);
        self.used[class as usize] += weight;
        if self.used[class as usize] > self.allowance && self.keeps_end && class != Class::Heartbeat {
            self.forget_older_half(time, class);
        }
        if self.used[class as usize] <= self.allowance {
            self.replay.events.push(Event { time, what });
        } else if let Some(first_fault) = self
            .fallback
            .filter(|&first_fault| !self.keeps_end && time < first_fault && !self.scene.disturbed)
        {
            self.replay.events.clear();
            (self.used, self.replay.opening) = ([0; 3], self.scene.clone());
            (self.replay.from, self.replay.truncated.before_ns) = (first_fault, Some(first_fault));
        } else {
            // A heartbeat that was skipped comes late, so a later one may set an earlier time.
            let from = cut(&mut self.replay.truncated, class);
            *from = Some(from.map_or(time, |from| from.min(time)));
            self.over = class == Class::Other;
        }
    }
}

impl trace::Recorder for Recorder {
    fn begin(&mut self, stage: &Stage) {
        let focus = Focus::new(stage.graph.clone(), &self.choice);
        (self.replay.nodes, self.replay.edges) = focus.network(&self.choice);
        self.scene.nodes = vec![NodeState::default(); self.replay.nodes.len()];
        self.scene.absent =
            stage.absent_links().filter_map(|link| focus.ends(link)).filter(|(a, b)| a < b).collect();
        self.replay.opening = self.scene.clone();
        self.focus = Some(focus);
    }

    fn watches(&self, node: NodeId) -> bool {
        !self.over && self.shows(node)
    }

    fn record(&mut self, time: Time, trace_event: TraceEvent) {
        self.over |= time > self.replay.until;
        if self.over && trace_event != TraceEvent::End {
            return;
        }
        let Some(what) = self.translate(time, trace_event).filter(|what| !self.scene.knows(what)) else {
            return;
        };
        self.scene.apply(&what);
        let is_early = time < self.replay.from;
        self.under_way |= !is_early && matches!(what, What::Fault { .. } | What::Move { .. });
        let is_start =
            time == 0 && matches!(what, What::State { .. } | What::Marks { .. } | What::Legitimacy { .. });
        if is_early || (is_start && !self.under_way) {
            self.replay.opening.apply(&what);
        } else {
            self.keep(time, what);
        }
    }
}

fn weigh(what: &What) -> (Class, usize) {
    let (class, bytes) = match what {
        What::Send { heartbeat: true, message, .. } => (Class::Heartbeat, message.bytes()),
        What::Send { message, .. } => (Class::Message, message.bytes()),
        What::Drop { heartbeat, .. } => (if *heartbeat { Class::Heartbeat } else { Class::Message }, 0),
        What::Bit { .. } | What::Timer { .. } => (Class::Message, 0),
        What::Print { text, .. } => (Class::Message, text.len()),
        What::State { variables, .. } | What::Move { variables, .. } => (Class::Other, variables.bytes()),
        What::Fault { nodes, fault, .. } => (Class::Other, size_of_val(&nodes[..]) + fault.len()),
        What::Interference { links, .. } => (Class::Other, size_of_val(&links[..])),
        What::Lift { .. }
        | What::Marks { .. }
        | What::Legitimacy { .. }
        | What::Suspicion { .. }
        | What::Violation { .. } => (Class::Other, 0),
    };
    (class, 1 + bytes / BYTES_PER_EVENT)
}

fn cut(truncation: &mut Truncation, class: Class) -> &mut Option<Time> {
    match class {
        Class::Heartbeat => &mut truncation.heartbeats_from_ns,
        Class::Message => &mut truncation.messages_from_ns,
        Class::Other => &mut truncation.all_from_ns,
    }
}
