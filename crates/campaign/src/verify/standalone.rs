//! A scenario of one trial that stands by itself.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use faultgap_check::{Adversary, Case, Machine, Purpose, Step};
use faultgap_kernel::{Record, trace::Trace};
use faultgap_results::slug;
use faultgap_settings::{Files, Mapping, Problem, Value, inline, write};
use faultgap_topology::{Graph, NodeId};

use super::map;
use crate::{Catalogue, Cell, Document, Limits, Plan, document::assign};

const LINE_WIDTH: usize = 100;
/// Replicates in which to look for the draws that a schedule cannot fix.
const MOST_DRAWS: u64 = 256;
/// Keys that are written before the others, and after.
const FIRST_KEYS: [&str; 7] =
    ["name", "description", "trials", "seed", "first_replicate", "protocol", "topology"];
const LAST_KEYS: [&str; 4] = ["start", "faults", "execution", "expect"];

#[derive(Clone, Debug)]
pub struct Standalone {
    pub(super) tree: Value,
    /// What the original scenario's paths lead to.
    files: BTreeMap<String, Arc<[u8]>>,
    /// Once it is finished, the dotted keys that name those files, each with its path.
    file_keys: BTreeMap<String, String>,
}

impl Standalone {
    /// One trial of a cell, with no expectation.
    pub(super) fn new(plan: &Plan, cell: &Cell, replicate: u64) -> Self {
        let mut alone =
            Self { tree: cell.written.clone(), files: plan.inputs.files.clone(), file_keys: BTreeMap::new() };
        let (mut limits, usual) = (write(&plan.campaign.limits), write(&Limits::default()));
        limits
            .as_mapping_mut()
            .into_iter()
            .for_each(|pairs| pairs.retain(|key, most| usual.get(key) != Some(most)));
        alone.set("limits", Some(limits).filter(|limits| *limits != map([])).unwrap_or_default());
        alone.set("measure", write(&plan.campaign.measure));
        alone.set("trials", 1);
        alone.set("check", Value::Null);
        alone.set_replicate(cell.first_replicate + replicate);
        alone
    }

    /// A scenario in which the daemon makes exactly the steps of `case`.
    pub(super) fn of_case(plan: &Plan, cell: &Cell, replicate: u64, machine: &Machine, case: &Case) -> Self {
        let (mut alone, graph) = (Self::new(plan, cell, replicate), machine.graph());
        if !(cell.source.is_fixed() && Arc::ptr_eq(graph, &cell.graph(replicate))) {
            alone.set("topology", edges(graph));
        }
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
    pub(super) fn set(&mut self, key: &str, value: impl Into<Value>) {
        // A key that cannot be there changes nothing, which those who try out changes then see.
        let _ = assign(&mut self.tree, key, &value.into());
    }

    pub(super) fn with(&self, key: &str, value: impl Into<Value>) -> Self {
        let mut changed = self.clone();
        changed.set(key, value);
        changed
    }

    pub(super) fn set_replicate(&mut self, replicate: u64) {
        self.set("first_replicate", write(&Some(replicate).filter(|&first| first > 0)));
    }

    pub(super) fn plan(&self, catalogue: &Catalogue) -> Result<Plan, Problem> {
        let tree = self.with("watch_failure", Value::Null).tree;
        let document = Document::from_tree(tree, Files::from_copies(self.files.clone()));
        Plan::new(&document, catalogue).map_err(|error| Problem::new(error.to_string()))
    }

    /// Makes it fit for `faultgap run`, and gives its plan.
    pub(super) fn finish(
        &mut self,
        catalogue: &Catalogue,
        name: String,
        description: String,
    ) -> Result<Plan, Problem> {
        self.set("name", name);
        self.set("description", description);
        let plan = self.plan(catalogue)?;
        self.set("watch_failure", write(&plan.cells[0].outside.as_ref().map(|_| true)));
        self.files.clone_from(&plan.inputs.files);
        // A script's default for a file is only among the resolved settings.
        let mut suspects = BTreeMap::new();
        for tree in [&plan.cells[0].resolved, &self.tree] {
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
        let elsewhere = format!("\0/{path}");
        let mut moved = self.with(key, elsewhere.as_str());
        let is_missed = moved.plan(catalogue).is_err();
        moved.files.insert(elsewhere, self.files[path].clone());
        is_missed && moved.plan(catalogue).is_ok()
    }

    /// Moves on to the first replicate whose run is `wanted`, if there is one near. `plan` is this scenario's.
    pub(super) fn draw_until(&mut self, plan: &Plan, wanted: impl Fn(&Record) -> bool) -> bool {
        let cell = &plan.cells[0];
        let run = |replicate| cell.run(cell.graph(replicate), replicate, Trace::default());
        let found = (0..MOST_DRAWS).find(|&replicate| wanted(&run(replicate).record));
        found.map(|replicate| self.set_replicate(cell.first_replicate + replicate)).is_some()
    }

    /// The files to write so that the scenario runs from `path`: itself, then copies of those that it names.
    pub fn files_at(&self, path: &Path) -> Vec<(PathBuf, Arc<[u8]>)> {
        let folder = format!("{}-files", slug(&path.file_stem().unwrap_or_default().to_string_lossy()));
        let (mut tree, mut copies) = (self.tree.clone(), Vec::new());
        for (number, (old, bytes)) in (1..).zip(&self.files) {
            let new = format!("{folder}/{number}-{}", old.rsplit(['/', '\\']).next().unwrap_or_default());
            for (key, _) in self.file_keys.iter().filter(|(_, path)| *path == old) {
                assign(&mut tree, key, &new.as_str().into()).expect("the key has been set before");
            }
            copies.push((new, bytes));
        }
        let mut pairs: Vec<_> = tree.as_mapping().into_iter().flatten().collect();
        let place = |keys: &[&str], key: &Value| keys.iter().position(|known| key == known);
        pairs.sort_by_key(|(key, _)| (place(&LAST_KEYS, key), place(&FIRST_KEYS, key).unwrap_or(usize::MAX)));
        let mut text = String::new();
        for (key, value) in pairs {
            text += &format!("{}: ", inline(key));
            flow(value, &mut text);
            text.push('\n');
        }
        let copies = copies.into_iter().map(|(new, bytes)| (path.with_file_name(new), bytes.clone()));
        [(path.to_owned(), text.as_bytes().into())].into_iter().chain(copies).collect()
    }
}

/// JSON's quoting, and escapes for the other characters that YAML refuses or takes for a line break.
fn quoted(word: &str) -> String {
    let escape = |c: char| match c {
        '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.into(),
    };
    serde_json::Value::from(word).to_string().chars().map(escape).collect()
}

/// YAML in flow style, which the library cannot write, and which keeps a schedule to a few lines.
fn flow(value: &Value, text: &mut String) {
    let separate = |index: usize, width: usize, text: &mut String| {
        let column = text.len() - text.rfind('\n').unwrap_or(0);
        *text += if index == 0 {
            ""
        } else if column > width {
            ",\n  "
        } else {
            ", "
        };
    };
    match value {
        Value::Sequence(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                separate(index, if item.is_mapping() { LINE_WIDTH - 30 } else { LINE_WIDTH }, text);
                flow(item, text);
            }
            text.push(']');
        }
        Value::Mapping(pairs) => {
            text.push('{');
            for (index, (key, item)) in pairs.iter().enumerate() {
                separate(index, LINE_WIDTH + 10, text);
                flow(key, text);
                *text += ": ";
                flow(item, text);
            }
            text.push('}');
        }
        Value::String(word) => {
            let is_tame = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./%".contains(c));
            let is_plain =
                is_tame && word != "-" && serde_yaml::from_str(word).is_ok_and(|read: Value| read == *value);
            *text += &if is_plain { word.clone() } else { quoted(word) };
        }
        scalar => *text += &inline(scalar),
    }
}

pub fn name(graph: &Graph, node: NodeId) -> Value {
    write(&graph.name(node))
}

pub fn edges(graph: &Graph) -> Value {
    let pairs = graph.edges().map(|(a, b)| Value::from(vec![name(graph, a), name(graph, b)]));
    map([("kind", "edges".into()), ("edges", pairs.collect())])
}

pub fn states(each: impl Iterator<Item = Value>) -> Value {
    map([("kind", "states".into()), ("states", each.collect())])
}

pub fn corruption(graph: &Graph, victim: NodeId, at: u64, values: Value) -> Value {
    let at = write(&faultgap_settings::Duration(at));
    map([
        ("kind", "corrupt".into()),
        ("at", at),
        ("nodes", vec![name(graph, victim)].into()),
        ("values", values),
    ])
}

pub fn schedule(adversary: Adversary, steps: Vec<Value>) -> Value {
    map([("kind", "schedule".into()), ("daemon", write(&adversary)), ("steps", steps.into())])
}

/// A listed node moves, so the bit of one that does not can be listed only where the list picks no movers.
fn can_list(node: NodeId, step: &Step, adversary: Adversary) -> bool {
    adversary == Adversary::Synchronous || step.movers.contains(&node)
}

pub fn leaves_bits_to_chance(case: &Case, adversary: Adversary) -> bool {
    case.steps.iter().any(|step| step.draws.iter().any(|draw| !can_list(draw.node, step, adversary)))
}

fn turns(graph: &Graph, step: &Step, adversary: Adversary) -> Value {
    let mut nodes: BTreeMap<NodeId, Mapping> =
        step.movers.iter().map(|&node| (node, Mapping::new())).collect();
    for draw in step.draws.iter().filter(|draw| can_list(draw.node, step, adversary)) {
        let (choices, value) = (nodes.entry(draw.node).or_default(), Value::from(draw.value));
        match draw.purpose {
            Purpose::Privilege => drop(choices.insert("privilege".into(), value)),
            Purpose::StepBit => drop(choices.insert("bit".into(), value)),
            Purpose::Coin => {
                let coins = choices.entry("coins".into()).or_insert(Value::Sequence(Vec::new()));
                coins.as_sequence_mut().into_iter().for_each(|coins| coins.push(value.clone()));
            }
        }
    }
    let turn = |(node, choices): (NodeId, Mapping)| match choices.is_empty() {
        true => name(graph, node),
        false => [("node".into(), name(graph, node))].into_iter().chain(choices).collect::<Mapping>().into(),
    };
    let mut turns: Vec<Value> = nodes.into_iter().map(turn).collect();
    if adversary == Adversary::Central && turns.len() == 1 { turns.remove(0) } else { turns.into() }
}
