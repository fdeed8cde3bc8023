//! The ids by which users know nodes.

use std::{borrow::Cow, cmp::Ordering, fmt};

use faultgap_settings::Problem;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

use crate::{Graph, NodeId};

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

impl Graph {
    /// The id by which users know `node`.
    pub fn name(&self, node: NodeId) -> NodeName {
        NodeName(match self.names() {
            Names::Indices => node.to_string(),
            Names::Numbers(numbers) => numbers[node as usize].to_string(),
            Names::Words(words) => words[node as usize].clone(),
        })
    }

    /// The node that has this id, or the only node of the group with this name.
    pub fn find(&self, name: &NodeName) -> Result<NodeId, Problem> {
        match (self.index_of(&name.0), self.groups().get(&name.0).map(|nodes| &nodes[..])) {
            (Some(node), _) | (_, Some(&[node])) => Ok(node),
            (_, Some(nodes)) => Err(Problem::new(format!(
                "one node is needed here, and the group `{name}` has {}",
                nodes.len()
            ))),
            _ => {
                let ids =
                    || format!("the ids run from {} to {}", self.name(0), self.name(self.node_count() - 1));
                let hint = self.groups().hint(&name.0).unwrap_or_else(ids);
                Err(Problem::new(format!("there is no node `{name}`")).hint(hint))
            }
        }
    }

    pub(crate) fn index_of(&self, id: &str) -> Option<NodeId> {
        let index = match self.names() {
            Names::Indices => id.parse().ok().filter(|&index| index < self.node_count() as usize),
            Names::Numbers(numbers) => id.parse().ok().and_then(|id| numbers.binary_search(&id).ok()),
            Names::Words(words) => words.binary_search_by(|word| word_order(word, id)).ok(),
        };
        index.map(|index| index as NodeId)
    }

    /// Says that no edge joins two nodes or groups.
    pub fn no_edge(&self, from: &NodeName, to: &NodeName) -> Problem {
        let problem = Problem::new(format!("no edge joins {from} and {to}"));
        let Ok(source) = self.find(from) else { return problem };
        let neighbours: Vec<String> =
            self.neighbours(source).iter().take(8).map(|&n| self.name(n).0).collect();
        problem.hint(format!("after any overlay, the neighbours of {from} include {}", neighbours.join(", ")))
    }
}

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
