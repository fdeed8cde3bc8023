//! The answer in plain words. A difference is stated only where the 95% intervals bear it out.

use std::collections::BTreeMap;

use faultgap_results::{CellSummary, Contrast, Estimate, MetricKind, Stat};

use crate::{
    view::{SPREAD, View, range, usual_stat},
    words::{self, Unit, capitalized, listed, number},
};

/// With more contenders than this, only the two extremes get a sentence.
const MOST_CONTENDERS: usize = 4;
const MOST_TRENDS: usize = 3;
const MOST_METRICS: usize = 3;

pub fn sentences(view: &View) -> Vec<String> {
    let mut sentences = contenders(view);
    if view.summary.shard.is_none() {
        sentences.extend(contrasts(view));
        sentences
            .extend(view.conditions().into_iter().filter_map(|axis| trend(view, axis)).take(MOST_TRENDS));
    }
    sentences
}

fn usual(cell: &CellSummary, metric: &str) -> Option<Estimate> {
    cell.metrics.get(metric)?.get(usual_stat(metric))
}

fn contenders(view: &View) -> Vec<String> {
    let others = view.conditions();
    let mut groups = view.groups(&others);
    let mut sentences = Vec::new();
    if let Some(metric) = view.metrics.first().filter(|_| groups.len() > MOST_CONTENDERS) {
        groups.retain(|cells| cells.iter().any(|cell| cell.metrics.contains_key(*metric)));
        let level = |cells: &[&CellSummary]| {
            let cells = cells.iter().filter(|cell| cell.metrics.contains_key(*metric));
            let values: Vec<f64> =
                cells.map(|cell| usual(cell, metric).map_or(f64::INFINITY, |e| e.value)).collect();
            values.iter().sum::<f64>() / values.len() as f64
        };
        groups.sort_by(|a, b| level(a).total_cmp(&level(b)));
        if groups.len() > 2 {
            sentences.push(format!(
                "Of {} compared, these two are lowest and highest in {}.",
                groups.len(),
                view.name(metric)
            ));
            groups.drain(1..groups.len() - 1);
        }
    }
    for cells in groups {
        let clauses: Vec<_> = view
            .metrics
            .iter()
            .take(MOST_METRICS)
            .filter_map(|metric| clause(view, &cells, metric))
            .collect();
        sentences.extend(match (clauses.is_empty(), view.group_name(cells[0], &others)) {
            (true, _) => None,
            (false, name) if name.is_empty() => Some(capitalized(&listed(&clauses)) + "."),
            (false, name) => Some(format!("With {name}, {}.", listed(&clauses))),
        });
    }
    sentences
}

/// Such as `the mean number of moves`.
fn subject(view: &View, metric: &str, stat: Stat) -> String {
    let stat = if view.summary.trials == 1 { String::new() } else { format!("{} ", stat.name()) };
    let name = view.name(metric);
    match Unit::of(metric) {
        Unit::Percent if MetricKind::of(metric) == MetricKind::Flag => format!("the share of {name}"),
        Unit::Plain if name.split(' ').any(|word| word.ends_with('s')) => {
            format!("the {stat}number of {name}")
        }
        Unit::Plain => format!("the {stat}value of {}", words::label(metric)),
        _ => format!("the {stat}{name}"),
    }
}

/// One metric over some cells, such as `the median repair time is 65 to 256 ms`.
fn clause(view: &View, cells: &[&CellSummary], metric: &str) -> Option<String> {
    let stats: Vec<_> = cells.iter().filter_map(|cell| cell.metrics.get(metric)).collect();
    let (unit, stat) = (Unit::of(metric), usual_stat(metric));
    let known: Vec<f64> = stats.iter().filter_map(|stats| Some(stats.get(stat)?.value)).collect();
    let subject = subject(view, metric, stat);
    let Some((least, most)) = range(known.iter().copied()) else {
        return (!stats.is_empty()).then(|| format!("{subject} is unknown"));
    };
    let span = unit.span(least, most);
    if known.len() < stats.len() {
        return Some(format!(
            "{subject} is {span} where it is known ({} of {} cells)",
            known.len(),
            stats.len()
        ));
    }
    let constant = stats.iter().all(|stats| stats.min == Some(least) && stats.max == Some(least));
    let of_all = view.nodes().map(|nodes| format!(" of {}", number(nodes))).unwrap_or_default();
    Some(match metric {
        SPREAD if constant && least == 1.0 => format!(
            "exactly 1{of_all} node{} changes in every trial",
            if of_all.is_empty() { "" } else { "s" }
        ),
        SPREAD if constant => format!("exactly {span}{of_all} nodes change in every trial"),
        SPREAD => format!("{span}{of_all} nodes change on average"),
        "availability" => format!("the output is correct {span} of the time"),
        _ => format!("{subject} is {span}"),
    })
}

/// Whether a ratio's interval lies wholly below or above 1.
fn side(ratio: Estimate) -> Option<bool> {
    ratio.interval().and_then(|(low, high)| (low > 1.0 || high < 1.0).then_some(low > 1.0))
}

/// `2 to 3 times lower`, or `5% to 9% higher` where all the ratios are near 1.
fn factor(ratios: &[f64], higher: bool) -> String {
    let direction = if higher { "higher" } else { "lower" };
    let sizes = ratios.iter().map(|ratio| if higher { *ratio } else { 1.0 / ratio });
    let span = |values: &mut dyn Iterator<Item = f64>, suffix: &str| {
        let (least, most) = range(values).unwrap_or_default();
        let [least, most] = [least, most].map(|value| words::digits(value, 2) + suffix);
        if least == most { most } else { format!("{least} to {most}") }
    };
    match range(sizes.clone()) {
        Some((_, f64::INFINITY)) => direction.to_owned(),
        Some((_, 2.0..)) => format!("{} times {direction}", span(&mut sizes.clone(), "")),
        _ => {
            format!("{} {direction}", span(&mut ratios.iter().map(|ratio| (ratio - 1.0).abs() * 100.0), "%"))
        }
    }
}

/// How `subject` moved in those of `total` comparisons that could be made: each is a ratio, and its direction if
/// that is clear.
fn movement(subject: &str, moves: &[(f64, Option<bool>)], total: usize) -> Option<String> {
    let part = |higher: bool| {
        let ratios: Vec<f64> =
            moves.iter().filter(|(_, side)| *side == Some(higher)).map(|(ratio, _)| *ratio).collect();
        match ratios.len() {
            0 => None,
            clear if clear == moves.len() => Some(factor(&ratios, higher)),
            clear => {
                Some(format!("clearly {} in {clear} of {} comparisons", factor(&ratios, higher), moves.len()))
            }
        }
    };
    let parts: Vec<String> = [false, true].into_iter().filter_map(part).collect();
    let limit = if moves.len() < total { " where that can be told" } else { "" };
    (!parts.is_empty()).then(|| format!("{subject} is {}{limit}", parts.join(", but ")))
}

fn contrasts(view: &View) -> Vec<String> {
    let Some(axis) = view.contender() else { return Vec::new() };
    let mut by_pair: BTreeMap<(usize, usize), Vec<&Contrast>> = BTreeMap::new();
    for contrast in view.summary.contrasts.iter().filter(|_| axis.values.len() <= MOST_CONTENDERS) {
        let pair = (axis.place(contrast.cell), axis.place(contrast.baseline));
        by_pair.entry(pair).or_default().push(contrast);
    }
    let sentence = |((contender, baseline), contrasts): ((usize, usize), Vec<&Contrast>)| {
        let clauses = view.metrics.iter().take(MOST_METRICS).filter_map(|metric| {
            let own = || contrasts.iter().filter(|contrast| contrast.metric == *metric);
            let moves: Vec<_> =
                own().filter_map(|c| c.ratio).map(|ratio| (ratio.value, side(ratio))).collect();
            movement(&subject(view, metric, Stat::Mean), &moves, own().count())
        });
        let clauses: Vec<String> = clauses.collect();
        let (contender, baseline) = (axis.setting(contender), axis.setting(baseline));
        let measured = contrasts.iter().filter(|contrast| view.metrics.contains(&contrast.metric.as_str()));
        let all_bounded =
            measured.map(|contrast| contrast.ratio.and_then(|ratio| ratio.interval()).is_some()).min();
        match clauses.is_empty() {
            false => Some(format!(
                "With {contender} rather than {baseline} on the same trials, {}.",
                listed(&clauses)
            )),
            true => all_bounded?
                .then(|| format!("The trials show no clear difference between {contender} and {baseline}.")),
        }
    };
    by_pair.into_iter().filter_map(sentence).collect()
}

/// What going from one end of a swept key to the other does, with all other keys held.
fn trend(view: &View, index: usize) -> Option<String> {
    let axis = &view.axes[index];
    let (first, last) = match &axis.quantities {
        Some((numbers, _)) => {
            let order = |a: &usize, b: &usize| numbers[*a].total_cmp(&numbers[*b]);
            ((0..numbers.len()).min_by(order)?, (0..numbers.len()).max_by(order)?)
        }
        None => (axis.values.len() == 2).then_some((0, 1))?,
    };
    let groups = view.groups(&[index]);
    let (mut clauses, mut flat) = (Vec::new(), Vec::new());
    for metric in view.metrics.iter().take(MOST_METRICS).filter(|_| first != last) {
        let applies =
            |cells: &&Vec<&CellSummary>| cells.iter().any(|cell| cell.metrics.contains_key(*metric));
        let moved = |cells: &Vec<&CellSummary>| {
            let at = |place| usual(cells.iter().find(|cell| axis.place(cell.cell) == place)?, metric);
            let (from, to) = (at(first)?, at(last)?);
            let (before, after) = (from.interval()?, to.interval()?);
            let apart = after.0 > before.1 || after.1 < before.0;
            Some((to.value / from.value, apart.then_some(to.value > from.value)))
        };
        let (moves, total) =
            (groups.iter().filter_map(moved).collect::<Vec<_>>(), groups.iter().filter(applies).count());
        match movement(&subject(view, metric, usual_stat(metric)), &moves, total) {
            Some(clause) => clauses.push(clause),
            None if moves.len() == total => flat.push(view.name(metric)),
            None => {}
        }
    }
    let [from, to] = [first, last].map(|place| words::swept(axis.key, axis.values[place]));
    let opening = format!("With {} at {to} rather than {from}", axis.name);
    match (clauses.is_empty(), flat.is_empty()) {
        (true, true) => None,
        (true, false) => Some(format!("{opening}, there is no clear difference in {}.", listed(&flat))),
        (false, true) => Some(format!("{opening}, {}.", listed(&clauses))),
        (false, false) => {
            Some(format!("{opening}, {}, with no clear difference in {}.", listed(&clauses), listed(&flat)))
        }
    }
}
