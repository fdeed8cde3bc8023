//! Loops. At the start of one, each register that a turn may change becomes a parameter of the block.

use super::{
    Case, Flow, Kind, Place, Stop, Translator, Value,
    host::HOST_STEPS,
    walk::{Frame, STEPS},
};
use crate::{
    Constant, Frozen,
    bytecode::Arithmetic,
    ir::{NO, Op, Operand, YES},
};

pub struct Header {
    block: usize,
    /// Each register at the start of a turn, with its type if it changes.
    registers: Vec<(Value, Option<Value>)>,
    steps: i64,
}

/// Which entries a loop visits.
#[derive(Clone, Copy, PartialEq)]
pub enum Visit {
    /// All, as `pairs` does.
    InOrder,
    /// As `ipairs` does.
    Leading,
    /// Those with numbers as keys, in any order.
    Numbered,
}

pub fn position(int: Operand) -> Value {
    Case::new(Kind::Position, int).into()
}

impl Value {
    pub(super) fn position(&self) -> Operand {
        self.cases()[0].word()
    }
}

impl Translator<'_> {
    /// `key` tells the loop from the function's others.
    pub(super) fn open_loop(&mut self, key: usize, registers: &mut [Value]) -> Flow<Header> {
        let before = self.code.block;
        let (block, mut parts, mut starts) = (self.code.open_after(&[before]), Vec::new(), Vec::new());
        self.code.forget_loads(None);
        for (register, value) in registers.iter_mut().enumerate() {
            let place = Place::Loop(self.pass.at.path, key, register);
            let changing = if self.type_of(place).is_ok() { Some(self.admit(place, value)?) } else { None };
            if let Some(changing) = &changing {
                changing.flatten(Some(value), &mut parts);
                *value = changing.build(|is_float| self.code.parameter(is_float));
            }
            starts.push((value.clone(), changing));
        }
        self.jump(before, block, parts);
        Ok(Header { block, registers: starts, steps: self.pass.steps })
    }

    /// Always ends the path.
    pub(super) fn close_loop(&mut self, frame: &Frame, key: usize) -> Flow<()> {
        let (header, mut parts) = (frame.loops.get(&key).ok_or(Stop)?, Vec::new());
        self.charge((self.pass.steps - header.steps + STEPS).into())?;
        for (register, (value, (start, changing))) in
            frame.registers.iter().zip(&header.registers).enumerate()
        {
            // A register that was only narrowed by a test is still the same.
            if changing.is_some() || !value.is_part_of(start) {
                let place = Place::Loop(self.pass.at.path, key, register);
                self.admit(place, &start.join(value))?.flatten(Some(value), &mut parts);
            }
        }
        self.jump(self.code.block, header.block, parts);
        Err(Stop)
    }

    pub(super) fn start_counting(&mut self, frame: &mut Frame, base: usize, exit: usize) -> Flow<()> {
        for register in base..base + 3 {
            frame.registers[register] = Value::number(self.float(&frame.registers[register])?);
        }
        let runs = self.is_counting(frame, base)?;
        self.fork(frame, runs, false, exit, None)
    }

    pub(super) fn count(&mut self, frame: &mut Frame, base: usize, key: usize) -> Flow<()> {
        let [step, counter] = [1, 2].map(|offset| frame.registers[base + offset].clone());
        frame.registers[base + 2] = self.arithmetic(Arithmetic::Add, &counter, &step)?;
        let runs = self.is_counting(frame, base)?;
        self.either(runs, |this, runs| {
            if runs { this.close_loop(frame, key) } else { Ok(()) }.map(|()| Vec::new())
        })?;
        Ok(())
    }

    fn is_counting(&mut self, frame: &Frame, base: usize) -> Flow<Operand> {
        let [limit, step, counter] = [0, 1, 2].map(|offset| self.float(&frame.registers[base + offset]));
        let (limit, counter) = (limit?, counter?);
        let is_rising = self.emit(Op::FloatLess, [Operand::float(0.0), step?]);
        let [up, down] = [[counter, limit], [limit, counter]].map(|pair| self.emit(Op::FloatAtMost, pair));
        Ok(self.emit(Op::Select, [is_rising, up, down]))
    }

    /// The start of `for ... in`, and of each of its turns.
    pub(super) fn iterate(
        &mut self,
        frame: &mut Frame,
        key: usize,
        base: usize,
        variables: usize,
        exit: usize,
    ) -> Flow<()> {
        let [first, second, third] = [0, 1, 2].map(|offset| frame.registers[base + offset].clone());
        let name = match first.only().map(|case| case.kind) {
            Some(Kind::Builtin(name)) => self.spelling(name),
            _ => String::new(),
        };
        let (table, visit) = match &name[..] {
            "pairs.next" if third == Value::nil() => (second, Visit::InOrder),
            // A host may have `pairs` go another way through its objects.
            "next" if third == Value::nil() && !second.may_be(|kind| matches!(kind, Kind::Host(..))) => {
                (second, Visit::InOrder)
            }
            "ipairs.next" if third == Constant::number(0.0).into() => (second, Visit::Leading),
            _ if first.may_be(|kind| self.is_function(kind)) => {
                let header = self.open_loop(key, &mut frame.registers)?;
                frame.loops.insert(key, header);
                let values = self.call(&first, &[second, frame.registers[base + 2].clone()])?;
                self.scatter(frame, base + 3, Some(variables), values)?;
                frame.registers[base + 2] = frame.registers[base + 3].clone();
                let is_over = self.is(&frame.registers[base + 3], Kind::Nil);
                return self.fork(frame, is_over, true, exit, Some((base + 3, |kind| kind == Kind::Nil)));
            }
            _ => (self.without(&first, Kind::Nil)?, Visit::InOrder),
        };
        let plan = self.begin_visit(&table, visit)?;
        frame.registers[base + 2] = position(NO);
        let header = self.open_loop(key, &mut frame.registers)?;
        frame.loops.insert(key, header);
        let at = frame.registers[base + 2].position();
        // The machine calls a function for each turn, unless the keys lie in order.
        self.spend(4 * STEPS);
        let runs = self.is_within(&table, plan, at, visit)?;
        self.fork(frame, runs, false, exit, None)?;
        frame.registers[base + 2] = position(self.int(Op::Add, at, YES));
        let (is_there, entry) = self.entry_at(&table, plan, at, visit)?;
        self.either(is_there, |this, is_there| {
            if is_there { Ok(()) } else { this.close_loop(frame, key) }.map(|()| Vec::new())
        })?;
        self.scatter(frame, base + 3, Some(variables), entry)
    }

    pub(super) fn is_function(&self, kind: Kind) -> bool {
        match kind {
            Kind::Frozen(place) => matches!(self.snapshot.frozen[place as usize], Frozen::Closure(_)),
            _ => matches!(kind, Kind::Builtin(_) | Kind::Closure(..)),
        }
    }

    /// Writes a loop of the translator's own, with a position from 0, which goes on while `runs` says so.
    fn repeat(
        &mut self,
        runs: impl FnOnce(&mut Self, Operand) -> Flow<Operand>,
        body: impl FnOnce(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let (before, outside, steps) = (self.code.block, self.pass.at, self.pass.steps);
        let header = self.code.open_after(&[before]);
        self.code.forget_loads(None);
        self.jump(before, header, vec![(NO, false)]);
        let at = self.code.parameter(false);
        let runs = runs(self, at)?;
        let [inside, after] = self.code.branch(runs);
        self.pass.at.repeats = true;
        self.arm(inside, &mut Vec::new(), |this| {
            body(this, at)?;
            this.charge((this.pass.steps - steps + STEPS).into())?;
            let next = this.int(Op::Add, at, YES);
            this.jump(this.code.block, header, vec![(next, false)]);
            Err(Stop)
        });
        self.pass.at = outside;
        self.code.block = after.ok_or(Stop)?;
        Ok(())
    }

    /// Runs `body` for each position from 0 to below `count`.
    pub fn times(&mut self, count: Operand, body: impl FnOnce(&mut Self, Operand) -> Flow<()>) -> Flow<()> {
        self.repeat(|this, at| Ok(this.int(Op::Less, at, count)), body)
    }

    /// Runs `body` on each key and value of `table`, in any order.
    pub fn each_entry_of(
        &mut self,
        table: &Value,
        mut body: impl FnMut(&mut Self, &Value, &Value) -> Flow<()>,
    ) -> Flow<()> {
        self.for_case(table, |this, table| this.each_entry(table, &mut body))
    }

    pub(super) fn each_entry(
        &mut self,
        table: &Case,
        mut body: impl FnMut(&mut Self, &Value, &Value) -> Flow<()>,
    ) -> Flow<()> {
        if let Kind::Table(site) = table.kind {
            for name in self.own_fields(site) {
                let value = self.field(site, table.word(), name)?;
                let is_there = self.is_not(&value, Kind::Nil);
                self.when(is_there, |this| {
                    body(this, &Kind::Text(name).into(), &value.narrowed(|kind| kind != Kind::Nil))
                })?;
            }
            if !self.is_list(site) {
                return Ok(());
            }
        } else if let Some(entries) = self.few_entries(table.kind) {
            return entries.into_iter().try_for_each(|(key, value)| body(self, &key.into(), &value.into()));
        }
        let table = &table.clone().into();
        let plan = self.begin_visit(table, Visit::Numbered)?;
        let turn = |this: &mut Self, at| {
            let (is_there, entry) = this.entry_at(table, plan, at, Visit::Numbered)?;
            this.when(is_there, |this| body(this, &entry[0], &entry[1]))
        };
        self.repeat(|this, at| this.is_within(table, plan, at, Visit::Numbered), turn)
    }

    /// Gives the [plan](super::visits) of the loop, or 0 if none is needed.
    fn begin_visit(&mut self, table: &Value, visit: Visit) -> Flow<Operand> {
        if let Some(tables) = self.frozen_tables(table) {
            return self.begin_frozen(&tables).map(|()| NO);
        }
        let begin = |this: &mut Self, case: &Case| match (case.kind, case.object()) {
            (Kind::Table(site), _) => this.plan_visit(site, case.word(), visit),
            (Kind::Frozen(place), _) => this.begin_frozen(&[place]).map(|()| NO),
            (_, Some(object)) => this.host.begin_visit(this, object, visit == Visit::Leading).map(|()| NO),
            _ => Err(Stop),
        };
        Ok(self.map_cases(table, |this, case| begin(this, case).map(position))?.position())
    }

    fn is_within(&mut self, table: &Value, plan: Operand, at: Operand, visit: Visit) -> Flow<Operand> {
        let span = |this: &mut Self, case: &Case| match (case.kind, case.object()) {
            (Kind::Table(site), _) => this.table_span(site, case.word(), plan, visit),
            (_, Some(object)) => this.host.span(this, object),
            _ => this.frozen_span(&case.clone().into(), visit),
        };
        let span = match self.frozen_tables(table) {
            Some(_) => self.frozen_span(table, visit)?,
            None => self.map_cases(table, |this, case| span(this, case).map(position))?.position(),
        };
        Ok(self.int(Op::Below, at, span))
    }

    /// Whether there is an entry at this position, and its key and value.
    fn entry_at(
        &mut self,
        table: &Value,
        plan: Operand,
        at: Operand,
        visit: Visit,
    ) -> Flow<(Operand, Vec<Value>)> {
        if self.frozen_tables(table).is_some() {
            return Ok((YES, self.frozen_entry(table, at)?.into()));
        }
        let mut entry = self.by_case(table, |this, case| {
            let (is_there, [key, value]) = match (case.kind, case.object()) {
                (Kind::Table(site), _) => this.table_entry(site, case.word(), plan, at, visit)?,
                (_, Some(object)) => {
                    this.spend(HOST_STEPS);
                    this.host.entry(this, object, at)?
                }
                _ => (YES, this.frozen_entry(&case.clone().into(), at)?),
            };
            Ok(vec![position(is_there), key, value])
        })?;
        Ok((entry.remove(0).position(), entry))
    }
}
