//! Variables of any form as Luau's values, and back.

use faultgap_rules::{Domain, Form, Node, Variable};
use mlua::{Table, Value};

use super::Slot;
use crate::vm::{Plain, Result, ValueRef, Vm};

/// What a script may do with a collection.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// It is frozen, and to read an entry that it cannot have is an error.
    Read,
    /// It is a plain table.
    Write,
}

/// The entries that the table for an array or a per-port variable must have.
#[derive(Clone, Copy, PartialEq)]
pub enum Given {
    All,
    /// Those left out keep their values.
    Changed,
}

impl Slot {
    /// The variable, whose part of `node`'s values is `values`.
    pub fn value(&self, vm: &Vm, values: &[i64], node: Node, access: Access) -> Result<Value> {
        if !self.variable.per_port {
            return self.entry(vm, values, node, access);
        }
        let entries = values.chunks(self.variable.entry_width(node));
        self.sequence(vm, entries.map(|entry| self.entry(vm, entry, node, access)), access)
    }

    fn entry(&self, vm: &Vm, values: &[i64], node: Node, access: Access) -> Result<Value> {
        let sequence =
            |items: &[i64]| self.sequence(vm, items.iter().map(|&item| self.item(vm, item)), access);
        match self.variable.form {
            Form::Scalar => self.item(vm, values[0]),
            Form::Array(_) => sequence(values),
            Form::List(most) => sequence(&values[1..][..values[0].clamp(0, most.into()) as usize]),
            Form::Set => {
                let candidates = self.variable.domain.starts(node).zip(values);
                let members =
                    candidates.filter(|(_, held)| **held != 0).map(|(member, _)| self.item(vm, member));
                self.set(vm, members.collect::<Result<_>>()?, node, access)
            }
        }
    }

    fn item(&self, vm: &Vm, value: i64) -> Result<Value> {
        Ok(match (&self.variable.domain, self.show(value)) {
            (Domain::Named(names), _) => {
                Value::String(vm.lua.create_string(names.get(value as usize).unwrap_or(&names[0]))?)
            }
            (_, Plain::Flag(flag)) => Value::Boolean(flag),
            (_, Plain::Number(number)) => Value::Number(number),
        })
    }

    fn sequence(&self, vm: &Vm, items: impl Iterator<Item = Result<Value>>, access: Access) -> Result<Value> {
        let table = vm.lua.create_sequence_from(items.collect::<Result<Vec<_>>>()?)?;
        if access == Access::Read {
            let (name, length) = (self.variable.name, table.raw_len());
            let refuse = move |key: ValueRef| match length {
                0 => Err(format!("`{name}` is empty, so it has no entry {key}").into()),
                _ => Err(format!("`{name}` has the entries 1 to {length}, and not {key}").into()),
            };
            Vm::seal(&table, &vm.guard(refuse)?)?;
        }
        Ok(Value::Table(table))
    }

    fn set(&self, vm: &Vm, members: Vec<Value>, node: Node, access: Access) -> Result<Value> {
        let table = vm.lua.create_table_from(members.iter().map(|member| (member, true)))?;
        if access == Access::Read {
            let slot = self.clone();
            let guard = vm.guard(move |key| slot.member(key, node).map(|_| Some(false)))?;
            vm.count(&guard, members.len())?;
            vm.order(&guard, members)?;
            Vm::seal(&table, &guard)?;
        }
        Ok(Value::Table(table))
    }

    /// The place in a set of one of its possible members.
    fn member(&self, key: ValueRef, node: Node) -> Result<usize> {
        let member = self.admit(key, node).map_err(|error| format!("a member of {error}"))?;
        Ok((member - self.variable.domain.starts(node).start()) as usize)
    }

    /// The inverse of [`Self::value`], for what the variable can hold.
    pub fn take(&self, value: &Value, node: Node, values: &mut [i64], entries: Given) -> Result<()> {
        if !self.variable.per_port {
            return self.take_entry(value, node, values, entries);
        }
        let width = self.variable.entry_width(node);
        self.each(value, node.degree, entries, |port, entry| {
            self.take_entry(entry, node, &mut values[port * width..][..width], entries)
        })
    }

    fn take_entry(&self, value: &Value, node: Node, values: &mut [i64], entries: Given) -> Result<()> {
        let Variable { name, form, domain, .. } = &self.variable;
        let admit = |item: &Value| ValueRef::with(item, |item| self.admit(item, node));
        match *form {
            Form::Scalar => admit(value).map(|item| values[0] = item),
            Form::Array(length) => {
                self.each(value, length, entries, |place, item| admit(item).map(|item| values[place] = item))
            }
            Form::List(most) => {
                let length = self.table(value)?.raw_len();
                if length > most as usize {
                    return Err(format!("`{name}` holds at most {most} entries, not {length}").into());
                }
                values.fill(domain.blank(node));
                values[0] = length as i64;
                self.each(value, length as u32, Given::All, |place, item| {
                    admit(item).map(|item| values[1 + place] = item)
                })
            }
            Form::Set => {
                values.fill(0);
                for pair in self.table(value)?.pairs::<Value, Value>() {
                    let (member, Value::Boolean(held)) = pair? else {
                        return Err(format!("`{name}` is a set: write it as {{[value] = true}}").into());
                    };
                    values[ValueRef::with(&member, |member| self.member(member, node))?] = held.into();
                }
                Ok(())
            }
        }
    }

    fn table<'a>(&self, value: &'a Value) -> Result<&'a Table> {
        value
            .as_table()
            .ok_or_else(|| ValueRef::with(value, |seen| seen.is_not(self.variable.name, "a table")))
    }

    /// Shows `visit` the entries of a table whose keys are from 1 to `length`, with their places from 0.
    fn each(
        &self,
        value: &Value,
        length: u32,
        entries: Given,
        mut visit: impl FnMut(usize, &Value) -> Result<()>,
    ) -> Result<()> {
        let (name, mut count) = (self.variable.name, 0);
        for pair in self.table(value)?.pairs::<Value, Value>() {
            let (key, entry) = pair?;
            let place = ValueRef::with(&key, |key| {
                key.ordinal("", length)
                    .map_err(|_| format!("`{name}` has {length} entries, and none at {key}"))
            })?;
            visit(place as usize, &entry)?;
            count += 1;
        }
        match entries {
            Given::All if count < length => {
                Err(format!("`{name}` lacks some of its {length} entries").into())
            }
            _ => Ok(()),
        }
    }
}
