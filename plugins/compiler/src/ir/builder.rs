//! Writes a function, leaving out each instruction whose result is already known.

use super::{Block, End, Function, Instruction, NO, Op, Operand, YES};

/// How many results are remembered on one path. More would slow the compiler and crowd the processor's registers.
const MOST_FACTS: usize = 48;

pub struct Builder {
    pub function: Function,
    /// The block being written.
    pub block: usize,
    /// By block: instructions, and what each would give at its end.
    facts: Vec<Vec<(u32, Operand)>>,
    /// False while the layout of the memory is in doubt, so that no load is answered from an earlier store.
    pub trusts_memory: bool,
}

impl Builder {
    pub fn new() -> Self {
        let function = Function { instructions: Vec::new(), blocks: vec![Block::default()] };
        Self { function, block: 0, facts: vec![Vec::new()], trusts_memory: true }
    }

    /// For writing the blocks of `function` again, each by itself.
    pub(super) fn rewriting(function: Function) -> Self {
        Self { facts: vec![Vec::new(); function.blocks.len()], function, block: 0, trusts_memory: false }
    }

    /// The instruction that gives `operand`.
    pub fn source(&self, operand: Operand) -> Option<Instruction> {
        let Operand::Variable(variable) = operand else { return None };
        Some(self.function.instructions[variable as usize])
    }

    pub fn emit<const N: usize>(&mut self, op: Op, given: [Operand; N]) -> Operand {
        let instruction =
            Instruction { op, operands: std::array::from_fn(|place| *given.get(place).unwrap_or(&NO)) };
        if let Some(known) = self.fold(instruction).or_else(|| self.recall(instruction)) {
            return known;
        }
        let variable = self.append(op, instruction.operands);
        match op {
            Op::Serve(_) | Op::Call(_) => self.forget_loads(None),
            Op::Store | Op::Note | Op::Guard => {}
            _ => self.remember(variable, Operand::Variable(variable)),
        }
        Operand::Variable(variable)
    }

    pub(super) fn append(&mut self, op: Op, operands: [Operand; 3]) -> u32 {
        let variable = self.function.define(op, operands);
        *self.function.blocks[self.block].body.push_mut(variable)
    }

    /// `load` is the operation that would read the value back.
    pub fn store(&mut self, address: Operand, value: Operand, load: Op) {
        self.store_with(Op::Store, address, value, load);
    }

    pub fn store_with(&mut self, store: Op, address: Operand, value: Operand, load: Op) {
        self.emit(store, [address, value]);
        self.forget_loads(address.as_int());
        let load = self.function.define(load, [address, NO, NO]);
        self.remember(load, value);
    }

    /// False if the condition can never hold.
    pub fn guard(&mut self, condition: Operand) -> bool {
        self.guard_as(condition, true)
    }

    pub(super) fn guard_as(&mut self, condition: Operand, holds: bool) -> bool {
        let (condition, sense) = self.without_negation(condition);
        let expected = sense == holds;
        if let Some(known) = self.decided(condition) {
            return known == expected;
        }
        self.emit(Op::Guard, [condition, expected.into()]);
        self.assume(condition, expected);
        true
    }

    /// Ends the block. Gives the blocks in which `condition` holds and does not, where that is possible.
    pub fn branch(&mut self, condition: Operand) -> [Option<usize>; 2] {
        let ((condition, sense), from) = (self.without_negation(condition), self.block);
        let mut targets = match self.decided(condition) {
            Some(known) => [known.then_some(from), (!known).then_some(from)],
            None => {
                let facts = std::mem::take(&mut self.facts[from]);
                let targets = [(true, facts.clone()), (false, facts)].map(|(holds, facts)| {
                    self.open(facts);
                    self.assume(condition, holds);
                    self.block
                });
                self.function.blocks[from].end = End::Branch(condition, targets);
                targets.map(Some)
            }
        };
        targets.rotate_left(usize::from(!sense));
        targets
    }

    /// Opens a block that all of `sources` will jump to.
    pub fn open_after(&mut self, sources: &[usize]) -> usize {
        let mut facts = std::mem::take(&mut self.facts[sources[0]]);
        facts.retain(|fact| sources[1..].iter().all(|&source| self.facts[source].contains(fact)));
        self.open(facts);
        self.block
    }

    pub fn parameter(&mut self, is_float: bool) -> Operand {
        let op = if is_float { Op::FloatParameter } else { Op::Parameter };
        let variable = self.function.define(op, [NO; 3]);
        self.function.blocks[self.block].parameters.push(variable);
        Operand::Variable(variable)
    }

    pub fn end(&mut self, block: usize, end: End) {
        self.function.blocks[block].end = end;
    }

    /// Forgets what a store at this address, or at any, may have changed.
    pub fn forget_loads(&mut self, address: Option<i64>) {
        let instructions = &self.function.instructions;
        self.facts[self.block].retain(|&(known, _)| {
            let Instruction { op, operands } = instructions[known as usize];
            !op.reads_what_may_change() || operands[0].as_int().zip(address).is_some_and(|(a, b)| a != b)
        });
    }

    fn open(&mut self, facts: Vec<(u32, Operand)>) {
        self.block = self.facts.len();
        self.facts.push(facts);
        self.function.blocks.push(Block::default());
    }

    fn remember(&mut self, instruction: u32, result: Operand) {
        let facts = &mut self.facts[self.block];
        if facts.len() == MOST_FACTS {
            facts.remove(0);
        }
        facts.push((instruction, result));
    }

    fn recall(&self, instruction: Instruction) -> Option<Operand> {
        if instruction.op.reads_what_may_change() && !self.trusts_memory {
            return None;
        }
        let mut facts = self.facts[self.block].iter().rev();
        facts.find(|(known, _)| self.function.instructions[*known as usize] == instruction).map(|fact| fact.1)
    }

    fn assume(&mut self, condition: Operand, holds: bool) {
        if let Operand::Variable(variable) = condition
            && self.is_comparison(condition)
        {
            self.remember(variable, holds.into());
        }
    }

    fn decided(&self, condition: Operand) -> Option<bool> {
        let is_about = |fact: &&(u32, Operand)| Operand::Variable(fact.0) == condition;
        let known = self.facts[self.block].iter().rev().find(is_about).map_or(condition, |fact| fact.1);
        known.as_int().map(|known| known != 0)
    }

    pub(super) fn is_comparison(&self, operand: Operand) -> bool {
        use Op::*;
        let compares = |op| matches!(op, Equal | Less | Below | FloatEqual | FloatLess | FloatAtMost);
        self.source(operand).is_some_and(|source| compares(source.op))
    }

    /// A condition, and whether it has the sense of the one given.
    pub(super) fn without_negation(&self, condition: Operand) -> (Operand, bool) {
        match self.source(condition) {
            Some(Instruction { op: Op::Xor, operands: [negated, YES, _] }) => (negated, false),
            _ => (condition, true),
        }
    }
}
