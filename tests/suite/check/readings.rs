//! Tempting readings of the tree-containment rules, and how each one fails.

use std::sync::Arc;

use faultgap::{
    Catalogue,
    kernel::Key,
    rules::{
        Choices, Description, Domain, Input, Marks, Move, Neighbours, Node, Pointer, Rules, Variable, entry,
        state,
    },
    topology::{Graph, Port},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::planted::check;

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Reading {
    /// `tree-contained` with a threshold of 0.
    Sound,
    /// A neighbour is inconsistent unless it is one level away.
    CountsLevelGaps,
    /// The score is a variable that a rule refreshes, with no handshake.
    Republishes,
    Unguarded,
    UnguardedFollowsLeaves,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Options {
    reading: Reading,
}

state! {
    struct Level { x: i64, p: Pointer, q: u32 }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct View {
    x: i64,
    q: u32,
    points_here: bool,
    is_leaf: bool,
}

impl View {
    fn vote(&self) -> i64 {
        self.x + if self.points_here { 1 } else { -1 }
    }
}

struct Variant(Reading);

impl Variant {
    fn target(&self, me: &Level, around: Neighbours<View>) -> Level {
        let heeded = |other: &View| !other.is_leaf || self.0 == Reading::UnguardedFollowsLeaves;
        let all: Vec<(Port, &View)> = around.iter().collect();
        let away: Vec<_> = all.iter().filter(|(_, other)| !other.points_here).collect();
        let high: Vec<_> = all.iter().filter(|(_, other)| heeded(other) && other.x >= me.x).collect();
        let vote = all[0].1.vote();
        let unanimous = all.iter().all(|(_, other)| other.vote() == vote);
        let (x, p) = match (&all[..], &away[..], &high[..]) {
            ([(port, only)], ..) => (only.x - 1, Some(*port)),
            (_, [], _) if unanimous => (vote, None),
            (_, [(port, other)], _) if unanimous && heeded(other) => (vote, Some(*port)),
            (.., []) => (me.x, None),
            (.., [(port, other)]) => (other.x - 1, Some(*port)),
            _ => (1 + high.iter().map(|(_, other)| other.x).max().unwrap(), None),
        };
        Level { x, p, ..*me }
    }
}

impl Rules for Variant {
    type Options = Options;
    type State = Level;
    type View = View;
    const OVER_LINKS: bool = false;

    fn describe(_: &Options) -> Description {
        Description::default()
    }

    fn new(options: &Options, _: &Arc<Graph>, _: Key) -> Self {
        Self(options.reading)
    }

    fn do_without(&mut self, _: Input) -> bool {
        true
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        let scores = Domain::below(if self.0 == Reading::Republishes { 11 } else { 1 });
        [
            Variable::primary("x", Domain::Level(0..=2)),
            Variable::output("P", Domain::Pointer),
            Variable::auxiliary("q", scores),
        ]
    }

    fn view(&self, node: Node, me: &Level, port: Port) -> View {
        View { x: me.x, q: me.q, points_here: me.p == Some(port), is_leaf: node.degree == 1 }
    }

    fn largest_digest(&self) -> Option<u32> {
        Some(10)
    }

    fn digest(&self, node: Node, me: &Level, around: Neighbours<View>) -> u32 {
        let disagrees = |other: &&View| match self.0 {
            Reading::CountsLevelGaps => (other.x - me.x).abs() != 1,
            _ => other.vote() != me.x,
        };
        let score = (10 * around.views().filter(disagrees).count() as u32).div_ceil(node.degree + 1);
        if self.target(me, around) == *me { 0 } else { score }
    }

    fn rule(
        &self,
        node: Node,
        me: &Level,
        around: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Level>> {
        let (target, score) = (self.target(me, around), self.digest(node, me, around));
        let outranked = match self.0 {
            Reading::Republishes if me.q != score => {
                return Some(Move::new("publish", Level { q: score, ..*me }));
            }
            Reading::Republishes => around.views().any(|other| other.q > score),
            Reading::Unguarded | Reading::UnguardedFollowsLeaves => false,
            _ => around.digests().any(|(_, theirs)| theirs > score),
        };
        (target != *me && !outranked).then(|| Move::new("move", target))
    }

    fn judge(&self, node: Node, me: &Level, around: Neighbours<View>) -> Marks {
        let is_good =
            |(port, other): (Port, &View)| (me.p == Some(port)) != other.points_here && me.x == other.vote();
        Marks {
            wrong: !around.iter().all(is_good) || (node.degree == 1 && me.p.is_none()),
            ..Marks::default()
        }
    }
}

fn passes(reading: &str, nodes: u32, rest: &str) -> bool {
    let mut catalogue = Catalogue::default();
    catalogue.protocols.push(entry::<Variant>("variant", ""));
    let yaml = format!(
        "protocol: {{kind: variant, reading: {reading}}}\ntopology: {{kind: path, nodes: {nodes}}}\nexecution: central\n{rest}"
    );
    check(&catalogue, &yaml, !rest.is_empty()).0.passed
}

/// How far one fault can spread on a path of 5.
fn radius(reading: &str) -> Option<u32> {
    let bounded = |most| {
        format!(
            "start: legitimate\nfaults: [corrupt]\nexpect: [{{metric: contamination_radius, at_most: {most}}}]"
        )
    };
    (0..5).find(|&most| passes(reading, 5, &bounded(most)))
}

#[test]
fn counting_level_gaps_or_republishing_the_score_loses_containment() {
    assert_eq!(["sound", "counts-level-gaps", "republishes"].map(radius), [Some(0), Some(2), Some(3)]);
}

#[test]
fn following_leaves_cycles_without_the_priority_guard() {
    assert!(passes("unguarded", 3, "") && !passes("unguarded-follows-leaves", 3, ""));
}
