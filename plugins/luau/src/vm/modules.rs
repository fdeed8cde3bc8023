//! The files of a script: the one that the scenario names, and those that it requires.

use std::{
    borrow::Cow,
    path::{Component, Path},
    sync::Arc,
};

use faultgap_kernel::whereabouts;
use faultgap_settings::{Files, Problem, ScriptLimits, decode};
use mlua::{Lua, Value};

use super::{Answer, Host, Result, ValueRef, Values, Vm, delays, sandbox, unavailable};

/// What the names of a script's chunks start with. The module's place in its program follows.
pub const CHUNK: &str = "=script";

/// A compiled script.
#[derive(Clone)]
pub struct Program {
    /// The first is the file that the scenario names.
    pub modules: Vec<Arc<Module>>,
    pub limits: ScriptLimits,
}

/// One file.
pub struct Module {
    /// Relative to the scenario.
    pub path: String,
    pub source: String,
    pub bytecode: Vec<u8>,
}

impl Program {
    /// Its other modules are found when it is first [loaded](Vm::load).
    pub fn read(path: &str, files: &Files) -> std::result::Result<Self, Problem> {
        Ok(Self { modules: vec![Module::read(path, files)?], limits: files.script_limits() })
    }

    pub fn path(&self) -> &str {
        &self.modules[0].path
    }

    /// See [`delays`].
    pub fn without_delays(&self) -> std::result::Result<Self, String> {
        let sources =
            delays::without_delays(&Vec::from_iter(self.modules.iter().map(|module| &*module.source)));
        let modules =
            self.modules.iter().zip(sources).map(|(module, source)| match source == module.source {
                true => Ok(module.clone()),
                false => Module::compile(&module.path, source),
            });
        Ok(Self { modules: modules.collect::<std::result::Result<_, _>>()?, limits: self.limits })
    }
}

impl Module {
    fn read(path: &str, files: &Files) -> std::result::Result<Arc<Self>, Problem> {
        Self::compile(path, text_of(path, files)?).map_err(Problem::new)
    }

    fn compile(path: &str, source: String) -> std::result::Result<Arc<Self>, String> {
        let bytecode = sandbox::compile(&source, true).map_err(|error| format!("{path}:{error}"))?;
        Ok(Arc::new(Self { path: path.to_owned(), source, bytecode }))
    }

    /// What a machine loads. A trial that is run again for the stack of its error has no function inlined.
    pub fn code(&self) -> Cow<'_, [u8]> {
        let not_inlined = whereabouts::is_in_detail().then(|| sandbox::compile(&self.source, false).ok());
        not_inlined.flatten().map_or(Cow::Borrowed(&self.bytecode), Cow::Owned)
    }

    /// The place in its program of the module whose chunk has this name.
    pub fn place(chunk: &str) -> Option<usize> {
        chunk.strip_prefix(CHUNK)?.parse().ok()
    }

    /// The place of the module whose code is running.
    pub fn running(lua: &Lua) -> usize {
        let frame = |level| lua.inspect_stack(level, |frame| Self::place(&frame.source().source?));
        (0..).map_while(frame).flatten().next().unwrap_or_default()
    }
}

/// A user's file, with every kind of line end as `\n`.
pub fn text_of(path: &str, files: &Files) -> std::result::Result<String, Problem> {
    Ok(decode(&files.read(path)?).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Serves `require` while a script loads.
pub struct Linker<'a> {
    pub vm: &'a Vm,
    pub files: &'a Files,
}

impl Host for Linker<'_> {
    /// Gives the prelude the file's path and its top level.
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        if function != "require" {
            return Err(unavailable(function));
        }
        let (lua, name) = (arguments.lua, arguments.get(0));
        let name = match name {
            ValueRef::Text(text) if text.starts_with(b"./") || text.starts_with(b"../") => {
                String::from_utf8_lossy(text)
            }
            _ => return Err(name.is_not("what is required", "a path that starts with ./ or ../")),
        };
        let modules = &mut self.vm.program.borrow_mut().modules;
        let file = format!("{}.luau", name.strip_suffix(".luau").unwrap_or(&name));
        let path = tidy(&Path::new(&modules[Module::running(lua)].path).with_file_name(file));
        let place = match modules.iter().position(|module| tidy(module.path.as_ref()) == path) {
            Some(place) => place,
            None => {
                modules.push(Module::read(&path, self.files).map_err(|problem| problem.message)?);
                modules.len() - 1
            }
        };
        let found = lua.create_table()?;
        found.raw_set("path", modules[place].path.as_str())?;
        found.raw_set("run", sandbox::load(lua, place, &modules[place].code())?)?;
        Ok(Answer::Value(Value::Table(found)))
    }
}

/// One spelling for a file, on every system, however it was reached.
fn tidy(path: &Path) -> String {
    let mut steps = Vec::new();
    for step in path.components() {
        match (step, steps.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = steps.pop(),
            _ => steps.push(step),
        }
    }
    std::path::PathBuf::from_iter(steps).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
