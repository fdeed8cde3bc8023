//! Paths that part and meet again, and values on their way through the memory.

use super::{Case, Flow, Kind, Place, Stop, Translator, Value};
use crate::{
    ir::{End, NO, Op, Operand, YES},
    runtime::{END, FIXED, FUEL, TOP},
};

/// A value with more kinds than this is not taken apart.
const MOST_CASES: usize = 128;

/// A block that is still open, and the values that it brings to wherever it goes.
pub(super) type Edge = (usize, Vec<Value>);

impl Translator<'_> {
    /// Goes on in a block that all `edges` lead to. Where one has fewer values, the rest are absent.
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> Flow<Vec<Value>> {
        if edges.len() < 2 {
            let (block, values) = edges.pop().ok_or(Stop)?;
            self.code.block = block;
            return Ok(values);
        }
        let count = edges.iter().map(|(_, values)| values.len()).max().unwrap_or(0);
        edges.iter_mut().for_each(|(_, values)| values.resize(count, Kind::Absent.into()));
        let target = self.code.open_after(&edges.iter().map(|edge| edge.0).collect::<Vec<_>>());
        let mut arguments = vec![Vec::new(); edges.len()];
        let mut merged = edges[0].1.clone();
        for (place, merged) in merged.iter_mut().enumerate() {
            if edges.iter().any(|(_, values)| values[place] != *merged) {
                let shape =
                    edges.iter().fold(merged.clone(), |shape, (_, values)| shape.join(&values[place]));
                edges
                    .iter()
                    .zip(&mut arguments)
                    .for_each(|((_, values), parts)| shape.flatten(Some(&values[place]), parts));
                *merged = shape.build(|is_float| self.code.parameter(is_float));
            }
        }
        edges.iter().zip(arguments).for_each(|(edge, parts)| self.jump(edge.0, target, parts));
        Ok(merged)
    }

    pub(super) fn jump(&mut self, from: usize, to: usize, parts: Vec<(Operand, bool)>) {
        self.code.end(from, End::Jump(to, parts.into_iter().map(|part| part.0).collect()));
    }

    /// Writes `body` in `block`, if there is one, and adds the way out of it to `edges`.
    pub(super) fn arm(
        &mut self,
        block: Option<usize>,
        edges: &mut Vec<Edge>,
        body: impl FnOnce(&mut Self) -> Flow<Vec<Value>>,
    ) {
        if let Some(block) = block {
            self.code.block = block;
            edges.extend(body(self).ok().map(|values| (self.code.block, values)));
        }
    }

    /// Writes `body` twice: for where `condition` holds, and for where it does not.
    pub fn either(
        &mut self,
        condition: Operand,
        mut body: impl FnMut(&mut Self, bool) -> Flow<Vec<Value>>,
    ) -> Flow<Vec<Value>> {
        let mut edges = Vec::new();
        for (block, holds) in self.code.branch(condition).into_iter().zip([true, false]) {
            self.arm(block, &mut edges, |this| body(this, holds));
        }
        self.merge(edges)
    }

    pub fn when(&mut self, condition: Operand, mut body: impl FnMut(&mut Self) -> Flow<()>) -> Flow<()> {
        self.either(condition, |this, holds| if holds { body(this) } else { Ok(()) }.map(|()| Vec::new()))
            .map(drop)
    }

    /// Writes `body` for each kind that `value` may have.
    pub fn by_case(
        &mut self,
        value: &Value,
        mut body: impl FnMut(&mut Self, &Case) -> Flow<Vec<Value>>,
    ) -> Flow<Vec<Value>> {
        if value.cases().len() > MOST_CASES {
            return Err(self.unsupported("uses a value that may be any of very many things"));
        }
        self.check_size()?;
        let mut edges = Vec::new();
        for (place, case) in value.cases().iter().enumerate() {
            let is_it = if place + 1 == value.cases().len() { YES } else { self.is(value, case.kind) };
            let [it, others] = self.code.branch(is_it);
            self.arm(it, &mut edges, |this| body(this, case));
            let Some(others) = others else { break };
            self.code.block = others;
        }
        self.merge(edges)
    }

    /// [`Self::by_case`], for no result.
    pub fn for_case(
        &mut self,
        value: &Value,
        mut body: impl FnMut(&mut Self, &Case) -> Flow<()>,
    ) -> Flow<()> {
        self.by_case(value, |this, case| body(this, case).map(|()| Vec::new())).map(drop)
    }

    /// [`Self::by_case`], for one result.
    pub(super) fn map_cases(
        &mut self,
        value: &Value,
        mut body: impl FnMut(&mut Self, &Case) -> Flow<Value>,
    ) -> Flow<Value> {
        Ok(self.by_case(value, |this, case| Ok(vec![body(this, case)?]))?.remove(0))
    }

    pub fn guard(&mut self, condition: Operand) -> Flow<()> {
        if self.code.guard(condition) { Ok(()) } else { Err(Stop) }
    }

    /// Counts steps that the machine takes each time that it comes here.
    pub fn spend(&mut self, steps: i64) {
        self.pass.steps += steps;
    }

    /// Takes steps from the fuel at run time.
    pub fn charge(&mut self, steps: Operand) -> Flow<()> {
        let fuel = self.code.emit(Op::Load, [FUEL.into()]);
        let left = self.int(Op::Subtract, fuel, steps);
        self.code.store(FUEL.into(), left, Op::Load);
        let has_some = self.int(Op::Less, NO, left);
        self.guard(has_some)
    }

    /// The address of new words, which last until the entry returns.
    pub(super) fn allocate(&mut self, words: usize) -> Flow<Operand> {
        if !self.pass.at.repeats && self.pass.fixed_words + words <= self.most_fixed_words {
            self.pass.fixed_words += words;
            return Ok((FIXED.start + self.pass.fixed_words - words).into());
        }
        self.take_from_heap(words.into())
    }

    pub(super) fn take_from_heap(&mut self, words: Operand) -> Flow<Operand> {
        let [address, end] = [TOP, END].map(|word| self.code.emit(Op::Load, [word.into()]));
        let top = self.int(Op::Add, address, words);
        let fits = self.int(Op::Less, top, end);
        self.guard(fits)?;
        self.code.store(TOP.into(), top, Op::Load);
        Ok(address)
    }

    /// Stores a value as the type of `place` has it. A bail undoes that if it `is_noted`.
    pub(super) fn write(
        &mut self,
        place: Place,
        address: Operand,
        value: &Value,
        is_noted: bool,
    ) -> Flow<()> {
        let mut parts = Vec::new();
        self.admit(place, value)?.flatten(Some(value), &mut parts);
        for (offset, (part, is_float)) in parts.into_iter().enumerate() {
            let address = self.int(Op::Add, address, offset);
            if is_noted {
                self.note_old(address)?;
            }
            self.code.store(address, part, load(is_float));
        }
        Ok(())
    }

    pub(super) fn read(&mut self, place: Place, address: Operand) -> Flow<Value> {
        let mut offsets = 0usize..;
        Ok(self.type_of(place)?.build(|is_float| {
            let address = self.int(Op::Add, address, offsets.next().unwrap_or(0));
            self.code.emit(load(is_float), [address])
        }))
    }

    pub(super) fn width(&self, place: Place) -> usize {
        self.type_of(place).map_or(0, |known| known.width())
    }
}

fn load(is_float: bool) -> Op {
    if is_float { Op::FloatLoad } else { Op::Load }
}
