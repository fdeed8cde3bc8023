//! What a node reads and writes, beyond one number.

use super::*;

const VARIABLES: &str = "{ name = 'a', length = 3, max = 9 }, { name = 'l', max_length = function(n) return n - 1 end, max = 9 }, \
    { name = 's', set = true, min = 2, max = 40 }, { name = 'e', per_port = true, max = 9 }, \
    { name = 'mood', values = { 'calm', 'cross' } }, { name = 'p', domain = 'nullable' }, \
    { name = 'kin', domain = 'port', set = true }, { name = 'secret', private = true }, { name = 'stage', max = 2 }";

/// On the path 0 - 1 - 2, in which only the middle node is not yet at the last stage.
const START: &str = "{trials: 1, protocol: {kind: script, path: s.luau}, topology: {kind: path, nodes: 3},
    start: {kind: states, states: [
        {a: [0, 0, 0], l: [], s: [], e: [1], mood: calm, p: null, kin: [], secret: 0, stage: 2},
        {a: [4, 5, 6], l: [7], s: [40, 2, 17], e: [2, 3], mood: cross, p: 2, kin: [0], secret: 0, stage: 0},
        {a: [1, 2, 3], l: [8, 9], s: [3], e: [4], mood: calm, p: 1, kin: [1], secret: 0, stage: 2}]},
    sweep: {execution: [central, atomic]}}";

/// The middle node runs `first`, on line 4, and then `second`. Each may return changes.
fn stages(first: &str, second: &str) -> String {
    format!(
        "local function same(list, text) assert(table.concat(list, ' ') == text, table.concat(list, ' ')) end
        local stages = {{ function(me, neighbours)
        {first} end, function(me, neighbours) {second} end }}
        return faultgap.protocol({{ api = 1, variables = {{ {VARIABLES} }}, options = {{ k = {{ type = 'integer', optional = true }} }},
            rule = function(me, neighbours)
                if me.stage == 2 then return nil end
                local changes = stages[me.stage + 1](me, neighbours) or {{}}
                changes.stage = me.stage + 1
                return 'next', changes
            end,
            legitimate = function(me) return me.stage == 2 end }})"
    )
}

#[track_caller]
fn passes(first: &str, second: &str) {
    for cell in run_script(&stages(first, second), START) {
        cell.assert_all("moves", 2.0);
    }
}

#[test]
fn a_node_reads_its_own_collections() {
    passes(
        "same(me.a, '4 5 6') same(me.l, '7') same(me.e, '2 3') assert(#me.a == 3 and #me.l == 1 and #me.s == 3)
        assert(me.s[17] == true and me.s[18] == false and me.mood == 'cross' and me.p == 2 and me.kin[1] and not me.kin[2])
        assert(me.options.k == nil and neighbours[0] == nil and neighbours[3] == nil and #neighbours == 2)",
        "local plain, paired = {}, {}
        for member in me.s do table.insert(plain, member) end
        for member, held in pairs(me.s) do table.insert(paired, member) assert(held) end
        same(plain, '2 17 40') same(paired, '2 17 40')
        assert(table.clone(me.l)[2] == nil and table.clone(me.s)[3] == nil and table.clone(me).other == nil)",
    );
}

#[test]
fn a_neighbour_shows_what_concerns_its_link() {
    passes(
        "local left, right = neighbours[1], neighbours[2]
        same(right.a, '1 2 3') same(right.l, '8 9') assert(#left.l == 0 and right.s[3] and right.mood == 'calm')
        assert(left.e == 1 and right.e == 4 and left.my_port == 1 and right.my_port == 1)
        assert(not left.p and left.p_is_null and right.p and not right.p_is_null and right.kin and not left.kin)",
        "",
    );
    // Each end of the path reads the middle node.
    let ends = "local middle = neighbours[1]
        assert(middle.e == (if me.index == 0 then 2 else 3) and middle.my_port == (if me.index == 0 then 1 else 2))
        assert(middle.p == (me.index == 2) and not middle.p_is_null and middle.kin == (me.index == 0))";
    let start = START.replace("stage: 2", "stage: 1").replace("stage: 0", "stage: 2");
    run_script(&stages("", ends), &start).iter().for_each(|cell| cell.assert_all("moves", 2.0));
}

#[test]
fn arrays_are_patched_and_lists_and_sets_replaced() {
    passes(
        "return { a = { [2] = 0 }, e = { [2] = 9 }, l = neighbours[2].l, s = { [5] = true, [6] = false }, mood = 'calm', kin = {} }",
        "same(me.a, '4 0 6') same(me.e, '2 9') same(me.l, '8 9') assert(#me.s == 1 and me.s[5] and me.mood == 'calm' and #me.kin == 0)",
    );
}

#[test]
fn nothing_reads_false_or_nil_in_silence() {
    for (mistake, expected) in [
        ("return me.a[4]", "s.luau:4: `a` has the entries 1 to 3, and not 4"),
        ("return me.l[0]", "s.luau:4: `l` has the entries 1 to 1, and not 0"),
        ("return neighbours[1].l[1]", "s.luau:4: `l` is empty"),
        ("return me.e[3]", "s.luau:4: `e` has the entries 1 to 2"),
        ("return me.s[1]", "s.luau:4: a member of s must be a whole number from 2 to 40, not 1"),
        ("for _ in ipairs(me.s) do end", "s.luau:4: a set has no places"),
        ("return me.moood", "s.luau:4: unknown field `moood`"),
        ("return me.left", "s.luau:4: `left` needs `shape = \"ring\"`"),
        ("return me.options.kk", "s.luau:4: unknown option `kk`"),
        ("return neighbours[1].secret", "s.luau:4: `secret` is private"),
        ("return neighbours[1].index", "s.luau:4: `index` is a field of `me`"),
        ("return neighbours[1].digest", "s.luau:4: `digest` can be read only by `rule`"),
        ("return neighbours[neighbours[2].p]", "s.luau:4: a key of `neighbours` must be a port, not true"),
        ("me.a[1] = 0", "s.luau:4: attempt to modify a readonly table"),
        ("return { a = { [4] = 0 } }", "`a` has 3 entries, and none at 4"),
        ("return { a = 1 }", "a must be a table, not 1"),
        ("return { a = { 10 } }", "a must be a whole number from 0 to 9, not 10"),
        ("return { l = { 1, 2, 3 } }", "`l` holds at most 2 entries, not 3"),
        ("return { l = { [2] = 1 } }", "and none at 2"),
        ("return { s = { 2, 3 } }", "`s` is a set"),
        ("return { s = { [41] = true } }", "a member of s must be"),
        ("return { mood = 'glad' }", "mood must be one of [\"calm\", \"cross\"], not \"glad\""),
    ] {
        assert_says(&reason(&plan_of(&stages(mistake, ""), START), 0), &["s.luau:", expected]);
    }
    let digest = "return faultgap.protocol({ api = 1, variables = { { name = 'x' } }, rule = function() end,
        largest_digest = 1, digest = function() return 1 end,
        legitimate = function(me, neighbours) return neighbours[1].digest == 1 end })";
    assert_says(
        &reason(&plan_of(digest, AS_PROTOCOL), 0),
        &["s.luau:4: `digest` can be read only by `rule`"],
    );
}

#[test]
fn a_comparison_with_a_name_that_a_value_never_has_is_refused() {
    for test in ["me.mood == 'clam'", "neighbours[1].mood ~= \"clam\"", "me:read(0, 'mood')=='clam'"] {
        let refusal = try_plan(&stages(&format!("assert({test})"), ""), START).err().expect(test);
        assert_says(&refusal, &["s.luau:4: `mood` is never \"clam\"", "calm"]);
    }
    let by_constant = stages("local CALM = 'clam' assert(me.mood ~= CALM)", "");
    assert_says(&try_plan(&by_constant, START).err().unwrap(), &["s.luau:4: `mood` is never \"clam\""]);
    passes("local name = 'ca' .. 'lm' local _ = me.mood == name\n", "");
    passes("local name = 'unset' name = 'calm' local _ = me.mood == name\n", "");
    passes("local own = { mood = 'glad' } assert(own.mood == 'glad') -- me.mood == 'clam'\n", "");
}

#[test]
fn a_crashed_neighbour_hides_none_behind_it() {
    let script = "return faultgap.protocol({ api = 1, variables = { { name = 'seen', max = 99 } },
        rule = function(me, neighbours)
            local seen = 10 * #neighbours
            for _ in ipairs(neighbours) do seen += 1 end
            return 'count', { seen = seen }
        end,
        legitimate = function() return true end, columns = { seen = function(all) return all:read(1, 'seen') end } })";
    let yaml = "{trials: 1, protocol: {kind: script, path: s.luau}, topology: {kind: path, nodes: 3},
        execution: central, faults: [{kind: crash, nodes: [0], at: 50ms}]}";
    run_script(script, yaml)[0].assert_all("seen", 21.0);
}

#[test]
fn a_variable_keeps_a_name_that_is_also_a_field() {
    let script = "return faultgap.protocol({ api = 1, rule = function() end,
        variables = { { name = 'my_port', min = 7, max = 7 }, { name = 'p', domain = 'nullable' }, { name = 'p_is_null', min = 8, max = 8 } },
        legitimate = function(me, neighbours) return neighbours[1].my_port == 7 and neighbours[1].p_is_null == 8 end })";
    run_script(script, AS_PROTOCOL)[0].assert_all("settled", 1.0);
}

#[test]
fn only_durable_variables_outlive_a_crash_and_identifiers_are_the_scenarios() {
    let script = "return faultgap.protocol({ api = 1, rule = function() end, legitimate = function() return true end,
        variables = { { name = 'kept', durable = true }, { name = 'lost' }, { name = 'who', domain = 'id' } },
        columns = { kept = function(all) return all:read(1, 'kept') end, lost = function(all) return all:read(1, 'lost') end,
            who = function(all) return all:read(0, 'who') end, id = function(all) return all:read(2, 'id') end } })";
    let yaml = "{trials: 40, protocol: {kind: script, path: s.luau}, topology: {kind: path, nodes: 3}, execution: central,
        identifiers: {kind: list, ids: [4, 9, 2], range: 12}, faults: [{kind: crash, nodes: [1], for: 5ms}]}";
    let cell = &run_script(script, yaml)[0];
    assert_eq!(["kept", "lost", "who", "id"].map(|column| cell.max(column)), [2.0, 0.0, 11.0, 2.0]);
}

#[test]
fn a_declaration_without_a_meaning_is_refused() {
    for (declared, expected) in [
        ("length = 2, set = true", "only one of"),
        ("length = 0", "variables[1].length"),
        ("length = 1e7", "takes more than"),
        ("max_length = function() return 0.5 end", "`max_length` returned"),
        ("set = true, domain = 'open'", "bounded"),
        ("set = true, max = 1e12", "takes more than"),
        ("values = { 'a', 'a' }", "two values of one name"),
        ("values = { 'a' }, max = 3", "has no effect"),
        ("domain = 'nullable', length = 2", "one value"),
    ] {
        let script = ruling("", "").replace("max = 1 }", &format!("{declared} }}"));
        assert_says(&try_plan(&script, AS_PROTOCOL).err().expect(declared), &["s.luau", expected]);
    }
}
