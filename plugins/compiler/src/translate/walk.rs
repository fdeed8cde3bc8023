//! Walks one function's instructions, in the order in which they are written.
//!
//! A jump forward leaves an [`Edge`] waiting at its target, and the edges are merged when the walk gets there. Luau
//! jumps back only to the start of a loop, which [`super::loops`] has prepared by then.

use std::collections::BTreeMap;

use super::{
    Case, Flow, Kind, Place, Stop, Translator, Value, flow::Edge, library::USES_NEXT, loops::Header,
};
use crate::{
    Constant,
    bytecode::{Capture, Comparison, Instruction, Prototype, Source},
    ir::{NO, Op, Operand},
};

/// A register, and which of its kinds make a condition true.
type KindTest = (usize, fn(Kind) -> bool);

/// At least the machine's steps for a call and its return, or for a turn of a loop.
pub const STEPS: i64 = 4;

/// With more, a function's results are merged before the host uses them.
const MOST_RETURNS: usize = 12;

pub struct Frame<'p> {
    prototype: &'p Prototype,
    globals: u32,
    upvalues: Vec<Value>,
    pub registers: Vec<Value>,
    /// The arguments for `...`.
    rest: Vec<Value>,
    /// The values that the last instruction left for the next, and the register at which they begin.
    open: (usize, Vec<Value>),
    waiting: BTreeMap<usize, Vec<Edge>>,
    pub loops: BTreeMap<usize, Header>,
    returns: Vec<Edge>,
    place: usize,
}

impl Frame<'_> {
    fn is_shared(&self, register: usize) -> bool {
        self.prototype.shared.iter().any(|(shared, scope)| *shared == register && scope.contains(&self.place))
    }

    /// Has `block` go to `place`, with the registers as they are.
    pub fn send(&mut self, block: Option<usize>, place: usize) {
        if let Some(block) = block {
            self.waiting.entry(place).or_default().push((block, self.registers.clone()));
        }
    }
}

impl Translator<'_> {
    /// Gives the function's results.
    pub(super) fn walk(
        &mut self,
        prototype: &Prototype,
        globals: u32,
        upvalues: Vec<Value>,
        arguments: &[Value],
    ) -> Flow<Vec<Value>> {
        let (named, rest) = arguments.split_at(prototype.parameters.min(arguments.len()));
        let mut registers: Vec<Value> = named.iter().map(|argument| self.or_nil(argument)).collect();
        registers.resize(prototype.registers, Value::nil());
        let (open, waiting, loops, returns) = Default::default();
        let rest = rest.to_vec();
        let mut frame =
            Frame { prototype, globals, upvalues, registers, rest, open, waiting, loops, returns, place: 0 };
        let (caller, mut is_reached) = (self.pass.at, true);
        let error = Value::from(Constant::Builtin(self.snapshot.intern(b"error")));
        for (place, instruction) in &prototype.code {
            if let Some(mut edges) = frame.waiting.remove(place) {
                edges.extend(is_reached.then(|| (self.code.block, std::mem::take(&mut frame.registers))));
                (frame.registers, is_reached) = (self.merge(edges)?, true);
            }
            if is_reached {
                (frame.place, self.pass.at.place) = (*place, *place);
                self.pass.at.repeats =
                    caller.repeats || prototype.loops.iter().any(|body| body.contains(place));
                self.pass.at.is_failing = caller.is_failing || frame.registers.contains(&error);
                if self.snapshot.files[prototype.chunk].is_some() {
                    self.pass.at.line = (prototype.chunk, prototype.lines[*place]);
                }
                is_reached =
                    self.arrive(&mut frame).and_then(|()| self.step(&mut frame, instruction)).is_ok();
            }
        }
        if let (Some(returns), 1, ..=MOST_RETURNS) =
            (&mut self.pass.returns, self.pass.stack.len(), frame.returns.len())
        {
            returns.append(&mut frame.returns);
        }
        self.merge(frame.returns)
    }

    /// Moves each shared variable that begins here to a cell, and opens the loop that begins here.
    fn arrive(&mut self, frame: &mut Frame) -> Flow<()> {
        for &(register, _) in frame.prototype.shared.iter().filter(|(_, scope)| scope.start == frame.place) {
            let site = self.site(2 * register + 1);
            let width = self.admit(Place::Cell(site), &frame.registers[register])?.width();
            let address = self.allocate(width.max(1))?;
            self.write(Place::Cell(site), address, &frame.registers[register], false)?;
            frame.registers[register] = Case::new(Kind::Cell(site), address).into();
        }
        if frame.prototype.starts_plain_loop(frame.place) {
            let header = self.open_loop(2 * frame.place, &mut frame.registers)?;
            frame.loops.insert(2 * frame.place, header);
        }
        Ok(())
    }

    pub(super) fn get(&mut self, frame: &Frame, register: usize) -> Flow<Value> {
        let value = self.get_to_test(frame, register)?;
        if value.case(Kind::SomeKey).is_some() { Err(self.unsupported(USES_NEXT)) } else { Ok(value) }
    }

    /// For asking only whether it is nil, or true.
    fn get_to_test(&mut self, frame: &Frame, register: usize) -> Flow<Value> {
        let held = &frame.registers[register];
        if frame.is_shared(register) { self.through_cell(held) } else { Ok(held.clone()) }
    }

    fn set(&mut self, frame: &mut Frame, register: usize, value: Value) -> Flow<()> {
        if frame.is_shared(register) {
            return self.set_cell(&frame.registers[register], &value);
        }
        frame.registers[register] = value;
        Ok(())
    }

    fn source(&mut self, frame: &Frame, source: Source) -> Flow<Value> {
        match source {
            Source::Register(register) => self.get(frame, register),
            Source::Constant(constant) => Ok(constant.into()),
        }
    }

    fn gather(&mut self, frame: &mut Frame, first: usize, count: Option<usize>) -> Flow<Vec<Value>> {
        let (end, open) =
            count.map_or_else(|| std::mem::take(&mut frame.open), |count| (first + count, Vec::new()));
        (first..end).map(|register| self.get(frame, register)).chain(open.into_iter().map(Ok)).collect()
    }

    pub(super) fn scatter(
        &mut self,
        frame: &mut Frame,
        first: usize,
        count: Option<usize>,
        values: Vec<Value>,
    ) -> Flow<()> {
        let Some(count) = count else {
            frame.open = (first, values);
            return Ok(());
        };
        (0..count).try_for_each(|place| {
            let value = values.get(place).map_or_else(Value::nil, |value| self.or_nil(value));
            self.set(frame, first + place, value)
        })
    }

    /// `Err` if the next instruction does not follow this one.
    fn step(&mut self, frame: &mut Frame, instruction: &Instruction) -> Flow<()> {
        use Instruction as I;
        let (to, value) = match *instruction {
            I::Move(to, source) => (to, self.source(frame, source)?),
            I::Global { to, ref path, imported } => (to, self.global(frame.globals, path, imported)?),
            I::GetUpvalue(to, upvalue) => (to, self.through_cell(&frame.upvalues[upvalue])?),
            I::Get { to, table, key } | I::Method { to, table, key } => {
                let (table, key) = (self.get(frame, table)?, self.source(frame, key)?);
                if let I::Method { .. } = instruction {
                    self.set(frame, to + 1, table.clone())?;
                }
                (to, self.index(&table, &key)?)
            }
            I::Closure { to, prototype, ref captures } => (to, self.closure(frame, to, prototype, captures)?),
            I::Arithmetic(to, operation, a, b) => {
                let (a, b) = (self.source(frame, a)?, self.source(frame, b)?);
                (to, self.arithmetic(operation, &a, &b)?)
            }
            I::And(to, a, b) | I::Or(to, a, b) => {
                let (a, b) = (self.get(frame, a)?, self.source(frame, b)?);
                let (is_true, stays_if) = (self.is_true(&a), matches!(instruction, I::Or(..)));
                let first = a.narrowed(|kind| kind.is_true() == stays_if);
                let chosen =
                    |_: &mut Self, holds| Ok(vec![if holds == stays_if { &first } else { &b }.clone()]);
                (to, self.either(is_true, chosen)?.remove(0))
            }
            I::Concatenate { to, first, last } => {
                let parts = self.gather(frame, first, Some(last + 1 - first))?;
                (to, self.concatenate(&parts)?)
            }
            I::Not(to, from) => {
                let is_true = self.get_to_test(frame, from).map(|value| self.is_true(&value))?;
                let is_false = self.not(is_true);
                (to, self.flag(is_false))
            }
            I::Negate(to, from) => {
                let float = self.get(frame, from).and_then(|value| self.float(&value))?;
                (to, Value::number(self.emit(Op::Negate, [float])))
            }
            I::Length(to, from) => (to, self.get(frame, from).and_then(|value| self.length(&value))?),
            I::Table { to, ref fields, room } => {
                let table = self.new_table(0, room.map(|room| room.map(|count| i64::from(count).into())))?;
                fields
                    .iter()
                    .try_for_each(|&(key, value)| self.assign(&table, &key.into(), &value.into()))?;
                (to, table)
            }
            _ => return self.act(frame, instruction),
        };
        self.set(frame, to, value)
    }

    /// The instructions that do something other than give one value.
    fn act(&mut self, frame: &mut Frame, instruction: &Instruction) -> Flow<()> {
        use Instruction as I;
        match *instruction {
            I::SetUpvalue(upvalue, from) => {
                self.get(frame, from).and_then(|value| self.set_cell(&frame.upvalues[upvalue], &value))
            }
            I::Set { table, key, value } => {
                let (table, key, value) =
                    (self.get(frame, table)?, self.source(frame, key)?, self.get(frame, value)?);
                self.assign(&table, &key, &value)
            }
            I::SetItems { table, first, count, index } => {
                let (table, items) = (self.get(frame, table)?, self.gather(frame, first, count)?);
                self.set_items(&table, index, &items, count.is_none())
            }
            I::Call { function, arguments, results } => {
                let (callee, arguments) =
                    (self.get(frame, function)?, self.gather(frame, function + 1, arguments)?);
                let values = match &arguments[..] {
                    [table] if results == Some(1) && callee == self.builtin_named("next") => {
                        vec![self.first_key(table)?]
                    }
                    _ => self.call(&callee, &arguments)?,
                };
                frame.registers[function..].fill(Value::nil());
                self.scatter(frame, function, results, values)
            }
            I::Variadic { first, count } => self.scatter(frame, first, count, frame.rest.clone()),
            I::Return { first, count } => {
                let values = self.gather(frame, first, count)?;
                frame.returns.push((self.code.block, values));
                Err(Stop)
            }
            I::MoveAndJump(to, source, place) => {
                self.step(frame, &I::Move(to, source))?;
                self.act(frame, &I::Jump(place))
            }
            I::Jump(place) => {
                frame.send(Some(self.code.block), place);
                Err(Stop)
            }
            I::Test { value, jumps_if, to } => {
                let is_true = self.get_to_test(frame, value).map(|value| self.is_true(&value))?;
                self.fork(frame, is_true, jumps_if, to, Some((value, Kind::is_true)))
            }
            I::Compare { comparison, left, right, jumps_if, to } => {
                let is_of_nil =
                    matches!((comparison, right), (Comparison::Equal, Source::Constant(Constant::Nil)));
                let a = if is_of_nil { self.get_to_test(frame, left) } else { self.get(frame, left) }?;
                let b = self.source(frame, right)?;
                let is_nil: fn(Kind) -> bool = |kind| kind == Kind::Nil;
                let holds = self.compare(comparison, &a, &b)?;
                self.fork(frame, holds, jumps_if, to, is_of_nil.then_some((left, is_nil)))
            }
            I::JumpBack(place) => self.close_loop(frame, 2 * place),
            I::StartCounting { base, exit } => self.start_counting(frame, base, exit),
            I::Count { base, body } => self.count(frame, base, 2 * body),
            // Another loop may begin at the same place, so these have the odd keys.
            I::StartIterating { base, variables, exit } => {
                self.iterate(frame, 2 * frame.place + 1, base, variables, exit)
            }
            I::Iterate { start } => self.close_loop(frame, 2 * start + 1),
            I::Unsupported(reason) => Err(self.unsupported(reason)),
            _ => Ok(()),
        }
    }

    /// `tested` is a register, and the kinds of it for which the condition holds.
    pub(super) fn fork(
        &mut self,
        frame: &mut Frame,
        condition: Operand,
        jumps_if: bool,
        to: usize,
        tested: Option<KindTest>,
    ) -> Flow<()> {
        let [yes, no] = self.code.branch(condition);
        let (away, onward) = if jumps_if { (yes, no) } else { (no, yes) };
        let tested = tested.map(|(register, test)| (register, test, frame.registers[register].clone()));
        let narrow = |frame: &mut Frame, holds| {
            if let Some((register, test, value)) = &tested {
                frame.registers[*register] = value.narrowed(|kind| test(kind) == holds);
            }
        };
        narrow(frame, jumps_if);
        frame.send(away, to);
        narrow(frame, !jumps_if);
        self.code.block = onward.ok_or(Stop)?;
        Ok(())
    }

    fn closure(&mut self, frame: &Frame, to: usize, prototype: usize, captures: &[Capture]) -> Flow<Value> {
        self.spend(STEPS + captures.len() as i64);
        let capture = |&capture| match capture {
            Capture::Copy(register) if register == to => Ok(Kind::Itself.into()),
            Capture::Copy(register) => self.get(frame, register),
            Capture::Shared(register) if frame.is_shared(register) => Ok(frame.registers[register].clone()),
            Capture::Shared(_) => Err(self.unsupported("changes a local function that calls itself")),
            Capture::Upvalue(upvalue) => Ok(frame.upvalues[upvalue].clone()),
        };
        let upvalues = captures.iter().map(capture).collect::<Flow<_>>()?;
        Ok(Case { upvalues, ..Case::new(Kind::Closure(prototype as u32, frame.globals), NO) }.into())
    }
}
