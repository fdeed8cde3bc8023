use faultgap_tests::run;

use super::*;

const ELECTION: &str = "protocol: {kind: script, path: plugins/scripts/chang-roberts.luau}
topology: {kind: ring, nodes: 16}\n";

/// With ids in random order, candidates travel n H(n) hops on average, and the announcement n more.
#[test]
fn chang_roberts_sends_the_known_number_of_messages() {
    let trials = &run(&format!("{ELECTION}trials: 300"))[0];
    let harmonic: f64 = (1..=16).map(|k| 1.0 / f64::from(k)).sum();
    trials.assert_mean("sent", 16.0 * harmonic + 16.0, 0.0);
    trials.assert_all("leaders", 1.0);
    trials.assert_all("informed", 16.0);
}

#[test]
fn timers_mend_what_loss_breaks() {
    let cells = run(&format!(
        "{ELECTION}trials: 20\nfaults: [{{kind: cut, at: 0s, for: 1s}}]\ncases: {{once: {{}}, again: {{protocol.retry: 400ms}}}}"
    ));
    cells[0].assert_all("leaders", 0.0);
    cells[1].assert_all("leaders", 1.0);
}

#[test]
fn a_crashed_leader_is_found_and_no_longer_counted() {
    let trials = &run(&format!("{ELECTION}trials: 5\nfaults: [{{kind: crash, nodes: leader}}]"))[0];
    trials.assert_all("leaders", 0.0);
    trials.assert_all("informed", 15.0);
}

#[test]
fn a_mode_change_sets_the_period() {
    let trials = &run(
        "trials: 3\nhorizon: 2s\nprotocol: {kind: script, path: plugins/scripts/max-gossip.luau, period: 100ms}
topology: {kind: ring, nodes: 4}\nfaults: [{kind: mode-change, at: 1s, options: {period: 50ms}}]",
    )[0];
    // Ten rounds, then the old timer runs out within 100 ms, and the rest are 50 ms apart.
    assert!(trials.column("sent").iter().all(|sent| (8.0 * 29.0..=8.0 * 30.0).contains(sent)));
}

#[test]
fn faults_reach_variables_and_only_lost_memory_takes_the_rest() {
    let script = "return faultgap.process({ api = 1, variables = { { name = 'x', max = 1e6 } }, message = { { name = 'n' } },
        init = function(node) node.x, node.starts, node.links, node.heard = 5, 0, 0, 0 end,
        start = function(node) node.starts += 1; node.x += 1 end,
        on_message = function(node) node.heard += 1 end,
        on_link = function(node, port, up) node.links = node.links * 10 + (if up then 1 else 2) end,
        columns = { x = function(nodes) return nodes[1].x end, starts = function(nodes) return nodes[1].starts end,
            links = function(nodes) return nodes[1].links end, heard = function(nodes) return nodes[1].heard end } })";
    for (fault, expected) in [
        ("kind: crash, nodes: [0], for: 1s", [7.0, 2.0, 0.0, 0.0]),
        ("kind: crash, nodes: [0], for: 1s, recover: reset", [6.0, 1.0, 0.0, 0.0]),
        ("kind: wipe, nodes: [0]", [5.0, 0.0, 0.0, 0.0]),
        ("kind: wipe, nodes: [0], scope: state", [5.0, 1.0, 0.0, 0.0]),
        ("kind: bit-flip, nodes: [0], bit: 3", [14.0, 1.0, 0.0, 0.0]),
        ("kind: link-down, between: [0, 1], for: 1s", [6.0, 1.0, 21.0, 0.0]),
        ("kind: garbage, nodes: [0], messages: 3", [6.0, 1.0, 0.0, 3.0]),
    ] {
        let yaml = format!(
            "{{trials: 1, protocol: {{kind: script, path: s.luau}}, topology: {{kind: path, nodes: 2}}, faults: [{{{fault}}}]}}"
        );
        let trials = &run_script(script, &yaml)[0];
        assert_eq!(["x", "starts", "links", "heard"].map(|column| trials.sum(column)), expected, "{fault}");
    }
}

#[test]
fn mistakes_name_their_line() {
    for (start, column, expected) in [
        ("node:send(3, 1)", "1", "s.luau:3: the port must be a whole number from 1 to 2, not 3"),
        ("node:send(1)", "1", "s.luau:3: `message` declares 1 fields, and 0 are sent"),
        ("node:broadcast(6)", "1", "s.luau:3: n must be a whole number from 0 to 5, not 6"),
        ("node.send(1, 1)", "1", "s.luau:3: write `node:send(...)`, with a colon"),
        ("node:set_timer(1, -1)", "1", "s.luau:3: the delay must be"),
        ("node.options.x = 1", "1", "s.luau:3: attempt to modify a readonly table"),
        ("", "nodes[7].x", "s.luau:4: attempt to index nil"),
        ("", "0 / 0", "s.luau:4: `c` returned something wrong"),
    ] {
        let script = format!(
            "return faultgap.process({{ api = 1, message = {{ {{ name = 'n' }} }},
            start = function(node) {start} end,
            columns = {{ c = function(nodes) return {column} end }} }})"
        );
        assert_says(&reason(&plan_of(&script, AS_PROTOCOL), 0), &[expected]);
    }
}
