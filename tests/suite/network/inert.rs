//! A setting that can have no effect is refused, whatever takes its effect away.

use faultgap_tests::{plan, refusal};

use super::file;

const PATH: &str = "protocol: xu-srimani\ntopology: {kind: path, nodes: 3}\n";

/// Both edges of the path get `setting`.
fn everywhere(setting: &str) -> String {
    format!("links: [{{between: [0, 1], {setting}}}, {{between: [1, 2], {setting}}}]")
}

#[track_caller]
fn assert_inert(yaml: &str, key: &str, reason: &str) {
    let error = refusal(yaml);
    assert!(error.contains(&format!(" {key}: has no effect")) && error.contains(reason), "{error}\n{yaml}");
}

#[test]
fn a_network_setting_that_every_link_overrides_is_refused() {
    for (key, usual, other) in [
        ("latency", "{kind: uniform, min: 5ms, max: 15ms}", "1ms"),
        ("jitter", "0s", "1ms"),
        ("loss", "0", "5%"),
        ("duplicate", "0", "5%"),
        ("reorder", "0", "5%"),
        ("corrupt", "0", "5%"),
        ("fifo", "false", "true"),
        ("bandwidth", "1Gbit/s", "1Mbit/s"),
    ] {
        let (links, whole) = (everywhere(&format!("{key}: {other}")), format!("network.{key}"));
        let sweep = format!("sweep: {{{whole}: [{usual}, {other}]}}");
        assert_inert(&format!("{PATH}network: {{{key}: {usual}, {links}}}"), &whole, "`network.links`");
        assert_inert(&format!("{PATH}network: {{{links}}}\n{sweep}"), &whole, "`network.links`");
        plan(&format!("{PATH}network: {{links: [{{between: [0, 1], {key}: {other}}}]}}\n{sweep}"));
        plan(&format!("{PATH}cases: {{plain: {{}}, overridden: {{network: {{{links}}}}}}}\n{sweep}"));
    }
    let deeper = "sweep: {network.latency.kind: [exponential], network.latency.mean: [1ms, 2ms]}";
    assert_inert(
        &format!("{PATH}network: {{{}}}\n{deeper}", everywhere("latency: 1ms")),
        "network.latency",
        "",
    );
}

#[test]
fn a_file_overrides_alone_or_with_entries() {
    let sandbox = crate::sandbox();
    let topology = |name: &str, second: &str, options: &str| {
        let path =
            file(&sandbox, name, &format!("graph {{ 0 -- 1 [loss=0, latency=\"2ms\"]; 1 -- 2 {second} }}"));
        format!("protocol: spanning-tree\ntopology: {{kind: file, path: {path}, {options}}}\n")
    };
    let (all, half) = (topology("all.dot", "[loss=0]", ""), topology("half.dot", "", ""));
    let sweep = "sweep: {network.loss: [0, 60%]}";
    assert_inert(&format!("{all}{sweep}"), "network.loss", "the graph file sets it for every link");
    assert_inert(&format!("{all}sweep: {{network: [{{loss: 0}}, {{loss: 1%}}]}}"), "network.loss", "file");
    plan(&format!("{half}{sweep}"));
    let other_half = "network: {links: [{between: [1, 2], loss: 0}]}";
    assert_inert(&format!("{half}{other_half}\n{sweep}"), "network.loss", "file or `network.links`");
    // An edge that the file lacks has the network's settings.
    plan(&format!("{all}{sweep}\nfaults: [{{kind: link-up, between: [0, 2]}}]"));

    let named = topology("half.dot", "", "latency: attribute");
    plan(&named);
    assert_inert(&format!("{named}execution: central"), "topology.latency", "no messages");
    assert_inert(
        &format!("{named}network: {{{}}}", everywhere("latency: 1ms")),
        "topology.latency",
        "`network`",
    );
    plan(&format!("{named}sweep: {{execution: [central, atomic]}}"));
}

#[test]
fn an_entry_that_later_ones_hide_is_refused() {
    let links = "links: [{name: first, between: [0, 1], loss: 1%, latency: 1ms}, {from: 0, to: 1, loss: 2%}";
    plan(&format!("{PATH}network: {{{links}]}}"));
    let hidden = format!("{PATH}network: {{{links}, {{from: 1, to: 0, loss: 2%}}]}}\n");
    assert_inert(&hidden, "network.links.0.loss", "later entries");
    assert_inert(
        &format!("{hidden}sweep: {{network.links.first.loss: [0, 5%]}}"),
        "network.links.0.loss",
        "",
    );
    plan(&format!("{hidden}cases: {{hidden: {{}}, shown: {{network.links.2: null}}}}"));
}

#[test]
fn an_entry_may_be_said_again_but_not_then_swept() {
    let links = "[&slow {between: [0, 1], latency: 80ms, loss: 1%}, {<<: *slow, duplicate: 1%}]";
    let repeated = format!("{PATH}network: {{links: {links}}}\n");
    plan(&repeated);
    let sweep = "sweep: {network.links.0.latency: [80ms, 5ms]}";
    assert_inert(&format!("{repeated}{sweep}"), "network.links.0.latency", "later entries");
}

#[test]
fn a_setting_that_needs_another_is_refused_without_it() {
    for (yaml, key, reason) in [
        ("network: {queue: 5}", "network.queue", "`bandwidth`"),
        ("network: {message_size: 5}", "network.message_size", "`bandwidth`"),
        (
            "network: {links: [{between: [0, 1], queue: 5}, {between: [1, 2], bandwidth: 1Mbps}]}",
            "network.links.0.queue",
            "`bandwidth`",
        ),
        (
            "network: {queue: 5, links: [{between: [0, 1], bandwidth: 1Mbps, queue: 1}]}",
            "network.queue",
            "`bandwidth`",
        ),
        ("network: {reorder_delay: 1s}", "network.reorder_delay", "`reorder` is 0"),
        ("groups: {left: [0]}", "groups", "nothing names"),
        ("execution: {kind: cached, retry: 1s}", "execution.retry", "an option of `atomic`"),
        ("execution: {kind: central, heartbeat: 1s}", "execution.heartbeat", "`atomic`, `cached`"),
        (
            "network: {latency: {kind: exponential, mean: 1ms, min: 1ms}}",
            "network.latency.min",
            "`uniform`, `pareto`",
        ),
        ("faults: [{kind: corrupt, for: 1s}]", "faults.0.for", "and others"),
    ] {
        assert_inert(&format!("{PATH}{yaml}"), key, reason);
    }
    plan(&format!("{PATH}network: {{queue: 5}}\nsweep: {{network.bandwidth: [null, 1Mbit/s]}}"));
}

#[test]
fn what_holds_anyway_may_be_said_but_not_swept() {
    for (rest, key, values, where_it_matters) in [
        ("execution: central", "start.scope", "[state, node]", "execution: atomic"),
        ("execution: central", "faults.0.scope", "[state, node]", "execution: atomic"),
        ("network: {fifo: true}", "execution.every_heartbeat", "[true, false]", "network: {}"),
    ] {
        let with = |rest: &str, values: &str| {
            format!(
                "{PATH}start: random\nfaults: [corrupt]\n{rest}\nsweep: {{seed: [1, 2], {key}: {values}, horizon: [1h, 2h]}}"
            )
        };
        assert_inert(&with(rest, values), key, "");
        plan(&with(rest, &format!("{}]", values.split(',').next().unwrap())));
        plan(&with(where_it_matters, values));
    }
    assert_inert(
        &format!("{PATH}network: {{latency: 1ms}}\nsweep: {{network.fifo: [true, false]}}"),
        "network.fifo",
        "overtake",
    );
    plan(&format!("{PATH}sweep: {{network.fifo: [true, false]}}"));
    assert_inert(
        &format!("{PATH}sweep: {{watch_failure: [false, true]}}"),
        "watch_failure",
        "within its assumptions",
    );
}

#[test]
fn a_counterexample_runs_although_its_daemon_heeds_less_than_the_scenario() {
    let sandbox = crate::sandbox();
    sandbox.write("ring.dot", "graph { edge [latency=2]; 0 -- 1 -- 2 -- 3 -- 0 }").write(
        "s.yaml",
        "protocol: {kind: dijkstra, k: 2}\nwatch_failure: true\ngroups: {left: [0, 1]}
topology: {kind: file, path: ring.dot, latency: {kind: attribute, unit: ms}}
network: {links: [{between: [left, left], loss: 1%}]}",
    );
    sandbox.expect(1, "check s.yaml --out found.yaml");
    sandbox.expect(0, "validate found.yaml");
}

#[test]
fn notes_past_the_limit_are_counted_and_hide_no_other() {
    let retries: Vec<String> = (1..=30).map(|n| format!("{n}ms")).collect();
    let notes = plan(&format!(
        "{PATH}network: {{latency: 1s}}\nsweep: {{execution.retry: [{}], execution.backoff: [1min, 1ms]}}",
        retries.join(", ")
    ))
    .warnings;
    assert_eq!(notes.iter().filter(|note| note.contains("longer than most attempts")).count(), 20);
    assert!(notes.iter().any(|note| note.contains("execution.backoff")), "{notes:?}");
    assert!(
        notes.last().unwrap().ends_with("execution.retry: notes on this key that are not shown: 10"),
        "{notes:?}"
    );
}
