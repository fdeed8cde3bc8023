//! What the bit-level protocols have in common, as campaigns see them.

use std::sync::Arc;

use faultgap_kernel::{
    Record, Stage, System, Time,
    channel::{Job, Medium},
    fault::Carrier,
    trace::TraceEvent,
};
use faultgap_metrics::Metric;
use faultgap_rules::{Description, ExecutionSettings, Protocol, ProtocolEntry, Setup, Variable, Wiring};
use faultgap_settings::{Duration, Entry, Problem, write};
use faultgap_topology::{Graph, NodeId, Shape};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

pub static COMPLETION_TIME: Metric = Metric::time("completion_time_ms", "completion time").lower_is_better();
pub static CORRECT: Metric = Metric::flag("correct", "correct results").higher_is_better();
pub static RESULT: Metric = Metric::number("result", "result");

/// A protocol whose fields are its options.
pub trait Mechanism: DeserializeOwned + Serialize + JsonSchema + Send + Sync + 'static {
    fn describe(&self) -> Description;

    /// Refuses options that are wrong on any topology. Keys start below `protocol`.
    fn prepare(&mut self) -> Result<(), Problem>;

    /// Refuses what does not fit this many nodes. Keys start at the top of the scenario.
    fn check(&self, _nodes: u32) -> Result<(), Problem> {
        Ok(())
    }

    /// As [`Protocol::assumptions`].
    fn assumptions(&self, _nodes: u32) -> Result<(), Problem> {
        Ok(())
    }

    /// As [`Protocol::least_events`].
    fn least_events(&self, _nodes: u32, _horizon: Time) -> u64 {
        0
    }

    async fn run(&self, medium: &Medium) -> Record;
}

pub fn entry<M: Mechanism>(name: &'static str, summary: &'static str) -> ProtocolEntry {
    Entry::new(name, summary, |mut mechanism: M, _| {
        mechanism.prepare()?;
        Ok(Arc::new(OnMedium(Arc::new(mechanism))) as Arc<dyn Protocol>)
    })
}

struct OnMedium<M>(Arc<M>);

impl<M: Mechanism> Protocol for OnMedium<M> {
    fn describe(&self) -> Description {
        self.0.describe()
    }

    fn check(&self, graph: &Arc<Graph>, _: &Setup) -> Result<Vec<Variable>, Problem> {
        self.0.check(graph.node_count()).map(|()| Vec::new())
    }

    fn assumptions(&self, graph: &Graph, _: Option<&ExecutionSettings>) -> Result<(), Problem> {
        self.0.assumptions(graph.node_count())
    }

    fn least_events(&self, graph: &Graph, horizon: Time) -> u64 {
        self.0.least_events(graph.node_count(), horizon)
    }

    fn build(&self, stage: &Stage, _: &Setup) -> Box<dyn System> {
        let mechanism = self.0.clone();
        let job = Job::new(stage, async move |medium| mechanism.run(medium).await);
        Box::new(if self.describe().has_leaders { job.with_leaders() } else { job })
    }
}

/// A protocol that does one job on a channel, with the columns of [`outcome`] and then its own.
pub fn one_job(wiring: Wiring, columns: &[&'static Metric]) -> Description {
    Description {
        shape: Shape::Any,
        wiring,
        carrier: Carrier::Channel,
        models: &[],
        runs_once: true,
        has_clocks: false,
        columns: [&[&COMPLETION_TIME, &CORRECT], columns].concat(),
        ..Description::default()
    }
}

/// Records a job that ended at `end`.
pub fn record_outcome(record: &mut Record, end: Time, correct: bool) {
    record.time(&COMPLETION_TIME, end);
    record.count(&CORRECT, correct.into());
}

/// The record of a job that ends now. With every node down, nothing counts as right.
pub fn outcome(medium: &Medium, correct: bool) -> Record {
    let mut record = Record::default();
    let any_up = medium.graph().nodes().any(|node| medium.is_up(node));
    record_outcome(&mut record, medium.now(), correct && any_up);
    record
}

/// Puts a node's state in the trace.
pub fn note<S: Serialize>(medium: &Medium, node: NodeId, state: impl FnOnce() -> S) {
    medium.trace().note_at(node, medium.now(), || TraceEvent::State { node, variables: write(&state()) });
}

pub fn check_count(key: &str, count: u32, most: u32) -> Result<(), Problem> {
    if (1..=most).contains(&count) {
        Ok(())
    } else {
        Err(Problem::at(key, format!("must be from 1 to {most}")))
    }
}

pub fn check_node(key: &str, node: NodeId, nodes: u32) -> Result<(), Problem> {
    if node < nodes {
        return Ok(());
    }
    Err(Problem::at(key, format!("there is no node {node}"))
        .hint(format!("they run from 0 to {}", nodes - 1)))
}

/// Refuses a delay so long that a multiple of it could overflow the clock.
pub fn check_delay(key: &str, delay: Duration) -> Result<(), Problem> {
    if delay > Duration::from_millis(1000) { Err(Problem::at(key, "must be at most 1s")) } else { Ok(()) }
}

/// Refuses a list with an item for each node whose length is not the number of nodes.
pub fn check_length(key: &str, length: usize, nodes: u32) -> Result<(), Problem> {
    if length == nodes as usize {
        return Ok(());
    }
    Err(Problem::at(key, format!("has {length} items, but there are {nodes} nodes"))
        .hint("give one for each node, or leave `topology` out"))
}
