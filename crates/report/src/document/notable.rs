//! Which metrics are worth a sentence, and what a sentence calls them.

use faultgap_metrics::{Kind, Metric, Taken};
use faultgap_results::{CellSummary, Stat, Stats};

use crate::view::View;

/// Those that have values, without any that only repeats an earlier one.
pub fn distinct<'a>(view: &View, metrics: &[&'a Metric]) -> Vec<&'a Metric> {
    let figures = |stats: &Stats| (stats.mean, stats.median, stats.min, stats.max, stats.mean_at_least);
    let repeats = |metric: &Metric, earlier: &Metric| {
        let mut cells = view.summary.cells.iter().filter_map(|cell| Some((cell, cell.stats(metric)?)));
        metric.kind == earlier.kind
            && constant(view.summary.cells.iter(), metric).is_none_or(|_| metric.kind == Kind::Time)
            && cells.all(|(cell, stats)| cell.stats(earlier).map(figures) == Some(figures(stats)))
    };
    let is_new = |(index, metric): &(usize, &&Metric)| {
        view.summary.has(metric) && !metrics[..*index].iter().any(|earlier| repeats(metric, earlier))
    };
    metrics.iter().enumerate().filter(is_new).map(|(_, metric)| *metric).collect()
}

/// Those of [`distinct`] that differ between trials.
pub fn varying<'a>(view: &View, metrics: &[&'a Metric]) -> Vec<&'a Metric> {
    let mut metrics = distinct(view, metrics);
    metrics.retain(|metric| constant(view.summary.cells.iter(), metric).is_none());
    metrics
}

/// The one value that every trial has, in those cells that the metric applies to.
pub fn constant<'a>(cells: impl Iterator<Item = &'a CellSummary>, metric: &Metric) -> Option<f64> {
    let mut ends = cells.filter_map(|cell| cell.stats(metric)).flat_map(|stats| [stats.min, stats.max]);
    let first = ends.next()??;
    ends.all(|end| end == Some(first)).then_some(first)
}

/// Such as `the mean number of moves`. Without a statistic, it speaks of each trial.
pub fn subject(view: &View, metric: &Metric, stat: Option<Stat>) -> String {
    let stat =
        stat.filter(|_| view.summary.trials > 1).map_or(String::new(), |stat| format!("{} ", stat.name()));
    let name = view.name(metric);
    let when = if metric.taken == Taken::End && metric.kind == Kind::Count { " at the end" } else { "" };
    match metric.kind {
        Kind::Flag => format!("the share of {name}"),
        Kind::Count if view.label(metric.name).is_none() => format!("the {stat}number of {name}{when}"),
        Kind::Number | Kind::Count => format!("the {stat}value of {name}"),
        Kind::Time | Kind::Share => format!("the {stat}{name}"),
    }
}
