//! Counts as one the configurations that are rotations of each other.
//!
//! Nothing is taken on trust: the tables must show that no rule, and no test of legitimacy, can tell where the
//! ring begins. Runs from two rotations are then the same but for the names of the nodes.

use super::{Dense, table::Read};
use crate::{
    rows::Id,
    space::steps::{Nodes, Outcome, Steps},
};

const UNSEEN: Id = Id::MAX;

pub struct Rotations {
    /// For each configuration, the number of its class.
    pub class_of: Vec<Id>,
    /// And by how many places it is rotated from the first of that class.
    pub turns: Vec<u8>,
    pub ring_size: u8,
    /// For each class, its first configuration and how many it has.
    pub firsts: Vec<Id>,
    pub sizes: Vec<u32>,
}

impl Rotations {
    /// The first of the rotations that `id` stands for, if the space is folded.
    #[inline]
    pub fn unfold(rotations: Option<&Self>, id: Id) -> Id {
        rotations.map_or(id, |rotations| rotations.firsts[id as usize])
    }

    /// Makes each outcome lead to the number of its class.
    #[inline]
    pub fn fold(&self, steps: &mut Steps) {
        steps.ring_size = self.ring_size;
        steps.turns.extend(steps.outcomes.iter().map(|outcome| self.turns[outcome.to as usize]));
        steps.outcomes.iter_mut().for_each(|outcome| outcome.to = self.class_of[outcome.to as usize]);
    }
}

impl Dense {
    /// `None` if anything tells two rotations apart.
    pub fn rotations(&self) -> Option<Rotations> {
        let nodes = self.radices.len();
        let is_uniform = self.radices.iter().all(|&radix| radix == self.radices[0]);
        if !is_uniform
            || nodes >= Nodes::BITS as usize
            || !self.adversary.treats_nodes_alike()
            || !(0..nodes).all(|node| self.moves_like_the_next(node))
        {
            return None;
        }
        let (mut class_of, mut firsts, mut sizes) = (vec![UNSEEN; self.len], Vec::new(), Vec::new());
        let mut turns = vec![0; self.len];
        let verdicts = |id| (self.legitimacy(id), self.allows(id));
        for first in 0..self.len as Id {
            let (mut id, mut size) = (first, 0);
            while class_of[id as usize] == UNSEEN {
                (class_of[id as usize], turns[id as usize]) = (firsts.len() as Id, size as u8);
                if verdicts(id) != verdicts(first) {
                    return None;
                }
                (id, size) = (self.rotate(id), size + 1);
            }
            if size > 0 {
                firsts.push(first);
                sizes.push(size);
            }
        }
        Some(Rotations { class_of, turns, ring_size: nodes as u8, firsts, sizes })
    }

    /// Hands each node's state on to the next.
    #[inline]
    fn rotate(&self, id: Id) -> Id {
        let last_weight = self.len as Id / self.radices[0];
        id % last_weight * self.radices[0] + id / last_weight
    }

    /// Whether `node`'s table, rotated, is the next node's.
    fn moves_like_the_next(&self, node: usize) -> bool {
        let (nodes, radix) = (self.radices.len(), self.radices[0]);
        let next = |node: usize| (node + 1) % nodes;
        let (mine, theirs) = (&self.tables[node], &self.tables[next(node)]);
        let reads_too = |read: &Read| {
            theirs.reads.iter().any(|other| other.node == next(read.node) && other.classes == read.classes)
        };
        let mut rotated = vec![0; nodes];
        let agrees = |(entry, &place): (u32, &u32)| {
            let mut id = 0;
            for Read { node, examples, weight, .. } in &mine.reads {
                rotated[next(*node)] = examples[(entry / weight) as usize % examples.len()];
                id += rotated[next(*node)] * radix.pow(*node as u32);
            }
            let (mine, theirs) = (&mine.distinct[place as usize].steps, &theirs.look_up(&rotated).steps);
            let mine_rotated = mine.outcomes.iter().map(|&made| {
                let to = self.rotate(id.wrapping_add(made.to)).wrapping_sub(self.rotate(id));
                Outcome { to, ..made }
            });
            let choices = |steps: &Steps| {
                Vec::from_iter(steps.actions.iter().map(|action| (action.end, action.weight)))
            };
            choices(mine) == choices(theirs) && mine_rotated.eq(theirs.outcomes.iter().copied())
        };
        mine.reads.len() == theirs.reads.len()
            && mine.reads.iter().all(reads_too)
            && (0..).zip(&mine.entries).all(agrees)
    }
}
