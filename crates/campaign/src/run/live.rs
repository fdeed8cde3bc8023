//! Runs a plan's trials in real time, and keeps their simulation beside them.

use std::{
    cell::RefCell,
    num::NonZeroUsize,
    path::Path,
    rc::Rc,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use faultgap_kernel::{Outcome, Stop, Time, Trial, TrialResult, trace::Trace, whereabouts};
use faultgap_live::{Capacity, Demand, Gate, LiveCounters, MOST_NODES, Sockets};
use faultgap_metrics as metrics;
use faultgap_results::{Error, Folder, Manifest, NetworkPicture, Row, SIMULATION, Writer};
use faultgap_rules::Execution;
use faultgap_settings::{Duration, Problem};
use faultgap_topology::Graph;

use super::{Progress, RunOptions, pictures, pool::Pool};
use crate::{Cell, Failure, Plan};

/// Replicates of each cell that are simulated to foresee the live ones.
const SAMPLES: u64 = 8;
/// A trial is late if its events are on average late by more than the mean latency over this.
const LATE_DIVISOR: u64 = 10;

/// A plan whose every cell can run live on this machine.
pub struct LivePlan {
    plan: Arc<Plan>,
    /// For each cell, how many of its trials may run at once.
    at_once: Vec<usize>,
    /// The most of those.
    pub jobs: usize,
    /// How long they should take in all.
    pub expected: Duration,
}

/// A live run whose every row is written.
pub struct LiveRun {
    /// Finishing it puts the result in place.
    pub writer: Writer,
    /// The trials in which the machine fell so far behind that their times are stretched.
    pub late_trials: u64,
}

struct FinishedTrial {
    row: Row,
    picture: Option<NetworkPicture>,
    late: bool,
}

impl LivePlan {
    /// `jobs` is by default as many as will not delay each other. It is never more than there are sockets for.
    pub fn new(plan: Arc<Plan>, jobs: Option<NonZeroUsize>) -> Result<Self, Failure> {
        let capacity = Capacity::claim().map_err(|error| {
            plan.explain(Problem::new(format!("cannot read the limit on descriptors: {error}")))
        })?;
        plan.cells
            .iter()
            .try_for_each(|cell| check(cell, capacity))
            .map_err(|problem| plan.explain(problem))?;
        if plan.manifest.precision.is_some() {
            let problem = Problem::at("trials", "a live run needs a number of trials").hint("add --trials N");
            return Err(plan.explain(problem));
        }
        let trials = plan.manifest.trials;
        let forecasts: Vec<_> = plan.cells.iter().map(|cell| forecast(cell, trials)).collect();
        let fitting = |(demand, _): &(Demand, f64)| match jobs {
            Some(jobs) => capacity.possible_trials(demand.nodes).min(jobs.get()),
            None => capacity.punctual_trials(*demand),
        };
        let total = plan.manifest.trial_count() as usize;
        let at_once: Vec<usize> = forecasts.iter().map(|forecast| fitting(forecast).min(total)).collect();
        let spans = forecasts.iter().map(|(_, span)| *span);
        let shared =
            spans.clone().zip(&at_once).map(|(span, jobs)| span * trials as f64 / *jobs as f64).sum();
        let (jobs, expected) = (at_once.iter().copied().fold(1, usize::max), spans.fold(shared, f64::max));
        Ok(Self { plan, at_once, jobs, expected: Duration(expected as Time) })
    }

    /// Runs every trial. `render` finishes the simulation's result. A live run cannot be resumed, so one that stops
    /// short keeps nothing.
    pub fn run<T>(
        &self,
        out: &Path,
        options: &RunOptions,
        render: impl FnOnce(&Folder) -> Result<T, Error>,
        report: impl FnMut(Progress),
    ) -> Result<LiveRun, Failure> {
        let mut manifest = Manifest { reproducible: false, ..self.plan.manifest.clone() };
        manifest.metrics.extend(LiveCounters::COLUMNS);
        let mut writer = Writer::create(out, manifest, self.plan.inputs.clone(), options.mode)?;
        let simulating = RunOptions { interrupt: options.interrupt.clone(), ..RunOptions::default() };
        let simulated = self.plan.run(&writer.stage().join(SIMULATION), &simulating, |_| {});
        // Its hints are about resuming.
        let simulated = simulated
            .and_then(|writer| Ok(writer.finish(render)?))
            .map_err(|failure| Failure { hint: None, ..failure });
        match simulated.and_then(|_| self.write_rows(&mut writer, &options.interrupt, report)) {
            Ok(late_trials) => Ok(LiveRun { writer, late_trials }),
            Err(failure) => {
                let progress = Progress { done: writer.done(), total: self.plan.manifest.trial_count() };
                writer.abandon();
                let is_interrupted = options.interrupt.load(Ordering::Relaxed);
                Err(if is_interrupted {
                    progress.interrupted().hint("a live run keeps nothing")
                } else {
                    failure
                })
            }
        }
    }

    fn write_rows(
        &self,
        writer: &mut Writer,
        interrupt: &Arc<AtomicBool>,
        mut report: impl FnMut(Progress),
    ) -> Result<u64, Failure> {
        let (plan, flag, pictured) =
            (self.plan.clone(), interrupt.clone(), pictures::pictured_trials(&self.plan));
        let (gate, at_once) = (Gate::default(), self.at_once.clone());
        let work = move |trial: u64| {
            let _pass = gate.enter(at_once[plan.manifest.cell_of(trial)]);
            run_trial(&plan, trial, &flag, pictured.contains(&trial))
                .map_err(|reason| Failure::could_not_finish(format!("live trial {trial} failed: {reason}")))
        };
        let mut pool = Pool::new(self.jobs, work)?;
        let (mut ids, encoder) = (self.plan.manifest.trial_ids(), writer.encoder());
        let (mut pictures, mut late_trials) = (Vec::new(), 0);
        loop {
            let progress = Progress { done: writer.done(), total: self.plan.manifest.trial_count() };
            report(progress);
            let Some(finished) = pool.next(|| ids.next(), interrupt, progress)? else { break };
            let FinishedTrial { row, picture, late } = finished?;
            writer.append(&encoder.encode(&[row]))?;
            pictures.extend(picture);
            late_trials += u64::from(late);
        }
        writer.store_pictures(&pictures)?;
        Ok(late_trials)
    }
}

fn check(cell: &Cell, capacity: Capacity) -> Result<(), Problem> {
    if let Execution::Daemon(_) = cell.setup.execution {
        return Err(Problem::at("execution", "a daemon sends no messages, so it cannot run live")
            .hint("use `execution: atomic` if the protocol supports it, or `faultgap run`"));
    }
    let nodes = cell.source.node_count();
    let too_many = |why: String| Problem::at("topology", format!("{nodes} live nodes {why}"));
    if nodes > MOST_NODES {
        return Err(too_many(format!(
            "are past the limit of {MOST_NODES}, since each takes a descriptor and a port"
        ))
        .hint("use a smaller network, or `faultgap run`"));
    }
    if capacity.possible_trials(nodes) == 0 {
        let (needed, limit) = (Capacity::descriptors_for(nodes), capacity.descriptors);
        return Err(too_many(format!("need {needed} file descriptors, and the limit is {limit}"))
            .hint("use a smaller network, or raise the hard limit (`ulimit -Hn`)"));
    }
    match cell.protocol.build(&cell.stage(cell.graph(0), 0), &cell.setup).relay() {
        Some(_) => Ok(()),
        None => {
            Err(Problem::at("protocol", "this protocol sends no messages over links, so it cannot run live")
                .hint("use `faultgap run`"))
        }
    }
}

/// What a trial of the cell takes, and its mean length.
fn forecast(cell: &Cell, trials: u64) -> (Demand, f64) {
    // A trial that runs to the horizon has a known length, and may be long, so only its start is sampled.
    let fixed_length = cell.trial.stop == Stop::Horizon;
    let samples = if fixed_length { 1 } else { trials.min(SAMPLES) };
    let (mut span, mut events) = (0.0, 0.0);
    for replicate in 0..samples {
        let result = if fixed_length { opening(cell) } else { cell.sample(replicate).1 };
        span += result.end as f64;
        events += [&metrics::EVENTS, &metrics::HEARTBEATS]
            .iter()
            .filter_map(|metric| result.record.get(metric))
            .sum::<f64>();
    }
    let demand = Demand { nodes: cell.source.node_count(), events_per_second: events * 1e9 / span.max(1.0) };
    (demand, if fixed_length { cell.trial.horizon as f64 } else { span / samples as f64 })
}

/// The first seconds of the cell's first replicate, without faults.
fn opening(cell: &Cell) -> TrialResult {
    let horizon = cell.trial.horizon.min(Duration::from_millis(2_000).0);
    let (links, ongoing) = (cell.trial.links.clone(), cell.trial.ongoing.clone());
    let trial = Trial { links, faults: Vec::new(), horizon, ongoing, splits: Vec::new(), ..cell.trial };
    trial.run(cell.graph(0), cell.key(0), Trace::default(), |stage| cell.protocol.build(stage, &cell.setup))
}

fn run_trial(
    plan: &Plan,
    trial: u64,
    interrupt: &Arc<AtomicBool>,
    pictured: bool,
) -> Result<FinishedTrial, String> {
    let (cell, replicate) = plan.locate(trial);
    let graph = cell.graph(replicate);
    let sockets =
        Sockets::bind(graph.node_count()).map_err(|error| format!("cannot open its sockets: {error}"))?;
    tracing::debug!(trial, addresses = ?sockets.addresses(), "bound");
    let (result, counters) =
        whereabouts::in_trial(trial, || cell.run_live(graph.clone(), replicate, sockets, interrupt.clone()));
    if let Outcome::Error(reason) = result.outcome {
        return Err(reason);
    }
    let mut row = plan.row(trial, &graph, &result);
    row.values.extend(counters.values());
    Ok(FinishedTrial {
        row,
        picture: pictured.then(|| pictures::picture(plan, trial, &graph, &result)),
        late: counters.mean_lateness() > cell.trial.links.unit() / LATE_DIVISOR,
    })
}

impl Cell {
    /// [`Cell::run`] in real time, over `sockets`. The cell must be one that [`LivePlan::new`] accepts.
    pub fn run_live(
        &self,
        graph: Arc<Graph>,
        replicate: u64,
        sockets: Sockets,
        interrupt: Arc<AtomicBool>,
    ) -> (TrialResult, LiveCounters) {
        let mut setup = self.setup.clone();
        if let Execution::Transport(tuning) = &mut setup.execution {
            *tuning = tuning.with_every_heartbeat();
        }
        let counters = Rc::new(RefCell::new(LiveCounters::default()));
        let mut result = self.trial.run(graph, self.key(replicate), Trace::default(), |stage| {
            sockets.carry(self.protocol.build(stage, &setup), stage, counters.clone(), interrupt)
        });
        let counters = counters.take();
        result.outcome = counters.failure.clone().map_or(result.outcome, Outcome::Error);
        (result, counters)
    }
}
