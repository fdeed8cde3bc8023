//! The objects that the host shows to compiled code. Collections and `all` are the same in every family of script.

use std::cell::RefCell;

use faultgap_compiler::{Constant, Flow, Host, Kind, NO, Object, Op, Operand, Stop, Translator, Value, YES};
use faultgap_rules::Form;

use super::{all, variables::Run};
use crate::{constants::Constants, variables::Slot};

/// The classes of object, and what each has as its detail and its words.
pub mod class {
    /// A variable with an entry for each port, and an array, a list or a set. Their slot; their address and degree.
    pub const PORTS: u8 = 0;
    pub const COLLECTION: u8 = 1;
    /// Twice the number of variables that it shows, plus 1 for the moment before a step.
    pub const ALL: u8 = 2;
    /// The first of those that each family has for itself.
    pub const OWN: u8 = 3;
}

/// What compiled code knows of the network.
pub struct Schema<'a> {
    pub slots: &'a [Slot],
    pub nodes: u32,
    pub has_leaders: bool,
    pub options: Constant,
    pub withheld: &'a [&'static str],
    /// The slots of the collections that have been shown.
    shown: RefCell<Vec<&'a Slot>>,
}

/// The objects of a schema, and those of one family.
pub struct Objects<'a> {
    pub schema: &'a Schema<'a>,
    pub own: &'a dyn Host,
}

impl<'a> Schema<'a> {
    pub fn new(
        slots: &'a [Slot],
        constants: &Constants,
        options: Constant,
        withheld: &'a [&'static str],
    ) -> Self {
        let (nodes, has_leaders) = (constants.graph.node_count(), constants.has_leaders);
        Self { slots, nodes, has_leaders, options, withheld, shown: RefCell::default() }
    }

    /// A variable that may only be read.
    pub fn value(&self, code: &mut Translator, run: Run<'a>) -> Flow<Value> {
        if run.slot.variable.per_port { Ok(self.object(class::PORTS, run)) } else { self.entry(code, run) }
    }

    fn entry(&self, code: &mut Translator, run: Run<'a>) -> Flow<Value> {
        if run.slot.variable.form != Form::Scalar {
            return Ok(self.object(class::COLLECTION, run));
        }
        let word = run.word(code, NO);
        run.show(code, word)
    }

    fn object(&self, class: u8, Run { slot, address, degree }: Run<'a>) -> Value {
        let mut shown = self.shown.borrow_mut();
        let detail = shown.iter().position(|&known| std::ptr::eq(known, slot)).unwrap_or_else(|| {
            shown.push(slot);
            shown.len() - 1
        });
        Object { class, detail: detail as u16, words: [address, degree] }.into()
    }

    fn run(&self, Object { class, detail, words: [address, degree] }: Object) -> Option<Run<'a>> {
        (class < class::ALL).then(|| Run { slot: self.shown.borrow()[usize::from(detail)], address, degree })
    }

    fn set(&self, object: Object) -> Option<Run<'a>> {
        self.run(object)
            .filter(|run| object.class == class::COLLECTION && run.slot.variable.form == Form::Set)
    }

    /// Of anything but a set.
    fn item_at(&self, code: &mut Translator, object: Object, run: Run<'a>, index: Operand) -> Flow<Value> {
        if object.class == class::PORTS {
            let entry = run.at_port(code, index);
            return self.entry(code, entry);
        }
        let offset = code.int(Op::Add, index, matches!(run.slot.variable.form, Form::List(_)));
        let word = run.word(code, offset);
        run.show(code, word)
    }
}

fn holds(code: &mut Translator, set: Run, member: &Value) -> Flow<Value> {
    let offset = set.place_of(code, member)?;
    set.member_at(code, offset).map(|(is_held, _)| code.flag(is_held))
}

impl Host for Objects<'_> {
    fn call(&self, code: &mut Translator, name: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
        match all::METHODS.iter().position(|&method| method == name) {
            Some(method) => Ok(vec![all::call(self.schema, code, method, arguments)?]),
            None => self.own.call(code, name, arguments),
        }
    }

    fn field(&self, code: &mut Translator, object: Object, name: &str) -> Flow<Value> {
        match object.class {
            class::ALL => all::field(self.schema, code, object, name),
            class::OWN.. => self.own.field(code, object, name),
            _ => {
                let member = code.text(name);
                holds(code, self.schema.set(object).ok_or(Stop)?, &member)
            }
        }
    }

    fn item(&self, code: &mut Translator, object: Object, key: Operand) -> Flow<Value> {
        let Some(run) = self.schema.run(object) else { return self.own.item(code, object, key) };
        if self.schema.set(object).is_some() {
            return holds(code, run, &Value::number(key));
        }
        let length = self.length(code, object)?;
        let key = code.whole(&Value::number(key), YES, length)?;
        let index = code.int(Op::Subtract, key, YES);
        self.schema.item_at(code, object, run, index)
    }

    fn length(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        match self.schema.run(object) {
            None => self.own.length(code, object),
            Some(run) if object.class == class::PORTS => Ok(run.degree),
            Some(run) if self.schema.set(object).is_some() => run.count_members(code),
            Some(run) => Ok(run.items(code)?.0),
        }
    }

    fn begin_visit(&self, code: &mut Translator, object: Object, is_ipairs: bool) -> Flow<()> {
        match self.schema.run(object) {
            None => self.own.begin_visit(code, object, is_ipairs),
            Some(_) => code.guard((!is_ipairs || self.schema.set(object).is_none()).into()),
        }
    }

    fn span(&self, code: &mut Translator, object: Object) -> Flow<Operand> {
        self.schema
            .set(object)
            .map(|set| Ok(set.entry_width(code)))
            .unwrap_or_else(|| self.length(code, object))
    }

    fn entry(&self, code: &mut Translator, object: Object, at: Operand) -> Flow<(Operand, [Value; 2])> {
        match self.schema.run(object) {
            None => self.own.entry(code, object, at),
            Some(set) if self.schema.set(object).is_some() => {
                set.member_at(code, at).map(|(is_held, member)| (is_held, [member, Kind::True.into()]))
            }
            Some(run) => Ok((YES, [code.key_of(at), self.schema.item_at(code, object, run, at)?])),
        }
    }

    fn is_list(&self, object: Object) -> bool {
        self.schema
            .run(object)
            .map_or_else(|| self.own.is_list(object), |_| self.schema.set(object).is_none())
    }

    fn is_constant(&self, name: &str) -> bool {
        self.own.is_constant(name)
    }

    fn has_identity(&self, class: u8) -> bool {
        class >= class::OWN && self.own.has_identity(class)
    }
}
