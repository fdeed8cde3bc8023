//! A process as the checker sees it: nodes that can be given any state, and asked what they do about one event.
//!
//! The handlers are the real ones. Each whole number that they draw is tried in turn. Nothing else may sway them but
//! their declared state, so a process that keeps more, reads the time or draws in any other way is refused.

use std::{cell::Cell, collections::HashSet, ops::RangeInclusive};

use faultgap_kernel::{Key, Message, Stage, Time, Timer, fault::Recovery, trace::Trace};
use faultgap_observer::Invariants;
use faultgap_rules::actors::{Actors, Event, Local, Reaction, Stopped};
use faultgap_rules::{Setup, Start};
use faultgap_settings::{inline, inline_pairs};
use faultgap_state::given_states;
use faultgap_topology::{LinkId, NodeId};

use super::{
    judge::Judge,
    nodes::{self, Nodes},
    outbox::Backend,
};
use crate::{Handlers, Kinds};

/// The most ways in which the draws of one call can fall, and the most draws in one of them.
const MOST_PATHS: u64 = 65_536;
const MOST_DRAWS: usize = 1024;
/// A handler also runs at this time, some two weeks in, to catch one that acts on a timestamp.
const MUCH_LATER: Time = 1_234_567_890_123_457;

/// What one run of a handler does.
#[derive(Default)]
struct Recorder {
    now: Time,
    first_link: LinkId,
    timers: u16,
    sends: Vec<(u32, Vec<u8>)>,
    /// The values to draw, each with its range. Those past the end are the least, and join the list.
    tape: Vec<(i64, RangeInclusive<i64>)>,
    draws: Vec<Option<i64>>,
    has_drawn_too_much: bool,
    has_read_clock: Cell<bool>,
    has_read_time: Cell<bool>,
}

impl<M: Message> Backend<M> for Recorder {
    fn now(&self) -> Time {
        self.now
    }

    fn send(&mut self, link: LinkId, message: &M) {
        self.sends.push((
            link - self.first_link,
            postcard::to_allocvec(message).expect("a message can be encoded"),
        ));
    }

    fn set_timer(&mut self, _: NodeId, timer: Timer, _: Time) -> Time {
        self.timers |= 1 << timer;
        self.now
    }

    fn cancel_timer(&mut self, _: NodeId, timer: Timer) {
        self.timers &= !(1 << timer);
    }

    fn tracing(&self) -> Option<&Trace> {
        None
    }

    fn draw(&mut self, _: NodeId, values: &RangeInclusive<i64>) -> Option<i64> {
        let used = self.draws.len();
        self.has_drawn_too_much |= used >= MOST_DRAWS || values.end().abs_diff(*values.start()) >= MOST_PATHS;
        let is_tried = !self.has_drawn_too_much && !values.is_empty();
        self.tape.extend((is_tried && used == self.tape.len()).then(|| (*values.start(), values.clone())));
        *self.draws.push_mut(is_tried.then(|| self.tape[used].0))
    }

    fn keeps_time(&self) -> bool {
        false
    }

    fn note_clock(&self) {
        self.has_read_clock.set(true);
    }

    fn note_time(&self) {
        self.has_read_time.set(true);
    }
}

pub struct Checked<H: Handlers> {
    nodes: Nodes<H>,
    judge: Judge<H>,
    invariants: Invariants<H, H::State, H::Memory>,
    start: Option<Vec<H::State>>,
}

fn refused<T>(reason: impl Into<String>) -> Result<T, Stopped> {
    Err(Stopped::Refused(reason.into()))
}

fn too_many_paths<T>() -> Result<T, Stopped> {
    refused(format!(
        "makes draws that can fall in over {MOST_PATHS} ways in one call, so a check cannot try each"
    ))
}

impl<H: Handlers> Checked<H> {
    pub fn new(options: &H::Options, stage: &Stage, setup: &Setup) -> Self {
        let stricter = H::for_check(options);
        let options = stricter.as_ref().unwrap_or(options);
        let (mut nodes, mut tests) = (Nodes::<H>::new(options, stage, setup), H::tests(options));
        let start = match &setup.start {
            Start::States { states } => {
                given_states(&stage.graph, |node| nodes.protocol.variables(node), states).ok()
            }
            _ => None,
        };
        let invariants = Invariants::new(std::mem::take(&mut tests.invariants), &nodes.states);
        Self { judge: Judge::new(tests, &mut nodes), nodes, invariants, start }
    }

    fn write(&mut self, node: NodeId, local: &Local) {
        let state = self.nodes.layout(node).state(&local.values);
        self.nodes.write(node, state);
        self.nodes.presence.set_up(node, !local.is_down);
    }

    fn health(&self) -> Result<(), Stopped> {
        self.nodes.failure().map_or(Ok(()), |reason| Err(Stopped::Failed(reason.to_owned())))
    }

    fn read(&mut self, node: NodeId) -> Result<Vec<i64>, Stopped> {
        self.health()?;
        if let Some(what) =
            self.nodes.protocol.undeclared(self.nodes.node(node), &self.nodes.memories[node as usize])
        {
            return refused(format!("keeps {what}, and a check sees only the values of declared variables"));
        }
        self.nodes.reveal(node).map_err(Stopped::Failed)?;
        Ok(self.nodes.layout(node).values(&self.nodes.states[node as usize]))
    }

    /// Runs one handler, with the draws on the recorder's tape.
    fn run(
        &mut self,
        node: NodeId,
        local: &Local,
        event: &Event,
        recorder: &mut Recorder,
    ) -> Result<Reaction, Stopped> {
        let links = self.nodes.graph.links(node);
        (recorder.first_link, recorder.timers) = (links.start, local.timers);
        self.write(node, local);
        self.nodes.context.draw_counts[node as usize] = 0;
        let event = match event {
            Event::Start => Some(nodes::Event::Start),
            Event::Timer(timer) => Some(nodes::Event::Timer(*timer)),
            Event::Message(port, bytes) => {
                Some(nodes::Event::Message(self.nodes.graph.reverse(links.start + port), decode(bytes)))
            }
            Event::Crash => None,
            Event::Recover => {
                self.nodes.lose(node, Recovery::Stable, Key::new(0, 0));
                Some(nodes::Event::Start)
            }
        };
        event.into_iter().for_each(|event| self.nodes.handle(node, event, recorder));
        if recorder.has_read_clock.get() {
            return refused("reads its clock, and a check leaves time out");
        } else if recorder.has_read_time.get() {
            return refused(
                "reads `now` for what may be more than a timer's delay, and a check leaves time out",
            );
        } else if recorder.has_drawn_too_much {
            return too_many_paths();
        } else if self.nodes.context.draw_counts[node as usize] > 0 {
            return refused(
                "draws a fraction for what may be more than a timer's delay, and a check tries only whole numbers",
            );
        }
        let local = Local { values: self.read(node)?, timers: recorder.timers, ..*local };
        let (sends, draws) = (std::mem::take(&mut recorder.sends), std::mem::take(&mut recorder.draws));
        Ok(Reaction { local, sends, draws })
    }

    /// Gives the nodes these states, and asks the invariants.
    fn ask(&mut self, changes: &[(NodeId, &Local)], is_step: bool) -> Option<&'static str> {
        changes.iter().for_each(|&(node, local)| self.write(node, local));
        let moved: Vec<NodeId> = changes.iter().map(|&(node, _)| node).collect();
        moved.iter().for_each(|&node| _ = self.judge.look(node, &mut self.nodes, true));
        self.invariants.broken(&self.nodes.protocol, &self.nodes.all(self.judge.totals, &moved), is_step)
    }
}

fn decode<M: Message>(bytes: &[u8]) -> M {
    postcard::from_bytes(bytes).expect("a message can be decoded")
}

impl<H: Handlers> Actors for Checked<H> {
    fn initial(&mut self, node: NodeId) -> Result<Local, Stopped> {
        if self.nodes.context.draw_counts[node as usize] > 0 {
            return refused("draws in `init`, where a check cannot try each value");
        }
        self.start.iter().for_each(|states| self.nodes.write(node, states[node as usize].clone()));
        Ok(Local { values: self.read(node)?, ..Local::default() })
    }

    fn reactions(&mut self, node: NodeId, local: &Local, event: &Event) -> Result<Vec<Reaction>, Stopped> {
        let (mut reactions, recorder) = (Vec::new(), &mut Recorder::default());
        let mut known = HashSet::new();
        for _ in 0..MOST_PATHS {
            recorder.now = 0;
            let reaction = self.run(node, local, event, recorder)?;
            if known.insert((reaction.local.clone(), reaction.sends.clone())) {
                recorder.now = MUCH_LATER;
                if !self.run(node, local, event, recorder)?.is_like(&reaction) {
                    return refused("acts on the time, and a check leaves time out");
                }
                reactions.push(reaction);
            }
            while recorder.tape.pop_if(|(value, values)| value == values.end()).is_some() {}
            let Some((value, _)) = recorder.tape.last_mut() else { return Ok(reactions) };
            *value += 1;
        }
        too_many_paths()
    }

    fn broken(
        &mut self,
        locals: &[Local],
        step: Option<(NodeId, &Local)>,
    ) -> Result<Option<&'static str>, Stopped> {
        let mut all: Vec<(NodeId, &Local)> = (0..).zip(locals).collect();
        let broken = match step {
            _ if self.invariants.is_empty() => None,
            None => self.ask(&all, false),
            Some((node, before)) => {
                let after = std::mem::replace(&mut all[node as usize].1, before);
                let is_step = before.is_down == after.is_down;
                if is_step && before.values == after.values {
                    return Ok(None);
                }
                self.ask(&all, false);
                // A trial also looks at a node that has lost its memory, and has yet to start again.
                let has_lost = before.is_down && self.nodes.lose(node, Recovery::Stable, Key::new(0, 0));
                let lost =
                    has_lost.then(|| self.read(node)).transpose()?.map(|values| Local { values, ..*before });
                lost.and_then(|lost| self.ask(&[(node, &lost)], false))
                    .or_else(|| self.ask(&[(node, after)], is_step))
            }
        };
        self.health().map(|()| broken)
    }

    fn show(&self, node: NodeId, values: &[i64]) -> String {
        inline_pairs(&self.nodes.layout(node).show(values))
    }

    fn show_message(&self, message: &[u8]) -> String {
        inline(&decode::<H::Message>(message).show(&self.nodes.protocol.fields()))
    }

    fn timer_name(&self, timer: Timer) -> String {
        self.nodes.protocol.timer_name(timer).to_owned()
    }
}
