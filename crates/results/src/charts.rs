//! The scenario's `report` key.

use faultgap_settings::{Problem, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Manifest, Stat};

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
    /// The metrics that the charts name.
    pub(crate) fn metrics(&self) -> impl Iterator<Item = &str> {
        self.charts.iter().flatten().filter_map(|chart| chart.y.as_deref())
    }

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
            Some(metric) => _ = manifest.quantity(metric).within("y")?,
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
