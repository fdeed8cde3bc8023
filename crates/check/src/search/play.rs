//! Runs a candidate and measures it.

use faultgap_kernel::{Key, Stream};
use faultgap_topology::NodeId;
use rand::{RngExt, seq::IndexedRandom};

use super::{
    best_picks::BestPicks,
    candidate::{Candidate, Pick, Policy},
};
use crate::{Adversary, Case, Machine, Measure, Purpose, Step, adversary::keep_apart, choices::Tape};

/// The greedy policy tries at most this many nodes.
const GREEDY_TRIES: usize = 16;

/// Compared field by field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score {
    /// The run never settles, and the measure has no bound, or it breaks an invariant.
    pub endless: bool,
    pub value: u64,
    pub steps: u64,
}

pub struct Player {
    pub machine: Machine,
    pub measure: Measure,
    pub most_steps: u64,
    /// Rules run so far.
    pub work: u64,
    /// Only for a measure that adds up along a run.
    best_picks: Option<BestPicks>,
    tape: Tape,
    movers: Vec<NodeId>,
    /// The nodes that have changed, for a measure of spread.
    changed: Vec<NodeId>,
    has_changed: Vec<bool>,
}

impl Player {
    pub fn new(machine: Machine, measure: Measure, most_steps: u64) -> Self {
        let has_changed = vec![false; machine.graph().node_count() as usize];
        Self {
            machine,
            measure,
            most_steps,
            work: 0,
            best_picks: matches!(measure, Measure::Steps | Measure::Moves).then(BestPicks::default),
            tape: Tape::default(),
            movers: Vec::new(),
            changed: Vec::new(),
            has_changed,
        }
    }

    /// Replaces the candidate's picks by those that were made. If a case is given, it gets the steps.
    pub fn play(&mut self, candidate: &mut Candidate, mut case: Option<&mut Case>) -> Score {
        self.machine.load(&candidate.start);
        self.work += 4 + candidate.ranks.len() as u64;
        self.best_picks.iter_mut().for_each(|best_picks| best_picks.begin(&candidate.start));
        self.machine.evaluator.rounds().interrupt();
        self.changed.clear();
        self.has_changed.fill(false);
        let mut planned = std::mem::take(&mut candidate.picks).into_iter();
        candidate.picks.reserve(planned.len());
        let mut draws = Key::new(candidate.seed, 0).stream();
        // After a fault, times count from the last step that began in a legitimate configuration.
        let (mut score, mut last_legitimate) = (Score::default(), 0);
        // Brent's way to find a cycle: compare with the row at the last power of two, unless coins came since.
        let (mut landmark, mut landmark_step, mut by_coins) = (candidate.start.clone(), 0, false);
        let mut moved = None::<Vec<NodeId>>;
        let has_invariants = self.machine.evaluator.has_invariants();
        loop {
            if has_invariants && self.machine.evaluator.broken_invariant(moved.as_deref()).is_some() {
                // Nothing is worse, and the sooner the better.
                return Score { endless: true, value: u64::MAX, steps: u64::MAX - score.steps };
            }
            let (legitimate, output_ok) = self.machine.evaluator.verdicts();
            let is_quiet = self.machine.evaluator.enabled().is_empty();
            if legitimate && is_quiet == self.machine.silent || score.steps == self.most_steps {
                break;
            }
            let repeats = score.steps > landmark_step && !by_coins && self.machine.row.iter().eq(&landmark);
            if is_quiet || repeats {
                score.endless = repeats && !self.measure.is_spread() || is_quiet && self.measure.is_time();
                case.iter_mut().for_each(|case| case.loops_from = repeats.then_some(landmark_step as usize));
                break;
            }
            if score.steps.is_power_of_two() {
                landmark.copy_from_slice(&self.machine.row);
                (landmark_step, by_coins) = (score.steps, false);
            }
            let forced = self.machine.adversary.has_order().then(|| self.machine.next_in_order()).flatten();
            let pick = match forced {
                Some(node) => Some(Pick {
                    node,
                    join_chance: 0,
                    seed: planned.next().map_or_else(|| draws.random(), |pick| pick.seed),
                }),
                None => planned.find(|pick| self.machine.evaluator.is_enabled(pick.node)),
            };
            let advice = || self.best_picks.as_ref().filter(|_| candidate.follows_best_picks)?.advice();
            let pick = pick.or_else(|| advice().filter(|pick| self.machine.evaluator.is_enabled(pick.node)));
            let pick = pick.unwrap_or_else(|| self.by_policy(candidate, &mut draws));
            candidate.picks.push(pick);
            let moves = self.attempt(pick);
            self.best_picks
                .iter_mut()
                .for_each(|best_picks| best_picks.step(&self.machine, score.value, pick));
            by_coins |= self.tape.draws.iter().any(|draw| draw.purpose != Purpose::Privilege);
            if let Some(case) = &mut case {
                case.steps.push(Step { movers: self.movers.clone(), draws: self.tape.draws.clone() });
            }
            if has_invariants {
                self.machine.evaluator.remember();
                moved = Some(self.machine.changes().map(|(node, _)| node).collect());
            }
            score.steps += 1;
            let was_right = if self.measure == Measure::ContainmentTime { output_ok } else { legitimate };
            if legitimate && !candidate.victims.is_empty() {
                last_legitimate = score.steps;
            }
            score.value = self.commit(score, moves, (!was_right).then(|| score.steps - last_legitimate));
        }
        self.best_picks.iter_mut().for_each(|best_picks| best_picks.end(score.value));
        if let Measure::Radius(_) = self.measure {
            let hops = self.machine.graph().search_from(&candidate.victims).depth;
            score.value = self.changed.iter().map(|&node| hops[node as usize].into()).max().unwrap_or(0);
        }
        score
    }

    /// Takes the attempted step, and gives the measure's value after it.
    fn commit(&mut self, score: Score, moves: u32, wrong_for: Option<u64>) -> u64 {
        let value = match self.measure {
            Measure::Moves => score.value + u64::from(moves),
            Measure::Steps => score.steps,
            Measure::StabilizationTime | Measure::ContainmentTime => score.value.max(wrong_for.unwrap_or(0)),
            Measure::Number(role) | Measure::Radius(role) => {
                for (node, its_role) in self.machine.changes() {
                    if its_role <= role && !std::mem::replace(&mut self.has_changed[node as usize], true) {
                        self.changed.push(node);
                    }
                }
                self.changed.len() as u64
            }
            Measure::Rounds => {
                let enabled = self.machine.evaluator.enabled().len();
                let rounds = self.machine.evaluator.rounds();
                let before = rounds.begun;
                rounds.step(enabled);
                self.movers.iter().for_each(|&node| rounds.discharge(node));
                score.value + (rounds.begun - before)
            }
        };
        self.machine.commit();
        value
    }

    fn attempt(&mut self, pick: Pick) -> u32 {
        let key = Key::new(pick.seed.into(), 0);
        let join_chance = match self.machine.adversary {
            Adversary::Central | Adversary::RoundRobin | Adversary::Priority => 0,
            Adversary::Distributed | Adversary::LocallyCentral => pick.join_chance,
            Adversary::Synchronous => 4,
        };
        self.movers.clear();
        self.movers.push(pick.node);
        if join_chance > 0 {
            let joins = |&&node: &&NodeId| {
                node != pick.node && key.at(node.into()).stream().random_ratio(join_chance.into(), 4)
            };
            self.movers.extend(self.machine.evaluator.enabled().iter().filter(joins));
            if self.machine.adversary == Adversary::LocallyCentral {
                self.movers[1..].sort_unstable();
                keep_apart(&mut self.movers, self.machine.graph());
            }
            self.movers.sort_unstable();
        }
        self.tape.draws.clear();
        self.tape.random = Some(key.stream());
        self.work += self.movers.len() as u64;
        self.machine.attempt(&self.movers, &mut self.tape)
    }

    fn by_policy(&mut self, candidate: &Candidate, draws: &mut Stream) -> Pick {
        let rank = |node: NodeId| candidate.ranks[node as usize];
        let pick = Pick { node: 0, join_chance: candidate.join_chance, seed: draws.random() };
        let enabled = self.machine.evaluator.enabled();
        self.work += enabled.len() as u64 / 32;
        // The order of `enabled` depends on earlier runs, and a candidate must play the same every time.
        let node = match candidate.policy {
            Policy::Priority => enabled.iter().copied().min_by_key(|&node| rank(node)),
            Policy::Rotation => {
                let next = candidate.picks.last().map_or(0, |last| rank(last.node) + 1);
                enabled.iter().copied().min_by_key(|&node| rank(node).wrapping_sub(next))
            }
            Policy::Chance => {
                let from = *candidate.ranks.choose(draws).expect("there are nodes");
                enabled.iter().copied().min_by_key(|&node| rank(node).wrapping_sub(from))
            }
            Policy::Greedy => {
                let mut tried = enabled.to_vec();
                tried.sort_unstable_by_key(|&node| rank(node));
                tried.into_iter().take(GREEDY_TRIES).min_by_key(|&node| {
                    self.attempt(Pick { node, join_chance: 0, ..pick });
                    self.work += 1;
                    std::cmp::Reverse(self.machine.enabled_after())
                })
            }
        };
        Pick { node: node.expect("some node is enabled"), ..pick }
    }
}
