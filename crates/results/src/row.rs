pub use faultgap_metrics::MissCause;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const EPISODES_PREFIX: &str = "episodes.";

/// How a trial ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Settled,
    Held,
    Horizon,
    Stuck,
    Limit,
    Violated,
    Error,
}

impl Outcome {
    pub const ALL: [Self; 7] =
        [Self::Settled, Self::Held, Self::Horizon, Self::Stuck, Self::Limit, Self::Violated, Self::Error];

    /// As `trials.csv` writes it.
    pub fn name(self) -> &'static str {
        ["settled", "held", "horizon", "stuck", "limit", "violated", "error"][self as usize]
    }

    /// Whether the trial ended before it came to its stop.
    pub fn is_cut_short(self) -> bool {
        matches!(self, Self::Limit | Self::Violated | Self::Error)
    }
}

/// Everything that is kept of one trial.
///
/// The trial counts as censored if its `settled` value is 0. The outcome alone does not say: a trial may have
/// settled long before it ends at the horizon. An ongoing trial has no such value, and is censored only if it is cut short.
#[derive(Clone, Debug, Default)]
pub struct Row {
    pub trial: u64,
    pub outcome: Outcome,
    /// The one that a `violated` trial broke.
    pub invariant: Option<String>,
    /// One for each of [`Manifest::metrics`](crate::Manifest::metrics). NaN is an empty value.
    pub values: Vec<f64>,
    pub episodes: Vec<Episode>,
    /// The spans of the measured window in which the output was wrong, in ms from time 0.
    pub outages: Vec<(f64, f64)>,
    pub misses: Vec<Miss>,
}

impl Row {
    /// `settled` is the place of that column among its values.
    #[inline]
    pub fn is_censored(&self, settled: usize) -> bool {
        self.values[settled] == 0.0 || self.outcome.is_cut_short()
    }
}

/// The strikes of one fault that were due in a trial, and missed for one cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Miss {
    pub fault: String,
    pub cause: MissCause,
    /// The scenario allows this fault to miss.
    pub optional: bool,
    pub strikes: u64,
}

/// One injected fault and what came of it.
#[derive(Clone, Debug, Default)]
pub struct Episode {
    pub fault: String,
    pub victims: String,
    /// One for each of [`Manifest::episode_metrics`](crate::Manifest::episode_metrics). NaN is an empty value.
    pub values: Vec<f64>,
}

/// The rows that an expectation bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Over {
    /// Those of `trials.csv`.
    #[default]
    Trials,
    /// Those of `episodes.csv`: one for each strike of a fault.
    Episodes,
}

impl Over {
    /// `trial` or `episode`.
    pub fn noun(self) -> &'static str {
        ["trial", "episode"][self as usize]
    }

    /// The name of one of its columns among a cell's statistics, where those of episodes stand beside those of trials.
    pub fn qualify(self, column: &str) -> String {
        match self {
            Self::Trials => column.to_owned(),
            Self::Episodes => format!("{EPISODES_PREFIX}{column}"),
        }
    }

    /// Undoes [`Self::qualify`].
    pub fn split(name: &str) -> (Self, &str) {
        name.strip_prefix(EPISODES_PREFIX).map_or((Self::Trials, name), |column| (Self::Episodes, column))
    }
}
