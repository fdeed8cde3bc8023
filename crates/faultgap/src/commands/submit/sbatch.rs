//! The arguments of the two sbatch commands: one for the array of shards, and one for the merge.

use std::{
    env,
    ffi::OsString,
    num::{NonZeroU32, NonZeroUsize},
    path::Path,
};

use clap::Args;

use super::{queue, slurm, submission};

/// Options that would undo the submission's own, each with what to do in its place.
const RESERVED: [(&str, &str); 8] = [
    ("array", "use --shards for the size of the array, and --throttle for how many run at once"),
    ("cpus-per-task", "use --jobs"),
    ("job-name", "jobs are named after the result folder"),
    ("output", "logs go to the work folder"),
    ("chdir", "jobs run in the work folder"),
    ("wrap", "the jobs run faultgap"),
    ("test-only", "use --dry-run"),
    ("help", "run `sbatch --help`"),
];

/// One option of `--sbatch`. Most go to both jobs as they are.
#[derive(Clone, PartialEq)]
enum Extra {
    Wait,
    Quiet,
    Clusters(String),
    Other(String),
}

impl Extra {
    /// sbatch takes any prefix of an option's name that no other option shares.
    fn parse(text: &str) -> Result<Self, String> {
        // It would take anything that is not an option for the script to run.
        let option = text.strip_prefix("--").filter(|option| option.starts_with(char::is_alphabetic));
        let option = option.ok_or("write one long option of sbatch, such as --sbatch=--account=physics")?;
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let means = |full: &str| name.len() > 1 && full.starts_with(name);
        match RESERVED.iter().find(|(full, _)| means(full)) {
            Some((full, instead)) => Err(format!("--{full} cannot be passed on: {instead}")),
            None if means("wait") => Ok(Self::Wait),
            None if means("quiet") => Ok(Self::Quiet),
            None if means("clusters") && value.is_empty() => Err("write --sbatch=--clusters=NAME".into()),
            None if means("clusters") => Ok(Self::Clusters(value.to_owned())),
            None => Ok(Self::Other(text.to_owned())),
        }
    }
}

/// What the jobs ask of Slurm.
#[derive(Args)]
pub struct SbatchArgs {
    /// Run at most N shards at once.
    #[arg(long, value_name = "N")]
    throttle: Option<NonZeroU32>,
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
    /// Any other option for sbatch, such as --sbatch=--account=physics. With --sbatch=--wait, wait for the merge.
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, value_parser = Extra::parse)]
    sbatch: Vec<Extra>,
}

impl SbatchArgs {
    pub fn waits(&self) -> bool {
        self.sbatch.contains(&Extra::Wait) || env::var_os(slurm::WAIT_VARIABLE).is_some()
    }

    /// sbatch itself is never told, since it would then keep the job's id to itself.
    pub fn is_quiet(&self) -> bool {
        self.sbatch.contains(&Extra::Quiet)
    }

    /// The clusters among which Slurm may choose, with commas between.
    pub fn clusters(&self) -> Option<String> {
        let given = self.sbatch.iter().rev().find_map(|extra| match extra {
            Extra::Clusters(names) => Some(names.clone()),
            _ => None,
        });
        given.or_else(|| slurm::CLUSTER_VARIABLES.iter().find_map(|name| env::var(name).ok()))
    }

    pub fn for_array(&self, work: &Path, shards: u32) -> Vec<OsString> {
        let throttle = self.throttle.map_or(String::new(), |most| format!("%{most}"));
        let own = [
            format!("--array=0-{}{throttle}", shards - 1),
            format!("--cpus-per-task={}", self.jobs),
            output(work, "shard-%a.log"),
        ];
        let task = ["shard".into(), format!("--jobs={}", self.jobs).into()];
        self.arguments(work, slurm::on(self.clusters().as_deref(), own), task)
    }

    /// The merge runs however the shards end. Its log then says what is missing, and nothing waits for ever. It must
    /// go to the array's `cluster`, since an id means nothing on another.
    pub fn for_merge(
        &self,
        work: &Path,
        array: &str,
        cluster: Option<&str>,
        task: impl IntoIterator<Item = OsString>,
    ) -> Vec<OsString> {
        let own = [format!("--dependency=afterany:{array}"), output(work, submission::MERGE_LOG)];
        let own = own.into_iter().chain(self.waits().then(|| "--wait".into()));
        self.arguments(work, slurm::on(cluster, own), task)
    }

    /// Everything that a user typed stays one argument from here to the job: no shell ever reads it.
    fn arguments(
        &self,
        work: &Path,
        own: Vec<String>,
        task: impl IntoIterator<Item = OsString>,
    ) -> Vec<OsString> {
        let extra = self.sbatch.iter().filter_map(|extra| match extra {
            Extra::Other(option) => Some(option.clone()),
            _ => None,
        });
        let passed = [("partition", &self.partition), ("time", &self.time), ("mem", &self.memory)];
        let passed =
            passed.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value.as_ref()?)));
        let common = ["--parsable", "--requeue", "--open-mode=append"].map(String::from);
        let name = format!("--job-name={}", queue::name(work));
        let options = common.into_iter().chain(extra).chain(passed).chain([name]).chain(own);
        let [script, program] = [submission::SCRIPT, submission::PROGRAM].map(|name| work.join(name).into());
        let job = ["--chdir".into(), work.into(), script, program, "slurm-job".into(), work.into()];
        options.map(OsString::from).chain(job).chain(task).collect()
    }
}

/// Slurm reads the whole path as a pattern.
fn output(work: &Path, pattern: &str) -> String {
    format!("--output={}/{pattern}", work.join(submission::LOGS).to_string_lossy().replace('%', "%%"))
}
