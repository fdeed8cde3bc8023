//! The tables of a run as they grow, with a journal that has a checkpoint for each batch.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use super::{
    Batch, Table,
    checkpoint::{AsWritten, Checkpoint, next_milestone},
    read::trial_of,
};
use crate::{Error, Manifest, error::Writing};

pub(crate) const JOURNAL: &str = "checkpoints.txt";

/// The checkpoints that were noted in `dir`, up to the first that is torn or garbled.
pub(crate) fn journal(dir: &Path) -> impl Iterator<Item = Checkpoint> + use<> {
    let lines = File::open(dir.join(JOURNAL)).into_iter().flat_map(|file| BufReader::new(file).lines());
    lines.map_while(|line| line.ok()?.parse().ok())
}

pub(crate) struct Appender {
    dir: PathBuf,
    files: Vec<(Table, File)>,
    journal: File,
    total: u64,
    now: Checkpoint,
    milestones: Vec<Checkpoint>,
}

impl Appender {
    /// Tables with only their headers.
    pub fn create(dir: &Path, manifest: &Manifest) -> Result<Self, Error> {
        let mut appender = Self::open(dir, manifest, Vec::new())?;
        for (table, file) in &mut appender.files {
            let header = table.header(manifest);
            file.write_all(&header).writing(&dir.join(table.file()))?;
            appender.now.tables[*table as usize].extend(&header);
        }
        Ok(appender)
    }

    /// Tables that hold what those in `source` did at the last of `checkpoints`. `source` may be `dir` itself: each
    /// byte is read before it is written over, and an interruption leaves the same bytes as there were.
    pub fn restore(
        dir: &Path,
        manifest: &Manifest,
        source: &Path,
        checkpoints: Vec<Checkpoint>,
    ) -> Result<Self, Error> {
        let mut appender = Self::open(dir, manifest, checkpoints)?;
        for (table, file) in &mut appender.files {
            let length = appender.now.tables[*table as usize].length;
            let mut copy = || {
                let kept = AsWritten::open(&source.join(table.file()))?.take(length);
                io::copy(&mut BufReader::with_capacity(1 << 16, kept), file)?;
                file.set_len(length)
            };
            copy().writing(&dir.join(table.file()))?;
        }
        Ok(appender)
    }

    fn open(dir: &Path, manifest: &Manifest, mut checkpoints: Vec<Checkpoint>) -> Result<Self, Error> {
        let (draft, path) = (dir.join("checkpoints.draft"), dir.join(JOURNAL));
        let lines: String = checkpoints.iter().map(|checkpoint| format!("{checkpoint}\n")).collect();
        fs::write(&draft, lines).and_then(|()| fs::rename(&draft, &path)).writing(&path)?;
        let journal = File::options().append(true).open(&path).writing(&path)?;
        let open = |table: Table| {
            let path = dir.join(table.file());
            Ok((table, File::options().write(true).create(true).truncate(false).open(&path).writing(&path)?))
        };
        let files = Table::of(manifest).map(open).collect::<Result<_, Error>>()?;
        let (now, total) = (checkpoints.last().copied().unwrap_or_default(), manifest.trial_count());
        checkpoints.retain(|checkpoint| checkpoint.is_milestone(total));
        Ok(Self { dir: dir.to_owned(), files, journal, total, now, milestones: checkpoints })
    }

    /// The number of trials in the tables.
    pub fn trials(&self) -> u64 {
        self.now.trials
    }

    pub fn append(&mut self, batch: &Batch) -> Result<(), Error> {
        for (table, file) in &mut self.files {
            file.write_all(&batch.tables[*table as usize])
                .map_err(|cause| Error::writing(&self.dir.join(table.file()), cause))?;
        }
        // A batch is cut at each milestone, so that those do not depend on how trials were batched.
        let (mut trials, mut tables) = (&batch.trials[..], batch.tables.each_ref().map(Vec::as_slice));
        let mut lines = String::new();
        while !trials.is_empty() {
            let count =
                (next_milestone(self.now.trials, self.total) - self.now.trials).min(trials.len() as u64);
            trials = &trials[count as usize..];
            for (prefix, bytes) in self.now.tables.iter_mut().zip(&mut tables) {
                let length = trials.first().map_or(bytes.len(), |next| length_before(bytes, *next));
                prefix.extend(&bytes[..length]);
                *bytes = &bytes[length..];
            }
            self.now.trials += count;
            self.milestones.extend(Some(self.now).filter(|now| now.is_milestone(self.total)));
            lines += &format!("{}\n", self.now);
        }
        self.journal
            .write_all(lines.as_bytes())
            .map_err(|cause| Error::writing(&self.dir.join(JOURNAL), cause))
    }

    /// The checkpoints that the result keeps. The last is that of the whole tables, even if they have no rows.
    pub fn close(mut self) -> Vec<Checkpoint> {
        self.milestones.push(self.now);
        self.milestones.dedup();
        self.milestones
    }
}

/// The length of the lines whose trials come before `trial`.
fn length_before(lines: &[u8], trial: u64) -> usize {
    let lines = lines.split_inclusive(|byte| *byte == b'\n');
    lines.take_while(|line| trial_of(line) < Some(trial)).map(<[u8]>::len).sum()
}
