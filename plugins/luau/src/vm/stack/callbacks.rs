//! The functions that Luau calls.

use std::ffi::{CStr, c_int};

use faultgap_compiler::{Key, sort_for_loop};
use mlua::{ffi, lua_State};

use super::{Shared, Values, bytes_in_use, push_plain, see};
use crate::vm::{
    Answer, Error, Host, Module, NoHost, Site, ValueRef,
    meter::{BYTES_PER_ENTRY, ENTRIES_PER_STEP},
};

/// The innermost calls that an error shows.
const MOST_FRAMES: usize = 10;

#[inline]
pub(super) unsafe fn shared<'a>(state: *mut lua_State) -> &'a Shared {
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
pub(super) unsafe extern "C-unwind" fn step(state: *mut lua_State, phase: c_int) {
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

/// The error handler. It runs before the stack unwinds, and does not allocate in the machine, since memory may have run out.
pub(super) unsafe extern "C-unwind" fn note_line(state: *mut lua_State) -> c_int {
    unsafe { shared(state).sites.set(sites(state, MOST_FRAMES)) };
    1
}

/// The innermost calls of the script's own functions.
unsafe fn sites(state: *mut lua_State, most: usize) -> Vec<Site> {
    unsafe {
        let mut frame: ffi::lua_Debug = std::mem::zeroed();
        let (mut level, mut sites) = (0, Vec::new());
        while sites.len() < most && ffi::lua_getinfo(state, level, c"sln".as_ptr(), &mut frame) != 0 {
            if let Some(module) = CStr::from_ptr(frame.source).to_str().ok().and_then(Module::place) {
                let function = (!frame.name.is_null())
                    .then(|| CStr::from_ptr(frame.name).to_string_lossy().into_owned());
                sites.extend(frame.currentline.try_into().ok().map(|line| Site { module, line, function }));
            }
            level += 1;
        }
        sites
    }
}

/// Luau calls this before each instruction, when it goes step by step.
pub(super) unsafe extern "C-unwind" fn note_step(state: *mut lua_State, _: *mut ffi::lua_Debug) {
    unsafe {
        let host = shared(state).host.take();
        if let Some((mut host, site)) = host.zip(sites(state, 1).pop()) {
            host.as_mut().note_step(site);
        }
        shared(state).host.set(host);
    }
}

/// Every function of a [library](super::Stack::library).
pub(super) unsafe extern "C-unwind" fn serve(state: *mut lua_State) -> c_int {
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

/// Returns the keys of a table in the order of a loop, or nothing if Luau's own loop has that order. Refuses a table whose
/// order would depend on addresses.
pub(super) unsafe extern "C-unwind" fn keys_in_order(state: *mut lua_State) -> c_int {
    unsafe {
        let table = arguments(state, shared(state));
        let (mut entries, mut is_list) = (0, true);
        let checked = table.fields(0, |key, _| {
            entries += 1;
            is_list &= matches!(key, ValueRef::Number(key) if key == entries as f64);
            match key {
                ValueRef::Table | ValueRef::Function => Err(format!(
                    "this table has {key} as a key, so its order would change from run to run; use numbers or strings"
                )
                .into()),
                _ => Ok(()),
            }
        });
        checked.unwrap_or_else(|error| raise(state, error));
        table.spend(entries / ENTRIES_PER_STEP);
        if is_list {
            return 0;
        }
        // Each key with the cursor that leads to it. The table keeps its strings alive.
        let (mut keys, mut cursor) = (Vec::with_capacity(entries), 0);
        while let next @ 0.. = ffi::lua_rawiter(state, 1, cursor) {
            let key = match see(state, -2) {
                ValueRef::Number(number) => Key::Number(number),
                ValueRef::Text(text) => Key::Text(text),
                ValueRef::Flag(flag) => Key::Flag(flag),
                _ => Key::Other,
            };
            keys.push((key, std::mem::replace(&mut cursor, next)));
            ffi::lua_pop(state, 2);
        }
        sort_for_loop(&mut keys, |&(key, _)| key);
        if keys.is_sorted_by_key(|&(_, cursor)| cursor) {
            return 0;
        }
        ffi::lua_createtable(state, entries as c_int, 0);
        for (place, (_, cursor)) in (1..).zip(keys) {
            ffi::lua_rawiter(state, 1, cursor);
            ffi::lua_pop(state, 1);
            ffi::lua_rawseti_(state, -2, place);
        }
        1
    }
}

/// Counts the work on as many entries as its argument says.
pub(super) unsafe extern "C-unwind" fn spend(state: *mut lua_State) -> c_int {
    unsafe { shared(state).meter.spend(ffi::lua_tonumber(state, 1) as usize / ENTRIES_PER_STEP) };
    0
}

/// Counts the work of going through its arguments, and returns them.
pub(super) unsafe extern "C-unwind" fn weigh(state: *mut lua_State) -> c_int {
    let values = unsafe { arguments(state, shared(state)) };
    let entries = |place| match values.get(place) {
        ValueRef::Text(text) => 1 + text.len() / BYTES_PER_ENTRY,
        _ => 1,
    };
    values.spend((0..values.count()).map(entries).sum::<usize>() / ENTRIES_PER_STEP);
    values.count
}
