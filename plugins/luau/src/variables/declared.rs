//! From a list of declarations to the variables on a network.

use faultgap_metrics::{intern, intern_all};
use faultgap_rules::{Domain, Form, Node, Role, Variable};
use faultgap_settings::{Problem, Value, Within};
use mlua::Table;
use serde::Deserialize;

use super::Slot;
use crate::{
    constants::Constants,
    data::Callable,
    names::check_name,
    options::exact,
    script::Instance,
    vm::{self, Argument, LARGEST, NoHost},
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    name: String,
    domain: Option<Kind>,
    values: Option<Vec<String>>,
    min: Option<Value>,
    max: Option<Value>,
    length: Option<Value>,
    max_length: Option<Value>,
    #[serde(default)]
    set: bool,
    #[serde(default)]
    per_port: bool,
    #[serde(default)]
    durable: bool,
    role: Option<DeclaredRole>,
    private: Option<bool>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    #[default]
    Range,
    Open,
    Level,
    Flag,
    Id,
    Pointer,
    Nullable,
    Port,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum DeclaredRole {
    Output,
    Primary,
    Auxiliary,
}

/// What a list of declarations is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Rules,
    Process,
    Message,
}

/// A declaration that has been checked. Its bounds and its length are not known until there is a network.
pub struct Checked(Slot);

impl Checked {
    pub fn name(&self) -> &'static str {
        self.0.variable.name
    }

    pub fn is_plain(&self) -> bool {
        self.0.is_plain()
    }
}

impl Purpose {
    fn key(self) -> &'static str {
        if self == Self::Message { "message" } else { "variables" }
    }

    /// `taken` are the names that a node has beside its constants.
    pub fn check(self, declared: &[Declared], taken: &[&str]) -> Result<Vec<Checked>, Problem> {
        self.check_list(declared, taken).within(self.key())
    }

    /// The same, for a list that stands under any key.
    pub fn check_list(self, declared: &[Declared], taken: &[&str]) -> Result<Vec<Checked>, Problem> {
        let mut taken = match self {
            Self::Message => taken.to_vec(),
            _ => [&Constants::NAMES[..], &["nodes", "options"], taken].concat(),
        };
        let check = |(index, variable): (usize, &Declared)| {
            let named = check_name(&variable.name, &taken).within("name");
            let checked = named.and_then(|()| variable.check(self)).within(index)?;
            taken.push(checked.name());
            Ok(checked)
        };
        declared.iter().enumerate().map(check).collect()
    }

    /// Works out the bounds for a network of this many `nodes`.
    pub fn slots(self, checked: &[Checked], instance: &Instance, nodes: u32) -> vm::Result<Vec<Slot>> {
        let list = instance.declaration.raw_get::<Option<Table>>(self.key())?;
        list.map_or(Ok(Vec::new()), |list| Checked::slots(checked, &list, instance, nodes))
    }
}

impl Checked {
    /// Works out the bounds of the declarations in `list`. Identifiers are below `nodes` until [`Slot::among`] says otherwise.
    pub fn slots(checked: &[Self], list: &Table, instance: &Instance, nodes: u32) -> vm::Result<Vec<Slot>> {
        let slot = |(place, checked): (i64, &Self)| checked.slot(&list.raw_get(place)?, instance, nodes);
        (1..).zip(checked).map(slot).collect()
    }

    fn slot(
        &self,
        declared: &Table,
        Instance { vm, options, .. }: &Instance,
        nodes: u32,
    ) -> vm::Result<Slot> {
        let bound = |key: &'static str, least: i64, most: i64| match vm.handler(declared, key)? {
            Some(function) => {
                let whole = |results: vm::Values| results.get(0).whole("a bound", least, most);
                let found = vm.call(&function, [nodes.into(), Argument::Kept(options)], &mut NoHost, whole);
                Ok(Some(vm.verdict(found)?))
            }
            None => Ok::<_, vm::Error>(declared.raw_get::<Option<i64>>(key)?),
        };
        let length = |key| Ok::<_, vm::Error>(bound(key, 1, u32::MAX.into())?.unwrap_or(1) as u32);
        let mut slot = self.0.clone();
        let Variable { name, domain, form, .. } = &mut slot.variable;
        if let Domain::Range(values) | Domain::Open(values) | Domain::Level(values) = domain
            && slot.kind != Kind::Flag
        {
            let least = bound("min", -LARGEST, LARGEST)?.unwrap_or(0);
            let most = bound("max", -LARGEST, LARGEST)?.unwrap_or(i64::from(nodes) - 1);
            if least > most {
                return Err(format!("`{name}` has no value from {least} to {most}").into());
            }
            *values = least..=most;
        }
        match form {
            Form::Array(entries) => *entries = length("length")?,
            Form::List(most) => *most = length("max_length")?,
            Form::Scalar | Form::Set => {}
        }
        slot.variable.check(ANY_NODE)?;
        Ok(slot)
    }
}

/// For what does not depend on a node's ports.
pub(super) const ANY_NODE: Node = Node { index: 0, degree: 1 };

impl Declared {
    fn check(&self, purpose: Purpose) -> Result<Checked, Problem> {
        let kind = self.domain.unwrap_or_default();
        let role = match self.role {
            Some(DeclaredRole::Output) => Role::Output,
            Some(DeclaredRole::Primary) | None => Role::Primary,
            Some(DeclaredRole::Auxiliary) => Role::Auxiliary,
        };
        let variable = Variable {
            form: self.form(kind)?,
            per_port: self.per_port,
            durable: self.durable,
            ..Variable::new(intern(&self.name), role, self.domain(kind)?)
        };
        variable.check(ANY_NODE)?;
        self.check_purpose(purpose, &variable.domain)?;
        Ok(Checked(Slot { variable, private: self.private == Some(true), kind }))
    }

    /// With a stand-in for its bounds.
    fn domain(&self, kind: Kind) -> Result<Domain, Problem> {
        let has_bounds = matches!(kind, Kind::Range | Kind::Open | Kind::Level) && self.values.is_none();
        for (key, bound) in [("min", &self.min), ("max", &self.max)] {
            match bound {
                Some(_) if !has_bounds => return Err(Problem::unused(key, "this domain has its own bounds")),
                Some(bound) if !Callable::is(bound) => _ = exact(bound).within(key)?,
                _ => {}
            }
        }
        Ok(match (kind, &self.values) {
            (_, Some(_)) if self.domain.is_some() => {
                Err(Problem::unused("domain", "`values` names them all"))?
            }
            (_, Some(names)) => Domain::Named(intern_all(names)),
            (Kind::Range | Kind::Id | Kind::Flag, _) => Domain::BIT,
            (Kind::Open, _) => Domain::Open(0..=1),
            (Kind::Level, _) => Domain::Level(0..=1),
            (Kind::Pointer | Kind::Nullable, _) => Domain::Pointer,
            (Kind::Port, _) => Domain::Port,
        })
    }

    /// With a stand-in for its length.
    fn form(&self, kind: Kind) -> Result<Form, Problem> {
        for (key, length) in [("length", &self.length), ("max_length", &self.max_length)] {
            if let Some(length) = length.as_ref().filter(|length| !Callable::is(length)) {
                faultgap_settings::read::<std::num::NonZeroU32>(length).within(key)?;
            }
        }
        let form = match (&self.length, &self.max_length, self.set) {
            (None, None, false) => Form::Scalar,
            (Some(_), None, false) => Form::Array(1),
            (None, Some(_), false) => Form::List(1),
            (None, None, true) => Form::Set,
            _ => Err(Problem::new("give only one of `length`, `max_length` and `set`"))?,
        };
        match kind {
            Kind::Nullable if form != Form::Scalar => {
                Err(Problem::at("domain", "a nullable pointer is one value").hint("use `pointer`"))
            }
            Kind::Flag if form == Form::Set => Err(Problem::at("domain", "a set cannot hold flags")),
            _ => Ok(form),
        }
    }

    fn check_purpose(&self, purpose: Purpose, domain: &Domain) -> Result<(), Problem> {
        let of_a_node =
            [("role", self.role.is_some()), ("durable", self.durable), ("per_port", self.per_port)];
        match (purpose, of_a_node.into_iter().find(|(_, given)| *given)) {
            (Purpose::Rules, _) => Ok(()),
            _ if self.private.is_some() => Err(Problem::unused("private", "this is a plain process")),
            (Purpose::Message, Some((key, _))) => Err(Problem::unused(key, "this is a field of a message")),
            (Purpose::Message, _) if domain.names_a_node() => {
                Err(Problem::at("domain", "a port means nothing to the receiver").hint("send `node.id`"))
            }
            _ => Ok(()),
        }
    }
}
