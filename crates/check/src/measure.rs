//! What can be maximized over a daemon's choices.

use faultgap_rules::Role;

use crate::Case;

/// Each is a column of `trials.csv`. A step takes a millisecond, so times are counts of steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Steps,
    Moves,
    Rounds,
    /// Steps until the configuration is legitimate for good.
    StabilizationTime,
    /// Steps until the outputs are right for good.
    ContainmentTime,
    /// Nodes that change a variable with this role or a more important one.
    Number(Role),
    /// Hops from the victims to the furthest such node.
    Radius(Role),
}

pub const COLUMNS: [(&str, Measure); 12] = [
    ("contamination_number", Measure::Number(Role::Primary)),
    ("contamination_radius", Measure::Radius(Role::Primary)),
    ("contamination_number_all", Measure::Number(Role::Auxiliary)),
    ("contamination_radius_all", Measure::Radius(Role::Auxiliary)),
    ("contamination_number_output", Measure::Number(Role::Output)),
    ("contamination_radius_output", Measure::Radius(Role::Output)),
    ("steps", Measure::Steps),
    ("moves", Measure::Moves),
    ("rounds", Measure::Rounds),
    ("containment_time_ms", Measure::ContainmentTime),
    ("stabilization_time_ms", Measure::StabilizationTime),
    ("fault_gap_ms", Measure::Steps),
];

impl Measure {
    pub fn of_column(name: &str) -> Option<Self> {
        COLUMNS.iter().find(|(column, _)| *column == name).map(|&(_, measure)| measure)
    }

    /// It has no value in a run that is stuck.
    pub(crate) fn is_time(self) -> bool {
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
