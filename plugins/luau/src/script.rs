//! From `{kind: script, path: FILE, ...}` to a checked script, and from that to a machine for one trial.

use std::collections::BTreeMap;

use faultgap_settings::{Anything, Files, Mapping, Problem, Value as Setting, Within, inline, read};
use mlua::{RegistryKey, Table, Value};
use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    API,
    data::{Callable, from_setting, to_setting},
    options::{self, Options},
    spelling::check_spelling,
    vm::{self, Argument, NoHost, Program, ValueRef, Vm},
};

const STACKED_ON: &str = "stacked_on";

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    /// The Luau file. Any other key is one of the options that it declares.
    pub path: String,
    #[serde(flatten)]
    #[schemars(with = "BTreeMap<String, Anything>")]
    pub options: Mapping,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Protocol,
    Process,
    Fault,
}

/// A script with its options. It serves every trial of a cell.
pub struct Script {
    program: Program,
    pub options: Options,
}

/// A script that has run once, and whose declaration is still to be read.
pub struct Loaded<'a> {
    pub kind: Kind,
    program: Program,
    /// Those that it is stacked on come first, from the lowest.
    layers: Vec<Returned>,
    given: Mapping,
    files: &'a Files,
}

/// What `faultgap.protocol` and its kin return.
#[derive(Deserialize)]
struct Returned {
    kind: Kind,
    /// The place of the module in which the declaration stands.
    module: usize,
    declaration: Mapping,
}

/// A script whose top level has run in a fresh machine.
pub struct Instance {
    pub vm: Vm,
    pub declaration: Table,
    pub options: RegistryKey,
}

impl Instance {
    /// The declarations of those that it is stacked on, from the lowest, and then its own.
    pub fn layers(&self) -> vm::Result<Vec<Table>> {
        let mut layers = vec![self.declaration.clone()];
        while let Some(below) = layers[0].raw_get::<Option<Table>>(STACKED_ON)? {
            layers.insert(0, below.raw_get("declaration")?);
        }
        Ok(layers)
    }
}

impl<'a> Loaded<'a> {
    pub fn open(Settings { path, options: given }: Settings, files: &'a Files) -> Result<Self, Problem> {
        let refuse = |reason: String| Problem::at("path", reason);
        let (vm, returned) = Vm::load(&Program::read(&path, files).within("path")?, files).map_err(refuse)?;
        let program = vm.program.borrow().clone();
        let at_end =
            |what: &str| refuse(format!("{path}:{}: {what}", line_of(&program.modules[0].source, &[])));
        let returned = to_setting(&returned).map_err(|error| at_end(&error.to_string()))?;
        let Ok(top) = read::<Returned>(&returned) else {
            return Err(at_end("the script declares nothing")
                .hint("end it with `return faultgap.protocol({...})`, `.process` or `.fault`"));
        };
        let mut loaded = Self { kind: top.kind, program, layers: vec![top], given, files };
        while let (Kind::Protocol, Some(below)) = (loaded.kind, loaded.layers[0].declaration.get(STACKED_ON))
        {
            let Ok(below @ Returned { kind: Kind::Protocol, .. }) = read(below) else {
                let problem = Problem::at(STACKED_ON, "expected what `faultgap.protocol` returns");
                return Err(loaded.locate(&loaded.layers[0], problem.hint("write `require(\"./FILE\")`")));
            };
            loaded.layers[0].declaration.shift_remove(STACKED_ON);
            loaded.layers.insert(0, below);
        }
        Ok(loaded)
    }

    pub fn path(&self) -> &str {
        self.program.path()
    }

    /// The options of all layers. Of two with one name, the upper one counts.
    pub fn options(&self) -> Result<BTreeMap<String, options::Declared>, Problem> {
        let mut options = BTreeMap::new();
        for layer @ Returned { declaration, .. } in &self.layers {
            let declared = check_api(declaration.get("api").cloned()).and_then(|()| {
                Options::declared(
                    declaration.get("options").unwrap_or(&Setting::Null),
                    matches!(self.kind, Kind::Fault),
                )
                .within("options")
            });
            options.extend(declared.map_err(|problem| self.locate(layer, problem))?);
        }
        Ok(options)
    }

    /// Reads each layer's declaration as a `D`, from the lowest, and gives what `check` makes of the last. Also gives
    /// the script, and its settings with their defaults.
    pub fn declare<D: DeserializeOwned, T>(
        self,
        mut check: impl FnMut(D) -> Result<T, Problem>,
    ) -> Result<(Script, T, Mapping), Problem> {
        let (options, mut checks_options, mut checked) = (self.options()?, false, None);
        for layer in &self.layers {
            let mut declaration = layer.declaration.clone();
            let mut declare = || {
                declaration.retain(|key, _| key != "api" && key != "options");
                if let Some(function) = declaration.shift_remove("check") {
                    checks_options = read::<Callable>(&function).map(|_| true).within("check")?;
                }
                check(read(&declaration.clone().into())?)
            };
            checked = Some(declare().map_err(|problem| self.locate(layer, problem))?);
        }
        check_spelling(&self.program, self.layers.iter().map(|layer| &layer.declaration)).within("path")?;
        let (options, resolved) = Options::new(options, &self.given, self.files)?;
        let path = ("path".into(), self.path().into());
        let script = Script { program: self.program, options };
        if checks_options {
            script.start(check_options).map_err(|reason| Problem::at("path", reason))?;
        }
        Ok((script, checked.expect("there is a layer"), [path].into_iter().chain(resolved).collect()))
    }

    /// A problem with a declaration, as a problem with the scenario's `path`.
    fn locate(&self, layer: &Returned, problem: Problem) -> Problem {
        let module = self.program.modules.get(layer.module).unwrap_or(&self.program.modules[0]);
        let line = line_of(&module.source, &problem.path);
        // Luau counts the items of a list from 1.
        let step =
            |key: &String| key.parse::<usize>().map_or(format!(".{key}"), |item| format!("[{}]", item + 1));
        let key = problem.path.iter().map(step).collect::<String>();
        let key = key.strip_prefix('.').map_or(String::new(), |key| format!("{key}: "));
        let hint = problem.hint.map(|hint| hint.replace(": ...`", " = ...`"));
        Problem { hint, ..Problem::at("path", format!("{}:{line}: {key}{}", module.path, problem.message)) }
    }
}

/// Runs the script's `check`, which raises an error for options that it cannot work with.
fn check_options(instance: Instance) -> vm::Result<()> {
    let Instance { vm, options, .. } = &instance;
    for declaration in instance.layers()? {
        if let Some(check) = vm.handler(&declaration, "check")? {
            vm.verdict(vm.call(&check, [Argument::Kept(options)], &mut NoHost, |_| Ok(())))?;
        }
    }
    Ok(())
}

fn check_api(api: Option<Setting>) -> Result<(), Problem> {
    match api {
        Some(version) if version == API => Ok(()),
        Some(version) => {
            Err(Problem::at("api", format!("this faultgap has version {API}, not {}", inline(&version))))
        }
        None => Err(Problem::new("`api` is missing").hint(format!("add `api = {API}` to the declaration"))),
    }
}

/// The line that most likely sets `path` in the declaration. Luau keeps no positions for the fields of a table.
fn line_of(source: &str, path: &[String]) -> usize {
    let start = ["faultgap.protocol", "faultgap.process", "faultgap.fault"]
        .iter()
        .filter_map(|call| source.rfind(call));
    let mut place = start.max().unwrap_or(source.trim_end().len());
    for key in path {
        let rest = &source[place..];
        let is_field = |&(at, _): &(usize, &str)| {
            !rest[..at].ends_with(|c: char| c.is_alphanumeric() || "_.".contains(c))
                && rest[at + key.len()..].trim_start().starts_with('=')
        };
        // The items of a list are tables, after the list's own brace.
        let found = match key.parse::<usize>() {
            Ok(item) => rest.match_indices('{').nth(item + 1),
            Err(_) => rest.match_indices(key.as_str()).find(is_field),
        };
        place += found.map_or(0, |(at, _)| at);
    }
    1 + source[..place].matches('\n').count()
}

impl Script {
    /// Runs the top level in a fresh machine, and has `build` finish the job. An error names the file.
    pub fn start<T>(&self, build: impl FnOnce(Instance) -> vm::Result<T>) -> Result<T, String> {
        self.start_as(&self.program, build)
    }

    /// The same for a check, with one value for each draw or time that is only part of a delay.
    pub fn start_without_delays<T>(
        &self,
        build: impl FnOnce(Instance) -> vm::Result<T>,
    ) -> Result<T, String> {
        self.start_as(&self.program.without_delays()?, build)
    }

    fn start_as<T>(
        &self,
        program: &Program,
        build: impl FnOnce(Instance) -> vm::Result<T>,
    ) -> Result<T, String> {
        let (vm, returned) = Vm::load(program, &Files::default())?;
        let instance = || {
            let declaration =
                returned.as_table().ok_or("the script declares nothing")?.raw_get("declaration")?;
            let options = vm.keep(self.options_in(&vm)?)?;
            build(Instance { vm, declaration, options })
        };
        instance().map_err(|error| match error.to_string() {
            located if self.program.modules.iter().any(|module| located.starts_with(&module.path)) => located,
            error => format!("{}: {error}", self.program.path()),
        })
    }

    pub fn path(&self) -> &str {
        self.program.path()
    }

    /// The file and line at which `text` is first written, in any of its files.
    pub fn find(&self, text: &str) -> Option<String> {
        self.program.modules.iter().find_map(|module| {
            let before = &module.source[..module.source.find(text)?];
            Some(format!("{}:{}", module.path, 1 + before.matches('\n').count()))
        })
    }

    pub fn options_in(&self, vm: &Vm) -> vm::Result<Value> {
        let (options, names) = (from_setting(&vm.lua, &self.options.values)?, self.options.names.clone());
        let guard = vm.guard(move |key| match key {
            ValueRef::Text(text) if names.iter().any(|name| name.as_bytes() == text) => Ok(None),
            _ => Err(vm::unknown("option", key, &names)),
        })?;
        options.as_table().map(|table| Vm::seal(table, &guard)).transpose()?;
        Ok(options)
    }
}
