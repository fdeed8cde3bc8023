//! Looks into a machine's functions, where `mlua` has no way to.

use mlua::{Function, Value, ffi};

use super::callbacks::{note_step, serve};
use crate::vm::{Result, Vm};

impl Vm {
    /// Whether later calls tell their host of each instruction.
    pub fn go_step_by_step(&self, is_on: bool) {
        // SAFETY: `note_step` keeps the module's invariants.
        unsafe {
            (*ffi::lua_callbacks(self.stack.state)).debugstep = Some(note_step);
            ffi::lua_singlestep(self.stack.state, is_on.into());
        }
    }

    /// The outer variables that a function of the script uses, with their names.
    pub fn upvalues(&self, function: &Function) -> Result<Vec<(String, Value)>> {
        (1..=u8::MAX).map_while(|index| self.stack.upvalue(function, index).transpose()).collect()
    }

    /// `index` counts from 1.
    pub fn set_upvalue(&self, function: &Function, index: u8, value: Value) -> Result<()> {
        // SAFETY: `exec_raw` is a protected call. A function of the host's is left alone, since `serve` trusts its upvalue.
        unsafe {
            self.lua.exec_raw::<()>((function, value), |state| {
                if ffi::lua_iscfunction(state, 1) == 0 {
                    ffi::lua_setupvalue(state, 1, index.into());
                }
            })?;
        }
        Ok(())
    }

    /// The number of the function within its chunk's bytecode.
    pub fn prototype_of(&self, function: &Function) -> Result<usize> {
        // SAFETY: `exec_raw` is a protected call, with the function on top. The record has only numbers and pointers.
        unsafe {
            let mut record: ffi::lua_Debug = std::mem::zeroed();
            self.lua.exec_raw::<()>(function, |state| {
                _ = ffi::lua_getinfo(state, -1, c"p".as_ptr(), &mut record)
            })?;
            Ok(record.bytecodeid.try_into().map_err(|_| "it has no bytecode")?)
        }
    }

    /// What a function of a [library](Self::library) asks the host for.
    pub fn request_of(&self, function: &Function) -> Result<Option<&'static str>> {
        let mut name = None;
        // SAFETY: `exec_raw` is a protected call. Every closure of `serve` has the address of a static name as its upvalue.
        unsafe {
            self.lua.exec_raw::<()>(function, |state| {
                if ffi::lua_tocfunction(state, 1)
                    .is_some_and(|own| own as usize == serve as *const () as usize)
                {
                    ffi::lua_getupvalue(state, 1, 1);
                    name = Some(*ffi::lua_tolightuserdata(state, -1).cast::<&'static str>());
                }
            })?;
        }
        Ok(name)
    }
}
