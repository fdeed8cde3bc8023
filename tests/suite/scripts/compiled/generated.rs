//! Random scripts of each family give the same rows and errors, compiled or not.

use faultgap_kernel::Key;
use faultgap_tests::Sandbox;

use super::{
    Comparison, compare,
    generator::{Generator, PRELUDE},
};

const LOCALS: &str = "local list, map, record = { 3, 1 }, {}, { a = 1 }";
/// Some limits are so low that only the machine can tell whether a call keeps within them.
const LIMITS: [&str; 4] = [
    "script_steps: 2e5",
    "script_steps: 2e5",
    "script_steps: 1e5, script_memory: 4e6",
    "script_steps: 20000",
];

/// `just exact` tries this many times the scripts, in the optimized program.
const EXACT_FACTOR: u64 = 35;

/// Whether the script ran compiled, with no more than `spare` calls on the machine. `None` if it ended in an error.
fn try_here(script: &str, yaml: &str, spare: u64) -> Option<bool> {
    let Comparison { interpreted, errors, .. } = compare(script, yaml);
    errors.is_empty().then_some(interpreted <= spare)
}

/// The same through the command, where only a note tells of the machine.
fn try_in(program: &str, script: &str, yaml: &str) -> Option<bool> {
    let [(ours, has_notes), (theirs, _)] = [true, false].map(|compiles| {
        let sandbox = Sandbox::new(program);
        sandbox
            .write("s.luau", format!("local faultgap = require('./faultgap')\n{script}"))
            .write("s.yaml", yaml);
        let output =
            sandbox.run(&format!("run s.yaml --jobs 1 --out out --set limits.compile_scripts={compiles}"));
        let (notes, rest): (Vec<_>, _) =
            output.stderr.lines().partition(|line| line.contains("is not compiled"));
        let ending = if output.code == 3 { Err(rest.join("\n")) } else { Ok(sandbox.read("out/trials.csv")) };
        (ending, !notes.is_empty())
    });
    assert_eq!(ours, theirs, "in {yaml}\n{script}");
    ours.is_ok().then_some(!has_notes)
}

/// `write` gives a script and its scenario, in which `LIMITS` stands for those. A share of `at_least` must run compiled.
fn try_scripts(
    usual: u64,
    own: &[(char, &[&str])],
    spare: u64,
    at_least: f64,
    write: impl Fn(&mut Generator) -> (String, &'static str) + Sync,
) {
    let program = std::env::var("FAULTGAP_EXACT").ok();
    let count = if program.is_some() { EXACT_FACTOR * usual } else { usual };
    let try_one = |seed| {
        let (script, yaml) = write(&mut Generator { draws: Key::new(seed, 0).stream(), own });
        let (script, yaml) =
            (format!("{PRELUDE}{script}"), yaml.replace("LIMITS", LIMITS[seed as usize % LIMITS.len()]));
        program
            .as_ref()
            .map_or_else(|| try_here(&script, &yaml, spare), |program| try_in(program, &script, &yaml))
    };
    let try_half = |first| Vec::from_iter((first..count).step_by(2).map(try_one));
    let endings = std::thread::scope(|scope| {
        [0, 1].map(|first| scope.spawn(move || try_half(first))).map(|half| half.join().unwrap())
    })
    .concat();
    let [compiled, failed] =
        [Some(true), None].map(|wanted| endings.iter().filter(|&&ending| ending == wanted).count());
    eprintln!("of {count} scripts, {compiled} ran compiled and {failed} failed");
    assert!(compiled as f64 >= at_least * count as f64, "of {count} scripts, {compiled} ran compiled");
}

#[test]
fn guarded_rules() {
    let own: &[(char, &[&str])] = &[
        (
            'N',
            &[
                "me.x",
                "me.big",
                "me.x / 8",
                "me.options.rate",
                "me.row[$W % 3 + 1]",
                "(neighbours[$W] or me).big",
                "me.each[1]",
                "math.random(-2, 3)",
            ],
        ),
        (
            'W',
            &[
                "me.p",
                "me.index",
                "me.degree",
                "me.id",
                "#me.path",
                "#me.seen",
                "me.x % 6",
                "faultgap.privilege(3)",
            ],
        ),
        (
            'B',
            &[
                "me.on",
                "me.seen[$W % 4]",
                "(neighbours[me.p] == nil)",
                "(any(neighbours, function(other) return other.p or other.x > $V end))",
            ],
        ),
        ('T', &["me.colour"]),
        ('A', &["me.options.unset", "(neighbours[$W] and neighbours[1] == neighbours[2])"]),
        (
            'S',
            &[
                "for b, other in neighbours do a = other.x $S end",
                "for _, other in neighbours do sum = mix(mix(mix(sum, other.colour), other.each), other.p_is_null) + other.my_port + #other.path end",
                "for a in me.seen do $S end",
                "list = table.clone(me.path)",
                "if $W == 3 then a = me.row[$W] end",
            ],
        ),
    ];
    try_scripts(40, own, 0, 0.6, |generator| {
        let script = format!(
            "return faultgap.protocol({{ api = 1, silent = false, executions = {{ 'synchronous' }},
            options = {{ rate = {{ type = 'number', default = 0.3 }}, unset = {{ type = 'number', optional = true }} }},
            variables = {{ {{ name = 'x', max = 65520 }}, {{ name = 'big', domain = 'open', min = -2 ^ 53, max = 2 ^ 53 }},
                {{ name = 'p', domain = 'nullable' }}, {{ name = 'on', domain = 'flag' }}, {{ name = 'colour', values = {{ 'blue', 'red' }} }},
                {{ name = 'row', length = 3 }}, {{ name = 'path', max_length = 3 }}, {{ name = 'seen', set = true, max = 3 }},
                {{ name = 'each', per_port = true }} }},
            rule = function(me, neighbours) {LOCALS}\n{}
                return 'move', {{ x = mix(me.x, sum), p = sum % (me.degree + 1), on = sum % 3 == 0, row = {{ [sum % 3 + 1] = sum % 5 }},
                    path = table.create(sum % 4, 2), seen = {{ [sum % 4] = true, [1] = me.on }}, each = {{ sum % 2 }} }}
            end,
            legitimate = function() return false end,
            columns = {{ sum = function(all) local sum = 0 for node = 0, all.nodes - 1 do
                sum = mix(sum, all:read(node, 'x') + all:read(node, 'row')[2] + #all:read(node, 'seen')) end return sum end }} }})",
            generator.body()
        );
        let yaml = "{trials: 1, protocol: {kind: script, path: s.luau}, topology: {kind: random-tree, nodes: 6}, execution: synchronous,
            faults: [{kind: crash, at: 3ms}], horizon: 8ms, limits: {LIMITS}}";
        (script, yaml)
    });
}

/// Its tables last, and some scripts leave for the machine in the middle of a trial.
#[test]
fn processes() {
    let own: &[(char, &[&str])] = &[
        ('N', &["node.x", "node:now()", "math.random()", "(node.extra or 2)", "node.row[$W % 3 + 1]"]),
        ('W', &["node.index", "node.degree", "node.x % 6", "math.random(4)"]),
        (
            'S',
            &[
                "node.extra = if $B then $N else nil",
                "node.row[$W % 3 + 1] = $W % 4",
                "node.seen[$W % 4] = true",
                "for a in node.seen do sum = mix(sum, a) end",
                "node.last, node.counter = message, node.counter or Counter.new($W)",
                "if node.last then sum = mix(mix(sum, node.last.x), node.counter:bump($W)) end",
                "for key in node do sum = mix(sum, key) end",
                "node.kept = { list, { $W } }",
                "if node.kept then list = node.kept[$W % 2 + 1] end",
                "if node:now() > 20 then sum = mix(sum, next({ 4 })) end",
            ],
        ),
    ];
    try_scripts(12, own, 0, 0.4, |generator| {
        let script = format!(
            "return faultgap.process({{ api = 1, silent = false, timers = {{ 'tick' }},
            variables = {{ {{ name = 'x', max = 65520 }}, {{ name = 'row', length = 3 }}, {{ name = 'seen', set = true, max = 3 }} }},
            messages = {{ news = {{ {{ name = 'x', max = 65520 }}, {{ name = 'row', length = 3 }} }} }},
            init = function(node) node.list, node.map, node.record = {{ math.random(3) }}, {{}}, {{ a = 1 }} end,
            start = function(node) node:set_timer('tick', 1) end,
            on_timer = function(node) node:broadcast('news', {{ x = node.x, row = node.row }}) node:set_timer('tick', 2)
                node.garbage = table.create(400, 0) end,
            on_message = function(node, port, kind, message) local list, map, record = node.list, node.map, node.record
                node.row = message.row\n{}
                node.x, node.list, node.map, node.record = mix(message.x, sum), if #list < 20 then list else {{}}, map, record
            end,
            invariants = {{ fits = function(all) return all:read(0, 'row')[1] < 9 end }},
            columns = {{ sum = function(nodes) local sum = 0 for _, node in nodes do
                sum = mix(mix(sum, node.x), node.extra) end return sum end }} }})",
            generator.body()
        );
        let yaml = "{trials: 1, protocol: {kind: script, path: s.luau}, topology: {kind: ring, nodes: 4}, network: {latency: 1ms},
            faults: [{kind: corrupt, at: 9ms}, {kind: wipe, at: 14ms}], horizon: 40ms, limits: {LIMITS}}";
        (script, yaml)
    });
}

/// What the rule has changed is read by a later step, which then changes it too.
#[test]
fn rules_for_messages() {
    let own: &[(char, &[&str])] = &[
        ('N', &["now", "math.random()", "count", "(by_link[from] or 0)", "world:now()", "(log[#log] or 0)"]),
        ('W', &["from", "to", "count % 6", "math.random(4)"]),
        ('B', &["is_on", "(victims[to] == true)"]),
        (
            'S',
            &[
                "by_link[from * world:nodes() + $W] = $N",
                "is_on = $B",
                "bump()",
                "by_link.last = $T",
                "table.insert(log, $W)",
            ],
        ),
    ];
    try_scripts(6, own, 2100, 0.5, |generator| {
        let script = format!(
            "return faultgap.fault({{ api = 1, strike = function(world)
                local count, is_on, by_link, log, victims = 0, false, {{}}, {{}}, {{ [math.random(4)] = true }}
                local function bump() count += 1 end
                world:intercept(function(from, to, now) {LOCALS}\n{}
                    count += 1
                    return if sum % 4 == 0 then 'drop' elseif sum % 4 == 1 then sum / 1000 else nil
                end)
                world:after(2100, function() for key, value in by_link do count = mix(mix(count, key), value) end end)
            end }})",
            generator.body()
        );
        let yaml = "{trials: 1, protocol: max-gossip, topology: {kind: ring, nodes: 5}, horizon: 3300ms,
            faults: [{kind: script, path: s.luau, at: 0s}], limits: {LIMITS}}";
        (script, yaml)
    });
}
