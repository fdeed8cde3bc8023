//! What a check shows of the scenario's expectations, which are about its trials.

use faultgap_check::{Adversary, Answer, Case, Flaw, MOST_NODES, Measure, Worst};
use faultgap_kernel::Stop;
use faultgap_metrics::{self as metrics, Conclusion, Kind, Metric};
use faultgap_results::{Expectation, Over, Stat};
use faultgap_rules::{STEP, Start};

use super::{
    counterexample::{of_bound, of_censoring, of_flaw},
    judgement::Judgement,
    task::Task,
};
use crate::cell::{self, Fidelity, Instance};

/// A run that settles with probability 1 misses a horizon of this many times its expected length with a chance
/// below 2^-64, by Markov's inequality.
const AMPLE: f64 = 128.0;

pub const NO_START: &str = "a trial may find no legitimate configuration to start from";

/// The run from a start that is settled.
static NO_RUN: Worst = Worst {
    value: Some(0),
    case: Case { start: Vec::new(), fault: None, steps: Vec::new(), loops_from: None },
};

/// What was found on one network.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub(super) task: Task<'a>,
    pub instance: &'a Instance<'a>,
    /// With `start: states` and no fault, it is about that start alone.
    pub answer: &'a Answer,
    /// Every trial finds its legitimate start.
    pub finds_starts: bool,
}

/// The runs that were checked, among which are those of all trials.
struct Runs<'a> {
    longest: &'a Worst,
    /// Unless it is a relapse of a silent protocol, which still comes to rest.
    flaw: Option<&'a (Flaw, Case)>,
    /// Why the scenario itself may have none of the worst runs.
    doubt: Option<&'static str>,
}

type Shown<T> = Result<T, &'static str>;

impl<'a> Evidence<'a> {
    /// No counterexample is made that would be less severe than the judgement `so_far`.
    pub fn judge(self, expectation: &Expectation, so_far: &Judgement) -> Judgement {
        let Some(expectation) = &expectation.on(|name| self.task.cell.size(&self.instance.graph, name))
        else {
            return Judgement::not_shown("its formula has no value on one of the networks");
        };
        let metric = metrics::OF_TRIALS
            .iter()
            .chain(metrics::OF_INVARIANTS)
            .find(|metric| metric.name == expectation.metric);
        let judged = self.runs().and_then(|runs| match metric {
            _ if expectation.over != Over::Trials => Err("a check does not measure episodes"),
            _ if expectation.stat == Stat::Share => Err("a check bounds each run, and not a share of them"),
            Some(metric) if metric.is(&metrics::SETTLED) => self.judge_settling(&runs, expectation),
            Some(metric) if metric.is(&metrics::RELAPSES) => self.judge_closure(&runs, expectation),
            // The survey takes this back unless it has proved the invariants.
            Some(metric)
                if metric.is(&metrics::VIOLATED)
                    && expectation.least() <= 0.0
                    && expectation.most() >= 0.0 =>
            {
                Ok(Judgement::holds(Some(0)))
            }
            Some(metric) => self.judge_bound(&runs, metric, expectation, so_far),
            None => Err("a check does not measure it"),
        });
        judged.unwrap_or_else(Judgement::not_shown)
    }

    fn runs(self) -> Shown<Runs<'a>> {
        let (cell, Answer { machine, stabilization, containment, .. }) = (self.task.cell, self.answer);
        let mut doubt = match cell::daemon(cell).map(|(_, fidelity)| fidelity) {
            Some(Fidelity::Same) => None,
            Some(Fidelity::Superset) => {
                Some("it fails only under a daemon that can do more than the scenario's")
            }
            _ if cell::is_atomic_as_checked(cell, &self.instance.graph) => {
                Some("it fails under the central daemon, and the transport may never do that")
            }
            _ => return Err("a transport has states and delays that the central daemon lacks"),
        };
        let (longest, flaw) = if cell.trial.faults.is_empty() {
            let found = stabilization.as_ref().ok_or("--containment leaves out the scenario's starts")?;
            match cell.setup.start {
                Start::Legitimate if !self.finds_starts => return Err(NO_START),
                Start::Legitimate => {
                    doubt = Some("it fails only from a start that the scenario may not have");
                    (&NO_RUN, found.flaw.as_ref().filter(|_| !cell.protocol.describe().silent))
                }
                _ => (&found.worst_steps, found.flaw.as_ref()),
            }
        } else {
            let found = containment.as_ref().filter(|_| cell::lone_corruption(cell).is_some());
            let found = found.ok_or("the scenario's faults are not one corruption of a legitimate start")?;
            if !self.finds_starts {
                return Err(NO_START);
            } else if cell::draws_its_beginning(cell) {
                return Err(
                    "the time of the strike is drawn, so the horizon may leave no room for the repair",
                );
            } else if found.may_miss {
                return Err("a strike can miss, by leaving a victim as it was");
            } else if cell::moves_before_the_strike(cell)
                && (!machine.is_bounded() || machine.adversary == Adversary::RoundRobin)
            {
                return Err("before the strike, the network moves on to states that were not checked");
            }
            (self.worst(&metrics::STEPS)?.0, found.flaw.as_ref())
        };
        let is_silent = cell.protocol.describe().silent;
        Ok(Runs { longest, flaw: flaw.filter(|(flaw, _)| !(is_silent && *flaw == Flaw::Closure)), doubt })
    }

    /// A value that no run passes, and whether it is the worst of this very metric.
    fn worst(self, metric: &Metric) -> Shown<(&'a Worst, bool)> {
        let measure = Measure::of(metric).ok_or("a check does not measure it")?;
        if !self.task.cell.trial.faults.is_empty() {
            let mut columns = self.answer.containment.iter().flat_map(|found| &found.worst);
            let found = columns.find(|(column, _)| column.is(metric));
            return found.map(|(_, worst)| (worst, true)).ok_or("a check does not measure it");
        } else if measure.is_spread() || metric.is(&metrics::FAULT_GAP) {
            return Err("the scenario has no fault, so its trials have no such value");
        } else if self.task.cell.setup.start == Start::Legitimate {
            return Ok((&NO_RUN, true));
        }
        let found = self.answer.stabilization.as_ref().expect("there are runs");
        Ok(match measure {
            Measure::Moves => (&found.worst_moves, true),
            Measure::Rounds if self.instance.graph.node_count() <= MOST_NODES => (&found.worst_rounds, true),
            // Neither rounds nor milliseconds outnumber steps.
            Measure::StabilizationTime => (&found.worst_steps, !self.task.cell.protocol.describe().silent),
            _ => (&found.worst_steps, measure == Measure::Steps),
        })
    }

    fn is_over_links(self) -> bool {
        matches!(cell::daemon(self.task.cell), Some((_, Fidelity::StandIn)))
    }

    /// Whether a trial whose run takes this many steps ends settled.
    fn has_room_for(self, steps: u64) -> Shown<()> {
        let (cell, machine) = (self.task.cell, &self.answer.machine);
        if self.is_over_links() {
            return Err("a transport's delays have no bound");
        }
        let (trial, is_silent) = (&cell.trial, cell.protocol.describe().silent);
        let nodes = self.instance.graph.node_count();
        let hold = match trial.stop {
            Stop::Held { span } => span.0,
            Stop::Horizon => trial.settling.hold,
            Stop::Settled => 0,
        };
        let end = steps.saturating_mul(STEP).saturating_add(cell::beginning(cell) + hold);
        let last = if trial.stop == Stop::Horizon { trial.horizon } else { trial.window_end };
        let taken = if is_silent { steps } else { end.max(last) / STEP };
        let movers = if machine.adversary.moves_one_node() { 1 } else { nodes.into() };
        if end > trial.horizon {
            Err("the horizon may end a trial before it has settled")
        } else if taken.saturating_mul(movers) > trial.budget.events {
            Err("`limits.events` may end a trial before it has settled")
        } else {
            Ok(())
        }
    }

    /// Whether every trial ends settled.
    fn settles(self, runs: &Runs) -> Shown<()> {
        match (runs.flaw, runs.longest.value) {
            (Some(_), _) => Err("a run may never settle for good"),
            (None, None) => Err("runs settle only with probability 1, so one may outlast the horizon"),
            (None, Some(steps)) => self.has_room_for(steps),
        }
    }

    /// Whether one run can break the expectation.
    fn is_breakable(runs: &Runs, expectation: &Expectation, by: Stat) -> Shown<()> {
        match runs.doubt {
            Some(doubt) => Err(doubt),
            None if expectation.stat == Stat::All || expectation.stat == by => Ok(()),
            None => Err("the worst case is past the bound, which says nothing of this statistic"),
        }
    }

    fn judge_settling(self, runs: &Runs, expectation: &Expectation) -> Shown<Judgement> {
        let admits = |value| (expectation.least()..=expectation.most()).contains(&value);
        let Err(why) = self.settles(runs) else {
            return if admits(1.0) {
                Ok(Judgement::holds(Some(1)))
            } else {
                Err("only that runs do settle is proved")
            };
        };
        if admits(0.0) || Self::is_breakable(runs, expectation, Stat::Min).is_err() {
            return Err(why);
        }
        let found = match (runs.flaw, runs.longest.value) {
            (Some((flaw @ (Flaw::Deadlock | Flaw::Cycle), case)), _) => {
                of_flaw(self.task, self.instance, *flaw, case).ok()
            }
            (None, Some(_)) => of_censoring(self.task, self.instance, &runs.longest.case, why),
            _ => None,
        };
        found.map(|found| Judgement::broken(Some(0), found)).ok_or(why)
    }

    fn judge_closure(self, runs: &Runs, expectation: &Expectation) -> Shown<Judgement> {
        self.settles(runs)?;
        let from_starts =
            self.answer.stabilization.as_ref().filter(|_| self.task.cell.trial.faults.is_empty());
        if expectation.least() > 0.0 || expectation.most() < 0.0 {
            Err("only upper bounds are proved")
        } else if !self.task.cell.protocol.describe().silent
            || from_starts
                .is_some_and(|found| found.census.closure && self.task.cell.protocol.wrapper().is_none())
        {
            Ok(Judgement::holds(Some(0)))
        } else {
            Err("a check does not count the steps that leave the legitimate configurations")
        }
    }

    fn judge_bound(
        self,
        runs: &Runs,
        metric: &'static Metric,
        expectation: &Expectation,
        so_far: &Judgement,
    ) -> Shown<Judgement> {
        let (worst, is_exact) = self.worst(metric)?;
        let exact = worst.value.filter(|_| is_exact && runs.doubt.is_none());
        if worst.value.is_none_or(|value| value as f64 > expectation.most()) {
            Self::is_breakable(runs, expectation, Stat::Max)?;
            if Judgement::severity(Conclusion::Broken, exact)
                <= Judgement::severity(so_far.conclusion, so_far.worst)
            {
                return Err("a worse run is known");
            }
            let found = of_bound(self.task, self.instance, metric, expectation.most(), worst);
            let found = found.ok_or("all that is known of it is a ceiling, which is past the bound")?;
            return Ok(Judgement::broken(exact, found));
        } else if expectation.least() > 0.0 {
            return Err("only upper bounds are proved");
        }
        if self.is_over_links() {
            // A count that no run of the daemon passes is passed by no part of one, however long the links take.
            let is_carried = metric.kind != Kind::Time && !metric.is(&metrics::STEPS) && runs.flaw.is_none();
            return if is_carried {
                Ok(Judgement::holds(None))
            } else {
                Err("only moves, rounds and contamination carry over to a transport")
            };
        }
        // The steps may have no bound, and then it is enough that no trial will be censored.
        let Answer { stabilization, containment, .. } = self.answer;
        let expected_steps = match self.task.cell.trial.faults.is_empty() {
            true => {
                stabilization.as_ref().map(|found| found.most_mean_steps).filter(|_| runs.doubt.is_none())
            }
            false => containment.as_ref().map(|found| found.most_expected_steps),
        };
        match expected_steps.filter(|_| runs.flaw.is_none() && runs.longest.value.is_none()) {
            Some(steps) => self.has_room_for((AMPLE * steps) as u64)?,
            None => self.settles(runs)?,
        }
        Ok(Judgement::holds(exact))
    }
}
