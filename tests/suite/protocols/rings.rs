use std::collections::HashMap;

use faultgap_results::Outcome;
use faultgap_tests::{refusal, run};

use super::{assert_outcome, cell, configurations, steps};

fn ring(protocol: &str, nodes: u32, rest: &str) -> String {
    format!("protocol: {protocol}\ntopology: {{kind: ring, nodes: {nodes}}}\n{rest}\n")
}

/// One trial from the given states.
fn from(protocol: &str, states: &[impl ToString], rest: &str) -> String {
    let listed = states.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let start = format!("start: {{kind: states, states: [{listed}]}}");
    ring(protocol, states.len() as u32, &format!("trials: 1\n{start}\n{rest}"))
}

const WATCH: &str = "watch_failure: true\nhorizon: 2s";

#[test]
fn the_three_node_run_of_dijkstra_is_legitimate_from_step_3() {
    let yaml = from("dijkstra", &[2, 0, 2], "execution: synchronous");
    assert_eq!(configurations(&yaml, "x")[..6], ["202", "020", "102", "110", "111", "211"]);
    cell(&yaml).assert_all("steps", 3.0);
}

#[test]
fn dijkstra_cycles_with_one_value_too_few() {
    let lap = "execution: {kind: schedule, steps: [2, 1, 0, 3], repeat_from: 0}";
    let central = from("{kind: dijkstra, k: 2}", &[0, 1, 0, 0], &format!("{WATCH}\n{lap}"));
    let expected = ["0100", "0110", "0010", "1010", "1011", "1001", "1101", "0101", "0100"];
    assert_eq!(configurations(&central, "x")[..9], expected);
    assert_outcome(&cell(&central), Outcome::Horizon);
    cell(&central).assert_all("schedule_misses", 0.0);

    let lockstep = from("{kind: dijkstra, k: 3}", &[0, 2, 1, 0], &format!("{WATCH}\nexecution: synchronous"));
    assert_eq!(configurations(&lockstep, "x")[..4], ["0210", "1021", "2102", "0210"]);
    assert_outcome(&cell(&lockstep), Outcome::Horizon);
    cell(&ring("{kind: dijkstra, k: 3}", 4, "execution: greedy")).assert_all("settled", 1.0);
}

/// The longest central schedule of the K-state ring from `x`, last step first.
fn longest(x: Vec<usize>, known: &mut HashMap<Vec<usize>, Vec<usize>>) -> Vec<usize> {
    let n = x.len();
    let privileged: Vec<usize> = (0..n).filter(|&i| (x[i] == x[(i + n - 1) % n]) == (i == 0)).collect();
    if privileged.len() > 1 && !known.contains_key(&x) {
        let after = |i: usize| {
            let mut next = x.clone();
            next[i] = if i == 0 { (x[0] + 1) % n } else { x[i - 1] };
            [longest(next, known), vec![i]].concat()
        };
        let best = privileged.into_iter().map(after).max_by_key(Vec::len).unwrap();
        known.insert(x.clone(), best);
    }
    known.get(&x).cloned().unwrap_or_default()
}

#[test]
fn the_worst_schedules_of_dijkstra_replay() {
    for (nodes, worst) in [(4, 13.0), (5, 24.0), (6, 38.0)] {
        let start: Vec<usize> = [0].into_iter().chain((0..nodes - 1).rev()).collect();
        let mut schedule = longest(start.clone(), &mut HashMap::new());
        schedule.reverse();
        let trials =
            cell(&from("dijkstra", &start, &format!("execution: {{kind: schedule, steps: {schedule:?}}}")));
        trials.assert_all("steps", worst);
        trials.assert_all("schedule_misses", 0.0);
    }
}

/// Random starts on rings this small soon include the worst one.
#[test]
fn lockstep_worst_cases_are_reached_and_not_passed() {
    for (protocol, trials, worst) in [
        ("dijkstra", 1500, &[3.0, 5.0][..]),
        ("dijkstra-3", 1000, &[1.0, 2.0, 5.0, 6.0]),
        ("dijkstra-4", 1000, &[1.0, 3.0, 4.0]),
    ] {
        for (nodes, &worst) in (3..).zip(worst) {
            let rest = format!("trials: {trials}\nexecution: synchronous\nstop: settled");
            assert_eq!(cell(&ring(protocol, nodes, &rest)).max("steps"), worst, "{protocol} on {nodes}");
        }
    }
}

/// A random start needs no step exactly if it is legitimate.
#[test]
fn the_share_of_legitimate_configurations() {
    for (protocol, nodes, legitimate, all) in [
        ("dijkstra", 5, 85, 3125),
        ("dijkstra-3", 5, 45, 243),
        ("dijkstra-4", 5, 16, 256),
        ("huang", 3, 6, 27),
        ("huang-mutex", 3, 126, 729),
        ("itkis", 3, 1320, 8000),
        ("beauquier-token", 4, 972, 6561),
        ("beauquier", 3, 1344, 4096),
        ("beauquier", 5, 39_680, 1_048_576),
        ("herman", 5, 10, 32),
        ("israeli-jalfon", 3, 3, 7),
    ] {
        let daemon = if protocol == "herman" { "synchronous" } else { "central" };
        let trials =
            cell(&ring(protocol, nodes, &format!("trials: 2000\nexecution: {daemon}\nstop: settled")));
        let (found, share) = (trials.share("steps", |steps| steps == 0.0), legitimate as f64 / all as f64);
        assert!((found - share).abs() < 4.0 * (share * (1.0 - share) / 2000.0).sqrt(), "{protocol}: {found}");
    }
}

const PROTOCOLS: [(&str, &str); 10] = [
    ("huang", "central, locally-central, round-robin, priority, greedy, atomic"),
    ("huang-mutex", "central, locally-central, round-robin, priority, greedy, atomic"),
    ("itkis", "central, locally-central, round-robin, priority, greedy, atomic"),
    ("beauquier", "central, priority, greedy, distributed, synchronous, atomic"),
    ("beauquier-token", "central, priority, greedy, distributed, synchronous, atomic"),
    ("dijkstra", "central, priority, greedy, distributed, synchronous, atomic"),
    ("dijkstra-3", "central, priority, greedy, distributed, synchronous, atomic"),
    ("dijkstra-4", "central, priority, greedy, distributed, synchronous, atomic"),
    ("herman", "synchronous"),
    ("israeli-jalfon", "central, locally-central, round-robin, priority, greedy"),
];

#[test]
fn every_ring_protocol_converges_and_stays() {
    for (protocol, executions) in PROTOCOLS {
        let sweep = format!("trials: 6\nsweep: {{execution: [{executions}], topology.nodes: [7, 13]}}");
        for trials in run(&ring(protocol, 7, &sweep)) {
            trials.assert_all("settled", 1.0);
            trials.assert_all("relapses", 0.0);
            if ["huang", "huang-mutex", "itkis", "beauquier"].contains(&protocol) {
                trials.assert_all("leaders", 1.0);
            }
            if !["huang", "itkis"].contains(&protocol) {
                trials.assert_all("most_privileges", 1.0);
            }
        }
    }
}

#[test]
fn legitimate_starts_need_no_search_and_keep_their_leader() {
    for (protocol, executions) in PROTOCOLS {
        let daemon = executions.split(',').next().unwrap();
        let rest = format!("trials: 5\nexecution: {daemon}\nstart: legitimate");
        let trials = cell(&ring(protocol, 11, &rest));
        trials.assert_all("moves", 0.0);
        trials.assert_all("relapses", 0.0);
        assert!(!trials.column("leader_changes").iter().any(|&changes| changes > 0.0), "{protocol}");
        // One event would not be enough for a daemon to find the start.
        let at_once = format!("{rest}\nstop: settled\nlimits: {{events: 1}}");
        cell(&ring(protocol, 1009, &at_once)).assert_all("settled", 1.0);
    }
}

#[test]
fn every_ring_protocol_recovers_from_faults() {
    let faults = "faults: [{kind: corrupt, nodes: {random: 3}}, {kind: crash, for: 300ms, recover: reset},
  {kind: link-down, for: 200ms}, {kind: wipe, nodes: all}]";
    for (protocol, executions) in PROTOCOLS {
        let (first, last) = (executions.split(',').next().unwrap(), executions.rsplit(',').next().unwrap());
        for execution in [first, last] {
            let trials = cell(&ring(protocol, 7, &format!("trials: 10\nexecution: {execution}\n{faults}")));
            trials.assert_all("settled", 1.0);
            // A wipe may find nothing to change, as where it would take the last token.
            assert_eq!(trials.sum("faults_applied") + trials.sum("faults_missed"), 40.0);
            assert_eq!(trials.share("faults_applied", |strikes| strikes >= 3.0), 1.0);
        }
    }
}

#[test]
fn a_broken_ring_is_never_legitimate() {
    let rest = "execution: central\nstart: legitimate\nfaults: [crash]";
    assert_outcome(&cell(&ring("dijkstra", 50, rest)), Outcome::Stuck);
}

#[test]
fn expected_steps_of_the_randomized_rings() {
    // Three tokens at distances a, b and c take 4abc/n steps, which is the worst case when they are evenly spread.
    for (states, expected) in
        [(&[0, 0, 0][..], 4.0 / 3.0), (&[0, 0, 1, 1, 0], 3.2), (&[0, 1, 0, 0, 1, 0, 0, 1, 0], 12.0)]
    {
        let yaml = from("herman", states, "stop: settled").replace("trials: 1", "trials: 3000");
        cell(&yaml).assert_mean("steps", expected, 0.0);
    }
    for (nodes, expected) in [(3, 3.0), (7, 21.0), (10, 45.0)] {
        let yaml =
            from("israeli-jalfon", &vec![1; nodes], "stop: settled").replace("trials: 1", "trials: 2000");
        cell(&yaml).assert_mean("steps", expected, 0.0);
    }
    let yaml = from("beauquier-token", &["[0, 0]"; 3], "execution: central\nstop: settled");
    cell(&yaml.replace("trials: 1", "trials: 3000")).assert_mean("steps", 2.0, 0.0);
}

#[test]
fn israeli_jalfon_always_has_a_token() {
    assert!(refusal(&from("israeli-jalfon", &[0, 0, 0], "")).contains("rules this configuration out"));
    cell(&ring("israeli-jalfon", 3, "faults: [{kind: corrupt, count: 5}]")).assert_all("privileges", 1.0);
}

#[test]
fn huang_fails_outside_its_assumptions() {
    for (labels, leaders) in [([0, 2, 0, 2], 2.0), ([1, 3, 1, 3], 0.0)] {
        let trials = cell(&from("huang", &labels, &format!("{WATCH}\nexecution: central")));
        assert_outcome(&trials, Outcome::Stuck);
        trials.assert_all("leaders", leaders);
    }
    let lockstep = from("huang", &[0, 0, 0], &format!("{WATCH}\nexecution: synchronous"));
    assert_eq!(configurations(&lockstep, "b")[..4], ["000", "111", "222", "000"]);
    let from_zeros = from("huang", &[0; 5], "execution: central").replace("trials: 1", "trials: 300");
    assert_eq!(cell(&from_zeros).max("steps"), 15.0);
}

#[test]
fn a_node_of_huang_mutex_changes_its_label_before_it_passes_a_token() {
    let yaml =
        from("huang-mutex", &["[1, 0]", "[1, 1]", "[0, 0]"], "execution: {kind: schedule, steps: [0]}");
    assert_eq!(steps(&yaml)[0], "0 H");
}

#[test]
fn itkis_fails_outside_its_assumptions() {
    let at_rest = |labels: &str, daemon: &str| {
        let states: Vec<String> = labels.chars().map(|label| format!("[{label}, 0, 2]")).collect();
        cell(&from("itkis", &states, &format!("{WATCH}\nexecution: {daemon}")))
    };
    for (labels, daemon, outcome, leaders) in [
        ("0101", "central", Outcome::Stuck, 0.0),
        ("010010010", "central", Outcome::Horizon, 3.0),
        ("00000", "synchronous", Outcome::Horizon, 5.0),
    ] {
        let trials = at_rest(labels, daemon);
        assert_outcome(&trials, outcome);
        trials.assert_all("leaders", leaders);
    }
    cell(&ring("itkis", 101, "trials: 3\nexecution: central")).assert_all("leaders", 1.0);
}

#[test]
fn protocols_outside_their_assumptions_are_refused_with_the_reason() {
    for (protocol, nodes, execution, reason) in [
        ("huang", 9, "central", "use a prime such as 11"),
        ("huang-mutex", 4, "atomic", "4 is not prime"),
        ("itkis", 25, "central", "25 is not prime"),
        ("huang", 5, "distributed", "not meant to work under this execution"),
        ("herman", 4, "synchronous", "even number of tokens"),
        ("{kind: dijkstra, k: 3}", 5, "central", "fewer than 4 values"),
        ("{kind: dijkstra, k: 4}", 5, "distributed", "fewer than 5 values"),
    ] {
        let error = refusal(&ring(protocol, nodes, &format!("execution: {execution}")));
        assert!(error.contains(reason) && error.contains("watch_failure"), "{error}");
    }
    assert!(refusal(&ring("{kind: dijkstra, k: 1}", 3, WATCH)).contains("at least 2"));
}

#[test]
fn the_worked_fault_of_ring_contained_takes_eight_moves() {
    let states = ["[5, 3, 0, 0]", "[5, 4, 0, 0]", "[5, 0, 0, 0]", "[9, 0, 0, 0]", "[5, 2, 0, 0]"];
    let yaml = from("{kind: ring-contained, ids: [3, 1, 5, 2, 4]}", &states, "execution: synchronous");
    assert_eq!(
        steps(&yaml),
        ["3 ask, 4 ask", "2 answer, 3 repair", "2 answer, 3 answer, 4 withdraw", "3 answer"]
    );
}

#[test]
fn ring_contained_keeps_its_tight_bounds() {
    let rest =
        "trials: 1500\nstart: legitimate\nfaults: [corrupt]\nsweep: {execution: [central, distributed]}";
    for trials in run(&ring("ring-contained", 7, rest)) {
        trials.assert_all("contamination_number", 1.0);
        assert_eq!(trials.max("moves"), 9.0);
        assert_eq!(trials.max("contamination_radius_all"), 1.0);
        assert!(trials.max("containment_time_ms") <= 5.0 && trials.max("rounds") <= 5.0);
    }
}

#[test]
fn grants_and_privileges_are_counted() {
    // The token of the K-state ring visits each of 5 nodes once in 5 steps.
    let held = "execution: central\nstart: legitimate\nstop: {kind: held, for: 103ms}";
    cell(&ring("dijkstra", 5, held)).assert_all("fewest_grants", 20.0);
    // A new value at one node gives a privilege to it and to its right neighbour.
    let hit = cell(&ring("dijkstra", 9, "execution: central\nstart: legitimate\nfaults: [corrupt]"));
    assert_eq!(hit.max("most_privileges"), 3.0);
    hit.assert_all("privileges", 1.0);
    assert!(hit.mean("contamination_number") < 8.0, "the token's later laps are not contamination");
}

#[test]
fn the_default_hold_fits_any_horizon() {
    let yaml = ring("dijkstra", 20_000, "trials: 1\nexecution: central\nstart: legitimate\nhorizon: 10s");
    assert_outcome(&cell(&yaml), Outcome::Held);
    faultgap_tests::plan(&ring("dijkstra", 200_000, ""));
}
