use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use super::{
    Access, Folder, Inputs, PICTURES,
    commit::{self, UNFINISHED},
    index::{INDEX, Index},
    lock::Lock,
};
use crate::{
    Batch, Encoder, Error, Manifest, NetworkPicture, Row, Rows,
    error::Writing,
    table::{Table, offset_of},
};

/// Files that every report has, so that a clash with the user's own shows before the run and not after it.
const REPORT_FILES: [&str; 5] = ["summary.json", "summary.md", "report.html", "junit.xml", "charts/.any"];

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
        let stage = dir.join(UNFINISHED);
        let (earlier, unfinished) = (Index::load(dir)?, Index::load(&stage)?);
        let index = Index { manifest, inputs: inputs.copies(), files: Vec::new() };
        let resumable = |found: &Index, place: &Path| {
            if mode.resume {
                same_run(found, place, &index.manifest, &inputs, dir).map(|()| true)
            } else {
                Ok(false)
            }
        };
        let (resume_stage, already_whole) = match (&unfinished, &earlier) {
            (Some(found), _) => (resumable(found, &stage)?, false),
            (None, Some(found)) => (false, resumable(found, dir)?),
            (None, None) => (false, false),
        };
        if !mode.force && !resume_stage {
            check_replaceable(dir, &index.manifest, earlier.as_ref(), unfinished.as_ref())?;
        }
        check_names(dir, &index, earlier.as_ref())?;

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
        if already_whole {
            writer.done = writer.index.manifest.trial_count();
            writer.remaining = Box::new(std::iter::empty());
        } else if resume_stage {
            writer.reopen_stage()?;
        } else {
            writer.begin_stage(&inputs).inspect_err(|_| drop(fs::remove_dir_all(&stage)))?;
        }
        Ok(writer)
    }

    /// Refuses a folder that a new result could not go into, and changes nothing.
    pub fn check(dir: &Path, manifest: Manifest, inputs: &Inputs, force: bool) -> Result<(), Error> {
        check_not_a_file(dir)?;
        let earlier = Index::load(dir)?;
        if !force && dir.exists() {
            check_replaceable(
                dir,
                &manifest,
                earlier.as_ref(),
                Index::load(&dir.join(UNFINISHED))?.as_ref(),
            )?;
        }
        check_names(dir, &Index { manifest, inputs: inputs.copies(), files: Vec::new() }, earlier.as_ref())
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

    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    /// The number of rows so far, those of a resumed run included. They are the first of [`Manifest::trial_ids`].
    pub fn done(&self) -> u64 {
        self.done
    }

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

/// Refuses to resume `found`, which lies in `place`, as anything but what it was.
fn same_run(
    found: &Index,
    place: &Path,
    manifest: &Manifest,
    inputs: &Inputs,
    dir: &Path,
) -> Result<(), Error> {
    let difference = match found.manifest.difference(manifest) {
        Some(what) => Some(what.to_owned()),
        None if found.manifest.shard != manifest.shard => Some("shard".to_owned()),
        None => found.inputs.load(place)?.difference(inputs),
    };
    difference.map_or(Ok(()), |what| {
        Err(Error::bad_input(format!(
            "cannot resume `{}`: it was run with a different {what}",
            dir.display()
        ))
        .hint(format!(
            "its inputs are in `{}`; to start again, leave out --resume",
            place.join("inputs").display()
        )))
    })
}

fn check_not_a_file(dir: &Path) -> Result<(), Error> {
    let file = dir.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir());
    file.map_or(Ok(()), |file| Err(Error::bad_input(format!("`{}` is a file, not a folder", file.display()))))
}

fn check_names(dir: &Path, index: &Index, earlier: Option<&Index>) -> Result<(), Error> {
    let names = Table::of(&index.manifest).map(Table::file).chain(REPORT_FILES).chain([INDEX]);
    let names = names.map(|name| name as &str).chain(index.inputs.stored_names().map(String::as_str));
    commit::check_room(dir, earlier, names)
}

fn check_replaceable(
    dir: &Path,
    manifest: &Manifest,
    earlier: Option<&Index>,
    unfinished: Option<&Index>,
) -> Result<(), Error> {
    let refuse = |what: String, effect: &str| {
        Err(Error::bad_input(format!("`{}` holds {what}", dir.display()))
            .hint(format!("choose another folder with --out, or add --force to {effect}")))
    };
    for found in earlier.iter().chain(&unfinished).map(|index| &index.manifest) {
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
    if earlier.is_none() && unfinished.is_none() {
        let mut names = fs::read_dir(dir).writing(dir)?.flatten().map(|entry| entry.file_name());
        if names.any(|name| !commit::is_scaffolding(&name)) {
            return refuse("files that faultgap did not write".into(), "write beside them");
        }
    }
    Ok(())
}
