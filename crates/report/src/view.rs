//! What a campaign is about: its swept keys, and the few metrics that answer its question.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use faultgap_metrics::{Metric, NODES};
use faultgap_results::{CellSummary, Summary};

use crate::words::{self, Unit};

pub struct View<'a> {
    pub summary: &'a Summary,
    pub axes: Vec<Axis<'a>>,
    /// The metrics to lead with, most important first.
    pub metrics: Vec<&'a Metric>,
    /// Those, and then the protocols' other columns.
    pub compared: Vec<&'a Metric>,
    /// Some trial had a fault.
    pub faults: bool,
}

pub struct Axis<'a> {
    pub key: &'a str,
    /// In words, unless another key has the same ones.
    pub name: String,
    /// The scenario's own words for the key, if it has any.
    label: Option<String>,
    labels: &'a BTreeMap<String, String>,
    /// For swept faults, their names, if those tell the values apart.
    fault_names: Option<Vec<String>>,
    /// Distinct, in the order of the sweep.
    pub values: Vec<&'a str>,
    place_of_cell: Vec<usize>,
    /// The values as quantities, if they all are.
    pub quantities: Option<(Vec<f64>, Unit)>,
}

impl<'a> Axis<'a> {
    fn new(summary: &'a Summary, axis: usize) -> Self {
        let key = summary.axes[axis].as_str();
        let (mut values, mut places) = (Vec::new(), HashMap::new());
        let place_of = |cell: &'a CellSummary| {
            *places.entry(&cell.values[axis].1).or_insert_with_key(|value| {
                values.push(value.as_str());
                values.len() - 1
            })
        };
        let place_of_cell = summary.cells.iter().map(place_of).collect();
        let parsed: Option<Vec<_>> = values.iter().map(|value| words::quantity(key, value)).collect();
        let quantities = parsed.map(|parsed| {
            let unit = parsed.iter().map(|(_, unit)| *unit).find(|unit| *unit != Unit::Plain);
            (parsed.iter().map(|(number, _)| *number).collect(), unit.unwrap_or(Unit::Plain))
        });
        let name = words::axis_name(key);
        let is_shared = summary.axes.iter().any(|other| other != key && words::axis_name(other) == name);
        let labels = &summary.report.labels;
        let label = labels.get(key).map(|label| words::label(label));
        let name = label.clone().unwrap_or(if is_shared { words::label(key) } else { name });
        let fault_names: Option<Vec<_>> = values.iter().map(|value| words::fault_names(key, value)).collect();
        let fault_names = fault_names.filter(|names| BTreeSet::from_iter(names).len() == names.len());
        Self { key, name, label, labels, fault_names, values, place_of_cell, quantities }
    }

    /// For an axis that has only numbers beside it.
    pub fn title(&self) -> String {
        match self.key {
            _ if self.label.is_some() => self.name.clone(),
            "topology.nodes" => "Network size (nodes)".into(),
            key if key.contains('.') && key == self.name => self.name.clone(),
            _ => words::capitalized(&self.name),
        }
    }

    /// The place of a cell's value in `values`.
    pub fn place(&self, cell: usize) -> usize {
        self.place_of_cell[cell]
    }

    pub fn varies(&self) -> bool {
        self.values.len() > 1
    }

    fn value_label(&self, place: usize) -> Option<String> {
        let value = self.values[place];
        let label = self.labels.get(&format!("{}={value}", self.key)).or(self.labels.get(value));
        label.or(self.fault_names.as_ref().map(|names| &names[place])).map(|label| words::label(label))
    }

    /// A value, for where the key is clear.
    pub fn value(&self, place: usize) -> String {
        self.value_label(place).unwrap_or_else(|| words::swept(self.key, self.values[place]))
    }

    /// A value, with as much of the key as it needs.
    pub fn setting(&self, place: usize) -> String {
        self.value_label(place).unwrap_or_else(|| self.with_key(&self.value(place)))
    }

    pub fn with_key(&self, values: &str) -> String {
        match self.label {
            Some(_) if self.quantities.is_some() => format!("{} = {values}", self.name),
            _ if self.fault_names.is_some() => values.to_owned(),
            _ if self.key.starts_with("faults.") => format!("{} {values}", self.name),
            _ => words::with_key(self.key, values),
        }
    }

    /// Places in `values`: in rising order if they are numbers.
    pub fn in_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.values.len()).collect();
        if let Some((numbers, _)) = &self.quantities {
            order.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
        }
        order
    }
}

impl<'a> View<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        let chosen = summary.report.columns.as_ref();
        let chosen = chosen.map(|names| names.iter().filter_map(|name| summary.metric(name)).collect());
        let has_chosen = chosen.is_some();
        let metrics: Vec<&Metric> = chosen.unwrap_or_else(|| summary.leading());
        let others = summary.notable_own_metrics().filter(|own| !has_chosen && !metrics.contains(own));
        let compared = metrics.iter().copied().chain(others).collect();
        let axes = (0..summary.axes.len()).map(|axis| Axis::new(summary, axis)).collect();
        Self { summary, axes, metrics, compared, faults: summary.has_faults() }
    }

    /// The scenario's own words for a metric or a formula.
    pub fn label(&self, name: &str) -> Option<String> {
        self.summary.report.labels.get(name).map(|label| words::label(label))
    }

    pub fn name(&self, metric: &Metric) -> String {
        self.label(metric.name).unwrap_or_else(|| words::metric_name(metric, self.faults))
    }

    /// For a column or an axis, such as `Payload (bytes)`.
    pub fn title(&self, metric: &Metric) -> String {
        let name = words::capitalized(&self.name(metric));
        self.label(metric.name).unwrap_or(match words::unit_suffix(metric).trim_start() {
            "" => name,
            unit => format!("{name} ({unit})"),
        })
    }

    pub fn trials(&self) -> u64 {
        self.summary.cells.iter().map(|cell| cell.trials).sum()
    }

    pub fn censored(&self) -> u64 {
        self.summary.cells.iter().map(|cell| cell.censored).sum()
    }

    /// The size of the network, if it is the same in every trial.
    pub fn nodes(&self) -> Option<f64> {
        let stats = self.summary.cells.iter().filter_map(|cell| cell.stats(&NODES));
        let (least, most) = range(stats.flat_map(|stats| [stats.min, stats.max]).flatten())?;
        (least == most).then_some(least)
    }

    /// For a live run, each cell as simulated and as run.
    pub fn beside(&self) -> impl Iterator<Item = [&'a CellSummary; 2]> + use<'a> {
        self.summary.simulation.iter().zip(&self.summary.cells).map(<[_; 2]>::from)
    }

    /// The axis whose values are set against each other, such as the protocol.
    pub fn contender(&self) -> Option<&Axis<'a>> {
        self.summary.contender_axis.map(|axis| &self.axes[axis])
    }

    /// Every axis but the contender.
    pub fn conditions(&self) -> Vec<usize> {
        (0..self.axes.len()).filter(|axis| Some(*axis) != self.summary.contender_axis).collect()
    }

    /// The cells in groups that agree on every axis but those `within`, in the order of the sweep.
    pub fn groups(&self, within: &[usize]) -> Vec<Vec<&'a CellSummary>> {
        let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
        for cell in &self.summary.cells {
            let others = self.axes.iter().enumerate().filter(|(axis, _)| !within.contains(axis));
            let key: Vec<usize> = others.map(|(_, axis)| axis.place(cell.cell)).collect();
            let place = *places.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(cell);
        }
        groups
    }

    /// What the cells of such a group have in common.
    pub fn group_name(&self, cell: &CellSummary, within: &[usize]) -> String {
        let others =
            self.axes.iter().enumerate().filter(|(index, axis)| !within.contains(index) && axis.varies());
        others.map(|(_, axis)| axis.setting(axis.place(cell.cell))).collect::<Vec<_>>().join(", ")
    }

    pub fn cell_name(&self, cell: &CellSummary) -> String {
        Some(self.group_name(cell, &[])).filter(|name| !name.is_empty()).unwrap_or("all trials".into())
    }
}

pub fn range(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}
