use std::{
    fs,
    iter::Peekable,
    path::{Path, PathBuf},
};

use super::{
    Access, Folder, Inputs, PICTURES,
    admit::{Admission, Mode, ReusedRows, check_not_a_file},
    commit::{self, UNFINISHED},
    earlier::{FAILED, ShorterRun},
    index::ManifestFile,
    lock::Lock,
};
use crate::{
    Batch, Encoder, Error, Manifest, NetworkPicture, Row,
    error::Writing,
    table::{Appender, Checkpoint, Table},
};

/// Rows that are copied from one folder to another go in batches of this many.
pub(super) const ROWS_PER_BATCH: usize = 1024;

/// Streams rows to a stage inside the result folder. If it is dropped unfinished, the rows so far stay there for
/// a later run to go on from, and any earlier result stays as it was.
pub struct Writer {
    dir: PathBuf,
    index: ManifestFile,
    /// `None` if the folder already holds the whole result.
    tables: Option<Appender>,
    /// The trials that are not in the tables yet.
    unwritten: Peekable<Box<dyn Iterator<Item = u64> + Send>>,
    shorter: Option<ShorterRun>,
    done: u64,
    lock: Option<Lock>,
    /// How many folders were made, from `dir` upwards.
    made_dirs: usize,
}

impl Writer {
    /// Locks `dir`, making it if need be, and refuses one that this run may not go into.
    pub fn create(
        dir: impl AsRef<Path>,
        manifest: Manifest,
        inputs: Inputs,
        mode: Mode,
    ) -> Result<Self, Error> {
        Self::begin(dir.as_ref(), manifest, &inputs, mode, |request| request.admit())
    }

    /// As [`Self::create`], but rows that another build of the program wrote are kept only if `simulate` repeats a
    /// sample of them.
    pub fn create_checked(
        dir: &Path,
        manifest: Manifest,
        inputs: &Inputs,
        mode: Mode,
        simulate: &dyn Fn(u64) -> Row,
    ) -> Result<Self, Error> {
        Self::begin(dir, manifest, inputs, mode, |request| {
            Admission { simulate: Some(simulate), ..request }.admit()
        })
    }

    /// Refuses a folder that a new result could not go into, and changes nothing.
    pub fn check(dir: &Path, manifest: Manifest, inputs: &Inputs, force: bool) -> Result<(), Error> {
        check_not_a_file(dir)?;
        let (index, mode) = (&ManifestFile::new(dir, manifest, inputs), Mode { force, resume: false });
        Admission { dir, index, inputs, mode, simulate: None }.admit().map(drop)
    }

    pub(super) fn begin(
        dir: &Path,
        manifest: Manifest,
        inputs: &Inputs,
        mode: Mode,
        decide: impl FnOnce(Admission) -> Result<ReusedRows, Error>,
    ) -> Result<Self, Error> {
        if let Some(flaw) = manifest.flaw() {
            return Err(Error::bad_input(format!("the campaign cannot be stored: {flaw}")));
        }
        check_not_a_file(dir)?;
        let made_dirs = dir.ancestors().take_while(|path| !path.exists()).count();
        fs::create_dir_all(dir).writing(dir)?;
        let lock = Some(Lock::take(dir)?);
        commit::complete(dir)?;
        let index = ManifestFile::new(dir, manifest, inputs);
        let ReusedRows { whole, start, shorter } =
            decide(Admission { dir, index: &index, inputs, mode, simulate: None })?;
        let stage = dir.join(UNFINISHED);
        let tables = match start.filter(|(_, checkpoints)| !checkpoints.is_empty()) {
            _ if whole => None,
            Some((source, checkpoints)) if source == stage => {
                Some(reopen_stage(&stage, &index, inputs, checkpoints)?)
            }
            start => Some(
                begin_stage(&stage, &index, inputs, start)
                    .inspect_err(|_| drop(fs::remove_dir_all(&stage)))?,
            ),
        };
        let total = index.manifest.trial_count();
        let done = tables.as_ref().map_or(total, Appender::trials);
        let unwritten: Box<dyn Iterator<Item = u64> + Send> =
            Box::new(index.manifest.trial_ids().skip(done as usize));
        let (dir, unwritten) = (dir.to_owned(), unwritten.peekable());
        let mut writer = Self { dir, index, tables, unwritten, shorter, done, lock, made_dirs };
        if writer.shorter.is_some() {
            writer.done = total - writer.missing().count() as u64;
        }
        Ok(writer)
    }

    /// Where the rows are until the run is finished.
    pub fn stage(&self) -> PathBuf {
        self.dir.join(UNFINISHED)
    }

    /// What is being written.
    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    /// The number of trials that need no more simulating, those of earlier runs included.
    pub fn done(&self) -> u64 {
        self.done
    }

    /// The trials that are still to be appended, in order.
    pub fn missing(&self) -> impl Iterator<Item = u64> + use<> {
        let written = self.tables.as_ref().map_or(self.done, Appender::trials);
        let (longer, shorter) = (self.manifest().clone(), self.shorter.as_ref().map(ShorterRun::unread));
        let unwritten = self.manifest().trial_ids().skip(written as usize);
        unwritten.filter(move |&trial| !shorter.as_ref().is_some_and(|shorter| shorter.has(trial, &longer)))
    }

    /// Makes the batches for [`Self::append`].
    pub fn encoder(&self) -> Encoder {
        Encoder::new(&self.index.manifest)
    }

    /// Hands the rows to the system, so that they outlive this process however it ends.
    ///
    /// # Panics
    /// If they are not the next of [`Self::missing`], or if a row that is kept belongs between two of them.
    pub fn append(&mut self, batch: &Batch) -> Result<(), Error> {
        self.copy_kept_rows()?;
        let expected = self.unwritten.by_ref().take(batch.len());
        assert!(expected.eq(batch.trials.iter().copied()), "rows are appended in id order");
        self.tables.iter_mut().try_for_each(|tables| tables.append(batch))?;
        self.done += batch.len() as u64;
        Ok(())
    }

    /// Copies the rows of the shorter result that come next, if any do.
    fn copy_kept_rows(&mut self) -> Result<(), Error> {
        let (Some(shorter), Some(tables)) = (&mut self.shorter, &mut self.tables) else { return Ok(()) };
        let manifest = &self.index.manifest;
        let (mut encoder, mut row, mut batch) = (None, Row::default(), Batch::default());
        while let Some(trial) = self.unwritten.next_if(|&trial| shorter.has(trial, manifest)) {
            shorter.read(trial, manifest, &mut row)?;
            encoder.get_or_insert_with(|| Encoder::new(manifest)).push(&mut batch, &row);
            if batch.len() == ROWS_PER_BATCH {
                tables.append(&std::mem::take(&mut batch))?;
            }
        }
        tables.append(&batch)
    }

    /// Keeps networks for the report to draw. Every shard of a campaign must store the same ones.
    pub fn store_pictures(&mut self, pictures: &[NetworkPicture]) -> Result<(), Error> {
        if pictures.is_empty() || self.tables.is_none() {
            return Ok(());
        }
        commit::write(
            &self.stage(),
            PICTURES,
            &serde_json::to_vec(pictures).expect("pictures are plain data"),
        )
    }

    /// Lets `render` add the report, and only then puts the result in the place of any earlier one.
    pub fn finish<T>(mut self, render: impl FnOnce(&Folder) -> Result<T, Error>) -> Result<T, Error> {
        let total = self.index.manifest.trial_count();
        if self.done < total {
            return Err(Error::could_not_finish(format!("only {} of {total} trials were run", self.done))
                .hint("repeat the command to go on"));
        }
        self.copy_kept_rows()?;
        let Some(tables) = self.tables.take() else {
            return render(&Folder { access: Access::Locked, ..Folder::open(&self.dir)? });
        };
        let index = ManifestFile { checkpoints: tables.close(), ..self.index.clone() };
        let staged = Folder::new(self.stage(), index, Access::Staged);
        staged.verify().map_err(|damage| damage.hint("repeat the command to simulate what is lost"))?;
        let rendered = render(&staged)?;
        commit::install(&self.dir, &staged.dir, staged.index)?;
        Ok(rendered)
    }

    /// Notes that the next trial cannot be simulated. The rows so far stay, but a mended scenario may replace them.
    pub fn fail(mut self, reason: &str) {
        let _ = fs::write(self.stage().join(FAILED), format!("{reason}\n"));
        // Even with no rows the stage stays, since a replay needs its inputs.
        self.tables = None;
    }

    /// Gives up the rows so far, for work that cannot be resumed.
    pub fn abandon(mut self) {
        self.discard_stage();
    }

    fn discard_stage(&mut self) {
        if self.tables.take().is_some() {
            let _ = fs::remove_dir_all(self.stage());
        }
    }
}

impl Drop for Writer {
    /// A run that got nowhere leaves nothing behind.
    fn drop(&mut self) {
        if self.tables.as_ref().is_some_and(|tables| tables.trials() == 0) {
            self.discard_stage();
        }
        self.lock = None;
        let _ = self.dir.ancestors().take(self.made_dirs).try_for_each(fs::remove_dir);
    }
}

/// A new stage, with no rows or with a copy of the `start` of other tables.
fn begin_stage(
    stage: &Path,
    index: &ManifestFile,
    inputs: &Inputs,
    start: Option<(PathBuf, Vec<Checkpoint>)>,
) -> Result<Appender, Error> {
    commit::empty(stage)?;
    index.inputs.store(stage, inputs)?;
    let tables = match start {
        Some((source, checkpoints)) => Appender::restore(stage, &index.manifest, &source, checkpoints)?,
        None => Appender::create(stage, &index.manifest)?,
    };
    // Last, because it is what marks the stage as fit to resume.
    index.save(stage).map(|()| tables)
}

/// Cuts every table back to the last of `checkpoints`, and drops what an interrupted report left behind.
fn reopen_stage(
    stage: &Path,
    index: &ManifestFile,
    inputs: &Inputs,
    checkpoints: Vec<Checkpoint>,
) -> Result<Appender, Error> {
    for name in commit::list(stage)? {
        let is_table = Table::ALL.iter().any(|table| table.file() == name);
        if !is_table && !index.inputs.stored_names().any(|input| *input == name) {
            fs::remove_file(stage.join(name)).writing(stage)?;
        }
    }
    let tables = Appender::restore(stage, &index.manifest, stage, checkpoints)?;
    index.inputs.store(stage, inputs)?;
    index.save(stage).map(|()| tables)
}
