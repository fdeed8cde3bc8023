//! Which links a fault hits.

use faultgap_kernel::{
    fault::{Target, Victims, World},
    link::LinkChoice,
};
use faultgap_settings::Problem;
use faultgap_topology::LinkId;
use rand::RngExt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which of a node's messages.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// Those that it sends, and those that are sent to it.
    Both,
    /// Those that it sends.
    Out,
    /// Those that are sent to it.
    In,
}

/// Links by their ends, or the links of some nodes.
pub struct LinkSelection<'a> {
    pub ends: LinkChoice<'a>,
    pub nodes: &'a Option<Victims>,
    pub direction: Option<Direction>,
}

impl LinkSelection<'_> {
    fn names_ends(&self) -> bool {
        self.ends.between.is_some() || self.ends.from.is_some() || self.ends.to.is_some()
    }

    pub fn check(&self, target: &Target) -> Result<(), Problem> {
        match self.nodes {
            Some(_) if self.names_ends() => {
                Err(Problem::at("nodes", "the links are named by their ends already")
                    .hint("keep one of the two"))
            }
            Some(nodes) => nodes.check(target),
            None if self.direction.is_some() => Err(Problem::unused("direction", "there are no `nodes`")
                .hint("add `nodes`, or name one direction with `from` and `to`")),
            None if self.names_ends() && !target.fixed && !self.ends.names_a_group(target.graph) => {
                Err(Problem::new("a link is named, but the topology is random, so it may not be an edge")
                    .hint("aim at `nodes`, or use a topology that is the same in every trial"))
            }
            None if !target.fixed => self.ends.links(target.graph).map(drop),
            None => self.ends.resolve(target.graph).map(drop),
        }
    }

    /// The links that it names in this strike, each once, which may be none. `None` if it has no keys at all.
    pub fn links(&self, world: &mut World) -> Option<Vec<LinkId>> {
        let graph = world.graph();
        let Some(nodes) = self.nodes else {
            return self.names_ends().then(|| self.ends.links(graph).expect("the ends were checked"));
        };
        let direction = self.direction.unwrap_or(Direction::Both);
        let chosen = |out: LinkId| {
            [
                (direction != Direction::In).then_some(out),
                (direction != Direction::Out).then(|| graph.reverse(out)),
            ]
        };
        let mut links: Vec<LinkId> = world
            .pick(nodes)
            .into_iter()
            .flat_map(|node| graph.links(node))
            .flat_map(chosen)
            .flatten()
            .collect();
        links.sort_unstable();
        links.dedup();
        Some(links)
    }

    /// The same, or else both directions of a random edge that is there.
    pub fn links_or_random(&self, world: &mut World) -> Vec<LinkId> {
        self.links(world).unwrap_or_else(|| {
            let (graph, mut draws) = (world.graph(), world.draws());
            let guesses =
                (0..64 * graph.link_count() as u64).map(|_| draws.random_range(0..graph.link_count()));
            let found = guesses.filter(|&link| world.is_linked(link)).take(1);
            found.flat_map(|link| [link, graph.reverse(link)]).collect()
        })
    }
}
