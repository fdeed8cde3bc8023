//! Slurm's own commands.

use std::{
    ffi::{OsStr, OsString},
    io,
    process::{Command, Stdio},
};

use crate::{Failure, terminal::remark};

/// sbatch would take anything that is not an option for the script to run.
pub fn option(text: &str) -> Result<String, String> {
    match text.strip_prefix("--") {
        Some(name) if !name.is_empty() => Ok(text.to_owned()),
        _ => Err("write one long option of sbatch, such as --sbatch=--account=physics".into()),
    }
}

/// The sbatch command as a shell would take it.
pub fn show(arguments: &[OsString]) -> String {
    let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
    let quoted = shlex::try_join(words.iter().map(|word| &**word)).expect("arguments hold no NUL");
    format!("sbatch {quoted}")
}

/// Gives the job's id.
pub fn submit(arguments: &[OsString]) -> Result<String, Failure> {
    let answer = call("sbatch", arguments)?;
    // Sites add lines of their own, and a federation adds `;cluster`.
    let ids = answer.lines().filter_map(|line| line.split(';').next()?.trim().parse::<u64>().ok());
    ids.map(|id| id.to_string())
        .next_back()
        .ok_or_else(|| Failure::could_not_finish(format!("sbatch gave no job id: {}", answer.trim())))
}

pub fn cancel(job: &str) {
    if let Err(failure) = call("scancel", &[job]) {
        remark(format!("note: job {job} is still queued: {failure}"));
    }
}

/// `jobs` is a list of ids. Given more than one, squeue does not mind those that it has forgotten.
pub fn any_queued(jobs: &str) -> Result<bool, Failure> {
    Ok(!call("squeue", &["--noheader", "--format=%i", &format!("--jobs={jobs}")])?.trim().is_empty())
}

fn call(program: &str, arguments: &[impl AsRef<OsStr>]) -> Result<String, Failure> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().map_err(|error| {
        let failure = Failure::could_not_finish(format!("cannot run {program}: {error}"));
        match error.kind() {
            io::ErrorKind::NotFound => failure.hint("submit from a login node of a Slurm cluster"),
            _ => failure,
        }
    })?;
    let complaints = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(Failure::could_not_finish(format!("{program} refused: {}", complaints.trim())));
    }
    complaints.lines().for_each(remark);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
