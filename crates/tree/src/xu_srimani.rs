//! Leader election on an anonymous tree, after Xu and Srimani (2005) as Rodríguez Altamirano's thesis reports it.
//!
//! A node looks at its neighbours whose level is at least its own. With none it leads, with one it follows, and
//! with more it climbs above them all.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{Choices, Description, Marks, Move, Neighbours, Node, Rules, Variable};
use faultgap_settings::NoOptions;
use faultgap_topology::{Graph, Port, Shape};

use crate::levels::{Level, View};

pub struct XuSrimani {
    nodes: u32,
}

/// Where rules R1 to R3 would put a node that heeds these neighbours.
#[inline]
pub fn target<'a>(me: &Level, neighbours: impl Iterator<Item = (Port, &'a View)>) -> Move<Level> {
    let mut high = neighbours.filter(|(_, neighbour)| neighbour.x >= me.x);
    let Some((port, first)) = high.next() else { return Move::new("R3", Level { x: me.x, p: None }) };
    match high.map(|(_, neighbour)| neighbour.x).max() {
        None => Move::new("R2", Level { x: first.x - 1, p: Some(port) }),
        Some(others) => Move::new("R1", Level { x: 1 + others.max(first.x), p: None }),
    }
}

impl Rules for XuSrimani {
    type Options = NoOptions;
    type State = Level;
    type View = View;

    fn describe(_: &NoOptions) -> Description {
        Description { shape: Shape::Tree, has_leaders: true, ..Description::default() }
    }

    fn new(_: &NoOptions, graph: &Arc<Graph>, _: Key) -> Self {
        Self { nodes: graph.node_count() }
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        Level::variables(self.nodes)
    }

    fn view(&self, node: Node, me: &Level, port: Port) -> View {
        me.view(node, port)
    }

    fn rule(
        &self,
        _: Node,
        me: &Level,
        neighbours: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Level>> {
        Some(target(me, neighbours.iter())).filter(|target| target.state != *me)
    }

    fn judge(&self, _: Node, me: &Level, neighbours: Neighbours<View>) -> Marks {
        me.judge(neighbours.iter())
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Level>> {
        Some(Level::legitimate(graph, key))
    }
}
