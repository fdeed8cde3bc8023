//! Faults hit what they name, when they say.

use faultgap_kernel::trace::{Trace, TraceEvent};
use faultgap_metrics::FaultAction;
use faultgap_settings::Value;
use faultgap_tests::{assert_near, plan, run};

use crate::links::assert_distribution;

const PATH: &str = "protocol: xu-srimani\ntopology: {kind: path, nodes: 9}\nstart: legitimate\n";

/// All that happened in the first trial.
pub fn trace(yaml: &str) -> Vec<(u64, TraceEvent)> {
    let trace = Trace::keeping(usize::MAX);
    plan(yaml).run_trial(0, trace.clone());
    trace.take()
}

/// When, in ms, faults did `what`, and to which node.
fn acts(yaml: &str, what: FaultAction) -> Vec<(f64, u32)> {
    let act = |(time, trace_event): (u64, TraceEvent)| match trace_event {
        TraceEvent::Fault { action, nodes, .. } if action == what => Some((time as f64 / 1e6, nodes[0])),
        _ => None,
    };
    trace(yaml).into_iter().filter_map(act).collect()
}

fn victims(nodes: &str) -> Vec<Vec<u32>> {
    let yaml = format!("{PATH}execution: central\ntrials: 300\nfaults: [{{kind: corrupt, nodes: {nodes}}}]");
    run(&yaml)[0]
        .rows
        .iter()
        .map(|row| row.episodes[0].victims.split(' ').map(|id| id.parse().unwrap()).collect())
        .collect()
}

/// Node 4's level and parent just before and just after a fault, in each of 200 trials.
fn before_and_after(fault: &str) -> Vec<[(i64, i64); 2]> {
    let plan =
        plan(&format!("{PATH}execution: central\ntrials: 200\nfaults: [{{nodes: [4], at: 5ms, {fault}}}]"));
    let pair = |trial| {
        let trace = Trace::keeping(100);
        plan.run_trial(trial, trace.clone());
        let parts = |variables: &Value| (variables["x"].as_i64().unwrap(), variables["P"].as_i64().unwrap());
        let states = trace.take().into_iter().filter_map(|(_, trace_event)| match trace_event {
            TraceEvent::State { node: 4, variables } => Some(parts(&variables)),
            _ => None,
        });
        let states: Vec<_> = states.collect();
        [states[0], *states.last().unwrap()]
    };
    (0..200).map(pair).collect()
}

#[test]
fn victims_are_drawn_evenly_from_where_the_scenario_says() {
    let singles = victims("{random: 1}");
    for node in 0..9 {
        let hits = singles.iter().filter(|victims| victims[0] == node).count();
        assert!((12..=55).contains(&hits), "node {node} was hit {hits} times in 300");
    }
    let (pairs, triples) = (victims("{random: 2}"), victims("{random: 3}"));
    for ((one, two), three) in singles.iter().zip(&pairs).zip(&triples) {
        assert!(three.len() == 3 && two.contains(&one[0]) && two.iter().all(|node| three.contains(node)));
    }
    assert!(victims("{random: 2, among: leaves}").iter().all(|victims| victims == &[0, 8]));
    assert!(victims("{random: 3, among: internal}").concat().iter().all(|node| (1..8).contains(node)));
    assert!(victims("{random: 2, distance: 6}").iter().all(|victims| victims[1] - victims[0] == 6));
    assert!(victims("[7, 2]").iter().all(|victims| victims == &[2, 7]));
}

#[test]
fn the_leader_is_the_node_that_points_at_itself() {
    let yaml = format!("{PATH}faults: [{{kind: corrupt, nodes: leader}}]");
    let leads = |(_, trace_event): &(u64, TraceEvent)| match trace_event {
        TraceEvent::State { node, variables } if variables["P"] == *node => Some(*node),
        _ => None,
    };
    assert_eq!(Some(acts(&yaml, FaultAction::Corrupt)[0].1), trace(&yaml).iter().find_map(leads));
}

#[test]
fn damage_reaches_only_what_it_names() {
    let offsets = |fault| {
        before_and_after(fault)
            .iter()
            .map(|[old, new]| new.0 - old.0)
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert!(offsets("kind: corrupt").into_iter().eq(-9..=9));
    assert!(offsets("kind: corrupt, variables: [x], offset: 2").into_iter().eq([-2, -1, 1, 2]));
    assert!(offsets("kind: corrupt, offset: [3, 3]").into_iter().eq([3]));
    assert!(before_and_after("kind: corrupt").iter().all(|[old, new]| old != new));
    assert!(
        before_and_after("kind: corrupt, variables: [P]")
            .iter()
            .all(|[old, new]| old.0 == new.0 && old.1 != new.1)
    );
    assert!(
        before_and_after("kind: bit-flip, variables: [x]")
            .iter()
            .all(|[old, new]| (old.0 ^ new.0).count_ones() == 1 && old.1 == new.1)
    );
    assert!(before_and_after("kind: bit-flip, bit: 7").iter().all(|[old, new]| old.0 ^ new.0 == 128));
    assert!(before_and_after("kind: wipe").iter().all(|[_, new]| *new == (0, 4)));
}

#[test]
fn each_recovery_remembers_what_it_should() {
    let cells = run("
        trials: 50
        protocol: tree-contained
        topology: {kind: random-tree, nodes: 12}
        start: legitimate
        faults: [{kind: crash, at: 100ms, for: 1s, nodes: {random: 1, among: leaves}}]
        sweep: {faults.0.recover: [stable, reset, arbitrary]}");
    cells[0].assert_all("moves", 0.0);
    cells[1].assert_all("moves", 1.0);
    assert!(cells[2].mean("moves") >= 1.0 && cells[2].mean("attempts") != cells[1].mean("attempts"));
    for cell in cells {
        cell.assert_all("restored", 1.0);
        assert!(cell.episodes("duration_ms").iter().all(|&ms| ms == 1000.0));
    }
}

#[test]
fn overlapping_crashes_end_with_the_last() {
    let yaml = format!(
        "{PATH}faults: [{{kind: crash, nodes: [3], at: 1s, for: 5s}}, {{kind: crash, nodes: [3], at: 2s, for: 1s, recover: reset}}]"
    );
    assert_eq!(
        (acts(&yaml, FaultAction::Crash), acts(&yaml, FaultAction::Recover)),
        (vec![(1000.0, 3)], vec![(6000.0, 3)])
    );
    let trials = &run(&format!("{yaml}\ntrials: 1"))[0];
    assert_eq!(
        [trials.episodes("overlapped"), trials.episodes("duration_ms")],
        [[1.0, 1.0], [5000.0, 1000.0]]
    );
}

#[test]
fn a_crashed_node_is_silent_and_deaf() {
    let gossip = "trials: 5\nhorizon: 1s\nprotocol: max-gossip\ntopology: {kind: path, nodes: 3}\nnetwork: {latency: 1ms}";
    let trials = &run(&format!("{gossip}\nfaults: [{{kind: crash, nodes: [1], at: 0s}}]"))[0];
    for (metric, value) in [("sent", 200.0), ("delivered", 0.0), ("informed", 1.0)] {
        trials.assert_all(metric, value);
    }
    run(gossip)[0].assert_all("informed", 3.0);
}

#[test]
fn schedules_keep_their_times() {
    let times = |schedule: &str| {
        let yaml =
            format!("{PATH}execution: central\nhorizon: 200s\nfaults: [{{kind: corrupt, {schedule}}}]");
        acts(&yaml, FaultAction::Corrupt).into_iter().map(|(time, _)| time).collect::<Vec<f64>>()
    };
    assert_eq!(times("at: 250us"), [0.25]);
    assert_eq!(times("at: 1s, every: 2s, count: 3"), [1000.0, 3000.0, 5000.0]);
    assert_eq!(times("at: 0s, every: 50s"), [0.0, 50_000.0, 100_000.0, 150_000.0]);
    let gaps = times("at: 0s, every: {kind: exponential, mean: 100ms}")
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .collect();
    assert_distribution("gaps between Poisson faults", gaps, |ms| 1.0 - (-ms / 100.0).exp());
}

#[test]
fn a_settled_schedule_strikes_the_moment_that_the_last_fault_is_repaired() {
    let trials = &run(&format!(
        "{PATH}trials: 1\nfaults: [{{kind: corrupt, every: settled, count: 4}}, {{kind: crash, for: 1s}}, wipe]"
    ))[0];
    let [starts, spans, gaps] =
        ["at_ms", "observed_ms", "fault_gap_ms"].map(|metric| trials.episodes(metric));
    assert_eq!(trials.episodes("overlapped"), [0.0; 6]);
    (1..6).for_each(|index| assert_near("start", starts[index], starts[index - 1] + spans[index - 1], 1e-9));
    trials.assert_all("moves", trials.episodes("moves").iter().sum());
    trials.assert_all("fault_gap_ms", gaps.into_iter().fold(0.0, f64::max));
}

#[test]
fn churn_has_its_mean_times() {
    let yaml = "horizon: 2h\nprotocol: {kind: max-gossip, period: 1h}\ntopology: {kind: path, nodes: 2}
faults: [{kind: churn, at: 0s, nodes: [0], mttf: 3s, mttr: 1s}]";
    let (crashes, repairs) = (acts(yaml, FaultAction::Crash), acts(yaml, FaultAction::Recover));
    let spans = |from: &[(f64, u32)], to: &[(f64, u32)]| {
        from.iter().zip(to).map(|(from, to)| to.0 - from.0).collect()
    };
    assert_distribution("times to repair", spans(&crashes, &repairs), |ms| 1.0 - (-ms / 1000.0).exp());
    assert_distribution("times to failure", spans(&repairs, &crashes[1..]), |ms| 1.0 - (-ms / 3000.0).exp());
}

#[test]
fn a_malicious_node_forges_echoes_until_its_time_is_up() {
    let yaml = format!(
        "{PATH}trials: 20\nfaults: [{{kind: malicious, nodes: [4], at: 0s, for: 1s, period: 300ms}}]"
    );
    assert_eq!(acts(&yaml, FaultAction::Corrupt), [(0.0, 4), (300.0, 4), (600.0, 4), (900.0, 4)]);
    let trials = &run(&yaml)[0];
    trials.assert_all("settled", 1.0);
    assert!(trials.mean("forged_echoes") > 1.0 && trials.mean("wrong_moves") > 1.0);
}

#[test]
fn a_mode_change_gives_the_behaviour_of_the_new_options() {
    let base =
        "trials: 30\ntopology: {kind: random-tree, nodes: 24}\nexecution: central\nstart: legitimate\n";
    let moves = |threshold: u32, first: &str| {
        let yaml = format!(
            "{base}protocol: {{kind: tree-contained, threshold: {threshold}}}\nfaults: [{first}, {{kind: corrupt, nodes: all}}]"
        );
        let trials = run(&yaml).remove(0);
        (trials.mean("moves"), trials.standard_error("moves"), trials.column("moves"))
    };
    let nothing = "{kind: link-down, for: 1ns}";
    let changed = moves(10, "{kind: mode-change, options: {threshold: 0}, stagger: 1ms}");
    let (before, after) = (moves(10, nothing), moves(0, nothing));
    assert_ne!(changed.2, before.2);
    assert!((changed.0 - after.0).abs() < 4.0 * changed.1.hypot(after.1));
    let staggered = format!(
        "{base}protocol: tree-contained\nfaults: [{{kind: mode-change, options: {{threshold: 0}}, nodes: [5, 2], stagger: 1s, for: 5s}}]"
    );
    assert_eq!(acts(&staggered, FaultAction::Reconfigure), [(0.0, 5), (1000.0, 2), (5000.0, 5), (6000.0, 2)]);
}

#[test]
fn each_part_of_a_changing_tree_has_one_leader() {
    let cells = run(&format!(
        "{PATH}trials: 10
cases:
  split: {{faults: [link-down]}}
  mended: {{faults: [{{kind: link-down, for: 2s}}]}}
  gone: {{faults: [{{kind: leave, nodes: [2, 6]}}]}}
  back: {{faults: [{{kind: leave, nodes: [2, 6], for: 2s}}]}}
  joined: {{faults: [{{kind: join, nodes: [4], at: 1s}}]}}
  bridged: {{faults: [{{kind: link-up, between: [3, 4], at: 1s}}]}}
measure: {{window: {{to: 1s}}}}
sweep: {{execution: [central, atomic]}}"
    ));
    for (cells, leaders) in cells.chunks(2).zip([2.0, 1.0, 3.0, 1.0, 1.0, 1.0]) {
        cells.iter().for_each(|cell| cell.assert_all("leaders", leaders));
        cells.iter().for_each(|cell| cell.assert_all("settled", 1.0));
    }
    cells[8..].iter().for_each(|cell| cell.assert_all("availability", 1.0));
    assert!(cells[8..].iter().all(|cell| cell.share("moves", |moves| moves > 0.0) == 1.0));
}

#[test]
fn a_new_edge_carries_messages_only_once_it_is_there() {
    let cells = run("
        trials: 5
        horizon: 100ms
        protocol: {kind: max-gossip, period: 1ms}
        topology: {kind: path, nodes: 200}
        network: {latency: 9.5ms}
        faults: [{kind: link-up, between: [0, 199]}]
        sweep: {faults.0.at: [0s, 99ms]}");
    assert!(cells[0].mean("informed") > 1.7 * cells[1].mean("informed"));
}

#[test]
fn a_censored_trial_has_counts_but_no_times() {
    let cells = run(&format!(
        "{PATH}trials: 3\nfaults: [{{kind: corrupt, nodes: all}}]\ncases: {{short: {{horizon: 80ms}}, held: {{stop: {{kind: held, for: 2s}}}}}}"
    ));
    cells[0].assert_all("settled", 0.0);
    assert!(
        cells[0].max("stabilization_time_ms").is_nan()
            && cells[0].max("fault_gap_ms").is_nan()
            && cells[0].sum("moves") > 0.0
    );
    assert_eq!([cells[0].rows[0].outcome.name(), cells[1].rows[0].outcome.name()], ["horizon", "held"]);
    assert!(cells[1].mean("heartbeats") > 16.0 * 20.0);
    let limited =
        &run(&format!("{PATH}trials: 3\nfaults: [{{kind: corrupt, nodes: all}}]\nlimits: {{events: 50}}"))[0];
    limited.assert_all("events", 50.0);
    assert!(limited.rows.iter().all(|row| row.outcome.name() == "limit"));
}

#[test]
fn a_strike_that_hits_nothing_changes_nothing() {
    let rows = |more: &str| {
        let crash = "{kind: crash, nodes: leader, at: 1s}";
        let yaml = format!(
            "{PATH}trials: 3\nhorizon: 9s\nexecution: {{kind: atomic, detector: timeout}}\nfaults: [{crash}{more}]"
        );
        run(&yaml).remove(0)
    };
    let (missed, plain) = (rows(", {kind: corrupt, nodes: leader, at: 2s}"), rows(""));
    missed.assert_all("faults_missed", 1.0);
    missed.assert_same_but(&plain, &["faults_missed"]);
    let ends_down = "faults: [{kind: crash, nodes: [0], at: 0s}, {kind: corrupt, nodes: {random: 2, distance: 8}, at: 1s}]";
    run(&format!("{PATH}trials: 3\n{ends_down}"))[0].assert_all("faults_applied", 1.0);
}

#[test]
fn a_network_with_every_node_down_is_not_available() {
    let trials = &run(&format!(
        "{PATH}trials: 3\nfaults: [{{kind: crash, nodes: all, at: 1s, for: 1s}}]\nmeasure: {{window: {{to: 4s}}}}"
    ))[0];
    trials.assert_all("availability", 0.75);
}

#[test]
fn a_fault_that_never_lets_time_pass_ends_at_a_limit() {
    let trials = &run(&format!("{PATH}trials: 1\nfaults: [{{kind: cut, every: settled}}]"))[0];
    assert!(trials.rows[0].outcome.name() == "limit" && trials.max("faults_applied") < 2000.0);
}
