//! Works on integers where a script's numbers are surely whole. Luau has only floats, but most numbers in a protocol are
//! counts, levels and ports, and integers are compared and selected several times sooner.
//!
//! A float is *whole* if it is made from integers by adding, subtracting and selecting. Up to 2^53 those are exact, and
//! never give -0, so integers give the same results. Past that size, the new code bails out.

use super::{Builder, End, Function, Instruction, NO, Op, Operand, fold::small_constant};

const LARGEST: i64 = 1 << 53;

impl Function {
    /// Writes each instruction again, which also folds what selections have made known.
    pub(super) fn use_integers(&mut self) {
        let (order, is_whole) = (self.blocks_in_order(), self.whole_floats());
        let mut renamed = Vec::from_iter((0..self.instructions.len() as u32).map(Operand::Variable));
        let mut code = Builder::rewriting(std::mem::take(self));
        for block in order {
            code.block = block;
            let old = &mut code.function.blocks[block];
            let (parameters, body, end) =
                (old.parameters.clone(), std::mem::take(&mut old.body), old.end.clone());
            for parameter in parameters.into_iter().filter(|&parameter| is_whole[parameter as usize]) {
                code.function.instructions[parameter as usize].op = Op::Parameter;
                renamed[parameter as usize] = code.emit(Op::SmallToFloat, [Operand::Variable(parameter)]);
            }
            let rename = |renamed: &[Operand], operand| match operand {
                Operand::Variable(variable) => renamed[variable as usize],
                constant => constant,
            };
            for variable in body.into_iter().map(|variable| variable as usize) {
                let Instruction { op, operands } = code.function.instructions[variable];
                let operands = operands.map(|operand| rename(&renamed, operand));
                renamed[variable] = match op {
                    Op::Guard if code.guard_as(operands[0], operands[1] != NO) => NO,
                    _ if is_whole[variable] => code.emit_whole(op, operands),
                    _ => code.emit(op, operands),
                };
            }
            code.function.blocks[block].end = match end {
                End::Jump(target, arguments) => {
                    let pass = |(argument, &parameter): (Operand, &u32)| match rename(&renamed, argument) {
                        argument if is_whole[parameter as usize] => {
                            code.integer(argument).expect("it is whole")
                        }
                        argument => argument,
                    };
                    End::Jump(
                        target,
                        arguments
                            .into_iter()
                            .zip(&code.function.blocks[target].parameters)
                            .map(pass)
                            .collect(),
                    )
                }
                End::Branch(condition, [yes, no]) => match code.without_negation(rename(&renamed, condition))
                {
                    (Operand::Int(holds), _) => End::Jump(if holds != 0 { yes } else { no }, Vec::new()),
                    (condition, sense) => End::Branch(condition, if sense { [yes, no] } else { [no, yes] }),
                },
                end => end,
            };
        }
        *self = code.function;
    }

    /// By variable. All that could be whole are taken to be, until one of their sources proves not to be.
    fn whole_floats(&self) -> Vec<bool> {
        let (mut sources, mut is_whole) =
            (self.arguments_by_parameter(), vec![false; self.instructions.len()]);
        for (variable, &Instruction { op, operands: [a, b, c] }) in self.instructions.iter().enumerate() {
            is_whole[variable] = match op {
                Op::SmallToFloat
                | Op::FloatParameter
                | Op::FloatAdd
                | Op::FloatSubtract
                | Op::FloatSelect => true,
                // A float that has been rounded may be of any size.
                Op::ToFloat => {
                    !matches!(a, Operand::Variable(int) if self.instructions[int as usize].op == Op::ToInt)
                }
                _ => false,
            };
            match op {
                Op::FloatAdd | Op::FloatSubtract => sources[variable] = vec![a, b],
                Op::FloatSelect => sources[variable] = vec![b, c],
                _ => {}
            }
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (variable, sources) in sources.iter().enumerate() {
                let is_not = |&source: &Operand| match source {
                    Operand::Variable(source) => !is_whole[source as usize],
                    constant => constant == Operand::float(-0.0) || small_constant(constant).is_none(),
                };
                if is_whole[variable] && sources.iter().any(is_not) {
                    (is_whole[variable], has_changed) = (false, true);
                }
            }
        }
        is_whole
    }
}

impl Builder {
    /// The float operands are whole.
    fn emit_whole(&mut self, op: Op, [a, b, c]: [Operand; 3]) -> Operand {
        let integers = |floats: [Operand; 2]| floats.map(|float| self.integer(float).expect("it is whole"));
        let int = match op {
            Op::FloatSelect => {
                let [yes, no] = integers([b, c]);
                self.emit(Op::Select, [a, yes, no])
            }
            Op::FloatAdd | Op::FloatSubtract => {
                let operands = integers([a, b]);
                self.emit(if op == Op::FloatAdd { Op::Add } else { Op::Subtract }, operands)
            }
            _ => a,
        };
        if matches!(op, Op::FloatAdd | Op::FloatSubtract | Op::ToFloat) {
            let shifted = self.emit(Op::Add, [int, LARGEST.into()]);
            let is_exact = self.emit(Op::Below, [shifted, (2 * LARGEST + 1).into()]);
            if !self.guard(is_exact) {
                self.emit(Op::Guard, [NO, true.into()]);
            }
        }
        // Unfolded, since a large constant must stay known as an integer.
        Operand::Variable(self.append(Op::SmallToFloat, [int, NO, NO]))
    }
}
