//! The numeric columns of a result, and the way from a trial's records to its row.

use std::collections::BTreeSet;

use faultgap_kernel::{Miss, Outcome, TrialResult};
use faultgap_metrics::{
    CONTESTED, EDGES, LEADERLESS, MOST_LEADERS, Metric, NODES, OF_EPISODES, OF_INVARIANTS, OF_TRIALS,
};
use faultgap_results::{CASE_AXIS, Episode, Row};
use faultgap_rules::Description;
use faultgap_settings::{Duration, Problem};
use faultgap_topology::{Graph, NodeId};
use foldhash::HashMap;

use super::Cell;

/// Standard columns that came after protocols could add their own. A protocol's column by such a name keeps its place.
static DISPLACEABLE: [&Metric; 3] = [&MOST_LEADERS, &LEADERLESS, &CONTESTED];

/// An episode lists this many of its victims, and then says how many more there are.
const LISTED_VICTIMS: usize = 32;

/// The numeric columns of one table.
pub struct TableColumns {
    pub metrics: Vec<Metric>,
    /// Each column's place, by the address of each declaration of it, which is quicker to look up than a name. A
    /// standard metric has no place if a protocol has a column of its own by that name.
    places: HashMap<usize, Option<usize>>,
}

fn address(metric: &'static Metric) -> usize {
    std::ptr::from_ref(metric).addr()
}

impl TableColumns {
    fn new(declared: impl IntoIterator<Item = &'static Metric>, displaced: &[&'static Metric]) -> Self {
        let (mut metrics, mut by_name) = (Vec::<Metric>::new(), HashMap::default());
        let mut places = HashMap::from_iter(displaced.iter().map(|metric| (address(metric), None)));
        for metric in declared {
            let place = *by_name.entry(metric.name).or_insert(metrics.len());
            match metrics.get_mut(place) {
                None => metrics.push(*metric),
                Some(earlier) if earlier != metric => *earlier = earlier.shared_with(*metric),
                Some(_) => {}
            }
            places.insert(address(metric), Some(place));
        }
        Self { metrics, places }
    }

    /// A row's values, from the metrics that were measured.
    fn values(&self, measured: impl IntoIterator<Item = (&'static Metric, f64)>) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.metrics.len()];
        for (metric, value) in measured {
            // A declaration that is a `const` may have several addresses.
            let by_name =
                || {
                    let place = self.metrics.iter().position(|column| column.is(metric));
                    Some(place.unwrap_or_else(|| {
                        panic!("the protocol does not declare the column `{}`", metric.name)
                    }))
                };
            if let Some(place) = self.places.get(&address(metric)).copied().unwrap_or_else(by_name) {
                values[place] = value;
            }
        }
        values
    }
}

pub struct Columns {
    pub trial: TableColumns,
    pub episode: TableColumns,
    /// The names of the columns of trials that protocols added.
    pub of_protocols: Vec<String>,
    /// Those of them that `contain` added.
    pub of_wrappers: Vec<String>,
    pub invariants: Vec<String>,
    sizes: Vec<&'static Metric>,
}

/// Refuses a protocol's column that has the name of a standard one, whose values it would replace.
pub fn check_names(description: &Description) -> Result<(), Problem> {
    let of_invariants =
        |own: &Metric| OF_INVARIANTS.iter().any(|standard| standard.is(own)) || own.name == "invariant";
    let is_taken = |own: &&&Metric| {
        OF_TRIALS.iter().any(|standard| standard.is(own) && !DISPLACEABLE.contains(standard))
            || ["trial", "replicate", "outcome", CASE_AXIS].contains(&own.name)
            || (of_invariants(own) && !description.invariants.is_empty())
    };
    description.columns.iter().find(is_taken).map_or(Ok(()), |Metric { name, .. }| {
        Err(Problem::at("protocol", format!("adds the column `{name}`, which every result has"))
            .hint("rename it"))
    })
}

impl Columns {
    /// `sizes` are those of each trial's network that some bound reads.
    pub fn of(cells: &[Cell], sizes: Vec<&'static Metric>) -> Result<Self, Problem> {
        let of_executions = cells.iter().flat_map(|cell| cell.setup.execution.columns());
        let invariants: BTreeSet<_> =
            cells.iter().flat_map(|cell| cell.protocol.describe().invariants).collect();
        let of_invariants = OF_INVARIANTS.iter().copied().filter(|_| !invariants.is_empty());
        let of_links = cells.iter().flat_map(|cell| cell.trial.links.columns()).copied();
        let of_protocols: Vec<_> = cells.iter().flat_map(|cell| cell.protocol.describe().columns).collect();
        if let Some(own) = of_protocols.iter().find(|own| sizes.iter().any(|size| size.is(own))) {
            return Err(Problem::at(
                "expect",
                format!("a formula reads `{}`, which is also a column of the protocol", own.name),
            )
            .hint("rename that column"));
        }
        let is_taken =
            |standard: &&Metric| of_protocols.iter().any(|own| own.is(standard) && own != standard);
        let (displaced, standard): (Vec<_>, Vec<_>) =
            OF_TRIALS.iter().copied().chain(of_links).chain(of_invariants).partition(is_taken);
        let all = standard.into_iter().chain(sizes.clone()).chain(of_executions).chain(of_protocols.clone());
        Ok(Self {
            trial: TableColumns::new(all, &displaced),
            of_protocols: distinct_names(of_protocols),
            of_wrappers: distinct_names(cells.iter().flat_map(|cell| cell.wrapper_columns.clone())),
            invariants: invariants.into_iter().map(str::to_owned).collect(),
            episode: TableColumns::new(OF_EPISODES.iter().copied(), &[]),
            sizes,
        })
    }

    pub fn row(&self, trial: u64, cell: &Cell, graph: &Graph, result: &TrialResult) -> Row {
        use faultgap_results::Outcome as Stored;
        let outcome = match result.outcome {
            Outcome::Settled => Stored::Settled,
            Outcome::Held => Stored::Held,
            Outcome::Horizon => Stored::Horizon,
            Outcome::Stuck => Stored::Stuck,
            Outcome::Limit => Stored::Limit,
            Outcome::Violated(_) => Stored::Violated,
            Outcome::Error(_) => Stored::Error,
        };
        let counts = [(&NODES, graph.node_count().into()), (&EDGES, graph.edge_count().into())];
        let sizes = self.sizes.iter().map(|&size| (size, cell.size(graph, size.name).unwrap_or(f64::NAN)));
        let values = self.trial.values(result.record.values.iter().copied().chain(counts).chain(sizes));
        let episodes = result.episodes.iter().map(|episode| Episode {
            fault: episode.name(&cell.trial.faults),
            victims: list_victims(&episode.victims, graph),
            values: self.episode.values(episode.record.values.iter().copied()),
        });
        let outages = result
            .record
            .outages
            .iter()
            .map(|&(from, to)| (Duration(from).as_millis(), Duration(to).as_millis()));
        Row {
            trial,
            outcome,
            invariant: if let Outcome::Violated(name) = result.outcome {
                Some(name.to_owned())
            } else {
                None
            },
            values,
            episodes: episodes.collect(),
            outages: outages.collect(),
            misses: result.misses.iter().map(|miss| stored_miss(miss, cell)).collect(),
        }
    }
}

fn distinct_names(metrics: impl IntoIterator<Item = &'static Metric>) -> Vec<String> {
    TableColumns::new(metrics, &[]).metrics.iter().map(|metric| metric.name.to_owned()).collect()
}

fn stored_miss(&Miss { fault, cause, strikes }: &Miss, cell: &Cell) -> faultgap_results::Miss {
    let fault = &cell.trial.faults[fault];
    faultgap_results::Miss { fault: fault.name.clone(), cause, optional: fault.optional, strikes }
}

pub fn list_victims(victims: &[NodeId], graph: &Graph) -> String {
    let more =
        (victims.len() > LISTED_VICTIMS).then(|| format!("(and {} more)", victims.len() - LISTED_VICTIMS));
    victims
        .iter()
        .take(LISTED_VICTIMS)
        .map(|&node| graph.name(node).0)
        .chain(more)
        .collect::<Vec<_>>()
        .join(" ")
}
