//! A fault's rules for messages as native code.
//!
//! A rule is a closure that a strike has made, and it may share variables and tables with the rest of its script. So
//! the rules in force are compiled together, from a snapshot of the running machine, once they have been called often
//! with nothing else running in between. What they change is kept aside, and is written back before the machine runs again.

mod objects;
mod shared;

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use faultgap_compiler::{
    Constant, Entries, Flow, Kind, Memory, Op, Program, Runnable, Services, Translator, Value,
};
use faultgap_kernel::{
    Stream,
    fault::{Passage, Verdict},
};
use objects::Objects;
use rand::RngExt;
use shared::{Changes, Shared};

use crate::{
    compiled::{self, draws, snapshot::SnapshotBuilder},
    data::millis,
    vm::{Handler, Result, ValueRef, Vm},
};

/// Calls on the machine that take about as long as a snapshot and its translation do.
const PATIENCE: u64 = 1000;
const MOST_RULES: usize = 16;

/// The host's words. The rule's arguments come first. Each variable has two, for its tag and its bits.
mod word {
    pub const SENDER: usize = 0;
    pub const RECEIVER: usize = 1;
    pub const NOW: usize = 2;
    pub const IS_HEARTBEAT: usize = 3;
    pub const VERDICT: usize = 4;
    pub const DELAY: usize = 5;
    /// The bits of the value that is being read from a table, or the tag and bits of one that is being written.
    pub const VALUE: usize = 6;
    pub const VARIABLES: usize = 8;
}

/// The services that read and write a table that rules change. They take it, and a key's tag and bits.
const GET: u32 = 0;
const SET: u32 = 1;
const LENGTH: u32 = 2;

const VERDICTS: [&str; 3] = ["drop", "duplicate", "garble"];
const PASS: i64 = 3;
const DELAY: i64 = 4;

/// The rules of one script in one trial.
pub struct Rules {
    /// By the numbers that the script knows them by.
    pub in_force: BTreeMap<u32, Rc<Handler>>,
    /// While one is under way, the machine's state is not at rest.
    strikes: u32,
    option_names: Vec<String>,
    options: mlua::Value,
    native: Option<Box<Native>>,
    /// Since the rules were compiled, or else since anything else ran.
    calls: u64,
    patience: u64,
}

struct Native {
    program: Program,
    /// The number of each rule, and its entry.
    entries: Vec<(u32, Runnable)>,
    /// Whether any rule reads the sender or the receiver, and whether any reads the time.
    reads_ends: bool,
    reads_time: bool,
    memory: Memory,
    shared: Shared,
    changes: Changes,
}

impl Rules {
    pub fn new(options: mlua::Value, option_names: Vec<String>) -> Self {
        let (in_force, native) = Default::default();
        Self { in_force, strikes: 0, option_names, options, native, calls: 0, patience: PATIENCE }
    }

    /// A strike, or a later step of one, is about to run on the machine.
    pub fn begin_strike(&mut self, vm: &Vm) {
        self.settle(vm);
        self.strikes += 1;
    }

    pub fn end_strike(&mut self) {
        self.strikes -= 1;
    }

    /// Must come before anything runs on the machine.
    #[cold]
    fn settle(&mut self, vm: &Vm) {
        if let Some(native) = self.native.take() {
            vm.attempt(native.shared.write_back(
                vm,
                &native.program.snapshot,
                &native.memory,
                &native.changes,
            ));
            self.patience = self.patience.saturating_mul(if self.calls < self.patience { 2 } else { 1 });
        }
        self.calls = 0;
    }

    /// `None` if the machine must judge, and then it may.
    #[inline(always)]
    pub fn judge(&mut self, vm: &Vm, number: u32, passage: &Passage) -> Option<Verdict> {
        self.calls += 1;
        if self.native.is_none() && self.calls >= self.patience {
            self.try_compiling(vm, passage);
        }
        self.native.as_mut()?.judge(number, passage).or_else(|| {
            self.settle(vm);
            None
        })
    }

    #[cold]
    fn try_compiling(&mut self, vm: &Vm, passage: &Passage) {
        let is_possible = self.strikes == 0 && vm.failure().is_none() && self.in_force.len() <= MOST_RULES;
        self.native = is_possible.then(|| self.compile(vm, passage.graph.node_count()).ok()?).flatten();
        self.patience *= if self.native.is_some() { 1 } else { 2 };
        self.calls = 0;
    }

    fn compile(&self, vm: &Vm, nodes: u32) -> Result<Option<Box<Native>>> {
        let Some(limits) = compiled::limits(vm, 0) else { return Ok(None) };
        let mut builder = SnapshotBuilder::new(vm)?;
        builder.options(self.options.clone(), &self.option_names)?;
        let rules = self.in_force.values().map(|rule| builder.handler(rule)).collect::<Result<Vec<_>>>()?;
        let (mut shared, mut snapshot) = Shared::new(vm, builder)?;
        // Which tables the rules change is found by trying.
        let (program, entries) = loop {
            let mut writers = Entries::default();
            let entries = rules.iter().map(|&rule| writers.add(move |code| answer(code, rule)));
            let entries = Vec::from_iter(self.in_force.keys().copied().zip(entries));
            let objects =
                Objects { shared: &shared, nodes, changed: RefCell::default(), written: RefCell::default() };
            let program = Program::compile(snapshot, &objects, writers, limits);
            let (changed, written) = (objects.changed.take(), objects.written.take());
            shared.written = written.into_iter().collect();
            if changed.is_empty() {
                break (program, entries);
            }
            snapshot = program.snapshot;
            changed.into_iter().for_each(|table| shared.keep_aside(&mut snapshot, table));
        };
        compiled::note(&program.unsupported, "the messages that come to it pass");
        let (mut memory, changes) =
            (Memory::default(), Changes::new(limits.bytes, &shared, &program.snapshot));
        shared.write_variables(&mut memory);
        let entries = entries
            .into_iter()
            .filter_map(|(number, entry)| Some((number, program.runnable(entry)?)))
            .collect();
        let (reads_ends, reads_time) =
            (program.reads(word::SENDER) || program.reads(word::RECEIVER), program.reads(word::NOW));
        Ok(Some(Box::new(Native { program, entries, reads_ends, reads_time, memory, shared, changes })))
    }
}

fn answer(code: &mut Translator, rule: Constant) -> Flow<()> {
    let [sender, receiver, now, is_heartbeat] =
        [word::SENDER, word::RECEIVER, word::NOW, word::IS_HEARTBEAT].map(|word| code.input(word));
    let arguments = [
        code.small(sender),
        code.small(receiver),
        Value::number(code.emit(Op::FromBits, [now])),
        code.flag(is_heartbeat),
    ];
    let [verdict] = code.call_for(&rule.into(), &arguments)?;
    let store = |code: &mut Translator, case: &faultgap_compiler::Case| {
        let verdict = match case.kind {
            Kind::Nil => PASS.into(),
            Kind::Number => {
                let delay = compiled::span(code, &case.clone().into())?;
                code.store(word::DELAY, delay);
                DELAY.into()
            }
            _ => code.index_among(&VERDICTS, &case.clone().into())?,
        };
        code.store(word::VERDICT, verdict);
        Ok(())
    };
    code.for_case(&verdict, store)
}

impl Native {
    #[inline(always)]
    fn judge(&mut self, number: u32, passage: &Passage) -> Option<Verdict> {
        let Self { program, memory, shared, changes, .. } = self;
        let &(_, entry) = self.entries.iter().find(|(known, _)| *known == number)?;
        let words = &mut memory[..word::VARIABLES];
        words[word::IS_HEARTBEAT] = passage.heartbeat.into();
        if self.reads_ends {
            (words[word::SENDER], words[word::RECEIVER]) =
                (passage.sender().into(), passage.receiver().into());
        }
        if self.reads_time {
            words[word::NOW] = millis(passage.now).to_bits() as i64;
        }
        if !shared.written.is_empty() || !shared.tables.is_empty() {
            changes.begin(shared, memory);
        }
        let server = &mut Server { program, shared, changes, draws: passage.draws() };
        if !program.run(entry, memory, shared.words(), server) {
            changes.undo(shared, memory);
            return None;
        }
        Some(match memory[word::VERDICT] {
            0 => Verdict::Drop,
            1 => Verdict::Duplicate,
            2 => Verdict::Garble,
            PASS => Verdict::Pass,
            _ => Verdict::Delay(ValueRef::nanoseconds(f64::from_bits(memory[word::DELAY] as u64))),
        })
    }
}

struct Server<'a> {
    program: &'a Program,
    shared: &'a Shared,
    changes: &'a mut Changes,
    draws: Stream,
}

impl Server<'_> {
    #[inline(never)]
    fn serve_table(
        &mut self,
        service: u32,
        table: u16,
        tag: i64,
        bits: i64,
        words: &mut [i64],
    ) -> Option<i64> {
        // As a key, -0 is 0.
        let key = [tag, if bits == i64::MIN { 0 } else { bits }];
        match service {
            GET => {
                let first = || {
                    let table = self.program.snapshot.table(self.shared.tables[usize::from(table)])?;
                    Some(table.get(Kind::constant(tag, bits as u64)?).unwrap_or(Constant::Nil).encoded())
                };
                let [tag, bits] = self.changes.get(table, key).or_else(first)?;
                words[word::VALUE] = bits;
                Some(tag)
            }
            SET => self.changes.set(table, key, [words[word::VALUE], words[word::VALUE + 1]]).map(|()| 0),
            _ => self.changes.length(table),
        }
    }
}

impl Services for Server<'_> {
    fn serve(&mut self, service: u32, [a, b, c]: [i64; 3], words: &mut [i64]) -> Option<i64> {
        match service {
            draws::WHOLE => Some(self.draws.random_range(a..=b)),
            draws::FRACTION => Some(self.draws.random::<f64>().to_bits() as i64),
            _ => self.serve_table(service, a as u16, b, c, words),
        }
    }
}
