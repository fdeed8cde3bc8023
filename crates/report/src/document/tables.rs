//! The tables of figures.

use std::cmp::Reverse;

use faultgap_metrics::{Better, CONTAMINATION_NUMBER, Kind, MOVES, Metric};
use faultgap_results::{CellSummary, Contrast, Estimate, Growth, Stat, Stats};

use super::{
    Entry, Table, Tone,
    missing::{Count, missing_values},
    notable::varying,
};
use crate::{
    view::{Axis, View},
    words::{self, Unit},
};

const WORST_CELLS: usize = 4;

pub fn titles<const N: usize>(titles: [&str; N]) -> [String; N] {
    titles.map(str::to_owned)
}

/// A column's title, such as `Repair time, median`.
fn heading(name: &str, stat: Stat) -> String {
    format!("{}, {}", name, stat.name())
}

fn axis_titles(view: &View) -> Vec<String> {
    view.axes.iter().map(Axis::title).collect()
}

fn swept_entries(view: &View, cell: &CellSummary) -> impl Iterator<Item = Entry> {
    view.axes.iter().map(|axis| Entry::new(axis.value(axis.place(cell.cell))))
}

/// The value, with its interval as the note.
pub fn estimate(estimate: Estimate, unit: Unit) -> Entry {
    Entry::new(unit.show(estimate.value)).note(unit.interval(estimate))
}

fn statistic(stats: Option<&Stats>, stat: Stat, unit: Unit) -> Entry {
    let Some(stats) = stats else { return Entry::new("–") };
    match (stats.get(stat), stats.mean_at_least.filter(|_| stat == Stat::Mean)) {
        (Some(known), _) => estimate(known, unit),
        (None, Some(least)) => Entry::new(format!("≥ {}", unit.show(least))).note("censored").tone(Tone::Bad),
        (None, None) => Entry::new("unknown").tone(Tone::Bad),
    }
}

fn lacking(Count { some, all, .. }: Count) -> Entry {
    let [text, of] = [some, all].map(|count| words::number(count as f64));
    if some == 0 { Entry::new(text) } else { Entry::new(format!("{text} of {of}")).tone(Tone::Bad) }
}

/// Each cell's leading metrics.
pub fn results(view: &View) -> Table {
    let (mut columns, missing_values) = (Vec::new(), missing_values(view));
    for metric in &view.metrics {
        columns.push((*metric, Stat::usual(metric)));
        let tail = match metric.is(&CONTAMINATION_NUMBER) {
            true => Some(Stat::Max),
            false => (metric.kind == Kind::Time || metric.is(&MOVES)).then_some(Stat::P95),
        };
        columns.extend(
            tail.filter(|_| view.metrics.len() <= 2 && view.summary.trials > 1).map(|tail| (*metric, tail)),
        );
    }
    let title = |(metric, stat): &(&Metric, Stat)| match *stat == Stat::usual(metric) {
        true if metric.kind == Kind::Flag || view.summary.trials == 1 => view.title(metric),
        true => heading(&view.title(metric), *stat),
        false => stat.name().to_owned(),
    };
    let row = |cell: &CellSummary| {
        let numbers =
            columns.iter().map(|(metric, stat)| statistic(cell.stats(metric), *stat, Unit::of(metric)));
        swept_entries(view, cell)
            .chain(numbers)
            .chain(missing_values.iter().map(|missing| lacking(missing.counts[cell.cell])))
            .collect()
    };
    let cells = &view.summary.cells;
    Table::new(
        axis_titles(view),
        columns.iter().map(title).chain(missing_values.iter().map(|missing| missing.title.clone())),
        cells.iter().map(row),
        cells.len(),
    )
}

/// Every statistic of one metric, in at most `most` cells.
pub fn metric(view: &View, metric: &Metric, most: usize) -> Table {
    const STATS: [Stat; 6] = [Stat::Mean, Stat::Min, Stat::Median, Stat::P95, Stat::P99, Stat::Max];
    let cells = || view.summary.cells.iter().filter_map(|cell| Some((cell, cell.stats(metric)?)));
    let row = |(cell, stats): (&CellSummary, &Stats)| {
        let counts = [stats.count, stats.censored].map(|count| Entry::new(words::number(count as f64)));
        swept_entries(view, cell)
            .chain(STATS.map(|stat| statistic(Some(stats), stat, Unit::of(metric))))
            .chain(counts)
            .collect()
    };
    let rows = if view.summary.is_of_episodes(metric) { "Episodes" } else { "Trials" };
    let numbers = STATS.map(|stat| stat.name().to_owned()).into_iter().chain(titles([rows, "Unknown"]));
    Table::new(axis_titles(view), numbers, cells().take(most).map(row), cells().count())
}

/// Each contender against the first, on the same replicates.
pub fn contrasts<'a>(view: &View<'a>) -> Table {
    let Some(axis) = view.summary.contender_axis else { return Table::default() };
    let of_metric = |metric: &'a Metric| {
        view.summary
            .contrasts
            .iter()
            .filter(|contrast| contrast.metric == metric.name)
            .map(move |contrast| (metric, contrast))
    };
    let metrics = varying(view, &view.compared);
    let shown = || metrics.iter().copied().flat_map(of_metric);
    let row = |(metric, contrast): (&Metric, &Contrast)| {
        let (cell, baseline) = (&view.summary.cells[contrast.cell], &view.summary.cells[contrast.baseline]);
        let contender = |cell: &CellSummary| view.axes[axis].setting(view.axes[axis].place(cell.cell));
        let unknown = if contrast.difference.is_none() { "unknown" } else { "–" };
        let shown =
            |value: Option<Estimate>, unit| value.map_or(Entry::new(unknown), |value| estimate(value, unit));
        let share = |pairs: u64| Entry::new(Unit::Percent.show(pairs as f64 / contrast.pairs as f64));
        vec![
            Entry::new(view.title(metric)),
            Entry::new(format!("{} against {}", contender(cell), contender(baseline)))
                .note(view.group_name(cell, &[axis])),
            shown(contrast.difference, Unit::of(metric)),
            shown(contrast.ratio, Unit::Times),
            share(contrast.lower),
            share(contrast.higher),
        ]
    };
    let numbers = titles(["Mean difference", "Ratio of means", "Pairs lower", "Pairs higher"]);
    Table::new(titles(["Metric", "Comparison"]), numbers, shown().map(row), shown().count())
}

/// A row for each fitted line.
pub fn growth(view: &View) -> Table {
    let row = |fit: &Growth| {
        let axis = view.axes.iter().position(|axis| axis.key == fit.x)?;
        Some(vec![
            Entry::new(heading(&view.title(view.summary.metric(&fit.metric)?), fit.stat)),
            Entry::new(view.axes[axis].title())
                .note(view.group_name(&view.summary.cells[fit.cells[0]], &[axis])),
            fit.exponent
                .map_or(Entry::new("unknown").tone(Tone::Bad), |exponent| estimate(exponent, Unit::Plain)),
            Entry::new(fit.factor.map_or("–".into(), words::number)),
            Entry::new(format!("{} of {}", fit.fitted.len(), fit.cells.len())),
        ])
    };
    let (fits, numbers) = (&view.summary.growth, titles(["Exponent", "Factor", "Cells fitted"]));
    Table::new(titles(["Metric", "Against"]), numbers, fits.iter().filter_map(row), fits.len())
}

/// A live run beside its simulation: a row for each leading metric of each cell.
pub fn beside(view: &View) -> Table {
    let row = |metric: &Metric, pair: [&CellSummary; 2]| {
        let (stat, unit) = (Stat::usual(metric), Unit::of(metric));
        let stats = pair.map(|cell| cell.stats(metric));
        let change = match stats.map(|stats| Some(stats?.get(stat)?.value)) {
            [Some(simulated), Some(live)] if simulated == live => "none".to_owned(),
            [Some(simulated), Some(live)] if simulated > 0.0 => {
                format!("{:+.1}%", 100.0 * (live / simulated - 1.0))
            }
            _ => "–".to_owned(),
        };
        let names =
            [Entry::new(heading(&view.title(metric), stat))].into_iter().chain(swept_entries(view, pair[1]));
        names.chain(stats.map(|stats| statistic(stats, stat, unit))).chain([Entry::new(change)]).collect()
    };
    let rows = view.metrics.iter().flat_map(|metric| view.beside().map(move |pair| row(metric, pair)));
    Table::new(
        titles(["Metric"]).into_iter().chain(axis_titles(view)),
        titles(["Simulated", "Live", "Difference"]),
        rows,
        view.metrics.len() * view.summary.simulation.len(),
    )
}

/// The folder's path is not written out: a result must not depend on where it lies.
pub fn replay(view: &View, trial: u64) -> Entry {
    match view.summary.reproducible {
        true => Entry::new(format!("faultgap replay . --trial {trial}")).tone(Tone::Command),
        false => Entry::new(trial.to_string()),
    }
}

/// Trials that lack a figure, then each contender's worst trial by each leading metric.
pub fn worst(view: &View) -> Table {
    let cells = &view.summary.cells;
    let row = |what: String, cell: &CellSummary, trial: u64| {
        vec![Entry::new(what), Entry::new(view.cell_name(cell)), replay(view, trial)]
    };
    let mut rows = Vec::new();
    for missing in missing_values(view) {
        let mut lacking: Vec<_> =
            missing.counts.iter().zip(cells).filter(|(count, _)| count.some > 0).collect();
        lacking.sort_by_key(|(count, _)| Reverse(count.some));
        let example = |(count, cell): &(&Count, &CellSummary)| {
            Some(row(missing.title.clone(), cell, count.first_trial?))
        };
        rows.extend(lacking.iter().filter_map(example).take(WORST_CELLS));
    }
    let (contenders, metrics) = (view.groups(&view.conditions()), varying(view, &view.metrics));
    if rows.is_empty() && metrics.is_empty() && view.summary.shard.is_none() {
        rows.push(row("None is worse than another".into(), &cells[0], 0));
    }
    for metric in metrics.into_iter().filter(|_| view.trials() > 1) {
        let more_is_better = metric.better == Better::Higher;
        let extreme = |cell: &CellSummary| {
            cell.stats(metric).and_then(|stats| if more_is_better { stats.lowest } else { stats.highest })
        };
        let worst_first = |a: &f64, b: &f64| if more_is_better { a.total_cmp(b) } else { b.total_cmp(a) };
        let worst_of = |cells: &Vec<&CellSummary>| {
            let extremes = cells.iter().filter_map(|cell| Some((extreme(cell)?, cell.cell)));
            extremes.min_by(|a, b| worst_first(&a.0.0, &b.0.0))
        };
        let mut worst: Vec<_> = contenders.iter().filter_map(worst_of).collect();
        worst.sort_by(|a, b| worst_first(&a.0.0, &b.0.0));
        for ((value, trial), cell) in worst.into_iter().take(WORST_CELLS) {
            let end = if metric.better == Better::Unknown { ", highest" } else { "" };
            let what = format!("{}{end}: {}", view.title(metric), Unit::of(metric).show(value));
            rows.push(row(what, &cells[cell], trial));
        }
    }
    let count = rows.len();
    Table::new(titles(["Worst", "Cell", "Trial"]), [], rows, count)
}
