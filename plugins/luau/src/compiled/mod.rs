//! What all families of script share in order to run as native code. [`faultgap_compiler`] explains the method.
//!
//! Each family has a module `compiled` with the same three parts. A [`Host`](faultgap_compiler::Host) says what its
//! arguments and methods do. Its *entries* are the code around each call of the script's functions. Its *calls* are
//! the Rust that writes the arguments to the compiler's memory, runs an entry and reads the answer. A call may give
//! no answer, and the host then puts the same question to the machine.

pub mod all;
pub mod draws;
pub mod objects;
pub mod snapshot;
pub mod variables;

use std::{
    cell::Cell,
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use faultgap_compiler::{
    Constant, Flow, Kind, Limits, Op, Operand, Program, Stop, Translator, Unsupported, Value,
};
use faultgap_kernel::{Record, whereabouts};
use faultgap_metrics::Metric;
use faultgap_settings::Duration;

use crate::{
    columns,
    constants::Constants,
    notes,
    vm::{ValueRef, Vm},
};

/// The first of the host's words, in a protocol of either family.
pub mod word {
    /// The leaders and the tokens, now and before a step.
    pub const TOTALS: usize = 0;
    /// For counting in a loop.
    pub const COUNTER: usize = TOTALS + 4;
    /// A node's constants, in the order of `Constants::NAMES`.
    pub const INDEX: usize = COUNTER + 1;
    pub const ID: usize = INDEX + 1;
    pub const DEGREE: usize = INDEX + 2;
    pub const LEFT: usize = INDEX + 3;
    pub const RIGHT: usize = INDEX + 4;
    /// Up to two more arguments.
    pub const ARGUMENTS: usize = RIGHT + 1;
    /// Up to four results.
    pub const ANSWER: usize = ARGUMENTS + 2;
    /// The first of those that each family has for itself.
    pub const OWN: usize = ANSWER + 4;
}

/// A script's compiled forms in one cell. There is one for each number of nodes, largest identifier, and list of
/// withheld constants. `None` leaves all to the machine.
pub struct Cache<T>(Mutex<BTreeMap<Circumstances, Option<Arc<T>>>>);

type Circumstances = (u32, i64, Vec<&'static str>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Cache<T> {
    pub fn get(
        &self,
        constants: &Constants,
        withheld: &[&'static str],
        compile: impl FnOnce() -> Option<T>,
    ) -> Option<Arc<T>> {
        let largest = *constants.ids.domain().starts(faultgap_rules::Node { index: 0, degree: 0 }).end();
        // Such a trial has other bytecode.
        if whereabouts::is_in_detail() {
            return None;
        }
        let mut known = self.0.lock().expect("compiling does not panic");
        known
            .entry((constants.graph.node_count(), largest, withheld.to_vec()))
            .or_insert_with(|| compile().map(Arc::new))
            .clone()
    }
}

/// `what` is left to the machine.
pub fn note(unsupported: &[Unsupported], what: &str) {
    for Unsupported { file, line, reason } in unsupported {
        notes::tell(format!("{file}:{line}: this {reason}, which is not compiled, so {what} more slowly"));
    }
}

thread_local! {
    static INTERPRETED: Cell<u64> = const { Cell::new(0) };
}

/// How many calls that might have run as native code this thread has left to a machine. It is for tests.
#[doc(hidden)]
pub fn calls_interpreted() -> u64 {
    INTERPRETED.get()
}

#[inline]
pub fn count_interpreted() {
    INTERPRETED.set(INTERPRETED.get() + 1);
}

/// What is left for one call in this machine, once the host has taken `bytes`. `None` if nothing is to be compiled.
pub fn limits(vm: &Vm, bytes: u64) -> Option<Limits> {
    let limits = vm.program.borrow().limits;
    let bytes = limits.memory.checked_sub(2 * (vm.lua.used_memory() as u64 + bytes))?;
    (limits.compiles && !whereabouts::is_in_detail() && Program::is_supported())
        .then_some(Limits { steps: limits.steps, bytes })
}

/// The bits of a delay in milliseconds, as [`ValueRef::span`] admits it.
pub fn span(code: &mut Translator, delay: &Value) -> Flow<Operand> {
    let float = code.float(delay)?;
    let bounds = [0.0, Duration::MAX.as_millis()].map(Operand::float);
    for pair in [[bounds[0], float], [float, bounds[1]]] {
        let is_within = code.emit(Op::FloatAtMost, pair);
        code.guard(is_within)?;
    }
    Ok(code.emit(Op::ToBits, [float]))
}

/// Calls each of `columns`, and stores its tag and bits from `address` on.
pub fn store_columns(
    code: &mut Translator,
    columns: &[Constant],
    argument: Value,
    address: usize,
) -> Flow<()> {
    for (place, &column) in columns.iter().enumerate() {
        let [value] = code.call_for(&column.into(), std::slice::from_ref(&argument))?;
        let encoded = code.encode(&value)?;
        (address + 2 * place..).zip(encoded).for_each(|(address, word)| code.store(address, word));
    }
    Ok(())
}

/// The condition that `function` returns.
pub fn test(code: &mut Translator, function: Option<Constant>, arguments: &[Value]) -> Flow<Operand> {
    let [holds] = code.call_for(&required(function)?, arguments)?;
    code.condition(&holds)
}

/// Adds the columns that were stored one after another, if all of them fit their metrics.
pub fn record_columns(metrics: &[&'static Metric], words: &[i64], record: &mut Record) -> Option<()> {
    let value = |stored: &[i64]| match Kind::constant(stored[0], stored[1] as u64)? {
        Constant::Nil => Some(ValueRef::Nil),
        Constant::Flag(flag) => Some(ValueRef::Flag(flag)),
        Constant::Number(bits) => Some(ValueRef::Number(f64::from_bits(bits))),
        _ => None,
    };
    let record_in = |record: &mut Record| {
        let mut pairs = metrics.iter().zip(words.chunks(2));
        pairs.try_for_each(|(metric, stored)| columns::record(metric, value(stored)?, record).ok())
    };
    record_in(&mut Record::default()).and_then(|()| record_in(record))
}

/// A function that a declaration lacks cannot be called.
pub fn required(function: Option<Constant>) -> Flow<Value> {
    function.map(Value::from).ok_or(Stop)
}

/// Words that `from` lacks are 0, as in a wiped cache. Most states are so short that a call of `memcpy` would show.
#[inline(always)]
pub fn copy(from: &[i64], to: &mut [i64]) {
    match (from, to) {
        ([a], [x]) => *x = *a,
        ([a, b], [x, y]) => (*x, *y) = (*a, *b),
        ([a, b, c], [x, y, z]) => (*x, *y, *z) = (*a, *b, *c),
        (from, to) => copy_long(from, to),
    }
}

#[inline(never)]
fn copy_long(from: &[i64], to: &mut [i64]) {
    if from.len() < to.len() {
        to[from.len()..].fill(0);
    }
    let common = from.len().min(to.len());
    to[..common].copy_from_slice(&from[..common]);
}
