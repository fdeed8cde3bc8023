//! Mistakes in a process that Luau itself would let pass.

use super::*;
use crate::sandbox;

/// `start` is `body`, from line 4. `fields` are on line 3.
fn starting(fields: &str, body: &str) -> String {
    format!(
        "return faultgap.process({{ api = 1, variables = {{ {{ name = 'x', max = 3 }}, {{ name = 'row', max_length = 1 }} }},
        {fields} start = function(node)\n{body}\nend }})"
    )
}

#[test]
fn what_no_handler_would_get_has_a_note() {
    for (body, expected) in [
        ("node:send(1)", "note: the process sends a message, but has no `on_message`"),
        ("node:broadcast()", "note: the process sends a message, but has no `on_message`"),
        ("node:set_timer(1, 5)", "note: the process sets a timer, but has no `on_timer`"),
    ] {
        let (sandbox, script) =
            (sandbox(), format!("local faultgap = require('./faultgap')\n{}", starting("", body)));
        let told =
            sandbox.write("s.luau", script).write("s.yaml", AS_PROTOCOL).expect(0, "run s.yaml").stderr;
        assert!(told.contains(expected) && told.matches("note: ").count() == 1, "{told}");
    }
}

#[test]
fn a_constant_cannot_be_assigned() {
    for name in ["id", "index", "degree", "nodes", "options", "left", "right"] {
        let plan = plan_of(&starting("shape = 'ring',", &format!("node.{name} = 7")), AS_PROTOCOL);
        assert_says(&reason(&plan, 0), &[&format!("s.luau:4: `{name}` is a constant of the node")]);
    }
    let off_a_ring = plan_of(&starting("", "node.left = 7 assert(node.left == 7)"), AS_PROTOCOL);
    assert_says(&reason(&off_a_ring, 0), &["no failure"]);
}

#[test]
fn a_value_that_a_variable_cannot_hold_is_traced_to_its_line() {
    let read = "invariants = { fine = function(all) return all:read(0, 'x') < 9 end },";
    for (body, expected) in [
        (
            "node.x = 5\nnode.x = 1\nnode.x = 4\nnode.other = 1",
            "s.luau:6: x must be a whole number from 0 to 3, not 4",
        ),
        (
            "table.insert(node.row, 1)\ntable.insert(node.row, 1)\nnode.x = 2",
            "s.luau:5: `row` holds at most 1",
        ),
        ("node.x = 2\nnode.x = nil", "s.luau:5: x must be"),
    ] {
        let (sandbox, script) =
            (sandbox(), format!("local faultgap = require('./faultgap')\n{}", starting(read, body)));
        assert_says(
            &sandbox.write("s.luau", script).write("s.yaml", AS_PROTOCOL).expect(3, "run s.yaml").stderr,
            &[expected],
        );
    }
}

#[test]
fn such_a_value_gets_a_note_where_nothing_reads_it() {
    let (sandbox, script) =
        (sandbox(), format!("local faultgap = require('./faultgap')\n{}", starting("", "node.x = 4")));
    let told = sandbox.write("s.luau", script).write("s.yaml", AS_PROTOCOL).expect(0, "run s.yaml").stderr;
    assert_eq!(
        told.matches("note: s.luau:2: `x` is given a value that it is not declared to hold").count(),
        1,
        "{told}"
    );
}

#[test]
fn a_misspelt_kind_or_timer_is_refused() {
    let handlers = |kind: &str, timer: &str| {
        let fields = format!(
            "messages = {{ ping = {{}} }}, timers = {{ 'beat' }}, on_timer = function(_, which: string) _ = which == '{timer}' end,
            on_message = function(_, _, what) _ = what ~= '{kind}' end, on_link = function(_, what) _ = what == 'free' end,"
        );
        try_plan(&starting(&fields, ""), AS_PROTOCOL).err().unwrap_or_default()
    };
    assert_eq!(handlers("ping", "beat"), "");
    assert_says(&handlers("pign", "beat"), &["s.luau:4: `what` is never \"pign\"", "ping"]);
    assert_says(&handlers("ping", "beet"), &["s.luau:3: `which` is never \"beet\""]);
}
