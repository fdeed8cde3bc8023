//! One cell: a scenario with nothing left to sweep.

use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use faultgap_kernel::{Course, Key, Stage, Trial, TrialResult, trace::Trace};
use faultgap_metrics::{DIAMETER, Metric};
use faultgap_rules::{Daemon, Execution, Protocol, Setup, Start};
use faultgap_settings::{Problem, Value, Within, canonical_except};
use faultgap_topology::{Graph, Names, NodeName, Source};

use super::{formulas, inert::Inert, shared::SharedValue};
use crate::scenario::{CheckSettings, Fairness};

/// Everything needed to run any trial of one cell.
pub struct Cell {
    pub(crate) seed: u64,
    pub first_replicate: u64,
    pub protocol: Arc<dyn Protocol>,
    /// Where its graphs come from.
    pub source: Arc<Source>,
    /// How the protocol is run, and from what start.
    pub setup: Setup,
    /// Its links, faults and stop.
    pub trial: Trial,
    /// Its settings, with every default filled in.
    pub resolved: SharedValue,
    /// Its settings as the scenario gives them.
    pub written: SharedValue,
    pub(super) inert: Inert,
    /// The protocol's columns that `contain` added.
    pub(super) wrapper_columns: Vec<&'static Metric>,
    /// Why the protocol is not meant to work here, if it is not.
    pub outside: Option<Problem>,
    pub check: CheckSettings,
    /// That of a fixed topology, once it is needed.
    pub(super) diameter: OnceLock<Option<f64>>,
}

impl Cell {
    /// The root of a replicate's draws. It is the same in every cell, which is what pairs them.
    pub fn key(&self, replicate: u64) -> Key {
        Key::new(self.seed, self.first_replicate + replicate)
    }

    /// The network of one replicate.
    pub fn graph(&self, replicate: u64) -> Arc<Graph> {
        draw_graph(&self.source, self.key(replicate))
    }

    /// A size of a network that a formula can name, such as `diameter`.
    pub fn size(&self, graph: &Graph, name: &str) -> Option<f64> {
        let is_kept = name == DIAMETER.name && self.source.is_fixed() && std::ptr::eq(graph, &*self.graph(0));
        if is_kept {
            *self.diameter.get_or_init(|| formulas::size(graph, name))
        } else {
            formulas::size(graph, name)
        }
    }

    /// Runs one trial on that replicate's [`graph`](Self::graph).
    pub fn run(&self, graph: Arc<Graph>, replicate: u64, trace: Trace) -> TrialResult {
        self.trial.run(graph, self.key(replicate), trace, |stage| self.protocol.build(stage, &self.setup))
    }

    /// Runs one replicate on a course of its own.
    pub fn follow(&self, course: Course, graph: Arc<Graph>, replicate: u64) -> TrialResult {
        let build = |stage: &Stage| self.protocol.build(stage, &self.setup);
        self.trial.follow(course, graph, self.key(replicate), Trace::default(), build)
    }

    /// Takes out of `tree`, which is like [`written`](Self::written), the settings that this cell does not heed.
    pub fn remove_unheeded(&self, tree: &mut Value) {
        self.inert.remove_unheeded(tree);
    }

    /// Runs one replicate with no trace.
    pub fn sample(&self, replicate: u64) -> (Arc<Graph>, TrialResult) {
        let graph = self.graph(replicate);
        (graph.clone(), self.run(graph, replicate, Trace::default()))
    }

    /// A replicate's stage as it would be with no faults, for a look at the protocol outside a trial.
    pub fn stage(&self, graph: Arc<Graph>, replicate: u64) -> Stage {
        let (links, budget, key) = (self.trial.links.clone(), self.trial.budget, self.key(replicate));
        Stage { graph, links, absent: Vec::new(), key, budget, trace: Trace::default() }
    }

    /// Whether only weakly fair daemons are checked.
    pub fn is_fair(&self) -> bool {
        self.check.fairness == Some(Fairness::Weak)
    }

    /// Refuses settings under `check` that do not fit the protocol or its daemon.
    pub(crate) fn check_domain(&self, graph: Arc<Graph>) -> Result<(), Problem> {
        let may_be_fair = match &self.setup.execution {
            Execution::Daemon(daemon) => {
                matches!(daemon, Daemon::Central | Daemon::LocallyCentral | Daemon::Distributed)
            }
            execution => !execution.is_process(),
        };
        if self.check.fairness.is_some() && !may_be_fair {
            let reason = "only the central, locally central and distributed daemons can choose to be fair";
            return Err(Problem::unused("check.fairness", reason));
        } else if self.check.within.is_some() && self.setup.execution.is_process() {
            return Err(Problem::unused("check.within", "a process takes no steps of a daemon"));
        }
        let CheckSettings { timers, duplicates, crashes, steps, .. } = self.check;
        let bounds = [("timers", timers), ("duplicates", duplicates), ("crashes", crashes), ("steps", steps)];
        if let Some((key, _)) =
            bounds.iter().find(|(_, most)| most.is_some() && !self.setup.execution.is_process())
        {
            return Err(Problem::unused(
                &format!("check.{key}"),
                "it bounds the runs of a process, and guarded rules need no bound",
            ));
        } else if self.check.domain.is_empty() {
            return Ok(());
        }
        let evaluator =
            self.protocol.evaluator(&self.stage(graph, 0), &self.setup.with_start(Start::default()));
        let evaluator = evaluator
            .ok_or_else(|| Problem::unused("check.domain", "a process is checked from one start"))?;
        evaluator.start_values(&self.check.domain).within("check.domain").map(drop)
    }
}

/// Gives a value its one spelling, in which the id of a node of any of the `cells` stays as it is.
pub fn spelling(cells: &[Cell]) -> impl Fn(&Value) -> Value + use<> {
    let mut seen = HashSet::new();
    let distinct =
        cells.iter().filter(|cell| cell.source.is_fixed() && seen.insert(Arc::as_ptr(&cell.source)));
    let graphs: Vec<_> =
        distinct.map(|cell| cell.graph(0)).filter(|graph| matches!(graph.names(), Names::Words(_))).collect();
    move |value| {
        canonical_except(value, &|text| graphs.iter().any(|graph| graph.find(&NodeName(text.into())).is_ok()))
    }
}

pub fn draw_graph(source: &Source, key: Key) -> Arc<Graph> {
    source.graph(&mut key.named("topology").stream())
}
