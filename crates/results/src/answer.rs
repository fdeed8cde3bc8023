//! What `faultgap estimate` and `faultgap threshold` find, as their JSON gives it. Intervals are at 95%.

use faultgap_metrics::{Conclusion, Metric};
use faultgap_settings::Duration;
use serde::Serialize;

use crate::{Estimate, Over, manifest::as_map};

/// Why an answer is not shown, or is broken for another reason than its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shortfall {
    /// The budget ended before the precision was reached.
    Budget,
    /// No trial had the event, so there is only an upper bound.
    NeverSeen,
    Censored,
    MissedStrikes,
    /// A trial broke an invariant.
    Violated,
    /// The interval lies across a bound.
    AcrossBound,
    NoCrossing,
    SeveralCrossings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Plain,
    Splitting,
}

/// The chance of an event in one trial of a cell.
#[derive(Clone, Debug, Serialize)]
pub struct Chance {
    #[serde(serialize_with = "as_map")]
    pub cell: Vec<(String, String)>,
    /// Censored trials that may have had the event count only towards `high`.
    pub probability: f64,
    pub low: f64,
    pub high: f64,
    pub rate: Option<Rate>,
    pub status: Conclusion,
    pub cause: Option<Shortfall>,
    #[serde(rename = "precise")]
    pub is_precise: bool,
    pub method: Method,
    /// With continuations.
    pub trials: u64,
    /// The trials that began afresh, the hits among them, and the upper bound that they give by themselves.
    pub plain_trials: u64,
    pub plain_hits: u64,
    pub plain_high: f64,
    pub tail: Tail,
}

/// How often an event comes in some span of time.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rate {
    pub per: Duration,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// The chance of getting as far as each of some values.
#[derive(Clone, Debug, Serialize)]
pub struct Tail {
    /// What they are values of. Nothing for the protocol's score.
    pub metric: Option<Metric>,
    /// Far is high, and not low.
    #[serde(rename = "upper")]
    pub is_upper: bool,
    #[serde(skip)]
    pub event_at: Option<f64>,
    pub points: Vec<(f64, Estimate)>,
}

/// How the values of a varied key are written. A percentage is held as a share of 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "String")]
pub enum KeyUnit {
    Plain,
    Percent,
    Ms,
    Other(String),
}

impl From<KeyUnit> for String {
    fn from(scale: KeyUnit) -> Self {
        match scale {
            KeyUnit::Plain | KeyUnit::Percent => Self::new(),
            KeyUnit::Ms => "ms".into(),
            KeyUnit::Other(unit) => unit,
        }
    }
}

/// Where the expectations of one cell stop holding.
#[derive(Clone, Debug, Serialize)]
pub struct Threshold {
    #[serde(serialize_with = "as_map")]
    pub cell: Vec<(String, String)>,
    /// Nothing unless there is exactly one crossing. Of a key that goes in steps, the nearest value that fails.
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    pub unit: KeyUnit,
    pub status: Conclusion,
    pub cause: Option<Shortfall>,
    #[serde(rename = "precise")]
    pub is_precise: bool,
    pub crossings: Vec<Crossing>,
    /// With no crossing: whether the expectations hold or fail, wherever that was decided.
    pub holds_throughout: Option<bool>,
    /// Values away from any crossing at which it was not.
    pub undecided: Vec<f64>,
    pub trials: u64,
    pub range: (f64, f64),
    #[serde(skip)]
    pub is_log: bool,
    #[serde(skip)]
    pub is_stepped: bool,
    pub curve: Option<Curve>,
}

/// The expectations hold at one end, and fail at the other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Crossing {
    pub low: f64,
    pub high: f64,
    pub holds_below: bool,
}

/// The statistic that decides a threshold, at each value that was tested.
#[derive(Clone, Debug, Serialize)]
pub struct Curve {
    pub metric: Metric,
    /// The values below and above which it counts, if it is a share and not the mean.
    pub share: Option<(Option<f64>, Option<f64>)>,
    pub over: Over,
    pub bounds: Vec<f64>,
    pub points: Vec<(f64, Estimate)>,
}
