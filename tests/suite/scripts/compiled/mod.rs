//! Scripts as native code, against the same scripts on Luau's machine.

mod generated;
#[rustfmt::skip]
mod generator;

use faultgap::{Catalogue, Document};
use faultgap_campaign::Plan;
use faultgap_kernel::{Outcome, trace::Trace};
use faultgap_luau::calls_interpreted;
use faultgap_tests::repository;

use super::{assert_says, plan_of, ruling};

struct Comparison {
    /// The calls that the compiled form left to the machine, and those that the other form made there.
    interpreted: u64,
    calls: u64,
    errors: Vec<String>,
}

/// Runs the first `trials` of each cell in both forms, and asserts that they end alike. `plan` takes whether to compile.
#[track_caller]
fn compare_plans(what: &str, trials: usize, plan: impl Fn(bool) -> Plan) -> Comparison {
    let [(ours, errors, interpreted), (theirs, _, calls)] = [true, false].map(|compiles| {
        let (plan, before) = (plan(compiles), calls_interpreted());
        let (mut rows, mut errors) = (Vec::new(), Vec::new());
        for trial in (0..plan.cells.len()).flat_map(|cell| plan.manifest.trial_ids_in(cell).take(trials)) {
            let (row, result, _) = plan.run_trial(trial, Trace::default());
            rows.push(format!("{:?} {row:?}", result.outcome));
            errors.extend(if let Outcome::Error(error) = result.outcome { Some(error) } else { None });
        }
        (rows, errors, calls_interpreted() - before)
    });
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "in {what}"));
    Comparison { interpreted, calls, errors }
}

/// `yaml` has `limits`.
#[track_caller]
fn compare(script: &str, yaml: &str) -> Comparison {
    let form = |compiles| yaml.replace("limits: {", &format!("limits: {{compile_scripts: {compiles}, "));
    compare_plans(&format!("{yaml}\n{script}"), usize::MAX, |compiles| plan_of(script, &form(compiles)))
}

#[test]
fn shipped_scripts_compile_whole_and_give_the_same_rows() {
    for folder in ["scenarios/scripts", "scenarios/standard"].map(|folder| repository().join(folder)) {
        let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "yaml")) {
            let (name, text) = (file.display().to_string(), std::fs::read_to_string(&file).unwrap());
            let Comparison { interpreted, calls, errors } = compare_plans(&name, 1, |compiles| {
                let yaml = format!("{text}\nlimits: {{compile_scripts: {compiles}}}\n");
                Plan::new(&Document::from_text("test.yaml", &yaml, &folder).unwrap(), &Catalogue::default())
                    .unwrap()
            });
            // A rule for messages is compiled once it has been called often, and a process until its mode changes.
            let is_partial = ["loss-trace", "mode-change"].iter().any(|part| text.contains(part));
            let is_whole = is_partial || interpreted == 0;
            assert!(
                is_whole && errors.is_empty(),
                "{name}: {interpreted} of {calls} calls ran on the machine; {errors:?}"
            );
        }
    }
}

#[test]
fn scripts_in_other_styles_compile_whole() {
    let folder = repository().join("bench/scripts");
    for name in ["colouring", "spanning-tree", "link-state", "stop-and-wait"] {
        let Comparison { interpreted, calls, errors } = compare_plans(name, 1, |compiles| {
            let yaml = format!(
                "{{protocol: {{kind: script, path: {name}.luau}}, topology: {{kind: grid, rows: 2, columns: 3}}, horizon: 2s,
                network: {{loss: 40%}}, limits: {{compile_scripts: {compiles}}}}}"
            );
            Plan::new(&Document::from_text("test.yaml", &yaml, &folder).unwrap(), &Catalogue::default())
                .unwrap()
        });
        assert!(
            interpreted == 0 && calls > 0 && errors.is_empty(),
            "{name}: {interpreted} of {calls}; {errors:?}"
        );
    }
}

#[test]
fn a_loop_visits_the_list_and_then_the_other_keys_from_the_least() {
    let body =
        "local entries, wanted = { 1, 1, zeal = 1, age = 1 }, { 1, 2, 3, -1, 0.5, 5, 64, 'age', 'zeal' }
        for _, key in { 64, 3, 7, 5, -1, 0.5 } do entries[key] = 1 end entries[7] = nil
        local place = 0 for key in entries do place += 1 assert(key == wanted[place]) end
        for key in pairs(entries) do place += 1 assert(key == wanted[place - 9]) end
        assert(place == 18) return 'clear', { x = 0 }";
    let Comparison { interpreted, errors, .. } = compare(&ruling("", body), RING);
    assert!(interpreted == 0 && errors.is_empty(), "{interpreted}: {errors:?}");
}

const RING: &str = "{trials: 2, protocol: {kind: script, path: s.luau}, topology: {kind: ring, nodes: 6}, limits: {script_steps: 3e6}}";

#[test]
fn what_would_run_for_ever_or_take_all_memory_ends_as_on_the_machine() {
    for (body, error) in [
        ("while true do end", "script_steps"),
        ("for _ = 1, math.huge do end", "script_steps"),
        ("for _ = 1, 2, 0 do end for _ = 2, 1, 0 do end", "script_steps"),
        ("local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(80)", "script_steps"),
        ("local function f(n) return f(n + 1) + 1 end f(0)", "stack overflow"),
        ("local t = {} while true do table.insert(t, 1, 0) end", "script_steps"),
        ("local t = { 1 } for _ in t do t[#t + 1] = 1 end", "script_steps"),
        ("local t = table.create(2 ^ 26, 0)", "script_memory"),
        (
            "local t = {} t[2 ^ 53], t[-1], t[2 ^ 63] = 1, 2, 3 return t[0 / 0] + neighbours[2 ^ 40].x",
            "attempt to",
        ),
    ] {
        let errors = compare(&ruling("", body), RING).errors;
        assert_says(errors.first().map_or(body, |error| error), &[error]);
    }
}

#[test]
fn a_call_that_is_repeated_on_the_machine_gets_the_same_draws() {
    let body = "if me.x == 0 then return nil end local first = math.random(50)
        if first % 2 == 0 then first += next({ 1 }) end return 'draw', { x = math.min((first + math.random(7)) % 5, 1) }";
    let Comparison { interpreted, calls, errors } = compare(&ruling("", body), RING);
    assert!(
        0 < interpreted && interpreted < calls && errors.is_empty(),
        "{interpreted} of {calls}: {errors:?}"
    );
}

/// Each node keeps a list that is replaced at every tick, so the heap is collected many times before the handover.
#[test]
fn a_process_keeps_its_tables_through_collections_and_a_handover() {
    let script = "return faultgap.process({ api = 1, silent = false,
        init = function(node) node.log = { {} } node.same, node.map = node.log[1], {} end,
        start = function(node) node:set_timer(1, 1) end,
        on_timer = function(node) local draw = math.random(500)
            node.junk = table.create(200, draw) node.map[draw] = node.junk[7] table.insert(node.same, draw) node:set_timer(1, 1)
            if node:now() == 90 then next({}) end end,
        columns = { sum = function(nodes) local sum = 0 for _, node in nodes do
            for key, value in node.map do sum = (sum * 31 + key + value + #node.log[1]) % 65521 end end return sum end } })";
    let Comparison { interpreted, calls, errors } =
        compare(script, &RING.replace("trials: 2", "trials: 1, horizon: 100ms"));
    assert!(
        0 < interpreted && 5 * interpreted < calls && errors.is_empty(),
        "{interpreted} of {calls}: {errors:?}"
    );
}

/// The change of mode moves the trial to the machine, where the kept message must still refuse an unknown field.
#[test]
fn objects_and_messages_keep_their_metatables_through_a_handover() {
    let script = "local Counter = {} Counter.__index = Counter
        function Counter:bump() self.count += 1 return self.count end
        return faultgap.process({ api = 1, silent = false, options = { late = { type = 'flag', default = false } },
        messages = { news = { { name = 'x' } } },
        start = function(node) node.counter = setmetatable({ count = 0 }, Counter) node:broadcast('news', { x = 1 }) node:set_timer(1, 20) end,
        on_message = function(node, _, _, message) node.kept, node.copy = message, table.clone(message) end,
        on_timer = function(node) node.counter:bump() node:set_timer(1, 20)
            if node.options.late then error(`{node.counter:bump()} {node.copy.y} {node.kept.x}` .. node.kept.z) end end })";
    let faults = "trials: 1, horizon: 200ms, faults: [{kind: mode-change, at: 90ms, options: {late: true}}]";
    let Comparison { interpreted, calls, errors } = compare(script, &RING.replace("trials: 2", faults));
    assert!(2 * interpreted < calls, "{interpreted} of {calls}");
    assert_says(&errors[0], &["unknown field `z`"]);
}

#[test]
fn a_note_gives_the_line_that_is_not_compiled() {
    let sandbox = faultgap_tests::Sandbox::new(env!("CARGO_BIN_EXE_faultgap-under-test"));
    let body = "assert(me.x < 2, `x is {me.x}`) if me.x > 1 then error(string.rep('x', 3)) end\nreturn string.upper('r'), { x = 0 }";
    sandbox
        .write("s.luau", format!("local faultgap = require('./faultgap')\n{}", ruling("", body)))
        .write("s.yaml", RING);
    let notes = |arguments| {
        Vec::from_iter(
            sandbox.run(arguments).stderr.lines().filter(|line| line.contains("compiled")).map(str::to_owned),
        )
    };
    assert_eq!(
        notes("run s.yaml --out a"),
        [
            "note: s.luau:5: this calls `string.upper`, which is not compiled, so a call that comes to it runs more slowly"
        ]
    );
    assert_eq!(notes("run s.yaml --out b --set limits.compile_scripts=false"), [""; 0]);
}
