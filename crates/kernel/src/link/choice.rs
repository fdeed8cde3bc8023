//! Links as users name them: by their ends, each of which is a node or a group.

use std::sync::Arc;

use faultgap_settings::{Problem, Within};
use faultgap_topology::{Graph, LinkId, NodeId, NodeName};

/// Some edges, or one direction of them.
pub struct LinkChoice<'a> {
    pub between: &'a Option<[NodeName; 2]>,
    pub from: &'a Option<NodeName>,
    pub to: &'a Option<NodeName>,
}

/// The nodes that a [`LinkChoice`] names, each side in rising order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ends {
    senders: Arc<[NodeId]>,
    receivers: Arc<[NodeId]>,
    both_ways: bool,
    pub has_group: bool,
}

/// The two ends, and the keys under which they are written.
type Written<'a> = ([&'a NodeName; 2], [&'static str; 2]);

impl LinkChoice<'_> {
    /// The chosen directions. None is named if all three keys are absent. It is a problem if no edge joins the ends.
    pub fn resolve(&self, graph: &Graph) -> Result<Vec<LinkId>, Problem> {
        let Some(([from, to], [_, key])) = self.names()? else { return Ok(Vec::new()) };
        let links = self.links(graph)?;
        match links.is_empty() {
            true => Err(graph.no_edge(from, to).within(key)),
            false => Ok(links),
        }
    }

    /// The same, for a graph that is drawn at random, in which there may be none.
    pub fn links(&self, graph: &Graph) -> Result<Vec<LinkId>, Problem> {
        Ok(self.ends(graph)?.map_or_else(Vec::new, |ends| ends.links(graph)))
    }

    pub fn names_a_group(&self, graph: &Graph) -> bool {
        self.ends(graph).is_ok_and(|ends| ends.is_some_and(|ends| ends.has_group))
    }

    pub fn incomplete() -> Problem {
        Problem::new("no link is named").hint("give `between: [a, b]`, or both `from` and `to`")
    }

    fn names(&self) -> Result<Option<Written<'_>>, Problem> {
        match (self.between, self.from, self.to) {
            (Some([a, b]), None, None) => Ok(Some(([a, b], ["between"; 2]))),
            (None, Some(from), Some(to)) => Ok(Some(([from, to], ["from", "to"]))),
            (None, None, None) => Ok(None),
            _ => Err(Self::incomplete()),
        }
    }

    pub(super) fn ends(&self, graph: &Graph) -> Result<Option<Ends>, Problem> {
        let Some((names, keys)) = self.names()? else { return Ok(None) };
        Ok(Some(Ends {
            senders: graph.find_all(names[0]).within(keys[0])?,
            receivers: graph.find_all(names[1]).within(keys[1])?,
            both_ways: self.between.is_some(),
            has_group: names.iter().any(|name| graph.groups().get(&name.0).is_some()),
        }))
    }
}

impl Ends {
    /// Each link between them, once.
    pub fn links(&self, graph: &Graph) -> Vec<LinkId> {
        let mut links = Vec::new();
        for &sender in self.senders.iter() {
            // Going through the shorter of the two keeps both a hub and a large group cheap.
            if self.receivers.len() < graph.degree(sender) as usize {
                links.extend(self.receivers.iter().filter_map(|&receiver| graph.link(sender, receiver)));
            } else {
                let is_chosen = |&link: &LinkId| self.receivers.binary_search(&graph.target(link)).is_ok();
                links.extend(graph.links(sender).filter(is_chosen));
            }
        }
        if self.both_ways {
            let back = links.iter().map(|&link| graph.reverse(link));
            let missing: Vec<LinkId> = back.filter(|link| links.binary_search(link).is_err()).collect();
            links.extend(missing);
        }
        links
    }
}
