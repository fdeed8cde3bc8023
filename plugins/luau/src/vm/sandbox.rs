//! What a script can reach: a library with no files, clock, addresses or way to catch an error.

use std::sync::LazyLock;

use faultgap_kernel::whereabouts;
use mlua::{
    Function, Lua, LuaOptions, LuaString, StdLib, Value,
    chunk::{ChunkMode, Compiler},
};

use super::{Module, Result, guards::Guards, loops, modules::CHUNK, stack::Stack};

/// `pcall` could swallow a limit. The others tell the machine's history, or reach outside the script.
const REMOVED: [&str; 9] =
    ["pcall", "xpcall", "gcinfo", "collectgarbage", "loadstring", "getfenv", "setfenv", "newproxy", "_G"];

/// Luau would call these without looking them up, so that their work or their reads would not be counted.
const COUNTED: [&str; 5] = ["string.sub", "table.unpack", "unpack", "tonumber", "rawget"];

/// The functions of the library that ask the host.
const REQUESTS: &[&str] = &["require", "math.random", "faultgap.privilege", "faultgap.step_bit"];

static PRELUDES: LazyLock<[Vec<u8>; 3]> = LazyLock::new(|| {
    [include_str!("library.luau"), include_str!("guards.luau"), include_str!("prelude.luau")]
        .map(|source| Compiler::new().compile(source).expect("the preludes compile"))
});

/// The bytecode of a script, or its first syntax error as `LINE: MESSAGE`.
pub fn compile(source: &str, inlines: bool) -> std::result::Result<Vec<u8>, String> {
    // A removed function must count as mutable, or the compiler calls the built-in without looking it up.
    let compiler = Compiler::new()
        .set_optimization_level(if inlines { 2 } else { 1 })
        .set_debug_level(2)
        .set_mutable_globals(REMOVED);
    let compiler = compiler.set_disabled_builtins(COUNTED);
    // The source is first compiled as it was written, so that errors quote it.
    compiler.compile(source).and_then(|_| compiler.compile(loops::checked(source))).map_err(|error| {
        match error {
            mlua::Error::SyntaxError { message, .. } => message.trim_start_matches(':').to_owned(),
            other => format!("1: {other}"),
        }
    })
}

pub fn bare() -> Result<Lua> {
    let lua = Lua::new_with(StdLib::TABLE | StdLib::STRING | StdLib::MATH | StdLib::BIT, LuaOptions::new())?;
    lua.gc_stop();
    Ok(lua)
}

/// Completes the library and freezes it.
pub fn complete_library(lua: &Lua, stack: &Stack, path: &str) -> Result<Guards> {
    let globals = lua.globals();
    REMOVED.iter().try_for_each(|&name| globals.raw_set(name, Value::Nil))?;
    let write_line = lua.create_function(|_, line: LuaString| {
        whereabouts::print(&line.to_string_lossy());
        Ok(())
    })?;
    let [library, guards, prelude] =
        PRELUDES.each_ref().map(|code| lua.load(&code[..]).set_name("=prelude").set_mode(ChunkMode::Binary));
    let (spend, weigh) = stack.work_counters()?;
    library.call::<()>((&globals, &spend, weigh))?;
    let (missing, length, members) = guards.call((&globals, stack.keys_in_order()?, loops::CHECK))?;
    prelude.call::<()>((
        &globals,
        stack.library(REQUESTS)?,
        write_line,
        spend,
        path,
        lua.create_function(|lua, ()| Ok(Module::running(lua)))?,
    ))?;
    lua.sandbox(true)?;
    Ok(Guards { missing, length, members })
}

/// The top level of the module at this `place`. Each has globals of its own.
pub fn load(lua: &Lua, place: usize, bytecode: &[u8]) -> Result<Function> {
    let globals = lua.create_table()?;
    globals.set_metatable(lua.globals().metatable())?;
    globals.set_safeenv(true);
    let chunk = lua.load(bytecode).set_name(format!("{CHUNK}{place}")).set_mode(ChunkMode::Binary);
    Ok(chunk.set_environment(globals).into_function()?)
}

/// An error message without the `chunk:line: ` that Luau puts first.
pub fn without_position(message: &str) -> &str {
    let chunk = message.split_once(':').map_or("", |(chunk, _)| chunk);
    let positioned = chunk == "prelude" || Module::place(&format!("={chunk}")).is_some();
    message.split_once(": ").filter(|_| positioned).map_or(message, |(_, rest)| rest)
}
