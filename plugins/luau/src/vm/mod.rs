//! One sandboxed, metered Luau machine, and the calls between it and the host.

mod delays;
mod error;
mod guards;
mod loops;
mod meter;
mod modules;
mod purity;
mod sandbox;
mod stack;
mod value_ref;

use std::{
    cell::{OnceCell, RefCell},
    fmt,
};

pub use error::{Error, Result};
use faultgap_kernel::whereabouts;
use faultgap_settings::Files;
pub use guards::unknown;
pub use loops::CHECK;
pub use loops::scan;
use mlua::{Function, Lua, RegistryKey, Table, Value};
pub use modules::{Module, Program, text_of};
pub use stack::{InputTable, Values};
pub use value_ref::{LARGEST, ValueRef};

pub struct Vm {
    pub lua: Lua,
    /// It grows as modules are required.
    pub program: RefCell<Program>,
    stack: stack::Stack,
    /// Variables outside functions that no call may change.
    watched: Vec<purity::Watched>,
    failure: OnceCell<String>,
    guards: guards::Guards,
}

/// A line of one of the program's modules.
#[derive(PartialEq)]
pub struct Site {
    module: usize,
    line: usize,
    /// The one that it is in, if that has a name.
    function: Option<String>,
}

/// A function of the script that the host calls.
pub struct Handler {
    pub key: RegistryKey,
    name: &'static str,
}

/// A value that crosses without allocation.
#[derive(Clone, Copy, PartialEq)]
pub enum Plain {
    Flag(bool),
    Number(f64),
}

#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Plain(Plain),
    Kept(&'a RegistryKey),
}

/// What a host function returns to the script.
pub enum Answer {
    Nothing,
    Plain(Plain),
    Value(Value),
}

/// What a script can ask for during one call.
pub trait Host {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer>;

    /// Comes before each instruction, while the machine [goes step by step](Vm::go_step_by_step).
    fn note_step(&mut self, _next: Site) {}
}

/// The host of a call that may only compute.
pub struct NoHost;

impl Host for NoHost {
    fn serve(&mut self, function: &'static str, _: Values) -> Result<Answer> {
        Err(unavailable(function))
    }
}

pub fn unavailable(function: &str) -> Error {
    match function {
        "require" => "a file can be required only while the script loads: move this to the top".into(),
        _ => format!("`{function}` cannot be used here").into(),
    }
}

impl Vm {
    /// Runs the script's top level, and gives the machine with what that returned. `files` has the modules
    /// that `program` still lacks.
    pub fn load(program: &Program, files: &Files) -> std::result::Result<(Self, Value), String> {
        let (vm, main) = Self::open(program).map_err(|error| format!("{}: {error}", program.path()))?;
        let returned =
            vm.call(&main, [], &mut modules::Linker { vm: &vm, files }, |results| results.value(0));
        vm.verdict(returned).map(|returned| (vm, returned))
    }

    fn open(program: &Program) -> Result<(Self, Handler)> {
        let lua = sandbox::bare()?;
        let stack = stack::Stack::new(&lua, program.limits)?;
        let guards = sandbox::complete_library(&lua, &stack, program.path())?;
        let main = Handler::new(&lua, "the script", sandbox::load(&lua, 0, &program.modules[0].code())?)?;
        stack.start_meter();
        let (program, failure) = (program.clone().into(), OnceCell::new());
        Ok((Self { lua, program, stack, watched: Vec::new(), failure, guards }, main))
    }

    /// Calls `handler`, and gives its results to `read`. `None` once anything has failed.
    #[inline]
    pub fn call<'a, T>(
        &self,
        handler: &Handler,
        arguments: impl IntoIterator<Item = Argument<'a>>,
        host: &mut dyn Host,
        read: impl FnOnce(Values) -> Result<T>,
    ) -> Option<T> {
        if self.failure.get().is_some() {
            return None;
        }
        match self.stack.call(&handler.key, arguments, host, read) {
            Ok(Ok(value)) => match self.watched.iter().find(|watched| watched.has_changed(&self.stack)) {
                None => return Some(value),
                Some(watched) => self.blame(handler, watched.complaint()),
            },
            Ok(Err(error)) => self.blame(handler, format!("returned something wrong: {error}")),
            Err((stack, error)) if stack.is_empty() => self.blame(handler, format!("failed: {error}")),
            Err((stack, error)) => {
                // Inlined functions are missing from the stack. That is not worth running into a limit again.
                whereabouts::offer_detail(!self.stack.is_exhausted());
                self.fail_at(&stack, error);
            }
        }
        None
    }

    /// Fails at the first line of `handler`, for what is found only after it has returned.
    #[cold]
    pub fn blame(&self, handler: &Handler, what: impl fmt::Display) {
        let function = self.lua.registry_value::<Function>(&handler.key).ok();
        let site = function.map(|function| function.info()).and_then(|info| {
            Some(Site { module: Module::place(&info.source?)?, line: info.line_defined?, function: None })
        });
        self.fail_at(
            &[site.unwrap_or(Site { module: 0, line: 1, function: None })],
            format!("`{}` {what}", handler.name),
        );
    }

    /// `stack` is from the innermost call, and is not empty.
    #[cold]
    fn fail_at(&self, stack: &[Site], what: impl fmt::Display) {
        let line = |site| self.position(site);
        let callers = stack[1..].iter().map(|site| match &site.function {
            Some(function) => format!("\n  called from `{function}`, {}", line(site)),
            None => format!("\n  called from {}", line(site)),
        });
        self.fail(whereabouts::blame(line(&stack[0]), what) + &callers.collect::<String>());
    }

    /// As `FILE:LINE`.
    pub fn position(&self, site: &Site) -> String {
        format!("{}:{}", self.program.borrow().modules[site.module].path, site.line)
    }

    fn fail(&self, reason: String) {
        self.failure.get_or_init(|| reason);
    }

    /// The value of work that the host did on the machine's data. An error there ends the script too.
    pub fn attempt<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.fail(format!("{}: {error}", self.program.borrow().path()))).ok()
    }

    /// The first failure, with its file and line. The script is never called again after it.
    #[inline]
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    /// `value`, or the failure that explains why there is none.
    pub fn verdict<T>(&self, value: Option<T>) -> std::result::Result<T, String> {
        value.ok_or_else(|| self.failure().unwrap_or_default().to_owned())
    }

    /// The function in a field of `table`, if there is one.
    pub fn handler(&self, table: &Table, name: &'static str) -> Result<Option<Handler>> {
        match table.raw_get(name)? {
            Value::Function(function) => Handler::new(&self.lua, name, function).map(Some),
            _ => Ok(None),
        }
    }

    pub fn required_handler(&self, table: &Table, name: &'static str) -> Result<Handler> {
        Ok(self.handler(table, name)?.ok_or_else(|| format!("`{name}` is not a function"))?)
    }

    /// A frozen table of functions, each of which asks the [`Host`] of the call under way.
    pub fn library(&self, names: &'static [&'static str]) -> Result<Table> {
        self.stack.library(names)
    }

    pub fn keep(&self, value: impl mlua::IntoLua) -> Result<RegistryKey> {
        Ok(self.lua.create_registry_value(value)?)
    }
}

impl Handler {
    pub fn new(lua: &Lua, name: &'static str, function: Function) -> Result<Self> {
        Ok(Self { key: lua.create_registry_value(function)?, name })
    }
}

impl From<u32> for Plain {
    #[inline]
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl From<f64> for Plain {
    #[inline]
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for Plain {
    #[inline]
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Plain>> From<T> for Argument<'_> {
    #[inline]
    fn from(value: T) -> Self {
        Self::Plain(value.into())
    }
}

impl<T: Into<Plain>> From<T> for Answer {
    #[inline]
    fn from(value: T) -> Self {
        Self::Plain(value.into())
    }
}
