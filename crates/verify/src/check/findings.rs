//! The counts and worst values that a check finds, and how those of several networks add up.

use faultgap_check::processes::Bounds;
use faultgap_check::{Answer, Census, Estimate};

use faultgap_topology::{NodeId, NodeName};
use serde::{Serialize, Serializer};

/// For one network, or the worst of several.
#[derive(Clone, Serialize)]
pub struct Findings {
    pub nodes: u32,
    pub networks: u32,
    #[serde(flatten)]
    pub stabilization: Option<Stabilization>,
    #[serde(flatten)]
    pub orders: Option<Orders>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub containment: Option<Containment>,
    /// Among all trees or graphs.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "by_column")]
    pub worst_networks: Vec<WorstNetwork>,
}

/// What follows every start.
#[derive(Clone, Serialize)]
pub struct Stabilization {
    #[serde(flatten)]
    pub census: Census,
    pub worst_steps: Option<u64>,
    pub worst_moves: Option<u64>,
    pub worst_rounds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<Within>,
    pub max_expected_steps: Option<f64>,
    pub max_expected_steps_error: Option<f64>,
    pub mean_steps: Option<f64>,
    pub mean_steps_error: Option<f64>,
    pub starving: Option<Vec<NodeName>>,
    pub legitimate_connected: Option<bool>,
}

/// What the orders of a process's events reach.
#[derive(Clone, Copy, Serialize)]
pub struct Orders {
    pub explored: u64,
    pub transitions: u64,
    /// The most events that it takes to reach a configuration.
    pub depth: u32,
    pub bounds: Bounds,
}

/// The chance of settling within some steps.
#[derive(Clone, Copy, Serialize)]
pub struct Within {
    pub steps: u64,
    /// From a random start under a uniform daemon, and the chance of not doing so. Known where the mean steps are.
    pub chance: Option<f64>,
    pub miss: Option<f64>,
    /// From the worst start under the worst daemon.
    pub least_chance: f64,
}

/// The first network on which a column has its largest value.
#[derive(Clone, Serialize)]
pub struct WorstNetwork {
    #[serde(skip)]
    pub column: &'static str,
    /// `None` is no bound.
    pub value: Option<u64>,
    pub nodes: u32,
    pub edges: Vec<(NodeId, NodeId)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identifiers: Option<Vec<u32>>,
}

/// What follows every fault.
#[derive(Clone, Serialize)]
pub struct Containment {
    pub legitimate: u64,
    pub cases: u64,
    pub recovers: bool,
    /// By column. `None` is no bound.
    #[serde(flatten, serialize_with = "as_map")]
    pub worst: Vec<(&'static str, Option<u64>)>,
}

fn as_map<S: Serializer>(pairs: &[(&str, Option<u64>)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

fn by_column<S: Serializer>(networks: &[WorstNetwork], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(networks.iter().map(|network| (network.column, network)))
}

/// The larger of two values, where `None` is above all.
fn worse<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
    a.zip(b).map(|(a, b)| if a < b { b } else { a })
}

impl Findings {
    pub(crate) fn new(answer: &Answer) -> Self {
        let graph = answer.machine.graph();
        let (value, error) = (|of: Estimate| of.value, |of: Estimate| of.error);
        let stabilization = answer.stabilization.as_ref().map(|found| Stabilization {
            census: found.census,
            worst_steps: found.worst_steps.value,
            worst_moves: found.worst_moves.value,
            worst_rounds: found.worst_rounds.value,
            within: found.within.map(|found| Within {
                steps: found.steps,
                chance: found.miss.map(complement),
                miss: found.miss,
                least_chance: complement(found.worst_miss),
            }),
            max_expected_steps: found.max_expected_steps.map(value),
            max_expected_steps_error: found.max_expected_steps.map(error),
            mean_steps: found.mean_steps.map(value),
            mean_steps_error: found.mean_steps.map(error),
            starving: found
                .tokens
                .as_ref()
                .map(|tokens| tokens.starving.iter().map(|&node| graph.name(node)).collect()),
            legitimate_connected: found.tokens.as_ref().and_then(|tokens| tokens.connected),
        });
        let containment = answer.containment.as_ref().map(|found| Containment {
            legitimate: found.legitimate,
            cases: found.cases,
            recovers: found.flaw.is_none(),
            worst: found.worst.iter().map(|(column, worst)| (column.name, worst.value)).collect(),
        });
        let of_starts = stabilization.iter().flat_map(|found| {
            [
                ("worst_steps", found.worst_steps),
                ("worst_moves", found.worst_moves),
                ("worst_rounds", found.worst_rounds),
            ]
        });
        let network = |(column, value)| WorstNetwork {
            column,
            value,
            nodes: graph.node_count(),
            edges: graph.edges().collect(),
            identifiers: answer.machine.identifiers().map(<[u32]>::to_vec),
        };
        let worst_networks =
            of_starts.chain(containment.iter().flat_map(|found| found.worst.clone())).map(network).collect();
        Self {
            nodes: graph.node_count(),
            networks: 1,
            stabilization,
            orders: None,
            containment,
            worst_networks,
        }
    }

    pub(crate) fn of_process(nodes: u32, orders: Orders) -> Self {
        Self {
            nodes,
            networks: 1,
            stabilization: None,
            orders: Some(orders),
            containment: None,
            worst_networks: Vec::new(),
        }
    }

    /// Adds them to a list that has one entry for each number of nodes. Networks come in order of size.
    pub(crate) fn add_to(self, by_size: &mut Vec<Self>) {
        let same_size = by_size.pop_if(|last| last.nodes == self.nodes);
        by_size.extend(same_size.into_iter().chain([self]).reduce(Self::merge));
    }

    /// Its verdicts, worst values and mean alone.
    pub(crate) fn uncounted(mut self) -> Self {
        self.stabilization.iter_mut().for_each(|found| found.census = found.census.uncounted());
        self.containment.iter_mut().for_each(|found| (found.legitimate, found.cases) = (0, 0));
        Self { networks: 0, ..self }
    }

    /// Takes what is a mean over the trials, the steps and the chance of settling, as the mean of that of `draws`.
    pub(crate) fn with_means_of(mut self, draws: &[Self]) -> Self {
        let mean = |of: fn(&Stabilization) -> Option<f64>| {
            let sum: Option<f64> = draws.iter().map(|draw| of(draw.stabilization.as_ref()?)).sum();
            sum.filter(|_| !draws.is_empty()).map(|sum| sum / draws.len() as f64)
        };
        if let Some(found) = &mut self.stabilization {
            (found.mean_steps, found.mean_steps_error) =
                (mean(|found| found.mean_steps), mean(|found| found.mean_steps_error));
            let miss = mean(|found| found.within?.miss);
            found.within = found.within.map(|within| Within { miss, chance: miss.map(complement), ..within });
        }
        self
    }

    /// Adds the verdicts and worst values of `draws`, and takes their means. A trial has each with the same chance.
    pub(crate) fn over(self, draws: &[Self]) -> Self {
        draws.iter().cloned().map(Self::uncounted).fold(self, Self::merge).with_means_of(draws)
    }

    /// Counts are summed, and everything else is the worse of the two.
    pub(crate) fn merge(self, other: Self) -> Self {
        let stabilization = self.stabilization.zip(other.stabilization).map(|(a, b)| {
            let census = a.census.merge(b.census);
            let expected =
                |a: Option<f64>, b: Option<f64>| worse(a, b).or(a).or(b).filter(|_| census.converges);
            Stabilization {
                census,
                worst_steps: worse(a.worst_steps, b.worst_steps),
                worst_moves: worse(a.worst_moves, b.worst_moves),
                worst_rounds: worse(a.worst_rounds, b.worst_rounds),
                within: a.within.zip(b.within).map(|(a, b)| {
                    let miss = worse(a.miss, b.miss);
                    Within {
                        miss,
                        chance: miss.map(complement),
                        least_chance: a.least_chance.min(b.least_chance),
                        ..a
                    }
                }),
                max_expected_steps: expected(a.max_expected_steps, b.max_expected_steps),
                max_expected_steps_error: expected(a.max_expected_steps_error, b.max_expected_steps_error),
                mean_steps: worse(a.mean_steps, b.mean_steps),
                mean_steps_error: worse(a.mean_steps_error, b.mean_steps_error),
                starving: [a.starving, b.starving].into_iter().flatten().max_by_key(Vec::len),
                legitimate_connected: a.legitimate_connected.into_iter().chain(b.legitimate_connected).min(),
            }
        });
        let containment = self.containment.zip(other.containment).map(|(a, b)| Containment {
            legitimate: a.legitimate + b.legitimate,
            cases: a.cases + b.cases,
            recovers: a.recovers && b.recovers,
            worst: a.worst.iter().zip(b.worst).map(|(&(column, a), (_, b))| (column, worse(a, b))).collect(),
        });
        let mut worst_networks = self.worst_networks;
        for other in other.worst_networks {
            let is_passed = |known: &&mut WorstNetwork| {
                known.column == other.column && worse(known.value, other.value) != known.value
            };
            worst_networks.iter_mut().find(is_passed).into_iter().for_each(|known| *known = other.clone());
        }
        Self {
            worst_networks,
            orders: self.orders.zip(other.orders).map(|(a, b)| Orders {
                explored: a.explored + b.explored,
                transitions: a.transitions + b.transitions,
                depth: a.depth.max(b.depth),
                ..a
            }),
            nodes: self.nodes.max(other.nodes),
            networks: self.networks + other.networks,
            stabilization,
            containment,
        }
    }
}

/// Rounding can take a sum of chances just past 1.
fn complement(chance: f64) -> f64 {
    (1.0 - chance).max(0.0)
}
