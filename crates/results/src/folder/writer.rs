use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{
    Access, Folder, Inputs, PICTURES,
    admit::{Kept, admit, check_not_a_file},
    commit::{self, UNFINISHED},
    index::Index,
    lock::Lock,
};
use crate::{
    Batch, Encoder, Error, Manifest, NetworkPicture, Row,
    error::Writing,
    table::{Rows, Table, offset_of},
};

/// How to treat what is already in the folder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Write beside other people's files, or over the result of another scenario.
    pub force: bool,
    /// Keep the trials of an earlier run of the very same campaign.
    pub resume: bool,
}

/// Streams rows to a stage inside the result folder. If it is dropped unfinished, the rows so far stay there for
/// a later resume, and any earlier result stays as it was.
pub struct Writer {
    dir: PathBuf,
    index: Index,
    /// Empty if the folder already holds the whole result.
    tables: Vec<(Table, File)>,
    remaining: Box<dyn Iterator<Item = u64> + Send>,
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
        let dir = dir.as_ref();
        if let Some(flaw) = manifest.flaw() {
            return Err(Error::bad_input(format!("the campaign cannot be stored: {flaw}")));
        }
        check_not_a_file(dir)?;
        let made_dirs = dir.ancestors().take_while(|path| !path.exists()).count();
        fs::create_dir_all(dir).writing(dir)?;
        let lock = Lock::take(dir)?;
        commit::complete(dir)?;
        let index = Index::new(manifest, &inputs);
        let kept = admit(dir, &index, &inputs, mode)?;
        let remaining = Box::new(index.manifest.trial_ids());
        let mut writer = Self {
            dir: dir.to_owned(),
            index,
            tables: Vec::new(),
            remaining,
            done: 0,
            lock: Some(lock),
            made_dirs,
        };
        match kept {
            Kept::Nothing => {
                writer.begin_stage(&inputs).inspect_err(|_| drop(fs::remove_dir_all(writer.stage())))?
            }
            Kept::Stage => writer.reopen_stage()?,
            Kept::Whole => {
                writer.done = writer.index.manifest.trial_count();
                writer.remaining = Box::new(std::iter::empty());
            }
        }
        Ok(writer)
    }

    /// Refuses a folder that a new result could not go into, and changes nothing.
    pub fn check(dir: &Path, manifest: Manifest, inputs: &Inputs, force: bool) -> Result<(), Error> {
        check_not_a_file(dir)?;
        admit(dir, &Index::new(manifest, inputs), inputs, Mode { force, resume: false }).map(drop)
    }

    fn begin_stage(&mut self, inputs: &Inputs) -> Result<(), Error> {
        let stage = self.stage();
        commit::empty(&stage)?;
        inputs.store(&stage)?;
        for table in Table::of(&self.index.manifest) {
            let path = stage.join(table.file());
            let mut file = File::create(&path).writing(&path)?;
            file.write_all(&table.header(&self.index.manifest)).writing(&path)?;
            self.tables.push((table, file));
        }
        // Last, because it is what marks the stage as fit to resume.
        self.index.save(&stage)
    }

    /// Cuts every table back to the last whole trial, and drops what an interrupted report left behind.
    fn reopen_stage(&mut self) -> Result<(), Error> {
        let (stage, manifest) = (self.stage(), &self.index.manifest);
        for table in Table::of(manifest) {
            let path = stage.join(table.file());
            let mut file = File::options().read(true).write(true).open(&path).writing(&path)?;
            drop_torn_line(&mut file).writing(&path)?;
            self.tables.push((table, file));
        }
        let (mut rows, mut row) = (Rows::open(&stage, manifest, 0)?, Row::default());
        let mut ids = manifest.trial_ids().peekable();
        let mut done = 0;
        while ids.next_if(|trial| rows.read(*trial, &mut row).is_ok()).is_some() {
            done += 1;
        }
        let next = ids.peek().copied().unwrap_or(u64::MAX);
        for (table, file) in self.tables.iter_mut().rev() {
            let path = stage.join(table.file());
            let end = offset_of(&path, next).writing(&path)?;
            file.set_len(end).and_then(|()| file.seek(SeekFrom::End(0))).writing(&path)?;
        }
        for name in commit::list(&stage)? {
            let is_table = Table::ALL.iter().any(|table| table.file() == name);
            if !is_table && !self.index.inputs.stored_names().any(|input| *input == name) {
                fs::remove_file(stage.join(name)).writing(&stage)?;
            }
        }
        (self.done, self.remaining) = (done, Box::new(ids));
        Ok(())
    }

    /// Where the rows are until the run is finished.
    pub fn stage(&self) -> PathBuf {
        self.dir.join(UNFINISHED)
    }

    /// What is being written.
    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    /// The number of rows so far, those of a resumed run included. They are the first of [`Manifest::trial_ids`].
    pub fn done(&self) -> u64 {
        self.done
    }

    /// Makes the batches for [`Self::append`].
    pub fn encoder(&self) -> Encoder {
        Encoder::new(&self.index.manifest)
    }

    /// Hands the rows to the system, so that they outlive this process however it ends.
    ///
    /// # Panics
    /// If they are not the next of [`Manifest::trial_ids`].
    pub fn append(&mut self, batch: &Batch) -> Result<(), Error> {
        let expected = self.remaining.by_ref().take(batch.len());
        assert!(expected.eq(batch.trials.iter().copied()), "rows are appended in id order");
        for (table, file) in &mut self.tables {
            file.write_all(&batch.tables[*table as usize])
                .map_err(|cause| Error::writing(&self.dir.join(UNFINISHED).join(table.file()), cause))?;
        }
        self.done += batch.len() as u64;
        Ok(())
    }

    /// Keeps networks for the report to draw. Every shard of a campaign must store the same ones.
    pub fn store_pictures(&mut self, pictures: &[NetworkPicture]) -> Result<(), Error> {
        if pictures.is_empty() || self.tables.is_empty() {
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
                .hint("add --resume to go on"));
        }
        if self.tables.is_empty() {
            return render(&Folder { access: Access::Locked, ..Folder::open(&self.dir)? });
        }
        self.tables.clear();
        let staged = Folder { dir: self.stage(), index: self.index.clone(), access: Access::Staged };
        let rendered = render(&staged)?;
        commit::install(&self.dir, &staged.dir, staged.index)?;
        Ok(rendered)
    }

    /// Gives up the rows so far, for work that cannot be resumed.
    pub fn abandon(mut self) {
        self.done = 0;
    }
}

impl Drop for Writer {
    /// A run that got nowhere leaves nothing behind.
    fn drop(&mut self) {
        if self.done == 0 && !self.tables.is_empty() {
            self.tables.clear();
            let _ = fs::remove_dir_all(self.stage());
        }
        self.lock = None;
        let _ = self.dir.ancestors().take(self.made_dirs).try_for_each(fs::remove_dir);
    }
}

fn drop_torn_line(file: &mut File) -> io::Result<()> {
    let mut end = file.metadata()?.len();
    let mut block = [0; 4096];
    while end > 0 {
        let start = end.saturating_sub(block.len() as u64);
        let block = &mut block[..(end - start) as usize];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(block)?;
        if let Some(last) = block.iter().rposition(|byte| *byte == b'\n') {
            return file.set_len(start + last as u64 + 1);
        }
        end = start;
    }
    Ok(())
}
