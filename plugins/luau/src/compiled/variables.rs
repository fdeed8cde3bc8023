//! Declared variables in compiled code: from the host's words to Luau's values, and back. It follows
//! [`crate::variables`], and bails out wherever that has an error.

use faultgap_compiler::{Flow, Kind, NO, Op, Operand, Stop, Translator, Value, YES};
use faultgap_rules::{Domain, Form};

use super::word;
use crate::{
    variables::{Given, Slot},
    vm::LARGEST,
};

/// A variable's words, or those of one of its ports, at a node of this degree.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub slot: &'a Slot,
    pub address: Operand,
    pub degree: Operand,
}

/// Each variable of a node whose words begin at `address`, and where they end.
pub fn runs<'a>(
    code: &mut Translator,
    slots: &'a [Slot],
    mut address: Operand,
    degree: Operand,
) -> (Vec<Run<'a>>, Operand) {
    let mut run = |slot| {
        let run = Run { slot, address, degree };
        let width = run.width(code);
        address = code.int(Op::Add, address, width);
        run
    };
    (slots.iter().map(&mut run).collect(), address)
}

pub fn find<'a>(
    code: &mut Translator,
    slots: &'a [Slot],
    name: &str,
    address: Operand,
    degree: Operand,
) -> Flow<Run<'a>> {
    let place = slots.iter().position(|slot| slot.variable.name == name).ok_or(Stop)?;
    runs(code, &slots[..=place], address, degree).0.pop().ok_or(Stop)
}

/// A loop over no more words than these is written out.
pub const FEW_WORDS: i64 = 8;

/// Runs `body` for each offset below `count`.
pub fn each_word(
    code: &mut Translator,
    count: Operand,
    mut body: impl FnMut(&mut Translator, Operand) -> Flow<()>,
) -> Flow<()> {
    match count.as_int() {
        Some(count @ ..=FEW_WORDS) => (0..count).try_for_each(|offset| body(code, offset.into())),
        _ => code.times(count, body),
    }
}

impl Run<'_> {
    /// The least and the most of [`Domain::starts`].
    pub fn bounds(self, code: &mut Translator) -> [Operand; 2] {
        let last_port = code.int(Op::Subtract, self.degree, YES);
        match &self.slot.variable.domain {
            Domain::Range(values) | Domain::Open(values) | Domain::Level(values) => {
                [*values.start(), *values.end()].map(Operand::Int)
            }
            Domain::Pointer => [Operand::Int(-1), last_port],
            Domain::Port => {
                let is_alone = code.int(Op::Equal, self.degree, NO);
                [NO, code.int(Op::Add, last_port, is_alone)]
            }
            Domain::Named(names) => [NO, (names.len() - 1).into()],
        }
    }

    pub fn entry_width(self, code: &mut Translator) -> Operand {
        match self.slot.variable.form {
            Form::Scalar => YES,
            Form::Array(length) => i64::from(length).into(),
            Form::List(most) => (1 + i64::from(most)).into(),
            Form::Set => {
                let [least, most] = self.bounds(code);
                let span = code.int(Op::Subtract, most, least);
                code.int(Op::Add, span, YES)
            }
        }
    }

    pub fn width(self, code: &mut Translator) -> Operand {
        let width = self.entry_width(code);
        code.int(Op::Multiply, width, if self.slot.variable.per_port { self.degree } else { YES })
    }

    pub fn at_port(self, code: &mut Translator, port: Operand) -> Self {
        let width = self.entry_width(code);
        let offset = code.int(Op::Multiply, port, width);
        Self { address: code.int(Op::Add, self.address, offset), ..self }
    }

    pub fn word(self, code: &mut Translator, offset: impl Into<Operand>) -> Operand {
        let address = code.int(Op::Add, self.address, offset);
        code.input(address)
    }

    fn store(self, code: &mut Translator, offset: Operand, word: Operand) {
        let address = code.int(Op::Add, self.address, offset);
        code.store(address, word);
    }

    /// Of an array or a list: how many items it has, and the offset of the first.
    pub fn items(self, code: &mut Translator) -> Flow<(Operand, Operand)> {
        let Form::List(most) = self.slot.variable.form else { return Ok((self.entry_width(code), NO)) };
        let length = self.word(code, NO);
        let is_valid = code.int(Op::Below, length, i64::from(most) + 1);
        code.guard(is_valid).map(|()| (length, YES))
    }

    /// One value.
    pub fn show(self, code: &mut Translator, word: Operand) -> Flow<Value> {
        Ok(match &self.slot.variable.domain {
            _ if self.slot.is_flag() => {
                let is_clear = code.int(Op::Equal, word, NO);
                let is_set = code.not(is_clear);
                code.flag(is_set)
            }
            Domain::Named(names) => {
                let is_valid = code.int(Op::Below, word, names.len());
                code.guard(is_valid).map(|()| code.name_at(names, word))?
            }
            Domain::Pointer | Domain::Port => code.key_of(word),
            Domain::Range(values)
                if [values.start(), values.end()].iter().all(|end| end.unsigned_abs() <= u32::MAX.into()) =>
            {
                code.small(word)
            }
            _ => Value::number(code.emit(Op::ToFloat, [word])),
        })
    }

    pub fn admit(self, code: &mut Translator, value: &Value) -> Flow<Operand> {
        match &self.slot.variable.domain {
            _ if self.slot.is_flag() => code.condition(value),
            Domain::Named(names) => code.index_among(names, value),
            domain if !domain.is_bounded() => code.whole(value, -LARGEST, LARGEST),
            domain => {
                let shift = domain.names_a_node();
                let [least, most] = self.bounds(code).map(|bound| code.int(Op::Add, bound, shift));
                code.whole(value, least, most).map(|whole| code.int(Op::Subtract, whole, shift))
            }
        }
    }

    /// The offset in a set of one of its possible members.
    pub fn place_of(self, code: &mut Translator, member: &Value) -> Flow<Operand> {
        let ([least, _], word) = (self.bounds(code), self.admit(code, member)?);
        Ok(code.int(Op::Subtract, word, least))
    }

    /// Whether the set holds the member at this offset, and that member.
    pub fn member_at(self, code: &mut Translator, offset: Operand) -> Flow<(Operand, Value)> {
        let ([least, _], held) = (self.bounds(code), self.word(code, offset));
        let (is_absent, word) = (code.int(Op::Equal, held, NO), code.int(Op::Add, least, offset));
        Ok((code.not(is_absent), self.show(code, word)?))
    }

    /// The variable, with plain tables for its collections. `which` tells it from other variables.
    pub fn to_tables(self, code: &mut Translator, which: usize) -> Flow<Value> {
        if !self.slot.variable.per_port {
            return self.entry_to_table(code, 2 * which);
        }
        let ports = code.new_table(2 * which + 1, Some([self.degree, NO]))?;
        code.times(self.degree, |code, port| {
            let entry = self.at_port(code, port).entry_to_table(code, 2 * which)?;
            code.append(&ports, &entry)
        })?;
        Ok(ports)
    }

    fn entry_to_table(self, code: &mut Translator, which: usize) -> Flow<Value> {
        match self.slot.variable.form {
            Form::Scalar => {
                let word = self.word(code, NO);
                self.show(code, word)
            }
            Form::Set => {
                let (width, members) = (self.entry_width(code), self.count_members(code)?);
                let set = code.new_table(which, Some([NO, members]))?;
                code.times(width, |code, offset| {
                    let (is_held, member) = self.member_at(code, offset)?;
                    code.when(is_held, |code| code.assign(&set, &member, &Kind::True.into()))
                })?;
                Ok(set)
            }
            Form::Array(_) | Form::List(_) => {
                let (length, first) = self.items(code)?;
                let list = code.new_table(which, Some([length, NO]))?;
                code.times(length, |code, index| {
                    let offset = code.int(Op::Add, first, index);
                    let word = self.word(code, offset);
                    self.show(code, word).and_then(|item| code.append(&list, &item))
                })?;
                Ok(list)
            }
        }
    }

    pub fn count_members(self, code: &mut Translator) -> Flow<Operand> {
        let width = self.entry_width(code);
        count(code, |code, add_one| {
            code.times(width, |code, offset| {
                self.member_at(code, offset).and_then(|(is_held, _)| code.when(is_held, add_one))
            })
        })
    }

    /// Stores `value` as the variable's words.
    pub fn take(self, code: &mut Translator, value: &Value, entries: Given) -> Flow<()> {
        if !self.slot.variable.per_port {
            return self.take_entry(code, value, entries);
        }
        each(code, value, self.degree, entries, |code, port, entry| {
            self.at_port(code, port).take_entry(code, entry, entries)
        })
    }

    fn take_entry(self, code: &mut Translator, value: &Value, entries: Given) -> Flow<()> {
        let width = self.entry_width(code);
        let put = |code: &mut Translator, offset, item: &Value| {
            self.admit(code, item).map(|word| self.store(code, offset, word))
        };
        let fill = |code: &mut Translator, word| {
            each_word(code, width, |code, offset| {
                self.store(code, offset, word);
                Ok(())
            })
        };
        match self.slot.variable.form {
            Form::Scalar => put(code, NO, value),
            Form::Array(_) => each(code, value, width, entries, put),
            Form::List(most) => {
                let length =
                    code.raw_length(value).and_then(|length| code.whole(&length, NO, i64::from(most)))?;
                // It depends on no node's ports.
                fill(
                    code,
                    self.slot.variable.domain.blank(faultgap_rules::Node { index: 0, degree: 1 }).into(),
                )?;
                self.store(code, NO, length);
                each(code, value, length, Given::All, |code, index, item| {
                    let offset = code.int(Op::Add, index, YES);
                    put(code, offset, item)
                })
            }
            Form::Set => {
                fill(code, NO)?;
                code.each_entry_of(value, |code, member, held| {
                    let (offset, held) = (self.place_of(code, member)?, code.condition(held)?);
                    self.store(code, offset, held);
                    Ok(())
                })
            }
        }
    }
}

/// How often `body` calls the function that it is given.
pub fn count(
    code: &mut Translator,
    body: impl FnOnce(&mut Translator, &dyn Fn(&mut Translator) -> Flow<()>) -> Flow<()>,
) -> Flow<Operand> {
    let counter = word::COUNTER;
    code.store(counter, NO);
    body(code, &|code| {
        let before = code.load(counter);
        let after = code.int(Op::Add, before, YES);
        code.store(counter, after);
        Ok(())
    })?;
    Ok(code.load(counter))
}

/// Shows `visit` the entries of a table whose keys are from 1 to `length`, with their places from 0.
fn each(
    code: &mut Translator,
    table: &Value,
    length: Operand,
    entries: Given,
    mut visit: impl FnMut(&mut Translator, Operand, &Value) -> Flow<()>,
) -> Flow<()> {
    if entries == Given::All {
        // A length is given only where there is no gap.
        code.raw_length(table).and_then(|given| code.whole(&given, length, length))?;
    }
    code.each_entry_of(table, |code, key, entry| {
        let key = code.whole(key, YES, length)?;
        let place = code.int(Op::Subtract, key, YES);
        visit(code, place, entry)
    })
}
