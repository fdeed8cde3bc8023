use faultgap_tests::Sandbox;
use serde_json::Value;

use super::{json, rerun, ring};
use crate::sandbox;

/// Shrinks the trial that the summary names, with one job and with three.
fn shrink(sandbox: &Sandbox, scenario: &str) -> Value {
    sandbox.write("s.yaml", scenario).expect(1, "run s.yaml --trials 10 --out result");
    let summary: Value = serde_json::from_str(&sandbox.read("result/summary.json")).unwrap();
    let trial = &summary["expectations"][0]["trial"];
    let [_, shrunk] = [3, 1].map(|jobs| {
        json(
            sandbox,
            0,
            &format!("shrink result --trial {trial} --budget 1e7 --jobs {jobs} --out {jobs}/small.yaml"),
        )
    });
    assert_eq!(sandbox.read("1/small.yaml"), sandbox.read("3/small.yaml"));
    shrunk
}

#[test]
fn a_spreading_fault_shrinks_to_one_victim_on_the_fewest_nodes() {
    let sandbox = sandbox();
    let scenario = "
        protocol: xu-srimani
        topology: {kind: random-tree, nodes: 40}
        network: {loss: 10%, duplicate: 5%}
        start: legitimate
        faults: [{kind: crash, for: 50ms}, {kind: corrupt, nodes: {random: 3}, count: 2, every: settled}]
        expect: [{metric: contamination_number, at_most: 3}]";
    let shrunk = shrink(&sandbox, scenario);
    let after = &shrunk["after"];
    assert_eq!([&after["nodes"], &after["faults"], &after["victims"]], [4, 1, 1]);
    assert!(!sandbox.read("1/small.yaml").contains("network"));
    assert_eq!(rerun(&sandbox, 1, &shrunk["file"])("contamination_number"), "4");
}

#[test]
fn a_long_run_shrinks_to_one_step_past_the_bound() {
    let sandbox = sandbox();
    let shrunk =
        shrink(&sandbox, &(ring("dijkstra", 30, "central") + "expect: [{metric: steps, at_most: 6}]"));
    // On 3 nodes no run has more than 2 steps.
    assert_eq!(shrunk["after"]["nodes"], 4);
    assert!(sandbox.read("1/small.yaml").contains("kind: schedule"));
    assert_eq!(rerun(&sandbox, 1, &shrunk["file"])("steps"), "7");
}

#[test]
fn a_network_from_a_file_shrinks_too() {
    let sandbox = sandbox();
    sandbox.write("tree.csv", (1..30).map(|node| format!("n{},n{node}\n", node / 3)).collect::<String>());
    let scenario = "{protocol: xu-srimani, topology: {kind: file, path: tree.csv}, execution: central,
        start: legitimate, faults: [corrupt], expect: [{metric: contamination_radius, at_most: 1}]}";
    let shrunk = shrink(&sandbox, scenario);
    assert_eq!(shrunk["after"]["nodes"], 3);
    assert_eq!(rerun(&sandbox, 1, &shrunk["file"])("contamination_radius"), "2");
}

#[test]
fn a_trial_that_did_not_fail_is_refused() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra", 4, "central")).expect(0, "run s.yaml --trials 2 --out result");
    assert!(
        sandbox
            .expect(2, "shrink result --trial 1 --out small.yaml")
            .stderr
            .contains("within every expectation")
    );
    assert!(sandbox.expect(2, "shrink result --trial 2 --out small.yaml").stderr.contains("no trial 2"));
    assert!(!sandbox.path("small.yaml").exists());
}

#[test]
fn what_replay_refuses_is_not_shrunk() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ring("dijkstra", 4, "central")).expect(0, "run s.yaml --trials 1 --out result");
    let sound = sandbox.read("result/manifest.json");
    for (old, new, reason) in [
        ("\"reproducible\": true", "\"reproducible\": false", "live run"),
        ("\"results_version\": ", "\"results_version\": 99", "results version 99"),
    ] {
        sandbox.write("result/manifest.json", sound.replace(old, new));
        assert!(sandbox.expect(2, "shrink result --trial 0").stderr.contains(reason));
    }
}

#[test]
fn a_name_keeps_characters_that_yaml_must_escape() {
    let sandbox = sandbox();
    let name = r"a\ufffe\uffff\u007f\u0085\u2028\ufeffb";
    let rest = format!("name: \"{name}\"\nexpect: [{{metric: steps, at_most: 0}}]");
    let shrunk = shrink(&sandbox, &(ring("dijkstra", 4, "central") + &rest));
    assert!(sandbox.read("1/small.yaml").contains(name));
    assert_eq!(rerun(&sandbox, 1, &shrunk["file"])("steps"), "1");
}
