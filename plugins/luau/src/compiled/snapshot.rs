//! Copies what a script's functions can reach out of its machine.

use std::{collections::HashMap, ffi::c_void, sync::LazyLock};

use faultgap_compiler::{Closure, Constant, Frozen, LIBRARY, Snapshot, Table};
use mlua::{Function, Value, chunk::Compiler};

use crate::vm::{CHECK, Handler, Module, Result, Vm};

/// A script that holds more than this stays on the machine. Copying would take longer than compiling may.
const MOST_ENTRIES: usize = 500_000;

static LIBRARY_CODE: LazyLock<Vec<u8>> =
    LazyLock::new(|| Compiler::new().set_debug_level(2).compile(LIBRARY).expect("the library compiles"));

/// The same script, asked for the same values in the same order, gives the same snapshot in any machine.
pub struct SnapshotBuilder<'a> {
    vm: &'a Vm,
    pub snapshot: Snapshot,
    /// The number of each module's first function.
    modules: Vec<usize>,
    taken: HashMap<*const c_void, Constant>,
    /// The machine's own tables and functions, for those that were taken.
    pub originals: HashMap<Constant, Value>,
    pending: Vec<(u32, Value)>,
    entries: usize,
}

impl<'a> SnapshotBuilder<'a> {
    pub fn new(vm: &'a Vm) -> Result<Self> {
        let mut snapshot = Snapshot::default();
        let add = |module: &std::sync::Arc<Module>| snapshot.add_chunk(Some(&module.path), &module.bytecode);
        let modules = vm.program.borrow().modules.iter().map(add).collect::<Option<_>>();
        let modules =
            modules.filter(|_| snapshot.add_library(&LIBRARY_CODE).is_some()).ok_or("unknown bytecode")?;
        let (taken, originals, pending) = Default::default();
        let mut builder = Self { vm, snapshot, modules, taken, originals, pending, entries: 0 };
        let library = vm.lua.globals().metatable().ok_or("no library")?.raw_get("__index")?;
        builder.name_functions(&library, "")?;
        Ok(builder)
    }

    fn name_functions(&mut self, library: &mlua::Table, prefix: &str) -> Result<()> {
        for pair in library.pairs::<String, Value>() {
            match pair? {
                // Compiled loops are in order by themselves.
                (name, function) if name == CHECK => _ = self.name(function, "identity"),
                (name, function @ Value::Function(_)) => _ = self.name(function, &format!("{prefix}{name}")),
                (name, Value::Table(part)) if prefix.is_empty() => {
                    self.name_functions(&part, &format!("{name}."))?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn name(&mut self, function: Value, name: &str) -> Constant {
        let builtin = Constant::Builtin(self.snapshot.intern(name.as_bytes()));
        self.taken.insert(function.to_pointer(), builtin);
        self.originals.insert(builtin, function);
        builtin
    }

    /// The value, and all that it leads to.
    pub fn take(&mut self, value: Value) -> Result<Constant> {
        let constant = self.refer(value)?;
        while let Some((place, value)) = self.pending.pop() {
            self.snapshot.frozen[place as usize] = match value {
                Value::Table(table) => Frozen::Table(self.table(&table)?),
                Value::Function(function) => {
                    self.closure(&function)?.map_or(Frozen::Unknown, Frozen::Closure)
                }
                _ => Frozen::Unknown,
            };
        }
        Ok(constant)
    }

    pub fn handler(&mut self, handler: &Handler) -> Result<Constant> {
        self.take(self.vm.lua.registry_value(&handler.key)?)
    }

    pub fn handlers(&mut self, handlers: &[Handler]) -> Result<Vec<Constant>> {
        handlers.iter().map(|handler| self.handler(handler)).collect()
    }

    /// The functions in these fields of a declaration, where there is one.
    pub fn functions(&mut self, declaration: &mlua::Table, names: &[&str]) -> Result<Vec<Option<Constant>>> {
        let function = |&name: &&str| {
            let value: Value = declaration.raw_get(name)?;
            value.is_function().then(|| self.take(value)).transpose()
        };
        names.iter().map(function).collect()
    }

    /// The table of options. Its guard would answer nil for those `names` that it lacks.
    pub fn options(&mut self, options: Value, names: &[String]) -> Result<Constant> {
        let options = self.take(options)?;
        let names =
            Vec::from_iter(names.iter().map(|name| Constant::Text(self.snapshot.intern(name.as_bytes()))));
        if let Constant::Frozen(place) = options
            && let Frozen::Table(table) = &mut self.snapshot.frozen[place as usize]
        {
            *table = Table::new(
                names.into_iter().map(|name| (name, table.get(name).unwrap_or(Constant::Nil))).collect(),
                0,
            );
            table.is_exotic = true;
        }
        Ok(options)
    }

    fn refer(&mut self, value: Value) -> Result<Constant> {
        self.entries += 1;
        Ok(match &value {
            _ if self.entries > MOST_ENTRIES => return Err("the script holds too much".into()),
            Value::Nil => Constant::Nil,
            Value::Boolean(flag) => Constant::Flag(*flag),
            Value::Integer(number) => Constant::number(*number as f64),
            Value::Number(number) => Constant::number(*number),
            Value::String(text) => Constant::Text(self.snapshot.intern(&text.as_bytes())),
            _ if let Some(&known) = self.taken.get(&value.to_pointer()) => known,
            Value::Function(function) if let Some(name) = self.vm.request_of(function)? => {
                self.name(value, name)
            }
            _ => {
                let place = self.snapshot.add(Frozen::Unknown);
                self.taken.insert(value.to_pointer(), Constant::Frozen(place));
                self.originals.insert(Constant::Frozen(place), value.clone());
                self.pending.push((place, value));
                Constant::Frozen(place)
            }
        })
    }

    fn place(&mut self, table: mlua::Table) -> Result<u32> {
        if let Constant::Frozen(place) = self.refer(Value::Table(table))? {
            Ok(place)
        } else {
            Err("not a table".into())
        }
    }

    fn table(&mut self, table: &mlua::Table) -> Result<Table> {
        let entry = |pair: mlua::Result<(Value, Value)>| {
            pair.map_err(Into::into).and_then(|(key, value)| Ok((self.refer(key)?, self.refer(value)?)))
        };
        let mut entries = table.pairs().map(entry).collect::<Result<Vec<_>>>()?;
        self.snapshot.sort(&mut entries);
        let mut copy = Table::new(entries, table.raw_len());
        for pair in table.metatable().iter().flat_map(mlua::Table::pairs::<Value, Value>) {
            match pair? {
                (Value::String(key), Value::Table(fallback)) if key == "__index" => {
                    copy.fallback = Some(self.place(fallback)?)
                }
                (Value::String(key), _) if key.as_bytes().starts_with(b"__") => copy.is_exotic = true,
                _ => {}
            }
        }
        Ok(copy)
    }

    /// `None` unless it is the script's own.
    fn closure(&mut self, function: &Function) -> Result<Option<Closure>> {
        let module = function.info().source.and_then(|chunk| Module::place(&chunk));
        let Some((module, globals)) = module.zip(function.environment()) else { return Ok(None) };
        let upvalues = self.vm.upvalues(function)?.into_iter().map(|(_, value)| self.refer(value));
        let upvalues = upvalues.collect::<Result<_>>()?;
        Ok(Some(Closure {
            prototype: self.modules[module] + self.vm.prototype_of(function)?,
            upvalues,
            globals: self.place(globals)?,
        }))
    }

    /// The inverse of [`Self::take`]. `snapshot` has all the strings that compiled code knows.
    pub fn original(
        vm: &Vm,
        originals: &HashMap<Constant, Value>,
        snapshot: &Snapshot,
        constant: Constant,
    ) -> Result<Value> {
        Ok(match constant {
            Constant::Nil => Value::Nil,
            Constant::Flag(flag) => Value::Boolean(flag),
            Constant::Number(bits) => Value::Number(f64::from_bits(bits)),
            Constant::Text(text) => Value::String(vm.lua.create_string(snapshot.bytes(text))?),
            _ => originals.get(&constant).ok_or("a value has no counterpart in the machine")?.clone(),
        })
    }
}
