//! Writes one function in Cranelift's instructions. It upholds the invariant that [`super`] states.

use cranelift_codegen::{
    cursor::{Cursor, FuncCursor},
    ir::{
        self as clif, BlockArg, FuncRef, InstBuilder, MemFlagsData, SigRef, Value,
        condcodes::{FloatCC, IntCC},
        immediates::Ieee64,
        types::{F64, I8, I64},
    },
};

use crate::{
    ir::{End, Function, Instruction, NO, Op, Operand},
    runtime::{FAILED, WORDS},
};

struct Lowering<'a> {
    function: &'a Function,
    out: FuncCursor<'a>,
    values: Vec<Option<Value>>,
    blocks: Vec<clif::Block>,
    bail: clif::Block,
    /// The memory, the runtime and the stack's limit.
    arguments: [Value; 3],
    callees: Vec<FuncRef>,
    service: (SigRef, i64),
}

pub fn lower(function: &Function, out: &mut clif::Function, callees: Vec<FuncRef>, service: (SigRef, i64)) {
    let blocks: Vec<_> = function.blocks.iter().map(|_| out.dfg.make_block()).collect();
    let arguments = [(); 3].map(|()| out.dfg.append_block_param(blocks[0], I64));
    let (bail, mut values) = (out.dfg.make_block(), vec![None; function.instructions.len()]);
    for (block, &lowered) in function.blocks.iter().zip(&blocks) {
        for &parameter in &block.parameters {
            let is_float = function.instructions[parameter as usize].op == Op::FloatParameter;
            values[parameter as usize] =
                Some(out.dfg.append_block_param(lowered, if is_float { F64 } else { I64 }));
        }
    }
    let out = FuncCursor::new(out);
    let mut lowering = Lowering { function, out, values, blocks, bail, arguments, callees, service };
    // Blocks cost the backend more than instructions do, so one that follows on from another joins it.
    let ways_in = function.ways_in();
    let mut written = vec![false; function.blocks.len()];
    for mut block in function.blocks_in_order() {
        if !written[block] {
            lowering.out.insert_block(lowering.blocks[block]);
            while let Some(next) = lowering.block(block, &ways_in, &mut written) {
                block = next;
            }
        }
    }
    lowering.out.insert_block(bail);
    lowering.out.func.layout.set_cold(bail);
    lowering.finish(false);
}

impl Lowering<'_> {
    /// Gives the block that goes on from this one without a jump.
    fn block(&mut self, block: usize, ways_in: &[u32], written: &mut [bool]) -> Option<usize> {
        let blocks = &self.function.blocks;
        written[block] = true;
        for &variable in &blocks[block].body {
            self.values[variable as usize] = self.instruction(self.function.instructions[variable as usize]);
        }
        match &blocks[block].end {
            End::Bail => _ = self.out.ins().jump(self.bail, []),
            End::Return => self.finish(true),
            &End::Jump(next, _) if ways_in[next] == 1 && blocks[next].parameters.is_empty() => {
                return Some(next);
            }
            End::Jump(next, arguments) => {
                let arguments = self.block_arguments(arguments);
                self.out.ins().jump(self.blocks[*next], &arguments);
            }
            End::Branch(condition, targets) => {
                let [(yes, for_yes), (no, for_no)] = targets.map(|target| match &blocks[target].end {
                    End::Jump(next, arguments) if blocks[target].body.is_empty() && ways_in[*next] > 1 => {
                        written[target] = true;
                        (self.blocks[*next], self.block_arguments(arguments))
                    }
                    _ => (self.blocks[target], Vec::new()),
                });
                let condition = self.raw(*condition);
                self.out.ins().brif(condition, yes, &for_yes, no, &for_no);
            }
        }
        None
    }

    fn finish(&mut self, is_done: bool) {
        let status = self.value(is_done.into());
        self.out.ins().return_(&[status]);
    }

    fn block_arguments(&mut self, arguments: &[Operand]) -> Vec<BlockArg> {
        arguments.iter().map(|&argument| self.value(argument).into()).collect()
    }

    /// A comparison gives one byte.
    fn raw(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Int(int) => self.out.ins().iconst(I64, int),
            Operand::Float(bits) => self.out.ins().f64const(Ieee64::with_bits(bits)),
            Operand::Variable(variable) => {
                self.values[variable as usize].expect("it is defined before it is used")
            }
            Operand::Varying => unreachable!("only types vary"),
        }
    }

    fn value(&mut self, operand: Operand) -> Value {
        let value = self.raw(operand);
        if self.out.func.dfg.value_type(value) == I8 { self.out.ins().uextend(I64, value) } else { value }
    }

    /// A base and an offset that lie within the memory.
    fn address(&mut self, word: Operand) -> (Value, i32) {
        let memory = self.arguments[0];
        if let Operand::Int(word) = word {
            return (memory, (word as usize % WORDS * 8) as i32);
        }
        let [word, mask, bits] = [word, (WORDS - 1).into(), 3i64.into()].map(|operand| self.value(operand));
        let word = self.out.ins().band(word, mask);
        let bytes = self.out.ins().ishl(word, bits);
        (self.out.ins().iadd(memory, bytes), 0)
    }

    fn bail_unless(&mut self, condition: Value, expected: bool) {
        let next = self.out.func.dfg.make_block();
        let (yes, no) = if expected { (next, self.bail) } else { (self.bail, next) };
        self.out.ins().brif(condition, yes, [], no, []);
        self.out.insert_block(next);
    }

    fn instruction(&mut self, Instruction { op, operands }: Instruction) -> Option<Value> {
        let [memory, runtime, stack_limit] = self.arguments;
        match op {
            Op::Input | Op::Load | Op::FloatLoad => {
                let (base, offset) = self.address(operands[0]);
                let word = if op == Op::FloatLoad { F64 } else { I64 };
                return Some(self.out.ins().load(word, MemFlagsData::trusted(), base, offset));
            }
            Op::Store | Op::Note => {
                let ((base, offset), value) = (self.address(operands[0]), self.value(operands[1]));
                self.out.ins().store(MemFlagsData::trusted(), value, base, offset);
            }
            Op::Guard => {
                let condition = self.raw(operands[0]);
                self.bail_unless(condition, operands[1] != NO);
            }
            Op::Serve(service) => {
                let [a, b, c] = operands.map(|operand| self.value(operand));
                let [function, service, failed] =
                    [self.service.1, service.into(), FAILED].map(|constant| self.value(constant.into()));
                let call = self.out.ins().call_indirect(
                    self.service.0,
                    function,
                    &[memory, runtime, service, a, b, c],
                );
                let result = self.out.func.dfg.first_result(call);
                let has_failed = self.out.ins().icmp(IntCC::Equal, result, failed);
                self.bail_unless(has_failed, false);
                return Some(result);
            }
            Op::Call(callee) => {
                let stack = self.out.ins().get_stack_pointer(I64);
                let has_room = self.out.ins().icmp(IntCC::UnsignedGreaterThan, stack, stack_limit);
                self.bail_unless(has_room, true);
                let call = self.out.ins().call(self.callees[callee as usize], &self.arguments);
                self.bail_unless(self.out.func.dfg.first_result(call), true);
            }
            // Cranelift would branch to select a float, unless that is the lesser or the greater of two.
            Op::FloatSelect if !self.is_extreme(operands) => {
                let [yes, no] = [1, 2].map(|place| self.arithmetic(Op::ToBits, [operands[place], NO, NO]));
                let condition = self.raw(operands[0]);
                let bits = self.out.ins().select(condition, yes, no);
                return Some(self.out.ins().bitcast(F64, MemFlagsData::new(), bits));
            }
            Op::Select | Op::FloatSelect => {
                let (condition, yes, no) =
                    (self.raw(operands[0]), self.value(operands[1]), self.value(operands[2]));
                return Some(self.out.ins().select(condition, yes, no));
            }
            _ => return Some(self.arithmetic(op, operands)),
        }
        None
    }

    fn is_extreme(&self, [condition, yes, no]: [Operand; 3]) -> bool {
        let Operand::Variable(condition) = condition else { return false };
        let Instruction { op, operands: [a, b, _] } = self.function.instructions[condition as usize];
        op == Op::FloatLess && ([a, b] == [yes, no] || [a, b] == [no, yes])
    }

    fn arithmetic(&mut self, op: Op, [a, b, _]: [Operand; 3]) -> Value {
        let a = self.value(a);
        let out = self.out.ins();
        match op {
            Op::Negate => return out.fneg(a),
            Op::Absolute => return out.fabs(a),
            Op::Root => return out.sqrt(a),
            Op::Floor => return out.floor(a),
            Op::Ceiling => return out.ceil(a),
            Op::ToFloat | Op::SmallToFloat => return out.fcvt_from_sint(F64, a),
            Op::ToInt => return out.fcvt_to_sint_sat(I64, a),
            Op::ToBits => return out.bitcast(I64, MemFlagsData::new(), a),
            Op::FromBits => return out.bitcast(F64, MemFlagsData::new(), a),
            _ => {}
        }
        let b = self.value(b);
        let out = self.out.ins();
        match op {
            Op::Add => out.iadd(a, b),
            Op::Subtract => out.isub(a, b),
            Op::Multiply => out.imul(a, b),
            Op::And => out.band(a, b),
            Op::Or => out.bor(a, b),
            Op::Xor => out.bxor(a, b),
            Op::ShiftLeft => out.ishl(a, b),
            Op::ShiftRight => out.ushr(a, b),
            Op::Equal => out.icmp(IntCC::Equal, a, b),
            Op::Less => out.icmp(IntCC::SignedLessThan, a, b),
            Op::Below => out.icmp(IntCC::UnsignedLessThan, a, b),
            Op::FloatAdd => out.fadd(a, b),
            Op::FloatSubtract => out.fsub(a, b),
            Op::FloatMultiply => out.fmul(a, b),
            Op::FloatDivide => out.fdiv(a, b),
            Op::FloatEqual => out.fcmp(FloatCC::Equal, a, b),
            Op::FloatLess => out.fcmp(FloatCC::LessThan, a, b),
            Op::FloatAtMost => out.fcmp(FloatCC::LessThanOrEqual, a, b),
            _ => unreachable!("{op:?} is not arithmetic"),
        }
    }
}
