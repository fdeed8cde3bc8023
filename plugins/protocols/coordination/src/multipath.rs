//! A source sends one value over paths that share no node. The receiver at the end of each tells the others what it
//! got, and a receiver decides on a value once more than half of the paths have given it.

use std::{cell::Cell, sync::Arc};

use faultgap_kernel::{Key, Record, Time, fault::Carrier};
use faultgap_metrics::Metric;
use faultgap_process::{All, Draws, Handlers, Me, Outbox};
use faultgap_rules::{Description, Domain, Node, PerPort, ProtocolEntry, Variable, Wiring, state};
use faultgap_settings::Entry;
use faultgap_topology::{Graph, NodeId, NodeName, Port, Spec};
use rand::{RngExt, seq::SliceRandom};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mechanism::{check_count, one_job, record_outcome};

static DECEIVED: Metric = Metric::flag("deceived", "trials with a receiver deceived").lower_is_better();
static UNDECIDED: Metric = Metric::flag("undecided", "trials with a receiver undecided").lower_is_better();

const SOURCE: NodeId = 0;
const MOST_PATHS: u32 = 255;
const MOST_RELAYS: u32 = 1000;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct Options {
    /// How many paths there are. One is the baseline.
    paths: u32,
    /// How many nodes each path has between the source and its receiver.
    relays: u32,
    /// On how many paths, at most, a relay lies. All the liars tell the same lie.
    corrupting: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { paths: 3, relays: 2, corrupting: 0 }
    }
}

pub fn entry() -> ProtocolEntry {
    Entry::new(
        "multipath-vote",
        "Copies over disjoint paths, and a vote among their receivers",
        |options: Options, _| {
            check_count("paths", options.paths, MOST_PATHS)?;
            check_count("relays", options.relays, MOST_RELAYS)?;
            Ok(faultgap_process::protocol::<Vote>(options))
        },
    )
}

impl Options {
    /// Nodes are numbered path by path. Hop 0 is next to the source, and hop `relays` is the receiver.
    fn node(&self, path: u32, hop: u32) -> NodeId {
        1 + path * (self.relays + 1) + hop
    }

    fn path_and_hop(&self, node: NodeId) -> (u32, u32) {
        ((node - 1) / (self.relays + 1), (node - 1) % (self.relays + 1))
    }

    fn receivers(self) -> impl Iterator<Item = NodeId> {
        (0..self.paths).map(move |path| self.node(path, self.relays))
    }

    fn is_receiver(&self, node: NodeId) -> bool {
        node != SOURCE && self.path_and_hop(node).1 == self.relays
    }

    /// The node from which `node` gets the value.
    fn upstream(&self, node: NodeId) -> NodeId {
        if self.path_and_hop(node).1 == 0 { SOURCE } else { node - 1 }
    }
}

state! {
    struct Voter {
        has_sent: bool,
        /// A receiver's first copy from each path.
        copies: PerPort<Option<u32>>,
        decision: Option<u32>,
    }
}

struct Vote {
    options: Options,
    graph: Arc<Graph>,
    value: u32,
    /// By node.
    lies: Vec<bool>,
    /// For the completion time alone: when each node decided, and when the last message came.
    decided_at: Vec<Cell<Time>>,
    last_heard: Cell<Time>,
}

impl Handlers for Vote {
    type Options = Options;
    type State = Voter;
    type Memory = ();
    type Message = u32;

    fn describe(options: &Options) -> Description {
        let along = (1..options.node(options.paths, 0)).map(|node| (options.upstream(node), node));
        let across = options
            .receivers()
            .flat_map(|a| options.receivers().filter(move |&b| a < b).map(move |b| (a, b)));
        let name = |node: NodeId| NodeName(node.to_string());
        let edges = along.chain(across).map(|(a, b)| (name(a), name(b))).collect();
        Description {
            carrier: Carrier::Links,
            ..one_job(Wiring::Own(Spec::Edges { edges, overlay: None }), &[&DECEIVED, &UNDECIDED])
        }
    }

    fn new(options: &Options, graph: &Arc<Graph>, key: Key) -> Self {
        let draws = &mut key.named("liars").stream();
        let value = draws.random();
        let mut paths: Vec<u32> = (0..options.paths).collect();
        paths.shuffle(draws);
        let mut lies = vec![false; graph.node_count() as usize];
        for &path in paths.iter().take(options.corrupting as usize) {
            lies[options.node(path, draws.random_range(0..options.relays)) as usize] = true;
        }
        let decided_at = vec![Cell::new(0); lies.len()];
        Self { options: *options, graph: graph.clone(), value, lies, decided_at, last_heard: Cell::new(0) }
    }

    /// A value of -1 is none.
    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        const VALUES: Domain = Domain::Range(-1..=u32::MAX as i64);
        [
            Variable::primary("sent", Domain::BIT),
            Variable::primary("copies", VALUES).per_port().initial(-1),
            Variable::output("decision", VALUES).initial(-1),
        ]
    }

    fn fields(&self) -> u32 {
        u32::MAX
    }

    fn init(&self, _: Node, _: &mut Voter, _: &mut Draws) {}

    fn start(&self, me: &mut Me<Self>, out: &mut impl Outbox<u32>) {
        if me.index == SOURCE && !std::mem::replace(&mut me.state.has_sent, true) {
            (0..self.options.paths)
                .for_each(|path| self.send(SOURCE, self.options.node(path, 0), self.value, out));
        }
    }

    fn on_message(&self, me: &mut Me<Self>, port: Port, value: u32, out: &mut impl Outbox<u32>) {
        let (options, node, sender) =
            (self.options, me.index, self.graph.neighbours(me.index)[port as usize]);
        self.last_heard.set(out.timestamp());
        if options.is_receiver(node) && options.is_receiver(sender) {
            self.count(me, port, value, out.timestamp());
        } else if node != SOURCE
            && sender == options.upstream(node)
            && !std::mem::replace(&mut me.state.has_sent, true)
        {
            if options.is_receiver(node) {
                self.count(me, port, value, out.timestamp());
                options.receivers().for_each(|other| self.send(node, other, value, out));
            } else {
                self.send(node, node + 1, if self.lies[node as usize] { !value } else { value }, out);
            }
        }
    }

    fn measure(&self, all: &All<Voter>, record: &mut Record) {
        let receivers = || self.options.receivers().filter(|&node| all.is_up(node));
        let decisions: Vec<_> = receivers().map(|node| all.state(node).decision).collect();
        let deceived = decisions.iter().flatten().any(|&value| value != self.value);
        let undecided = decisions.is_empty() || decisions.contains(&None);
        record.count(&DECEIVED, deceived.into());
        record.count(&UNDECIDED, undecided.into());
        let last_decision =
            receivers().map(|node| self.decided_at[node as usize].get()).max().filter(|_| !undecided);
        record_outcome(record, last_decision.unwrap_or(self.last_heard.get()), !deceived && !undecided);
    }
}

impl Vote {
    fn send(&self, from: NodeId, to: NodeId, value: u32, out: &mut impl Outbox<u32>) {
        self.graph.port(from, to).into_iter().for_each(|port| out.send(port, value));
    }

    fn count(&self, me: &mut Me<Self>, port: Port, value: u32, now: Time) {
        let Voter { copies, decision, .. } = me.state;
        if copies[port].is_none() {
            copies[port] = Some(value);
            let agreeing = copies.iter().filter(|&&copy| copy == Some(value)).count() as u32;
            if decision.is_none() && 2 * agreeing > self.options.paths {
                *decision = Some(value);
                self.decided_at[me.index as usize].set(now);
            }
        }
    }
}
