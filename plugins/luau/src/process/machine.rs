//! A process's functions in a Luau machine, where each node is a table.

use std::{cell::RefCell, rc::Rc, sync::LazyLock};

use faultgap_kernel::{Record, whereabouts};
use faultgap_process::{Draws, Outbox};
use faultgap_rules::{Node, Slots};
use faultgap_topology::NodeId;
use mlua::{
    RegistryKey, Table,
    chunk::{ChunkMode, Compiler},
};

use super::{
    declaration::{Function, METHODS},
    frame::{Call, Frame},
    messages::{Kind, ScriptMessage},
    methods::{Methods, Repeating},
    misfits::{self, Following, Misfits},
};
use crate::{
    all::{Arguments, Reader, Tables},
    columns,
    constants::Constants,
    data::frozen,
    script::{Instance, Script},
    variables::{Access, runs},
    vm::{Argument, Handler, Host, InputTable, NoHost, Result, Site, Values, Vm},
};

static NODES: LazyLock<Vec<u8>> =
    LazyLock::new(|| Compiler::new().compile(include_str!("nodes.luau")).expect("it compiles"));

pub struct Machine {
    pub vm: Vm,
    pub options: RegistryKey,
    /// `make` of `nodes.luau`, and the two tables that it copies.
    make_node: Handler,
    templates: [RegistryKey; 2],
    /// The names of the variables, and of the timers.
    pub variables: Rc<[RegistryKey]>,
    timers: Rc<[RegistryKey]>,
    /// For each kind of message that has a name.
    message_tables: Vec<MessageTable>,
    /// By [`Function`].
    functions: Vec<Option<Handler>>,
    properties: Vec<Handler>,
    columns: Vec<Handler>,
    /// `all`, if any function reads it.
    tables: Option<Tables>,
    /// What compiled code drew in the call that it left to this machine.
    drawn: RefCell<std::vec::IntoIter<f64>>,
    pub misfits: RefCell<Misfits>,
}

/// What `nodes.luau` makes a message from.
struct MessageTable {
    name: RegistryKey,
    fields: InputTable,
    guard: RegistryKey,
}

impl Machine {
    pub fn new(
        frame: &Frame,
        Instance { vm, declaration, options }: Instance,
        drawn: Vec<f64>,
    ) -> Result<Self> {
        let (definition, nodes) = (&frame.definition, frame.constants.graph.node_count());
        let names = frame.slots.iter().map(|slot| slot.variable.name);
        let free = Constants::NAMES.into_iter().filter(|name| !frame.is_constant(name));
        let fields = vm.lua.create_table_from(free.chain(names.clone()).map(|name| (name, false)))?;
        let shared = vm.lua.create_table_from([("nodes", nodes)])?;
        shared.raw_set("options", &options)?;
        let methods = vm.lua.create_table_from([("__index", vm.library(METHODS)?)])?;
        methods.set_readonly(true);
        shared.set_metatable(Some(methods))?;
        let chunk = vm.lua.load(&NODES[..]).set_name("=prelude").set_mode(ChunkMode::Binary);
        let helpers: Table = chunk.call(declaration.raw_get::<mlua::Value>("on_message")?)?;

        let mut functions =
            Function::NAMES.iter().map(|name| vm.handler(&declaration, name)).collect::<Result<Vec<_>>>()?;
        let message_tables: Vec<_> = frame
            .kinds
            .iter()
            .filter_map(|kind| Some(MessageTable::new(&vm, kind.name?, kind)))
            .collect::<Result<_>>()?;
        if definition.has(Function::OnMessage) && !message_tables.is_empty() {
            functions[Function::OnMessage as usize] =
                Some(Handler::new(&vm.lua, "on_message", helpers.raw_get("deliver")?)?);
        }
        let reads_all = !definition.properties.is_empty()
            || definition.has(Function::Legitimate)
            || definition.has(Function::Score);
        Ok(Self {
            make_node: vm.required_handler(&helpers, "make")?,
            templates: [vm.keep(fields)?, vm.keep(shared)?],
            misfits: RefCell::default(),
            drawn: drawn.into_iter().into(),
            variables: vm.keys(names)?,
            timers: vm.keys(definition.timers.iter().copied())?,
            properties: definition
                .properties
                .iter()
                .map(|own| own.handler(&vm, &declaration))
                .collect::<Result<_>>()?,
            columns: columns::handlers(&vm, &declaration, &definition.description.columns)?,
            tables: reads_all
                .then(|| Tables::new(&vm, &options, nodes, frame.constants.has_leaders))
                .transpose()?,
            message_tables,
            functions,
            options,
            vm,
        })
    }
}

impl MessageTable {
    fn new(vm: &Vm, name: &'static str, kind: &Kind) -> Result<Self> {
        let names = kind.fields.iter().map(|field| field.variable.name).collect();
        let plain =
            vm.keys(kind.fields.iter().filter(|field| field.is_plain()).map(|field| field.variable.name))?;
        let fields = vm.input_table(&vm.lua.create_table()?, &plain, &vm.lua.create_table()?)?;
        Ok(Self {
            name: vm.keep(name)?,
            fields,
            guard: vm.keep(frozen(vm.guard_fields(names, Vec::new())?))?,
        })
    }

    fn fill(&self, vm: &Vm, node: Node, kind: &Kind, message: &ScriptMessage) -> Result<()> {
        let values = message.values();
        let fields = runs(&kind.fields, node).map(|(field, run)| (field, &values[run]));
        vm.fill(
            &self.fields,
            fields.clone().filter(|(field, _)| field.is_plain()).map(|(field, values)| field.show(values[0])),
        );
        fields.filter(|(field, _)| !field.is_plain()).try_for_each(|(field, values)| {
            vm.rewrite(&self.fields.table, field.variable.name, field.value(vm, values, node, Access::Write)?)
        })
    }
}

/// Asks a script's functions. An answer is `None` once it has failed.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    pub machine: &'a Machine,
    pub frame: &'a Frame,
    /// The options, if they are not the scenario's.
    pub mode: Option<&'a RegistryKey>,
}

impl<'a> Interpreter<'a> {
    #[inline]
    fn function(self, function: Function) -> Option<&'a Handler> {
        self.machine.functions[function as usize].as_ref()
    }

    pub fn keep_options(self, script: &Script) -> Option<RegistryKey> {
        let vm = &self.machine.vm;
        vm.attempt(script.options_in(vm).and_then(|options| vm.keep(options)))
    }

    /// A new table for the node, with its constants and its methods.
    pub fn blank(self, node: Node) -> Option<RegistryKey> {
        let Machine { vm, make_node, templates, .. } = self.machine;
        let constants = self.frame.constants.of(node.index).map(Argument::Plain);
        let arguments = templates.iter().map(Argument::Kept).chain(constants);
        vm.call(make_node, arguments, &mut NoHost, |results| vm.keep(results.value(0)?))
    }

    /// A new table for the node, which has been through `init`.
    pub fn init(self, node: Node, state: &Slots, draws: &mut Draws) -> Option<RegistryKey> {
        let table = self.blank(node)?;
        whereabouts::set_node(Some(node.index));
        self.machine.vm.attempt(self.overwrite(node, &table, state, None))?;
        self.run(Function::Init, node, &table, [], draws);
        Some(table)
    }

    /// Runs a handler, if the script has it. The node is its first argument.
    fn run<'b>(
        self,
        function: Function,
        node: Node,
        table: &'b RegistryKey,
        arguments: impl IntoIterator<Item = Argument<'b>>,
        host: &mut impl Host,
    ) {
        let (Machine { vm, drawn, .. }, Some(handler)) = (self.machine, self.function(function)) else {
            return;
        };
        let (arguments, host) =
            ([Argument::Kept(table)].into_iter().chain(arguments), &mut Repeating { drawn, host });
        if !misfits::is_followed(node.index) {
            vm.call(handler, arguments, host, |_| Ok(()));
            return;
        }
        let after_line = &|line: &Site| self.note_misfits(node, table, line);
        let following = &mut Following { host, after_line, line: None };
        vm.go_step_by_step(true);
        vm.call(handler, arguments, following, |_| Ok(()));
        vm.go_step_by_step(false);
        following.line.iter().for_each(after_line);
    }

    pub fn handle(self, node: Node, table: &RegistryKey, call: Call, out: &mut dyn Outbox<ScriptMessage>) {
        let (Machine { vm, timers, message_tables, .. }, frame) = (self.machine, self.frame);
        let methods = &mut Methods { frame, node, out };
        let mut run = |function, arguments: &[Argument]| {
            self.run(function, node, table, arguments.iter().copied(), methods)
        };
        match call {
            Call::Start => run(Function::Start, &[]),
            Call::Link(port, up) => run(Function::OnLink, &[(port + 1).into(), up.into()]),
            Call::Timer(timer) => run(
                Function::OnTimer,
                &[timers.get(timer as usize).map_or((timer + 1).into(), Argument::Kept)],
            ),
            Call::Message(port, message) => {
                let (kind, port) = (&frame.kinds[message.place()], (port + 1).into());
                if let Some(table) = message_tables.get(message.place()) {
                    vm.attempt(table.fill(vm, node, kind, message));
                    let [name, fields, guard] =
                        [&table.name, &table.fields.table, &table.guard].map(Argument::Kept);
                    return run(Function::OnMessage, &[port, name, fields, guard]);
                }
                let values = message.values();
                let fields = kind
                    .fields
                    .iter()
                    .zip(values.iter())
                    .map(|(field, &value)| Argument::Plain(field.show(value)));
                self.run(Function::OnMessage, node, table, [port].into_iter().chain(fields), methods);
            }
        }
    }

    pub fn table(self, table: &RegistryKey) -> Result<Table> {
        Ok(self.machine.vm.lua.registry_value(table)?)
    }

    /// The metatable of the messages of a kind that has a name.
    pub fn guard_of_message(self, kind: usize) -> Result<Table> {
        self.table(&self.machine.message_tables[kind].guard)
    }

    pub fn leads(self, node: NodeId, table: &RegistryKey) -> Option<bool> {
        whereabouts::set_node(Some(node));
        self.machine.vm.call(
            self.function(Function::IsLeader)?,
            [Argument::Kept(table)],
            &mut NoHost,
            Values::yes_or_no,
        )
    }

    fn reader(self, arguments: Arguments<'a>) -> Option<Reader<'a>> {
        let (Machine { vm, tables, .. }, Frame { slots, constants, .. }) = (self.machine, self.frame);
        whereabouts::set_node(None);
        Some(Reader { vm, tables: tables.as_ref()?, slots, constants, withheld: &[], arguments })
    }

    pub fn legitimate(self, node: NodeId, table: &RegistryKey, arguments: Arguments<'a>) -> Option<bool> {
        let reader = &mut self.reader(arguments)?;
        whereabouts::set_node(Some(node));
        let arguments = [Argument::Kept(table), reader.all()];
        self.machine.vm.call(self.function(Function::Legitimate)?, arguments, reader, Values::yes_or_no)
    }

    pub fn score(self, arguments: Arguments<'a>) -> Option<f64> {
        self.reader(arguments)?.score(self.function(Function::Score)?)
    }

    pub fn holds(self, property: usize, arguments: Arguments<'a>) -> Option<bool> {
        self.reader(arguments)?.ask(&self.machine.properties[property], Values::yes_or_no)
    }

    /// Adds the script's columns, each of which is given the tables of the `live` nodes.
    pub fn measure(self, live: &[&RegistryKey], record: &mut Record) {
        let Machine { vm, columns, .. } = self.machine;
        whereabouts::set_node(None);
        let list = vm
            .lua
            .create_sequence_from(live.iter().copied())
            .map_err(Into::into)
            .and_then(|list| vm.keep(frozen(list)));
        let Some(list) = vm.attempt(list) else { return };
        for (metric, column) in self.frame.definition.description.columns.iter().zip(columns) {
            vm.call(column, [Argument::Kept(&list)], &mut NoHost, |results| {
                columns::record(metric, results.get(0), record)
            });
        }
    }
}
