//! A split keeps a trial's past, and gives every source of chance another future.

use faultgap_kernel::{
    Course, Glance, Watcher,
    trace::{Trace, TraceEvent},
};
use faultgap_metrics::{MOVES, STABILIZATION_TIME};
use faultgap_tests::{plan, refusal, run};

const RING: &str = "topology: {kind: ring, nodes: 9}\n";
const STEADY: &str = "network: {latency: 1ms}\n";

/// In each, only the named source draws after the first 5 ms.
fn sources() -> Vec<(&'static str, String)> {
    let gossip = format!("{RING}protocol: {{kind: max-gossip, period: 2ms}}\nhorizon: 60ms\n");
    let rules = format!("{RING}protocol: dijkstra\nstop: horizon\nhorizon: 200ms\n");
    let lockstep = format!("{rules}execution: synchronous\n");
    vec![
        ("a daemon", format!("{RING}protocol: colouring\nexecution: central\nfaults: [{{kind: wipe, at: 5ms, nodes: all}}]")),
        ("coins", format!("{RING}protocol: herman\nstop: horizon\nhorizon: 40ms")),
        ("loss", format!("{gossip}network: {{latency: 1ms, loss: 0.3}}")),
        ("latency", format!("{gossip}network: {{latency: {{kind: uniform, min: 1ms, max: 2ms}}}}")),
        ("a link rule", format!("{gossip}{STEADY}faults: [{{kind: degrade, at: 0s, loss: 0.3}}]")),
        ("back-off", format!("{rules}{STEADY}execution: cached")),
        ("a process", format!("protocol: {{kind: raft, timeout: {{min: 10ms, max: 20ms}}}}\n{STEADY}stop: horizon\nhorizon: 99ms")),
        ("later strikes", format!("{lockstep}faults: [{{kind: corrupt, at: 20ms}}]")),
        ("a strike under way", format!("{gossip}{STEADY}faults: [{{kind: churn, at: 0s, mttf: 9ms, mttr: 1ms}}]")),
        ("bit errors", "protocol: {kind: bitwise-arbitration, bits: 16, channel: {slot: 1ms}}\ntopology: {kind: path, nodes: 4}\nnetwork: {corrupt: 0.2}".into()),
    ]
}

#[test]
fn a_split_keeps_the_past_and_changes_the_future() {
    // Those that were skipped show only once they are made up.
    let is_no_heartbeat =
        |(_, what): &(u64, TraceEvent)| !matches!(what, TraceEvent::Send { heartbeat: true, .. });
    for (source, scenario) in sources() {
        let trace_events = |splits: &str| {
            let trace = Trace::keeping(100_000);
            plan(&format!("{scenario}\n{splits}")).run_trial(0, trace.clone());
            let (past, future): (Vec<_>, Vec<_>) =
                trace.take().into_iter().filter(is_no_heartbeat).partition(|(time, _)| *time < 5_000_000);
            (past, future)
        };
        let [parent, one, other] =
            ["", "splits: [{at: 5ms, key: 1}]", "splits: [{at: 5ms, key: 2}]"].map(trace_events);
        assert!(parent.0 == one.0 && parent.0 == other.0, "{source}: the past has changed");
        assert!(parent.1 != one.1 && one.1 != other.1, "{source}: the future has not");
    }
}

#[test]
fn skipped_heartbeats_keep_the_draws_of_their_own_time() {
    let cells = run("
        trials: 40
        protocol: xu-srimani
        topology: {kind: random-tree, nodes: 8}
        network: {latency: {kind: uniform, min: 1ms, max: 30ms}, loss: 0.2}
        start: legitimate
        splits: [{at: 495ms, key: 1}]
        faults: [{kind: corrupt, at: 500ms, scope: node}]
        execution: {kind: cached, heartbeat: 10ms}
        sweep: {execution.every_heartbeat: [false, true]}");
    cells[0].assert_same_but(&cells[1], &["events"]);
}

#[test]
fn looking_changes_nothing() {
    struct Curious(u32);
    impl Watcher for Curious {
        fn look(&mut self, glance: &mut Glance) -> bool {
            _ = (glance.score(), glance.measure(&MOVES), glance.repair_time(&STABILIZATION_TIME, 0.0));
            self.0 += 1;
            true
        }

        fn end(&mut self, _: &mut Glance) {}
    }
    for (source, scenario) in sources() {
        let (plan, watcher) = (plan(&scenario), &mut Curious(0));
        let cell = &plan.cells[0];
        let watched = cell.follow(Course::new(&[], Some(watcher)), cell.graph(0), 0);
        assert!(watched == cell.sample(0).1, "{source}");
        assert!(watcher.0 > 5, "{source} had {} looks", watcher.0);
    }
}

#[test]
fn splits_are_in_order() {
    let splits = "splits: [{at: 2ms, key: 1}, {at: 1ms, key: 1}]";
    assert!(refusal(&format!("{RING}protocol: herman\n{splits}")).contains("order of time"));
}
