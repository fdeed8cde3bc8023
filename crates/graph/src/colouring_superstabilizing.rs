//! Superstabilizing colouring, after Dolev and Herman (1997). The blank, the interrupt and the passage predicate are
//! theirs; the atomic moves and the choice of the least free colour are reconstructed.
//!
//! When a link appears, its lower end goes blank at once, so the link never joins two equal colours. That node then
//! takes a colour which no neighbour has, so nobody else has to move.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{Choices, Description, Marks, Move, Neighbours, Node, Rules, Totals, Variable};
use faultgap_settings::NoOptions;
use faultgap_topology::{Graph, NodeId, Port};

use crate::colouring::{Colour, Colouring, View, recolour};

pub struct Superstabilizing(Colouring);

impl Rules for Superstabilizing {
    type Options = NoOptions;
    type State = Colour;
    type View = View;

    fn describe(options: &NoOptions) -> Description {
        Colouring::describe(options)
    }

    fn new(options: &NoOptions, graph: &Arc<Graph>, key: Key) -> Self {
        Self(Colouring::new(options, graph, key))
    }

    fn variables(&self, node: Node) -> impl IntoIterator<Item = Variable> {
        self.0.variables(node)
    }

    fn view(&self, node: Node, me: &Colour, port: Port) -> View {
        self.0.view(node, me, port)
    }

    fn rule(
        &self,
        node: Node,
        me: &Colour,
        neighbours: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Colour>> {
        recolour(node, me, neighbours, neighbours.views())
    }

    fn on_link_up(&self, node: Node, _: &Colour, neighbour: NodeId) -> Option<Move<Colour>> {
        (node.index < neighbour).then(|| Move::new("interrupt", Colour { colour: None }))
    }

    fn judge(&self, node: Node, me: &Colour, neighbours: Neighbours<View>) -> Marks {
        self.0.judge(node, me, neighbours)
    }

    fn passage_holds(&self, totals: &Totals) -> bool {
        self.0.passage_holds(totals)
    }
}
