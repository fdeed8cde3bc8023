//! One trial: its settings, and the stage that it sets for a system.

mod run;

use std::sync::Arc;

use faultgap_settings::Duration;
use faultgap_topology::{Graph, NodeId};
use run::Run;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Budget, Key, Stage, System, Time, TrialResult,
    fault::{Fault, Ledger},
    link::Links,
    trace::Trace,
};

/// When a trial is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Stop {
    /// Once every fault is over and the network has settled.
    Settled,
    /// At the horizon.
    Horizon,
    /// Once every fault is over and all has been well for some time.
    Held {
        /// That time.
        #[serde(rename = "for")]
        span: Duration,
    },
}

/// What the trials of one cell have in common.
pub struct Trial {
    pub links: Arc<Links>,
    pub faults: Vec<Fault>,
    pub stop: Stop,
    pub horizon: Time,
    pub budget: Budget,
    /// The most that faults may do in one trial: strikes and later actions together.
    pub fault_actions: u64,
}

impl Trial {
    /// Runs the system that `build` makes. The stage that it gets has any edges that faults will add.
    pub fn run(
        &self,
        mut graph: Arc<Graph>,
        key: Key,
        trace: Trace,
        build: impl FnOnce(&Stage) -> Box<dyn System>,
    ) -> TrialResult {
        let keys: Vec<Key> =
            (0..self.faults.len() as u64).map(|index| key.named("faults").at(index)).collect();
        let mut failure = None;
        let withhold = |(fault, key): (&Fault, &Key)| {
            let edges = fault.model.withhold(&graph, key.named("withheld"));
            edges.map_err(|reason| _ = failure.get_or_insert(reason)).unwrap_or_default()
        };
        let withheld: Vec<Vec<(NodeId, NodeId)>> = self.faults.iter().zip(&keys).map(withhold).collect();
        let absent = withheld.concat();
        if absent.iter().any(|&(a, b)| graph.link(a, b).is_none()) {
            let edges: Vec<(NodeId, NodeId)> = graph.edges().chain(absent.iter().copied()).collect();
            graph = Graph::from_edges(graph.node_count(), edges.into_iter())
                .with_names(graph.names().clone())
                .into();
        }
        let mut ledger = Ledger::new(withheld, &graph);
        ledger.failure = failure;
        let stage = Stage { graph, links: self.links.clone(), absent, key, budget: self.budget, trace };
        stage.trace.begin(&stage);
        let system = build(&stage);
        Run::new(self, &stage, system, ledger, keys).finish()
    }
}
