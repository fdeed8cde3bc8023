//! A node's variables as scenarios and traces write them.
//!
//! A pointer is the id of a node, and a named value is its name. An array, a list or a set is a sequence. A per-port
//! variable is a map by the neighbours' ids, and so is a group of copies.

use faultgap_settings::{Mapping, Problem, Value, Within, inline, read, write};
use faultgap_topology::{NodeId, NodeName};

use crate::{Domain, Form, Layout, Variable};

impl Layout<'_> {
    /// A scalar variable as faults see it: a pointer is the index of its node.
    pub fn read(&self, values: &[i64], name: &str) -> Option<i64> {
        let (variable, slot) = self.scalar(name).ok()?;
        Some(if variable.domain.names_a_node() {
            self.pointee(variable, values[slot]).into()
        } else {
            values[slot]
        })
    }

    /// Any variable as faults see it: a plain number as [`Self::read`] gives it, and else in its written form.
    pub fn read_value(&self, values: &[i64], name: &str) -> Option<Value> {
        match self.scalar(name) {
            Ok((variable, _)) if !matches!(variable.domain, Domain::Named(_)) => {
                self.read(values, name).map(Value::from)
            }
            _ => self.show(values).get(name).cloned(),
        }
    }

    /// The scalar variable of this name, and its slot.
    pub(crate) fn scalar(&self, name: &str) -> Result<(&Variable, usize), Problem> {
        match self.runs().find(|(variable, _)| variable.label() == name) {
            Some((variable, run)) if variable.is_scalar() && variable.copy.is_none() => {
                Ok((variable, run.start))
            }
            Some(_) => Err(Problem::new("is not a single number").within(name)),
            None => Err(self.unknown(name)),
        }
    }

    fn unknown(&self, name: &str) -> Problem {
        let mut names: Vec<&str> = self.variables.iter().map(Variable::label).collect();
        names.dedup();
        Problem::unknown("variable", name, names).within(name)
    }

    fn pointee(&self, variable: &Variable, port: i64) -> NodeId {
        let owner = variable.owner(self.node).index;
        let neighbour = usize::try_from(port).ok().and_then(|port| self.graph.neighbours(owner).get(port));
        neighbour.copied().unwrap_or(owner)
    }

    fn port_to(&self, owner: NodeId, neighbour: i64) -> Result<i64, Problem> {
        let port = neighbour.try_into().ok().and_then(|to| self.graph.port(owner, to)).map(i64::from);
        port.ok_or_else(|| Problem::new(format!("is not a neighbour of node {}", self.graph.name(owner))))
    }

    fn find(&self, written: &Value) -> Result<NodeId, Problem> {
        self.graph.find(&read::<NodeName>(written)?)
    }

    /// The inverse of [`Self::read`], for values that the variable can hold.
    pub(crate) fn admit(&self, variable: &Variable, value: i64) -> Result<i64, Problem> {
        let owner = variable.owner(self.node);
        let range = variable.domain.admitted(owner);
        match variable.domain {
            // A node without neighbours has nothing else to show for its one value.
            Domain::Port if owner.degree == 0 && value == i64::from(owner.index) => Ok(0),
            Domain::Pointer if value == i64::from(owner.index) => Ok(-1),
            Domain::Pointer | Domain::Port => self.port_to(owner.index, value),
            _ if range.contains(&value) => Ok(value),
            _ => Err(Problem::new(format!("{value} is not from {} to {}", range.start(), range.end()))),
        }
    }

    /// The variables by name, as `start.states` takes them.
    pub fn show(&self, values: &[i64]) -> Value {
        let mut shown = Value::Mapping(Mapping::new());
        for (variable, run) in self.runs() {
            let place = match variable.copy {
                Some(copy) => &mut shown[copy.group][write(&self.graph.name(copy.of.index))],
                None => &mut shown,
            };
            place[variable.name] = self.show_variable(variable, &values[run]);
        }
        shown
    }

    fn show_variable(&self, variable: &Variable, slots: &[i64]) -> Value {
        if !variable.per_port {
            return self.show_entry(variable, slots);
        }
        let neighbours = self.graph.neighbours(variable.owner(self.node).index).iter();
        let entries = neighbours.zip(slots.chunks(variable.entry_width(self.node)));
        let shown =
            entries.map(|(&to, slots)| (write(&self.graph.name(to)), self.show_entry(variable, slots)));
        Value::Mapping(shown.collect())
    }

    fn show_entry(&self, variable: &Variable, slots: &[i64]) -> Value {
        let item = |&value: &i64| match variable.domain {
            Domain::Pointer | Domain::Port => write(&self.graph.name(self.pointee(variable, value))),
            Domain::Named(names) => names.get(value as usize).map_or(value.into(), |&name| name.into()),
            _ => value.into(),
        };
        Value::Sequence(match variable.form {
            Form::Scalar => return item(&slots[0]),
            Form::Array(_) => slots.iter().map(item).collect(),
            Form::List(_) => slots[1..=slots[0] as usize].iter().map(item).collect(),
            Form::Set => {
                let values = variable.domain.starts(variable.owner(self.node)).zip(slots);
                values.filter(|(_, slot)| **slot != 0).map(|(member, _)| item(&member)).collect()
            }
        })
    }

    /// Reads a map from names to values, a list of all the values, or the only value. The rest stay initial.
    pub fn parse(&self, written: &Value) -> Result<Vec<i64>, Problem> {
        self.overwrite(self.initial(), written)
    }

    /// The same, where the rest keep their `values`.
    pub fn overwrite(&self, mut values: Vec<i64>, written: &Value) -> Result<Vec<i64>, Problem> {
        let Value::Mapping(named) = written else {
            return self.parse_in_order(written, &mut values).map(|()| values);
        };
        for (name, written) in named {
            let name = inline(name);
            match self.runs().find(|(variable, _)| variable.label() == name) {
                None => return Err(self.unknown(&name)),
                Some((Variable { copy: Some(_), .. }, _)) => self.parse_copies(&name, written, &mut values),
                Some((variable, run)) => self.parse_variable(variable, written, &mut values[run]),
            }
            .within(name)?;
        }
        Ok(values)
    }

    /// The items of an array, and the entries of a per-port scalar, may stand in the list without brackets of their own.
    fn parse_in_order(&self, written: &Value, values: &mut [i64]) -> Result<(), Problem> {
        if let [only @ Variable { form: Form::List(_) | Form::Set, .. }] = &self.variables[..] {
            return self.parse_variable(only, written, values);
        }
        let (all, mut taken) = (items(written), 0);
        for (variable, run) in self.runs() {
            let is_bare = all.get(taken).is_none_or(|item| !item.is_sequence() && !item.is_mapping());
            let is_spread =
                is_bare && !variable.is_scalar() && matches!(variable.form, Form::Scalar | Form::Array(_));
            let count = if is_spread { run.len() } else { 1 };
            if let Some(own) = all.get(taken..taken + count) {
                let written = if is_spread { Value::Sequence(own.to_vec()) } else { own[0].clone() };
                self.parse_variable(variable, &written, &mut values[run])?;
            }
            taken += count;
        }
        let names: Vec<&str> = self.variables.iter().map(Variable::label).take(8).collect();
        expect_count(taken, all.len())
            .map_err(|problem| problem.hint(format!("they are for {}", names.join(", "))))
    }

    fn parse_copies(&self, group: &str, written: &Value, values: &mut [i64]) -> Result<(), Problem> {
        for (neighbour, written) in &read::<Mapping>(written)? {
            let (key, of) = (inline(neighbour), self.find(neighbour)?);
            self.port_to(self.node.index, of.into()).within(&key)?;
            let copies =
                self.runs().filter(|(v, _)| v.copy.is_some_and(|c| c.group == group && c.of.index == of));
            for (name, written) in &read::<Mapping>(written).within(&key)? {
                let name = inline(name);
                match copies.clone().find(|(variable, _)| variable.name == name) {
                    Some((variable, run)) => self.parse_variable(variable, written, &mut values[run]),
                    None => Err(Problem::unknown("variable", &name, copies.clone().map(|(v, _)| v.name))),
                }
                .within(name)
                .within(&key)?;
            }
        }
        Ok(())
    }

    fn parse_variable(&self, variable: &Variable, written: &Value, slots: &mut [i64]) -> Result<(), Problem> {
        if !variable.per_port {
            return self.parse_entry(variable, written, slots);
        }
        let width = variable.entry_width(self.node);
        let Value::Mapping(by_neighbour) = written else {
            expect_count(variable.entries(self.node), items(written).len())
                .map_err(|problem| problem.hint("give one for each neighbour, or a map by their ids"))?;
            let mut entries = items(written).iter().zip(slots.chunks_mut(width));
            return entries.try_for_each(|(written, slots)| self.parse_entry(variable, written, slots));
        };
        by_neighbour.iter().try_for_each(|(neighbour, written)| {
            let owner = variable.owner(self.node).index;
            let port = self.find(neighbour).and_then(|neighbour| self.port_to(owner, neighbour.into()));
            port.and_then(|port| {
                self.parse_entry(variable, written, &mut slots[port as usize * width..][..width])
            })
            .within(inline(neighbour))
        })
    }

    fn parse_entry(&self, variable: &Variable, written: &Value, slots: &mut [i64]) -> Result<(), Problem> {
        let owner = variable.owner(self.node);
        let is_empty = written.is_null() && variable.form != Form::Scalar;
        let values =
            if is_empty { &[] } else { items(written) }.iter().map(|item| self.parse_item(variable, item));
        let values: Vec<i64> = values.collect::<Result<_, _>>()?;
        match variable.form {
            Form::Scalar | Form::Array(_) => {
                expect_count(slots.len(), values.len())?;
                slots.copy_from_slice(&values);
            }
            Form::List(most) if values.len() > most as usize => {
                return Err(Problem::new(format!("expected at most {most} values, found {}", values.len())));
            }
            Form::List(_) => {
                slots.fill(variable.domain.blank(owner));
                slots[0] = values.len() as i64;
                slots[1..=values.len()].copy_from_slice(&values);
            }
            Form::Set => {
                slots.fill(0);
                let least = *variable.domain.starts(owner).start();
                values.iter().for_each(|member| slots[(member - least) as usize] = 1);
            }
        }
        Ok(())
    }

    fn parse_item(&self, variable: &Variable, item: &Value) -> Result<i64, Problem> {
        let number = match (&variable.domain, item) {
            (Domain::Pointer, Value::Null) if variable.form == Form::Scalar => return Ok(-1),
            (Domain::Pointer | Domain::Port, _) => self.find(item)?.into(),
            (Domain::Named(names), _) => {
                let found = item.as_str().map_or_else(|| inline(item), str::to_owned);
                let place = names.iter().position(|name| *name == found).map(|place| place as i64);
                place.or(item.as_i64()).ok_or_else(|| Problem::unknown("value", &found, *names))?
            }
            (_, Value::Bool(flag)) => i64::from(*flag),
            _ => read(item)?,
        };
        self.admit(variable, number)
    }
}

/// A single value stands for a sequence of one.
fn items(written: &Value) -> &[Value] {
    written.as_sequence().map_or(std::slice::from_ref(written), Vec::as_slice)
}

fn expect_count(expected: usize, found: usize) -> Result<(), Problem> {
    if expected == found {
        Ok(())
    } else {
        Err(Problem::new(format!("expected {expected} values, found {found}")))
    }
}
