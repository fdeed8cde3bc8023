use serde::{Deserialize, Serialize};

/// What the evidence says of a claim. They are in rising order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    Holds,
    /// The evidence neither bears the claim out nor breaks it.
    NotShown,
    Broken,
}

impl Conclusion {
    /// Of several claims together: the gravest.
    pub fn of_all(conclusions: impl IntoIterator<Item = Self>) -> Self {
        conclusions.into_iter().max().unwrap_or(Self::Holds)
    }

    /// Only this lets a command exit with 0.
    pub fn holds(self) -> bool {
        self == Self::Holds
    }

    /// `holds`, `not shown` or `broken`.
    pub fn words(self) -> &'static str {
        match self {
            Self::Holds => "holds",
            Self::NotShown => "not shown",
            Self::Broken => "broken",
        }
    }
}
