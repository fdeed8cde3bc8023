//! What the transports promise, on networks and faults drawn at random.

use faultgap_kernel::trace::Trace;
use faultgap_tests::{assert_near, plan, run};
use proptest::prelude::*;

fn protocol_on_its_shape() -> impl Strategy<Value = String> {
    let trees = (
        prop::sample::select(&["xu-srimani", "tree-contained"][..]),
        prop::sample::select(&["path", "star", "random-tree"][..]),
    );
    let rings = (prop::sample::select(&["ring-max", "ring-contained"][..]), Just("ring"));
    (prop_oneof![trees.clone(), trees, rings], 3..10u32, any::<u32>()).prop_map(
        |((protocol, shape), nodes, seed)| {
            format!("seed: {seed}\nprotocol: {protocol}\ntopology: {{kind: {shape}, nodes: {nodes}}}\n")
        },
    )
}

fn rough_network() -> impl Strategy<Value = String> {
    (0..=70u32, 0..=30u32, 0..=50u32).prop_map(|(loss, duplicate, reorder)| {
        format!("network: {{loss: {loss}%, duplicate: {duplicate}%, reorder: {reorder}%}}\n")
    })
}

fn faults(kinds: &'static [&'static str]) -> impl Strategy<Value = String> {
    let fault = (prop::sample::select(kinds), 0..1500u32, 1..400u32).prop_map(|(kind, at, span)| {
        format!("{{at: {at}ms, kind: {}}}", kind.replace("FOR", &format!("for: {span}ms")))
    });
    prop::collection::vec(fault, 0..6).prop_map(|faults| format!("faults: [{}]\n", faults.join(", ")))
}

const EVERY_KIND: &[&str] = &[
    "corrupt",
    "corrupt, scope: state, nodes: {random: 2}",
    "crash, FOR",
    "crash, FOR, recover: reset",
    "crash, FOR, recover: arbitrary",
    "wipe",
    "bit-flip, bit: 1",
    "garbage, messages: 3",
    "pause, FOR",
    "cut, FOR",
    "spike, delay: 70ms, FOR",
    "drift, rate: 1.7, FOR",
    "link-down, FOR",
    "leave, FOR",
    "join",
    "malicious, FOR",
    "degrade, corrupt: 30%, FOR",
];

proptest! {
    #![proptest_config(crate::seeded(150))]

    #[test]
    fn the_audit_never_fires_from_garbage(protocol in protocol_on_its_shape(), network in rough_network(), faults in faults(EVERY_KIND)) {
        let trials = &run(&format!("{protocol}{network}{faults}trials: 3\nexecution: {{kind: atomic, audit: true}}"))[0];
        trials.assert_all("settled", 1.0);
        trials.assert_all("leaders", 1.0);
        prop_assert_eq!(
            trials.sum("sent") + trials.sum("duplicated"),
            trials.sum("delivered") + trials.sum("dropped") + trials.sum("in_flight")
        );
    }

    #[test]
    fn skipping_heartbeats_changes_nothing_but_the_event_count(
        protocol in protocol_on_its_shape(),
        // Delays of a few ticks make simultaneous events the rule.
        network in prop_oneof![rough_network(), Just("network: {latency: 10ms, loss: 20%}\n".to_owned())],
        ties in any::<bool>(),
        faults in faults(EVERY_KIND),
        transport in prop::sample::select(&["atomic", "cached"][..]),
        start in prop::sample::select(&["legitimate", "random"][..]),
    ) {
        let mut scenario = format!("{protocol}{network}{faults}trials: 4\nstart: {start}\nexecution: {transport}\nhorizon: 60000ms\n");
        if ties && network.contains("latency") {
            scenario = scenario.replace("latency: 10ms", "latency: {kind: uniform, min: 1ms, max: 12ms}").replace("ms", "ns");
        }
        let cells = run(&format!("{scenario}sweep: {{execution.every_heartbeat: [false, true]}}"));
        for metric in cells[0].manifest.metrics.iter().map(|metric| metric.name).filter(|metric| *metric != "events") {
            prop_assert_eq!(format!("{:?}", cells[0].column(metric)), format!("{:?}", cells[1].column(metric)), "{}", metric);
        }
        prop_assert!(cells[0].sum("events") <= cells[1].sum("events"));
    }

    #[test]
    fn a_trace_changes_no_result(protocol in protocol_on_its_shape(), loss in 0..50u32, faults in faults(EVERY_KIND)) {
        let plan = plan(&format!("{protocol}{faults}network: {{loss: {loss}%}}"));
        prop_assert_eq!(plan.run_trial(0, Trace::default()).1, plan.run_trial(0, Trace::keeping(100)).1);
    }

    #[test]
    fn one_fault_never_spreads_over_atomic(protocol in protocol_on_its_shape(), network in rough_network()) {
        let protocol = protocol.replace("xu-srimani", "tree-contained").replace("ring-max", "ring-contained");
        let trials = &run(&format!("{protocol}{network}trials: 20\nstart: legitimate\nfaults: [corrupt]"))[0];
        for (metric, value) in [("settled", 1.0), ("contamination_radius", 0.0), ("restored", 1.0)] {
            trials.assert_all(metric, value);
        }
        let most_moves = if protocol.contains("tree-contained") { 2.0 } else { 10.0 };
        prop_assert!(trials.max("moves") <= most_moves);
    }
}

#[test]
fn only_cached_makes_wrong_moves() {
    let cells = run("
        trials: 30
        protocol: xu-srimani
        topology: {kind: random-tree, nodes: 64}
        start: {kind: random, scope: state}
        sweep: {execution: [atomic, cached]}");
    cells[0].assert_all("wrong_moves", 0.0);
    assert_near("share of wrong moves", cells[1].sum("wrong_moves") / cells[1].sum("moves"), 0.14, 0.15);
    for (cell, median) in cells.iter().zip([790.0, 440.0]) {
        assert_near("stabilization", cell.quantile("stabilization_time_ms", 0.5), median, 0.15);
    }
}

#[test]
fn one_fault_on_a_large_quiet_tree_takes_few_events() {
    let trials = &run("
        trials: 2
        protocol: tree-contained
        topology: {kind: random-tree, nodes: 50000}
        network: {loss: 30%}
        start: legitimate
        faults: [{kind: corrupt, at: 10s}]")[0];
    assert!(trials.max("events") < 5000.0);
    assert!(trials.mean("heartbeats") > 100.0 * 2.0 * 49_999.0);
}

#[test]
fn an_attempt_outlasts_a_very_slow_link() {
    let trials = &run("
        trials: 20
        protocol: tree-contained
        topology: {kind: path, nodes: 5}
        network: {latency: 5ms, links: [{between: [1, 2], latency: 700ms}]}
        execution: {kind: atomic, backoff: 10ms, retry: 20ms, heartbeat: 50ms}
        start: legitimate
        faults: [{kind: corrupt, nodes: [2]}]")[0];
    trials.assert_all("settled", 1.0);
    assert!(trials.mean("attempts") > trials.mean("moves"));
}

#[test]
fn a_detector_replaces_a_dead_leader_and_counts_its_mistakes() {
    let cells = run("
        trials: 10
        horizon: 30s
        protocol: xu-srimani
        topology: {kind: star, nodes: 6}
        start: legitimate
        faults: [{kind: crash, at: 1s, nodes: leader}]
        cases:
          none: {}
          patient: {execution.detector: timeout}");
    assert!(cells[0].rows.iter().all(|row| row.outcome.name() == "stuck"));
    cells[0].assert_all("leaders", 0.0);
    cells[1].assert_all("leaders", 5.0);
    cells[1].assert_all("false_suspicions", 0.0);
    // The twentieth heartbeat without a word falls 19 to 20 periods after the last word, which is up to one before.
    assert_eq!(cells[1].share("detection_time_ms", |ms| (1800.0..=2015.0).contains(&ms)), 1.0);
    // A heartbeat that arrives, then two that are lost, so that three of the receiver's own pass with no word. A rule
    // that never fires, and one latency for all, keep other frames and near misses out of the count.
    let quiet = &run("
        trials: 40
        horizon: 30s
        protocol: colouring
        topology: {kind: star, nodes: 6}
        start: legitimate
        network: {latency: 1us, loss: 30%}
        execution: {kind: cached, heartbeat: 100ms, backoff: 1h, detector: {kind: timeout, heartbeats: 3}}")
        [0];
    quiet.assert_all("sent", 0.0);
    quiet.assert_mean("false_suspicions", 0.7 * 0.3 * 0.3 * quiet.mean("heartbeats"), 0.0);
}
