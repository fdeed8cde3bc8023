//! `faultgap submit`, against stand-ins for Slurm's commands. `just slurm` runs the real ones.
#![cfg(unix)]

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use faultgap_tests::{Output, Sandbox};

use crate::sandbox;

const SCENARIO: &str = "
name: a; touch hacked
trials: 7
protocol: tree-contained
topology: {kind: file, path: ../tree.csv}
start: legitimate
faults: [corrupt]
";
const HOSTILE: &str = "o 'u\" $(touch hacked) `t` %j\n";

/// Keeps the arguments of job N in `job-N`. It refuses the job whose number is in `refuse`.
const SBATCH: &str = r#"job=$(($(ls | grep -c '^job-') + 1))
[ "$(cat refuse 2>&-)" != $job ] || { echo 'sbatch: error: invalid partition' >&2; exit 1; }
printf '%s\0' "$@" > job-$job
echo "$job;cluster""#;

struct Cluster(Sandbox);

impl Cluster {
    fn new() -> Self {
        let sandbox = sandbox();
        sandbox.write("in/s.yaml", SCENARIO).write("tree.csv", "0,1\n1,2\n1,3\n3,4\n").write("queue", "");
        for (name, script) in
            [("sbatch", SBATCH), ("squeue", "cat queue"), ("scancel", "echo $1 > cancelled")]
        {
            sandbox.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(sandbox.path("bin").join(name), fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self(sandbox)
    }

    #[track_caller]
    fn submit(&self, code: i32, arguments: &[&str]) -> Output {
        let path = format!("{}:{}", self.0.path("bin").display(), std::env::var("PATH").unwrap());
        let output = Output::of(self.0.command("submit in/s.yaml").args(arguments).env("PATH", path));
        assert_eq!(output.code, code, "{output:?}");
        output
    }

    fn arguments(&self, job: u32) -> Vec<String> {
        self.0.read(&format!("job-{job}")).split_terminator('\0').map(String::from).collect()
    }

    /// Runs a job's script as Slurm would.
    fn start(&self, job: u32, task: u32) -> Output {
        let arguments = self.arguments(job);
        let rest = &arguments[arguments.iter().position(|argument| argument == "--chdir").unwrap() + 1..];
        let mut shell = Command::new("sh");
        Output::of(shell.current_dir(&rest[0]).args(&rest[1..]).env("SLURM_ARRAY_TASK_ID", task.to_string()))
    }
}

#[test]
fn jobs_run_what_was_submitted_and_give_the_bytes_of_one_machine() {
    let cluster = Cluster::new();
    cluster.0.expect(0, "run in/s.yaml --seed 5 --out whole");
    let resources = ["--partition", HOSTILE, "--time", "1:30", "--memory", "2G", "--sbatch=--account=x y"];
    cluster.submit(0, &[&["--shards", "3", "--seed", "5", "--out", HOSTILE], &resources[..]].concat());
    cluster.0.write("in/s.yaml", "gone").write("tree.csv", "0,1\n");

    for (job, own) in [(1, "--array=0-2"), (2, "--dependency=afterany:1")] {
        for option in
            [own, &format!("--partition={HOSTILE}"), "--time=1:30", "--mem=2G", "--account=x y", "--requeue"]
        {
            assert!(cluster.arguments(job).iter().any(|argument| argument == option), "{job}: {option}");
        }
    }
    assert!((0..3).all(|task| cluster.start(1, task).code == 0));
    assert_eq!(cluster.start(2, 0).code, 0);
    for file in ["trials.csv", "episodes.csv", "summary.json", "report.html", "inputs/scenario.yaml"] {
        assert_eq!(
            cluster.0.read(&format!("{HOSTILE}/{file}")),
            cluster.0.read(&format!("whole/{file}")),
            "{file}"
        );
    }
    assert!(
        !cluster.0.path("hacked").exists() && !cluster.0.path(format!("{HOSTILE}.slurm/hacked")).exists()
    );
}

#[test]
fn a_second_submission_never_loses_the_work_of_the_first() {
    let cluster = Cluster::new();
    cluster.submit(0, &["--shards", "2", "--out", "out"]);
    assert_eq!(cluster.start(1, 0).code, 0);
    let merge = cluster.start(2, 0);
    assert!(merge.code == 2 && merge.stderr.contains("--resume"), "{merge:?}");

    cluster.0.write("queue", "1_1\n");
    assert!(cluster.submit(2, &["--out", "out", "--force"]).stderr.contains("scancel 1,2"));
    cluster.0.write("queue", "");
    assert!(cluster.submit(2, &["--out", "out"]).stderr.contains("never merged"));
    for change in ["--seed=2", "--shards=3"] {
        assert!(
            cluster.submit(2, &["--out", "out", "--resume", change]).stderr.contains("was submitted with")
        );
    }
    cluster.0.write("refuse", "3");
    cluster.submit(3, &["--out", "out", "--resume"]);
    cluster.0.write("refuse", "");

    cluster.submit(0, &["--out", "out", "--resume"]);
    assert!(cluster.start(3, 0).stderr.contains("starts with 4 of 4"));
    assert!(cluster.start(3, 1).stderr.contains("starts with 0 of 3"));
    assert_eq!(cluster.start(4, 0).code, 0);
    cluster.submit(0, &["--out", "out", "--seed=2"]);
}

#[test]
fn a_refused_submission_leaves_no_job_and_no_file() {
    let cluster = Cluster::new();
    cluster.0.write("mine/notes", "").write("other.slurm/notes", "");
    for arguments in [
        ["--shards", "8"],
        ["--out", "mine"],
        ["--out", "other"],
        ["--out", "a\\b"],
        ["--sbatch", "script.sh"],
    ] {
        cluster.submit(2, &arguments);
    }
    let shown = cluster.submit(0, &["--dry-run", "--partition", "a b"]).stdout;
    assert!(shown.contains("'--partition=a b'") && shown.contains("--array=0-6"), "{shown}");
    assert!(!cluster.0.path("job-1").exists() && !cluster.0.path("reports").exists());

    cluster.0.write("refuse", "2");
    assert!(cluster.submit(3, &[]).stderr.contains("invalid partition"));
    assert_eq!(cluster.0.read("cancelled"), "1\n");
    assert!(!cluster.0.path("reports").exists());
}
