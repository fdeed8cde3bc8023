//! Hands a campaign to Slurm: an array of shards, then a merge.

mod job;
mod slurm;
mod submission;

use std::{
    ffi::OsString,
    fs,
    num::{NonZeroU32, NonZeroUsize},
    path::{self, Path, PathBuf},
};

use clap::Args;
use faultgap_campaign::Plan;
use faultgap_results::{Error, Writer};
pub use job::Job;
use submission::Submission;

use crate::{
    Catalogue, Exit, Failure,
    args::{OutArgs, ScenarioArgs},
    terminal::print,
};

const USUAL_SHARDS: u32 = 16;

/// Submit a campaign to Slurm, as a job array with a dependent merge.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap submit scenario.yaml --shards 64 --partition short --time 2:00:00 --memory 2G
  faultgap submit scenario.yaml --resume --time 8:00:00 --sbatch=--account=physics")]
pub struct Submit {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    out: OutArgs,
    /// The size of the job array. By default 16, or with --resume what it was.
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroU32>,
    /// Cores for each shard.
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Slurm's partition.
    #[arg(short, long, value_name = "NAME")]
    partition: Option<String>,
    /// The time limit of each job, as Slurm writes it: 90, 1:30:00 or 2-00:00.
    #[arg(short, long, value_name = "LIMIT")]
    time: Option<String>,
    /// The memory of each job, as Slurm writes it: 500M or 4G.
    #[arg(long, alias = "mem", value_name = "SIZE")]
    memory: Option<String>,
    /// Any other option for sbatch, such as --sbatch=--account=physics.
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, value_parser = slurm::option)]
    sbatch: Vec<String>,
    /// Keep the trials that the shards of the last submission have finished.
    #[arg(long)]
    resume: bool,
    /// Print the sbatch commands, and neither write nor submit anything.
    #[arg(long)]
    dry_run: bool,
}

impl Submit {
    pub fn execute(self, catalogue: &Catalogue) -> Result<Exit, Failure> {
        let plan = self.scenario.plan(catalogue)?;
        let out = self.out.folder(&plan.manifest.name, "");
        let work = work_folder(&out)?;
        let out = path::absolute(&out).map_err(|cause| Error::writing(&out, cause))?;
        let earlier = Submission::find(&work)?;
        let submission = Submission::new(&plan, self.shard_count(&plan, earlier.as_ref())?);
        let (name, shards) = (&plan.manifest.name, submission.shards);
        let array = self.array_arguments(name, &work, shards);
        let merge = |array: &str| self.merge_arguments(name, &work, &out, array);
        if self.dry_run {
            print(format!("{}\n{}\n", slurm::show(&array), slurm::show(&merge("ARRAY_ID"))))?;
            return Ok(Exit::Done);
        }

        if let Some(earlier) = &earlier {
            self.check_successor(&work, earlier, &plan, &submission)?;
        }
        // A folder that the merge would refuse is refused now, and not after the cluster's work.
        Writer::check(&out, plan.manifest.clone(), &plan.inputs, self.out.force)?;
        let new_parents: Vec<_> = work.ancestors().skip(1).take_while(|parent| !parent.exists()).collect();
        let resumed = self.resume && earlier.is_some();
        let queue = || {
            if !resumed {
                submission.store(&work, &plan.inputs)?;
            }
            let array = slurm::submit(&array)?;
            let merge = slurm::submit(&merge(&array)).inspect_err(|_| slurm::cancel(&array))?;
            Ok::<_, Failure>((array, merge))
        };
        let (array, merge) = queue().inspect_err(|_| {
            if !resumed {
                submission::remove(&work);
                new_parents.iter().for_each(|parent| drop(fs::remove_dir(parent)));
            }
        })?;
        submission::note_jobs(&work, &format!("{array},{merge}"))?;
        print(format!(
            "Submitted job array {array} with {shards} shards, and job {merge} to merge them.\nLogs: {}\nResult, once merged: {}\n",
            work.join(submission::LOGS).display(),
            out.display(),
        ))?;
        Ok(Exit::Done)
    }

    fn shard_count(&self, plan: &Plan, earlier: Option<&Submission>) -> Result<u32, Failure> {
        let trials = u32::try_from(plan.manifest.trial_count()).unwrap_or(u32::MAX);
        let kept = earlier.filter(|_| self.resume).map(|earlier| earlier.shards);
        match self.shards.map(NonZeroU32::get) {
            Some(shards) if shards > trials => {
                Err(Failure::bad_input(format!("{shards} shards are more than the {trials} trials"))
                    .hint("lower --shards"))
            }
            given => Ok(given.or(kept).unwrap_or(USUAL_SHARDS.min(trials))),
        }
    }

    /// Refuses to pull the files from under queued jobs, to throw away unmerged work, or to resume something else.
    fn check_successor(
        &self,
        work: &Path,
        earlier: &Submission,
        plan: &Plan,
        new: &Submission,
    ) -> Result<(), Failure> {
        let refuse = |what: &str, hint: &str| {
            Err(Failure::bad_input(format!("`{}` {what}", work.display())).hint(hint))
        };
        match submission::jobs(work) {
            Some(jobs) if slurm::any_queued(&jobs)? => refuse(
                "belongs to jobs that are still queued",
                &format!("wait for them, or `scancel {jobs}`"),
            ),
            _ if self.resume && (earlier != new || earlier.inputs(work)? != plan.inputs) => refuse(
                "was submitted with another scenario, other settings or another number of shards",
                "repeat that command with --resume, or start again with --force in its place",
            ),
            _ if !self.resume && !self.out.force && submission::has_unmerged_work(work) => refuse(
                "holds shards that were never merged",
                "add --resume to go on, or --force to start again",
            ),
            _ => Ok(()),
        }
    }

    fn array_arguments(&self, name: &str, work: &Path, shards: u32) -> Vec<OsString> {
        let options = [
            format!("--job-name={}", job_name(name, "shard")),
            format!("--array=0-{}", shards - 1),
            format!("--cpus-per-task={}", self.jobs),
            output(work, "shard-%a.log"),
        ];
        self.arguments(work, options, ["shard".into(), format!("--jobs={}", self.jobs).into()])
    }

    /// The merge runs however the shards end. Its log then says what is missing, and nothing waits for ever.
    fn merge_arguments(&self, name: &str, work: &Path, out: &Path, array: &str) -> Vec<OsString> {
        let options = [
            format!("--job-name={}", job_name(name, "merge")),
            format!("--dependency=afterany:{array}"),
            output(work, "merge.log"),
        ];
        let force = self.out.force.then(|| "--force".into());
        self.arguments(work, options, ["merge".into(), out.into()].into_iter().chain(force))
    }

    /// Everything that a user typed stays one argument from here to the job: no shell ever reads it.
    fn arguments(
        &self,
        work: &Path,
        own: impl IntoIterator<Item = String>,
        task: impl IntoIterator<Item = OsString>,
    ) -> Vec<OsString> {
        let passed = [("partition", &self.partition), ("time", &self.time), ("mem", &self.memory)];
        let passed =
            passed.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let common = ["--parsable", "--requeue", "--open-mode=append"].map(String::from);
        let options = common.into_iter().chain(self.sbatch.iter().cloned()).chain(passed).chain(own);
        let [script, program] = [submission::SCRIPT, submission::PROGRAM].map(|name| work.join(name).into());
        let job = ["--chdir".into(), work.into(), script, program, "slurm-job".into(), work.into()];
        options.map(OsString::from).chain(job).chain(task).collect()
    }
}

/// Slurm reads the whole path as a pattern.
fn output(work: &Path, pattern: &str) -> String {
    format!("--output={}/{pattern}", work.join(submission::LOGS).to_string_lossy().replace('%', "%%"))
}

fn job_name(name: &str, part: &str) -> String {
    faultgap_results::slug(&format!("{part} {name}"))
}

/// Beside the result folder, so that the result is exactly what one machine would write.
fn work_folder(out: &Path) -> Result<PathBuf, Error> {
    let out =
        out.canonicalize().or_else(|_| path::absolute(out)).map_err(|cause| Error::writing(out, cause))?;
    let mut name = out.file_name().unwrap_or_default().to_owned();
    name.push(".slurm");
    let work = out.with_file_name(name);
    match work.to_str() {
        Some(text) if !text.contains('\\') => Ok(work),
        _ => Err(Error::bad_input(format!("Slurm cannot write logs under `{}`", work.display()))
            .hint("choose a folder whose path is UTF-8 and has no backslash")),
    }
}
