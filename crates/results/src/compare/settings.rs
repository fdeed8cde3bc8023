//! The scenario's `compare` key.

use std::{borrow::Cow, collections::BTreeMap};

use faultgap_metrics::{Better, Metric};
use faultgap_settings::{Problem, parse_share};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::Stat;

/// What `faultgap compare` counts as a regression.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CompareSettings {
    /// The greatest chance that a comparison fails although nothing changed.
    pub(super) alpha: Fraction,
    /// The metrics to test. Without any: those that lead the report or have an expectation, the times, moves and contamination,
    /// availability, and the protocol's own. Censoring and missed strikes are always tested.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) metrics: BTreeMap<String, MetricGate>,
}

impl Default for CompareSettings {
    fn default() -> Self {
        Self { alpha: Fraction(0.05), metrics: BTreeMap::new() }
    }
}

/// How one metric is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MetricGate {
    /// `mean`, `median`, `p95` or `p99`. Without it, any shift of the paired trials counts.
    pub stat: Option<Stat>,
    /// Which way is a regression: `higher` or `lower`. By default the metric says; where it does not, both are.
    pub worse: Option<Direction>,
    /// The change that is let through, as a share of the old value.
    pub tolerance: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Direction {
    Higher,
    Lower,
}

/// A number from 0 up, written `0.1` or `10%`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Fraction(pub f64);

impl Serialize for Fraction {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            ..=1.0 => serializer.serialize_f64(self.0),
            _ => serializer.collect_str(&format_args!("{}%", self.0 * 100.0)),
        }
    }
}

impl<'de> Deserialize<'de> for Fraction {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => text,
            other => other.to_string(),
        };
        let share = parse_share(&text);
        // A bare 10 is far likelier a slip for 10% than a wish for 1000%.
        if share.is_some_and(|share| share > 1.0) && !text.contains('%') {
            return Err(D::Error::custom(format!("`{text}` is more than the whole\ndid you mean {text}%?")));
        }
        share
            .filter(|share| *share >= 0.0)
            .map(Self)
            .ok_or_else(|| D::Error::custom(format!("`{text}` is not a fraction\nwrite it as 0.1 or 10%")))
    }
}

impl JsonSchema for Fraction {
    fn schema_name() -> Cow<'static, str> {
        "Fraction".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["number", "string"], "minimum": 0, "pattern": "^[0-9.][0-9._eE+-]* *%?$"})
    }
}

impl CompareSettings {
    /// The metrics that it names.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = &str> {
        self.metrics.keys().map(String::as_str)
    }
}

impl MetricGate {
    pub fn check(&self, metric: &Metric) -> Result<(), Problem> {
        if let Some(stat @ (Stat::All | Stat::Min | Stat::Max)) = self.stat {
            return Err(Problem::at(
                "stat",
                format!("`{}` rests on one trial, so it has no test", stat.name()),
            )
            .hint("use mean, median, p95 or p99 here, or bound it under `expect`"));
        }
        if let Some(stat @ (Stat::Quantile(_) | Stat::Share)) = self.stat {
            return Err(Problem::at("stat", format!("there is no paired test of `{}`", stat.name()))
                .hint("use mean, median, p95 or p99 here, or bound it under `expect`"));
        }
        if self.better(metric) == Better::Higher && self.tolerance.0 >= 1.0 {
            return Err(Problem::at("tolerance", "lets every fall through").hint("write it as 10% or 0.1"));
        }
        Ok(())
    }

    pub fn better(&self, metric: &Metric) -> Better {
        match self.worse {
            Some(Direction::Higher) => Better::Lower,
            Some(Direction::Lower) => Better::Higher,
            None => metric.better,
        }
    }

    /// Turns values so that higher is worse, where that is known.
    pub fn sign(&self, metric: &Metric) -> f64 {
        if self.better(metric) == Better::Higher { -1.0 } else { 1.0 }
    }
}
