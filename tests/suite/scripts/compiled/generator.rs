//! Writes random Luau. Most of it is well typed, and now and then a value of any type slips in.

use rand::{RngExt, seq::IndexedRandom};

/// What every generated script has at its top. `mix` lets any difference between two values show in a whole number.
pub const PRELUDE: &str = "
local PRIMES, NAMED = { 2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37 }, { red = 1, green = 2.5, [0] = -1 }
local GRID = { { 1, 2 }, { 3, 4, 5 }, {} }
local STEPS = { { test = function(a) return a > 2 end, by = 2 }, { test = function(a) return a % 2 == 0 end, by = -3 } }
local function mix(sum, value)
    local part = if value == nil then 1 elseif value == true then 2 elseif value == false then 3
        elseif type(value) == 'string' then 4 + #value elseif type(value) ~= 'number' then 5 elseif value ~= value then 6
        elseif value == 0 then (if 1 / value < 0 then 7 else 8) elseif math.abs(value) > 1e300 then 9 + math.sign(value)
        else math.abs(math.fmod(value * 1048576, 8191)) // 1 + (if value < 0 then 11 else 12)
    return (sum * 31 + part) % 65521
end
local function any(items, test) for key, item in items do if test(item, key) then return true, key end end return false end
local function fold(items, sum, add) for _, item in ipairs(items) do sum = add(sum, item) end return sum end
local function gcd(a, b) if b < 1 or a ~= a or b > 1e9 or b ~= b then return a end return gcd(b, a % b) end
local function both(a, b) if a > b then return a, b end return b end
local function total(...) local sum = select('#', ...) for _, item in { ... } do sum += item end return sum end
local Base = { step = 2 }
Base.__index = Base
function Base.bump(self, by) self.count += by * self.step return self.count end
local Counter = setmetatable({}, Base)
Counter.__index = Counter
function Counter.new(count) return setmetatable({ count = count }, Counter) end
local function range(last) local at = 0 return function() at += 1 if at <= last then return at, at * at end end end
";

const NUMBERS: &str = "0 1 2 3 -1 -2 4 5 7 -7 12 0.5 -2.5 0.1 255 4294967296 9007199254740992 -1e300 (0/0) (1/0) (-0)";

/// In a template, each of these stands for something of its own type: `N` a number, `W` a small whole number, `B` a
/// flag, `T` a string, `A` anything, `V` a variable that holds a number, and `S` some statements.
const TEMPLATES: [(char, &[&str]); 6] = [
    ('N', &[
        "($N + $N)", "($N - $N)", "($N * $N)", "($N / $N)", "($N % $N)", "($N // $N)", "(- $N)", "($N % $W)", "($W - $W)",
        "(($N) ^ 2)", "(($N) ^ 3)", "(($N) ^ 0.5)", "(($N) ^ $W)", "math.min($N, $N)", "math.max($N, $N, $N)", "math.abs($N)",
        "math.floor($N)", "math.ceil($N)", "math.round($N)", "math.sqrt($N)", "math.sign($N)", "math.clamp($N, -3, 9)",
        "math.fmod($N, $N)", "math.log($N, $W)", "math.exp($W)", "math.atan2($N, $N)", "(select(2, math.modf($W / -4)))",
        "math.lerp($N, $N, $W)", "bit32.band($W, $W)", "bit32.bxor($W - 9, $W, $W)", "bit32.lshift($W - 3, 5 * $W)",
        "bit32.rshift(- $W, $W)", "bit32.arshift(- $W, $W)", "bit32.bnot($W)", "bit32.extract(77 * $W, $W, 3)", "bit32.lrotate($W, 30)",
        "bit32.replace($W, $W, 1, 2)", "bit32.countlz($W)", "(if $B then $N else $N)", "($B and $N or $N)", "(list[$W] or $N)",
        "(list[$N] or 0)", "(map[$N] or $N)", "(map[$W] or 0)", "#list", "record.a", "(record.b or 1)", "(PRIMES[$W] or 0)", "(NAMED[$T] or 0)",
        "(NAMED[$N] or 0)", "(GRID[$W % 3 + 1][$W] or #GRID[$W % 3 + 1])", "(table.find(list, $W) or 0)", "(table.find(PRIMES, $W) or 0)",
        "gcd($N, $W)", "(both($N, $N))", "total($N, $N)", "math.max(0, both(9, $W))", "fold(list, $N, function(sum, item) return sum + item * $V end)",
        "#($T)", "string.byte($T, 2)", "(table.remove(list) or 0)", "Counter.new($N):bump($W)",
        "((if $B then Counter.new(1) else { count = 2 }).step or 0)", "(#list - $W + #PRIMES)",
    ]),
    ('W', &["0", "1", "2", "3", "4", "6", "(mix(0, $N) % 7)", "(mix(0, $A) % 5)", "#list % 8"]),
    ('B', &[
        "($N < $N)", "($N <= $N)", "($W == $W)", "($N ~= $N)", "($W > $W)", "($N >= $W)", "(not $A)", "($B and $B)", "($B or $B)",
        "($A == $A)", "($A ~= nil)", "($T == $T)", "($T < $T)", "($B == $B)", "bit32.btest($W, $W)", "(type($A) == 'number')",
        "(any(list, function(item) return item > $V end))", "STEPS[$W % 2 + 1].test($N)",
        "(next(map) == nil)", "(not next(list))", "(next({ a = $A }) ~= nil)",
    ]),
    ('T', &["'red'", "'green'", "'blue'", "(if $B then $T else $T)", "({ 'red', 'blue' })[$W % 2 + 1]", "type($A)"]),
    ('A', &["$N", "$B", "$T", "nil", "list[$N]", "map[$W]", "($A or $A)", "($A and $A)", "record[$T]", "record.b", "(select(2, any(PRIMES, function(item) return item > $V end)))"]),
    ('S', &[
        "$V = $N", "$V += $N", "$V -= $W", "$V %= $N", "$V, $V = $N, $N", "sum = mix(sum, $A)", "sum = mix(sum, $N)",
        "if $B then $S else $S end", "if $B then $S elseif $B then $S end", "do local a = $N $S sum = mix(sum, a) end",
        "for a = $W, $W do $S end", "for a = 3, $W - 2, -1.5 do $S if $B then continue end $S end",
        "for a = 1, 3 do if $B then break end $S end", "for a = 0, 2, math.max($W, 1) do $S end",
        "do local left = $W while left > 0 do left -= 1 $S end end", "do local left = $W repeat left -= 1 $S until left < 0 or $B end",
        "for a, b in range($W) do $S end", "for a, b in PRIMES do if b > $W then break end $S end",
        "for key, b in NAMED do sum = mix(mix(sum, key), b) end", "for _, step in STEPS do if step.test($N) then $V += step.by end end",
        "for a, b in ipairs(list) do if a > 5 then break end $S end", "for a, b in table.clone(list) do sum = mix(mix(sum, a), b) end",
        "table.insert(list, $N)", "list[#list + 1] = $W", "table.insert(list, 1, $N)", "table.remove(list, $W)", "list = { $N, $W }",
        "list = table.create($W, $N)", "list = table.move(list, 2, math.max(#list, 1), 1, {})", "if #list > 0 then list[#list] = $N end",
        "for a = 1, $W * 2 do table.insert(list, mix(a, sum) % 9) end",
        "table.sort(list, function(a, b) return mix(0, a) % 4 < mix(0, b) % 4 end)",
        "map[$W * $W - 2] = $N", "map[$W / 2] = $W", "for a = 0, $W * 3 do map[mix(a, sum) % 40] = a end", "map = table.clone(map)", "map = {}",
        "table.clear(if $B then map else list)",
        "map[$W * $W - 2] = nil", "for a, b in map do if $B then map[a] = nil end end", "for a in next, map do sum = mix(sum, a) end",
        "for key, item in record do sum = mix(mix(sum, key), item) $S end",
        "for key, item in pairs({ $N, $N, zeal = $A, [$W - 2] = $N, age = $W }) do sum = mix(mix(sum, key), item) end",
        "do local whole = #list for _ = 1, 9 * $W do whole += if $B then whole else whole - 1 end sum = mix(sum, whole % 8) end",
        "record.a = $N", "record.b = if $B then $N else nil", "record[$T] = $A", "record = { a = $N, b = record.a }",
        "do local function bump(by) $V += by end bump($N) if $B then bump(1) end end",
        "do local function walk(left) if left > 0 then $V += left walk(left - 1) end end walk($W) end",
        "do local a, b = both($N, $N) sum = mix(mix(sum, a), b) end",
    ]),
];

/// What seldom comes, since it ends the trial or leaves the call to the machine.
const RARE: &[&str] = &[
    "assert($B, `at {a}`)", "if $W == 3 then error('at ' .. $W) end", "$V = $A", "$V = $N + $A", "map[$W] = nil", "list[$W] = nil", "map[$N] = 1",
    "while $B do end", "for _ = 1, $N do sum += 1 end", "if $B then sum = mix(sum, next(list)) end", "table.sort(list)",
    "sum = mix(sum, bit32.band($N, $N))", "do local function sink(a) return sink(a + 1) + 1 end if $W == 3 then sink(0) end end",
    "while $W < 9 do table.insert(list, 1) end",
];

pub struct Generator<'a> {
    pub draws: faultgap_kernel::Stream,
    /// More templates, from the family of script.
    pub own: &'a [(char, &'a [&'a str])],
}

impl Generator<'_> {
    /// Statements that leave a whole number from 0 to 65,520 in `sum`. `list`, `map` and `record` must be there.
    pub fn body(&mut self) -> String {
        let statements: Vec<String> = (0..self.draws.random_range(2..5)).map(|_| self.expand('S', 3)).collect();
        format!(
            "local sum, a, b, c = 0, {}, {}, 1\n{}\nsum = mix(mix(mix(mix(mix(0, sum), a), b), c), record.a)
            for _, item in list do sum = mix(sum, item) end for key, item in pairs(map) do sum = mix(mix(sum, key), item) end",
            self.own_template('N', 0).unwrap_or_default(),
            self.own_template('W', 0).unwrap_or_default(),
            statements.join(";\n")
        )
    }

    fn own_template(&mut self, kind: char, depth: u32) -> Option<String> {
        let (_, templates) = self.own.iter().find(|(own, _)| *own == kind)?;
        let fitting = Vec::from_iter(templates.iter().filter(|template| depth > 0 || !template.contains('$')));
        let template = *fitting.choose(&mut self.draws)?;
        Some(self.fill(template, depth))
    }

    fn expand(&mut self, kind: char, depth: u32) -> String {
        if self.draws.random_ratio(1, if depth == 0 { 2 } else { 5 })
            && let Some(own) = self.own_template(kind, depth)
        {
            return own;
        }
        let all = TEMPLATES.iter().find(|(own, _)| *own == kind).map_or(&[][..], |(_, templates)| templates);
        let templates = match (kind, depth) {
            ('V', _) => &["a", "b", "c"],
            ('N', 0) if self.draws.random() => &["a", "b", "c"],
            ('N', 0) => &Vec::from_iter(NUMBERS.split(' '))[..],
            ('B', 0) => &["(a < b)", "(b >= c)", "true", "(sum % 2 == 0)"],
            ('S', 0) => &["c += 1", "sum = mix(sum, a)", "b = a"],
            ('A', 0) => &["nil", "a", "false", "'red'"],
            (_, 0) => &all[..3],
            ('S', _) if self.draws.random_ratio(1, 30) => RARE,
            _ => all,
        };
        let template = *templates.choose(&mut self.draws).expect("there is one");
        self.fill(template, depth)
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut parts = template.split('$');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |text, part| {
            let (kind, less) = (part.chars().next().expect("a letter follows"), self.draws.random_range(1..3));
            let inner = self.expand(kind, depth.saturating_sub(less));
            text + &inner + if kind == 'S' { ";" } else { "" } + &part[1..]
        })
    }
}
