//! Runs guarded rules over lossy links.
//!
//! A rule reads its neighbours' states, but over links a node knows only what it has been sent. So each node keeps a cache of
//! each neighbour. It sends a *frame* with its own state whenever that changes, and repeats the frame at every heartbeat, which
//! mends both lost frames and corrupted caches. `cached` moves on the caches, which may be stale. `atomic` uses them only to
//! decide when to try, and then moves on states that it has had confirmed.
//!
//! # Who talks to it
//! The kernel calls a [`Transport`] with each frame, timer and fault. The true states of all nodes lie in the observer. The
//! transport reads a node's own state there to build its frames, and gives the observer each move. No node reads another's.
//!
//! # The states of a node
//! 1. It is *idle* until its guard holds on its caches.
//! 2. It then *backs off* for a random time, so that neighbours seldom try together. Under `cached` it now moves.
//! 3. Under `atomic` it makes an *attempt*: it sends a random ticket, and polls the neighbours that have not echoed it. With
//!    every echo in, it moves on the views that came with them. A higher ticket or a long stall ends the attempt without a
//!    move. Either way it is idle again. [`atomic`] says why those views are true.
//!
//! Every event at a node ends in [`Transport::step`], which leaves the node with nothing more to do. [`settling`] counts all that
//! could still cause a move, so that the trial knows the very moment at which the network has settled.

mod atomic;
mod audit;
mod faults;
mod frames;
mod heartbeat;
mod memory;
#[cfg(test)]
mod proof;
mod settings;
mod settling;

use std::sync::Arc;

use faultgap_kernel::{
    Ending, Key, Network, Process, Record, Stage, Status, Stream, Subject, Time, Timer,
    fault::{Disturbance, Scope},
    trace::Trace,
    whereabouts,
};
use faultgap_metrics::{self as metrics, Metric};
use faultgap_topology::{Graph, LinkId, NodeId};
use frames::Occasion;
use memory::{Content, Frame, NodeMemory, Port, Ticket};
use rand::RngExt;
pub use settings::{AtomicSettings, CachedSettings, Parameters};
use settling::PendingWork;

use crate::{Neighbour, Neighbours, Rules, Start, observer::RulesObserver, rules::SampledChoices};

pub static ATTEMPTS: Metric = Metric::count("attempts", "attempts").lower_is_better();
pub static FORGED_ECHOES: Metric = Metric::count("forged_echoes", "forged echoes").lower_is_better();
pub static FALSE_SUSPICIONS: Metric = Metric::count("false_suspicions", "false suspicions").lower_is_better();
pub static WRONG_MOVES: Metric = Metric::count("wrong_moves", "wrong moves").lower_is_better();

const BACKOFF: Timer = 0;
const RETRY: Timer = 1;
const HEARTBEAT: Timer = 2;

type Net<R> = Network<Frame<<R as Rules>::View>>;

#[derive(Default)]
struct Counts {
    heartbeats: u64,
    attempts: u64,
    wrong_moves: u64,
    forged_echoes: u64,
    false_suspicions: u64,
}

pub struct Transport<R: Rules> {
    observer: RulesObserver<R>,
    graph: Arc<Graph>,
    parameters: Parameters,
    key: Key,
    node_key: Key,
    garbage_start: bool,
    /// Until the start: the nodes that will then take a step.
    starters: Option<Vec<NodeId>>,
    nodes: Vec<NodeMemory>,
    ports: Vec<Port<R::View>>,
    /// By link, so that a node's entries form the slice that a rule reads. An empty entry is not `present`.
    caches: Vec<Neighbour<R::View>>,
    /// The views that came with echoes of the node's ticket, and of its survey.
    snapshots: Vec<Neighbour<R::View>>,
    survey_snapshots: Vec<Neighbour<R::View>>,
    pending: PendingWork,
    counts: Counts,
    trace: Trace,
}

impl<R: Rules> Transport<R> {
    /// Begins with true caches, which the neighbours know that they have sent.
    pub fn new(observer: RulesObserver<R>, parameters: Parameters, stage: &Stage, start: &Start) -> Self {
        let (graph, seen) = (stage.graph.clone(), observer.truth.seen());
        let port = |link: LinkId| {
            let back = graph.reverse(link);
            let Neighbour { view, digest, present } = seen[back as usize].clone();
            Port {
                back,
                out: Some(Content { view, digest, ..Content::default() }),
                down: !present,
                ..Port::default()
            }
        };
        let phases = stage.key.named("phases");
        let memory = |node: NodeId| NodeMemory {
            next_beat: phases.at(node.into()).stream().random_range(0..parameters.heartbeat),
            source: graph.links(node).start,
            asleep: true,
            changed: true,
            ..NodeMemory::default()
        };
        let empty_if = |needed: bool| vec![Neighbour::default(); if needed { seen.len() } else { 0 }];
        Self {
            nodes: graph.nodes().map(memory).collect(),
            ports: (0..graph.link_count()).map(port).collect(),
            caches: seen.to_vec(),
            snapshots: empty_if(parameters.atomic),
            survey_snapshots: empty_if(parameters.atomic && observer.truth.rules.largest_digest().is_some()),
            key: stage.key.named("transport"),
            node_key: stage.key.named("nodes"),
            garbage_start: *start == Start::Random { scope: Scope::Node },
            starters: Some(Vec::new()),
            pending: PendingWork::default(),
            counts: Counts::default(),
            trace: stage.trace.clone(),
            observer,
            graph,
            parameters,
        }
    }

    #[inline]
    fn has_digests(&self) -> bool {
        self.observer.truth.rules.largest_digest().is_some()
    }

    /// Whether tickets are relayed a second hop.
    #[inline]
    fn surveys(&self) -> bool {
        self.has_digests() && self.parameters.atomic
    }

    #[inline]
    fn caches(&self, node: NodeId) -> Neighbours<'_, R::View> {
        Neighbours(&self.caches[self.graph.link_indices(node)])
    }

    /// The key of the node's next draw.
    #[inline]
    fn next_key(&mut self, node: NodeId) -> Key {
        let draws = &mut self.nodes[node as usize].draws;
        *draws = draws.wrapping_add(1);
        self.node_key.at_pair(node, *draws)
    }

    /// Evaluates the guard on the caches. It must follow every change to them or to the node's state.
    #[inline]
    fn reconsider(&mut self, node: NodeId, now: Time) {
        let enabled =
            self.nodes[node as usize].unheard == 0 && self.observer.truth.could_move(node, self.caches(node));
        let was = std::mem::replace(&mut self.nodes[node as usize].enabled, enabled);
        self.pending.count(was, enabled);
        if enabled {
            self.observer.detect(now);
        }
    }

    /// What follows every event at a node.
    #[inline(always)]
    fn step(&mut self, node: NodeId, occasion: Occasion, network: &mut Net<R>) {
        if self.parameters.atomic {
            self.advance_attempt(node, occasion, network.now());
        }
        let memory = &self.nodes[node as usize];
        if memory.enabled & (memory.ticket == 0) & !network.timer_is_set(node, BACKOFF) {
            self.back_off(node, network);
        }
        self.send_frames(node, occasion, network);
        debug_assert!(!self.nodes[node as usize].changed, "a step leaves every frame up to date");
        network.keep_timer(node, RETRY, self.nodes[node as usize].awaited != 0, self.parameters.retry);
    }

    /// The same where no frame or timer asks for anything, compiled once for all such places.
    #[inline(never)]
    fn step_unprompted(&mut self, node: NodeId, network: &mut Net<R>) {
        self.step(node, Occasion::Other, network);
    }

    #[inline(never)]
    fn back_off(&mut self, node: NodeId, network: &mut Net<R>) {
        let delay = self.next_key(node).stream().random_range(1..=self.parameters.backoff);
        network.set_timer(node, BACKOFF, delay);
    }

    /// Moves on the snapshots under `atomic`, or on the caches under `cached`, if they leave the node enabled.
    fn make_move(&mut self, node: NodeId, now: Time) {
        debug_assert!(self.observer.truth.is_up(node), "a crashed node never moves");
        let key = self.next_key(node);
        let read = if self.parameters.atomic { &self.snapshots } else { &self.caches };
        let read = Neighbours(&read[self.graph.link_indices(node)]);
        let made = self.observer.truth.rule(node, read, &mut SampledChoices::new(key));
        self.audit(node, made.as_ref(), key);
        if let Some(made) = made {
            self.observer.step(now, [(node, made)]);
            self.nodes[node as usize].changed = true;
            self.reconsider(node, now);
        }
    }
}

impl<R: Rules> Process for Transport<R> {
    type Message = Frame<R::View>;
    const TIMERS: u32 = 3;

    fn subject(&mut self) -> &mut dyn Subject {
        &mut self.observer
    }

    fn prepare(&mut self, network: &mut Net<R>) {
        if self.parameters.skip_within.is_none() {
            self.wake_all(network);
        }
        if self.garbage_start {
            return self.start_from_garbage(network);
        }
        for node in self.observer.truth.enabled().to_vec() {
            self.reconsider(node, 0);
            self.step_if_able(node, network);
        }
    }

    fn start(&mut self, network: &mut Net<R>) {
        for node in self.starters.take().unwrap_or_default() {
            self.reconsider(node, 0);
            self.step_if_able(node, network);
        }
    }

    #[inline(always)]
    fn on_message(&mut self, node: NodeId, link: LinkId, frame: Frame<R::View>, network: &mut Net<R>) {
        whereabouts::set_time(network.now());
        let is_current = self.count_arrived(link, &frame);
        let port = self.ports[link as usize].back;
        let forged_echoes = self.counts.forged_echoes;
        let mut is_news = self.hear(node, port, &frame.content, network.now());
        if self.parameters.atomic {
            is_news |= self.receive_tickets(node, port, &frame);
        }
        // Under `atomic`, only a frame that vouches for a move is believed.
        if frame.garbled
            && network.is_forged()
            && (!self.parameters.atomic || self.counts.forged_echoes > forged_echoes)
        {
            self.observer.note_misled(network.now(), node);
        }
        // A step leaves nothing for the next one to do, and about half of all frames say nothing new.
        if is_news | frame.poll | self.nodes[node as usize].changed {
            if is_current && self.observer.truth.is_present(port) {
                self.set_dirty(link, false);
            } else {
                self.compare_ends(link);
            }
            self.step(node, Occasion::Frame { port, poll: frame.poll }, network);
        }
    }

    #[inline]
    fn on_timer(&mut self, node: NodeId, timer: Timer, network: &mut Net<R>) {
        whereabouts::set_time(network.now());
        let memory = &self.nodes[node as usize];
        match timer {
            HEARTBEAT => return self.beat(node, network),
            RETRY => {
                self.note_stall(node);
                return self.step(node, Occasion::Retry, network);
            }
            _ if !memory.enabled || memory.ticket != 0 => {}
            _ if self.parameters.atomic => self.begin_attempt(node),
            _ => self.make_move(node, network.now()),
        }
        self.step_unprompted(node, network);
    }

    fn on_disturbance(&mut self, disturbance: &Disturbance, network: &mut Net<R>) {
        self.apply_fault(disturbance, network);
    }

    /// Heartbeats that were skipped are made up first, so that they keep the draws of their own time.
    fn rekey(&mut self, key: Key, network: &mut Net<R>) {
        self.wake_all(network);
        self.node_key = key.named("nodes");
    }

    fn score(&mut self, now: Time) -> Option<f64> {
        self.observer.score(now).or_else(|| self.longest_silence())
    }

    fn garble(&mut self, link: LinkId, frame: &mut Frame<R::View>, draws: &mut Stream) {
        self.damage_frame(link, frame, draws);
    }

    fn on_discard(&mut self, link: LinkId, frame: Frame<R::View>) {
        self.count_arrived(link, &frame);
    }

    #[inline]
    fn status(&self, _drained: bool) -> Status {
        self.observer.status(self.pending.causes == 0, self.pending.tainted_attempts == 0)
    }

    fn measure(&mut self, _: &Ending, record: &mut Record, network: &Net<R>) {
        debug_assert_eq!(self.pending.causes, self.recount_causes(), "the running count has drifted");
        self.observer.measure(record);
        let skipped: u64 = self.graph.nodes().map(|node| self.skipped_heartbeats(node, network)).sum();
        let Counts { heartbeats, attempts, wrong_moves, forged_echoes, false_suspicions } = self.counts;
        record.count(&metrics::HEARTBEATS, heartbeats + skipped);
        record.count(&WRONG_MOVES, wrong_moves);
        if self.parameters.atomic {
            record.count(&ATTEMPTS, attempts);
            record.count(&FORGED_ECHOES, forged_echoes);
        }
        if self.parameters.patience.is_some() {
            record.count(&FALSE_SUSPICIONS, false_suspicions);
        }
    }
}
