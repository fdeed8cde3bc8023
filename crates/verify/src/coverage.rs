//! What "passed" and "exact" speak of.

use faultgap_campaign::Cell;
use faultgap_check::processes::Bounds;
use faultgap_check::{Answer, Machine};
use faultgap_kernel::Stop;
use faultgap_settings::{Duration, inline, write};
use faultgap_topology::Graph;
use serde::Serialize;

use crate::{
    Family,
    cell::{self, Fidelity},
};

const OWN_ROOTS: &str = "as the scenario numbers the nodes";
pub const EVERY_ROOT: &str = "every node of a shape gets every index, in one numbering for each";

/// What a check or an exhaustive search ranged over, in words.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub networks: String,
    pub roots: String,
    pub identifiers: String,
    pub start_values: String,
    pub daemon: String,
    pub faults: String,
    pub stop: String,
}

impl Coverage {
    /// For the scenario's one network, with no identifiers to draw.
    pub(crate) fn new(cell: &Cell, answer: &Answer) -> Self {
        Self {
            networks: "the scenario's".to_owned(),
            roots: OWN_ROOTS.to_owned(),
            identifiers: "the rules read none that are drawn".to_owned(),
            start_values: start_values(cell, answer),
            daemon: daemon(cell, answer.machine.graph()),
            faults: match &answer.containment {
                None => "none".to_owned(),
                Some(_) if cell.trial.faults.is_empty() => "any change to any one node".to_owned(),
                Some(_) => format!("all that one strike of `{}` can do", cell.trial.faults[0].name),
            },
            stop: match cell.protocol.describe().silent {
                true => "runs end once they are legitimate and no node is enabled".to_owned(),
                false => "runs are measured until they are legitimate, and must then stay so".to_owned(),
            },
        }
    }

    pub(crate) fn of_process(cell: &Cell, family: Option<Family>, bounds: Bounds) -> Self {
        let own = if cell.source.is_fixed() { "the scenario's" } else { "the first trial's" };
        Self {
            networks: family.map_or(own.to_owned(), Family::words),
            roots: family.map_or(OWN_ROOTS, |_| EVERY_ROOT).to_owned(),
            identifiers: "the first trial's".to_owned(),
            start_values: if cell.setup.start.is_given() { "the scenario's" } else { "the initial ones" }
                .to_owned(),
            daemon:
                "every order of deliveries and timeouts, whatever their delays, and every whole number drawn"
                    .to_owned(),
            faults: "any loss; duplicates; crashes, after which a node stays down or recovers as `stable`"
                .to_owned(),
            stop: format!("runs have {bounds}"),
        }
    }

    /// Each part with its name.
    pub fn parts(&self) -> [(&'static str, &str); 7] {
        [
            ("networks", &self.networks),
            ("roots", &self.roots),
            ("identifiers", &self.identifiers),
            ("start values", &self.start_values),
            ("daemon", &self.daemon),
            ("faults", &self.faults),
            ("stop", &self.stop),
        ]
    }
}

fn start_values(cell: &Cell, answer: &Answer) -> String {
    let of_starts = answer.stabilization.as_ref().map(|_| match cell.check.domain.is_empty() {
        true => "all that a random start draws",
        false => "all within `check.domain`",
    });
    let of_faults = answer.containment.as_ref().map(|found| match answer.machine.is_bounded() {
        true => "faults strike in every legitimate configuration",
        false if found.one_shift => {
            "faults strike in the trials' legitimate starts, and in any other within the start values, up to a \
             shift of the levels, which the rules do not feel"
        }
        false => "faults strike in the trials' legitimate starts, and in any other within the start values",
    });
    Vec::from_iter(of_starts.into_iter().chain(of_faults)).join("; ")
}

fn daemon(cell: &Cell, graph: &Graph) -> String {
    let Some((adversary, fidelity)) = cell::daemon(cell) else { return String::new() };
    let name = inline(&write(&adversary));
    let name = if cell.is_fair() { format!("weakly fair {name}") } else { name };
    match fidelity {
        Fidelity::Same if adversary.has_order() => format!("{name}, in the scenario's order"),
        Fidelity::Same if cell.is_fair() => format!("any {name} daemon"),
        Fidelity::Same => format!("any {name} daemon, fair or not"),
        Fidelity::Superset => format!("any {name} daemon, which can do more than the scenario's"),
        Fidelity::StandIn if cell::is_atomic_as_checked(cell, graph) => {
            format!(
                "any {name} daemon, for `atomic` on up to 3 nodes, whose short runs are checked to be such a daemon's, and longer ones argued"
            )
        }
        Fidelity::StandIn => format!("any {name} daemon, in place of the transport and its links"),
    }
}

/// A way in which the scenario's trials range over more than the check did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restriction {
    CentralDaemon,
    Family(Family),
    FirstNetwork,
    FirstIdentifiers,
    InitialState,
    Domain,
    StartValues,
    SomeLegitimateStarts,
    MergedShifts,
}

impl Restriction {
    /// What the check was restricted to.
    pub fn words(self) -> String {
        match self {
            Self::CentralDaemon => "the central daemon".to_owned(),
            Self::Family(family) => {
                format!("the {}s of up to {} nodes that were checked", family.noun(), family.most_nodes())
            }
            Self::FirstNetwork => "the first trial's network".to_owned(),
            Self::FirstIdentifiers => "the first trial's identifiers".to_owned(),
            Self::InitialState => "the initial state".to_owned(),
            Self::Domain => "the values in `check.domain`".to_owned(),
            Self::StartValues => "faults that leave the variables within their start values".to_owned(),
            Self::SomeLegitimateStarts => "the legitimate starts that were tried".to_owned(),
            Self::MergedShifts => "the shifts of the levels that were tested".to_owned(),
        }
    }
}

/// Whether `check.domain` leaves out values that the scenario's start or fault can draw.
pub fn is_narrowed(cell: &Cell, machine: &Machine) -> bool {
    match cell::lone_corruption(cell) {
        Some(faults) => machine.narrowed().any(|variable| faults.draws(variable)),
        None if cell.trial.faults.is_empty() && cell.setup.start.is_given() => false,
        None => machine.narrowed().next().is_some(),
    }
}

/// The cell's stop and horizon, for where its expectations were judged.
pub fn stop_of_trials(cell: &Cell) -> String {
    let horizon = Duration(cell.trial.horizon);
    match cell.trial.stop {
        Stop::Held { span } => {
            format!("; expectations allow for a hold of {span} and a horizon of {horizon}")
        }
        Stop::Settled | Stop::Horizon => format!("; expectations allow for a horizon of {horizon}"),
    }
}
