//! Trials that keep within a share of a budget.

use std::sync::Arc;

use faultgap_campaign::Cell;
use faultgap_kernel::{
    Budget, Ending, Halt, Outcome, Record, Stage, Status, Subject, System, Time, TrialResult,
    fault::Disturbance, trace::Trace,
};
use faultgap_metrics as metrics;
use faultgap_rules::STEP;
use faultgap_topology::Graph;

use crate::cell::{self, Fidelity};

/// What an event or a move takes of a budget.
pub const EVENT: u64 = 2;

/// Where a trial is given up, if it has not ended by then.
#[derive(Clone, Copy)]
pub struct Cutoff {
    pub work: u64,
    pub time: Time,
}

impl Cutoff {
    pub const NONE: Self = Self { work: u64::MAX, time: Time::MAX };
}

#[derive(Clone)]
pub struct BoundedRun {
    pub graph: Arc<Graph>,
    pub result: TrialResult,
    /// What it took of a budget.
    pub work: u64,
    /// It was given up, so it shows nothing of the scenario.
    pub is_cut: bool,
}

pub fn run(cell: &Cell, replicate: u64, cutoff: Cutoff) -> BoundedRun {
    watch(cell, replicate, cutoff, Trace::default(), Box::new(|_| {}))
}

/// The same with a trace, and with a `listener` of all that faults do.
pub fn watch(cell: &Cell, replicate: u64, cutoff: Cutoff, trace: Trace, listener: Listener) -> BoundedRun {
    let (graph, limit) = (cell.graph(replicate), cell.trial.budget.events);
    let events = limit.min(cutoff.work / EVENT);
    let result = cell.trial.run(graph.clone(), cell.key(replicate), trace, |stage| {
        let stage = &Stage { budget: Budget { events, ..stage.budget }, ..stage.clone() };
        Box::new(Watched { system: cell.protocol.build(stage, &cell.setup), until: cutoff.time, listener })
    });
    let is_late = result.end >= cutoff.time;
    let is_cut = result.outcome == Outcome::Limit && (events < limit || is_late);
    let done = if is_cut && !is_late { events } else { events_of(cell, &graph, &result).min(events) };
    BoundedRun { work: setting_up(&graph) + EVENT * done, graph, result, is_cut }
}

/// What a trial takes of a budget before its first event.
pub fn setting_up(graph: &Graph) -> u64 {
    100 + 4 * u64::from(graph.node_count() + graph.edge_count())
}

fn events_of(cell: &Cell, graph: &Graph, result: &TrialResult) -> u64 {
    let counted = [&metrics::EVENTS, &metrics::MOVES].map(|column| result.record.get(column).unwrap_or(0.0));
    // No column counts the moves that a daemon makes while a token goes round as it should.
    let uncounted = match cell::daemon(cell) {
        Some((adversary, Fidelity::Same | Fidelity::Superset)) if !cell.protocol.describe().silent => {
            result.end / STEP * if adversary.moves_one_node() { 1 } else { graph.node_count().into() }
        }
        _ => 0,
    };
    uncounted.max(counted.iter().sum::<f64>() as u64)
}

pub type Listener = Box<dyn FnMut(&Disturbance)>;

struct Watched {
    system: Box<dyn System>,
    until: Time,
    listener: Listener,
}

impl System for Watched {
    fn now(&self) -> Time {
        self.system.now()
    }

    fn status(&self) -> Status {
        self.system.status()
    }

    fn start(&mut self) {
        self.system.start();
    }

    fn run(&mut self, until: Time) -> Halt {
        if self.now() >= self.until { Halt::Limit } else { self.system.run(until.min(self.until)) }
    }

    fn disturb(&mut self, disturbance: Disturbance) {
        (self.listener)(&disturbance);
        self.system.disturb(disturbance);
    }

    fn subject(&mut self) -> &mut dyn Subject {
        self.system.subject()
    }

    fn measure(&mut self, ending: &Ending, record: &mut Record) {
        self.system.measure(ending, record);
    }
}
