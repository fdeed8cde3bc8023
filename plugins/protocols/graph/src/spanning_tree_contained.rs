//! A fault-containing spanning tree, after Ghosh, Gupta, Herman and Pemmaraju (2007). That nodes gather facts from
//! around a fault and repair it in constant time is theirs; the rules are reconstructed, and are not their transformer.
//!
//! It is `spanning-tree-priority` for nodes that read their neighbours alone: a node that wants to move asks for
//! their scores. It asks only once old answers are gone, so that it never takes a corrupted one for fresh.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{
    Choices, Description, Domain, Input, Marks, Move, Neighbours, Node, PerPort, Rules, Variable, state,
};
use faultgap_settings::Problem;
use faultgap_topology::{Graph, Port};
use serde::{Deserialize, Serialize};

use crate::{
    spanning_tree::{Branch, Options, SpanningTree, View, Views},
    spanning_tree_priority::SpanningTreePriority,
};

state! {
    pub struct Asking { branch: Branch, ask: bool, answers: PerPort<Option<u32>> }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    tree: View,
    asks: bool,
    reply: Option<u32>,
}

#[inline]
fn tree_views<'a>(neighbours: Neighbours<'a, Heard>) -> impl Views<'a> {
    neighbours.iter().map(|(port, heard)| (port, &heard.tree))
}

pub struct SpanningTreeContained(SpanningTreePriority);

impl Rules for SpanningTreeContained {
    type Options = Options;
    type State = Asking;
    type View = Heard;

    fn describe(options: &Options) -> Description {
        SpanningTree::describe(options)
    }

    fn check(options: &Options, graph: &Graph) -> Result<(), Problem> {
        SpanningTree::check(options, graph)
    }

    fn new(options: &Options, graph: &Arc<Graph>, key: Key) -> Self {
        Self(SpanningTreePriority::new(options, graph, key))
    }

    fn do_without(&mut self, input: Input) -> bool {
        input != Input::Index
    }

    /// An answer of -1 is none.
    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        let answers = Variable::auxiliary("ans", Domain::Range(-1..=i64::from(node.degree) + 1)).per_port();
        self.0.variables(node).into_iter().chain([Variable::auxiliary("ask", Domain::BIT), answers])
    }

    fn view(&self, node: Node, me: &Asking, port: Port) -> Heard {
        Heard { tree: self.0.view(node, &me.branch, port), asks: me.ask, reply: me.answers[port] }
    }

    fn rule(
        &self,
        node: Node,
        me: &Asking,
        neighbours: Neighbours<Heard>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Asking>> {
        let score = self.0.score(node, &me.branch, tree_views(neighbours));
        let due = (0..node.degree).map(|port| neighbours.get(port).filter(|heard| heard.asks).map(|_| score));
        if !due.clone().eq(me.answers.iter().copied()) {
            return Some(Move::new("Q1", Asking { answers: due.collect(), ..*me }));
        }
        let mut replies = neighbours.views().map(|heard| heard.reply);
        let want = self.0.want(score, node, &me.branch, tree_views(neighbours), choices);
        let (rule, branch) = match (me.ask, want) {
            (true, None) => ("Q2", me.branch),
            (false, Some(_)) if replies.all(|reply| reply.is_none()) => ("Q3", me.branch),
            (true, Some(want)) if replies.all(|reply| reply.is_some_and(|theirs| theirs <= score)) => {
                ("Q4", want.state)
            }
            _ => return None,
        };
        Some(Move::new(rule, Asking { branch, ask: !me.ask, answers: me.answers.clone() }))
    }

    fn judge(&self, node: Node, me: &Asking, neighbours: Neighbours<Heard>) -> Marks {
        Marks::wrong_if(self.0.tree.is_bad(node, &me.branch, tree_views(neighbours)))
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Asking>> {
        let quiet = |(node, branch)| Asking {
            branch,
            ask: false,
            answers: graph.links(node).map(|_| None).collect(),
        };
        Some(graph.nodes().zip(self.0.legitimate_start(graph, key)?).map(quiet).collect())
    }
}
