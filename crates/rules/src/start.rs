//! The configuration at time 0.

use faultgap_kernel::{Key, Stage, fault::Scope};
use faultgap_settings::{Problem, Value};
use faultgap_topology::{Forest, Graph, NodeId};
use rand::{RngExt, seq::IndexedRandom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Rules, Setup,
    configuration::Configuration,
    initial_states, random_states,
    rules::{SampledChoices, rules_with},
};

/// The state of the network at time 0.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Start {
    /// Arbitrary values.
    Random {
        /// With `node`, caches, tickets and links hold garbage too.
        #[serde(default)]
        scope: Scope,
    },
    /// Each variable's initial value, with nothing in flight.
    Initial,
    /// A legitimate configuration. Rules have nothing in flight, and a process is in the midst of its usual work.
    Legitimate,
    /// Given values, with nothing in flight.
    States {
        /// For each node in order: a map of its variables, a list of them all, or its only one.
        #[schemars(with = "Vec<faultgap_settings::Anything>")]
        states: Vec<Value>,
    },
}

impl Default for Start {
    fn default() -> Self {
        Self::Random { scope: Scope::Node }
    }
}

impl Start {
    /// Whether it names one configuration.
    pub fn is_given(&self) -> bool {
        matches!(self, Self::Initial | Self::States { .. })
    }
}

fn is_possible<R: Rules>(rules: &R, states: &[R::State]) -> bool {
    (0..states.len() as NodeId).for_each(|node| rules.note_change(node));
    rules.is_possible(states)
}

/// Reads `start.states`.
pub(crate) fn given_states<R: Rules>(
    rules: &R,
    graph: &Graph,
    states: &[Value],
) -> Result<Vec<R::State>, Problem> {
    let states = faultgap_state::given_states(graph, |node| rules.variables(node), states)?;
    if !is_possible(rules, &states) {
        return Err(Problem::at("start.states", "the protocol's model rules this configuration out")
            .hint("a token, for example, may have to exist"));
    }
    Ok(states)
}

/// The first configuration, and why it is not the one asked for if it is not.
pub(crate) fn configure<R: Rules>(
    options: &R::Options,
    stage: &Stage,
    setup: &Setup,
    silent: bool,
) -> (Configuration<R>, Option<String>) {
    let (graph, rules_key, key) = (&stage.graph, stage.key.named("constants"), stage.key.named("start"));
    let (start, identifiers) = (&setup.start, setup.identifiers(graph, rules_key));
    let mut failure = identifiers.as_ref().err().map(Problem::to_string);
    let identifiers = identifiers.unwrap_or_default();
    let rules = rules_with::<R>(options, graph, rules_key, identifiers.clone());
    let initial = || initial_states(graph, |node| rules.variables(node));
    let states = match start {
        Start::Random { .. } => {
            let keys = std::iter::successors(Some(key), |key| Some(key.named("again")));
            let draw = |key| random_states(graph, |node| rules.variables(node), key);
            keys.map(draw).find(|states: &Vec<_>| is_possible(&rules, states)).unwrap_or_else(initial)
        }
        Start::Initial => initial(),
        Start::Legitimate => first_guess(&rules, graph, key),
        Start::States { states } => given_states(&rules, graph, states).unwrap_or_else(|problem| {
            failure = Some(problem.to_string());
            initial()
        }),
    };
    let mut configuration = Configuration::new(rules, graph.clone(), rules_key, identifiers, states);
    stage.absent_links().for_each(|link| configuration.set_linked(link, false));
    configuration.refresh();
    if *start == Start::Legitimate && !stabilize(&mut configuration, stage, silent) {
        let cause = if stage.absent.is_empty() { "" } else { ", without the edges that a fault adds later" };
        failure =
            Some(format!("start: a central daemon reached no legitimate configuration to start from{cause}"));
    }
    (configuration, failure)
}

/// Where the search for a legitimate start begins.
pub(crate) fn first_guess<R: Rules>(rules: &R, graph: &Graph, key: Key) -> Vec<R::State> {
    rules.legitimate_start(graph, key).unwrap_or_else(|| initial_states(graph, |node| rules.variables(node)))
}

/// Runs a central daemon, unobserved, until the configuration is fit to start from.
fn stabilize<R: Rules>(configuration: &mut Configuration<R>, stage: &Stage, silent: bool) -> bool {
    let key = stage.key.named("stabilize");
    let mut draws = key.stream();
    let nodes = u64::from(stage.graph.node_count());
    for step in 0..stage.budget.events.min(1_000_000 + nodes.saturating_pow(3)) {
        let node = configuration.enabled().choose(&mut draws).copied();
        let Some(node) = node.filter(|_| silent || !configuration.is_legitimate()) else { break };
        let choices = &mut SampledChoices::new(key.at(step));
        let Some(made) = configuration.rule(node, configuration.neighbours(node), choices) else { break };
        configuration.set(node, made.state);
        if let Some((recipient, state)) = configuration.gift(node, made.recipient) {
            configuration.set(recipient, state);
        }
        configuration.refresh();
    }
    configuration.is_legitimate() && (!silent || configuration.enabled().is_empty())
}

/// The graph hung from a random internal node, or from any node if none is internal. Protocols that start from this
/// have the same leader in the same replicate.
pub fn random_rooting(graph: &Graph, key: Key) -> Forest {
    let internal: Vec<NodeId> = graph.nodes().filter(|&node| graph.degree(node) > 1).collect();
    let mut draws = key.named("leader").stream();
    graph.search_from(&[internal
        .choose(&mut draws)
        .copied()
        .unwrap_or_else(|| draws.random_range(graph.nodes()))])
}
