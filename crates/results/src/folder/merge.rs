use std::{collections::BTreeMap, path::Path};

use super::{Folder, Mode, Writer, admit::ReusedRows, is_stray_file, writer::ROWS_PER_BATCH};
use crate::{Batch, Error, Manifest, Row, Shard};

/// Joins all the shards of a campaign into the result that one run would have given. `render` is as for
/// [`Writer::finish`].
pub fn merge<T>(
    shards: &[impl AsRef<Path>],
    out: &Path,
    force: bool,
    render: impl FnOnce(&Folder) -> Result<T, Error>,
) -> Result<T, Error> {
    let folders = in_order(shards.iter().map(Folder::open).collect::<Result<_, _>>()?)?;
    if folders.iter().any(|folder| same_file::is_same_file(folder.dir(), out).unwrap_or(false)) {
        return Err(Error::about(out, "is one of the shards").hint("merge into a folder of its own"));
    }
    let first = &folders[0];
    let manifest = Manifest { shard: None, ..first.manifest().clone() };
    // Shards are often kept in the folder that they are merged into, and those are not foreign files.
    let force = force || holds_only(out, &folders);
    folders.iter().try_for_each(Folder::verify)?;
    let (inputs, mode) = (first.inputs()?, Mode { force, resume: false });
    // The shards have every row, so none is kept from the folder.
    let mut writer = Writer::begin(out, manifest, &inputs, mode, |request| {
        request.admit().map(|_| ReusedRows::default())
    })?;
    match copy_rows(&folders, &mut writer).and_then(|()| writer.store_pictures(&first.pictures()?)) {
        Ok(()) => writer.finish(render),
        Err(error) => {
            writer.abandon();
            Err(error)
        }
    }
}

fn holds_only(out: &Path, shards: &[Folder]) -> bool {
    let shards: Vec<_> = shards.iter().flat_map(|folder| folder.dir().canonicalize()).collect();
    let leads_to_shard = |entry: std::fs::DirEntry| {
        is_stray_file(&entry.file_name()) || shards.iter().any(|shard| shard.starts_with(entry.path()))
    };
    out.canonicalize()
        .and_then(|out| out.read_dir())
        .is_ok_and(|entries| entries.flatten().all(leads_to_shard))
}

/// The folders by shard index, if they are exactly the shards of one campaign.
fn in_order(folders: Vec<Folder>) -> Result<Vec<Folder>, Error> {
    let first = folders.first().ok_or_else(|| Error::bad_input("there are no shards to merge"))?;
    let shard_of = |folder: &Folder| {
        folder.manifest().shard.ok_or_else(|| Error::about(folder.dir(), "is a whole result, not a shard"))
    };
    let (count, inputs) = (shard_of(first)?.count, first.inputs()?);
    for folder in &folders[1..] {
        let difference = match first.manifest().difference(folder.manifest()) {
            Some(what) => Some(what.to_owned()),
            None if shard_of(folder)?.count != count => Some("number of shards".to_owned()),
            None => inputs.difference(&folder.inputs()?),
        };
        if let Some(what) = difference {
            let why = format!("does not belong with `{}`: it has a different {what}", first.dir().display());
            return Err(Error::about(folder.dir(), why));
        }
    }
    let mut by_index = BTreeMap::new();
    for folder in folders {
        let (shard, dir) = (shard_of(&folder)?, folder.dir().to_owned());
        if let Some(twin) = by_index.insert(shard.index, folder) {
            let message =
                format!("shard {shard} is repeated: `{}` and `{}`", twin.dir().display(), dir.display());
            return Err(Error::bad_input(message));
        }
    }
    let missing = (0..count).filter(|index| !by_index.contains_key(index));
    let named: Vec<String> = missing.take(10).map(|index| Shard { index, count }.to_string()).collect();
    match count as usize - by_index.len() {
        0 => Ok(by_index.into_values().collect()),
        1 => Err(Error::bad_input(format!("shard {} is missing", named[0]))),
        absent => {
            let rest = if absent > named.len() { ", ..." } else { "" };
            Err(Error::bad_input(format!("{absent} shards are missing: {}{rest}", named.join(", "))))
        }
    }
}

fn copy_rows(shards: &[Folder], writer: &mut Writer) -> Result<(), Error> {
    let mut readers = shards.iter().map(Folder::rows).collect::<Result<Vec<_>, _>>()?;
    let (encoder, trials) = (writer.encoder(), writer.manifest().trials);
    let (mut row, mut batch) = (Row::default(), Batch::default());
    for trial in writer.manifest().trial_ids() {
        readers[Shard::owner(shards.len() as u32, trial, trials) as usize].read(trial, &mut row)?;
        encoder.push(&mut batch, &row);
        if batch.len() == ROWS_PER_BATCH {
            writer.append(&std::mem::take(&mut batch))?;
        }
    }
    readers.iter_mut().try_for_each(|reader| reader.expect_end())?;
    writer.append(&batch)
}
