//! What a script can reach: a library with no files, clock, addresses or way to catch an error.

use std::{io::Write, sync::LazyLock};

use mlua::{
    Function, Lua, LuaOptions, LuaString, StdLib, Value,
    chunk::{ChunkMode, Compiler},
};

use super::{Result, loops, stack::Stack};

/// The name of the script's chunk. Its frames are the ones whose lines are reported.
pub const CHUNK: &str = "=script";

/// `pcall` could swallow a limit. The others tell the machine's history, or reach outside the script.
const REMOVED: [&str; 9] =
    ["pcall", "xpcall", "gcinfo", "collectgarbage", "loadstring", "getfenv", "setfenv", "newproxy", "_G"];

const DRAWS: &[&str] = &["math.random", "faultgap.privilege", "faultgap.step_bit"];

static PRELUDE: LazyLock<Vec<u8>> =
    LazyLock::new(|| Compiler::new().compile(include_str!("prelude.luau")).expect("the prelude compiles"));

/// The bytecode of a script, or its first syntax error as `LINE: MESSAGE`.
pub fn compile(source: &str) -> std::result::Result<Vec<u8>, String> {
    // A removed function must count as mutable, or the compiler calls the built-in without looking it up.
    let compiler = Compiler::new().set_optimization_level(2).set_debug_level(2).set_mutable_globals(REMOVED);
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

/// Completes the library and freezes it. Returns the prelude's `make_node`.
pub fn furnish(lua: &Lua, stack: &Stack) -> Result<Function> {
    let globals = lua.globals();
    REMOVED.iter().try_for_each(|&name| globals.raw_set(name, Value::Nil))?;
    let write_line = lua.create_function(|_, line: LuaString| {
        // Standard output is for results. If standard error is closed, nobody is listening.
        let _ = writeln!(std::io::stderr(), "{}", line.display());
        Ok(())
    })?;
    globals.raw_set(loops::CHECK, stack.order_check()?)?;
    let prelude = lua.load(&PRELUDE[..]).set_name("=prelude").set_mode(ChunkMode::Binary);
    let make_node = prelude.call((
        &globals,
        stack.library(DRAWS)?,
        globals.raw_get::<Value>(loops::CHECK)?,
        write_line,
    ))?;
    lua.sandbox(true)?;
    Ok(make_node)
}

pub fn load(lua: &Lua, bytecode: &[u8]) -> Result<Function> {
    Ok(lua.load(bytecode).set_name(CHUNK).set_mode(ChunkMode::Binary).into_function()?)
}

/// An error message without the `chunk:line: ` that Luau puts first.
pub fn without_position(message: &str) -> &str {
    let positioned = message.starts_with("script:") || message.starts_with("prelude:");
    message.split_once(": ").filter(|_| positioned).map_or(message, |(_, rest)| rest)
}
