//! A scenario of one trial that stands by itself.

pub(crate) mod parts;
mod places;
mod yaml;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use faultgap_campaign::{Catalogue, Cell, Document, Exit, Failure, Limits, Plan, assign};
use faultgap_check::{Case, Machine};
use faultgap_kernel::Record;
use faultgap_results::slug;
use faultgap_settings::{Files, Value, inline, write};
use faultgap_topology::NodeId;
use parts::{corruption, edges, map, schedule, states, turns};

use crate::cell::Instance;

/// Replicates in which to look for the draws that a schedule cannot fix.
const MOST_DRAWS: u64 = 256;

/// A scenario of one trial, with copies of the files that it names.
#[derive(Clone, Debug)]
pub struct Standalone {
    pub(crate) tree: Value,
    /// What the original scenario's paths lead to.
    files: BTreeMap<String, Arc<[u8]>>,
    /// Once it is finished, the dotted keys that name those files, each with its path.
    file_keys: BTreeMap<String, String>,
}

impl Standalone {
    /// One trial of a cell, with no expectation.
    pub(crate) fn new(plan: &Plan, cell: &Cell, replicate: u64) -> Self {
        let mut alone =
            Self { tree: cell.written.clone(), files: plan.inputs.files.clone(), file_keys: BTreeMap::new() };
        let (mut limits, usual) = (write(&plan.limits), write(&Limits::default()));
        limits
            .as_mapping_mut()
            .into_iter()
            .for_each(|pairs| pairs.retain(|key, most| usual.get(key) != Some(most)));
        alone.set("limits", Some(limits).filter(|limits| *limits != map([])).unwrap_or_default());
        alone.set("measure", write(&plan.measure));
        alone.set("trials", 1);
        alone.set("check", Value::Null);
        alone.set_replicate(cell.first_replicate + replicate);
        alone
    }

    /// A finished scenario of one replicate of a cell, with these `splits`.
    pub fn of_trial(
        plan: &Plan,
        cell: &Cell,
        replicate: u64,
        splits: Value,
        catalogue: &Catalogue,
        [name, description]: [String; 2],
    ) -> Result<Self, Failure> {
        let mut alone = Self::new(plan, cell, replicate).with("splits", splits);
        alone.finish(catalogue, name, description).map(|_| alone)
    }

    /// The trial of an instance, whose network is spelt out unless it is the scenario's own.
    pub(crate) fn on_network(plan: &Plan, Instance { cell, graph, replicate }: &Instance) -> Self {
        let mut alone = Self::new(plan, cell, *replicate);
        if !(cell.source.is_fixed() && Arc::ptr_eq(graph, &cell.graph(*replicate))) {
            alone.set("topology", edges(graph, graph.edges()));
            alone.set("groups", Value::Null);
        }
        alone
    }

    /// A scenario in which the daemon makes exactly the steps of `case`.
    pub(crate) fn of_case(plan: &Plan, instance: &Instance, machine: &Machine, case: &Case) -> Self {
        let (mut alone, graph) = (Self::on_network(plan, instance), machine.graph());
        let (before, victims) =
            case.fault.as_ref().map_or((&case.start, &[][..]), |(row, victims)| (row, victims));
        let corrupt = |&victim: &NodeId| corruption(graph, victim, 0, machine.show(&case.start, victim));
        let faults = Some(victims.iter().map(corrupt).collect()).filter(|_| !victims.is_empty());
        alone.set("faults", faults.unwrap_or(Value::Null));
        alone.set("start", states(graph.nodes().map(|node| machine.show(before, node))));
        let steps = case.steps.iter().map(|step| turns(graph, step, machine.adversary));
        alone.set("execution", schedule(machine.adversary, steps.collect()));
        alone.set("execution.repeat_from", write(&case.loops_from));
        alone.set("stop", "settled");
        alone.set("network", Value::Null);
        alone
    }

    /// Sets a dotted key. Null removes it.
    pub(crate) fn set(&mut self, key: &str, value: impl Into<Value>) {
        // A key that cannot be there changes nothing, which those who try out changes then see.
        let _ = assign(&mut self.tree, key, &value.into());
    }

    pub(crate) fn with(&self, key: &str, value: impl Into<Value>) -> Self {
        let mut changed = self.clone();
        changed.set(key, value);
        changed
    }

    pub(crate) fn faults(&self) -> &[Value] {
        self.tree["faults"].as_sequence().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn with_faults(&self, faults: Vec<Value>) -> Self {
        self.with("faults", if faults.is_empty() { Value::Null } else { faults.into() })
    }

    pub(crate) fn set_replicate(&mut self, replicate: u64) {
        self.set("first_replicate", write(&Some(replicate).filter(|&first| first > 0)));
    }

    pub(crate) fn plan(&self, catalogue: &Catalogue) -> Result<Plan, Failure> {
        let tree = self.with("watch_failure", Value::Null).tree;
        let document = Document::from_tree(tree, Files::from_copies(self.files.clone()));
        Plan::lenient(&document, catalogue)
    }

    /// Makes it fit for `faultgap run`, and gives its plan.
    pub(crate) fn finish(
        &mut self,
        catalogue: &Catalogue,
        name: String,
        description: String,
    ) -> Result<Plan, Failure> {
        self.set("name", name);
        self.set("description", description);
        let plan =
            self.plan(catalogue).map_err(|failure| Failure { exit: Exit::CouldNotFinish, ..failure })?;
        plan.cells[0].remove_unheeded(&mut self.tree);
        self.set("watch_failure", write(&plan.cells[0].outside.as_ref().map(|_| true)));
        self.files.clone_from(&plan.inputs.files);
        // A script's default for a file is only among the resolved settings.
        let mut suspects = BTreeMap::new();
        for tree in [&*plan.cells[0].resolved, &self.tree] {
            self.find_paths(tree, "", &mut suspects);
        }
        suspects.retain(|key, path| self.reads_file(key, path, catalogue));
        self.file_keys = suspects;
        Ok(plan)
    }

    /// The keys below `key` whose values are spelt as one of the files is.
    fn find_paths(&self, value: &Value, key: &str, found: &mut BTreeMap<String, String>) {
        let mut below = |step: String, item| {
            self.find_paths(item, &if key.is_empty() { step } else { format!("{key}.{step}") }, found);
        };
        match value {
            Value::Sequence(items) => {
                items.iter().enumerate().for_each(|(index, item)| below(index.to_string(), item))
            }
            Value::Mapping(pairs) => pairs.iter().for_each(|(name, item)| below(inline(name), item)),
            _ => found.extend(
                self.files.get_key_value(&inline(value)).map(|(path, _)| (key.to_owned(), path.clone())),
            ),
        }
    }

    /// A script may call a file option anything. It is one if another path will do only once there is a file there.
    fn reads_file(&self, key: &str, path: &str, catalogue: &Catalogue) -> bool {
        // It stays in its folder, where a script finds the files that it requires.
        let (folder, name) = path.split_at(path.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let elsewhere = format!("{folder}\0{name}");
        let mut moved = self.with(key, elsewhere.as_str());
        let is_missed = moved.plan(catalogue).is_err();
        moved.files.insert(elsewhere, self.files[path].clone());
        is_missed && moved.plan(catalogue).is_ok()
    }

    /// The record of its run, if that is `wanted`. If it `may_redraw`, it moves on to the first replicate nearby whose
    /// run is. `plan` is this scenario's.
    pub(crate) fn draw_until(
        &mut self,
        plan: &Plan,
        may_redraw: bool,
        wanted: impl Fn(&Record) -> bool,
    ) -> Option<Record> {
        let cell = &plan.cells[0];
        let mut runs = (0..if may_redraw { MOST_DRAWS } else { 1 })
            .map(|replicate| (replicate, cell.sample(replicate).1.record));
        let (replicate, record) = runs.find(|(_, record)| wanted(record))?;
        self.set_replicate(cell.first_replicate + replicate);
        Some(record)
    }

    /// The files to write so that the scenario runs from `path`: itself, then copies of those that it names.
    pub fn files_at(&self, path: &Path) -> Vec<(PathBuf, Arc<[u8]>)> {
        let folder = format!("{}-files", slug(&path.file_stem().unwrap_or_default().to_string_lossy()));
        let (mut tree, mut copies) = (self.tree.clone(), BTreeMap::new());
        for ((old, bytes), place) in self.files.iter().zip(places::within_one_folder(self.files.keys())) {
            let new = format!("{folder}/{place}");
            for (key, _) in self.file_keys.iter().filter(|(_, path)| *path == old) {
                assign(&mut tree, key, &new.as_str().into()).expect("the key has been set before");
            }
            copies.insert(new, bytes);
        }
        let copies = copies.into_iter().map(|(new, bytes)| (path.with_file_name(new), bytes.clone()));
        [(path.to_owned(), yaml::text(&tree).as_bytes().into())].into_iter().chain(copies).collect()
    }
}
