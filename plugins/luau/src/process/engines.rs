//! Puts each question to a process's compiled code until that has no answer, and from then on to the machine.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
    sync::Arc,
};

use faultgap_rules::Node;
use mlua::RegistryKey;

use super::{
    compiled::{Compiled, Handover, Native, Root},
    frame::Frame,
    machine::{Interpreter, Machine},
};
use crate::compiled::{Cache, count_interpreted};

/// The script in one trial, under one set of options. Once it has failed, no handler does anything and every test
/// passes, so that the failure is all that is reported.
pub struct Scripted {
    pub frame: Frame,
    pub engines: Rc<Engines>,
    /// The options, if they are not the scenario's.
    pub mode: Option<RegistryKey>,
}

/// Each is started when it is first needed. Every mode shares them.
pub struct Engines {
    compiled: Arc<Cache<Compiled>>,
    native: RefCell<Option<Native>>,
    /// Whether compiling has been tried.
    has_begun: Cell<bool>,
    /// Whether `machine` is set, which every event asks.
    is_on_machine: Cell<bool>,
    /// Or why it could not start.
    machine: OnceCell<Result<(Machine, Option<Handover>), String>>,
}

/// A node's table. Its variables are fields like any other, which the host reads when it needs them.
pub struct Table {
    /// If compiled code made it.
    pub root: Option<Root>,
    /// On the machine. `None` if the script has failed. The box keeps a compiled node small.
    pub kept: OnceCell<Box<Option<RegistryKey>>>,
}

impl Engines {
    pub fn new(compiled: &Arc<Cache<Compiled>>, failure: Option<String>) -> Self {
        let machine: OnceCell<_> = failure.map(|reason| Err(reason).into()).unwrap_or_default();
        let (native, has_begun) = Default::default();
        Self {
            compiled: compiled.clone(),
            native,
            has_begun,
            is_on_machine: machine.get().is_some().into(),
            machine,
        }
    }

    #[inline]
    pub fn failure(&self) -> Option<&str> {
        self.is_on_machine.get().then_some(())?;
        self.machine
            .get()?
            .as_ref()
            .map_or_else(|reason| Some(reason.as_str()), |(machine, _)| machine.vm.failure())
    }

    /// Must come before the first node is made, once the frame is complete.
    pub fn begin(&self, frame: &Frame) {
        if !self.has_begun.replace(true) && !self.is_on_machine.get() && !frame.is_checked {
            self.native
                .replace(self.compiled.get(&frame.constants, &[], || Compiled::new(frame)).map(Native::new));
        }
    }

    #[cold]
    fn start_machine(&self, frame: &Frame) -> Result<(Machine, Option<Handover>), String> {
        self.is_on_machine.set(true);
        if frame.is_checked {
            return frame.definition.script.start_without_delays(|mut instance| {
                instance.vm.forbid_memory(&instance.declaration)?;
                Ok((Machine::new(frame, instance, Vec::new())?, None))
            });
        }
        frame.definition.script.start(|instance| {
            let native = self.native.borrow();
            let native = native.as_ref();
            let handover = native.map(|_| Handover::new(frame, &instance)).transpose()?;
            let drawn = native.map(|native| native.drawn.clone());
            Ok((Machine::new(frame, instance, drawn.unwrap_or_default())?, handover))
        })
    }
}

impl Scripted {
    /// The answer of compiled code, if there is any and nothing has run on the machine.
    #[inline(always)]
    pub fn natively<T>(&self, ask: impl FnOnce(&mut Native) -> Option<T>) -> Option<T> {
        if self.engines.is_on_machine.get() {
            return None;
        }
        ask(self.engines.native.borrow_mut().as_mut()?)
    }

    #[cold]
    pub fn interpreter(&self) -> Option<Interpreter<'_>> {
        count_interpreted();
        let (machine, _) =
            self.engines.machine.get_or_init(|| self.engines.start_machine(&self.frame)).as_ref().ok()?;
        Some(Interpreter { machine, frame: &self.frame, mode: self.mode.as_ref() })
    }

    /// The machine, with the node's table in it.
    #[cold]
    pub fn interpreter_at<'a>(
        &'a self,
        node: Node,
        table: &'a Table,
    ) -> Option<(Interpreter<'a>, &'a RegistryKey)> {
        let interpreter = self.interpreter()?;
        let kept = table.kept.get_or_init(|| {
            table.root.as_ref().and_then(|root| self.hand_over(interpreter, node, root)).into()
        });
        Some((interpreter, (**kept).as_ref()?))
    }

    #[cold]
    fn hand_over(&self, interpreter: Interpreter, node: Node, root: &Root) -> Option<RegistryKey> {
        let (Machine { vm, .. }, handover) = self.engines.machine.get()?.as_ref().ok()?;
        let table = interpreter.blank(node)?;
        let blank = vm.attempt(interpreter.table(&table))?;
        vm.attempt(handover.as_ref()?.fill(
            interpreter,
            self.engines.native.borrow_mut().as_mut()?,
            root,
            blank,
        ))
        .map(|()| table)
    }
}
