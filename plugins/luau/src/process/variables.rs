//! A node's declared variables, which on the machine are fields of its table.

use std::collections::HashMap;

use faultgap_rules::{Form, Node, Slots, Variable};
use mlua::{RegistryKey, Table, Value};

use super::{
    machine::{Interpreter, Machine},
    misfits,
};
use crate::{
    notes,
    variables::{Access, Given, Slot, runs, width},
    vm::{Error, Result, Site, ValueRef},
};

impl Interpreter<'_> {
    /// Copies the node's variables out of its table, and gives each to `report` with any error. A number that one
    /// cannot hold is an error, and is copied as nearly as can be.
    fn read(
        self,
        node: Node,
        table: &RegistryKey,
        state: &mut [i64],
        mut report: impl FnMut(&Slot, Option<Error>),
    ) {
        let Machine { vm, variables, .. } = self.machine;
        for ((slot, run), key) in runs(&self.frame.slots, node).zip(variables.iter()) {
            let values = &mut state[run];
            let read = match slot.variable.is_scalar() {
                true => vm.look(table, key, |value| {
                    if let (ValueRef::Number(number), true) = (value, slot.is_plain()) {
                        values[0] = number as i64;
                    }
                    slot.admit(value, node).map(|value| values[0] = value)
                }),
                false => self
                    .table(table)
                    .and_then(|table| slot.take(&table.raw_get(key)?, node, values, Given::All)),
            };
            report(slot, read.err());
        }
    }

    /// An error names the line that gave the value, if that is known, and otherwise the variable's declaration.
    pub fn reveal(
        self,
        node: Node,
        table: &RegistryKey,
        state: &mut Slots,
    ) -> std::result::Result<(), String> {
        let mut first = None;
        self.read(node, table, state, |slot, error| {
            first = first.take().or(error.map(|error| (slot.variable.name, error)))
        });
        let Some((name, error)) = first else { return Ok(()) };
        misfits::suspect(node.index);
        let (script, misfits) = (&self.frame.definition.script, &mut *self.machine.misfits.borrow_mut());
        let declared = misfits.declared.entry(name).or_insert_with(|| {
            let line = ['"', '\''].iter().find_map(|quote| script.find(&format!("{quote}{name}{quote}")));
            let line = line.unwrap_or_else(|| script.path().to_owned());
            notes::tell(format!(
                "{line}: `{name}` is given a value that it is not declared to hold. That is an error once a fault or a test of `all` reads it, and until then trials run more slowly"
            ));
            line
        });
        Err(format!(
            "{}: {error}",
            misfits.assigned.get(&(node.index, name)).map_or(&*declared, |(_, line)| line)
        ))
    }

    pub fn note_misfits(self, node: Node, table: &RegistryKey, line: &Site) {
        let (state, misfits) =
            (&mut vec![0; width(&self.frame.slots, node)], &mut self.machine.misfits.borrow_mut().assigned);
        self.read(node, table, state, |slot, error| {
            let key = (node.index, slot.variable.name);
            match error.map(|error| error.to_string()) {
                None => _ = misfits.remove(&key),
                Some(error) if misfits.get(&key).is_some_and(|(known, _)| *known == error) => {}
                Some(error) => _ = misfits.insert(key, (error, self.machine.vm.position(line))),
            }
        });
    }

    /// Gives the node these variables, and the options of its mode.
    pub fn write(self, node: Node, table: &RegistryKey, state: &Slots) {
        let mut old = state.clone();
        self.read(node, table, &mut old, |_, _| {});
        self.machine.vm.attempt(self.overwrite(node, table, state, Some(&old)));
    }

    /// Leaves alone the variables that are as in `old`.
    pub fn overwrite(
        self,
        node: Node,
        table: &RegistryKey,
        state: &Slots,
        old: Option<&Slots>,
    ) -> Result<()> {
        let (Machine { vm, variables, options, .. }, table) = (self.machine, self.table(table)?);
        for ((slot, run), key) in runs(&self.frame.slots, node).zip(variables.iter()) {
            if old.is_none_or(|old| old[run.clone()] != state[run.clone()]) {
                table.raw_set(key, slot.value(vm, &state[run], node, Access::Write)?)?;
            }
        }
        let metatable = table.metatable().ok_or("a node has lost its metatable")?;
        let constants: Table = metatable.raw_get("__index")?;
        if !self.frame.is_checked {
            constants.raw_set("options", self.mode.unwrap_or(options))?;
        } else if old.is_none() {
            // A new node. A check has no modes.
            metatable.set_readonly(true);
            constants.set_readonly(true);
        }
        Ok(())
    }

    /// What a node of a check holds that the values of its variables do not tell, in words.
    pub fn undeclared(self, table: &RegistryKey) -> Result<Option<String>> {
        let (table, frame) = (self.table(table)?, self.frame);
        let mut others = Vec::new();
        table.for_each(|key: Value, value: Value| {
            let name = key.to_string()?;
            // Off a ring, a node is made with these two.
            let is_blank = matches!(&*name, "left" | "right") && value == Value::Boolean(false);
            let is_declared = frame.slots.iter().any(|slot| slot.variable.name == name);
            others.extend((!is_blank && !is_declared).then_some(name));
            Ok(())
        })?;
        if let Some(field) = others.iter().min() {
            return Ok(Some(format!("the field `{field}`, which is not among its `variables`")));
        } else if !table.metatable().is_some_and(|metatable| metatable.is_readonly()) {
            return Ok(Some("a metatable of its own on a node".to_owned()));
        }
        let mut owners = HashMap::new();
        for &Variable { name, form, .. } in frame.slots.iter().map(|slot| &slot.variable) {
            let mut pending = vec![table.raw_get::<Value>(name)?];
            while let Some(value) = pending.pop() {
                if form == Form::Set && value == Value::Boolean(false) {
                    return Ok(Some(format!("`false` in the set `{name}`, which a loop can tell from nil")));
                }
                let Value::Table(part) = value else { continue };
                return Ok(Some(match owners.insert(part.to_pointer(), name) {
                    Some(other) if other == name => format!("one table in two places of `{name}`"),
                    Some(other) => format!("one table in both `{other}` and `{name}`"),
                    None if part.is_readonly() => {
                        format!("a shared or frozen table in `{name}`, in place of a copy")
                    }
                    None if part.metatable().is_some() => format!("a metatable in `{name}`"),
                    None => {
                        pending.extend(part.pairs::<Value, Value>().flatten().map(|(_, entry)| entry));
                        continue;
                    }
                }));
            }
        }
        Ok(None)
    }
}
