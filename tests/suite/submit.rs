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

/// Keeps the arguments of job N in `job-N`. It refuses the job whose number is in `refuse`, and otherwise answers as
/// `answer` does.
const SBATCH: &str = r#"job=$(($(ls | grep -c '^job-') + 1))
[ "$(cat refuse 2>&-)" != $job ] || { echo 'sbatch: error: invalid partition' >&2; exit 1; }
printf '%s\0' "$@" > job-$job
. ./answer"#;

struct Cluster(Sandbox);

impl Cluster {
    fn new() -> Self {
        let sandbox = sandbox();
        sandbox.write("in/s.yaml", SCENARIO).write("tree.csv", "0,1\n1,2\n1,3\n3,4\n").write("queue", "");
        sandbox.write("answer", "echo $job");
        for (name, script) in
            [("sbatch", SBATCH), ("squeue", "echo $@ > asked; cat queue"), ("scancel", "echo $@ > cancelled")]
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
    cluster.submit(
        0,
        &[&["--shards", "3", "--throttle", "2", "--seed", "5", "--out", HOSTILE], &resources[..]].concat(),
    );
    cluster.0.write("in/s.yaml", "gone").write("tree.csv", "0,1\n");

    for (job, own) in [(1, "--array=0-2%2"), (2, "--dependency=afterany:1")] {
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
    assert!(merge.code == 2 && merge.stderr.contains("repeat `faultgap submit`"), "{merge:?}");

    cluster.0.write("queue", "1_1\n");
    assert!(cluster.submit(2, &["--out", "out", "--force"]).stderr.contains("scancel 1,2"));
    cluster.0.write("queue", "");
    for change in ["--seed=2", "--shards=3"] {
        assert!(cluster.submit(2, &["--out", "out", change]).stderr.contains("other settings"));
    }
    let program = fs::read(cluster.0.path("out.slurm/faultgap")).unwrap();
    cluster.0.write("out.slurm/faultgap", "an older build");
    assert!(cluster.submit(2, &["--out", "out"]).stderr.contains("another build"));
    cluster.0.write("out.slurm/faultgap", program);
    cluster.0.write("refuse", "3");
    cluster.submit(3, &["--out", "out", "--resume"]);
    cluster.0.write("refuse", "");

    cluster.submit(0, &["--out", "out"]);
    assert!(cluster.start(3, 0).stderr.contains("starts with 4 of 4"));
    assert!(cluster.start(3, 1).stderr.contains("starts with 0 of 3"));
    assert_eq!(cluster.start(4, 0).code, 0);
    cluster.submit(0, &["--out", "out", "--seed=2"]);
}

#[test]
fn bad_options_leave_no_job_and_no_file() {
    let cluster = Cluster::new();
    cluster.0.write("mine/notes", "").write("other.slurm/notes", "");
    for arguments in [
        ["--shards", "8"],
        ["--out", "mine"],
        ["--out", "other"],
        ["--out", "a\\b"],
        ["--sbatch", "script.sh"],
        ["--sbatch", "--array=0-63%8"],
        ["--sbatch", "--arr=0-3"],
    ] {
        cluster.submit(2, &arguments);
    }
    let shown = cluster.submit(0, &["--dry-run", "--partition", "a b"]).stdout;
    assert!(shown.contains("'--partition=a b'") && shown.contains("--array=0-6"), "{shown}");
    assert!(!cluster.0.path("job-1").exists() && !cluster.0.path("reports").exists());
}

#[test]
fn a_job_whose_id_never_came_keeps_its_folder_and_is_found_by_name() {
    let cluster = Cluster::new();
    cluster.0.write("answer", "echo 'Socket timed out on send/recv operation' >&2; exit 1");
    assert!(cluster.submit(3, &["--out", "out"]).stderr.contains("timed out"));
    assert_eq!(cluster.start(1, 0).code, 0);

    cluster.0.write("queue", "1_1\n");
    let name = cluster.arguments(1).into_iter().find(|argument| argument.starts_with("--job-name=")).unwrap();
    let by_name = name.replace("--job-name", "--name");
    assert!(cluster.submit(2, &["--out", "out", "--force"]).stderr.contains(&format!("scancel {by_name}")));
    assert!(cluster.0.read("asked").contains(&by_name));
}

#[test]
fn every_command_goes_to_the_cluster_that_took_the_array() {
    let cluster = Cluster::new();
    cluster.0.write("answer", "echo \"$job;west\"").write("refuse", "2").write("queue", "CLUSTER: west\n");
    let arguments = ["--out", "out", "--sbatch=--clusters=east,west"];
    assert!(cluster.submit(3, &arguments).stderr.contains("invalid partition"));
    assert_eq!(cluster.0.read("cancelled"), "--clusters=west 1\n");

    cluster.0.write("refuse", "");
    assert!(cluster.submit(0, &arguments).stdout.contains("on cluster west"));
    let clusters = |job| cluster.arguments(job).into_iter().filter(|word| word.starts_with("--clusters"));
    assert!(clusters(2).eq(["--clusters=east,west"]) && clusters(3).eq(["--clusters=west"]));
    cluster.0.write("queue", "CLUSTER: west\n3\n");
    assert!(cluster.submit(2, &["--out", "out"]).stderr.contains("scancel --clusters=west 2,3"));
    assert!(cluster.0.read("asked").starts_with("--clusters=west "));
}

#[test]
fn a_merge_that_was_waited_for_in_vain_loses_nothing() {
    let cluster = Cluster::new();
    // As for a job that was cancelled while it waited: an id, and success.
    let output = cluster.submit(3, &["--out", "out", "--sbatch=--wait", "--sbatch=--quiet"]);
    assert!(output.stdout.is_empty() && output.stderr.contains("never ran"), "{output:?}");
    let has = |job, option: &str| cluster.arguments(job).iter().any(|argument| argument == option);
    assert!(!has(1, "--wait") && has(2, "--wait") && !has(1, "--quiet") && !has(2, "--quiet"));
    assert_eq!(cluster.start(1, 0).code, 0);
}
