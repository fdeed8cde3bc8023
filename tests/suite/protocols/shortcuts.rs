//! Simpler designs that look as if they should contain a fault, and do not. They are why `spanning-tree-priority` has
//! its repair and its digest.

use std::sync::Arc;

use faultgap::Catalogue;
use faultgap_kernel::Key;
use faultgap_rules::{
    Choices, Description, Domain, Marks, Move, Neighbours, Node, Pointer, Rules, Variable, entry, state,
};
use faultgap_tests::{plan_with, run_plan};
use faultgap_topology::{Graph, Port};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Design {
    /// The priority tree as it is built in, for comparison.
    Sound,
    /// Ranks the plain rules by the bad nodes around, and has no repair.
    NoRepair,
    /// Keeps the score in a variable, which a rule of its own refreshes.
    StoredScore,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Options {
    design: Design,
}

state! {
    struct Branch { level: u32, parent: Pointer, score: u32 }
}

/// A neighbour's level, whether it is a child, and its stored score.
type View = (u32, bool, u32);

/// A spanning tree from node 0.
struct Shortcut(Design, u32);

impl Shortcut {
    fn parent_level(&self, me: &Branch, around: Neighbours<View>) -> u32 {
        me.parent.and_then(|port| around.get(port)).map_or(self.1, |parent| parent.0)
    }

    fn score_and_want(&self, node: Node, me: &Branch, around: Neighbours<View>) -> (u32, Option<Branch>) {
        let (n, above) = (self.1, self.parent_level(me, around));
        let bad = |level: u32, above: u32| u32::from(level == n || level != above + 1);
        let children = || around.views().filter(|view| view.1).map(|view| view.0);
        let count = bad(me.level, above) + children().map(|child| bad(child, me.level)).sum::<u32>();
        let attach = |suits: &dyn Fn(u32) -> bool| {
            let (port, view) = around.iter().find(|(_, view)| view.0 + 1 < n && suits(view.0))?;
            Some(Branch { level: view.0 + 1, parent: Some(port), ..*me })
        };
        let repair = attach(&|level| count > 0 && children().all(|child| child == level + 2 && child < n));
        let plain =
            if me.level == n { attach(&|_| true) } else { Some(Branch { level: n.min(above + 1), ..*me }) };
        let plain = plain.filter(|next| next != me);
        match (self.0, repair) {
            _ if node.index == 0 => (0, None),
            (Design::NoRepair, _) => (count * u32::from(plain.is_some()), plain),
            (_, Some(repair)) => (count, Some(repair)),
            (_, None) => (0, plain),
        }
    }
}

impl Rules for Shortcut {
    type Options = Options;
    type State = Branch;
    type View = View;
    const OVER_LINKS: bool = false;

    fn describe(_: &Options) -> Description {
        Description::default()
    }

    fn new(options: &Options, graph: &Arc<Graph>, _: Key) -> Self {
        Self(options.design, graph.node_count())
    }

    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        let (levels, parents) =
            if node.index == 0 { (0..=0, Domain::Range(-1..=-1)) } else { (1..=self.1.into(), Domain::Port) };
        [
            Variable::primary("L", Domain::Range(levels)),
            Variable::output("P", parents),
            Variable::auxiliary(
                "score",
                Domain::below(if self.0 == Design::StoredScore { node.degree + 2 } else { 1 }),
            ),
        ]
    }

    fn view(&self, _: Node, me: &Branch, port: Port) -> View {
        (me.level, me.parent == Some(port), me.score)
    }

    fn largest_digest(&self) -> Option<u32> {
        Some(self.1)
    }

    fn digest(&self, node: Node, me: &Branch, around: Neighbours<View>) -> u32 {
        if self.0 == Design::StoredScore { me.score } else { self.score_and_want(node, me, around).0 }
    }

    fn rule(
        &self,
        node: Node,
        me: &Branch,
        around: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Branch>> {
        let (score, want) = self.score_and_want(node, me, around);
        if self.0 == Design::StoredScore && me.score != score {
            return Some(Move::new("refresh", Branch { score, ..*me }));
        }
        want.filter(|_| around.digests().all(|(_, theirs)| theirs <= score))
            .map(|next| Move::new("move", next))
    }

    fn judge(&self, node: Node, me: &Branch, around: Neighbours<View>) -> Marks {
        Marks::wrong_if(
            node.index != 0 && (me.level == self.1 || me.level != self.parent_level(me, around) + 1),
        )
    }
}

#[test]
fn a_priority_tree_needs_both_its_repair_and_its_digest() {
    let mut catalogue = Catalogue::default();
    catalogue.protocols.push(entry::<Shortcut>("shortcut", ""));
    let yaml =
        "trials: 300\nprotocol: shortcut\ntopology: {kind: random, nodes: 8, degree: 2.5}\nexecution: central
start: legitimate\nfaults: [corrupt]\nsweep: {protocol.design: [sound, no-repair, stored-score]}";
    let cells = run_plan(&plan_with(&catalogue, yaml).unwrap());
    let worst: Vec<f64> = cells.iter().map(|trials| trials.max("contamination_number")).collect();
    assert!(worst[0] == 1.0 && worst[1] > 2.0 && worst[2] > 2.0, "{worst:?}");
}
