//! What a check shows of the scenario's expectations, which are about its trials.

use faultgap_check::{Containment, Measure, Stabilization, Worst};
use faultgap_kernel::fault::At;
use faultgap_results::{Expectation, Stat};
use faultgap_rules::{Domain, Node, Start, Window};
use faultgap_settings::Duration;

use super::verdict::{Claim, Unjudged};
use faultgap_campaign::Cell;

/// What was found on one network.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub cell: &'a Cell,
    pub stabilization: Option<&'a Stabilization>,
    pub containment: Option<&'a Containment>,
}

/// How an expectation stands in the runs that were checked, from best to worst.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// With the worst value, if that is known.
    Holds(Option<u64>),
    Open(&'static str),
    /// Whether there is no bound at all, and otherwise the worst value.
    Broken(bool, Option<u64>),
}

impl<'a> Evidence<'a> {
    /// If the expectation is broken, also gives the run that breaks it.
    pub fn judge(self, expectation: &Expectation) -> (Standing, Option<&'a Worst>) {
        if expectation.metric == "settled" {
            return (
                self.settles(expectation).map_or_else(Standing::Open, |()| Standing::Holds(Some(1))),
                None,
            );
        }
        let (worst, is_reached) = match self.bound(&expectation.metric) {
            Ok(bound) => bound,
            Err(why) => return (Standing::Open(why), None),
        };
        let most = expectation.most();
        let standing = if worst.value.map_or(f64::INFINITY, |value| value as f64) <= most {
            match expectation.least() > 0.0 {
                true => Standing::Open("only upper bounds are proved"),
                false if self.is_cut_short() => Standing::Open("the horizon may end a run before it settles"),
                false => Standing::Holds(worst.value.filter(|_| is_reached)),
            }
        } else if !matches!(expectation.stat, Stat::All | Stat::Max) {
            Standing::Open("the worst case is past the bound, which says nothing of this statistic")
        } else if is_reached {
            return (Standing::Broken(worst.value.is_none(), worst.value), Some(worst));
        } else {
            Standing::Open("all that is known of it is a ceiling, which is past the bound")
        };
        (standing, None)
    }

    fn settles(self, expectation: &Expectation) -> Result<(), &'static str> {
        match self.ceiling("steps", Measure::Steps)?.0.value {
            _ if !(expectation.least()..=expectation.most()).contains(&1.0) => {
                Err("only that runs do settle is proved")
            }
            Some(_) if !self.is_cut_short() => Ok(()),
            _ => Err("the horizon may end a run before it settles"),
        }
    }

    /// Whether a daemon's longest run outlasts the horizon.
    fn is_cut_short(self) -> bool {
        let trial = &self.cell.trial;
        let begins = match trial.faults.first().map(|fault| &fault.schedule.at) {
            Some(At::Time(at)) => at.0,
            _ => 0,
        };
        let allowed = trial.horizon.saturating_sub(begins) / Duration::from_millis(1).0;
        let longest = self.ceiling("steps", Measure::Steps).ok().and_then(|(worst, _)| worst.value);
        longest.is_some_and(|steps| steps > allowed)
    }

    fn bound(self, metric: &str) -> Result<(&'a Worst, bool), &'static str> {
        let measure = Measure::of_column(metric).ok_or("a check does not measure it")?;
        if crate::adversary(self.cell).is_none() && !measure.is_spread() && measure != Measure::Moves {
            return Err("a transport does not keep a daemon's steps, rounds or times");
        }
        self.ceiling(metric, measure)
    }

    /// A value that no run passes, and whether its run has that value of this very metric.
    fn ceiling(self, metric: &str, measure: Measure) -> Result<(&'a Worst, bool), &'static str> {
        let cell = self.cell;
        if crate::lone_corruption(cell).is_some() {
            let columns = self.containment.into_iter().flat_map(|found| &found.worst);
            let mut columns = columns.filter(|(column, _)| *column == metric);
            return columns.next().map(|(_, worst)| (worst, true)).ok_or("a check does not measure it");
        } else if !cell.trial.faults.is_empty() {
            return Err("the scenario's faults are not one `corrupt` on a legitimate start");
        } else if measure.is_spread() || metric == "fault_gap_ms" {
            return Err("the scenario has no fault, so its trials have no such value");
        } else if !matches!(cell.setup.start, Start::Random { .. }) {
            return Err("the check is of every start, and not of the scenario's own");
        }
        let found = self.stabilization.ok_or("--containment leaves out the scenario's random starts")?;
        // Neither rounds nor milliseconds outnumber steps.
        let is_steps = measure == Measure::Steps
            || (measure == Measure::StabilizationTime
                && found.census.closure
                && !cell.protocol.describe().silent);
        Ok(match measure {
            Measure::Moves => (&found.worst_moves, !found.census.randomized),
            _ => (&found.worst_steps, is_steps && !found.census.randomized),
        })
    }
}

impl Standing {
    /// A bound holds for the scenario only if the proof has no `restrictions`.
    pub fn report(self, claim: String, restrictions: &[String]) -> Result<Claim, Unjudged> {
        match self {
            Self::Holds(worst) if restrictions.is_empty() => Ok(Claim { claim, worst, holds: true }),
            Self::Holds(_) => {
                Err(Unjudged { claim, reason: format!("proved only for {}", restrictions.join(" and ")) })
            }
            Self::Open(why) => Err(Unjudged { claim, reason: why.to_owned() }),
            Self::Broken(_, worst) => Ok(Claim { claim, worst, holds: false }),
        }
    }
}

/// Whether `check.domain` leaves out values that the scenario's start or fault can draw.
pub fn is_narrowed(cell: &Cell, window: &dyn Window) -> bool {
    let graph = window.graph();
    graph.nodes().any(|node| {
        window.layout(node).variables.iter().any(|variable| {
            // A fault shifts a level, whatever its domain.
            let is_shifted =
                matches!(variable.domain, Domain::Level(_)) && crate::lone_corruption(cell).is_some();
            let drawn = variable.domain.starts(Node::of(graph, node));
            let given = cell.check.domain.get(variable.name).filter(|_| !is_shifted);
            given.is_some_and(|[least, most]| least > drawn.start() || most < drawn.end())
        })
    })
}
