//! Follows who leads in a process that has `is_leader`. It is right while exactly one live node does.

use faultgap_kernel::{
    Health, Stage, Time, Timeline,
    trace::{Happening, Trace},
};
use faultgap_topology::NodeId;

pub struct Election {
    pub timeline: Timeline,
    leads: Vec<bool>,
    leaders: u32,
    leader_sum: u64,
    trace: Trace,
}

impl Election {
    /// `leads` says which nodes do at time 0.
    pub fn new(leads: impl Fn(NodeId) -> bool, stage: &Stage, window: Option<(Time, Time)>) -> Self {
        let (timeline, trace) = (Timeline::new(window, true), stage.trace.clone());
        let nobody = vec![false; stage.graph.node_count() as usize];
        let mut election = Self { timeline, leads: nobody, leaders: 0, leader_sum: 0, trace };
        stage.graph.nodes().filter(|&node| leads(node)).for_each(|node| election.toggle(0, node));
        election.look(0, false);
        election
    }

    /// Must follow whatever may have changed the node. `by_handler` says that no fault did.
    #[inline]
    pub fn note(&mut self, now: Time, node: NodeId, leads: bool, by_handler: bool) {
        if self.leads[node as usize] != leads {
            self.toggle(now, node);
            self.look(now, by_handler);
        }
    }

    fn toggle(&mut self, now: Time, node: NodeId) {
        let leader = !self.leads[node as usize];
        self.leads[node as usize] = leader;
        (self.leaders, self.leader_sum) = match leader {
            true => (self.leaders + 1, self.leader_sum + u64::from(node)),
            false => (self.leaders - 1, self.leader_sum - u64::from(node)),
        };
        self.trace.note_at(node, now, || Happening::Marks { node, wrong: false, leader, tokens: 0 });
    }

    fn look(&mut self, now: Time, by_handler: bool) {
        let Self { leaders, leader_sum, .. } = *self;
        let legitimate = leaders == 1;
        self.timeline.note(
            now,
            Health { legitimate, output_ok: legitimate, leaders, leader_sum },
            by_handler,
        );
        self.trace.note(now, || Happening::Legitimate(legitimate));
    }
}
