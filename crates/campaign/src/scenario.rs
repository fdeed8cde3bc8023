//! The keys of a scenario. The JSON Schema and the reference in the docs are made from these types.

use std::collections::BTreeMap;

use faultgap_kernel::{Split, Stop, link::NetworkSettings};
use faultgap_results::{CompareSettings, Over, ReportSettings, Stat};
use faultgap_rules::{Appointment, ExecutionSettings, IdentifierChoice, Start};
use faultgap_settings::{Anything, Duration, Mapping, Probability, ScriptLimits, Value};
use faultgap_topology::{GroupSettings, Spec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A faultgap campaign.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Scenario {
    /// Names the report and its default folder. By default, the file's stem.
    pub name: Option<String>,
    /// Free text for the report.
    pub description: Option<String>,
    /// The master seed.
    pub seed: u64,
    /// The replicate whose draws each cell's first trial gets. By default 0. It singles out a trial of another run.
    pub first_replicate: Option<u32>,
    /// Moments from which trials have other draws. `faultgap estimate` writes them, to single out a rare trial.
    pub splits: Option<Vec<Split>>,
    /// Trials in each cell: a number, or a precision to reach.
    pub trials: Trials,
    /// The simulated time after which a trial is censored.
    pub horizon: Duration,
    /// When a trial is over. The default depends on the protocol.
    pub stop: Option<Stop>,
    /// The protocol, with its options. Required.
    #[schemars(with = "Option<Anything>")]
    pub protocol: Option<Value>,
    /// Whether to wrap a silent protocol so that one fault changes only its victim.
    pub contain: Option<bool>,
    /// The network's graph.
    pub topology: Option<Spec>,
    /// Named sets of nodes. A name stands wherever a node or a list of nodes can.
    pub groups: Option<GroupSettings>,
    /// A transport or a daemon. By default `atomic`, or the daemon that the protocol needs.
    pub execution: Option<ExecutionSettings>,
    /// How links treat messages.
    pub network: Option<NetworkSettings>,
    /// The state at time 0. By default, `random`.
    pub start: Option<Start>,
    /// The identifiers of a protocol that has them. By default, the protocol's own.
    pub identifiers: Option<IdentifierChoice>,
    /// For a process: which message arrives and which timer fires when, as in a counterexample of `faultgap check`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timetable: Option<Vec<Appointment>>,
    /// The faults to inject.
    #[schemars(with = "Vec<Anything>")]
    pub faults: Vec<Value>,
    /// Whether to run a protocol outside its assumptions, to see it fail.
    pub watch_failure: bool,
    /// Dotted keys, each with a list of values. The cells are their product.
    #[schemars(with = "Option<BTreeMap<String, Vec<Anything>>>")]
    pub sweep: Option<Mapping>,
    /// Labels, each with dotted keys that change together. They are crossed with `sweep`, as the column `case`.
    #[schemars(with = "Option<BTreeMap<String, Option<BTreeMap<String, Anything>>>>")]
    pub cases: Option<Mapping>,
    /// Optional measurements.
    pub measure: Option<Measure>,
    /// Bounds that the results must keep.
    pub expect: Vec<Expect>,
    /// What `faultgap compare` tests.
    pub compare: CompareSettings,
    /// What the report draws.
    pub report: ReportSettings,
    /// What `faultgap check` and `faultgap search` range over.
    pub check: Option<CheckSettings>,
    /// Caps on work.
    pub limits: Limits,
}

impl Scenario {
    /// The keys that hold for the whole campaign, and so cannot be swept.
    pub(crate) const CAMPAIGN_KEYS: [&str; 10] = [
        "name",
        "description",
        "trials",
        "sweep",
        "cases",
        "measure",
        "expect",
        "compare",
        "report",
        "limits",
    ];
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            name: None,
            description: None,
            seed: 1,
            first_replicate: None,
            splits: None,
            trials: Trials::Count(100),
            horizon: Duration::from_millis(3_600_000),
            stop: None,
            protocol: None,
            contain: None,
            topology: None,
            groups: None,
            execution: None,
            network: None,
            start: None,
            identifiers: None,
            timetable: None,
            faults: Vec::new(),
            watch_failure: false,
            sweep: None,
            cases: None,
            measure: None,
            expect: Vec::new(),
            compare: CompareSettings::default(),
            report: ReportSettings::default(),
            check: None,
            limits: Limits::default(),
        }
    }
}

/// How many trials each cell has.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
pub enum Trials {
    /// So many.
    #[serde(rename = "_scalar")]
    Count(u64),
    /// As many as make the 95% interval of a statistic narrow enough.
    #[serde(rename = "_map")]
    Until(Box<Until>),
}

impl Trials {
    /// The most that a cell may have.
    pub fn most(&self) -> u64 {
        match self {
            Self::Count(count) => *count,
            Self::Until(until) => until.most,
        }
    }
}

/// A precision that each cell must reach.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Until {
    /// The column.
    pub metric: String,
    /// Whether it is a column of trials or of episodes.
    #[serde(default)]
    pub over: Over,
    /// A mean, a quantile or a share.
    #[serde(default = "Until::usual_stat")]
    pub stat: Stat,
    /// With `stat: share`, the share is of the values above this one.
    #[schemars(with = "Option<Anything>")]
    pub above: Option<Value>,
    /// Or of those below this one.
    #[schemars(with = "Option<Anything>")]
    pub below: Option<Value>,
    /// How far the interval may reach to either side: a share of the value, such as 1%, or for a time a duration.
    #[schemars(with = "Anything")]
    pub within: Value,
    /// The most trials in a cell. One that falls short with so many is not shown.
    #[serde(default = "Until::usual_most")]
    pub most: u64,
}

impl Until {
    fn usual_stat() -> Stat {
        Stat::Mean
    }

    fn usual_most() -> u64 {
        1_000_000
    }
}

/// Optional measurements.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    /// The span over which availability is measured.
    pub window: TimeWindow,
}

/// What `faultgap check` and `faultgap search` range over.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct CheckSettings {
    /// Variables, each with the least and the most that it starts from.
    pub domain: BTreeMap<String, [i64; 2]>,
    /// What the daemon owes to the nodes. By default, nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fairness: Option<Fairness>,
    /// A number of steps, within which to find the exact chance of settling.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<u64>,
    /// For a process: the most timers that fire in one run, at all nodes together. By default, 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timers: Option<u32>,
    /// For a process: the most arrivals of a message that has arrived before. By default, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duplicates: Option<u32>,
    /// For a process: the most crashes, each with or without a recovery. By default, 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crashes: Option<u32>,
    /// For a process: the most events of any kind. By default, any number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<u32>,
}

/// What a daemon owes to the nodes.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fairness {
    /// It may pass over a node for ever.
    None,
    /// A node that stays enabled moves in the end.
    Weak,
}

/// A span of simulated time.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeWindow {
    /// Its start.
    #[serde(default)]
    pub from: Duration,
    /// Its end.
    pub to: Duration,
}

/// A bound on one column of `trials.csv` or `episodes.csv`.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// The column.
    pub metric: String,
    /// Whether it is a column of trials or of episodes.
    #[serde(default)]
    pub over: Over,
    /// What is taken from each cell's trials or episodes.
    #[serde(default)]
    pub stat: Stat,
    /// With `stat: share`, the share is of the values above this one.
    #[schemars(with = "Option<Anything>")]
    pub above: Option<Value>,
    /// Or of those below this one.
    #[schemars(with = "Option<Anything>")]
    pub below: Option<Value>,
    /// With this, such as 95%, the statistic's whole interval must be within the bounds.
    pub confidence: Option<Probability>,
    /// An upper bound: a number, a percentage, for a time a duration, or a formula such as `2*edges + nodes`.
    #[schemars(with = "Option<Anything>")]
    pub at_most: Option<Value>,
    /// A lower bound.
    #[schemars(with = "Option<Anything>")]
    pub at_least: Option<Value>,
    /// An exact value.
    #[schemars(with = "Option<Anything>")]
    pub equals: Option<Value>,
    /// Dotted keys, each with the value or values that a cell must have. By default, every cell.
    #[serde(rename = "where")]
    #[schemars(with = "Option<BTreeMap<String, Anything>>")]
    pub cells: Option<Mapping>,
}

/// Caps on work. They count work, never wall time, so a limit falls in the same place on every machine.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Limits {
    /// Events in one trial, or moves under a daemon.
    pub events: u64,
    /// Messages in flight at once.
    pub in_flight: u64,
    /// Strikes of faults in one trial, with their later steps such as recoveries.
    pub fault_actions: u64,
    /// Steps in one call of a script: its calls, returns and turns of loops.
    pub script_steps: u64,
    /// Bytes that one script may hold in one trial.
    pub script_memory: u64,
    /// Whether scripts run as native code where they can. With false they give the same results, more slowly.
    pub compile_scripts: bool,
    /// Nodes in a graph.
    pub nodes: u64,
    /// Edges in a graph.
    pub edges: u64,
    /// Cells in a sweep.
    pub cells: u64,
    /// Trials in a campaign.
    pub trials: u64,
    /// Configurations that a check holds.
    pub states: u64,
    /// Steps that a check follows.
    pub transitions: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            events: 2_000_000_000,
            in_flight: 20_000_000,
            fault_actions: 2_000_000,
            script_steps: ScriptLimits::default().steps,
            script_memory: ScriptLimits::default().memory,
            compile_scripts: true,
            nodes: 10_000_000,
            edges: 10_000_000,
            cells: 10_000,
            trials: 1_000_000_000,
            states: 50_000_000,
            transitions: 20_000_000_000,
        }
    }
}

impl Limits {
    /// The kernel numbers nodes in 27 bits.
    const MOST_NODES: u64 = 100_000_000;

    pub(crate) fn of_scripts(&self) -> ScriptLimits {
        ScriptLimits { steps: self.script_steps, memory: self.script_memory, compiles: self.compile_scripts }
    }

    /// The caps on a graph's size.
    pub fn of_graphs(&self) -> faultgap_topology::Limits {
        faultgap_topology::Limits { nodes: self.nodes.min(Self::MOST_NODES), edges: self.edges }
    }
}
