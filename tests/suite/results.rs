//! Result folders from the command line: interruptions, shards, comparisons and old formats.

use std::{collections::BTreeMap, fs, path::Path, process::Stdio, thread, time::Duration};

use faultgap_results::{Folder, summarize};
use faultgap_tests::{Sandbox, repository};

const SCENARIO: &str = "
name: small
trials: 30
protocol: tree-contained
topology: {kind: random-tree, nodes: 12}
start: legitimate
faults: [{kind: corrupt, at: 0s, every: 300ms, count: 2}]
measure: {window: {from: 0s, to: 1s}}
sweep:
  protocol: [xu-srimani, tree-contained]
  network.loss: [0, 30%]
expect: [{metric: settled, equals: 1}]
";

fn sandbox() -> Sandbox {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", SCENARIO);
    sandbox
}

fn files(dir: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        match entry.path().is_dir() {
            true => found.extend(
                files(&entry.path()).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)),
            ),
            false => _ = found.insert(name, fs::read_to_string(entry.path()).unwrap()),
        }
    }
    found
}

#[track_caller]
fn assert_same_files(sandbox: &Sandbox, found: &str, expected: &str) {
    let (found, expected) = (files(&sandbox.path(found)), files(&sandbox.path(expected)));
    assert_eq!(found.keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    found.iter().for_each(|(name, text)| assert!(*text == expected[name], "{name} differs"));
}

#[test]
fn a_run_that_is_killed_again_and_again_resumes_to_the_same_bytes() {
    let sandbox = sandbox();
    sandbox.expect(0, "run s.yaml --trials 150 --out whole");
    let rows = || {
        fs::read_to_string(sandbox.path("killed/faultgap-unfinished/trials.csv"))
            .map_or(0, |text| text.lines().count())
    };
    let (mut cut_short, run) = (0, "run s.yaml --trials 150 --out killed --jobs 1");
    // The last kill lands while the report is being drawn or moved in.
    for wanted in [0, 2, 200, 400, 601] {
        let mut child = sandbox.command(run).stdout(Stdio::null()).spawn().unwrap();
        while rows() < wanted && child.try_wait().unwrap().is_none() {
            thread::sleep(Duration::from_millis(1));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        if (2..601).contains(&rows()) {
            cut_short += 1;
            sandbox.refuses(&format!("{run} --seed 2"), "different seed");
            sandbox.refuses("report killed", "has not finished");
        }
    }
    assert!(cut_short > 0, "no kill came in time");
    for again in ["", "--resume"] {
        sandbox.expect(0, &format!("{run} {again}"));
        assert_same_files(&sandbox, "killed", "whole");
    }
}

/// The number of trials that a command simulates.
fn simulated(sandbox: &Sandbox, command: &str) -> usize {
    sandbox.expect(0, &format!("{command} -vvv")).stderr.matches("outcome=").count()
}

/// Leaves an unfinished run, as a full disk would.
#[cfg(unix)]
fn interrupt(sandbox: &Sandbox, command: &str) {
    assert_eq!(sandbox.run_capped("trap '' XFSZ; ulimit -f 40", command).code, 3);
}

#[test]
fn more_trials_are_added_to_a_result_and_give_the_bytes_of_one_run() {
    let sandbox = sandbox();
    // Each run simulates the two trials whose networks the report draws.
    let pictured = 2;
    sandbox.expect(0, "run s.yaml --trials 50 --out whole");
    sandbox.expect(0, "run s.yaml --out out");
    assert_eq!(simulated(&sandbox, "run s.yaml --trials 50 --out out"), 4 * 20 + pictured);
    assert_same_files(&sandbox, "out", "whole");
    assert_eq!(simulated(&sandbox, "run out --trials 51"), 4 + pictured);
    sandbox.write("s.yaml", SCENARIO.replace("trials: 30", "trials: 53 # More."));
    assert_eq!(simulated(&sandbox, "run s.yaml --out out"), 4 * 2 + pictured);

    assert_eq!(simulated(&sandbox, "run s.yaml --out out"), 4 * 53);
    assert_eq!(simulated(&sandbox, "run s.yaml --trials 54 --set network.latency=2ms --out out"), 4 * 54);
    sandbox.write("out/episodes.csv", "");
    assert_eq!(simulated(&sandbox, "run s.yaml --trials 55 --set network.latency=2ms --out out"), 4 * 55);
}

#[cfg(unix)]
#[test]
fn adding_trials_can_be_interrupted_and_a_folder_alone_goes_on() {
    let sandbox = sandbox();
    sandbox.expect(0, "run s.yaml --trials 150 --out whole");
    sandbox.expect(0, "run s.yaml --out longer");
    interrupt(&sandbox, "run s.yaml --trials 150 --out longer");
    sandbox.refuses("run s.yaml --out longer", "unfinished run with a different number of trials");
    assert!(simulated(&sandbox, "run s.yaml --trials 150 --out longer") < 4 * 120);
    assert_same_files(&sandbox, "longer", "whole");

    interrupt(&sandbox, "run s.yaml --trials 150 --out first");
    fs::remove_file(sandbox.path("s.yaml")).unwrap();
    assert!(simulated(&sandbox, "run first") < 4 * 150);
    assert_same_files(&sandbox, "first", "whole");
}

#[test]
fn a_folder_alone_runs_again_with_its_script_graph_and_options() {
    let sandbox = sandbox();
    sandbox.expect(0, "new fault mine");
    sandbox.write("graphs/tree.csv", "a,b\nb,c\nb,d\n");
    let options = "--seed 9 --trials 3 --set topology.kind=file --set topology.nodes=null";
    sandbox.expect(0, &format!("run mine.yaml {options} --set topology.path=graphs/tree.csv --out sent"));

    let referee = crate::sandbox();
    files(&sandbox.path("sent"))
        .iter()
        .for_each(|(name, text)| _ = referee.write(&format!("got/{name}"), text));
    assert!(referee.expect(0, "run got --out again").stderr.contains("Every row is the same"));
    assert_same_files(&referee, "again", "got");
    referee.expect(0, "run got --seed 1");
    assert_ne!(referee.read("reports/got-rerun/trials.csv"), referee.read("got/trials.csv"));
    assert_same_files(&referee, "got", "again");

    // Old rows must not be joined by rows from an edited copy.
    referee.write("got/inputs/1-tree.csv", "a,b\nb,c\nc,d\n");
    referee.refuses("run got --trials 4", "`inputs` folder");
    assert!(referee.expect(0, "run got").stderr.contains("The rows are not those"));
}

#[test]
fn an_edit_replaces_a_result_and_another_file_of_the_same_name_does_not() {
    let sandbox = sandbox();
    let unnamed = SCENARIO.replace("name: small", "").replace("trials: 30", "trials: 2");
    sandbox.write("p/a/scenario.yaml", &unnamed).write("p/b/scenario.yaml", unnamed.replace("12", "5"));
    sandbox.expect(0, "run p/a/scenario.yaml --out p/out");
    let first = sandbox.read("p/out/trials.csv");
    sandbox.refuses("run p/b/scenario.yaml --out p/out", "another scenario file");
    assert_eq!(sandbox.read("p/out/trials.csv"), first);

    fs::rename(sandbox.path("p"), sandbox.path("moved")).unwrap();
    sandbox.write("moved/a/scenario.yaml", unnamed.replace("12", "7"));
    sandbox.expect(0, "run moved/b/../a/scenario.yaml --out moved/out");
    assert_ne!(sandbox.read("moved/out/trials.csv"), first);
    sandbox.write("copy/scenario.yaml", unnamed.replace("12", "7"));
    sandbox.expect(0, "run copy/scenario.yaml --out moved/out");
    sandbox.expect(0, "run moved/b/scenario.yaml --out moved/out --force");
}

#[test]
fn a_script_that_failed_can_be_mended_and_run_again() {
    let sandbox = sandbox();
    sandbox.expect(0, "new fault mine");
    let (sound, run) = (sandbox.read("mine.luau"), "run mine.yaml --trials 2 --out out");
    let late_error = "assert(options.silence < 1000)";
    sandbox.write("mine.luau", sound.replace("local muted", &format!("{late_error}\nlocal muted")));
    assert!(sandbox.expect(3, run).stderr.contains("trial 4 failed"));
    sandbox.write("mine.luau", sound);
    sandbox.expect(0, run);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_without_locks_is_no_obstacle() {
    let sandbox = sandbox();
    sandbox.write("flock.c", "#include <errno.h>\n#include <stdio.h>\nint flock() { puts(\"no locks\"); errno = ENOLCK; return -1; }");
    let output = sandbox.run_capped(
        "cc -shared -fPIC flock.c -o flock.so && export LD_PRELOAD=./flock.so",
        "run s.yaml --trials 1",
    );
    assert!(output.code == 0 && output.stdout.contains("no locks"), "{output:?}");
}

#[test]
fn merged_shards_are_the_bytes_of_one_run() {
    let sandbox = sandbox();
    sandbox.expect(0, "run s.yaml --out whole");
    for shard in 0..3 {
        sandbox.expect(0, &format!("run s.yaml --shard {shard}/3 --out {shard}"));
    }
    sandbox.refuses("merge 0 2 --out merged", "shard 1/3 is missing");
    sandbox.refuses("run s.yaml --shard 3/3", "count from 0");
    sandbox.expect(0, "merge 2 0 1 --out merged");
    assert_same_files(&sandbox, "merged", "whole");
    fs::remove_dir_all(sandbox.path("merged/charts")).unwrap();
    sandbox.expect(0, "report merged");
    assert_same_files(&sandbox, "merged", "whole");
}

#[test]
fn junit_has_cases_without_expectations_and_errors_for_limits() {
    let sandbox = sandbox();
    for (status, limit, errors) in [(0, "1e6", 0), (3, "2", 4)] {
        sandbox.expect(
            status,
            &format!("run s.yaml --trials 2 --set expect=[] --set limits.events={limit} --out out"),
        );
        let junit = sandbox.read("out/junit.xml");
        assert!(junit.contains(&format!(r#"tests="4" failures="0" errors="{errors}" time="0""#)), "{junit}");
        assert_eq!((junit.matches("<testcase ").count(), junit.matches("<error ").count()), (4, errors));
    }
}

#[test]
fn compare_fails_on_slower_links_and_on_missing_cells() {
    let sandbox = sandbox();
    sandbox.expect(0, "run s.yaml --out old");
    sandbox.expect(0, "run s.yaml --set network.latency=30ms --out slow");
    sandbox.expect(0, "run s.yaml --set network.loss=0 --out fewer");
    assert!(sandbox.expect(0, "compare old old").stdout.contains("identical"));
    assert!(
        sandbox
            .expect(1, "compare old slow --markdown view/c.md --chart view/c.svg")
            .stdout
            .contains("stabilization_time_ms")
    );
    assert!(
        sandbox.read("view/c.md").contains("**worse**") && sandbox.read("view/c.svg").starts_with("<svg")
    );
    assert!(sandbox.expect(1, "compare old fewer").stdout.contains("missing cells"));
    let json: serde_json::Value =
        serde_json::from_str(&sandbox.expect(1, "compare old slow --json").stdout).unwrap();
    assert!(json["changes"].as_array().unwrap().iter().any(|change| change["judgement"] == "regressed"));
    sandbox.expect(2, "compare old nowhere");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_the_earlier_result_whole() {
    let sandbox = sandbox();
    sandbox.expect(0, "run s.yaml --out out");
    let before = files(&sandbox.path("out"));
    // A cap on the size of files stands in for a full disk.
    let output = sandbox.run_capped("trap '' XFSZ; ulimit -f 40", "run s.yaml --seed 2 --out out");
    assert!(output.code == 3 && output.stderr.contains("cannot write"), "{output:?}");
    let mut after = files(&sandbox.path("out"));
    after.retain(|name, _| !name.starts_with("faultgap-unfinished/"));
    assert!(after == before);
    assert!(sandbox.expect(0, "run s.yaml --seed 2 --out out").stderr.contains("Keeping"));
    sandbox.expect(0, "run s.yaml --seed 2 --out unbroken");
    assert_same_files(&sandbox, "out", "unbroken");
}

/// The fixture is never written again: it stands for the folders that users have kept.
#[test]
fn a_folder_of_format_1_still_opens() {
    let sandbox = sandbox();
    for (name, text) in files(&repository().join("tests/fixtures/format-1")) {
        sandbox.write(&format!("old/{name}"), text);
    }
    let stored: serde_json::Value = serde_json::from_str(&sandbox.read("old/summary.json")).unwrap();
    let folder = Folder::open(sandbox.path("old")).unwrap();
    let now = serde_json::json!(summarize(&folder).unwrap());
    for (cell, stored) in now["cells"].as_array().unwrap().iter().zip(stored["cells"].as_array().unwrap()) {
        let metrics = stored["metrics"].as_object().unwrap();
        assert!(metrics.len() > 25);
        for (name, then) in metrics {
            for pointer in ["/count", "/censored", "/min", "/median/value", "/mean/value", "/max"] {
                assert_eq!(cell["metrics"][name].pointer(pointer), then.pointer(pointer), "{name}{pointer}");
            }
        }
    }
    assert_eq!(now["expectations"].as_array().unwrap().len(), 4);
    assert_eq!(folder.manifest().metric("availability"), Some(&faultgap::metrics::AVAILABILITY));
    let row = folder.row(5).unwrap();
    assert!(row.episodes.len() == 2 && !row.outages.is_empty());
    assert!(folder.inputs().unwrap().files.contains_key("tree.csv"));
    assert_eq!(folder.pictures().unwrap().len(), 2);
    // The manifest stays as its own release wrote it, which alone can replay the trials.
    let manifest = || {
        let mut manifest: serde_json::Value =
            serde_json::from_str(&sandbox.read("old/manifest.json")).unwrap();
        manifest["files"].take();
        manifest
    };
    let before = manifest();
    for _ in 0..2 {
        assert!(sandbox.expect(0, "report old").stdout.contains("did not count missed strikes"));
    }
    assert_eq!(manifest(), before);
    assert_eq!(
        sandbox.read("old/trials.csv"),
        files(&repository().join("tests/fixtures/format-1"))["trials.csv"]
    );
    sandbox.expect(0, "compare old old");
}
