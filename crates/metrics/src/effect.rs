use serde::{Deserialize, Serialize};

/// What an action of a fault means for the measurements, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Repair goes on under it: delay, partial loss, duplication, reordering or drift. It never restarts the clock.
    Condition,
    /// Repair may have to wait for its end, which restarts the clock: a cut, a partition, a pause or total loss.
    Block,
    /// A change of state or topology, a crash or a recovery. It restarts the clock, and its victims are the origins
    /// from which the radius is measured.
    Damage,
}
