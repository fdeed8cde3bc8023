//! Calls a compiled process. Each method gives `None` if the machine must answer, and has then changed
//! nothing, but for the draws that it leaves in [`Native::drawn`].

use std::{cell::RefCell, rc::Rc, sync::Arc};

use faultgap_compiler::{Entry, Heap, Runnable, Services};
use faultgap_kernel::{Record, Stream};
use faultgap_process::{Outbox, Timer};
use faultgap_rules::{Node, Slots};
use rand::RngExt;

use super::{Compiled, MOST_WORDS, action, service, word};
use crate::{
    all::Arguments,
    compiled::{all::Network, copy, draws, record_columns},
    constants::Constants,
    data::millis,
    process::{
        frame::{Call, Frame},
        messages::{MessageKinds, ScriptMessage},
    },
    variables::runs,
    vm::ValueRef,
};

/// A compiled process in one trial.
pub struct Native {
    pub(super) compiled: Arc<Compiled>,
    pub(super) heap: Heap,
    /// The roots of nodes that have lost their memory.
    dropped: Rc<RefCell<Vec<usize>>>,
    /// What the handler under way, or the one that bailed out, got from `math.random`.
    pub drawn: Vec<f64>,
}

/// A node's table.
pub struct Root {
    pub(super) place: usize,
    dropped: Rc<RefCell<Vec<usize>>>,
}

impl Root {
    /// Makes it the node of the next call.
    #[inline(always)]
    fn write(&self, degree: u32, words: &mut [i64], roots: &[u32]) -> Option<()> {
        (words[word::NODE], words[word::DEGREE]) = ((*roots.get(self.place)?).into(), degree.into());
        Some(())
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.dropped.borrow_mut().push(self.place);
    }
}

/// Serves a handler.
struct HandlerServices<'a, O> {
    out: &'a mut O,
    drawn: &'a mut Vec<f64>,
}

impl<O: Outbox<ScriptMessage>> Services for HandlerServices<'_, O> {
    fn serve(&mut self, service: u32, [least, most, _]: [i64; 3], _: &mut [i64]) -> Option<i64> {
        let number = match service {
            service::NOW => millis(self.out.now()),
            service::CLOCK => millis(self.out.clock()),
            draws::WHOLE => return Some(*self.drawn.push_mut(self.out.draw(least..=most) as f64) as i64),
            draws::FRACTION => *self.drawn.push_mut(self.out.draws().random()),
            _ => return None,
        };
        Some(number.to_bits() as i64)
    }
}

/// Serves `init`.
struct InitServices<'a> {
    stream: &'a mut dyn FnMut() -> Stream,
    drawn: &'a mut Vec<f64>,
}

impl Services for InitServices<'_> {
    fn serve(&mut self, service: u32, [least, most, _]: [i64; 3], _: &mut [i64]) -> Option<i64> {
        match service {
            draws::WHOLE => {
                Some(*self.drawn.push_mut((self.stream)().random_range(least..=most) as f64) as i64)
            }
            draws::FRACTION => Some(self.drawn.push_mut((self.stream)().random()).to_bits() as i64),
            _ => None,
        }
    }
}

impl Native {
    pub fn new(compiled: Arc<Compiled>) -> Self {
        Self {
            heap: Heap::new(&compiled.program, compiled.layout.end),
            compiled,
            dropped: Rc::default(),
            drawn: Vec::new(),
        }
    }

    /// Runs an entry, once `prepare` has written its arguments. Gives the host's words.
    #[inline(always)]
    fn run(
        &mut self,
        entry: Entry,
        services: &mut dyn Services,
        prepare: impl FnOnce(&mut [i64], &[u32]) -> Option<()>,
    ) -> Option<&[i64]> {
        let program = &self.compiled.program;
        self.heap.run(program, program.runnable(entry)?, services, prepare)
    }

    pub fn init(
        &mut self,
        frame: &Frame,
        node: Node,
        state: &Slots,
        stream: &mut dyn FnMut() -> Stream,
    ) -> Option<Root> {
        let Self { compiled, heap, drawn, dropped } = self;
        let [left, right] = frame.constants.sides(node.index).unwrap_or_default();
        let constants = [node.index, frame.constants.id(node.index), node.degree, left, right];
        let prepare = |words: &mut [i64], _: &[u32]| {
            words[word::INDEX..word::ARGUMENTS].copy_from_slice(&constants.map(i64::from));
            words[word::VALUES..compiled.layout.outbox]
                .get_mut(..state.len())
                .map(|values| copy(state, values))
        };
        let (program, services) = (&compiled.program, &mut InitServices { stream, drawn });
        let address =
            heap.run(program, program.runnable(compiled.entries.init)?, services, prepare)?[word::ANSWER];
        let place = dropped.borrow_mut().pop().unwrap_or(heap.roots.len());
        heap.roots.resize(heap.roots.len().max(place + 1), 0);
        heap.roots[place] = address as u32;
        drawn.clear();
        Some(Root { place, dropped: dropped.clone() })
    }

    #[inline(always)]
    pub fn handle(
        &mut self,
        kinds: &MessageKinds,
        node: Node,
        root: &Root,
        call: Call,
        out: &mut impl Outbox<ScriptMessage>,
    ) -> Option<()> {
        let Self { compiled, heap, drawn, .. } = self;
        let compiled = &**compiled;
        let (code, first): (Runnable, _) = match call {
            Call::Start => (compiled.program.runnable(compiled.entries.start)?, 0),
            Call::Link(port, _) => (compiled.program.runnable(compiled.entries.on_link)?, port),
            Call::Timer(timer) => (compiled.on_timer, timer),
            Call::Message(port, message) => (*compiled.on_message.get(message.place())?, port),
        };
        let words = heap.run(
            &compiled.program,
            code,
            &mut HandlerServices { out, drawn },
            #[inline(always)]
            |words, roots| {
                words[word::ARGUMENTS] = first.into();
                match call {
                    Call::Link(_, is_up) => words[word::ARGUMENTS + 1] = is_up.into(),
                    Call::Message(_, message) => message.unpack(&mut words[word::VALUES..][..MOST_WORDS])?,
                    Call::Start | Call::Timer(_) => {}
                }
                root.write(node.degree, words, roots)
            },
        )?;
        drawn.clear();
        let end = words[word::POSTED] as usize;
        if end > compiled.layout.outbox {
            carry_out(kinds, &words[compiled.layout.outbox..end], out);
        }
        Some(())
    }

    #[inline]
    pub fn leads(&mut self, root: &Root) -> Option<bool> {
        let words =
            self.run(self.compiled.entries.is_leader, &mut (), |words, roots| root.write(0, words, roots))?;
        Some(words[word::ANSWER] != 0)
    }

    /// Runs a function of the whole network, and perhaps of one node.
    #[inline]
    fn run_on_all(
        &mut self,
        entry: Entry,
        root: Option<&Root>,
        constants: &Constants,
        arguments: &Arguments,
    ) -> Option<i64> {
        let network = &mut Network::new(constants, arguments, &mut self.heap.memory);
        let prepare =
            |words: &mut [i64], roots: &[u32]| root.map_or(Some(()), |root| root.write(0, words, roots));
        Some(self.run(entry, network, prepare)?[word::ANSWER])
    }

    pub fn legitimate(&mut self, constants: &Constants, root: &Root, arguments: &Arguments) -> Option<bool> {
        Some(self.run_on_all(self.compiled.entries.legitimate, Some(root), constants, arguments)? != 0)
    }

    pub fn holds(&mut self, constants: &Constants, property: usize, arguments: &Arguments) -> Option<bool> {
        Some(self.run_on_all(self.compiled.entries.properties[property], None, constants, arguments)? != 0)
    }

    pub fn score(&mut self, constants: &Constants, arguments: &Arguments) -> Option<f64> {
        Some(f64::from_bits(self.run_on_all(self.compiled.entries.score, None, constants, arguments)? as u64))
    }

    /// Copies the node's variables out of its table.
    #[inline]
    pub fn reveal(&mut self, node: Node, root: &Root, state: &mut [i64]) -> Option<()> {
        (word::VALUES + state.len() <= self.compiled.layout.outbox).then_some(())?;
        let words = self.run(self.compiled.entries.reveal, &mut (), |words, roots| {
            root.write(node.degree, words, roots)
        })?;
        copy(&words[word::VALUES..][..state.len()], state);
        Some(())
    }

    /// Gives the node those of these variables that differ from its own.
    pub fn impose(&mut self, frame: &Frame, node: Node, root: &Root, state: &Slots) -> Option<()> {
        let (mut old, outbox) = (state.clone(), self.compiled.layout.outbox);
        self.reveal(node, root, &mut old)?;
        let prepare = |words: &mut [i64], roots: &[u32]| {
            words[word::VALUES..][..state.len()].copy_from_slice(state);
            for (has_changed, (_, run)) in words[outbox..].iter_mut().zip(runs(&frame.slots, node)) {
                *has_changed = (old[run.clone()] != state[run]).into();
            }
            root.write(node.degree, words, roots)
        };
        self.run(self.compiled.entries.impose, &mut (), prepare).map(drop)
    }

    pub fn measure<'a>(
        &mut self,
        frame: &Frame,
        live: impl Iterator<Item = &'a Root>,
        record: &mut Record,
    ) -> Option<()> {
        let layout = self.compiled.layout;
        let prepare = |words: &mut [i64], roots: &[u32]| {
            let listed = words[layout.nodes..]
                .iter_mut()
                .zip(live)
                .map(|(word, root)| *word = roots[root.place].into());
            words[word::ARGUMENTS] = listed.count() as i64;
            Some(())
        };
        let words = self.run(self.compiled.entries.columns, &mut (), prepare)?;
        record_columns(&frame.definition.description.columns, &words[layout.outbox..], record)
    }
}

/// Does what a handler has put in its outbox.
#[inline(never)]
fn carry_out(kinds: &MessageKinds, mut posted: &[i64], out: &mut impl Outbox<ScriptMessage>) {
    while let &[action, target, ref rest @ ..] = posted {
        let (kind, action) = (action as usize / action::COUNT, action as usize % action::COUNT);
        posted = match (action, rest) {
            (action::SEND | action::BROADCAST, _) => {
                let (values, rest) = rest.split_at(kinds.width(kind));
                let message = kinds.message(kind, values);
                if action == action::SEND {
                    out.send(target as u32 - 1, message)
                } else {
                    out.broadcast(message)
                }
                rest
            }
            (action::SET_TIMER, [delay, rest @ ..]) => {
                out.set_timer(target as Timer, ValueRef::nanoseconds(f64::from_bits(*delay as u64)));
                rest
            }
            _ => {
                out.cancel_timer(target as Timer);
                rest
            }
        };
    }
}
