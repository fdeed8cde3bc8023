//! Checks over all the cells together: every setting has an effect in some cell, and every axis tells cells apart.

use std::collections::{HashMap, HashSet};

use faultgap_settings::{Problem, Value, hashable};

use super::{
    Cell,
    settings::{CellSettings, PlacedProblem},
    sweep::Sweep,
};
use crate::document::{is_within, resolve};

/// Refuses a key that replaces all that told two cells apart.
pub fn check_distinct(all_settings: &[CellSettings], labels: &[Vec<Value>]) -> Result<(), PlacedProblem> {
    let mut seen = HashMap::new();
    for (settings, labels) in all_settings.iter().zip(labels) {
        if let Some(twin) = seen.insert(Vec::from_iter(labels.iter().map(hashable)), settings)
            && let Some((edit, axis)) = settings.relabelled.as_ref().or(twin.relabelled.as_ref())
        {
            let problem = Problem::at(&edit.key, format!("makes values of the swept key `{axis}` the same"))
                .hint(format!("sweep only one of them; `--set {axis}=...` replaces the axis"));
            return Err((edit.key_origin.clone(), problem));
        }
    }
    Ok(())
}

/// Refuses a setting that no cell has a use for.
pub fn check_all_used(all_settings: &[CellSettings], cells: &[Cell]) -> Result<(), PlacedProblem> {
    let mut seen = HashSet::new();
    let unused = all_settings.iter().flat_map(|settings| &settings.unused);
    let mut suspects: Vec<&PlacedProblem> =
        unused.filter(|(origin, problem)| seen.insert((origin, &problem.path))).collect();
    for (settings, cell) in all_settings.iter().zip(cells) {
        if suspects.is_empty() {
            break;
        }
        let tree = cell.written.to_value();
        let unheeded = cell.inert.unheeded.iter().map(Problem::key).collect();
        suspects.retain(|(origin, problem)| !settings.uses(&tree, &unheeded, origin, &problem.key()));
    }
    suspects.first().map_or(Ok(()), |&suspect| Err(suspect.clone()))
}

/// Refuses a swept key along which no two cells differ in anything that has an effect. Without this, a value that
/// happens to be the default would pass for a use of the key.
pub fn check_axes(sweep: &Sweep, all_settings: &[CellSettings], cells: &[Cell]) -> Result<(), PlacedProblem> {
    for (number, axis) in
        sweep.axes.iter().enumerate().filter(|(_, axis)| axis.points.len() > 1 && axis.is_swept())
    {
        let key = resolve(&sweep.base, &axis.name);
        let unused = all_settings.iter().flat_map(|settings| &settings.unused).map(|(_, problem)| problem);
        let mut problems = unused.chain(cells.iter().flat_map(|cell| cell.inert.all()));
        let Some(reason) =
            problems.find(|problem| is_within(&problem.key(), &key) || is_within(&key, &problem.key()))
        else {
            continue;
        };
        let is_as_first = |(index, cell): (usize, &Cell)| {
            let pair = [cell, &cells[sweep.first_along(number, index)]];
            let mut trees = pair.map(|cell| cell.resolved.to_value());
            for cell in pair {
                trees.iter_mut().for_each(|tree| cell.inert.remove_all(tree));
            }
            trees[0] == trees[1]
        };
        if cells.iter().enumerate().all(is_as_first) {
            return Err((axis.points[0].edits[0].key_origin.clone(), reason.clone()));
        }
    }
    Ok(())
}
