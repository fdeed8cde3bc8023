//! Gives a machine the nodes that compiled code has run so far.

use std::collections::HashMap;

use faultgap_compiler::{Constant, Held};
use mlua::{Table, Value};

use super::{Native, Root, take_snapshot};
use crate::{
    compiled::snapshot::SnapshotBuilder,
    process::{frame::Frame, machine::Interpreter},
    script::Instance,
    vm::Result,
};

/// The machine's counterparts of the tables and functions that the script made while it loaded.
pub struct Handover {
    originals: HashMap<Constant, Value>,
    /// The frozen table that stands for the guard of each kind of message.
    guards: Vec<u32>,
}

impl Handover {
    /// Nothing may have run on the machine but the script's top level.
    pub fn new(frame: &Frame, instance: &Instance) -> Result<Self> {
        let (builder, _, functions) = take_snapshot(frame, instance)?;
        Ok(Self { originals: builder.originals, guards: functions.of_messages })
    }

    /// Makes `node`, a table with a node's constants and methods, hold what `root` does.
    pub fn fill(
        &self,
        interpreter: Interpreter,
        native: &mut Native,
        root: &Root,
        node: Table,
    ) -> Result<()> {
        let (vm, frame) = (&interpreter.machine.vm, interpreter.frame);
        let Native { compiled, heap, .. } = native;
        let (program, root) = (&compiled.program, heap.root(root.place));
        let original = |constant| SnapshotBuilder::original(vm, &self.originals, &program.snapshot, constant);
        let mut fields = heap.contents(program, root).entries;
        fields.retain(|(key, _)| !matches!(key, Constant::Text(name) if frame.is_constant(&program.snapshot.spelling(*name))));
        let mut pending = vec![(node.clone(), fields)];
        let mut made = HashMap::from([(root, node)]);
        while let Some((table, entries)) = pending.pop() {
            for (key, held) in entries {
                let value = match held {
                    Held::Constant(constant) => original(constant)?,
                    Held::Table(inner) if let Some(known) = made.get(&inner) => Value::Table(known.clone()),
                    Held::Table(inner) => {
                        let contents = heap.contents(program, inner);
                        let new = vm.lua.create_table_with_capacity(contents.room[0], contents.room[1])?;
                        let metatable = |place| match self.guards.iter().position(|&guard| guard == place) {
                            Some(kind) => interpreter.guard_of_message(kind),
                            None => Ok(vm.lua.unpack(original(Constant::Frozen(place))?)?),
                        };
                        new.set_metatable(contents.metatable.map(metatable).transpose()?)?;
                        pending.push((new.clone(), contents.entries));
                        Value::Table(made.entry(inner).or_insert(new).clone())
                    }
                };
                let key = original(key)?;
                if !value.is_nil() || !table.raw_get::<Value>(&key)?.is_nil() {
                    table.raw_set(key, value)?;
                }
            }
        }
        Ok(())
    }
}
