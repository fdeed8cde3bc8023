//! Equal links give equal rows, however they are written.

use faultgap_tests::{plan, run};
use proptest::{prelude::*, sample::select};

use super::{file, rows};

/// Latency and jitter in microseconds, and loss in percent.
type Link = (u32, u32, u32);

/// Settings that read the mean latency in one way or another.
const USES: &[&str] = &[
    "protocol: spanning-tree",
    "protocol: spanning-tree\nexecution: cached\nstart: legitimate\nfaults: [corrupt]",
    "protocol: spanning-tree-contained\nstart: legitimate\nfaults: [{kind: garbage, at: 1ms}, corrupt]",
    "protocol: dijkstra",
    "protocol: colouring\nfaults: [{kind: degrade, at: 0s, reorder: 30%}]",
    "protocol: {kind: max-gossip, period: 1s}\nhorizon: 10s",
];
const EXTRAS: &[&str] =
    &["", "reorder: 20%,", "duplicate: 10%, fifo: true,", "bandwidth: 100Mbit/s, queue: 2,"];

fn settings((latency, jitter, loss): Link) -> String {
    format!("latency: {latency}us, jitter: {jitter}us, loss: {loss}%")
}

/// Ways to write a ring whose edge from node i to the next is `links[i]`: the topology, and keys of `network`.
fn spellings(links: &[Link], sandbox: &faultgap_tests::Sandbox) -> Vec<(String, String)> {
    let nodes = links.len();
    let each = |write: &dyn Fn(usize, usize, Link) -> String| -> String {
        links.iter().enumerate().map(|(a, &link)| write(a, (a + 1) % nodes, link)).collect()
    };
    let in_file = |name: &str, write: &dyn Fn(usize, usize, Link) -> String| {
        format!("{{kind: file, path: {}}}", file(sandbox, name, &format!("graph {{\n{}}}", each(write))))
    };
    let ring = format!("{{kind: ring, nodes: {nodes}}}");
    let whole = |a, b, link| format!("{{between: [{a}, {b}], {}}},", settings(link));
    let one_way = |a, b, link| format!("{{from: {a}, to: {b}, {}}},", settings(link));
    let uniform = |a, b, (latency, jitter, loss): Link| {
        let (min, max) = (latency - jitter, latency + jitter);
        format!(
            "{{between: [{a}, {b}], loss: {loss}%, latency: {{kind: uniform, min: {min}us, max: {max}us}}}},"
        )
    };
    let unlike_first = each(&|a, b, link| if link == links[0] { String::new() } else { whole(a, b, link) });
    vec![
        (ring.clone(), format!("links: [{}]", each(&whole))),
        (
            ring.clone(),
            format!("links: [{}]", each(&|a, b, link| one_way(b, a, link) + &one_way(a, b, link))),
        ),
        (ring.clone(), format!("links: [{}]", each(&uniform))),
        (ring, format!("{}, links: [{unlike_first}]", settings(links[0]))),
        (
            in_file("all.dot", &|a, b, (latency, jitter, loss)| {
                format!("{a} -- {b} [latency=\"{latency}us\", jitter=\"{jitter}us\", loss=\"{loss}%\"]\n")
            }),
            String::new(),
        ),
        (
            in_file("part.dot", &|a, b, (latency, ..)| {
                format!("{a} -- {b} [latency=\"{latency}us\", loss=1]\n")
            }),
            format!(
                "links: [{}]",
                each(&|a, b, (_, jitter, loss)| format!(
                    "{{between: [{a}, {b}], jitter: {jitter}us, loss: {loss}%}},"
                ))
            ),
        ),
    ]
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn equal_links_give_equal_rows(
        kinds in prop::collection::vec((select(&[50, 700, 30_000][..]), select(&[0, 20][..]), select(&[0, 25][..])), 1..4),
        picks in prop::collection::vec(any::<prop::sample::Index>(), 3..7),
        usage in select(USES),
        extra in select(EXTRAS),
    ) {
        let links: Vec<Link> = picks.iter().map(|pick| *pick.get(&kinds)).collect();
        let sandbox = crate::sandbox();
        let mut results = spellings(&links, &sandbox).into_iter().map(|(topology, network)| {
            let yaml = format!("trials: 2\n{usage}\ntopology: {topology}\nnetwork: {{{extra} {network}}}");
            (rows(&run(&yaml)[0]), yaml)
        });
        let (expected, _) = results.next().unwrap();
        for (found, yaml) in results {
            prop_assert_eq!(&found, &expected, "{}", yaml);
        }
    }
}

#[test]
fn default_timers_follow_the_mean_over_all_links() {
    let timers = |nodes: u32, slow: &str| {
        let plan = plan(&format!(
            "protocol: xu-srimani\ntopology: {{kind: path, nodes: {nodes}}}
network: {{latency: 1ms, links: [{{between: [0, 1], latency: {slow}}}]}}"
        ));
        assert_eq!(plan.warnings, [""; 0]);
        ["backoff", "retry", "heartbeat"]
            .map(|key| faultgap_settings::inline(&plan.cells[0].resolved["execution"][key]))
    };
    // The mean of 1, 1, 1 and 9.
    assert_eq!(timers(5, "9ms"), ["6ms", "12ms", "30ms"]);
    // A mean of 2 ms would give up on a round trip of two seconds, so 64 retries are made to span it.
    assert_eq!(timers(1000, "1s"), ["4ms", "31.25ms", "20ms"]);
}

#[test]
fn a_setting_that_no_link_has_leaves_no_trace() {
    let cells = run("
        trials: 5
        protocol: xu-srimani
        topology: {kind: path, nodes: 3}
        network: {latency: {kind: exponential, mean: 1s}}
        cases:
          heeded: {}
          overruled: {network.links: [{between: [0, 1], latency: 2ms}, {between: [1, 2], latency: 2ms}]}
          replaced: {network.latency: 2ms}");
    assert_eq!(rows(&cells[1]), rows(&cells[2]));
    assert_ne!(rows(&cells[0]), rows(&cells[2]));
}
