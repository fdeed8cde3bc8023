//! The `execution` key: a transport or a daemon.

use faultgap_kernel::{Time, link::Links};
use faultgap_metrics::Metric;
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    daemon::{Daemon, MISSES, Order, STEP, ScheduleSettings},
    transport::{ATTEMPTS, FALSE_SUSPICIONS, FORGED_ECHOES, WRONG_MOVES},
    transport::{AtomicSettings, CachedSettings, Parameters},
};

/// How rules are run: over a transport, or under a daemon.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum ExecutionSettings {
    /// Messages, with every move made on the neighbours' true states.
    Atomic(AtomicSettings),
    /// Messages, with moves made on the last states heard. It guarantees nothing.
    Cached(CachedSettings),
    /// Each step, one enabled node, chosen uniformly.
    Central,
    /// Each step, a uniform non-empty set of the enabled nodes.
    Distributed,
    /// Each step, every enabled node.
    Synchronous,
    /// Each step, a random non-empty set of enabled nodes of which no two are neighbours.
    LocallyCentral,
    /// Each step, the next enabled node after the last that moved.
    RoundRobin {
        /// The order in which nodes take turns.
        #[serde(default)]
        order: Order,
    },
    /// Each step, the first enabled node.
    Priority {
        /// The order of precedence.
        #[serde(default)]
        order: Order,
    },
    /// Each step, the enabled node whose move leaves the network furthest from rest.
    Greedy {
        /// How many enabled nodes, drawn uniformly, are tried in a step.
        #[serde(default = "usual_candidates")]
        candidates: u32,
    },
    /// The steps of a list.
    Schedule(ScheduleSettings),
}

fn usual_candidates() -> u32 {
    8
}

/// The classes of execution for which protocols are proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// `atomic` or `cached`.
    Transport,
    /// No two neighbours move at once.
    Central,
    Distributed,
    Synchronous,
}

impl Model {
    /// For a protocol that needs neighbours to take turns.
    pub const TAKING_TURNS: &[Self] = &[Self::Transport, Self::Central];
    pub const ALL: &[Self] = &[Self::Transport, Self::Central, Self::Distributed, Self::Synchronous];

    /// The values of `execution` in this class.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Transport => &["atomic", "cached"],
            Self::Central => &["central", "locally-central", "round-robin", "priority", "greedy"],
            Self::Distributed => &["distributed"],
            Self::Synchronous => &["synchronous"],
        }
    }
}

/// How a cell's protocol is run: guarded rules by their checked [`ExecutionSettings`], and a process by itself.
#[derive(Clone, Debug)]
pub enum Execution {
    Transport(Parameters),
    Daemon(Daemon),
    Process,
}

impl ExecutionSettings {
    /// The usual execution of a class.
    pub fn usual(model: Model) -> Self {
        match model {
            Model::Transport => Self::Atomic(AtomicSettings::default()),
            Model::Central => Self::Central,
            Model::Distributed => Self::Distributed,
            Model::Synchronous => Self::Synchronous,
        }
    }

    pub fn model(&self) -> Model {
        match self {
            Self::Atomic(_) | Self::Cached(_) => Model::Transport,
            Self::Central
            | Self::LocallyCentral
            | Self::RoundRobin { .. }
            | Self::Priority { .. }
            | Self::Greedy { .. } => Model::Central,
            Self::Schedule(settings) => settings.model(),
            Self::Distributed => Model::Distributed,
            Self::Synchronous => Model::Synchronous,
        }
    }

    /// Checks the settings, and fills in the defaults that follow from `links`. Doubts go to `warnings`.
    pub fn prepare(&mut self, links: &Links, warnings: &mut Vec<Problem>) -> Result<Execution, Problem> {
        Ok(match self {
            Self::Atomic(settings) => Execution::Transport(settings.prepare(links, warnings)?),
            Self::Cached(settings) => Execution::Transport(settings.prepare(links, warnings)?),
            Self::Central => Execution::Daemon(Daemon::Central),
            Self::Distributed => Execution::Daemon(Daemon::Distributed),
            Self::Synchronous => Execution::Daemon(Daemon::Synchronous),
            Self::LocallyCentral => Execution::Daemon(Daemon::LocallyCentral),
            Self::RoundRobin { order } => Execution::Daemon(Daemon::RoundRobin(order.clone())),
            Self::Priority { order } => Execution::Daemon(Daemon::Priority(order.clone())),
            Self::Greedy { candidates: 0 } => return Err(Problem::at("candidates", "must be at least 1")),
            Self::Greedy { candidates } => Execution::Daemon(Daemon::Greedy { candidates: *candidates }),
            Self::Schedule(settings) => Execution::Daemon(Daemon::Schedule(settings.prepare()?.into())),
        })
    }
}

impl Execution {
    /// A failure detector can suspect a healthy node at any time, so that settling is not final.
    pub fn has_detector(&self) -> bool {
        matches!(self, Self::Transport(parameters) if parameters.patience.is_some())
    }

    /// The longest that its detector takes to suspect a neighbour from which nothing more sets out.
    pub fn detection_time(&self, links: &Links) -> Time {
        let Self::Transport(Parameters { patience: Some(patience), heartbeat, .. }) = self else { return 0 };
        let in_flight = links.independent_within().unwrap_or(links.slowest_mean().saturating_mul(10));
        heartbeat.saturating_mul(u64::from(*patience) + 1).saturating_add(in_flight).min(Duration::MAX.0)
    }

    /// Whether a legitimate configuration of a sound protocol stays legitimate.
    pub fn keeps_legitimacy(&self) -> bool {
        matches!(self, Self::Daemon(_) | Self::Transport(Parameters { atomic: true, .. }))
    }

    pub fn is_process(&self) -> bool {
        matches!(self, Self::Process)
    }

    /// The columns that this execution adds.
    pub fn columns(&self) -> Vec<&'static Metric> {
        let parameters = match self {
            Self::Transport(parameters) => parameters,
            Self::Daemon(Daemon::Schedule(_)) => return vec![&MISSES],
            Self::Daemon(_) | Self::Process => return Vec::new(),
        };
        let optional = [
            (&ATTEMPTS, parameters.atomic),
            (&FORGED_ECHOES, parameters.atomic),
            (&FALSE_SUSPICIONS, self.has_detector()),
        ];
        optional
            .into_iter()
            .filter_map(|(metric, wanted)| wanted.then_some(metric))
            .chain([&WRONG_MOVES])
            .collect()
    }
}

/// For how long a protocol that never falls silent is watched by default: some twenty moves for each node, but no more
/// than a tenth of the horizon, which leaves the rest for converging.
pub fn usual_hold(execution: &Execution, nodes: u32, links: &Links, horizon: Time) -> Duration {
    let one_move = if let Execution::Daemon(_) = execution { STEP } else { links.unit().saturating_mul(5) };
    Duration(one_move.saturating_mul(20 * u64::from(nodes)).min(horizon.div_ceil(10)))
}
