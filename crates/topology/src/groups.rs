//! Named sets of nodes. A group's name stands wherever a node or a list of nodes can.

use std::collections::BTreeMap;

use faultgap_settings::{Problem, Within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Graph, Groups, NodeId, NodeName, Source, lookup::check_distinct, names::ByName};

/// Words that choose nodes by themselves.
const RESERVED: [&str; 3] = ["all", "leader", "rest"];

/// Named sets of nodes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum GroupSettings {
    /// These groups. They may overlap.
    #[serde(rename = "_map")]
    Named(BTreeMap<String, Members>),
    /// One group for each value that an attribute of the nodes has in the graph file.
    Attribute {
        /// What the file calls it.
        name: String,
        /// Goes before each value in its group's name, which must begin with a letter.
        prefix: Option<String>,
    },
}

/// The nodes of one group.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Members {
    /// These nodes, and those of any groups among them.
    #[serde(rename = "_list")]
    Listed(Vec<NodeName>),
    /// A run of nodes, in the order of their ids.
    #[serde(rename = "_map")]
    Run {
        /// The first.
        from: NodeName,
        /// The last.
        to: NodeName,
    },
    /// Every node that no list or run has.
    Rest,
}

impl GroupSettings {
    /// `graph` is any from `source`. Problems are relative to the `groups` key.
    pub fn prepare(&self, source: &Source, graph: &Graph) -> Result<Groups, Problem> {
        let groups = match self {
            Self::Named(written) => from_lists(written, graph)?,
            Self::Attribute { name, prefix } => {
                let group = |(value, nodes): (String, Vec<NodeId>)| {
                    let name = format!("{}{value}", prefix.as_deref().unwrap_or_default());
                    check_name(&name, graph)
                        .map_err(|problem| problem.hint("add `prefix: zone-`, for example"))?;
                    Ok((name, nodes.into()))
                };
                source
                    .nodes_by(name)
                    .within("name")?
                    .into_iter()
                    .map(group)
                    .collect::<Result<_, Problem>>()?
            }
        };
        Ok(Groups(Some(groups.into())))
    }
}

fn check_name(name: &str, graph: &Graph) -> Result<(), Problem> {
    let why = match () {
        () if !name.starts_with(char::is_alphabetic) => "does not begin with a letter",
        () if RESERVED.contains(&name) => "already chooses nodes",
        () if graph.index_of(name).is_some() => "is the id of a node",
        () => return Ok(()),
    };
    Err(Problem::new(format!("`{name}` cannot name a group, because it {why}")))
}

fn from_lists(written: &BTreeMap<String, Members>, graph: &Graph) -> Result<ByName, Problem> {
    // Each group's own nodes, and the groups whose nodes it has yet to take in.
    let mut pending = BTreeMap::new();
    for (name, members) in written {
        check_name(name, graph).map_err(|problem| problem.hint("rename it")).within(name)?;
        pending.insert(name, own_members(members, written, graph).within(name)?);
    }
    let mut rests = written.iter().filter(|(_, members)| **members == Members::Rest).map(|(name, _)| name);
    if let Some(name) = rests.next() {
        if let Some(second) = rests.next() {
            return Err(Problem::at(second, format!("`{name}` is the rest already")));
        }
        let mut is_taken = vec![false; graph.node_count() as usize];
        pending.values().flat_map(|(nodes, _)| nodes).for_each(|&node| is_taken[node as usize] = true);
        pending.insert(name, (graph.nodes().filter(|&node| !is_taken[node as usize]).collect(), Vec::new()));
    }
    let mut groups = ByName::new();
    while let Some(&first) = pending.keys().next() {
        let is_ready = |_: &&String, (_, inner): &mut (_, Vec<&str>)| {
            inner.iter().all(|name| groups.contains_key(*name))
        };
        let ready: Vec<_> = pending.extract_if(.., is_ready).collect();
        if ready.is_empty() {
            return Err(Problem::at(first, "its groups contain each other in a circle"));
        }
        for (name, (mut nodes, inner)) in ready {
            nodes.extend(inner.into_iter().flat_map(|name| groups[name].iter()));
            nodes.sort_unstable();
            nodes.dedup();
            if nodes.is_empty() {
                return Err(Problem::at(name, "has no nodes").hint("remove it"));
            }
            groups.insert(name.clone(), nodes.into());
        }
    }
    Ok(groups)
}

/// The nodes that `members` names, and the groups.
fn own_members<'a>(
    members: &'a Members,
    groups: &BTreeMap<String, Members>,
    graph: &Graph,
) -> Result<(Vec<NodeId>, Vec<&'a str>), Problem> {
    let (mut nodes, mut inner) = (Vec::new(), Vec::new());
    match members {
        Members::Listed(names) => {
            check_distinct(names)?;
            for (index, name) in names.iter().enumerate() {
                match groups.contains_key(&name.0) {
                    true => inner.push(name.0.as_str()),
                    false => nodes.push(graph.find(name).within(index)?),
                }
            }
        }
        Members::Run { from, to } => {
            nodes.extend(graph.find(from).within("from")?..=graph.find(to).within("to")?)
        }
        Members::Rest => {}
    }
    Ok((nodes, inner))
}
