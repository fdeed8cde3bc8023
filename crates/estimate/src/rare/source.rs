//! Trials as an estimate sees them. Each ends in the event or not. While it runs, its importance says how near to the
//! event it has come, and splitting continues the trials whose importance gets past a level.

use std::cmp::Ordering;

use faultgap_campaign::{Cell, Failure, Plan};
use faultgap_kernel::{Course, Glance, Outcome, Split, Time, TrialResult, Watcher};
use faultgap_metrics::Kind;
use faultgap_topology::Graph;

use super::event::{Hit, RareEvent};
use crate::workers::Cost;

/// Measuring the importance may take time in proportion to the network. So after each event it is measured only on
/// networks of up to this many nodes and edges, and less often on larger ones.
const SIZE_PER_LOOK: u32 = 64;
/// A pilot keeps no more of a trial's importances than this.
const MOST_RECORDS: usize = 256;
/// Trials on which to see that looking at one changes nothing.
const SAMPLE: u64 = 16;

/// All that it takes to repeat a trial.
#[derive(Clone, Debug, Default)]
pub struct TrialPath {
    pub replicate: u64,
    pub splits: Vec<Split>,
}

/// How far a trial has got: its metric so far, and then its score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Importance(pub f64, pub f64);

impl Importance {
    pub const LOWEST: Self = Self(f64::NEG_INFINITY, f64::NEG_INFINITY);
    /// That of a trial which has ended in the event, or perhaps has.
    pub const EVENT: Self = Self(f64::INFINITY, f64::INFINITY);

    pub fn order(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0).then(self.1.total_cmp(&other.1))
    }

    pub fn reaches(self, level: Self) -> bool {
        self.order(&level).is_ge()
    }
}

/// What makes up an importance. The score counts in both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ImportanceKind {
    Metric,
    ScoreAlone,
}

/// What to note of a trial's importances: the first at or above each level, or with no levels each that is a new best.
#[derive(Clone, Copy)]
pub struct Recording<'a> {
    pub kind: ImportanceKind,
    pub levels: Option<&'a [Importance]>,
}

/// A whole trial.
pub struct Trajectory {
    pub path: TrialPath,
    /// Rising importances since its last split, each with the moment from which to continue it.
    pub records: Vec<(Time, Importance)>,
    pub hit: Hit,
    /// Of the event's metric.
    pub value: f64,
    pub cost: Cost,
    pub caveats: Caveats,
}

impl Trajectory {
    pub fn peak(&self) -> Importance {
        if self.hit == Hit::No {
            self.records.last().map_or(Importance::LOWEST, |(_, last)| *last)
        } else {
            Importance::EVENT
        }
    }
}

/// What some trial has shown that keeps any claim from holding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Caveats {
    pub has_missed: bool,
    pub has_violated: bool,
}

impl Caveats {
    pub fn of(row: &faultgap_results::Row) -> Self {
        let has_violated = row.invariant.is_some();
        Self { has_violated, has_missed: !has_violated && row.misses.iter().any(|miss| !miss.optional) }
    }

    pub fn add(&mut self, other: Self) {
        self.has_missed |= other.has_missed;
        self.has_violated |= other.has_violated;
    }
}

pub trait TrialSource: Sync {
    fn run(&self, path: TrialPath, recording: Option<Recording>) -> Result<Trajectory, Failure>;

    /// The kinds of importance that are worth trying, in order.
    fn importance_kinds(&self) -> Result<Vec<ImportanceKind>, Failure>;
}

/// The trials of one cell.
pub struct CellTrials<'a> {
    pub plan: &'a Plan,
    pub cell: usize,
    pub event: &'a RareEvent,
}

impl CellTrials<'_> {
    fn cell(&self) -> &Cell {
        &self.plan.cells[self.cell]
    }

    /// Whether there is a score. Nothing if looking changes a trial, since a continuation repeats its parent unseen.
    fn try_kind(&self, kind: ImportanceKind) -> Result<Option<bool>, Failure> {
        let (cell, mut has_score) = (self.cell(), false);
        for replicate in 0..SAMPLE {
            let (graph, alone) = cell.sample(replicate);
            let mut watcher = self.watcher(Some(Recording { kind, levels: None }), &graph);
            let watched = cell.follow(Course::new(&cell.trial.splits, Some(&mut watcher)), graph, replicate);
            self.check(&watched, replicate)?;
            if watched != alone {
                return Ok(None);
            }
            has_score |= watcher.has_score;
        }
        Ok(Some(has_score))
    }

    fn check(&self, result: &TrialResult, replicate: u64) -> Result<(), Failure> {
        let Outcome::Error(reason) = &result.outcome else { return Ok(()) };
        let replicate = self.cell().first_replicate + replicate;
        Err(Failure::could_not_finish(format!("a trial of replicate {replicate} failed: {reason}")))
    }

    fn watcher<'a>(&'a self, recording: Option<Recording<'a>>, graph: &Graph) -> ImportanceWatcher<'a> {
        let stride = ((graph.node_count() + graph.edge_count()) / SIZE_PER_LOOK).max(1);
        ImportanceWatcher {
            event: self.event,
            recording,
            stride,
            looks: 0,
            records: Vec::new(),
            has_score: false,
            repair: None,
        }
    }
}

impl TrialSource for CellTrials<'_> {
    fn run(&self, mut path: TrialPath, recording: Option<Recording>) -> Result<Trajectory, Failure> {
        let (cell, graph) = (self.cell(), self.cell().graph(path.replicate));
        if path.splits.is_empty() {
            path.splits.clone_from(&cell.trial.splits);
        }
        let mut watcher = self.watcher(recording, &graph);
        let result =
            cell.follow(Course::new(&path.splits, Some(&mut watcher)), graph.clone(), path.replicate);
        self.check(&result, path.replicate)?;
        let row = self.plan.row(self.cell as u64 * self.plan.manifest.trials, &graph, &result);
        let (value, hit) = self.event.judge(cell, &row, watcher.repair);
        let caveats = Caveats {
            has_violated: row.invariant.is_some() && !self.event.is_violation(),
            ..Caveats::of(&row)
        };
        Ok(Trajectory {
            path,
            records: watcher.records,
            hit,
            value,
            cost: Cost::of(&graph, &result),
            caveats,
        })
    }

    fn importance_kinds(&self) -> Result<Vec<ImportanceKind>, Failure> {
        let (by_metric, by_score) = (
            self.try_kind(ImportanceKind::Metric).ok().flatten(),
            self.try_kind(ImportanceKind::ScoreAlone)?,
        );
        // A metric that takes many values on the way would drown the score.
        let may_drown = by_metric.is_none() || matches!(self.event.metric.kind, Kind::Time | Kind::Number);
        let alone = (by_score == Some(true) && may_drown).then_some(ImportanceKind::ScoreAlone);
        Ok(by_metric.map(|_| ImportanceKind::Metric).into_iter().chain(alone).collect())
    }
}

struct ImportanceWatcher<'a> {
    event: &'a RareEvent,
    recording: Option<Recording<'a>>,
    stride: u32,
    looks: u32,
    records: Vec<(Time, Importance)>,
    has_score: bool,
    /// See [`RareEvent::judge`].
    repair: Option<f64>,
}

impl ImportanceWatcher<'_> {
    /// The metric so far. For a time that is known only at the end, the clock stands in.
    fn progress(&self, glance: &mut Glance) -> f64 {
        let RareEvent { metric, sign, value, .. } = self.event;
        if metric.kind == Kind::Flag || (*sign < 0.0 && metric.is_hidden_by_censoring()) {
            return 0.0;
        }
        let clock = (metric.kind == Kind::Time).then_some(glance.at as f64 / 1e6);
        let so_far = glance.repair_time(metric, *value).or_else(|| glance.measure(metric)).or(clock);
        so_far.map_or(f64::NEG_INFINITY, |so_far| sign * so_far + 0.0)
    }
}

/// Notes an importance if `recording` wants it. False once it wants no more.
pub fn note(
    records: &mut Vec<(Time, Importance)>,
    recording: Recording,
    at: Time,
    importance: Importance,
) -> bool {
    let best = records.last().map_or(Importance::LOWEST, |(_, best)| *best);
    let Some(levels) = recording.levels else {
        if records.len() == MOST_RECORDS {
            *records = records.iter().copied().skip(1).step_by(2).collect();
        }
        records.extend((!best.reaches(importance)).then_some((at, importance)));
        return true;
    };
    let next = levels.get(levels.partition_point(|level| best.reaches(*level)));
    records.extend(next.filter(|next| importance.reaches(**next)).map(|_| (at, importance)));
    next.is_some_and(|next| *next != Importance::EVENT)
}

impl Watcher for ImportanceWatcher<'_> {
    fn look(&mut self, glance: &mut Glance) -> bool {
        let Some(recording) = self.recording else { return false };
        self.looks = self.looks.wrapping_add(1);
        if !(self.looks - 1).is_multiple_of(self.stride) {
            return true;
        }
        let score = glance.score().filter(|score| !score.is_nan());
        self.has_score |= score.is_some();
        let progress = if recording.kind == ImportanceKind::Metric { self.progress(glance) } else { 0.0 };
        note(&mut self.records, recording, glance.at, Importance(progress, score.unwrap_or(0.0)))
    }

    fn end(&mut self, glance: &mut Glance) {
        self.repair = glance.repair_time(&self.event.metric, self.event.value);
    }
}
