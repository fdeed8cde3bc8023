//! A scenario of one trial that stands by itself.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use faultgap_check::{Adversary, Case, Machine, Purpose, Step};
use faultgap_results::slug;
use faultgap_settings::{Files, Mapping, Problem, Value, inline, write};
use faultgap_topology::{Graph, NodeId};

use super::map;
use crate::{Catalogue, Cell, Document, Limits, Plan, document::assign};

const LINE_WIDTH: usize = 100;
/// Keys that are written before the others, and after.
const FIRST_KEYS: [&str; 7] =
    ["name", "description", "trials", "seed", "first_replicate", "protocol", "topology"];
const LAST_KEYS: [&str; 4] = ["start", "faults", "execution", "expect"];

#[derive(Clone, Debug)]
pub struct Standalone {
    pub(super) tree: Value,
    /// What the original scenario's paths lead to.
    files: BTreeMap<String, Arc<[u8]>>,
}

impl Standalone {
    /// One trial of a cell, with no expectation.
    pub(super) fn new(plan: &Plan, cell: &Cell, replicate: u64) -> Self {
        let mut alone = Self { tree: cell.written.clone(), files: plan.inputs.files.clone() };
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
        Ok(plan)
    }

    /// The files to write so that the scenario runs from `path`: itself, then copies of those that it names.
    pub fn files_at(&self, path: &Path) -> Vec<(PathBuf, Arc<[u8]>)> {
        let folder = format!("{}-files", slug(&path.file_stem().unwrap_or_default().to_string_lossy()));
        let (mut tree, mut copies) = (self.tree.clone(), Vec::new());
        for (number, (old, bytes)) in (1..).zip(&self.files) {
            let new = format!("{folder}/{number}-{}", old.rsplit(['/', '\\']).next().unwrap_or_default());
            copies.push((old, new, bytes));
        }
        repoint(&mut tree, &|path| {
            copies.iter().find(|(old, ..)| *old == path).map(|(_, new, _)| new.clone())
        });
        let mut pairs: Vec<_> = tree.as_mapping().into_iter().flatten().collect();
        let place = |keys: &[&str], key: &Value| keys.iter().position(|known| key == known);
        pairs.sort_by_key(|(key, _)| (place(&LAST_KEYS, key), place(&FIRST_KEYS, key).unwrap_or(usize::MAX)));
        let mut text = String::new();
        for (key, value) in pairs {
            text += &format!("{}: ", inline(key));
            flow(value, &mut text);
            text.push('\n');
        }
        let copies = copies.into_iter().map(|(_, new, bytes)| (path.with_file_name(new), bytes.clone()));
        [(path.to_owned(), text.as_bytes().into())].into_iter().chain(copies).collect()
    }
}

fn repoint(value: &mut Value, moved: &dyn Fn(&str) -> Option<String>) {
    if let Some(new) = value.get("path").and_then(|path| moved(&inline(path))) {
        value["path"] = new.into();
    }
    match value {
        Value::Sequence(items) => items.iter_mut().for_each(|item| repoint(item, moved)),
        Value::Mapping(pairs) => pairs.values_mut().for_each(|item| repoint(item, moved)),
        _ => {}
    }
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
            *text +=
                &if is_plain { word.clone() } else { serde_json::Value::from(word.as_str()).to_string() };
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

fn turns(graph: &Graph, step: &Step, adversary: Adversary) -> Value {
    // A node that does not move is listed too if a neighbour reads its bit.
    let mut nodes: BTreeMap<NodeId, Mapping> =
        step.movers.iter().map(|&node| (node, Mapping::new())).collect();
    for draw in &step.draws {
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
