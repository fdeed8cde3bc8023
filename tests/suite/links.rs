//! Links deliver what they are set to: each rate, burst length and distribution against its closed form.

use std::{cell::RefCell, rc::Rc};

use faultgap_kernel::{
    Network, Process, Simulation, Stream, Subject, Time, Timer, fault::Disturbance, trace::Trace,
};
use faultgap_tests::{assert_near, plan};

const MESSAGES: u32 = 40_000;
pub const MS: Time = 1_000_000;
const GARBLED: u32 = 1 << 31;

/// The numbers that reach each node, with their times.
type BothEnds = [Vec<(u32, Time)>; 2];
type Cdf = fn(f64) -> f64;

/// Both ends of an edge send the numbers from 0, each followed by its gap, and note what arrives.
struct Probe {
    gaps: Vec<Time>,
    next: [u32; 2],
    arrivals: Rc<RefCell<BothEnds>>,
}

impl Subject for Probe {}

impl Process for Probe {
    type Message = u32;
    const TIMERS: u32 = 1;

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn start(&mut self, network: &mut Network<u32>) {
        (0..2).for_each(|node| network.set_timer_at(node, 0, 0));
    }

    fn on_timer(&mut self, node: u32, _: Timer, network: &mut Network<u32>) {
        while let Some(&gap) = self.gaps.get(self.next[node as usize] as usize) {
            network.broadcast(node, &self.next[node as usize]);
            self.next[node as usize] += 1;
            if gap > 0 {
                network.set_timer(node, 0, gap);
                break;
            }
        }
    }

    fn on_message(&mut self, node: u32, _: u32, number: u32, network: &mut Network<u32>) {
        self.arrivals.borrow_mut()[node as usize].push((number, network.now()));
    }

    fn on_disturbance(&mut self, _: &Disturbance, _: &mut Network<u32>) {}

    fn garble(&mut self, _: u32, number: &mut u32, _: &mut Stream) {
        *number |= GARBLED;
    }
}

pub fn arrivals(settings: &str, count: u32, gap: Time) -> BothEnds {
    arrivals_after(settings, vec![gap; count as usize])
}

/// What reaches each node, in order. Every message must be accounted for.
pub fn arrivals_after(settings: &str, gaps: Vec<Time>) -> BothEnds {
    let count = gaps.len() as u32;
    let plan = plan(&format!(
        "protocol: {{kind: max-gossip, period: 1h}}\ntopology: {{kind: path, nodes: 2}}\n{settings}"
    ));
    let (cell, arrivals) = (&plan.cells[0], Rc::<RefCell<[Vec<_>; 2]>>::default());
    let probe = Probe { gaps, next: [0; 2], arrivals: arrivals.clone() };
    let result = cell
        .trial
        .run(cell.graph(0), cell.key(0), Trace::default(), |stage| Box::new(Simulation::new(probe, stage)));
    let [sent, duplicated, delivered, dropped, in_flight] =
        ["sent", "duplicated", "delivered", "dropped", "in_flight"]
            .map(|metric| result.record.named(metric).unwrap());
    let arrivals = arrivals.take();
    assert_eq!((sent, delivered), (f64::from(2 * count), arrivals.concat().len() as f64));
    assert_eq!(sent + duplicated, delivered + dropped + in_flight);
    arrivals
}

pub fn one_way(settings: &str) -> Vec<(u32, Time)> {
    arrivals(settings, MESSAGES, MS)[1].clone()
}

pub fn delays_ms(arrivals: &[(u32, Time)]) -> Vec<f64> {
    arrivals.iter().map(|&(number, time)| (time - Time::from(number) * MS) as f64 / 1e6).collect()
}

/// The same settings on the network, and as a fault that lasts throughout.
fn both_ways(settings: &str) -> [Vec<(u32, Time)>; 2] {
    [
        format!("network: {{latency: 10ms, {settings}}}"),
        format!("network: {{latency: 10ms}}\nfaults: [{{kind: degrade, at: 0s, {settings}}}]"),
    ]
    .map(|scenario| one_way(&scenario))
}

fn share(count: usize) -> f64 {
    count as f64 / f64::from(MESSAGES)
}

/// Kolmogorov and Smirnov's test, at the 0.1% level.
#[track_caller]
pub fn assert_distribution(what: &str, mut samples: Vec<f64>, cdf: impl Fn(f64) -> f64) {
    samples.sort_by(f64::total_cmp);
    let count = samples.len() as f64;
    let distance = (0..)
        .zip(&samples)
        .map(|(rank, &x): (u32, _)| (cdf(x) - (f64::from(rank) + 0.5) / count).abs())
        .fold(0.0, f64::max);
    assert!(distance < 1.95 / count.sqrt(), "{what}: distance {distance} over {count} samples");
}

#[test]
fn latencies_follow_their_distributions() {
    // Within 0.0002 of the normal distribution function.
    fn normal(z: f64) -> f64 {
        1.0 / (1.0 + (-1.5976 * z - 0.070566 * z.powi(3)).exp())
    }
    let cases: [(&str, Cdf); 5] = [
        ("uniform, min: 5ms, max: 15ms", |x| (x - 5.0) / 10.0),
        ("exponential, base: 1ms, mean: 2ms", |x| 1.0 - (-(x - 1.0) / 2.0).exp()),
        ("normal, mean: 4ms, deviation: 4ms", |x| (normal((x - 4.0) / 4.0) - normal(-1.0)) / normal(1.0)),
        ("log-normal, median: 8ms, sigma: 0.7", |x| normal((x / 8.0).ln() / 0.7)),
        ("pareto, min: 2ms, shape: 1.5", |x| 1.0 - (2.0 / x).powf(1.5)),
    ];
    for (latency, cdf) in cases {
        assert_distribution(
            latency,
            delays_ms(&one_way(&format!("network: {{latency: {{kind: {latency}}}}}"))),
            cdf,
        );
    }
    let delays = delays_ms(&one_way("network: {latency: {kind: empirical, samples: [1ms, 1ms, 1ms, 9ms]}}"));
    assert!(delays.iter().all(|delay| [1.0, 9.0].contains(delay)));
    assert_near(
        "share of the rare delay",
        share(delays.iter().filter(|&&delay| delay == 9.0).count()),
        0.25,
        0.04,
    );
}

#[test]
fn loss_has_its_rate_and_its_bursts() {
    for (loss, burst) in [("30%", 1.0 / 0.7), ("{kind: bursty, rate: 30%, burst: 5}", 5.0)] {
        for arrived in both_ways(&format!("loss: {loss}")) {
            let runs: Vec<u32> =
                arrived.windows(2).map(|pair| pair[1].0 - pair[0].0 - 1).filter(|&run| run > 0).collect();
            assert_near("loss", 1.0 - share(arrived.len()), 0.3, 0.08);
            assert_near("burst", f64::from(runs.iter().sum::<u32>()) / runs.len() as f64, burst, 0.08);
        }
    }
    assert!(one_way("network: {loss: 1}").is_empty());
}

#[test]
fn duplication_corruption_and_reordering_have_their_rates() {
    for arrived in both_ways("duplicate: 20%") {
        assert_near("duplicates", share(arrived.len()) - 1.0, 0.2, 0.04);
    }
    for arrived in both_ways("corrupt: 20%") {
        assert_near(
            "corrupted",
            share(arrived.iter().filter(|(number, _)| number & GARBLED != 0).count()),
            0.2,
            0.04,
        );
    }
    for arrived in both_ways("reorder: 20%") {
        let held: Vec<f64> = delays_ms(&arrived).into_iter().filter(|&delay| delay > 10.0).collect();
        assert_near("held back", share(held.len()), 0.2, 0.04);
        assert_distribution("time held back", held, |x| (x - 10.0) / 100.0);
    }
}

/// Rounded to whole nanoseconds, with 0 taken as 1, the mean of an exponential of mean m is e^(-1/2m) / (1 - e^(-1/m)),
/// plus the chance of 0.
#[test]
fn an_exponential_latency_of_a_few_ticks_is_only_rounded() {
    let delays = delays_ms(&one_way("network: {latency: {kind: exponential, mean: 5ns}}"));
    let exact = (-0.1_f64).exp() / (1.0 - (-0.2_f64).exp()) + 1.0 - (-0.1_f64).exp();
    assert_near("mean", 1e6 * delays.iter().sum::<f64>() / delays.len() as f64, exact, 0.02);
}

#[test]
fn fifo_keeps_the_order_of_sending() {
    assert!(!one_way("network: {reorder: 20%}").is_sorted_by_key(|arrival| arrival.0));
    assert!(one_way("network: {reorder: 20%, fifo: true}").is_sorted_by_key(|arrival| arrival.0));
}

#[test]
fn raising_the_loss_rate_keeps_every_other_draw() {
    let (all, some) = (one_way("network: {loss: 10%}"), one_way("network: {loss: 40%, duplicate: 1e-12}"));
    let all: std::collections::HashSet<_> = all.into_iter().collect();
    assert!(some.len() > 20_000 && some.iter().all(|arrival| all.contains(arrival)));
}

#[test]
fn a_hundred_messages_sent_at_once_arrive_at_once() {
    let expected: Vec<(u32, Time)> = (0..100).map(|number| (number, 10 * MS)).collect();
    assert_eq!(arrivals("network: {latency: 10ms}", 100, 0), [expected.clone(), expected]);
}

#[test]
fn each_direction_has_its_own_settings() {
    let [back, forth] = arrivals(
        "network: {links: [{between: [0, 1], latency: 3ms}, {from: 0, to: 1, loss: 50%}]}",
        4000,
        MS,
    );
    assert!(delays_ms(&back).iter().chain(&delays_ms(&forth)).all(|&delay| delay == 3.0));
    assert_eq!(back.len(), 4000);
    assert_near("arrivals", forth.len() as f64, 2000.0, 0.07);
}

/// The numbers below 100 that do not arrive, at each node.
fn lost(faults: &str) -> [Vec<u32>; 2] {
    let arrived = arrivals(&format!("network: {{latency: 5ms}}\nfaults: [{faults}]"), 100, MS);
    arrived
        .map(|arrived| (0..100).filter(|number| arrived.iter().all(|arrival| arrival.0 != *number)).collect())
}

#[test]
fn cuts_drop_at_send_time_and_stack() {
    let span = |from, to| (from..to).collect::<Vec<u32>>();
    assert_eq!(lost("{kind: cut, from: 0, to: 1, at: 10ms, for: 20ms}"), [vec![], span(10, 30)]);
    assert_eq!(lost("{kind: cut, between: [0, 1], at: 90ms}"), [span(90, 100), span(90, 100)]);
    assert_eq!(
        lost("{kind: partition, groups: [[0], rest], at: 10ms, for: 50ms}, {kind: cut, at: 20ms, for: 10ms}"),
        [span(10, 60), span(10, 60)]
    );
    let flaps = [span(10, 13), span(20, 23), span(30, 32)].concat();
    assert_eq!(lost("{kind: flap, at: 10ms, down: 3ms, up: 7ms, for: 22ms}"), [flaps.clone(), flaps]);
    // An edge that goes takes what is in flight with it.
    assert_eq!(lost("{kind: link-down, at: 10ms, for: 20ms}"), [span(5, 30), span(5, 30)]);
}

#[test]
fn spikes_add_up() {
    let spikes = "network: {latency: 5ms}\nfaults: [{kind: spike, at: 10ms, for: 20ms, delay: 100ms}, {kind: spike, at: 20ms, for: 20ms, delay: 7ms}]";
    let mut arrived = arrivals(spikes, 50, MS)[0].clone();
    arrived.sort_unstable();
    assert_eq!(delays_ms(&arrived), [5.0, 105.0, 112.0, 12.0, 5.0].map(|delay| [delay; 10]).concat());
}

#[test]
fn a_paused_node_loses_nothing_and_a_fast_clock_sends_sooner() {
    let [heard, sent] =
        arrivals("network: {latency: 1ms}\nfaults: [{kind: pause, nodes: [0], at: 10ms, for: 20ms}]", 50, MS);
    assert_eq!(
        heard,
        (0..50)
            .map(|n| (n, if (9..29).contains(&n) { 30 } else { Time::from(n) + 1 } * MS))
            .collect::<Vec<_>>()
    );
    assert_eq!((sent[9].1, sent[10].1), (10 * MS, 31 * MS));
    let drift = "{kind: drift, nodes: [0], at: 0s, rate: 2}";
    let [slow, fast] = arrivals(&format!("network: {{latency: 1ms}}\nfaults: [{drift}, {drift}]"), 41, MS);
    assert_eq!((slow[40].1, fast[40].1), (41 * MS, 11 * MS));
}
