//! Whether a run may go into a folder, given what is there already, and how much of that it keeps.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    Inputs, commit,
    earlier::{EarlierRun, ShorterRun},
    index::{MANIFEST_FILE, ManifestFile},
};
use crate::{
    Error, Row,
    error::Writing,
    table::{Checkpoint, Table},
};

/// Files that every report has, so that a clash with the user's own shows before the run and not after it.
const REPORT_FILES: [&str; 5] = ["summary.json", "summary.md", "report.html", "junit.xml", "charts/.any"];
const OTHER_PROGRAM: &str = "build of faultgap, whose rows this one does not repeat";

/// How to treat what is already in the folder. In any mode, a run goes on from an unfinished one of the same campaign,
/// and keeps the rows of a result that only has fewer trials.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode {
    /// Write beside other people's files, or over a run of another scenario.
    pub force: bool,
    /// Keep a finished result of the same campaign too, and replace no other.
    pub resume: bool,
}

/// What the folder already has of a run.
#[derive(Default)]
pub(super) struct ReusedRows {
    /// All of it, finished.
    pub whole: bool,
    /// Its first trials: where their tables are, and how far those can be trusted.
    pub start: Option<(PathBuf, Vec<Checkpoint>)>,
    /// The first trials of each cell.
    pub shorter: Option<ShorterRun>,
}

/// A run that asks to go into a folder. Deciding changes nothing.
pub(super) struct Admission<'a> {
    pub dir: &'a Path,
    pub index: &'a ManifestFile,
    pub inputs: &'a Inputs,
    pub mode: Mode,
    /// Gives the row of a trial. Without it, earlier rows are taken on trust.
    pub simulate: Option<&'a dyn Fn(u64) -> Row>,
}

impl Admission<'_> {
    /// Refuses the run, or says where it starts.
    pub fn admit(&self) -> Result<ReusedRows, Error> {
        let finished = EarlierRun::finished(self.dir)?;
        // A power cut may have left the stage's manifest empty.
        let unfinished = EarlierRun::unfinished(self.dir).or_else(|error| match self.mode.force {
            true => Ok(None),
            false => Err(error.hint("add --force to start again")),
        })?;
        let start = unfinished.as_ref().map(|found| self.start_from(found)).transpose()?.flatten();
        if !self.mode.force && start.is_none() && self.dir.exists() {
            self.check_replaceable(finished.as_ref(), unfinished.as_ref())?;
        }
        let names =
            Table::of(&self.index.manifest).map(Table::file).chain(REPORT_FILES).chain([MANIFEST_FILE]);
        let names =
            names.map(|name| name as &str).chain(self.index.inputs.stored_names().map(String::as_str));
        commit::check_room(self.dir, finished.as_ref().map(|found| &found.index), names)?;
        match finished {
            Some(finished) => self.add_from(finished, ReusedRows { start, ..ReusedRows::default() }),
            None => Ok(ReusedRows { start, ..ReusedRows::default() }),
        }
    }

    /// The trials of an unfinished run, if it is of this campaign. Those of another are given up only by force, or if
    /// it could never have finished.
    fn start_from(&self, found: &EarlierRun) -> Result<Option<(PathBuf, Vec<Checkpoint>)>, Error> {
        if !found.has_trials() {
            return Ok(None);
        }
        let what = match found.difference(&self.index.manifest, self.inputs) {
            Some(what) => what,
            None if !found.manifest().is_as_long_as(&self.index.manifest) => {
                format!("number of trials, {}", found.manifest().trials_in(0))
            }
            None => match self.trusted_start(found)? {
                Some(checkpoints) => return Ok(Some((found.place.clone(), checkpoints))),
                None => OTHER_PROGRAM.into(),
            },
        };
        if !self.mode.resume && (self.mode.force || found.has_failed()) {
            return Ok(None);
        }
        Err(Error::about(self.dir, format!("holds an unfinished run with a different {what}")).hint(format!(
            "repeat its command to finish it, choose another folder with --out, or discard it with --force{}",
            if self.mode.resume { " in the place of --resume" } else { "" }
        )))
    }

    /// Adds the trials of a finished result. Without `resume`, the same campaign is simulated again, and any other
    /// takes its place.
    fn add_from(&self, found: EarlierRun, kept: ReusedRows) -> Result<ReusedRows, Error> {
        let (theirs, ours) = (found.manifest(), &self.index.manifest);
        let must_resume = self.mode.resume && kept.start.is_none();
        let is_shorter = theirs.is_shorter_than(ours) && ours.shard.is_none() && ours.reproducible;
        if !must_resume && !is_shorter {
            return Ok(kept);
        }
        let what = match found.difference(ours, self.inputs) {
            Some(what) => what,
            None if is_shorter && !found.is_whole() => return Ok(kept),
            None if is_shorter && self.still_holds(&found, theirs.trial_count()) => {
                return Ok(ReusedRows { shorter: Some(ShorterRun::new(found)), ..kept });
            }
            None if is_shorter => OTHER_PROGRAM.into(),
            None if !theirs.is_as_long_as(ours) => "number of trials".into(),
            None if found.is_whole() => return Ok(ReusedRows { whole: true, ..kept }),
            None => match self.trusted_start(&found)? {
                Some(checkpoints) => {
                    return Ok(ReusedRows { start: Some((found.place, checkpoints)), ..kept });
                }
                None => OTHER_PROGRAM.into(),
            },
        };
        if !must_resume {
            return Ok(kept);
        }
        let message = format!("cannot resume `{}`: it was run with a different {what}", self.dir.display());
        Err(Error::bad_input(message).hint("to replace it, leave out --resume"))
    }

    /// `None` if this program gives other rows.
    fn trusted_start(&self, found: &EarlierRun) -> Result<Option<Vec<Checkpoint>>, Error> {
        let checkpoints = found.checkpoints()?;
        let count = checkpoints.last().map_or(0, |last| last.trials);
        Ok(self.still_holds(found, count).then_some(checkpoints))
    }

    fn still_holds(&self, found: &EarlierRun, count: u64) -> bool {
        self.simulate.is_none_or(|simulate| found.still_holds(count, &self.index.manifest, simulate))
    }

    fn check_replaceable(
        &self,
        finished: Option<&EarlierRun>,
        unfinished: Option<&EarlierRun>,
    ) -> Result<(), Error> {
        let refuse = |what: String, effect: &str| {
            Err(Error::about(self.dir, format!("holds {what}"))
                .hint(format!("choose another folder with --out, or add --force to {effect}")))
        };
        let manifest = &self.index.manifest;
        if let Some(found) = finished {
            if found.manifest().name != manifest.name {
                return refuse(
                    format!("the result of another scenario, `{}`", found.manifest().name),
                    "replace it",
                );
            }
            if let Some(file) = found.index.inputs.other_file(self.dir, &self.index.inputs, self.inputs) {
                return refuse(format!("the result of {file}"), "replace it");
            }
            // Shards that were all sent to one folder would silently replace each other.
            match (found.manifest().shard, manifest.shard) {
                (Some(theirs), Some(ours)) if theirs.count == ours.count && theirs != ours => {
                    return refuse(format!("another shard, {theirs}"), "replace it");
                }
                (None, Some(_)) => return refuse("the whole campaign, not a shard".into(), "replace it"),
                _ => {}
            }
        } else if unfinished.is_none() {
            let mut names =
                fs::read_dir(self.dir).writing(self.dir)?.flatten().map(|entry| entry.file_name());
            if names.any(|name| name != commit::UNFINISHED && !commit::is_stray_file(&name)) {
                return refuse("files that faultgap did not write".into(), "write beside them");
            }
        }
        Ok(())
    }
}

pub(super) fn check_not_a_file(dir: &Path) -> Result<(), Error> {
    let file = dir.ancestors().find(|path| path.exists()).filter(|path| !path.is_dir());
    file.map_or(Ok(()), |file| Err(Error::about(file, "is a file, not a folder")))
}
