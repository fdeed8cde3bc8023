//! Who moves next. Nothing here knows the rules, so it is compiled once.

use std::{cmp::Reverse, sync::Arc};

use faultgap_kernel::{Key, Stream};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, NodeId};
use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};

use super::{
    ranking::{Order, Ranking},
    schedule::{Playback, Schedule},
};

#[derive(Clone, Debug)]
pub enum Daemon {
    Central,
    Distributed,
    LocallyCentral,
    Synchronous,
    RoundRobin(Order),
    Priority(Order),
    Greedy { candidates: u32 },
    Schedule(Arc<Schedule>),
}

impl Daemon {
    /// Refuses nodes that `graph` lacks.
    pub(crate) fn check(&self, graph: &Graph) -> Result<(), Problem> {
        Chooser::new(self, graph, Key::new(0, 0)).map(drop)
    }
}

/// What the greedy daemon maximizes, the first field first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Disorder {
    pub illegitimate: bool,
    /// A large step in a level settles much at once, so small ones waste more moves.
    pub level_shift: Reverse<u64>,
    /// Wrong nodes, privileges and enabled nodes.
    pub unrest: u64,
}

/// A configuration, as a daemon sees it.
pub trait EnabledSet {
    fn graph(&self) -> &Graph;
    fn enabled(&self) -> &[NodeId];
    fn is_enabled(&self, node: NodeId) -> bool;

    /// The nodes that have been enabled or disabled since the last call. The first call gives all enabled ones.
    fn take_flips(&mut self, flips: &mut Vec<NodeId>);

    /// How far from rest the network would be if `node` moved, unless that is less than `to_match`.
    fn disorder_after(&mut self, node: NodeId, coins: Key, to_match: Option<&Disorder>) -> Option<Disorder>;
}

/// A daemon at work in one trial.
pub enum Chooser {
    Central,
    Distributed,
    /// With the nodes that are taken, while a step is being put together.
    LocallyCentral(Vec<bool>),
    Synchronous,
    Ranked(Ranking),
    Greedy(usize, Key),
    Schedule(Box<Playback>),
}

impl Chooser {
    pub fn new(daemon: &Daemon, graph: &Graph, key: Key) -> Result<Self, Problem> {
        Ok(match daemon {
            Daemon::Central => Self::Central,
            Daemon::Distributed => Self::Distributed,
            Daemon::LocallyCentral => Self::LocallyCentral(vec![false; graph.node_count() as usize]),
            Daemon::Synchronous => Self::Synchronous,
            Daemon::RoundRobin(order) => Self::Ranked(Ranking::new(order, true, graph, key)?),
            Daemon::Priority(order) => Self::Ranked(Ranking::new(order, false, graph, key)?),
            Daemon::Greedy { candidates } => Self::Greedy(*candidates as usize, key.named("guesses")),
            Daemon::Schedule(schedule) => Self::Schedule(Playback::new(schedule, graph)?.into()),
        })
    }

    /// Puts at least one enabled node in `chosen`, which is empty. There must be one.
    pub fn choose(&mut self, nodes: &mut dyn EnabledSet, draws: &mut Stream, chosen: &mut Vec<NodeId>) {
        match self {
            Self::Central => chosen.extend(nodes.enabled().choose(draws)),
            Self::Distributed => {
                while chosen.is_empty() {
                    chosen.extend(nodes.enabled().iter().filter(|_| draws.random()));
                }
            }
            Self::LocallyCentral(taken) => {
                Self::Distributed.choose(nodes, draws, chosen);
                chosen.shuffle(draws);
                let graph = nodes.graph();
                chosen.retain(|&node| {
                    taken[node as usize] = !graph.neighbours(node).iter().any(|&other| taken[other as usize]);
                    taken[node as usize]
                });
                chosen.iter().for_each(|&node| taken[node as usize] = false);
            }
            Self::Synchronous => chosen.extend(nodes.enabled()),
            Self::Ranked(ranking) => chosen.extend(ranking.next(nodes)),
            Self::Greedy(candidates, guesses) => {
                // The sample is in random order, which breaks ties. The coins are not those of the real move.
                chosen.extend(nodes.enabled().sample(draws, *candidates));
                if chosen.len() > 1 {
                    let coins = guesses.at(draws.random());
                    let mut worst: Option<(Disorder, NodeId)> = None;
                    for node in chosen.drain(..) {
                        let to_match = worst.as_ref().map(|(disorder, _)| disorder);
                        worst = nodes
                            .disorder_after(node, coins, to_match)
                            .map(|disorder| (disorder, node))
                            .or(worst);
                    }
                    chosen.extend(worst.map(|(_, node)| node));
                }
            }
            Self::Schedule(playback) => playback.choose(nodes, draws, chosen),
        }
    }
}
