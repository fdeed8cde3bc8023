//! Simpler instructions that give the same result, to the last bit.

use super::{
    Builder, Instruction, NO,
    Op::{self, *},
    Operand::{self, Float, Int},
    YES,
};

/// Whole numbers below this size are exact as floats, and so is any sum that one function could make of them.
const SMALL: f64 = u32::MAX as f64;

impl Builder {
    pub(super) fn fold(&mut self, Instruction { op, operands }: Instruction) -> Option<Operand> {
        let [a, b, c] = operands;
        let source = self.source(a).map(|source| (source.op, source.operands));
        Some(match (op, a, b, source) {
            (Select | FloatSelect, Int(holds), ..) => operands[if holds != 0 { 1 } else { 2 }],
            (Select | FloatSelect, ..) if b == c => b,
            (Select | FloatSelect, _, _, Some((Xor, [negated, YES, _]))) => self.emit(op, [negated, c, b]),
            (Select, _, YES, _) if c == NO => a,
            (Select, _, NO, _) if c == YES => self.emit(Xor, [a, YES]),
            (_, Int(a), Int(b), _) => return on_integers(op, a, b),
            (_, Float(a), Float(_) | NO, _) => {
                return on_floats(op, f64::from_bits(a), b.as_float().unwrap_or(0.0));
            }
            (Add | Multiply | And | Or | Xor | Equal, Int(_), ..) => self.emit(op, [b, a]),
            (Add | Or | Xor, _, NO, _) | (Multiply, _, YES, _) => a,
            (And | Multiply, _, NO, _) => NO,
            (And, _, YES, _) if self.is_comparison(self.without_negation(a).0) => a,
            (Subtract, _, Int(b), _) => self.emit(Add, [a, Int(b.wrapping_neg())]),
            (Add | Xor, _, Int(b), Some((inner, [x, Int(first), _]))) if inner == op => {
                self.emit(op, [x, on_integers(op, first, b)?])
            }
            (And | Or, ..) if a == b => a,
            (Xor, ..) if a == b => NO,
            (Equal | Less | Below, ..) if a == b => (op == Equal).into(),
            (Below, _, NO, _) => NO,
            (Equal, _, Int(b), Some((Add, [x, Int(added), _]))) => {
                self.emit(Equal, [x, Int(b.wrapping_sub(added))])
            }
            // A flag's tag is chosen by a condition, so a test of the tag is that condition.
            (Equal | Less | Add, _, Int(b), Some((Select, [condition, Int(yes), Int(no)]))) => {
                self.emit(Select, [condition, on_integers(op, yes, b)?, on_integers(op, no, b)?])
            }
            (Equal, _, _, Some((Select, [condition, yes @ Int(_), no @ Int(_)]))) => {
                let Instruction { op: Select, operands: [other, first, second] } = self.source(b)? else {
                    return None;
                };
                let op = if [first, second] == [yes, no] {
                    Equal
                } else {
                    ([first, second] == [no, yes]).then_some(Xor)?
                };
                self.emit(op, [condition, other])
            }
            (Floor | Ceiling, _, _, Some((ToFloat | SmallToFloat | Floor | Ceiling, _))) => a,
            (ToInt, _, _, Some((SmallToFloat, [int, ..]))) => int,
            (FloatAdd | FloatSubtract, _, Float(_), Some((SmallToFloat, [int, ..]))) => {
                let sum = self.emit(if op == FloatAdd { Add } else { Subtract }, [int, self.small(b)?]);
                self.emit(SmallToFloat, [sum])
            }
            // A large integer may round, but never to a small one, nor past it.
            (FloatEqual | FloatLess | FloatAtMost, ..) if self.small(a).or(self.small(b)).is_some() => {
                let (a, b) = (self.integer(a)?, self.integer(b)?);
                match op {
                    FloatEqual => self.emit(Equal, [a, b]),
                    FloatLess => self.emit(Less, [a, b]),
                    _ => {
                        let greater = self.emit(Less, [b, a]);
                        self.emit(Xor, [greater, YES])
                    }
                }
            }
            _ => return None,
        })
    }

    /// The integer that a float was made from.
    pub fn integer(&self, float: Operand) -> Option<Operand> {
        self.small(float)
            .or(self.source(float).filter(|source| source.op == ToFloat).map(|source| source.operands[0]))
    }

    fn small(&self, float: Operand) -> Option<Operand> {
        let made =
            || self.source(float).filter(|source| source.op == SmallToFloat).map(|source| source.operands[0]);
        small_constant(float).or_else(made)
    }
}

pub(super) fn small_constant(float: Operand) -> Option<Operand> {
    float
        .as_float()
        .filter(|number| number.fract() == 0.0 && number.abs() <= SMALL)
        .map(|number| Int(number as i64))
}

fn on_integers(op: Op, a: i64, b: i64) -> Option<Operand> {
    Some(match op {
        Add => a.wrapping_add(b).into(),
        Subtract => a.wrapping_sub(b).into(),
        Multiply => a.wrapping_mul(b).into(),
        And => (a & b).into(),
        Or => (a | b).into(),
        Xor => (a ^ b).into(),
        Equal => (a == b).into(),
        Less => (a < b).into(),
        Below => ((a as u64) < b as u64).into(),
        ToFloat | SmallToFloat => Operand::float(a as f64),
        FromBits => Float(a as u64),
        _ => return None,
    })
}

fn on_floats(op: Op, a: f64, b: f64) -> Option<Operand> {
    Some(match op {
        FloatAdd => Operand::float(a + b),
        FloatSubtract => Operand::float(a - b),
        FloatMultiply => Operand::float(a * b),
        FloatDivide => Operand::float(a / b),
        Negate => Operand::float(-a),
        Absolute => Operand::float(a.abs()),
        Root => Operand::float(a.sqrt()),
        Floor => Operand::float(a.floor()),
        Ceiling => Operand::float(a.ceil()),
        FloatEqual => (a == b).into(),
        FloatLess => (a < b).into(),
        FloatAtMost => (a <= b).into(),
        ToInt => Int(a as i64),
        ToBits => Int(a.to_bits() as i64),
        _ => return None,
    })
}
