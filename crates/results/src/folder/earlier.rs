//! An earlier run in a folder, finished or not, and the trials that a new run can take from it.

use std::{
    env,
    path::{Path, PathBuf},
};

use super::{Inputs, commit::UNFINISHED, index::ManifestFile};
use crate::{
    Encoder, Error, Manifest, Row,
    table::{self, Checkpoint, Rows, Table},
};

/// Marks an unfinished run that stopped at a trial which cannot be simulated.
pub(super) const FAILED: &str = "failed.txt";
/// After faultgap has been rebuilt, one in this many of the earlier trials is run again, up to a limit.
const TRIALS_PER_SAMPLE: u64 = 8;
const MOST_SAMPLES: u64 = 32;

#[derive(Clone)]
pub(super) struct EarlierRun {
    /// Where its tables are.
    pub place: PathBuf,
    pub index: ManifestFile,
}

impl EarlierRun {
    pub fn finished(dir: &Path) -> Result<Option<Self>, Error> {
        Ok(ManifestFile::load(dir)?.map(|index| Self { place: dir.to_owned(), index }))
    }

    pub fn unfinished(dir: &Path) -> Result<Option<Self>, Error> {
        Self::finished(&dir.join(UNFINISHED))
    }

    pub fn manifest(&self) -> &Manifest {
        &self.index.manifest
    }

    /// Whether an unfinished run has trials that its own command could go on from.
    pub fn has_trials(&self) -> bool {
        let header = Table::Trials.header(self.manifest()).len() as u64;
        let table = self.place.join(Table::Trials.file()).metadata();
        self.manifest().reproducible && table.is_ok_and(|table| table.len() > header)
    }

    pub fn has_failed(&self) -> bool {
        self.place.join(FAILED).exists()
    }

    /// The first thing that sets this run apart from a new one, but for the number of trials.
    pub fn difference(&self, manifest: &Manifest, inputs: &Inputs) -> Option<String> {
        match self.manifest().difference_in_each_trial(manifest) {
            Some(what) => Some(what.to_owned()),
            None if self.manifest().shard != manifest.shard => Some("shard".to_owned()),
            None => match self.index.inputs.load_unchanged(&self.place) {
                Some(own) => own.difference_in_each_trial(inputs),
                None => Some("set of inputs than its `inputs` folder now has".to_owned()),
            },
        }
    }

    /// Whether the tables are as they were finished.
    pub fn is_whole(&self) -> bool {
        self.index.verify_tables(&self.place).is_ok()
    }

    /// The last checkpoint that the tables still match, after the milestones that come before it.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>, Error> {
        match &self.index.checkpoints[..] {
            [] => table::matching_checkpoints(&self.place, self.manifest(), table::journal(&self.place)),
            kept => table::matching_checkpoints(&self.place, self.manifest(), kept.iter().copied()),
        }
    }

    /// Whether this program would give the first `count` trials again. Versions and inputs cannot show that a protocol
    /// in Rust has been edited, so a program that is newer than the rows must repeat a sample of them.
    pub fn still_holds(&self, count: u64, manifest: &Manifest, simulate: impl Fn(u64) -> Row) -> bool {
        let changed = |path: PathBuf| path.metadata().and_then(|found| found.modified()).ok();
        let built = env::current_exe().ok().and_then(changed);
        if built.is_some_and(|built| Some(built) <= changed(self.place.join(Table::Trials.file()))) {
            return true;
        }
        let (encoder, own) = (Encoder::new(manifest), self.manifest());
        let step = TRIALS_PER_SAMPLE.max(count.div_ceil(MOST_SAMPLES)) as usize;
        let sample =
            own.trial_ids().take(count as usize).step_by(step).filter_map(|trial| self.row(trial).ok());
        sample
            .map(|row| Row { trial: renumber(row.trial, own, manifest), ..row })
            .all(|stored| encoder.encode(&[simulate(stored.trial)]) == encoder.encode(&[stored]))
    }

    fn row(&self, trial: u64) -> Result<Row, Error> {
        Rows::open(&self.place, self.manifest(), trial)?.into_row(trial)
    }
}

/// How many trials each cell was given by an earlier run of this campaign to the same precision: one that has not
/// finished, or else, with `resume`, one that has.
pub fn earlier_counts(dir: &Path, manifest: &Manifest, inputs: &Inputs, resume: bool) -> Option<Vec<u64>> {
    let finished = EarlierRun::finished(dir).ok().filter(|_| resume);
    let is_same = |found: &EarlierRun| {
        let own = found.manifest();
        (own.trials, &own.precision) == (manifest.trials, &manifest.precision)
            && found.difference(manifest, inputs).is_none()
    };
    let found = [EarlierRun::unfinished(dir).ok(), finished].into_iter().flatten().flatten().find(is_same)?;
    Some(found.index.manifest.counts)
}

/// The id in one campaign of a trial of another that differs only in its number of trials.
fn renumber(trial: u64, from: &Manifest, to: &Manifest) -> u64 {
    from.cell_of(trial) as u64 * to.trials + trial % from.trials
}

/// A finished result with fewer trials in each cell, whose rows a longer campaign copies in their turn.
pub(super) struct ShorterRun {
    earlier: EarlierRun,
    rows: Option<Rows>,
}

impl ShorterRun {
    pub fn new(earlier: EarlierRun) -> Self {
        Self { earlier, rows: None }
    }

    /// The same result, with no row read.
    pub fn unread(&self) -> Self {
        Self::new(self.earlier.clone())
    }

    /// Whether it has this trial of the `longer` campaign. It has the first so many of each cell.
    pub fn has(&self, trial: u64, longer: &Manifest) -> bool {
        trial % longer.trials < self.earlier.manifest().trials_in(longer.cell_of(trial))
    }

    /// Reads the row for `trial` of the longer campaign. Its trials are asked for in order, with none left out.
    pub fn read(&mut self, trial: u64, longer: &Manifest, row: &mut Row) -> Result<(), Error> {
        let own = renumber(trial, longer, self.earlier.manifest());
        let rows = match &mut self.rows {
            Some(rows) => rows,
            None => self.rows.insert(Rows::open(&self.earlier.place, self.earlier.manifest(), own)?),
        };
        rows.read(own, row)?;
        row.trial = trial;
        Ok(())
    }
}
