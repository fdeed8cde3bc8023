//! The scenario's `report` key.

mod check;

use std::collections::BTreeMap;

use faultgap_settings::{Duration, Formula, Problem, parse_number};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Stat;

/// What the report draws.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportSettings {
    /// The charts, in order. Without this key they are chosen from the sweep.
    pub charts: Option<Vec<Chart>>,
    /// The metrics that the finding, the first table and the default charts lead with, in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    /// Your own words for a metric, a swept key, a swept value (alone, or as `KEY=VALUE`) or a formula.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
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
    /// Replaces the title of the axis of `x`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x_label: Option<String>,
    /// Replaces the title of the metric's axis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y_label: Option<String>,
    /// Curves to draw over a line chart, in `x`, `nodes`, `edges`, `diameter`, `max_degree` and swept keys.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub formulas: Vec<Formula>,
    /// Fits a power of `x` to each line, and gives its exponent.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fit: bool,
}

/// The measures of a cell's network that no column has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct NetworkMeasures {
    pub diameter: Option<f64>,
    pub max_degree: f64,
}

/// What a name in a chart's formula stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// A swept key, by its place.
    Axis(usize),
    Nodes,
    Edges,
    Diameter,
    MaxDegree,
}

/// A swept value as a number. A duration is in ms.
pub(crate) fn swept_number(text: &str) -> Option<f64> {
    parse_number(text).or_else(|| text.parse().ok().map(Duration::as_millis))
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
    /// The metrics that it names.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = &str> {
        let of_charts = self.charts.iter().flatten().filter_map(|chart| chart.y.as_deref());
        of_charts.chain(self.columns.iter().flatten().map(String::as_str))
    }

    /// Whether some formula reads `operand`.
    pub fn reads(&self, operand: Operand, axes: &[String]) -> bool {
        let reads = |chart: &Chart| {
            let mut names = chart.formulas.iter().flat_map(Formula::names);
            names.any(|name| chart.operand(name, axes).is_ok_and(|named| named == operand))
        };
        self.charts.iter().flatten().any(reads)
    }
}

impl Chart {
    /// `axes` are the swept keys.
    pub(crate) fn operand(&self, name: &str, axes: &[String]) -> Result<Operand, Problem> {
        let measures = [
            ("nodes", Operand::Nodes),
            ("edges", Operand::Edges),
            ("diameter", Operand::Diameter),
            ("max_degree", Operand::MaxDegree),
        ];
        let keys = axes.iter().enumerate().map(|(place, key)| (key.as_str(), Operand::Axis(place)));
        let x = keys.clone().find(|(key, _)| Some(*key) == self.x.as_deref()).map(|(_, axis)| ("x", axis));
        let known = x.into_iter().chain(measures).chain(keys);
        let found = known.clone().find(|(known, _)| *known == name).map(|(_, operand)| operand);
        found.ok_or_else(|| Problem::unknown("name", name, known.map(|(name, _)| name)))
    }
}
