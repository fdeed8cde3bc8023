//! Reads values where they lie on the stack.

use std::ffi::c_int;

use mlua::{Lua, Value, ffi, lua_State};

use crate::vm::{Result, ValueRef};

/// The arguments of a request, or the results of a call.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    pub(super) state: *mut lua_State,
    pub(super) first: c_int,
    pub(super) count: c_int,
    pub lua: &'a Lua,
}

impl<'a> Values<'a> {
    #[inline]
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// Counts work that the host does for the call under way. The script ends at its next step if that was too much.
    #[inline]
    pub fn spend(self, steps: usize) {
        // SAFETY: values exist only during a call on the stack that keeps the shared data alive.
        unsafe { super::callbacks::shared(self.state).meter.spend(steps) }
    }

    /// All but the first.
    #[inline]
    pub fn rest(self) -> Self {
        Self { first: self.first + 1, count: (self.count - 1).max(0), ..self }
    }

    /// Counted from 0. Past the end, nil.
    #[inline]
    pub fn get(self, place: usize) -> ValueRef<'a> {
        // SAFETY: the values stay on the stack for `'a`.
        if place < self.count() {
            unsafe { see(self.state, self.first + place as c_int) }
        } else {
            ValueRef::Nil
        }
    }

    /// Shows `visit` each key and value of the table at `place`. Anything else has none.
    #[inline]
    pub fn fields(self, place: usize, mut visit: impl FnMut(ValueRef, ValueRef) -> Result<()>) -> Result<()> {
        let (index, mut cursor) = (self.first + place as c_int, 0);
        if matches!(self.get(place), ValueRef::Table) {
            // SAFETY: it is a table, and each pair is popped only after its visit.
            unsafe {
                while let next @ 0.. = ffi::lua_rawiter(self.state, index, cursor) {
                    let visited = visit(see(self.state, -2), see(self.state, -1));
                    ffi::lua_pop(self.state, 2);
                    visited?;
                    cursor = next;
                }
            }
        }
        Ok(())
    }

    /// A handle on the value, for `mlua`'s checked interface.
    pub fn value(self, place: usize) -> Result<Value> {
        if place >= self.count() {
            return Ok(Value::Nil);
        }
        // SAFETY: one copy is pushed and popped.
        Ok(self.lua.exec_raw_lua(|raw| unsafe {
            ffi::lua_pushvalue(self.state, self.first + place as c_int);
            raw.pop()
        })?)
    }
}

#[inline]
pub(super) unsafe fn see<'a>(state: *mut lua_State, index: c_int) -> ValueRef<'a> {
    unsafe {
        match ffi::lua_type(state, index) {
            ffi::LUA_TNIL => ValueRef::Nil,
            ffi::LUA_TBOOLEAN => ValueRef::Flag(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TNUMBER => ValueRef::Number(ffi::lua_tonumber(state, index)),
            ffi::LUA_TSTRING => {
                let mut length = 0;
                let text = ffi::lua_tolstring(state, index, &mut length);
                ValueRef::Text(std::slice::from_raw_parts(text.cast(), length))
            }
            ffi::LUA_TTABLE => ValueRef::Table,
            ffi::LUA_TFUNCTION => ValueRef::Function,
            _ => ValueRef::Other,
        }
    }
}
