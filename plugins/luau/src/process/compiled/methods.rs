//! A node's methods in compiled code, and the list of nodes that a column gets. It follows `process/messages.rs` and
//! the machine's host. What a handler does is written to the outbox, and is carried out only if it does not bail.

use std::cell::Cell;

use faultgap_compiler::{Flow, Host, Kind, NO, Object, Op, Operand, Stop, Translator, Value, YES};

use super::{Layout, action, service, word};
use crate::{
    compiled::{
        draws,
        objects::class::OWN,
        span,
        variables::{count, find, runs},
    },
    process::{
        declaration::{Function, METHODS, NUMBERED_TIMERS},
        frame::Frame,
    },
    random::RANDOM,
    variables::Given,
};

/// The live nodes.
const NODES: u8 = OWN;

/// What the function that is being compiled may do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Permission {
    Compute,
    Draw,
    Act,
}

pub struct Methods<'a> {
    pub frame: &'a Frame,
    pub layout: Layout,
    pub permission: Cell<Permission>,
}

impl Methods<'_> {
    pub fn nodes() -> Value {
        Object { class: NODES, detail: 0, words: [NO; 2] }.into()
    }

    /// Adds an action and its target to the outbox, and gives the address of the `words` that follow them.
    fn post(&self, code: &mut Translator, action: usize, target: Operand, words: Operand) -> Flow<Operand> {
        let start = code.load(word::POSTED);
        let [second, rest] = [1usize, 2].map(|offset| code.int(Op::Add, start, offset));
        let end = code.int(Op::Add, rest, words);
        let fits = code.int(Op::Less, end, self.layout.nodes);
        code.guard(fits)?;
        code.store(start, action);
        code.store(second, target);
        code.store(word::POSTED, end);
        Ok(rest)
    }

    fn send(&self, code: &mut Translator, action: usize, port: Operand, arguments: &[Value]) -> Flow<()> {
        code.guard(self.frame.definition.has(Function::OnMessage).into())?;
        let post = |code: &mut Translator, kind: usize| {
            self.post(code, action + kind * action::COUNT, port, self.frame.kinds.width(kind).into())
        };
        if self.frame.kinds[0].name.is_none() {
            code.guard((arguments.len() == self.frame.kinds[0].fields.len()).into())?;
            let address = post(code, 0)?;
            let mut fields =
                runs(code, &self.frame.kinds[0].fields, address, NO).0.into_iter().zip(arguments);
            return fields.try_for_each(|(field, value)| field.take(code, value, Given::All));
        }
        let (name, table) = match arguments {
            [name] => (name, &Value::nil()),
            [name, table] => (name, table),
            _ => return Err(Stop),
        };
        let compose = |code: &mut Translator, name| {
            let name = code.spelling(name);
            let kind = self.frame.kinds.iter().position(|kind| kind.name == Some(&name)).ok_or(Stop)?;
            let (address, fields, is_given) =
                (post(code, kind)?, &self.frame.kinds[kind].fields, code.is_not(table, Kind::Nil));
            let given = count(code, |code, add_one| {
                let take = |code: &mut Translator, name: &Value, value: &Value| {
                    code.by_text(name, |code, name| {
                        let name = code.spelling(name);
                        find(code, fields, &name, address, NO)?
                            .take(code, value, Given::All)
                            .map(|()| Value::nil())
                    })?;
                    add_one(code)
                };
                code.when(is_given, |code| code.each_entry_of(table, take))
            })?;
            let is_whole = code.int(Op::Equal, given, fields.len());
            code.guard(is_whole).map(|()| Value::nil())
        };
        code.by_text(name, compose).map(drop)
    }

    fn timer(&self, code: &mut Translator, given: &Value) -> Flow<Operand> {
        match self.frame.definition.timers {
            [] => code
                .whole(given, YES, i64::from(NUMBERED_TIMERS))
                .map(|number| code.int(Op::Subtract, number, YES)),
            names => code.index_among(names, given),
        }
    }
}

impl Host for Methods<'_> {
    fn call(&self, code: &mut Translator, name: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
        if name == RANDOM {
            code.guard((self.permission.get() >= Permission::Draw).into())?;
            return Ok(vec![draws::random(code, arguments)?]);
        } else if !METHODS.contains(&name) {
            return Err(code.unsupported(format!("calls `{name}`")));
        }
        let (node, arguments) = arguments.split_first().ok_or(Stop)?;
        for case in node.cases().iter().filter(|case| !matches!(case.kind, Kind::Table(_))) {
            let is_other = code.is_not(node, case.kind);
            code.guard(is_other)?;
        }
        code.guard((self.permission.get() == Permission::Act).into())?;
        let degree = code.input(word::DEGREE);
        match (name, arguments) {
            ("send", [port, rest @ ..]) => {
                code.whole(port, YES, degree).and_then(|port| self.send(code, action::SEND, port, rest))?
            }
            ("broadcast", _) => {
                let steps = code.int(Op::Multiply, degree, STEPS_PER_NEIGHBOUR);
                code.charge(steps).and_then(|()| self.send(code, action::BROADCAST, NO, arguments))?;
            }
            ("set_timer", [timer, delay, ..]) => {
                code.guard(self.frame.definition.has(Function::OnTimer).into())?;
                let (timer, delay) = (self.timer(code, timer)?, span(code, delay)?);
                self.post(code, action::SET_TIMER, timer, YES).map(|address| code.store(address, delay))?;
            }
            ("cancel_timer", [timer, ..]) => {
                _ = self
                    .timer(code, timer)
                    .and_then(|timer| self.post(code, action::CANCEL_TIMER, timer, NO))?
            }
            ("now" | "read_clock", _) => {
                let time = code.ask(if name == "now" { service::NOW } else { service::CLOCK }, []);
                return Ok(vec![Value::number(code.emit(Op::FromBits, [time]))]);
            }
            _ => return Err(Stop),
        }
        Ok(vec![Value::nil()])
    }

    fn item(&self, code: &mut Translator, object: Object, key: Operand) -> Flow<Value> {
        let (index, length) = (code.index_of(key), self.length(code, object)?);
        let (is_there, (_, [_, node])) =
            (code.int(Op::Below, index, length), self.entry(code, object, index)?);
        Ok(code.select(is_there, &node, &Value::nil()))
    }

    fn length(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        code.guard((object.class == NODES).into()).map(|()| code.input(word::ARGUMENTS))
    }

    fn begin_visit(&self, code: &mut Translator, object: Object, _: bool) -> Flow<()> {
        self.length(code, object).and_then(|length| code.charge(length))
    }

    fn entry(&self, code: &mut Translator, _: Object, at: Operand) -> Flow<(Operand, [Value; 2])> {
        let address = code.int(Op::Add, at, self.layout.nodes);
        let root = code.input(address);
        Ok((YES, [code.key_of(at), code.root(root)]))
    }

    fn is_constant(&self, name: &str) -> bool {
        self.frame.is_constant(name)
    }

    fn is_list(&self, object: Object) -> bool {
        object.class == NODES
    }
}

/// At least what the machine counts for a broadcast.
const STEPS_PER_NEIGHBOUR: i64 = 16;
