//! The answer in plain words: what went wrong, what each contender does, and then how the cells differ.

use std::collections::BTreeMap;

use faultgap_metrics::{AVAILABILITY, CONTAMINATION_NUMBER, Metric};
use faultgap_results::{CASE_AXIS, CellSummary, Outcome, Stat};

use super::{
    differences::{self, BoundedStat, MOST_CONTENDERS},
    notable::{constant, distinct, subject, varying},
    places::place,
};
use crate::{
    view::{View, range},
    words::{self, Unit, abridged, capitalized, counted, listed, number},
};

const MOST_METRICS: usize = 3;
const MOST_SENTENCES: usize = 4;

pub fn sentences(view: &View) -> Vec<String> {
    let mut sentences = failures(view);
    sentences.extend(levels(view));
    if view.summary.shard.is_none() {
        sentences.extend(growth(view).take(MOST_SENTENCES));
        sentences.extend(differences::sentences(view));
    }
    sentences
}

/// The invariants that were broken, and the trials that did not stabilize.
fn failures(view: &View) -> Vec<String> {
    let all: Vec<_> = view.summary.cells.iter().collect();
    let extent = |counts: &[(&CellSummary, u64)]| {
        let cells: Vec<_> = counts.iter().map(|(cell, _)| *cell).collect();
        let (some, trials) =
            counts.iter().fold((0, 0), |sums, (cell, some)| (sums.0 + some, sums.1 + cell.trials));
        let share = match trials {
            1 => String::new(),
            _ if some == trials => format!(" in all {}", counted(trials, "trial")),
            _ => format!(" in {} of {}", number(some as f64), counted(trials, "trial")),
        };
        share + &place(view, &cells, &all)
    };
    let mut broken: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for (cell, violations) in view.summary.violations() {
        broken.entry(&violations.invariant).or_default().push((cell, violations.trials));
    }
    let broken = broken.iter().take(MOST_SENTENCES);
    let broken = broken
        .map(|(name, counts)| format!("Invariant “{}” was violated{}.", words::label(name), extent(counts)));
    let ends = [
        (Outcome::Horizon, "did not stabilize before the horizon"),
        (Outcome::Stuck, "got stuck and did not stabilize"),
    ];
    let unsettled = ends.into_iter().filter_map(|(outcome, words)| {
        let counts: Vec<_> =
            all.iter().filter_map(|cell| Some((*cell, *cell.censored_by.get(&outcome)?))).collect();
        (!counts.is_empty()).then(|| format!("The network {words}{}.", extent(&counts)))
    });
    broken.chain(unsettled).collect()
}

/// What each contender does. What is the same for all of them is said once.
fn levels(view: &View) -> Vec<String> {
    let (others, all) = (view.conditions(), Vec::from_iter(&view.summary.cells));
    let groups = view.groups(&others);
    let clauses = |cells: &[&CellSummary], metrics: &[&Metric], most: usize| {
        let clauses: Vec<_> =
            metrics.iter().filter_map(|metric| clause(view, cells, metric)).take(most).collect();
        (!clauses.is_empty()).then(|| listed(&clauses))
    };
    let mut leading = distinct(view, &view.metrics);
    if groups.len() == 1 {
        return Vec::from_iter(clauses(&all, &leading, MOST_METRICS).map(|text| capitalized(&text) + "."));
    }
    if groups.len() > MOST_CONTENDERS {
        leading.truncate(MOST_METRICS);
    }
    let varying = varying(view, &leading);
    let mut sentences: Vec<String> = if groups.len() > MOST_CONTENDERS {
        varying.iter().filter_map(|metric| extremes(view, &groups, metric)).collect()
    } else {
        let most = if groups.len() == 2 { MOST_METRICS } else { 2 };
        let of_group = |cells: &Vec<&CellSummary>| {
            Some(format!("With {}, {}.", view.group_name(cells[0], &others), clauses(cells, &varying, most)?))
        };
        groups.iter().filter_map(of_group).collect()
    };
    let leads = leading.first() != varying.first();
    leading.retain(|metric| !varying.contains(metric) && all.iter().all(|cell| cell.stats(metric).is_some()));
    if let Some(text) = clauses(&all, &leading, 2) {
        let each =
            if groups.len() == 2 { "both".into() } else { format!("all {}", number(groups.len() as f64)) };
        sentences.insert(
            if leads { 0 } else { sentences.len() },
            format!("With {each} {}, {text}.", contenders(view)),
        );
    }
    sentences
}

/// What to call several of them.
fn contenders(view: &View) -> String {
    match view.contender() {
        Some(axis) if ["protocol", CASE_AXIS, "execution"].contains(&axis.key) => format!("{}s", axis.key),
        axis => format!("values of {}", axis.map_or("", |axis| &axis.name)),
    }
}

/// The contenders that are lowest and highest in one metric, on average over their cells.
fn extremes(view: &View, groups: &[Vec<&CellSummary>], metric: &Metric) -> Option<String> {
    let (others, unit, stat) = (view.conditions(), Unit::of(metric), BoundedStat::stat(view, metric));
    let level = |cells: &Vec<&CellSummary>| {
        let levels: Option<Vec<_>> = cells
            .iter()
            .filter_map(|cell| cell.stats(metric))
            .map(|stats| BoundedStat::of(stats, stat))
            .collect();
        let levels = levels.filter(|levels| !levels.is_empty())?;
        let (least, most) = range(levels.iter().map(|level| level.value))?;
        Some((BoundedStat::mean(&levels), view.group_name(cells[0], &others), unit.span(least, most)))
    };
    let mut levels: Vec<_> = groups.iter().filter_map(level).collect();
    levels.sort_by(|a, b| a.0.value.total_cmp(&b.0.value));
    let (lowest, highest) = (levels.first()?, levels.last().filter(|_| levels.len() > 1)?);
    let (subject, count) =
        (subject(view, metric, Some(stat)), format!("{} {}", levels.len(), contenders(view)));
    let among = if levels.len() < groups.len() {
        format!("the {count} for which it is known")
    } else {
        format!("the {count}")
    };
    let end = |end: &(BoundedStat, String, String)| {
        let alike = levels.iter().filter(|other| other.2 == end.2).map(|other| other.1.clone());
        format!("{} ({}{})", abridged(&alike.collect::<Vec<_>>(), 3), end.2, words::unit_suffix(metric))
    };
    Some(match lowest.0.is_apart_from(&highest.0) && lowest.2 != highest.2 {
        true => {
            format!("Of {among}, {subject} is lowest with {} and highest with {}.", end(lowest), end(highest))
        }
        false => {
            let all: Vec<_> = groups.iter().flatten().copied().collect();
            format!("{}, with no clear difference among {among}.", capitalized(&clause(view, &all, metric)?))
        }
    })
}

/// One metric over some cells, such as `the median repair time is 65 to 256 ms`. Nothing if nothing is known.
fn clause(view: &View, cells: &[&CellSummary], metric: &Metric) -> Option<String> {
    let stats: Vec<_> = cells.iter().filter_map(|cell| cell.stats(metric)).collect();
    let (unit, stat) = (Unit::of(metric), Stat::usual(metric));
    let known: Vec<f64> = stats.iter().filter_map(|stats| Some(stats.get(stat)?.value)).collect();
    let is_whole =
        cells.iter().all(|cell| cell.stats(metric).is_some_and(|stats| stats.count >= cell.trials));
    let is_constant = is_whole && constant(cells.iter().copied(), metric).is_some();
    let subject = subject(view, metric, Some(stat).filter(|_| !is_constant));
    let Some((least, most)) = range(known.iter().copied()) else {
        let floors: Option<Vec<f64>> = stats.iter().map(|stats| stats.mean_at_least).collect();
        let (floor, _) = floors.and_then(range).filter(|(least, _)| *least > 0.0)?;
        return Some(format!("{subject} is at least {}", unit.show(floor)));
    };
    let span = unit.span(least, most) + &words::unit_suffix(metric);
    if known.len() < stats.len() {
        return Some(format!("{subject} is {span} where it is known"));
    }
    let of_all = view.nodes().map(|nodes| format!(" of {}", number(nodes))).unwrap_or_default();
    Some(match metric.is(&CONTAMINATION_NUMBER) {
        true if is_constant && least == 0.0 => "no node changes".into(),
        true if is_constant && least == 1.0 => {
            format!(
                "exactly 1{of_all} node{} changes in every trial",
                if of_all.is_empty() { "" } else { "s" }
            )
        }
        true if is_constant => format!("exactly {span}{of_all} nodes change in every trial"),
        true => format!("{span}{of_all} nodes change on average"),
        false if metric.is(&AVAILABILITY) => format!("the output is correct {span} of the time"),
        false if is_constant && view.summary.trials > 1 && unit != Unit::Percent => {
            format!("{subject} is always {span}")
        }
        false => format!("{subject} is {span}"),
    })
}

fn growth(view: &View) -> impl Iterator<Item = String> {
    view.summary.growth.iter().filter_map(|fit| {
        let axis = view.axes.iter().position(|axis| axis.key == fit.x)?;
        let subject = subject(view, view.summary.metric(&fit.metric)?, Some(fit.stat));
        let (x, exponent) = (&view.axes[axis].name, Unit::Plain.estimate(fit.exponent?));
        let part = match (fit.fitted.len(), fit.cells.len()) {
            (some, all) if some < all => format!(", in the {some} of {all} cells that can be fitted"),
            _ => String::new(),
        };
        let text = format!("{subject} goes as {x} to the power {exponent}{part}.");
        Some(match view.group_name(&view.summary.cells[fit.cells[0]], &[axis]) {
            name if name.is_empty() => capitalized(&text),
            name => format!("With {name}, {text}"),
        })
    })
}
