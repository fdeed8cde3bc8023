//! A node is in the set exactly when none of its neighbours is.

use std::sync::Arc;

use faultgap::{
    kernel::Key,
    rules::{Choices, Description, Domain, Marks, Move, Neighbours, Node, Rules, Variable, state},
    settings::NoOptions,
    topology::{Graph, Port},
};

pub struct IndependentSet;

state! {
    pub struct Membership { inside: bool }
}

fn belongs(neighbours: Neighbours<bool>) -> bool {
    !neighbours.views().any(|&inside| inside)
}

impl Rules for IndependentSet {
    type Options = NoOptions;
    type State = Membership;
    type View = bool;

    fn describe(_: &NoOptions) -> Description {
        Description::default()
    }

    fn new(_: &NoOptions, _: &Arc<Graph>, _: Key) -> Self {
        Self
    }

    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        [Variable::output("inside", Domain::BIT)]
    }

    fn view(&self, _: Node, me: &Membership, _: Port) -> bool {
        me.inside
    }

    fn rule(
        &self,
        _: Node,
        me: &Membership,
        neighbours: Neighbours<bool>,
        _: &mut dyn Choices,
    ) -> Option<Move<Membership>> {
        let inside = belongs(neighbours);
        (inside != me.inside).then(|| Move::new(if inside { "join" } else { "leave" }, Membership { inside }))
    }

    fn judge(&self, _: Node, me: &Membership, neighbours: Neighbours<bool>) -> Marks {
        Marks::wrong_if(me.inside != belongs(neighbours))
    }
}
