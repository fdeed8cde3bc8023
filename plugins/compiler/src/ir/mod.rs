//! The intermediate representation: blocks of simple instructions on 64-bit integers and floats.
//!
//! Each instruction defines one variable, which never changes. Where paths meet, a block has parameters, and each jump
//! to it gives their values. A condition is an integer, 0 or 1. An address is the number of a word of the memory.

mod builder;
mod fold;
mod integers;
mod prune;
mod selects;

pub use builder::Builder;

use crate::runtime::{FUEL, service};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    Int(i64),
    /// Its bits.
    Float(u64),
    /// The result of the instruction with this number.
    Variable(u32),
    /// In a type: a part that differs from one value to the next.
    Varying,
}

pub const NO: Operand = Operand::Int(0);
pub const YES: Operand = Operand::Int(1);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Less,
    /// Less, without sign. So one test shows that an index is neither negative nor too large.
    Below,
    /// The second operand if the first is 1, and otherwise the third.
    Select,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    Negate,
    Absolute,
    Root,
    Floor,
    Ceiling,
    FloatEqual,
    FloatLess,
    FloatAtMost,
    FloatSelect,
    ToFloat,
    /// [`Self::ToFloat`] of an integer for which that is exact. Until [`Function::use_integers`], it is far below 2^53.
    SmallToFloat,
    /// Rounds towards 0, and stops at the largest integers. NaN gives 0.
    ToInt,
    ToBits,
    FromBits,
    Parameter,
    FloatParameter,
    /// Loads a word that stays the same throughout the call.
    Input,
    Load,
    FloatLoad,
    /// Of the second operand, at the first.
    Store,
    /// A store to the journal, which matters only if the call then bails out.
    Note,
    /// Bails out unless the first operand, a condition, is as the second says.
    Guard,
    /// Asks the runtime for the service with this number, and bails out if it fails.
    Serve(u32),
    /// Calls the function with this number, and bails out if that does.
    Call(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    /// Those that it does not use are 0.
    pub operands: [Operand; 3],
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum End {
    #[default]
    Bail,
    Return,
    Jump(usize, Vec<Operand>),
    /// To the first block if the condition holds. Neither has parameters.
    Branch(Operand, [usize; 2]),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Block {
    pub parameters: Vec<u32>,
    pub body: Vec<u32>,
    pub end: End,
}

/// It starts in its first block. Arguments and results pass through the memory.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub instructions: Vec<Instruction>,
    pub blocks: Vec<Block>,
}

impl Function {
    /// Readies it for the backend. An entry's own function is the last to run, and any other returns to its caller.
    pub fn simplify(&mut self, is_entry: bool) {
        self.guard_instead_of_branching();
        self.prune();
        self.select_instead_of_branching();
        self.use_integers();
        self.prune();
        if is_entry {
            self.drop_needless_notes();
            self.drop_unread_tables();
            self.prune();
        }
        debug_assert!(self.counts_every_loop(), "a loop takes no fuel");
    }

    /// Whether no path can go round without a store to the fuel, which a guard always follows.
    fn counts_every_loop(&self) -> bool {
        let takes_fuel = |block: usize| {
            let mut body =
                self.blocks[block].body.iter().map(|&variable| self.instructions[variable as usize]);
            body.any(|store| store.op == Op::Store && store.operands[0] == FUEL.into())
        };
        // What is left once every block that leads only out of the set has been taken from it is a cycle.
        let mut free = Vec::from_iter(self.blocks_in_order().into_iter().filter(|&block| !takes_fuel(block)));
        let mut is_free = vec![false; self.blocks.len()];
        free.iter().for_each(|&block| is_free[block] = true);
        while let Some(place) = free
            .iter()
            .rposition(|&block| self.blocks[block].end.successors().iter().all(|&next| !is_free[next]))
        {
            is_free[free.remove(place)] = false;
        }
        free.is_empty()
    }

    pub fn live_instructions(&self) -> impl Iterator<Item = Instruction> {
        let variables = self.blocks_in_order().into_iter().flat_map(|block| &self.blocks[block].body);
        variables.map(|&variable| self.instructions[variable as usize])
    }

    /// Whether it may reach memory by an address that it works out, other than the host's inputs.
    pub fn follows_addresses(&self) -> bool {
        self.live_instructions().any(|Instruction { op, operands }| match op {
            Op::Load | Op::FloatLoad => operands[0].as_int().is_none(),
            Op::Serve(service) => service < service::FIRST_FUNCTION,
            op => matches!(op, Op::Call(_)),
        })
    }

    /// For each variable that is a parameter, what the jumps to its block give it.
    fn arguments_by_parameter(&self) -> Vec<Vec<Operand>> {
        let mut given = vec![Vec::new(); self.instructions.len()];
        for block in self.blocks_in_order() {
            if let End::Jump(target, arguments) = &self.blocks[block].end {
                debug_assert_eq!(arguments.len(), self.blocks[*target].parameters.len());
                let pairs = self.blocks[*target].parameters.iter().zip(arguments);
                pairs.for_each(|(&parameter, &argument)| given[parameter as usize].push(argument));
            }
        }
        given
    }

    /// Gives the variable of a new instruction, which is not yet in any block.
    fn define(&mut self, op: Op, operands: [Operand; 3]) -> u32 {
        self.instructions.push(Instruction { op, operands });
        self.instructions.len() as u32 - 1
    }

    /// For each block, how many jumps and branches that can be reached lead to it.
    pub fn ways_in(&self) -> Vec<u32> {
        let mut ways_in = vec![0; self.blocks.len()];
        for block in self.blocks_in_order() {
            self.blocks[block].end.successors().iter().for_each(|&next| ways_in[next] += 1);
        }
        ways_in
    }
}

impl Operand {
    pub fn float(number: f64) -> Self {
        Self::Float(number.to_bits())
    }

    pub fn as_float(self) -> Option<f64> {
        if let Self::Float(bits) = self { Some(f64::from_bits(bits)) } else { None }
    }

    pub fn as_int(self) -> Option<i64> {
        if let Self::Int(int) = self { Some(int) } else { None }
    }
}

impl From<i64> for Operand {
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl From<usize> for Operand {
    fn from(int: usize) -> Self {
        Self::Int(int as i64)
    }
}

impl From<bool> for Operand {
    fn from(condition: bool) -> Self {
        Self::Int(condition.into())
    }
}

impl Op {
    pub(crate) fn has_effect(self) -> bool {
        matches!(self, Self::Store | Self::Note) || self.may_bail()
    }

    pub(crate) fn may_bail(self) -> bool {
        matches!(self, Self::Guard | Self::Serve(_) | Self::Call(_))
    }

    pub(crate) fn reads_what_may_change(self) -> bool {
        matches!(self, Self::Load | Self::FloatLoad)
    }
}

impl End {
    pub fn successors(&self) -> &[usize] {
        match self {
            Self::Bail | Self::Return => &[],
            Self::Jump(target, _) => std::slice::from_ref(target),
            Self::Branch(_, targets) => targets,
        }
    }
}
