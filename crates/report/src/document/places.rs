//! Where in a sweep something holds, in a few words.
//!
//! A block is some values of each swept key, in every combination, such as "for ring at loss 10% to 30%". The cells
//! are covered greedily with blocks. If one or two are not enough, the first serves as an example.

use std::collections::{BTreeMap, BTreeSet};

use faultgap_results::{CASE_AXIS, CellSummary};

use crate::{
    view::{Axis, View},
    words::{abridged, listed, number},
};

const MOST_BLOCKS: usize = 2;
/// In bytes. Past this, one example reads better than the exact list.
const LONGEST_UNION: usize = 56;
const MOST_NAMES: usize = 4;
const MOST_NUMBERS: usize = 8;

/// For each axis that matters, which of its values are in and which are out.
type CellBlock = BTreeMap<usize, BTreeMap<usize, bool>>;

/// Names the `chosen` cells among `all`, after a space: ` for ring at loss 10%`. Empty if they are all of them.
pub fn place(view: &View, chosen: &[&CellSummary], all: &[&CellSummary]) -> String {
    let is_chosen: BTreeSet<usize> = chosen.iter().map(|cell| cell.cell).collect();
    let (mut left, mut names) = (all.to_vec(), Vec::new());
    while let Some(seed) =
        left.iter().find(|cell| is_chosen.contains(&cell.cell)).filter(|_| names.len() <= MOST_BLOCKS)
    {
        let block = grow(view, seed, &is_chosen, &left);
        left.retain(|cell| !holds(view, &block, cell));
        names.push(name(view, &block));
    }
    match names.len() {
        0 | 1 => names.concat(),
        2..=MOST_BLOCKS if names.concat().len() <= LONGEST_UNION => names.join(", or"),
        _ => format!(
            " in {} of {} settings, such as{}",
            number(chosen.len() as f64),
            number(all.len() as f64),
            names[0]
        ),
    }
}

fn holds(view: &View, block: &CellBlock, cell: &CellSummary) -> bool {
    block.iter().all(|(axis, values)| values.get(&view.axes[*axis].place(cell.cell)) == Some(&true))
}

/// Widens the block of one cell along each axis in turn, as far as it takes in only chosen cells.
fn grow(view: &View, seed: &CellSummary, is_chosen: &BTreeSet<usize>, all: &[&CellSummary]) -> CellBlock {
    let axes = view.axes.iter().enumerate();
    let mut block: CellBlock =
        axes.map(|(index, axis)| (index, [(axis.place(seed.cell), true)].into())).collect();
    // The contender comes last, so that a block tends to be about one of them.
    for index in view.conditions().into_iter().chain(view.summary.contender_axis) {
        block.remove(&index);
        let mut values = BTreeMap::new();
        for cell in all.iter().filter(|cell| holds(view, &block, cell)) {
            *values.entry(view.axes[index].place(cell.cell)).or_insert(true) &=
                is_chosen.contains(&cell.cell);
        }
        if values.values().any(|is_in| !is_in) {
            block.insert(index, values);
        }
    }
    block
}

fn name(view: &View, block: &CellBlock) -> String {
    let order = view.summary.contender_axis.into_iter().chain(view.conditions());
    let part = |(place, (axis, values)): (usize, (&Axis, _))| {
        let word = match axis.quantities {
            Some(_) if place == 0 => "at",
            None if place == 0 && ["protocol", CASE_AXIS].contains(&axis.key) => "for",
            _ => "with",
        };
        format!(" {word} {}", self::values(axis, values))
    };
    let parts = order.filter_map(|index| Some((&view.axes[index], block.get(&index)?)));
    parts.enumerate().map(part).collect()
}

fn values(axis: &Axis, values: &BTreeMap<usize, bool>) -> String {
    let seen: Vec<usize> = axis.in_order().into_iter().filter(|place| values.contains_key(place)).collect();
    let (inside, outside): (Vec<usize>, Vec<usize>) = seen.iter().partition(|place| values[place]);
    let names = |places: &[usize]| places.iter().map(|place| axis.value(*place)).collect::<Vec<_>>();
    let is_run = axis.quantities.is_some() && seen.windows(inside.len()).any(|run| run == inside);
    match inside[..] {
        [only] => axis.setting(only),
        [first, _, .., last] if is_run => {
            axis.with_key(&format!("{} to {}", axis.value(first), axis.value(last)))
        }
        _ if axis.quantities.is_some() && inside.len() <= MOST_NUMBERS => {
            axis.with_key(&listed(&names(&inside)))
        }
        [first, .., last] if axis.quantities.is_some() => {
            format!(
                "{} values of {} from {} to {}",
                inside.len(),
                axis.name,
                axis.value(first),
                axis.value(last)
            )
        }
        _ if inside.len() > 2 && outside.len() <= 2 => {
            format!("all but {}", axis.with_key(&listed(&names(&outside))))
        }
        _ => axis.with_key(&abridged(&names(&inside), MOST_NAMES)),
    }
}
