//! One cell's tree of settings, which remembers where each was written.
//!
//! The tree is the scenario's with the cell's edits applied: its case, its swept values and the overrides. A setting
//! may suit some cells only, as `network` does not suit a daemon. The other cells leave it out and note it, and `usage`
//! refuses the scenario if no cell has used it.

use std::collections::HashSet;

use faultgap_settings::{Problem, ProblemKind, Value, canonical, inline};

use super::{
    Cell,
    maker::CellMaker,
    sweep::{Edit, Sweep},
};
use crate::document::{Origin, ancestors, assign, is_within, lookup, resolve};

const MOST_DROPPED: usize = 64;

/// A problem, and where its cause was written.
pub type PlacedProblem = (Origin, Problem);

pub struct CellSettings<'a> {
    sweep: &'a Sweep,
    /// Null once the cell is made, which then has it.
    tree: Value,
    /// Those that were made, with indices in place of entries' names.
    edits: Vec<Edit>,
    /// The cell's value on each axis, in no particular spelling.
    labels: Vec<Value>,
    /// An edit that changed a label, and the name of that axis.
    pub relabelled: Option<(Edit, &'a str)>,
    /// Settings that this cell has no use for.
    pub unused: Vec<PlacedProblem>,
}

impl<'a> CellSettings<'a> {
    /// The cell's settings after the edits that `wanted` picks. Parent keys go before their children.
    pub fn new(sweep: &'a Sweep, cell: u64, wanted: impl Fn(&Edit) -> bool) -> Self {
        let points = sweep.points(cell);
        let edits = points.iter().flat_map(|point| &point.edits).chain(&sweep.overrides);
        let mut edits: Vec<Edit> = edits.filter(|edit| wanted(edit)).cloned().collect();
        edits.sort_by_key(|edit| edit.key.matches('.').count());
        let mut settings = Self {
            sweep,
            tree: sweep.base.clone(),
            edits: Vec::new(),
            labels: points.iter().map(|point| point.value.clone()).collect(),
            relabelled: None,
            unused: Vec::new(),
        };
        for edit in edits {
            let key = resolve(&settings.tree, &edit.key);
            match assign(&mut settings.tree, &edit.key, &edit.value) {
                Ok(()) => settings.record(Edit { key, ..edit }),
                Err(problem) => settings.unused.push((edit.key_origin, problem)),
            }
        }
        settings
    }

    /// Notes an edit, and corrects the cell's labels for it. If `protocol` is swept over `{kind: a, k: 1}`, an edit that
    /// sets `protocol.k` to 2 makes that label `{kind: a, k: 2}`. An option that varies from cell to cell is taken out
    /// of the label instead, so that the cells with one value of an axis still share theirs.
    fn record(&mut self, edit: Edit) {
        let step = edit.key.rsplit('.').next().unwrap_or_default();
        let is_option = step != "kind" && step.parse::<usize>().is_err();
        let varies = self.sweep.overrides.iter().all(|fixed| fixed.key_origin != edit.key_origin);
        let shown = if is_option && varies { &Value::Null } else { &*edit.value };
        for (axis, label) in self.sweep.axes.iter().zip(&mut self.labels) {
            if let Some(below) = edit.key.strip_prefix(&(resolve(&self.tree, &axis.name) + "."))
                && lookup(label, below).is_some()
                && assign(label, below, shown).is_ok()
            {
                self.relabelled = Some((edit.clone(), &axis.name));
            }
        }
        self.edits.push(edit);
    }

    /// Makes the cell, leaving out the settings that it has no use for. Another cell must then use them.
    pub fn make(&mut self, maker: &mut CellMaker) -> Result<Cell, PlacedProblem> {
        loop {
            let (origin, problem) = match maker.make(&self.tree) {
                Ok(cell) => return Ok(self.finish(cell)),
                Err(problem) => self.place(problem),
            };
            let before = self.tree.clone();
            if problem.is_unused()
                && self.unused.len() < MOST_DROPPED
                && assign(&mut self.tree, &problem.key(), &Value::Null).is_ok()
                && self.tree != before
            {
                self.unused.push((origin, problem));
                continue;
            }
            // A misspelt key, once left out, makes its neighbours look wrong.
            let is_cause = |(_, slip): &&PlacedProblem| {
                matches!(slip.kind, ProblemKind::UnknownKey { .. })
                    && problem.path.starts_with(&slip.path[..slip.path.len() - 1])
            };
            return Err(self.unused.iter().find(is_cause).cloned().unwrap_or((origin, problem)));
        }
    }

    fn finish(&mut self, cell: Cell) -> Cell {
        let tree = std::mem::take(&mut self.tree);
        let written = cell.inert.unheeded.iter().filter(|problem| lookup(&tree, &problem.key()).is_some());
        let placed: Vec<PlacedProblem> = written.map(|problem| self.place(problem.clone())).collect();
        self.unused.extend(placed);
        cell
    }

    /// The cell's value on each axis. A case's label stays as it is written.
    pub fn labels(&self, spelling: &dyn Fn(&Value) -> Value) -> Vec<Value> {
        let pairs = self.sweep.axes.iter().zip(&self.labels);
        pairs.map(|(axis, label)| if axis.is_swept() { spelling(label) } else { label.clone() }).collect()
    }

    /// Its labels, each with the name of its axis.
    pub fn describe(&self) -> String {
        let pairs = self.sweep.axes.iter().zip(self.labels(&canonical));
        pairs
            .map(|(axis, label)| format!("{} = {}", axis.name, inline(&label)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn place(&self, problem: Problem) -> PlacedProblem {
        let key = problem.key();
        let unused_edit = self.edits.iter().rev().find(|edit| problem.is_unused() && edit.key == key);
        (unused_edit.map_or_else(|| self.origin(&key), |edit| edit.key_origin.clone()), problem)
    }

    fn origin(&self, key: &str) -> Origin {
        let assigned = self.edits.iter().rev().find(|edit| is_within(key, &edit.key));
        let (written, below) = assigned.map_or((&self.sweep.base, key), |edit| {
            (&*edit.value, key[edit.key.len()..].trim_start_matches('.'))
        });
        let is_written = below.is_empty() || lookup(written, below).is_some();
        match (assigned, self.edits.iter().find(|edit| is_within(&edit.key, key))) {
            (_, Some(deeper)) if !is_written => deeper.key_origin.clone(),
            (Some(edit), _) => match &edit.value_origin {
                Origin::File(place) => Origin::File(format!("{place}{}", &key[edit.key.len()..])),
                setting => setting.clone(),
            },
            (None, _) => Origin::File(key.to_owned()),
        }
    }

    /// Whether this cell uses the setting at `key` that was written at `origin`. `tree` is the cell's. The `unheeded`
    /// keys are in it, but have no effect.
    pub fn uses(&self, tree: &Value, unheeded: &HashSet<String>, origin: &Origin, key: &str) -> bool {
        let same = |mine: &Origin| match (mine, origin) {
            // A swept key is in use if any one of its values is.
            (Origin::File(mine), Origin::File(theirs)) => is_within(mine, theirs),
            _ => mine == origin,
        };
        let is_kept =
            |key: &str| !ancestors(key).any(|key| unheeded.contains(key)) && lookup(tree, key).is_some();
        is_kept(key) && same(&self.origin(&resolve(tree, key)))
            || self.edits.iter().any(|edit| edit.key_origin == *origin && is_kept(&edit.key))
    }
}

/// A value that a sweep replaces is never used, but a mistake in it is refused all the same.
pub fn check_replaced_values(sweep: &Sweep, maker: &CellMaker) -> Result<(), PlacedProblem> {
    for axis in sweep.axes.iter().filter(|axis| lookup(&sweep.base, &axis.name).is_some()) {
        let settings = CellSettings::new(sweep, 0, |edit| {
            !is_within(&edit.key, &axis.name) && !is_within(&axis.name, &edit.key)
        });
        if let Err(problem) = maker.parse(&settings.tree)
            && is_within(&problem.key(), &resolve(&settings.tree, &axis.name))
            && problem.kind != ProblemKind::Missing
        {
            return Err(settings.place(problem));
        }
    }
    Ok(())
}
