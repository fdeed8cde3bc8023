//! From ids and the names of groups to nodes, and back.

use std::{collections::BTreeSet, sync::Arc};

use faultgap_settings::{Problem, Within};

use crate::{Graph, Names, NodeId, NodeName, names::word_order};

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

    /// The node with this id, or the nodes of the group with this name, in rising order.
    pub fn find_all(&self, name: &NodeName) -> Result<Arc<[NodeId]>, Problem> {
        match self.groups().get(&name.0) {
            Some(nodes) => Ok(nodes.clone()),
            None => self.find(name).map(|node| [node].into()),
        }
    }

    /// The nodes of a list of ids and groups, once each and in the order given. A problem has its entry's index.
    pub fn find_each(&self, names: &[NodeName]) -> Result<Vec<NodeId>, Problem> {
        check_distinct(names)?;
        let (mut nodes, mut seen) = (Vec::new(), BTreeSet::new());
        for (index, name) in names.iter().enumerate() {
            nodes.extend(self.find_all(name).within(index)?.iter().filter(|&&node| seen.insert(node)));
        }
        Ok(nodes)
    }
}

pub(crate) fn check_distinct(names: &[NodeName]) -> Result<(), Problem> {
    let mut seen = BTreeSet::new();
    let repeat = names.iter().position(|name| !seen.insert(&name.0));
    repeat.map_or(Ok(()), |index| {
        Err(Problem::new(format!("node {} is listed twice", names[index])).within(index))
    })
}
