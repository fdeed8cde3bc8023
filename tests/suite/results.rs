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
    let (mut cut_short, run) = (0, "run s.yaml --trials 150 --out killed --resume --jobs 1");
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
            sandbox.refuses("report killed", "--resume");
        }
    }
    assert!(cut_short > 0, "no kill came in time");
    for _ in 0..2 {
        sandbox.expect(0, run);
        assert_same_files(&sandbox, "killed", "whole");
    }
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
    sandbox.expect(0, "run s.yaml --seed 2 --out out --resume");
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
    // The first report stores the migrated manifest, and the second reads that.
    for _ in 0..2 {
        assert!(sandbox.expect(0, "report old").stdout.contains("did not count missed strikes"));
    }
    assert_eq!(
        sandbox.read("old/trials.csv"),
        files(&repository().join("tests/fixtures/format-1"))["trials.csv"]
    );
    sandbox.expect(0, "compare old old");
}
