//! A protocol's own properties, the chance of settling in time, and all graphs.

use serde_json::json;

use super::{json, rerun, ring};
use crate::sandbox;

/// Each node counts up to 2, and no rule or verdict tells two apart. `more` goes into the declaration.
fn climbing(more: &str) -> String {
    format!(
        "return require('./faultgap').protocol({{
            api = 1, variables = {{{{name = 'x', max = 2}}}}, {more}
            rule = function(me: any): ...any return if me.x < 2 then 'up' else nil, {{x = math.min(me.x + 1, 2)}} end,
            legitimate = function(me: any): boolean return me.x == 2 end,
        }})"
    )
}

const SCRIPT: &str = "{kind: script, path: s.luau}";

#[test]
fn folded_rotations_hide_no_violation_from_check_or_search() {
    let sandbox = sandbox();
    // The configuration that stands for this one, in a folded space, has the 1 at node 0.
    let invariant = "invariants = {low = function(all: any): boolean
        return all:read(0, 'x') + all:read(1, 'x') + all:read(2, 'x') > 0 or all:read(3, 'x') ~= 1 end},";
    sandbox.write("s.luau", climbing(invariant)).write("s.yaml", ring(SCRIPT, 4, "central"));
    for (start, time) in [("random", "0"), ("initial", "1")] {
        let verdict =
            json(&sandbox, 1, &format!("check s.yaml --set start={start} --out found.yaml --force"));
        assert_eq!((&verdict["properties"], &verdict["class"]), (&json!("broken"), &json!("deterministic")));
        assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("violated_at_ms"), time);
    }
    assert_eq!(json(&sandbox, 0, "check s.yaml --set start=legitimate")["properties"], "holds");
    for (nodes, method) in [(4, "exhaustive"), (20, "sampled")] {
        let found = json(
            &sandbox,
            1,
            &format!(
                "search s.yaml --maximize moves --set topology.nodes={nodes} --budget 1e6 --out found.yaml --force"
            ),
        );
        assert_eq!((&found["violated"], &found["method"]), (&json!("low"), &json!(method)));
        assert_eq!(rerun(&sandbox, 1, &found["file"])("invariant"), "low");
    }
}

#[test]
fn an_invariant_is_judged_after_the_scenarios_fault_or_else_is_not_shown() {
    let sandbox = sandbox();
    sandbox.write(
        "s.luau",
        climbing("invariants = {high = function(all: any): boolean return all:read(1, 'x') > 0 end},"),
    );
    sandbox.write("s.yaml", ring(SCRIPT, 3, "central") + "start: legitimate");
    let verdict = json(&sandbox, 1, "check s.yaml --set faults=[corrupt] --out found.yaml");
    assert_eq!(verdict["cause"], "after a fault, `high` is broken");
    assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("outcome"), "violated");
    assert_eq!(json(&sandbox, 1, "check s.yaml --set faults=[crash]")["properties"], "not_shown");
}

#[test]
fn merged_levels_hide_no_violation() {
    let sandbox = sandbox();
    let unison = |forbidden: i64| {
        format!(
            "return require('./faultgap').protocol({{
                api = 1, silent = false, variables = {{{{name = 'x', domain = 'level', max = 1}}}},
                rule = function(me: any, around: any): ...any return if me.x <= around[1].x then 'tick' else nil, {{x = me.x + 1}} end,
                legitimate = function(): boolean return true end,
                invariants = {{lucky = function(all: any): boolean return all:read(0, 'x') ~= {forbidden} end}},
            }})"
        )
    };
    sandbox.write(
        "s.yaml",
        format!("protocol: {SCRIPT}\ntopology: {{kind: path, nodes: 2}}\nexecution: central"),
    );
    let verdict = json(sandbox.write("s.luau", unison(777)), 1, "check s.yaml --out found.yaml");
    assert_eq!(rerun(&sandbox, 1, &verdict["counterexample"]["file"])("invariant"), "lucky");
    assert_eq!(json(sandbox.write("s.luau", unison(-5)), 1, "check s.yaml")["properties"], "not_shown");
}

/// From a random start, the moves to make are the sum of four fair draws from 0 to 2.
#[test]
fn the_chance_of_settling_in_time_is_the_closed_form() {
    let sandbox = sandbox();
    sandbox.write("s.luau", climbing("")).write("s.yaml", ring(SCRIPT, 4, "central"));
    for (steps, ways) in [(0, 1.0), (2, 15.0), (7, 80.0), (8, 81.0)] {
        let within = &json(&sandbox, 0, &format!("check s.yaml --set check.within={steps}"))["within"];
        assert!((within["chance"].as_f64().unwrap() - ways / 81.0).abs() < 1e-14, "{within}");
        assert_eq!(within["least_chance"], f64::from(steps == 8));
    }
}

#[test]
fn the_threads_change_no_verdict() {
    let sandbox = sandbox();
    for (scenario, code, options) in [
        (ring("dijkstra", 7, "central"), 0, "--set protocol.k=6"),
        (ring("dijkstra", 8, "central"), 1, "--set protocol.k=4"),
        (ring("matching", 3, "distributed"), 1, "--all-graphs 4"),
    ] {
        let verdict = |jobs| {
            json(&sandbox, code, &format!("check s.yaml {options} --jobs {jobs} --out found.yaml --force"))
        };
        sandbox.write("s.yaml", scenario);
        assert_eq!(verdict(1), verdict(3));
    }
}

#[test]
fn a_central_daemons_bound_carries_over_to_atomic_only_as_far_as_that_was_checked() {
    let sandbox = sandbox();
    let scenario = ring("matching", 3, "atomic")
        + "start: {kind: random, scope: state}\nexpect: [{metric: moves, at_most: 5}]";
    sandbox.write("s.yaml", scenario + "\nnetwork: {loss: 30%, duplicate: 20%, reorder: 20%}");
    assert_eq!(json(&sandbox, 0, "check s.yaml")["proved_only_for"], json!([]));
    sandbox.expect(0, "run s.yaml --trials 200 --out result");
    for change in [
        "start.scope=node",
        "topology.nodes=4 --set expect.0.at_most=100",
        "network.corrupt=1%",
        "execution.detector=timeout",
        "expect.0.metric=stabilization_time_ms",
        "expect.0.at_most=4",
    ] {
        assert_eq!(
            json(&sandbox, 1, &format!("check s.yaml --set {change}"))["conclusion"],
            "not_shown",
            "{change}"
        );
    }
}

#[test]
fn a_formula_is_worked_out_on_each_trials_own_network() {
    let sandbox = sandbox();
    let script = "return require('./faultgap').protocol({
        api = 1, options = {top = {type = 'integer', min = 1, max = 6}}, variables = {{name = 'x', max = 9}},
        rule = function(me: any): ...any return if me.x < me.options.top then 'up' else nil, {x = math.min(me.x + 1, 9)} end,
        legitimate = function(me: any): boolean return me.x >= me.options.top end,
    })";
    let scenario =
        "protocol: {kind: script, path: s.luau, top: diameter}\ntopology: {kind: random-tree, nodes: 7}
trials: 30\nexecution: central\nstart: initial\nexpect: [{metric: moves, equals: nodes * diameter}]";
    sandbox.write("s.luau", script).write("s.yaml", scenario).expect(0, "run s.yaml --out result");
    let table = sandbox.read("result/trials.csv");
    let column = table.lines().next().unwrap().split(',').position(|name| name == "diameter").unwrap();
    let diameters =
        std::collections::BTreeSet::from_iter(table.lines().skip(1).map(|row| row.split(',').nth(column)));
    assert!(diameters.len() > 2, "{table}");
    sandbox.expect(0, "run s.yaml --set expect.0.stat=mean --out result --force");
    sandbox.expect(1, "run s.yaml --set expect.0.equals=nodes*max_degree --out result --force");
    sandbox.refuses("run s.yaml --set protocol.top=nodes/2", "no whole number");
    sandbox.refuses("run s.yaml --set expect.0.equals=2*node", "nodes");
    sandbox.refuses("run s.yaml --set expect.0.equals=1/(nodes-7)", "has no value");
}
