//! The functions of Luau's library that are written inline. Others are services, or are in `library.luau`.

use super::{Case, Flow, Kind, Stop, Translator, Value, host::HOST_STEPS};
use crate::{
    Constant, Frozen, Table, Text,
    ir::{NO, Op, Operand, YES},
    runtime::{FUNCTIONS, service},
};

/// The place of `math.pow` in [`FUNCTIONS`].
pub const POWER: usize = 0;
pub const USES_NEXT: &str = "uses `next` for more than to see whether a table is empty";
const MOST_UNPACKED: i64 = 32;
const ALL_BITS: i64 = u32::MAX as i64;

impl Translator<'_> {
    pub fn builtin_named(&mut self, name: &str) -> Value {
        Kind::Builtin(self.snapshot.intern(name.as_bytes())).into()
    }

    pub(super) fn builtin(&mut self, text: Text, arguments: &[Value]) -> Flow<Vec<Value>> {
        let name = self.spelling(text);
        let arguments = arguments
            .iter()
            .map(|argument| self.without(argument, Kind::Absent))
            .collect::<Flow<Vec<_>>>()?;
        if let Some(result) = self.of_numbers(&name, &arguments) {
            return Ok(vec![Value::number(result?)]);
        }
        // Some of the machine's functions are wrapped, or check a table first.
        self.spend(16);
        Ok(match (&name[..], &arguments[..]) {
            ("error", _) => return Err(Stop),
            ("assert", [condition, rest @ ..]) => {
                let holds = self.is_true(condition);
                self.guard(holds)?;
                [&[condition.narrowed(Kind::is_true)], rest].concat()
            }
            ("identity", _) => arguments,
            ("pairs", [table]) => {
                vec![self.builtin_named("pairs.next"), self.without(table, Kind::Nil)?, Value::nil()]
            }
            ("ipairs", [table]) => {
                vec![
                    self.builtin_named("ipairs.next"),
                    self.without(table, Kind::Nil)?,
                    Constant::number(0.0).into(),
                ]
            }
            ("next", _) => return Err(self.unsupported(USES_NEXT)),
            ("setmetatable", [table, metatable]) => {
                self.set_metatable(table, metatable).map(|()| vec![table.clone()])?
            }
            ("select", [which, rest @ ..]) => self.select_from(which, rest)?,
            ("type" | "typeof", [value]) => vec![self.map_cases(value, Self::type_name)?],
            ("tostring", [value]) if !value.may_be(|kind| !kind.is_string()) => arguments,
            ("tostring", [value]) => vec![self.opaque([(value, true)])?],
            ("tonumber", [value]) if value.may_be(|kind| kind == Kind::Number) => {
                vec![Value::number(self.float(value)?)]
            }
            ("string.format", [pattern, values @ ..]) => vec![self.format(pattern, values)?],
            ("string.len", [text]) => {
                vec![self.by_text(text, |this, text| this.length(&Kind::Text(text).into()))?]
            }
            ("string.byte", [text]) => vec![self.byte(text, &Constant::number(1.0).into())?],
            ("string.byte", [text, place]) => vec![self.byte(text, place)?],
            ("table.insert", [table, item]) => self.append(table, item).map(|()| Vec::new())?,
            ("table.clear", [table]) => self.for_case(table, Self::clear).map(|()| Vec::new())?,
            ("table.pop", [table]) => self.pop(table).map(|()| Vec::new())?,
            ("rawlen", [table]) => vec![self.raw_length(table)?],
            ("table.create", [count, item @ ..]) => vec![self.create(count, item.first())?],
            ("table.clone", [table]) => vec![self.clone_table(table)?],
            ("table.unpack" | "unpack", [table]) => self.unpack(table)?,
            ("table.isfrozen", [table]) => vec![self.map_cases(table, Self::is_frozen)?],
            _ if let Some(&place) = self.snapshot.library.get(&text) => {
                self.call_library(place, &arguments)?
            }
            _ => {
                self.spend(HOST_STEPS);
                self.host.call(self, &name, &arguments)?
            }
        })
    }

    /// `next(table)`. Which key the machine finds first depends on how the table grew.
    pub(super) fn first_key(&mut self, table: &Value) -> Flow<Value> {
        self.spend(HOST_STEPS);
        self.map_cases(table, |this, table| {
            let has_keys = match table.kind {
                Kind::Table(site) => this.has_keys(site, table.word())?,
                _ => {
                    let test = this.builtin_named("table.haskeys");
                    this.call_for(&test, &[table.clone().into()])
                        .and_then(|[has_keys]| this.condition(&has_keys))?
                }
            };
            Ok(this.select(has_keys, &Kind::SomeKey.into(), &Value::nil()))
        })
    }

    fn call_library(&mut self, place: u32, arguments: &[Value]) -> Flow<Vec<Value>> {
        let Frozen::Closure(closure) = &self.snapshot.frozen[place as usize] else { return Err(Stop) };
        let prototype = &self.snapshot.prototypes[closure.prototype];
        // For some functions, an extra argument is an error.
        self.guard((prototype.is_variadic || arguments.len() <= prototype.parameters).into())?;
        self.call_closure(&Case::new(Kind::Frozen(place), NO), arguments)
    }

    /// `None` if this is not a function from numbers to a number.
    fn of_numbers(&mut self, name: &str, arguments: &[Value]) -> Option<Flow<Operand>> {
        type Body = Box<dyn FnOnce(&mut Translator, Vec<Operand>) -> Flow<Operand>>;
        let unary = |op| -> Body { Box::new(move |this, floats| Ok(this.emit(op, [floats[0]]))) };
        let bitwise = |op| -> Body { Box::new(move |this, floats| this.bitwise(op, &floats)) };
        let extreme =
            |is_least| -> Body { Box::new(move |this, floats| Ok(this.extreme(is_least, &floats))) };
        let body: Body = match (name, arguments.len()) {
            ("math.abs", 1..) => unary(Op::Absolute),
            ("math.floor", 1..) => unary(Op::Floor),
            ("math.ceil", 1..) => unary(Op::Ceiling),
            ("math.sqrt", 1..) => unary(Op::Root),
            ("math.min", 1..) => extreme(true),
            ("math.max", 1..) => extreme(false),
            ("bit32.band", 1..) => bitwise(Op::And),
            ("bit32.bor", 1..) => bitwise(Op::Or),
            ("bit32.bxor", 1..) => bitwise(Op::Xor),
            ("bit32.lshift", 2) => bitwise(Op::ShiftLeft),
            ("bit32.rshift", 2) => bitwise(Op::ShiftRight),
            wanted => {
                let function = FUNCTIONS.iter().position(|&(name, count, _)| (name, count) == wanted)?;
                Box::new(move |this, floats| this.function_of_numbers(function, &floats))
            }
        };
        Some(
            arguments
                .iter()
                .map(|argument| self.float(argument))
                .collect::<Flow<_>>()
                .and_then(|floats| body(self, floats)),
        )
    }

    pub(super) fn function_of_numbers(&mut self, function: usize, floats: &[Operand]) -> Flow<Operand> {
        let floats = [0, 1, 2].map(|place| floats.get(place).copied().unwrap_or(Operand::Float(0)));
        if let [Some(a), Some(b), Some(c)] = floats.map(Operand::as_float) {
            return FUNCTIONS[function].2([a, b, c]).map(Operand::float).ok_or(Stop);
        }
        let bits = floats.map(|float| self.emit(Op::ToBits, [float]));
        let result = self.emit(Op::Serve(service::FIRST_FUNCTION + function as u32), bits);
        Ok(self.emit(Op::FromBits, [result]))
    }

    /// As in Luau, a later number wins only if it compares so. That settles NaN and -0.
    fn extreme(&mut self, is_least: bool, floats: &[Operand]) -> Operand {
        floats[1..].iter().fold(floats[0], |best, &next| {
            let wins = self.emit(Op::FloatLess, if is_least { [next, best] } else { [best, next] });
            self.emit(Op::FloatSelect, [wins, next, best])
        })
    }

    fn bitwise(&mut self, op: Op, floats: &[Operand]) -> Flow<Operand> {
        let mut result = self.bits(floats[0])?;
        for &float in &floats[1..] {
            let is_shift = matches!(op, Op::ShiftLeft | Op::ShiftRight);
            let other =
                if is_shift { self.whole(&Value::number(float), NO, 63i64)? } else { self.bits(float)? };
            result = self.int(op, result, other);
        }
        let result = self.int(Op::And, result, ALL_BITS);
        Ok(self.emit(Op::SmallToFloat, [result]))
    }

    /// Beyond 64 bits, Luau's conversion differs from one processor to another.
    fn bits(&mut self, float: Operand) -> Flow<Operand> {
        let int = self.emit(Op::ToInt, [float]);
        if self.code.integer(float) != Some(int) {
            let size = self.emit(Op::Absolute, [float]);
            let fits = self.emit(Op::FloatLess, [size, Operand::float(i64::MAX as f64)]);
            self.guard(fits)?;
        }
        Ok(self.int(Op::And, int, ALL_BITS))
    }

    fn select_from(&mut self, which: &Value, rest: &[Value]) -> Flow<Vec<Value>> {
        if *which == self.text("#") {
            return Ok(vec![self.small(rest.len().into())]);
        }
        let place = self.whole(which, YES, rest.len())?;
        let mut edges = Vec::new();
        for skipped in 0..rest.len() {
            let is_it = self.int(Op::Equal, place, skipped + 1);
            let [it, others] = self.code.branch(is_it);
            self.arm(it, &mut edges, |_| Ok(rest[skipped..].to_vec()));
            let Some(others) = others else { break };
            self.code.block = others;
        }
        self.merge(edges)
    }

    fn type_name(&mut self, case: &Case) -> Flow<Value> {
        let name = match case.kind {
            Kind::Nil => "nil",
            Kind::False | Kind::True => "boolean",
            Kind::Number => "number",
            Kind::Table(_) | Kind::Host(..) => "table",
            Kind::Frozen(place) if self.snapshot.table(place).is_some() => "table",
            kind if kind.is_string() => "string",
            kind if self.is_function(kind) => "function",
            _ => return Err(Stop),
        };
        Ok(self.text(name))
    }

    /// Only `library.luau` needs this, and only of tables that it may write.
    fn is_frozen(&mut self, table: &Case) -> Flow<Value> {
        match table.kind {
            Kind::Table(_) => Ok(Constant::Flag(false).into()),
            Kind::Frozen(place) => Err(self.host.change_frozen(self, place)),
            Kind::Host(..) => Err(self.unsupported("changes a table that outlives the call")),
            _ => Err(Stop),
        }
    }

    fn clear(&mut self, table: &Case) -> Flow<()> {
        let Kind::Table(site) = table.kind else { return self.is_frozen(table).map(drop) };
        self.spend(HOST_STEPS);
        if self.is_list(site) {
            self.serve(service::CLEAR, site, table.word(), NO);
        }
        self.own_fields(site)
            .into_iter()
            .try_for_each(|name| self.set_field(site, table.word(), name, &Value::nil()))
    }

    fn create(&mut self, count: &Value, item: Option<&Value>) -> Flow<Value> {
        let count = self.whole(count, NO, 1i64 << 20)?;
        let table = self.new_table(0, Some([count, NO]))?;
        match item.filter(|&item| *item != Value::nil()) {
            Some(item) => self.times(count, |this, _| this.append(&table, item))?,
            // The machine takes the memory at once.
            None => self.take_from_heap(count).and_then(|_| self.charge(count))?,
        }
        Ok(table)
    }

    fn clone_table(&mut self, table: &Value) -> Flow<Value> {
        self.map_cases(table, |this, table| {
            let is_list = match (table.kind, table.object()) {
                (Kind::Table(site), _) => return this.copy_table(site, table.word()),
                (_, Some(object)) => this.host.is_list(object),
                (Kind::Frozen(place), _) => match this.snapshot.table(place).ok_or(Stop)? {
                    Table { fallback: Some(_), .. } => {
                        return Err(this.unsupported("copies a table that has a metatable"));
                    }
                    frozen => {
                        frozen.length == frozen.entries.len()
                            && (1..)
                                .zip(&frozen.entries)
                                .all(|(key, entry)| entry.0 == Constant::number(key.into()))
                    }
                },
                _ => return Err(Stop),
            };
            let site = this.site(2 * usize::from(is_list));
            let copy = this.new_table(is_list.into(), None)?;
            this.revise(site, |layout| layout.is_irregular |= !is_list);
            this.each_entry(table, |this, key, value| {
                if is_list { this.append(&copy, value) } else { this.assign(&copy, key, value) }
            })?;
            Ok(copy)
        })
    }

    pub fn raw_length(&mut self, table: &Value) -> Flow<Value> {
        if table.cases().iter().filter_map(Case::object).any(|object| !self.host.is_list(object)) {
            return Err(self.unsupported("takes a table of the host's for a list"));
        }
        self.length(table)
    }

    fn unpack(&mut self, table: &Value) -> Flow<Vec<Value>> {
        let length = self.raw_length(table)?;
        let Some(length) = self.whole(&length, NO, MOST_UNPACKED)?.as_int() else {
            return Err(self.unsupported("unpacks a list whose length varies"));
        };
        (1..=length).map(|key| self.index(table, &Constant::number(key as f64).into())).collect()
    }
}
