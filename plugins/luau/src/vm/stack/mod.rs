//! Calls through Luau's own stack. This module and its children are the only unsafe code. A rule that draws once for
//! each message takes 180 ns through `mlua`'s checked call, callback and interrupt, and about half of that here.
//!
//! # Invariants
//! - Scripts have no coroutines, so every callback runs on the main state, whose thread data is the [`Shared`] that
//!   [`Stack`] keeps alive. A callback runs only inside a call on that `Stack`.
//! - Luau raises errors as C++ exceptions, which may cross the `C-unwind` callbacks here and end in a protected call.
//!   Outside one, nothing here allocates in the machine or runs a metamethod, so nothing raises.
//! - Each frame has 20 free slots. No function here holds more than [`MOST_ARGUMENTS`] + 2, and each pops its own.
#![allow(unsafe_code)]

mod callbacks;
mod closures;
mod input;
mod values;

use std::{
    cell::Cell,
    ffi::{CStr, c_int, c_void},
    ptr::NonNull,
    rc::Rc,
};

use callbacks::{keys_in_order, note_line, serve, spend, step, weigh};
use faultgap_settings::ScriptLimits;
pub use input::InputTable;
use mlua::{Function, Lua, RegistryKey, Table, Value, ffi, lua_State};
pub use values::Values;
use values::see;

use super::{
    Argument, Error, Host, Plain, Result, Site, ValueRef,
    meter::{Meter, OUT_OF_MEMORY},
    sandbox::without_position,
};

const MOST_ARGUMENTS: usize = 12;
/// The results that a call keeps. Missing ones are nil.
const RESULTS: c_int = 3;

struct Shared {
    lua: Lua,
    meter: Meter,
    /// The host of the innermost call, unless it is serving a request.
    host: Cell<Option<NonNull<dyn Host>>>,
    /// The error on its way out, if the host raised it, and the script's stack at the time.
    error: Cell<Option<Error>>,
    sites: Cell<Vec<Site>>,
}

pub struct Stack {
    state: *mut lua_State,
    shared: Rc<Shared>,
    on_error: RegistryKey,
}

impl Stack {
    pub fn new(lua: &Lua, limits: ScriptLimits) -> Result<Self> {
        let (meter, host, error, sites) = (Meter::new(limits), None.into(), None.into(), Cell::default());
        let shared = Rc::new(Shared { lua: lua.clone(), meter, host, error, sites });
        let mut main = std::ptr::null_mut();
        // SAFETY: the pointer is read only by callbacks, during which this stack keeps `shared` alive.
        let on_error: Function = unsafe {
            lua.exec_raw((), |state| {
                main = state;
                ffi::lua_setthreaddata(state, Rc::as_ptr(&shared) as *mut c_void);
                ffi::lua_pushcfunction(state, note_line);
            })?
        };
        Ok(Self { state: main, shared, on_error: lua.create_registry_value(on_error)? })
    }

    pub fn start_meter(&self) {
        // SAFETY: `step` keeps the module's invariants.
        unsafe {
            self.shared.meter.start(&self.shared.lua, bytes_in_use(self.state));
            (*ffi::lua_callbacks(self.state)).interrupt = Some(step);
        }
    }

    /// The outer error is one that the script raised, with its stack from the innermost call.
    #[inline]
    pub(super) fn call<'a, T>(
        &self,
        function: &RegistryKey,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        host: &mut dyn Host,
        read: impl FnOnce(Values) -> T,
    ) -> std::result::Result<T, (Vec<Site>, Error)> {
        let Self { state, ref shared, .. } = *self;
        // SAFETY: the host's lifetime is erased only until the protected call returns, and it is not used otherwise
        // meanwhile. The pushes do not allocate.
        unsafe {
            let top = ffi::lua_gettop(state);
            push_kept(state, &self.on_error);
            push_kept(state, function);
            let mut count = 0;
            arguments.into_iter().take(MOST_ARGUMENTS).for_each(|argument| {
                count += 1;
                match argument {
                    Argument::Plain(plain) => push_plain(state, plain),
                    Argument::Kept(key) => _ = push_kept(state, key),
                }
            });
            let host = std::mem::transmute::<NonNull<dyn Host + '_>, NonNull<dyn Host>>(host.into());
            let (outer, steps) =
                (shared.host.replace(Some(host)), shared.meter.begin_call(bytes_in_use(state)));
            let status = ffi::lua_pcall(state, count, RESULTS, top + 1);
            shared.host.set(outer);
            shared.meter.end_call(steps);
            let result = match status {
                ffi::LUA_OK => Ok(read(Values { state, first: top + 2, count: RESULTS, lua: &shared.lua })),
                _ => Err(self.explain(status, see(state, -1))),
            };
            ffi::lua_settop(state, top);
            result
        }
    }

    #[cold]
    fn explain(&self, status: c_int, raised: ValueRef) -> (Vec<Site>, Error) {
        let error = self.shared.error.take().unwrap_or_else(|| match raised {
            _ if status == ffi::LUA_ERRMEM => OUT_OF_MEMORY.into(),
            ValueRef::Text(text) => without_position(&String::from_utf8_lossy(text)).into(),
            other => format!("the script raised {other} as an error").into(),
        });
        (self.shared.sites.take(), error)
    }

    /// Whether a limit has ended a call.
    pub fn is_exhausted(&self) -> bool {
        self.shared.meter.is_exhausted()
    }

    pub fn library(&self, names: &'static [&'static str]) -> Result<Table> {
        // SAFETY: `exec_raw` is a protected call. Each closure's upvalue is the address of a static name.
        Ok(unsafe {
            self.shared.lua.exec_raw((), |state| {
                ffi::lua_createtable(state, 0, names.len() as c_int);
                for name in names {
                    ffi::lua_pushlstring_(state, name.as_ptr().cast(), name.len());
                    ffi::lua_pushlightuserdata(state, std::ptr::from_ref(name) as *mut c_void);
                    ffi::lua_pushcclosure(state, serve, 1);
                    ffi::lua_rawset(state, -3);
                }
                ffi::lua_setreadonly(state, -1, 1);
            })?
        })
    }

    /// The function by which every `for ... in` finds its order.
    pub fn keys_in_order(&self) -> Result<Function> {
        // SAFETY: `keys_in_order` keeps the module's invariants.
        Ok(unsafe { self.shared.lua.create_c_function(keys_in_order)? })
    }

    /// `spend` and `weigh`, by which the library counts its work.
    pub fn work_counters(&self) -> Result<(Function, Function)> {
        let lua = &self.shared.lua;
        // SAFETY: both keep the module's invariants.
        Ok(unsafe { (lua.create_c_function(spend)?, lua.create_c_function(weigh)?) })
    }

    /// The name and value of one of the outer variables that `function` uses, counted from 1.
    pub fn upvalue(&self, function: &Function, index: u8) -> Result<Option<(String, Value)>> {
        let mut name = None;
        // SAFETY: `exec_raw` is a protected call, with the function at index 1.
        let (_, value): (Value, Value) = unsafe {
            self.shared.lua.exec_raw(function, |state| {
                if ffi::lua_tocfunction(state, 1)
                    .is_none_or(|own| own as usize != serve as *const () as usize)
                {
                    name = NonNull::new(ffi::lua_getupvalue(state, 1, index.into()).cast_mut());
                }
            })?
        };
        // SAFETY: the name lives as long as `function` does.
        Ok(name.map(|name| (unsafe { CStr::from_ptr(name.as_ptr()) }.to_string_lossy().into_owned(), value)))
    }

    #[inline]
    pub fn upvalue_is(&self, function: &RegistryKey, index: u8, value: &RegistryKey) -> bool {
        // SAFETY: `lua_getupvalue` pushes a value exactly when it returns a name.
        unsafe {
            let top = ffi::lua_gettop(self.state);
            push_kept(self.state, value);
            push_kept(self.state, function);
            let exists = !ffi::lua_getupvalue(self.state, -1, index.into()).is_null();
            let same = exists && ffi::lua_rawequal(self.state, -1, -3) != 0;
            ffi::lua_settop(self.state, top);
            same
        }
    }
}

#[inline]
unsafe fn push_kept(state: *mut lua_State, key: &RegistryKey) -> c_int {
    unsafe { ffi::lua_rawgeti_(state, ffi::LUA_REGISTRYINDEX, key.id()) }
}

#[inline]
unsafe fn push_plain(state: *mut lua_State, plain: Plain) {
    match plain {
        Plain::Flag(flag) => unsafe { ffi::lua_pushboolean(state, flag.into()) },
        Plain::Number(number) => unsafe { ffi::lua_pushnumber(state, number) },
    }
}

#[inline]
unsafe fn bytes_in_use(state: *mut lua_State) -> usize {
    unsafe { ffi::lua_totalbytes(state, -1) }
}
