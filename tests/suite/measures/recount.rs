//! The observer keeps counters up to date around each move. This works the metrics out again the slow way, from the
//! states in a trace and the definitions in the manual.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
    sync::Arc,
};

use faultgap_kernel::{
    Stage,
    fault::Effect,
    trace::{Recorder, Trace, TraceEvent},
};
use faultgap_metrics::FaultAction;
use faultgap_topology::Graph;
use proptest::prelude::*;

use super::{
    generated::{Distances, Scenario, State, VARIABLES, WINDOW},
    plan_of,
};

#[derive(Default)]
struct Log {
    graph: Option<Arc<Graph>>,
    absent: BTreeSet<(u32, u32)>,
    trace_events: Vec<(u64, TraceEvent)>,
}

impl Recorder for Log {
    fn begin(&mut self, stage: &Stage) {
        self.graph = Some(stage.graph.clone());
        self.absent = stage.absent.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
    }

    fn record(&mut self, time: u64, trace_event: TraceEvent) {
        self.trace_events.push((time, trace_event));
    }
}

#[derive(Clone)]
struct Truth<'a> {
    rules: &'a Distances,
    graph: &'a Graph,
    states: Vec<State>,
    down: BTreeSet<u32>,
    absent: BTreeSet<(u32, u32)>,
}

impl Truth<'_> {
    fn linked(&self, node: u32) -> impl Iterator<Item = u32> {
        self.graph
            .neighbours(node)
            .iter()
            .copied()
            .filter(move |&other| !self.absent.contains(&(node, other)))
    }

    fn live(&self) -> impl Iterator<Item = u32> {
        self.graph.nodes().filter(|node| !self.down.contains(node))
    }

    /// The live nodes at which one of the first `count` variables is wrong.
    fn wrong(&self, count: usize) -> BTreeSet<u32> {
        let is_wrong = |&node: &u32| {
            let present = self.linked(node).filter(|other| !self.down.contains(other));
            let neighbours: Vec<State> = present.map(|other| self.states[other as usize]).collect();
            let me = self.states[node as usize];
            me[..count] != self.rules.goal(node, me, &neighbours)[..count]
        };
        self.live().filter(is_wrong).collect()
    }

    fn is_right(&self, count: usize) -> bool {
        self.live().next().is_some() && self.wrong(count).is_empty()
    }

    fn leaders(&self) -> Vec<u32> {
        self.live().filter(|&node| self.states[node as usize][1] == 0).collect()
    }

    fn hops(&self, node: u32, origins: &BTreeSet<u32>) -> f64 {
        let mut ball = BTreeSet::from([node]);
        for hops in 0..self.graph.node_count() {
            if !ball.is_disjoint(origins) {
                return hops.into();
            }
            ball = ball.iter().flat_map(|&node| self.linked(node).chain([node])).collect();
        }
        f64::INFINITY
    }
}

/// The truth just after one trace event.
struct Moment<'a> {
    time: u64,
    trace_event: &'a TraceEvent,
    truth: Truth<'a>,
    /// For a move: the first of the variables that changed, and the mover's distance from the origins.
    change: Option<(u32, usize, f64)>,
}

impl Moment<'_> {
    fn is_fault(&self) -> bool {
        matches!(
            self.trace_event,
            TraceEvent::Fault { effect: Effect::Block | Effect::Damage, .. } | TraceEvent::Misled(_)
        )
    }

    fn restarts(&self) -> bool {
        use {Effect::*, FaultAction::*};
        matches!(
            self.trace_event,
            TraceEvent::Fault { effect: Damage, .. }
                | TraceEvent::Fault { effect: Block, action: Lift | Resume, .. }
        )
    }

    /// A move or a fault is complete, so that the configuration can be judged.
    fn is_whole(&self) -> bool {
        matches!(self.trace_event, TraceEvent::Legitimate(_))
    }
}

fn history<'a>(rules: &'a Distances, log: &'a Log) -> Vec<Moment<'a>> {
    let graph = log.graph.as_ref().unwrap();
    let states = vec![[0; 3]; graph.node_count() as usize];
    let mut truth = Truth { rules, graph, states, down: BTreeSet::new(), absent: log.absent.clone() };
    let (mut origins, mut ends, mut repaired, mut settled) = (BTreeSet::new(), BTreeSet::new(), false, true);
    let read = |variables: &faultgap_settings::Value| VARIABLES.map(|name| variables[name].as_i64().unwrap());
    let opening = log.trace_events.iter().filter_map(|(_, trace_event)| match trace_event {
        TraceEvent::State { variables, .. } => Some(read(variables)),
        _ => None,
    });
    truth.states = opening.take(truth.states.len()).collect();
    let mut moments = Vec::new();
    for (time, trace_event) in &log.trace_events {
        let (mut change, mut new_origins) = (None, Vec::new());
        match trace_event {
            TraceEvent::State { node, variables } => truth.states[*node as usize] = read(variables),
            TraceEvent::Move { node, variables, .. } => {
                let old = std::mem::replace(&mut truth.states[*node as usize], read(variables));
                let first = (0..3).find(|&slot| old[slot] != truth.states[*node as usize][slot]).unwrap();
                change = Some((
                    *node,
                    first,
                    truth.hops(*node, if origins.is_empty() { &ends } else { &origins }),
                ));
            }
            TraceEvent::Misled(node) => new_origins.push(*node),
            TraceEvent::Settled(is) => settled = *is,
            TraceEvent::Fault { action, effect, nodes, .. } => {
                if *effect == Effect::Damage {
                    new_origins.extend(nodes)
                } else {
                    ends.extend(nodes)
                }
                match (action, &nodes[..]) {
                    (FaultAction::Crash, &[node]) => _ = truth.down.insert(node),
                    (FaultAction::Recover, [node]) => _ = truth.down.remove(node),
                    (FaultAction::Unlink, &[a, b]) => truth.absent.extend([(a, b), (b, a)]),
                    (FaultAction::Relink, &[a, b]) => {
                        truth.absent.retain(|&edge| edge != (a, b) && edge != (b, a))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        repaired |= settled && matches!(trace_event, TraceEvent::Settled(_));
        if !new_origins.is_empty() && std::mem::take(&mut repaired) {
            origins.clear();
        }
        origins.extend(new_origins);
        moments.push(Moment { time: *time, trace_event, truth: truth.clone(), change });
    }
    moments
}

/// The longest time, in ms, at which `is_right` came true from `first` on, since the clock of that repair started.
fn longest(moments: &[Moment], first: usize, judge: impl Fn(&Moment) -> Option<[bool; 2]>) -> f64 {
    let (mut clock, mut was_right, mut longest) = (None, true, 0);
    for (index, moment) in moments.iter().enumerate() {
        clock = clock.map(|began| if moment.restarts() { moment.time } else { began });
        let Some([repaired, is_right]) = judge(moment) else { continue };
        if is_right && !was_right && index >= first {
            longest = longest.max(moment.time - clock.unwrap());
        }
        (clock, was_right) = (clock.or(Some(moment.time)).filter(|_| !repaired), is_right);
    }
    longest as f64 / 1e6
}

/// The columns that trials and episodes share, from moment `first` on.
fn repair_and_spread(moments: &[Moment], first: usize, settled: bool) -> BTreeMap<String, f64> {
    let mut columns = BTreeMap::new();
    for (count, suffix) in [(1, "_output"), (2, ""), (3, "_all")] {
        let changes =
            || moments[first..].iter().filter_map(|moment| moment.change).filter(|change| change.1 < count);
        let nodes: BTreeSet<u32> = changes().map(|change| change.0).collect();
        columns.insert(format!("contamination_number{suffix}"), nodes.len() as f64);
        columns.insert(
            format!("contamination_radius{suffix}"),
            changes().map(|change| change.2).fold(0.0, f64::max),
        );
    }
    let [containment, repair] = [1, 2].map(|count| {
        longest(moments, first, |moment| {
            moment.is_whole().then(|| [2, count].map(|count| moment.truth.is_right(count)))
        })
    });
    let gap = longest(moments, first, |moment| match moment.trace_event {
        TraceEvent::Settled(is) => Some([*is; 2]),
        _ => None,
    });
    if settled {
        let times = [repair, containment, gap.max(repair).max(containment)];
        columns.extend(
            ["stabilization_time_ms", "containment_time_ms", "fault_gap_ms"]
                .map(String::from)
                .into_iter()
                .zip(times),
        );
    }
    columns
}

fn recount(moments: &[Moment], settled: bool) -> BTreeMap<String, f64> {
    let is_calm = |index: usize| {
        let last =
            moments[..index].iter().rfind(|moment| matches!(moment.trace_event, TraceEvent::Settled(_)));
        moments[index].time > 0 && last.is_some_and(|moment| *moment.trace_event == TraceEvent::Settled(true))
    };
    let is_first = |&index: &usize| {
        moments[index].is_fault()
            || (matches!(moments[index].trace_event, TraceEvent::Fault { .. }) && is_calm(index))
    };
    let first = (0..moments.len()).find(is_first).unwrap();
    let whole: Vec<(usize, &Moment)> =
        moments.iter().enumerate().filter(|(_, moment)| moment.is_whole()).collect();
    let ends = whole.iter().skip(1).map(|(_, moment)| moment.time).chain([u64::MAX]);
    let spans: Vec<(&Moment, u64)> = whole.iter().map(|(_, moment)| *moment).zip(ends).collect();
    let clip = |time: u64| time.clamp(WINDOW.0, WINDOW.1);
    let right = || spans.iter().filter(|(moment, _)| moment.truth.is_right(1));
    let available: u64 = right().map(|(moment, end)| clip(*end) - clip(moment.time)).sum();
    let leaders: Vec<Vec<u32>> = right().map(|(moment, _)| moment.truth.leaders()).collect();
    let in_window = spans
        .iter()
        .filter(|(moment, end)| moment.time < WINDOW.1 && (*end > WINDOW.0 || moment.time >= WINDOW.0));

    let (mut rounds, mut owed, mut relapses) = (0, BTreeSet::new(), 0);
    for pair in whole.windows(2) {
        let [before, after] = [pair[0].1, pair[1].1].map(|moment| &moment.truth);
        let Some((mover, ..)) = moments[pair[0].0..pair[1].0].iter().find_map(|moment| moment.change) else {
            owed.clear();
            continue;
        };
        if owed.is_empty() {
            (rounds, owed) = (rounds + 1, before.wrong(3));
        }
        owed = owed.intersection(&after.wrong(3)).copied().filter(|&node| node != mover).collect();
        relapses += usize::from(before.is_right(2) && !after.is_right(2));
    }

    let (old, last) = (&moments[first].truth, &moments[moments.len() - 1].truth);
    let mut columns = repair_and_spread(moments, first, settled);
    let counts = [
        ("moves", moments.iter().filter(|moment| moment.change.is_some()).count()),
        ("rounds", rounds),
        ("relapses", relapses),
        ("leaders", last.leaders().len()),
        ("most_leaders", in_window.map(|(moment, _)| moment.truth.leaders().len()).max().unwrap()),
        ("leader_changes", leaders.windows(2).filter(|pair| pair[0] != pair[1]).count()),
        ("restored", old.states.iter().zip(&last.states).all(|(old, new)| old[..2] == new[..2]).into()),
    ];
    columns.extend(counts.map(|(name, count)| (name.to_owned(), count as f64)));
    columns.insert("availability".into(), available as f64 / (WINDOW.1 - WINDOW.0) as f64);
    columns
}

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn every_metric_equals_a_recount_from_the_trace(rules in Distances::any(), scenario in Scenario::any()) {
        let plan = plan_of(&rules.script(), &scenario.yaml(&scenario.faults));
        let log = Rc::new(RefCell::new(Log::default()));
        let (_, result, _) = plan.run_trial(0, Trace::to(log.clone()));
        let log = log.borrow();
        let moments = history(&rules, &log);
        let known = |value: f64| Some(value).filter(|value| value.is_finite());

        for moment in &moments {
            match moment.trace_event {
                TraceEvent::Legitimate(is) => prop_assert_eq!(*is || moment.truth.live().next().is_none(), moment.truth.wrong(2).is_empty()),
                TraceEvent::Settled(true) if moment.truth.down.is_empty() => prop_assert!(moment.truth.is_right(3)),
                TraceEvent::Settled(false) if !scenario.over_links => prop_assert!(!moment.truth.is_right(3)),
                _ => {}
            }
        }
        for (metric, expected) in recount(&moments, result.record.named("settled") == Some(1.0)) {
            prop_assert_eq!(result.record.named(&metric), known(expected), "{}", metric);
        }

        if scenario.over_links {
            let count = |test: fn(&TraceEvent) -> bool| moments.iter().filter(|moment| test(moment.trace_event)).count() as f64;
            let [sent, duplicated, delivered, dropped, in_flight] =
                ["sent", "duplicated", "delivered", "dropped", "in_flight"].map(|metric| result.record.named(metric).unwrap());
            prop_assert_eq!(dropped, count(|trace_event| matches!(trace_event, TraceEvent::Drop { heartbeat: false, .. })));
            prop_assert_eq!(sent + duplicated, delivered + dropped + in_flight);
            let set_out = count(|trace_event| matches!(trace_event, TraceEvent::Send { heartbeat: false, .. }));
            prop_assert!(delivered + in_flight <= set_out);
        }

        for (number, episode) in result.episodes.iter().enumerate() {
            let [at, observed] = ["at_ms", "observed_ms"].map(|metric| (episode.record.named(metric).unwrap() * 1e6).round() as u64);
            let is_its_own = |moment: &Moment| matches!(moment.trace_event, TraceEvent::Fault { episode, .. } if *episode == number);
            // A strike that only prolongs another may leave no trace of its start.
            let Some(first) = moments.iter().position(is_its_own).filter(|&first| moments[first].time == at) else { continue };
            let last_action = moments.iter().rposition(is_its_own).unwrap();
            let closes = |moment: &Moment| moment.time >= at + observed && *moment.trace_event == TraceEvent::Settled(true);
            let end = moments[last_action..].iter().position(closes).map_or(moments.len(), |place| last_action + place + 1);
            for (metric, expected) in repair_and_spread(&moments[..end], first, episode.record.named("settled") == Some(1.0)) {
                prop_assert_eq!(episode.record.named(&metric), known(expected), "{} of episode {}", metric, number);
            }
        }
    }
}
