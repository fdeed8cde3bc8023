//! The metrics that a cell can never have a value of, as far as planning can tell.

use faultgap_kernel::Ongoing;
use faultgap_metrics::{self as metrics, Metric, OF_INVARIANTS, OF_TRIALS};
use faultgap_results::Over;
use faultgap_rules::Execution;
use faultgap_settings::Problem;

use super::Cell;

static OF_SETTLING: [&Metric; 4] =
    [&metrics::SETTLED, &metrics::STABILIZATION_TIME, &metrics::CONTAINMENT_TIME, &metrics::FAULT_GAP];
static OF_SPREAD: [&Metric; 8] = [
    &metrics::CONTAMINATION_NUMBER,
    &metrics::CONTAMINATION_RADIUS,
    &metrics::CONTAMINATION_NUMBER_ALL,
    &metrics::CONTAMINATION_RADIUS_ALL,
    &metrics::CONTAMINATION_NUMBER_OUTPUT,
    &metrics::CONTAMINATION_RADIUS_OUTPUT,
    &metrics::RESTORED,
    &metrics::DETECTION_TIME,
];
static OF_LEADERS: [&Metric; 5] = [
    &metrics::LEADERS,
    &metrics::MOST_LEADERS,
    &metrics::LEADER_CHANGES,
    &metrics::LEADERLESS,
    &metrics::CONTESTED,
];
static OF_MESSAGES: [&Metric; 6] = [
    &metrics::SENT,
    &metrics::DUPLICATED,
    &metrics::DELIVERED,
    &metrics::DROPPED,
    &metrics::IN_FLIGHT,
    &metrics::HEARTBEATS,
];

impl Cell {
    /// Whether its outputs are right or wrong at each moment, and so have an availability.
    pub(super) fn has_outputs(&self) -> bool {
        let description = self.protocol.describe();
        description.has_legitimacy() || (description.has_leaders && !description.runs_once)
    }

    /// Refuses a metric that no trial or episode of the cell can have a value of.
    pub fn check_has(&self, metric: &Metric, over: Over) -> Result<(), Problem> {
        let (description, execution) = (self.protocol.describe(), &self.setup.execution);
        let absent =
            |why: &str| Problem::new(format!("no {} can have `{}`: {why}", over.noun(), metric.name));
        let is_in = |group: &[&Metric]| group.contains(&metric);
        let of_execution = execution.columns();
        let is_added = description
            .columns
            .iter()
            .chain(&of_execution)
            .chain(self.trial.links.columns())
            .any(|own| own.is(metric));
        let (has_faults, under_daemon) =
            (!self.trial.faults.is_empty(), matches!(execution, Execution::Daemon(_)));
        Err(match (over, &self.trial.ongoing) {
            (Over::Trials, _) if is_added => return Ok(()),
            (Over::Trials, _) if is_in(OF_INVARIANTS) && !description.invariants.is_empty() => return Ok(()),
            (Over::Trials, _) if is_in(OF_INVARIANTS) => absent("the protocol has no invariants"),
            (Over::Trials, _) if !is_in(OF_TRIALS) => absent("its protocol, execution and links do not measure that"),
            (Over::Episodes, _) if !has_faults => absent("there are no faults"),
            (_, Some(cause @ Ongoing::Protocol)) if is_in(&OF_SETTLING) => absent(&format!("{cause}, so its trials are ongoing")),
            (Over::Trials, Some(cause)) if is_in(&OF_SETTLING) => absent(&format!("{cause}, so its trials are ongoing"))
                .hint("give the fault a `for` or a `count`; or bound `availability`, or a time with `over: episodes`"),
            _ if is_in(&OF_SPREAD) && !description.has_legitimacy() => absent("the process says neither what is legitimate nor who leads"),
            _ if is_in(&OF_SPREAD) && !has_faults => absent("it is measured from a fault, and there is none"),
            _ if is_in(&[&metrics::RESTORED]) && !description.silent => absent("the protocol never comes to rest"),
            _ if is_in(&OF_LEADERS) && !description.has_leaders => absent("the protocol has no leaders"),
            _ if is_in(&[&metrics::MOVES, &metrics::ROUNDS, &metrics::STEPS]) && description.takes_start => absent("a process has no rules"),
            _ if is_in(&OF_MESSAGES) && under_daemon => absent("under a daemon there are no messages"),
            _ if is_in(&[&metrics::STEPS]) && !execution.is_process() && !under_daemon => absent("only a daemon takes steps"),
            _ if is_in(&[&metrics::AVAILABILITY]) && !self.has_outputs() => absent("the protocol has no output to judge"),
            _ if is_in(&[&metrics::AVAILABILITY]) && self.setup.window.is_none() => absent("it is not measured").hint("add `measure.window`"),
            _ => return Ok(()),
        })
    }
}
