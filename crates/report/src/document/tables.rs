use std::cmp::Ordering;

use faultgap_results::{CellSummary, Contrast, Estimate, MetricKind, Stat, Stats, Verdict};

use super::{Entry, Table, Tone, heading, observation};
use crate::{
    view::{SPREAD, View, usual_stat},
    words::{self, Unit, capitalized, counted, name_of},
};

const WORST_CELLS: usize = 4;

fn titles<const N: usize>(titles: [&str; N]) -> [String; N] {
    titles.map(str::to_owned)
}

pub fn axis_titles(view: &View) -> Vec<String> {
    view.axes.iter().map(|axis| words::label(axis.key)).collect()
}

pub fn swept_entries(cell: &CellSummary) -> impl Iterator<Item = Entry> {
    cell.values.iter().map(|(axis, text)| Entry::new(words::swept(axis, text)))
}

/// The value, with its interval as the note.
pub fn estimate(estimate: Estimate, unit: Unit) -> Entry {
    let note = match (estimate.low, estimate.high) {
        (Some(low), Some(high)) if unit.show(low) != unit.show(high) => unit.span(low, high),
        (Some(low), None) => format!("{} or more", unit.show(low)),
        (None, Some(high)) => format!("{} or less", unit.show(high)),
        _ => String::new(),
    };
    Entry::new(unit.show(estimate.value)).note(note)
}

pub fn statistic(stats: Option<&Stats>, stat: Stat, unit: Unit) -> Entry {
    let Some(stats) = stats else { return Entry::new("–") };
    match (stats.get(stat), stats.mean_at_least.filter(|_| stat == Stat::Mean)) {
        (Some(known), _) => estimate(known, unit),
        (None, Some(least)) => Entry::new(format!("≥ {}", unit.show(least))).note("censored").tone(Tone::Bad),
        (None, None) => Entry::new("censored").tone(Tone::Bad),
    }
}

fn censored(cell: &CellSummary) -> Entry {
    match cell.censored_share.filter(|_| cell.censored > 0) {
        Some(share) => estimate(share, Unit::Percent).tone(Tone::Bad),
        None => Entry::new("0"),
    }
}

/// Each cell's leading metrics.
pub fn results(view: &View) -> Table {
    let mut columns = Vec::new();
    for metric in &view.metrics {
        columns.push((*metric, usual_stat(metric)));
        let tail = match MetricKind::of(metric) {
            _ if *metric == SPREAD => Some(Stat::Max),
            MetricKind::Time => Some(Stat::P95),
            _ => (*metric == "moves").then_some(Stat::P95),
        };
        columns.extend(
            tail.filter(|_| view.metrics.len() <= 2 && view.summary.trials > 1).map(|tail| (*metric, tail)),
        );
    }
    let title = |(metric, stat): &(&str, Stat)| match *stat == usual_stat(metric) {
        true => heading(&view.name(metric), *stat),
        false => stat.name().to_owned(),
    };
    let row = |cell: &CellSummary| {
        let numbers = columns
            .iter()
            .map(|(metric, stat)| statistic(cell.metrics.get(*metric), *stat, Unit::of(metric)));
        swept_entries(cell).chain(numbers).chain([censored(cell)]).collect()
    };
    let cells = &view.summary.cells;
    Table::new(
        axis_titles(view),
        columns.iter().map(title).chain(titles(["Censored"])),
        cells.iter().map(row),
        cells.len(),
    )
}

/// Every statistic of one metric, in at most `most` cells.
pub fn metric(view: &View, metric: &str, most: usize) -> Table {
    const STATS: [Stat; 6] = [Stat::Mean, Stat::Min, Stat::Median, Stat::P95, Stat::P99, Stat::Max];
    let cells = || view.summary.cells.iter().filter_map(|cell| Some((cell, cell.metrics.get(metric)?)));
    let row = |(cell, stats): (&CellSummary, &Stats)| {
        let counts = [stats.count, stats.censored].map(|count| Entry::new(words::number(count as f64)));
        swept_entries(cell)
            .chain(STATS.map(|stat| statistic(Some(stats), stat, Unit::of(metric))))
            .chain(counts)
            .collect()
    };
    let numbers = STATS.map(|stat| stat.name().to_owned()).into_iter().chain(titles(["Trials", "Censored"]));
    Table::new(axis_titles(view), numbers, cells().take(most).map(row), cells().count())
}

/// Each contender against the first, on the same replicates.
pub fn contrasts(view: &View) -> Table {
    let Some(axis) = view.summary.contender_axis else { return Table::default() };
    let of_metric = |metric| view.summary.contrasts.iter().filter(move |contrast| contrast.metric == metric);
    let shown = || view.metrics.iter().flat_map(|metric| of_metric(*metric));
    let row = |contrast: &Contrast| {
        let (cell, baseline) = (&view.summary.cells[contrast.cell], &view.summary.cells[contrast.baseline]);
        let contender =
            |cell: &CellSummary| view.axes[axis].setting(view.axes[axis].place_of_cell[cell.cell]);
        let unknown = if contrast.difference.is_none() { "censored" } else { "–" };
        let shown =
            |value: Option<Estimate>, unit| value.map_or(Entry::new(unknown), |value| estimate(value, unit));
        let share = |pairs: u64| Entry::new(Unit::Percent.show(pairs as f64 / contrast.pairs as f64));
        vec![
            Entry::new(capitalized(&view.name(&contrast.metric))),
            Entry::new(format!("{} against {}", contender(cell), contender(baseline)))
                .note(view.group_name(cell, &[axis])),
            shown(contrast.difference, Unit::of(&contrast.metric)),
            shown(contrast.ratio, Unit::Times),
            share(contrast.lower),
            share(contrast.higher),
        ]
    };
    let numbers = titles(["Mean difference", "Ratio of means", "Pairs lower", "Pairs higher"]);
    Table::new(titles(["Metric", "Comparison"]), numbers, shown().map(row), shown().count())
}

/// A row for each of the scenario's expectations.
pub fn expectations(view: &View) -> Table {
    let each = || view.summary.expectations.chunk_by(|a, b| a.expectation == b.expectation);
    let row = |verdicts: &[Verdict]| {
        let cells = counted(verdicts.len(), "cell");
        let (result, place) = match verdicts.iter().filter(|verdict| !verdict.passed).count() {
            0 => (Entry::new("holds").tone(Tone::Good), cells),
            failed => (Entry::new("FAILS").tone(Tone::Bad), format!("{failed} of {cells}")),
        };
        // The settings that all of its cells share, which is what `where` picked them by.
        let shared = view.axes.iter().filter(|axis| axis.varies()).filter_map(|axis| {
            let first = axis.place_of_cell[verdicts[0].cell];
            verdicts
                .iter()
                .all(|verdict| axis.place_of_cell[verdict.cell] == first)
                .then(|| axis.setting(first))
        });
        let place = [place].into_iter().chain(shared).collect::<Vec<_>>().join(", ");
        vec![result, Entry::new(words::label(&verdicts[0].claim)), Entry::new(place)]
    };
    Table::new(titles(["Result", "Expectation", "Where"]), [], each().map(row), each().count())
}

/// A row for each cell in which an expectation failed.
pub fn failures(view: &View) -> Table {
    let failed = || view.summary.expectations.iter().filter(|verdict| !verdict.passed);
    let row = |verdict: &Verdict| {
        vec![
            Entry::new(words::label(&verdict.claim)),
            Entry::new(name_of(&view.summary.cells[verdict.cell].values)),
            Entry::new(observation(verdict)),
            verdict.trial.map(|trial| replay(view, trial)).unwrap_or_default(),
        ]
    };
    Table::new(titles(["Failed", "Cell", "Because", "Trial"]), [], failed().map(row), failed().count())
}

/// The folder's path is not written out: a result must not depend on where it lies.
fn replay(view: &View, trial: u64) -> Entry {
    match view.summary.reproducible {
        true => Entry::new(format!("faultgap replay . --trial {trial}")).tone(Tone::Command),
        false => Entry::new(trial.to_string()),
    }
}

/// Censored trials, then each contender's worst trial by each leading metric.
pub fn worst(view: &View) -> Table {
    let cells = &view.summary.cells;
    let row = |what: String, cell: &CellSummary, trial: u64| {
        vec![Entry::new(what), Entry::new(name_of(&cell.values)), replay(view, trial)]
    };
    let censored = cells.iter().filter_map(|cell| Some(row("Censored".into(), cell, cell.first_censored?)));
    let mut rows: Vec<_> = censored.take(WORST_CELLS).collect();
    let others: Vec<usize> =
        (0..view.axes.len()).filter(|axis| Some(*axis) != view.summary.contender_axis).collect();
    let contenders = view.groups(&others);
    for metric in view.metrics.iter().filter(|_| view.trials() > 1) {
        let more_is_better = MetricKind::of(metric) == MetricKind::Share || *metric == "delivered";
        let extreme = |cell: &CellSummary| {
            cell.metrics
                .get(*metric)
                .and_then(|stats| if more_is_better { stats.lowest } else { stats.highest })
        };
        let worst_first =
            |a: &f64, b: &f64| -> Ordering { if more_is_better { a.total_cmp(b) } else { b.total_cmp(a) } };
        let worst_of = |cells: &Vec<&CellSummary>| {
            let extremes = cells.iter().filter_map(|cell| Some((extreme(cell)?, cell.cell)));
            extremes.min_by(|a, b| worst_first(&a.0.0, &b.0.0))
        };
        let mut worst: Vec<_> = contenders.iter().filter_map(worst_of).collect();
        worst.sort_by(|a, b| worst_first(&a.0.0, &b.0.0));
        for ((value, trial), cell) in worst.into_iter().take(WORST_CELLS) {
            let what = format!("{}: {}", capitalized(&view.name(metric)), Unit::of(metric).show(value));
            rows.push(row(what, &cells[cell], trial));
        }
    }
    let count = rows.len();
    Table::new(titles(["Worst", "Cell", "Trial"]), [], rows, count)
}
