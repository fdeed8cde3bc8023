//! The ways into the compiled functions of one layer. Each follows its namesake in `guarded/machine.rs`.

use std::{cell::RefCell, rc::Rc};

use faultgap_compiler::{
    Constant, Entries, Entry, Flow, Kind, NO, Op, Operand, Stop, Translator, Value, YES,
};

use super::{arguments::Arguments, word};
use crate::{
    compiled::{
        all, required, store_columns, test,
        variables::{FEW_WORDS, each_word, find},
    },
    guarded::declaration::Function,
    variables::Given,
};

/// The answer of a function that makes no move.
pub const NO_MOVE: i64 = -1;

pub struct LayerEntries {
    /// These answer with the place of a name or [`NO_MOVE`], then a recipient's port or 0, and they write the new state.
    pub rule: Entry,
    pub on_link_up: Entry,
    /// These only write the new state.
    pub legitimate_start: Entry,
    pub receive: Entry,
    /// It answers with `legitimate`, `output_ok`, `is_leader` and `tokens`.
    pub judge: Entry,
    pub legitimate: Entry,
    pub digest: Entry,
    pub score: Entry,
    pub columns: Entry,
    /// As the layer has it.
    pub silent: bool,
}

pub struct Layer<'a> {
    pub arguments: &'a Arguments<'a>,
    /// By [`Function`].
    pub functions: Vec<Option<Constant>>,
    pub columns: Vec<Constant>,
    pub place: usize,
    /// Each name that a move of any layer may have.
    pub names: &'a RefCell<Vec<&'static str>>,
}

impl<'a> Layer<'a> {
    pub fn add_to(self, entries: &mut Entries<'a>) -> LayerEntries {
        let (silent, layer) = (self.arguments.frame.layers()[self.place].silent, Rc::new(self));
        let mut add = |write: fn(&Self, &mut Translator) -> Flow<()>| {
            let layer = layer.clone();
            entries.add(move |code| write(&layer, code))
        };
        LayerEntries {
            rule: add(Self::rule),
            on_link_up: add(Self::on_link_up),
            legitimate_start: add(|layer, code| layer.change(code, Function::LegitimateStart, 2)),
            receive: add(|layer, code| layer.change(code, Function::Receive, 0)),
            judge: add(Self::judge),
            legitimate: add(|layer, code| {
                layer.holds_here(code, Function::Legitimate, true).map(|fits| code.store(word::ANSWER, fits))
            }),
            digest: add(Self::digest),
            score: add(|layer, code| {
                all::score(code, layer.function(Function::Score), layer.variables(), false)
            }),
            columns: add(|layer, code| {
                store_columns(code, &layer.columns, all::object(layer.variables(), false), word::STATE)
            }),
            silent,
        }
    }

    fn function(&self, function: Function) -> Option<Constant> {
        self.functions[function as usize]
    }

    fn has(&self, function: Function) -> bool {
        self.function(function).is_some()
    }

    fn call<const N: usize>(
        &self,
        code: &mut Translator,
        function: Function,
        arguments: &[Value],
    ) -> Flow<[Value; N]> {
        code.call_for(&required(self.function(function))?, arguments)
    }

    /// How many it reads.
    fn variables(&self) -> usize {
        self.arguments.frame.readable(self.place).len()
    }

    fn me_and_neighbours(&self, with_digests: bool) -> [Value; 2] {
        [Arguments::me(self.place), Arguments::neighbours(self.place, with_digests)]
    }

    fn me_and_numbers(&self, code: &mut Translator, count: usize) -> Vec<Value> {
        let number = |place| {
            let argument = code.input(word::ARGUMENTS + place);
            code.small(argument)
        };
        [Arguments::me(self.place)].into_iter().chain((0..count).map(number)).collect()
    }

    fn rule(&self, code: &mut Translator) -> Flow<()> {
        code.store(word::HAS_DRAWN, NO);
        let arguments = self.me_and_neighbours(self.arguments.frame.guarded.stack.largest_digest.is_some());
        let (rule, is_short) = (
            required(self.function(Function::Rule))?,
            self.arguments.width(code).as_int().is_some_and(|width| width <= FEW_WORDS),
        );
        // For a long state, a copy of the code after each `return` would take too long to compile.
        match is_short {
            true => code.call_then(&rule, &arguments, |code, results| self.finish_rule(code, results)),
            false => code.call_for(&rule, &arguments).and_then(|results| self.finish_rule(code, results)),
        }
    }

    fn finish_rule(&self, code: &mut Translator, [name, changes, port]: [Value; 3]) -> Flow<()> {
        let has_drawn = code.load(word::HAS_DRAWN);
        self.store_recipient(code, &port)?;
        let (moves, is_giving) = (code.is_not(&name, Kind::Nil), code.is_not(&port, Kind::Nil));
        let is_left_to_chance = code.int(Op::Less, moves, has_drawn);
        let is_allowed = code.not(is_left_to_chance);
        code.guard(is_allowed)?;
        let always_counts = code.int(Op::Or, has_drawn, is_giving);
        self.store_move(code, &name, &changes, always_counts)
    }

    fn on_link_up(&self, code: &mut Translator) -> Flow<()> {
        let arguments = self.me_and_numbers(code, 1);
        let [name, changes] = self.call(code, Function::OnLinkUp, &arguments)?;
        code.store(word::ANSWER + 1, NO);
        self.store_move(code, &name, &changes, YES)
    }

    fn change(&self, code: &mut Translator, function: Function, numbers: usize) -> Flow<()> {
        let arguments = self.me_and_numbers(code, numbers);
        let [changes] = self.call(code, function, &arguments)?;
        self.store_changes(code, &changes)
    }

    fn digest(&self, code: &mut Translator) -> Flow<()> {
        let largest = self.arguments.frame.guarded.stack.largest_digest.ok_or(Stop)?;
        let [digest] = self.call(code, Function::Digest, &self.me_and_neighbours(false))?;
        code.whole(&digest, NO, i64::from(largest)).map(|digest| code.store(word::ANSWER, digest))
    }

    fn holds_here(&self, code: &mut Translator, function: Function, otherwise: bool) -> Flow<Operand> {
        match self.function(function) {
            None => Ok(otherwise.into()),
            function => test(code, function, &self.me_and_neighbours(false)),
        }
    }

    fn judge(&self, code: &mut Translator) -> Flow<()> {
        let fits = self.holds_here(code, Function::Legitimate, true)?;
        code.store(word::ANSWER, fits);
        code.store(word::ANSWER + 1, YES);
        let [if_wrong, if_well] = [true, false].map(|is_wrong| {
            self.has(Function::OutputOk) && self.arguments.frame.asks_for_outputs(self.place, is_wrong)
        });
        let is_asked = code.emit(Op::Select, [fits, if_well.into(), if_wrong.into()]);
        code.when(is_asked, |code| {
            self.holds_here(code, Function::OutputOk, true).map(|is_ok| code.store(word::ANSWER + 1, is_ok))
        })?;
        let leads = self.holds_here(code, Function::IsLeader, false)?;
        code.store(word::ANSWER + 2, leads);
        let mut tokens = NO;
        if self.has(Function::Tokens) {
            let [count] = self.call(code, Function::Tokens, &self.me_and_neighbours(false))?;
            tokens = code.whole(&count, NO, i64::from(u8::MAX))?;
        }
        code.store(word::ANSWER + 3, tokens);
        Ok(())
    }

    /// Its port from 1, or 0 for none.
    fn store_recipient(&self, code: &mut Translator, port: &Value) -> Flow<()> {
        let is_given = code.is_not(port, Kind::Nil);
        code.store(word::ANSWER + 1, NO);
        code.when(is_given, |code| {
            code.guard(self.has(Function::Receive).into())?;
            let degree = code.input(word::DEGREE);
            let port = code.whole(port, YES, degree)?;
            let index = code.int(Op::Subtract, port, YES);
            let (is_present, _) = self.arguments.record(code, index);
            code.guard(is_present).map(|()| code.store(word::ANSWER + 1, port))
        })
    }

    /// A move that changes nothing is no move, unless it `always_counts`.
    fn store_move(
        &self,
        code: &mut Translator,
        name: &Value,
        changes: &Value,
        always_counts: Operand,
    ) -> Flow<()> {
        code.store(word::ANSWER, NO_MOVE);
        let moves = code.is_not(name, Kind::Nil);
        code.when(moves, |code| {
            let place = self.place_of(code, name)?;
            self.store_changes(code, changes)?;
            let width = self.arguments.width(code);
            code.store(word::COUNTER, always_counts);
            each_word(code, width, |code, offset| {
                let old = code.int(Op::Add, offset, word::STATE);
                let new = code.int(Op::Add, old, width);
                let [old, new, so_far] = [code.input(old), code.load(new), code.load(word::COUNTER)];
                let difference = code.int(Op::Xor, old, new);
                let so_far = code.int(Op::Or, so_far, difference);
                code.store(word::COUNTER, so_far);
                Ok(())
            })?;
            let differences = code.load(word::COUNTER);
            let is_same = code.int(Op::Equal, differences, NO);
            let answer = code.emit(Op::Select, [is_same, NO_MOVE.into(), place]);
            code.store(word::ANSWER, answer);
            Ok(())
        })
    }

    /// The place among [`Self::names`] of the name that a move gets.
    fn place_of(&self, code: &mut Translator, name: &Value) -> Flow<Operand> {
        code.refuse_opaque(name)?;
        let (frame, mut names, mut place) = (self.arguments.frame, self.names.borrow_mut(), NO_MOVE.into());
        for case in name.cases() {
            let Kind::Text(text) = case.kind else { continue };
            // The machine counts the names that are put together, so it must see all of those.
            if frame.guarded.script.find(&code.spelling(text)).is_none() {
                code.unsupported("names a move with a string that it has put together");
            } else if let Ok(admitted) = frame.move_name(self.place, code.snapshot.bytes(text)) {
                let known = names.iter().position(|&known| known == admitted).unwrap_or_else(|| {
                    names.push(admitted);
                    names.len() - 1
                });
                let is_it = code.is(name, case.kind);
                place = code.emit(Op::Select, [is_it, known.into(), place]);
            }
        }
        let is_known = code.int(Op::Less, NO_MOVE, place);
        code.guard(is_known).map(|()| place)
    }

    fn store_changes(&self, code: &mut Translator, changes: &Value) -> Flow<()> {
        let (frame, width, degree) =
            (self.arguments.frame, self.arguments.width(code), code.input(word::DEGREE));
        let new = code.int(Op::Add, width, word::STATE);
        each_word(code, width, |code, offset| {
            let [from, to] = [word::STATE.into(), new].map(|state| code.int(Op::Add, offset, state));
            let old = code.input(from);
            code.store(to, old);
            Ok(())
        })?;
        let (slots, below) = (frame.readable(self.place), frame.layers()[self.place].variables.start);
        code.each_entry_of(changes, |code, name, value| {
            let store = |code: &mut Translator, name| {
                let name = code.spelling(name);
                code.guard(slots[..below].iter().all(|slot| slot.variable.name != name).into())?;
                find(code, slots, &name, new, degree)?
                    .take(code, value, Given::Changed)
                    .map(|()| Value::nil())
            };
            code.by_text(name, store).map(drop)
        })
    }
}
