//! Which method an estimate uses, and for how long.
//!
//! Plain trials come first, and are all that a common event gets. Splitting follows, with ever wider populations,
//! until its runs agree with each other and with all that was seen before. If they never do, plain trials take the
//! rest of the budget: their interval may be wide, or only an upper bound, but it rests on no score.

use faultgap_campaign::Failure;
use faultgap_results::{Confidence, Estimate, Margin};

use super::{
    plain::PlainTrials,
    source::{Caveats, Importance, TrialPath, TrialSource},
    splitting::{Population, Replications, STARTS, Splitter},
};
use crate::workers::{Cost, TrialBudget, Workers};

/// An answer that no later look is to overturn.
pub const SURE: Confidence = Confidence(0.9998);
const FIRST_BATCH: u64 = 64;
const LARGEST_BATCH: u64 = 1 << 17;
/// Plain trials before splitting, and the share of hits with which they go on.
const FIRST_PLAIN: u64 = 2_048;
const COMMON: f64 = 0.002;
/// Plain trials are the cheaper way to show a bound that so many can.
const FEW_PLAIN: f64 = 2e5;
const WIDTHS: [u64; 5] = [128, 512, 2_048, 8_192, 32_768];
/// Fewer runs, or a wider interval, say too little of their own tail.
const LEAST_RUNS: u64 = 24;
const WIDEST_SPLIT: f64 = 0.25;
/// These are enough for a test, if they come out so many times above or below its bound.
const FIRST_RUNS: u64 = 6;
const FAR: f64 = 30.0;

#[derive(Clone, Copy)]
pub struct Goal {
    /// As a share of the chance.
    pub within: f64,
    /// A chance to be compared with. If the event is never seen, the work ends once it is shown to be rarer.
    pub bound: Option<f64>,
    /// The work ends as soon as the chance is [surely](SURE) to one side of the bound.
    pub is_a_test: bool,
    /// Splitting need not follow the event below this chance.
    pub depth: f64,
    pub budget: TrialBudget,
}

/// What an estimate has found, and what that took.
#[derive(Default)]
pub struct ChanceEstimate {
    pub plain: PlainTrials,
    /// If splitting can be trusted.
    pub split: Option<Replications>,
    pub cost: Cost,
    pub caveats: Caveats,
}

impl ChanceEstimate {
    /// The chance that the event is sure, and that it is possible.
    pub fn chances(&self, confidence: Confidence) -> [Estimate; 2] {
        self.split.as_ref().map_or_else(|| self.plain.chances(confidence), |runs| runs.chances(confidence))
    }

    /// How many times too wide its interval is, apart from what censoring hides.
    pub fn excess(&self, within: f64) -> f64 {
        Margin::Share(within).excess(self.chances(Confidence::USUAL)[1])
    }

    pub fn example(&self) -> Option<TrialPath> {
        let of_runs = self.split.iter().flat_map(|split| &split.runs).find_map(|run| run.example.clone());
        self.plain.example.clone().or(of_runs)
    }

    /// Whether splitting has led to the event itself.
    pub fn has_split_all_the_way(&self) -> bool {
        self.split.as_ref().is_some_and(|runs| runs.levels.last() == Some(&Importance::EVENT))
    }
}

pub fn find(source: &dyn TrialSource, workers: &Workers, goal: Goal) -> Result<ChanceEstimate, Failure> {
    let mut search =
        Estimator { source, workers, goal, found: ChanceEstimate::default(), highest_discarded: 0.0 };
    let to_show_bound =
        goal.bound.filter(|_| goal.is_a_test).map(|bound| 10.0 / bound).filter(|&trials| trials <= FEW_PLAIN);
    let first = to_show_bound.map_or(FIRST_PLAIN, |trials| FIRST_PLAIN.max(trials as u64));
    search.plain_while(|plain| {
        plain.cost.trials < first || plain.possible as f64 >= COMMON * plain.cost.trials as f64
    })?;
    if !search.is_done(goal.within) && !search.split()? {
        search.plain_while(|_| true)?;
    }
    Ok(search.found)
}

struct Estimator<'a> {
    source: &'a dyn TrialSource,
    workers: &'a Workers,
    goal: Goal,
    found: ChanceEstimate,
    /// The highest mean of the runs that were given up.
    highest_discarded: f64,
}

impl Estimator<'_> {
    fn is_done(&self, within: f64) -> bool {
        let (found, Goal { bound, is_a_test, .. }) = (&self.found, self.goal);
        let decides = |bound: f64| match found.chances(if is_a_test { SURE } else { Confidence::USUAL })[1] {
            chance if is_a_test => chance.high < Some(bound) || chance.low > Some(bound),
            chance => chance.value == 0.0 && chance.high <= Some(bound),
        };
        found.cost.trials > 0 && (found.excess(within) <= 1.0 || bound.is_some_and(decides))
    }

    /// How many more plain trials it would take, by those so far.
    fn plain_needs(&self) -> u64 {
        let plain = &self.found.plain;
        let excess = Margin::Share(self.goal.within).excess(plain.chances(Confidence::USUAL)[1]);
        (plain.cost.trials as f64 * (excess * excess - 1.0)) as u64
    }

    fn plain_while(&mut self, go_on: impl Fn(&PlainTrials) -> bool) -> Result<(), Failure> {
        while go_on(&self.found.plain) && !self.is_done(self.goal.within) {
            let (so_far, TrialBudget { whole, speculative }) = (self.found.plain.cost, self.goal.budget);
            let needed = if so_far.trials == 0 { u64::MAX } else { self.plain_needs() };
            let [whole, speculative] =
                [whole, speculative].map(|budget| budget.less(self.found.cost).pays_for(so_far));
            let left = if needed <= whole { whole } else { speculative };
            let wanted = needed.clamp(so_far.trials / 50, so_far.trials).clamp(FIRST_BATCH, LARGEST_BATCH);
            if left == 0 {
                break;
            }
            self.workers.expect(needed.min(left));
            let afresh = |index| {
                self.source.run(TrialPath { replicate: so_far.trials + index, splits: Vec::new() }, None)
            };
            let batch = PlainTrials::of(&self.workers.trials(wanted.min(left), afresh)?);
            self.found.cost += batch.cost;
            self.found.caveats.add(batch.caveats);
            self.found.plain.add(batch);
        }
        Ok(())
    }

    fn pay_for(&mut self, run: &mut Population) {
        self.found.cost += run.cost;
        self.found.caveats.add(run.caveats);
        self.found.plain.add(std::mem::take(&mut run.starts));
    }

    /// Whether it has left runs that can be trusted.
    fn split(&mut self) -> Result<bool, Failure> {
        let importance_kinds = self.source.importance_kinds()?;
        for (width, &kind) in
            WIDTHS.into_iter().flat_map(|width| importance_kinds.iter().map(move |kind| (width, kind)))
        {
            let (spent, sample, starts) = (self.found.cost, self.found.plain.cost, STARTS * width);
            let left = self.goal.budget.speculative.less(spent);
            // The starts count as plain trials. Continuations may take half of what is left after them.
            let may_spend =
                |cost: Cost| 2 * cost.trials <= left.trials + starts && cost.work <= left.work / 4 * 3;
            if left.pays_for(sample) < starts || self.plain_needs() <= LEAST_RUNS * starts {
                break;
            }
            self.workers.expect(LEAST_RUNS * starts);
            let splitter = Splitter { source: self.source, workers: self.workers, kind, width };
            let (mut pilot, levels) = splitter.pilot(sample.trials, self.goal.depth, may_spend)?;
            self.pay_for(&mut pilot);
            if let Some(levels) = levels
                && self.repeat(splitter, levels, pilot.cost)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds runs, each of which costs about `each`, until there are enough. False if they cannot be trusted.
    fn repeat(&mut self, splitter: Splitter, levels: Vec<Importance>, each: Cost) -> Result<bool, Failure> {
        let (within, starts) = (self.goal.within.min(WIDEST_SPLIT), STARTS * splitter.width);
        let (mut runs, mut wanted) = (Replications { levels, runs: Vec::new() }, LEAST_RUNS);
        loop {
            let (have, first) = (runs.runs.len() as u64, self.found.plain.cost.trials);
            let affordable = self.goal.budget.whole.less(self.found.cost).pays_for(each) / each.trials;
            if have + affordable < LEAST_RUNS {
                return Ok(false);
            }
            // Runs differ in cost, so the last of the budget is spent by halves.
            let batch = (wanted - have).min(affordable.div_ceil(2)).min(have.max(FIRST_RUNS));
            self.workers.expect((wanted - have).min(affordable) * each.trials);
            for mut run in
                self.workers.each(batch, |index| splitter.run(first + index * starts, &runs.levels))?
            {
                self.pay_for(&mut run);
                runs.runs.push(run);
            }
            let (have, chance) = (have + batch, runs.chances(Confidence::USUAL)[1].value);
            let is_trusted = runs.agree() && self.admits(&runs);
            if have > FIRST_RUNS && !is_trusted {
                self.highest_discarded = self.highest_discarded.max(chance);
                return Ok(false);
            }
            let is_far = self.goal.bound.is_some_and(|bound| chance < bound / FAR || chance > bound * FAR);
            self.found.split = Some(runs);
            if is_trusted
                && (have >= LEAST_RUNS || is_far && self.goal.is_a_test)
                && (batch == 0 || self.is_done(within))
            {
                return Ok(true);
            } else if have >= LEAST_RUNS {
                wanted = ((have as f64 * self.found.excess(within).powi(2)) as u64).max(have + have / 8);
            }
            runs = self.found.split.take().expect("they were just put there");
        }
    }

    /// Whether the plain trials, and the runs that were given up, leave room for so low a chance. Each of those is
    /// unbiased too, and may have met a way to the event that these runs have missed.
    fn admits(&self, runs: &Replications) -> bool {
        let high = runs.chances(Confidence::USUAL)[1].high.unwrap_or(1.0);
        self.found.plain.chances(Confidence(0.99))[1].low <= Some(high)
            && self.highest_discarded <= 4.0 * high
    }
}
