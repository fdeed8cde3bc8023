//! Drawing, damaging, reading and showing a node's variables, for any protocol.

use std::ops::RangeInclusive;

use faultgap_kernel::{
    Stream,
    fault::{Corruption, Damage},
};
use faultgap_settings::{Mapping, Problem, Value, Within, inline, read, write};
use faultgap_topology::{Graph, NodeId, NodeName};
use rand::{RngExt, seq::IndexedRandom};

use crate::{Domain, Node, Role, Rules, State, Variable};

/// Unbounded variables start within this of zero, which leaves rules room to add.
const LARGEST_VALUE: i64 = 1 << 53;
/// The width of an unbounded variable, for bit flips.
const WORD_BITS: u32 = 32;

/// One node's variables, apart from the protocol's types, so that what follows is compiled once.
pub struct Layout<'a> {
    graph: &'a Graph,
    node: Node,
    pub variables: Vec<Variable>,
}

/// How a corruption draws new values.
pub struct Redraw {
    /// For each variable, the values that it is drawn from.
    pub ranges: Vec<RangeInclusive<i64>>,
    /// The draw is repeated until one of these differs: the primary ones that can, or else any that can.
    pub watched: Vec<usize>,
}

pub fn random_state<R: Rules>(rules: &R, node: Node, draws: &mut Stream) -> R::State {
    build(rules.variables(node).into_iter().map(|variable| draws.random_range(variable.domain.starts(node))))
}

/// Every variable at its first value: zero where that is allowed, and a pointer at its own node.
pub fn initial_state<R: Rules>(rules: &R, node: Node) -> R::State {
    build(rules.variables(node).into_iter().map(|variable| initial(&variable.domain, node)))
}

pub fn build<S: State>(values: impl IntoIterator<Item = i64>) -> S {
    let mut state = S::default();
    values.into_iter().enumerate().for_each(|(slot, value)| state.set(slot, value));
    state
}

/// The most important role among the variables that differ.
#[inline]
pub fn change<R: Rules>(rules: &R, node: Node, old: &R::State, new: &R::State) -> Option<Role> {
    let variables = rules.variables(node).into_iter().enumerate();
    variables.filter(|(slot, _)| old.get(*slot) != new.get(*slot)).map(|(_, variable)| variable.role).min()
}

fn initial(domain: &Domain, node: Node) -> i64 {
    let starts = domain.starts(node);
    if *domain == Domain::Pointer { -1 } else { 0.clamp(*starts.start(), *starts.end()) }
}

impl<'a> Layout<'a> {
    pub fn new(graph: &'a Graph, node: NodeId, variables: Vec<Variable>) -> Self {
        Self { graph, node: Node::of(graph, node), variables }
    }

    pub fn of(rules: &impl Rules, graph: &'a Graph, node: NodeId) -> Self {
        Self::new(graph, node, rules.variables(Node::of(graph, node)).into_iter().collect())
    }

    pub fn values(&self, state: &impl State) -> Vec<i64> {
        (0..self.variables.len()).map(|slot| state.get(slot)).collect()
    }

    /// The nearest values that the variables can hold.
    pub fn clamp(&self, mut values: Vec<i64>) -> Vec<i64> {
        for (value, variable) in values.iter_mut().zip(&self.variables).filter(|(_, v)| v.domain.is_bounded())
        {
            let (least, most) = variable.domain.starts(self.node).into_inner();
            *value = (*value).clamp(least, most);
        }
        values
    }

    pub fn damage(
        &self,
        old: &[i64],
        corruption: &Corruption,
        draws: &mut Stream,
    ) -> Result<Vec<i64>, Problem> {
        let slots = self.slots_hit(corruption);
        let mut new = old.to_vec();
        match corruption.damage {
            Damage::Redraw | Damage::Shift(..) => {
                let Redraw { ranges, watched } = self.redraw(old, corruption);
                while !watched.is_empty() && watched.iter().all(|&slot| new[slot] == old[slot]) {
                    slots.iter().for_each(|&slot| new[slot] = draws.random_range(ranges[slot].clone()));
                }
            }
            Damage::FlipBit(bit) => {
                if let Some(&(slot, flipped)) = self.flips(old, corruption, bit).choose(draws) {
                    new[slot] = flipped;
                }
            }
            Damage::Wipe => {
                slots.iter().for_each(|&slot| new[slot] = initial(&self.variables[slot].domain, self.node))
            }
            Damage::Set(ref written) => return self.overwrite(new, written),
            Damage::Write(ref values) => {
                for (name, &value) in corruption.variables.iter().zip(values) {
                    let slot = self.slot(name)?;
                    new[slot] = self.admit(slot, value).within(name)?;
                }
            }
        }
        Ok(new)
    }

    fn slots_hit(&self, corruption: &Corruption) -> Vec<usize> {
        let named = |slot: &usize| {
            corruption.variables.is_empty()
                || corruption.variables.iter().any(|name| name == self.variables[*slot].name)
        };
        (0..self.variables.len()).filter(named).collect()
    }

    /// For a corruption that redraws or shifts.
    pub fn redraw(&self, old: &[i64], corruption: &Corruption) -> Redraw {
        let nodes = i64::from(self.graph.node_count());
        let (least, most) =
            if let Damage::Shift(least, most) = corruption.damage { (least, most) } else { (-nodes, nodes) };
        let mut ranges: Vec<_> = old.iter().map(|&value| value..=value).collect();
        let mut watched = self.slots_hit(corruption);
        for &slot in &watched {
            ranges[slot] = match &self.variables[slot].domain {
                Domain::Level(_) => old[slot] + least..=old[slot] + most,
                domain => domain.starts(self.node),
            };
        }
        watched.retain(|&slot| ranges[slot] != (old[slot]..=old[slot]));
        if watched.iter().any(|&slot| self.variables[slot].role != Role::Auxiliary) {
            watched.retain(|&slot| self.variables[slot].role != Role::Auxiliary);
        }
        Redraw { ranges, watched }
    }

    /// Each flip of one bit that leaves a value which the variable can hold: the variable's place, and that value.
    pub fn flips(&self, values: &[i64], corruption: &Corruption, bit: Option<u32>) -> Vec<(usize, i64)> {
        let flips = self.slots_hit(corruption).into_iter().flat_map(|slot| {
            let (domain, old) = (&self.variables[slot].domain, values[slot]);
            let range = domain.starts(self.node);
            let base = if domain.is_bounded() { *range.start() } else { 0 };
            let flipped = bit
                .map_or(0..WORD_BITS, |bit| bit..bit + 1)
                .map(move |bit| base + ((old - base) ^ (1 << bit)));
            flipped.filter(move |new| !domain.is_bounded() || range.contains(new)).map(move |new| (slot, new))
        });
        flips.collect()
    }

    fn slot(&self, name: &str) -> Result<usize, Problem> {
        let mut names: Vec<&str> = self.variables.iter().map(|variable| variable.name).collect();
        names.iter().position(|known| *known == name).ok_or_else(|| {
            names.dedup();
            Problem::unknown("variable", name, names).within(name)
        })
    }

    /// A variable as faults see it: a pointer is the index of its node.
    pub fn read(&self, values: &[i64], name: &str) -> Option<i64> {
        let slot = self.slot(name).ok()?;
        Some(if self.variables[slot].domain.names_a_node() {
            self.pointee(values[slot]).into()
        } else {
            values[slot]
        })
    }

    fn pointee(&self, port: i64) -> NodeId {
        let neighbour =
            usize::try_from(port).ok().and_then(|port| self.graph.neighbours(self.node.index).get(port));
        neighbour.copied().unwrap_or(self.node.index)
    }

    /// The inverse of [`Self::read`], for values that the variable can hold.
    fn admit(&self, slot: usize, value: i64) -> Result<i64, Problem> {
        let domain = &self.variables[slot].domain;
        if domain.names_a_node() {
            let port =
                value.try_into().ok().and_then(|to| self.graph.port(self.node.index, to)).map(i64::from);
            let itself = (*domain == Domain::Pointer && value == i64::from(self.node.index)).then_some(-1);
            let node = self.graph.name(self.node.index);
            return port.or(itself).ok_or_else(|| Problem::new(format!("is not a neighbour of node {node}")));
        }
        let range =
            if domain.is_bounded() { domain.starts(self.node) } else { -LARGEST_VALUE..=LARGEST_VALUE };
        let problem = || Problem::new(format!("{value} is not from {} to {}", range.start(), range.end()));
        if range.contains(&value) { Ok(value) } else { Err(problem()) }
    }

    /// The variables by name, as `start.states` takes them.
    pub fn show(&self, values: &[i64]) -> Value {
        let mut shown = Mapping::new();
        for (variable, &value) in self.variables.iter().zip(values) {
            let value = if variable.domain.names_a_node() {
                write(&self.graph.name(self.pointee(value)))
            } else {
                value.into()
            };
            match shown.get_mut(variable.name) {
                None => drop(shown.insert(variable.name.into(), value)),
                Some(Value::Sequence(entries)) => entries.push(value),
                Some(first) => *first = Value::Sequence(vec![first.clone(), value]),
            }
        }
        Value::Mapping(shown)
    }

    /// Reads a map from names to values, a list of all the values, or the only value.
    pub fn parse(&self, written: &Value) -> Result<Vec<i64>, Problem> {
        let initial = self.variables.iter().map(|variable| initial(&variable.domain, self.node)).collect();
        self.overwrite(initial, written)
    }

    fn overwrite(&self, mut values: Vec<i64>, written: &Value) -> Result<Vec<i64>, Problem> {
        let Value::Mapping(named) = written else {
            self.parse_slots(0, written, &mut values)?;
            return Ok(values);
        };
        for (name, written) in named {
            let name = inline(name);
            let first = self.slot(&name)?;
            let length = self.variables[first..].iter().take_while(|variable| variable.name == name).count();
            self.parse_slots(first, written, &mut values[first..first + length]).within(name)?;
        }
        Ok(values)
    }

    fn parse_slots(&self, first: usize, written: &Value, values: &mut [i64]) -> Result<(), Problem> {
        let items = written.as_sequence().map_or(std::slice::from_ref(written), Vec::as_slice);
        if items.len() != values.len() {
            let names: Vec<&str> =
                self.variables[first..][..values.len()].iter().map(|v| v.name).take(8).collect();
            return Err(Problem::new(format!("expected {} values, found {}", values.len(), items.len()))
                .hint(format!("they are for {}", names.join(", "))));
        }
        for ((slot, value), item) in (first..).zip(values).zip(items) {
            let number = match item {
                _ if self.variables[slot].domain.names_a_node() => {
                    self.graph.find(&read::<NodeName>(item)?)?.into()
                }
                Value::Bool(flag) => i64::from(*flag),
                _ => read(item)?,
            };
            *value = self.admit(slot, number)?;
        }
        Ok(())
    }
}
