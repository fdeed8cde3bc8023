//! The elementary things that faults do to a system.

use std::sync::Arc;

use faultgap_metrics::FaultAction;
use faultgap_topology::{LinkId, NodeId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Intercept, Mode, Tap};
use crate::Key;

/// Overlapping faults have been combined by the time a system sees these: a crashed node does not crash again.
pub enum Disturbance {
    Corrupt {
        node: NodeId,
        corruption: Arc<Corruption>,
        key: Key,
    },
    Crash(NodeId),
    Recover {
        node: NodeId,
        recovery: Recovery,
        key: Key,
    },
    Pause(NodeId),
    Resume(NodeId),
    /// The node's clock now runs at `rate` times true time.
    Drift {
        node: NodeId,
        rate: f64,
    },
    /// The edge is gone in both directions, and its ends know.
    Unlink(LinkId),
    Relink(LinkId),
    /// A garbage message appears in the link.
    Litter {
        link: LinkId,
        key: Key,
    },
    /// The node switches to other options, or back to the scenario's.
    Reconfigure {
        node: NodeId,
        mode: Option<Mode>,
    },
    /// The network takes the rule, and knows it by this number.
    Intercept(u64, Option<Intercept>),
    /// The same for a tap on the channels.
    Tap(u64, Tap),
    Lift(u64),
}

impl Disturbance {
    pub(crate) fn action(&self) -> FaultAction {
        match self {
            Self::Corrupt { .. } => FaultAction::Corrupt,
            Self::Crash(_) => FaultAction::Crash,
            Self::Recover { .. } => FaultAction::Recover,
            Self::Pause(_) => FaultAction::Pause,
            Self::Resume(_) => FaultAction::Resume,
            Self::Drift { .. } => FaultAction::Drift,
            Self::Unlink(_) => FaultAction::Unlink,
            Self::Relink(_) => FaultAction::Relink,
            Self::Litter { .. } => FaultAction::Litter,
            Self::Reconfigure { .. } => FaultAction::Reconfigure,
            Self::Intercept(..) => FaultAction::Intercept,
            Self::Tap(..) => FaultAction::Tap,
            Self::Lift(_) => FaultAction::Lift,
        }
    }

    pub(crate) fn ends_something(&self) -> bool {
        matches!(self, Self::Recover { .. } | Self::Resume(_) | Self::Relink(_) | Self::Lift(_))
    }
}

/// A change to one node's memory.
#[derive(Clone, Debug, Default)]
pub struct Corruption {
    pub damage: Damage,
    pub scope: Scope,
    /// The variables that may change. Empty means all.
    pub variables: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Damage {
    /// Random values, at least one of them new.
    #[default]
    Redraw,
    /// As `Redraw`, with unbounded integers shifted by an amount in this range.
    Shift(i64, i64),
    /// One bit of one variable: this bit, or any.
    FlipBit(Option<u32>),
    /// Initial values.
    Wipe,
    /// These values, for the variables in order.
    Write(Vec<i64>),
    /// These values by name, as a scenario writes them.
    Set(faultgap_settings::Value),
}

/// How much of a node a corruption reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The protocol's variables and the transport's.
    #[default]
    Node,
    /// The protocol's variables alone.
    State,
}

/// What a node remembers when it comes back from a crash. The later, the more harm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Recovery {
    /// Its variables, from stable storage.
    #[default]
    Stable,
    /// Nothing: its variables have their initial values.
    Reset,
    /// Garbage.
    Arbitrary,
}

impl Corruption {
    pub fn wipes(&self) -> bool {
        matches!(self.damage, Damage::Wipe)
    }
}

impl Recovery {
    /// What has happened to the node's variables.
    pub fn corruption(self) -> Option<Corruption> {
        let damage = match self {
            Self::Stable => return None,
            Self::Reset => Damage::Wipe,
            Self::Arbitrary => Damage::Redraw,
        };
        Some(Corruption { damage, ..Corruption::default() })
    }
}
