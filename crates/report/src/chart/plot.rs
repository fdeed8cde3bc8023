//! One chart's cells, sorted into panels and series, with the words around them.

use std::{cmp::Reverse, collections::BTreeSet};

use faultgap_metrics::{AVAILABILITY, CONTAMINATION_NUMBER, Kind, Metric, SENT};
use faultgap_results::{CellSummary, Chart, ChartKind, Over, Scale, Stat, Stats, TRAFFIC};

use super::{
    canvas::{self, Canvas, Drawing, Medium},
    scale::AxisScale,
    style::MOST_SERIES,
};
use crate::{
    view::{Axis, View},
    words::{self, Unit, capitalized, counted},
};

const MOST_PANELS: usize = 12;
const OPEN_EPISODES: &str =
    "Some episodes had not settled when their trial ended. They rank above all others.";

pub struct Plot<'a> {
    pub view: &'a View<'a>,
    pub chart: &'a Chart,
    pub metric: &'a Metric,
    pub stat: Stat,
    pub x: Option<&'a Axis<'a>>,
    pub series: Option<&'a Axis<'a>>,
    pub panel_names: Vec<String>,
    pub panels: Vec<Vec<&'a CellSummary>>,
    medium: Medium,
    /// What there was no room for.
    left_out: Vec<String>,
}

/// One cell's statistic.
#[derive(Clone, Copy)]
pub struct PlotValue {
    /// Absent if censoring hides it.
    pub value: Option<f64>,
    /// Infinite above where censoring leaves it open.
    pub interval: Option<(f64, f64)>,
    pub censored: bool,
    pub lower_bound: bool,
}

impl PlotValue {
    pub fn new(stats: &Stats, stat: Stat) -> Self {
        let (estimate, censored) = (stats.get(stat), stats.censored > 0);
        let least = stats.mean_at_least.filter(|_| stat == Stat::Mean);
        Self {
            value: estimate.map(|estimate| estimate.value).or(least),
            interval: estimate.and_then(|e| e.low.zip(e.high.or(censored.then_some(f64::INFINITY)))),
            censored,
            lower_bound: least.is_some(),
        }
    }

    pub fn label(&self, unit: Unit) -> String {
        match self.value {
            Some(value) => format!("{}{}", if self.lower_bound { "≥ " } else { "" }, unit.show(value)),
            None => "unknown".into(),
        }
    }
}

impl<'a> Plot<'a> {
    pub fn new(view: &'a View<'a>, chart: &'a Chart, medium: Medium) -> Self {
        let (x, series) = roles(view, chart);
        let within: Vec<usize> = x.into_iter().chain(series).collect();
        let metric = chart.y.as_deref().and_then(|name| view.summary.metric(name)).unwrap_or(&AVAILABILITY);
        // A fit or a formula speaks of the very metric that was named.
        let compares_traffic = metric.is(&SENT)
            && !chart.fit
            && chart.formulas.is_empty()
            && view.summary.cells.len() > 1
            && view.summary.has_heartbeats();
        let metric = if compares_traffic { &TRAFFIC } else { metric };
        let (x, series) = (x.map(|axis| &view.axes[axis]), series.map(|axis| &view.axes[axis]));
        let (mut panels, mut left_out) = (view.groups(&within), Vec::new());
        panels.retain(|cells| cells.iter().any(|cell| cell.stats(metric).is_some()));
        if panels.len() > MOST_PANELS {
            left_out.push(format!("Only the first {MOST_PANELS} of {} panels are drawn.", panels.len()));
            panels.truncate(MOST_PANELS);
        }
        let panel_names = panels.iter().map(|cells| view.group_name(cells[0], &within)).collect();
        if let Some(axis) =
            series.filter(|axis| axis.values.len() > MOST_SERIES && chart.kind != ChartKind::Heatmap)
        {
            left_out.push(format!("Only the first {MOST_SERIES} of {} series are drawn.", axis.values.len()));
            panels.iter_mut().for_each(|cells| cells.retain(|cell| axis.place(cell.cell) < MOST_SERIES));
        }
        let stat = chart.stat.unwrap_or(Stat::usual(metric));
        Self { view, chart, metric, stat, x, series, panel_names, panels, medium, left_out }
    }

    pub fn series_of(&self, cell: &CellSummary) -> usize {
        self.series.map_or(self.lone_colour(cell), |axis| axis.place(cell.cell))
    }

    /// A contender keeps its colour even where it is not the series. Anything else is blue.
    fn lone_colour(&self, cell: &CellSummary) -> usize {
        self.view
            .contender()
            .filter(|axis| axis.values.len() <= MOST_SERIES)
            .map_or(1, |axis| axis.place(cell.cell))
    }

    /// The series that have anything to show.
    pub fn legend(&self) -> Vec<(usize, String)> {
        let Some(axis) = self.series else { return Vec::new() };
        let shown = self.cells().filter(|cell| cell.stats(self.metric).is_some());
        let places: BTreeSet<usize> = shown.map(|cell| axis.place(cell.cell)).collect();
        places.into_iter().map(|place| (place, axis.setting(place))).collect()
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a CellSummary> {
        self.panels.iter().flatten().copied()
    }

    pub fn mark(&self, cell: &CellSummary) -> Option<PlotValue> {
        Some(PlotValue::new(cell.stats(self.metric)?, self.stat))
    }

    pub fn marks(&self) -> impl Iterator<Item = PlotValue> {
        self.cells().filter_map(|cell| self.mark(cell))
    }

    pub fn stats(&self) -> impl Iterator<Item = &'a Stats> {
        self.cells().filter_map(|cell| cell.stats(self.metric))
    }

    pub fn unit(&self) -> Unit {
        Unit::of(self.metric)
    }

    /// A scale for the metric. `values` choose the scale, which then also takes in what it can of `extras`.
    pub fn axis_scale(&self, values: &[f64], extras: impl Iterator<Item = f64>) -> AxisScale {
        // In one network, spread is a part of a whole, and a log scale would play down how much.
        let part_of_whole = self.metric.is(&CONTAMINATION_NUMBER) && self.view.nodes().is_some();
        let scale = self
            .chart
            .y_scale
            .or(self.chart.fit.then_some(Scale::Log))
            .or(part_of_whole.then_some(Scale::Linear));
        let log = AxisScale::new(values, self.unit(), scale).log;
        let least = values.iter().copied().filter(|value| *value > 0.0).fold(f64::INFINITY, f64::min);
        let mut all = values.to_vec();
        all.extend(extras.filter(|extra| extra.is_finite() && (!log || *extra > least / 10.0)));
        all.extend((self.unit() == Unit::Percent && !log).then_some(1.0));
        AxisScale::new(&all, self.unit(), Some(if log { Scale::Log } else { Scale::Linear }))
    }

    /// A scale for the marks and their intervals, and for `others`.
    pub fn value_scale(&self, others: impl Iterator<Item = f64>) -> AxisScale {
        let values: Vec<f64> = self.marks().filter_map(|mark| mark.value).chain(others).collect();
        self.axis_scale(&values, self.marks().filter_map(|mark| mark.interval).flat_map(<[f64; 2]>::from))
    }

    pub fn name(&self) -> String {
        self.view.label(self.metric.name).unwrap_or_else(|| capitalized(&self.view.name(self.metric)))
    }

    /// The metric's name, with the size of the network where that is the most it could be.
    pub fn axis_title(&self) -> String {
        let title = match self.view.nodes().filter(|_| self.metric.is(&CONTAMINATION_NUMBER)) {
            Some(nodes) => format!("{} (of {})", self.name(), words::number(nodes)),
            None => self.view.title(self.metric),
        };
        let mut title = self.view.label(self.metric.name).unwrap_or(title);
        // A figure for a paper has no line of its own that names the statistic.
        let has_statistic = self.chart.kind == ChartKind::Line
            && self.metric.kind != Kind::Flag
            && (self.view.summary.trials > 1 || self.is_of_episodes());
        if self.medium == Medium::Paper && has_statistic {
            title += &format!(", {}", words::stat_name(self.stat));
        }
        self.chart.y_label.as_deref().map_or(title, words::label)
    }

    /// An axis's title with its scale, unless the chart gives the very words.
    pub fn scaled(&self, axis_scale: &AxisScale, title: &str) -> String {
        let mut given = [&self.chart.x_label, &self.chart.y_label].into_iter().flatten();
        if given.any(|label| words::label(label) == title) {
            title.to_owned()
        } else {
            axis_scale.title(title)
        }
    }

    pub fn x_title(&self) -> String {
        self.chart.x_label.as_deref().map(words::label).or(self.x.map(Axis::title)).unwrap_or_default()
    }

    /// Such as `Repair time by message loss`.
    pub fn title(&self) -> String {
        match self.x.or(self.series) {
            Some(axis) => format!("{} by {}", self.name(), axis.name),
            None => self.name(),
        }
    }

    pub fn is_of_episodes(&self) -> bool {
        self.view.summary.is_of_episodes(self.metric)
    }

    /// What each value comes from: a `trial` or an `episode`.
    pub fn noun(&self) -> &'static str {
        if self.is_of_episodes() { Over::Episodes } else { Over::Trials }.noun()
    }

    /// What a cell's values come from.
    pub fn trials(&self) -> String {
        let trials = match self.view.summary.shard {
            Some(_) => "this shard's trials".into(),
            None if self.view.summary.has_uneven_cells() => {
                format!("up to {}", counted(self.view.summary.trials, "trial"))
            }
            None => counted(self.view.summary.trials, "trial"),
        };
        if self.is_of_episodes() { format!("the episodes of {trials}") } else { trials }
    }

    /// Such as `Median of 200 trials, with 95% confidence bands`.
    pub fn method(&self, intervals: &str) -> String {
        let stat = match self.metric.kind {
            _ if self.view.summary.trials == 1 && !self.is_of_episodes() => {
                return "One trial in each cell".into();
            }
            Kind::Flag if self.stat == Stat::Mean => "Share".into(),
            _ => capitalized(words::stat_name(self.stat)),
        };
        match !intervals.is_empty() && self.marks().any(|mark| mark.interval.is_some()) {
            true => format!("{stat} of {}, with 95% confidence {intervals}", self.trials()),
            false => format!("{stat} of {}", self.trials()),
        }
    }

    /// The page around a chart. `censoring` says how censored trials show, and is printed if there are any.
    pub fn page(
        &self,
        title: &str,
        method: &str,
        censoring: &str,
        paint: impl FnOnce(&mut Canvas),
    ) -> Drawing {
        let title = self.chart.title.as_deref().map_or(title.to_owned(), words::label);
        canvas::page(self.medium, &title, |canvas| {
            if self.stats().next().is_none() {
                return canvas.note("No trial has a value for this metric.");
            }
            canvas.note(method);
            paint(canvas);
            let censoring = if self.is_of_episodes() { OPEN_EPISODES } else { censoring };
            let censoring = self.stats().any(|stats| stats.censored > 0).then_some(censoring);
            for note in censoring.into_iter().chain(self.left_out.iter().map(String::as_str)) {
                canvas.note(note);
            }
        })
    }
}

/// The axes for `x` and `series`: those that the chart names, and the likeliest for those that it does not.
fn roles(view: &View, chart: &Chart) -> (Option<usize>, Option<usize>) {
    let named = |key: &Option<String>| view.axes.iter().position(|axis| Some(axis.key) == key.as_deref());
    let (mut x, mut series) = (named(&chart.x), named(&chart.series));
    let contender = view.summary.contender_axis;
    let free = |occupied: Option<usize>| {
        let usable = move |axis: &usize| view.axes[*axis].varies() || chart.kind == ChartKind::Heatmap;
        (0..view.axes.len()).filter(move |axis| Some(*axis) != occupied).filter(usable)
    };
    let length = |axis: usize| view.axes[axis].values.len();
    let numeric = |axis: usize| view.axes[axis].quantities.is_some();
    if x.is_none() && matches!(chart.kind, ChartKind::Line | ChartKind::Box | ChartKind::Heatmap) {
        x = free(series)
            .min_by_key(|axis| (Some(*axis) == contender, !numeric(*axis), Reverse(length(*axis))));
    }
    if series.is_none() && chart.kind == ChartKind::Heatmap {
        series = free(x).min_by_key(|axis| (!numeric(*axis), Reverse(length(*axis))));
    } else if series.is_none() {
        series = free(x).min_by_key(|axis| {
            (length(*axis) > MOST_SERIES, Some(*axis) != contender, Reverse(length(*axis)))
        });
    }
    (x, series)
}
