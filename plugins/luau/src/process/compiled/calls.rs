//! Calls a compiled process. Each method gives `None` if the machine must answer, and has then changed
//! nothing, but for the draws that it leaves in [`Native::drawn`].

use std::{cell::RefCell, rc::Rc, sync::Arc};

use faultgap_compiler::{Constant, Entry, Heap, Held, Services};
use faultgap_kernel::{Record, Stream};
use faultgap_process::{Outbox, Timer};
use faultgap_rules::{Node, Slots};
use rand::RngExt;

use super::{Compiled, action, service, word};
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

    /// Readies a call for this node, and gives the host's words up to the outbox.
    #[inline(always)]
    fn prepare(&mut self, root: &Root, degree: u32) -> &mut [i64] {
        self.heap.tidy(&self.compiled.program);
        let words = &mut self.heap.memory[..];
        (words[word::NODE], words[word::DEGREE]) = (self.heap.roots[root.place], degree.into());
        &mut words[..self.compiled.layout.outbox]
    }

    /// Gives the answer.
    #[inline(always)]
    fn run(&mut self, entry: Entry, services: &mut dyn Services) -> Option<i64> {
        self.heap.run(&self.compiled.program, entry, services).then(|| self.heap.memory[word::ANSWER])
    }

    pub fn init(
        &mut self,
        frame: &Frame,
        node: Node,
        state: &Slots,
        stream: &mut dyn FnMut() -> Stream,
    ) -> Option<Root> {
        let Self { compiled, heap, drawn, dropped } = self;
        heap.tidy(&compiled.program);
        let [left, right] = frame.constants.sides(node.index).unwrap_or_default();
        let constants = [node.index, frame.constants.id(node.index), node.degree, left, right];
        heap.memory[word::INDEX..word::ARGUMENTS].copy_from_slice(&constants.map(i64::from));
        heap.memory[word::VALUES..compiled.layout.outbox].get_mut(..state.len())?.copy_from_slice(state);
        heap.run(&compiled.program, compiled.entries.init, &mut InitServices { stream, drawn })
            .then_some(())?;
        let place = dropped.borrow_mut().pop().unwrap_or(heap.roots.len());
        heap.roots.resize(heap.roots.len().max(place + 1), 0);
        heap.roots[place] = heap.memory[word::ANSWER];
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
        let entries = &self.compiled.entries;
        let (entry, first) = match call {
            Call::Start => (entries.start, 0),
            Call::Timer(timer) => (entries.on_timer, timer),
            Call::Link(port, _) => (entries.on_link, port),
            Call::Message(port, message) => (*entries.on_message.get(message.place())?, port),
        };
        self.heap.memory[word::ARGUMENTS] = first.into();
        let words = self.prepare(root, node.degree);
        match call {
            Call::Link(_, is_up) => words[word::ARGUMENTS + 1] = is_up.into(),
            Call::Message(_, message) => message.unpack(words.get_mut(word::VALUES..)?)?,
            Call::Start | Call::Timer(_) => {}
        }
        let Self { compiled, heap, drawn, .. } = self;
        heap.run(&compiled.program, entry, &mut HandlerServices { out, drawn }).then_some(())?;
        drawn.clear();
        let end = heap.memory[word::POSTED] as usize;
        if end > compiled.layout.outbox {
            carry_out(kinds, &heap.memory[compiled.layout.outbox..end], out);
        }
        Some(())
    }

    #[inline]
    pub fn leads(&mut self, root: &Root) -> Option<bool> {
        self.prepare(root, 0);
        Some(self.run(self.compiled.entries.is_leader, &mut ())? != 0)
    }

    #[inline]
    fn run_on_all(&mut self, entry: Entry, constants: &Constants, arguments: &Arguments) -> Option<i64> {
        let network = &mut Network::new(constants, arguments, &mut self.heap.memory);
        self.run(entry, network)
    }

    pub fn legitimate(&mut self, constants: &Constants, root: &Root, arguments: &Arguments) -> Option<bool> {
        self.prepare(root, 0);
        Some(self.run_on_all(self.compiled.entries.legitimate, constants, arguments)? != 0)
    }

    pub fn holds(&mut self, constants: &Constants, property: usize, arguments: &Arguments) -> Option<bool> {
        self.heap.tidy(&self.compiled.program);
        Some(self.run_on_all(self.compiled.entries.properties[property], constants, arguments)? != 0)
    }

    pub fn score(&mut self, constants: &Constants, arguments: &Arguments) -> Option<f64> {
        self.heap.tidy(&self.compiled.program);
        Some(f64::from_bits(self.run_on_all(self.compiled.entries.score, constants, arguments)? as u64))
    }

    /// Copies the node's variables out of its table.
    #[inline]
    pub fn reveal(&mut self, node: Node, root: &Root, state: &mut [i64]) -> Option<()> {
        self.prepare(root, node.degree).get(..word::VALUES + state.len())?;
        self.run(self.compiled.entries.reveal, &mut ())?;
        copy(&self.heap.memory[word::VALUES..][..state.len()], state);
        Some(())
    }

    /// Gives the node those of these variables that differ from its own.
    pub fn impose(&mut self, frame: &Frame, node: Node, root: &Root, state: &Slots) -> Option<()> {
        let mut old = state.clone();
        self.reveal(node, root, &mut old)?;
        self.prepare(root, node.degree)[word::VALUES..][..state.len()].copy_from_slice(state);
        for (has_changed, (_, run)) in
            self.heap.memory[self.compiled.layout.outbox..].iter_mut().zip(runs(&frame.slots, node))
        {
            *has_changed = (old[run.clone()] != state[run]).into();
        }
        self.run(self.compiled.entries.impose, &mut ()).map(drop)
    }

    /// The first of a node's fields that is neither a constant nor a variable.
    pub fn undeclared(&mut self, frame: &Frame, root: &Root) -> Option<String> {
        let program = &self.compiled.program;
        let name = |entry| match entry {
            (_, Held::Constant(Constant::Nil)) => None,
            (Constant::Text(name), _) => {
                Some(program.snapshot.spelling(name)).filter(|name| !frame.is_declared(name))
            }
            (Constant::Number(bits), _) => Some(f64::from_bits(bits).to_string()),
            _ => None,
        };
        self.heap.contents(program, self.heap.root(root.place)).entries.into_iter().filter_map(name).min()
    }

    pub fn measure<'a>(
        &mut self,
        frame: &Frame,
        live: impl Iterator<Item = &'a Root>,
        record: &mut Record,
    ) -> Option<()> {
        let (layout, Heap { memory, roots, .. }) = (self.compiled.layout, &mut self.heap);
        let listed =
            memory[layout.nodes..].iter_mut().zip(live).map(|(word, root)| *word = roots[root.place]);
        memory[word::ARGUMENTS] = listed.count() as i64;
        self.run(self.compiled.entries.columns, &mut ())?;
        record_columns(&frame.definition.description.columns, &self.heap.memory[layout.outbox..], record)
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
