//! A submission's work folder. Jobs may wait for days, so it has its own copy of all that they read.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use faultgap_campaign::Plan;
use faultgap_results::{Error, Inputs, is_stray_file};
use serde::{Deserialize, Serialize};

use super::queue::JOBS;

pub const LOGS: &str = "logs";
pub const MERGE_LOG: &str = "merge.log";
pub const PROGRAM: &str = "faultgap";
pub const SCRIPT: &str = "job.sh";
const RECORD: &str = "submission.json";
const INPUTS: &str = "inputs";
const SHARDS: &str = "shards";
const MERGED: &str = "merged";

#[derive(Serialize, Deserialize)]
pub struct Submission {
    pub shards: u32,
    pub overrides: Vec<String>,
    scenario_name: String,
    #[serde(default)]
    source: Option<PathBuf>,
    /// The files that the scenario names. `inputs/0` is the scenario, and these follow in order.
    files: Vec<String>,
}

impl Submission {
    pub fn new(plan: &Plan, shards: u32) -> Self {
        Self {
            shards,
            overrides: plan.manifest.overrides.clone(),
            scenario_name: plan.inputs.scenario_name.clone(),
            source: plan.inputs.source.clone().filter(|file| file.to_str().is_some()),
            files: plan.inputs.files.keys().cloned().collect(),
        }
    }

    /// `None` if the folder is absent or empty.
    pub fn find(work: &Path) -> Result<Option<Self>, Error> {
        let unused = !work.exists() || is_empty(work).unwrap_or(false);
        (!unused).then(|| Self::load(work)).transpose()
    }

    pub fn load(work: &Path) -> Result<Self, Error> {
        let record = fs::read(work.join(RECORD)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        record.ok_or_else(|| {
            Error::bad_input(format!("`{}` is not the work folder of a submission", work.display()))
                .hint("move it, or choose another folder with --out")
        })
    }

    /// Takes the place of any earlier submission.
    pub fn store(&self, work: &Path, inputs: &Inputs) -> Result<(), Error> {
        remove(work);
        let write = || -> io::Result<()> {
            fs::create_dir_all(work)?;
            fs::write(work.join(RECORD), serde_json::to_vec_pretty(self)?)?;
            [INPUTS, LOGS, SHARDS].iter().try_for_each(|name| fs::create_dir(work.join(name)))?;
            for (number, bytes) in inputs.contents().enumerate() {
                fs::write(input(work, number), bytes)?;
            }
            fs::copy(env::current_exe()?, work.join(PROGRAM))?;
            fs::write(work.join(SCRIPT), "#!/bin/sh\nexec \"$@\"\n")
        };
        write().map_err(|cause| Error::writing(work, cause))
    }

    pub fn inputs(&self, work: &Path) -> Result<Inputs, Error> {
        let read = |number| crate::files::read(&input(work, number)).map(Arc::from);
        let files = self.files.iter().zip(1..).map(|(name, number)| Ok((name.clone(), read(number)?)));
        let files = files.collect::<Result<_, Error>>()?;
        Ok(Inputs {
            scenario_name: self.scenario_name.clone(),
            source: self.source.clone(),
            scenario: read(0)?,
            files,
        })
    }
}

fn is_empty(dir: &Path) -> io::Result<bool> {
    Ok(dir.read_dir()?.flatten().all(|entry| is_stray_file(&entry.file_name())))
}

fn input(work: &Path, number: usize) -> PathBuf {
    work.join(INPUTS).join(number.to_string())
}

pub fn shard(work: &Path, index: u32) -> PathBuf {
    work.join(SHARDS).join(index.to_string())
}

pub fn note_merged(work: &Path) -> Result<(), Error> {
    fs::write(work.join(MERGED), "").map_err(|cause| Error::writing(work, cause))
}

pub fn is_merged(work: &Path) -> bool {
    work.join(MERGED).exists()
}

/// Before another merge is queued, so that the mark and the log speak of that one alone.
pub fn forget_merge(work: &Path) {
    [work.join(MERGED), work.join(LOGS).join(MERGE_LOG)].iter().for_each(|path| drop(fs::remove_file(path)));
}

pub fn has_unmerged_work(work: &Path) -> bool {
    !is_merged(work) && !is_empty(&work.join(SHARDS)).unwrap_or(true)
}

pub fn has_this_program(work: &Path) -> bool {
    let (copy, this) = (fs::read(work.join(PROGRAM)), env::current_exe().and_then(fs::read));
    matches!((copy, this), (Ok(copy), Ok(this)) if copy == this)
}

/// Removes what a submission writes, and nothing else. What cannot be removed fails [`Submission::store`].
fn remove(work: &Path) {
    [SHARDS, INPUTS, LOGS].iter().for_each(|name| drop(fs::remove_dir_all(work.join(name))));
    [MERGED, JOBS, PROGRAM, SCRIPT, RECORD].iter().for_each(|name| drop(fs::remove_file(work.join(name))));
}
