//! `all`, the whole network as a script reads it, and the invariants that are tests of it.

use std::collections::BTreeMap;

use faultgap_metrics::intern;
use faultgap_rules::{All, Node, Presence, Slots, Totals};
use faultgap_settings::{Problem, Within};
use faultgap_topology::NodeId;
use mlua::{RegistryKey, Table};

use crate::{
    constants::Constants,
    data::Callable,
    names::check_label,
    variables::{Access, Slot, find},
    vm::{Answer, Argument, Handler, Host, InputTable, Plain, Result, ValueRef, Values, Vm, unavailable},
};

const METHODS: &[&str] = &["read", "is_up", "neighbour"];
/// What the host is asked for by the same methods of a step property's first argument.
const EARLIER_METHODS: &[&str] = &["before.read", "before.is_up", "before.neighbour"];
const LONGEST_NAME: usize = 80;

/// The network at one moment, whatever else its nodes remember.
#[derive(Clone, Copy)]
pub struct NetworkState<'a> {
    pub totals: Totals,
    pub states: &'a [Slots],
    pub presence: &'a Presence,
}

impl<'a> NetworkState<'a> {
    #[inline]
    fn of<M>(&All { totals, states, presence, .. }: &All<'a, Slots, M>) -> Self {
        Self { totals, states, presence }
    }
}

/// The arguments of a function of the whole network, in their order.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// For a function of a step.
    pub before: Option<NetworkState<'a>>,
    pub now: NetworkState<'a>,
    /// A node's index for a recurring step, or the time for a process's `score`.
    pub number: Option<f64>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn of<M>(all: &All<'a, Slots, M>) -> Self {
        Self { before: None, now: NetworkState::of(all), number: None }
    }

    #[inline]
    pub fn across<M>(before: &All<'a, Slots>, all: &All<'a, Slots, M>) -> Self {
        Self { before: Some(NetworkState::of(before)), ..Self::of(all) }
    }
}

/// A function that says yes or no of the whole network.
#[derive(Clone, Copy)]
pub struct Property {
    pub name: &'static str,
    pub kind: PropertyKind,
    /// Its place in a stack.
    pub layer: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PropertyKind {
    /// A field of the declaration itself, such as `legitimate_overall`.
    Overall,
    Invariant,
    Step,
    Recurring,
}

impl Property {
    /// Adds the `functions` of one kind in a declaration to those that are `known`.
    pub fn declare(
        known: &mut Vec<Self>,
        kind: PropertyKind,
        layer: usize,
        functions: &BTreeMap<String, Callable>,
    ) -> std::result::Result<(), Problem> {
        for name in functions.keys() {
            let property = Self { name: intern(name), kind, layer };
            let is_taken =
                known.iter().any(|other| other.name == name && other.kind != PropertyKind::Overall);
            let checked = if is_taken {
                Err(Problem::new("another property has this name"))
            } else {
                check_label(name, LONGEST_NAME)
            };
            checked.within(name).within(property.key())?;
            known.push(property);
        }
        Ok(())
    }

    /// Adds the function with this name in the declaration itself, and gives its place.
    pub fn declare_overall(known: &mut Vec<Self>, name: &'static str, layer: usize) -> usize {
        known.push(Self { name, kind: PropertyKind::Overall, layer });
        known.len() - 1
    }

    /// The field of the declaration in which it stands.
    fn key(self) -> &'static str {
        match self.kind {
            PropertyKind::Overall => self.name,
            PropertyKind::Invariant => "invariants",
            PropertyKind::Step => "step_properties",
            PropertyKind::Recurring => "recurring",
        }
    }

    /// Its function, in the `declaration` that has it.
    pub fn handler(self, vm: &Vm, declaration: &Table) -> Result<Handler> {
        match self.kind {
            PropertyKind::Overall => vm.required_handler(declaration, self.name),
            _ => vm.required_handler(&declaration.raw_get(self.key())?, self.name),
        }
    }
}

/// The tables that stand for the network in one machine: now, and before a step.
pub struct Tables {
    inputs: [InputTable; 2],
    has_leaders: bool,
}

impl Tables {
    pub fn new(vm: &Vm, options: &RegistryKey, nodes: u32, has_leaders: bool) -> Result<Self> {
        let totals = &["tokens", "leaders"][..1 + usize::from(has_leaders)];
        let guard = vm.guard_fields(
            [&["nodes", "options"], totals, METHODS].concat(),
            vec![("leaders", "needs the function `is_leader`")],
        )?;
        let input = |requests: &'static [&'static str]| {
            let (table, functions) = (vm.lua.create_table()?, vm.library(requests)?);
            for (&method, &request) in METHODS.iter().zip(requests) {
                table.raw_set(method, functions.raw_get::<mlua::Value>(request)?)?;
            }
            table.raw_set("nodes", nodes)?;
            table.raw_set("options", options)?;
            vm.input_table(&table, &vm.keys(totals.iter().copied())?, &guard)
        };
        Ok(Self { inputs: [input(METHODS)?, input(EARLIER_METHODS)?], has_leaders })
    }
}

/// Calls the functions that read the whole network.
pub struct Reader<'a> {
    pub vm: &'a Vm,
    pub tables: &'a Tables,
    pub slots: &'a [Slot],
    pub constants: &'a Constants,
    /// Constants that it is an error to read. Without `index`, no node can be named.
    pub withheld: &'a [&'static str],
    pub arguments: Arguments<'a>,
}

impl<'a> Reader<'a> {
    /// Calls `handler` with the arguments, and gives its results to `read`.
    pub fn ask<T>(mut self, handler: &Handler, read: impl FnOnce(Values) -> Result<T>) -> Option<T> {
        let Arguments { before, number, .. } = self.arguments;
        let arguments =
            [before.map(|before| self.table(1, before)), Some(self.all()), number.map(Into::into)];
        self.vm.call(handler, arguments.into_iter().flatten(), &mut self, read)
    }

    pub fn score(self, handler: &Handler) -> Option<f64> {
        self.ask(handler, |results| match results.get(0) {
            ValueRef::Number(score) if score.is_finite() => Ok(score),
            other => Err(other.is_not("a score", "a finite number")),
        })
    }

    /// The argument `all`, for a call of which this reader is the host.
    pub fn all(&self) -> Argument<'a> {
        self.table(0, self.arguments.now)
    }

    fn table(&self, place: usize, NetworkState { totals, .. }: NetworkState) -> Argument<'a> {
        let input = &self.tables.inputs[place];
        let leaders = self.tables.has_leaders.then_some(totals.leaders);
        self.vm.fill(input, [totals.tokens].into_iter().chain(leaders).map(Plain::from));
        Argument::Kept(&input.table)
    }

    fn read(&self, moment: NetworkState, node: Node, arguments: Values) -> Result<Answer> {
        let (slot, run) = match arguments.get(1) {
            ValueRef::Text(b"id") if self.withheld.contains(&"id") => return Err(unavailable("id")),
            ValueRef::Text(b"id") => return Ok(self.constants.id(node.index).into()),
            ValueRef::Text(b"degree") => return Ok(node.degree.into()),
            name => find(self.slots, name, node)?,
        };
        let values = &moment.states[node.index as usize][run];
        if slot.is_plain() {
            return Ok(slot.show(values[0]).into());
        }
        arguments.spend(values.len());
        slot.value(self.vm, values, node, Access::Read).map(Answer::Value)
    }
}

impl Host for Reader<'_> {
    fn serve(&mut self, function: &'static str, arguments: Values) -> Result<Answer> {
        let (moment, method) = match function.strip_prefix("before.") {
            Some(method) => (self.arguments.before, method),
            None => (Some(self.arguments.now), function),
        };
        let is_served = METHODS.contains(&method) && !self.withheld.contains(&"index");
        let moment = moment.filter(|_| is_served).ok_or_else(|| unavailable(method))?;
        let (graph, arguments) = (&self.constants.graph, arguments.of_method("all", method)?);
        let index = arguments.get(0).whole("the node", 0, i64::from(graph.node_count()) - 1)? as NodeId;
        match method {
            "read" => self.read(moment, Node::of(graph, index), arguments),
            "is_up" => Ok(moment.presence.is_up(index).into()),
            _ => {
                let port = arguments.get(1).ordinal("the port", graph.degree(index))?;
                Ok(graph.neighbours(index)[port as usize].into())
            }
        }
    }
}
