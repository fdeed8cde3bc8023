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
    variables::{Access, Slot, find},
    vm::{Answer, Argument, Handler, Host, Plain, Result, Seen, Sheet, Values, Vm, unavailable},
};

const METHODS: &[&str] = &["read", "is_up", "neighbour"];
/// What the host is asked for by the same methods of a step property's first argument.
const EARLIER_METHODS: &[&str] = &["before.read", "before.is_up", "before.neighbour"];
const LONGEST_NAME: usize = 80;

/// The network at one moment, whatever else its nodes remember.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub totals: Totals,
    pub states: &'a [Slots],
    pub presence: &'a Presence,
}

impl<'a> Moment<'a> {
    #[inline]
    pub fn of<M>(&All { totals, states, presence, .. }: &All<'a, Slots, M>) -> Self {
        Self { totals, states, presence }
    }
}

/// An invariant or a step property.
#[derive(Clone, Copy)]
pub struct Property {
    pub name: &'static str,
    pub is_step: bool,
}

impl Property {
    /// Adds the `invariants` and `step_properties` of a declaration to those that are `known`.
    pub fn declare(
        known: &mut Vec<Self>,
        invariants: &BTreeMap<String, Callable>,
        step_properties: &BTreeMap<String, Callable>,
    ) -> std::result::Result<(), Problem> {
        let names = invariants.keys().map(|name| (name, false));
        for (name, is_step) in names.chain(step_properties.keys().map(|name| (name, true))) {
            let property = Self { name: intern(name), is_step };
            let refuse = |why: String| Err(Problem::at(name, why)).within(property.key());
            if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
                return refuse(format!("a name is one line of up to {LONGEST_NAME} bytes"));
            } else if known.iter().any(|other| other.name == name) {
                return refuse("another property has this name".into());
            }
            known.push(property);
        }
        Ok(())
    }

    fn key(self) -> &'static str {
        if self.is_step { "step_properties" } else { "invariants" }
    }

    /// Its function, in the `declaration` that has it.
    pub fn handler(self, vm: &Vm, declaration: &Table) -> Result<Handler> {
        vm.required_handler(&declaration.raw_get(self.key())?, self.name)
    }
}

/// The tables that stand for the network in one machine: now, and before a step.
pub struct Tables {
    sheets: [Sheet; 2],
    has_leaders: bool,
}

impl Tables {
    pub fn new(vm: &Vm, options: &RegistryKey, nodes: u32, has_leaders: bool) -> Result<Self> {
        let totals = &["tokens", "leaders"][..1 + usize::from(has_leaders)];
        let guard = vm.guard_fields(
            [&["nodes", "options"], totals, METHODS].concat(),
            vec![("leaders", "needs the function `is_leader`")],
        )?;
        let sheet = |requests: &'static [&'static str]| {
            let (table, functions) = (vm.lua.create_table()?, vm.library(requests)?);
            for (&method, &request) in METHODS.iter().zip(requests) {
                table.raw_set(method, functions.raw_get::<mlua::Value>(request)?)?;
            }
            table.raw_set("nodes", nodes)?;
            table.raw_set("options", options)?;
            vm.sheet(&table, &vm.keys(totals.iter().copied())?, &guard)
        };
        Ok(Self { sheets: [sheet(METHODS)?, sheet(EARLIER_METHODS)?], has_leaders })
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
    pub now: Moment<'a>,
    /// For a step property.
    pub before: Option<Moment<'a>>,
}

impl<'a> Reader<'a> {
    /// Calls `handler` with `all`, or with the network before and now, and gives its results to `read`.
    pub fn ask<T>(self, handler: &Handler, read: impl FnOnce(Values) -> Result<T>) -> Option<T> {
        self.ask_with(handler, None, read)
    }

    /// The same, with one more argument.
    pub fn ask_with<T>(
        mut self,
        handler: &Handler,
        last: Option<Plain>,
        read: impl FnOnce(Values) -> Result<T>,
    ) -> Option<T> {
        let (before, now) = (self.before.map(|before| self.table(1, before)), self.all());
        self.vm.call(
            handler,
            before.into_iter().chain([now]).chain(last.map(Argument::Plain)),
            &mut self,
            read,
        )
    }

    /// The argument `all`, for a call of which this reader is the host.
    pub fn all(&self) -> Argument<'a> {
        self.table(0, self.now)
    }

    fn table(&self, place: usize, Moment { totals, .. }: Moment) -> Argument<'a> {
        let sheet = &self.tables.sheets[place];
        let leaders = self.tables.has_leaders.then_some(totals.leaders);
        self.vm.fill(sheet, [totals.tokens].into_iter().chain(leaders).map(Plain::from));
        Argument::Kept(&sheet.table)
    }

    fn read(&self, moment: Moment, node: Node, arguments: Values) -> Result<Answer> {
        let (slot, run) = match arguments.get(1) {
            Seen::Text(b"id") if self.withheld.contains(&"id") => return Err(unavailable("id")),
            Seen::Text(b"id") => return Ok(self.constants.id(node.index).into()),
            Seen::Text(b"degree") => return Ok(node.degree.into()),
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
            Some(method) => (self.before, method),
            None => (Some(self.now), function),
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
