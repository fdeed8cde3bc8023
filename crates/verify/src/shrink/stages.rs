//! The order in which a trial is cut down, and the share of the budget that each stage gets.

use std::collections::BTreeSet;

use faultgap_campaign::Failure;
use faultgap_kernel::{Outcome, Time};
use faultgap_settings::Value;

use super::{
    cycle, fewer, networks, pin,
    reproduce::{FailingTrial, Reproducer, Retries},
    size::Size,
    strikes,
    symptom::Symptom,
    times,
};
use crate::Standalone;
use crate::effort::unfinished;

/// Few replicates at first, and more once those find nothing.
const ROUNDS: [Retries; 2] = [Retries::tries(14), Retries::tries(500)];
/// The failures from which their rarity is judged.
const RECURRENCES: u64 = 3;
/// A rare failure is sought for this many times the work that it took to come again.
const RETRY_FACTOR: u64 = 12;
/// The daemon is steered on at most this many smaller networks.
const STEERED: usize = 12;

type Done = Result<(), Failure>;
type Stage<S> = fn(&mut S) -> Done;

/// What a shrinking leaves as it is.
#[derive(Clone, Copy, Default)]
pub struct Keep {
    pub topology: bool,
}

pub struct Shrinker<'a> {
    pub reproducer: Reproducer<'a>,
    pub best: FailingTrial,
    pub keep: Keep,
    pub cycle: Vec<String>,
}

impl Shrinker<'_> {
    pub fn shrink(&mut self) -> Done {
        // Each stage ends when this percentage of the budget is spent.
        let stages: [(u64, Stage<Self>); 5] = [
            (45, Self::fewer_nodes),
            (60, Self::sooner),
            (75, Self::less_of_everything),
            (85, Self::steered),
            (100, Self::single_strikes),
        ];
        let budget = self.reproducer.budget;
        for (percent, stage) in stages {
            // Enough is held back to write out the result.
            let held_back = (budget / 16).max(4 * self.best.ran.work + 20_000).min(budget / 2);
            self.reproducer.ceiling = (budget - held_back) / 100 * percent;
            stage(self)?;
        }
        self.reproducer.ceiling = budget;
        self.written_out()
    }

    fn is_fatal(&self) -> bool {
        matches!(self.reproducer.symptom, Symptom::Fatal(_))
    }

    /// Says whether there was one.
    fn adopt(&mut self, found: Option<FailingTrial>) -> bool {
        found.map(|found| self.best = found).is_some()
    }

    /// The work that the best scenario takes to fail again with other draws, and some times over.
    fn retry_work(&mut self) -> Result<u64, Failure> {
        let Self { reproducer, best, .. } = self;
        let (began, most) = (reproducer.spent, reproducer.budget / 8);
        let (mut latest, mut count) = (None::<FailingTrial>, 0);
        while count < RECURRENCES {
            let (last, work) =
                (latest.as_ref().unwrap_or(best), (most / 2).saturating_sub(reproducer.spent - began));
            let retries = Retries { work, ..Retries::NONE };
            let found = reproducer.reproduce_planned(
                best.scenario.clone(),
                best.plan.clone(),
                last,
                retries,
                |size| size != last.size,
            )?;
            let Some(found) = found else { break };
            (latest, count) = (Some(found), count + 1);
        }
        // A trial that draws nothing is the same in every replicate.
        let is_drawn = count > 0 || reproducer.spent - began >= most / 4;
        Ok(if is_drawn { (RETRY_FACTOR * (reproducer.spent - began) / count.max(1)).min(most) } else { 0 })
    }

    fn fewer_nodes(&mut self) -> Done {
        while self.smaller_network(ROUNDS[0], &mut None)? {}
        let work = if self.keep.topology { 0 } else { self.retry_work()? };
        // A failure that hangs on timing seldom survives the loss of a node, so each size gets one long search.
        let mut searched = Some(BTreeSet::new());
        while self.smaller_network(Retries { work, ..ROUNDS[1] }, &mut searched)? {}
        Ok(())
    }

    /// Takes the first smaller network that fails. Those of a size that has been `searched` are passed over.
    fn smaller_network(
        &mut self,
        retries: Retries,
        searched: &mut Option<BTreeSet<u32>>,
    ) -> Result<bool, Failure> {
        let Self { reproducer, best, keep, .. } = self;
        let is_smaller = |size: Size| (size.nodes, size.edges) < (best.size.nodes, best.size.edges);
        let mut found = None;
        for scenario in networks::smaller(best).take_while(|_| !keep.topology) {
            if found.is_some() || !reproducer.afford(best.size.edges.into()) {
                break;
            }
            let Some((scenario, plan)) = reproducer.fit(scenario) else { continue };
            if searched.as_mut().is_none_or(|sizes| sizes.insert(plan.cells[0].source.node_count())) {
                found = reproducer.reproduce_planned(scenario, plan.into(), best, retries, is_smaller)?;
            }
        }
        Ok(self.adopt(found))
    }

    /// Takes the first of the `scenarios` that fails, with a size that is `wanted` beside the best one.
    fn first_of(
        &mut self,
        scenarios: impl for<'a> FnOnce(&'a FailingTrial) -> Box<dyn Iterator<Item = Standalone> + 'a>,
        retries: Retries,
        wanted: fn(Size, Size) -> bool,
    ) -> Result<bool, Failure> {
        let (Self { reproducer, best, .. }, mut found) = (&mut *self, None);
        for scenario in scenarios(best) {
            found = reproducer.reproduce(scenario, best, retries, |size| wanted(size, best.size))?;
            if found.is_some() || !reproducer.afford(100) {
                break;
            }
        }
        Ok(self.adopt(found))
    }

    fn try_one(
        &mut self,
        scenario: Option<Standalone>,
        retries: Retries,
        wanted: fn(Size, Size) -> bool,
    ) -> Result<bool, Failure> {
        self.first_of(|_| Box::new(scenario.into_iter()), retries, wanted)
    }

    /// Other replicates may fail sooner. One that has not failed by then can be given up, which makes each cheaper.
    fn sooner(&mut self) -> Done {
        if self.is_fatal() {
            let work = self.retry_work()?;
            for (part, work) in [(8, work / 3), (1, work)] {
                let retries =
                    |best: &FailingTrial| Retries { work, until: best.size.time / part + 1, ..ROUNDS[1] };
                while self.try_one(Some(self.best.scenario.clone()), retries(&self.best), smaller)? {}
            }
        }
        // A count that is too high by the horizon may be so long before it.
        let column = |plan: &faultgap_campaign::Plan| {
            let bound = self.reproducer.symptom.excess()?;
            plan.manifest.column(bound.over, &bound.metric).ok().copied()
        };
        let is_ongoing = self.best.cell().trial.ongoing.is_some();
        if is_ongoing && column(&self.best.plan).is_some_and(|metric| metric.grows()) {
            for part in [8, 2] {
                while self.try_one(
                    times::ending_after(&self.best, self.best.size.time / part),
                    ROUNDS[0],
                    smaller,
                )? {}
            }
        }
        Ok(())
    }

    fn less_of_everything(&mut self) -> Done {
        for retries in ROUNDS {
            while self.smaller_network(retries, &mut None)?
                || self.first_of(|best| Box::new(fewer::scenarios(best)), retries, smaller)?
                || self.try_one(Some(self.best.scenario.clone()), retries, smaller)?
            {}
        }
        Ok(())
    }

    /// A smaller network may pass a bound only under a rare schedule, which a search can find and chance cannot.
    fn steered(&mut self) -> Done {
        let (Self { reproducer, best, keep, .. }, mut found) = (&mut *self, None);
        let is_free = pin::free_daemon(best.cell()).is_some() && !keep.topology;
        let Some(bound) = reproducer.symptom.excess().filter(|_| is_free).cloned() else { return Ok(()) };
        let (share, mut steered) = (reproducer.budget / 100, 0);
        for scenario in networks::smaller(best) {
            if found.is_some() || steered == STEERED || !reproducer.afford(best.size.edges.into()) {
                break;
            }
            let Some((_, plan)) = reproducer.fit(scenario) else { continue };
            if !plan.cells[0].graph(0).is(reproducer.family) || !reproducer.afford(share) {
                continue;
            }
            steered += 1;
            let effort = crate::Effort {
                watch: &|_, _| (reproducer.effort.watch)(reproducer.spent, reproducer.budget),
                ..reproducer.effort
            };
            let worst = crate::search::steer(&plan, &plan.cells[0], &bound.metric, share, effort);
            let Some((worst, _)) = worst.map_err(|why| unfinished(&plan, why))? else { break };
            let replicate = worst.tree["first_replicate"].as_u64().unwrap_or(0);
            let worst =
                worst.with("first_replicate", Value::Null).with("stop", best.scenario.tree["stop"].clone());
            let like_best = FailingTrial { replicate, ..best.clone() };
            found = reproducer.reproduce(worst, &like_best, Retries::NONE, |size| size < best.size)?;
        }
        self.adopt(found);
        Ok(())
    }

    fn single_strikes(&mut self) -> Done {
        self.try_one(pin::network(&self.best), Retries::NONE, no_larger)?;
        // Each try at writing them out leaves the other faults for the next.
        for _ in 0..self.best.scenario.faults().len().min(8) {
            let written = |best: &FailingTrial| strikes::scenarios(best).into_iter();
            if !self.reproducer.afford(self.best.ran.work)
                || !self.first_of(|best| Box::new(written(best)), ROUNDS[0], as_many_nodes)?
            {
                break;
            }
        }
        for retries in [Retries::NONE].into_iter().chain(ROUNDS) {
            let retries = Retries { until: self.ample_time(), ..retries };
            while self.first_of(|best| Box::new(fewer::scenarios(best)), retries, smaller)?
                || self.first_of(|best| Box::new(times::earlier(best)), retries, shorter)?
                || self.smaller_network(retries, &mut Some(BTreeSet::new()))?
            {}
        }
        Ok(())
    }

    /// With faults at fixed times, a failure that ends the trial comes at about the same time, or not at all.
    fn ample_time(&self) -> Time {
        if self.is_fatal() { 2 * self.best.size.time + 1 } else { Time::MAX }
    }

    fn pin(&mut self, pin: fn(&FailingTrial) -> Option<Standalone>) -> Done {
        let pinned = self.reproducer.afford(self.best.ran.work).then(|| pin(&self.best)).flatten();
        self.try_one(pinned, Retries::NONE, no_larger).map(drop)
    }

    fn written_out(&mut self) -> Done {
        if self.goes_round()? {
            return Ok(());
        }
        self.try_one(pin::victims(&self.best), Retries::NONE, no_larger)?;
        self.first_of(|best| Box::new(times::rounder(best)), Retries::NONE, as_many_faults)?;
        self.try_one(fewer::nameless(&self.best), Retries::NONE, no_larger)?;
        if self.is_fatal() {
            self.try_one(times::ending_after(&self.best, self.best.size.time), Retries::NONE, no_larger)?;
        }
        self.pin(pin::start)?;
        self.pin(pin::schedule)?;
        while self.reproducer.afford(self.best.ran.work)
            && self.first_of(|best| Box::new(pin::shorter(best)), Retries::NONE, smaller)?
        {
            // Once its list is used up the daemon picks at random, so the list is made whole again.
            self.pin(pin::schedule)?;
        }
        Ok(())
    }

    /// Puts a livelock's cycle in the place of its trial.
    fn goes_round(&mut self) -> Result<bool, Failure> {
        let is_endless = matches!(self.reproducer.symptom, Symptom::Unsettled(_))
            && self.best.ran.result.outcome != Outcome::Stuck;
        let is_paid = is_endless && self.reproducer.afford(self.best.ran.work.min(pin::MOST_WORK));
        let Some((scenario, words)) = is_paid.then(|| cycle::of(&self.best)).flatten() else {
            return Ok(false);
        };
        // The cycle shows that the trial never ends, whichever limit it met.
        let found = std::mem::replace(
            &mut self.reproducer.symptom,
            Symptom::Unsettled(faultgap_results::Outcome::Horizon),
        );
        let goes_round = self.try_one(Some(scenario), Retries::NONE, as_many_nodes)?;
        if goes_round {
            self.cycle = words
        } else {
            self.reproducer.symptom = found
        }
        Ok(goes_round)
    }
}

fn smaller(new: Size, old: Size) -> bool {
    new < old
}

fn no_larger(new: Size, old: Size) -> bool {
    Size { settings: 0, ..new } <= Size { settings: 0, ..old }
}

fn shorter(new: Size, old: Size) -> bool {
    as_many_faults(new, old) && new.time < old.time
}

fn as_many_faults(new: Size, old: Size) -> bool {
    new.faults <= old.faults
}

fn as_many_nodes(new: Size, old: Size) -> bool {
    new.nodes <= old.nodes
}
