//! Gives a machine the nodes that compiled code has run so far.

use std::collections::HashMap;

use faultgap_compiler::{Constant, Held};
use mlua::{Table, Value};

use super::{Native, Root, photograph};
use crate::{
    compiled::snapshot::Camera,
    process::frame::Frame,
    script::Instance,
    vm::{Result, Vm},
};

/// The machine's counterparts of the tables and functions that the script made while it loaded.
pub struct Handover(HashMap<Constant, Value>);

impl Handover {
    /// Nothing may have run on the machine but the script's top level.
    pub fn new(frame: &Frame, instance: &Instance) -> Result<Self> {
        Ok(Self(photograph(frame, instance)?.0.originals))
    }

    /// Makes `node`, a table with a node's constants and methods, hold what `root` does.
    pub fn fill(&self, vm: &Vm, frame: &Frame, native: &mut Native, root: &Root, node: Table) -> Result<()> {
        let Native { compiled, heap, .. } = native;
        let (program, root) = (&compiled.program, heap.root(root.place));
        let original = |constant| Camera::original(vm, &self.0, &program.snapshot, constant);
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
