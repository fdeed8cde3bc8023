//! The chance of a rare event by splitting, with fixed effort.
//!
//! A run takes a population of trials through a ladder of levels. Those that reach a level survive, and the others
//! are replaced by continuations of survivors, from the moment at which each reached it and with fresh draws. The
//! product of the shares that survive is the run's estimate.
//!
//! It is unbiased, whatever the score and however many trials tie: the levels were fixed by a pilot that is thrown
//! away, survival depends only on a trial's past, and every survivor can expect as many continuations as any other.
//! The trials of one run are dependent, so the interval is taken over independent runs, and one that died out counts
//! as 0. A poor score shows as runs that disagree, which is what [`Replications::agree`] looks for.

use std::sync::Arc;

use faultgap_campaign::Failure;
use faultgap_kernel::{Key, Split};
use faultgap_results::{Confidence, Estimate, HigherMoments};
use faultgap_settings::Duration;
use rand::RngExt;

use super::{
    event::Hit,
    plain::PlainTrials,
    source::{Caveats, Importance, ImportanceKind, Recording, Trajectory, TrialPath, TrialSource},
};
use crate::workers::{Cost, Workers};

/// A run starts with this many times its population. Those trials are its cheapest, and no continuation can make up
/// for a rare start or a rare choice of victims that none of them had.
pub const STARTS: u64 = 16;
/// The share of trials that a level is meant to let through.
const SURVIVING: f64 = 0.4;
/// A pilot gives up if a run's variance would be more than this, as a share of its mean squared.
const MOST_VARIANCE: f64 = 0.4;
/// It also gives up below this chance, since a score may rise for ever and lead nowhere.
const LEAST_CHANCE: f64 = 1e-40;

#[derive(Clone, Copy)]
pub struct Splitter<'a> {
    pub source: &'a dyn TrialSource,
    pub workers: &'a Workers,
    pub kind: ImportanceKind,
    /// How many trials a population is filled up to.
    pub width: u64,
}

/// One population, as far as it has got.
pub struct Population {
    first_replicate: u64,
    trials: Vec<Arc<Trajectory>>,
    /// The chance of each level so far.
    pub reached: Vec<f64>,
    pub starts: PlainTrials,
    pub cost: Cost,
    pub caveats: Caveats,
    /// Once it is over: the chance of a sure hit, and a trial that is one.
    sure: f64,
    pub example: Option<TrialPath>,
}

impl Population {
    fn chance(&self) -> f64 {
        self.reached.last().copied().unwrap_or(1.0)
    }

    fn keep_those_at(&mut self, level: Importance) {
        let before = self.trials.len().max(1);
        self.trials.retain(|trial| trial.peak().reaches(level));
        self.reached.push(self.chance() * self.trials.len() as f64 / before as f64);
    }

    /// The lowest importance that leaves out most of the trials, or else the lowest that leaves out any.
    fn next_level(&self) -> Option<Importance> {
        let mut peaks: Vec<Importance> = self.trials.iter().map(|trial| trial.peak()).collect();
        peaks.sort_unstable_by(Importance::order);
        let upper = &peaks[(peaks.len() as f64 * (1.0 - SURVIVING)) as usize..];
        upper.iter().copied().find(|peak| *peak == Importance::EVENT || !peaks[0].reaches(*peak))
    }
}

impl Splitter<'_> {
    fn start(&self, first_replicate: u64, levels: Option<&[Importance]>) -> Result<Population, Failure> {
        let recording = Some(Recording { kind: self.kind, levels });
        let afresh = |index| {
            self.source.run(TrialPath { replicate: first_replicate + index, splits: Vec::new() }, recording)
        };
        let trials = self.workers.trials(STARTS * self.width, afresh)?;
        let starts = PlainTrials::of(&trials);
        let (trials, cost, caveats) =
            (trials.into_iter().map(Arc::new).collect(), starts.cost, starts.caveats);
        Ok(Population {
            first_replicate,
            trials,
            reached: Vec::new(),
            starts,
            cost,
            caveats,
            sure: 0.0,
            example: None,
        })
    }

    /// Fills the population up with continuations from `level`, which all of its trials have reached.
    fn refill(
        &self,
        run: &mut Population,
        level: Importance,
        levels: Option<&[Importance]>,
    ) -> Result<(), Failure> {
        let (survivors, stage) = (run.trials.len() as u64, run.reached.len() as u64);
        if survivors == 0 || survivors >= self.width {
            return Ok(());
        }
        let first = Key::new(run.first_replicate, stage).stream().random_range(0..survivors);
        let continued = self.workers.trials(self.width - survivors, |index| {
            let parent = &run.trials[((first + index) % survivors) as usize];
            // One that got there only by ending in the event has nothing left to draw.
            let Some(&(at, _)) = parent.records.iter().find(|(_, importance)| importance.reaches(level))
            else {
                return Ok((parent.clone(), Cost::default()));
            };
            let mut path = parent.path.clone();
            path.splits.push(Split { at: Duration(at), key: stage * self.width + index });
            let child = Arc::new(self.source.run(path, Some(Recording { kind: self.kind, levels }))?);
            Ok((child.clone(), child.cost))
        })?;
        for (child, cost) in continued {
            run.cost += cost;
            run.caveats.add(child.caveats);
            run.trials.push(child);
        }
        Ok(())
    }

    /// Finds levels that lead to the event, or to a chance below `depth`. There are none if the trials stop rising,
    /// if too few get past some level for this width, or if `may_spend` refuses what it has cost.
    pub fn pilot(
        &self,
        first_replicate: u64,
        depth: f64,
        may_spend: impl Fn(Cost) -> bool,
    ) -> Result<(Population, Option<Vec<Importance>>), Failure> {
        let (mut run, mut levels, mut variance) = (self.start(first_replicate, None)?, Vec::new(), 0.0);
        while let Some(level) = run.next_level() {
            let before = run.trials.len() as f64;
            run.keep_those_at(level);
            levels.push(level);
            variance += 1.0 / run.trials.len() as f64 - 1.0 / before;
            if variance > MOST_VARIANCE || run.chance() < LEAST_CHANCE {
                break;
            } else if level == Importance::EVENT || run.chance() < depth {
                return Ok((run, Some(levels)));
            } else if !may_spend(run.cost) {
                break;
            }
            self.refill(&mut run, level, None)?;
        }
        Ok((run, None))
    }

    pub fn run(&self, first_replicate: u64, levels: &[Importance]) -> Result<Population, Failure> {
        let mut run = self.start(first_replicate, Some(levels))?;
        for (number, &level) in (1..).zip(levels) {
            run.keep_those_at(level);
            if number < levels.len() {
                self.refill(&mut run, level, Some(levels))?;
            }
        }
        let trials = std::mem::take(&mut run.trials);
        let sure = || trials.iter().filter(|trial| trial.hit == Hit::Yes);
        run.sure = run.chance() * sure().count() as f64 / trials.len().max(1) as f64;
        run.example = sure().next().map(|trial| trial.path.clone());
        Ok(run)
    }
}

/// Independent runs up the same levels.
pub struct Replications {
    pub levels: Vec<Importance>,
    pub runs: Vec<Population>,
}

impl Replications {
    fn mean(&self, confidence: Confidence, of: impl Fn(&Population) -> f64) -> Estimate {
        let Estimate { value, low, high } =
            self.runs.iter().map(of).collect::<HigherMoments>().estimate(self.runs.len() as u64, confidence);
        Estimate { value, low: low.map(|low| low.max(0.0)), high: high.map(|high| high.min(1.0)) }
    }

    /// The chance that the event is sure, and that it is possible.
    pub fn chances(&self, confidence: Confidence) -> [Estimate; 2] {
        [self.mean(confidence, |run| run.sure), self.mean(confidence, Population::chance)]
    }

    pub fn chance_of_level(&self, level: usize) -> Estimate {
        self.mean(Confidence::USUAL, |run| run.reached[level])
    }

    /// Whether the runs are alike enough for their mean to be trusted. Where a few carry it, the ones that would
    /// carry more have probably not come up yet.
    pub fn agree(&self) -> bool {
        let shape: HigherMoments = self.runs.iter().map(Population::chance).collect();
        shape.deviation() < shape.mean() * if self.runs.len() < 100 { 1.0 } else { 1.5 }
    }
}
