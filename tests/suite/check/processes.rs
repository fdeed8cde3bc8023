//! `check` on protocols of messages and timers.

use serde_json::Value;

use super::{json, rerun};
use crate::sandbox;

const RAFT: &str = "protocol: raft\ntopology: {kind: complete, nodes: 3}\n";

/// Node 0 sends 1, 2 and 3, and node 1 adds up what it gets. `more` goes into the declaration.
fn counter(invariant: &str, more: &str) -> String {
    format!(
        "local faultgap = require('./faultgap')
        local process: any = {{
            api = 1, variables = {{{{name = 'sum', max = 100}}, {{name = 'last', max = 3}}}}, message = {{{{name = 'n', max = 3}}}},
            start = function(node: any) if node.index == 0 then for n = 1, 3 do node:send(1, n) end end end,
            on_message = function(node: any, _: number, n: number) node.sum += n; node.last = n end,
            step_properties = {{fine = function(before: any, after: any): boolean return {invariant} end}},
        }}
        {more}
        return faultgap.process(process)"
    )
}

fn pair(check: &str) -> String {
    format!("protocol: {{kind: script, path: s.luau}}\ntopology: {{kind: path, nodes: 2}}\ncheck: {check}\n")
}

fn steps(verdict: &Value) -> usize {
    verdict["counterexample"]["trace"].as_array().unwrap().len() - 2
}

#[test]
fn the_forgotten_vote_is_found_and_run_and_replay_repeat_it() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", RAFT);
    let check = "check s.yaml --set protocol.durable_vote=false --out found.yaml --force";
    let verdict = json(&sandbox, 1, &format!("{check} --jobs 1"));
    // Two timeouts, two requests and two votes, around a crash and a recovery.
    assert_eq!((verdict["cause"].as_str(), steps(&verdict)), (Some("`one-leader-per-term` is broken"), 8));
    let row = rerun(&sandbox, 1, &verdict["counterexample"]["file"]);
    assert_eq!([row("outcome"), row("violated_at_ms"), row("delivered")], ["violated", "8", "4"]);
    sandbox.expect(0, "replay again --trial 0");
    assert_eq!(json(&sandbox, 1, &format!("{check} --jobs 3")), verdict);
}

/// The model in `bench/peers/spin` gives these counts. Ours has the three starts besides.
#[test]
fn raft_is_cleared_within_the_bounds_in_as_many_states_as_other_checkers_find() {
    let sizes = super::optimized()
        .map_or_else(|| (sandbox(), [2, 0, 1], 263_501), |sandbox| (sandbox, [2, 1, 1], 3_017_780));
    let (sandbox, [timers, duplicates, crashes], states) = sizes;
    let bounds = format!("check: {{timers: {timers}, duplicates: {duplicates}, crashes: {crashes}}}");
    let verdict = json(sandbox.write("s.yaml", format!("{RAFT}{bounds}")), 0, "check s.yaml --jobs 2");
    assert_eq!(verdict["explored"], states + 3);
    assert!(verdict["proved_only_for"][0].as_str().unwrap().starts_with("runs with at most 2 timeouts"));
}

#[test]
fn a_bounded_check_proves_no_expectation_and_one_past_its_limit_says_nothing() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", format!("{RAFT}check: {{timers: 1}}\nexpect: [{{metric: violated, equals: 0}}]"));
    assert_eq!(json(&sandbox, 1, "check s.yaml")["conclusion"], "not_shown");
    assert!(
        sandbox
            .expect(0, "check s.yaml --no-expect")
            .stdout
            .contains("Passed, for runs with at most 1 timeout, 1 duplicate, 1 crash only.")
    );
    let stopped = sandbox.expect(3, "check s.yaml --set limits.states=100");
    assert!(stopped.stdout.is_empty() && stopped.stderr.contains("the limit of 100 states"), "{stopped:?}");
    sandbox.refuses("check s.yaml --set topology.nodes=8", "twice the edges");
}

#[test]
fn order_loss_and_duplicates_are_as_the_links_and_bounds_allow() {
    let sandbox = sandbox();
    let none = "{duplicates: 0, crashes: 0}";
    // Before the two starts, and then each set of messages with each of them last.
    sandbox.write("s.luau", counter("true", "")).write("s.yaml", pair(none));
    assert_eq!(json(&sandbox, 0, "check s.yaml")["explored"], 2 + 1 + 3 + 3 * 2 + 3);
    for (invariant, settings, broken_after) in [
        ("after:read(1, 'last') >= before:read(1, 'last')", "", Some(2)),
        ("after:read(1, 'last') >= before:read(1, 'last')", "--set network.fifo=true", None),
        ("after:read(1, 'sum') ~= 4", "--set network.fifo=true", Some(2)),
        ("after:read(1, 'sum') <= 6", "", None),
        ("after:read(1, 'sum') <= 6", "--set check.duplicates=1", Some(3)),
        ("after:read(1, 'sum') <= 6", "--set check.duplicates=1 --set check.steps=2", None),
        ("after:read(1, 'sum') <= 9", "--set check.duplicates=1", None),
        // The sender starts again, and so sends again.
        ("after:read(1, 'sum') <= 6", "--set check.crashes=1", Some(5)),
    ] {
        sandbox.write("s.luau", counter(invariant, ""));
        let verdict = json(
            &sandbox,
            broken_after.is_some().into(),
            &format!("check s.yaml {settings} --out found.yaml --force"),
        );
        if let Some(after) = broken_after {
            assert_eq!(steps(&verdict), after, "{invariant} {settings}");
            assert_eq!(
                rerun(&sandbox, 1, &verdict["counterexample"]["file"])("violated_at_ms"),
                after.to_string()
            );
        }
    }
}

#[test]
fn each_whole_number_is_drawn_and_what_cannot_be_followed_is_refused() {
    let sandbox = sandbox();
    let doing = |body: &str| {
        counter(
            "after:read(1, 'sum') ~= 77",
            &format!(
                "process.on_message = function(node: any) {body} end; process.on_timer = function() end"
            ),
        )
    };
    sandbox.write("s.yaml", pair("{crashes: 0}"));
    sandbox.write("s.luau", doing("node:set_timer(1, 1 + math.random()); node.sum = math.random(100)"));
    let verdict = json(&sandbox, 1, "check s.yaml --out found.yaml");
    assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("violated_at_ms"), "1");
    for (body, reason) in [
        ("node.seen = true", "the field `seen`"),
        ("if math.random() < 0.5 then node.sum = 1 end", "a fraction"),
        ("if math.random() < 1e-9 then node.sum = 1 end", "a fraction"),
        ("local d = math.random(); node:set_timer(1, d); if d < 1e-9 then node.sum = 1 end", "a fraction"),
        ("local d = math.random(); local e = d * 2; node:set_timer(1, e); local _ = '' .. e", "a fraction"),
        (
            "local function f() return math.random() end; node:set_timer(1, f()); node.sum = f() // 1",
            "a fraction",
        ),
        ("local rare = math.random() < 1e-9; node:set_timer(1, 1)", "a fraction"),
        (
            "local t = {set_timer = function(_, _, d) node.sum = d // 1 end}; t:set_timer(1, math.random())",
            "a fraction",
        ),
        ("if math.random(1e6) == 777 then node.sum = 1 end", "over 65536 ways"),
        ("repeat until math.random(2) == 2", "over 65536 ways"),
        ("if node:now() > 100 and node:now() < 500 then node.sum = 1 end", "reads `now`"),
        ("local now = node:now(); node:set_timer(1, now); if now == 20 then node.sum = 1 end", "reads `now`"),
        ("node:read_clock()", "reads its clock"),
        ("node.left = 1", "the field `left`"),
        ("rawset(node, 'id', 1)", "the field `id`"),
    ] {
        sandbox.write("s.luau", doing(body)).refuses("check s.yaml", reason);
    }
    for rare in [
        "if math.random(5000) == 777 then node.sum = 77 end",
        "node:set_timer(1, math.random(1e6)); if math.random(100) == 77 and math.random(100) == 77 then node.sum = 77 end",
    ] {
        sandbox.write("s.luau", doing(rare));
        let verdict = json(&sandbox, 1, "check s.yaml --out found.yaml --force --set check.steps=1");
        assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("violated_at_ms"), "1");
    }
    for delay in [
        "node:set_timer(1, 100 - node:now() % 100)",
        "node:set_timer(1, math.max(1, -math.log(1 - math.random()) * (node.sum + 0.5)))",
        "local spread: number = math.random() * 9; local wait = spread + math.random(5, 1e6)\n node:set_timer(1, wait)",
        "local function wait(n: any): number return n.nodes * (1 + math.random()) end; node:set_timer(1, wait(node))",
    ] {
        sandbox.write("s.luau", doing(delay)).expect(0, "check s.yaml");
    }
}

#[test]
fn a_script_can_keep_nothing_outside_its_variables() {
    let sandbox = sandbox();
    sandbox.write("s.yaml", pair("{crashes: 0}")).write("m.luau", "return {}");
    let doing = |body: &str| {
        let more = format!(
            "local heard, count, module = {{0}}, 0, require('./m')
            process.variables[3] = {{name = 'a', max = 1, length = 1}}
            process.variables[4] = {{name = 'b', max = 1, length = 1}}
            process.variables[5] = {{name = 's', max = 1, set = true}}
            process.on_message = function(node: any) {body} end"
        );
        counter("true", &more)
    };
    for write in
        ["heard[1] = 1", "count += 1", "seen = true", "module.seen = true", "getmetatable(node).seen = true"]
    {
        let stopped = sandbox.write("s.luau", doing(write)).expect(3, "check s.yaml");
        assert!(stopped.stdout.is_empty() && stopped.stderr.contains("s.luau:"), "{write}: {stopped:?}");
    }
    for (body, reason) in [
        ("node.a = node.b", "one table in both `a` and `b`"),
        ("node.s[1] = false", "`false` in the set `s`"),
        ("node.a = heard", "a shared or frozen table in `a`"),
        ("setmetatable(node.a, {})", "a metatable in `a`"),
    ] {
        sandbox.write("s.luau", doing(body)).refuses("check s.yaml", reason);
    }
    sandbox.write("s.luau", doing("node.a, node.b = node.b, table.clone(heard)")).expect(0, "check s.yaml");
}
