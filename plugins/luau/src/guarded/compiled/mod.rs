//! Guarded rules as native code. [`crate::compiled`] names the parts.

mod arguments;
mod calls;
mod entries;

use std::cell::RefCell;

use arguments::Arguments;
pub use calls::{Native, Repeating};
use entries::{Layer, LayerEntries};
use faultgap_compiler::{Entries, Entry, Program, Runnable};
use faultgap_rules::Node;

use super::{declaration::Function, frame::Frame};
use crate::{
    columns,
    compiled::{
        self, all,
        objects::{Objects, Schema},
        snapshot::SnapshotBuilder,
    },
    script::Instance,
    variables::{seen_slots, width},
    vm::Result,
};

/// The host's words.
mod word {
    pub use crate::compiled::word::*;

    /// Whether the rule has drawn.
    pub const HAS_DRAWN: usize = OWN;
    /// The state, the new state, and a record for each neighbour. Or else the columns.
    pub const STATE: usize = HAS_DRAWN + 1;
}

/// The words of a neighbour's record. The first says whether it is there.
mod neighbour {
    pub const DIGEST: usize = 1;
    pub const ID: usize = 2;
    pub const DEGREE: usize = 3;
    pub const MY_PORT: usize = 4;
    pub const VIEW: usize = 5;
}

/// The services that draw. They take one less than the count, the count, and a port or 0.
const UNIFORM: u32 = 16;
const PRIVILEGE: u32 = 17;
const STEP_BIT: u32 = 18;

/// A stack's functions, for every trial whose frame has the same size, identifiers and withheld constants.
pub struct Compiled {
    program: Program,
    layers: Vec<LayerEntries>,
    /// The code of `judge` and `rule`, if there is just one layer. Most of the time goes to these.
    single: Option<[Runnable; 2]>,
    properties: Vec<Entry>,
    /// Those that moves may have.
    names: Vec<&'static str>,
    /// The words of a neighbour's view.
    view: usize,
    /// Whether any function reads `me.id`, and whether any reads a constant of a neighbour.
    reads_id: bool,
    reads_other_constants: bool,
    /// A node with more neighbours could take the machine past its memory, so it is left to the machine.
    most_degree: u32,
}

impl Compiled {
    /// `None` if all is left to the machine.
    pub fn new(frame: &Frame) -> Option<Self> {
        frame.guarded.script.start(|instance| Self::compile(frame, instance)).ok().flatten()
    }

    fn compile(frame: &Frame, mut instance: Instance) -> Result<Option<Self>> {
        instance.vm.forbid_memory(&instance.declaration)?;
        let (vm, stack, declarations) = (&instance.vm, &frame.guarded.stack, instance.layers()?);
        let seen = Vec::from_iter((0..stack.layers.len()).map(|layer| seen_slots(frame.readable(layer))));
        let view = seen.last().map_or(0, |seen| width(seen, Node { index: 0, degree: 1 }));
        // A share of the memory is for the tables that show neighbours, two for each layer.
        let share = vm.program.borrow().limits.memory / 4;
        let most_degree =
            (share / (2 * stack.layers.len() * (512 + 256 * view)) as u64).min(u32::MAX.into()) as u32;
        let Some(limits) = compiled::limits(vm, share) else { return Ok(None) };

        let mut builder = SnapshotBuilder::new(vm)?;
        let options = builder
            .options(vm.lua.registry_value(&instance.options)?, &frame.guarded.script.options.names)?;
        let schema = &Schema::new(&frame.slots, &frame.constants, options, &frame.withheld);
        let arguments = &Arguments { frame, schema, seen: &seen, view, reads_constants: false.into() };
        let names = &RefCell::default();
        let (mut entries, mut layers, mut properties) = (Entries::default(), Vec::new(), Vec::new());
        for (place, declaration) in declarations.iter().enumerate() {
            let functions = builder.functions(declaration, &Function::NAMES)?;
            let columns = builder.handlers(&columns::handlers(vm, declaration, frame.columns(place))?)?;
            layers.push(Layer { arguments, functions, columns, place, names }.add_to(&mut entries));
        }
        for &property in &stack.properties {
            let function = builder.handler(&property.handler(vm, &declarations[property.layer])?)?;
            let variables = frame.readable(property.layer).len();
            properties.push(entries.add(move |code| all::holds(code, function, property.kind, variables)));
        }
        let program =
            Program::compile(builder.snapshot, &Objects { schema, own: arguments }, entries, limits);
        compiled::note(&program.unsupported, "a call that comes to it runs");
        let single = match &layers[..] {
            [only] => program.runnable(only.judge).zip(program.runnable(only.rule)).map(Into::into),
            _ => None,
        };
        Ok(Some(Self {
            single,
            reads_id: program.reads(word::ID),
            reads_other_constants: arguments.reads_constants.get(),
            names: names.take(),
            program,
            layers,
            properties,
            view,
            most_degree,
        }))
    }
}
