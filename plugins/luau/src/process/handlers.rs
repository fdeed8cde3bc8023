//! Turns the kernel's events into calls of a script.

use std::collections::{BTreeMap, BTreeSet};

use faultgap_kernel::{
    Ending, Network, Process, Record, Stage, Status, Stream, Subject, Timer,
    fault::{Disturbance, Scope},
};
use faultgap_metrics as metrics;
use faultgap_rules::Node;
use faultgap_topology::{LinkId, NodeId};
use rand::RngExt;

use super::{
    Definition,
    nodes::{Event, Nodes},
    radio::TIMERS,
};
use crate::numbers::Numbers;

type Net = Network<Numbers>;

pub struct Scripted {
    /// Or why the script could not start.
    nodes: Result<Nodes, String>,
    crashed: BTreeSet<NodeId>,
    absent: BTreeSet<LinkId>,
    /// What a crashed or paused node has yet to be told: whether each of these links is there.
    untold: BTreeMap<LinkId, bool>,
    /// The nodes that recovered while they were paused.
    unstarted: BTreeSet<NodeId>,
}

impl Scripted {
    pub fn new(nodes: Result<Nodes, String>, stage: &Stage) -> Self {
        let absent: BTreeSet<LinkId> = stage.absent_links().collect();
        let untold = absent.iter().map(|&link| (link, false)).collect();
        Self { nodes, crashed: BTreeSet::new(), absent, untold, unstarted: BTreeSet::new() }
    }

    /// Tells the node what has become of its links, and starts it if that is due, unless it cannot act.
    fn catch_up(&mut self, node: NodeId, start: bool, network: &mut Net) {
        let Ok(nodes) = &mut self.nodes else { return };
        if self.crashed.contains(&node) || network.is_paused(node) {
            return self.unstarted.extend(start.then_some(node));
        }
        for (port, link) in (1u32..).zip(network.graph().links(node)) {
            if let Some(up) = self.untold.remove(&link) {
                nodes.handle(Event::Link, node, [port.into(), up.into()], &[], network);
            }
        }
        if self.unstarted.remove(&node) || start {
            nodes.handle(Event::Start, node, [], &[], network);
        }
    }

    fn set_linked(&mut self, link: LinkId, up: bool, network: &mut Net) {
        for link in [link, network.graph().reverse(link)] {
            _ = if up { self.absent.remove(&link) } else { self.absent.insert(link) };
            self.untold.insert(link, up);
            self.catch_up(network.graph().source(link), false, network);
        }
    }

    fn live(&self, nodes: &Nodes) -> impl Iterator<Item = NodeId> {
        nodes.constants.graph.nodes().filter(|node| !self.crashed.contains(node))
    }

    #[inline]
    fn reason(&self) -> Option<&str> {
        self.nodes.as_ref().map_or_else(|reason| Some(reason.as_str()), |nodes| nodes.vm.failure())
    }
}

impl Process for Scripted {
    type Message = Numbers;
    const TIMERS: u32 = TIMERS;

    fn subject(&mut self) -> &mut dyn Subject {
        self
    }

    fn start(&mut self, network: &mut Net) {
        network.graph().nodes().for_each(|node| self.catch_up(node, true, network));
    }

    #[inline]
    fn on_message(&mut self, node: NodeId, link: LinkId, message: Numbers, network: &mut Net) {
        let Ok(nodes) = &mut self.nodes else { return };
        let port = network.graph().reverse(link) - network.graph().links(node).start + 1;
        nodes.handle(Event::Message, node, [port.into()], &message.0, network);
    }

    #[inline]
    fn on_timer(&mut self, node: NodeId, timer: Timer, network: &mut Net) {
        let Ok(nodes) = &mut self.nodes else { return };
        nodes.handle(Event::Timer, node, [(timer + 1).into()], &[], network);
    }

    fn on_disturbance(&mut self, disturbance: &Disturbance, network: &mut Net) {
        let Ok(nodes) = &mut self.nodes else { return };
        match *disturbance {
            Disturbance::Corrupt { node, ref corruption, key } => {
                let lost_all =
                    corruption.wipes() && corruption.scope == Scope::Node && corruption.variables.is_empty();
                let done = nodes.corrupt(node, corruption, key, lost_all);
                nodes.vm.attempt(done);
            }
            Disturbance::Crash(node) => _ = self.crashed.insert(node),
            Disturbance::Recover { node, recovery, key } => {
                if let Some(corruption) = recovery.corruption() {
                    let done = nodes.corrupt(node, &corruption, key, true);
                    nodes.vm.attempt(done);
                    self.untold
                        .extend(self.absent.range(network.graph().links(node)).map(|&link| (link, false)));
                }
                self.crashed.remove(&node);
                self.catch_up(node, true, network);
            }
            Disturbance::Resume(node) => self.catch_up(node, false, network),
            Disturbance::Unlink(link) => self.set_linked(link, false, network),
            Disturbance::Relink(link) => self.set_linked(link, true, network),
            Disturbance::Reconfigure { node, ref mode } => {
                let mode = mode.as_ref().and_then(|mode| mode.downcast_ref::<Definition>());
                nodes.vm.attempt(nodes.switch(node, mode.map(|mode| &mode.script)));
            }
            Disturbance::Litter { link, key } => self.litter(link, key, Numbers::default(), network),
            _ => {}
        }
    }

    fn garble(&mut self, link: LinkId, message: &mut Numbers, draws: &mut Stream) {
        let Ok(Nodes { fields, constants, .. }) = &self.nodes else { return };
        let node = Node::of(&constants.graph, constants.graph.target(link));
        message.0 =
            fields.iter().map(|field| draws.random_range(field.variable.domain.starts(node))).collect();
    }

    #[inline]
    fn status(&self, drained: bool) -> Status {
        match self.reason() {
            Some(_) => Status::Stuck,
            None if drained => Status::Settled,
            None => Status::Busy,
        }
    }

    fn measure(&mut self, _: &Ending, record: &mut Record, _: &Net) {
        let Ok(nodes) = &self.nodes else { return };
        if nodes.is_leader.is_some() {
            record.count(&metrics::LEADERS, self.leaders().len() as u64);
        }
        nodes.vm.attempt(nodes.measure(self.live(nodes), record));
    }
}

impl Subject for Scripted {
    fn leaders(&self) -> Vec<NodeId> {
        self.nodes.iter().flat_map(|nodes| self.live(nodes).filter(|&node| nodes.leads(node))).collect()
    }

    fn read(&self, node: NodeId, variable: &str) -> Option<i64> {
        let nodes = self.nodes.as_ref().ok()?;
        nodes.layout(node).read(&nodes.vm.attempt(nodes.values(node))?, variable)
    }

    fn failure(&self) -> Option<String> {
        self.reason().map(str::to_owned)
    }
}
