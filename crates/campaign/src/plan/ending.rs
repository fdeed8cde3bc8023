//! When a cell's trials end, and what counts as settled then.

use faultgap_kernel::{
    Ongoing, Settling, Stop, Time,
    fault::{At, Fault},
    link::Links,
};
use faultgap_rules::{Description, Execution, Setup, Start, usual_hold};
use faultgap_settings::{Duration, Problem};

/// The rest of the cell, on which its stop depends.
pub struct StopContext<'a> {
    /// The protocol's.
    pub name: &'a str,
    pub description: &'a Description,
    pub setup: &'a Setup,
    pub faults: &'a [Fault],
    pub nodes: u32,
    pub links: &'a Links,
    pub horizon: Time,
}

impl StopContext<'_> {
    pub fn ongoing(&self) -> Option<Ongoing> {
        // A job on a channel is over once it is done, whatever the faults go on to do.
        let endless =
            self.faults.iter().find(|fault| fault.is_endless() && !self.description.ends_by_itself());
        let endless = endless.map(|fault| Ongoing::Fault(fault.name.clone()));
        (!self.description.can_settle()).then_some(Ongoing::Protocol).or(endless)
    }

    fn execution(&self) -> &Execution {
        &self.setup.execution
    }

    fn hold(&self) -> Duration {
        usual_hold(self.execution(), self.nodes, self.links, self.horizon)
    }

    fn has_detector(&self) -> bool {
        self.execution().has_detector()
    }

    /// Heartbeats never stop, and one that a link corrupts can do damage at any time.
    fn has_corrupt_heartbeats(&self) -> bool {
        matches!(self.execution(), Execution::Transport(_)) && self.links.corrupts()
    }

    /// A process that has only to start up has done so when it is first legitimate. After a fault, that would say
    /// nothing, since the harm may be yet to show.
    fn is_start_up(&self) -> bool {
        let precedes_start = |Fault { schedule, .. }: &Fault| {
            schedule.at == At::Time(Duration(0)) && schedule.count == Some(1)
        };
        self.execution().is_process()
            && self.setup.start != Start::Legitimate
            && self.faults.iter().all(precedes_start)
    }

    pub fn settling(&self) -> Settling {
        let silent = self.description.silent;
        let (hold, must_move) =
            (if silent { 0 } else { self.hold().0 }, !silent && !self.execution().is_process());
        let detection = self.execution().detection_time(self.links);
        Settling {
            can_relapse: !silent || self.has_detector() || self.has_corrupt_heartbeats(),
            hold,
            must_move,
            runs_once: self.description.runs_once,
            has_dead_link: self.links.has_dead_link,
            detection: detection.max(hold),
            lingering: if self.execution().is_process() { hold } else { 0 },
        }
    }

    /// The `given` stop if it fits, or else the usual one.
    pub fn stop(&self, given: Option<Stop>) -> Result<Stop, Problem> {
        let (name, silent, ongoing) = (self.name, self.description.silent, self.ongoing());
        let stop = given.unwrap_or_else(|| match self.execution() {
            _ if ongoing.is_some() || self.has_detector() => Stop::Horizon,
            _ if silent => Stop::Settled,
            Execution::Process => Stop::Horizon,
            _ => Stop::Held { span: self.hold() },
        });
        let is_at_rest = self.setup.start == Start::Legitimate && self.faults.is_empty();
        match (stop, ongoing) {
            (Stop::Settled | Stop::Held { .. }, Some(cause)) => {
                Err(Problem::unused("stop", format!("{cause}, so trials run to the horizon"))
                    .hint("remove it"))
            }
            (Stop::Settled, _) if !silent && !self.execution().keeps_legitimacy() && !self.is_start_up() => {
                Err(Problem::at("stop", format!("`{name}` can leave a legitimate state at any time here"))
                    .hint("use {kind: held, for: 10s}"))
            }
            (Stop::Settled, _)
                if is_at_rest && self.has_corrupt_heartbeats() && self.setup.window.is_none() =>
            {
                Err(Problem::at("start", "trials would end at time 0, before any message could be corrupted")
                    .hint("add `measure.window`, or `stop: horizon` with a `horizon`"))
            }
            (Stop::Held { span }, _) if span.positive("stop.for")?.0 > self.horizon => {
                let message = format!("{span} is longer than the horizon, {}", Duration(self.horizon));
                Err(Problem::at("stop.for", message).hint("hold for less, or raise `horizon`"))
            }
            _ => Ok(stop),
        }
    }
}
