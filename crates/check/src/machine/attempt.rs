//! A step that is worked out beside the machine's configuration, and may then be taken or dropped.

use faultgap_rules::Role;
use faultgap_topology::NodeId;

use super::{Machine, differ, replace};
use crate::{
    choices::Tape,
    rows::{NoRoom, Packing},
};

impl Machine {
    #[inline]
    fn forget_attempt(&mut self) {
        while let Some((node, _)) = self.written.pop() {
            let span = self.span(node);
            replace(&mut self.next[span.clone()], &self.row[span]);
        }
    }

    /// Works out the step in which `movers` move, without taking it. Gives the number that change their state.
    pub(crate) fn attempt(&mut self, movers: &[NodeId], tape: &mut Tape) -> u32 {
        self.forget_attempt();
        tape.rewind();
        let mut moves = 0;
        for &node in movers {
            let span = self.span(node);
            tape.mover = node;
            if let Some((rule, recipient)) = self.evaluator.rule(node, tape, &mut self.next[span.clone()]) {
                moves += u32::from(differ(&self.next[span.clone()], &self.row[span]));
                self.written.push((node, rule));
                self.gifts.extend(recipient.map(|recipient| (recipient, rule)));
            }
        }
        if let (Some(slot), [mover]) = (self.turn, movers) {
            let place = self.order.iter().position(|node| node == mover).expect("the order has every node");
            self.next[slot] = ((place + 1) % self.order.len()) as i64;
        }
        self.before_gifts.clear();
        while let Some((node, rule)) = self.gifts.pop() {
            self.before_gifts.extend(self.change(node).map(|role| (node, role)));
            let span = self.span(node);
            self.evaluator.receive(node, &mut self.next[span]);
            self.written.push((node, rule));
        }
        moves
    }

    /// The most important role among the node's variables that the attempt changes.
    fn change(&self, node: NodeId) -> Option<Role> {
        let changed = self.span(node).filter(|&slot| self.row[slot] != self.next[slot]);
        let earlier = self.before_gifts.iter().filter(|(other, _)| *other == node).map(|&(_, role)| role);
        changed.map(|slot| self.slots[slot].variable.role).chain(earlier).min()
    }

    /// The nodes that the attempt changes, each with the most important role that it changes there.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (NodeId, Role)> {
        self.written.iter().filter_map(|&(node, _)| Some((node, self.change(node)?)))
    }

    /// Turns the packed row that the machine holds into the one that the attempt would make of it.
    #[inline]
    pub(crate) fn pack_attempt(&self, packing: &Packing, words: &mut [u64]) -> Result<(), NoRoom> {
        for &(node, _) in &self.written {
            self.span(node).try_for_each(|slot| packing.set(words, slot, self.next[slot]))?;
        }
        self.turn.map_or(Ok(()), |slot| packing.set(words, slot, self.next[slot]))
    }

    /// Takes the attempted step.
    pub(crate) fn commit(&mut self) {
        while let Some((node, _)) = self.written.pop() {
            let span = self.span(node);
            self.evaluator.write(node, &self.next[span.clone()]);
            self.row[span.clone()].copy_from_slice(&self.next[span]);
        }
        if let Some(slot) = self.turn {
            self.row[slot] = self.next[slot];
        }
        self.evaluator.refresh();
    }

    /// How many nodes the attempted step would leave enabled.
    pub(crate) fn enabled_after(&mut self) -> usize {
        self.evaluator.rounds().paused = true;
        let [after, _] = [&self.next, &self.row].map(|row| {
            for &(node, _) in &self.written {
                let slots = &self.first_slots[node as usize..];
                self.evaluator.write(node, &row[slots[0]..slots[1]]);
            }
            self.evaluator.refresh();
            self.evaluator.enabled().len()
        });
        self.evaluator.rounds().paused = false;
        after
    }
}
