//! One trial: its settings, and the stage that it sets for a system.

mod agenda;
mod course;
mod measure;
mod run;

use std::{fmt, sync::Arc};

pub use course::{Course, Glance, Split, Watcher};
use faultgap_settings::Duration;
use faultgap_topology::{Graph, NodeId};
use run::Run;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Budget, Key, Stage, System, Time, TrialResult,
    fault::{Fault, Ledger},
    link::Links,
    trace::Trace,
    whereabouts,
};

/// When a trial is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Stop {
    /// Once every fault is over and the network has settled.
    Settled,
    /// At the horizon.
    Horizon,
    /// Once every fault is over and all has been well for some time.
    Held {
        /// That time.
        #[serde(rename = "for")]
        span: Duration,
    },
}

/// Why a trial has no end but its horizon, and so neither settles nor is censored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ongoing {
    /// The fault with this name never ends.
    Fault(String),
    /// The protocol has no way to settle.
    Protocol,
}

impl fmt::Display for Ongoing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault(name) => write!(f, "the fault `{name}` never ends"),
            Self::Protocol => f.write_str("the protocol has no way to settle"),
        }
    }
}

/// How far a calm moment can be trusted. The default trusts it for good.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settling {
    /// A settled network may change with no new fault: its protocol is not silent, or it has a detector, or its
    /// links corrupt messages.
    pub can_relapse: bool,
    /// For how long all must have been well at the horizon, for the trial to count as settled.
    pub hold: Time,
    /// It is a token protocol: it must go on moving, and one that relapses had not converged.
    pub must_move: bool,
    /// It does one job, and nothing mends what that leaves.
    pub runs_once: bool,
    /// Some link loses every message, as if it were blocked.
    pub has_dead_link: bool,
    /// The longest that a block takes to show: in a detector's suspicion, or in a token that has stopped.
    pub detection: Time,
    /// For how long an episode stays open in a calm network, unless another fault comes. Damage to a process that never
    /// rests may show only when a timer runs out.
    pub lingering: Time,
}

/// What the trials of one cell have in common.
pub struct Trial {
    pub links: Arc<Links>,
    pub faults: Vec<Fault>,
    pub stop: Stop,
    pub horizon: Time,
    /// The end of the span over which availability is measured, or 0.
    pub window_end: Time,
    pub settling: Settling,
    pub ongoing: Option<Ongoing>,
    pub budget: Budget,
    /// The most that faults may do in one trial: strikes and later actions together.
    pub fault_actions: u64,
    /// In order of time.
    pub splits: Vec<Split>,
}

/// The edges that one fault withholds, or why it could not say.
type Withheld = Result<Vec<(NodeId, NodeId)>, String>;

impl Trial {
    /// Runs the system that `build` makes.
    pub fn run(
        &self,
        graph: Arc<Graph>,
        key: Key,
        trace: Trace,
        build: impl FnOnce(&Stage) -> Box<dyn System>,
    ) -> TrialResult {
        self.follow(Course::new(&self.splits, None), graph, key, trace, build)
    }

    /// The same, on a course of its own.
    pub fn follow(
        &self,
        course: Course,
        graph: Arc<Graph>,
        key: Key,
        trace: Trace,
        build: impl FnOnce(&Stage) -> Box<dyn System>,
    ) -> TrialResult {
        let (result, error_site) =
            whereabouts::during(graph.clone(), trace.clone(), || self.play(course, graph, key, trace, build));
        TrialResult { error_site, ..result }
    }

    fn play(
        &self,
        course: Course,
        graph: Arc<Graph>,
        key: Key,
        trace: Trace,
        build: impl FnOnce(&Stage) -> Box<dyn System>,
    ) -> TrialResult {
        let (stage, withheld) = self.stage(graph, key, trace);
        let failure = withheld.iter().find_map(|edges| edges.clone().err());
        let mut ledger =
            Ledger::new(withheld.into_iter().map(Result::unwrap_or_default).collect(), &stage.graph);
        ledger.failure = failure;
        stage.trace.begin(&stage);
        let system = build(&stage);
        Run::new(self, &stage, system, ledger, course.shortened()).finish()
    }

    /// The stage, whose graph has any edges that faults will add, and what each fault has withheld.
    pub fn stage(&self, mut graph: Arc<Graph>, key: Key, trace: Trace) -> (Stage, Vec<Withheld>) {
        let withhold = |fault: &Fault| fault.model.withhold(&graph, fault.key(key).named("withheld"));
        let withheld: Vec<Withheld> = self.faults.iter().map(withhold).collect();
        let absent: Vec<(NodeId, NodeId)> = withheld.iter().flatten().flatten().copied().collect();
        if absent.iter().any(|&(a, b)| graph.link(a, b).is_none()) {
            let edges: Vec<(NodeId, NodeId)> = graph.edges().chain(absent.iter().copied()).collect();
            graph = Graph::from_edges(graph.node_count(), edges.into_iter())
                .with_names(graph.names().clone())
                .with_groups(graph.groups().clone())
                .into();
        }
        (Stage { graph, links: self.links.clone(), absent, key, budget: self.budget, trace }, withheld)
    }
}
