//! The cells that an expectation's `where` picks.

use std::collections::{BTreeSet, HashMap, hash_map::Entry};

use faultgap_settings::{Mapping, Problem, Value, Within, hashable, inline, split_choice};

use super::Cell;
use crate::document::lookup;

/// The cells that have each value of one key, in order.
type CellsByValue = HashMap<(Value, Option<u64>), Vec<usize>>;

pub struct CellPicker<'a> {
    cells: &'a [Cell],
    axes: &'a [String],
    /// Each cell's value on each axis.
    labels: &'a [Vec<Value>],
    spelling: &'a dyn Fn(&Value) -> Value,
    /// The keys that have been asked about, so that an expectation for each cell takes linear time.
    by_key: HashMap<String, CellsByValue>,
}

impl<'a> CellPicker<'a> {
    pub fn new(
        cells: &'a [Cell],
        axes: &'a [String],
        labels: &'a [Vec<Value>],
        spelling: &'a dyn Fn(&Value) -> Value,
    ) -> Self {
        Self { cells, axes, labels, spelling, by_key: HashMap::new() }
    }

    /// The cells that meet every condition, in order.
    pub fn pick(&mut self, conditions: Option<&Mapping>) -> Result<Vec<usize>, Problem> {
        let mut picked = None;
        for (key, wanted) in conditions.into_iter().flatten() {
            let (key, wanted) = (inline(key), (self.spelling)(wanted));
            let found = self.index(&key).and_then(|index| matching(index, &wanted)).within(&key)?;
            picked = Some(picked.map_or(found.clone(), |earlier| &earlier & &found));
        }
        Ok(picked.map_or_else(|| (0..self.cells.len()).collect(), Vec::from_iter))
    }

    fn index(&mut self, key: &str) -> Result<&CellsByValue, Problem> {
        let new = match self.by_key.entry(key.to_owned()) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(new) => new,
        };
        let (axis, mut index) = (self.axes.iter().position(|axis| axis == key), CellsByValue::new());
        for (place, cell) in self.cells.iter().enumerate() {
            let value = match axis {
                Some(axis) => Some((self.spelling)(&self.labels[place][axis])),
                None => lookup(&cell.resolved.to_value(), key).map(self.spelling),
            };
            value.inspect(|value| index.entry(hashable(value)).or_default().push(place));
        }
        if index.is_empty() {
            Err(Problem::unknown("swept key", key, self.axes))
        } else {
            Ok(new.insert(index))
        }
    }
}

/// The cells that have the value `wanted`. If none has, a list means any of its values, and a bare name means that kind
/// with any options.
fn matching(index: &CellsByValue, wanted: &Value) -> Result<BTreeSet<usize>, Problem> {
    let as_list = wanted.as_sequence().filter(|_| !index.contains_key(&hashable(wanted)));
    let mut cells = BTreeSet::new();
    for wanted in as_list.map_or(std::slice::from_ref(wanted), Vec::as_slice) {
        let of_its_kind = || {
            let is_of_kind = |value: &Value| split_choice(value).is_ok_and(|(kind, _)| *wanted == kind);
            index
                .iter()
                .filter(|((value, _), _)| is_of_kind(value))
                .flat_map(|(_, cells)| cells)
                .copied()
                .collect()
        };
        let found: Vec<usize> = index.get(&hashable(wanted)).cloned().unwrap_or_else(of_its_kind);
        if found.is_empty() {
            let known: BTreeSet<String> = index.keys().map(|(value, _)| inline(value)).collect();
            let message = format!("`where` picks no cell: none has the value `{}`", inline(wanted));
            return Err(Problem { message, ..Problem::unknown("value", &inline(wanted), known) });
        }
        cells.extend(found);
    }
    Ok(cells)
}
