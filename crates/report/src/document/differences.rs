//! How cells differ, in plain words. A difference is stated only where the 95% intervals bear it out.

use std::collections::BTreeMap;

use faultgap_results::{CellSummary, Contrast, Stat};

use super::finding::{MOST_CONTENDERS, subject, usual};
use crate::{
    view::{View, range},
    words::{self, listed},
};

const MOST_TRENDS: usize = 3;
const MOST_WITHOUT_EFFECT: usize = 4;
const MOST_CLAUSES: usize = 3;

pub fn sentences(view: &View) -> Vec<String> {
    let trends = view.conditions().into_iter().filter_map(|axis| trend(view, axis)).take(MOST_TRENDS);
    let without_effect =
        (0..view.axes.len()).flat_map(|axis| without_effect(view, axis)).take(MOST_WITHOUT_EFFECT);
    contrasts(view).into_iter().chain(trends).chain(without_effect).collect()
}

/// The values of a swept key that give the very rows of an earlier value, with all other keys held.
fn without_effect(view: &View, index: usize) -> Vec<String> {
    let (axis, groups) = (&view.axes[index], view.groups(&[index]));
    // For each value and the first that it repeats, in how many groups it does.
    let mut repeats: BTreeMap<(usize, usize), usize> = BTreeMap::new();
    for cells in &groups {
        let mut first_with_rows = BTreeMap::new();
        for cell in cells {
            let place = axis.place(cell.cell);
            let first = *first_with_rows.entry(cell.same_rows_as.unwrap_or(cell.cell)).or_insert(place);
            if first != place {
                *repeats.entry((place, first)).or_default() += 1;
            }
        }
    }
    let always = |place: usize| repeats.get(&(place, 0)) == Some(&groups.len());
    if axis.varies() && (1..axis.values.len()).all(always) {
        return vec![format!("Changing the {} has no effect: every value gives identical rows.", axis.name)];
    }
    let sentence = |((place, first), count): ((usize, usize), usize)| {
        let limit = if count < groups.len() {
            format!(" in {count} of {} comparisons", groups.len())
        } else {
            String::new()
        };
        let [value, first] = [place, first].map(|place| axis.setting(place));
        format!("With {value} rather than {first} there is no effect{limit}: the rows are identical.")
    };
    repeats.into_iter().map(sentence).collect()
}

/// A ratio, and whether it is clearly higher or clearly lower. Only between positive values does a ratio give the
/// size of a change. Without one it is 0 or infinite, which says only the direction.
fn change(ratio: Option<f64>, higher: Option<bool>) -> (f64, Option<bool>) {
    (ratio.unwrap_or(if higher == Some(true) { f64::INFINITY } else { 0.0 }), higher)
}

/// Nothing if the pairs do not bound the difference.
fn paired_change(view: &View, contrast: &Contrast) -> Option<(f64, Option<bool>)> {
    let (low, high) = contrast.difference?.interval()?;
    let mean = |cell: usize| Some(view.summary.cells[cell].metrics.get(&contrast.metric)?.mean?.value);
    let is_positive = [contrast.cell, contrast.baseline].into_iter().all(|cell| mean(cell) > Some(0.0));
    let ratio = contrast.ratio.filter(|_| is_positive).map(|ratio| ratio.value);
    Some(change(ratio, (low > 0.0 || high < 0.0).then_some(low > 0.0)))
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
        let cells = &view.summary.cells;
        if contrasts.iter().all(|contrast| cells[contrast.cell].has_rows_of(&cells[contrast.baseline])) {
            return None;
        }
        let (mut clauses, mut all_bounded) = (Vec::new(), None);
        for metric in &view.compared {
            let own = || contrasts.iter().filter(|contrast| contrast.metric == metric.name);
            let moves: Vec<_> = own().filter_map(|contrast| paired_change(view, contrast)).collect();
            clauses.extend(movement(&subject(view, metric, Stat::Mean), &moves, own().count()));
            if own().next().is_some() {
                all_bounded = Some(all_bounded.unwrap_or(true) && moves.len() == own().count());
            }
        }
        clauses.truncate(MOST_CLAUSES);
        let (contender, baseline) = (axis.setting(contender), axis.setting(baseline));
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
fn trend<'a>(view: &View<'a>, index: usize) -> Option<String> {
    let axis = &view.axes[index];
    let (first, last) = match &axis.quantities {
        Some((numbers, _)) => {
            let order = |a: &usize, b: &usize| numbers[*a].total_cmp(&numbers[*b]);
            ((0..numbers.len()).min_by(order)?, (0..numbers.len()).max_by(order)?)
        }
        None => (axis.values.len() == 2).then_some((0, 1))?,
    };
    let groups = view.groups(&[index]);
    let ends = |cells: &[&'a CellSummary]| {
        let at = |place| cells.iter().copied().find(|cell| axis.place(cell.cell) == place);
        at(first).zip(at(last))
    };
    if groups.iter().filter_map(|cells| ends(cells)).all(|(from, to)| from.has_rows_of(to)) {
        return None;
    }
    let (mut clauses, mut flat) = (Vec::new(), Vec::new());
    for metric in &view.compared {
        let applies = |cells: &&Vec<&CellSummary>| cells.iter().any(|cell| cell.stats(metric).is_some());
        let moved = |cells: &Vec<&'a CellSummary>| {
            let (from, to) = ends(cells)?;
            let (from, to) = (usual(from, metric)?, usual(to, metric)?);
            let (before, after) = (from.interval()?, to.interval()?);
            let apart = after.0 > before.1 || after.1 < before.0;
            let ratio = (from.value > 0.0 && to.value > 0.0).then(|| to.value / from.value);
            Some(change(ratio, apart.then_some(to.value > from.value)))
        };
        let (moves, total) =
            (groups.iter().filter_map(moved).collect::<Vec<_>>(), groups.iter().filter(applies).count());
        match movement(&subject(view, metric, Stat::usual(metric)), &moves, total) {
            Some(clause) => clauses.push(clause),
            None if moves.len() == total => flat.push(view.name(metric)),
            None => {}
        }
    }
    clauses.truncate(MOST_CLAUSES);
    flat.truncate(MOST_CLAUSES);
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
