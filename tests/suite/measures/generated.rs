//! Generated scripts and scenarios. Each script has a twin in Rust, which knows nothing of the engine.

use proptest::{prelude::*, sample::select};

/// Each node finds its distance `d` from the nearest root, up to a cap. It shows that modulo `colours` as its output
/// `o`, and keeps the largest `d` next door as the auxiliary `a`. Roots lead while they know it.
#[derive(Clone, Debug)]
pub struct Distances {
    root_every: u32,
    cap: i64,
    colours: i64,
    /// The variables, in the order in which a node mends them.
    order: Vec<usize>,
}

pub const VARIABLES: [&str; 3] = ["o", "d", "a"];
pub type State = [i64; 3];

impl Distances {
    pub fn any() -> impl Strategy<Value = Self> {
        (2..12u32, 2..9i64, 2..4i64, Just(vec![0, 1, 2]).prop_shuffle())
            .prop_map(|(root_every, cap, colours, order)| Self { root_every, cap, colours, order })
    }

    /// What each variable should be.
    pub fn goal(&self, node: u32, me: State, neighbours: &[State]) -> State {
        let nearest = neighbours.iter().map(|other| other[1] + 1).fold(self.cap, i64::min);
        let distance = if node.is_multiple_of(self.root_every) { 0 } else { nearest };
        [me[1] % self.colours, distance, neighbours.iter().map(|other| other[1]).fold(0, i64::max)]
    }

    pub fn script(&self) -> String {
        let Self { root_every, cap, colours, .. } = self;
        let order =
            self.order.iter().map(|&slot| format!("'{}'", VARIABLES[slot])).collect::<Vec<_>>().join(", ");
        format!(
            "local function goal(me, neighbours)
                local d, a = {cap}, 0
                for _, other in neighbours do d, a = math.min(d, other.d + 1), math.max(a, other.d) end
                return {{ o = me.d % {colours}, d = if me.index % {root_every} == 0 then 0 else d, a = a }}
            end
            return faultgap.protocol({{ api = 1, shape = 'any',
                variables = {{ {{ name = 'o', role = 'output', max = 3 }}, {{ name = 'd', max = {cap} }},
                    {{ name = 'a', role = 'auxiliary', max = {cap} }} }},
                rule = function(me, neighbours)
                    local wanted = goal(me, neighbours)
                    for _, name in {{ {order} }} do
                        if me[name] ~= wanted[name] then return name, {{ [name] = wanted[name] }} end
                    end
                    return nil
                end,
                legitimate = function(me, neighbours)
                    local wanted = goal(me, neighbours)
                    return me.o == wanted.o and me.d == wanted.d
                end,
                output_ok = function(me, neighbours) return me.o == goal(me, neighbours).o end,
                is_leader = function(me) return me.d == 0 end }})"
        )
    }
}

#[derive(Clone, Debug)]
pub struct Scenario {
    /// Every key but `protocol` and `faults`.
    pub settings: String,
    /// Each has a name and a time of its own. The first is a corruption.
    pub faults: Vec<String>,
    pub over_links: bool,
}

pub const WINDOW: (u64, u64) = (20_000_000, 900_000_000);

const ANYWHERE: &[&str] = &[
    "corrupt, nodes: {random: 2}",
    "corrupt, variables: [a], scope: state",
    "corrupt, every: 40ms, count: 3",
    "wipe",
    "bit-flip",
    "crash",
    "crash, for: 90ms, recover: arbitrary",
    "churn, mttf: 1s, mttr: 50ms, for: 400ms",
    "link-down",
    "link-down, for: 120ms",
    "link-up, between: [0, 3], for: 150ms",
    "leave, for: 200ms",
    "join",
];
const ON_LINKS: &[&str] = &[
    "cut, for: 700ms",
    "flap, up: 50ms, down: 80ms, for: 400ms",
    "partition, groups: [[0], rest], for: 600ms",
    "pause, for: 500ms",
    "spike, delay: 30ms, for: 300ms",
    "degrade, loss: 40%, duplicate: 20%",
    "degrade, corrupt: 30%, for: 300ms",
    "drift, rate: 0.5, for: 200ms",
    "garbage",
    "malicious, for: 120ms",
];

impl Scenario {
    pub fn any() -> impl Strategy<Value = Self> {
        let executions = &[
            "central",
            "round-robin",
            "atomic",
            "cached",
            "atomic\nnetwork: {loss: 20%, reorder: 30%, duplicate: 10%}",
            "{kind: cached, detector: {kind: timeout, heartbeats: 4}}",
        ];
        let topology = (select(&["path", "ring", "random-tree"][..]), 5..12u32);
        let faults = prop::collection::vec((0..1000usize, 0..60u32), 1..5);
        (any::<u32>(), topology, select(&executions[..]), select(&["legitimate", "random"][..]), faults).prop_map(
            |(seed, (kind, nodes), execution, start, faults)| {
                let over_links = !["central", "round-robin"].contains(&execution);
                let kinds = [ANYWHERE, if over_links { ON_LINKS } else { &[] }].concat();
                let fault = |(index, (choice, at)): (u32, (usize, u32))| {
                    let kind = if index == 0 { "corrupt" } else { kinds[choice % kinds.len()] };
                    format!("{{name: f{index}, at: {}us, kind: {kind}}}", at * 10_000 + index * 101)
                };
                let settings = format!(
                    "seed: {seed}\ntrials: 1\nhorizon: 6s\ntopology: {{kind: {kind}, nodes: {nodes}}}\nexecution: {execution}
start: {start}\nmeasure: {{window: {{from: {}ns, to: {}ns}}}}\n",
                    WINDOW.0, WINDOW.1
                );
                Self { settings, faults: (0..).zip(faults).map(fault).collect(), over_links }
            },
        )
    }

    pub fn yaml(&self, faults: &[String]) -> String {
        format!("{}{}faults: [{}]\n", super::SCRIPT, self.settings, faults.join(", "))
    }
}
