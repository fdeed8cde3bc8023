//! Tree election that contains one fault, after Rodríguez Altamirano (2010).
//!
//! The thesis gives the three base rules, the formula for inconsistency, priority to the more inconsistent node, and
//! that no leaf leads. What the formula counts, rules L and F, and the threshold are reconstructed.
//!
//! After one fault, the victim's neighbours all vote for its old level. It disagrees with every one of them, so it
//! is the most inconsistent node around, moves first, and restores itself.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{Choices, Description, Input, Marks, Move, Neighbours, Node, Rules, Variable};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, Port, Shape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    levels::{Level, View},
    xu_srimani,
};

pub const MOST_INCONSISTENT: u32 = 10;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Options {
    /// The least inconsistency, from 0 to 10, with which a node holds back its neighbours.
    threshold: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self { threshold: 7 }
    }
}

pub struct TreeContained {
    nodes: u32,
    threshold: u32,
}

impl TreeContained {
    /// Whether a neighbour's inconsistency holds a node back.
    #[inline]
    pub fn outranks(&self, theirs: u32, mine: u32) -> bool {
        theirs > mine && theirs >= self.threshold
    }
}

/// The first of L, F and R1 to R3 that applies, if it would change the node.
#[inline]
pub fn unstable<'a>(
    node: Node,
    me: &Level,
    neighbours: impl Iterator<Item = (Port, &'a View)> + Clone,
) -> Option<Move<Level>> {
    let (mut lowest_vote, mut highest_vote, mut looking_away) = (i64::MAX, i64::MIN, 0);
    for (_, neighbour) in neighbours.clone() {
        (lowest_vote, highest_vote) = (lowest_vote.min(neighbour.vote()), highest_vote.max(neighbour.vote()));
        looking_away += u32::from(!neighbour.points_here);
    }
    let unanimous = lowest_vote == highest_vote;
    let parent = || neighbours.clone().find(|(_, neighbour)| !neighbour.points_here && !neighbour.is_leaf);
    let target = match neighbours.clone().next() {
        Some((port, only)) if node.degree == 1 => Move::new("L", Level { x: only.x - 1, p: Some(port) }),
        _ if unanimous && looking_away == 0 => Move::new("F", Level { x: lowest_vote, p: None }),
        _ if unanimous
            && looking_away == 1
            && let Some((port, _)) = parent() =>
        {
            Move::new("F", Level { x: lowest_vote, p: Some(port) })
        }
        _ => xu_srimani::target(me, neighbours.clone().filter(|(_, neighbour)| !neighbour.is_leaf)),
    };
    (target.state != *me).then_some(target)
}

/// The share, in tenths, of an unstable node's neighbourhood that votes against its level.
#[inline]
pub fn inconsistency<'a>(me: &Level, neighbours: impl Iterator<Item = &'a View>) -> u32 {
    let tally = |(all, against), neighbour: &View| (all + 1, against + u32::from(neighbour.vote() != me.x));
    let (all, against): (u32, u32) = neighbours.fold((0, 0), tally);
    (MOST_INCONSISTENT * against).div_ceil(all + 1)
}

/// As for Xu and Srimani, but a leaf may lead only if it is cut off.
#[inline]
pub fn judge<'a>(
    node: Node,
    me: &Level,
    neighbours: impl Iterator<Item = (Port, &'a View)> + Clone,
) -> Marks {
    let marks = me.judge(neighbours.clone());
    let leaf_leads = marks.leader && node.degree == 1 && neighbours.count() == 1;
    Marks { wrong: marks.wrong || leaf_leads, wrong_output: marks.wrong_output || leaf_leads, ..marks }
}

impl Rules for TreeContained {
    type Options = Options;
    type State = Level;
    type View = View;

    fn describe(_: &Options) -> Description {
        Description { shape: Shape::Tree, least_nodes: 3, has_leaders: true, ..Description::default() }
    }

    fn check(options: &Options, _: &Graph) -> Result<(), Problem> {
        let too_high =
            || Problem::at("threshold", "must be from 0 to 10").hint("no inconsistency is above 10");
        if options.threshold <= MOST_INCONSISTENT { Ok(()) } else { Err(too_high()) }
    }

    fn new(options: &Options, graph: &Arc<Graph>, _: Key) -> Self {
        Self { nodes: graph.node_count(), threshold: options.threshold }
    }

    fn do_without(&mut self, _: Input) -> bool {
        true
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        Level::variables(self.nodes)
    }

    fn view(&self, node: Node, me: &Level, port: Port) -> View {
        me.view(node, port)
    }

    fn largest_digest(&self) -> Option<u32> {
        Some(MOST_INCONSISTENT)
    }

    fn digest(&self, node: Node, me: &Level, neighbours: Neighbours<View>) -> u32 {
        unstable(node, me, neighbours.iter()).map_or(0, |_| inconsistency(me, neighbours.views()))
    }

    fn rule(
        &self,
        node: Node,
        me: &Level,
        neighbours: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Level>> {
        let target = unstable(node, me, neighbours.iter())?;
        let mine = inconsistency(me, neighbours.views());
        let outranked = neighbours.digests().any(|(_, theirs)| self.outranks(theirs, mine));
        (!outranked).then_some(target)
    }

    fn judge(&self, node: Node, me: &Level, neighbours: Neighbours<View>) -> Marks {
        judge(node, me, neighbours.iter())
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Level>> {
        Some(Level::legitimate(graph, key))
    }
}
