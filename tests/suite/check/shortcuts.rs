//! Scripts that a shortcut would get wrong. Each value is worked out by hand, and every counterexample is run.

use faultgap_tests::Sandbox;
use serde_json::Value;

use super::{json, rerun};
use crate::sandbox;

/// `fields` go into the declaration, and `settings` into the scenario.
pub fn script(fields: &str, topology: &str, settings: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("s.luau", format!("return require('./faultgap').protocol({{api = 1, {fields}}})"));
    sandbox.write(
        "s.yaml",
        format!("protocol: {{kind: script, path: s.luau}}\ntopology: {topology}\n{settings}"),
    );
    sandbox
}

pub fn path(nodes: u32) -> String {
    format!("{{kind: path, nodes: {nodes}}}")
}

#[track_caller]
pub fn broken(sandbox: &Sandbox, options: &str, column: &str) -> (Value, String) {
    let verdict = json(sandbox, 1, &format!("check s.yaml {options}"));
    assert_eq!(verdict["conclusion"], "broken");
    let value = rerun(sandbox, 1, &verdict["counterexample"]["file"])(column);
    (verdict, value)
}

/// The ends of a path of 3 flip while they are equal, which they stay if they flip together.
#[test]
fn nodes_two_hops_apart_move_together_under_the_locally_central_daemon() {
    let ends = "variables = {{name = 'x', domain = 'flag'}}, largest_digest = 1,
        digest = function(me: any, around: any): number return if me.degree == 2 and around[1].x == around[2].x then 1 else 0 end,
        rule = function(me: any, around: any): ...any if me.degree == 1 and around[1].digest == 1 then return 'flip', {x = not me.x} end end,
        legitimate = function(me: any, around: any): boolean return me.degree == 1 or around[1].x ~= around[2].x end";
    let sandbox = script(ends, &path(3), "execution: locally-central");
    assert_eq!(broken(&sandbox, "", "outcome").1, "horizon");
    assert_eq!(json(&sandbox, 0, "check s.yaml --set execution=central")["worst_moves"], 1);
}

/// Node 1 blinks until node 0 has had a turn.
#[test]
fn a_daemon_is_checked_as_what_it_is_or_its_counterexample_is_not_believed() {
    let blinks = "variables = {{name = 'x', domain = 'flag'}},
        rule = function(me: any, around: any): ...any return 'set', {x = me.index == 0 or around[1].x or not me.x} end,
        legitimate = function(me: any): boolean return me.x end";
    let sandbox = script(blinks, &path(2), "horizon: 1s");
    for (daemon, conclusion) in [
        ("round-robin", "holds"),
        ("priority", "holds"),
        (r#"{"kind":"priority","order":"falling"}"#, "broken"),
        ("central", "broken"),
        (r#"{"kind":"round-robin","order":"random"}"#, "not_shown"),
        ("greedy", "not_shown"),
    ] {
        let verdict = json(
            &sandbox,
            i32::from(conclusion != "holds"),
            &format!("check s.yaml --set execution={daemon}"),
        );
        assert_eq!(verdict["conclusion"], conclusion, "{daemon}");
        assert_eq!(verdict["counterexample"].is_object(), conclusion == "broken");
    }
    let search = |daemon| {
        json(&sandbox, 0, &format!("search s.yaml --maximize moves --budget 1e4 --set execution={daemon}"))
    };
    assert_eq!(
        [&search("round-robin")["best"], &search("round-robin")["method"]],
        [&Value::from(2), &"exhaustive".into()]
    );
    assert_eq!(search("greedy")["method"], "sampled");
}

/// All 0 and all 7 are legitimate. Trials start from all 7, where a fault takes every node to 0.
#[test]
fn faults_strike_in_legitimate_configurations_outside_the_start_values() {
    let falls = "variables = {{name = 'x', domain = 'open', max = 1}},
        rule = function(me: any, around: any): ...any
            for _, other in around do if me.x == 1 or other.x < me.x then return 'fall', {x = 0} end end
        end,
        legitimate = function(me: any, around: any): boolean return me.x ~= 1 and around[1].x == me.x and around[me.degree].x == me.x end,
        legitimate_start = function(): any return {x = 7} end";
    let settings = "execution: central\nstart: legitimate\nfaults: [corrupt]\nexpect: [{metric: contamination_number, at_most: 1}]";
    assert_eq!(broken(&script(falls, &path(4), settings), "", "contamination_number").1, "4");
}

/// Each node must have `y` equal to `x`, so any `x` is legitimate.
#[test]
fn legitimacy_may_depend_on_an_auxiliary_variable() {
    let mirrors =
        "variables = {{name = 'x', domain = 'flag'}, {name = 'y', domain = 'flag', role = 'auxiliary'}},
        rule = function(me: any): ...any return 'mirror', {y = me.x} end,
        legitimate = function(me: any): boolean return me.x == me.y end";
    let verdict = json(&script(mirrors, &path(3), "execution: central"), 0, "check s.yaml --containment");
    assert_eq!(verdict["containment"]["legitimate"], 8);
}

/// Each node counts its level down to 0, so the worst start is the highest, which no difference shows.
#[test]
fn levels_that_are_compared_with_a_constant_are_not_merged() {
    let counts_down = "variables = {{name = 'x', domain = 'level', max = 3}},
        rule = function(me: any): ...any if me.x > 0 then return 'down', {x = me.x - 1} end end,
        legitimate = function(me: any): boolean return me.x == 0 end";
    let verdict = json(&script(counts_down, &path(2), "execution: central"), 0, "check s.yaml");
    assert_eq!([&verdict["worst_moves"], &verdict["mean_steps"]], [6.0, 3.0]);
}

/// Two clocks that tick in turn for ever, unless they are made to stop at 50.
#[test]
fn levels_that_drift_are_merged_only_if_no_shift_is_felt() {
    let clocks = |ticks: &str| {
        let fields = format!(
            "silent = false, variables = {{{{name = 'x', domain = 'level', max = 2}}}},
            rule = function(me: any, around: any): ...any if me.x <= around[1].x and {ticks} then return 'tick', {{x = me.x + 1}} end end,
            legitimate = function(me: any, around: any): boolean return math.abs(me.x - around[1].x) <= 1 end"
        );
        script(&fields, &path(2), "execution: central")
    };
    let verdict = json(&clocks("true"), 0, "check s.yaml");
    assert!(
        verdict["worst_steps"] == 1 && verdict["proved_only_for"][0].as_str().unwrap().contains("shifts")
    );
    let (verdict, outcome) = broken(&clocks("me.x ~= 50"), "", "outcome");
    assert!(verdict["deadlock"] == true && outcome == "stuck", "{outcome}");
}

/// A node with one certain index never repairs itself if it has two neighbours.
#[test]
fn all_trees_puts_every_index_at_every_node() {
    for (is_root, conclusion, networks) in
        [("me.index == 0", "broken", 4), ("me.index == me.nodes - 1", "broken", 4), ("false", "holds", 2)]
    {
        let lazy_root = format!(
            "variables = {{{{name = 'x', domain = 'flag'}}}},
            rule = function(me: any): ...any if not ({is_root} and me.degree > 1) then return 'set', {{x = true}} end end,
            legitimate = function(me: any): boolean return me.x end"
        );
        let sandbox = script(&lazy_root, &path(2), "execution: central");
        let verdict = json(&sandbox, i32::from(conclusion != "holds"), "check s.yaml --all-trees 3");
        assert!(verdict["conclusion"] == conclusion && verdict["networks"] == networks, "{verdict}");
        if conclusion == "broken" {
            assert_eq!(broken(&sandbox, "--all-trees 3", "outcome").1, "stuck");
        }
    }
}

/// On 7 nodes there are too many orders to try, so a bound holds only if no identifier is read.
#[test]
fn identifiers_count_if_the_script_reads_them_in_any_way() {
    for (read, is_read) in [
        ("local id = 0 -- id", false),
        ("local _ = me.id", true),
        ("local _ = around[1]['i' .. me.options.rest]", true),
        ("local _ = table.clone(me).id", true),
        ("for _ in me do end", true),
        (
            "local _ = not me.x and around[1].x and around[2] and around[2].x and me.index == 3 and me.id",
            true,
        ),
        ("if rawget(me, 'id') == 0 then return 'stay', {} end", true),
        ("local _ = rawget(me, 'id')", true),
        ("local get = rawget; local _ = get(around[1], 'id')", true),
        ("local _ = rawget(me, 'x')", false),
    ] {
        let fields = format!(
            "variables = {{{{name = 'x', domain = 'flag'}}}}, options = {{rest = {{type = 'text', default = 'd'}}}},
            rule = function(me: any, around: any): ...any
                {read}
                return 'set', {{x = true}}
            end,
            legitimate = function(): boolean return true end"
        );
        let sandbox = script(&fields, &path(7), "execution: central\nexpect: [{metric: moves, at_most: 7}]");
        let verdict = json(&sandbox, is_read.into(), "check s.yaml");
        assert_eq!(verdict["covers"]["identifiers"] == "the first trial's identifiers", is_read, "{read}");
    }
}

/// It hangs only if node 0 has the identifier 0 and node 1 the identifier 1.
#[test]
fn every_order_of_few_identifiers_is_tried() {
    let picky = "variables = {{name = 'x', domain = 'flag'}},
        rule = function(me: any, around: any): ...any
            if me.index > 0 or me.id > 0 or around[1].id ~= 1 then return 'set', {x = true} end
        end,
        legitimate = function(me: any): boolean return me.x end";
    for seed in 1..=3 {
        let sandbox = script(picky, &path(4), &format!("execution: central\nseed: {seed}"));
        assert_eq!(broken(&sandbox, "", "outcome").1, "stuck");
    }
}

/// Every configuration is legitimate, and a node flips while its neighbour's flag is set.
#[test]
fn a_protocol_that_must_not_fall_silent_may_not_stop_in_a_legitimate_configuration() {
    let stops = "silent = false, variables = {{name = 'x', domain = 'flag'}},
        rule = function(me: any, around: any): ...any if around[1].x then return 'flip', {x = not me.x} end end,
        legitimate = function(): boolean return true end";
    let sandbox = script(stops, &path(2), "execution: central");
    for options in ["", "--containment"] {
        assert_eq!(broken(&sandbox, options, "outcome").1, "stuck");
    }
}

/// A node throws a coin until it shows heads, and only that is a move.
#[test]
fn a_coin_that_changes_nothing_is_no_move() {
    let throws = "variables = {{name = 'x', domain = 'flag'}},
        rule = function(me: any): ...any if not me.x then return 'throw', {x = math.random(2) == 1} end end,
        legitimate = function(me: any): boolean return me.x end";
    let verdict = json(&script(throws, &path(3), "execution: central"), 0, "check s.yaml");
    assert!(verdict["worst_moves"] == 3 && verdict["worst_steps"].is_null(), "{verdict}");
}
