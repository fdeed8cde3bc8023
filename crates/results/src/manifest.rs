use std::ops::Range;

use faultgap_metrics::{Metric, SETTLED};
use faultgap_settings::Problem;
use serde::{Deserialize, Serialize, Serializer};

use crate::{CompareSettings, Expectation, NetworkMeasures, Over, Precision, ReportSettings, Shard};

/// The version of the result folder's layout. Every release reads all earlier ones.
pub(crate) const FORMAT: u32 = 2;

/// The name of the axis that a scenario's `cases` make.
pub const CASE_AXIS: &str = "case";

/// What a result folder holds, as kept in `manifest.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    /// Changes whenever the numbers that a seed gives do.
    pub results_version: u32,
    pub program_version: String,
    pub name: String,
    pub description: String,
    pub seed: u64,
    /// Trials in each cell, or the most that one may have. A trial's id is `cell * trials + replicate`.
    pub trials: u64,
    /// What each cell's trials must reach, if their number is not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precision: Option<Precision>,
    /// How many trials each cell has got for that. Empty if each has `trials`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<u64>,
    /// The swept keys, `case` among them.
    pub axes: Vec<String>,
    /// Each cell's text for each axis. Without a sweep there is one empty cell.
    pub cells: Vec<Vec<String>>,
    /// The numeric columns of `trials.csv`, `settled` among them.
    pub metrics: Vec<Metric>,
    /// The numeric columns of `episodes.csv`.
    pub episode_metrics: Vec<Metric>,
    /// The names of the `metrics` that protocols added.
    pub protocol_metrics: Vec<String>,
    /// Those of them that a wrapper such as `contain` added to the user's protocol.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrapper_metrics: Vec<String>,
    /// The names of the protocols' invariants and step properties. If there are any, `trials.csv` has `invariant`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invariants: Vec<String>,
    /// For each cell, why its trials never come to an end, if they do not. Empty if no cell is ongoing.
    pub ongoing: Vec<Option<String>>,
    /// What planning found that a reader should know.
    pub notes: Vec<String>,
    /// The span over which availability is measured.
    pub window_ms: Option<(f64, f64)>,
    pub expectations: Vec<Expectation>,
    pub compare: CompareSettings,
    pub report: ReportSettings,
    /// For each cell, if a formula of the report needs them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub networks: Vec<NetworkMeasures>,
    /// The resolved scenario, as YAML.
    pub scenario: String,
    /// The `KEY=YAML` settings that were applied to the scenario file.
    pub overrides: Vec<String>,
    pub shard: Option<Shard>,
    /// False for a live run.
    pub reproducible: bool,
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            format: FORMAT,
            results_version: 1,
            program_version: env!("CARGO_PKG_VERSION").into(),
            name: String::new(),
            description: String::new(),
            seed: 1,
            trials: 1,
            precision: None,
            counts: Vec::new(),
            axes: Vec::new(),
            cells: vec![Vec::new()],
            metrics: vec![SETTLED],
            episode_metrics: Vec::new(),
            protocol_metrics: Vec::new(),
            wrapper_metrics: Vec::new(),
            invariants: Vec::new(),
            ongoing: Vec::new(),
            notes: Vec::new(),
            window_ms: None,
            expectations: Vec::new(),
            compare: CompareSettings::default(),
            report: ReportSettings::default(),
            networks: Vec::new(),
            scenario: String::new(),
            overrides: Vec::new(),
            shard: None,
            reproducible: true,
        }
    }
}

impl Manifest {
    /// The ids of this folder's trials, in order.
    pub fn trial_ids(&self) -> impl Iterator<Item = u64> + Clone + Send + use<> {
        let (shard, trials) = (self.shard.unwrap_or(Shard::WHOLE), self.trials);
        let cells: Vec<_> = (0..self.cells.len()).map(|cell| self.whole_cell(cell)).collect();
        cells.into_iter().flat_map(move |cell| shard.ids_among(cell, trials))
    }

    /// How many trials a cell has in the whole campaign.
    pub fn trials_in(&self, cell: usize) -> u64 {
        self.counts.get(cell).copied().unwrap_or(self.trials)
    }

    /// Their ids.
    pub(crate) fn whole_cell(&self, cell: usize) -> Range<u64> {
        cell as u64 * self.trials..cell as u64 * self.trials + self.trials_in(cell)
    }

    /// Whether both ask for the same trials, and got them.
    pub(crate) fn is_as_long_as(&self, other: &Self) -> bool {
        (self.trials, &self.precision, &self.counts) == (other.trials, &other.precision, &other.counts)
    }

    /// Whether `other` is not as long, and has every trial that this one has.
    pub(crate) fn is_shorter_than(&self, other: &Self) -> bool {
        !self.is_as_long_as(other)
            && (0..self.cells.len()).all(|cell| self.trials_in(cell) <= other.trials_in(cell))
    }

    /// The ids of this folder's trials in one cell.
    pub fn trial_ids_in(&self, cell: usize) -> impl Iterator<Item = u64> + Clone + use<> {
        self.shard.unwrap_or(Shard::WHOLE).ids_among(self.whole_cell(cell), self.trials)
    }

    /// How many trials this folder has when it is whole.
    pub fn trial_count(&self) -> u64 {
        (0..self.cells.len()).map(|cell| self.trial_ids_in(cell).size_hint().0 as u64).sum()
    }

    /// The place in `cells` of a trial's cell.
    pub fn cell_of(&self, trial: u64) -> usize {
        (trial / self.trials) as usize
    }

    /// Each swept key with its value in a cell.
    pub fn values_of(&self, cell: usize) -> Vec<(String, String)> {
        self.axes.iter().cloned().zip(self.cells[cell].iter().cloned()).collect()
    }

    /// The place of a metric in `metrics`, and so in a row's values.
    pub fn metric_index(&self, metric: &str) -> Option<usize> {
        self.metrics.iter().position(|own| own.name == metric)
    }

    /// The place of a standard column, unless a protocol has a column of its own by that name.
    pub fn standard_index(&self, metric: &Metric) -> Option<usize> {
        self.metric_index(metric.name).filter(|_| !self.protocol_metrics.iter().any(|own| own == metric.name))
    }

    /// The declaration of a column of `trials.csv`.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        self.metric_index(name).map(|index| &self.metrics[index])
    }

    /// The column of `trials.csv` or `episodes.csv` that a scenario names.
    pub fn column(&self, over: Over, name: &str) -> Result<&Metric, Problem> {
        let (what, columns) = match over {
            Over::Trials => ("metric", &self.metrics),
            Over::Episodes => ("metric of episodes", &self.episode_metrics),
        };
        let found = columns.iter().find(|metric| metric.name == name);
        found.ok_or_else(|| Problem::unknown(what, name, columns.iter().map(|metric| metric.name)))
    }

    /// Why the trials of a cell never come to an end, if they do not.
    pub fn ongoing(&self, cell: usize) -> Option<&str> {
        self.ongoing.get(cell)?.as_deref()
    }

    pub(crate) fn axis_index(&self, axis: &str) -> Option<usize> {
        self.axes.iter().position(|name| name == axis)
    }

    /// The axis whose values are the contenders: the protocol, else the case, else the first that names things.
    pub fn contender_axis(&self) -> Option<usize> {
        let varies = |axis: &usize| self.cells.iter().any(|cell| cell[*axis] != self.cells[0][*axis]);
        let names_things =
            |axis: &usize| self.cells.iter().any(|cell| cell[*axis].starts_with(|c: char| !c.is_numeric()));
        let preferred =
            ["protocol", "contain", CASE_AXIS].into_iter().filter_map(|axis| self.axis_index(axis));
        preferred.chain((0..self.axes.len()).filter(names_things)).find(varies)
    }

    /// What makes the manifest impossible to work from, if anything.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        let in_range = |expectation: &Expectation| {
            self.column(expectation.over, &expectation.metric).is_ok()
                && expectation.cells.iter().all(|cell| *cell < self.cells.len())
        };
        if self.trials == 0 || self.cells.is_empty() {
            Some("it has no trials")
        } else if self.trials.checked_mul(self.cells.len() as u64).is_none_or(|total| total > 1 << 53) {
            Some("it has too many trials")
        } else if self.counts.iter().any(|count| !(1..=self.trials).contains(count)) {
            Some("a cell has no trials, or too many")
        } else if self.cells.iter().any(|cell| cell.len() != self.axes.len()) {
            Some("its cells do not fit its axes")
        } else if self.standard_index(&SETTLED).is_none() {
            Some("it has no `settled` column")
        } else if !self.expectations.iter().chain(self.precision.iter().map(|own| &own.of)).all(in_range) {
            Some("an expectation names a metric or cell that is not there")
        } else if self.shard.is_some_and(|shard| shard.index >= shard.count) {
            Some("its shard does not exist")
        } else if self.window_ms.is_some_and(|(from, to)| from >= to) {
            Some("its window is empty")
        } else {
            None
        }
    }

    /// Whether both draw the same networks for their cells.
    pub(crate) fn has_networks_of(&self, other: &Self) -> bool {
        let settings = |manifest: &Self| {
            let keys: serde_yaml::Value = serde_yaml::from_str(&manifest.scenario).ok()?;
            Some(["topology", "protocol", "cases", "sweep"].map(|key| keys.get(key).cloned()))
        };
        self.seed == other.seed && settings(self).is_some_and(|own| Some(own) == settings(other))
    }

    /// The first thing that tells two campaigns apart, whichever shards they are.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        self.difference_in_each_trial(other).or((!self.is_as_long_as(other)).then_some("number of trials"))
    }

    /// The same, leaving out how many trials a cell has, which changes none of them.
    pub fn difference_in_each_trial(&self, other: &Self) -> Option<&'static str> {
        let neutral = |manifest: &Self| Self {
            program_version: String::new(),
            trials: 0,
            precision: None,
            counts: Vec::new(),
            scenario: without_trials(&manifest.scenario),
            overrides: Vec::new(),
            notes: Vec::new(),
            shard: None,
            ..manifest.clone()
        };
        let differences = [
            (self.results_version != other.results_version, "results version"),
            (self.name != other.name, "scenario name"),
            (self.seed != other.seed, "seed"),
            (self.cells != other.cells, "sweep"),
            (neutral(self) != neutral(other), "scenario"),
        ];
        differences.into_iter().find_map(|(differs, what)| differs.then_some(what))
    }
}

/// A scenario without its comments, its layout and its number of trials. Text that is no YAML map stays as it is.
pub(crate) fn without_trials(scenario: &str) -> String {
    let shortened = serde_yaml::from_str(scenario).and_then(|mut keys: serde_yaml::Mapping| {
        keys.shift_remove("trials");
        serde_yaml::to_string(&keys)
    });
    shortened.unwrap_or_else(|_| scenario.to_owned())
}

/// Writes a cell's swept values as a JSON object.
pub(crate) fn as_map<S: Serializer>(pairs: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(key, value)| (key, value)))
}
