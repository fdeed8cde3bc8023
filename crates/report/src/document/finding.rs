//! The answer in plain words: what each contender does, and then how the cells differ.

use faultgap_metrics::{AVAILABILITY, CONTAMINATION_NUMBER, Kind, Metric, Taken};
use faultgap_results::{CellSummary, Estimate, Stat};

use super::differences;
use crate::{
    view::{View, range},
    words::{self, Unit, capitalized, listed, number},
};

/// With more contenders than this, only the two extremes get a sentence.
pub const MOST_CONTENDERS: usize = 4;
const MOST_METRICS: usize = 3;

pub fn sentences(view: &View) -> Vec<String> {
    let mut sentences = contenders(view);
    if view.summary.shard.is_none() {
        sentences.extend(differences::sentences(view));
    }
    sentences
}

pub fn usual(cell: &CellSummary, metric: &Metric) -> Option<Estimate> {
    cell.stats(metric)?.get(Stat::usual(metric))
}

fn contenders(view: &View) -> Vec<String> {
    let others = view.conditions();
    let mut groups = view.groups(&others);
    let mut sentences = Vec::new();
    if let Some(metric) = view.metrics.first().filter(|_| groups.len() > MOST_CONTENDERS) {
        groups.retain(|cells| cells.iter().any(|cell| cell.stats(metric).is_some()));
        let level = |cells: &[&CellSummary]| {
            let cells = cells.iter().filter(|cell| cell.stats(metric).is_some());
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
pub fn subject(view: &View, metric: &Metric, stat: Stat) -> String {
    let stat = if view.summary.trials == 1 { String::new() } else { format!("{} ", stat.name()) };
    let name = view.name(metric);
    let when = if metric.taken == Taken::End && metric.kind == Kind::Count { " at the end" } else { "" };
    match metric.kind {
        Kind::Flag => format!("the share of {name}"),
        Kind::Count => format!("the {stat}number of {name}{when}"),
        Kind::Number => format!("the {stat}value of {name}"),
        Kind::Time | Kind::Share => format!("the {stat}{name}"),
    }
}

/// One metric over some cells, such as `the median repair time is 65 to 256 ms`.
fn clause(view: &View, cells: &[&CellSummary], metric: &Metric) -> Option<String> {
    let stats: Vec<_> = cells.iter().filter_map(|cell| cell.stats(metric)).collect();
    let (unit, stat) = (Unit::of(metric), Stat::usual(metric));
    let known: Vec<f64> = stats.iter().filter_map(|stats| Some(stats.get(stat)?.value)).collect();
    let subject = subject(view, metric, stat);
    let Some((least, most)) = range(known.iter().copied()) else {
        let floors: Option<Vec<f64>> = stats.iter().map(|stats| stats.mean_at_least).collect();
        let floor = floors.and_then(range).filter(|(least, _)| *least > 0.0);
        let value = floor.map_or("unknown".into(), |(least, _)| format!("at least {}", unit.show(least)));
        return (!stats.is_empty()).then(|| format!("{subject} is {value}"));
    };
    let span = unit.span(least, most) + &words::unit_suffix(metric);
    if known.len() < stats.len() {
        return Some(format!(
            "{subject} is {span} where it is known ({} of {} cells)",
            known.len(),
            stats.len()
        ));
    }
    let is_constant = |cell: &&CellSummary| {
        cell.stats(metric)
            .is_some_and(|stats| stats.count == cell.trials && [stats.min, stats.max] == [Some(least); 2])
    };
    let (constant, is_spread) = (cells.iter().all(is_constant), metric.is(&CONTAMINATION_NUMBER));
    let of_all = view.nodes().map(|nodes| format!(" of {}", number(nodes))).unwrap_or_default();
    Some(match is_spread {
        true if constant && least == 1.0 => format!(
            "exactly 1{of_all} node{} changes in every trial",
            if of_all.is_empty() { "" } else { "s" }
        ),
        true if constant => format!("exactly {span}{of_all} nodes change in every trial"),
        true => format!("{span}{of_all} nodes change on average"),
        false if metric.is(&AVAILABILITY) => format!("the output is correct {span} of the time"),
        false => format!("{subject} is {span}"),
    })
}
