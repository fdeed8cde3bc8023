//! How cells differ, in plain words. A difference is stated only where the 95% intervals bear it out.

use std::collections::BTreeMap;

use faultgap_metrics::Metric;
use faultgap_results::{CASE_AXIS, CellSummary, Contrast, Stat, Stats};

use super::{
    notable::{subject, varying},
    places::place,
};
use crate::{
    view::{View, range},
    words::{self, Unit, abridged, listed},
};

/// With more contenders than this, only the extremes are named.
pub const MOST_CONTENDERS: usize = 4;
const MOST_TRENDS: usize = 3;
/// In bytes. A sentence takes no further metric that would make it longer.
const LONGEST_COMPARISON: usize = 220;
const MOST_WITHOUT_EFFECT: usize = 2;

pub fn sentences(view: &View) -> Vec<String> {
    let metrics = varying(view, &view.compared);
    // What another seed changes is chance, and no trend.
    let conditions = view.conditions().into_iter().filter(|axis| view.axes[*axis].key != "seed");
    let trends = conditions.filter_map(|axis| trend(view, &metrics, axis)).take(MOST_TRENDS);
    let without_effect =
        (0..view.axes.len()).flat_map(|axis| without_effect(view, axis)).take(MOST_WITHOUT_EFFECT);
    contrasts(view, &metrics).into_iter().chain(trends).chain(without_effect).collect()
}

/// A statistic with both ends of its interval, which are infinite where the trials do not bound it.
pub struct BoundedStat {
    pub value: f64,
    low: f64,
    high: f64,
}

impl BoundedStat {
    /// The metric's usual statistic, unless the trials are too few to bound a median.
    pub fn stat(view: &View, metric: &Metric) -> Stat {
        if view.summary.trials < 6 { Stat::Mean } else { Stat::usual(metric) }
    }

    pub fn of(stats: &Stats, stat: Stat) -> Option<Self> {
        let estimate = stats.get(stat)?;
        let (low, high) = (estimate.low.unwrap_or(f64::NEG_INFINITY), estimate.high.unwrap_or(f64::INFINITY));
        Some(Self { value: estimate.value, low, high })
    }

    pub fn mean(levels: &[Self]) -> Self {
        let mean = |part: fn(&Self) -> f64| levels.iter().map(part).sum::<f64>() / levels.len() as f64;
        Self {
            value: mean(|level| level.value),
            low: mean(|level| level.low),
            high: mean(|level| level.high),
        }
    }

    pub fn is_apart_from(&self, other: &Self) -> bool {
        self.low > other.high || self.high < other.low
    }
}

/// One metric in one cell, against the same in another.
struct Difference<'a> {
    cell: &'a CellSummary,
    before: f64,
    after: f64,
    is_clear: bool,
    /// These are means, and the medians, which the report gives elsewhere, differ the other way.
    median_disagrees: bool,
}

/// The comparisons of one metric. `None` stands for one that the trials do not bound.
type Differences<'a> = Vec<Option<Difference<'a>>>;

/// `2 to 3 times lower`, `5% to 9% higher`, or `higher by 4 to 6` where a ratio would say nothing.
fn size(metric: &Metric, changes: &[&Difference], higher: bool) -> String {
    let direction = if higher { "higher" } else { "lower" };
    let ends =
        |of: &dyn Fn(&Difference) -> f64| range(changes.iter().map(|change| of(change))).unwrap_or_default();
    let span = |(least, most): (f64, f64), suffix: &str| {
        let [least, most] = [least, most].map(|value| words::digits(value, 2) + suffix);
        if least == most { most } else { format!("{least} to {most}") }
    };
    let (least, most) = ends(&|change| (change.after - change.before).abs());
    let factors = ends(&|change| change.after.max(change.before) / change.after.min(change.before));
    match Unit::of(metric) {
        Unit::Percent => format!("{} percentage points {direction}", span((least * 100.0, most * 100.0), "")),
        unit if changes.iter().any(|change| change.before.min(change.after) <= 0.0) => {
            format!("{direction} by {}{}", unit.span(least, most), words::unit_suffix(metric))
        }
        _ if factors.1 >= 2.0 => format!("{} times {direction}", span(factors, "")),
        _ => format!(
            "{} {direction}",
            span(ends(&|change| (change.after / change.before - 1.0).abs() * 100.0), "%")
        ),
    }
}

/// The size and the place of the clear changes in each direction, such as `2 times lower` and ` for ring`.
fn movements(view: &View, metric: &Metric, changes: &Differences) -> Vec<(String, String)> {
    let all: Vec<_> = changes.iter().flatten().map(|change| change.cell).collect();
    let part = |higher: bool| {
        let clear = changes.iter().flatten().filter(|it| it.is_clear && (it.after > it.before) == higher);
        let (clear, cells): (Vec<_>, Vec<_>) = clear.map(|change| (change, change.cell)).unzip();
        let limit = if all.len() < changes.len() { " where it is known" } else { "" };
        let other_way = if higher { "lower" } else { "higher" };
        let median = match clear.iter().filter(|change| change.median_disagrees).count() {
            0 => String::new(),
            count if count == clear.len() => format!(" (though the median is {other_way})"),
            _ => format!(" (though the median is sometimes {other_way})"),
        };
        (!clear.is_empty())
            .then(|| (size(metric, &clear, higher) + &median, place(view, &cells, &all) + limit))
    };
    [false, true].into_iter().filter_map(part).collect()
}

/// How the first `most` metrics that moved did, and the names of the leading metrics that did not.
fn comparison<'a>(
    view: &View,
    metrics: &[&Metric],
    most: usize,
    changes_of: impl Fn(&Metric) -> (Stat, Differences<'a>),
) -> (Option<String>, Vec<String>) {
    let (mut moved, mut flat) = (Vec::new(), Vec::new());
    for (index, metric) in metrics.iter().enumerate() {
        let (stat, changes) = changes_of(metric);
        let parts = movements(view, metric, &changes);
        if !parts.is_empty() {
            moved.push((subject(view, metric, Some(stat)), parts));
        } else if index < 2 && !changes.is_empty() && changes.iter().all(Option::is_some) {
            flat.push(view.name(metric));
        }
    }
    let mut length = 0;
    let is_short = |(subject, parts): &&(String, Vec<(String, String)>)| {
        length += subject.len() + parts.iter().map(|(size, place)| size.len() + place.len()).sum::<usize>();
        length <= LONGEST_COMPARISON
    };
    moved.truncate(moved.iter().take(most).take_while(is_short).count().max(1));
    let Some((_, first)) = moved.first() else { return (None, flat) };
    let place = &first[0].1;
    let words = if moved.iter().flat_map(|(_, parts)| parts).all(|(_, own)| own == place) {
        let clauses: Vec<_> =
            moved.iter().map(|(subject, parts)| format!("{subject} is {}", parts[0].0)).collect();
        listed(&clauses) + if clauses.len() > 1 && !place.is_empty() { ", each" } else { "" } + place
    } else {
        let clause = |(subject, parts): &(String, Vec<(String, String)>)| {
            let parts: Vec<_> = parts.iter().map(|(size, place)| format!("{size}{place}")).collect();
            format!("{subject} is {}", parts.join(", but "))
        };
        moved.iter().map(clause).collect::<Vec<_>>().join("; ")
    };
    (Some(words), flat)
}

/// Each contender against the first, pair by pair.
fn contrasts(view: &View, metrics: &[&Metric]) -> Vec<String> {
    let Some(axis) = view.contender().filter(|axis| axis.values.len() <= MOST_CONTENDERS) else {
        return Vec::new();
    };
    let (cells, mut by_pair) = (&view.summary.cells, BTreeMap::<_, Vec<&Contrast>>::new());
    for contrast in &view.summary.contrasts {
        by_pair.entry((axis.place(contrast.cell), axis.place(contrast.baseline))).or_default().push(contrast);
    }
    by_pair.retain(|_, pairs| !pairs.iter().all(|pair| cells[pair.cell].has_rows_of(&cells[pair.baseline])));
    let change = |contrast: &Contrast| {
        let (difference, cell) = (contrast.difference?, &cells[contrast.cell]);
        let (low, high) = difference.interval()?;
        let before = cells[contrast.baseline].metrics.get(&contrast.metric)?.mean?.value;
        let after = cell.metrics.get(&contrast.metric)?.mean?.value;
        // The means are not those of the pairs if a trial has a value on one side only.
        let is_clear = if after > before { low > 0.0 } else { after < before && high < 0.0 };
        let median = |cell: &CellSummary| {
            let is_shown = Stat::usual(view.summary.metric(&contrast.metric)?) == Stat::Median;
            Some(cell.metrics.get(&contrast.metric)?.median.filter(|_| is_shown)?.value)
        };
        let medians = median(&cells[contrast.baseline]).zip(median(cell));
        let median_disagrees = medians.is_some_and(|(old, new)| (new - old) * (after - before) < 0.0);
        Some(Difference { cell, before, after, is_clear, median_disagrees })
    };
    let sentence = |(&(contender, baseline), pairs): (&(usize, usize), &Vec<&Contrast>)| {
        let changes_of = |metric: &Metric| {
            (
                Stat::Mean,
                pairs.iter().filter(|pair| pair.metric == metric.name).map(|pair| change(pair)).collect(),
            )
        };
        let (contender, baseline) = (axis.setting(contender), axis.value(baseline));
        match comparison(view, metrics, if axis.values.len() == 2 { 3 } else { 2 }, changes_of) {
            (Some(moved), _) => Some(format!("With {contender} rather than {baseline}, {moved}.")),
            (None, flat) if flat.is_empty() => None,
            (None, flat) => Some(format!(
                "There is no clear difference between {contender} and {baseline} in {}.",
                listed(&flat)
            )),
        }
    };
    by_pair.iter().filter_map(sentence).collect()
}

/// What going from one end of a swept key to the other does, with all other keys held.
fn trend(view: &View, metrics: &[&Metric], index: usize) -> Option<String> {
    let axis = &view.axes[index];
    let order = Some(axis.in_order()).filter(|order| axis.quantities.is_some() || order.len() == 2)?;
    let [first, last] = [order[0], order[order.len() - 1]];
    let ends = |cells: Vec<_>| {
        let at = |place| cells.iter().copied().find(|cell: &&CellSummary| axis.place(cell.cell) == place);
        at(first).zip(at(last))
    };
    let ends: Vec<_> = view.groups(&[index]).into_iter().filter_map(ends).collect();
    if ends.iter().all(|(from, to)| from.has_rows_of(to)) || view.summary.trials == 1 {
        return None;
    }
    let changes_of = |metric: &Metric| {
        let stat = BoundedStat::stat(view, metric);
        let change = |&(from, cell): &(&CellSummary, _)| {
            let [before, after] =
                [from, cell].map(|cell| cell.stats(metric).map(|stats| BoundedStat::of(stats, stat)));
            Some(before?.zip(after?).map(|(before, after)| Difference {
                cell,
                before: before.value,
                after: after.value,
                is_clear: before.is_apart_from(&after),
                median_disagrees: false,
            }))
        };
        (stat, ends.iter().filter_map(change).collect())
    };
    let (before, after) = (axis.value(first), axis.value(last));
    let opening = match axis.key {
        CASE_AXIS => format!("With {after} rather than {before}"),
        _ => format!("With {} at {after} rather than {before}", axis.name),
    };
    // The more keys are swept, the more words each metric needs to say where it moved.
    let is_brief = view.axes.len() > 2;
    let most = if is_brief {
        1
    } else if view.conditions().len() == 1 {
        3
    } else {
        2
    };
    match comparison(view, metrics, most, changes_of) {
        (None, flat) if flat.is_empty() => None,
        (None, flat) => Some(format!("{opening}, there is no clear difference in {}.", listed(&flat))),
        (Some(moved), flat) if flat.is_empty() || is_brief => Some(format!("{opening}, {moved}.")),
        (Some(moved), flat) => {
            Some(format!("{opening}, {moved}, with no clear difference in {}.", listed(&flat)))
        }
    }
}

/// The values of a swept key that give the very same rows, with all other keys held.
fn without_effect(view: &View, index: usize) -> Vec<String> {
    let (axis, groups) = (&view.axes[index], view.groups(&[index]));
    let all: Vec<_> = groups.iter().map(|cells| cells[0]).collect();
    // For each set of values with identical rows, the groups in which they have them.
    let mut alike: BTreeMap<Vec<usize>, Vec<&CellSummary>> = BTreeMap::new();
    for cells in &groups {
        let mut by_rows: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for cell in cells {
            by_rows.entry(cell.same_rows_as.unwrap_or(cell.cell)).or_default().push(axis.place(cell.cell));
        }
        for places in by_rows.into_values().filter(|places| places.len() > 1) {
            alike.entry(places).or_default().push(cells[0]);
        }
    }
    let sentence = |(places, cells): (&Vec<usize>, &Vec<&CellSummary>)| {
        let (place, values) =
            (place(view, cells, &all), Vec::from_iter(places.iter().map(|it| axis.value(*it))));
        match places.len() == axis.values.len() {
            true => format!("Changing the {} has no effect{place}: the rows are identical.", axis.name),
            false => format!("The rows are identical with {}{place}.", axis.with_key(&abridged(&values, 4))),
        }
    };
    alike.iter().take(MOST_WITHOUT_EFFECT).map(sentence).collect()
}
