//! What a fault's rules share with the rest of their script, and may change: outer variables, and tables.

use std::collections::HashMap;

use faultgap_compiler::{Constant, Frozen, Kind, Snapshot};
use foldhash::fast::FixedState;
use indexmap::IndexMap;
use mlua::{Function, LightUserData, Value};

use super::{
    objects::{TABLE, VARIABLE},
    word,
};
use crate::{
    compiled::snapshot::SnapshotBuilder,
    vm::{Result, Vm},
};

const MOST_VARIABLES: usize = 1000;
/// At least what the machine takes for one entry of a table.
const BYTES_PER_ENTRY: u64 = 256;

pub struct Shared {
    pub originals: HashMap<Constant, Value>,
    /// Each outer variable with a plain value: a function that has it, its number there, and that value. These are
    /// read from the memory, so that the code is the same in every trial.
    pub variables: Vec<(Function, u8, Constant)>,
    /// The places of those that a rule may write.
    pub written: Vec<usize>,
    /// The frozen tables that a rule may change.
    pub tables: Vec<u32>,
}

impl Shared {
    pub fn new(
        vm: &Vm,
        SnapshotBuilder { mut snapshot, originals, .. }: SnapshotBuilder,
    ) -> Result<(Self, Snapshot)> {
        let mut variables = Vec::new();
        for (place, frozen) in (0..).zip(&mut snapshot.frozen) {
            match (frozen, originals.get(&Constant::Frozen(place)).unwrap_or(&Value::Nil)) {
                (Frozen::Table(table), Value::Table(original)) => table.varies = !original.is_readonly(),
                (Frozen::Closure(closure), Value::Function(function)) => {
                    for ((number, upvalue), (_, now)) in
                        (1..).zip(&mut closure.upvalues).zip(vm.upvalues(function)?)
                    {
                        // Luau does not say which closures share a variable. So each is marked, and the mark looked for.
                        let variable = match now {
                            Value::LightUserData(mark) => mark.0.addr(),
                            _ if variables.len() == MOST_VARIABLES => continue,
                            Value::Nil
                            | Value::Boolean(_)
                            | Value::Integer(_)
                            | Value::Number(_)
                            | Value::String(_) => {
                                let mark = LightUserData(std::ptr::without_provenance_mut(variables.len()));
                                vm.set_upvalue(function, number, Value::LightUserData(mark))?;
                                variables.push((function.clone(), number, *upvalue));
                                variables.len() - 1
                            }
                            _ => continue,
                        };
                        *upvalue = Constant::Host(VARIABLE, variable as u16);
                    }
                }
                _ => {}
            }
        }
        for (function, number, value) in &variables {
            vm.set_upvalue(function, *number, SnapshotBuilder::original(vm, &originals, &snapshot, *value)?)?;
        }
        Ok((Self { originals, variables, written: Vec::new(), tables: Vec::new() }, snapshot))
    }

    /// How many of the host's words are in use.
    #[inline]
    pub fn words(&self) -> usize {
        word::VARIABLES + 2 * self.variables.len()
    }

    pub fn write_variables(&self, words: &mut [i64]) {
        let encoded = self.variables.iter().flat_map(|(_, _, value)| value.encoded());
        words[word::VARIABLES..].iter_mut().zip(encoded).for_each(|(word, encoded)| *word = encoded);
    }

    /// Has compiled code reach this table only through services.
    pub fn keep_aside(&mut self, snapshot: &mut Snapshot, table: u32) {
        snapshot.replace(Constant::Frozen(table), Constant::Host(TABLE, self.tables.len() as u16));
        self.tables.push(table);
    }

    pub fn write_back(&self, vm: &Vm, snapshot: &Snapshot, words: &[i64], changes: &Changes) -> Result<()> {
        let original = |constant| SnapshotBuilder::original(vm, &self.originals, snapshot, constant);
        let decoded =
            |[tag, bits]: Encoded| original(Kind::constant(tag, bits as u64).ok_or("a value is lost")?);
        for &place in &self.written {
            let (function, number, _) = &self.variables[place];
            vm.set_upvalue(function, *number, decoded(variable(words, place))?)?;
        }
        for (&(table, tag, bits), &value) in &changes.entries {
            let table = original(Constant::Frozen(self.tables[usize::from(table)]))?;
            table.as_table().ok_or("a table is lost")?.raw_set(decoded([tag, bits])?, decoded(value)?)?;
        }
        Ok(())
    }
}

/// A value's tag and bits. They hash and copy sooner than a [`Constant`] does.
pub type Encoded = [i64; 2];

/// What rules have written to tables, and how to undo the call under way.
pub struct Changes {
    /// By table and key, in the order in which they were first written.
    entries: IndexMap<(u16, i64, i64), Encoded, FixedState>,
    most_entries: usize,
    /// Of each table, unless it may have a gap. A bail discards them, so they are not undone.
    lengths: Vec<Option<i64>>,
    /// Places in `entries` with their old values, which new ones lack.
    overwritten: Vec<(usize, Option<Encoded>)>,
    old_variables: Vec<Encoded>,
}

impl Changes {
    /// The machine has this many `bytes` to spare.
    pub fn new(bytes: u64, shared: &Shared, snapshot: &Snapshot) -> Self {
        let (entries, overwritten, old_variables) = Default::default();
        let length = |&table: &u32| {
            snapshot.table(table)?.entries.iter().try_fold(0, |length, &(key, _)| extended(length, key))
        };
        let lengths = shared.tables.iter().map(length).collect();
        Self {
            entries,
            most_entries: (bytes / BYTES_PER_ENTRY) as usize,
            lengths,
            overwritten,
            old_variables,
        }
    }

    pub fn length(&self, table: u16) -> Option<i64> {
        self.lengths[usize::from(table)]
    }

    #[inline]
    pub fn begin(&mut self, shared: &Shared, words: &[i64]) {
        self.overwritten.clear();
        self.old_variables.clear();
        shared.written.iter().for_each(|&place| self.old_variables.push(variable(words, place)));
    }

    #[cold]
    pub fn undo(&mut self, shared: &Shared, words: &mut [i64]) {
        for (place, old) in self.overwritten.drain(..).rev() {
            match old {
                Some(old) => self.entries[place] = old,
                None => self.entries.truncate(place),
            }
        }
        for (place, old) in shared.written.iter().zip(&self.old_variables) {
            words[word::VARIABLES + 2 * place..][..2].copy_from_slice(old);
        }
    }

    #[inline(always)]
    pub fn get(&self, table: u16, [tag, bits]: Encoded) -> Option<Encoded> {
        self.entries.get(&(table, tag, bits)).copied()
    }

    #[inline(always)]
    pub fn set(&mut self, table: u16, [tag, bits]: Encoded, value: Encoded) -> Option<()> {
        let (place, old) = self.entries.insert_full((table, tag, bits), value);
        self.overwritten.push((place, old));
        if old.is_none() {
            let (length, key) = (&mut self.lengths[usize::from(table)], Kind::constant(tag, bits as u64)?);
            *length = length.and_then(|length| extended(length, key));
        }
        (self.entries.len() <= self.most_entries).then_some(())
    }
}

#[inline(always)]
fn variable(words: &[i64], place: usize) -> Encoded {
    [0, 1].map(|part| words[word::VARIABLES + 2 * place + part])
}

/// The length of a list once it has `key`. `None` if that leaves a gap.
fn extended(length: i64, key: Constant) -> Option<i64> {
    let (Constant::Number(bits), next) = (key, (length + 1) as f64) else { return Some(length) };
    (f64::from_bits(bits) <= next).then(|| length + i64::from(f64::from_bits(bits) == next))
}
