//! Tests a scenario's expectations at one value of the varied key. Every value gets the same replicates.

use faultgap_campaign::{Failure, Plan};
use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_results::{Confidence, Evidence, Expectation, StatRange};

use super::{
    claims,
    search::{Decision, Probe},
};
use crate::{
    rare::{Caveats, CellTrials, ChanceEstimate, Goal, RareEvent, SURE, find},
    workers::{Cost, TrialBudget, Workers},
};

const LARGEST_BATCH: u64 = 1 << 14;
/// For the progress bar.
const VALUES_PER_STAGE: u64 = 12;
/// Splitting stops at this share of a bound, once its score is known to lead to the event.
const FAR_BELOW: f64 = 1e-4;

enum ClaimTest {
    Plain(Box<Evidence>),
    /// With its last finding, and the precision that was asked of that.
    Rare(Box<RareEvent>, Option<(Box<ChanceEstimate>, f64)>),
}

pub struct Claim {
    pub expectation: Expectation,
    test: ClaimTest,
}

impl Claim {
    pub fn range(&self, confidence: Confidence) -> Option<StatRange> {
        match &self.test {
            ClaimTest::Plain(evidence) => evidence.range(Some(confidence)),
            ClaimTest::Rare(_, last) => last
                .as_ref()
                .map(|(found, _)| found.chances(confidence))
                .map(|[sure, possible]| StatRange::new(sure, possible)),
        }
    }

    /// A claim that censoring keeps from ever being shown does not hold either.
    pub fn holds(&self, confidence: Confidence) -> Option<bool> {
        let (range, least, most) =
            (self.range(confidence)?, self.expectation.least(), self.expectation.most());
        if range.may_be_beyond(least, most) {
            Some(false)
        } else {
            range.is_within(least, most).then_some(true)
        }
    }
}

pub struct TestedValue {
    pub value: f64,
    plan: Plan,
    pub claims: Vec<Claim>,
    /// Of its plain trials.
    cost: Cost,
}

impl TestedValue {
    pub fn fails_only_by_censoring(&self) -> bool {
        let is_broken = |claim: &Claim| {
            let (least, most) = (claim.expectation.least(), claim.expectation.most());
            claim.range(Confidence::USUAL).is_some_and(|range| range.is_beyond(least, most))
        };
        self.holds(Confidence::USUAL) == Some(false) && !self.claims.iter().any(is_broken)
    }

    fn holds(&self, confidence: Confidence) -> Option<bool> {
        let each: Vec<_> = self.claims.iter().map(|claim| claim.holds(confidence)).collect();
        if each.contains(&Some(false)) {
            Some(false)
        } else {
            each.iter().all(Option::is_some).then_some(true)
        }
    }
}

type PlanAt<'a> = dyn Fn(f64) -> Result<Plan, Failure> + Sync + 'a;

pub struct Prober<'a> {
    plan_at: &'a PlanAt<'a>,
    pub cell: usize,
    workers: &'a Workers,
    budget: TrialBudget,
    pub points: Vec<TestedValue>,
    pub spent: Cost,
    pub caveats: Caveats,
    is_score_proven: bool,
    /// The most trials that have been asked of one value.
    stage: u64,
}

impl<'a> Prober<'a> {
    pub fn new(plan_at: &'a PlanAt<'a>, cell: usize, workers: &'a Workers, budget: TrialBudget) -> Self {
        let (points, spent, caveats, is_score_proven, stage) = Default::default();
        Self { plan_at, cell, workers, budget, points, spent, caveats, is_score_proven, stage }
    }

    fn point(&self, value: f64) -> Result<TestedValue, Failure> {
        let plan = (self.plan_at)(value)?;
        let claim = |expectation: Expectation| {
            let rare =
                claims::rare_event(&expectation, &plan).map(|event| ClaimTest::Rare(event.into(), None));
            let test =
                rare.unwrap_or_else(|| ClaimTest::Plain(Evidence::on(&expectation, &plan.manifest).into()));
            Claim { expectation, test }
        };
        let claims = claims::of_cell(&plan, self.cell).into_iter().map(claim).collect();
        Ok(TestedValue { value, plan, claims, cost: Cost::default() })
    }

    fn add_trials(&mut self, point: &mut TestedValue, count: u64) -> Result<(), Failure> {
        let (plan, first) = (&point.plan, point.cost.trials);
        let (cell, id) = (&plan.cells[self.cell], self.cell as u64 * plan.manifest.trials);
        let trials = self.workers.trials(count, |index| {
            let graph = cell.graph(first + index);
            let result = cell.run(graph.clone(), first + index, Trace::default());
            match &result.outcome {
                Outcome::Error(reason) => Err(Failure::could_not_finish(format!(
                    "replicate {} failed at the value {}: {reason}",
                    first + index,
                    point.value
                ))),
                _ => Ok((plan.row(id, &graph, &result), Cost::of(&graph, &result))),
            }
        })?;
        for (row, cost) in trials {
            for claim in &mut point.claims {
                if let ClaimTest::Plain(evidence) = &mut claim.test {
                    evidence.take(&row, &plan.manifest, drop);
                }
            }
            self.caveats.add(Caveats::of(&row));
            point.cost += cost;
            self.spent += cost;
        }
        Ok(())
    }

    /// Estimates each rare chance about as closely as `trials` would a common one, unless it is sure already.
    fn estimate_rare(&mut self, point: &mut TestedValue, trials: u64) -> Result<(), Failure> {
        let within = (16.0 / trials as f64).sqrt();
        for claim in &mut point.claims {
            let (is_sure, bound) = (claim.holds(SURE).is_some(), claim.expectation.most());
            let ClaimTest::Rare(event, last) = &mut claim.test else { continue };
            // What fell short once would do so again.
            if is_sure
                || last
                    .as_ref()
                    .is_some_and(|(found, asked)| found.excess(*asked) > 1.0 || found.excess(within) <= 1.0)
            {
                continue;
            }
            let whole = self.budget.whole.less(self.spent);
            let usual = TrialBudget::new(None).speculative;
            let speculative = Cost {
                trials: usual.trials.max(self.budget.speculative.trials / 16).min(whole.trials),
                work: self.budget.speculative.work.min(whole.work),
            };
            let depth = if self.is_score_proven { FAR_BELOW * bound } else { 0.0 };
            if speculative.trials > 0 && speculative.work > 0 {
                let goal = Goal {
                    within,
                    bound: Some(bound),
                    is_a_test: true,
                    depth,
                    budget: TrialBudget { whole, speculative },
                };
                let found =
                    find(&CellTrials { plan: &point.plan, cell: self.cell, event }, self.workers, goal)?;
                self.is_score_proven |= found.has_split_all_the_way();
                self.spent += found.cost;
                self.caveats.add(found.caveats);
                *last = Some((found.into(), within));
            }
        }
        Ok(())
    }

    fn test(&mut self, point: &mut TestedValue, least: u64, most: u64) -> Result<Option<Decision>, Failure> {
        let is_plain = |claim: &&Claim| matches!(claim.test, ClaimTest::Plain(_));
        let left = |prober: &Self| prober.budget.whole.less(prober.spent).pays_for(prober.spent);
        if left(self) == 0 || most > self.budget.whole.trials.max(LARGEST_BATCH) {
            return Ok(None);
        }
        if most > self.stage {
            self.stage = most;
            self.workers.expect((VALUES_PER_STAGE * most).max(self.spent.trials).min(left(self)));
        }
        while point.claims.iter().any(|claim| is_plain(&claim)) && point.cost.trials < most {
            let (have, mut plain) = (point.cost.trials, point.claims.iter().filter(is_plain));
            if have >= least
                && (point.holds(SURE).is_some() || plain.all(|claim| claim.holds(SURE).is_some()))
            {
                break;
            }
            let wanted = (2 * have).clamp(least.max(1), most);
            if wanted - have > left(self) {
                return Ok(None);
            }
            while point.cost.trials < wanted {
                self.add_trials(point, (wanted - point.cost.trials).min(LARGEST_BATCH))?;
            }
        }
        if point.holds(SURE).is_none() {
            self.estimate_rare(point, most)?;
        }
        Ok(Some(Decision { likely: point.holds(Confidence::USUAL), sure: point.holds(SURE) }))
    }
}

impl Probe for Prober<'_> {
    fn read(&mut self, value: f64, least: u64, most: u64) -> Result<Option<Decision>, Failure> {
        let (place, mut point) = match self.points.binary_search_by(|point| point.value.total_cmp(&value)) {
            Ok(place) => (place, self.points.remove(place)),
            Err(place) => (place, self.point(value)?),
        };
        let decision = self.test(&mut point, least, most);
        self.points.insert(place, point);
        decision
    }
}
