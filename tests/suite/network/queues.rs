//! Bandwidth and tail-drop queues, against arithmetic and the closed forms of queueing theory.

use faultgap_kernel::{Key, Time};
use faultgap_tests::{assert_near, run};
use rand::RngExt;

use super::rows;
use crate::links::{MS, arrivals_after};

/// 125 bytes take 1 ms.
const LINK: &str = "latency: 10ms, bandwidth: 1Mbit/s, message_size: 125";

/// When each message of a burst at time 0 reaches each node.
fn burst(network: &str, count: usize) -> [Vec<Time>; 2] {
    let arrived = arrivals_after(&format!("network: {{{network}}}"), vec![0; count]);
    arrived.map(|arrived| arrived.into_iter().map(|(_, time)| time).collect())
}

/// The waits in milliseconds of the messages that arrive, when sends are a Poisson process with this load.
fn poisson_waits(queue: &str, load: f64, count: usize) -> Vec<f64> {
    let mut draws = Key::new(1, 0).stream();
    let gaps: Vec<Time> =
        (0..count).map(|_| (-(1.0 - draws.random::<f64>()).ln() / load * 1e6) as Time).collect();
    let sent: Vec<Time> = gaps.iter().scan(0, |now, gap| Some(std::mem::replace(now, *now + gap))).collect();
    let [_, arrived] = arrivals_after(&format!("network: {{{LINK}, {queue}}}"), gaps);
    arrived.into_iter().map(|(number, time)| (time - sent[number as usize] - 11 * MS) as f64 / 1e6).collect()
}

#[test]
fn a_burst_arrives_when_arithmetic_says() {
    let first = |count| (1..=count).map(|place| (10 + place) * MS).collect::<Vec<_>>();
    assert_eq!(burst(LINK, 100), [first(100), first(100)]);
    // One is being sent, and ten wait.
    assert_eq!(burst(&format!("{LINK}, queue: 10"), 100), [first(11), first(11)]);
    assert_eq!(burst(&format!("{LINK}, links: [{{from: 0, to: 1, queue: 0}}]"), 5), [first(5), first(1)]);
    // A byte takes 0.8 ns, which the clock cannot show. A thousand still take 800.
    assert_eq!(burst("latency: 1ns, bandwidth: 10Gbit/s, message_size: 1", 1000)[0][999], 801);
    // Numbers below 128 are encoded in one byte, and the next ones in two.
    assert_eq!(burst("latency: 10ms, bandwidth: 8kbit/s", 130)[0][129], (10 + 128 + 2 * 2) * MS);
}

#[test]
fn waiting_is_that_of_an_m_d_1_queue() {
    for load in [0.3, 0.7] {
        let waits = poisson_waits("", load, 200_000);
        let mean = waits.iter().sum::<f64>() / waits.len() as f64;
        assert_near("mean wait", mean, load / (2.0 * (1.0 - load)), 0.04);
        let unhindered = waits.iter().filter(|&&wait| wait == 0.0).count();
        assert_near(
            "share that find the link idle",
            unhindered as f64 / waits.len() as f64,
            1.0 - load,
            0.02,
        );
    }
}

/// With no room to wait, Erlang's loss formula holds for any service time. With room for one, a departure leaves the
/// link idle only if nothing came during its service.
#[test]
fn a_full_queue_drops_what_the_closed_forms_say() {
    let load: f64 = 0.8;
    for (queue, through) in [("queue: 0", 1.0 / (1.0 + load)), ("queue: 1", 1.0 / ((-load).exp() + load))] {
        assert_near(queue, poisson_waits(queue, load, 50_000).len() as f64 / 50_000.0, through, 0.01);
    }
}

#[test]
fn drops_are_counted_by_cause() {
    // Each of two links is offered 1,000 messages, and can carry every other one.
    let cells = run(&format!(
        "trials: 20\nprotocol: {{kind: max-gossip, period: 500us}}\ntopology: {{kind: path, nodes: 2}}\nhorizon: 500ms
network: {{{LINK}, queue: 0}}
cases: {{plain: {{}}, lossy: {{network.loss: 20%}}, degraded: {{faults: [{{kind: degrade, at: 0s, loss: 20%}}]}}}}"
    ));
    for (cell, (by_loss, by_faults)) in cells.iter().zip([(0.0, 0.0), (200.0, 0.0), (0.0, 200.0)]) {
        cell.assert_all("sent", 2000.0);
        cell.assert_all("dropped_by_queue", 1000.0);
        cell.assert_mean("dropped_by_loss", by_loss, 0.0);
        cell.assert_mean("dropped_by_faults", by_faults, 0.0);
        cell.assert_mean("dropped", 1000.0 + by_loss + by_faults, 0.0);
    }
}

#[test]
fn heartbeats_take_their_turn_and_default_timers_leave_room() {
    let scenario = |every: bool| {
        run(&format!(
            "trials: 10\nprotocol: tree-contained\ntopology: {{kind: random-tree, nodes: 12}}\nstart: legitimate
faults: [{{kind: corrupt, at: 30s}}]\nexecution: {{kind: atomic, every_heartbeat: {every}}}
network: {{latency: 1ms, bandwidth: 1kbit/s, queue: 20}}"
        ))
        .remove(0)
    };
    let usual = scenario(false);
    assert_eq!(rows(&usual), rows(&scenario(true)));
    usual.assert_all("settled", 1.0);
    usual.assert_all("dropped_by_queue", 0.0);

    let one_narrow_link = &run("
        trials: 5
        protocol: xu-srimani
        topology: {kind: path, nodes: 40}
        network: {latency: 1ms, links: [{between: [20, 21], bandwidth: 1kbit/s, queue: 20}]}")[0];
    one_narrow_link.assert_all("settled", 1.0);
    one_narrow_link.assert_all("dropped_by_queue", 0.0);
}
