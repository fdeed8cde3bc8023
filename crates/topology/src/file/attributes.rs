//! What a file says of its nodes, as text.

use std::ops::Range;

use faultgap_settings::Problem;
use foldhash::HashMap;

use crate::{NodeId, names::word_order};

#[derive(Clone, Default)]
pub(crate) struct NodeAttributes {
    /// By name: each value that was given, in order, with its node.
    given: HashMap<String, Vec<(NodeId, Range<usize>)>>,
    /// The values, one after another, so that a value allocates nothing.
    text: String,
}

impl NodeAttributes {
    /// A later value replaces an earlier one, and a blank takes it away.
    pub fn set(&mut self, node: NodeId, name: &str, value: &str) {
        let entry = (node, self.text.len()..self.text.len() + value.len());
        self.text.push_str(value);
        match self.given.get_mut(name) {
            Some(values) => values.push(entry),
            None => drop(self.given.insert(name.to_owned(), vec![entry])),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.given.keys().map(String::as_str)
    }

    /// Each node's value of the attribute that has one of `names`, in any case. Empty if there is no such attribute.
    pub fn column(&self, names: &[&str], nodes: u32) -> Vec<Option<&str>> {
        let is_named = |given: &str| names.iter().any(|name| name.eq_ignore_ascii_case(given));
        let mut entries: Vec<_> =
            self.given.iter().filter(|(name, _)| is_named(name)).flat_map(|(_, values)| values).collect();
        entries.sort_by_key(|(_, range)| (range.start, range.end));
        let mut column = vec![None; if entries.is_empty() { 0 } else { nodes as usize }];
        for (node, range) in entries {
            column[*node as usize] = Some(&self.text[range.clone()]).filter(|value| !value.is_empty());
        }
        column
    }

    /// As [`Self::column`], for a name that the user gave.
    pub fn required_column(&self, name: &str, nodes: u32) -> Result<Vec<Option<&str>>, Problem> {
        let column = self.column(&[name], nodes);
        let mut known: Vec<&str> = self.names().collect();
        known.sort_unstable();
        match (column.is_empty(), known.is_empty()) {
            (false, _) => Ok(column),
            (true, false) => Err(Problem::unknown("node attribute", name, known)),
            (true, true) => Err(Problem::new(format!("no node has the attribute `{name}`, or any other"))
                .hint("use a graph file whose nodes have attributes, or add a `node_table` to it")),
        }
    }

    pub fn nodes_by(&self, name: &str, nodes: u32) -> Result<Vec<(String, Vec<NodeId>)>, Problem> {
        let mut groups: HashMap<&str, Vec<NodeId>> = HashMap::default();
        for (node, value) in (0..).zip(self.required_column(name, nodes)?) {
            value.into_iter().for_each(|value| groups.entry(value).or_default().push(node));
        }
        let mut groups: Vec<_> = groups.into_iter().map(|(value, nodes)| (value.to_owned(), nodes)).collect();
        groups.sort_unstable_by(|a, b| word_order(&a.0, &b.0));
        Ok(groups)
    }

    /// Gives each node its new number, and forgets those that have none.
    pub fn renumber(&mut self, new: impl Fn(NodeId) -> Option<NodeId>) {
        for values in self.given.values_mut() {
            values.retain_mut(|(node, _)| new(*node).map(|new| *node = new).is_some());
        }
    }
}
