//! Puts questions to the functions of one layer, in Luau's machine. An answer is `None` once the script has failed.

use std::cell::Cell;

use faultgap_kernel::{Record, whereabouts};
use faultgap_rules::{Choices, Marks, Move, Neighbours, Node, Slots};
use faultgap_topology::Port;
use mlua::Table;

use super::{
    declaration::Function,
    frame::Frame,
    hosts::Chooser,
    inputs::{Me, NeighbourTables},
    memo::{Memo, Question},
};
use crate::{
    all::{Arguments, Property, Reader, Tables},
    columns,
    script::Instance,
    variables::{Given, find},
    vm::{Argument, Handler, NoHost, Result, ValueRef, Values, Vm},
};

pub struct Machine {
    pub vm: Vm,
    layers: Vec<Loaded>,
    properties: Vec<Handler>,
    all: Tables,
}

/// One layer in the machine.
struct Loaded {
    /// By [`Function`].
    functions: Vec<Option<Handler>>,
    columns: Vec<Handler>,
    me: Me,
    neighbours: NeighbourTables,
    /// What its rule reads instead, if the protocol has digests.
    digested: Option<NeighbourTables>,
    last_moves: Memo<Option<Move<Slots>>>,
}

impl Machine {
    pub fn new(frame: &Frame, mut instance: Instance) -> Result<Self> {
        instance.vm.forbid_memory(&instance.declaration)?;
        let load = |(layer, declaration): (usize, &Table)| Loaded::new(frame, layer, declaration, &instance);
        let declarations = instance.layers()?;
        let layers = declarations.iter().enumerate().map(load).collect::<Result<_>>()?;
        let handler = |property: &Property| property.handler(&instance.vm, &declarations[property.layer]);
        let properties = frame.guarded.stack.properties.iter().map(handler).collect::<Result<_>>()?;
        let all = Tables::new(
            &instance.vm,
            &instance.options,
            frame.constants.graph.node_count(),
            frame.constants.has_leaders,
        )?;
        Ok(Self { vm: instance.vm, layers, properties, all })
    }

    #[inline]
    pub fn layer<'a>(&'a self, frame: &'a Frame, place: usize) -> Interpreter<'a> {
        Interpreter { vm: &self.vm, machine: self, layer: &self.layers[place], frame, place }
    }
}

impl Loaded {
    fn new(frame: &Frame, layer: usize, declaration: &Table, instance: &Instance) -> Result<Self> {
        let (Instance { vm, options, .. }, stack) = (instance, &frame.guarded.stack);
        Ok(Self {
            functions: Function::NAMES
                .iter()
                .map(|name| vm.handler(declaration, name))
                .collect::<Result<_>>()?,
            columns: columns::handlers(vm, declaration, frame.columns(layer))?,
            me: Me::new(vm, options, frame, layer)?,
            neighbours: NeighbourTables::new(vm, frame, layer, false)?,
            digested: stack
                .largest_digest
                .map(|_| NeighbourTables::new(vm, frame, layer, true))
                .transpose()?,
            last_moves: Memo::new(&frame.constants.graph),
        })
    }
}

/// One layer, ready to be asked. A function that it lacks gives `None`.
#[derive(Clone, Copy)]
pub struct Interpreter<'a> {
    vm: &'a Vm,
    machine: &'a Machine,
    layer: &'a Loaded,
    frame: &'a Frame,
    place: usize,
}

impl<'a> Interpreter<'a> {
    #[inline]
    fn handler(self, function: Function) -> Option<&'a Handler> {
        self.layer.functions[function as usize].as_ref()
    }

    #[inline]
    fn me(self, node: Node, state: &Slots) -> Argument<'a> {
        whereabouts::set_node(Some(node.index));
        self.layer.me.show(self.vm, self.frame, node, state)
    }

    #[inline]
    fn arguments(self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> [Argument<'a>; 2] {
        [self.me(node, state), self.layer.neighbours.show(self.vm, self.frame, node, neighbours)]
    }

    pub fn rule(
        self,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Slots>> {
        let Self { vm, layer, frame, .. } = self;
        let question = Question::new(&frame.constants.graph, node, state, neighbours);
        if let Some(made) = layer.last_moves.recall(&question) {
            return made;
        }
        let tables = layer.digested.as_ref().unwrap_or(&layer.neighbours);
        let arguments = [self.me(node, state), tables.show(vm, frame, node, neighbours)];
        let asked = &Cell::new(false);
        let chooser = &mut Chooser { choices, graph: &frame.constants.graph, node, asked };
        vm.call(self.handler(Function::Rule)?, arguments, chooser, |results| {
            let made = match (self.read_move(node, state, results)?, results.get(2)) {
                (None, _) if asked.get() => {
                    return Err("it drew and then made no move, but a guard must not depend on chance".into());
                }
                (made, ValueRef::Nil) => made,
                _ if self.handler(Function::Receive).is_none() => Err("a third result needs `receive`")?,
                (made, port) => {
                    let port = port.ordinal("the recipient's port", node.degree)?;
                    neighbours.get(port).ok_or("the recipient is not there")?;
                    made.map(|made| made.giving(port))
                }
            };
            if asked.get() {
                return Ok(made);
            }
            let made = made.filter(|made| made.recipient.is_some() || made.state != *state);
            layer.last_moves.keep(question, &made);
            Ok(made)
        })?
    }

    /// Reads nothing, or a rule's name and its changes.
    #[inline]
    fn read_move(self, node: Node, state: &Slots, results: Values) -> Result<Option<Move<Slots>>> {
        match results.get(0) {
            ValueRef::Nil => Ok(None),
            ValueRef::Text(name) => {
                let name = self.frame.move_name(self.place, name)?;
                Ok(Some(Move::new(name, self.changed(node, state, results.rest())?)))
            }
            other => {
                Err(other.is_not("the first result", "nil or a rule's name, as in `return \"R1\", {x = 0}`"))
            }
        }
    }

    /// `state` with the values in the first of `results`.
    #[inline]
    fn changed(self, node: Node, state: &Slots, results: Values) -> Result<Slots> {
        if !matches!(results.get(0), ValueRef::Table) {
            return Err(results.get(0).is_not("the changes", "a table, such as {x = 0}"));
        }
        let (mut state, slots) = (state.clone(), self.frame.readable(self.place));
        let below = &slots[..self.frame.layers()[self.place].variables.start];
        results.fields(0, |name, value| {
            let (slot, run) = find(slots, name, node)?;
            let name = slot.variable.name;
            if below.iter().any(|slot| slot.variable.name == name) {
                Err(format!("`{name}` belongs to a layer below, so this one can only read it").into())
            } else if slot.variable.is_scalar() {
                slot.admit(value, node).map(|value| state[run.start] = value)
            } else {
                let changes: Table = results.lua.unpack(results.value(0)?)?;
                slot.take(&changes.raw_get(name)?, node, &mut state[run], Given::Changed)
            }
        })?;
        Ok(state)
    }

    /// `legitimate` alone.
    pub fn is_wrong(self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Option<bool> {
        let (handler, arguments) =
            (self.handler(Function::Legitimate)?, self.arguments(node, state, neighbours));
        self.vm.call(handler, arguments, &mut NoHost, Values::yes_or_no).map(|fits| !fits)
    }

    pub fn judge(self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Option<Marks> {
        let arguments = self.arguments(node, state, neighbours);
        let ask = |function, otherwise: bool| match self.handler(function) {
            Some(handler) => self.vm.call(handler, arguments, &mut NoHost, Values::yes_or_no),
            None => Some(otherwise),
        };
        let tokens = |results: Values| results.get(0).whole("the number of tokens", 0, u8::MAX.into());
        let count = |handler| self.vm.call(handler, arguments, &mut NoHost, tokens);
        let wrong = !ask(Function::Legitimate, true)?;
        Some(Marks {
            wrong,
            wrong_output: self.frame.asks_for_outputs(self.place, wrong) && !ask(Function::OutputOk, true)?,
            leader: ask(Function::IsLeader, false)?,
            tokens: self.handler(Function::Tokens).map_or(Some(0), count)? as u8,
            ..Marks::default()
        })
    }

    pub fn digest(self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Option<u32> {
        let (handler, largest) = (self.handler(Function::Digest)?, self.frame.guarded.stack.largest_digest?);
        self.vm.call(handler, self.arguments(node, state, neighbours), &mut NoHost, |results| {
            Ok(results.get(0).whole("the digest", 0, largest.into())? as u32)
        })
    }

    /// Calls `legitimate_start` or `receive` with these `numbers` after `me`.
    pub fn change(self, function: Function, node: Node, state: &Slots, numbers: &[u32]) -> Option<Slots> {
        let arguments = [self.me(node, state)].into_iter().chain(numbers.iter().map(|&number| number.into()));
        self.vm.call(self.handler(function)?, arguments, &mut NoHost, |results| {
            self.changed(node, state, results)
        })
    }

    pub fn on_link_up(self, node: Node, state: &Slots, port: Port) -> Option<Move<Slots>> {
        let arguments = [self.me(node, state), (port + 1).into()];
        let read = |results: Values| self.read_move(node, state, results);
        self.vm.call(self.handler(Function::OnLinkUp)?, arguments, &mut NoHost, read)?
    }

    fn reader(self, arguments: Arguments<'a>) -> Reader<'a> {
        let (slots, Frame { constants, withheld, .. }) = (self.frame.readable(self.place), self.frame);
        whereabouts::set_node(None);
        Reader { vm: self.vm, tables: &self.machine.all, slots, constants, withheld, arguments }
    }

    pub fn score(self, arguments: Arguments<'a>) -> Option<f64> {
        self.reader(arguments).score(self.handler(Function::Score)?)
    }

    /// `property` is a place among those of the stack, and must be of this layer.
    pub fn holds(self, property: usize, arguments: Arguments<'a>) -> Option<bool> {
        self.reader(arguments).ask(&self.machine.properties[property], Values::yes_or_no)
    }

    pub fn measure(self, arguments: Arguments<'a>, record: &mut Record) {
        for (metric, handler) in self.frame.columns(self.place).iter().zip(&self.layer.columns) {
            self.reader(arguments).ask(handler, |results| columns::record(metric, results.get(0), record));
        }
    }
}
