//! Whether a run may go into a folder, given what is there already.

use std::{fs, path::Path};

use super::{
    Inputs, Mode,
    commit::{self, UNFINISHED},
    index::{INDEX, Index},
};
use crate::{Error, Manifest, error::Writing, table::Table};

/// Files that every report has, so that a clash with the user's own shows before the run and not after it.
const REPORT_FILES: [&str; 5] = ["summary.json", "summary.md", "report.html", "junit.xml", "charts/.any"];

/// How much of the run the folder already has.
pub(super) enum Kept {
    Nothing,
    Stage,
    Whole,
}

/// Refuses the run that `index` describes, or says where it starts. Changes nothing.
pub(super) fn admit(dir: &Path, index: &Index, inputs: &Inputs, mode: Mode) -> Result<Kept, Error> {
    let stage = dir.join(UNFINISHED);
    let (earlier, unfinished) = (Index::load(dir)?, Index::load(&stage)?);
    let resume = |found: &Index, place: &Path| {
        let what = match found.manifest.difference(&index.manifest) {
            Some(what) => Some(what.to_owned()),
            None if found.manifest.shard != index.manifest.shard => Some("shard".to_owned()),
            None => found.inputs.load(place)?.difference(inputs),
        };
        let Some(what) = what else { return Ok(()) };
        let message = format!("cannot resume `{}`: it was run with a different {what}", dir.display());
        let copies = place.join("inputs");
        Err(Error::bad_input(message)
            .hint(format!("its inputs are in `{}`; to start again, leave out --resume", copies.display())))
    };
    let kept = match (&unfinished, &earlier) {
        (Some(found), _) if mode.resume => resume(found, &stage).map(|()| Kept::Stage)?,
        (None, Some(found)) if mode.resume => resume(found, dir).map(|()| Kept::Whole)?,
        _ => Kept::Nothing,
    };
    if !mode.force && !matches!(kept, Kept::Stage) && dir.exists() {
        check_replaceable(dir, &index.manifest, &earlier.iter().chain(&unfinished).collect::<Vec<_>>())?;
    }
    let names = Table::of(&index.manifest).map(Table::file).chain(REPORT_FILES).chain([INDEX]);
    let names = names.map(|name| name as &str).chain(index.inputs.stored_names().map(String::as_str));
    commit::check_room(dir, earlier.as_ref(), names).map(|()| kept)
}

pub(super) fn check_not_a_file(dir: &Path) -> Result<(), Error> {
    let file = dir.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir());
    file.map_or(Ok(()), |file| Err(Error::about(file, "is a file, not a folder")))
}

fn check_replaceable(dir: &Path, manifest: &Manifest, results: &[&Index]) -> Result<(), Error> {
    let refuse = |what: String, effect: &str| {
        Err(Error::about(dir, format!("holds {what}"))
            .hint(format!("choose another folder with --out, or add --force to {effect}")))
    };
    for found in results.iter().map(|index| &index.manifest) {
        if found.name != manifest.name {
            return refuse(format!("the result of another scenario, `{}`", found.name), "replace it");
        }
        // Shards that were all sent to one folder would silently replace each other.
        match (found.shard, manifest.shard) {
            (Some(theirs), Some(ours)) if theirs.count == ours.count && theirs != ours => {
                return refuse(format!("another shard, {theirs}"), "replace it");
            }
            (None, Some(_)) => return refuse("the whole campaign, not a shard".into(), "replace it"),
            _ => {}
        }
    }
    if results.is_empty() {
        let mut names = fs::read_dir(dir).writing(dir)?.flatten().map(|entry| entry.file_name());
        if names.any(|name| !commit::is_scaffolding(&name)) {
            return refuse("files that faultgap did not write".into(), "write beside them");
        }
    }
    Ok(())
}
