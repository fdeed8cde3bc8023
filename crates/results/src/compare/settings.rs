//! The scenario's `compare` and `report` keys.

use std::{borrow::Cow, collections::BTreeMap};

use faultgap_settings::{Problem, Within, parse_number};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use crate::{Manifest, Stat};

/// What `faultgap compare` counts as a regression.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CompareSettings {
    /// The greatest chance that a comparison fails although nothing changed.
    pub alpha: Fraction,
    /// The metrics to test. Without any: the times, moves and contamination. Censoring is always tested.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metrics: BTreeMap<String, MetricGate>,
}

impl Default for CompareSettings {
    fn default() -> Self {
        Self { alpha: Fraction(0.05), metrics: BTreeMap::new() }
    }
}

/// How one metric is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MetricGate {
    /// `mean`, `median`, `p95` or `p99`. Without it, any shift of the paired trials counts.
    pub stat: Option<Stat>,
    /// Which way is a regression: `higher`, but `lower` for those of which more is better, such as `availability`.
    pub worse: Option<Direction>,
    /// The change that is let through, as a share of the old value.
    pub tolerance: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    Higher,
    Lower,
}

/// A number from 0 up, written `0.1` or `10%`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fraction(pub f64);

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
        let share = match text.trim().strip_suffix('%') {
            Some(percent) => parse_number(percent).map(|percent| percent / 100.0),
            None => parse_number(&text),
        };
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
    /// Refuses what cannot be tested in this campaign. Paths start below `compare`.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        if self.alpha.0 <= 0.0 || self.alpha.0 >= 1.0 {
            return Err(Problem::at("alpha", "must be above 0 and below 1").hint("0.05 is usual"));
        }
        self.metrics.iter().try_for_each(|(metric, gate)| {
            known_metric(manifest, metric).and_then(|()| gate.check(metric)).within(metric).within("metrics")
        })
    }
}

impl MetricGate {
    fn check(&self, metric: &str) -> Result<(), Problem> {
        if let Some(stat @ (Stat::All | Stat::Min | Stat::Max)) = self.stat {
            return Err(Problem::at(
                "stat",
                format!("`{}` rests on one trial, so it has no test", stat.name()),
            )
            .hint("use mean, median, p95 or p99 here, or bound it under `expect`"));
        }
        if self.direction(metric) == Direction::Lower && self.tolerance.0 >= 1.0 {
            return Err(Problem::at("tolerance", "lets every fall through").hint("write it as 10% or 0.1"));
        }
        Ok(())
    }

    pub(crate) fn direction(&self, metric: &str) -> Direction {
        self.worse.unwrap_or(if crate::is_success(metric) { Direction::Lower } else { Direction::Higher })
    }
}

/// What the report draws.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSettings {
    /// The charts, in order. Without this key they are chosen from the sweep.
    pub charts: Option<Vec<Chart>>,
}

/// One chart. Swept keys that it does not name become panels.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Chart {
    /// The kind of chart.
    pub kind: ChartKind,
    /// The swept key to draw the metric against. Numbers run along the bottom, and names down the side.
    pub x: Option<String>,
    /// The metric to show.
    pub y: Option<String>,
    /// The swept key that gets a colour for each value, or a heat map's rows.
    pub series: Option<String>,
    /// The statistic of a line or heat map: by default the median of a time and the mean of anything else.
    pub stat: Option<Stat>,
    /// The scale of `x`. By default it follows the data.
    pub x_scale: Option<Scale>,
    /// The scale of the metric. By default it follows the data.
    pub y_scale: Option<Scale>,
    /// Replaces the chart's heading.
    pub title: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ChartKind {
    /// A statistic with its 95% confidence interval: lines over numbers, bars over names.
    #[default]
    Line,
    /// The share of trials at or below each value.
    Ecdf,
    /// Quartiles, with whiskers to the 5th and 95th percentiles.
    Box,
    /// A statistic over two swept keys.
    Heatmap,
    /// The share of trials with a correct output, over `measure.window`.
    Availability,
    /// The network, coloured by which nodes changed.
    Network,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    Linear,
    Log,
}

impl ReportSettings {
    /// Refuses what cannot be drawn from this campaign. Paths start below `report`.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        let mut charts = self.charts.iter().flatten().enumerate();
        charts.try_for_each(|(index, chart)| chart.check(manifest).within(index).within("charts"))
    }
}

impl Chart {
    fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        let takes: &[&str] = match self.kind {
            ChartKind::Line => &["x", "y", "series", "stat", "x_scale", "y_scale"],
            ChartKind::Heatmap => &["x", "y", "series", "stat", "y_scale"],
            ChartKind::Box => &["x", "y", "series", "y_scale"],
            ChartKind::Ecdf => &["y", "series", "y_scale"],
            ChartKind::Availability => &["series"],
            ChartKind::Network => &[],
        };
        let given = [
            ("x", self.x.is_some()),
            ("y", self.y.is_some()),
            ("series", self.series.is_some()),
            ("stat", self.stat.is_some()),
            ("x_scale", self.x_scale.is_some()),
            ("y_scale", self.y_scale.is_some()),
        ];
        if let Some((key, _)) = given.iter().find(|(key, given)| *given && !takes.contains(key)) {
            let keys: Vec<&str> = takes.iter().copied().chain(["title"]).collect();
            return Err(Problem::at(key, "has no effect on this kind of chart")
                .hint(format!("it takes {}", keys.join(", "))));
        }
        match &self.y {
            Some(metric) => known_metric(manifest, metric).within("y")?,
            None if takes.contains(&"y") => {
                return Err(Problem::new("`y` is missing").hint("name the metric to show, as `y: moves`"));
            }
            None => {}
        }
        for (key, axis) in [("x", &self.x), ("series", &self.series)] {
            if let Some(axis) = axis.as_ref().filter(|axis| !manifest.axes.contains(axis)) {
                return Err(Problem::unknown("swept key", axis, &manifest.axes).within(key));
            }
        }
        let numeric_x = self.x.as_ref().and_then(|x| manifest.axis_index(x)).is_some_and(|axis| {
            manifest.cells.iter().all(|cell| cell[axis].starts_with(|c: char| c.is_ascii_digit()))
        });
        if self.x.is_some() && self.x == self.series {
            Err(Problem::at("series", "is the same key as `x`"))
        } else if self.x_scale.is_some() && !numeric_x {
            Err(Problem::at("x_scale", "needs an `x` whose values are numbers or durations"))
        } else if self.stat == Some(Stat::All) {
            Err(Problem::at("stat", "`all` is not one number").hint("for every trial, use `kind: ecdf`"))
        } else if self.kind == ChartKind::Heatmap && manifest.axes.len() < 2 {
            Err(Problem::at("kind", "a heat map needs two swept keys"))
        } else if self.kind == ChartKind::Availability && manifest.window_ms.is_none() {
            Err(Problem::at("kind", "availability is not measured").hint("add `measure.window`"))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn known_metric(manifest: &Manifest, metric: &str) -> Result<(), Problem> {
    match manifest.metric_index(metric) {
        Some(_) => Ok(()),
        None => Err(Problem::unknown("metric", metric, &manifest.metrics)),
    }
}
