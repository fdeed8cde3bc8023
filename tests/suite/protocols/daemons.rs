use faultgap_results::Outcome;
use faultgap_tests::{refusal, run};

use super::{assert_outcome, cell, configurations, history, steps};

/// Every node but node 0 is enabled, and stays so until it has copied node 0's value.
fn staircase(execution: &str) -> String {
    format!(
        "trials: 1\nprotocol: dijkstra\ntopology: {{kind: ring, nodes: 5}}\nstop: settled
start: {{kind: states, states: [0, 1, 2, 3, 4]}}\nexecution: {execution}"
    )
}

fn movers(yaml: &str) -> String {
    history(yaml).iter().filter(|moved| !moved.rule.is_empty()).map(|moved| moved.node.to_string()).collect()
}

#[test]
fn ordered_daemons_make_the_moves_worked_by_hand() {
    for (execution, expected, rounds) in [
        ("priority", "123", 1.0),
        ("{kind: priority, order: falling}", "434234", 1.0),
        ("{kind: priority, order: [3, 2]}", "323123", 1.0),
        ("round-robin", "123", 1.0),
        ("{kind: round-robin, order: falling}", "43214324", 3.0),
    ] {
        let yaml = staircase(execution);
        assert_eq!(movers(&yaml), expected, "{execution}");
        cell(&yaml).assert_all("rounds", rounds);
    }
}

#[test]
fn a_locally_central_daemon_moves_several_nodes_but_no_neighbours() {
    let yaml = "protocol: ring-max\ntopology: {kind: ring, nodes: 30}\nexecution: locally-central";
    let moves: Vec<_> = history(yaml).into_iter().filter(|moved| !moved.rule.is_empty()).collect();
    let steps: Vec<_> = moves.chunk_by(|a, b| a.step == b.step).collect();
    assert!(steps.iter().any(|step| step.len() > 3));
    for step in steps {
        assert!(step.iter().all(|a| step.iter().all(|b| (a.node + 1) % 30 != b.node)));
    }
}

#[test]
fn the_greedy_daemon_is_slower_than_chance_and_leaves_no_trace_of_its_trials() {
    for (protocol, shape) in [("xu-srimani", "random-tree"), ("ring-max", "ring"), ("dijkstra-3", "ring")] {
        let cells = run(&format!(
            "protocol: {protocol}\ntopology: {{kind: {shape}, nodes: 16}}\nstop: settled
sweep: {{execution: [central, greedy]}}"
        ));
        assert!(cells[1].mean("moves") > 1.1 * cells[0].mean("moves"), "{protocol}");
    }
    let yaml = staircase("greedy");
    let listed = movers(&yaml).chars().map(String::from).collect::<Vec<_>>().join(", ");
    let (greedy, replayed) =
        (cell(&yaml), cell(&staircase(&format!("{{kind: schedule, steps: [{listed}]}}"))));
    replayed.assert_all("schedule_misses", 0.0);
    for metric in ["moves", "steps", "rounds"] {
        assert_eq!(greedy.column(metric), replayed.column(metric), "{metric}");
    }
}

#[test]
fn a_schedule_passes_over_disabled_nodes_and_then_hands_over() {
    let yaml = staircase("{kind: schedule, steps: [0, [4, 2], [0, 1]]}");
    assert_eq!(steps(&yaml)[..2], ["2 copy, 4 copy", "1 copy"]);
    let trials = cell(&yaml);
    trials.assert_all("schedule_misses", 2.0);
    assert_outcome(&trials, Outcome::Settled);
    assert_outcome(&cell(&staircase("{kind: schedule, steps: [4], repeat_from: 0}")), Outcome::Settled);
}

#[test]
fn a_schedule_fixes_privileges_and_coins() {
    let given = |protocol: &str, states: &str, schedule: &str| {
        format!(
            "protocol: {protocol}\ntopology: {{kind: ring, nodes: 3}}\nhorizon: 1s
start: {{kind: states, states: {states}}}\nexecution: {{kind: schedule, {schedule}}}"
        )
    };
    for (privilege, rule) in [(0, "1 up"), (1, "1 down")] {
        let schedule = format!("steps: [{{node: 1, privilege: {privilege}}}]");
        assert_eq!(steps(&given("dijkstra-4", "[[0, 1], [1, 1], [1, 0]]", &schedule))[0], rule);
    }
    let tosses = |coin| {
        format!("[{{node: 0, coins: [{coin}]}}, {{node: 1, coins: [{coin}]}}, {{node: 2, coins: [{coin}]}}]")
    };
    let schedule = format!("daemon: synchronous, steps: [{}, {}], repeat_from: 0", tosses(1), tosses(0));
    let unlucky = given("herman", "[0, 0, 0]", &schedule);
    assert_eq!(configurations(&unlucky, "x")[..4], ["000", "111", "000", "111"]);
    assert_outcome(&cell(&unlucky), Outcome::Horizon);
    let out_of_range = given("israeli-jalfon", "[1, 1, 0]", "steps: [{node: 0, coins: [2]}]");
    cell(&out_of_range).assert_all("schedule_misses", 1.0);
}

#[test]
fn bad_daemons_are_refused() {
    for (execution, expected) in [
        ("{kind: schedule, steps: [1, 7]}", "there is no node `7`"),
        ("{kind: schedule, steps: [[1, 1]]}", "listed twice"),
        ("{kind: schedule, steps: [[]]}", "needs a node"),
        ("{kind: schedule, steps: [[1, 2]], daemon: central}", "one node at a time"),
        ("{kind: schedule, steps: [1], repeat_from: 1}", "counted from 0"),
        ("{kind: schedule, steps: [{node: 1, coin: [1]}]}", "did you mean `coins`"),
        ("{kind: schedule, steps: [{node: 1, bit: 2}]}", "0 or 1"),
        ("{kind: priority, order: [1, 2, 1]}", "listed twice"),
        ("{kind: round-robin, order: [5]}", "there is no node `5`"),
        ("{kind: greedy, candidates: 0}", "at least 1"),
    ] {
        let error = refusal(&staircase(execution));
        assert!(error.contains(expected), "{error}");
    }
}
