//! Removes what no result depends on. It is much cheaper to do that here than to leave it to the backend.

use super::{Block, End, Function, Instruction, NO, Op, Operand};
use crate::runtime::FIXED;

impl Function {
    /// Removes the notes that no bail can follow.
    pub(super) fn drop_needless_notes(&mut self) {
        // A loop's first block is met after its last. Every loop has a guard, so true is right for it until then.
        let mut may_bail = vec![true; self.blocks.len()];
        for block in self.blocks_in_order().into_iter().rev() {
            let Block { body, end, .. } = &mut self.blocks[block];
            let mut follows = *end == End::Bail || end.successors().iter().any(|&next| may_bail[next]);
            body.reverse();
            body.retain(|&variable| {
                let op = self.instructions[variable as usize].op;
                follows |= op.may_bail();
                follows || op != Op::Note
            });
            body.reverse();
            may_bail[block] = follows;
        }
    }

    /// Removes the stores to short-lived tables whose values have all gone straight to where they are used.
    pub(super) fn drop_unread_tables(&mut self) {
        if self.follows_addresses() {
            return;
        }
        let loads = self.live_instructions().filter(|load| load.op.reads_what_may_change());
        let loaded = Vec::from_iter(loads.map(|load| load.operands[0]));
        for block in &mut self.blocks {
            block.body.retain(|&variable| {
                let Instruction { op, operands: [address, ..] } = self.instructions[variable as usize];
                let is_of_table = address.as_int().is_some_and(|address| FIXED.contains(&(address as usize)));
                op != Op::Store || !is_of_table || loaded.contains(&address)
            });
        }
    }

    pub(super) fn prune(&mut self) {
        let live = self.live_variables();
        let kept: Vec<Vec<bool>> = (self.blocks.iter())
            .map(|block| block.parameters.iter().map(|&variable| live[variable as usize]).collect())
            .collect();
        for Block { parameters, body, end } in &mut self.blocks {
            parameters.retain(|&variable| live[variable as usize]);
            body.retain(|&variable| live[variable as usize]);
            if let End::Jump(target, arguments) = end {
                let mut kept = kept[*target].iter();
                arguments.retain(|_| kept.next() == Some(&true));
            }
        }
    }

    /// Whatever is done on the way to a certain bail is done for nothing.
    pub(super) fn guard_instead_of_branching(&mut self) {
        // Only a loop jumps to an earlier block, so one sweep from the end finds nearly all such ways.
        for block in (0..self.blocks.len()).rev() {
            let bails = |target: usize| self.blocks[target].end == End::Bail;
            match self.blocks[block].end {
                ref end @ (End::Bail | End::Jump(..) | End::Branch(..))
                    if end.successors().iter().all(|&target| bails(target)) =>
                {
                    self.blocks[block].body.clear();
                    self.blocks[block].end = End::Bail;
                }
                End::Branch(condition, [yes, no]) if bails(yes) || bails(no) => {
                    let holds = bails(no);
                    let guard = self.define(Op::Guard, [condition, holds.into(), NO]);
                    self.blocks[block].body.push(guard);
                    self.blocks[block].end = End::Jump(if holds { yes } else { no }, Vec::new());
                }
                _ => {}
            }
        }
    }

    fn live_variables(&self) -> Vec<bool> {
        let (mut given, mut needed) = (self.arguments_by_parameter(), Vec::new());
        for Block { body, end, .. } in self.blocks_in_order().into_iter().map(|block| &self.blocks[block]) {
            let effects =
                body.iter().filter(|&&variable| self.instructions[variable as usize].op.has_effect());
            needed.extend(effects.copied().map(Operand::Variable));
            if let End::Branch(condition, _) = end {
                needed.push(*condition);
            }
        }
        let mut live = vec![false; self.instructions.len()];
        while let Some(operand) = needed.pop() {
            if let Operand::Variable(variable) = operand
                && !std::mem::replace(&mut live[variable as usize], true)
            {
                needed.extend(self.instructions[variable as usize].operands);
                needed.append(&mut given[variable as usize]);
            }
        }
        live
    }

    /// The blocks that can be reached, each after all that must have run before it.
    pub fn blocks_in_order(&self) -> Vec<usize> {
        let (mut order, mut met) = (Vec::new(), vec![false; self.blocks.len()]);
        let mut path = vec![(0, self.blocks[0].end.successors())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.split_off_last() {
                Some(&next) if std::mem::replace(&mut met[next], true) => {}
                Some(&next) => path.push((next, self.blocks[next].end.successors())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}
