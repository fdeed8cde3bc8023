//! Latency with jitter, and from measurements.

use std::collections::BTreeSet;

use faultgap_tests::{assert_near, refusal};
use proptest::prelude::*;

use super::file;
use crate::links::{MS, arrivals, assert_distribution, delays_ms, one_way};

#[test]
fn jitter_spreads_a_latency_or_adds_to_it() {
    let delays = |network: &str| delays_ms(&one_way(&format!("network: {{{network}}}")));
    assert_distribution("spread", delays("latency: 20ms, jitter: 8ms"), |x| (x - 12.0) / 16.0);
    let added = "jitter: {kind: exponential, mean: 2ms}, links: [{between: [0, 1], latency: 20ms}]";
    assert_distribution("added", delays(added), |x| 1.0 - (-(x - 20.0) / 2.0).exp());
    let triangle = |x: f64| if x < 10.0 { x * x / 200.0 } else { 1.0 - (20.0 - x).powi(2) / 200.0 };
    assert_distribution("on the default", delays("jitter: 5ms"), triangle);
    let clipped = delays("latency: 1ms, jitter: 3ms");
    let at_once = clipped.iter().filter(|&&delay| delay == 1e-6).count();
    assert_near("share at one tick", at_once as f64 / clipped.len() as f64, 1.0 / 3.0, 0.03);
}

fn network(sandbox: &faultgap_tests::Sandbox, text: &str, options: &str) -> String {
    format!("network: {{latency: {{kind: empirical, path: {}, {options}}}}}", file(sandbox, "delays", text))
}

const LINUX: &str = "PING 192.0.2.1 (192.0.2.1) 56(84) bytes of data.
64 bytes from 192.0.2.1: icmp_seq=1 ttl=60 time=20.0 ms
64 bytes from 192.0.2.1: icmp_seq=1 ttl=60 time=90.0 ms (DUP!)
From 192.0.2.9 icmp_seq=2 Destination Host Unreachable
[1700000000.5] 64 bytes from 192.0.2.1: icmp_seq=3 ttl=60 time=24 ms

--- 192.0.2.1 ping statistics ---
3 packets transmitted, 2 received, +1 duplicates, 33% packet loss, time 2003ms
rtt min/avg/max/mdev = 20.000/44.667/90.000/32.097 ms";

const WINDOWS: &str = "Pinging 192.0.2.1 with 32 bytes of data:\r
Reply from 192.0.2.1: bytes=32 time=20ms TTL=60\r
Request timed out.\r
Antwort von 192.0.2.1: Bytes=32 Zeit=24ms TTL=60\r
    Minimum = 20ms, Maximum = 24ms, Average = 22ms\r";

#[test]
fn measurements_give_one_way_delays() {
    let sandbox = crate::sandbox();
    for (text, options) in [
        (LINUX, ""),
        (WINDOWS, ""),
        (&LINUX.replace('\n', "\r"), ""),
        ("10ms\n\n12000 us # late", ""),
        ("10\n12", "unit: ms"),
        ("20ms\n24ms", "round_trip: true"),
        ("seq,rtt_ms\n1,20.0\n2,NA\n3,\n4,24.0", ""),
        ("\u{feff}\"\",\"avgRTT (us)\"\n\"1\",20000\n\"2\",2.4e4", ""),
        ("probe;Round trip [s]\n1;0,020\n2;0,024", ""),
        ("host\tlatency\na, b\t10 ms\nc\t12 ms", ""),
        ("0\n10.0\n12.0", "column: 0, unit: ms"),
        ("ping,rtt_usec\n1,20000\n2,24000", ""),
        ("rtt_ms\n10\n12", "round_trip: false"),
        ("rtt_min,rtt_max\n20,70\n24,80", "column: rtt_min, unit: ms"),
    ] {
        let arrived = &arrivals(&network(&sandbox, text, options), 60, MS)[0];
        let delays: BTreeSet<u64> =
            delays_ms(arrived).into_iter().map(|delay| (delay * 1e6) as u64).collect();
        assert_eq!(delays, [10 * MS, 12 * MS].into(), "{text}");
    }
}

#[test]
fn measurements_that_could_be_misread_are_refused() {
    let sandbox = crate::sandbox();
    for (text, options, words) in [
        ("seq,rtt\n1,20", "", "delays:2: `20` has no unit (set `unit`"),
        ("rtt_min,rtt_max\n20,70", "unit: ms", "set `column` to one of them: rtt_min, rtt_max"),
        ("rtt_min\n20", "", "has no unit"),
        ("0\n10.0\n12.0", "unit: ms", "delays:1: this row may be a header"),
        ("ping_no,time_ms\n1,20", "unit: ms", "set `column`"),
        ("round,time\n1,20", "unit: ms", "set `column`"),
        ("seq,time_ms\n1,20", "", "set `column`"),
        ("seq,rtt_ms\n1,20", "column: rt_ms", "did you mean `rtt_ms`"),
        ("seq,rtt_ms\n1,20", "unit: us", "the file says `ms`"),
        ("seq,rtt_ms\n1,20\n\n2,20,5", "", "delays:4: this row"),
        ("seq,rtt_ms\n1,-1", "", "delays:2: `-1ms` is not a duration"),
        ("seq,rtt_ms\n", "", "there are no samples"),
        ("1,20\n2,24", "unit: ms", "delays:1"),
        ("20,5\n24,5", "unit: ms", "delays:1"),
        ("1O ms\n12 ms", "", "delays:1"),
        ("10ms", "unit: s", "unit: has no effect"),
        (LINUX, "column: time", "column: has no effect"),
        ("Reply from 192.0.2.1: bytes=32 time<1ms TTL=60", "", "only known to be below 1ms"),
    ] {
        let error = refusal(&format!(
            "protocol: xu-srimani\ntopology: {{kind: path, nodes: 3}}\n{}",
            network(&sandbox, text, options)
        ));
        assert!(error.contains(words), "{text}: {error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(400))]

    #[test]
    fn no_file_of_samples_panics(pieces in prop::collection::vec(prop::sample::select(&[
        "\n", "\n", ",", ";", "\t", "\"", "\r", "#", "=", "<", "time", "rtt", "_ms", "ms", "1", "2.5", "-", "é", " ", "1e400",
    ][..]), 0..14)) {
        let sandbox = crate::sandbox();
        let yaml = format!("protocol: xu-srimani\ntopology: {{kind: path, nodes: 3}}\n{}", network(&sandbox, &pieces.concat(), ""));
        if let Err(error) = faultgap_tests::plan_with(&Default::default(), &yaml) {
            prop_assert!(error.message.contains("network.latency.path: "), "{error}");
        }
    }
}
