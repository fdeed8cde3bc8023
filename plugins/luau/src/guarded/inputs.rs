//! The frozen tables that one layer reads. They are made once and rewritten for each call, where they differ.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use faultgap_rules::{Neighbours, Node, Slots};
use faultgap_topology::Shape;
use mlua::{RegistryKey, Table, Value};

use super::frame::Frame;
use crate::{
    constants::Constants,
    variables::{Access, Slot, runs, seen_slots, width},
    vm::{Argument, InputTable, Plain, Result, ValueRef, Vm},
};

/// The table for one node: some constants, and then its variables.
struct NodeTable {
    input: InputTable,
    /// The variables that are not plain are shown for a node of this degree with these values.
    shown: RefCell<Option<(u32, Vec<i64>)>>,
}

/// What the tables of one kind have in common.
struct Template {
    slots: Vec<Slot>,
    are_plain: bool,
    keys: Rc<[RegistryKey]>,
    guard: Table,
}

impl Template {
    /// The host fills in `constants` for each call, and `fixed` once. `absent` says why other names cannot be read.
    fn new(
        vm: &Vm,
        constants: &[&'static str],
        fixed: &[&'static str],
        slots: Vec<Slot>,
        absent: Vec<(&'static str, &'static str)>,
    ) -> Result<Self> {
        let plain = slots.iter().filter(|slot| slot.is_plain()).map(|slot| slot.variable.name);
        let names = slots.iter().map(|slot| slot.variable.name);
        Ok(Self {
            keys: vm.keys(constants.iter().copied().chain(plain))?,
            guard: vm.guard_fields(names.chain([constants, fixed].concat()).collect(), absent)?,
            are_plain: slots.iter().all(Slot::is_plain),
            slots,
        })
    }

    fn table(&self, vm: &Vm, table: &Table, withheld: &[&str]) -> Result<NodeTable> {
        let mut input = vm.input_table(table, &self.keys, &self.guard)?;
        withheld.iter().try_for_each(|name| vm.withhold(&mut input, name))?;
        Ok(NodeTable { input, shown: None.into() })
    }

    /// Values that are missing, as in a wiped cache, are 0.
    #[inline]
    fn fill(&self, vm: &Vm, table: &NodeTable, constants: &[Plain], node: Node, values: &[i64]) {
        let (constants, value) =
            (constants.iter().copied(), |at| values.get(at).copied().unwrap_or_default());
        if self.are_plain {
            let variables = self.slots.iter().enumerate().map(|(at, slot)| slot.show(value(at)));
            return vm.fill(&table.input, constants.chain(variables));
        }
        let plain = runs(&self.slots, node).filter(|(slot, _)| slot.is_plain());
        vm.fill(&table.input, constants.chain(plain.map(|(slot, run)| slot.show(value(run.start)))));
        vm.attempt(self.replace_others(vm, table, node, (0..width(&self.slots, node)).map(value).collect()));
    }

    fn replace_others(&self, vm: &Vm, table: &NodeTable, node: Node, values: Vec<i64>) -> Result<()> {
        let old = table.shown.take().filter(|(degree, _)| *degree == node.degree);
        for (slot, run) in runs(&self.slots, node).filter(|(slot, _)| !slot.is_plain()) {
            if old.as_ref().is_none_or(|(_, old)| old[run.clone()] != values[run.clone()]) {
                let value = slot.value(vm, &values[run], node, Access::Read)?;
                vm.rewrite(&table.input.table, slot.variable.name, value)?;
            }
        }
        table.shown.replace(Some((node.degree, values)));
        Ok(())
    }
}

/// The argument `me`.
pub struct Me {
    template: Template,
    table: NodeTable,
    /// How many of a node's constants it has.
    constants: usize,
}

impl Me {
    pub fn new(vm: &Vm, options: &RegistryKey, frame: &Frame, layer: usize) -> Result<Self> {
        let constants = if frame.guarded.description.shape == Shape::Ring { 5 } else { 3 };
        let (names, sides) = Constants::NAMES.split_at(constants);
        let mut absent = above(frame, layer);
        absent.extend(sides.iter().map(|&side| (side, "needs `shape = \"ring\"`")));
        let template =
            Template::new(vm, names, &["nodes", "options"], frame.readable(layer).to_vec(), absent)?;
        let table = vm.lua.create_table()?;
        table.raw_set("nodes", frame.constants.graph.node_count())?;
        table.raw_set("options", options)?;
        Ok(Self { table: template.table(vm, &table, &frame.withheld)?, template, constants })
    }

    #[inline]
    pub fn show(&self, vm: &Vm, frame: &Frame, node: Node, state: &[i64]) -> Argument<'_> {
        self.template.fill(vm, &self.table, &frame.constants.of(node.index)[..self.constants], node, state);
        Argument::Kept(&self.table.input.table)
    }
}

/// The argument `neighbours`.
pub struct NeighbourTables {
    template: Template,
    /// Whether a neighbour's table has `my_port`, and `digest`.
    has: [bool; 2],
    /// One for each port, up to the largest degree.
    tables: Vec<NodeTable>,
    /// The list for each degree, with the ports that it now holds.
    lists: BTreeMap<u32, (RegistryKey, RefCell<Vec<bool>>)>,
}

impl NeighbourTables {
    /// Only a rule may have `digests`: the host would not ask any other function again when one changed.
    pub fn new(vm: &Vm, frame: &Frame, layer: usize, digests: bool) -> Result<Self> {
        let (graph, own) = (&frame.constants.graph, frame.readable(layer));
        let has = [own.iter().all(|slot| slot.variable.name != "my_port"), digests];
        let added = ["my_port", "digest"].into_iter().zip(has).filter_map(|(name, has)| has.then_some(name));
        let names = Vec::from_iter(["id", "degree"].into_iter().chain(added));
        let mut absent = above(frame, layer);
        absent.extend(own.iter().filter(|slot| slot.private).map(|slot| (slot.variable.name, "is private")));
        absent.push(("digest", "can be read only by `rule`, in a protocol that has a `digest`"));
        absent.extend(
            ["index", "nodes", "options"].map(|name| (name, "is a field of `me`, not of a neighbour")),
        );
        let template = Template::new(vm, &names, &[], seen_slots(own), absent)?;

        let mut lists = BTreeMap::new();
        for degree in graph.nodes().map(|node| graph.degree(node)) {
            if let std::collections::btree_map::Entry::Vacant(entry) = lists.entry(degree) {
                entry.insert((vm.keep(empty_list(vm, degree)?)?, vec![false; degree as usize].into()));
            }
        }
        let ports = 0..lists.keys().copied().max().unwrap_or(0);
        let withheld = Vec::from_iter(frame.withheld.iter().copied().filter(|name| names.contains(name)));
        let tables =
            ports.map(|_| template.table(vm, &vm.lua.create_table()?, &withheld)).collect::<Result<_>>()?;
        Ok(Self { template, has, tables, lists })
    }

    #[inline]
    pub fn show(&self, vm: &Vm, frame: &Frame, node: Node, neighbours: Neighbours<Slots>) -> Argument<'_> {
        let (list, listed) = &self.lists[&node.degree];
        let (graph, mut listed) = (&frame.constants.graph, listed.borrow_mut());
        for (port, (neighbour, link)) in neighbours.0.iter().zip(graph.links(node.index)).enumerate() {
            if std::mem::replace(&mut listed[port], neighbour.present) != neighbour.present {
                vm.attempt(self.relist(vm, list, port, neighbour.present));
            }
            if neighbour.present {
                let other = Node::of(graph, graph.target(link));
                let my_port = graph.reverse(link) - graph.links(other.index).start + 1;
                let third = if self.has[0] { my_port } else { neighbour.digest };
                let constants = [frame.constants.id(other.index), other.degree, third, neighbour.digest];
                let count = 2 + usize::from(self.has[0]) + usize::from(self.has[1]);
                self.template.fill(
                    vm,
                    &self.tables[port],
                    &constants.map(Plain::from)[..count],
                    node,
                    &neighbour.view,
                );
            }
        }
        Argument::Kept(list)
    }

    #[cold]
    fn relist(&self, vm: &Vm, list: &RegistryKey, port: usize, present: bool) -> Result<()> {
        vm.rewrite(list, port + 1, present.then_some(&self.tables[port].input.table))
    }
}

fn empty_list(vm: &Vm, degree: u32) -> Result<Value> {
    let list = vm.lua.create_table_with_capacity(degree as usize, 0)?;
    let guard = vm.guard(|key| match key {
        ValueRef::Number(port) if port.fract() == 0.0 => Ok(None),
        other => Err(other.is_not("a key of `neighbours`", "a port")),
    })?;
    vm.count(&guard, degree as usize)?;
    Vm::seal(&list, &guard)?;
    Ok(Value::Table(list))
}

/// The variables of the layers above this one.
fn above(frame: &Frame, layer: usize) -> Vec<(&'static str, &'static str)> {
    let slots = &frame.slots[frame.readable(layer).len()..];
    slots.iter().map(|slot| (slot.variable.name, "belongs to a layer above this one")).collect()
}
