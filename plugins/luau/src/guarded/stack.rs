//! A script's protocol as a stack of layers. Most have one.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex},
};

use faultgap_metrics::intern;
use faultgap_rules::{Description, Model};
use faultgap_settings::{Mapping, Problem, Within};

use super::declaration::{Declaration, Function};
use crate::{
    all::{Property, PropertyKind},
    columns,
    constants::DeclaredShape,
    names::check_name,
    script::{Loaded, Script},
    variables::{Checked, Purpose, Slot},
};

/// The variables on a network of one size, or why there can be none.
type Variables = Result<Arc<[Slot]>, String>;

/// One declaration.
pub struct Layer {
    pub name: &'static str,
    /// Its own, among those of the stack. It reads the earlier ones too.
    pub variables: Range<usize>,
    /// Its own, among those of the stack.
    pub columns: Range<usize>,
    /// The place of its `legitimate_overall` among the stack's properties.
    pub overall: Option<usize>,
    /// Empty if it does not declare them.
    pub rules: Vec<&'static str>,
    pub silent: bool,
    functions: [bool; Function::NAMES.len()],
}

impl Layer {
    #[inline]
    pub fn has(&self, function: Function) -> bool {
        self.functions[function as usize]
    }
}

#[derive(Default)]
pub struct Stack {
    /// The lowest is first.
    pub layers: Vec<Layer>,
    variables: Vec<Checked>,
    pub properties: Vec<Property>,
    pub columns: Vec<&'static faultgap_metrics::Metric>,
    pub largest_digest: Option<u32>,
    shape: Option<DeclaredShape>,
    least_nodes: Option<u32>,
    models: Option<Vec<Model>>,
}

impl Stack {
    /// The place of the lowest layer that has this function.
    #[inline]
    pub fn layer_with(&self, function: Function) -> Option<usize> {
        self.layers.iter().position(|layer| layer.has(function))
    }

    /// Puts a layer on top.
    fn push(&mut self, declaration: &Declaration) -> Result<(), Problem> {
        declaration.check()?;
        let name = declaration.name.clone().unwrap_or_else(|| format!("layer{}", self.layers.len() + 1));
        let mut taken = self.move_names();
        taken.extend(self.layers.iter().map(|layer| layer.name));
        let (is_counted, rules) = (!declaration.rules.is_empty(), &declaration.rules);
        let layers: Vec<_> = self.layers.iter().map(|layer| layer.name).collect();
        check_name(&name, if is_counted { &layers } else { &taken }).within("name")?;
        for (index, rule) in rules.iter().enumerate() {
            check_name(rule, &taken).within(index).within("rules")?;
            taken.push(intern(rule));
        }

        let taken = Vec::from_iter(self.variables.iter().map(Checked::name).chain(["digest"]));
        let (place, variables, columns) = (self.layers.len(), self.variables.len(), self.columns.len());
        self.variables.extend(Purpose::Rules.check(&declaration.variables, &taken)?);
        Property::declare(&mut self.properties, PropertyKind::Invariant, place, &declaration.invariants)?;
        Property::declare(&mut self.properties, PropertyKind::Step, place, &declaration.step_properties)?;
        Property::declare(&mut self.properties, PropertyKind::Recurring, place, &declaration.recurring)?;
        let (functions, overall) = (declaration.functions(), Function::LegitimateOverall);
        let overall = functions[overall as usize]
            .then(|| Property::declare_overall(&mut self.properties, overall.name(), place));
        let taken = Vec::from_iter(self.columns.iter().map(|metric| metric.name));
        self.columns.extend(columns::declare(&declaration.columns, &taken)?);
        let layer = Layer {
            name: intern(&name),
            variables: variables..self.variables.len(),
            overall,
            columns: columns..self.columns.len(),
            rules: rules.iter().map(|rule| intern(rule)).collect(),
            silent: declaration.silent.unwrap_or(true),
            functions,
        };
        self.check_fit(&layer)?;
        self.layers.push(layer);
        self.narrow(declaration)
    }

    /// Refuses a function that the stack can have only once, or not at all.
    fn check_fit(&self, layer: &Layer) -> Result<(), Problem> {
        use Function::{Digest, IsLeader, OnLinkUp, Receive, Tokens};
        let is_twice = |&function: &Function| layer.has(function) && self.layer_with(function).is_some();
        if let Some(function) =
            [IsLeader, Tokens, Digest, OnLinkUp, Function::Score].into_iter().find(is_twice)
        {
            Err(Problem::at(function.name(), "a layer below has one, and a stack can have only one"))
        } else if self.layer_with(Receive).is_some() || (layer.has(Receive) && !self.layers.is_empty()) {
            Err(Problem::at("stacked_on", "a protocol with `receive` cannot be part of a stack"))
        } else {
            Ok(())
        }
    }

    /// The stack runs where all its layers do.
    fn narrow(&mut self, declaration: &Declaration) -> Result<(), Problem> {
        self.largest_digest = self.largest_digest.or(declaration.largest_digest);
        self.least_nodes = self.least_nodes.max(declaration.least_nodes);
        self.shape = match (self.shape, declaration.shape) {
            (Some(below), Some(own)) => {
                Some(below.and(own).ok_or_else(|| Problem::at("shape", "a layer below needs another"))?)
            }
            (below, own) => Some(below.or(own).unwrap_or_default()),
        };
        let usual = if self.layer_with(Function::Receive).is_some() {
            &[Model::Central]
        } else {
            Model::TAKING_TURNS
        };
        let below = self.models.take();
        let mut models =
            declaration.models().within("executions")?.or(below.clone()).unwrap_or(usual.to_vec());
        if let Some(below) = below {
            models.retain(|model| below.contains(model));
            if models.is_empty() {
                return Err(Problem::at("executions", "the layers below are meant for none of these"));
            }
        }
        self.models = Some(models);
        Ok(())
    }

    /// What moves are counted under. A layer that declares no rules lends its name to all of its moves.
    fn move_names(&self) -> Vec<&'static str> {
        let names =
            |layer: &Layer| if layer.rules.is_empty() { vec![layer.name] } else { layer.rules.clone() };
        self.layers.iter().flat_map(names).collect()
    }

    fn describe(&self) -> Description {
        let is_stack = self.layers.len() > 1;
        Description {
            models: self.models.clone().unwrap_or_default().leak(),
            silent: self.layers.iter().all(|layer| layer.silent),
            has_leaders: self.layer_with(Function::IsLeader).is_some(),
            columns: self.columns.clone(),
            rules: if is_stack { self.move_names() } else { self.layers[0].rules.clone() },
            layers: self.layers.iter().map(|layer| layer.name).filter(|_| is_stack).collect(),
            ..self.shape.unwrap_or_default().describe(self.least_nodes)
        }
    }
}

/// A script's guarded rules with their options. They serve every trial of a cell.
pub struct Guarded {
    pub script: Script,
    pub stack: Stack,
    pub description: Description,
    /// By the number of nodes.
    slots: Mutex<BTreeMap<u32, Variables>>,
}

impl Guarded {
    /// Also gives its settings, with their defaults.
    pub fn new(loaded: Loaded) -> Result<(Self, Mapping), Problem> {
        let mut stack = Stack::default();
        let (script, (), resolved) = loaded.declare(|declaration: Declaration| stack.push(&declaration))?;
        Ok((Self { script, description: stack.describe(), stack, slots: Mutex::default() }, resolved))
    }

    /// The variables of all layers, on a network of this many `nodes`.
    pub fn slots(&self, nodes: u32) -> Variables {
        let work_out = || {
            self.script.start(|mut instance| {
                instance.vm.forbid_memory(&instance.declaration)?;
                let mut slots = Vec::new();
                for (layer, declaration) in self.stack.layers.iter().zip(instance.layers()?) {
                    let checked = &self.stack.variables[layer.variables.clone()];
                    slots.extend(Checked::slots(
                        checked,
                        &declaration.raw_get("variables")?,
                        &instance,
                        nodes,
                    )?);
                }
                Ok(slots.into())
            })
        };
        self.slots.lock().expect("scripts do not panic").entry(nodes).or_insert_with(work_out).clone()
    }
}
