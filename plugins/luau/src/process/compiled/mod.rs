//! A process as native code.
//!
//! Its nodes are tables in a [`Heap`](faultgap_compiler::Heap). At the first call that compiled code cannot answer, a
//! machine is started, each node is handed over when it is next needed, and the trial stays there.

mod calls;
mod entries;
mod handover;
mod methods;

pub use calls::{Native, Root};
use entries::{Functions, Process, ProcessEntries};
use faultgap_compiler::{Constant, Entries, Frozen, Program, Runnable, Table};
use faultgap_rules::Node;
pub use handover::Handover;
use methods::{Methods, Permission};

use super::{
    declaration::{Function, METHODS},
    frame::Frame,
};
use crate::{
    columns,
    compiled::{
        self,
        objects::{Objects, Schema},
        snapshot::SnapshotBuilder,
    },
    script::Instance,
    variables::width,
    vm::Result,
};

/// The host's words. Only `init` is given all of a node's constants.
mod word {
    pub use crate::compiled::word::*;

    /// The address of the node.
    pub const NODE: usize = OWN;
    /// The end of what is in the outbox.
    pub const POSTED: usize = NODE + 1;
    /// A node's variables, or a message's fields. The rest is as [`super::Layout`] has it.
    pub const VALUES: usize = POSTED + 1;
}

/// What a handler may put in the outbox. A message adds its kind, times `COUNT`.
mod action {
    pub const SEND: usize = 0;
    pub const BROADCAST: usize = 1;
    pub const SET_TIMER: usize = 2;
    pub const CANCEL_TIMER: usize = 3;
    pub const COUNT: usize = 4;
}

/// They give the bits of a time.
mod service {
    pub const NOW: u32 = 20;
    pub const CLOCK: u32 = 21;
}

/// Where the host's other words begin.
#[derive(Clone, Copy)]
struct Layout {
    /// Other questions keep their columns here, or which variables have changed.
    outbox: usize,
    /// The addresses of the live nodes.
    nodes: usize,
    end: usize,
}

/// A process's functions, for every trial with the same number of nodes and range of identifiers.
pub struct Compiled {
    program: Program,
    layout: Layout,
    entries: ProcessEntries,
    /// The code of those to which most of the time goes.
    on_timer: Runnable,
    on_message: Vec<Runnable>,
}

/// The most words that are set aside for a node's variables, and for the outbox.
const MOST_WORDS: usize = 1 << 18;

impl Compiled {
    /// `None` if all is left to the machine.
    pub fn new(frame: &Frame) -> Option<Self> {
        frame.definition.script.start(|instance| Self::compile(frame, &instance)).ok().flatten()
    }

    fn compile(frame: &Frame, instance: &Instance) -> Result<Option<Self>> {
        let (definition, nodes) = (&frame.definition, frame.constants.graph.node_count());
        let Some(limits) = compiled::limits(&instance.vm, 0) else { return Ok(None) };
        let widest = (0..frame.kinds.len()).map(|kind| frame.kinds.width(kind)).max().unwrap_or(0);
        let variables = width(&frame.slots, Node { index: 0, degree: nodes });
        let outbox = word::VALUES + variables.max(widest).min(MOST_WORDS);
        let room = ((widest + 2) * (4 * nodes as usize + 256)).min(MOST_WORDS)
            + frame.slots.len()
            + 2 * definition.description.columns.len();
        let layout = Layout { outbox, nodes: outbox + room, end: outbox + room + nodes as usize };
        if layout.end > faultgap_compiler::HOST_WORDS / 2 {
            return Ok(None);
        }
        let (builder, options, functions) = take_snapshot(frame, instance)?;
        let schema = &Schema::new(&frame.slots, &frame.constants, options, &[]);
        let methods = &Methods { frame, layout, permission: Permission::Compute.into() };
        let mut writers = Entries::default();
        let entries = Process { methods, functions: &functions, options }.add_to(&mut writers);
        let program = Program::compile(builder.snapshot, &Objects { schema, own: methods }, writers, limits);
        let is_usable = program.unsupported.is_empty() || program.hands_over_exactly;
        compiled::note(
            &program.unsupported,
            if is_usable { "a trial that comes to it goes on" } else { "the process runs" },
        );
        let ready = || {
            let on_message =
                entries.on_message.iter().map(|&entry| program.runnable(entry)).collect::<Option<_>>()?;
            Some(Self { on_timer: program.runnable(entries.on_timer)?, on_message, program, layout, entries })
        };
        Ok(is_usable.then(ready).flatten())
    }
}

/// A snapshot of the script as it is when it has loaded, its options, and its functions.
fn take_snapshot<'a>(
    frame: &Frame,
    Instance { vm, declaration, options }: &'a Instance,
) -> Result<(SnapshotBuilder<'a>, Constant, Functions)> {
    let (mut builder, definition) = (SnapshotBuilder::new(vm)?, &frame.definition);
    let options = builder.options(vm.lua.registry_value(options)?, &definition.script.options.names)?;
    let named = builder.functions(declaration, &Function::NAMES)?;
    let properties = definition.properties.iter().map(|property| property.handler(vm, declaration));
    let properties = builder.handlers(&properties.collect::<Result<Vec<_>>>()?)?;
    let columns = builder.handlers(&columns::handlers(vm, declaration, &definition.description.columns)?)?;
    let index = Constant::Text(builder.snapshot.intern(b"__index"));
    let methods = builder.take(mlua::Value::Table(vm.library(METHODS)?))?;
    let of_nodes = builder.snapshot.add(Frozen::Table(Table::new(vec![(index, methods)], 0)));
    let mut guard = |_| {
        let mut guard = Table::new(Vec::new(), 0);
        guard.is_exotic = true;
        builder.snapshot.add(Frozen::Table(guard))
    };
    let of_messages = (0..frame.kinds.len()).map(&mut guard).collect();
    Ok((builder, options, Functions { named, properties, columns, of_nodes, of_messages }))
}
