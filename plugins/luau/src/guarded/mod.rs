//! `faultgap.protocol`: guarded rules. They go through the same [`Rules`] trait as the built-in protocols.

mod declaration;
mod hosts;
mod inputs;
mod memo;
mod running;

use std::sync::Arc;

use declaration::Guarded;
use faultgap_kernel::Key;
use faultgap_rules::{
    Choices, Description, Input, Marks, Move, Neighbours, Node, Protocol, Rules, Totals, Variable,
};
use faultgap_settings::{Mapping, Problem};
use faultgap_topology::{Graph, NodeId, Port};
use running::Running;

use crate::{numbers::Numbers, script::Loaded};

pub fn protocol(loaded: Loaded) -> Result<(Arc<dyn Protocol>, Mapping), Problem> {
    let (guarded, resolved) = Guarded::new(loaded)?;
    let protocol = match guarded.gives {
        true => faultgap_rules::protocol::<Scripted<false>>(guarded),
        false => faultgap_rules::protocol::<Scripted<true>>(guarded),
    };
    Ok((protocol, resolved))
}

/// The script in one trial, or why it could not start. Once it has failed, no node is enabled.
struct Scripted<const OVER_LINKS: bool>(Result<Running, String>);

impl<const OVER_LINKS: bool> Scripted<OVER_LINKS> {
    #[inline]
    fn running(&self) -> Option<&Running> {
        self.0.as_ref().ok()
    }
}

impl<const OVER_LINKS: bool> Rules for Scripted<OVER_LINKS> {
    type Options = Guarded;
    type State = Numbers;
    type View = Numbers;

    const OVER_LINKS: bool = OVER_LINKS;

    fn describe(guarded: &Guarded) -> Description {
        guarded.description.clone()
    }

    fn new(guarded: &Guarded, graph: &Arc<Graph>, key: Key) -> Self {
        Self(guarded.script.start(|instance| Running::new(guarded, instance, graph, key)))
    }

    #[inline]
    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        self.running().map_or(&[][..], Running::slots).iter().map(|slot| slot.variable.clone())
    }

    /// A neighbour sees whether a pointer is at it, as in the built-in protocols.
    #[inline]
    fn view(&self, _: Node, state: &Numbers, port: Port) -> Numbers {
        let mut view = Numbers::default();
        for (slot, &value) in self.running().map_or(&[][..], Running::slots).iter().zip(&state.0) {
            match slot.variable.domain.names_a_node() {
                _ if slot.private => {}
                true => view.0.push((value == i64::from(port)).into()),
                false => view.0.push(value),
            }
        }
        view
    }

    fn rule(
        &self,
        node: Node,
        state: &Numbers,
        neighbours: Neighbours<Numbers>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Numbers>> {
        self.running()?.rule(node, state, neighbours, choices)
    }

    fn judge(&self, node: Node, state: &Numbers, neighbours: Neighbours<Numbers>) -> Marks {
        self.running().and_then(|running| running.judge(node, state, neighbours)).unwrap_or_default()
    }

    /// A script that has failed counts as legitimate, so that no search for a legitimate start goes on.
    fn legitimate(&self, totals: &Totals, states: &[Numbers]) -> bool {
        self.running().and_then(|running| running.legitimate(totals, states)).unwrap_or(true)
    }

    fn output_ok(&self, totals: &Totals, legitimate: bool) -> bool {
        legitimate
            || (totals.wrong_output == 0 && self.running().is_some_and(|running| running.output_ok.is_some()))
    }

    fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Numbers>> {
        self.running()?.legitimate_start(graph, key)
    }

    #[inline]
    fn largest_digest(&self) -> Option<u32> {
        self.running()?.largest_digest
    }

    fn digest(&self, node: Node, state: &Numbers, neighbours: Neighbours<Numbers>) -> u32 {
        self.running().and_then(|running| running.digest(node, state, neighbours)).unwrap_or_default()
    }

    fn receive(&self, node: Node, state: &Numbers) -> Numbers {
        self.running().and_then(|running| running.receive(node, state)).unwrap_or_else(|| state.clone())
    }

    fn on_link_up(&self, node: Node, state: &Numbers, neighbour: NodeId) -> Option<Move<Numbers>> {
        self.running()?.on_link_up(node, state, neighbour)
    }

    fn identifiers(&self) -> Option<&[u32]> {
        Some(self.running()?.identifiers())
    }

    fn do_without(&mut self, input: Input) -> bool {
        self.0.as_mut().is_ok_and(|running| running.withhold(input))
    }

    #[inline]
    fn failure(&self) -> Option<&str> {
        self.0.as_ref().map_or_else(|reason| Some(reason.as_str()), |running| running.vm.failure())
    }
}
