//! What each node holds at each step: its variables, its timers and its suspicions, as the columns of a table.

use std::collections::{BTreeMap, HashMap, HashSet};

use faultgap_results::replay::{NodeState, Replay};
use serde::Serialize;
use serde_json::{Map, Value};

use super::captions::{self, plain};
use crate::{drawing::Colour, words};

const LONGEST_VALUE: usize = 160;
/// A variable with more names than these for its values is no role.
const ROLE_COLOURS: [u32; 8] =
    [0xc9d6e2, 0xe69f00, 0x009e73, 0x0072b2, 0x999933, 0x332288, 0x44aa99, 0xaa4499];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    Variable,
    Timer,
    Suspicion,
    /// A variable of a wrapper around the protocol.
    Wrapper,
}

#[derive(Default)]
pub struct VariableTable {
    /// In the order in which they were first seen.
    pub columns: Vec<(Group, String)>,
    places: HashMap<(Group, String), usize>,
    /// For each node and column, its values, each with the step at which it begins.
    pub values: Vec<BTreeMap<usize, Vec<(usize, String)>>>,
    /// The columns that have held anything but a name.
    unnamed: HashSet<usize>,
}

/// A variable such as Raft's follower, candidate or leader.
pub struct Role<'a> {
    pub column: usize,
    /// Its values, in the order in which they first appear.
    pub colours: Vec<(&'a str, Colour)>,
}

/// A state by its variables' names. One that is a single value is called `state`.
pub fn fields(state: Value) -> Map<String, Value> {
    match state {
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        value => Map::from_iter([("state".into(), value)]),
    }
}

pub fn show(value: &Value) -> String {
    let listed =
        |items: &mut dyn Iterator<Item = String>| items.take(LONGEST_VALUE).collect::<Vec<_>>().join(", ");
    let text = match value {
        Value::Null => "none".into(),
        Value::Array(items) => format!("[{}]", listed(&mut items.iter().map(show))),
        Value::Object(pairs) => {
            format!("{{{}}}", listed(&mut pairs.iter().map(|(key, value)| format!("{key}: {}", show(value)))))
        }
        _ => plain(value),
    };
    words::clean(&text, LONGEST_VALUE)
}

impl VariableTable {
    pub fn note(&mut self, replay: &Replay, node: u32, state: &NodeState, step: usize) {
        let mut now = BTreeMap::new();
        for (name, value) in state.variables.iter().flat_map(|variables| fields(variables.value())) {
            let is_wrappers = replay.about.wrapper_variables.contains(&name.as_str());
            let column = self.column(if is_wrappers { Group::Wrapper } else { Group::Variable }, name);
            self.unnamed.extend((!value.is_string()).then_some(column));
            now.insert(column, show(&value));
        }
        for (name, due) in &state.timers {
            now.insert(self.column(Group::Timer, name.to_string()), captions::moment(*due));
        }
        if !state.suspected.is_empty() {
            let names: Vec<String> =
                state.suspected.iter().map(|other| captions::node(replay, *other)).collect();
            now.insert(
                self.column(Group::Suspicion, "suspects".into()),
                words::clean(&names.join(", "), LONGEST_VALUE),
            );
        }
        self.values.resize_with(replay.nodes.len(), BTreeMap::new);
        let tracks = &mut self.values[node as usize];
        tracks.keys().for_each(|column| _ = now.entry(*column).or_default());
        for (column, value) in now {
            let track = tracks.entry(column).or_default();
            if track.last().is_none_or(|(_, last)| *last != value) {
                track.push((step, value));
            }
        }
    }

    fn column(&mut self, group: Group, name: String) -> usize {
        *self.places.entry((group, name)).or_insert_with_key(|(_, name)| {
            self.columns.push((group, words::label(name)));
            self.columns.len() - 1
        })
    }

    /// The first variable whose values are a few names, and not those of nodes.
    pub fn role(&self, replay: &Replay) -> Option<Role<'_>> {
        let ids: HashSet<String> = replay.nodes.iter().map(|node| show(&node.id)).collect();
        let role = |column: usize| {
            let mut seen = HashSet::new();
            let mut values: Vec<_> =
                self.values.iter().filter_map(|tracks| tracks.get(&column)).flatten().collect();
            values.sort_by_key(|(step, _)| *step);
            let names: Vec<&str> =
                values.into_iter().map(|(_, name)| &name[..]).filter(|name| seen.insert(*name)).collect();
            let is_role = names.len() <= ROLE_COLOURS.len() && !names.iter().all(|name| ids.contains(*name));
            is_role
                .then(|| Role { column, colours: names.into_iter().zip(ROLE_COLOURS.map(Colour)).collect() })
        };
        let named =
            |column: &usize| self.columns[*column].0 == Group::Variable && !self.unnamed.contains(column);
        (0..self.columns.len()).filter(named).find_map(role)
    }
}
