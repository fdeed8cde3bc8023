//! Calls through Luau's own stack. This is the only unsafe code. A rule that draws once for each message was measured
//! at 180 ns through `mlua`'s checked call, callback and interrupt, which is about twice what it costs here.
//!
//! # Invariants
//! - Scripts have no coroutines, so every callback runs on the main state, whose thread data is the [`Shared`] that
//!   [`Stack`] keeps alive. A callback runs only inside a call on that `Stack`.
//! - Luau raises errors as C++ exceptions, which may cross the `C-unwind` callbacks here and end in a protected call.
//!   Outside one, nothing here allocates in the machine or runs a metamethod, so nothing raises.
//! - Each frame has 20 free slots. No function here holds more than [`MOST_ARGUMENTS`] + 2, and each pops its own.
#![allow(unsafe_code)]

use std::{
    cell::Cell,
    ffi::{CStr, c_int, c_void},
    fmt,
    ptr::NonNull,
    rc::Rc,
};

use faultgap_settings::ScriptLimits;
use mlua::{Function, Lua, RegistryKey, Table, Value, ffi, lua_State};

use super::{
    Answer, Argument, Error, Host, NoHost, Plain, Result,
    meter::{Meter, OUT_OF_MEMORY},
    sandbox::{CHUNK, without_position},
};

const MOST_ARGUMENTS: usize = 12;
/// The results that a call keeps. Missing ones are nil.
const RESULTS: c_int = 3;

struct Shared {
    lua: Lua,
    meter: Meter,
    /// The host of the innermost call, unless it is serving a request.
    host: Cell<Option<NonNull<dyn Host>>>,
    /// The error on its way out, if the host raised it, and the script's line at the time.
    error: Cell<Option<Error>>,
    line: Cell<Option<u32>>,
}

pub struct Stack {
    state: *mut lua_State,
    shared: Rc<Shared>,
    on_error: RegistryKey,
}

/// A frozen table whose fields the host rewrites between calls. They are never nil, so that never allocates.
pub struct Sheet {
    pub table: RegistryKey,
    keys: Rc<[RegistryKey]>,
    shown: Box<[Cell<Plain>]>,
}

/// The arguments of a request, or the results of a call.
#[derive(Clone, Copy)]
pub struct Values<'a> {
    state: *mut lua_State,
    first: c_int,
    count: c_int,
    pub lua: &'a Lua,
}

/// A look at one value.
#[derive(Clone, Copy)]
pub enum Seen<'a> {
    Nil,
    Flag(bool),
    Number(f64),
    Text(&'a [u8]),
    Table,
    Function,
    Other,
}

impl Stack {
    pub fn new(lua: &Lua, limits: ScriptLimits) -> Result<Self> {
        let (meter, host, error, line) = (Meter::new(limits), None.into(), None.into(), None.into());
        let shared = Rc::new(Shared { lua: lua.clone(), meter, host, error, line });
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

    /// The outer error is one that the script raised, with its line.
    #[inline]
    pub fn call<'a, T>(
        &self,
        function: &RegistryKey,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        host: &mut dyn Host,
        read: impl FnOnce(Values) -> T,
    ) -> std::result::Result<T, (Option<u32>, Error)> {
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
    fn explain(&self, status: c_int, raised: Seen) -> (Option<u32>, Error) {
        let error = self.shared.error.take().unwrap_or_else(|| match raised {
            _ if status == ffi::LUA_ERRMEM => OUT_OF_MEMORY.into(),
            Seen::Text(text) => without_position(&String::from_utf8_lossy(text)).into(),
            other => format!("the script raised {other} as an error").into(),
        });
        (self.shared.line.take(), error)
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

    /// The function that every `for ... in` passes its operands through.
    pub fn order_check(&self) -> Result<Function> {
        // SAFETY: `check_order` keeps the module's invariants.
        Ok(unsafe { self.shared.lua.create_c_function(check_order)? })
    }

    pub fn sheet(&self, table: &Table, keys: &Rc<[RegistryKey]>) -> Result<Sheet> {
        keys.iter().try_for_each(|key| table.raw_set(key, false))?;
        table.set_readonly(true);
        let shown = vec![Cell::new(Plain::Flag(false)); keys.len()].into();
        Ok(Sheet { table: self.shared.lua.create_registry_value(table)?, keys: keys.clone(), shown })
    }

    #[inline]
    pub fn fill(&self, sheet: &Sheet, values: impl IntoIterator<Item = Plain>) {
        let (state, mut field, mut open) = (self.state, 0, false);
        // SAFETY: the table has all these keys, and no script can remove one from a frozen table.
        unsafe {
            values.into_iter().for_each(|value| {
                if sheet.shown[field].replace(value) != value {
                    if !std::mem::replace(&mut open, true) {
                        assert_eq!(push_kept(state, &sheet.table), ffi::LUA_TTABLE);
                        ffi::lua_setreadonly(state, -1, 0);
                    }
                    push_kept(state, &sheet.keys[field]);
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

    /// The name and value of one of the outer variables that `function` uses, counted from 1.
    pub fn upvalue(&self, function: &Function, index: u8) -> Result<Option<(String, Value)>> {
        let mut name = None;
        // SAFETY: `exec_raw` is a protected call, with the function at index 1. The name lives as long as it does.
        let (_, value): (Value, Value) = unsafe {
            self.shared.lua.exec_raw(function, |state| {
                if ffi::lua_tocfunction(state, 1)
                    .is_none_or(|own| own as usize != serve as *const () as usize)
                {
                    name = NonNull::new(ffi::lua_getupvalue(state, 1, index.into()).cast_mut());
                }
            })?
        };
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

impl<'a> Values<'a> {
    #[inline]
    pub fn count(self) -> usize {
        self.count as usize
    }

    /// All but the first.
    #[inline]
    pub fn rest(self) -> Self {
        Self { first: self.first + 1, count: (self.count - 1).max(0), ..self }
    }

    /// Counted from 0. Past the end, nil.
    #[inline]
    pub fn get(self, place: usize) -> Seen<'a> {
        // SAFETY: the values stay on the stack for `'a`.
        if place < self.count() { unsafe { see(self.state, self.first + place as c_int) } } else { Seen::Nil }
    }

    /// Shows `visit` each key and value of the table at `place`. Anything else has none.
    #[inline]
    pub fn fields(self, place: usize, mut visit: impl FnMut(Seen, Seen) -> Result<()>) -> Result<()> {
        let (index, mut cursor) = (self.first + place as c_int, 0);
        if matches!(self.get(place), Seen::Table) {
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

impl fmt::Display for Seen<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("nil"),
            Self::Flag(flag) => write!(f, "{flag}"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{:?}", String::from_utf8_lossy(&text[..text.len().min(60)])),
            Self::Table => f.write_str("a table"),
            Self::Function => f.write_str("a function"),
            Self::Other => f.write_str("a value of another type"),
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
unsafe fn see<'a>(state: *mut lua_State, index: c_int) -> Seen<'a> {
    unsafe {
        match ffi::lua_type(state, index) {
            ffi::LUA_TNIL => Seen::Nil,
            ffi::LUA_TBOOLEAN => Seen::Flag(ffi::lua_toboolean(state, index) != 0),
            ffi::LUA_TNUMBER => Seen::Number(ffi::lua_tonumber(state, index)),
            ffi::LUA_TSTRING => {
                let mut length = 0;
                let text = ffi::lua_tolstring(state, index, &mut length);
                Seen::Text(std::slice::from_raw_parts(text.cast(), length))
            }
            ffi::LUA_TTABLE => Seen::Table,
            ffi::LUA_TFUNCTION => Seen::Function,
            _ => Seen::Other,
        }
    }
}

#[inline]
unsafe fn bytes_in_use(state: *mut lua_State) -> usize {
    unsafe { ffi::lua_totalbytes(state, -1) }
}

#[inline]
unsafe fn shared<'a>(state: *mut lua_State) -> &'a Shared {
    unsafe { &*ffi::lua_getthreaddata(state).cast() }
}

#[inline]
unsafe fn arguments<'a>(state: *mut lua_State, shared: &'a Shared) -> Values<'a> {
    Values { state, first: 1, count: unsafe { ffi::lua_gettop(state) }, lua: &shared.lua }
}

#[cold]
unsafe fn raise(state: *mut lua_State, error: Error) -> ! {
    unsafe {
        shared(state).error.set(Some(error));
        ffi::lua_rawcheckstack(state, 1);
        ffi::lua_pushnil(state);
        ffi::lua_error(state)
    }
}

/// Luau calls this at each call, return and turn of a loop, and while it collects, with `phase` from 0.
unsafe extern "C-unwind" fn step(state: *mut lua_State, phase: c_int) {
    unsafe {
        let Shared { meter, lua, .. } = shared(state);
        if phase < 0 && !meter.step(bytes_in_use(state)) {
            let collect = || {
                ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0);
                bytes_in_use(state)
            };
            meter.review(lua, collect).unwrap_or_else(|error| raise(state, error));
        }
    }
}

/// The error handler. It runs before the stack unwinds, and does not allocate, since memory may have run out.
unsafe extern "C-unwind" fn note_line(state: *mut lua_State) -> c_int {
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        let mut level = 0;
        while ffi::lua_getinfo(state, level, c"sl".as_ptr(), &mut frame) != 0 {
            if CStr::from_ptr(frame.source).to_bytes() == CHUNK.as_bytes() {
                shared(state).line.set(frame.currentline.try_into().ok());
                break;
            }
            level += 1;
        }
        1
    }
}

/// Every function of a [`Stack::library`].
unsafe extern "C-unwind" fn serve(state: *mut lua_State) -> c_int {
    unsafe {
        let shared = shared(state);
        let name = *ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(1)).cast::<&'static str>();
        // The host is taken while it works, so that there is never a second reference to it.
        let host = shared.host.take();
        let answer = match host {
            Some(mut host) => host.as_mut().serve(name, arguments(state, shared)),
            None => NoHost.serve(name, arguments(state, shared)),
        };
        shared.host.set(host);
        match answer {
            Ok(Answer::Nothing) => ffi::lua_pushnil(state),
            Ok(Answer::Plain(plain)) => push_plain(state, plain),
            Ok(Answer::Value(value)) => shared
                .lua
                .exec_raw_lua(|raw| raw.push(value))
                .unwrap_or_else(|error| raise(state, error.into())),
            Err(error) => raise(state, error),
        }
        1
    }
}

/// Returns its arguments, unless the first is a table whose order would depend on addresses.
unsafe extern "C-unwind" fn check_order(state: *mut lua_State) -> c_int {
    unsafe {
        let operands = arguments(state, shared(state));
        let checked = operands.fields(0, |key, _| match key {
            Seen::Table | Seen::Function => Err(format!(
                "this table has {key} as a key, so its order would change from run to run; use numbers or strings"
            )
            .into()),
            _ => Ok(()),
        });
        checked.map_or_else(|error| raise(state, error), |()| operands.count)
    }
}
