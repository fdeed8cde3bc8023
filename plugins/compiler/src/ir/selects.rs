//! Turns a short `if` into instructions that work out both sides and select one. Which way a guard goes depends on
//! the node, so the processor would often guess a branch wrongly, and that costs more than the few instructions do.

use super::{Block, End, Function, Op, Operand};

/// Of both sides together, with their selections.
const MOST_INSTRUCTIONS: usize = 16;

/// One side of a branch: instructions that have no effect, and the jump that follows them.
struct Side {
    body: Vec<u32>,
    target: usize,
    arguments: Vec<Operand>,
}

impl Function {
    pub(super) fn select_instead_of_branching(&mut self) {
        let mut ways_in = self.ways_in();
        // Inner branches come first, so that an outer one finds its sides straight.
        for block in self.blocks_in_order().into_iter().rev() {
            let End::Branch(condition, targets) = self.blocks[block].end else { continue };
            let [Some(yes), Some(no)] = targets.map(|target| self.side(target, &ways_in)) else { continue };
            let differing = yes.arguments.iter().zip(&no.arguments).filter(|(a, b)| a != b).count();
            if yes.target != no.target || yes.body.len() + no.body.len() + differing > MOST_INSTRUCTIONS {
                continue;
            }
            let (mut body, mut arguments) = ([yes.body, no.body].concat(), Vec::new());
            ways_in[yes.target] -= 1;
            for (place, (a, b)) in yes.arguments.into_iter().zip(no.arguments).enumerate() {
                let parameter = self.blocks[yes.target].parameters[place];
                let is_float = self.instructions[parameter as usize].op == Op::FloatParameter;
                let (op, operands) = (if is_float { Op::FloatSelect } else { Op::Select }, [condition, a, b]);
                if ways_in[yes.target] == 1 {
                    // No other path gives the parameter a value, so the selection takes its place.
                    self.instructions[parameter as usize] = super::Instruction { op, operands };
                    body.push(parameter);
                } else {
                    arguments.push(if a == b {
                        a
                    } else {
                        Operand::Variable(*body.push_mut(self.define(op, operands)))
                    });
                }
            }
            self.blocks[yes.target].parameters.truncate(arguments.len());
            self.blocks[block].body.extend(body);
            self.blocks[block].end = End::Jump(yes.target, arguments);
        }
    }

    /// The straight path from `block` to where others join it, if it is safe and cheap to run for nothing.
    fn side(&self, mut block: usize, ways_in: &[u32]) -> Option<Side> {
        let mut all = Vec::new();
        while let Block { body, end: End::Jump(target, arguments), .. } = &self.blocks[block] {
            let is_dear = |op: Op| op.has_effect() || matches!(op, Op::FloatDivide | Op::Root | Op::ToInt);
            if body.iter().any(|&variable| is_dear(self.instructions[variable as usize].op)) {
                return None;
            }
            all.extend(body);
            if ways_in[*target] > 1 || !arguments.is_empty() {
                return Some(Side { body: all, target: *target, arguments: arguments.clone() });
            }
            block = *target;
        }
        None
    }
}
