//! Calls, and the variables that closures share. A function is inlined at each call, unless it is recursive.

use super::{Case, Flow, Kind, Place, Position, Stop, Translator, Value, host::HOST_STEPS, walk::STEPS};
use crate::{
    Frozen,
    ir::{NO, Op, Operand, YES},
    runtime::{DEPTH, PASSED},
};

/// A function may be inlined within itself this often: a helper's closure may use the same helper.
const MOST_NESTED: usize = 3;
/// A function that is called from deeper than this is not inlined.
const DEEPEST: usize = 16;

impl Translator<'_> {
    pub fn call(&mut self, function: &Value, arguments: &[Value]) -> Flow<Vec<Value>> {
        self.spend(STEPS);
        self.by_case(function, |this, callee| match callee.kind {
            Kind::Builtin(name) => this.builtin(name, arguments),
            _ => this.call_closure(callee, arguments),
        })
    }

    /// Gives exactly `N` results, as an assignment would take them.
    pub fn call_for<const N: usize>(&mut self, function: &Value, arguments: &[Value]) -> Flow<[Value; N]> {
        self.call(function, arguments).map(|results| self.first_of(&results))
    }

    /// Writes `then` after each `return` of the function, where it is still known what the results are.
    pub fn call_then<const N: usize>(
        &mut self,
        function: &Value,
        arguments: &[Value],
        mut then: impl FnMut(&mut Self, [Value; N]) -> Flow<()>,
    ) -> Flow<()> {
        self.pass.returns = Some(Vec::new());
        let merged = self.call(function, arguments).map(|results| (self.code.block, results));
        let mut edges = Vec::new();
        for (block, results) in self.pass.returns.take().into_iter().flatten().chain(merged.ok()) {
            self.arm(Some(block), &mut edges, |this| {
                let results = this.first_of(&results);
                then(this, results).map(|()| Vec::new())
            });
        }
        self.merge(edges).map(drop)
    }

    fn first_of<const N: usize>(&mut self, results: &[Value]) -> [Value; N] {
        std::array::from_fn(|place| results.get(place).map_or_else(Value::nil, |result| self.or_nil(result)))
    }

    pub(super) fn or_nil(&mut self, value: &Value) -> Value {
        match self.is(value, Kind::Absent) {
            NO => value.narrowed(|kind| kind != Kind::Absent),
            is_absent => self.select(is_absent, &Value::nil(), value).narrowed(|kind| kind != Kind::Absent),
        }
    }

    /// Its function, its globals and its upvalues.
    fn open(&mut self, closure: &Case) -> Flow<(usize, u32, Vec<Value>)> {
        match closure.kind {
            Kind::Closure(prototype, globals) => {
                let itself = |upvalue: &Value| {
                    if upvalue.case(Kind::Itself).is_some() {
                        closure.clone().into()
                    } else {
                        upvalue.clone()
                    }
                };
                Ok((prototype as usize, globals, closure.upvalues.iter().map(itself).collect()))
            }
            Kind::Frozen(place) => match &self.snapshot.frozen[place as usize] {
                Frozen::Closure(frozen) => Ok((
                    frozen.prototype,
                    frozen.globals,
                    frozen.upvalues.iter().map(|&upvalue| upvalue.into()).collect(),
                )),
                Frozen::Table(table) if !table.is_exotic => Err(Stop),
                _ => Err(self.unsupported("calls something that is not a function of the script")),
            },
            _ => Err(Stop),
        }
    }

    pub(super) fn call_closure(&mut self, closure: &Case, arguments: &[Value]) -> Flow<Vec<Value>> {
        let (prototype, ..) = self.open(closure)?;
        let nested = self.pass.stack.iter().filter(|&&outer| outer == prototype).count();
        if (nested == MOST_NESTED || self.pass.stack.len() == DEEPEST)
            && self.inferred.separate.insert(prototype)
        {
            self.note_revision();
        }
        if self.inferred.separate.contains(&prototype) {
            return self.call_separate(prototype, closure, arguments);
        }
        let caller = self.pass.at;
        self.pass.at.path = self.inferred.paths.insert_full((caller.path, caller.place, prototype)).0;
        let before = self.code.function.instructions.len();
        let results = self.inline(closure, arguments);
        self.pass.copies.entry(prototype).or_default().push(self.code.function.instructions.len() - before);
        // A note on what the host does with the results points at the function that it called.
        self.pass.at =
            if self.pass.stack.is_empty() { Position { line: self.pass.at.line, ..caller } } else { caller };
        results
    }

    fn inline(&mut self, closure: &Case, arguments: &[Value]) -> Flow<Vec<Value>> {
        let (number, globals, upvalues) = self.open(closure)?;
        let prototype = self.snapshot.prototypes[number].clone();
        self.pass.stack.push(number);
        let results = self.walk(&prototype, globals, upvalues, arguments);
        self.pass.stack.pop();
        if self.snapshot.files[prototype.chunk].is_some() {
            self.pass.at.line = (prototype.chunk, prototype.first_line);
        }
        results
    }

    fn call_separate(&mut self, prototype: usize, closure: &Case, arguments: &[Value]) -> Flow<Vec<Value>> {
        let (path, number) = (self.first_path(prototype), 1 + self.pass.called.insert_full(prototype).0);
        self.pass_on(|place| Place::Argument(path, place), &[&[closure.clone().into()], arguments].concat())?;
        let depth = self.emit(Op::Load, [DEPTH.into()]);
        let deeper = self.int(Op::Subtract, depth, YES);
        let has_room = self.int(Op::Less, NO, deeper);
        self.guard(has_room)?;
        self.code.store(DEPTH.into(), deeper, Op::Load);
        self.emit(Op::Call(number as u32), []);
        self.code.store(DEPTH.into(), depth, Op::Load);
        // The first result only shows that the function has been seen to return.
        let results = self.take_over(|place| Place::Result(path, place))?;
        Ok(results.split_first().ok_or(Stop)?.1.to_vec())
    }

    pub(super) fn separate_body(&mut self, prototype: usize) -> Flow<()> {
        let (path, steps) = (self.first_path(prototype), self.pass.steps);
        self.pass.at = Position { path, repeats: true, line: self.pass.at.line, ..Position::default() };
        let passed = self.take_over(|place| Place::Argument(path, place))?;
        let (closure, arguments) = passed.split_first().ok_or(Stop)?;
        let results = self.by_case(closure, |this, closure| this.inline(closure, arguments))?;
        self.charge((self.pass.steps - steps + STEPS).into())?;
        self.pass_on(|place| Place::Result(path, place), &[&[Value::nil()], &results[..]].concat())
    }

    /// Writes arguments or results, as many as have ever been passed there.
    fn pass_on(&mut self, place: impl Fn(usize) -> Place, values: &[Value]) -> Flow<()> {
        let (absent, mut address) = (Kind::Absent.into(), PASSED.start);
        for number in 0.. {
            if number >= values.len() && self.type_of(place(number)).is_err() {
                break;
            }
            self.write(place(number), address.into(), values.get(number).unwrap_or(&absent), false)?;
            address += self.width(place(number));
        }
        if address > PASSED.end { Err(self.give_up()) } else { Ok(()) }
    }

    fn take_over(&mut self, place: impl Fn(usize) -> Place) -> Flow<Vec<Value>> {
        let (mut values, mut address) = (Vec::new(), PASSED.start);
        while let Ok(value) = self.read(place(values.len()), address.into()) {
            address += self.width(place(values.len()));
            values.push(value);
        }
        Ok(values)
    }

    /// The value of an upvalue, or of a shared local variable.
    pub(super) fn through_cell(&mut self, held: &Value) -> Flow<Value> {
        let host = self.host;
        let is_cell = |kind| {
            matches!(kind, Kind::Cell(_)) || matches!(kind, Kind::Host(class, _) if host.is_variable(class))
        };
        if !held.may_be(is_cell) {
            return Ok(held.clone());
        }
        self.map_cases(held, |this, case| match (case.kind, case.object()) {
            (Kind::Cell(site), _) => this.read(Place::Cell(site), case.word()),
            (kind, Some(variable)) if is_cell(kind) => host.item(this, variable, Operand::float(0.0)),
            _ => Ok(case.clone().into()),
        })
    }

    pub(super) fn set_cell(&mut self, held: &Value, value: &Value) -> Flow<()> {
        let set = |this: &mut Self, case: &Case| match (case.kind, case.object()) {
            (Kind::Cell(site), _) => this.write(Place::Cell(site), case.word(), value, false),
            (_, Some(variable)) if this.host.is_variable(variable.class) => {
                this.spend(HOST_STEPS);
                this.host.set_item(this, variable, Operand::float(0.0), value)
            }
            _ => Err(this.unsupported("changes a variable that outlives the call")),
        };
        self.for_case(held, set)
    }
}
