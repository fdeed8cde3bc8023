//! Blocked nodes connect to those that block them, and the wires so joined are one channel. On each channel the
//! highest priority leads, learns the others in falling order, and chains them behind itself. One pass along the
//! chain then gives every member its place as a new priority, so that the last becomes the first.

use faultgap_kernel::{Record, channel::Medium};
use faultgap_rules::{Description, Wiring};
use faultgap_settings::{Probability, Problem};
use faultgap_topology::{Graph, NodeId, Spec};
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    address_bits, bits_for,
    chain::{Chain, Operation, Serial},
    contest::{ChannelTiming, Contest},
    mask,
    mechanism::{Mechanism, note, one_job, outcome},
};

const PRIORITY_BITS: u32 = 8;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Groups {
    /// The chance that the two ends of an edge of the topology are in conflict.
    conflicts: Probability,
    /// How a leader learns its members: `arbitration`, or the baseline, `polling`.
    roll_call: RollCall,
    /// Whether the leaders then form a group of their own.
    federate: bool,
    /// The channels' `spacing` and `slot`.
    channel: ChannelTiming,
    /// The chains' `bit`, `spacing`, `switch_delay` and `forwarding`.
    chain: Chain,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum RollCall {
    /// It calls for contests until one has no winner. Each winner sits the later ones out.
    Arbitration,
    /// It calls each address of the system in turn.
    Polling,
}

impl Default for Groups {
    fn default() -> Self {
        Self {
            conflicts: Probability(0.5),
            roll_call: RollCall::Arbitration,
            federate: false,
            channel: ChannelTiming::default(),
            chain: Chain::default(),
        }
    }
}

impl Mechanism for Groups {
    fn describe(&self) -> Description {
        one_job(Wiring::Usual(Spec::Ring { nodes: 16 }), &["blocked", "groups", "largest_group", "federated"])
    }

    fn prepare(&mut self) -> Result<(), Problem> {
        self.channel.check().and(self.chain.check())
    }

    fn assumptions(&self, nodes: u32) -> Result<(), Problem> {
        self.channel.is_safe("protocol.channel", nodes)
    }

    async fn run(&self, medium: &Medium) -> Record {
        let (nodes, draws) = (medium.graph().node_count(), &mut medium.key().named("conflicts").stream());
        let edges: Vec<_> =
            medium.graph().edges().filter(|_| draws.random::<f64>() < self.conflicts.0).collect();
        let conflicts = Graph::from_edges(nodes, edges.into_iter());
        let priorities = &mut medium.key().named("priorities").stream();
        let priorities: Vec<u64> =
            (0..nodes).map(|_| priorities.random_range(0..=mask(PRIORITY_BITS))).collect();
        for node in 0..nodes {
            note(medium, node, || Blocked {
                priority: priorities[node as usize],
                conflicts: conflicts.neighbours(node),
            });
        }
        let system = Organizer { options: self, medium, priorities, address_bits: address_bits(nodes) };

        // The switch makes every connection in one step.
        medium.wait(self.channel.slot(medium)).await;
        let channels = joined_wires(&conflicts);
        let chains = medium.together(channels.iter().map(|members| system.organize(members, |_| 1))).await;
        let mut correct =
            channels.iter().zip(&chains).all(|(members, chains)| system.is_sorted(members, chains, |_| 1));
        let mut chains: Vec<Formed> = chains.into_iter().flatten().collect();
        for chain in &chains {
            for (&node, &priority) in chain.route.iter().zip(&chain.ahead) {
                note(medium, node, || Member { leader: chain.route[0], priority });
            }
        }

        let mut federated = None;
        if self.federate && !chains.is_empty() {
            chains.sort_unstable_by_key(|chain| chain.route[0]);
            let leaders: Vec<NodeId> = chains.iter().map(|chain| chain.route[0]).collect();
            let size = |leader: NodeId| chains[leaders.partition_point(|&other| other < leader)].total;
            let upper = system.organize(&leaders, size).await;
            correct &= system.is_sorted(&leaders, &upper, size);
            federated = upper.first().map(|chain| chain.total);
        }
        let mut record = outcome(medium, correct);
        record.count("blocked", channels.iter().map(|members| members.len() as u64).sum());
        record.count("groups", chains.len() as u64);
        record.count("largest_group", chains.iter().map(|chain| chain.route.len() as u64).max().unwrap_or(0));
        federated.into_iter().for_each(|total| record.count("federated", total));
        record
    }
}

#[derive(Serialize)]
struct Blocked<'a> {
    priority: u64,
    conflicts: &'a [NodeId],
}

#[derive(Serialize)]
struct Member {
    leader: NodeId,
    priority: u64,
}

/// The nodes that a signal from any one of them reaches. This is the wiring's doing: no node knows it.
fn joined_wires(conflicts: &Graph) -> Vec<Vec<NodeId>> {
    let mut reached = vec![false; conflicts.node_count() as usize];
    let mut channels = Vec::new();
    for first in conflicts.nodes().filter(|&node| conflicts.degree(node) > 0) {
        let (mut members, mut frontier) = (Vec::new(), vec![first]);
        while let Some(node) = frontier.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) {
                members.push(node);
                frontier.extend(conflicts.neighbours(node));
            }
        }
        members.sort_unstable();
        channels.extend((!members.is_empty()).then_some(members));
    }
    channels
}

/// A station that has won the first contest on its channel. Faults can make several.
struct Leader {
    place: usize,
    /// Its own code, and then those that it has heard.
    roll: Vec<u64>,
}

/// A chain after its pass.
struct Formed {
    route: Vec<NodeId>,
    /// For each member, the sum of the weights ahead of it, as it read it.
    ahead: Vec<u64>,
    total: u64,
}

struct Organizer<'a> {
    options: &'a Groups,
    medium: &'a Medium,
    priorities: Vec<u64>,
    address_bits: u32,
}

impl Organizer<'_> {
    /// A code starts with a 1, so that silence is no code.
    fn code(&self, node: NodeId) -> u64 {
        (1 << PRIORITY_BITS | self.priorities[node as usize]) << self.address_bits | u64::from(node)
    }

    fn code_bits(&self) -> u32 {
        1 + PRIORITY_BITS + self.address_bits
    }

    fn is_code(&self, heard: u64) -> bool {
        heard >> (self.code_bits() - 1) == 1
    }

    /// The life of one group, which dissolves as this returns. The pass adds up the members' weights.
    async fn organize(&self, members: &[NodeId], weight: impl Fn(NodeId) -> u64) -> Vec<Formed> {
        let mut contest = Contest::new(self.medium, members.to_vec(), &self.options.channel);
        contest.hold(self.medium, self.code_bits(), |place| Some(self.code(members[place]))).await;
        let winners =
            (0..members.len()).filter(|&place| contest.has_won(place) && self.medium.is_up(members[place]));
        let mut leaders: Vec<Leader> =
            winners.map(|place| Leader { place, roll: vec![self.code(members[place])] }).collect();
        match self.options.roll_call {
            _ if leaders.is_empty() => {}
            RollCall::Arbitration => self.call_contests(&mut contest, &mut leaders).await,
            RollCall::Polling => self.poll(&mut contest, &mut leaders).await,
        }
        leaders.retain(|leader| self.medium.is_up(members[leader.place]));
        self.medium.together(leaders.iter().map(|leader| self.form_chain(leader, members, &weight))).await
    }

    async fn call_contests(&self, contest: &mut Contest, leaders: &mut [Leader]) {
        let members = contest.nodes().to_vec();
        let mut calling: Vec<bool> = (0..members.len()).map(|place| contest.has_won(place)).collect();
        let mut sitting_out = calling.clone();
        while leaders.iter().any(|leader| calling[leader.place]) {
            contest.hold(self.medium, 1, |place| calling[place].then_some(1)).await;
            let answers: Vec<bool> =
                (0..members.len()).map(|place| !sitting_out[place] && contest.heard(place) == 1).collect();
            contest
                .hold(self.medium, self.code_bits(), |place| {
                    answers[place].then(|| self.code(members[place]))
                })
                .await;
            (0..members.len()).for_each(|place| sitting_out[place] |= contest.has_won(place));
            for Leader { place, roll } in leaders.iter_mut() {
                // A code that does not fall means a jammed channel, on which the calls would never end.
                let heard = contest.heard(*place);
                calling[*place] &= self.is_code(heard) && Some(&heard) < roll.last();
                roll.extend(calling[*place].then_some(heard));
            }
        }
    }

    async fn poll(&self, contest: &mut Contest, leaders: &mut [Leader]) {
        let members = contest.nodes().to_vec();
        let leads: Vec<bool> = (0..members.len()).map(|place| contest.has_won(place)).collect();
        let call = |address: NodeId| 1 << self.address_bits | u64::from(address);
        for address in self.medium.graph().nodes() {
            contest
                .hold(self.medium, 1 + self.address_bits, |place| leads[place].then_some(call(address)))
                .await;
            let is_called = |place: usize| !leads[place] && contest.heard(place) == call(members[place]);
            let answers: Vec<bool> = (0..members.len()).map(is_called).collect();
            contest
                .hold(self.medium, self.code_bits(), |place| {
                    answers[place].then(|| self.code(members[place]))
                })
                .await;
            for Leader { place, roll } in leaders.iter_mut() {
                roll.extend(Some(contest.heard(*place)).filter(|&heard| self.is_code(heard)));
            }
        }
        leaders.iter_mut().for_each(|leader| leader.roll[1..].sort_unstable_by(|a, b| b.cmp(a)));
    }

    async fn form_chain(
        &self,
        leader: &Leader,
        members: &[NodeId],
        weight: impl Fn(NodeId) -> u64,
    ) -> Formed {
        // A misheard address may be that of a stranger, which does not join, or of a node that has joined already.
        let mut joined = vec![false; members.len()];
        let joins = |node: &NodeId| {
            members.binary_search(node).is_ok_and(|place| !std::mem::replace(&mut joined[place], true))
        };
        let route: Vec<NodeId> =
            leader.roll.iter().map(|code| (code & mask(self.address_bits)) as NodeId).filter(joins).collect();
        self.medium.wait(self.options.channel.slot(self.medium)).await;

        let bits = bits_for(self.medium.graph().node_count().into());
        let mut relays: Vec<Serial> =
            route.iter().map(|&node| Serial::new(Operation::Add, weight(node), bits)).collect();
        let total =
            self.options.chain.lap(self.medium, &route, &mut relays, &vec![false; bits as usize]).await;
        Formed {
            route,
            ahead: relays.iter().map(|relay| relay.seen).collect(),
            total: Operation::Add.decode(&total),
        }
    }

    /// The judge's view: there is one chain, of the live members in falling order, and each has read its place.
    fn is_sorted(&self, members: &[NodeId], chains: &[Formed], weight: impl Fn(NodeId) -> u64) -> bool {
        let mut live: Vec<NodeId> = members.iter().copied().filter(|&node| self.medium.is_up(node)).collect();
        live.sort_unstable_by_key(|&node| std::cmp::Reverse(self.code(node)));
        let [Formed { route, ahead, total }] = chains else { return live.is_empty() };
        let sums = live.iter().scan(0, |sum, &node| Some(std::mem::replace(sum, *sum + weight(node))));
        *route == live
            && sums.eq(ahead.iter().copied())
            && *total == live.iter().map(|&node| weight(node)).sum::<u64>()
    }
}
