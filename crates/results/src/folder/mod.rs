//! Result folders: reading one, and replacing one without ever leaving it half-written.
//!
//! A [`Writer`] takes the folder's `lock`, and `admit` decides which rows of an `earlier` run it keeps. New rows go
//! to a stage, which is a folder inside the result's. When the last row and the report are there, `commit` moves
//! the stage into place. A run that stops before then leaves the stage for the same command to go on from.

mod admit;
mod commit;
mod earlier;
mod index;
mod inputs;
mod lock;
mod merge;
mod migrate;
mod writer;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::OnceLock,
};

pub use admit::Mode;
pub use commit::is_stray_file;
use commit::{REDRAWN, UNFINISHED};
pub use earlier::earlier_counts;
use earlier::{EarlierRun, FAILED};
use index::ManifestFile;
pub use inputs::{Inputs, slug};
use lock::Lock;
pub use merge::merge;
pub use writer::Writer;

use crate::{
    Encoder, Error, Manifest, NetworkPicture, Row,
    table::{Rows, Table},
};

/// Where a live result keeps the whole result of its simulation.
pub const SIMULATION: &str = "simulation";
const PICTURES: &str = "network.json";

/// A whole result on disk.
#[derive(Debug)]
pub struct Folder {
    dir: PathBuf,
    index: ManifestFile,
    access: Access,
    /// Whether the tables are as they were written. Finding out takes a pass over them, which a single row is spared.
    verified: OnceLock<Result<(), Error>>,
}

/// What it takes to add files to a folder.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Access {
    /// Nobody sees it yet, so files go straight in.
    Staged,
    /// Files are staged first. The caller holds the lock.
    Locked,
    /// Files are staged first, under a lock that has yet to be taken.
    Shared,
}

/// The campaign of the result in `dir`, or else of the run that has not finished there.
pub fn campaign_in(dir: &Path) -> Result<(Manifest, Inputs), Error> {
    let (place, index) = match Folder::open(dir) {
        Ok(folder) => (folder.dir, folder.index),
        Err(error) => EarlierRun::unfinished(dir)?.map(|found| (found.place, found.index)).ok_or(error)?,
    };
    Ok((index.manifest, index.inputs.load(&place, dir)?))
}

/// The run that stopped at an error in `dir`, which may also be the folder that it worked in: that folder, and the campaign.
pub fn failed_run(dir: &Path) -> Result<Option<(PathBuf, Manifest, Inputs)>, Error> {
    let place = [dir.join(UNFINISHED), dir.to_owned()].into_iter().find(|place| place.join(FAILED).exists());
    let Some(place) = place else { return Ok(None) };
    let Some(index) = ManifestFile::load(&place)? else { return Ok(None) };
    let inputs = index.inputs.load(&place, dir)?;
    Ok(Some((place, index.manifest, inputs)))
}

impl Folder {
    fn new(dir: PathBuf, index: ManifestFile, access: Access) -> Self {
        Self { dir, index, access, verified: OnceLock::new() }
    }

    /// Refuses anything but a whole result. A replacement that was cut short is completed first.
    pub fn open(dir: impl AsRef<Path>) -> Result<Self, Error> {
        let dir = dir.as_ref();
        if commit::is_pending(dir) {
            let _lock = Lock::take(dir)?;
            commit::complete(dir)?;
        }
        match ManifestFile::load(dir)? {
            Some(index) => Ok(Self::new(dir.to_owned(), index, Access::Shared)),
            None if let Ok(reason) = fs::read_to_string(dir.join(UNFINISHED).join(FAILED)) => {
                Err(Error::about(dir, format!("holds a run that stopped at an error: {}", reason.trim_end()))
                    .hint("mend the cause, and run it again"))
            }
            None if dir.join(UNFINISHED).exists() => {
                Err(Error::about(dir, "holds a run that has not finished")
                    .hint("wait for it, or repeat its command to go on"))
            }
            None if dir.exists() => Err(Error::about(dir, "is not a result folder")
                .hint("name the folder that `faultgap run` wrote, which has a manifest.json")),
            None => Err(Error::about(dir, "does not exist")),
        }
    }

    /// The path that was opened.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What the folder holds.
    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    /// The same result, to be reported as `edited` asks. Nothing on disk changes.
    pub fn with_report_of(mut self, edited: &Manifest) -> Result<Self, Error> {
        let manifest = &mut self.index.manifest;
        if (&manifest.axes, &manifest.cells) != (&edited.axes, &edited.cells) {
            return Err(Error::about(&self.dir, "has another sweep than that scenario"));
        }
        if !edited.networks.is_empty() && !manifest.has_networks_of(edited) {
            return Err(Error::about(&self.dir, "may have other networks than that scenario")
                .hint("for a formula in `diameter` or `max_degree`, change nothing but `report`"));
        }
        let lacks =
            |problem| Error::about(&self.dir, format!("cannot be drawn as that scenario asks: {problem}"));
        edited.report.check(manifest).map_err(lacks)?;
        (manifest.report, manifest.networks) = (edited.report.clone(), edited.networks.clone());
        Ok(self)
    }

    /// The simulation of the same cells, if this is a live result that still has it.
    pub(crate) fn simulation(&self) -> Result<Option<Self>, Error> {
        let (dir, live) = (self.dir.join(SIMULATION), self.manifest());
        let found = (!live.reproducible && dir.exists()).then(|| Self::open(dir)).transpose()?;
        Ok(found.filter(|found| found.manifest().scenario == live.scenario))
    }

    /// The copies of the scenario and of the files that it names.
    pub fn inputs(&self) -> Result<Inputs, Error> {
        self.index.inputs.load(&self.dir, &self.dir)
    }

    /// One trial, found by bisection.
    pub fn row(&self, trial: u64) -> Result<Row, Error> {
        let manifest = self.manifest();
        let total = manifest.trials * manifest.cells.len() as u64;
        let absent = || Error::about(&self.dir, format!("has no trial {trial}"));
        if trial >= total {
            return Err(absent().hint(format!("ids run from 0 to {}", total - 1)));
        }
        let cell = manifest.whole_cell(manifest.cell_of(trial));
        if !cell.contains(&trial) {
            return Err(absent().hint(format!(
                "the ids of that cell run from {} to {}",
                cell.start,
                cell.end - 1
            )));
        }
        if let Some(shard) = manifest.shard.filter(|shard| !shard.owns(trial, manifest.trials)) {
            return Err(absent().hint(format!("it holds only shard {shard}")));
        }
        Rows::open(&self.dir, manifest, trial)?.into_row(trial)
    }

    /// Refuses tables that are not as they were written. A folder that began as format 1 has no record of that.
    pub fn verify(&self) -> Result<(), Error> {
        self.verified.get_or_init(|| self.index.verify_tables(&self.dir)).clone()
    }

    /// Whether both were written with the very same tables.
    pub fn has_rows_of(&self, other: &Self) -> bool {
        self.index.checkpoints.last().is_some_and(|whole| Some(whole) == other.index.checkpoints.last())
    }

    /// Whether `row` is exactly what is stored for its trial, episodes, outages and misses included.
    pub fn holds(&self, row: &Row) -> Result<bool, Error> {
        let encoder = Encoder::new(self.manifest());
        Ok(encoder.encode(&[self.row(row.trial)?]) == encoder.encode(std::slice::from_ref(row)))
    }

    /// A reader for the rows of [`Manifest::trial_ids`].
    pub(crate) fn rows(&self) -> Result<Rows, Error> {
        self.verify()?;
        Rows::open(&self.dir, self.manifest(), 0)
    }

    /// A reader from the start of `cell`, for only some `tables` and only the `wanted` values of trials.
    pub(crate) fn rows_from(&self, cell: usize, tables: &[Table], wanted: Vec<usize>) -> Result<Rows, Error> {
        self.verify()?;
        Rows::of_tables(&self.dir, self.manifest(), cell as u64 * self.manifest().trials, tables, wanted)
    }

    /// What [`Writer::store_pictures`] was given.
    pub fn pictures(&self) -> Result<Vec<NetworkPicture>, Error> {
        if self.access != Access::Staged && !self.index.files.iter().any(|file| file == PICTURES) {
            return Ok(Vec::new());
        }
        let path = self.dir.join(PICTURES);
        let pictures: Vec<NetworkPicture> = match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|cause| Error::reading(&path, cause))?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(cause) => return Err(Error::reading(&path, cause)),
        };
        match pictures.iter().all(NetworkPicture::is_consistent) {
            true => Ok(pictures),
            false => Err(Error::reading(&path, "it names nodes that are not there")),
        }
    }

    /// Adds files that were derived from the result, all or none, and removes earlier ones whose names start with
    /// `replacing`. They count as faultgap's own, so they go when the result is replaced.
    pub fn publish(&self, files: &[(String, Vec<u8>)], replacing: &str) -> Result<(), Error> {
        let write_into =
            |dir: &Path| files.iter().try_for_each(|(name, bytes)| commit::write(dir, name, bytes));
        if self.access == Access::Staged {
            return write_into(&self.dir);
        }
        let _lock = (self.access == Access::Shared).then(|| Lock::take(&self.dir)).transpose()?;
        commit::complete(&self.dir)?;
        let mut index =
            ManifestFile::load(&self.dir)?.filter(|now| now.manifest == self.index.manifest).ok_or_else(
                || Error::could_not_finish(format!("another run has replaced `{}`", self.dir.display())),
            )?;
        index.files.retain(|file| !file.starts_with(replacing));
        let stage = self.dir.join(REDRAWN);
        let done = commit::empty(&stage)
            .and_then(|()| write_into(&stage))
            .and_then(|()| commit::install(&self.dir, &stage, index));
        done.inspect_err(|_| drop(fs::remove_dir_all(&stage)))
    }
}
