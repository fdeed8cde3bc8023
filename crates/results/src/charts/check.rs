//! Whether the `report` key can be drawn from a campaign.

use std::collections::BTreeSet;

use faultgap_settings::{Formula, Problem, Within};

use super::{Chart, ChartKind, Operand, ReportSettings, swept_number};
use crate::{CASE_AXIS, Manifest, Stat};

const MOST_COLUMNS: usize = 12;
/// Each has a dash pattern of its own.
const MOST_FORMULAS: usize = 3;

impl ReportSettings {
    /// Refuses what cannot be drawn from this campaign. Paths start below `report`.
    pub fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        let mut charts = self.charts.iter().flatten().enumerate();
        charts.try_for_each(|(index, chart)| chart.check(manifest).within(index).within("charts"))?;
        self.check_columns(manifest).within("columns")?;
        self.check_labels(manifest).within("labels")
    }

    fn check_columns(&self, manifest: &Manifest) -> Result<(), Problem> {
        let Some(columns) = &self.columns else { return Ok(()) };
        if !(1..=MOST_COLUMNS).contains(&columns.len()) {
            return Err(Problem::new(format!("must name from 1 to {MOST_COLUMNS} metrics")));
        }
        columns.iter().enumerate().try_for_each(|(index, name)| match columns[..index].contains(name) {
            true => Err(Problem::new(format!("`{name}` is named twice")).within(index)),
            false => manifest.quantity(name).map(drop).within(index),
        })
    }

    fn check_labels(&self, manifest: &Manifest) -> Result<(), Problem> {
        if self.labels.is_empty() {
            return Ok(());
        }
        let metrics = manifest.quantities().into_iter().map(|quantity| quantity.metric.name.to_owned());
        let formulas = self.charts.iter().flatten().flat_map(|chart| &chart.formulas).map(Formula::to_string);
        let swept = manifest.cells.iter().flat_map(|cell| manifest.axes.iter().zip(cell));
        let swept = swept.flat_map(|(key, value)| [key.clone(), value.clone(), format!("{key}={value}")]);
        let known: BTreeSet<String> = metrics.chain(formulas).chain(swept).collect();
        self.labels.iter().try_for_each(|(name, label)| match known.contains(name) {
            false => {
                Err(Problem::unknown("metric, swept key, swept value or formula", name, &known).within(name))
            }
            true if label.trim().is_empty() => Err(Problem::new("is empty").within(name)),
            true => Ok(()),
        })
    }
}

impl Chart {
    fn check_formulas(&self, manifest: &Manifest) -> Result<(), Problem> {
        if self.formulas.len() > MOST_FORMULAS {
            return Err(Problem::new(format!("a chart takes at most {MOST_FORMULAS}")));
        }
        let check = |name: &str| match self.operand(name, &manifest.axes)? {
            Operand::Axis(axis) if manifest.numbers(axis).is_none() => {
                Err(Problem::new(format!("the values of `{name}` are not numbers or durations")))
            }
            _ => Ok(()),
        };
        let mut formulas = self.formulas.iter().enumerate();
        formulas.try_for_each(|(index, formula)| formula.names().try_for_each(check).within(index))
    }

    fn check(&self, manifest: &Manifest) -> Result<(), Problem> {
        let takes: &[&str] = match self.kind {
            ChartKind::Line => {
                &["x", "y", "series", "stat", "x_scale", "y_scale", "x_label", "y_label", "formulas", "fit"]
            }
            ChartKind::Heatmap => &["x", "y", "series", "stat", "y_scale", "x_label"],
            ChartKind::Box => &["x", "y", "series", "y_scale", "y_label"],
            ChartKind::Ecdf => &["y", "series", "y_scale", "y_label"],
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
            ("x_label", self.x_label.is_some()),
            ("y_label", self.y_label.is_some()),
            ("formulas", !self.formulas.is_empty()),
            ("fit", self.fit),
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
        let numbers = self.x.as_ref().and_then(|x| manifest.numbers(manifest.axis_index(x)?));
        let needs_numbers = |(key, given): &&(&str, bool)| {
            *given && self.kind == ChartKind::Line && ["x_scale", "x_label", "formulas", "fit"].contains(key)
        };
        let positive =
            numbers.iter().flatten().filter(|number| **number > 0.0).map(|number| number.to_bits());
        if self.x.is_some() && self.x == self.series {
            Err(Problem::at("series", "is the same key as `x`"))
        } else if let Some((key, _)) = given.iter().find(needs_numbers).filter(|_| numbers.is_none()) {
            Err(Problem::at(key, "needs an `x` whose values are numbers or durations"))
        } else if self.fit && BTreeSet::from_iter(positive).len() < 3 {
            Err(Problem::at("fit", "needs three values of `x` above 0"))
        } else if self.stat == Some(Stat::All) {
            Err(Problem::at("stat", "`all` is not one number").hint("for every trial, use `kind: ecdf`"))
        } else if self.stat == Some(Stat::Share) {
            Err(Problem::at("stat", "a chart has no value for a share to be past").hint("use `kind: ecdf`"))
        } else if self.kind == ChartKind::Heatmap && manifest.axes.len() < 2 {
            Err(Problem::at("kind", "a heat map needs two swept keys"))
        } else if self.kind == ChartKind::Availability && manifest.window_ms.is_none() {
            Err(Problem::at("kind", "availability is not measured").hint("add `measure.window`"))
        } else {
            self.check_formulas(manifest).within("formulas")
        }
    }
}

impl Manifest {
    /// A swept key's value in each cell, if all are numbers or durations.
    fn numbers(&self, axis: usize) -> Option<Vec<f64>> {
        let number = |cell: &Vec<String>| swept_number(&cell[axis]).filter(|_| self.axes[axis] != CASE_AXIS);
        self.cells.iter().map(number).collect()
    }
}
