//! The ids by which users know nodes, and the names of their groups.

use std::{borrow::Cow, cmp::Ordering, collections::BTreeMap, fmt, sync::Arc};

use faultgap_settings::nearest;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// A node's index, from 0. Indices rise with the ids that users see.
pub type NodeId = u32;

/// Each node's id, in rising order.
#[derive(Clone, Debug)]
pub enum Names {
    /// 0 to n - 1.
    Indices,
    Numbers(Vec<i64>),
    /// Ordered as text, but for a number at the end: `p2` comes before `p10`.
    Words(Vec<String>),
}

impl Names {
    pub(crate) fn from_numbers(numbers: Vec<i64>) -> Self {
        if numbers.iter().copied().eq(0..numbers.len() as i64) {
            Self::Indices
        } else {
            Self::Numbers(numbers)
        }
    }

    /// The ids of some nodes, which are in rising order.
    pub(crate) fn of(&self, nodes: &[NodeId]) -> Self {
        let nodes = nodes.iter().map(|&node| node as usize);
        match self {
            Self::Indices => Self::from_numbers(nodes.map(|node| node as i64).collect()),
            Self::Numbers(numbers) => Self::from_numbers(nodes.map(|node| numbers[node]).collect()),
            Self::Words(words) => Self::Words(nodes.map(|node| words[node].clone()).collect()),
        }
    }
}

pub(crate) fn word_order(a: &str, b: &str) -> Ordering {
    fn key(word: &str) -> (&str, usize, &str) {
        (&word[..word.len() - word.bytes().rev().take_while(u8::is_ascii_digit).count()], word.len(), word)
    }
    key(a).cmp(&key(b))
}

/// A node's id as a scenario or a graph file writes it.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct NodeName(pub String);

impl fmt::Display for NodeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Serialize for NodeName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.parse::<i64>() {
            Ok(number) if number.to_string() == self.0 => serializer.serialize_i64(number),
            _ => serializer.serialize_str(&self.0),
        }
    }
}

impl JsonSchema for NodeName {
    fn schema_name() -> Cow<'static, str> {
        "NodeName".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"]})
    }
}

pub(crate) type ByName = BTreeMap<String, Arc<[NodeId]>>;

/// Checked groups. Each has at least one node, and its nodes are in rising order.
#[derive(Clone, Debug, Default)]
pub struct Groups(pub(crate) Option<Arc<ByName>>);

impl Groups {
    pub fn get(&self, name: &str) -> Option<&Arc<[NodeId]>> {
        self.0.as_ref()?.get(name)
    }

    /// In the order of their names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[NodeId])> {
        self.0.iter().flat_map(|groups| groups.iter()).map(|(name, nodes)| (name.as_str(), &nodes[..]))
    }

    /// What to say to someone who may have meant a group by `name`.
    pub(crate) fn hint(&self, name: &str) -> Option<String> {
        nearest(name, self.iter().map(|(name, _)| name))
            .map(|group| format!("did you mean the group `{group}`?"))
    }
}
