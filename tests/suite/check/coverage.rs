//! A verdict covers all that the scenario's trials can do, or says that it does not.

use faultgap_tests::Sandbox;
use serde_json::Value;

use super::{
    json,
    shortcuts::{broken, path, script},
};

const SETTLES: &str = "expect: [{metric: settled, equals: 1}]";
const TREES: &str = "{kind: random-tree, nodes: 4}";

/// Each node counts down to 0, and is stuck below it.
const COUNTS_DOWN: &str = "variables = {{name = 'x', domain = 'open', max = 2}},
    rule = function(me: any): ...any if me.x > 0 then return 'down', {x = me.x - 1} end end,
    legitimate = function(me: any): boolean return me.x == 0 end";

/// Each node clears its flag.
const CLEARS: &str = "variables = {{name = 'x', domain = 'flag'}},
    rule = function(me: any): ...any return 'clear', {x = false} end,
    legitimate = function(me: any): boolean return not me.x end";

fn central(fields: &str, topology: &str, settings: &str) -> Sandbox {
    script(fields, topology, &format!("execution: central\nhorizon: 1s\n{settings}"))
}

#[track_caller]
fn not_shown(sandbox: &Sandbox, options: &str, cause: &str) {
    let verdict = json(sandbox, 1, &format!("check s.yaml {options}"));
    assert!(
        verdict["conclusion"] == "not_shown" && verdict["cause"].to_string().contains(cause),
        "{verdict}"
    );
}

/// Nodes take the higher level, unless it is 7. Only a fault at level 5 gets there.
#[test]
fn faults_strike_at_every_shift_of_a_scripts_levels() {
    let climbs = "variables = {{name = 'x', domain = 'level', max = 5}},
        rule = function(me: any, around: any): ...any
            if around[1].x > me.x and (around[1].x ~= 7 or me.x ~= 5) then return 'climb', {x = around[1].x} end
        end,
        legitimate = function(me: any, around: any): boolean return me.x == around[1].x end";
    let sandbox = central(climbs, &path(2), "faults: [corrupt]");
    for options in ["", "--containment", "--set start=legitimate"] {
        let (verdict, outcome) = broken(&sandbox, options, "outcome");
        assert!(verdict["containment"]["legitimate"] == 6 && outcome == "stuck", "{verdict}");
    }
}

/// One node takes two steps to clear its flag, and the others one, so the mean depends on how many are like it.
#[test]
fn the_mean_is_over_the_identifiers_and_trees_that_trials_draw() {
    let slow_if = |test: &str| {
        format!(
            "variables = {{{{name = 'x', max = 2}}}},
            rule = function(me: any): ...any if me.x > 0 then return 'down', {{x = if {test} then me.x - 1 else 0}} end end,
            legitimate = function(me: any): boolean return me.x == 0 end"
        )
    };
    // A slow node takes 1 step on average, and another 2/3.
    let is_mean_of = |verdict: &Value, nodes: f64, slow: f64| {
        (verdict["mean_steps"].as_f64().unwrap() - (2.0 * nodes + slow) / 3.0).abs() < 1e-9
    };
    let check = |test, topology: &str| json(&central(&slow_if(test), topology, ""), 0, "check s.yaml");
    let verdict = check("me.index == 0 and me.id == 0", &path(3));
    assert!(is_mean_of(&verdict, 3.0, 1.0 / 3.0), "{verdict}");
    // Of the 16 trees on 4 nodes, 4 are stars.
    let verdict = check("me.degree == 3 and me.id == 0", TREES);
    assert!(is_mean_of(&verdict, 4.0, 1.0 / 16.0) && verdict["networks"] == 16, "{verdict}");
    assert!(check("me.id == 0", &path(7))["mean_steps"].is_null());
    assert!(check("false", "{kind: scale-free, nodes: 4, attach: 1}")["mean_steps"].is_null());
}

#[test]
fn a_search_within_narrowed_values_says_so() {
    let sandbox = central(COUNTS_DOWN, &path(2), "");
    let headline = |options| sandbox.expect(0, &format!("search s.yaml --maximize steps {options}")).stdout;
    assert!(headline("").starts_with("steps = 4, the exact worst case\n"));
    let narrowed = headline("--set check.domain.x=[0,1]");
    assert!(narrowed.starts_with("steps = 2, the worst case for the values in `check.domain` only\n"));
}

#[test]
fn starts_and_faults_outside_the_start_values_are_followed_or_not_shown() {
    let given =
        |states| central(COUNTS_DOWN, &path(2), &format!("start: {{kind: states, states: {states}}}"));
    assert_eq!(broken(&given("[0, -1]"), "", "outcome").1, "stuck");
    assert_eq!(json(&given("[0, 9]"), 0, "check s.yaml")["worst_steps"], 9);

    let faults = |faults| central(COUNTS_DOWN, &path(2), &format!("faults: [{faults}]"));
    assert_eq!(broken(&faults("{kind: corrupt, values: {x: -1}, count: 2}"), "", "outcome").1, "stuck");
    not_shown(&faults("corrupt, {kind: corrupt, values: {x: -1}}"), "", "outside the start values");
    let verdict = json(&faults("{kind: corrupt, values: {x: 1}, count: 2}"), 0, "check s.yaml");
    assert!(verdict["proved_only_for"][0].as_str().unwrap().contains("start values"));
}

/// It blinks for ever, except at the value from which its trials start.
#[test]
fn a_protocol_that_moves_on_is_followed_from_its_legitimate_start() {
    let blinks = "silent = false, variables = {{name = 'x', domain = 'open', max = 1}},
        rule = function(me: any): ...any if me.x < 2 then return 'blink', {x = 1 - me.x} end end,
        legitimate = function(): boolean return true end,
        legitimate_start = function(): any return {x = 5} end";
    let (verdict, outcome) =
        broken(&central(blinks, &path(2), &format!("start: legitimate\n{SETTLES}")), "", "outcome");
    assert!(verdict["expectations"][0]["holds"] == false && outcome == "stuck", "{verdict}");
}

/// On its way to a start, node 0 picks one of 1,000 marks. With the last, it does not repair `x`.
#[test]
fn a_rare_legitimate_start_is_found_whatever_the_number_of_trials() {
    let marks = |last_is_legitimate: bool| {
        let fields = format!(
            "variables = {{{{name = 'x', domain = 'flag'}}, {{name = 'mark', domain = 'open', max = 1}}}},
            rule = function(me: any): ...any
                if me.mark == 0 then return 'pick', {{mark = if me.index == 0 then math.random(1000) else 1}} end
                if me.mark < 1000 then return 'clear', {{x = false}} end
            end,
            legitimate = function(me: any): boolean return not me.x and me.mark > 0 and (me.mark < 1000 or {last_is_legitimate}) end"
        );
        let fault = "faults: [{kind: corrupt, variables: [x]}]";
        central(&fields, &path(2), &format!("trials: 1\nstart: legitimate\n{fault}\n{SETTLES}"))
    };
    let (verdict, outcome) = broken(&marks(true), "--containment", "outcome");
    assert!(verdict["containment"]["legitimate"] == 1000 && outcome == "stuck", "{verdict}");
    not_shown(&marks(false), "--containment", "no legitimate configuration");
}

#[test]
fn a_network_with_nothing_to_strike_gets_a_verdict() {
    let strikes = |topology: &str, fault: &str| {
        central(CLEARS, topology, &format!("start: legitimate\nfaults: [{fault}]\n{SETTLES}"))
    };
    // A tree of 2 nodes has no internal node, and a star has only one.
    json(
        &strikes(&path(3), "{kind: corrupt, nodes: {random: 1, among: internal}}"),
        0,
        "check s.yaml --all-trees 4",
    );
    let two = strikes(TREES, "{kind: corrupt, nodes: {random: 2, among: internal}}");
    not_shown(&two, "", "lack the victims");
    assert_eq!(json(&two, 1, "check s.yaml")["expectations"][0]["conclusion"], "not_shown");

    let wipe = strikes(TREES, "wipe");
    not_shown(&wipe, "", "miss");
    not_shown(&wipe, "--containment --no-expect", "no strike changes");
    assert_eq!(json(&wipe, 0, "check s.yaml --no-expect")["containment"]["cases"], 0);
}

#[test]
fn a_domain_that_leaves_no_start_gives_no_verdict() {
    let sandbox = crate::sandbox();
    for daemon in ["central", "round-robin"] {
        sandbox
            .write("s.yaml", super::ring("israeli-jalfon", 3, daemon) + "check: {domain: {token: [0, 0]}}");
        assert!(sandbox.expect(3, "check s.yaml").stderr.contains("rules out every start"));
    }
}

#[test]
fn a_check_says_when_every_start_is_legitimate_and_when_all_graphs_miss_the_scenarios_own() {
    let sandbox = crate::sandbox();
    sandbox.write("s.yaml", super::ring("dijkstra", 4, "central") + "expect: [{metric: steps, at_most: 99}]");
    let notes = |options: &str| {
        super::json(&sandbox, 0, &format!("check s.yaml --no-expect {options}"))["notes"].to_string()
    };
    assert_eq!(notes(""), "[]");
    assert!(notes("--set check.domain.x=[0,0]").contains("every start is legitimate"));
    assert!(
        sandbox.expect(1, "check s.yaml --all-graphs 3").stdout.contains("a `topology` that is among them")
    );
    sandbox.expect(0, "check s.yaml --all-graphs 4");
}
