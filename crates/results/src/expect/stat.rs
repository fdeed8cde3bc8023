//! The statistics that a scenario can name.

use std::{borrow::Cow, str::FromStr};

use faultgap_metrics::{Kind, Metric, intern};
use faultgap_settings::{Problem, Value, canonical, inline};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::stats::Level;

/// What is taken from a cell's trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stat {
    /// Every trial by itself.
    #[default]
    All,
    Min,
    Max,
    Mean,
    Median,
    P95,
    P99,
    /// Any other quantile.
    Quantile(Level),
    /// The share of trials past a value.
    Share,
}

const NAMED: [(&str, Stat); 8] = [
    ("all", Stat::All),
    ("min", Stat::Min),
    ("max", Stat::Max),
    ("mean", Stat::Mean),
    ("median", Stat::Median),
    ("p95", Stat::P95),
    ("p99", Stat::P99),
    ("share", Stat::Share),
];

impl Stat {
    /// As a scenario writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Quantile(level) => intern(&format!("p{}", level.percent())),
            _ => NAMED.iter().find(|(_, stat)| *stat == self).expect("the others are named").0,
        }
    }

    /// The one number that stands for a cell. Times have long tails and get censored, so theirs is the median.
    pub fn usual(metric: &Metric) -> Self {
        if metric.kind == Kind::Time { Self::Median } else { Self::Mean }
    }

    /// Which quantile it is, if it is one.
    pub fn level(self) -> Option<Level> {
        match self {
            Self::Median => Some(Level::of_percent(50.0)),
            Self::P95 => Some(Level::of_percent(95.0)),
            Self::P99 => Some(Level::of_percent(99.0)),
            Self::Quantile(level) => Some(level),
            _ => None,
        }
    }

    /// Whether more trials would close in on a true value of it.
    pub fn has_interval(self) -> bool {
        !matches!(self, Self::All | Self::Min | Self::Max)
    }
}

impl FromStr for Stat {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        if let Some((_, stat)) = NAMED.iter().find(|(name, _)| *name == text) {
            return Ok(*stat);
        }
        let percent = text.strip_prefix('p').and_then(|percent| percent.parse::<f64>().ok());
        let percent = percent.ok_or_else(|| Problem::unknown("name", text, NAMED.map(|(name, _)| name)))?;
        let level = Level::of_percent(percent);
        if level.percent() != percent || percent <= 0.0 || percent >= 100.0 {
            let message = format!("`{text}` is not between p0 and p100, with at most seven decimals");
            return Err(Problem::new(message).hint("write p99.9, or `min` or `max`"));
        }
        let named = NAMED.into_iter().map(|(_, stat)| stat).find(|stat| stat.level() == Some(level));
        Ok(named.unwrap_or(Self::Quantile(level)))
    }
}

impl<'de> Deserialize<'de> for Stat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        inline(&canonical(&Value::deserialize(deserializer)?)).parse().map_err(Problem::into_serde)
    }
}

impl Serialize for Stat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl JsonSchema for Stat {
    fn schema_name() -> Cow<'static, str> {
        "Stat".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [{"enum": NAMED.map(|(name, _)| name)}, {"type": "string", "pattern": "^p[0-9.]+$"}]})
    }
}
