//! The faults in force on the network. Each table stays empty until a fault needs it.

use std::collections::BTreeMap;

use faultgap_settings::{Duration, Value};
use faultgap_topology::{Graph, LinkId, NodeId};

use super::{
    fate::Sending,
    rules::{LinkRules, Ruling},
};
use crate::{Stage, Time, fault::Disturbance, queue::Event, trace::Cause};

#[derive(Default)]
pub struct Conditions {
    /// Whether a send, or a delivery, needs more than the quick path.
    pub affect_sending: bool,
    pub affect_delivery: bool,
    pub rules: LinkRules,
    /// The events that wait for each paused node.
    pub paused: BTreeMap<NodeId, Vec<Event>>,
    /// Those of nodes that have just resumed.
    pub released: Vec<Event>,
    crashed: IndexSet,
    absent: IndexSet,
    clock_rates: BTreeMap<NodeId, f64>,
    tracing: bool,
    /// Nodes are being started, and a process may not know that some have crashed.
    starting: bool,
}

/// A set of nodes or links.
#[derive(Default)]
struct IndexSet {
    marked: Vec<bool>,
    count: usize,
}

impl IndexSet {
    fn set(&mut self, index: u32, mark: bool) {
        self.marked.resize(self.marked.len().max(index as usize + 1), false);
        let was = std::mem::replace(&mut self.marked[index as usize], mark);
        self.count = self.count + usize::from(mark) - usize::from(was);
    }

    #[inline]
    fn has(&self, index: u32) -> bool {
        self.marked.get(index as usize) == Some(&true)
    }
}

impl Conditions {
    pub fn new(stage: &Stage) -> Self {
        let mut conditions = Self { tracing: stage.trace.is_on(), ..Self::default() };
        for link in stage.absent_links() {
            conditions.absent.set(link, true);
        }
        conditions.refresh();
        conditions
    }

    #[inline]
    pub fn is_ordinary(&self) -> bool {
        self.rules.is_empty() && self.paused.is_empty() && self.clock_rates.is_empty()
    }

    #[inline]
    pub fn is_crashed(&self, node: NodeId) -> bool {
        self.crashed.has(node)
    }

    #[inline]
    pub fn is_absent(&self, link: LinkId) -> bool {
        self.absent.has(link)
    }

    pub fn set_starting(&mut self, starting: bool) {
        self.starting = starting && self.crashed.count > 0;
        self.refresh();
    }

    /// Why nothing that is sent on `link` sets out, if so.
    #[inline]
    pub fn obstacle(&self, link: LinkId, graph: &Graph) -> Option<Cause> {
        let from_the_dead = self.starting && self.is_crashed(graph.source(link));
        from_the_dead.then_some(Cause::SenderCrashed).or(self.is_absent(link).then_some(Cause::LinkAbsent))
    }

    /// See [`LinkRules::rule_on`].
    #[inline(always)]
    pub fn rule_on(
        &mut self,
        sending: Sending,
        copy: u64,
        graph: &Graph,
        message: &dyn Fn() -> Value,
    ) -> [Ruling; 2] {
        let is_heard = self.crashed.count == 0 || !self.is_crashed(graph.target(sending.link));
        self.rules.rule_on(sending, copy, is_heard, graph, message)
    }

    pub fn is_hampered(&self, link: LinkId, since: Time, graph: &Graph) -> bool {
        let ends = [graph.source(link), graph.target(link)];
        self.rules.has_hampered(link, since)
            || self.paused.contains_key(&ends[0])
            || ends.iter().any(|end| self.clock_rates.contains_key(end))
    }

    pub fn crashed_nodes(&self) -> Vec<NodeId> {
        (0..).zip(&self.crashed.marked).filter_map(|(node, &crashed)| crashed.then_some(node)).collect()
    }

    pub fn waiting_count(&self) -> usize {
        self.paused.values().map(Vec::len).sum::<usize>() + self.released.len()
    }

    pub fn waiting_events(&self) -> impl Iterator<Item = &Event> {
        self.paused.values().flatten().chain(&self.released)
    }

    /// How long `delay` on the node's clock really lasts.
    #[inline(always)]
    pub fn true_delay(&self, node: NodeId, delay: Time) -> Time {
        if self.clock_rates.is_empty() { delay } else { self.drifted(node, delay) }
    }

    #[cold]
    fn drifted(&self, node: NodeId, delay: Time) -> Time {
        self.clock_rates.get(&node).map_or(delay, |rate| ((delay as f64 / rate) as Time).min(Duration::MAX.0))
    }

    /// Takes on the network's part of a disturbance.
    pub fn apply(&mut self, disturbance: &mut Disturbance, now: Time, graph: &Graph) {
        if let Disturbance::Resume(node) | Disturbance::Drift { node, .. } = *disturbance {
            let links = graph.links(node).flat_map(|link| [link, graph.reverse(link)]);
            links.for_each(|link| self.rules.note_hampered(link, now));
        }
        match *disturbance {
            Disturbance::Crash(node) => self.crashed.set(node, true),
            Disturbance::Recover { node, .. } => self.crashed.set(node, false),
            Disturbance::Pause(node) => drop(self.paused.insert(node, Vec::new())),
            Disturbance::Resume(node) => self.released.extend(self.paused.remove(&node).unwrap_or_default()),
            Disturbance::Drift { node, rate: 1.0 } => drop(self.clock_rates.remove(&node)),
            Disturbance::Drift { node, rate } => drop(self.clock_rates.insert(node, rate)),
            Disturbance::Unlink(link) | Disturbance::Relink(link) => {
                let absent = matches!(disturbance, Disturbance::Unlink(_));
                self.absent.set(link, absent);
                self.absent.set(graph.reverse(link), absent);
            }
            Disturbance::Intercept(number, ref mut intercept) => {
                intercept.take().into_iter().for_each(|intercept| self.rules.add(number, intercept))
            }
            Disturbance::Lift(number) => self.rules.lift(number),
            Disturbance::Corrupt { .. }
            | Disturbance::Tap(..)
            | Disturbance::Litter { .. }
            | Disturbance::Reconfigure { .. } => {}
        }
        self.refresh();
    }

    fn refresh(&mut self) {
        self.affect_sending =
            self.tracing || self.starting || !self.rules.is_empty() || self.absent.count > 0;
        self.affect_delivery = self.crashed.count > 0 || !self.paused.is_empty() || self.absent.count > 0;
    }
}
