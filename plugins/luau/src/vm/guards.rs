//! Metatables for the tables that the host shows to a script, so that a mistaken key is an error and not nil.

use faultgap_settings::Problem;
use mlua::{Function, Table, Value};

use super::{Error, Result, ValueRef, Vm};

/// The functions of `guards.luau`.
pub struct Guards {
    pub missing: Function,
    pub length: Function,
    pub members: Function,
}

impl Vm {
    /// `explain` gives what a key that the table lacks reads as, or says why it must not be read.
    pub fn guard(&self, explain: impl Fn(ValueRef) -> Result<Option<bool>> + 'static) -> Result<Table> {
        let explain = self.lua.create_function(move |_, key: Value| {
            Ok(ValueRef::with(&key, &explain)
                .map_or_else(|error| (None, Some(error.to_string())), |read| (read, None)))
        })?;
        Ok(self.lua.create_table_from([("__index", &self.guards.missing), ("explain", &explain)])?)
    }

    /// A guard for a table with these `fields`. Each of `absent` is a name, and why it cannot be read.
    pub fn guard_fields(
        &self,
        fields: Vec<&'static str>,
        absent: Vec<(&'static str, &'static str)>,
    ) -> Result<Table> {
        self.guard(move |key| {
            let reason = absent
                .iter()
                .find(|(name, _)| matches!(key, ValueRef::Text(text) if text == name.as_bytes()));
            Err(reason.map_or_else(
                || unknown("field", key, &fields),
                |(name, why)| format!("`{name}` {why}").into(),
            ))
        })
    }

    /// Makes `#` give `length`.
    pub fn count(&self, guard: &Table, length: usize) -> Result<()> {
        guard.raw_set("length", length)?;
        Ok(guard.raw_set("__len", &self.guards.length)?)
    }

    /// Makes a loop go through `members`, in this order.
    pub fn order(&self, guard: &Table, members: Vec<Value>) -> Result<()> {
        let members = self.lua.create_sequence_from(members)?;
        members.set_readonly(true);
        guard.raw_set("members", members)?;
        Ok(guard.raw_set("__iter", &self.guards.members)?)
    }

    /// Puts `table` under `guard`, and freezes both.
    pub fn seal(table: &Table, guard: &Table) -> Result<()> {
        table.set_readonly(false);
        table.set_metatable(Some(guard.clone()))?;
        table.set_readonly(true);
        guard.set_readonly(true);
        Ok(())
    }
}

/// The error for a key that is none of those `known`.
pub fn unknown(what: &str, key: ValueRef, known: &[impl AsRef<str>]) -> Error {
    match key {
        ValueRef::Text(name) => Problem::unknown(what, &String::from_utf8_lossy(name), known).into(),
        other => other.is_not(&format!("the name of a {what}"), "text"),
    }
}
