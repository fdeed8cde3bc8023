//! Puts each question to a process's compiled code until that has no answer, and from then on to the machine.

use std::{
    cell::{OnceCell, RefCell},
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
    native: OnceCell<Option<RefCell<Native>>>,
    /// Or why it could not start.
    machine: OnceCell<Result<(Machine, Option<Handover>), String>>,
}

/// A node's table. Its variables are fields like any other, which the host reads when it needs them.
pub struct Table {
    /// If compiled code made it.
    pub root: Option<Root>,
    /// On the machine. `None` if the script has failed.
    pub kept: OnceCell<Option<RegistryKey>>,
}

impl Engines {
    pub fn new(compiled: &Arc<Cache<Compiled>>, failure: Option<String>) -> Self {
        let machine = failure.map(|reason| Err(reason).into()).unwrap_or_default();
        Self { compiled: compiled.clone(), native: OnceCell::new(), machine }
    }

    #[inline]
    pub fn failure(&self) -> Option<&str> {
        self.machine
            .get()?
            .as_ref()
            .map_or_else(|reason| Some(reason.as_str()), |(machine, _)| machine.vm.failure())
    }

    #[cold]
    fn compile(&self, frame: &Frame) -> Option<RefCell<Native>> {
        Some(Native::new(self.compiled.get(&frame.constants, &[], || Compiled::new(frame))?).into())
    }

    #[cold]
    fn start_machine(&self, frame: &Frame) -> Result<(Machine, Option<Handover>), String> {
        frame.definition.script.start(|instance| {
            let native = self.native.get().and_then(Option::as_ref);
            let handover = native.map(|_| Handover::new(frame, &instance)).transpose()?;
            let drawn = native.map(|native| native.borrow().drawn.clone());
            Ok((Machine::new(frame, instance, drawn.unwrap_or_default())?, handover))
        })
    }
}

impl Scripted {
    /// The answer of compiled code, if there is any and nothing has run on the machine.
    #[inline(always)]
    pub fn natively<T>(&self, ask: impl FnOnce(&mut Native) -> Option<T>) -> Option<T> {
        let Engines { native, machine, .. } = &*self.engines;
        if machine.get().is_some() {
            return None;
        }
        ask(&mut native.get_or_init(|| self.engines.compile(&self.frame)).as_ref()?.borrow_mut())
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
        Some((
            interpreter,
            table.kept.get_or_init(|| self.hand_over(interpreter, node, table.root.as_ref()?)).as_ref()?,
        ))
    }

    #[cold]
    fn hand_over(&self, interpreter: Interpreter, node: Node, root: &Root) -> Option<RegistryKey> {
        let (Machine { vm, .. }, handover) = self.engines.machine.get()?.as_ref().ok()?;
        let (native, table) = (self.engines.native.get()?.as_ref()?, interpreter.blank(node)?);
        let blank = vm.attempt(interpreter.table(&table))?;
        vm.attempt(handover.as_ref()?.fill(interpreter, &mut native.borrow_mut(), root, blank))
            .map(|()| table)
    }
}
