//! Frozen tables whose fields the host rewrites between calls.

use std::{cell::Cell, rc::Rc};

use mlua::{IntoLua, RegistryKey, Table, Value, ffi};

use super::{push_kept, push_plain, values::see};
use crate::vm::{Plain, Result, ValueRef, Vm};

/// Its fields are never nil, so rewriting them never allocates.
pub struct InputTable {
    pub table: RegistryKey,
    keys: Rc<[RegistryKey]>,
    shown: Box<[Cell<Plain>]>,
}

impl Vm {
    /// The keys of a kind of [`InputTable`].
    pub fn keys<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Rc<[RegistryKey]>> {
        names.into_iter().map(|name| self.keep(name)).collect()
    }

    /// Freezes `table`, with a field for each of `keys`, under a [`guard`](Self::guard).
    pub fn input_table(&self, table: &Table, keys: &Rc<[RegistryKey]>, guard: &Table) -> Result<InputTable> {
        keys.iter().try_for_each(|key| table.raw_set(key, false))?;
        Self::seal(table, guard)?;
        let shown = vec![Cell::new(Plain::Flag(false)); keys.len()].into();
        Ok(InputTable { table: self.keep(table)?, keys: keys.clone(), shown })
    }

    /// Moves a field to a key that is a table. The guard then refuses each look for it, and since the order of
    /// such keys is not fixed, no loop or `next` may go through the input.
    pub fn withhold(&self, input: &mut InputTable, name: &str) -> Result<()> {
        let (table, hidden): (Table, _) = (self.lua.registry_value(&input.table)?, self.lua.create_table()?);
        let rekey = |key| {
            let key: Value = self.lua.registry_value(key)?;
            if key.as_string().is_some_and(|key| key == name) { self.keep(&hidden) } else { self.keep(key) }
        };
        input.keys = input.keys.iter().map(rekey).collect::<Result<_>>()?;
        table.set_readonly(false);
        table.raw_set(hidden, table.raw_get::<Option<Value>>(name)?.unwrap_or(Value::Boolean(false)))?;
        table.raw_set(name, Value::Nil)?;
        table.set_readonly(true);
        Ok(())
    }

    /// Sets a field of a frozen table, other than those that [`fill`](Self::fill) does.
    pub fn rewrite(&self, table: &RegistryKey, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        let table: Table = self.lua.registry_value(table)?;
        table.set_readonly(false);
        let written = table.raw_set(key, value);
        table.set_readonly(true);
        Ok(written?)
    }

    /// Shows `look` one field of any table.
    #[inline]
    pub fn look<T>(&self, table: &RegistryKey, key: &RegistryKey, look: impl FnOnce(ValueRef) -> T) -> T {
        let state = self.stack.state;
        // SAFETY: a raw read of a table neither allocates nor raises, and the value is popped only after the look.
        unsafe {
            assert_eq!(push_kept(state, table), ffi::LUA_TTABLE);
            push_kept(state, key);
            ffi::lua_rawget(state, -2);
            let found = look(see(state, -1));
            ffi::lua_pop(state, 2);
            found
        }
    }

    /// Sets the input's fields, in the order of its keys.
    #[inline]
    pub fn fill(&self, input: &InputTable, values: impl IntoIterator<Item = Plain>) {
        let (state, mut field, mut open) = (self.stack.state, 0, false);
        // SAFETY: the table has all these keys, and no script can remove one from a frozen table.
        unsafe {
            values.into_iter().for_each(|value| {
                if input.shown[field].replace(value) != value {
                    if !std::mem::replace(&mut open, true) {
                        assert_eq!(push_kept(state, &input.table), ffi::LUA_TTABLE);
                        ffi::lua_setreadonly(state, -1, 0);
                    }
                    push_kept(state, &input.keys[field]);
                    push_plain(state, value);
                    ffi::lua_rawset(state, -3);
                }
                field += 1;
            });
            if open {
                ffi::lua_setreadonly(state, -1, 1);
                ffi::lua_pop(state, 1);
            }
        }
    }
}
