//! Reads and writes tables of any kind: those that compiled code makes, frozen ones, and the host's.

use super::{Case, Flow, Kind, Place, Site, Stop, Translator, Value, host::HOST_STEPS, loops::position};
use crate::{
    Constant, Text,
    ir::{Op, Operand},
    runtime::shape::ROOT,
};

impl Translator<'_> {
    pub fn index(&mut self, table: &Value, key: &Value) -> Flow<Value> {
        self.refuse_opaque(key)?;
        let table = &self.without(table, Kind::Nil)?;
        if self.frozen_tables(table).is_some() {
            return self.frozen_value(table, key);
        }
        self.map_cases(table, |this, table| match table.kind {
            Kind::Frozen(_) => this.frozen_value(&table.clone().into(), key),
            _ => this.map_cases(key, |this, key| match (table.kind, table.object(), key.kind) {
                (Kind::Table(site), ..) => this.own_value(site, table.word(), key),
                (_, Some(object), kind @ (Kind::Text(_) | Kind::Number)) => {
                    this.spend(HOST_STEPS);
                    let Kind::Text(name) = kind else { return this.host.item(this, object, key.word()) };
                    this.host.field(this, object, &this.spelling(name))
                }
                (kind, _, Kind::Text(name)) if kind.is_string() => this.method_of_strings(name),
                _ => Err(Stop),
            }),
        })
    }

    pub fn assign(&mut self, table: &Value, key: &Value, value: &Value) -> Flow<()> {
        self.refuse_opaque(key)?;
        if table.case(Kind::Table(ROOT)).is_some() {
            self.spend(HOST_STEPS);
        }
        let assign = |this: &mut Self, table: &Case, key: &Case| match (table.kind, table.object(), key.kind)
        {
            (_, _, Kind::Nil) => Err(Stop),
            (Kind::Table(ROOT), _, Kind::Text(name)) if this.host.is_constant(&this.spelling(name)) => {
                Err(Stop)
            }
            (Kind::Table(site), _, Kind::Text(name)) => this.set_field(site, table.word(), name, value),
            (Kind::Table(site), _, Kind::Number) => this.set_item(site, table.word(), key.word(), value),
            (Kind::Table(_), ..) => Err(this.unsupported("uses a key that is neither a number nor a string")),
            (Kind::Frozen(place), ..) => Err(this.host.change_frozen(this, place)),
            (_, Some(object), kind @ (Kind::Text(_) | Kind::Number)) => {
                this.spend(HOST_STEPS);
                let Kind::Text(name) = kind else {
                    return this.host.set_item(this, object, key.word(), value);
                };
                this.host.set_field(this, object, &this.spelling(name), value)
            }
            _ => Err(Stop),
        };
        self.for_case(table, |this, table| this.for_case(key, |this, key| assign(this, table, key)))
    }

    pub fn length(&mut self, table: &Value) -> Flow<Value> {
        self.refuse_opaque(table)?;
        let length = |this: &mut Self, case: &Case| match (case.kind, case.object()) {
            (Kind::Table(site), _) => this.table_length(site, case.word()),
            (Kind::Text(text), _) => Ok(this.snapshot.bytes(text).len().into()),
            (_, Some(object)) => {
                this.spend(HOST_STEPS);
                this.host.length(this, object)
            }
            _ => this.frozen_length(&case.clone().into()),
        };
        let length = match self.frozen_tables(table) {
            Some(_) => self.frozen_length(table)?,
            None => self.map_cases(table, |this, case| length(this, case).map(position))?.position(),
        };
        Ok(self.small(length))
    }

    fn own_value(&mut self, site: Site, table: Operand, key: &Case) -> Flow<Value> {
        let own = match key.kind {
            Kind::Text(name) => self.field(site, table, name)?,
            Kind::Number => self.item(site, table, key.word())?,
            // Compiled code never gives a table any other key.
            _ => Value::nil(),
        };
        let metatable = self.field(site, table, Text::METATABLE)?;
        if metatable == Value::nil() {
            return Ok(own);
        }
        let is_nil = self.is(&own, Kind::Nil);
        let look = |this: &mut Self, is_nil| match is_nil {
            true => this
                .map_cases(&metatable, |this, metatable| this.look_behind(metatable.kind, key))
                .map(|value| vec![value]),
            false => Ok(vec![own.narrowed(|kind| kind != Kind::Nil)]),
        };
        Ok(self.either(is_nil, look)?.remove(0))
    }

    /// What a table with this metatable gives for a key that it lacks.
    fn look_behind(&mut self, metatable: Kind, key: &Case) -> Flow<Value> {
        let Kind::Frozen(place) = metatable else { return Ok(Value::nil()) };
        let index = Constant::Text(self.snapshot.intern(b"__index"));
        match self.snapshot.table(place).filter(|table| !table.is_exotic).ok_or(Stop)?.get(index) {
            Some(behind) => self.index(&behind.into(), &key.clone().into()),
            None => Ok(Value::nil()),
        }
    }

    /// For a class: a metatable that was made while the script loaded, and whose only metamethod is a table as `__index`.
    pub(super) fn set_metatable(&mut self, table: &Value, metatable: &Value) -> Flow<()> {
        let is_class = |place| {
            let is_plain = |&(key, value): &(Constant, Constant)| match (key, value) {
                (Constant::Text(name), Constant::Frozen(behind))
                    if self.snapshot.bytes(name) == b"__index" =>
                {
                    self.snapshot.table(behind).is_some()
                }
                (Constant::Text(name), _) => !self.snapshot.bytes(name).starts_with(b"__"),
                _ => true,
            };
            self.snapshot
                .table(place)
                .is_some_and(|class| !class.is_exotic && class.entries.iter().all(is_plain))
        };
        if !self.frozen_tables(metatable).is_some_and(|places| places.into_iter().all(is_class)) {
            return Err(
                self.unsupported("sets a metatable that is new, or has more than a table as `__index`")
            );
        }
        self.for_case(table, |this, table| match table.kind {
            Kind::Table(site) if site != ROOT => {
                this.set_field(site, table.word(), Text::METATABLE, metatable)
            }
            _ => Err(this.unsupported("sets the metatable of a table that it has not made")),
        })
    }

    pub(super) fn field(&mut self, site: Site, table: Operand, name: Text) -> Flow<Value> {
        if !self.layout(site).fields.contains(&name) {
            return Ok(Value::nil());
        }
        let address = self.int(Op::Add, table, self.offset(site, Some(name)));
        self.read(Place::Field(site, name), address)
    }

    pub(super) fn set_field(&mut self, site: Site, table: Operand, name: Text, value: &Value) -> Flow<()> {
        self.spend(1);
        self.add_field(site, name, &Value::nil())?;
        let value = self.fit_to_keep(Place::Field(site, name), site, value)?;
        let address = self.int(Op::Add, table, self.offset(site, Some(name)));
        self.write(Place::Field(site, name), address, &value, self.layout(site).is_lasting)
    }
}
