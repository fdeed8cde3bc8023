//! Moves by rule, and the time at which each layer of a stack stabilizes. A protocol asks for these in its description.

use faultgap_kernel::{Record, Time, Timeline};
use faultgap_metrics::{self as metrics, Metric, intern};
use faultgap_settings::Problem;
use faultgap_topology::NodeId;

use crate::{Description, Rules, configuration::Configuration};

/// `standard`, for one rule or layer. The `name` comes before any unit in the heading.
fn column(standard: &Metric, name: &str, words: &str) -> &'static Metric {
    let plain: String =
        name.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    let unit = if standard.unit.is_empty() { String::new() } else { format!("_{}", standard.unit) };
    let heading = format!("{}_{plain}{unit}", standard.name.trim_end_matches(&unit));
    Metric {
        name: intern(&heading),
        words: intern(&format!("{} {words} {name}", standard.words)),
        ..*standard
    }
    .interned()
}

fn moves_column(rule: &str) -> &'static Metric {
    column(&metrics::MOVES, rule, "by the rule")
}

fn layer_columns(layer: &str) -> [&'static Metric; 2] {
    [&metrics::STABILIZATION_TIME, &metrics::ROUNDS].map(|standard| column(standard, layer, "of the layer"))
}

impl Description {
    /// With the columns of its rules and its layers.
    pub(crate) fn with_tallies(mut self) -> Self {
        self.columns.extend(self.rules.iter().map(|rule| moves_column(rule)));
        self.columns.extend(self.layers.iter().flat_map(|layer| layer_columns(layer)));
        self
    }

    pub(crate) fn check_tallies(&self) -> Result<(), Problem> {
        if self.layers.len() > u32::BITS as usize {
            return Err(Problem::new(format!("has more than {} layers", u32::BITS)));
        }
        let mut headings = std::collections::HashSet::new();
        self.columns.iter().find(|column| !headings.insert(column.name)).map_or(Ok(()), |column| {
            let problem = Problem::new(format!("has two columns named `{}`", column.name));
            Err(problem.hint("rename a rule, a layer or a column"))
        })
    }
}

/// The moves of each declared rule.
pub(super) struct RuleCounts(Vec<(&'static str, u64)>);

impl RuleCounts {
    pub fn new(rules: &[&'static str]) -> Option<Self> {
        (!rules.is_empty()).then(|| Self(rules.iter().map(|&rule| (rule, 0)).collect()))
    }

    pub fn add(&mut self, rule: &str, moves: u64) -> Result<(), String> {
        let known = self.0.iter_mut().find(|(name, _)| *name == rule);
        known.ok_or_else(|| format!("the protocol does not declare the rule `{rule}`"))?.1 += moves;
        Ok(())
    }

    pub fn record(&self, record: &mut Record) {
        self.0.iter().for_each(|&(rule, moves)| record.count(moves_column(rule), moves));
    }
}

struct Layer {
    rounds_column: &'static Metric,
    wrong_nodes: u32,
    /// The rounds that had begun when it and all below it last became legitimate, if they still are.
    legitimate_since: Option<u64>,
}

pub(super) struct Layers {
    layers: Vec<Layer>,
    /// For each node, the layers that are wrong there.
    wrong: Vec<u32>,
}

impl Layers {
    pub fn new<R: Rules>(names: &[&str], truth: &Configuration<R>, timeline: &mut Timeline) -> Option<Self> {
        let layer = |name: &&str| {
            let [time_column, rounds_column] = layer_columns(name);
            timeline.add_layer(time_column);
            Layer { rounds_column, wrong_nodes: 0, legitimate_since: None }
        };
        (!names.is_empty()).then(|| {
            let wrong = vec![0; truth.graph.node_count() as usize];
            let mut layers = Self { layers: names.iter().map(layer).collect(), wrong };
            layers.judge(truth, truth.graph.nodes());
            layers
        })
    }

    /// Asks again at the nodes that can see a change.
    #[inline(never)]
    pub fn judge<R: Rules>(&mut self, truth: &Configuration<R>, nodes: impl Iterator<Item = NodeId>) {
        for node in nodes {
            let ask = || {
                truth.rules_of(node).wrong_layers(truth.node(node), truth.state(node), truth.neighbours(node))
            };
            let new = if truth.is_up(node) { ask() } else { 0 };
            let old = std::mem::replace(&mut self.wrong[node as usize], new);
            for (bit, layer) in self.layers.iter_mut().enumerate() {
                layer.wrong_nodes = layer.wrong_nodes + (new >> bit & 1) - (old >> bit & 1);
            }
        }
    }

    /// Must follow each note of the whole network's legitimacy.
    #[inline(never)]
    pub fn note<R: Rules>(
        &mut self,
        now: Time,
        rounds: u64,
        truth: &Configuration<R>,
        timeline: &mut Timeline,
    ) {
        let mut is_legitimate = truth.presence.live_count() > 0;
        for (index, layer) in self.layers.iter_mut().enumerate() {
            is_legitimate = is_legitimate
                && layer.wrong_nodes == 0
                && truth.rules.layer_is_legitimate(index, &truth.all(&[]));
            layer.legitimate_since = is_legitimate.then(|| layer.legitimate_since.unwrap_or(rounds));
            timeline.note_layer(index, now, is_legitimate);
        }
    }

    /// A layer that is still wrong has taken all the `rounds` so far.
    pub fn record(&self, rounds: u64, record: &mut Record) {
        self.layers
            .iter()
            .for_each(|layer| record.count(layer.rounds_column, layer.legitimate_since.unwrap_or(rounds)));
    }
}
