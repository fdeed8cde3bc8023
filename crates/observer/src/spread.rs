//! How many nodes moves have changed, and how far from the origins, since any moment that was marked.

use faultgap_kernel::{Peaks, Record, fault::Effect};
use faultgap_metrics as metrics;
use faultgap_state::Role;
use faultgap_topology::NodeId;

use crate::{
    Edges,
    origins::{Origins, UNREACHED},
};

const UNCHANGED: u32 = u32::MAX;

/// A moment. Marks divide the trial into periods, which are numbered from 1.
#[derive(Clone, Copy)]
pub struct Mark {
    period: u32,
    radii: [usize; 3],
}

/// Each array has an entry for each [`Role`], which counts variables of that role or of a more important one.
pub struct Spread {
    /// Each node's place in `changed`.
    place: Vec<u32>,
    changed: Vec<Changed>,
    period: u32,
    /// The nodes by the period in which a move last changed them.
    last_moved: [SuffixSums; 3],
    radii: [Peaks; 3],
    /// The places of nodes whose distance has not been taken since they moved. It is taken in one search, just
    /// before the origins or the edges change.
    unmeasured: Vec<u32>,
    origins: Origins,
    /// From where the trial's own columns count.
    start: Mark,
}

#[derive(Default)]
struct Changed {
    node: NodeId,
    /// The period of its last change by anything, and of those by a move. Zero is none.
    touched: u32,
    moved: [u32; 3],
    unmeasured: Option<Role>,
}

impl Spread {
    pub fn new(nodes: u32) -> Self {
        Self {
            place: vec![UNCHANGED; nodes as usize],
            changed: Vec::new(),
            period: 0,
            last_moved: Default::default(),
            radii: Default::default(),
            unmeasured: Vec::new(),
            origins: Origins::default(),
            start: Mark { period: 1, radii: [0; 3] },
        }
    }

    /// Whether there has been a mark, before which nothing need be noted.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.period > 0
    }

    pub fn mark(&mut self, edges: Edges) -> Mark {
        self.take_distances(edges);
        self.period += 1;
        self.last_moved.iter_mut().for_each(|sums| sums.reach(self.period));
        Mark { period: self.period, radii: self.radii.each_ref().map(Peaks::mark) }
    }

    /// The trial's columns leave out what has changed so far.
    pub fn start_afresh(&mut self, edges: Edges) {
        self.start = self.mark(edges);
    }

    /// A fault is about to act on `nodes`, or on the edges between them.
    pub fn note_action(&mut self, effect: Effect, nodes: &[NodeId], edges: Edges) {
        self.take_distances(edges);
        self.origins.add(nodes, effect == Effect::Damage);
    }

    pub fn note_settled(&mut self) {
        self.origins.note_repaired();
    }

    /// Notes a change: by a move, of the most important `role` given, or else by a fault. True if it is the node's
    /// first that the trial's columns count.
    #[inline]
    pub fn note(&mut self, node: NodeId, role: Option<Role>) -> bool {
        debug_assert!(self.is_watching(), "a change belongs to some period");
        let place = &mut self.place[node as usize];
        if *place == UNCHANGED {
            *place = self.changed.len() as u32;
            self.changed.push(Changed { node, ..Changed::default() });
        }
        let changed = &mut self.changed[*place as usize];
        if let Some(role) = role.filter(|&role| changed.unmeasured.is_none_or(|noted| role < noted)) {
            if changed.unmeasured.replace(role).is_none() {
                self.unmeasured.push(*place);
            }
            for (last, sums) in changed.moved.iter_mut().zip(&mut self.last_moved).skip(role as usize) {
                sums.shift(std::mem::replace(last, self.period), self.period);
            }
        }
        std::mem::replace(&mut changed.touched, self.period) < self.start.period
    }

    fn take_distances(&mut self, edges: Edges) {
        if self.unmeasured.is_empty() {
            return;
        }
        let nodes: Vec<NodeId> =
            self.unmeasured.iter().map(|&place| self.changed[place as usize].node).collect();
        let mut farthest = [0; 3];
        for (place, hops) in self.unmeasured.drain(..).zip(self.origins.distances(&nodes, edges)) {
            let role = self.changed[place as usize].unmeasured.take().expect("it was noted with its role");
            farthest[role as usize..].iter_mut().for_each(|farthest| *farthest = hops.max(*farthest));
        }
        self.radii.iter_mut().zip(farthest).for_each(|(radii, hops)| radii.push(hops.into()));
    }

    pub fn count_since(&self, mark: Mark, role: Role) -> u64 {
        let count = self.last_moved[role as usize].from(mark.period);
        debug_assert!(count <= self.changed.len() as u64, "each node counts once");
        count
    }

    /// The nodes that the trial's contamination number counts.
    pub fn contaminated(&self) -> Vec<NodeId> {
        let counts = |changed: &&Changed| changed.moved[Role::Primary as usize] >= self.start.period;
        self.changed.iter().filter(counts).map(|changed| changed.node).collect()
    }

    /// Adds the columns of an episode that began at `mark`, or else of the trial.
    pub fn record(&mut self, mark: Option<Mark>, edges: Edges, record: &mut Record) {
        self.take_distances(edges);
        let mark = mark.unwrap_or(self.start);
        for (role, number, radius) in [
            (Role::Output, &metrics::CONTAMINATION_NUMBER_OUTPUT, &metrics::CONTAMINATION_RADIUS_OUTPUT),
            (Role::Primary, &metrics::CONTAMINATION_NUMBER, &metrics::CONTAMINATION_RADIUS),
            (Role::Auxiliary, &metrics::CONTAMINATION_NUMBER_ALL, &metrics::CONTAMINATION_RADIUS_ALL),
        ] {
            record.count(number, self.count_since(mark, role));
            let hops = self.radii[role as usize].since(mark.radii[role as usize]);
            if hops != u64::from(UNREACHED) {
                record.count(radius, hops);
            }
        }
    }
}

/// A count for each period, summed from any period on: a Fenwick tree, turned round so that it can grow at its end.
#[derive(Default)]
struct SuffixSums(Vec<i32>);

impl SuffixSums {
    fn reach(&mut self, period: u32) {
        self.0.resize(period as usize + 1, 0);
    }

    /// Moves one from the count of period `from`, unless that is 0, to the count of `to`.
    fn shift(&mut self, from: u32, to: u32) {
        for (mut period, change) in [(from, -1), (to, 1)] {
            while period > 0 {
                self.0[period as usize] += change;
                period &= period - 1;
            }
        }
    }

    fn from(&self, period: u32) -> u64 {
        let places =
            std::iter::successors(Some(period as usize), |place| Some(place + (1 << place.trailing_zeros())));
        places.map_while(|place| self.0.get(place)).sum::<i32>() as u64
    }
}
