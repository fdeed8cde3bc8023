//! What a rule for messages can use in compiled code. It follows `fault/passage.rs`.

use std::{cell::RefCell, collections::BTreeSet};

use faultgap_compiler::{Constant, Flow, Host, Kind, Object, Op, Operand, Stop, Translator, Value};

use super::{GET, LENGTH, SET, shared::Shared, word};
use crate::{compiled::draws, random::RANDOM};

/// The detail of each is its place in [`Shared`].
pub const VARIABLE: u8 = 0;
pub const TABLE: u8 = 1;

const MOST_TABLES: usize = 64;

pub struct Objects<'a> {
    pub shared: &'a Shared,
    pub nodes: u32,
    /// The frozen tables that turn out to change, and the variables.
    pub changed: RefCell<BTreeSet<u32>>,
    pub written: RefCell<BTreeSet<usize>>,
}

impl Objects<'_> {
    /// The kinds that the object may hold, once `new` is among them.
    fn kinds(
        &self,
        code: &mut Translator,
        Object { class, detail, .. }: Object,
        new: Option<&Value>,
    ) -> Flow<Vec<Kind>> {
        let first: BTreeSet<Kind> = match class {
            VARIABLE => [self.shared.variables[usize::from(detail)].2.kind()].into(),
            _ => {
                let table = code.snapshot.table(self.shared.tables[usize::from(detail)]).ok_or(Stop)?;
                table.entries.iter().map(|(_, value)| value.kind()).chain([Kind::Nil]).collect()
            }
        };
        if first.iter().any(|kind| matches!(kind, Kind::Host(..))) {
            return Err(code.unsupported("changes both a table and one within it"));
        }
        let new = new.into_iter().flat_map(Value::cases).map(|case| case.kind);
        code.kinds_kept(2 * usize::from(detail) + usize::from(class), first.into_iter().chain(new))
    }

    fn get(&self, code: &mut Translator, object: Object, key: &Value) -> Flow<Value> {
        let (kinds, [key_tag, key_bits]) = (self.kinds(code, object, None)?, code.encode(key)?);
        let encoded = match object.class {
            VARIABLE => [0, 1].map(|part| code.load(word::VARIABLES + 2 * usize::from(object.detail) + part)),
            _ => [
                code.ask(GET, [usize::from(object.detail).into(), key_tag, key_bits]),
                code.load(word::VALUE),
            ],
        };
        Ok(code.decode(encoded, kinds))
    }

    fn set(&self, code: &mut Translator, object: Object, key: &Value, value: &Value) -> Flow<()> {
        let (encoded, [key_tag, key_bits]) = (code.encode(value)?, code.encode(key)?);
        self.kinds(code, object, Some(value))?;
        let is_variable = object.class == VARIABLE;
        let address =
            if is_variable { word::VARIABLES + 2 * usize::from(object.detail) } else { word::VALUE };
        (address..).zip(encoded).for_each(|(address, part)| code.store(address, part));
        if is_variable {
            self.written.borrow_mut().insert(object.detail.into());
            return Ok(());
        } else if *value == Value::nil() {
            // The machine's table would not come out the same.
            return Err(code.unsupported("sets an entry of a lasting table to nil (false would do)"));
        }
        let is_there = code.is_not(value, Kind::Nil);
        code.guard(is_there)?;
        code.ask(SET, [usize::from(object.detail).into(), key_tag, key_bits]);
        Ok(())
    }
}

impl Host for Objects<'_> {
    fn call(&self, code: &mut Translator, name: &str, arguments: &[Value]) -> Flow<Vec<Value>> {
        let owner = arguments.first().and_then(Value::only).map(|owner| owner.kind);
        let is_method = matches!(owner, Some(Kind::Frozen(place)) if code.snapshot.table(place).is_some());
        Ok(vec![match name {
            RANDOM => draws::random(code, arguments)?,
            "now" => {
                let now = code.input(word::NOW);
                Value::number(code.emit(Op::FromBits, [now]))
            }
            "nodes" if is_method => Constant::number(self.nodes.into()).into(),
            _ => return Err(code.unsupported(format!("calls `{name}`"))),
        }])
    }

    fn field(&self, code: &mut Translator, object: Object, name: &str) -> Flow<Value> {
        let key = code.text(name);
        self.get(code, object, &key)
    }

    fn set_field(&self, code: &mut Translator, object: Object, name: &str, value: &Value) -> Flow<()> {
        let key = code.text(name);
        self.set(code, object, &key, value)
    }

    fn item(&self, code: &mut Translator, object: Object, key: Operand) -> Flow<Value> {
        self.get(code, object, &Value::number(key))
    }

    fn set_item(&self, code: &mut Translator, object: Object, key: Operand, value: &Value) -> Flow<()> {
        let is_number = code.emit(Op::FloatEqual, [key, key]);
        code.guard(is_number).and_then(|()| self.set(code, object, &Value::number(key), value))
    }

    fn length(&self, code: &mut Translator, table: Object) -> Flow<Operand> {
        Ok(code.ask(LENGTH, [usize::from(table.detail).into()]))
    }

    fn begin_visit(&self, code: &mut Translator, _: Object, _: bool) -> Flow<()> {
        Err(code.unsupported("loops over a lasting table that it changes"))
    }

    fn change_frozen(&self, code: &mut Translator, place: u32) -> Stop {
        // The table of globals is reached by its place, which cannot be replaced.
        let is_plain = code
            .snapshot
            .table(place)
            .is_some_and(|table| table.varies && !table.is_exotic && table.fallback.is_none());
        if is_plain && self.shared.tables.len() < MOST_TABLES {
            self.changed.borrow_mut().insert(place);
        }
        code.unsupported("changes a table that outlives the call")
    }

    fn is_variable(&self, class: u8) -> bool {
        class == VARIABLE
    }
}
