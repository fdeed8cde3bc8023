//! The ways into a compiled process. Each follows its namesake in `process/machine.rs`.
//!
//! As on the machine, a node is a table, and its declared variables are fields like any other.

use faultgap_compiler::{Constant, Entries, Entry, Flow, Kind, NO, Translator, Value};

use super::{
    methods::{Methods, Permission},
    word,
};
use crate::{
    compiled::{
        all, store_columns, test,
        variables::{Run, runs},
    },
    constants::Constants,
    process::declaration::Function,
    variables::Given,
};

/// A process's functions, in a snapshot.
pub struct Functions {
    /// By [`Function`].
    pub named: Vec<Option<Constant>>,
    pub properties: Vec<Constant>,
    pub columns: Vec<Constant>,
    /// The frozen tables that stand for the metatables of nodes, and of each kind of message.
    pub of_nodes: u32,
    pub of_messages: Vec<u32>,
}

pub struct ProcessEntries {
    pub init: Entry,
    pub start: Entry,
    /// Each kind of message has its own, in which the handler's tests of the kind fall away.
    pub on_message: Vec<Entry>,
    pub on_timer: Entry,
    pub on_link: Entry,
    pub is_leader: Entry,
    pub legitimate: Entry,
    pub properties: Vec<Entry>,
    pub score: Entry,
    pub columns: Entry,
    pub reveal: Entry,
    pub impose: Entry,
}

#[derive(Clone, Copy)]
pub struct Process<'a> {
    pub methods: &'a Methods<'a>,
    pub functions: &'a Functions,
    pub options: Constant,
}

impl<'a> Process<'a> {
    pub fn add_to(self, entries: &mut Entries<'a>) -> ProcessEntries {
        let (frame, variables) = (self.methods.frame, self.methods.frame.slots.len());
        let properties = frame.definition.properties.iter().zip(&self.functions.properties);
        ProcessEntries {
            init: self.add(entries, Permission::Draw, Self::init),
            start: self.add(entries, Permission::Act, |this, code| this.handle(code, Function::Start, &[])),
            on_timer: self.add(entries, Permission::Act, Self::on_timer),
            on_link: self.add(entries, Permission::Act, |this, code| {
                let [port, is_up] = [0, 1].map(|place| code.input(word::ARGUMENTS + place));
                let arguments = [code.key_of(port), code.flag(is_up)];
                this.handle(code, Function::OnLink, &arguments)
            }),
            on_message: (0..frame.kinds.len())
                .map(|kind| self.add(entries, Permission::Act, move |this, code| this.on_message(code, kind)))
                .collect(),
            is_leader: self
                .add(entries, Permission::Compute, |this, code| this.test(code, Function::IsLeader, &[])),
            legitimate: self.add(entries, Permission::Compute, move |this, code| {
                this.test(code, Function::Legitimate, &[all::object(variables, false)])
            }),
            properties: properties
                .map(|(property, &function)| {
                    self.add(entries, Permission::Compute, move |_, code| {
                        all::holds(code, function, property.kind, variables)
                    })
                })
                .collect(),
            score: self.add(entries, Permission::Compute, move |this, code| {
                all::score(code, this.function(Function::Score), variables, true)
            }),
            columns: self.add(entries, Permission::Compute, |this, code| {
                store_columns(code, &this.functions.columns, Methods::nodes(), this.methods.layout.outbox)
            }),
            reveal: self.add(entries, Permission::Compute, Self::reveal),
            impose: self.add(entries, Permission::Compute, Self::impose),
        }
    }

    fn add(
        self,
        entries: &mut Entries<'a>,
        permission: Permission,
        write: impl Fn(Self, &mut Translator) -> Flow<()> + 'a,
    ) -> Entry {
        entries.add(move |code| {
            self.methods.permission.set(permission);
            write(self, code)
        })
    }

    fn function(self, function: Function) -> Option<Constant> {
        self.functions.named[function as usize]
    }

    fn node(code: &mut Translator) -> Value {
        let address = code.input(word::NODE);
        code.root(address)
    }

    fn variables(self, code: &mut Translator) -> Vec<Run<'a>> {
        let degree = code.input(word::DEGREE);
        runs(code, &self.methods.frame.slots, word::VALUES.into(), degree).0
    }

    fn init(self, code: &mut Translator) -> Flow<()> {
        let frame = self.methods.frame;
        let nodes = Constant::number(frame.constants.graph.node_count().into());
        let mut fields = vec![("nodes", nodes.into()), ("options", self.options.into())];
        for (word, name) in (word::INDEX..).zip(Constants::NAMES) {
            let constant = code.input(word);
            fields.push((
                name,
                if frame.is_constant(name) { code.small(constant) } else { Kind::False.into() },
            ));
        }
        for (place, run) in self.variables(code).into_iter().enumerate() {
            fields.push((run.slot.variable.name, run.to_tables(code, place)?));
        }
        let (node, address) = code.new_root(&fields, self.functions.of_nodes)?;
        code.store(word::ANSWER, address);
        self.function(Function::Init).map_or(Ok(()), |init| code.call(&init.into(), &[node]).map(drop))
    }

    /// The node comes before the `arguments`.
    fn handle(self, code: &mut Translator, function: Function, arguments: &[Value]) -> Flow<()> {
        code.store(word::POSTED, self.methods.layout.outbox);
        let arguments = [&[Self::node(code)], arguments].concat();
        self.function(function).map_or(Ok(()), |handler| code.call(&handler.into(), &arguments).map(drop))
    }

    fn test(self, code: &mut Translator, function: Function, arguments: &[Value]) -> Flow<()> {
        let arguments = [&[Self::node(code)], arguments].concat();
        test(code, self.function(function), &arguments).map(|holds| code.store(word::ANSWER, holds))
    }

    fn on_timer(self, code: &mut Translator) -> Flow<()> {
        let (names, place) = (self.methods.frame.definition.timers, code.input(word::ARGUMENTS));
        let timer = if names.is_empty() { code.key_of(place) } else { code.name_at(names, place) };
        self.handle(code, Function::OnTimer, &[timer])
    }

    fn on_message(self, code: &mut Translator, kind: usize) -> Flow<()> {
        let guard = self.functions.of_messages[kind];
        let (kind, port) = (&self.methods.frame.kinds[kind], code.input(word::ARGUMENTS));
        let (mut arguments, mut fields) = (vec![code.key_of(port)], Vec::new());
        for (place, run) in runs(code, &kind.fields, word::VALUES.into(), NO).0.into_iter().enumerate() {
            fields.push((run.slot.variable.name, run.to_tables(code, place + 1)?));
        }
        match kind.name {
            Some(name) => arguments.extend([code.text(name), code.new_record(0, &fields, guard)?]),
            None => arguments.extend(fields.into_iter().map(|(_, value)| value)),
        }
        self.handle(code, Function::OnMessage, &arguments)
    }

    fn reveal(self, code: &mut Translator) -> Flow<()> {
        let node = Self::node(code);
        self.variables(code).into_iter().try_for_each(|run| {
            let name = code.text(run.slot.variable.name);
            code.index(&node, &name).and_then(|value| run.take(code, &value, Given::All))
        })
    }

    fn impose(self, code: &mut Translator) -> Flow<()> {
        let node = Self::node(code);
        self.variables(code).into_iter().enumerate().try_for_each(|(place, run)| {
            let (name, has_changed) =
                (code.text(run.slot.variable.name), code.input(self.methods.layout.outbox + place));
            code.when(has_changed, |code| {
                run.to_tables(code, place).and_then(|value| code.assign(&node, &name, &value))
            })
        })
    }
}
