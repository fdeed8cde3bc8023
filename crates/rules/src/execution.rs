//! The `execution` key: a transport or a daemon.

use faultgap_kernel::link::Links;
use faultgap_settings::{Duration, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    daemon::{Daemon, STEP},
    transport::{AtomicSettings, CachedSettings, Tuning},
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
            Self::Central => &["central"],
            Self::Distributed => &["distributed"],
            Self::Synchronous => &["synchronous"],
        }
    }
}

/// A checked [`ExecutionSettings`].
#[derive(Clone, Debug)]
pub enum Execution {
    Transport(Tuning),
    Daemon(Daemon),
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
            Self::Central => Model::Central,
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
        })
    }
}

impl Execution {
    /// A failure detector can suspect a healthy node at any time, so that settling is not final.
    pub fn has_detector(&self) -> bool {
        matches!(self, Self::Transport(tuning) if tuning.patience.is_some())
    }

    /// Whether a legitimate configuration of a sound protocol stays legitimate.
    pub fn keeps_legitimacy(&self) -> bool {
        !matches!(self, Self::Transport(tuning) if !tuning.atomic)
    }

    /// For how long a protocol that never falls silent is watched by default: some twenty moves for each node.
    pub fn usual_hold(&self, nodes: u32, links: &Links) -> Duration {
        let one_move = if let Self::Daemon(_) = self { STEP } else { links.unit().saturating_mul(5) };
        Duration(one_move.saturating_mul(20 * u64::from(nodes))).min(Duration::MAX)
    }

    /// The columns that this execution adds.
    pub fn columns(&self) -> Vec<&'static str> {
        let Self::Transport(tuning) = self else { return Vec::new() };
        let optional = [
            ("attempts", tuning.atomic),
            ("forged_echoes", tuning.atomic),
            ("false_suspicions", self.has_detector()),
        ];
        optional
            .into_iter()
            .filter_map(|(name, wanted)| wanted.then_some(name))
            .chain(["wrong_moves"])
            .collect()
    }
}
