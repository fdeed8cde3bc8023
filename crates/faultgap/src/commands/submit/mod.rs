//! Hands a campaign to Slurm: an array of shards, then a merge.

mod job;
mod queue;
mod sbatch;
mod slurm;
mod submission;

use std::{
    fs,
    num::NonZeroU32,
    path::{self, Path, PathBuf},
};

use clap::Args;
use faultgap_campaign::Plan;
use faultgap_results::{Error, Writer};
pub use job::Job;
use queue::Jobs;
use sbatch::SbatchArgs;
use slurm::Queued;
use submission::Submission;

use crate::{
    Catalogue, Exit, Failure,
    args::{OutArgs, ScenarioArgs},
    terminal::{print, remark},
};

const USUAL_SHARDS: u32 = 16;

/// Submit a campaign to Slurm, as a job array with a dependent merge.
#[derive(Args)]
#[command(after_help = "Examples:
  faultgap submit scenario.yaml --shards 64 --throttle 8 --partition short --time 2:00:00 --memory 2G
  faultgap submit scenario.yaml --resume --time 8:00:00 --sbatch=--account=physics")]
pub struct Submit {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    out: OutArgs,
    /// The size of the job array. By default 16, or that of the submission that is resumed.
    #[arg(long, value_name = "N")]
    shards: Option<NonZeroU32>,
    #[command(flatten)]
    sbatch: SbatchArgs,
    /// Go on from the last submission even if it was merged, or faultgap has been rebuilt since.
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
        let is_resumed = self.resume || (!self.out.force && submission::has_unmerged_work(&work));
        let resumed = Submission::find(&work)?.filter(|_| is_resumed);
        let submission = Submission::new(&plan, self.shard_count(&plan, resumed.as_ref())?);
        let clusters = self.sbatch.clusters();
        let array_arguments = self.sbatch.for_array(&work, submission.shards);
        let merge_arguments = |array: &str, cluster: Option<&str>| {
            let task = ["merge".into(), out.clone().into()].into_iter();
            let task = task.chain(self.out.force.then(|| "--force".into()));
            self.sbatch.for_merge(&work, array, cluster, task)
        };
        if self.dry_run {
            let merge_arguments = merge_arguments("ARRAY_ID", clusters.as_deref());
            print(format!("{}\n{}\n", slurm::show(&array_arguments), slurm::show(&merge_arguments)))?;
            return Ok(Exit::Done);
        }

        // A folder that the merge would refuse is refused now, and not after the cluster's work.
        Writer::check(&out, plan.manifest.clone(), &plan.inputs, self.out.force)?;
        let unnumbered = Jobs::new("", clusters.as_deref());
        Jobs::load(&work).as_ref().unwrap_or(&unnumbered).check_ended(&work)?;
        match &resumed {
            Some(earlier) => self.check_same(&work, earlier, &plan, &submission)?,
            None => submission.store(&work, &plan.inputs)?,
        }
        // From here on a job may exist, whatever sbatch says, so the work folder stays.
        submission::forget_merge(&work);
        unnumbered.save(&work)?;
        let array = slurm::submit(&array_arguments)?;
        let cluster = array.cluster.as_deref();
        Jobs::new(array.to_string(), cluster).save(&work)?;
        let logs = work.join(submission::LOGS);
        if self.sbatch.waits() && !self.sbatch.is_quiet() {
            remark(format!("Waiting for job array {array} and its merge. Logs: {}", logs.display()));
        }
        let merge = slurm::submit(&merge_arguments(&array.to_string(), cluster))
            .inspect_err(|_| slurm::cancel(&array))?;
        Jobs::new(format!("{array},{merge}"), cluster).save(&work)?;

        if self.sbatch.waits() {
            return self.conclude(&work, &merge);
        }
        self.say(format!(
            "Submitted job array {array} with {} shards, and job {merge} to merge them{}.\nLogs: {}\nResult, once merged: {}\n",
            submission.shards,
            cluster.map_or(String::new(), |name| format!(", on cluster {name}")),
            logs.display(),
            out.display(),
        ))?;
        Ok(Exit::Done)
    }

    fn say(&self, text: String) -> Result<(), Failure> {
        if self.sbatch.is_quiet() { Ok(()) } else { print(text) }
    }

    /// Ends as the merge did, once sbatch has waited for it.
    fn conclude(&self, work: &Path, merge: &Queued) -> Result<Exit, Failure> {
        let log = work.join(submission::LOGS).join(submission::MERGE_LOG);
        self.say(fs::read_to_string(&log).unwrap_or_default())?;
        match merge.status {
            // sbatch also exits with 1 if the job was killed, and with 0 if it was cancelled before it began.
            Some(status @ (0 | 1)) if submission::is_merged(work) => Ok(Exit::of(status == 0)),
            _ => Err(Failure::could_not_finish(format!("job {merge}, the merge, failed or never ran"))
                .hint(format!("see `{}`; the same command goes on from the finished trials", log.display()))),
        }
    }

    fn shard_count(&self, plan: &Plan, resumed: Option<&Submission>) -> Result<u32, Failure> {
        let trials = u32::try_from(plan.manifest.trial_count()).unwrap_or(u32::MAX);
        match self.shards.map(NonZeroU32::get) {
            Some(shards) if shards > trials => {
                Err(Failure::bad_input(format!("{shards} shards are more than the {trials} trials"))
                    .hint("lower --shards"))
            }
            given => Ok(given.or(resumed.map(|earlier| earlier.shards)).unwrap_or(USUAL_SHARDS.min(trials))),
        }
    }

    /// Refuses to go on from the shards of something else.
    fn check_same(
        &self,
        work: &Path,
        earlier: &Submission,
        plan: &Plan,
        new: &Submission,
    ) -> Result<(), Failure> {
        let refuse = |what: &str, hint: &str| {
            Err(Failure::bad_input(format!("`{}` was submitted with {what}", work.display())).hint(hint))
        };
        let has_other_options = (earlier.shards, &earlier.overrides) != (new.shards, &new.overrides);
        if has_other_options || earlier.inputs(work)?.difference(&plan.inputs).is_some() {
            refuse(
                "another scenario, other settings or another number of shards",
                "repeat that command to go on, or start again with --force and without --resume",
            )
        } else if !self.resume && !submission::has_this_program(work) {
            refuse(
                "another build of faultgap, and its shards were never merged",
                "add --resume to go on with that build, or --force to start again with this one",
            )
        } else {
            Ok(())
        }
    }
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
