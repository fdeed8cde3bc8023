use std::sync::Arc;

use faultgap_kernel::fault::{FaultModel, Target, World};
use faultgap_settings::{Duration, Problem, Within};
use faultgap_topology::{LinkId, NodeId, NodeName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    /// The sides. Each node is on exactly one.
    groups: Vec<Group>,
    /// How long until it heals. By default, it never does.
    #[serde(rename = "for")]
    span: Option<Duration>,
    #[serde(skip)]
    sides: Arc<[usize]>,
}

#[derive(PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Group {
    /// These nodes.
    #[serde(rename = "_list")]
    Listed(Vec<NodeName>),
    /// Every node that no list names.
    Rest,
}

impl Partition {
    fn assign_sides(&self, target: &Target) -> Result<Vec<usize>, Problem> {
        let mut sides = vec![None; target.graph.node_count() as usize];
        let mut rest = None;
        for (side, group) in self.groups.iter().enumerate() {
            let Group::Listed(names) = group else {
                if rest.replace(side).is_some() {
                    return Err(Problem::new("`rest` is given twice").within(side));
                }
                continue;
            };
            for (index, name) in names.iter().enumerate() {
                let key = format!("{side}.{index}");
                if sides[target.graph.find(name).within(&key)? as usize].replace(side).is_some() {
                    return Err(Problem::at(&key, format!("node {name} is listed twice")));
                }
            }
        }
        let left_out = |node| {
            Problem::new(format!("node {} is in no group", target.graph.name(node)))
                .hint("add the group `rest`")
        };
        (0..).zip(sides).map(|(node, side)| side.or(rest).ok_or_else(|| left_out(node))).collect()
    }
}

impl FaultModel for Partition {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        self.sides = self.assign_sides(target).within("groups")?.into();
        if self.sides.iter().all(|&side| side == self.sides[0]) {
            return Err(Problem::at("groups", "every node is on the same side")
                .hint("write [[0, 1, 2], rest], for example"));
        }
        crate::check_span(self.span)
    }

    fn strike(&self, world: &mut World) {
        let (graph, side) = (world.graph(), |node: NodeId| self.sides[node as usize]);
        let crosses = |&link: &LinkId| side(graph.source(link)) != side(graph.target(link));
        let links: Vec<LinkId> = (0..graph.link_count()).filter(crosses).collect();
        if links.is_empty() {
            return;
        }
        let rule = super::block(world, links);
        crate::lift_after(world, self.span, rule);
    }
}
