//! What `compare` tests when the scenario does not say.

use faultgap_tests::Sandbox;

use super::{SCORE, SCRIPTED, assert_says, one_line, with_columns};

/// Compares `yaml` with itself under one more `setting`, and gives what was printed.
#[track_caller]
fn compare(sandbox: &Sandbox, code: i32, yaml: &str, setting: &str) -> String {
    sandbox.write("s.yaml", yaml).expect(0, "run s.yaml --out old");
    sandbox.expect(0, &format!("run s.yaml --set {setting} --out new"));
    one_line(&sandbox.expect(code, "compare old new").stdout)
}

#[test]
fn any_clear_change_of_an_undeclared_column_fails() {
    for level in [5, 20] {
        let said =
            compare(&with_columns(&format!("x = {SCORE}")), 1, SCRIPTED, &format!("protocol.level={level}"));
        assert_says(&said, "Broken: 1 clear change.");
    }
    let declared = with_columns(&format!("x = {{ value = {SCORE}, better = 'lower' }}"));
    assert_says(&compare(&declared, 0, SCRIPTED, "protocol.level=5"), "1 improvement");
}

#[test]
fn fewer_nodes_informed_is_worse() {
    let yaml = "trials: 12\nhorizon: 150ms\nprotocol: max-gossip\ntopology: {kind: ring, nodes: 8}";
    assert_says(&compare(&crate::sandbox(), 1, yaml, "network.loss=1"), "worse all trials mean informed");
}

#[test]
fn a_longer_outage_is_worse_though_its_repair_is_no_slower() {
    let yaml = "trials: 12\nprotocol: tree-contained\ntopology: {kind: path, nodes: 6}\nstart: legitimate
measure: {window: {to: 4s}}\nfaults: [{kind: crash, nodes: leader, at: 1s, for: 50ms}]";
    assert_says(
        &compare(&crate::sandbox(), 1, yaml, "faults.0.for=2s"),
        "worse all trials mean availability",
    );
}

#[test]
fn a_metric_with_an_expectation_is_tested_and_so_are_heartbeats_with_sent() {
    let yaml = "trials: 12\nprotocol: ring-max\ntopology: {kind: ring, nodes: 6}\nexpect: [{metric: sent, at_least: 1}]";
    assert_says(&compare(&crate::sandbox(), 0, yaml, "name=other"), "sent, sent_and_heartbeats and settled.");
}

#[test]
fn too_few_trials_show_nothing() {
    let sandbox = with_columns(&format!("x = {{ value = {SCORE}, better = 'lower' }}"));
    let said = compare(&sandbox, 1, &SCRIPTED.replace("trials: 30", "trials: 4"), "protocol.level=900");
    assert_says(&said, "Not shown: 1 test with too few trials.");
    let json: serde_json::Value =
        serde_json::from_str(&sandbox.expect(1, "compare old new --json").stdout).unwrap();
    assert_eq!(json["status"], "not_shown");
}

#[test]
fn other_results_versions_are_compared_with_a_warning() {
    let sandbox = with_columns("");
    assert!(!compare(&sandbox, 0, SCRIPTED, "name=other").contains("results version"));
    let version = format!("\"results_version\": {}", faultgap_campaign::RESULTS_VERSION);
    sandbox.write(
        "old/manifest.json",
        sandbox.read("old/manifest.json").replace(&version, "\"results_version\": 1"),
    );
    assert_says(
        &sandbox.expect(0, "compare old new").stdout,
        "Warning: the old result has results version 1",
    );
}
