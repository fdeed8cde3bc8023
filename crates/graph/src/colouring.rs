//! Colouring with one colour more than the largest degree: the self-stabilizing baseline of Dolev and Herman (1997),
//! reconstructed as atomic moves.
//!
//! A node gives way to its neighbours with higher ids and ignores the others, so one change can run through them all.

use std::sync::Arc;

use faultgap_kernel::Key;
use faultgap_rules::{
    Choices, Description, Domain, Marks, Move, Neighbours, Node, Rules, Totals, Variable, columns, state,
};
use faultgap_settings::NoOptions;
use faultgap_topology::{Graph, NodeId, Port};
use serde::{Deserialize, Serialize};

state! {
    /// `None` is blank.
    pub struct Colour { pub colour: Option<u32> }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    colour: Option<u32>,
    id: NodeId,
}

/// Rule C1, which takes the least colour that none of the `heeded` neighbours has.
#[inline]
pub fn recolour<'a>(
    node: Node,
    me: &Colour,
    neighbours: Neighbours<View>,
    heeded: impl Iterator<Item = &'a View> + Clone,
) -> Option<Move<Colour>> {
    let outranked = neighbours.views().any(|other| other.id > node.index && other.colour == me.colour);
    (me.colour.is_none() || outranked).then(|| {
        // Colours are sought 64 at a time, which needs no allocation.
        let free_from = |first: u32| {
            let offsets = heeded.clone().filter_map(|other| other.colour?.checked_sub(first));
            let taken = offsets.fold(0u64, |taken, offset| taken | 1u64.checked_shl(offset).unwrap_or(0));
            (taken != u64::MAX).then(|| first + taken.trailing_ones())
        };
        Move::new("C1", Colour { colour: (0..).step_by(64).find_map(free_from) })
    })
}

pub struct Colouring {
    /// Over every edge that the trial will have.
    largest_degree: u32,
}

impl Rules for Colouring {
    type Options = NoOptions;
    type State = Colour;
    type View = View;

    fn describe(_: &NoOptions) -> Description {
        Description { columns: columns::PASSAGE.to_vec(), ..Description::default() }
    }

    fn new(_: &NoOptions, graph: &Arc<Graph>, _: Key) -> Self {
        Self { largest_degree: crate::largest_degree(graph) }
    }

    /// -1 is blank.
    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        [Variable::output("colour", Domain::Range(-1..=self.largest_degree.into()))]
    }

    fn view(&self, node: Node, me: &Colour, _: Port) -> View {
        View { colour: me.colour, id: node.index }
    }

    fn rule(
        &self,
        node: Node,
        me: &Colour,
        neighbours: Neighbours<View>,
        _: &mut dyn Choices,
    ) -> Option<Move<Colour>> {
        recolour(node, me, neighbours, neighbours.views().filter(|other| other.id > node.index))
    }

    /// Flags a node that shares a colour with a neighbour.
    fn judge(&self, _: Node, me: &Colour, neighbours: Neighbours<View>) -> Marks {
        let clashes = me.colour.is_some() && neighbours.views().any(|other| other.colour == me.colour);
        Marks { flagged: clashes, ..Marks::wrong_if(clashes || me.colour.is_none()) }
    }

    fn passage_holds(&self, totals: &Totals) -> bool {
        totals.flagged == 0
    }
}
