//! A stack of layers in one trial. Each question goes to compiled code, and to the machine if that has no answer.
//! An answer is `None` once the script has failed.

use std::{
    cell::{OnceCell, RefCell},
    sync::Arc,
};

use faultgap_kernel::{Key, Record};
use faultgap_rules::{
    Choices, Identifiers, Marks, Move, Neighbours, Node, Slots, initial_states, random_rooting,
};
use faultgap_topology::{Graph, Port};

use super::{
    compiled::{Compiled, Native, Repeating},
    declaration::Function,
    frame::Frame,
    machine::{Interpreter, Machine},
    stack::Guarded,
};
use crate::{
    all::Arguments,
    compiled::{Cache, count_interpreted},
    constants::Constants,
    variables::{ScalarView, variables, width},
};

/// What all trials of a cell share.
#[derive(Clone)]
pub struct Prepared {
    pub guarded: Arc<Guarded>,
    pub compiled: Arc<Cache<Compiled>>,
}

pub struct Running {
    pub frame: Frame,
    pub scalar_view: Option<ScalarView>,
    compiled: Arc<Cache<Compiled>>,
    /// Each is started when it is first needed, once the frame is complete.
    native: OnceCell<Option<RefCell<Native>>>,
    machine: OnceCell<Result<Machine, String>>,
}

impl Running {
    pub fn new(Prepared { guarded, compiled }: &Prepared, graph: &Arc<Graph>, key: Key) -> Self {
        let (slots, machine) = match guarded.slots(graph.node_count()) {
            Ok(slots) => (slots, OnceCell::new()),
            Err(reason) => (Arc::default(), Err(reason).into()),
        };
        let constants =
            Constants::new(graph, guarded.description.shape, guarded.description.has_leaders, key);
        let (withheld, names) = Default::default();
        Self {
            scalar_view: ScalarView::of(&slots),
            frame: Frame { guarded: guarded.clone(), slots, constants, withheld, names },
            compiled: compiled.clone(),
            native: OnceCell::new(),
            machine,
        }
    }

    #[inline]
    pub fn failure(&self) -> Option<&str> {
        self.machine
            .get()?
            .as_ref()
            .map_or_else(|reason| Some(reason.as_str()), |machine| machine.vm.failure())
    }

    /// Makes ready for a change of the frame. False if the script has failed.
    fn stop(&mut self) -> bool {
        self.failure().is_none() && {
            self.native.take();
            self.machine.take();
            true
        }
    }

    pub fn set_identifiers(&mut self, identifiers: Identifiers) {
        self.stop();
        let slots = self.frame.slots.iter().map(|slot| slot.clone().among(&identifiers.domain()));
        self.frame.slots = slots.collect();
        self.frame.constants.ids = identifiers;
    }

    /// From now on the script fails if it reads this constant, or goes through all the fields of a node.
    pub fn withhold(&mut self, constant: &'static str) -> bool {
        self.frame.withheld.push(constant);
        self.stop()
    }

    /// The answer of compiled code, if there is any and the script has not failed.
    #[inline(always)]
    fn natively<T>(&self, ask: impl FnOnce(&mut Native) -> Option<T>) -> Option<T> {
        if self.failure().is_some() {
            return None;
        }
        ask(&mut self.native.get_or_init(|| self.compile()).as_ref()?.borrow_mut())
    }

    #[cold]
    fn compile(&self) -> Option<RefCell<Native>> {
        let Frame { constants, withheld, .. } = &self.frame;
        Some(Native::new(self.compiled.get(constants, withheld, || Compiled::new(&self.frame))?).into())
    }

    #[cold]
    fn interpreter(&self, layer: usize) -> Option<Interpreter<'_>> {
        count_interpreted();
        let start = || self.frame.guarded.script.start(|instance| Machine::new(&self.frame, instance));
        Some(self.machine.get_or_init(start).as_ref().ok()?.layer(&self.frame, layer))
    }

    /// Compiled code's answer about one node.
    #[inline(always)]
    fn natively_at<T>(
        &self,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        ask: impl FnOnce(&mut Native) -> Option<T>,
    ) -> Option<T> {
        self.natively(
            #[inline(always)]
            |native| native.show(&self.frame.constants, node, state, neighbours).and_then(|()| ask(native)),
        )
    }

    /// The lowest enabled layer moves. One that is never silent would starve those above, so they move with it.
    #[inline]
    pub fn rule(
        &self,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Slots>> {
        if let [_] = self.frame.layers() {
            return self.rule_of(0, node, state, neighbours, choices);
        }
        let mut made: Option<Move<Slots>> = None;
        for (place, layer) in self.frame.layers().iter().enumerate() {
            let Some(mut own) = self.rule_of(place, node, state, neighbours, choices) else { continue };
            if let Some(below) = made {
                let width = width(&self.frame.slots[..layer.variables.start], node);
                own.state[..width].copy_from_slice(&below.state[..width]);
            }
            made = Some(own);
            if layer.silent {
                break;
            }
        }
        made
    }

    #[inline(never)]
    fn rule_of(
        &self,
        layer: usize,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        choices: &mut dyn Choices,
    ) -> Option<Move<Slots>> {
        let mut made = Vec::new();
        if self.failure().is_none()
            && let Some(native) = self.native.get_or_init(|| self.compile())
            && let native = &mut *native.borrow_mut()
            && native.show(&self.frame.constants, node, state, neighbours).is_some()
        {
            if native.rule(layer, &self.frame.constants.graph, node.index, choices).is_some() {
                return native.made(state.len());
            }
            made = std::mem::take(&mut native.drawn);
        }
        self.interpreter(layer)?.rule(
            node,
            state,
            neighbours,
            &mut Repeating { made: made.into_iter(), choices },
        )
    }

    /// `None` if only [`Self::rule`] can tell.
    #[inline(never)]
    pub fn is_enabled(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Option<bool> {
        self.natively_at(node, state, neighbours, Native::is_enabled)
    }

    /// Also gives what [`Self::is_enabled`] would, if that is `wanted`.
    #[inline(never)]
    pub fn judge(
        &self,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
        wanted: bool,
    ) -> (Marks, Option<bool>) {
        let ask =
            |native: &mut Native| Some((native.judge()?, if wanted { native.is_enabled() } else { None }));
        self.natively_at(node, state, neighbours, ask)
            .unwrap_or_else(|| (self.judge_slowly(node, state, neighbours), None))
    }

    #[cold]
    fn judge_slowly(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Marks {
        let judge = |layer| self.interpreter(layer)?.judge(node, state, neighbours);
        Frame::marks(self.frame.layers().len(), judge).unwrap_or_default()
    }

    pub fn is_wrong(
        &self,
        layer: usize,
        node: Node,
        state: &Slots,
        neighbours: Neighbours<Slots>,
    ) -> Option<bool> {
        self.natively_at(node, state, neighbours, |native| native.is_wrong(layer))
            .or_else(|| self.interpreter(layer)?.is_wrong(node, state, neighbours))
    }

    pub fn digest(&self, node: Node, state: &Slots, neighbours: Neighbours<Slots>) -> Option<u32> {
        let layer = self.frame.guarded.stack.layer_with(Function::Digest)?;
        self.natively_at(node, state, neighbours, |native| native.digest(layer))
            .or_else(|| self.interpreter(layer)?.digest(node, state, neighbours))
    }

    /// The state after `legitimate_start` or `receive`, which takes these `numbers` after `me`.
    pub fn change(
        &self,
        function: Function,
        layer: usize,
        node: Node,
        state: &Slots,
        numbers: &[u32],
    ) -> Option<Slots> {
        self.natively_at(node, state, Neighbours(&[]), |native| {
            native.change(function, layer, numbers, state.len())
        })
        .or_else(|| self.interpreter(layer)?.change(function, node, state, numbers))
    }

    pub fn on_link_up(&self, node: Node, state: &Slots, port: Port) -> Option<Move<Slots>> {
        let layer = self.frame.guarded.stack.layer_with(Function::OnLinkUp)?;
        self.natively_at(node, state, Neighbours(&[]), |native| native.on_link_up(layer, port, state.len()))
            .unwrap_or_else(|| self.interpreter(layer)?.on_link_up(node, state, port))
    }

    /// `property` is a place among those of the stack. All hold once the script has failed.
    #[inline]
    pub fn holds(&self, property: usize, arguments: &Arguments) -> bool {
        let slowly = || {
            self.interpreter(self.frame.guarded.stack.properties[property].layer)?.holds(property, *arguments)
        };
        self.natively(|native| native.holds(&self.frame.constants, property, arguments))
            .or_else(slowly)
            .unwrap_or(true)
    }

    pub fn score(&self, arguments: &Arguments) -> Option<f64> {
        let layer = self.frame.guarded.stack.layer_with(Function::Score)?;
        self.natively(|native| native.score(&self.frame.constants, layer, arguments))
            .or_else(|| self.interpreter(layer)?.score(*arguments))
    }

    pub fn measure(&self, arguments: &Arguments, record: &mut Record) {
        for layer in (0..self.frame.layers().len()).filter(|&layer| !self.frame.columns(layer).is_empty()) {
            if self.natively(|native| native.measure(&self.frame, layer, arguments, record)).is_none()
                && let Some(interpreter) = self.interpreter(layer)
            {
                interpreter.measure(*arguments, record);
            }
        }
    }

    /// Each layer gives its values in turn, if all of them can.
    pub fn legitimate_start(&self, graph: &Graph, key: Key) -> Option<Vec<Slots>> {
        let layers = self.frame.layers();
        if !layers.iter().all(|layer| layer.has(Function::LegitimateStart)) {
            return None;
        }
        let (tree, variables) = (random_rooting(graph, key), variables(&self.frame.slots));
        let start = |(index, initial): (u32, Slots)| {
            let parent = graph.port(index, tree.parent[index as usize]).map_or(0, |port| port + 1);
            let numbers = [parent, tree.depth[index as usize]];
            (0..layers.len()).try_fold(initial, |state, layer| {
                self.change(Function::LegitimateStart, layer, Node::of(graph, index), &state, &numbers)
            })
        };
        graph.nodes().zip(initial_states(graph, |_| variables.iter().cloned())).map(start).collect()
    }
}
