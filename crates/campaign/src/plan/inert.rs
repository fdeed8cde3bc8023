//! Settings that are well formed, and that change nothing in one cell. They show only once the whole cell is made.

use faultgap_kernel::{fault::Scope, link::Review};
use faultgap_rules::{Execution, Setup};
use faultgap_settings::{Problem, Value, inline, read};
use faultgap_topology::Graph;

use crate::document::{assign, lookup};

/// The keys of `topology` that say where a file's links get a setting, and their value for "nowhere".
const FROM_FILE: [&str; 4] = ["topology.latency", "topology.loss", "topology.jitter", "topology.bandwidth"];
const IGNORE: &str = "ignore";

/// Each is a problem at its key, which the scenario may or may not write.
#[derive(Default)]
pub struct Inert {
    /// They ask for what the cell does not do. Some other cell must heed them.
    pub unheeded: Vec<Problem>,
    /// They say what would hold anyway. That is allowed, but a sweep of one compares nothing.
    pub redundant: Vec<Problem>,
}

/// What is known of a cell.
pub struct CellFacts<'a> {
    pub resolved: &'a Value,
    pub graph: &'a Graph,
    pub setup: &'a Setup,
    /// `None` if it sends no messages over links.
    pub links: Option<Review>,
    pub edges_appear: bool,
    pub can_skip_heartbeats: bool,
}

impl Inert {
    pub fn of(cell: CellFacts) -> Self {
        let (mut inert, resolved) = (Self::default(), cell.resolved);
        let faults = resolved["faults"].as_sequence().map_or(&[][..], Vec::as_slice);
        match cell.links {
            Some(links) => {
                if links.keeps_order && faults.is_empty() {
                    inert.redundant.push(Problem::unused("network.fifo", "no message can overtake another"));
                }
                inert.unheeded.extend(links.unheeded(cell.edges_appear));
            }
            None => {
                for key in FROM_FILE {
                    let is_ignored = lookup(resolved, key).is_some_and(|value| value == IGNORE);
                    let list = if is_ignored { &mut inert.redundant } else { &mut inert.unheeded };
                    list.push(
                        Problem::unused(key, "no messages are sent over links")
                            .hint(format!("write `{IGNORE}`")),
                    );
                }
            }
        }
        if !matches!(cell.setup.execution, Execution::Transport(_)) {
            // A script's option of that name may mean anything.
            let has_scope =
                |fault: &Value| fault["kind"] != "script" && read::<Scope>(&fault["scope"]).is_ok();
            let scoped = faults.iter().enumerate().filter(|(_, fault)| has_scope(fault));
            for key in scoped.map(|(index, _)| format!("faults.{index}.scope")).chain(["start.scope".into()])
            {
                inert
                    .redundant
                    .push(Problem::unused(&key, "there is no transport whose variables could be hit"));
            }
        } else if !cell.can_skip_heartbeats {
            inert
                .redundant
                .push(Problem::unused("execution.every_heartbeat", "no heartbeat can be skipped here"));
        }
        let others = || resolved.as_mapping().into_iter().flatten().filter(|(key, _)| *key != "groups");
        let is_used = || {
            !resolved["network"]["matrix"].is_null()
                || others().any(|(_, value)| names_a_group(value, cell.graph))
        };
        if !resolved["groups"].is_null() && !is_used() {
            let problem = Problem::unused("groups", "nothing names any of them");
            inert.unheeded.push(problem.hint("name one in `network.links` or in a fault, or remove them"));
        }
        inert
    }

    /// Takes the unheeded settings out of a cell's `tree`.
    pub fn remove_unheeded(&self, tree: &mut Value) {
        for key in self.unheeded.iter().map(Problem::key) {
            // Without such a key the file's values would be read in the usual way, which may fail.
            replace(tree, &key, if FROM_FILE.contains(&key.as_str()) { IGNORE.into() } else { Value::Null });
        }
        let only_aims = |entry: &Value| {
            let mut keys = entry.as_mapping().into_iter().flatten().map(|(key, _)| inline(key));
            keys.all(|key| ["name", "between", "from", "to"].contains(&key.as_str()))
        };
        if let Some(Value::Sequence(entries)) =
            tree.get_mut("network").and_then(|network| network.get_mut("links"))
        {
            entries.retain(|entry| !only_aims(entry));
        }
    }

    /// Takes out of a cell's resolved settings the defaults of `network` that no link has.
    pub fn hide_overruled(&self, resolved: &mut Value) {
        let of_network =
            self.unheeded.iter().filter(|problem| problem.path.len() == 2 && problem.path[0] == "network");
        of_network.for_each(|problem| replace(resolved, &problem.key(), Value::Null));
    }

    /// Takes every setting that has no effect here out of `resolved`.
    pub fn remove_all(&self, resolved: &mut Value) {
        self.all().for_each(|problem| replace(resolved, &problem.key(), Value::Null));
    }

    pub fn all(&self) -> impl Iterator<Item = &Problem> {
        self.unheeded.iter().chain(&self.redundant)
    }
}

fn replace(tree: &mut Value, key: &str, value: Value) {
    if lookup(tree, key).is_some() {
        assign(tree, key, &value).expect("the key is there");
    }
}

fn names_a_group(value: &Value, graph: &Graph) -> bool {
    match value {
        Value::String(word) => graph.groups().get(word).is_some(),
        Value::Sequence(items) => items.iter().any(|item| names_a_group(item, graph)),
        Value::Mapping(pairs) => pairs.values().any(|item| names_a_group(item, graph)),
        _ => false,
    }
}
