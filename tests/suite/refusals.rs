//! Bad input is refused with its file, line and key, before anything is written.

use faultgap::Catalogue;
use faultgap_tests::{plan, plan_with, refusal};
use proptest::prelude::*;

const GOOD: &str = "\
trials: 2
protocol: tree-contained
topology: {kind: path, nodes: 8}
network:
  latency: {kind: uniform, min: 5ms, max: 15ms}
  loss: 0
start: legitimate
faults:
  - {name: hit, kind: corrupt, at: 100ms, nodes: {random: 1}}
sweep:
  protocol: [xu-srimani, tree-contained]
  network.loss: [0, 0.1]
expect:
  - {metric: settled, equals: 1, where: {network.loss: 10%}}
";

#[test]
fn each_slip_is_named_with_its_line_key_and_remedy() {
    plan(GOOD);
    #[rustfmt::skip]
    let slips = [
        ("trials: 2", "trails: 2", "1:1: trails", "did you mean `trials`"),
        ("trials: 2", "Trials: 2", "1:1: Trials", "did you mean `trials`"),
        ("trials: 2", "trials: 0", "1:1: trials", "at least 1"),
        ("trials: 2", "trials: 1e12", "1:1: trials", "past the limit"),
        ("trials: 2", "trials: 2\ntrials: 3", "2:1: trials", "duplicate key"),
        ("  loss: 0\n", "  loss: 0\n  loss: 0\n", "7:3: network.loss", "duplicate key"),
        ("protocol: tree-contained", "protocol: tree-containd", "2:1: protocol", "did you mean `tree-contained`"),
        ("kind: path", "kind: ring", "3:1: topology", "needs a tree"),
        ("nodes: 8", "node: 8", "3:24: topology.node", "did you mean `nodes`"),
        ("nodes: 8", "nodes: 2", "3:24: topology.nodes", "at least 3"),
        ("min: 5ms", "min: 5", "5:28: network.latency.min", "has no unit"),
        ("min: 5ms", "min: 5kg", "5:28: network.latency.min", "unknown unit"),
        ("min: 5ms", "min: 5,5ms", "5:28: network.latency.min", "has no unit"),
        ("max: 15ms", "max: 1ms", "5:38: network.latency.max", "below `min`"),
        ("  loss: 0\n", "  loss: 1.5\n", "6:3: network.loss", "not a probability"),
        ("  loss: 0\n", "  loss: 0,1\n", "6:3: network.loss", "with a point"),
        ("  loss: 0\n", "\tloss: 0\n", "6:1", "a tab"),
        ("  loss: 0\n", "  links: [{between: [0, 5], loss: 1%}]\n", "6:12: network.links.0.between", "no edge joins 0 and 5"),
        ("start: legitimate", "execution: central", "4:1: network", "a daemon sends no messages"),
        ("start: legitimate", "execution: {kind: cached, retry: 1s}", "7:27: execution.retry", "has no effect"),
        ("start: legitimate", "execution: {kind: atomic, backoff: 0s}", "7:27: execution.backoff", "longer than zero"),
        ("start: legitimate", "start: {kind: states, states: [1]}", "7:23: start.states", "1 entries for 8 nodes"),
        ("at: 100ms", "at: 2h", "9:32: faults.0.at", "horizon"),
        ("at: 100ms", "evry: 1s", "9:32: faults.0.evry", "did you mean `every`"),
        ("at: 100ms", "every: 1ns", "9:32: faults.0.every", "past the limit"),
        ("at: 100ms", "every: 0s", "9:32: faults.0.every", "longer than zero"),
        ("at: 100ms", "variables: [p]", "9:44: faults.0.variables.0", "unknown variable"),
        ("kind: corrupt", "kind: crash, recover: reset", "9:30: faults.0.recover", "has no effect"),
        ("{random: 1}", "{random: 9}", "9:51: faults.0.nodes.random", "only 8"),
        ("{random: 1}", "[3, 8]", "9:54: faults.0.nodes.1", "no node `8`"),
        ("[xu-srimani,", "[xu-sriman,", "11:14: protocol", "did you mean `xu-srimani`"),
        ("network.loss: [", "network.los: [", "12:3: network.los", "did you mean `loss`"),
        ("network.loss: [", "netwrok.loss: [", "12:3: netwrok", "did you mean `network`"),
        ("network.loss: [", "faults.hti.at: [", "12:3: faults.hti", "did you mean `hit`"),
        ("network.loss: [", "trials: [", "12:3: sweep.trials", "cannot vary"),
        ("[0, 0.1]", "[0, 10]", "12:21: network.loss", "did you mean 10%"),
        ("[0, 0.1]", "[0.1, 10%]", "12:23: sweep.network.loss.1", "twice"),
        ("[0, 0.1]", "[0, 0.1]\ncases: {a: {start: legit}}", "13:13: start", "did you mean `legitimate`"),
        ("metric: settled", "metric: setled", "14:6: expect.0.metric", "did you mean `settled`"),
        ("equals: 1, ", "", "14:5: expect.0", "no bound"),
        ("10%}", "20%}", "14:42: expect.0.where.network.loss", "picks no cell"),
    ];
    let wrong: Vec<String> = slips
        .into_iter()
        .map(|(old, new, place, words)| (new, refusal(&GOOD.replacen(old, new, 1)), place, words))
        .filter(|(_, error, place, words)| {
            !error.starts_with(&format!("test.yaml:{place}: ")) || !error.contains(words)
        })
        .map(|(new, error, ..)| format!("{new:?} gave {error}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_setting_needs_only_one_cell_that_uses_it() {
    let swept = |axes: &str| {
        format!(
            "protocol: xu-srimani\ntopology: {{kind: path, nodes: 4}}\nnetwork: {{loss: 5%}}\nsweep: {{{axes}}}"
        )
    };
    plan(&swept("execution: [central, atomic], network.loss: [0, 1%], execution.retry: [1s]"));
    plan(&swept("protocol: [xu-srimani, tree-contained], protocol.threshold: [0, 7]"));
    assert!(
        refusal(&swept("execution: [central, cached], execution.retry: [1s]"))
            .contains("execution.retry: has no effect")
    );
    let stray = "protocol: [{kind: xu-srimani, threshold: 1}, {kind: tree-contained, threshold: 1}]";
    assert!(refusal(&swept(stray)).contains("protocol.threshold: has no effect"));
}

#[test]
fn a_legitimate_start_that_missing_edges_rule_out_is_refused() {
    let scenario = |protocol: &str, start: &str, fault: &str| {
        format!("start: {start}\nprotocol: {protocol}\ntopology: {{kind: ring, nodes: 5}}\nfaults: [{fault}]")
    };
    for (protocol, fault) in
        [("dijkstra", "join"), ("huang", "{kind: link-up, between: [1, 2]}"), ("spanning-tree", "join")]
    {
        let error = refusal(&scenario(protocol, "legitimate", fault));
        assert!(error.starts_with("test.yaml:1:1: start: ") && error.contains("adds its edges"), "{error}");
    }
    plan(&scenario("dijkstra", "random", "join"));
    plan(&scenario("ring-max", "legitimate", "join"));
}

#[test]
fn the_command_underlines_the_key_and_writes_nothing() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", GOOD.replace("min: 5ms", "min: 5")).write("good.yaml", GOOD);
    insta::assert_snapshot!(sandbox.expect(2, "run s.yaml").stderr);
    sandbox.refuses("run good.yaml --set netwrok.loss=0", "--set netwrok.loss=0: netwrok: unknown key");
    sandbox.refuses("run good.yaml --trials 1.5", "whole number");
    sandbox.refuses("run missing.yaml", "missing.yaml: cannot read");
    assert!(!sandbox.path("reports").exists());
}

#[test]
fn input_past_a_limit_is_refused_in_little_time_and_memory() {
    let gossip = "protocol: max-gossip\nhorizon: 1s\n";
    let axis = format!("{:?}", (1..=1000).collect::<Vec<u32>>());
    let bomb: String =
        (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9))).collect();
    let sandbox = crate::sandbox();
    for (yaml, words) in [
        (format!("{gossip}topology: {{kind: ring, nodes: 1e9}}"), "nodes are past the limit"),
        (format!("{gossip}topology: {{kind: complete, nodes: 1e6}}"), "edges are past the limit"),
        (
            format!("{gossip}sweep: {{seed: {axis}, topology.nodes: {axis}, a: {axis}}}"),
            "cells are past the limit",
        ),
        (format!("name: {}", "[".repeat(1_000_000)), "nested past the limit"),
        (format!("name:\n  {}x", "- ".repeat(100_000)), "limit"),
        (format!("a0: &a0 x\n{bomb}"), "limit"),
        (
            format!("a: &a [{}]\nb: [{}]", "1,".repeat(20_000), "*a,".repeat(20_000)),
            "aliases expand past the limit",
        ),
        ("protocol: {kind: max-gossip, period: 0s}".to_owned(), "longer than zero"),
        (
            "protocol: {kind: max-gossip, period: 1ns}\ntopology: {kind: ring, nodes: 9}".to_owned(),
            "past the limit",
        ),
        ("horizon: 99999999999999999999h".to_owned(), "too long"),
    ] {
        sandbox.write("s.yaml", &yaml);
        let output = sandbox.run_capped("ulimit -v 1000000 && ulimit -t 10", "run s.yaml");
        assert!(
            output.code == 2 && output.stderr.contains(words),
            "{:.80}: {} {:.300}",
            yaml,
            output.code,
            output.stderr
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(1500))]

    #[test]
    fn no_edit_of_a_scenario_panics(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, prop::sample::select(&[
            "", "0", "-1", "1e30", "null", "[]", "{}", "[[]]", "é", ": ", "\n", "\n  ", ".", ",", "*a", "&a ", "<<: ", "!t ",
            "kind", "settled", "leader", "1ns", "100%", ".nan", "faults.hit", "cases", "\u{feff}", "\"",
        ][..])), 1..4),
    ) {
        let mut text = GOOD.to_owned();
        for (place, length, insertion) in edits {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.floor_char_boundary(start + length), insertion);
        }
        if let Err(error) = plan_with(&Catalogue::default(), &text) {
            prop_assert!(error.message.starts_with("test.yaml") && error.message.contains(": "));
            prop_assert!(error.excerpt.is_none_or(|excerpt| excerpt.text.get(excerpt.span).is_some()));
        }
    }
}
