//! `check` says of each expectation no more than it has shown.

use super::{json, rerun, ring};
use crate::sandbox;

const ONE_FAULT: &str = "start: legitimate\nfaults: [corrupt]\n";

#[test]
fn a_bound_that_the_transport_breaks_is_not_said_to_hold() {
    let sandbox = sandbox();
    let tree =
        "protocol: tree-contained\ntopology: {kind: path, nodes: 4}\nexpect: [{metric: moves, at_most: 1}]\n";
    sandbox.write("s.yaml", format!("{tree}{ONE_FAULT}")).expect(1, "run s.yaml --trials 500 --out r");
    let text = sandbox.expect(0, "check s.yaml --containment").stdout;
    assert!(text.contains("not judged: moves at most 1 in every trial (proved only for the central daemon)"));
    assert!(!text.contains("holds") && !text.contains("Passed"), "{text}");
    let text = sandbox.expect(0, "check s.yaml --containment --set execution=central").stdout;
    assert!(text.ends_with("holds:  moves at most 1 in every trial\nPassed.\n"), "{text}");
}

#[test]
fn every_expectation_is_judged_or_listed() {
    let sandbox = sandbox();
    let tokens = ring("dijkstra", 4, "central");
    let drawn = ring("ring-max", 3, "central") + ONE_FAULT;
    let (narrow, brief) =
        (tokens.clone() + "check: {domain: {x: [0, 1]}}\n", tokens.clone() + "horizon: 5ms\n");
    for (scenario, options, expect, reason) in [
        (&tokens, "", "metric: settled, equals: 1", None),
        (&tokens, "", "metric: rounds, at_most: 13", None),
        (&tokens, "", "metric: steps, stat: mean, at_most: 13", None),
        (&tokens, "", "metric: steps, stat: mean, at_most: 12", Some("statistic")),
        (&tokens, "", "metric: rounds, at_most: 0", Some("ceiling")),
        (&tokens, "", "metric: steps, equals: 13", Some("upper bounds")),
        (&tokens, "", "metric: relapses, at_most: 5", Some("does not measure")),
        (&tokens, "--containment", "metric: steps, at_most: 99", Some("--containment")),
        (&tokens, "--containment", "metric: contamination_number, at_most: 0", Some("no fault")),
        (&brief, "", "metric: settled, equals: 1", Some("horizon")),
        (&narrow, "", "metric: steps, at_most: 99", Some("check.domain")),
        (&drawn, "--containment", "metric: moves, at_most: 99", Some("first trial's identifiers")),
    ] {
        sandbox.write("s.yaml", format!("{scenario}expect: [{{{expect}}}]"));
        let verdict = json(&sandbox, 0, &format!("check s.yaml {options}"));
        assert_eq!(verdict["expectations"][0]["holds"] == true, reason.is_none(), "{expect}");
        let given = verdict["not_judged"][0]["reason"].as_str();
        assert!(
            given.zip(reason).map_or(given == reason, |(given, reason)| given.contains(reason)),
            "{verdict}"
        );
    }
}

#[test]
fn a_bound_on_the_time_of_repair_is_broken_by_the_longest_run() {
    let sandbox = sandbox();
    sandbox.write(
        "s.yaml",
        ring("dijkstra", 5, "central") + "expect: [{metric: stabilization_time_ms, at_most: 1}]",
    );
    let verdict = json(&sandbox, 1, "check s.yaml");
    assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("stabilization_time_ms"), "24");
}
