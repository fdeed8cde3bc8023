//! Luau's operators, and the tests and conversions that they need. Luau would take the string "1" for a number in
//! some of these; compiled code bails out.

use super::{Case, Flow, Kind, Stop, Translator, Value, library::POWER};
use crate::{
    bytecode::{Arithmetic, Comparison},
    ir::{NO, Op, Operand, YES},
};

impl Translator<'_> {
    pub fn int(&mut self, op: Op, a: impl Into<Operand>, b: impl Into<Operand>) -> Operand {
        self.code.emit(op, [a.into(), b.into()])
    }

    pub fn emit<const N: usize>(&mut self, op: Op, operands: [Operand; N]) -> Operand {
        self.code.emit(op, operands)
    }

    pub fn not(&mut self, condition: Operand) -> Operand {
        self.int(Op::Xor, condition, YES)
    }

    pub fn is(&mut self, value: &Value, kind: Kind) -> Operand {
        if value.case(kind).is_some() { self.int(Op::Equal, value.tag(), kind.tag()) } else { NO }
    }

    pub fn is_not(&mut self, value: &Value, kind: Kind) -> Operand {
        let is = self.is(value, kind);
        self.not(is)
    }

    pub fn is_true(&mut self, value: &Value) -> Operand {
        if !value.may_be(Kind::is_true) || !value.may_be(|kind| !kind.is_true()) {
            return value.may_be(Kind::is_true).into();
        }
        let is_false = self.int(Op::Less, value.tag(), Kind::True.tag());
        self.not(is_false)
    }

    /// The value, or a bail where it is of this kind.
    pub(super) fn without(&mut self, value: &Value, kind: Kind) -> Flow<Value> {
        let is_other = self.is_not(value, kind);
        self.guard(is_other).map(|()| value.narrowed(|other| other != kind))
    }

    pub fn flag(&mut self, condition: Operand) -> Value {
        let tag = self.emit(Op::Select, [condition, Kind::True.tag().into(), Kind::False.tag().into()]);
        let kinds = [Kind::False, Kind::True].into_iter();
        let possible = kinds.filter(|kind| tag.as_int().is_none_or(|tag| tag == kind.tag()));
        Value::among(tag, possible.map(|kind| Case::new(kind, NO)))
    }

    /// The condition in a value that must be true or false.
    pub fn condition(&mut self, value: &Value) -> Flow<Operand> {
        if value.may_be(|kind| kind != Kind::True && kind != Kind::False) {
            let [yes, no] = [Kind::True, Kind::False].map(|kind| self.is(value, kind));
            let is_flag = self.int(Op::Or, yes, no);
            self.guard(is_flag)?;
        }
        Ok(self.is(value, Kind::True))
    }

    /// One value or the other, without a branch.
    pub fn select(&mut self, condition: Operand, yes: &Value, no: &Value) -> Value {
        if let Some(holds) = condition.as_int() {
            return if holds != 0 { yes } else { no }.clone();
        }
        let number = yes.case(Kind::Number).zip(no.case(Kind::Number));
        let number = number.map(|(yes, no)| self.emit(Op::FloatSelect, [condition, yes.word(), no.word()]));
        let cases = yes.cases().iter().chain(no.cases()).cloned();
        let tag = self.emit(Op::Select, [condition, yes.tag(), no.tag()]);
        debug_assert!(
            no.cases()
                .iter()
                .all(|case| case.kind.is_plain() || yes.case(case.kind).is_none_or(|same| same == case))
        );
        Value::among(tag, number.map(|float| Case::new(Kind::Number, float)).into_iter().chain(cases))
    }

    /// The float in a value that must be a number.
    pub fn float(&mut self, value: &Value) -> Flow<Operand> {
        let is_number = self.is(value, Kind::Number);
        self.guard(is_number)?;
        value.case(Kind::Number).map(Case::word).ok_or(Stop)
    }

    /// The integer in a value that must be a whole number from `least` to `most`.
    pub fn whole(
        &mut self,
        value: &Value,
        least: impl Into<Operand>,
        most: impl Into<Operand>,
    ) -> Flow<Operand> {
        let (float, least) = (self.float(value)?, least.into());
        let (int, is_exact) = self.truncate(float);
        let (offset, span) = (self.int(Op::Subtract, int, least), self.int(Op::Subtract, most, least));
        let count = self.int(Op::Add, span, YES);
        let is_within = self.int(Op::Below, offset, count);
        self.guard(is_exact).and_then(|()| self.guard(is_within)).map(|()| int)
    }

    /// The place from 0 of the item that has the key `float`. It is -1 for a fraction.
    pub fn index_of(&mut self, float: Operand) -> Operand {
        let (int, is_exact) = self.truncate(float);
        let key = self.emit(Op::Select, [is_exact, int, NO]);
        self.int(Op::Subtract, key, YES)
    }

    /// Also whether that is exact. Past 2^53 the integer may be one that only rounds to the float.
    fn truncate(&mut self, float: Operand) -> (Operand, Operand) {
        self.code.integer(float).map(|int| (int, YES)).unwrap_or_else(|| {
            let int = self.emit(Op::ToInt, [float]);
            let back = self.emit(Op::ToFloat, [int]);
            (int, self.emit(Op::FloatEqual, [back, float]))
        })
    }

    /// The number for an integer that is known to fit in 32 bits.
    pub fn small(&mut self, int: Operand) -> Value {
        Value::number(self.emit(Op::SmallToFloat, [int]))
    }

    /// The key of the item at `index`, which counts from 0.
    pub fn key_of(&mut self, index: Operand) -> Value {
        let key = self.int(Op::Add, index, YES);
        self.small(key)
    }

    pub(super) fn arithmetic(&mut self, operation: Arithmetic, a: &Value, b: &Value) -> Flow<Value> {
        let (a, b) = (self.float(a)?, self.float(b)?);
        Ok(Value::number(match (operation, b.as_float()) {
            (Arithmetic::Add, _) => self.emit(Op::FloatAdd, [a, b]),
            (Arithmetic::Subtract, _) => self.emit(Op::FloatSubtract, [a, b]),
            (Arithmetic::Multiply, _) => self.emit(Op::FloatMultiply, [a, b]),
            (Arithmetic::Divide, _) => self.emit(Op::FloatDivide, [a, b]),
            (Arithmetic::FloorDivide, _) => self.floor_divide(a, b),
            (Arithmetic::Modulo, _) => {
                let quotient = self.floor_divide(a, b);
                let multiple = self.emit(Op::FloatMultiply, [quotient, b]);
                self.emit(Op::FloatSubtract, [a, multiple])
            }
            (Arithmetic::PowerOfLiteral, Some(0.5)) => self.emit(Op::Root, [a]),
            (Arithmetic::PowerOfLiteral, Some(2.0)) => self.emit(Op::FloatMultiply, [a, a]),
            (Arithmetic::PowerOfLiteral, Some(3.0)) => {
                let square = self.emit(Op::FloatMultiply, [a, a]);
                self.emit(Op::FloatMultiply, [square, a])
            }
            (Arithmetic::Power | Arithmetic::PowerOfLiteral, _) => {
                self.function_of_numbers(POWER, &[a, b])?
            }
        }))
    }

    fn floor_divide(&mut self, a: Operand, b: Operand) -> Operand {
        let quotient = self.emit(Op::FloatDivide, [a, b]);
        self.emit(Op::Floor, [quotient])
    }

    pub(super) fn compare(&mut self, comparison: Comparison, a: &Value, b: &Value) -> Flow<Operand> {
        let op = match comparison {
            Comparison::Equal => return self.equal(a, b),
            Comparison::Less => Op::FloatLess,
            Comparison::AtMost => Op::FloatAtMost,
        };
        if a.case(Kind::Number).is_none() {
            return self.precedes(a, b, op == Op::FloatAtMost);
        }
        let (a, b) = (self.float(a)?, self.float(b)?);
        Ok(self.emit(op, [a, b]))
    }

    pub(super) fn equal(&mut self, a: &Value, b: &Value) -> Flow<Operand> {
        if b.may_be(Kind::is_string) {
            self.refuse_opaque(a)?;
        }
        if a.may_be(Kind::is_string) {
            self.refuse_opaque(b)?;
        }
        let is_exotic = |kind| matches!(kind, Kind::Frozen(place) if self.snapshot.table(place).is_some_and(|table| table.is_exotic));
        if a.may_be(is_exotic) && b.may_be(is_exotic) {
            return Err(self.unsupported("compares tables that have metatables"));
        }
        let shared: Vec<_> = a.cases().iter().filter_map(|case| Some((case, b.case(case.kind)?))).collect();
        let mut is_equal = if shared.is_empty() { NO } else { self.int(Op::Equal, a.tag(), b.tag()) };
        for (ours, theirs) in shared {
            let is_same = match ours.kind {
                Kind::Number => self.emit(Op::FloatEqual, [ours.word(), theirs.word()]),
                Kind::Table(_) => self.int(Op::Equal, ours.word(), theirs.word()),
                Kind::Host(class, _) if self.host.has_identity(class) => {
                    self.int(Op::Equal, ours.word(), theirs.word())
                }
                Kind::Host(..) | Kind::Closure(..) => {
                    return Err(
                        self.unsupported("asks whether two functions or collections are the same one")
                    );
                }
                _ => continue,
            };
            let is_other = if b.only().is_some() { NO } else { self.is_not(a, ours.kind) };
            let agrees = self.int(Op::Or, is_other, is_same);
            is_equal = self.int(Op::And, is_equal, agrees);
        }
        Ok(is_equal)
    }
}
