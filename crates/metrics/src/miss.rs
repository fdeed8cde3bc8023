use serde::Serialize;

/// Why a strike that was due did nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MissCause {
    /// As a strike at the leader does while there is none.
    HitNothing,
    /// As the flip of a bit that no variable has.
    ChangedNothing,
    /// The trial ended first.
    NeverCame,
}

impl MissCause {
    pub const ALL: [Self; 3] = [Self::HitNothing, Self::ChangedNothing, Self::NeverCame];

    /// As `misses.csv` writes it.
    pub fn name(self) -> &'static str {
        ["hit_nothing", "changed_nothing", "never_came"][self as usize]
    }
}
