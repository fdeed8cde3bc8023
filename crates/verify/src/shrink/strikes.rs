//! Writes each strike of a trial as a fault of its own, so that any one can be left out.
//!
//! It goes by what the strikes did, so it serves any fault model, a script's too.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    sync::Arc,
};

use faultgap_kernel::{
    Episode, Stage, Time,
    fault::{Disturbance, Effect, Interference, Recovery, Scope, Timing},
    trace::{Recorder, Trace, TraceEvent},
};
use faultgap_metrics as metrics;
use faultgap_settings::{Duration, Value, write};
use faultgap_topology::{Graph, LinkId, NodeId};

use super::reproduce::FailingTrial;
use crate::{
    Standalone,
    bounded::{self, Cutoff},
    standalone::parts::{map, name},
};

/// A longer list of faults stays as draws.
const MOST_STRIKES: usize = 2000;

/// Something that lasts until a later step ends it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Hold {
    Crash(NodeId),
    Pause(NodeId),
    Edge(LinkId),
    Rule(u64),
}

struct Strike {
    episode: usize,
    at: Time,
    settings: Value,
}

#[derive(Default)]
struct Log {
    graph: Option<Arc<Graph>>,
    strikes: Vec<Strike>,
    /// The strikes of each hold that is in force.
    open: BTreeMap<Hold, std::ops::Range<usize>>,
    /// The episodes that did something for which there is no plain fault.
    opaque: BTreeSet<usize>,
    /// The episode that is acting, and the time.
    acting: (usize, Time),
    /// The node whose corrupt values are awaited.
    corrupted: Option<NodeId>,
}

impl Recorder for Log {
    fn begin(&mut self, stage: &Stage) {
        self.graph = Some(stage.graph.clone());
    }

    fn watches(&self, node: NodeId) -> bool {
        self.corrupted == Some(node)
    }

    fn record(&mut self, time: Time, trace_event: TraceEvent) {
        match (trace_event, self.strikes.last_mut()) {
            (TraceEvent::Fault { episode, .. }, _) => (self.acting, self.corrupted) = ((episode, time), None),
            (TraceEvent::State { variables, .. }, Some(strike)) if self.corrupted.take().is_some() => {
                strike.settings["values"] = variables;
            }
            _ => {}
        }
    }
}

impl Log {
    fn note(&mut self, disturbance: &Disturbance) {
        let graph = &*self.graph.clone().expect("the trial has begun");
        let on = |kind: &str, node| map([("kind", kind.into()), ("nodes", vec![name(graph, node)].into())]);
        let edge = |link: LinkId| Hold::Edge(link.min(graph.reverse(link)));
        match *disturbance {
            Disturbance::Crash(node) => self.add(Some(Hold::Crash(node)), vec![on("crash", node)]),
            Disturbance::Recover { node, recovery, .. } => {
                let recover = Some(("recover", write(&recovery))).filter(|_| recovery != Recovery::Stable);
                self.end(&Hold::Crash(node), recover);
            }
            Disturbance::Pause(node) => {
                // A pause needs an end, even if the trial is over first.
                let mut pause = on("pause", node);
                pause["for"] = "1d".into();
                self.add(Some(Hold::Pause(node)), vec![pause]);
            }
            Disturbance::Resume(node) => self.end(&Hold::Pause(node), None),
            Disturbance::Unlink(link) => self.add(Some(edge(link)), vec![between("link-down", graph, link)]),
            Disturbance::Relink(link) => self.end(&edge(link), None),
            Disturbance::Intercept(rule, Some(ref intercept))
                if let Interference { effect: Effect::Block, links: Some(links), .. } =
                    intercept.interference() =>
            {
                self.add(Some(Hold::Rule(rule)), blocks(graph, links));
            }
            Disturbance::Lift(rule) => self.end(&Hold::Rule(rule), None),
            Disturbance::Corrupt { node, ref corruption, .. } => {
                let mut fault = on("corrupt", node);
                if corruption.wipes() && corruption.variables.is_empty() {
                    fault = on("wipe", node);
                } else {
                    self.corrupted = Some(node);
                }
                if corruption.scope != Scope::default() {
                    fault["scope"] = write(&corruption.scope);
                }
                self.add(None, vec![fault]);
            }
            _ => drop(self.opaque.insert(self.acting.0)),
        }
    }

    fn add(&mut self, hold: Option<Hold>, faults: Vec<Value>) {
        let ((episode, at), first) = (self.acting, self.strikes.len());
        self.strikes.extend(faults.into_iter().map(|settings| Strike { episode, at, settings }));
        self.open.extend(hold.map(|hold| (hold, first..self.strikes.len())));
    }

    fn end(&mut self, hold: &Hold, option: Option<(&str, Value)>) {
        let Some(strikes) = self.open.remove(hold) else {
            self.opaque.insert(self.acting.0);
            return;
        };
        for Strike { at, settings, .. } in &mut self.strikes[strikes] {
            settings["for"] = write(&Duration((self.acting.1 - *at).max(1)));
            option.iter().for_each(|(key, value)| settings[key] = value.clone());
        }
    }
}

fn between(kind: &str, graph: &Graph, link: LinkId) -> Value {
    let ends = [graph.source(link), graph.target(link)].map(|end| name(graph, end));
    map([("kind", kind.into()), ("between", ends.to_vec().into())])
}

/// One partition, if that is what blocking these links makes, and otherwise a cut for each.
fn blocks(graph: &Graph, links: &[LinkId]) -> Vec<Value> {
    let blocked: BTreeSet<LinkId> = links.iter().copied().collect();
    let open = (0..graph.link_count()).filter(|link| !blocked.contains(link));
    let open: Vec<_> =
        open.map(|link| (graph.source(link), graph.target(link))).filter(|(a, b)| a < b).collect();
    let side =
        BTreeSet::from_iter(Graph::from_edges(graph.node_count(), open.into_iter()).search_from(&[0]).order);
    let crosses = |&link: &LinkId| side.contains(&graph.source(link)) != side.contains(&graph.target(link));
    if blocked.len() > 2 && (0..graph.link_count()).filter(crosses).eq(blocked.iter().copied()) {
        let side: Value = side.iter().map(|&node| name(graph, node)).collect();
        return vec![map([("kind", "partition".into()), ("groups", vec![side, "rest".into()].into())])];
    }
    let cut = |&link: &LinkId| match (
        blocked.contains(&graph.reverse(link)),
        graph.source(link),
        graph.target(link),
    ) {
        (true, from, to) => (from < to).then(|| between("cut", graph, link)),
        (_, from, to) => {
            Some(map([("kind", "cut".into()), ("from", name(graph, from)), ("to", name(graph, to))]))
        }
    };
    blocked.iter().filter_map(cut).collect()
}

/// The fault that made an episode, set to strike just that once.
fn struck_once(best: &FailingTrial, episode: &Episode) -> Option<Value> {
    let written = match &episode.drawn {
        Some(drawn) => best.cell().trial.faults[episode.fault].model.part(drawn)?,
        None => best.scenario.faults()[episode.fault].clone(),
    };
    let mut fault = if written.is_mapping() { written } else { map([("kind", written)]) };
    fault.as_mapping_mut()?.retain(|key, _| !Timing::KEYS.iter().any(|timing| key == timing));
    if fault["nodes"].is_mapping() || fault["nodes"] == "leader" {
        fault["nodes"] = episode.picked.iter().map(|&node| name(best.graph(), node)).collect();
    }
    if fault["for"].is_mapping() {
        fault["for"] = write(&Duration(time_of(episode, &metrics::DURATION)?.max(1)));
    }
    Some(fault)
}

fn time_of(episode: &Episode, metric: &metrics::Metric) -> Option<Time> {
    episode.record.get(metric).map(|millis| (millis * 1e6).round() as Time)
}

/// The scenario with all its faults written strike by strike, and then with each one of them so.
pub fn scenarios(best: &FailingTrial) -> Vec<Standalone> {
    let (episodes, faults) = (&best.ran.result.episodes, best.scenario.faults());
    if episodes.is_empty() || episodes.len() > MOST_STRIKES {
        return Vec::new();
    }
    let log = Rc::new(RefCell::new(Log::default()));
    let (trace, listener) = (Trace::to(log.clone()), log.clone());
    let listener = Box::new(move |disturbance: &Disturbance| listener.borrow_mut().note(disturbance));
    bounded::watch(best.cell(), best.replicate, Cutoff::NONE, trace, listener);
    let Log { mut strikes, opaque, .. } = log.take();
    strikes.retain(|strike| !opaque.contains(&strike.episode));
    strikes.extend(opaque.into_iter().filter_map(|episode| {
        let (at, settings) =
            (time_of(&episodes[episode], &metrics::AT)?, struck_once(best, &episodes[episode])?);
        Some(Strike { episode, at, settings })
    }));
    strikes.sort_by_key(|strike| strike.at);

    let timed = |Strike { at, settings, .. }: &Strike| {
        let mut fault = map([("kind", settings["kind"].clone()), ("at", write(&Duration(*at)))]);
        settings.as_mapping().into_iter().flatten().for_each(|(key, value)| fault[key] = value.clone());
        fault
    };
    let with_one = |fault: usize| {
        let own = strikes.iter().filter(|strike| episodes[strike.episode].fault == fault).map(timed);
        let (before, after) = (faults[..fault].iter().cloned(), faults[fault + 1..].iter().cloned());
        before.chain(own).chain(after).collect()
    };
    let singly = (0..faults.len()).filter(|_| (2..=8).contains(&faults.len())).map(with_one);
    let lists = [strikes.iter().map(timed).collect()].into_iter().chain(singly);
    let is_new = |list: &Vec<Value>| list.len() <= MOST_STRIKES && list != faults;
    lists.filter(is_new).map(|list| best.scenario.with_faults(list)).collect()
}
