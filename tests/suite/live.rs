//! Live runs. Nothing here depends on how punctual the machine is.

use std::{
    fs,
    io::{BufRead, BufReader},
    net::UdpSocket,
    process::{Command, Stdio},
};

use faultgap::Catalogue;
use faultgap_kernel::{Outcome, TrialResult};
use faultgap_live::{LiveCounters, Sockets};
use faultgap_rules::Model;
use faultgap_tests::{Output, plan, plan_with};

use crate::sandbox;

const ONE_FAULT: &str = "
name: one
trials: 3
horizon: 2min
protocol: tree-contained
topology: {kind: random-tree, nodes: 10}
network: {latency: 2ms, loss: 30%}
start: legitimate
faults: [corrupt]
";

/// The first trial, after `before` has had its way with the sockets.
fn live_trial(yaml: &str, before: impl FnOnce(&Sockets)) -> (TrialResult, LiveCounters) {
    let plan = plan(yaml);
    let (cell, graph) = (&plan.cells[0], plan.cells[0].graph(0));
    let sockets = Sockets::bind(graph.node_count()).unwrap();
    before(&sockets);
    let (result, counters) = cell.run_live(graph, 0, sockets, Default::default());
    let count = |metric| result.record.named(metric).unwrap();
    assert_eq!(
        count("sent") + count("duplicated"),
        count("delivered") + count("dropped") + count("in_flight"),
        "{yaml}"
    );
    (result, counters)
}

fn send_to_every_node(sockets: &Sockets, datagrams: &[Vec<u8>]) {
    let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
    for address in sockets.addresses() {
        assert_eq!(address.ip().to_string(), "127.0.0.1");
        for datagram in datagrams {
            stranger.send_to(datagram, address).unwrap();
        }
    }
}

const EVERY_NODE_TALKS: &str = "
horizon: 2min
protocol: xu-srimani
topology: {kind: path, nodes: 4}
network: {latency: 1ms}
";

#[test]
fn a_live_result_has_its_simulation_beside_it() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", format!("{ONE_FAULT}expect: [{{metric: contamination_number, at_most: 1}}]"));
    let output = sandbox.expect(0, "live s.yaml");
    assert!(output.stderr.contains("real time"), "{output:?}");
    sandbox.expect(0, "run s.yaml");
    let live = |file: &str| sandbox.read(&format!("reports/one-live/{file}"));
    assert_eq!(live("simulation/trials.csv"), sandbox.read("reports/one/trials.csv"));
    assert_ne!(live("trials.csv"), live("simulation/trials.csv"));
    assert_eq!(live("trials.csv").lines().count(), 4);
    assert!(live("manifest.json").contains("\"reproducible\": false"));

    let summary: serde_json::Value = serde_json::from_str(&live("summary.json")).unwrap();
    let simulated: serde_json::Value = serde_json::from_str(&live("simulation/summary.json")).unwrap();
    assert_eq!(summary["simulation"], simulated["cells"]);
    assert!(summary["cells"][0]["metrics"]["datagrams"]["min"].as_f64().unwrap() > 0.0);

    let page = live("report.html");
    assert!(page.contains("Live beside the simulation") && page.contains("live and simulated"));
    assert!(page.contains("least punctual trial"));
    sandbox.expect(0, "report reports/one-live");
    assert_eq!(live("report.html"), page);

    sandbox.expect(0, "run s.yaml --out reports/one-live");
    assert!(!sandbox.path("reports/one-live/simulation").exists());
}

#[test]
fn every_protocol_with_a_transport_survives_the_wire() {
    let catalogue = Catalogue::default();
    let mut ran = 0;
    for entry in &catalogue.protocols {
        let yaml = |shape| {
            let topology = format!("topology: {{kind: {shape}, nodes: 5}}");
            format!(
                "protocol: {}\n{topology}\nnetwork: {{latency: 1ms}}\nstop: horizon\nhorizon: 30ms",
                entry.name
            )
        };
        let has_transport = |yaml: &String| {
            plan_with(&catalogue, yaml)
                .is_ok_and(|plan| plan.cells[0].protocol.describe().models.contains(&Model::Transport))
        };
        if let Some(yaml) = ["ring", "path"].map(yaml).into_iter().find(has_transport) {
            let (result, counters) = live_trial(&yaml, |_| {});
            assert_eq!((result.outcome, counters.rejected), (Outcome::Horizon, 0), "{yaml}");
            assert!(counters.datagrams > 0, "{yaml}");
            ran += 1;
        }
    }
    assert!(ran >= 4);
}

#[test]
fn every_heartbeat_is_a_datagram() {
    // A legitimate start sends nothing else, and the simulator skips them all.
    let yaml = format!("{EVERY_NODE_TALKS}start: legitimate\nstop: {{kind: held, for: 300ms}}");
    let (result, counters) = live_trial(&yaml, |_| {});
    let heartbeats = result.record.named("heartbeats").unwrap() as u64;
    assert_eq!(result.record.named("sent"), Some(0.0));
    // Each of the six links may have one that has yet to serve its latency.
    assert!(
        heartbeats >= 6 && (heartbeats - 6..=heartbeats).contains(&counters.datagrams),
        "{heartbeats} {counters:?}"
    );
}

#[test]
fn links_and_faults_act_as_in_a_simulation() {
    let gossip = "protocol: max-gossip\ntopology: {kind: ring, nodes: 6}\nhorizon: 60ms\n";
    let (result, counters) = live_trial(&format!("{gossip}network: {{loss: 100%}}"), |_| {});
    assert_eq!((counters.datagrams, result.record.named("informed")), (0, Some(1.0)));
    let (result, counters) = live_trial(&format!("{gossip}network: {{latency: 1h}}"), |_| {});
    assert_eq!((counters.datagrams, result.record.named("in_flight")), (0, result.record.named("sent")));

    let faults = "
horizon: 2min
protocol: xu-srimani
topology: {kind: star, nodes: 6}
network: {latency: 1ms, loss: 10%, duplicate: 20%, reorder: 20%, corrupt: 1%}
faults:
  - {kind: crash, nodes: [0], for: 20ms, recover: arbitrary}
  - {kind: pause, nodes: [0], for: 20ms}
  - {kind: partition, groups: [[1, 2], rest], for: 20ms}
  - {kind: corrupt, nodes: {random: 3}}
";
    let (result, counters) = live_trial(faults, |_| {});
    assert_eq!((&result.outcome, counters.rejected), (&Outcome::Settled, 0));
    assert_eq!(
        ["faults_applied", "leaders"].map(|metric| result.record.named(metric)),
        [Some(4.0), Some(1.0)]
    );
}

#[test]
fn foreign_datagrams_are_counted_and_dropped() {
    let plausible = [&1u64.to_le_bytes()[..], &[0; 11]].concat();
    let junk = [vec![], vec![0xff; 3], vec![0xff; 60_000], plausible];
    let (result, counters) = live_trial(EVERY_NODE_TALKS, |sockets| send_to_every_node(sockets, &junk));
    assert_eq!((result.outcome, counters.rejected, counters.lost), (Outcome::Settled, 4 * 4, 0));
    assert_eq!(result.record.named("leaders"), Some(1.0));
}

#[cfg(target_os = "linux")]
#[test]
fn datagrams_that_the_system_drops_are_written_off() {
    // Nothing reads the sockets until the trial runs, so this fills their buffers to the brim.
    let buffer: usize =
        fs::read_to_string("/proc/sys/net/core/rmem_default").unwrap().trim().parse().unwrap();
    let junk = vec![vec![0]; buffer / 256];
    // The first messages are due at once, and so leave before any socket is read.
    let yaml = EVERY_NODE_TALKS
        .replace("1ms}", "1ns}\nexecution: {kind: atomic, backoff: 2ms, retry: 4ms, heartbeat: 10ms}");
    let (result, counters) = live_trial(&yaml, |sockets| send_to_every_node(sockets, &junk));
    assert!(counters.lost > 0, "{counters:?}");
    assert_eq!((result.outcome, result.record.named("leaders")), (Outcome::Settled, Some(1.0)));
}

#[test]
fn what_cannot_run_live_is_refused_before_anything_is_written() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ONE_FAULT);
    sandbox.write("daemon.yaml", "protocol: ring-max\ntopology: {kind: ring, nodes: 4}\nexecution: central");
    let stderr = sandbox.expect(2, "live daemon.yaml").stderr;
    assert!(stderr.contains("daemon.yaml:3:1: execution: a daemon"), "{stderr}");
    sandbox.write("channel.yaml", include_str!("../../scenarios/coordination/arbitration.yaml"));
    assert!(sandbox.expect(2, "live channel.yaml").stderr.contains("sends no messages over links"));
    assert!(sandbox.expect(2, "live s.yaml --set topology.nodes=10001").stderr.contains("limit of 10000"));
    assert!(!sandbox.path("reports").exists());
}

#[cfg(unix)]
#[test]
fn the_limit_on_descriptors_bounds_nodes_and_trials_at_once() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", ONE_FAULT);
    let under = |limit: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("ulimit {limit} && exec \"$0\" live s.yaml --jobs 3")]);
        Output::of(shell.arg(sandbox.command("").get_program()).current_dir(sandbox.path("")))
    };
    let refused = under("-n 45");
    assert_eq!(refused.code, 2, "{refused:?}");
    assert!(refused.stderr.contains("need 46 file descriptors, and the limit is 45"), "{refused:?}");
    assert!(!sandbox.path("reports").exists());
    for (limit, at_once) in [("-n 46", "1 at a time"), ("-Sn 20", "3 at a time")] {
        let output = under(limit);
        assert!(output.code == 0 && output.stderr.contains(at_once), "{output:?}");
    }

    // Three small trials fit, or one large one. Any more would run out of descriptors.
    sandbox.write("s.yaml", format!("{ONE_FAULT}sweep: {{topology.nodes: [10, 60, 11]}}"));
    let mixed = under("-n 96");
    assert!(mixed.code == 0 && mixed.stderr.contains("3 at a time"), "{mixed:?}");
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_nothing_behind() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", format!("{ONE_FAULT}stop: horizon"));
    let mut child = sandbox.command("live s.yaml -vv").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("127.0.0.1:")));
    assert!(sandbox.path("reports").exists());
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    assert!(lines.any(|line| line.contains("a live run keeps nothing")));
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}
