//! `faultgap.process`: the handlers of one node. They go through the same [`Handlers`] trait as the built-in processes.

mod compiled;
mod declaration;
mod engines;
mod frame;
mod machine;
mod messages;
mod methods;
mod misfits;
mod variables;

use std::{rc::Rc, sync::Arc};

use compiled::Compiled;
use declaration::{Definition, Function};
use engines::{Engines, Scripted, Table};
use faultgap_kernel::{Key, Record};
use faultgap_process::{All, Draws, Handlers, Me, Outbox, Tests, Timer};
use faultgap_rules::{Description, Identifiers, Node, Protocol, Slots, Variable};
use faultgap_settings::{Mapping, Problem};
use faultgap_topology::{Graph, Port};
use frame::{Call, Frame};
use messages::{Kind, MessageKinds, ScriptMessage};

use crate::{
    all::{Arguments, Property, PropertyKind},
    compiled::Cache,
    data::millis,
    script::Loaded,
    variables::Slot,
};

pub fn protocol(loaded: Loaded) -> Result<(Arc<dyn Protocol>, Mapping), Problem> {
    let (definition, resolved) = Definition::new(loaded)?;
    let prepared = Prepared { definition: Arc::new(definition), compiled: Arc::default(), is_checked: false };
    Ok((faultgap_process::protocol::<Scripted>(prepared), resolved))
}

/// What all trials of a cell share.
pub struct Prepared {
    definition: Arc<Definition>,
    compiled: Arc<Cache<Compiled>>,
    is_checked: bool,
}

impl Scripted {
    #[inline(always)]
    fn handle(&self, me: &Me<Self>, call: Call, out: &mut impl Outbox<ScriptMessage>) {
        let (node, table) = (Node { index: me.index, degree: me.degree }, &*me.memory);
        if self
            .natively(
                #[inline(always)]
                |native| native.handle(&self.frame.kinds, node, table.root.as_ref()?, call, out),
            )
            .is_none()
            && let Some((interpreter, table)) = self.interpreter_at(node, table)
        {
            interpreter.handle(node, table, call, out);
        }
    }

    #[inline(never)]
    fn handle_seldom(&self, me: &Me<Self>, call: Call, out: &mut impl Outbox<ScriptMessage>) {
        self.handle(me, call, out);
    }

    fn leads(&self, node: Node, table: &Table) -> Option<bool> {
        self.natively(|native| native.leads(table.root.as_ref()?)).or_else(|| {
            let (interpreter, table) = self.interpreter_at(node, table)?;
            interpreter.leads(node.index, table)
        })
    }

    fn legitimate(&self, node: Node, table: &Table, arguments: &Arguments) -> Option<bool> {
        self.natively(|native| native.legitimate(&self.frame.constants, table.root.as_ref()?, arguments))
            .or_else(|| {
                let (interpreter, table) = self.interpreter_at(node, table)?;
                interpreter.legitimate(node.index, table, *arguments)
            })
    }

    fn holds(&self, property: usize, arguments: &Arguments) -> bool {
        let holds = self.natively(|native| native.holds(&self.frame.constants, property, arguments));
        holds.or_else(|| self.interpreter()?.holds(property, *arguments)).unwrap_or(true)
    }

    fn score(&self, arguments: &Arguments) -> f64 {
        let score = self.natively(|native| native.score(&self.frame.constants, arguments));
        score.or_else(|| self.interpreter()?.score(*arguments)).unwrap_or_default()
    }
}

impl Handlers for Scripted {
    type Options = Prepared;
    type State = Slots;
    type Memory = Table;
    type Message = ScriptMessage;

    const TIMERS: &[&str] = declaration::TIMERS;
    /// `all` has only the declared variables.
    const TESTS_READ_MEMORY: bool = false;
    const PRINTS: bool = true;

    fn describe(prepared: &Prepared) -> Description {
        prepared.definition.description.clone()
    }

    fn new(Prepared { definition, compiled, is_checked }: &Prepared, graph: &Arc<Graph>, key: Key) -> Self {
        let bounds = definition.bounds(graph.node_count());
        let engines = Engines::new(compiled, bounds.as_ref().err().cloned()).into();
        let (slots, kinds) = bounds.unwrap_or_default();
        let frame = Frame {
            slots,
            is_checked: *is_checked,
            kinds: Rc::new(kinds.into_iter().collect()),
            ..Frame::new(definition, graph, key)
        };
        Self { frame, engines, mode: None }
    }

    fn in_mode(&self, mode: &Prepared, graph: &Arc<Graph>, key: Key) -> Self {
        let Frame { definition, slots, kinds, .. } = &self.frame;
        let frame =
            Frame { slots: slots.clone(), kinds: kinds.clone(), ..Frame::new(definition, graph, key) };
        let mode =
            self.interpreter().and_then(|interpreter| interpreter.keep_options(&mode.definition.script));
        Self { frame, engines: self.engines.clone(), mode }
    }

    fn set_identifiers(&mut self, identifiers: Identifiers) {
        let (frame, domain) = (&mut self.frame, identifiers.domain());
        let among = |slots: &[Slot]| slots.iter().map(|slot| slot.clone().among(&domain)).collect();
        frame.slots = among(&frame.slots);
        frame.kinds =
            Rc::new(frame.kinds.iter().map(|kind| Kind { fields: among(&kind.fields), ..*kind }).collect());
        frame.constants.ids = identifiers;
    }

    #[inline]
    fn variables(&self, _: Node) -> impl IntoIterator<Item = Variable> {
        self.frame.slots.iter().map(|slot| slot.variable.clone())
    }

    fn fields(&self) -> Rc<MessageKinds> {
        self.frame.kinds.clone()
    }

    fn init(&self, node: Node, state: &mut Slots, draws: &mut Draws) -> Table {
        self.engines.begin(&self.frame);
        let root = self.natively(|native| native.init(&self.frame, node, state, &mut || draws.stream()));
        let kept = root.is_none().then(|| self.interpreter()?.init(node, state, draws));
        Table { root, kept: kept.map(|kept| Box::new(kept).into()).unwrap_or_default() }
    }

    fn start(&self, me: &mut Me<Self>, out: &mut impl Outbox<ScriptMessage>) {
        self.handle_seldom(me, Call::Start, out);
    }

    #[inline(always)]
    fn on_message(
        &self,
        me: &mut Me<Self>,
        port: Port,
        message: ScriptMessage,
        out: &mut impl Outbox<ScriptMessage>,
    ) {
        self.handle(me, Call::Message(port, &message), out);
    }

    #[inline(always)]
    fn on_timer(&self, me: &mut Me<Self>, timer: Timer, out: &mut impl Outbox<ScriptMessage>) {
        self.handle(me, Call::Timer(timer), out);
    }

    fn on_link(&self, me: &mut Me<Self>, port: Port, up: bool, out: &mut impl Outbox<ScriptMessage>) {
        self.handle_seldom(me, Call::Link(port, up), out);
    }

    fn tests(Prepared { definition, .. }: &Prepared) -> Tests<Self> {
        let mut tests = Tests::<Self>::default();
        if definition.has(Function::IsLeader) {
            tests = tests.is_leader(|script, node, _, table| script.leads(node, table) == Some(true));
        }
        if definition.has(Function::Legitimate) {
            tests = tests.legitimate(|script, node, all| {
                script
                    .legitimate(Node::of(all.graph, node), all.memory(node), &Arguments::of(all))
                    .unwrap_or(true)
            });
        }
        if definition.has(Function::Score) {
            tests = tests.score(|script, all, now| {
                script.score(&Arguments { number: Some(millis(now)), ..Arguments::of(all) })
            });
        }
        for (place, &Property { name, kind, .. }) in definition.properties.iter().enumerate() {
            let holds =
                move |script: &Self, all: &All<Slots, Table>| script.holds(place, &Arguments::of(all));
            tests = match kind {
                PropertyKind::Overall if definition.output_ok == Some(place) => tests.output_ok(holds),
                PropertyKind::Overall => tests.legitimate_overall(holds),
                PropertyKind::Invariant => tests.invariant(name, holds),
                PropertyKind::Step => tests.step_property(name, move |script, before, all| {
                    script.holds(place, &Arguments::across(before, all))
                }),
                PropertyKind::Recurring => unreachable!("only guarded rules declare them"),
            };
        }
        tests
    }

    fn measure(&self, all: &All<Slots, Table>, record: &mut Record) {
        let roots = all.live().filter_map(|node| all.memory(node).root.as_ref());
        if self.natively(|native| native.measure(&self.frame, roots, record)).is_none()
            && let Some(interpreter) = self.interpreter()
        {
            let table = |node| Some(self.interpreter_at(Node::of(all.graph, node), all.memory(node))?.1);
            interpreter.measure(&Vec::from_iter(all.live().filter_map(table)), record);
        }
    }

    #[inline]
    fn reveal(&self, node: Node, state: &mut Slots, table: &Table) -> Result<(), String> {
        if self.natively(|native| native.reveal(node, table.root.as_ref()?, state)).is_some() {
            return Ok(());
        }
        let Some((interpreter, table)) = self.interpreter_at(node, table) else { return Ok(()) };
        interpreter.reveal(node, table, state)
    }

    fn impose(&self, node: Node, state: &Slots, table: &mut Table) {
        if self.natively(|native| native.impose(&self.frame, node, table.root.as_ref()?, state)).is_none()
            && let Some((interpreter, table)) = self.interpreter_at(node, table)
        {
            interpreter.write(node, table, state);
        }
    }

    fn undeclared(&self, node: Node, table: &Table) -> Option<String> {
        let (interpreter, table) = self.interpreter_at(node, table)?;
        interpreter.machine.vm.attempt(interpreter.undeclared(table))?
    }

    fn for_check(Prepared { definition, compiled, .. }: &Prepared) -> Option<Prepared> {
        Some(Prepared { definition: definition.clone(), compiled: compiled.clone(), is_checked: true })
    }

    fn timer_name(&self, timer: Timer) -> &'static str {
        self.frame.definition.timers.get(timer as usize).unwrap_or(&Self::TIMERS[timer as usize])
    }

    #[inline]
    fn failure(&self) -> Option<&str> {
        self.engines.failure()
    }
}
