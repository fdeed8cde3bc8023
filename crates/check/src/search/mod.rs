//! Looks for a bad run where there are too many to try them all.
//!
//! Many chains each climb from a random guess at a start and a daemon. Round by round, the better chains go on and
//! get more of the budget. Each chain has its own draws, so the number of threads changes nothing.

mod best_picks;
mod candidate;
mod play;

use std::sync::atomic::{AtomicU64, Ordering};

pub use candidate::Origin;
use candidate::{Candidate, Generator};
use faultgap_kernel::Key;
use play::{Player, Score};
use rand::RngExt;
use rayon::prelude::*;

use crate::{Case, Machine, Measure, Unfinished, Watch, Worst};

/// The chains in each round.
const ROUNDS: [usize; 3] = [64, 32, 16];

pub struct GuidedSearch<'a> {
    /// Makes the machine of a replicate. They may differ in network, constants and configuration.
    pub machine: &'a (dyn Fn(u64) -> Machine + Sync),
    pub origin: Origin,
    pub measure: Measure,
    /// The most steps in one run.
    pub most_steps: u64,
    /// How many times rules may be run.
    pub budget: u64,
    pub key: Key,
}

#[derive(Clone)]
struct Chain {
    replicate: u64,
    best: Option<(Score, Candidate)>,
}

impl GuidedSearch<'_> {
    /// The worst run found, and the replicate that it belongs to.
    pub fn run(&self, watch: Watch) -> Result<(u64, Worst), Unfinished> {
        let mut chains: Vec<Chain> =
            (0..ROUNDS[0] as u64).map(|replicate| Chain { replicate, best: None }).collect();
        let spent = AtomicU64::new(0);
        let report = |work| watch(spent.fetch_add(work, Ordering::Relaxed) + work, self.budget);
        for (round, count) in (0..).zip(ROUNDS) {
            // The best quarter of the last round's chains are each taken further in several ways.
            let parents = if round == 0 { count } else { chains.len() / 4 };
            let starts: Vec<(u64, &Chain)> =
                (0..).zip(chains[..parents].iter().cycle().take(count)).collect();
            let share = self.budget / (ROUNDS.len() * count) as u64;
            let climb = |&(index, chain): &(u64, &Chain)| {
                self.climb(chain, self.key.at(round).at(index), share, &report)
            };
            chains = starts
                .par_iter()
                .with_max_len(1)
                .map(climb)
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Result<_, _>>()?;
            chains.sort_by_key(|chain| std::cmp::Reverse(chain.best.as_ref().map(|(score, _)| *score)));
            if chains[0].best.as_ref().is_some_and(|(score, _)| score.endless) {
                break;
            }
        }
        let Chain { replicate, best } = chains.swap_remove(0);
        let (_, mut candidate) = best.expect("every chain plays once");
        let (mut player, generator) = self.set_up(replicate)?;
        let fault =
            matches!(self.origin, Origin::Fault(_)).then(|| (generator.given, candidate.victims.clone()));
        let mut case = Case { start: candidate.start.clone(), fault, ..Case::default() };
        let score = player.play(&mut candidate, Some(&mut case));
        Ok((replicate, Worst { value: (!score.endless).then_some(score.value), case }))
    }

    fn set_up(&self, replicate: u64) -> Result<(Player, Generator<'_>), Unfinished> {
        let machine = (self.machine)(replicate);
        machine.health()?;
        let named = if let Origin::Fault(faults) = &self.origin { faults.named(&machine) } else { None };
        let generator =
            Generator { origin: &self.origin, starts: machine.starts(), given: machine.row.clone(), named };
        // No one run may take more than a chain's share.
        let most_steps = self.most_steps.min((self.budget / (ROUNDS.len() * ROUNDS[0]) as u64).max(1000));
        Ok((Player::new(machine, self.measure, most_steps), generator))
    }

    /// Simulated annealing: a worse guess is sometimes taken, and less often as the budget runs out.
    fn climb(
        &self,
        chain: &Chain,
        key: Key,
        budget: u64,
        report: &impl Fn(u64) -> bool,
    ) -> Result<Chain, Unfinished> {
        let (mut player, generator) = self.set_up(chain.replicate)?;
        let draws = &mut key.stream();
        let temperature = [0.15, 0.4, 1.0, 2.5][draws.random_range(0..4)];
        let (mut best, mut current, mut reported) = (chain.best.clone(), chain.best.clone(), 0);
        while best.as_ref().is_none_or(|(score, _)| !score.endless && player.work < budget) {
            let is_sampling = chain.best.is_none() && player.work < budget / 16;
            let mut candidate = match &current {
                Some((_, current)) if !is_sampling => {
                    let mut varied = current.clone();
                    generator.vary(&mut varied, &player.machine, draws);
                    varied
                }
                _ => generator.fresh(&player.machine, draws),
            };
            if !player.machine.allows(&candidate.start) {
                player.work += candidate.start.len() as u64;
                if best.is_none() && player.work > budget.max(1 << 20) {
                    return Err(Unfinished::Failed(
                        "the protocol's model rules out every start tried".to_owned(),
                    ));
                }
                continue;
            }
            let score = player.play(&mut candidate, None);
            player.machine.health()?;
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, candidate.clone()));
            }
            let slack =
                -temperature * (1.0 - player.work as f64 / budget as f64) * draws.random::<f64>().ln();
            let is_fit = |old: &Score| match self.measure.is_spread() {
                true => score >= *old,
                false => score.value as f64 + slack.max(0.0) >= old.value as f64,
            };
            if current.as_ref().is_none_or(|(old, _)| is_fit(old)) {
                current = Some((score, candidate));
            }
            if player.work - reported > 1 << 16
                && !report(player.work - std::mem::replace(&mut reported, player.work))
            {
                return Err(Unfinished::Interrupted);
            }
        }
        Ok(Chain { best, ..*chain })
    }
}
