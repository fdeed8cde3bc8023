use std::collections::HashSet;

use faultgap_kernel::fault::{FaultModel, Target, Victims, World};
use faultgap_settings::{Problem, Value, Within, read};
use faultgap_topology::{LinkId, NodeId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::span::{self, Span};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Partition {
    /// The sides, each written as any fault's `nodes`, or as `rest`. Each node is on exactly one. Leaders leave the
    /// side that they would be on, and random nodes are drawn from the rest.
    #[schemars(with = "Vec<Victims>")]
    groups: Vec<Value>,
    /// How long until it heals. By default, it never does.
    #[serde(rename = "for")]
    span: Option<Span>,
    /// Each node's side, before a strike has chosen any.
    #[serde(skip)]
    usual_sides: Vec<usize>,
    #[serde(skip)]
    rest: Option<usize>,
    /// The sides that each strike chooses, leaders first.
    #[serde(skip)]
    chosen: Vec<(usize, Victims)>,
}

impl Partition {
    fn assign_sides(&mut self, target: &Target) -> Result<(), Problem> {
        let graph = target.graph;
        let (mut sides, mut drawn) = (vec![None; graph.node_count() as usize], 0);
        let mut names = HashSet::new();
        for (side, written) in self.groups.iter().enumerate() {
            let is_repeated = written.as_str().is_some_and(|name| !names.insert(name));
            if written == "rest" && !is_repeated {
                self.rest = Some(side);
                continue;
            } else if let Some(name) = written.as_str().filter(|_| is_repeated) {
                return Err(Problem::new(format!("`{name}` is given twice")).within(side));
            }
            let victims: Victims = read(written).within(side)?;
            victims.check_here(target).within(side)?;
            let Some(nodes) = victims.fixed(graph) else {
                drawn += if let Victims::Random { random, .. } = victims { random as usize } else { 0 };
                self.chosen.push((side, victims));
                continue;
            };
            if let Some(node) = nodes.into_iter().find(|&node| sides[node as usize].replace(side).is_some()) {
                return Err(Problem::new(format!("node {} is on two sides", graph.name(node))).within(side));
            }
        }
        self.chosen.sort_by_key(|(_, victims)| *victims != Victims::Leader);
        let free = sides.iter().filter(|side| side.is_none()).count();
        let left_out = |node| {
            Problem::new(format!("node {} is in no group", graph.name(node))).hint("add the group `rest`")
        };
        let side = |(node, side): (NodeId, Option<usize>)| side.or(self.rest).ok_or_else(|| left_out(node));
        self.usual_sides = (0..).zip(sides).map(side).collect::<Result<_, _>>()?;
        let is_one_side = self.usual_sides.iter().all(|&side| side == self.usual_sides[0]);
        if drawn > free {
            Err(Problem::new(format!("asks for {drawn} random nodes, but only {free} are in no other group")))
        } else if is_one_side
            && (self.chosen.is_empty() || (self.chosen.len() == 1 && drawn == self.usual_sides.len()))
        {
            Err(Problem::new("every node is on the same side").hint("write [[0, 1, 2], rest], for example"))
        } else {
            Ok(())
        }
    }
}

impl FaultModel for Partition {
    fn prepare(&mut self, target: &Target) -> Result<(), Problem> {
        target.need_messages()?;
        self.assign_sides(target).within("groups")?;
        span::prepare(&mut self.span, target)
    }

    fn strike(&self, world: &mut World) {
        let (graph, mut sides) = (world.graph(), self.usual_sides.clone());
        for (side, victims) in &self.chosen {
            let nodes = world.pick_among(victims, |node| Some(sides[node as usize]) == self.rest);
            // Without its leader or its random nodes, this is not the partition that was asked for.
            if nodes.is_empty() {
                return;
            }
            nodes.into_iter().for_each(|node| sides[node as usize] = *side);
        }
        let crosses =
            |&link: &LinkId| sides[graph.source(link) as usize] != sides[graph.target(link) as usize];
        if let Some(rule) = super::block(world, (0..graph.link_count()).filter(crosses).collect()) {
            let span = span::draw(&self.span, world);
            span::lift_after(world, span, rule);
        }
    }
}
