//! Moves staged files into a folder, all or none.
//!
//! The stage lies inside the folder, which may be a mount point or hold the user's own files. One rename marks the
//! stage as ready. Before it, the earlier result is untouched. After it, every step can be repeated, and whoever
//! next opens the folder completes the move.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs::{self, File},
    io,
    path::Path,
};

use super::index::{MANIFEST_FILE, ManifestFile, stays_inside};
use crate::{Error, error::Writing, table::JOURNAL};

/// The stage of a run. It outlives an interruption, so that the run can be resumed.
pub(super) const UNFINISHED: &str = "faultgap-unfinished";
/// The stage of files that are added to a whole result.
pub(super) const REDRAWN: &str = ".faultgap-redrawn";
const READY: &str = ".faultgap-ready";

/// Whether a file is hidden, or of the kind that file managers and spreadsheets leave in any folder that they show.
/// No part of a result has such a name.
pub fn is_stray_file(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    name.starts_with(['.', '~']) || ["thumbs.db", "desktop.ini"].contains(&name.as_str())
}

pub(super) fn is_pending(dir: &Path) -> bool {
    dir.join(READY).join(MANIFEST_FILE).exists()
}

pub(super) fn write(dir: &Path, name: &str, bytes: &[u8]) -> Result<(), Error> {
    assert!(stays_inside(name), "file names never come from unchecked text");
    let path = dir.join(name);
    if name.contains('/') {
        make_parent(&path)?;
    }
    fs::write(&path, bytes).writing(&path)
}

/// Makes `stage` an empty folder.
pub(super) fn empty(stage: &Path) -> Result<(), Error> {
    // Without its manifest, a stage that is only half removed is never resumed.
    unless_absent(fs::remove_file(stage.join(MANIFEST_FILE))).writing(stage)?;
    unless_absent(fs::remove_dir_all(stage)).writing(stage)?;
    fs::create_dir(stage).writing(stage)
}

/// Refuses to go on if one of `names` would replace something that faultgap did not write.
pub(super) fn check_room<'a>(
    dir: &Path,
    earlier: Option<&ManifestFile>,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<(), Error> {
    let ours: BTreeSet<&str> = earlier
        .iter()
        .flat_map(|index| index.files.iter().map(String::as_str).chain([MANIFEST_FILE]))
        .collect();
    for name in names {
        let path = dir.join(name);
        let taken = path.symlink_metadata().is_ok_and(|found| found.is_dir() || !ours.contains(name));
        let mut parents = path.ancestors().skip(1).take(name.matches('/').count());
        let blocked = parents.find(|parent| parent.symlink_metadata().is_ok_and(|found| !found.is_dir()));
        if let Some(obstacle) = blocked.or(taken.then_some(&path)) {
            return Err(Error::about(obstacle, "is in the way, and faultgap did not write it")
                .hint("move it, or choose another folder"));
        }
    }
    Ok(())
}

/// Makes `index` the folder's manifest, with the files of `stage` added to those that it lists.
pub(super) fn install(dir: &Path, stage: &Path, mut index: ManifestFile) -> Result<(), Error> {
    let staged = list(stage)?;
    let earlier = ManifestFile::load(dir)?;
    check_room(dir, earlier.as_ref(), staged.iter().map(String::as_str))?;
    index.files.extend(staged.iter().cloned());
    index.files.sort();
    index.files.dedup();
    index.save(stage)?;
    if earlier.is_some() {
        // Rows must be on the disk before those that they replace are gone. The rest can be drawn again.
        for name in
            staged.iter().map(String::as_str).filter(|name| name.ends_with(".csv")).chain([MANIFEST_FILE])
        {
            let path = stage.join(name);
            File::options().append(true).open(&path).and_then(|file| file.sync_data()).writing(&path)?;
        }
    }
    fs::rename(stage, dir.join(READY)).writing(dir)?;
    move_in(dir, earlier.as_ref(), &index)
}

/// Finishes a move that was interrupted, if there is one. The caller holds the lock.
pub(super) fn complete(dir: &Path) -> Result<(), Error> {
    let ready = dir.join(READY);
    match ManifestFile::load(&ready)? {
        Some(index) => move_in(dir, ManifestFile::load(dir)?.as_ref(), &index),
        None => unless_absent(fs::remove_dir_all(&ready)).writing(&ready),
    }
}

fn move_in(dir: &Path, earlier: Option<&ManifestFile>, index: &ManifestFile) -> Result<(), Error> {
    let ready = dir.join(READY);
    for name in earlier.iter().flat_map(|earlier| &earlier.files).filter(|name| !index.files.contains(name)) {
        let path = dir.join(name);
        let mut parents = path.ancestors().skip(1).take(name.matches('/').count());
        if !parents.clone().any(Path::is_symlink) {
            unless_absent(fs::remove_file(&path)).writing(&path)?;
            // Only folders that are now empty go.
            let _ = parents.try_for_each(fs::remove_dir);
        }
    }
    for name in list(&ready)?.iter().map(String::as_str).chain([MANIFEST_FILE]) {
        let path = dir.join(name);
        make_parent(&path)?;
        fs::rename(ready.join(name), &path).writing(&path)?;
    }
    // The result is in place. If a stray file keeps this from going, the next writer removes it.
    let _ = fs::remove_dir_all(&ready);
    Ok(())
}

/// The files under `stage` that belong in a result, but for the manifest.
pub(super) fn list(stage: &Path) -> Result<Vec<String>, Error> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(stage.join(&folder)).writing(stage)? {
            let entry = entry.writing(stage)?;
            let name = format!("{folder}{}", entry.file_name().to_string_lossy());
            if is_stray_file(&entry.file_name()) || name == MANIFEST_FILE || name == JOURNAL {
                continue;
            } else if entry.file_type().writing(stage)?.is_dir() {
                folders.push(name + "/");
            } else {
                files.push(name);
            }
        }
    }
    Ok(files)
}

fn make_parent(path: &Path) -> Result<(), Error> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).writing(parent))
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}
