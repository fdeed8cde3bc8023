//! What can be maximized over a daemon's choices.

use faultgap_metrics::{self as metrics, Metric};
use faultgap_rules::Role;

use crate::Case;

/// Each is a column of `trials.csv`. A step takes a millisecond, so times are counts of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Steps,
    Moves,
    Rounds,
    /// Steps until the configuration is legitimate for good or, after a fault, in the longest stretch when it is not.
    StabilizationTime,
    /// The same for the outputs being right.
    ContainmentTime,
    /// Nodes that change a variable with this role or a more important one.
    Number(Role),
    /// Hops from the victims to the furthest such node.
    Radius(Role),
}

pub static COLUMNS: [(&Metric, Measure); 12] = [
    (&metrics::CONTAMINATION_NUMBER, Measure::Number(Role::Primary)),
    (&metrics::CONTAMINATION_RADIUS, Measure::Radius(Role::Primary)),
    (&metrics::CONTAMINATION_NUMBER_ALL, Measure::Number(Role::Auxiliary)),
    (&metrics::CONTAMINATION_RADIUS_ALL, Measure::Radius(Role::Auxiliary)),
    (&metrics::CONTAMINATION_NUMBER_OUTPUT, Measure::Number(Role::Output)),
    (&metrics::CONTAMINATION_RADIUS_OUTPUT, Measure::Radius(Role::Output)),
    (&metrics::STEPS, Measure::Steps),
    (&metrics::MOVES, Measure::Moves),
    (&metrics::ROUNDS, Measure::Rounds),
    (&metrics::CONTAINMENT_TIME, Measure::ContainmentTime),
    (&metrics::STABILIZATION_TIME, Measure::StabilizationTime),
    (&metrics::FAULT_GAP, Measure::Steps),
];

impl Measure {
    pub fn of(metric: &Metric) -> Option<Self> {
        COLUMNS.iter().find(|(column, _)| column.is(metric)).map(|&(_, measure)| measure)
    }

    /// It has no value in a run that is stuck.
    pub fn is_time(self) -> bool {
        matches!(self, Self::StabilizationTime | Self::ContainmentTime)
    }

    /// It says how far a fault spread, and so has a bound even in a run that never ends.
    pub fn is_spread(self) -> bool {
        matches!(self, Self::Number(_) | Self::Radius(_))
    }
}

/// The largest value of a measure, and a run that has it.
#[derive(Clone, Debug)]
pub struct Worst {
    /// `None` if the run never settles.
    pub value: Option<u64>,
    pub case: Case,
}
