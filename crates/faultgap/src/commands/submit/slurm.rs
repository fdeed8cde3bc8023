//! Slurm's own commands.

use std::{
    env,
    ffi::{OsStr, OsString},
    fmt, io,
    process::{Command, Output, Stdio},
};

use crate::{Failure, terminal::remark};

/// Variables that choose a cluster. The first that is set counts.
pub const CLUSTER_VARIABLES: [&str; 2] = ["SLURM_CLUSTERS", "SBATCH_CLUSTERS"];
pub const WAIT_VARIABLE: &str = "SBATCH_WAIT";

/// Slurm's commands also take options from the environment. These would hide jobs, make an array of the merge, or
/// are passed as options where they belong.
fn is_unwanted(variable: &str) -> bool {
    ["SQUEUE_", "SCANCEL_"].iter().any(|prefix| variable.starts_with(prefix))
        || ["SBATCH_ARRAY_INX", WAIT_VARIABLE].contains(&variable)
        || CLUSTER_VARIABLES.contains(&variable)
}

/// A job that Slurm has taken.
pub struct Queued {
    pub id: u64,
    /// Slurm names the cluster only if it was told to choose one.
    pub cluster: Option<String>,
    /// The exit status of sbatch, which with `--wait` is the job's.
    pub status: Option<i32>,
}

impl Queued {
    /// Reads `ID` or `ID;CLUSTER`.
    fn parse(line: &str, status: Option<i32>) -> Option<Self> {
        let mut parts = line.trim().splitn(2, ';');
        Some(Self { id: parts.next()?.parse().ok()?, cluster: parts.next().map(String::from), status })
    }
}

impl fmt::Display for Queued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.id)
    }
}

/// The sbatch command as a shell would take it.
pub fn show(arguments: &[OsString]) -> String {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let quoted = shlex::try_join(words.iter().map(|word| &**word)).expect("arguments hold no NUL");
    format!("sbatch {quoted}")
}

/// An error does not prove that there is no job: Slurm may have taken one, and answered too late.
pub fn submit(arguments: &[OsString]) -> Result<Queued, Failure> {
    let output = call("sbatch", arguments)?;
    let (answer, complaints) = (text(&output.stdout), text(&output.stderr));
    // Sites add lines of their own.
    let job = answer.lines().filter_map(|line| Queued::parse(line, output.status.code())).next_back();
    job.inspect(|_| complaints.lines().for_each(remark))
        .ok_or_else(|| Failure::could_not_finish(format!("sbatch gave no job id: {complaints}{answer}")))
}

pub fn cancel(job: &Queued) {
    if let Err(failure) = ask("scancel", &on(job.cluster.as_deref(), [job.to_string()])) {
        remark(format!("note: job {job} is still queued: {failure}"));
    }
}

/// Whether any job that `selector` picks is waiting or running.
pub fn any_queued(cluster: Option<&str>, selector: String) -> Result<bool, Failure> {
    let options = ["--noheader", "--all", "--format=%i"].map(String::from);
    let answer = ask("squeue", &on(cluster, options.into_iter().chain([selector])))?;
    // With --clusters, each cluster's jobs have a heading.
    Ok(answer.lines().any(|line| line.trim_start().starts_with(|c: char| c.is_ascii_digit())))
}

/// `arguments`, for a command that must ask `cluster`.
pub fn on(cluster: Option<&str>, arguments: impl IntoIterator<Item = String>) -> Vec<String> {
    cluster.map(|name| format!("--clusters={name}")).into_iter().chain(arguments).collect()
}

fn ask(program: &str, arguments: &[String]) -> Result<String, Failure> {
    let output = call(program, arguments)?;
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Failure::could_not_finish(format!("{program} refused: {}", text(&output.stderr)))),
    }
}

fn call(program: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Output, Failure> {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os().filter(|(name, _)| is_unwanted(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command.args(arguments).stdin(Stdio::null()).output().map_err(|error| {
        let failure = Failure::could_not_finish(format!("cannot run {program}: {error}"));
        match error.kind() {
            io::ErrorKind::NotFound => failure.hint("submit from a login node of a Slurm cluster"),
            _ => failure,
        }
    })
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}
