//! Scripted processes with named messages, timers and tests.

use faultgap_kernel::{
    Outcome,
    trace::{Trace, TraceEvent},
};
use faultgap_settings::inline;

use super::{plan_of, run_script};
use crate::sandbox;

const SCRIPT: &str = "protocol: {kind: script, path: s.luau}\n";

/// `tests/suite/processes/beacon.rs` again, with collections.
const BEACON: &str = r#"local function wait(node) node:set_timer("silence", 250 + 100 * node.index) end
return faultgap.process({ api = 1, silent = false,
    options = { step = { type = "integer", default = 1 } },
    variables = {
        { name = "leader", role = "output", durable = true },
        { name = "role", values = { "follower", "leader" } },
        { name = "heard", set = true, role = "auxiliary" },
        { name = "beats", domain = "open" },
    },
    messages = { beat = { { name = "from" }, { name = "path", max_length = 2 } }, poke = {} },
    timers = { "beat", "silence" },
    start = function(node) node:set_timer("beat", 100) wait(node) end,
    on_timer = function(node, timer)
        if (node.leader == node.index) == (timer == "beat") then
            node.leader, node.role = node.index, "leader"
            node:broadcast("beat", { from = node.index, path = { node.index } })
            node:set_timer("beat", 100)
        end
    end,
    on_message = function(node, port, kind, beat)
        if kind == "beat" and (node.leader ~= node.index or beat.from < node.index) then
            node.leader, node.role, node.heard[beat.from] = beat.from, "follower", true
            node.beats += node.options.step
            node.first, node.clock = node.first or beat, node:read_clock()
            wait(node)
        end
    end,
    is_leader = function(node) return node.leader == node.index end,
    output_ok = function(all) return all.leaders == 1 end,
    legitimate = function(node, all)
        for port = 1, node.degree do
            local other = all:neighbour(node.index, port)
            if all:is_up(other) and all:read(other, "leader") ~= node.leader then return false end
        end
        return all:is_up(node.leader)
    end,
    --MORE
    columns = {
        beats = function(nodes) return nodes[#nodes].beats end,
        first = function(nodes) return nodes[#nodes].first and nodes[#nodes].first.path[1] end,
        clock = function(nodes) return nodes[#nodes].clock end,
    } })"#;

const FOUR: &str = "trials: 1\nhorizon: 5s\ntopology: {kind: complete, nodes: 4}\nnetwork: {latency: 10ms}\n";
const CUT: &str = "faults: [{kind: partition, groups: [[3], rest], at: 1050ms, for: 2s}]\n";

fn check(script: &str, rest: &str, expected: &[(&str, f64)]) {
    let trials = &run_script(script, &format!("{SCRIPT}{FOUR}{rest}"))[0];
    expected.iter().for_each(|&(metric, value)| trials.assert_all(metric, value));
}

fn error_of(script: &str, rest: &str) -> String {
    let plan = plan_of(script, &format!("{SCRIPT}{FOUR}{rest}"));
    match plan.run_trial(0, Trace::default()).1.outcome {
        Outcome::Error(reason) => reason,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_script_is_measured_as_the_same_process_in_rust_is() {
    let crash = "faults: [{kind: crash, nodes: leader, at: 1050ms}]";
    let times = [("containment_time_ms", 310.0), ("stabilization_time_ms", 320.0), ("leaderless_ms", 310.0)];
    check(BEACON, crash, &times);
    // The message that it kept is not overwritten by later ones.
    check(BEACON, crash, &[("contamination_number", 3.0), ("first", 0.0)]);
    check(BEACON, CUT, &[("contested_ms", 1550.0)]);
    check(BEACON, "faults: [{kind: drift, nodes: [3], rate: 0.5, at: 1s, for: 2s}]", &[("clock", 3910.0)]);
    check(BEACON, "start: legitimate", &[("stabilization_time_ms", 0.0), ("relapses", 0.0)]);
}

#[test]
fn the_host_recovers_starts_and_switches_a_script() {
    check(BEACON, "faults: [{kind: crash, nodes: [3], at: 1050ms, for: 1s}]", &[("beats", 29.0)]);
    check(
        BEACON,
        "start: {kind: states, states: [{}, {}, {}, {beats: 100, heard: [1, 2]}]}",
        &[("beats", 149.0)],
    );
    let doubled = "faults: [{kind: mode-change, nodes: [3], options: {step: 2}, at: 1050ms, for: 1s}]";
    check(BEACON, doubled, &[("beats", 59.0)]);
    let harsh = "trials: 20\nstart: random\nfaults: [{kind: corrupt, at: 1s}, {kind: garbage, at: 2s}, {kind: bit-flip, at: 3s}]";
    run_script(BEACON, &format!("{SCRIPT}{}{harsh}", FOUR.replace("trials: 1\n", "")))[0]
        .assert_all("faults_applied", 3.0);
}

#[test]
fn a_script_has_invariants_and_step_properties() {
    let with = |more: &str| BEACON.replace("--MORE", more);
    let exclusive = with("invariants = { one = function(all) return all.leaders <= 1 end },");
    check(&exclusive, CUT, &[("violated_at_ms", 1560.0)]);
    let rising = with(
        r#"step_properties = { rise = function(a, b) return b:read(3, "leader") >= a:read(3, "leader") end },"#,
    );
    check(&rising, CUT, &[("violated_at_ms", 3110.0)]);
    check(&rising, "", &[("violated", 0.0)]);
}

#[test]
fn a_violation_fails_a_merge_a_live_run_and_a_comparison_but_not_a_shard() {
    let script = BEACON.replace("--MORE", "invariants = { calm = function(all) return all:is_up(3) end },");
    let sandbox = sandbox();
    let crash = "faults: [{kind: crash, nodes: [3], at: 5ms, every: 1s}]";
    let scenario = FOUR.replace("trials: 1\nhorizon: 5s", "trials: 12\nhorizon: 200ms");
    sandbox.write("s.luau", format!("local faultgap = require('./faultgap')\n{script}"));
    sandbox.write("s.yaml", format!("{SCRIPT}{scenario}{crash}"));
    sandbox.expect(0, "run s.yaml --set faults.0.nodes=[2] --out sound");
    for shard in 0..2 {
        assert!(
            sandbox.expect(0, &format!("run s.yaml --shard {shard}/2 --out {shard}")).stdout.contains("calm")
        );
    }
    for command in ["merge 0 1 --out whole", "live s.yaml --trials 1 --out live"] {
        assert!(sandbox.expect(1, command).stdout.contains("The invariant calm was violated"), "{command}");
    }
    assert!(sandbox.expect(1, "compare sound whole").stdout.contains("violated"));
}

#[test]
fn a_trace_has_names_and_prints() {
    let script = BEACON.replace("node.beats +=", "print('heard', beat.from) node.beats +=");
    let trace = Trace::keeping(10_000);
    plan_of(&script, &format!("{SCRIPT}{}", FOUR.replace("5s", "150ms"))).run_trial(0, trace.clone());
    let line = |(time, trace_event): (u64, TraceEvent)| match trace_event {
        TraceEvent::Move { node: 1, rule, variables, .. } => Some(format!("{rule} {}", inline(&variables))),
        TraceEvent::Send { link: 0, message, .. } => Some(inline(&message)),
        TraceEvent::Print { node: Some(1), text } => Some(format!("{time} {text}")),
        _ => None,
    };
    let expected = [
        "{kind: beat, from: 0, path: [0]}",
        "110000000 heard\t0",
        "beat {leader: 0, role: follower, heard: [0], beats: 1}",
    ];
    assert_eq!(trace.take().into_iter().filter_map(line).collect::<Vec<_>>(), expected);
}

#[test]
fn each_mistake_has_its_file_line_node_and_time() {
    let sent = r#""beat", { from = node.index, path = { node.index } }"#;
    for (old, new, cause) in [
        (sent, r#""baet", {}"#, "unknown kind of message `baet` (did you mean `beat`?) (node 0, at 100ms)"),
        (sent, r#""beat", { form = 1 }"#, "in `beat`, unknown field `form`"),
        (sent, r#""beat", { from = 1 }"#, "`beat` needs the field `path`"),
        (sent, r#""beat", { from = 4, path = {} }"#, "from must be a whole number from 0 to 3, not 4"),
        (sent, r#""beat", { from = 1, path = { 1, 2, 3 } }"#, "holds at most 2 entries"),
        (sent, r#""beat", 1, {}"#, "must be in one table"),
        (r#"set_timer("silence""#, r#"set_timer("silense""#, "unknown timer `silense`"),
        ("node.first or beat,", "beat.term,", "unknown field `term`"),
        ("--MORE", "invariants = { silly = function() end },", "must be true or false, not nil (at 0ms)"),
        (
            "--MORE",
            "invariants = { silly = function(all) return all:read(0, 'age') end },",
            "unknown variable `age`",
        ),
    ] {
        let line = BEACON.lines().position(|line| line.contains(old)).unwrap() + 2;
        let error = error_of(&BEACON.replace(old, new), "");
        assert!(error.starts_with(&format!("s.luau:{line}: ")) && error.contains(cause), "{error}");
    }
    let error = error_of(&BEACON.replace(r#"node.index, "leader""#, r#"node.index, "boss""#), "");
    assert!(error.contains("role must be one of") && error.contains("(node 0, at 100ms)"), "{error}");
}

#[test]
fn a_declaration_that_cannot_run_is_refused_before_any_trial() {
    for (old, new, cause) in [
        ("--MORE", "init = function(node) assert(node.index < 3, 'too late') end,", "too late"),
        ("--MORE", "message = { { name = 'x' } },", "`messages` declares every kind"),
        (r#"{ "beat", "silence" }"#, r#"{ "beat", "beat" }"#, "has `beat` twice"),
        (r#"{ name = "from" }"#, r#"{ name = "kind" }"#, "the name `kind` is taken"),
    ] {
        let refusal = super::try_plan(&BEACON.replace(old, new), &format!("{SCRIPT}{FOUR}")).err().unwrap();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn prints_and_errors_say_where_they_came_from() {
    let script = "local function inner(node)
            error('no')
        end
        local function outer(node)
            inner(node)
        end
        return require('./faultgap').process({ api = 1, start = function(node) node:set_timer(1, 5 + node.index) end,
            on_timer = function(node)
                print('ring')
                if node.index == 1 then outer(node) end
            end })";
    let sandbox = sandbox();
    sandbox.write("s.luau", script).write("s.yaml", format!("{SCRIPT}{FOUR}"));
    let stderr = sandbox.expect(3, "run s.yaml --out out").stderr;
    let expected = ["[trial 0, node 0, at 5ms] ring", "trial 0 failed: s.luau:2: no (node 1, at 6ms)"];
    for part in expected.into_iter().chain(["called from `outer`, s.luau:5", "s.luau:10"]) {
        assert!(stderr.contains(part), "{part}\n{stderr}");
    }
}

#[test]
fn a_variable_outside_its_domain_is_let_be_while_nothing_needs_it() {
    let script = "return faultgap.process({ api = 1, silent = false, variables = { { name = 'term' } },
        start = function(node) node:set_timer(1, 100) end,
        on_timer = function(node) node.term += 1.5 node:set_timer(1, 100) end,
        is_leader = function(node) return node.index == 0 end,
        columns = { term = function(nodes) return nodes[1].term end } })";
    check(script, "faults: [{kind: crash, nodes: [2], at: 1s, for: 1s}]", &[("term", 73.5)]);
    assert!(error_of(script, "faults: [{kind: corrupt, at: 1s}]").contains("term must be a whole number"));
}

#[test]
fn the_manuals_process_works() {
    let block = |page: &'static str| page.split("```luau\n").nth(1).unwrap().split("```").next().unwrap();
    let election = block(include_str!("../../../docs/processes.md"));
    let crash = "start: legitimate\nfaults: [{kind: crash, nodes: leader}]";
    check(election, crash, &[("settled", 1.0), ("contamination_number", 3.0)]);
    let tests = block(include_str!("../../../docs/invariants.md")).replace("term", "leader");
    check(&BEACON.replace("--MORE", &tests), CUT, &[("violated_at_ms", 1560.0)]);

    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let source = [
        include_str!("../processes/beacon.rs"),
        include_str!("../../../plugins/protocols/graph/src/max_gossip.rs"),
    ];
    for page in [include_str!("../../../docs/processes.md"), include_str!("../../../docs/invariants.md")] {
        for block in page.split("```rust\n").skip(1) {
            assert!(
                squeeze(&source.concat()).contains(&squeeze(block.split("```").next().unwrap())),
                "{block}"
            );
        }
    }
}
