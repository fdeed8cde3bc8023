//! The table that a script gives to `faultgap.process`, and what follows from it for every trial.

use std::{collections::BTreeMap, sync::Mutex};

use faultgap_metrics::{intern, intern_all};
use faultgap_rules::Description;
use faultgap_settings::{Mapping, Problem, Value, Within};
use mlua::Table;
use serde::Deserialize;

use super::messages::Kind;
use crate::{
    all::{Property, PropertyKind},
    columns,
    constants::DeclaredShape,
    data::Callable,
    names::check_label,
    script::{Instance, Loaded, Script},
    variables::{Checked, Declared, Purpose, Slot},
    vm,
};

/// The name of a kind of message, if it has one, and its fields.
type DeclaredKind = (Option<&'static str>, Vec<Checked>);

pub const METHODS: &[&str] = &["send", "broadcast", "set_timer", "cancel_timer", "now", "read_clock"];
/// No variable can have one of these names. One that has the name of another method hides it.
const TAKEN: &[&str] = METHODS.split_at(5).0;
/// As many as a script may have. One that gives them no names has the first few, by these numbers.
pub const TIMERS: &[&str] = &["1", "2", "3", "4", "5", "6", "7", "8"];
pub const NUMBERED_TIMERS: u32 = 4;
/// The fields of a `message` are passed as arguments.
const MOST_FIELDS: usize = 10;
const MOST_KINDS: usize = 256;
const LONGEST_NAME: usize = 40;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Declaration {
    shape: DeclaredShape,
    least_nodes: Option<u32>,
    silent: Option<bool>,
    variables: Vec<Declared>,
    message: Option<Vec<Declared>>,
    messages: BTreeMap<String, Vec<Declared>>,
    timers: Vec<String>,
    init: Option<Callable>,
    start: Option<Callable>,
    on_message: Option<Callable>,
    on_timer: Option<Callable>,
    on_link: Option<Callable>,
    is_leader: Option<Callable>,
    legitimate: Option<Callable>,
    legitimate_overall: Option<Callable>,
    output_ok: Option<Callable>,
    score: Option<Callable>,
    invariants: BTreeMap<String, Callable>,
    step_properties: BTreeMap<String, Callable>,
    columns: BTreeMap<String, Value>,
}

/// The functions that a declaration may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Init,
    Start,
    OnMessage,
    OnTimer,
    OnLink,
    IsLeader,
    Legitimate,
    LegitimateOverall,
    OutputOk,
    Score,
}

impl Function {
    /// In the order of the variants.
    pub const NAMES: [&str; 10] = [
        "init",
        "start",
        "on_message",
        "on_timer",
        "on_link",
        "is_leader",
        "legitimate",
        "legitimate_overall",
        "output_ok",
        "score",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

pub struct Definition {
    pub script: Script,
    pub description: Description,
    variables: Vec<Checked>,
    /// The kinds of `messages` in the order of their names, or else the one `message`, which has no name.
    kinds: Vec<DeclaredKind>,
    /// Empty if they go by number.
    pub timers: &'static [&'static str],
    pub properties: Vec<Property>,
    /// The place of `output_ok` among those.
    pub output_ok: Option<usize>,
    /// By [`Function`].
    functions: [bool; 10],
    /// By the number of nodes.
    bounds: Mutex<BTreeMap<u32, Result<Bounds, String>>>,
}

type Bounds = (Vec<Slot>, Vec<Kind>);

impl Definition {
    /// Also gives its options, with their defaults.
    pub fn new(loaded: Loaded) -> Result<(Self, Mapping), Problem> {
        let (script, define, resolved) = loaded.declare(|declaration: Declaration| {
            declaration.check()?;
            let variables = Purpose::Process.check(&declaration.variables, TAKEN)?;
            let (description, kinds, functions) =
                (declaration.describe()?, declaration.kinds()?, declaration.functions());
            let (timers, mut properties) = (intern_all(&declaration.timers), Vec::new());
            Property::declare(&mut properties, PropertyKind::Invariant, 0, &declaration.invariants)?;
            Property::declare(&mut properties, PropertyKind::Step, 0, &declaration.step_properties)?;
            let [_, output_ok] = [Function::LegitimateOverall, Function::OutputOk].map(|function| {
                functions[function as usize]
                    .then(|| Property::declare_overall(&mut properties, function.name(), 0))
            });
            Ok(move |script| Self {
                script,
                description,
                variables,
                kinds,
                timers,
                properties,
                output_ok,
                functions,
                bounds: Mutex::default(),
            })
        })?;
        Ok((define(script), resolved))
    }

    pub fn has(&self, function: Function) -> bool {
        self.functions[function as usize]
    }

    /// The variables and the kinds of message, on a network of this many `nodes`.
    pub fn bounds(&self, nodes: u32) -> Result<Bounds, String> {
        let work_out = || self.script.start(|instance| self.bounds_in(&instance, nodes));
        self.bounds.lock().expect("scripts do not panic").entry(nodes).or_insert_with(work_out).clone()
    }

    fn bounds_in(&self, instance: &Instance, nodes: u32) -> vm::Result<Bounds> {
        let kind = |(name, fields): &DeclaredKind| {
            let fields = match *name {
                Some(name) => {
                    let list = instance.declaration.raw_get::<Table>("messages")?.raw_get(name)?;
                    Checked::slots(fields, &list, instance, nodes)?
                }
                None => Purpose::Message.slots(fields, instance, nodes)?,
            };
            Ok(Kind { name: *name, fields })
        };
        let kinds = self.kinds.iter().map(kind).collect::<vm::Result<_>>()?;
        Ok((Purpose::Process.slots(&self.variables, instance, nodes)?, kinds))
    }
}

impl Declaration {
    fn check(&self) -> Result<(), Problem> {
        let too_many = |key, most: usize, what| Err(Problem::at(key, format!("has more than {most} {what}")));
        if self.start.is_none() {
            return Err(
                Problem::new("`start` is missing").hint("without it, no node would ever send or set a timer")
            );
        } else if self.message.is_some() && !self.messages.is_empty() {
            return Err(Problem::unused("message", "`messages` declares every kind"));
        } else if self.message.as_ref().is_some_and(|fields| fields.len() > MOST_FIELDS) {
            return too_many("message", MOST_FIELDS, "fields");
        } else if self.messages.len() > MOST_KINDS {
            return too_many("messages", MOST_KINDS, "kinds");
        } else if self.timers.len() > TIMERS.len() {
            return too_many("timers", TIMERS.len(), "names");
        }
        for (place, name) in self.timers.iter().enumerate() {
            check_label(name, LONGEST_NAME).within(place).within("timers")?;
            if self.timers[..place].contains(name) {
                return Err(Problem::at("timers", format!("has `{name}` twice")));
            }
        }
        Ok(())
    }

    fn kinds(&self) -> Result<Vec<DeclaredKind>, Problem> {
        if self.messages.is_empty() {
            let fields = Purpose::Message.check(self.message.as_deref().unwrap_or_default(), &[])?;
            if let Some(place) = fields.iter().position(|field| !field.is_plain()) {
                let problem = Problem::new("takes only numbers and flags").hint("use `messages`");
                return Err(problem.within(place).within("message"));
            }
            return Ok(vec![(None, fields)]);
        }
        let kind = |(name, fields): (&String, &Vec<Declared>)| {
            // Traces and faults see a message as its fields beside its `kind`.
            let fields =
                check_label(name, LONGEST_NAME).and_then(|()| Purpose::Message.check_list(fields, &["kind"]));
            Ok((Some(intern(name)), fields.within(name)?))
        };
        self.messages.iter().map(kind).collect::<Result<_, _>>().within("messages")
    }

    /// Which it has, by [`Function`].
    fn functions(&self) -> [bool; 10] {
        [
            self.init,
            self.start,
            self.on_message,
            self.on_timer,
            self.on_link,
            self.is_leader,
            self.legitimate,
            self.legitimate_overall,
            self.output_ok,
            self.score,
        ]
        .map(|function| function.is_some())
    }

    fn describe(&self) -> Result<Description, Problem> {
        Ok(Description {
            silent: self.silent.unwrap_or(true),
            columns: columns::declare(&self.columns, &[])?,
            ..self.shape.describe(self.least_nodes)
        })
    }
}
