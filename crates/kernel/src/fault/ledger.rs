//! What the faults of one trial have done, and what they have yet to do.
//!
//! A *strike* is one turn of a fault's schedule. It does its work in *threads*: chains of steps, each of which may set
//! later ones. Most strikes have one thread, but each crash of a `churn` has its own. A thread's first action opens an
//! *episode*, which closes once the thread is over and the network has settled.

use std::{any::Any, collections::BTreeMap, rc::Rc, sync::Arc};

use faultgap_topology::{Graph, NodeId};

use super::{Action, Effect, holds::Holds, intercept::RuleState};
use crate::{Episode, Key, Time, timeline::Repairs};

pub struct Strike {
    pub fault: usize,
    /// How many times this fault had struck before.
    pub number: u64,
    pub key: Key,
    /// How many keys it has used.
    pub draws: u64,
    pub reach: Reach,
    /// The name of the fault that it has drawn, if it is made of others.
    pub drawn: Option<Arc<str>>,
}

/// How far a strike has got.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    HitNothing,
    ChangedNothing,
    /// Whether it does anything is up to random gaps.
    LeftToChance,
    Applied,
}

#[derive(Default)]
pub struct Thread {
    pub strike: usize,
    /// Its steps that are yet to come.
    pub steps: usize,
    /// Its blocks and conditions that are in force.
    pub in_force: usize,
    pub victims: Vec<NodeId>,
    pub picked: Vec<NodeId>,
    /// While that is open.
    pub episode: Option<usize>,
}

/// An episode as the trial runs. `row` is filled in when it closes.
pub struct EpisodeLog {
    pub row: Episode,
    pub thread: usize,
    pub start: Time,
    pub last_action: Time,
    /// The worst that it has done.
    pub effect: Effect,
    pub overlapped: bool,
    /// [`Ledger::harmful`] as it would be now, had no other episode begun since this one.
    pub harmful_alone: usize,
    pub gap_mark: usize,
    pub timeline_mark: Option<[usize; 2]>,
}

/// A link rule or tap in force.
pub struct Rule {
    pub thread: usize,
    pub effect: Effect,
    pub garbles: bool,
    /// A tap has none.
    pub state: Option<Rc<RuleState>>,
}

/// A fault, and the one that it has drawn.
type Owner = (usize, Option<Arc<str>>);

#[derive(Default)]
pub struct Ledger {
    pub strikes: Vec<Strike>,
    pub threads: Vec<Thread>,
    pub episodes: Vec<EpisodeLog>,
    /// Open episodes whose threads have been over at some time. One may be here twice.
    pub ready_to_close: Vec<usize>,
    /// The episodes that are more than a condition: how many there have been, and how many are open.
    pub harmful: usize,
    pub harmful_open: usize,
    /// Later steps by time, then in the order set, each with its thread.
    pub steps: BTreeMap<(Time, u64), (usize, Action)>,
    /// For each fault, how many of those are its own.
    pub steps_of: Vec<usize>,
    /// The stretches in which the network has not been settled.
    pub gaps: Repairs,
    /// The times of damage, and of the ends of blocks.
    pub restarts: Vec<Time>,
    pub last_action: Time,
    /// How many blocks are in force, and when the latest began.
    pub blocks: usize,
    pub last_block: Time,
    /// How many of the rules in force may garble messages.
    pub garbling: usize,
    pub failure: Option<String>,
    /// For each fault, the edges that it withheld.
    pub withheld: Vec<Vec<(NodeId, NodeId)>>,
    pub(super) serial: u64,
    pub(super) rules: BTreeMap<u64, Rule>,
    pub(super) holds: Holds,
    pub(super) memories: BTreeMap<Owner, Rc<dyn Any>>,
}

impl Ledger {
    pub fn new(withheld: Vec<Vec<(NodeId, NodeId)>>, graph: &Graph) -> Self {
        let mut holds = Holds::default();
        for edge in withheld.iter().flatten().filter_map(|&(a, b)| graph.link(a.min(b), a.max(b))) {
            holds.unlinked.hold(edge);
            holds.withheld.hold(edge);
        }
        Self { steps_of: vec![0; withheld.len()], withheld, holds, ..Self::default() }
    }

    pub fn new_thread(&mut self, strike: usize) -> usize {
        self.threads.push(Thread { strike, ..Thread::default() });
        self.threads.len() - 1
    }

    pub fn fault_of(&self, thread: usize) -> usize {
        self.strikes[self.threads[thread].strike].fault
    }

    pub fn next_step(&self) -> Option<Time> {
        self.steps.keys().next().map(|&(time, _)| time)
    }

    /// Takes the first step that is due by `now`, and gives it with its thread.
    pub fn take_step(&mut self, now: Time) -> Option<(usize, Action)> {
        let (thread, action) = self.steps.first_entry().filter(|step| step.key().0 <= now)?.remove();
        let fault = self.fault_of(thread);
        self.steps_of[fault] -= 1;
        self.threads[thread].steps -= 1;
        Some((thread, action))
    }

    /// Follows each step of a thread.
    pub fn check_if_over(&mut self, thread: usize) {
        let Thread { steps, episode, .. } = self.threads[thread];
        self.ready_to_close.extend(episode.filter(|_| steps == 0));
    }

    /// Follows the faults of time 0.
    pub fn adopt_lasting_conditions(&self) {
        let lasts = |rule: &&Rule| rule.effect == Effect::Condition && self.threads[rule.thread].steps == 0;
        self.rules
            .values()
            .filter(lasts)
            .flat_map(|rule| &rule.state)
            .for_each(|state| state.is_adopted.set(true));
    }

    /// A rule that might have garbled messages, but came into force only as the trial ended, has shown nothing.
    pub fn discount_untried_rules(&mut self, end: Time) {
        for rule in self.rules.values().filter(|rule| rule.garbles) {
            let Thread { strike, episode, .. } = self.threads[rule.thread];
            let episode = episode.map(|episode| &self.episodes[episode]);
            if episode.is_some_and(|entry| entry.start == end && entry.effect < Effect::Damage) {
                self.strikes[strike].reach = Reach::ChangedNothing;
            }
        }
    }

    /// Whether the thread has steps to come that may matter. The end of a condition does not.
    pub fn is_unfinished(&self, thread: usize) -> bool {
        let Thread { steps, episode, .. } = self.threads[thread];
        steps > 0 && episode.is_none_or(|episode| self.episodes[episode].effect > Effect::Condition)
    }
}
