//! `faultgap.protocol`: guarded rules. They go through the same [`Rules`] trait as the built-in protocols.

mod compiled;
mod declaration;
mod frame;
mod hosts;
mod inputs;
mod machine;
mod memo;
mod running;
mod stack;

use std::sync::Arc;

use declaration::Function;
use faultgap_kernel::{Key, Record};
use faultgap_rules::{
    All, AnyChoices, Choices, Description, Identifiers, Input, Invariant, Marks, Move, Neighbours, Node,
    Protocol, Recurrence, Rules, Slots, Totals, Variable,
};
use faultgap_settings::{Mapping, Problem};
use faultgap_topology::{Graph, NodeId, Port};
use running::{Prepared, Running};
use stack::Guarded;

use crate::{
    all::{Arguments, Property, PropertyKind},
    script::Loaded,
    variables::view,
};

pub fn protocol(loaded: Loaded) -> Result<(Arc<dyn Protocol>, Mapping), Problem> {
    let (guarded, resolved) = Guarded::new(loaded)?;
    let prepared = Prepared { guarded: Arc::new(guarded), compiled: Arc::default() };
    // A move that writes to a neighbour cannot go over a transport.
    let protocol = match prepared.guarded.stack.layer_with(Function::Receive) {
        Some(_) => faultgap_rules::protocol::<Scripted<false>>(prepared),
        None => faultgap_rules::protocol::<Scripted<true>>(prepared),
    };
    Ok((protocol, resolved))
}

/// The script in one trial. Once it has failed, no node is enabled, and all is legitimate and every invariant holds,
/// so that nothing waits for it and the failure is all that is reported.
struct Scripted<const OVER_LINKS: bool>(Running);

impl<const OVER_LINKS: bool> Rules for Scripted<OVER_LINKS> {
    type Options = Prepared;
    type State = Slots;
    type View = Slots;

    const OVER_LINKS: bool = OVER_LINKS;

    fn describe(Prepared { guarded, .. }: &Prepared) -> Description {
        guarded.description.clone()
    }

    fn new(prepared: &Prepared, graph: &Arc<Graph>, key: Key) -> Self {
        Self(Running::new(prepared, graph, key))
    }

    fn set_identifiers(&mut self, identifiers: Identifiers) {
        self.0.set_identifiers(identifiers);
    }

    #[inline]
    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        self.0.frame.slots.iter().map(|slot| slot.variable.clone())
    }

    #[inline(always)]
    fn view(&self, node: Node, state: &Slots, port: Port) -> Slots {
        match &self.0.scalar_view {
            Some(scalars) => scalars.view(state, port),
            None => view(&self.0.frame.slots, node, state, port),
        }
    }

    #[inline]
    fn rule(
        &self,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Slots>> {
        self.0.rule(node, state, neighbours, choices)
    }

    #[inline]
    fn is_enabled(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> bool {
        let by_moving = || self.rule(node, state, neighbours, &mut AnyChoices).is_some();
        self.0.is_enabled(node, state, neighbours).unwrap_or_else(by_moving)
    }

    #[inline]
    fn judge(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Marks {
        self.0.judge(node, state, neighbours, false).0
    }

    #[inline]
    fn judge_with_guard(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> (Marks, bool) {
        let (marks, is_enabled) = self.0.judge(node, state, neighbours, true);
        (marks, is_enabled.unwrap_or_else(|| self.is_enabled(node, state, neighbours)))
    }

    #[inline]
    fn legitimate_in(&self, all: &All<Slots>) -> bool {
        all.totals.wrong == 0
            && (0..self.0.frame.layers().len()).all(|layer| self.layer_is_legitimate(layer, all))
    }

    fn wrong_layers(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> u32 {
        let layers = self.0.frame.layers();
        let is_wrong = |&layer: &usize| {
            layers[layer].has(Function::Legitimate)
                && self.0.is_wrong(layer, node, state, neighbours) == Some(true)
        };
        (0..layers.len()).filter(is_wrong).map(|layer| 1 << layer).sum()
    }

    #[inline]
    fn layer_is_legitimate(&self, layer: usize, all: &All<Slots>) -> bool {
        self.0.frame.layers()[layer]
            .overall
            .is_none_or(|property| self.0.holds(property, &Arguments::of(all)))
    }

    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool {
        let top = self.0.frame.layers().last();
        legitimate || (totals.wrong_output == 0 && top.is_some_and(|top| top.has(Function::OutputOk)))
    }

    fn invariants(Prepared { guarded, .. }: &Prepared) -> Vec<Invariant<Self, Slots>> {
        let invariant = |(place, &Property { name, kind, .. }): (usize, &Property)| match kind {
            PropertyKind::Invariant => Some(Invariant::new(name, move |Self(running), all| {
                running.holds(place, &Arguments::of(all))
            })),
            PropertyKind::Step => Some(Invariant::step(name, move |Self(running), before, all| {
                running.holds(place, &Arguments::across(before, all))
            })),
            PropertyKind::Overall | PropertyKind::Recurring => None,
        };
        guarded.stack.properties.iter().enumerate().filter_map(invariant).collect()
    }

    fn recurring(Prepared { guarded, .. }: &Prepared) -> Vec<Recurrence<Self>> {
        let recurrence = |(place, property): (usize, &Property)| {
            Recurrence::new(property.name, move |Self(running), before, all, node| {
                running
                    .holds(place, &Arguments { number: Some(node.into()), ..Arguments::across(before, all) })
            })
        };
        let properties = guarded.stack.properties.iter().enumerate();
        properties.filter(|(_, property)| property.kind == PropertyKind::Recurring).map(recurrence).collect()
    }

    fn measure(&self, all: &All<Slots>, record: &mut Record) {
        self.0.measure(&Arguments::of(all), record);
    }

    fn score(&self, all: &All<Slots>) -> Option<f64> {
        self.0.score(&Arguments::of(all))
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Slots>> {
        self.0.legitimate_start(graph, key)
    }

    #[inline]
    fn largest_digest(&self) -> Option<u32> {
        self.0.frame.guarded.stack.largest_digest
    }

    fn digest(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> u32 {
        self.0.digest(node, state, neighbours).unwrap_or(0)
    }

    fn receive(&self, node: Node, state: &Slots) -> Slots {
        // A protocol with `receive` has one layer.
        self.0.change(Function::Receive, 0, node, state, &[]).unwrap_or_else(|| state.clone())
    }

    fn on_link_up(&self, node: Node, state: &Slots, neighbour: NodeId) -> Option<Move<Slots>> {
        self.0.on_link_up(node, state, self.0.frame.constants.graph.port(node.index, neighbour)?)
    }

    fn identifiers(&self) -> Option<&[u32]> {
        Some(self.0.frame.constants.ids.all())
    }

    fn do_without(&mut self, input: Input) -> bool {
        match input {
            Input::DrawnConstants => self.0.withhold("id"),
            Input::Index => self.0.withhold("index"),
            Input::AuxiliaryInJudge | Input::AbsoluteLevels => false,
        }
    }

    #[inline]
    fn failure(&self) -> Option<&str> {
        self.0.failure()
    }
}
